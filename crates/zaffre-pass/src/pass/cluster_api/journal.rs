//! The memory of an object with many resources, and the writes that store it.

use std::collections::BTreeMap;

use parking_lot::{Mutex, MutexGuard};
use serde_json::{Map, Value, json};
use zaffre_capi::contract::{BLOCK_MOVE, Part};
use zaffre_capi::{Memories, Report};
use zaffre_engine::{Delegate, Pass, Sight};
use zaffre_model::names::record;
use zaffre_model::{ArmId, Memory, Problem, Recipe, Secrets};
use zaffre_object::ApiError;
use zaffre_object::condition::{Ready, says_the_same};
use zaffre_object::{Condition, Controls, Meta, Record, memory};
use zaffre_plan::import::survey;

use super::identity::{Access, ZoneAccess};
use super::status::{self, News};
use crate::pass::ledger::{Codec, Ledger};
use crate::pass::metadata;
use crate::pass::tracked::Tracked;

/// What a recipe is run with.
pub(super) struct Errand<'a> {
    pub access: &'a Access,
    pub zone: Option<&'a ZoneAccess>,
    pub controls: &'a Controls,
    pub secrets: &'a Secrets,
}

pub(super) struct Journal<'a> {
    pub tracked: &'a Tracked<'a>,
    pub part: Part,
    memories: Mutex<Memories>,
}

impl<'a> Journal<'a> {
    pub fn new(tracked: &'a Tracked<'a>, part: Part) -> Self {
        let memories = memory::memories_of(&tracked.object);
        Self { tracked, part, memories: Mutex::new(memories) }
    }

