//! The recipes of an AzureMachinePool, with the little that Kubernetes does around them.

mod conformance;
mod keeping;
mod life;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value, json};
use zaffre_capi::pool::{
    Departure, InstanceTeardown, Pool, PoolRecipe, PoolTeardown, REPLACE_ON_EDIT, Roster, pool_defaults,
};
use zaffre_capi::{Bootstrap, Context, Gates, Report};
use zaffre_emulator::{SUBSCRIPTION_ID, Settings};
use zaffre_model::{ArmId, Rules};

use crate::clusters::merge;
use crate::rig::{Notebook, Rig, group, lone_claimant};

const MOST_PASSES: usize = 600;

/// The objects of one pool. An instance's Node is ready once Azure has made it, and takes no time to drain.
struct Workers {
    azure_cluster: Value,
    machine_pool: Value,
    object: Value,
    bootstrap: String,
    secret_uid: &'static str,
    gates: Gates,
    rules: Rules,
    members: BTreeMap<ArmId, Departure>,
    notebook: Notebook,
    /// The fewest available instances and the most instances since the last `settle` began.
    extremes: (usize, usize),
}

impl Workers {
    fn of(azure_cluster: Value, machine_pool: Value, object: Value, bootstrap: &str) -> Self {
        let (gates, rules, members, notebook, extremes) = Default::default();
        let (bootstrap, secret_uid) = (bootstrap.to_owned(), "uid");
        Self { azure_cluster, machine_pool, object, bootstrap, secret_uid, gates, rules, members, notebook, extremes }
    }

    /// A settled pool of three in a network of its own, with `spec` merged into a plain one.
    async fn provisioned(spec: Value) -> (Rig, Self) {
        Self::provisioned_with(0, spec).await
    }

    async fn provisioned_with(seed: u64, spec: Value) -> (Rig, Self) {
        let rig = Rig::new(Settings { operation_duration: Duration::from_secs(3), ..Settings::default() }, seed);
        let subnet = json!({ "name": "c-node-subnet", "properties": { "addressPrefix": "10.1.0.0/16" } });
        let network = json!({ "addressSpace": { "addressPrefixes": ["10.0.0.0/8"] }, "subnets": [subnet] });
        rig.azure.cloud().put(group("c").as_str(), json!({ "location": "westus2" })).unwrap();
        let body = json!({ "location": "westus2", "properties": network });
        rig.azure.cloud().put(&in_group("Network/virtualNetworks/c-vnet"), body).unwrap();

        let cluster = json!({ "location": "westus2", "subscriptionID": SUBSCRIPTION_ID });
        let template = json!({ "vmSize": "Standard_D2s_v3", "osDisk": { "osType": "Linux" } });
        let mut pool = Self::of(
            json!({ "metadata": { "name": "c" }, "spec": cluster }),
            json!({ "spec": { "replicas": 3, "template": { "spec": { "version": "v1.34.1" } } } }),
            json!({ "metadata": { "name": "p" }, "spec": { "location": "westus2", "template": template } }),
            "first token",
        );
        pool.edit(&spec);
        pool.settle(&rig).await;
        rig.azure.take_writes();
        (rig, pool)
    }

    fn edit(&mut self, patch: &Value) {
        merge(&mut self.object["spec"], patch);
    }

    /// Has every edit of the template replace the instances, and not only one of the size or the image.
    fn replace_on_edit(&mut self) {
        self.object["metadata"]["annotations"][REPLACE_ON_EDIT] = "true".into();
    }

    fn resize(&mut self, replicas: usize) {
        self.machine_pool["spec"]["replicas"] = replicas.into();
    }

    fn inputs(&self) -> (Context<'_>, Pool<'_>) {
        let Self { azure_cluster, machine_pool, object, .. } = self;
        let subscription = azure_cluster["spec"]["subscriptionID"].as_str().unwrap();
        let bootstrap = Some(Bootstrap { value: self.bootstrap.as_bytes(), secret_uid: self.secret_uid });
        let context = Context { gates: self.gates, ..Context::new(&Value::Null, azure_cluster, subscription) };
        (context, Pool { machine_pool, azure_machine_pool: object, bootstrap })
    }

    async fn pass(&mut self, rig: &Rig) -> Report {
        let (context, pool) = self.inputs();
        self.edit(&pool_defaults(context, pool).unwrap().into());
        let ((context, pool), roster) =
            (self.inputs(), Roster { members: self.members.clone(), rules: self.rules.clone(), ..Roster::default() });
        let recipe = PoolRecipe::new(context, pool, Some(roster), &self.notebook.memories()).unwrap();
        let pass = rig.pass(&recipe, &self.rules, &self.notebook, &lone_claimant(), None).await;
        let report = pass.report;
        if report.is_done {
            self.notebook.retain(|id| pass.resources.iter().any(|standing| standing.id == *id));
        }
        merge(&mut self.object, &json!({ "spec": report.spec, "metadata": { "annotations": report.annotations } }));
        if let Some(census) = &report.census {
            let departure = |before: Departure| before.min(Departure::Staying);
            self.members = census.instances.iter().map(|one| (one.id.clone(), departure(one.departure))).collect();
            let available = census.instances.iter().filter(|one| one.is_available && !one.is_retired).count();
            self.extremes = (self.extremes.0.min(available), self.extremes.1.max(census.instances.len()));
            for instance in census.instances.iter().filter(|instance| instance.is_retired) {
                self.delete_instance(rig, &instance.id).await;
            }
        }
        report
    }

    async fn settle(&mut self, rig: &Rig) -> Report {
        self.extremes = (usize::MAX, 0);
        for _ in 0..MOST_PASSES {
            let report = self.pass(rig).await;
            if report.is_done {
                return report;
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        panic!("still in progress: {:#?}\n{:#?}", self.pass(rig).await, self.notebook.memories());
    }

    /// Settles, and counts the instances that were there before and are no more.
    async fn replaced(&mut self, rig: &Rig) -> usize {
        let before = self.instances();
        self.settle(rig).await;
        before.difference(&self.instances()).count()
    }

    fn instances(&self) -> BTreeSet<ArmId> {
        self.members.keys().cloned().collect()
    }

    async fn delete_instance(&self, rig: &Rig, id: &ArmId) -> Report {
        let (context, pool) = self.inputs();
        let recipe = InstanceTeardown::new(context, pool, id.clone(), &self.rules).unwrap();
        rig.settle(&recipe, &Rules::default(), &Notebook::default()).await.report
    }

    async fn delete(&self, rig: &Rig) {
        let (context, pool) = self.inputs();
        let recipe = PoolTeardown::new(context, pool, &self.notebook.memories()).unwrap();
        assert!(rig.settle(&recipe, &Rules::default(), &self.notebook).await.report.is_done);
    }

    /// Leaves only what `clusterctl move` takes along.
    fn move_away(&mut self) {
        self.notebook.lose_status();
        self.secret_uid = "another";
    }
}

/// The id of `NAMESPACE/TYPE/NAME` in the cluster's group, less the `Microsoft.` of its namespace.
fn in_group(path: &str) -> String {
    format!("{}/providers/Microsoft.{path}", group("c"))
}

fn set_id() -> String {
    in_group("Compute/virtualMachineScaleSets/p")
}

/// The bodies of the accepted PUTs of the scale set since the last call.
fn puts(rig: &Rig) -> Vec<Value> {
    let writes = rig.azure.take_writes().into_iter().filter(|write| write.method == "PUT" && write.status < 300);
    writes.filter(|write| write.id.name() == "p").map(|write| write.body).collect()
}
