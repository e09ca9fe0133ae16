//! A cluster with a machine and a pool, run by the real recipes. No admission policy holds any field fixed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value, json};
use zaffre_capi::pool::{Departure, Pool, PoolRecipe, Roster, pool_defaults};
use zaffre_capi::{
    Bootstrap, ClusterRecipe, Context, Gates, Machine, MachineRecipe, Report, check_cluster, cluster_defaults,
    machine_defaults,
};
use zaffre_emulator::{SUBSCRIPTION_ID, Settings};
use zaffre_engine::{Claimant, Nature};
use zaffre_model::{ArmId, Problem, Recipe, Rules, Severity};

use crate::clusters::merge;
use crate::rig::{Notebook, Rig, lone_claimant};

/// The kinds of the objects, in the order of [`Estate::objects`].
pub const KINDS: [&str; 4] = ["AzureCluster", "AzureMachine", "AzureMachinePool", "MachinePool"];
const BOOTSTRAP: Option<Bootstrap> = Some(Bootstrap { value: b"join", secret_uid: "uid" });
const MOST_PASSES: usize = 60;
/// After so many passes that have failed, the spec is taken for one that Azure refuses.
const MOST_FAILURES: usize = 3;

pub struct Estate {
    rig: Rig,
    pub objects: [Value; 4],
    notebooks: [Notebook; 3],
    members: BTreeMap<ArmId, Departure>,
    /// The machines and instances that Cluster API has been told to replace.
    pub given_up: BTreeSet<String>,
}

impl Estate {
    pub async fn new(cluster: Value, machine: Value, pool: Value) -> Self {
        let object =
            |name: &str, spec: Value| json!({ "metadata": { "name": name, "namespace": "default" }, "spec": spec });
        let wish = json!({ "replicas": 2, "template": { "spec": { "version": "v1.34.1" } } });
        let objects = [object("shop", cluster), object("node", machine), object("work", pool), object("work", wish)];
        let (notebooks, members, given_up) = Default::default();
        let mut estate = Self { rig: Rig::new(Settings::instant(), 0), objects, notebooks, members, given_up };
        assert!(estate.settle().await, "the first specs are provisioned");
        estate
    }

    /// Runs passes over each object in turn. Returns whether all are done.
    pub async fn settle(&mut self) -> bool {
        let mut is_done = true;
        for at in 0..self.notebooks.len() {
            let (mut passes, mut failures) = (0, 0);
            while passes < MOST_PASSES && failures < MOST_FAILURES {
                match self.pass(at).await {
                    Ok(true) => break,
                    Ok(false) => passes += 1,
                    Err(_) => failures += 1,
                }
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
            is_done &= passes < MOST_PASSES && failures < MOST_FAILURES;
        }
        is_done
    }

    /// Returns whether the object is done.
    async fn pass(&mut self, at: usize) -> Result<bool, Problem> {
        let [azure_cluster, azure_machine, azure_machine_pool, machine_pool] = &self.objects;
        if let Some(mistake) = check_cluster(azure_cluster, Gates::default()).first().filter(|_| at == 0) {
            return Err(Problem::error(zaffre_model::Reason::InvalidSpec, mistake.to_string()));
        }
        let (context, memories) =
            (Context::new(&Value::Null, azure_cluster, SUBSCRIPTION_ID), self.notebooks[at].memories());
        let machine = Machine { machine: &machine_pool["spec"]["template"], azure_machine, bootstrap: BOOTSTRAP };
        let pool = Pool { machine_pool, azure_machine_pool, bootstrap: BOOTSTRAP };
        let roster = Some(Roster { members: self.members.clone(), ..Roster::default() });
        let (defaults, (report, failure)) = match at {
            0 => (cluster_defaults(context)?, self.run(at, &ClusterRecipe::new(context, &memories)?).await),
            1 => (
                machine_defaults(context, machine)?,
                self.run(at, &MachineRecipe::new(context, machine, &memories)?).await,
            ),
            _ => {
                (pool_defaults(context, pool)?, self.run(at, &PoolRecipe::new(context, pool, roster, &memories)?).await)
            }
        };
        let object = &mut self.objects[at];
        merge(&mut object["spec"], &defaults.into());
        merge(object, &json!({ "spec": report.spec, "metadata": { "annotations": report.annotations } }));
        if report.is_done {
            object["status"]["ready"] = true.into();
        }
        if report.status.get("vmState").is_some_and(|state| state == "Failed" || state == "Deleted") {
            self.given_up.insert("the machine".to_owned());
        }
        for instance in report.census.iter().flat_map(|census| &census.instances) {
            self.members.insert(instance.id.clone(), Departure::Staying);
            self.given_up.extend(instance.is_retired.then(|| instance.id.to_string()));
        }
        failure.map_or(Ok(report.is_done || !self.given_up.is_empty()), Err)
    }

    async fn run(&self, at: usize, recipe: &impl Recipe<Report = Report>) -> (Report, Option<Problem>) {
        let (claimant, notebook) = (Claimant { name: KINDS[at].into(), ..lone_claimant() }, &self.notebooks[at]);
        let pass = self.rig.pass(recipe, &Rules::default(), notebook, &claimant, None).await;
        if pass.report.is_done {
            notebook.retain(|id| pass.resources.iter().any(|standing| standing.id == *id));
        }
        let setbacks = pass.resources.iter().filter_map(|standing| standing.result.as_ref().err()).chain(&pass.setback);
        let mut failures =
            setbacks.filter(|setback| setback.nature != Nature::Progress).map(|setback| &setback.problem);
        let of_recipe = pass.report.problem.as_ref().filter(|problem| problem.severity != Severity::Info);
        let failure = failures.next().or(of_recipe).cloned();
        (pass.report, failure)
    }

    /// Every public address and every VM in Azure, by what tells it from one that was made again.
    pub fn holdings(&self) -> BTreeSet<String> {
        let cloud = self.rig.azure.cloud();
        let is_held = |id: &String| id.contains("/publicIPAddresses/") || id.contains("/virtualMachines/");
        let identity = |id: String| format!("{id} {}", cloud.get(&id).unwrap()["properties"]["ipAddress"]);
        cloud.ids().into_iter().filter(is_held).map(identity).collect()
    }

    /// The address through which the subnet of this name reaches the internet.
    pub fn egress_of(&self, subnet: &str) -> Option<Value> {
        let cloud = self.rig.azure.cloud();
        let subnet = cloud.get(&cloud.ids().into_iter().find(|id| id.ends_with(&format!("/subnets/{subnet}")))?)?;
        let gateway = cloud.get(subnet["properties"]["natGateway"]["id"].as_str()?)?;
        Some(
            cloud.get(gateway["properties"]["publicIpAddresses"][0]["id"].as_str()?)?["properties"]["ipAddress"].take(),
        )
    }
}
