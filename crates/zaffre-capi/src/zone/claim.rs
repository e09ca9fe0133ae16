//! Whose a record is.
//!
//! A mark settles it. A record with no mark was made by CAPZ or by a person, and its address alone says little: every
//! cluster that names none has the same one. So it takes further evidence that the record was made for this cluster.

use serde_json::Value;
use zaffre_model::json::id_of;
use zaffre_model::names::CLUSTER_TAG;
use zaffre_model::{ArmId, ClusterTags, Query, tag};

use super::reads::Age;
use super::step::Visit;
use super::{Zone, marks};
use crate::cluster::{INTERNAL_ADDRESS, NETWORK_VERSION};
use crate::round::Step;

/// What a record is to one cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Claim {
    Own,
    /// Used, and never written or deleted.
    Borrowed,
    Foreign,
}

/// What Azure shows of a cluster's past. It is looked up only for an unmarked record with the cluster's address.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Past {
    /// The cluster's load balancer was there before this object, and zaffre did not sign it. So CAPZ wrote its record.
    pub ran_under_capz: bool,
    /// A link with the tag of its name leads to a VNet that is not its own, so the tags of that name are another's.
    pub has_namesake: bool,
}

impl Zone<'_> {
    /// Whose a record is. `zone` is the body of the zone that holds the record.
    pub(super) fn claim(&self, record: &Value, zone: &Value, past: Past) -> Claim {
        if let Some(owner) = marks::owner(record) {
            // Two clusters that name one load balancer have one mark, though only one of them can have the balancer.
            let has_our_name = marks::cluster(record).is_none_or(|name| name == self.member.owner.name);
            return if owner == self.owner_mark() && has_our_name { Claim::Own } else { Claim::Foreign };
        }
        let id = id_of(record);
        let is_managed = id.as_ref().is_some_and(|id| self.neighbours.manager_of(id).is_some());
        let may_be_of_a_cluster = marks::is_from_capz(record) && !is_managed;
        if may_be_of_a_cluster && self.settings.is_default {
            return Claim::Own;
        }
        if !self.is_address_in(record) {
            return Claim::Foreign;
        }
        let is_of_a_cluster = may_be_of_a_cluster && marks::is_tagged(zone);
        let was_own = id.as_ref().and_then(|id| self.memories.get(id)).is_some_and(|memory| memory.intent.is_some());
        let is_used_by_another = id.iter().flat_map(|id| self.neighbours.on(id)).any(|claim| claim.cluster.is_some());
        let has_made_the_zone = self.member.owner.own(zone) && !past.has_namesake && !is_used_by_another;
        if is_of_a_cluster && (was_own || past.ran_under_capz || has_made_the_zone) {
            return Claim::Own;
        }
        let is_named =
            self.settings.fixed_name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(marks::name(record)));
        let is_telling = !is_of_a_cluster && !is_used_by_another && self.member.address != INTERNAL_ADDRESS;
        if is_named || past.ran_under_capz || is_telling { Claim::Borrowed } else { Claim::Foreign }
    }

    fn is_address_in(&self, record: &Value) -> bool {
        marks::addresses(record).any(|held| Some(held) == self.address())
    }

    fn is_unmarked_with_address(&self, record: &Value) -> bool {
        marks::owner(record).is_none() && self.is_address_in(record)
    }

    /// Whether a link leads to a VNet from which this cluster's endpoint is not meant to resolve.
    fn leads_elsewhere(&self, link: &Value) -> bool {
        let ours = self.settings.vnets.iter().flatten().chain([&self.member.vnet]);
        !ours.into_iter().any(|vnet| marks::links_to(link, vnet))
    }
}

impl<'a> Visit<'a, '_> {
    /// Gives each of the records with what it is to the cluster.
    pub(super) fn claims(&mut self, records: &[&'a Value], zone: &Value) -> Step<Vec<(&'a Value, Claim)>> {
        let is_in_doubt =
            !self.zone.settings.is_default && records.iter().any(|it| self.zone.is_unmarked_with_address(it));
        let past = if is_in_doubt { self.past()? } else { Past::default() };
        Ok(records.iter().map(|record| (*record, self.zone.claim(record, zone, past))).collect())
    }

    /// What one record is to the cluster.
    pub(super) fn claim(&mut self, record: &'a Value, zone: &Value) -> Step<Claim> {
        Ok(self.claims(&[record], zone)?[0].1)
    }

    fn past(&mut self) -> Step<Past> {
        let Zone { member, memories, .. } = self.zone;
        let was_created = |id: &ArmId| memories.get(id).is_some_and(zaffre_model::Memory::is_made);
        let (balancer, links) =
            (self.ask(Query::get(&member.balancer, NETWORK_VERSION), Age::Fresh), self.visible_links());
        let is_unsigned = |live: &Value| member.owner.own(live) && tag(live, CLUSTER_TAG).is_none();
        Ok(Past {
            ran_under_capz: balancer?.is_some_and(is_unsigned) && !was_created(&member.balancer),
            has_namesake: links?.iter().any(|link| member.owner.own(link) && self.zone.leads_elsewhere(link)),
        })
    }

    /// A cluster that makes no links need not have the right to list them.
    fn visible_links(&mut self) -> Step<Vec<&'a Value>> {
        if self.zone.settings.vnets.is_some() { self.list_links(Age::Recent) } else { Ok(Vec::new()) }
    }

    /// Whether a cluster that left no mark may resolve through an own record that has none.
    ///
    /// CAPZ gives all clusters of a zone the record `apiserver`, which serves them all if they have one address, each in
    /// its own VNet. Only a link that neither this cluster nor one with a marked record accounts for tells of them.
    pub(super) fn may_serve_another(&mut self, record: &Value, records: &[&Value], zone: &Value) -> Step<bool> {
        let Zone { member, settings, .. } = self.zone;
        let is_shareable = member.address == INTERNAL_ADDRESS || !member.owner.own(zone);
        if marks::owner(record).is_some() || settings.is_default {
            return Ok(false);
        }
        let is_accounted_for = |link: &Value| {
            // A signed record beside a link that is not signed is that of a namesake.
            let may_go_with_it = |record: &&&Value| !marks::is_signed(record) || tag(link, CLUSTER_TAG).is_some();
            let mut names = records.iter().filter(may_go_with_it).filter_map(|record| marks::cluster(record));
            names.any(|name| ClusterTags::owners_of(link).any(|owner| owner == name))
        };
        // An address that a user chose is seldom shared, so it then takes a link that CAPZ made for another cluster.
        let is_of_capz =
            |link: &Value| marks::is_tagged(link) && !member.owner.own(link) && tag(link, CLUSTER_TAG).is_none();
        let mut links = self.visible_links()?.into_iter().filter(|link| is_shareable || is_of_capz(link));
        Ok(links.any(|link| self.zone.leads_elsewhere(link) && !is_accounted_for(link)))
    }
}
