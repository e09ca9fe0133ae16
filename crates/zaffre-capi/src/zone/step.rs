//! What all steps in a zone share: their conditions, and writes that rest on what was seen.

use serde_json::Value;
use zaffre_model::{ArmId, Desired, Expectation, Removal, Updates};

use super::{Zone, marks};
use crate::round::{Round, Step, Stop, wait};

pub(super) const API_VERSION: &str = "2024-06-01";
/// The condition for the zone.
pub const ZONE_READY: &str = "PrivateDNSZoneReady";
/// The condition for the record.
pub const RECORD_READY: &str = "PrivateDNSRecordReady";
/// The condition for the links.
pub const LINK_READY: &str = "PrivateDNSLinkReady";

/// One cluster's steps in its zone, during one round of the cluster's recipe.
pub(super) struct Visit<'a, 'r> {
    pub zone: &'r Zone<'r>,
    pub round: &'r mut Round<'a>,
}

impl<'a> Visit<'a, '_> {
    /// Gives the resource's body once it is as desired.
    pub(super) fn keep(&mut self, desired: Desired) -> Step<&'a Value> {
        self.check(&desired.id).and(self.round.keep(desired))
    }

    /// Deletes a resource, provided that it is still as it was `seen`.
    pub(super) fn remove(&mut self, id: &ArmId, seen: &Value) -> Step {
        let if_match = marks::etag(seen);
        let removal = Removal { if_match, is_known_as_ours: true, ..Removal::new(id.clone(), API_VERSION) };
        self.check(id).and(self.round.remove(removal))
    }

    /// Stops at the problem that the engine has met with a resource. A race that was lost is only a reason to read again.
    fn check(&self, id: &ArmId) -> Step {
        let Some(problem) = self.round.problem_of([id]) else { return Ok(()) };
        if problem.reason.is_code("PreconditionFailed") {
            return wait(format!("Someone else wrote {} first; about to read it again", id.name()));
        }
        Err(Stop::Behind(problem))
    }

    /// Whether a write of ours has yet to be followed to its end, and read back.
    pub(super) fn is_in_flight(&self, id: &ArmId) -> bool {
        self.zone.memories.get(id).is_some_and(|memory| memory.outcome.in_flight.is_some())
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
