//! The Azure resources of a cluster or a machine: those that it writes, and those that it only relies on.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use zaffre_capi::zone::{self, LINK_READY, RECORD_READY, ZONE_READY};
use zaffre_model::{ArmId, Outcome};
use zaffre_object::Meta;

use super::state::{Health, State};

const ZONE: &str = "Microsoft.Network/privateDnsZones";
const LINK: &str = "Microsoft.Network/privateDnsZones/virtualNetworkLinks";
const SUBNET: &str = "Microsoft.Network/virtualNetworks/subnets";

type Resources = BTreeMap<ArmId, State>;

/// Each comes after those that it lies in.
pub(super) fn of(object: &Value) -> Resources {
    let stored = object["status"]["zaffre"]["resources"].as_object().into_iter().flatten();
    let read = |(id, outcome): (&String, &Value)| {
        Some((id.parse().ok()?, State::of_resource(&Outcome::deserialize(outcome).ok()?)))
    };
    let mut resources: Resources = stored.filter_map(read).collect();
    if object["kind"] == "AzureCluster" && !Meta::of(object).is_deleting() {
        add_network(object, &mut resources);
        add_zone(object, &mut resources);
    }
    resources
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Nothing is remembered of a VNet that is the user's own, nor of its subnets.
fn add_network(cluster: &Value, resources: &mut Resources) {
    let network = &cluster["spec"]["networkSpec"];
    let Ok(vnet) = ArmId::deserialize(&network["vnet"]["id"]) else { return };
    let subnets = items(&network["subnets"])
        .filter_map(|subnet| Some((ArmId::build(Some(&vnet), SUBNET, subnet["name"].as_str()?).ok()?, "SubnetsReady")));
    for (id, condition) in subnets.chain([(vnet.clone(), "VNetReady")]) {
        // A condition that is not true does not say which of its resources is to blame.
        let state = State::of_condition(cluster, condition).filter(|state| !state.is_unwell());
        resources.entry(id).or_insert_with(|| state.unwrap_or_else(State::silent));
    }
}

/// A zone and its links are shared, so they are remembered only while this cluster writes them.
fn add_zone(cluster: &Value, resources: &mut Resources) {
    // Another cluster may have made the zone since this one's write failed.
    if let Some(ready) = State::of_condition(cluster, ZONE_READY).filter(|state| !state.is_unwell()) {
        resources.iter_mut().filter(|(id, _)| id.is_of_type(ZONE)).for_each(|(_, state)| state.clone_from(&ready));
    }
    let Some(record) = zone::resolved_record(cluster) else { return };
    let Some(zone) = record.parent() else { return };
    let has_links = resources.keys().any(|id| id.is_of_type(LINK));
    let links = links_of(cluster, &zone).filter(|_| !has_links);
    // A fault shows in the conditions of all later steps too.
    let mut is_held_up = false;
    for (id, condition) in [(Some(zone), ZONE_READY), (Some(record), RECORD_READY), (links, LINK_READY)] {
        let Some(id) = id else { continue };
        let state = State::of_condition(cluster, condition).filter(|_| !is_held_up).unwrap_or_else(State::silent);
        is_held_up |= state.is_unwell();
        // The memory of a record still says that it was written after someone has taken it over.
        if resources.get(&id).is_none_or(|known| known.health >= Health::Ready) {
            resources.insert(id, state);
        }
    }
}

/// One id for all, since a link is found by its VNet and only Azure knows its name.
fn links_of(cluster: &Value, zone: &ArmId) -> Option<ArmId> {
    let (further, vnet) = (zone::further_vnets(cluster)?, &cluster["spec"]["networkSpec"]["vnet"]);
    let peers = items(&vnet["peerings"]).filter_map(|peering| peering["remoteVnetName"].as_str());
    let names: Vec<_> = vnet["name"].as_str().into_iter().chain(peers).chain(further.iter().map(ArmId::name)).collect();
    ArmId::build(Some(zone), LINK, &format!("(to {})", names.join(", "))).ok()
}
