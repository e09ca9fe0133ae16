//! The resources that a cluster's object has or relies on, as far as the object itself tells.

use serde_json::Value;
use zaffre_model::ArmId;

use crate::cluster::{Layout, id_under};
use crate::contract::Part;
use crate::{Context, Contract, Gates, pool, zone};

/// What the spec and the annotations name, whether it is the cluster's own or borrowed.
pub fn footprint(part: Part, object: &Value) -> Vec<ArmId> {
    match part {
        Part::Cluster => {
            let record = zone::resolved_record(object);
            let zone = record.as_ref().and_then(ArmId::parent);
            let linked = zone::further_vnets(object).filter(|_| record.is_some()).unwrap_or_default();
            network_of(object).into_iter().flatten().chain(record).chain(zone).chain(linked).collect()
        }
        _ => object["spec"]["providerID"].as_str().and_then(pool::id_in).into_iter().collect(),
    }
}

fn network_of(azure_cluster: &Value) -> Option<Vec<ArmId>> {
    let subscription = azure_cluster["spec"]["subscriptionID"].as_str()?;
    let (gates, contract) = (Gates::default(), Contract::default());
    let layout = Layout::new(Context { cluster: &Value::Null, azure_cluster, subscription, gates, contract }).ok()?;
    let subnet = |name: &str| id_under(&layout.vnet, "Microsoft.Network/virtualNetworks/subnets", name).ok();
    let subnets = layout.all_subnets().filter_map(|own| subnet(&own.name));
    Some(subnets.chain([layout.group.clone(), layout.vnet.clone()]).collect())
}
