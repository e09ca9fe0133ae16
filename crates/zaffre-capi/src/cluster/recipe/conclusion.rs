//! The conditions of a cluster, and whether it is provisioned.

use zaffre_model::{Problem, Reason, Severity};

use super::{Round, State, named, worst};
use crate::cluster::in_force::{IN_FORCE, InForce};
use crate::cluster::part::Kind;
use crate::cluster::{publish, removals};
use crate::{Condition, Context, Event};

impl Round<'_> {
    pub(super) fn set_conditions(&mut self) {
        for (kind, _, condition) in Kind::ALL {
            let parts = self.inventory.parts.iter().filter(|part| part.kind == kind);
            let states: Vec<_> = parts.filter_map(|part| self.states.get_key_value(part.id())).collect();
            let problems = states.iter().filter_map(|(id, state)| match state {
                State::Waiting(problem) => Some(problem.clone()),
                _ => self.facts.problems.get(**id).map(|problem| named(id, problem)),
            });
            let former = self.wants.absent.iter().filter(|removal| Kind::of(&removal.id) == Some(kind));
            let problems = problems.chain(former.filter_map(|removal| removals::problem(&removal.id, self.facts)));
            let problem = worst(problems);
            let is_unused = states.iter().all(|(_, state)| matches!(state, State::Skipped));
            // A condition that has been shown must be kept true.
            let (is_optional, was_used) = (
                matches!(kind, Kind::Peering | Kind::PrivateLink),
                self.inventory.former().any(|(own, _)| own == kind),
            );
            let is_silent = states.iter().any(|(_, state)| matches!(state, State::Unknown))
                || is_unused && (kind.comes_with_vnet() || is_optional && !was_used);
            if problem.is_some() || !is_silent {
                self.wants.report.conditions.push(Condition { kind: condition, problem });
            }
        }
    }

    pub(super) fn conclude(&mut self, context: Context<'_>, host: Option<String>, is_tidy: bool) {
        const CONDITION: &str = "NetworkInfrastructureReady";
        let (layout, report) = (&self.inventory.layout, &mut self.wants.report);
        report.events.extend(publish::ignored_fields(context));
        let in_force = InForce::after(layout, |id| matches!(self.states.get(id), Some(State::Exists)));
        report.annotations.extend(in_force.annotation().map(|text| (IN_FORCE.to_owned(), Some(text))));
        if let Some(subnet) = &layout.network().kept_subnet {
            let message = format!(
                "The default subnet {} stays with its gateway, and gets no new machines. To delete it, add it to \
                 spec.networkSpec.subnets with no id, wait until the cluster is Ready, and then take it out",
                subnet.name
            );
            report.events.push(Event { reason: "SubnetKept", message });
        }
        let Some(host) = host else {
            let problem = worst(report.conditions.iter().filter_map(|condition| condition.problem.clone()));
            report.conditions.extend(problem.is_some().then_some(Condition { kind: CONDITION, problem }));
            return;
        };
        report.spec = publish::provisioned(context, layout, self.facts, &host);
        let endpoint = &layout.spec.control_plane_endpoint;
        let problem =
            (layout.api_balancer().is_none() && (endpoint.host.is_empty() || endpoint.port == 0)).then(|| {
                let message = "Waiting for the control plane's provider to set spec.controlPlaneEndpoint";
                Problem { severity: Severity::Info, ..Problem::waiting(Reason::ExternallyManagedControlPlane, message) }
            });
        report.is_done = is_tidy && problem.is_none();
        report.problem = report.problem.take().or_else(|| problem.clone());
        report.conditions.push(Condition { kind: CONDITION, problem });
    }
}
