//! A zone that clusters share with the objects of its other kinds: a PrivateDnsZone, its links and its records.

use serde_json::Value;
use zaffre_model::ArmId;
use zaffre_model::json::id_of;

use super::step::Visit;
use super::{Zone, marks};
use crate::cluster::Layout;
use crate::round::{Step, wait};
use crate::{Context, Neighbour, Outlook, Stake};

/// Whether a record has no mark and holds the address of an AzureCluster, which may so have borrowed it.
pub fn may_resolve_through(record: &Value, azure_cluster: &Value) -> bool {
    let layout = Layout::new(Context::new(&Value::Null, azure_cluster, "any")).ok();
    let address = layout.as_ref().and_then(|layout| layout.api_balancer()?.private_ip()?.parse().ok());
    marks::owner(record).is_none() && marks::addresses(record).any(|held| Some(held) == address)
}

/// What the links that clusters have made mean for an object that wants a link.
#[derive(Debug, PartialEq, Eq)]
pub enum Serving {
    /// No link of a cluster bears on the one that the object wants.
    Unaffected,
    /// The VNet has a link under this name. Azure allows no second one, so the object stands for this one.
    Under(String),
    /// The object's name is that of the link to this other VNet.
    Taken(ArmId),
}

/// Looks among a zone's `links` for one that bears on the link `id`, whose body is to be `wanted`.
pub fn serving_link(id: &ArmId, wanted: &Value, links: &[Value]) -> Serving {
    let mut of_clusters = links.iter().filter(|link| marks::is_tagged(link) && marks::serves(link));
    let has_our_name = |link: &&Value| id_of(link).as_ref() == Some(id);
    match of_clusters.clone().find(|link| marks::vnet_of(link) == marks::vnet_of(wanted)) {
        Some(link) if has_our_name(&link) => Serving::Unaffected,
        Some(link) => Serving::Under(marks::name(link).to_owned()),
        None => of_clusters.find(has_our_name).and_then(marks::vnet_of).map_or(Serving::Unaffected, Serving::Taken),
    }
}

/// The wait for a resource that is another object's to create.
pub(super) fn await_manager<T>(manager: &Neighbour, what: &str) -> Step<T> {
    wait(format!("Waiting for {} to create {what}", manager.name))
}

impl Zone<'_> {
    /// The object that manages a link from the zone to this VNet.
    pub(super) fn manager_of_link(&self, vnet: &ArmId) -> Option<&Neighbour> {
        let leads_there =
            |claim: &&Neighbour| claim.linked_vnet.as_ref() == Some(vnet) && claim.id.lies_under(self.id());
        self.neighbours.claims.iter().filter(leads_there).find(|claim| claim.stake == Stake::Manages)
    }

    /// Whether an object that stays takes the zone over or uses it.
    pub(super) fn is_needed_by_another(&self) -> bool {
        self.neighbours.on(self.id()).any(Neighbour::stays)
    }
}

impl Visit<'_, '_> {
    /// Keeps a newcomer from relying on what a deletion that was allowed before it came may be about to take.
    ///
    /// A marked record defeats the deletions of other clusters, so those count only for one that `is_borrowing`.
    pub(super) fn await_departures(&self, record: &ArmId, is_borrowing: bool) -> Step {
        let zone = self.zone;
        let is_needed = |claim: &Neighbour| {
            let is_linked = |vnet| zone.settings.vnets.iter().flatten().any(|ours| ours == vnet);
            [zone.id(), zone.group(), record].contains(&&claim.id) || claim.linked_vnet.iter().any(is_linked)
        };
        let may_take_it = |claim: &&Neighbour| match claim.cluster {
            _ if claim.outlook != Outlook::IsBeingRemoved => false,
            Some(_) => is_borrowing && claim.id == *zone.id(),
            None => claim.stake > Stake::Uses && is_needed(claim),
        };
        zone.neighbours.claims.iter().find(may_take_it).map_or(Ok(()), |claim| {
            let message = format!("Waiting for {} to leave the zone", claim.name);
            wait(message)
        })
    }
}
