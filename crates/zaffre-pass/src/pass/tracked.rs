//! One object during one pass: as it was found, and as it stands after the pass's own writes.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Map, Value};
use tokio::time::Instant;
use zaffre_arm::{Priority, Session};
use zaffre_engine::Standing;
use zaffre_engine::{Claimant, Notice, Receipt, Setback};
use zaffre_model::{Answer, Memory, Problem, Purpose, Query, Reason, Secrets};
use zaffre_object::condition::Ready;
use zaffre_object::{ApiError, if_found};
use zaffre_object::{Condition, Meta, Record};
use zaffre_plan::decide::list_paths;

use super::conclusion::{Conclusion, Obstacles, Situation, cohort_of, conclude};
use super::{Account, End, PassResult, metadata, revision};
use crate::store::History;
use crate::store::Source;
use crate::{Change, Controller, Level, Place};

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
    account: Account,
}

pub(super) struct Tracked<'a> {
    pub controller: &'a Controller,
    /// The object as the pass found it. Every decision is made from this one.
    pub record: Arc<Record>,
    pub object: Arc<Value>,
    pub priority: Priority,
    pub claimant: Claimant,
    /// This lock is held over writes to the object that could run side by side, and would then conflict.
    pub writing: tokio::sync::Mutex<()>,
    progress: Mutex<Progress>,
}

