//! The resources that a cluster's object has or relies on, as far as the object itself tells.

use serde_json::Value;
use zaffre_model::ArmId;

use crate::cluster::{Inventory, Layout};
use crate::contract::Part;
use crate::{Context, Memories, pool, zone};

/// What the spec and the annotations name, whether it is the cluster's own or borrowed.
///
/// `subscription` stands in the ids of a cluster whose spec names none.
pub fn footprint(part: Part, object: &Value, subscription: &str) -> Vec<ArmId> {
    if part != Part::Cluster {
        return object["spec"]["providerID"].as_str().and_then(pool::id_in).into_iter().collect();
    }
    let named = object["spec"]["subscriptionID"].as_str().filter(|named| !named.is_empty());
    let context = Context::new(&Value::Null, object, named.unwrap_or(subscription));
    let mut ids: Vec<_> =
        zone::resolved_record(object).into_iter().flat_map(|id| [id.parent(), Some(id)]).flatten().collect();
    // A mistake in the spec must not make the cluster let go of its group and its network.
    let Ok(layout) = Layout::new(context) else { return ids };
    ids.extend([layout.group.clone(), layout.vnet.clone()]);
    ids.extend(layout.peered_vnets().unwrap_or_default());
    if let Ok(inventory) = Inventory::of(layout, context, &Memories::new()) {
        ids.extend(inventory.parts.iter().map(|part| part.id().clone()));
        ids.extend(inventory.zone.iter().flat_map(zone::Zone::footprint));
    }
    ids
}
