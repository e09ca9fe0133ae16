//! An object in a management cluster's index of claims, whose deletions go through the real gate and guard.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use json_patch::merge;
use serde_json::{Value, json};
use zaffre_arm::{Priority, Session};
use zaffre_capi::Neighbours;
use zaffre_emulator::SUBSCRIPTION_ID;
use zaffre_engine::{Job, Ledger, Notice, Pass, Permission, Setback};
use zaffre_model::names::record;
use zaffre_model::{ArmId, Facts, Memory, Problem, Reason, Recipe, Removal, Secrets, Severity};
use zaffre_object::gate::{Circumstances, Gate, gate};
use zaffre_object::guard::{Case, Ruling, Sight, guard};
use zaffre_object::{Record, World, memory};

use super::{Notebook, Rig};

/// The objects of one management cluster.
pub type Index = Mutex<World>;

#[expect(clippy::unnecessary_wraps, reason = "the index asks whether there is a credential at all")]
fn subscription_of(_: &Record) -> Option<String> {
    Some(SUBSCRIPTION_ID.to_owned())
}

/// What the operator keeps on an object beside its manifest.
#[derive(Default)]
pub struct Stored {
    pub notebook: Notebook,
    created: Option<Timestamp>,
    deleted: Option<Timestamp>,
    /// Ready has the reason `Deleting`.
    is_being_removed: AtomicBool,
}

impl Stored {
    pub fn create(&mut self, now: Timestamp) {
        self.created.get_or_insert(now);
    }

    pub fn delete(&mut self, now: Timestamp) {
        self.deleted.get_or_insert(now);
    }
}

/// One object during a pass.
pub struct Resident<'a> {
    pub rig: &'a Rig,
    pub session: &'a Session,
    pub manifest: &'a Value,
    pub stored: &'a Stored,
}

impl Resident<'_> {
    /// Puts the object into the index as the operator would have stored it by now.
    pub fn publish(&self) -> Arc<Record> {
        let (mut object, stored) = (self.manifest.clone(), self.stored);
        let group = object["apiVersion"].as_str().unwrap().split('/').next().unwrap();
        let kind = zaffre_catalog::kind(group, object["kind"].as_str().unwrap()).unwrap();
        let memories = stored.notebook.memories();
        let (annotations, finalizer) = if kind.is_cluster_api() {
            let intents = memory::annotation_of_many(&object, &memories).to_string();
            // An object that CAPZ has provisioned has no intents until zaffre has found its resources.
            let is_of_capz = intents == "{}" && object["status"]["ready"] == true;
            (
                json!({ record::INTENT: (!is_of_capz).then_some(intents) }),
                "azurecluster.infrastructure.cluster.x-k8s.io",
            )
        } else {
            let held = memories.iter().find(|(_, memory)| memory.intent.is_some());
            let intent = held.and_then(|(id, memory)| memory::annotation(&object, Some(id), memory));
            (
                json!({ record::INTENT: intent, record::RESOURCE_ID: held.map(|(id, _)| id) }),
                zaffre_model::names::FINALIZER,
            )
        };
        let metadata = json!({
            "annotations": annotations,
            "finalizers": [finalizer],
            "generation": 1,
            "creationTimestamp": stored.created,
            "deletionTimestamp": stored.deleted,
        });
        let deleting = json!([{ "type": "Ready", "status": "False", "reason": "Deleting", "observedGeneration": 1 }]);
        let conditions = stored.is_being_removed.load(Ordering::Relaxed).then_some(deleting);
        merge(&mut object, &json!({ "metadata": metadata, "status": { "conditions": conditions } }));
        let record = Arc::new(Record::new(kind, object));
        self.rig.index.lock().unwrap().put(record.clone());
        record
    }

    /// Takes the object out of the index. One that was never applied is not in there, though another of its name may be.
    pub fn withdraw(&self) {
        if self.stored.created.is_none() {
            return;
        }
        let record = self.publish();
        self.rig.index.lock().unwrap().remove(&record.key);
    }

    /// What may be done with the object. A cluster that an earlier namesake is in the way of has to wait.
    pub fn gate(&self) -> Gate {
        let (record, now) = (self.publish(), self.rig.azure.now());
        let index = self.rig.index.lock().unwrap();
        if let Some((_, problem)) = index.earlier_namesake(&record).filter(|_| self.stored.deleted.is_none()) {
            return Gate::Wait(problem);
        }
        let (oversight, controls) = (Ok(index.oversight(&record)), index.controls(&record));
        gate(&record, Circumstances { deleted: self.stored.deleted, is_crd_going: false, oversight, controls, now })
    }

    pub fn neighbours(&self) -> Neighbours {
        let record = self.publish();
        let index = self.rig.index.lock().unwrap();
        index.neighbours(&record, &index.controls(&record).unwrap(), true, &subscription_of)
    }

    /// Runs one pass, and stores what it has learnt. `problem_of` tells what the recipe's report has to show.
    pub async fn run<R: Recipe>(
        &self,
        recipe: &R,
        job: &Job<'_, Self>,
        problem_of: impl Fn(&R::Report) -> Option<&Problem>,
    ) -> Pass<R::Report> {
        let pass = self.rig.engine.run(recipe, job).await;
        for standing in &pass.resources {
            self.stored.notebook.store(&standing.id, &standing.memory).await;
        }
        let setbacks = pass.resources.iter().filter_map(|standing| standing.result.as_ref().err()).chain(&pass.setback);
        let problems = problem_of(&pass.report).into_iter().chain(setbacks.map(|setback| &setback.problem));
        let shown = problems.min_by_key(|problem| problem.severity == Severity::Info);
        self.show_deleting(shown.is_none_or(|problem| problem.reason == Reason::Deleting));
        pass
    }

    fn show_deleting(&self, is_shown: bool) {
        self.stored.is_being_removed.store(is_shown && self.stored.deleted.is_some(), Ordering::Relaxed);
        self.publish();
    }
}

impl Ledger for Resident<'_> {
    fn recall(&self, id: &ArmId) -> Memory {
        self.stored.notebook.recall(id)
    }

    async fn before_write(&self, notice: &Notice<'_>, memory: &Memory) -> Result<(), Problem> {
        self.stored.notebook.before_write(notice, memory).await?;
        self.show_deleting(true);
        Ok(())
    }

    async fn may_remove(
        &self,
        removal: &Removal,
        live: Option<&Value>,
        memory: &Memory,
    ) -> Result<Permission, Setback> {
        let (record, mut facts) = (&*self.publish(), Facts::default());
        loop {
            let ruling = {
                let index = self.rig.index.lock().unwrap();
                let (controls, vicinity) =
                    (&index.controls(record).unwrap(), &index.vicinity(record, &removal.id, &subscription_of));
                let (sight, now) = (live.map_or(Sight::Absent, Sight::Present), self.rig.azure.now());
                guard(&Case { record, controls, removal, sight, memory, is_remembered: true, vicinity, now }, &facts)
            };
            let queries = match ruling {
                Ruling::Ask(queries) => queries,
                Ruling::Delete(_) => return Ok(Permission::Granted),
                Ruling::Keep(kept) => return Ok(Permission::Denied(kept.words())),
                Ruling::Wait(problem) | Ruling::Delay(problem, _) => return Err(problem.into()),
                Ruling::Look => unreachable!("the resource has been read"),
            };
            let answers = self
                .rig
                .engine
                .read(&queries, (&zaffre_engine::Direct, self.session), Priority::Change, &Secrets::default())
                .await?;
            facts.answers.extend(queries.into_iter().zip(answers.into_iter().map(Arc::new)));
        }
    }
}
