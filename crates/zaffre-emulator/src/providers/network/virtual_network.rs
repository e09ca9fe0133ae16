//! Address spaces, subnets and peerings.

use ipnet::IpNet;
use serde_json::Value;

use super::{Draft, PEERING, VIRTUAL_NETWORK, find, not_provisioned, siblings};
use crate::Refusal;
use crate::json::{self, items, text};
use crate::store::{Resource, Store};

/// The ranges in an object with `addressPrefix` or `addressPrefixes`.
pub(super) fn prefixes(holder: &Value) -> Result<Vec<IpNet>, Refusal> {
    let texts = items(&holder["addressPrefixes"]).iter().map(text).chain(holder["addressPrefix"].as_str());
    texts
        .map(|prefix| match prefix.parse::<IpNet>() {
            Ok(range) if range == range.trunc() => Ok(range),
            Ok(range) => {
                let message = format!("The address prefix {prefix} has host bits set; it should be {}.", range.trunc());
                Err(Refusal::new(400, "InvalidCIDRNotation", message))
            }
            Err(_) => {
                let message = format!("Address prefix {prefix} is not in CIDR format, such as 10.0.0.0/24.");
                Err(Refusal::new(400, "InvalidAddressPrefixFormat", message))
            }
        })
        .collect()
}

fn address_space(network: &Resource) -> Result<Vec<IpNet>, Refusal> {
    prefixes(&network.properties()["addressSpace"])
}

fn overlap(left: &[IpNet], right: &[IpNet]) -> bool {
    left.iter().any(|left| right.iter().any(|right| left.contains(right) || right.contains(left)))
}

/// Whether the ranges come from an IPAM pool, which the emulator does not allocate from.
fn is_pooled(holder: &Value) -> bool {
    !items(&holder["ipamPoolPrefixAllocations"]).is_empty()
}

pub(super) fn admit_network(network: &Resource) -> Result<(), Refusal> {
    if address_space(network)?.is_empty() && !is_pooled(&network.properties()["addressSpace"]) {
        let message = format!("Virtual network {} needs at least one address prefix.", network.id.name());
        return Err(Refusal::new(400, "InvalidRequestFormat", message));
    }
    Ok(())
}

pub(super) fn admit_subnet(draft: &Draft<'_>) -> Result<(), Refusal> {
    let subnet = &*draft.resource;
    let (name, ranges) = (subnet.id.name(), prefixes(subnet.properties())?);
    if is_pooled(subnet.properties()) {
        return Ok(());
    }
    if ranges.is_empty() {
        return Err(Refusal::new(
            400,
            "NoAddressPrefixOrPoolProvided",
            format!("Subnet '{name}' has no address prefix."),
        ));
    }
    let space = find(draft, &subnet.id.parent()).map_or(Ok(Vec::new()), address_space)?;
    if !ranges.iter().all(|range| space.iter().any(|outer| outer.contains(range))) {
        let message = format!("Subnet '{name}' is not valid because its range is outside that of its virtual network.");
        return Err(Refusal::new(400, "NetcfgSubnetRangeOutsideVnet", message));
    }
    for other in siblings(draft) {
        if overlap(&ranges, &prefixes(other.properties())?) {
            let message = format!("Subnet '{name}' is not valid because its range overlaps '{}'.", other.id.name());
            return Err(Refusal::new(400, "NetcfgSubnetRangesOverlap", message));
        }
    }
    let before = draft.previous.map_or(Ok(Vec::new()), |previous| prefixes(previous.properties()))?;
    let loses_addresses = !before.iter().all(|old| ranges.iter().any(|range| range.contains(old)));
    if loses_addresses && draft.store.all().any(|user| user.uses.iter().any(|key| key == subnet.id.key())) {
        return Err(Refusal::new(400, "InUseSubnetCannotBeUpdated", format!("Subnet {name} is in use.")));
    }
    Ok(())
}

fn remote_of(peering: &Resource) -> &Value {
    &peering.properties()["remoteVirtualNetwork"]["id"]
}

fn is_peered_with(peering: &Resource, network: &str) -> bool {
    text(remote_of(peering)).eq_ignore_ascii_case(network)
}

pub(super) fn admit_peering(draft: &Draft<'_>) -> Result<(), Refusal> {
    let peering = &*draft.resource;
    let refuse = |code, problem| Err(Refusal::new(400, code, format!("Peering {} {problem}.", peering.id.text())));
    let Some(remote) = draft.store.follow(remote_of(peering)).filter(|remote| remote.id.kind() == VIRTUAL_NETWORK)
    else {
        return refuse("InvalidResourceReference", "names no remote virtual network");
    };
    if draft.operations.running().any(|operation| remote.id.holds(operation.target.key())) {
        return Err(not_provisioned(&peering.id, &remote.id));
    }
    if draft.previous.is_some_and(|previous| !is_peered_with(previous, remote.id.key())) {
        return refuse("ChangingRemoteVirtualNetworkNotAllowed", "cannot change its remote virtual network");
    }
    if siblings(draft).iter().any(|other| is_peered_with(other, remote.id.key())) {
        return refuse("AnotherPeeringAlreadyReferencesRemoteVnet", "names the remote network of another peering");
    }
    let local = find(draft, &peering.id.parent()).map_or(Ok(Vec::new()), address_space)?;
    if overlap(&local, &address_space(remote)?) {
        return refuse("VnetAddressSpacesOverlap", "joins networks whose address spaces overlap");
    }
    Ok(())
}

/// Marks the peerings that have lost their other side, which tells them from those that never had one.
pub(super) fn disconnect_peers(store: &mut Store, removed: &Resource) {
    let peers: Vec<_> = match removed.id.kind() {
        VIRTUAL_NETWORK => store.all().filter(|other| other.id.kind() == PEERING).collect(),
        PEERING => {
            let remote = store.follow(remote_of(removed));
            remote.into_iter().flat_map(|remote| store.children(&remote.id, "virtualNetworkPeerings")).collect()
        }
        _ => return,
    };
    let network = removed.id.root();
    let peers = peers.into_iter().filter(|peer| is_peered_with(peer, network.key()));
    for id in peers.map(|peer| peer.id.clone()).collect::<Vec<_>>() {
        store.get_mut(&id).into_iter().for_each(|peer| peer.note("disconnected", true));
    }
}

pub(super) fn show_peering(store: &Store, peering: &Resource, view: &mut Value) {
    let Some(remote) = store.follow(remote_of(peering)) else {
        json::set(view, "/properties/peeringState", "Disconnected");
        return;
    };
    let local = peering.id.parent();
    let is_mutual = store.children(&remote.id, "virtualNetworkPeerings").any(|back| is_peered_with(back, local.key()));
    let alone = if peering.notes()["disconnected"] == true { "Disconnected" } else { "Initiated" };
    let (state, sync) = if is_mutual { ("Connected", "FullyInSync") } else { (alone, "RemoteNotInSync") };
    json::set(view, "/properties/peeringState", state);
    json::set(view, "/properties/peeringSyncLevel", sync);
    json::set(view, "/properties/remoteAddressSpace", remote.properties()["addressSpace"].clone());
}
