//! Condition 4 where clusters are among the others: what is a cluster's stays with it, and so does what clusters share.

use zaffre_capi::contract::Part;
use zaffre_capi::zone::{self, ZONE_TYPE};
use zaffre_model::ArmId;
use zaffre_plan::LINK_TYPE;

use super::{Case, Kept, Ruling, Step};
use crate::{Claim, Controls, turn};

/// A resource that a cluster holds was only shown by the object, which so goes and takes nothing along.
pub(super) fn leave_to_holder(case: &Case) -> Step {
    turn::holder(case.record, case.id(), &case.vicinity.on).map_or(Ok(()), |holder| Err(left_to(holder)))
}

/// A cluster that leaves a zone or a peering does not wait for the others: what they rely on stays, and goes with the last.
///
/// The same holds for an object whose link a cluster made.
pub(super) fn leave_what_is_shared(case: &Case) -> Step {
    let id = case.id();
    let is_shared = if case.is_of_cluster() {
        is_in_zone(id) || id.is_of_type("Microsoft.Network/virtualNetworks/virtualNetworkPeerings")
    } else {
        id.is_of_type(LINK_TYPE) && !case.record.is_creator && case.live().is_some_and(zone::is_tagged)
    };
    let stays = |claim: &&Claim| !claim.is_departing || !claim.controls.as_ref().is_some_and(Controls::allow_deletion);
    let on = case.vicinity.on.iter().filter(|claim| is_cluster(claim) && relies_on(case, claim));
    on.chain(served_by_link(case)).find(stays).filter(|_| is_shared).map_or(Ok(()), |user| Err(left_to(user)))
}

/// The clusters that resolve through the link in question. Their claims are on its zone, since a link has any name.
pub(super) fn served_by_link<'a>(case: &Case<'a>) -> impl Iterator<Item = &'a Claim> {
    let vnet = case.live().filter(|_| case.id().is_of_type(LINK_TYPE)).and_then(zone::vnet_of);
    let above = case.vicinity.above.iter().filter(|claim| claim.id.is_of_type(ZONE_TYPE) && is_cluster(claim));
    above.filter(move |claim| vnet.as_ref().is_some_and(|vnet| claim.vnets.contains(vnet)))
}

/// A cluster that wants a record's name does not rely on the record if that is another's. It waits for it to go.
pub(super) fn relies_on(case: &Case, claim: &Claim) -> bool {
    let is_record = is_in_zone(case.id()) && !case.id().is_of_type(ZONE_TYPE) && !case.id().is_of_type(LINK_TYPE);
    let record = case.live().filter(|_| is_record && is_cluster(claim));
    record.is_none_or(|record| zone::may_resolve_through(record, &claim.record.object()))
}

fn is_in_zone(id: &ArmId) -> bool {
    [id.clone()].into_iter().chain(id.parent()).any(|own| own.is_of_type(ZONE_TYPE))
}

fn is_cluster(claim: &Claim) -> bool {
    claim.record.part() == Some(Part::Cluster)
}

fn left_to(cluster: &Claim) -> Ruling {
    Ruling::Keep(Kept::NotOurs(format!("{} still has it", cluster.record.key)))
}
