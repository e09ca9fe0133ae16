//! The cluster's record: choosing its name, creating it and mending it.

use std::net::IpAddr;

use serde_json::{Value, json};
use zaffre_model::{ArmId, Desired, Expectation, Pace, Problem, Reason, Updates};

use super::claim::Claim;
use super::neighbours::await_manager;
use super::reads::Age;
use super::settings::{LONGEST_LABEL, RECORD_NAME, USUAL_NAME};
use super::step::{API_VERSION, Visit};
use super::{Zone, marks};
use crate::round::Step;

const TTL: u32 = 300;
const HASH_IN_NAME: usize = 8;

/// An own or borrowed record that holds the cluster's address.
pub(super) struct Record<'a> {
    pub id: ArmId,
    pub body: &'a Value,
}

/// The name that a cluster comes to, and what is there.
struct Place<'a> {
    name: String,
    found: Option<(&'a Value, Claim)>,
}

impl Zone<'_> {
    pub(super) fn address(&self) -> Option<IpAddr> {
        self.member.address.parse().ok()
    }

    pub(super) fn record_type(&self) -> &'static str {
        if self.address().is_some_and(|address| address.is_ipv6()) { "AAAA" } else { "A" }
    }
}

impl<'a> Visit<'a, '_> {
    pub(super) fn keep_record(&mut self, zone: &Value) -> Step<Record<'a>> {
        let mut place = self.find_place(zone, Age::Recent)?;
        if !place.found.is_some_and(|(record, claim)| self.is_usable(record, claim)) {
            place = self.find_place(zone, Age::Fresh)?;
        }
        let id = self.zone.child(self.zone.record_type(), &place.name)?;
        let body = match place.found {
            Some((record, Claim::Foreign)) => {
                let message = format!(
                    "{} belongs to {}. Delete that record, or give this cluster another name with {RECORD_NAME}",
                    self.host(&place.name),
                    marks::holder(record)
                );
                return Err(Problem::warning(Reason::RecordConflict, message, Pace::Normal).into());
            }
            Some((record, claim)) if self.is_usable(record, claim) => {
                // Only a record that stays wanted stays remembered, by which a fight over it is noticed.
                if marks::owner(record).is_some() && self.zone.memories.contains_key(&id) {
                    self.round.wants.present.push(self.desired_record(&id, Some(record)));
                } else if claim == Claim::Own {
                    // To be remembered is also what makes it the cluster's in the index of claims.
                    let desired = self.desired_record(&id, Some(record));
                    self.round.wants.present.push(Desired { updates: Updates::Nothing, ..desired });
                }
                match self.round.facts.settled.get(&id) {
                    Some(now) if self.claim(now, zone)? == claim => now,
                    _ => record,
                }
            }
            found => {
                if let Some(manager) = self.zone.neighbours.manager_of(&id).filter(|_| found.is_none()) {
                    return await_manager(manager, &format!("the record {}", self.host(&place.name)));
                }
                self.keep(self.desired_record(&id, found.map(|(record, _)| record)))?
            }
        };
        Ok(Record { id, body })
    }

    fn find_place(&mut self, zone: &Value, age: Age) -> Step<Place<'a>> {
        let Some(name) = self.zone.settings.fixed_name.clone() else {
            let records = self.list_records(age)?;
            let records = self.claims(&records, zone)?;
            return Ok(self.choose_place(&records));
        };
        let record = self.get(&self.zone.child(self.zone.record_type(), &name)?, age)?;
        Ok(Place { name, found: self.claims(record.as_slice(), zone)?.pop() })
    }

    fn choose_place(&self, records: &[(&'a Value, Claim)]) -> Place<'a> {
        let claimed = |(record, claim): &(&'a Value, Claim)| {
            let is_of_our_type = marks::is_of_type(record, &[self.zone.record_type()]);
            (*record, if is_of_our_type { *claim } else { Claim::Foreign })
        };
        // A client may try any of these types, so a record of one takes the name for all.
        let records = records.iter().filter(|(record, _)| marks::is_of_type(record, &["A", "AAAA", "CNAME"]));
        let records: Vec<_> = records.map(claimed).collect();
        let own = records.iter().filter(|(_, claim)| *claim == Claim::Own);
        if let Some(own) = own.min_by_key(|(record, _)| marks::name(record)) {
            return Place { name: marks::name(own.0).to_owned(), found: Some(*own) };
        }
        let place = |name: String| {
            let there = records.iter().filter(|(record, _)| marks::name(record).eq_ignore_ascii_case(&name));
            Place { found: there.min_by_key(|(_, claim)| *claim == Claim::Foreign).copied(), name }
        };
        let [usual, plain, hashed] = names(&self.zone.member.owner.name, &self.zone.owner_mark()).map(place);
        let is_claimed = |name: &str| {
            let mut ids = ["A", "AAAA", "CNAME"].into_iter().filter_map(|kind| self.zone.child(kind, name).ok());
            ids.any(|id| self.zone.neighbours.on(&id).next().is_some())
        };
        let is_open =
            |place: &Place<'_>| place.found.map_or(!is_claimed(&place.name), |(_, claim)| claim == Claim::Borrowed);
        [usual, plain].into_iter().find(is_open).unwrap_or(hashed)
    }

    fn is_usable(&self, record: &Value, claim: Claim) -> bool {
        claim == Claim::Borrowed || claim == Claim::Own && marks::addresses(record).eq(self.zone.address())
    }

    fn desired_record(&self, id: &ArmId, seen: Option<&Value>) -> Desired {
        let (list, key) =
            if self.zone.record_type() == "A" { ("aRecords", "ipv4Address") } else { ("aaaaRecords", "ipv6Address") };
        let properties =
            json!({ "ttl": TTL, list: [{ key: self.zone.member.address }], "metadata": self.zone.marks() });
        let expects = seen.map_or(Some(Expectation::Absent), |record| marks::etag(record).map(Expectation::ETag));
        let mut desired =
            Desired { expects, ..Desired::new(id.clone(), API_VERSION, json!({ "properties": properties })) };
        let signature = self.zone.member.owner.signatures[0].as_str();
        desired.on_create.overrides.push((format!("/properties/metadata/{}", marks::SIGNATURE), signature.into()));
        desired
    }
}

/// The names that a cluster may take, best first.
fn names(cluster: &str, owner_mark: &str) -> [String; 3] {
    let cut = |length: usize| {
        let label: String = cluster.to_lowercase().chars().take(length).collect();
        label.trim_end_matches(['-', '.']).to_owned()
    };
    [
        USUAL_NAME.to_owned(),
        format!("{USUAL_NAME}.{}", cut(LONGEST_LABEL)),
        format!("{USUAL_NAME}.{}-{}", cut(LONGEST_LABEL - HASH_IN_NAME - 1), &owner_mark[..HASH_IN_NAME]),
    ]
}
