//! An object of one resource as a pass changes it: what is to be stored, and the writes that store it.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};
use zaffre_arm::Session;
use zaffre_engine::{Ledger, Notice, Pass, Peers};
use zaffre_model::names::record;
use zaffre_model::{ArmId, Memory, Problem, Purpose, Reason, Recipe, Rules, Secrets, Severity};
use zaffre_plan::Subject;

use super::condition::{Ready, next_status, says_the_same};
use super::merging::HeldBack;
use super::metadata;
use super::tracked::Tracked;
use crate::api::{ApiError, if_found};
use crate::retention;
use crate::store::{Record, annotation, ready_condition};

/// What a pass has learnt, and not yet stored.
#[derive(Default)]
pub(super) struct Findings {
    pub memory: Memory,
    /// Annotations to set or, with no value, to remove.
    pub annotations: BTreeMap<&'static str, Option<String>>,
    /// Azure's part of the status, if the resource was read.
    pub from_azure: Option<Map<String, Value>>,
    /// The object is to get the finalizer.
    pub is_claimed: bool,
    /// The owner to point at.
    pub owner: Option<Arc<Record>>,
    /// Why no write may be sent, should the engine come to one.
    pub veto: Option<Problem>,
    /// The batch that its next recheck belongs to.
    pub batch: Option<u64>,
}

pub(super) struct Draft<'a> {
    tracked: &'a Tracked<'a>,
    findings: Mutex<Findings>,
    is_edited: bool,
    pub held_back: HeldBack,
}

impl<'a> Deref for Draft<'a> {
    type Target = Tracked<'a>;

    fn deref(&self) -> &Tracked<'a> {
        self.tracked
    }
}

impl<'a> Draft<'a> {
    pub fn new(tracked: &'a Tracked<'a>, is_edited: bool) -> Self {
        let mut memory = memory_of(&tracked.object);
        if is_edited {
            // Whoever touches the object wants to see the effect, not the rest of a back-off.
            memory.outcome.repairs = None;
        }
        let findings = Mutex::new(Findings { memory, ..Findings::default() });
        Self { tracked, findings, is_edited, held_back: HeldBack::default() }
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject { kind: self.record.key.kind, version: self.record.version, object: &self.object }
    }

    pub fn findings(&self) -> MutexGuard<'_, Findings> {
        self.findings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn memory(&self) -> Memory {
        self.findings().memory.clone()
    }

    pub fn annotate(&self, name: &'static str, value: Option<impl ToString>) {
        self.findings().annotations.insert(name, value.map(|value| value.to_string()));
    }

    /// The condition for a problem. While a failed write is tried again, it is that failure that is shown.
    pub fn working_on(&self, problem: &Problem) -> Ready {
        let is_deleting = self.record.face.is_deleting;
        let failure = self.memory().outcome.failure.filter(|failure| match failure.purpose {
            Purpose::Create | Purpose::Update => !is_deleting,
            Purpose::Delete => is_deleting,
            Purpose::Act => true,
        });
        Ready::not(
            failure.as_ref().filter(|_| problem.severity == Severity::Info).map_or(problem, |failure| &failure.problem),
        )
    }

    /// Runs a recipe, and takes over what it has learnt of the object's own resource.
    pub async fn run<R: Recipe>(
        &self,
        recipe: &R,
        session: &Session,
        rules: &Rules,
        secrets: &Secrets,
    ) -> Pass<R::Report> {
        let pass = self.run_job(recipe, &self.job(session, rules, secrets, self)).await;
        if let Some(standing) = pass.resources.first() {
            self.findings().memory = standing.memory.clone();
        }
        pass
    }

    fn metadata_changes(&self, latest: &Record) -> Map<String, Value> {
        metadata::changes(
            latest,
            &self.latest_object()["metadata"],
            &self.findings(),
            &self.shared.settings.pod_namespace,
        )
    }

    /// The status of `old` with the findings and the condition, if that says anything new.
    fn new_status(&self, old: &Value, ready: Option<&Ready>) -> Option<Value> {
        let generation = &self.object["metadata"]["generation"];
        let condition = ready.map(|ready| ready.to_json(generation, ready_condition(old), Timestamp::now()));
        let findings = self.findings();
        let status = next_status(&old["status"], findings.from_azure.as_ref(), condition, &findings.memory.outcome);
        let is_empty_still = old["status"].is_null() && status.as_object().is_some_and(Map::is_empty);
        (!is_empty_still && !says_the_same(&status, &old["status"])).then_some(status)
    }

    /// Stores the condition, if there is one, and the findings that belong in the status.
    pub async fn store_status(&self, ready: Option<&Ready>) -> Result<(), ApiError> {
        let old = self.latest_object();
        let Some(status) = self.new_status(&old, ready) else { return Ok(()) };
        self.replace_status(status).await?;
        if let Some(ready) = ready.filter(|ready| ready_condition(&old)["reason"] != ready.reason.as_str()) {
            self.tell_of(ready);
        }
        Ok(())
    }

