//! The memory of an object with many resources, and the writes that store it.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use serde_json::{Map, Value, json};
use zaffre_capi::contract::{BLOCK_MOVE, Part};
use zaffre_capi::{Memories, Report};
use zaffre_engine::{Delegate, Job, Ledger, Notice, Pass, Permission, Receipt, Setback, Sight};
use zaffre_model::names::record;
use zaffre_model::{ArmId, Memory, Problem, Reason, Recipe, Removal, Secrets};
use zaffre_object::condition::{Ready, says_the_same};
use zaffre_object::{Condition, Controls, Meta, Record, memory};

use super::identity::{Access, ZoneAccess};
use super::status::{self, News};
use crate::api::ApiError;
use crate::pass::guarding::Hearing;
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
    /// Resources are written side by side. The first to get its turn stores the memory of all that wait.
    turn: tokio::sync::Mutex<()>,
}

impl<'a> Journal<'a> {
    pub fn new(tracked: &'a Tracked<'a>, part: Part) -> Self {
        let memories = memory::memories_of(&tracked.object);
        Self { tracked, part, memories: Mutex::new(memories), turn: tokio::sync::Mutex::default() }
    }

    pub fn memories(&self) -> MutexGuard<'_, Memories> {
        self.memories.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs a recipe, and takes over what it has learnt.
    pub async fn run(&self, recipe: &impl Recipe<Report = Report>, errand: Errand<'_>) -> Pass<Report> {
        let tracked = self.tracked;
        let recent = tracked.shared.carryover.recent(&tracked.record.key);
        let covers = |path: &str| errand.zone.is_some_and(|zone| zone.delegation.covers(path));
        let ledger = Guarded { journal: self, errand: &errand };
        let job = Job {
            delegate: errand.zone.map(|zone| Delegate { session: &zone.session, covers: &covers }),
            recent: Some(&recent),
            ..tracked.job(&errand.access.session, &errand.controls.rules, errand.secrets, &ledger)
        };
        let pass = tracked.run_job(recipe, &job).await;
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
                tracked.shared.store.recheck_claims(&tracked.record.key, &standing.id);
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
        if let Err(ApiError::Other(error)) = &stored
            && !defaults.is_empty()
        {
            // Defaults are computed on every pass, and stored only for those who read the object.
            tracing::warn!(object = %tracked.record.key, error, "cannot store the defaults");
            stored = tracked.patch(|latest| changes(latest, &Map::new())).await;
        }
        stored.map_err(|error| error.while_trying_to("add the finalizer"))?;
        Ok(tracked.latest().trigger == tracked.record.trigger)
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
        self.tracked.patch(changes).await
    }

    /// Stores the outcomes, and with them the `news`.
    pub async fn store_status(&self, news: &News<'_>) -> Result<(), ApiError> {
        let tracked = self.tracked;
        let old = tracked.latest_object();
        let new = status::next(&tracked.object, &old["status"], news, &self.memories(), Timestamp::now());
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

struct Guarded<'a> {
    journal: &'a Journal<'a>,
    errand: &'a Errand<'a>,
}

impl Ledger for Guarded<'_> {
    fn recall(&self, id: &ArmId) -> Memory {
        self.journal.memories().get(id).cloned().unwrap_or_default()
    }

    fn after_write(&self, receipt: &Receipt<'_>) {
        self.journal.tracked.log_write(receipt);
    }

    async fn may_remove(
        &self,
        removal: &Removal,
        live: Option<&Value>,
        memory: &Memory,
    ) -> Result<Permission, Setback> {
        let (tracked, Errand { access, zone, controls, .. }) = (self.journal.tracked, self.errand);
        let of_zone = zone.filter(|zone| zone.delegation.covers(&removal.id.url_path()));
        let session = of_zone.map_or(&access.session, |zone| &zone.session);
        let kept = Hearing { tracked, controls, removal, memory }.on_seeing(live, session).await?;
        Ok(kept.map_or(Permission::Granted, |kept| Permission::Denied(kept.words())))
    }

    async fn before_write(&self, notice: &Notice<'_>, memory: &Memory) -> Result<(), Problem> {
        let (journal, tracked) = (self.journal, self.journal.tracked);
        tracked.ensure_current()?;
        journal.memories().insert(notice.id.clone(), memory.clone());
        let _turn = journal.turn.lock().await;
        let stored = journal.store_object(&Report::default()).await;
        stored.map_err(|error| error.while_trying_to("store the intent before writing"))?;
        tracked.ensure_current()?;

        let progress = if tracked.record.face.is_deleting { Reason::Deleting } else { Reason::Reconciling };
        let message = format!("{}: asking Azure to {}", status::label(notice.id), notice.summary);
        let ready = Ready::not(&Problem::info(progress, message));
        // Work that already shows, or a failure that is being tried again, is not worth a write of its own.
        let is_shown = status::shows_work(&tracked.latest_object()) || memory.outcome.failure.is_some();
        let news = News { ready: (!is_shown).then_some(&ready), ..News::default() };
        journal.store_status(&news).await.map_err(|error| error.while_trying_to("store the status before writing"))?;
        tracked.ensure_current()?;
        tracked.announce(notice, memory);
        Ok(())
    }
}
