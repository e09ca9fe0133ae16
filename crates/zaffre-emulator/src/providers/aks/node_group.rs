//! The scale sets that AKS keeps in a cluster's node resource group, one for each pool.
//!
//! They are worked out from the pools for each list, and cannot be read or changed one by one. Their tag is the one
//! that CAPZ finds them by.

use http::Method;
use serde_json::{Value, json};

use crate::arm::Call;
use crate::id::{Id, Target, guid};
use crate::json::text;
use crate::reply::Answer;
use crate::store::Resource;
use crate::{Cloud, Refusal};

const CLUSTER: &str = "microsoft.containerservice/managedclusters";
const SCALE_SET: &str = "Microsoft.Compute/virtualMachineScaleSets";

/// The machines of one agent pool.
pub struct NodePool {
    /// The name of the pool.
    pub name: String,
    /// The name of its cluster's node resource group.
    pub group: String,
    /// The version of Kubernetes that its machines run.
    pub version: String,
    /// The ARM id of each machine. An upgrade replaces them.
    pub machines: Vec<String>,
    scale_set: Id,
}

impl Cloud {
    /// The pools of all AKS clusters.
    pub fn node_pools(&self) -> Vec<NodePool> {
        let clusters = self.store.all().filter(|resource| resource.id.kind() == CLUSTER);
        let mut pools = Vec::new();
        for cluster in clusters {
            pools.extend(self.store.children(&cluster.id, "agentPools").map(|pool| NodePool::of(cluster, pool)));
        }
        pools
    }
}

impl NodePool {
    fn of(cluster: &Resource, pool: &Resource) -> Self {
        let (name, group) = (pool.id.name(), text(&cluster.properties()["nodeResourceGroup"]));
        let version = text(&pool.properties()["currentOrchestratorVersion"]);
        let subscription = Id::default().child("subscriptions", cluster.id.subscription().unwrap_or_default());
        let set_name = format!("aks-{name}-{}-vmss", &guid(&format!("{group} {version}"))[..8]);
        let scale_set = subscription.child("resourceGroups", group).extension(SCALE_SET, &set_name);
        let machine = |number: u64| scale_set.child("virtualMachines", &number.to_string()).text().to_owned();
        let machines = (0..pool.properties()["count"].as_u64().unwrap_or_default().min(1000)).map(machine).collect();
        Self { name: name.to_owned(), group: group.to_owned(), version: version.to_owned(), machines, scale_set }
    }

    fn body(&self) -> Value {
        json!({
            "id": self.scale_set.text(),
            "name": self.scale_set.name(),
            "type": SCALE_SET,
            "sku": { "capacity": self.machines.len() },
            "tags": { "aks-managed-poolName": self.name },
        })
    }
}

/// Serves the list of the scale sets in a node resource group, and that of the machines in one of them.
pub(in crate::providers) fn serve(cloud: &Cloud, call: &Call, target: &Target) -> Option<Result<Answer, Refusal>> {
    let machines_of = target.below(&format!("{SCALE_SET}/virtualMachines"));
    let scope = target.below(SCALE_SET).or(machines_of).filter(|_| call.method == Method::GET)?;
    scope.group().filter(|group| cloud.store.get(group).is_none())?;
    let pools = cloud.node_pools().into_iter().filter(|pool| scope.holds(pool.scale_set.key())).collect::<Vec<_>>();
    let listed: Value = if machines_of.is_some() {
        let machine = |(number, id): (usize, &String)| json!({ "id": id, "instanceId": number.to_string() });
        pools.iter().flat_map(|pool| pool.machines.iter().enumerate()).map(machine).collect()
    } else {
        pools.iter().map(NodePool::body).collect()
    };
    (!pools.is_empty()).then(|| Ok(Answer::json(200, &json!({ "value": listed }))))
}
