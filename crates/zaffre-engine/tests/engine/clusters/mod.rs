//! The recipe and the teardown of an AzureCluster.

mod addresses;
mod changes;
mod conformance;
mod contents;
mod creation;
mod deletion;
mod landing_zones;
mod taking_over;

use std::time::Duration;

use serde_json::{Value, json};
use zaffre_capi::{ClusterRecipe, ClusterTeardown, Context, Contract, Gates, Report, check_cluster, cluster_defaults};
use zaffre_emulator::{SUBSCRIPTION_ID, Settings};
use zaffre_engine::{Claimant, Nature};
use zaffre_model::{Rules, Severity};

use crate::rig::{Notebook, Rig, group};

/// A cluster's objects, and the little that the operator does with them.
struct Cluster {
    owner: Value,
    object: Value,
    subscription: &'static str,
    gates: Gates,
    contract: Contract,
    ledger: Notebook,
}

impl Cluster {
    fn new(name: &str, spec: &Value) -> Self {
        let mut whole =
            json!({ "location": "westus2", "identityRef": { "kind": "AzureClusterIdentity", "name": "id" } });
        merge(&mut whole, spec);
        let metadata = json!({ "name": name });
        Self::of(json!({ "metadata": metadata }), json!({ "metadata": metadata, "spec": whole }))
    }

    fn of(owner: Value, object: Value) -> Self {
        let (gates, contract, ledger) = Default::default();
        Self { owner, object, subscription: SUBSCRIPTION_ID, gates, contract, ledger }
    }

    fn context(&self) -> Context<'_> {
        let Self { subscription, gates, contract, .. } = *self;
        Context { gates, contract, ..Context::new(&self.owner, &self.object, subscription) }
    }

    fn edit(&mut self, patch: &Value) {
        merge(&mut self.object["spec"], patch);
    }

    /// Runs passes until the work is done, or something stands in its way.
    async fn run(&mut self, rig: &Rig, is_deleted: bool) -> Report {
        let claimant = Claimant { name: self.context().cluster_name().into(), wake: std::sync::Arc::new(|| ()) };
        let mut passes = 0;
        loop {
            assert_eq!(check_cluster(&self.object, self.gates), []);
            self.edit(&cluster_defaults(self.context()).unwrap().into());
            let (memories, rules) = (self.ledger.memories(), Rules::default());
            let pass = if is_deleted {
                let recipe = ClusterTeardown::new(self.context(), &memories).unwrap();
                rig.pass(&recipe, &rules, &self.ledger, &claimant, None).await
            } else {
                let recipe = ClusterRecipe::new(self.context(), &memories).unwrap();
                rig.pass(&recipe, &rules, &self.ledger, &claimant, None).await
            };
            let setbacks = pass.resources.iter().filter_map(|standing| standing.result.as_ref().err());
            for setback in setbacks.chain(&pass.setback) {
                // An update of a VNet carries its subnets, and so may meet the update of what they refer to.
                assert!(
                    setback.nature == Nature::Progress || setback.problem.reason.as_str() == "RetryableError",
                    "{setback:?}"
                );
            }
            let report = pass.report;
            self.edit(&report.spec.clone().into());
            merge(&mut self.object["metadata"], &json!({ "annotations": report.annotations }));
            if report.is_done {
                self.ledger.retain(|id| pass.resources.iter().any(|standing| standing.id == *id));
            }
            let is_stuck = report.problem.as_ref().is_some_and(|problem| {
                problem.severity != Severity::Info || problem.reason.as_str() == "ExternallyManagedControlPlane"
            });
            if report.is_done || is_stuck {
                return report;
            }
            passes += 1;
            assert!(passes < 100, "still in progress: {report:#?}");
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    async fn provision(&mut self, rig: &Rig) -> Report {
        let report = self.run(rig, false).await;
        assert!(report.is_done && report.conditions.iter().all(|condition| condition.problem.is_none()), "{report:#?}");
        report
    }

    async fn delete(&mut self, rig: &Rig) -> Report {
        let report = self.run(rig, true).await;
        assert!(report.is_done, "{report:#?}");
        report
    }
}

pub fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(fields) = patch else { return target.clone_from(patch) };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, value) in fields {
        if value.is_null() {
            target.as_object_mut().unwrap().remove(key);
        } else {
            merge(&mut target[key], value);
        }
    }
}

fn rig() -> Rig {
    Rig::new(Settings::default(), 0)
}

/// The id of a resource such as `loadBalancers/name`.
fn id(group_name: &str, path: &str) -> String {
    format!("{}/providers/Microsoft.Network/{path}", group(group_name))
}

fn get(rig: &Rig, group: &str, path: &str) -> Value {
    rig.azure.cloud().get(&id(group, path)).unwrap_or_else(|| panic!("{path} is missing"))
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|item| item["name"].as_str().unwrap()).collect()
}

/// The writes since the last call, such as `PUT name`.
fn writes(rig: &Rig) -> Vec<String> {
    rig.azure.take_writes().iter().map(|write| format!("{} {}", write.method, write.id.name())).collect()
}

/// Makes by hand the group `net`, and in it a VNet with the subnets `control` and `nodes`.
fn make_vnet(rig: &Rig, name: &str, prefix: &str) {
    let subnet =
        |name, third| json!({ "name": name, "properties": { "addressPrefix": format!("{prefix}.{third}.0/24") } });
    let properties = json!({
        "addressSpace": { "addressPrefixes": [format!("{prefix}.0.0/16")] },
        "subnets": [subnet("control", 0), subnet("nodes", 1)],
    });
    let mut cloud = rig.azure.cloud();
    cloud.put(group("net").as_str(), json!({ "location": "westus2" })).unwrap();
    let body = json!({ "location": "westus2", "properties": properties });
    cloud.put(&id("net", &format!("virtualNetworks/{name}")), body).unwrap();
}

/// The spec of a cluster in the VNet `shared` of a group, with the subnets of [`make_vnet`].
fn in_shared_vnet(group: &str) -> Value {
    let subnets = json!([{ "name": "control", "role": "control-plane" }, { "name": "nodes", "role": "node" }]);
    json!({ "networkSpec": { "vnet": { "name": "shared", "resourceGroup": group }, "subnets": subnets } })
}
