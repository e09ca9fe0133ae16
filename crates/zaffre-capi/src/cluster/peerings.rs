//! A cluster's peerings. They take no tags, and their names hold only the names of two VNets, which are not unique.
//!
//! So a peering is known by where it leads, and the cluster takes a second name if another network has the first.

use serde_json::{Map, Value, json};
use zaffre_model::{ArmId, Problem, Query, QueryKind};

use super::layout::network_id;
use super::network::Plan;
use super::part::{Kind, NETWORK_VERSION, Part};
use super::{Inventory, fnv1a, id_of};

/// Azure's limit on the name of a peering, less the hash that a second name ends in.
const LONGEST_STEM: usize = 80 - 9;

pub(super) fn add(plan: &mut Plan<'_>) -> Result<(), Problem> {
    let layout = plan.layout;
    let (local, remotes) = (&layout.vnet, layout.peered_vnets()?);
    let pairs = layout.network().vnet.peerings.iter().zip(&remotes);
    for (peering, remote) in pairs.clone() {
        let mut forward = part(local, remote, &peering.forward_peering_properties, vec![local.clone()])?;
        // Two hubs may have one name.
        let is_taken =
            |other: &Part| other.id() == forward.id() && remote_of(&other.desired.body).as_ref() != Some(remote);
        if let Some(second) = second_id(&forward).filter(|_| plan.parts.iter().any(is_taken)) {
            forward.desired.id = second;
        }
        plan.add(forward);
    }
    // Azure refuses a peering while anything in the VNet that it leads to is being written.
    let inside: Vec<_> = plan.parts.iter().map(Part::id).filter(|id| id.lies_under(local)).cloned().collect();
    for (peering, remote) in pairs {
        plan.add(part(remote, local, &peering.reverse_peering_properties, inside.clone())?);
    }
    Ok(())
}

fn named(from: &ArmId, name: &str) -> Result<ArmId, Problem> {
    network_id(from, "virtualNetworks/virtualNetworkPeerings", name)
}

fn part(from: &ArmId, to: &ArmId, switches: &Map<String, Value>, needs: Vec<ArmId>) -> Result<Part, Problem> {
    let mut body = json!({ "properties": switches });
    body["properties"]["remoteVirtualNetwork"] = json!({ "id": to });
    Ok(Part::new(Kind::Peering, named(from, &format!("{}-To-{}", from.name(), to.name()))?, body, needs))
}

/// The VNet that a peering leads to, by its body as it is sent or shown.
pub(super) fn remote_of(peering: &Value) -> Option<ArmId> {
    id_of(&peering["properties"]["remoteVirtualNetwork"])
}

/// The id that the cluster gives a peering whose usual name is taken; none for any other part.
pub(super) fn second_id(part: &Part) -> Option<ArmId> {
    let to = remote_of(&part.desired.body)?;
    let stem: String = part.id().name().chars().take(LONGEST_STEM).collect();
    named(&part.id().parent()?, &format!("{stem}-{:08x}", fnv1a(to.folded()))).ok()
}

/// The query for all peerings of the VNet that has this one.
pub(super) fn siblings_of(peering: &ArmId) -> Query {
    let path = peering.url_path();
    Query::new(QueryKind::List, path.rsplit_once('/').map_or(&*path, |(list, _)| list), NETWORK_VERSION)
}

/// The cluster's own peering that has the name of this one, and leads to a VNet that the spec no longer names.
pub(super) fn displaced(inventory: &Inventory, part: &Part, siblings: &[Value]) -> Option<ArmId> {
    let (layout, id) = (&inventory.layout, part.id());
    let remote = remote_of(siblings.iter().find(|sibling| id_of(sibling).as_ref() == Some(id))?)?;
    let is_ours = id.lies_under(&layout.vnet) && inventory.intent(id).is_some();
    (is_ours && !layout.peered_vnets().ok()?.contains(&remote)).then(|| id.clone())
}

/// Where a peering of the spec is, or is to be.
pub(super) enum Place {
    /// It exists under one of the cluster's names.
    Made(ArmId),
    /// It is to be made under this name.
    Free(ArmId),
    /// Someone else has peered the two VNets under a name of their own, and Azure allows only one such peering.
    Borrowed,
}

/// Finds the place of a peering among the `siblings` that Azure shows.
pub(super) fn place(part: &Part, siblings: &[Value]) -> Place {
    let (usual, second, to) = (part.id(), second_id(part), remote_of(&part.desired.body));
    let is_taken = siblings.iter().any(|sibling| id_of(sibling).as_ref() == Some(usual));
    match siblings.iter().find(|sibling| remote_of(sibling) == to).and_then(id_of) {
        Some(id) if id == *usual || second.as_ref() == Some(&id) => Place::Made(id),
        Some(_) => Place::Borrowed,
        None => Place::Free(second.filter(|_| is_taken).unwrap_or_else(|| usual.clone())),
    }
}
