//! One object during one pass: as it was found, and as it stands after the pass's own writes.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::{Map, Value};
use zaffre_arm::{Priority, Session};
use zaffre_engine::{Claimant, Job, Ledger, Notice, Pass, Receipt, Setback};
use zaffre_model::{Answer, Memory, Problem, Purpose, Query, Reason, Recipe, Rules, Secrets};
use zaffre_object::condition::Ready;
use zaffre_object::{Condition, Meta, Record};
use zaffre_plan::decide::list_paths;

use super::{metadata, revision};
use crate::api::{ApiError, if_found, path_of};
use crate::events::Level;
use crate::operate::Shared;
use crate::store::Source;

/// Conflicts come from other people's edits, which rarely follow each other this closely.
pub(super) const TRIES_ON_CONFLICT: usize = 5;

/// So many paths fit into the message of one event.
const PATHS_PER_EVENT: usize = 10;
const MOST_EVENTS_PER_WRITE: usize = 20;

struct Progress {
    latest: Arc<Record>,
    latest_object: Arc<Value>,
    sync_period: Option<Duration>,
    has_reached_azure: bool,
    was_overtaken: bool,
}

pub(super) struct Tracked<'a> {
    pub shared: &'a Shared,
    /// The object as the pass found it. Every decision is made from this one.
    pub record: Arc<Record>,
    pub object: Arc<Value>,
    pub priority: Priority,
    claimant: Claimant,
    progress: Mutex<Progress>,
}

impl<'a> Tracked<'a> {
    pub fn new(shared: &'a Shared, record: Arc<Record>, priority: Priority) -> Self {
        let (queue, key) = (shared.queue.clone(), record.key.clone());
        let claimant =
            Claimant { name: key.to_string().into(), wake: Arc::new(move || queue.add(&key, Priority::Change)) };
        let sync_period = shared.settings.defaults.sync_period;
        let object = Arc::new(record.object());
        let progress = Progress {
            latest: record.clone(),
            latest_object: object.clone(),
            sync_period,
            has_reached_azure: false,
            was_overtaken: false,
        };
        Self { shared, object, record, priority, claimant, progress: Mutex::new(progress) }
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The object as it stands after our writes.
    pub fn latest(&self) -> Arc<Record> {
        self.progress().latest.clone()
    }

    /// The whole object as it stands after our writes.
    pub fn latest_object(&self) -> Arc<Value> {
        self.progress().latest_object.clone()
    }

    pub fn sync_period(&self) -> Option<Duration> {
        self.progress().sync_period
    }

    pub fn set_sync_period(&self, period: Option<Duration>) {
        self.progress().sync_period = period;
    }

    pub fn has_reached_azure(&self) -> bool {
        self.progress().has_reached_azure
    }

    /// Whether the pass stopped because a user changed the object meanwhile. Another pass is then due.
    pub fn was_overtaken(&self) -> bool {
        self.progress().was_overtaken
    }

    /// The Ready condition that the pass found, if it is about the present generation.
    pub fn shown(&self) -> Option<Condition<'_>> {
        Some(Condition::ready(&self.object)).filter(|ready| ready.is_current())
    }