impl<'a> Tracked<'a> {
    pub fn new(controller: &'a Controller, record: Arc<Record>, priority: Priority) -> Self {
        let (queue, key) = (controller.queue.clone(), record.key.clone());
        let claimant =
            Claimant { name: key.to_string().into(), wake: Arc::new(move || queue.add(&key, Priority::Change)) };
        let sync_period = controller.settings.defaults.sync_period;
        let object = Arc::new(record.object());
        let progress = Progress {
            latest: record.clone(),
            latest_object: object.clone(),
            sync_period,
            has_reached_azure: false,
            was_overtaken: false,
            account: Account::default(),
        };
        Self {
            controller,
            object,
            record,
            priority,
            claimant,
            writing: tokio::sync::Mutex::default(),
            progress: Mutex::new(progress),
        }
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock()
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

    /// Notes that a recipe has run, and how its resources stand.
    pub fn reached_azure(&self, resources: &[Standing]) {
        self.progress().has_reached_azure = true;
        self.account(|account| account.resources.extend_from_slice(resources));
    }

    /// Adds to what a command is told at the end of the pass. In the operator it does nothing.
    pub fn account(&self, add: impl FnOnce(&mut Account)) {
        if self.controller.is_command() {
            add(&mut self.progress().account);
        }
    }

    pub fn into_account(self) -> Account {
        let Progress { account, was_overtaken, .. } = self.progress.into_inner();
        Account { is_cut_short: account.is_cut_short || was_overtaken, had_intent: self.record.has_intent, ..account }
    }

    /// What the conclusion must know of an object that has no operation of its own, and no batch.
    pub fn situation(&self) -> Situation {
        Situation {
            is_ready: self.record.is_ready,
            has_condition: self.shown().is_some(),
            is_at_work: false,
            priority: self.priority,
            sync_period: self.sync_period(),
            cohort: cohort_of(&self.record.key),
            now: self.controller.now(),
            instant: Instant::now(),
        }
    }

    pub fn conclude(&self, obstacles: &Obstacles, situation: &Situation, history: &mut History) -> Conclusion {
        self.account(|account| {
            let Obstacles { of_resources, of_pass, of_recipe } = obstacles.clone();
            account.setbacks.extend(of_pass.into_iter().chain(of_resources));
            account.setbacks.sort_by_key(|setback| std::cmp::Reverse(setback.problem.severity));
            account.of_recipe = of_recipe;
        });
        conclude(obstacles, situation, history)
    }

    /// Ends a pass that cannot store what it has found.
    pub fn fail_to_store(&self, problem: Problem, situation: &Situation, history: &mut History) -> End {
        tracing::warn!(object = %self.record.key, "{problem}");
        (PassResult::Error, self.conclude(&problem.into(), situation, history).again)
    }

    /// What a deletion comes to. A rehearsal notes a delay, and weighs the deletion again as of the end of that delay.
    pub fn past_delay<T>(&self, weigh: impl Fn(Timestamp) -> T, end_of: impl Fn(&T) -> Option<Timestamp>) -> T {
        let present = weigh(self.controller.now());
        let Some(end) = end_of(&present).filter(|_| self.controller.backend.is_shadow()) else { return present };
        self.account(|account| account.not_before = account.not_before.max(Some(end)));
        weigh(end)
    }

    /// Reads what a pass needs beside what its recipe asks for. The answers are in the order of the queries.
    pub async fn read(&self, session: &Session, queries: &[Query]) -> Result<Vec<Answer>, Setback> {
        self.controller
            .engine
            .read(queries, (&*self.controller.backend, session), self.priority, &Secrets::default())
            .await
    }

    /// Takes in a newer state of the object.
    fn advance(&self, object: Value, source: Source) {
        let (record, object) = Record::with_object(self.record.key.kind, object);
        let record = Arc::new(record);
        self.controller.store.put(&record, source);
        let mut progress = self.progress();
        (progress.latest, progress.latest_object) = (record, object.into());
    }

    /// Fails if a user has changed the object since the pass began, as far as is known.
    pub fn ensure_current(&self) -> Result<(), Problem> {
        let is_current = |record: Arc<Record>| record.trigger == self.record.trigger;
        if is_current(self.latest()) && self.controller.store.get(&self.record.key).is_some_and(is_current) {
            return Ok(());
        }
        self.progress().was_overtaken = true;
        Err(Problem::info(Reason::Reconciling, "The object was changed meanwhile"))
    }

    /// Resolves once a user has changed the object.
    pub async fn overtaken(&self) -> Problem {
        loop {
            let edit = self.controller.store.next_edit();
            if let Err(problem) = self.ensure_current() {
                return problem;
            }
            edit.await;
        }
    }

    /// Reads the object from the API server, and fails if the pass was made from an outdated one.
    pub async fn read_fresh(&self) -> Result<Value, Problem> {
        let read = self.controller.host.get(&Place::of(&self.record.key)).await;
        self.advance(read.map_err(|error| error.while_trying_to("read the object"))?, Source::Write);
        self.ensure_current()?;
        Ok(self.latest().object())
    }

    /// Sends the merge patch that `changes` makes of the object's latest state, unless it is empty.
    pub async fn patch(&self, changes: impl Fn(&Record) -> Map<String, Value>) -> Result<(), ApiError> {
        self.patch_by(Change::Merge, changes).await
    }

    /// Sends the merge patch that `changes` makes of the latest status, so that no other writer's fields are lost.
    pub async fn patch_status(&self, changes: impl Fn(&Value) -> Map<String, Value>) -> Result<(), ApiError> {
        let of_object = |_: &Record| {
            let changes = changes(&self.latest_object()["status"]);
            Map::from_iter((!changes.is_empty()).then(|| ("status".to_owned(), changes.into())))
        };
        self.patch_by(Change::MergeStatus, of_object).await
    }

    async fn patch_by(
        &self,
        request: fn(Value) -> Change,
        changes: impl Fn(&Record) -> Map<String, Value>,
    ) -> Result<(), ApiError> {
        let (api, place) = (&self.controller.host, &Place::of(&self.record.key));
        for _ in 0..TRIES_ON_CONFLICT {
            let latest = self.latest();
            if latest.uid != self.record.uid {
                return Err(ApiError::NotFound);
            }
            // Two installations can find a new object at once. To the one that came second, it is as good as gone.
            if latest.other_operator(&self.controller.settings.pod_namespace).is_some() {
                self.controller.queue.repeat_if_running(&latest.key);
                return Err(ApiError::NotFound);
            }
            let changes = changes(&latest);
            if changes.is_empty() {
                return Ok(());
            }
            let mut changes = Value::from(changes);
            changes["metadata"]["resourceVersion"] = latest.resource_version.to_string().into();
            match api.change(place, request(changes)).await {
                Ok(object) => {
                    self.advance(object, Source::Write);
                    return Ok(());
                }
                Err(ApiError::Conflict) => self.advance(api.get(place).await?, Source::Correction),
                Err(error) => return Err(self.doubting(error)),
            }
        }
        Err(ApiError::Conflict)
    }

    /// Sends such a patch of the metadata alone.
    pub async fn patch_metadata(&self, changes: impl Fn(&Record) -> Map<String, Value>) -> Result<(), ApiError> {
        self.patch(|latest| metadata::as_patch(changes(latest))).await
    }

    pub async fn replace_status(&self, status: Value) -> Result<(), ApiError> {
        let stored = self.controller.host.replace_status(&self.record.key, &self.record.uid, status).await;
        self.advance(stored.map_err(|error| self.doubting(error))?, Source::Write);
        Ok(())
    }

    /// A write whose answer was lost may have arrived, and a pass that went by the store would then see no need to undo it.
    fn doubting(&self, error: ApiError) -> ApiError {
        if matches!(error, ApiError::NoAnswer(_) | ApiError::Refused { status: 500.., .. }) {
            self.controller.store.set_stale(&self.record.key, true);
        }
        error
    }

    /// Lets Kubernetes remove the object.
    pub async fn remove_finalizer(&self) -> Result<(), Problem> {
        let removed = if_found(self.patch_metadata(metadata::without_finalizer).await);
        removed.map(drop).map_err(|error| error.while_trying_to("remove the finalizer"))
    }

    pub fn emit(&self, level: Level, reason: &str, message: &str) {
        self.controller.witness.event(&self.record, level, reason, message);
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
    pub fn announce(&self, notice: &Notice<'_>, memory: &Memory, secrets: &Secrets) {
        self.controller.witness.write(&self.record, notice, secrets);
        if let Some(paths) = notice.repairs {
            // The retries of one repair would pass for a writer who keeps coming back.
            if memory.outcome.failure.is_none() {
                self.controller.witness.repair(&self.record);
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
        if self.controller.backend.is_shadow() {
            return;
        }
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
