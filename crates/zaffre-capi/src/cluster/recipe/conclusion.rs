//! The conditions of a cluster, and whether it is provisioned.

use zaffre_model::{Problem, Reason, Severity};

use super::{Round, State, named, worst};
use crate::cluster::part::Kind;
use crate::cluster::{publish, removals};
use crate::{Condition, Context};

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
            let is_silent = states.iter().any(|(_, state)| matches!(state, State::Unknown))
                || is_unused && (kind.comes_with_vnet() || kind == Kind::Peering && !self.had_peerings);
            if problem.is_some() || !is_silent {
                self.wants.report.conditions.push(Condition { kind: condition, problem });
            }
        }
    }

    pub(super) fn conclude(&mut self, context: Context<'_>, host: Option<String>, is_tidy: bool) {
        const CONDITION: &str = "NetworkInfrastructureReady";
        let (layout, report) = (&self.inventory.layout, &mut self.wants.report);
        report.events.extend(publish::ignored_fields(context));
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
