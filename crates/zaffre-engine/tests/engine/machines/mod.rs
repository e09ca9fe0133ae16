//! The recipes of an AzureMachine, in a network that is there already.

mod conformance;
mod field_cases;

use std::time::Duration;

use serde_json::{Value, json};
use zaffre_capi::{Bootstrap, Context, Contract, Gates, Machine, MachineRecipe, MachineTeardown, Memories, Report};
use zaffre_engine::{Ledger, Pass};
use zaffre_model::{Pace, Rules};

use crate::rig::{Notebook, Rig, lone_claimant};

const MOST_PASSES: usize = 40;

/// The objects of one machine, with what an operator would store of its passes.
struct Node {
    cluster: Value,
    azure_cluster: Value,
    machine: Value,
    azure_machine: Value,
    bootstrap: Option<String>,
    contract: Contract,
    gates: Gates,
    is_deleted: bool,
    notebook: Notebook,
    memories: Memories,
}

impl Node {
    fn new([cluster, azure_cluster, machine, azure_machine]: [Value; 4], bootstrap: &str) -> Self {
        Self {
            cluster,
            azure_cluster,
            machine,
            azure_machine,
            bootstrap: Some(bootstrap.to_owned()),
            contract: Contract::default(),
            gates: Gates::default(),
            is_deleted: false,
            notebook: Notebook::default(),
            memories: Memories::new(),
        }
    }

    fn inputs(&self) -> (Context<'_>, Machine<'_>) {
        let Self { cluster, azure_cluster, machine, azure_machine, .. } = self;
        let subscription = azure_cluster["spec"]["subscriptionID"].as_str().unwrap();
        let bootstrap = (self.bootstrap.as_ref()).map(|value| Bootstrap { value: value.as_bytes(), secret_uid: "uid" });
        let context = Context {
            gates: self.gates,
            contract: self.contract,
            ..Context::new(cluster, azure_cluster, subscription)
        };
        (context, Machine { machine, azure_machine, bootstrap })
    }

    async fn pass(&mut self, rig: &Rig) -> Pass<Report> {
        let ((context, machine), rules) = (self.inputs(), Rules::default());
        let mut claimant = lone_claimant();
        claimant.name = self.azure_machine["metadata"]["name"].as_str().unwrap().into();
        let pass = if self.is_deleted {
            let recipe = MachineTeardown::new(context, machine, &self.memories).unwrap();
            rig.pass(&recipe, &rules, &self.notebook, &claimant, None).await
        } else {
            let recipe = MachineRecipe::new(context, machine, &self.memories).unwrap();
            rig.pass(&recipe, &rules, &self.notebook, &claimant, None).await
        };
        self.memories.extend(pass.resources.iter().map(|it| (it.id.clone(), self.notebook.recall(&it.id))));
        merge(&mut self.azure_machine, &json!({ "spec": pass.report.spec, "status": pass.report.status }));
        pass
    }

    /// Runs passes for as long as one asks for another within seconds.
    async fn settle(&mut self, rig: &Rig) -> Report {
        for _ in 0..MOST_PASSES {
            let pass = self.pass(rig).await;
            let setbacks = pass.resources.iter().filter_map(|standing| standing.result.as_ref().err());
            let problems = setbacks.chain(&pass.setback).map(|setback| &setback.problem);
            if !problems.chain(&pass.report.problem).any(|problem| problem.pace == Pace::Fast) {
                return pass.report;
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        panic!("still in progress: {:#?}", self.pass(rig).await);
    }

    async fn finish(&mut self, rig: &Rig) -> Report {
        let report = self.settle(rig).await;
        assert!(report.is_done, "{report:#?}\n{:#?}", self.pass(rig).await);
        report
    }

    /// Leaves only what `clusterctl move` takes along.
    fn move_away(&mut self) {
        (self.notebook, self.memories) = (Notebook::default(), Memories::new());
        self.azure_machine["status"].take();
    }

    /// Deletes the AzureMachine, after its Machine and its bootstrap Secret.
    fn delete(&mut self) {
        (self.machine, self.bootstrap, self.is_deleted) = (Value::Null, None, true);
    }
}

fn merge(target: &mut Value, patch: &Value) {
    match patch.as_object() {
        Some(fields) => fields.iter().for_each(|(key, value)| merge(&mut target[key], value)),
        None => target.clone_from(patch),
    }
}
