//! What lies in a group of the cluster's own, and so whether the group may go as a whole.

use serde_json::Value;
use zaffre_model::{ArmId, ClusterTags};

use super::part::Kind;
use super::workloads::{self, Maker};
use super::{Inventory, id_of, items};
use crate::zone::Zone;
use crate::{Neighbour, Stake};

/// Whose one resource in the group is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Whose {
    /// It bears the cluster's tags.
    Own,
    /// It was made from inside a cluster.
    Workload(Maker),
    /// It may go with the group, but is not the cluster's to delete by itself.
    GoesAlong,
    /// It is of a cluster that is being deleted too.
    Departing,
    /// It is of a cluster that stays.
    OtherCluster,
    Foreign,
}

/// The resources directly in one group.
#[derive(Default)]
pub(super) struct Contents {
    /// The resources with the cluster's tags.
    pub own: Vec<ArmId>,
    /// The load balancers, addresses and endpoints that the cluster's workloads made. They hold no data.
    pub of_workloads: Vec<ArmId>,
    /// The resources that keep the group, and then the objects that do.
    pub keepers: Vec<String>,
    /// The resources that other clusters are about to delete.
    pub departing: Vec<ArmId>,
    /// The resources that the cluster does not delete, unless they go with the group.
    pub others: Vec<ArmId>,
}

impl Contents {
    /// Sorts Azure's `list` of what lies in `group`.
    pub fn of(inventory: &Inventory<'_>, group: &ArmId, list: &Value) -> Self {
        let with_id = items(list).iter().filter_map(|item| Some((id_of(item)?, item)));
        // Whether the cluster's zone may go is for the zone's own steps to say.
        let zone = inventory.zone.as_ref().map(Zone::id);
        let all: Vec<_> = with_id.filter(|(id, _)| id.parent().as_ref() == Some(group) && zone != Some(id)).collect();
        let by_itself: Vec<_> = all.iter().map(|(id, item)| whose(inventory, id, item, &all)).collect();
        let with_makers = all.iter().zip(&by_itself).map(|((id, item), own)| {
            let maker = all.iter().position(|(maker, _)| is_made_for(inventory, id, item, maker));
            (id, maker.filter(|_| own.is_none()).and_then(|at| by_itself[at]).or(*own), maker.is_some())
        });
        let neighbours = inventory.context.neighbours;
        let tenants: Vec<_> = neighbours.on(group).filter(|claim| claim.stays()).collect();
        let is_shared = tenants.iter().any(|claim| claim.cluster.is_some())
            || by_itself.iter().any(|whose| matches!(whose, Some(Whose::OtherCluster | Whose::Departing)));
        let mut contents = Self::default();
        for (id, whose, is_by_product) in with_makers {
            let unclaimed = if neighbours.may_take_foreign { Whose::GoesAlong } else { Whose::Foreign };
            let whose = whose.unwrap_or(unclaimed);
            let is_of_workloads = whose == Whose::Workload(Maker::ThisCluster)
                || whose == Whose::Workload(Maker::SomeCluster) && !is_shared;
            match whose {
                Whose::Own | Whose::Workload(_) if is_by_product => continue,
                Whose::Own => contents.own.push(id.clone()),
                _ if is_of_workloads && Kind::of(id).is_some() => {
                    contents.of_workloads.push(id.clone());
                    continue;
                }
                Whose::Departing => contents.departing.push(id.clone()),
                Whose::OtherCluster | Whose::Foreign => {
                    contents.keepers.push(format!("{}/{}", id.arm_type(), id.name()));
                }
                Whose::Workload(_) | Whose::GoesAlong => {}
            }
            contents.others.extend((whose != Whose::Own || Kind::of(id).is_none()).then(|| id.clone()));
        }
        contents.keepers.extend(tenants.iter().map(|claim| format!("the object {}", claim.name)));
        contents
    }
}

/// None if nothing tells of the resource itself whose it is.
fn whose(inventory: &Inventory<'_>, id: &ArmId, item: &Value, siblings: &[(ArmId, &Value)]) -> Option<Whose> {
    let (layout, neighbours) = (&inventory.layout, inventory.context.neighbours);
    let near: Vec<_> = neighbours.claims.iter().filter(|claim| claim.id == *id || claim.id.lies_under(id)).collect();
    let keeps = |claim: &&Neighbour| claim.stays() && (claim.cluster.is_some() || claim.stake > Stake::Uses);
    if layout.owner.own(item) {
        // What lies in a resource of the cluster's, or merely reads it, holds its deletion up through the guard.
        return Some(if neighbours.on(id).any(|claim| keeps(&claim)) { Whose::Foreign } else { Whose::Own });
    }
    if let Some(cluster) = ClusterTags::owners_of(item).next() {
        let is_its = |claim: &&Neighbour| claim.cluster.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(cluster));
        let mut its_claims = neighbours.claims.iter().filter(is_its).peekable();
        let departs = its_claims.peek().is_some() && its_claims.chain(near).all(|claim| !claim.stays());
        return Some(if departs { Whose::Departing } else { Whose::OtherCluster });
    }
    if near.iter().any(|claim| claim.stays()) {
        return Some(Whose::Foreign);
    }
    let is_claimed = neighbours.on(id).any(|claim| claim.cluster.is_none() && claim.stake > Stake::Uses);
    if is_claimed || neighbours.waived.contains(id) {
        return Some(Whose::GoesAlong);
    }
    workloads::maker(layout, id, item, siblings).map(Whose::Workload)
}

/// Whether Azure has made a resource for the sake of `maker`, as it makes a VM's disk or an endpoint's interface.
fn is_made_for(inventory: &Inventory<'_>, id: &ArmId, item: &Value, maker: &ArmId) -> bool {
    let manager = item["managedBy"].as_str().and_then(|text| text.parse::<ArmId>().ok());
    if let Some(manager) = manager {
        return manager == *maker || manager.lies_under(maker);
    }
    let has_interface = matches!(Kind::of(maker), Some(Kind::PrivateEndpoint | Kind::PrivateLink));
    let is_chosen_name = || {
        let endpoints = inventory.layout.all_subnets().flat_map(|subnet| &subnet.private_endpoints);
        let mut endpoints = endpoints.filter(|endpoint| endpoint.name.eq_ignore_ascii_case(maker.name()));
        endpoints.any(|endpoint| endpoint.custom_network_interface_name.eq_ignore_ascii_case(id.name()))
    };
    has_interface
        && id.is_of_type("Microsoft.Network/networkInterfaces")
        && (id.name().to_lowercase().starts_with(&format!("{}.nic.", maker.name().to_lowercase())) || is_chosen_name())
}
