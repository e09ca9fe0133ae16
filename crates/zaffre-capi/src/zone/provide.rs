//! Making the endpoint resolve, and keeping it so.

use serde_json::{Value, json};
use zaffre_model::{Pace, Problem, Purpose, Reason, tag};

use super::Existing;
use super::claim::Claim;
use super::joining::Joining;
use super::marks::{self, CLOSING_TAG};
use super::neighbours::await_manager;
use super::reads::Age;
use super::record::Record;
use super::settings::{JOINING, LEFT, LINKS, READY, RECORD_NAME, USUAL_NAME};
use super::step::{LINK_READY, RECORD_READY, Visit, ZONE_READY, if_missing, rewritten};
use crate::round::{Step, Stop, wait};
use crate::tags;

impl<'a> Visit<'a, '_> {
    pub(super) fn provide(&mut self, existing: Existing) -> Option<String> {
        let settings = &self.zone.settings;
        // An object that was restored from the backup of a deleted one is about to come back into the zone.
        if settings.left.is_some() {
            self.round.annotate(LEFT, None);
        }
        if let Some(contradiction) = &settings.contradiction {
            return self.round.shown(&[RECORD_READY], Err(Stop::Blocked(contradiction.clone())));
        }
        let zone = self.leave_former_zones().and_then(|()| self.keep_zone(existing.group));
        let zone = self.round.shown(&[ZONE_READY, RECORD_READY, LINK_READY], zone)?;
        self.round.set(ZONE_READY, None);

        let record = self.keep_record(zone);
        let record = self.round.shown(&[RECORD_READY], record)?;
        self.round.set(RECORD_READY, None);

        let is_newcomer = !settings.was_ready && marks::owner(record.body).is_some();
        if !settings.was_ready {
            let open = self.await_departures(&record.id, !is_newcomer);
            let open = open.and_then(|()| if is_newcomer { self.await_open_group() } else { Ok(()) });
            self.round.shown(&[ZONE_READY], open)?;
        }
        let mut joining = is_newcomer.then(|| Joining::resume(settings.joining.as_deref(), record.body));
        let linked = self.keep_links(existing.vnet, joining.as_mut());
        self.round.annotate(JOINING, joining.and_then(|joining| joining.stored()));
        self.round.shown(&[LINK_READY], linked)?;
        self.round.set(LINK_READY, None);

        let name = record.id.name().to_lowercase();
        let host = self.host(&name);
        if !settings.was_ready {
            let unchanged = self.read_back(&record);
            self.round.shown(&[RECORD_READY], unchanged)?;
            self.round.annotate(READY, Some(record.id.to_string()));
            self.round.annotate(JOINING, None);
            if settings.fixed_name.is_none() && name != USUAL_NAME {
                let message = format!(
                    "{} is taken, so this cluster's record is {host}. Control-plane nodes must map their endpoint to \
                     loopback under that name. To know it beforehand, set {RECORD_NAME}",
                    self.host(USUAL_NAME)
                );
                self.round.warn("FallbackRecordName", message);
            }
        }
        Some(host)
    }

    pub(super) fn host(&self, name: &str) -> String {
        let zone = self.zone.id().name();
        if name == "@" { zone.to_owned() } else { format!("{name}.{zone}") }
    }

    fn keep_zone(&mut self, has_group: bool) -> Step<&'a Value> {
        let id = self.zone.id();
        if !has_group {
            return Err(Stop::Behind(Problem::info(Reason::Reconciling, "Waiting for the zone's resource group")));
        }
        let written = self.zone.memories.get(id).and_then(|memory| memory.outcome.in_flight.as_ref());
        let is_writing = written.is_some_and(|written| written.purpose != Purpose::Delete);
        let mut seen = None;
        if !is_writing {
            seen = self.get(id, Age::Recent)?.filter(|zone| marks::serves(zone));
            if seen.is_none() {
                seen = self.get(id, Age::Fresh)?;
            }
        }
        if let Some(manager) = self.zone.neighbours.manager_of(id).filter(|_| seen.is_none() && !is_writing) {
            return await_manager(manager, "the zone");
        }
        let may_write = self.zone.settings.vnets.is_some();
        let zone = match seen {
            Some(zone) if may_write && marks::is_in_state(zone, "Failed") && marks::is_tagged(zone) => {
                self.keep(rewritten(id, zone))?
            }
            Some(zone) => zone,
            None if may_write || is_writing => {
                let member = &self.zone.member;
                let desired = if_missing(id, json!({ "location": "global", "tags": member.tags }));
                self.keep(tags::signed(&member.owner, desired))?
            }
            None => {
                let message = format!("{id} does not exist, and zaffre creates no zone while {LINKS} is none");
                return Err(Problem::warning(Reason::ZoneNotFound, message, Pace::Normal).into());
            }
        };
        await_service(zone, "zone").map(|()| zone)
    }

    /// The group's owner tags it before its last look at the records, so either it sees ours or we see the tag.
    fn await_open_group(&mut self) -> Step {
        match self.get_group(true)? {
            Some(group) if tag(group, CLOSING_TAG).is_some() || marks::is_in_state(group, "Deleting") => wait(format!(
                "Waiting while the zone's resource group {} is being deleted or has the tag {CLOSING_TAG}",
                self.zone.group().name()
            )),
            _ => Ok(()),
        }
    }

    /// The links have just been read. The record comes last: if it is still the same, so was the zone all along.
    fn read_back(&mut self, record: &Record<'a>) -> Step {
        let Some(zone) = self.get(self.zone.id(), Age::Again)? else {
            return wait("The zone was deleted meanwhile; starting over");
        };
        await_service(zone, "zone")?;
        match self.get(&record.id, Age::Again)? {
            Some(now) if marks::etag(now) == marks::etag(record.body) && self.claim(now, zone)? != Claim::Foreign => {
                Ok(())
            }
            _ => wait("The record was changed meanwhile; starting over"),
        }
    }
}

/// Waits until a zone or link answers queries.
pub(super) fn await_service(resource: &Value, what: &str) -> Step {
    if marks::serves(resource) {
        return Ok(());
    }
    let (name, state) =
        (marks::name(resource), resource["properties"]["provisioningState"].as_str().unwrap_or_default());
    if zaffre_catalog::quirks::has_failed(resource) {
        let message = format!("The {what} {name} is in state {state}; write it again or delete it");
        return Err(Problem::warning(Reason::ProvisioningFailed, message, Pace::Normal).into());
    }
    wait(format!("Waiting for an operation in Azure to end: the {what} {name} is {state}"))
}
