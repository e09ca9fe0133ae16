//! The first half of a teardown: the cluster's record goes, and the links if no other cluster is left.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use zaffre_model::json::id_of;
use zaffre_model::{ArmId, Memory, Problem, Purpose, Reason};

use super::claim::Claim;
use super::marks;
use super::reads::Age;
use super::settings::{Settings, ZONE_TYPE};
use super::step::Visit;
use super::{Doomed, Zone};
use crate::round::{Step, gravest};

pub(super) fn start_again<T>(message: impl Into<String>) -> Step<T> {
    Err(Problem::info(Reason::Deleting, message).into())
}

impl<'a> Visit<'a, '_> {
    /// Waits for our creates in the zone to end, since what we created could otherwise appear after the last look.
    pub(super) fn await_own_writes(&mut self) -> Step {
        let zone = self.zone;
        let ours = zone.memories.iter().filter(|(id, _)| *id == zone.id() || id.lies_under(zone.id()));
        gravest(ours.map(|(id, memory)| {
            let is_running = memory.outcome.in_flight.as_ref().is_some_and(|written| written.operation.is_some());
            if is_running || may_yet_appear(memory) && self.get(id, Age::Fresh)?.is_none() {
                // No resource has this ETag, so the engine does all the waiting of a deletion, and deletes nothing.
                return self.remove(id, &json!({ "etag": "awaited" }));
            }
            Ok(())
        }))
    }

    /// Deletes the cluster's own records, and returns the records of others.
    pub(super) fn remove_own_records(&mut self, zone: &Value) -> Step<Vec<&'a Value>> {
        let records = self.list_records(Age::Fresh)?;
        let own = self.leaving_records(&records, zone)?;
        if own.is_empty() {
            return Ok(records);
        }
        self.remove_each(&own)?;
        // Of two clusters that leave at once, at least one must list after both have deleted.
        self.list_records_after_own(zone, Age::Again)
    }

    /// The own records, but for one through which another cluster may resolve too.
    fn leaving_records(&mut self, records: &[&'a Value], zone: &Value) -> Step<Vec<&'a Value>> {
        let mut leaving = Vec::new();
        for (record, claim) in self.claims(records, zone)? {
            if claim == Claim::Own && !self.may_serve_another(record, records, zone)? {
                leaving.push(record);
            }
        }
        Ok(leaving)
    }

    /// Lists the records, among which none of ours may be any more.
    pub(super) fn list_records_after_own(&mut self, zone: &Value, age: Age) -> Step<Vec<&'a Value>> {
        let records = self.list_records(age)?;
        match self.leaving_records(&records, zone)?.iter().find(|record| !self.is_released(record)) {
            Some(own) => start_again(format!("Azure still lists the record {}", marks::name(own))),
            None => Ok(records),
        }
    }

    /// Deletes the tagged links, unless a cluster has come that may resolve through them.
    pub(super) fn remove_links(&mut self, zone: &Value) -> Step {
        // The ETags must be older than the list of records, so that a newcomer's rewrite defeats the deletion.
        let mut links = self.list_links(Age::Fresh)?;
        links.retain(|link| marks::is_tagged(link));
        if links.is_empty() || has_users(&self.list_records_after_own(zone, Age::AfterLinks)?) {
            return Ok(());
        }
        self.remove_each(&links)
    }

    fn remove_each(&mut self, resources: &[&Value]) -> Step {
        gravest(resources.iter().filter_map(|seen| Some(self.remove(&id_of(seen)?, seen))))
    }

    /// Whether the engine will not delete it, as under a policy that keeps resources.
    pub(super) fn is_released(&self, resource: &Value) -> bool {
        id_of(resource).is_some_and(|id| self.round.facts.released.contains(&id))
    }

    /// Leaves the zones that the cluster has written to before its settings named another.
    pub(super) fn leave_former_zones(&mut self) -> Step {
        let zone_of = |id: &ArmId| [id.clone()].into_iter().chain(id.ancestors()).find(|id| id.is_of_type(ZONE_TYPE));
        let former: BTreeSet<_> =
            self.zone.memories.keys().filter_map(zone_of).filter(|id| id != self.zone.id()).collect();
        gravest(former.into_iter().filter_map(|id| {
            let settings = Settings { group: id.parent()?, zone: id, is_default: false, ..self.zone.settings.clone() };
            let zone = Zone { settings, ..self.zone.clone() };
            let mut visit = Visit { zone: &zone, round: self.round };
            Some(visit.leave_and_close(Doomed { group: false, vnet: false }).map(drop))
        }))
    }
}

/// Whether any of the records is another cluster's.
pub(super) fn has_users(records: &[&Value]) -> bool {
    records.iter().any(|record| marks::owner(record).is_some() || marks::is_from_capz(record))
}

fn may_yet_appear(memory: &Memory) -> bool {
    let created = memory.intent.as_ref().and_then(|intent| intent.created);
    created.is_some() && created != memory.outcome.create_answered
        || memory.outcome.in_flight.as_ref().is_some_and(|written| written.purpose == Purpose::Create)
}