    /// A job with one credential, under the brake.
    pub fn job<'j, L>(
        &'j self,
        session: &'j Session,
        rules: &'j Rules,
        secrets: &'j Secrets,
        ledger: &'j L,
    ) -> Job<'j, L> {
        let (brake, shutdown) = (self.shared.brake.clone(), self.shared.shutdown.clone());
        let namespace = self.record.key.namespace.clone();
        let may_write = Arc::new(move || brake.hold(&namespace).is_none() && !shutdown.is_cancelled());
        let (priority, claimant) = (self.priority, &self.claimant);
        Job { session, delegate: None, recent: None, rules, priority, secrets, ledger, claimant, may_write }
    }

    pub async fn run_job<R: Recipe, L: Ledger>(&self, recipe: &R, job: &Job<'_, L>) -> Pass<R::Report> {
        let pass = self.shared.engine.run(recipe, job).await;
        self.progress().has_reached_azure = true;
        pass
    }

    /// Reads what a pass needs beside what its recipe asks for. The answers are in the order of the queries.
    pub async fn read(&self, session: &Session, queries: &[Query]) -> Result<Vec<Answer>, Setback> {
        self.shared.engine.read(queries, session, self.priority, &Secrets::default()).await
    }

    /// Takes in a newer state of the object.
    fn advance(&self, object: Value, source: Source) {
        let (record, object) = Record::with_object(self.record.key.kind, object);
        let record = Arc::new(record);
        self.shared.store.put(&record, source);
        let mut progress = self.progress();
        (progress.latest, progress.latest_object) = (record, object.into());
    }

    /// Fails if a user has changed the object since the pass began, as far as is known.
    pub fn ensure_current(&self) -> Result<(), Problem> {
        let is_current = |record: Arc<Record>| record.trigger == self.record.trigger;
        if is_current(self.latest()) && self.shared.store.get(&self.record.key).is_some_and(is_current) {
            return Ok(());
        }
        self.progress().was_overtaken = true;
        Err(Problem::info(Reason::Reconciling, "The object was changed meanwhile"))
    }

    /// Resolves once a user has changed the object.
    pub async fn overtaken(&self) -> Problem {
        loop {
            let edit = self.shared.store.next_edit();
            if let Err(problem) = self.ensure_current() {
                return problem;
            }
            edit.await;
        }
    }

    /// Reads the object from the API server, and fails if the pass was made from an outdated one.
    pub async fn read_fresh(&self) -> Result<Value, Problem> {
        let read = self.shared.api.get(path_of(&self.record.key)).await;
        self.advance(read.map_err(|error| error.while_trying_to("read the object"))?, Source::Write);
        self.ensure_current()?;
        Ok(self.latest().object())
    }

    /// Sends the merge patch that `changes` makes of the object's latest state, unless it is empty.
    pub async fn patch(&self, changes: impl Fn(&Record) -> Map<String, Value>) -> Result<(), ApiError> {
        self.patch_at(&path_of(&self.record.key), changes).await
    }

    /// Sends the merge patch that `changes` makes of the latest status, so that no other writer's fields are lost.
    pub async fn patch_status(&self, changes: impl Fn(&Value) -> Map<String, Value>) -> Result<(), ApiError> {
        let of_object = |_: &Record| {
            let changes = changes(&self.latest_object()["status"]);
            Map::from_iter((!changes.is_empty()).then(|| ("status".to_owned(), changes.into())))
        };
        self.patch_at(&format!("{}/status", path_of(&self.record.key)), of_object).await
    }

    async fn patch_at(&self, path: &str, changes: impl Fn(&Record) -> Map<String, Value>) -> Result<(), ApiError> {
        let api = &self.shared.api;
        for _ in 0..TRIES_ON_CONFLICT {
            let latest = self.latest();
            if latest.uid != self.record.uid {
                return Err(ApiError::NotFound);
            }
            // Two installations can find a new object at once. To the one that came second, it is as good as gone.
            if latest.other_operator(&self.shared.settings.pod_namespace).is_some() {
                self.shared.queue.repeat_if_running(&latest.key);
                return Err(ApiError::NotFound);
            }
            let changes = changes(&latest);
            if changes.is_empty() {
                return Ok(());
            }
            match api.patch(path, &latest.resource_version.to_string(), changes.into()).await {
                Ok(object) => {
                    self.advance(object, Source::Write);
                    return Ok(());
                }
                Err(ApiError::Conflict) => self.advance(api.get(path_of(&latest.key)).await?, Source::Correction),
                Err(error) => return Err(error),
            }
        }
        Err(ApiError::Conflict)
    }

    /// Sends such a patch of the metadata alone.
    pub async fn patch_metadata(&self, changes: impl Fn(&Record) -> Map<String, Value>) -> Result<(), ApiError> {
        self.patch(|latest| metadata::as_patch(changes(latest))).await
    }

    pub async fn replace_status(&self, status: Value) -> Result<(), ApiError> {
        self.advance(self.shared.api.replace_status(&self.record.key, &self.record.uid, status).await?, Source::Write);
        Ok(())
    }

    /// Lets Kubernetes remove the object.
    pub async fn remove_finalizer(&self) -> Result<(), Problem> {
        let removed = if_found(self.patch_metadata(metadata::without_finalizer).await);
        removed.map(drop).map_err(|error| error.while_trying_to("remove the finalizer"))
    }

    pub fn emit(&self, level: Level, reason: &str, message: &str) {
        self.shared.events.emit(&self.record, level, reason, message);
    }

    /// Tells of a new reason of Ready.
    pub fn tell_of(&self, ready: &Ready) {
        if let Some(event) = ready.event_reason(self.record.face.is_deleting, self.has_reached_azure()) {
            self.emit(Level::Warning, event, &ready.event_message());
        } else {
            tracing::info!(object = %self.record.key, reason = %ready.reason, "{}", ready.message);
        }
    }

    /// Tells of a write that is about to be sent.
    pub fn announce(&self, notice: &Notice<'_>, memory: &Memory) {
        if let Some(paths) = notice.repairs {
            // The retries of one repair would pass for a writer who keeps coming back.
            if memory.outcome.failure.is_none() {
                self.shared.metrics.drift_repaired(self.record.key.kind);
            }
            let message = format!("Undoing a change made outside to {}{}", list_paths(paths), notice.last_editor);
            self.emit(Level::Warning, "DriftRepair", &message);
        }
        // Each is named, since nothing else will tell afterwards that it was there.
        for paths in notice.removes.chunks(PATHS_PER_EVENT).take(MOST_EVENTS_PER_WRITE) {
            let message = format!("The write removes or resets {} ({})", paths.join(", "), notice.id);
            self.emit(Level::Normal, "FieldsRemoved", &message);
        }
        let is_deletion = self.record.face.is_deleting || notice.purpose == Purpose::Delete;
        let event = if is_deletion { "BeginDelete" } else { "BeginCreateOrUpdate" };
        self.emit(Level::Normal, event, &format!("Asking Azure to {} ({})", notice.summary, notice.id));
    }

    /// Logs a write that has been sent, with all that ties it to a commit and to Azure's activity log.
    pub fn log_write(&self, receipt: &Receipt<'_>) {
        let Receipt { method, path, paths, status, request_id, correlation_id } = *receipt;
        let meta = Meta::of(&self.object);
        tracing::info!(
            object = %self.record.key,
            generation = self.object["metadata"]["generation"].as_i64(),
            method,
            resource = path,
            paths = paths.join(", "),
            status,
            request_id,
            correlation_id,
            revision = revision::of(meta),
            applied_by = revision::applier(meta),
            "write to Azure"
        );
    }
}