    pub fn memories(&self) -> MutexGuard<'_, Memories> {
        self.memories.lock()
    }

    /// Runs a recipe, and takes over what it has learnt.
    pub async fn run(&self, recipe: &impl Recipe<Report = Report>, errand: Errand<'_>) -> Pass<Report> {
        let tracked = self.tracked;
        let recent = tracked.controller.carryover.recent(&tracked.record.key);
        let covers = |path: &str| errand.zone.is_some_and(|zone| zone.delegation.covers(path));
        let delegate = errand.zone.map(|zone| Delegate { session: &zone.session, covers: &covers });
        let Errand { access, controls, secrets, .. } = errand;
        let pass = Ledger { codec: self, controls, session: &access.session, delegate, secrets }
            .run(recipe, Some(&recent))
            .await;
        let mut memories = self.memories();
        // A teardown forgets nothing: an object with no intent is let go, and disks have none of their own.
        let may_forget = !tracked.record.face.is_deleting;
        if may_forget && pass.report.is_done && pass.resources.iter().all(|standing| standing.result.is_ok()) {
            memories.clear();
        }
        for standing in &pass.resources {
            let is_gone = standing.sight == Sight::Absent && standing.result == Ok(zaffre_engine::End::Settled);
            // The memory was stored before the DELETE, and has changed with its end.
            if is_gone && memories.get(&standing.id).is_some_and(|before| *before != standing.memory) {
                tracked.controller.store.recheck_claims(&tracked.record.key, &standing.id);
            }
            // An object of the group may have come and set the same tags while this pass was writing them.
            if survey::is_group(&standing.id)
                && memories.get(&standing.id).is_some_and(|before| *before != standing.memory)
            {
                tracked.controller.store.recheck_objects_of(&standing.id);
            }
            if may_forget && is_gone {
                memories.remove(&standing.id);
            } else {
                memories.insert(standing.id.clone(), standing.memory.clone());
            }
        }
        drop(memories);
        pass
    }

    /// Takes the object on before anything is written, and stores its `defaults`. Returns whether it is as it was found.
    pub async fn claim(&self, defaults: &Map<String, Value>) -> Result<bool, Problem> {
        let tracked = self.tracked;
        let changes = |latest: &Record, spec: &Map<String, Value>| {
            let mut annotations = BTreeMap::from([(BLOCK_MOVE.to_owned(), Some("true".to_owned()))]);
            let mut changes = Map::new();
            if !latest.has_finalizer {
                changes = metadata::with_finalizer(latest);
                // Tells an object for which nothing was ever written from one that CAPZ has looked after.
                annotations.insert(record::INTENT.to_owned(), Some(self.intents().to_string()));
            }
            self.patch_for(latest, changes, annotations, spec)
        };
        let mut stored = tracked.patch(|latest| changes(latest, defaults)).await;
        if let Err(error @ ApiError::Refused { .. }) = &stored
            && !defaults.is_empty()
        {
            // Defaults are computed on every pass, and stored only for those who read the object.
            tracing::warn!(object = %tracked.record.key, %error, "cannot store the defaults");
            stored = tracked.patch(|latest| changes(latest, &Map::new())).await;
        }
        stored.map_err(|error| error.while_trying_to("add the finalizer"))?;
        let is_as_found = tracked.latest().trigger == tracked.record.trigger;
        tracked.account(|account| account.is_cut_short = !is_as_found);
        Ok(is_as_found)
    }

    fn intents(&self) -> Value {
        memory::annotation_of_many(&self.tracked.object, &self.memories())
    }

    /// A merge patch with what `latest` lacks. The spec is left alone once someone else has edited the object.
    fn patch_for(
        &self,
        latest: &Record,
        mut metadata: Map<String, Value>,
        mut annotations: BTreeMap<String, Option<String>>,
        spec: &Map<String, Value>,
    ) -> Map<String, Value> {
        let object = latest.object();
        annotations.retain(|name, value| Meta::of(&object).annotation(name) != value.as_deref());
        metadata.extend((!annotations.is_empty()).then(|| ("annotations".to_owned(), json!(annotations))));
        let mut patch = metadata::as_patch(metadata);
        if latest.trigger == self.tracked.record.trigger && changes_anything(spec, &object["spec"]) {
            patch.insert("spec".to_owned(), spec.clone().into());
        }
        patch
    }

    /// Stores the intents, and with them what a report publishes.
    pub async fn store_object(&self, report: &Report) -> Result<(), ApiError> {
        let changes = |latest: &Record| {
            let (mut annotations, intents) = (report.annotations.clone(), self.intents());
            if latest.has_intent || intents != json!({}) {
                annotations.insert(record::INTENT.to_owned(), Some(intents.to_string()));
            }
            self.patch_for(latest, Map::new(), annotations, &report.spec)
        };
        // What has been sent is struck off the intents only by a pass that looks at those resources again.
        let Tracked { controller, record, .. } = self.tracked;
        self.tracked.patch(changes).await.inspect_err(|_| controller.carryover.distrust_recent(&record.key))
    }

    /// Stores the outcomes, and with them the `news`.
    pub async fn store_status(&self, news: &News<'_>) -> Result<(), ApiError> {
        let tracked = self.tracked;
        let old = tracked.latest_object();
        let new = status::next(&tracked.object, &old["status"], news, &self.memories(), tracked.controller.now());
        if says_the_same(&new, &old["status"]) {
            return Ok(());
        }
        let is_news = Condition::ready(&old).reason() != Condition::ready(&json!({ "status": new })).reason();
        tracked.replace_status(new).await?;
        if let Some(ready) = news.ready.filter(|_| is_news) {
            tracked.tell_of(ready);
        }
        Ok(())
    }
}

/// Whether a merge patch would alter `target`.
pub(super) fn changes_anything(patch: &Map<String, Value>, target: &Value) -> bool {
    patch.iter().any(|(name, value)| match value {
        Value::Object(inner) if target[name].is_object() => changes_anything(inner, &target[name]),
        _ => *value != target[name],
    })
}

impl Codec for Journal<'_> {
    fn tracked(&self) -> &Tracked<'_> {
        self.tracked
    }

    fn recall(&self, id: &ArmId) -> Memory {
        self.memories().get(id).cloned().unwrap_or_default()
    }

    fn remember(&self, id: &ArmId, memory: &Memory) -> Result<(), Problem> {
        self.memories().insert(id.clone(), memory.clone());
        Ok(())
    }

    async fn store_intents(&self) -> Result<(), Problem> {
        self.store_object(&Report::default())
            .await
            .map_err(|error| error.while_trying_to("store the intent before writing"))
    }

    async fn store_outcomes(&self, id: &ArmId, progress: Problem) -> Result<(), ApiError> {
        let message = format!("{}: asking Azure to {}", status::label(id), progress.message);
        let ready = Ready::not(&Problem { message, ..progress });
        // Work that already shows, or a failure that is being tried again, is not worth a write of its own.
        let is_shown = status::shows_work(&self.tracked.latest_object()) || self.recall(id).outcome.failure.is_some();
        self.store_status(&News { ready: (!is_shown).then_some(&ready), ..News::default() }).await
    }
}
