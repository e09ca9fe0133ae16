//! How the zone's steps are strung together: each gives its result, or says why the next cannot follow yet.

use serde_json::Value;
use zaffre_model::{ArmId, Desired, Expectation, Facts, Problem, Reason, Removal, Severity, Updates, Wants};

use super::{Zone, marks};
use crate::{Condition, Report};

pub(super) const API_VERSION: &str = "2024-06-01";
/// The condition for the zone.
pub const ZONE_READY: &str = "PrivateDNSZoneReady";
/// The condition for the record.
pub const RECORD_READY: &str = "PrivateDNSRecordReady";
/// The condition for the links.
pub const LINK_READY: &str = "PrivateDNSLinkReady";

/// Why a step has no result.
#[derive(Clone, Debug)]
pub(super) enum Halt {
    /// The engine has yet to answer.
    Asked,
    /// The engine, or another part of the cluster, tells of this problem too.
    Behind(Problem),
    /// Only the zone knows of this problem.
    Own(Problem),
}

pub(super) type Step<T = ()> = Result<T, Halt>;

pub(super) fn wait<T>(message: impl Into<String>) -> Step<T> {
    Err(Halt::Own(Problem::info(Reason::Reconciling, message)))
}

/// The gravest halt of steps that run side by side.
pub(super) fn all(steps: impl IntoIterator<Item = Step>) -> Step {
    let gravity = |halt: &Halt| match halt {
        Halt::Asked => (false, 0),
        Halt::Behind(problem) => (problem.severity != Severity::Info, 1),
        Halt::Own(problem) => (problem.severity != Severity::Info, 2),
    };
    steps.into_iter().filter_map(Result::err).max_by_key(gravity).map_or(Ok(()), Err)
}

/// One answer to the engine's question of what is wanted.
pub(super) struct Round<'a, 'w> {
    pub zone: &'a Zone<'a>,
    pub facts: &'a Facts,
    pub wants: &'w mut Wants<Report>,
}

impl<'a> Round<'a, '_> {
    /// Gives the resource's body once it is as desired.
    pub(super) fn keep(&mut self, desired: Desired) -> Step<&'a Value> {
        let id = desired.id.clone();
        self.wants.present.push(desired);
        self.check(&id)?;
        self.facts.settled.get(&id).ok_or(Halt::Asked)
    }

    /// Deletes a resource, provided that it is still as it was `seen`.
    pub(super) fn remove(&mut self, id: &ArmId, seen: &Value) -> Step {
        let if_match = marks::etag(seen);
        self.wants.absent.push(Removal { if_match, is_known_as_ours: true, ..Removal::new(id.clone(), API_VERSION) });
        self.check(id)?;
        self.facts.dealt_with.contains(id).then_some(()).ok_or(Halt::Asked)
    }

    fn check(&self, id: &ArmId) -> Step {
        let Some(problem) = self.facts.problems.get(id) else { return Ok(()) };
        if problem.reason.is_code("PreconditionFailed") {
            return wait(format!("Someone else wrote {} first; about to read it again", id.name()));
        }
        Err(Halt::Behind(Problem { message: format!("{}: {}", id.name(), problem.message), ..problem.clone() }))
    }

    /// Whether a write of ours has yet to be followed to its end, and read back.
    pub(super) fn is_in_flight(&self, id: &ArmId) -> bool {
        self.zone.memories.get(id).is_some_and(|memory| memory.outcome.in_flight.is_some())
    }

    pub(super) fn set_condition(&mut self, kind: &'static str, problem: Option<Problem>) {
        let conditions = &mut self.wants.report.conditions;
        conditions.retain(|condition| condition.kind != kind);
        conditions.push(Condition { kind, problem });
    }

    /// Shows a step's halt in these conditions.
    pub(super) fn shown<T>(&mut self, kinds: &[&'static str], step: Step<T>) -> Option<T> {
        if let Err(Halt::Own(problem)) = &step {
            self.wants.report.problem.get_or_insert_with(|| problem.clone());
        }
        if let Err(Halt::Own(problem) | Halt::Behind(problem)) = &step {
            for kind in kinds {
                self.set_condition(kind, Some(problem.clone()));
            }
        }
        step.ok()
    }

    pub(super) fn annotate(&mut self, name: &str, value: Option<String>) {
        self.wants.report.annotations.insert(name.to_owned(), value);
    }
}

/// A zone or link that is created only if nobody else has done so.
pub(super) fn if_missing(id: &ArmId, body: Value) -> Desired {
    let desired = Desired::new(id.clone(), API_VERSION, body);
    Desired { updates: Updates::Nothing, expects: Some(Expectation::Absent), ..desired }
}

/// A zone or link that is written once more, as it was `seen`.
pub(super) fn rewritten(id: &ArmId, seen: &Value) -> Desired {
    let mut body = serde_json::json!({ "location": "global", "tags": seen["tags"] });
    for field in ["virtualNetwork", "registrationEnabled", "resolutionPolicy"] {
        if let Some(value) = seen["properties"].get(field) {
            body["properties"][field] = value.clone();
        }
    }
    Desired { is_rewritten: true, expects: marks::etag(seen).map(Expectation::ETag), ..if_missing(id, body) }
}
