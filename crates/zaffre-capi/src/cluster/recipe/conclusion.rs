//! The conditions of a cluster, and whether it is provisioned.

use zaffre_model::{Problem, Reason, Severity};

use super::{Progress, State, named, worst};
use crate::cluster::in_force::{IN_FORCE, InForce};
use crate::cluster::part::Kind;
use crate::cluster::{publish, removals};
use crate::round::{Step, Stop, pending_until};
use crate::{Condition, Context, Event};

impl Progress<'_, '_> {
    pub(super) fn set_conditions(&mut self) {
        for (kind, _, condition) in Kind::ALL {
            let parts = self.inventory.parts.iter().filter(|part| part.kind == kind);
            let states: Vec<_> = parts.filter_map(|part| self.states.get_key_value(part.id())).collect();
            let problems = states.iter().filter_map(|(id, state)| match state {
                Err(Stop::Behind(problem) | Stop::Blocked(problem)) => Some(problem.clone()),
                _ => self.round.facts.problems.get(**id).map(|problem| named(id, problem)),
            });
            let former = self.round.wants.absent.iter().filter(|removal| Kind::of(&removal.id) == Some(kind));
            let problems =
                problems.chain(former.filter_map(|removal| removals::problem(&removal.id, self.round.facts)));
            let problem = worst(problems);
            let is_unused = states.iter().all(|(_, state)| matches!(state, Ok(State::Skipped)));
            // A condition that has been shown must be kept true.
            let (is_optional, was_used) = (
                matches!(kind, Kind::Peering | Kind::PrivateLink),
                self.inventory.former().any(|(own, _)| own == kind),
            );
            let is_silent = states.iter().any(|(_, state)| matches!(state, Err(Stop::Pending)))
                || is_unused && (kind.comes_with_vnet() || is_optional && !was_used);
            if problem.is_some() || !is_silent {
                self.round.set(condition, problem);
            }
        }
    }

    pub(super) fn conclude(&mut self, context: Context<'_>, host: Option<String>, is_tidy: bool) -> Step {
        const CONDITION: &str = "NetworkInfrastructureReady";
        let (layout, facts, report) = (&self.inventory.layout, self.round.facts, &mut self.round.wants.report);
        report.events.extend(publish::ignored_fields(context));
        let in_force = InForce::after(layout, |id| matches!(self.states.get(id), Some(Ok(State::Exists))));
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
            return Err(Stop::Pending);
        };
        report.spec = publish::provisioned(context, layout, facts, &host);
        let endpoint = &layout.spec.control_plane_endpoint;
        if layout.api_balancer().is_none() && (endpoint.host.is_empty() || endpoint.port == 0) {
            let message = "Waiting for the control plane's provider to set spec.controlPlaneEndpoint";
            let problem = Problem::waiting(Reason::ExternallyManagedControlPlane, message);
            return Err(self.round.block(CONDITION, Problem { severity: Severity::Info, ..problem }));
        }
        self.round.set(CONDITION, None);
        pending_until(is_tidy)
    }
}
