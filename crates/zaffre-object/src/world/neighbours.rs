//! What the recipes of a cluster are told of the other objects that claim or use its resources.

use std::sync::Arc;

use zaffre_capi::zone::ZONE_TYPE;
use zaffre_capi::{Neighbour, Neighbours, Outlook, Stake};
use zaffre_model::{ArmId, Policy, Removal};
use zaffre_plan::import::survey;
use zaffre_plan::{LINK_TYPE, ObjectRef};

use super::vicinity::SubscriptionOf;
use super::{Claim, World};
use crate::guard::title;
use crate::released::Released;
use crate::{Consent, Controls, Key, Record, memory};

const SECURITY_GROUP_TYPE: &str = "Microsoft.Network/networkSecurityGroups";

impl World {
    /// The places whose claims matter to a cluster: an id, and whether that is what lies under it.
    fn places_around(&self, cluster: &Record) -> Vec<(ArmId, bool)> {
        let mut ids = self.ids_of(&cluster.key);
        ids.extend(ids.iter().filter(|id| id.is_of_type(ZONE_TYPE)).filter_map(ArmId::parent).collect::<Vec<_>>());
        ids.sort();
        ids.dedup();
        // A group can hold thousands of objects, which matter only when it is about to go.
        let is_going = self.deleted(&cluster.key).is_some();
        let has_children_that_matter = |id: &&ArmId| {
            is_going && survey::is_group(id) || [ZONE_TYPE, SECURITY_GROUP_TYPE].iter().any(|it| id.is_of_type(it))
        };
        let under: Vec<_> = ids.iter().filter(has_children_that_matter).map(|id| (id.clone(), true)).collect();
        ids.into_iter().map(|id| (id, false)).chain(under).collect()
    }

    /// The objects that may be among a cluster's [`neighbours`](Self::neighbours).
    pub fn around(&self, cluster: &Record) -> Vec<Arc<Record>> {
        let places = self.places_around(cluster);
        let entries = places.iter().flat_map(|(id, is_under)| self.candidates(id, *is_under));
        entries.map(|(entry, _)| entry.record.clone()).collect()
    }

    /// What others have to do with the resources of an AzureCluster. The objects of files are not `is_remembered`.
    pub fn neighbours(
        &self,
        cluster: &Record,
        controls: &Controls,
        is_remembered: bool,
        subscription_of: SubscriptionOf,
    ) -> Neighbours {
        let mut neighbours =
            Neighbours { may_take_foreign: controls.consent == Consent::Given, ..Neighbours::default() };
        let has_waiver = controls.deletes_released_children && self.deleted(&cluster.key).is_some();
        if has_waiver {
            neighbours.waived.extend(Released::of(&cluster.object()).children.into_iter().map(|child| child.id));
        }
        for (id, is_under) in self.places_around(cluster) {
            for claim in self.claims(cluster, &id, is_under, subscription_of) {
                let is_waivable = claim.is_use() && !is_under || claim.policy().is_some_and(|it| it != Policy::Manage);
                if has_waiver && is_waivable && (claim.is_use() || claim.is_departing || is_under) {
                    neighbours.waived.push(claim.id);
                } else {
                    neighbours.claims.extend(self.neighbour(cluster, claim, is_remembered));
                }
            }
        }
        neighbours
    }

    /// None for a claim that says nothing about what the cluster may write or delete.
    fn neighbour(&self, cluster: &Record, claim: Claim, is_remembered: bool) -> Option<Neighbour> {
        let record = &claim.record;
        let cluster_name =
            |one: &Record| Some(one.membership.as_ref()?.cluster.as_deref().unwrap_or(&one.key.name).to_owned());
        let is_own_machine =
            record.key.namespace == cluster.key.namespace && cluster_name(record) == cluster_name(cluster);
        // Two namesakes never both reach Azure, and the second must not keep what the first has.
        let is_idle_namesake = cluster_name(record) == cluster_name(cluster) && record.has_nothing_in_azure();
        let is_departing_reader = claim.is_departing && claim.is_use() && record.part().is_none();
        if is_own_machine || is_idle_namesake || is_departing_reader && self.ids_of(&cluster.key).contains(&claim.id) {
            return None;
        }
        let deletes = claim.is_departing && claim.policy() == Some(Policy::Manage);
        if let Some(controls) = claim.controls.as_ref().filter(|_| deletes && record.part().is_none()) {
            let (removal, memory) = (Removal::new(claim.id.clone(), ""), memory::of(&record.object()));
            title::of(&removal, None, &memory, &controls.rules, is_remembered).ok()?;
        }
        let outlook = match (deletes, record.face.is_being_removed) {
            (false, _) => Outlook::Stays,
            (true, false) => Outlook::Departs,
            (true, true) => Outlook::IsBeingRemoved,
        };
        // A cluster sets only tags on its group, and would fight over those with an object that writes the group.
        let comes_first = record.is_creator || survey::is_group(&claim.id) || !cluster.holds(&claim.id);
        let stake = match record.part() {
            Some(_) if record.holds(&claim.id) => Stake::Shares,
            _ if claim.is_use() => Stake::Uses,
            _ if comes_first && !claim.is_departing => Stake::Manages,
            _ => Stake::Shares,
        };
        let linked_vnet = Some(record).filter(|record| record.part().is_none() && claim.id.is_of_type(LINK_TYPE));
        Some(Neighbour {
            name: record.key.to_string(),
            cluster: cluster_name(record),
            stake,
            outlook,
            linked_vnet: linked_vnet.and_then(|link| self.linked_vnet(link, &claim.id)),
            id: claim.id,
        })
    }

    /// The VNet that the spec of a zone's link names, by its id or by its object.
    fn linked_vnet(&self, record: &Record, link: &ArmId) -> Option<ArmId> {
        let object = record.object();
        let reference = &object["spec"]["virtualNetwork"]["reference"];
        if let Some(id) = reference["armId"].as_str() {
            return id.parse().ok();
        }
        let [group, kind, name] =
            ["group", "kind", "name"].map(|field| reference[field].as_str().unwrap_or_default().to_owned());
        let id = self.id_of(&Key::of(&record.key.namespace, &ObjectRef { group, kind, name })?)?;
        match id.subscription() {
            Some(super::ANY_SUBSCRIPTION) => super::in_subscription(id, link.subscription()?),
            _ => Some(id.clone()),
        }
    }
}