    /// Whether the condition is the only news, and no more than the next wait of an object that is not yet made.
    pub fn may_hold_back(&self, ready: &Ready) -> bool {
        let (record, old) = (&self.record, self.latest_object());
        let shown = ready_condition(&old);
        let is_waiting = shown["observedGeneration"] == old["metadata"]["generation"]
            && shown["reason"].as_str().is_some_and(|word| Reason::read(word).is_passing());
        !(self.is_edited || record.face.is_deleting || record.face.exists)
            && (shown.is_null() || is_waiting)
            && ready.reason.is_passing()
            && self.new_status(&old, None).is_none()
            && self.new_status(&old, Some(ready)).is_some()
    }

    /// Stores the status, now or, if it may be held back, unless the pass has a newer one in a moment.
    pub async fn store_status_soon(&self, ready: Ready) -> Result<(), ApiError> {
        self.held_back.take();
        if self.may_hold_back(&ready) {
            self.held_back.hold(ready);
            return Ok(());
        }
        self.store_status(Some(&ready)).await
    }

    async fn hold_credential(&self) -> Result<(), Problem> {
        let latest = self.latest();
        let Some(name) = latest.credential.as_deref().filter(|_| latest.has_finalizer) else { return Ok(()) };
        let held = if_found(retention::hold(self.shared, &(latest.key.namespace.clone(), name.into())).await);
        held.map(drop)
            .map_err(|error| error.while_trying_to(&format!("put a finalizer on the credential Secret {name}")))
    }

    /// Stores everything. The metadata goes first, so that Ready never shows before what dependants need.
    pub async fn finish(&self, ready: Option<Ready>) -> Result<(), Problem> {
        let stored = match self.patch_metadata(|latest| self.metadata_changes(latest)).await {
            Ok(()) => self.hold_credential().await,
            Err(ApiError::NotFound) => return Ok(()),
            Err(error) => Err(error.while_trying_to("store the object's annotations")),
        };
        // The status is written in any case, since it holds the operation in flight.
        let ready = stored.as_ref().err().map(Ready::not).or(ready);
        if_found(self.store_status(ready.as_ref()).await).map_err(|error| error.while_trying_to("store the status"))?;
        stored
    }
}

impl Ledger for Draft<'_> {
    fn recall(&self, _: &ArmId) -> Memory {
        self.memory()
    }

    fn peers(&self) -> Option<&dyn Peers> {
        self.record.is_ready.then_some(self)
    }

    async fn before_write(&self, notice: &Notice<'_>, memory: &Memory) -> Result<(), Problem> {
        self.findings().veto.clone().map_or(Ok(()), Err)?;
        self.ensure_current()?;
        let is_deleting = self.record.face.is_deleting;
        // What was read may be the work of a deletion above, begun since this pass did.
        if !is_deleting && self.shared.store.ancestors(notice.id).iter().any(|above| above.face.is_being_removed) {
            return Err(Problem::info(Reason::Reconciling, "A resource that this one lies in is being deleted"));
        }
        let _writing = self.held_back.writing.lock().await;
        self.findings().memory = memory.clone();
        self.annotate(record::RESOURCE_ID, Some(notice.id));
        self.annotate(record::LATEST_GENERATION, Some(&self.object["metadata"]["generation"]));
        let changes = |latest: &Record| {
            if latest.trigger == self.record.trigger { self.metadata_changes(latest) } else { Map::new() }
        };
        self.patch_metadata(changes).await.map_err(|error| error.while_trying_to("store the intent before writing"))?;
        self.ensure_current()?;
        self.hold_credential().await?;
        let progress = if is_deleting { Reason::Deleting } else { Reason::Reconciling };
        let ready = self.working_on(&Problem::info(progress, format!("Asking Azure to {}", notice.summary)));
        // A condition that already says so is not worth a write of its own.
        let is_shown = ready_condition(&self.latest_object())["reason"] == ready.reason.as_str();
        let stored = if is_shown { self.store_status(None).await } else { self.store_status_soon(ready).await };
        stored.map_err(|error| error.while_trying_to("store the status before writing"))?;
        self.ensure_current()?;
        self.announce(notice, memory);
        Ok(())
    }
}

/// Memory that cannot be read is as good as lost, which costs at most a write.
pub(super) fn memory_of(object: &Value) -> Memory {
    Memory {
        intent: annotation(object, record::INTENT).and_then(|text| serde_json::from_str(text).ok()),
        outcome: Deserialize::deserialize(&object["status"]["zaffre"]).unwrap_or_default(),
    }
}

/// The id that was stored before the first write. One of another type is not the object's to act on.
pub(super) fn stored_id(subject: &Subject) -> Option<ArmId> {
    let id: ArmId = annotation(subject.object, record::RESOURCE_ID)?.parse().ok()?;
    id.is_of_type(subject.arm_type()).then_some(id)
}
