//! The machines of an agent pool, as ARM shows them in the cluster's node resource group.

use std::time::Duration;

use serde_json::Value;
use zaffre_model::{ArmId, Query, QueryKind, tag};

use crate::COMPUTE_VERSION;

const POOL_TAGS: [&str; 2] = ["aks-managed-poolName", "poolName"];

/// The list of the scale sets in a node resource group. The pools of one cluster share it.
pub fn scale_sets_query(node_group: &ArmId) -> Query {
    let path = format!("{}/providers/Microsoft.Compute/virtualMachineScaleSets", node_group.url_path());
    Query { shared_for: Some(Duration::ZERO), ..Query::new(QueryKind::List, path, COMPUTE_VERSION) }
}

/// The lists of the instances of those scale sets that belong to the pool with this name in Azure.
pub fn instance_queries(scale_sets: &[Value], pool: &str) -> Vec<Query> {
    let is_of_pool = |set: &&Value| POOL_TAGS.iter().any(|name| tag(set, name) == Some(pool));
    let ids = scale_sets.iter().filter(is_of_pool).filter_map(id_of);
    ids.map(|id| Query::new(QueryKind::List, format!("{}/virtualMachines", id.url_path()), COMPUTE_VERSION)).collect()
}

/// An instance's provider id as its Node spells it, which is with the group in lower case.
pub fn provider_id_of(instance: &Value) -> Option<String> {
    let id = id_of(instance)?;
    let (scope, rest) = id.as_str().split_at(id.as_str().rfind("/providers/")?);
    Some(format!("azure://{}{rest}", scope.to_lowercase().replace("/resourcegroups/", "/resourceGroups/")))
}

fn id_of(body: &Value) -> Option<ArmId> {
    body["id"].as_str()?.parse().ok()
}
