//! An object of one resource as a pass changes it: what is to be stored, and the writes that store it.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use serde_json::{Map, Value, json};
use tokio::sync::OwnedMutexGuard;
use zaffre_arm::Session;
use zaffre_engine::{Pass, Peers, Sight};
use zaffre_model::names::record;
use zaffre_model::{ArmId, Memory, Origin, Problem, Purpose, Reason, Recipe, Secrets, Severity};
use zaffre_object::condition::{Ready, next_status, says_the_same};
use zaffre_object::guard::Kept;
use zaffre_object::{ApiError, if_found};
use zaffre_object::{Condition, Controls, Record, memory};
use zaffre_plan::Subject;
use zaffre_plan::compare::WRITE_ONLY_FIELDS;

use super::ledger::{Codec, Ledger};
use super::merging::HeldBack;
use super::tracked::Tracked;
use super::{metadata, naming, parting};
use crate::retention;

/// What a pass has learnt, and not yet stored.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
pub(super) struct Findings {
    pub memory: Memory,
    /// The resource that the memory is of, once the pass has made sure of that.
    pub id: Option<ArmId>,
    /// The pass has set out to write to Azure.
    pub has_set_out: bool,
    /// The resource waits for its lane, and nothing has been read or sent.
    pub is_queued: bool,
    /// Annotations to set or, with no value, to remove.
    pub annotations: BTreeMap<&'static str, Option<String>>,
    /// Azure's part of the status, if the resource was read.
    pub from_azure: Option<Map<String, Value>>,
    /// What Ready is to tell of the resource although it is true.
    pub notes: Vec<String>,
    /// The object is to get the finalizer.
    pub is_claimed: bool,
    /// The owner to point at.
    pub owner: Option<Arc<Record>>,
    /// Whether Kubernetes is to know that one as the owner.
    pub is_tied: bool,
    /// Why the guard keeps the resource.
    pub kept: Option<Kept>,
    /// Held to the end of the pass, so that the next object of the resource finds all that this one has stored.
    pub turn: Option<OwnedMutexGuard<()>>,
    /// The batch that its next recheck belongs to.
    pub batch: Option<u64>,
    /// When something of the object's own falls due, as the rotation of a password does.
    pub due_in: Option<std::time::Duration>,
}

pub(super) struct Draft<'a> {
    tracked: &'a Tracked<'a>,
    findings: Mutex<Findings>,
    pub is_edited: bool,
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
        let mut memory = memory::of(&tracked.object);
        if is_edited {
            // Whoever touches the object wants to see the effect, not the rest of a back-off.
            memory.outcome.repairs = None;
        }
        if tracked.record.face.is_deleting && !tracked.controller.is_remembered() {
            // The command has seen the resource, so one 404 does not prove that it is gone.
            memory.origin.get_or_insert(Origin::Found);
        }
        let findings = Mutex::new(Findings { memory, ..Findings::default() });
        Self { tracked, findings, is_edited, held_back: HeldBack::default() }
    }

    pub fn subject(&self) -> Subject<'_> {
        self.record.subject(&self.object)
    }

    pub fn findings(&self) -> MutexGuard<'_, Findings> {
        self.findings.lock()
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

    /// Waits until no other object's pass may write or delete the resource, and keeps it so until this pass ends.
    pub async fn take_turn(&self, id: &ArmId) {
        let turn = self.controller.turns.lock(id.folded()).await;
        self.findings().turn = Some(turn);
    }

    /// The object's generation, which filling in its name raises although the pass is still about the same spec.
    fn generation(&self, latest: &Record) -> i64 {
        if latest.trigger == self.record.trigger { latest.generation } else { self.record.generation }
    }

    /// The merge patch that stores the findings which belong in the metadata and the spec; empty if they are stored.
    fn changes(&self, latest: &Record) -> Map<String, Value> {
        let mut findings = self.findings();
        // Another object may have handed the resource over since the pass began.
        if latest.origin == Some(Origin::Made) && self.record.origin != latest.origin && !latest.is_creator {
            findings.memory.origin = latest.origin;
        }
        // Another object may also have noted that it has replaced the password.
        let is_noted =
            |object: &Value| memory::of(object).intent.is_some_and(|it| it.unsent.contains(WRITE_ONLY_FIELDS));
        let may_be_new = !findings.has_set_out && latest.resource_version != self.record.resource_version;
        if may_be_new && is_noted(&self.latest_object()) && !is_noted(&self.object) {
            findings.memory.intent.iter_mut().for_each(|intent| _ = intent.unsent.insert(WRITE_ONLY_FIELDS.to_owned()));
        }
        let object = self.latest_object();
        let is_current = latest.trigger == self.record.trigger && !latest.face.is_deleting;
        let name = naming::change(latest, &object, &findings).filter(|_| is_current && !self.controller.is_command());
        if name.is_some() || findings.annotations.contains_key(record::LATEST_GENERATION) {
            let generation = self.generation(latest) + i64::from(name.is_some());
            findings.annotations.insert(record::LATEST_GENERATION, Some(generation.to_string()));
        }
        if let Some(generated) = name.as_ref().and_then(Value::as_str).filter(|name| *name != &*latest.key.name) {
            findings.annotations.insert(record::GENERATED_NAME, Some(generated.to_owned()));
        }
        let mut patch = metadata::as_patch(metadata::changes(latest, &object, &findings, self.controller));
        patch.extend(name.map(|name| ("spec".to_owned(), json!({ "azureName": name }))));
        patch
    }

    /// The status of `old` with the findings and the condition, if that says anything new.
    fn new_status(&self, old: &Value, ready: Option<&Ready>) -> Option<Value> {
        let generation = &self.generation(&self.latest()).into();
        let condition =
            ready.map(|ready| ready.to_json(generation, Condition::ready(old).stored(), self.controller.now()));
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
        if let Some(ready) = ready.filter(|ready| !Condition::ready(&old).shows(&ready.reason)) {
            self.tell_of(ready);
        }
        Ok(())
    }

    /// Whether the condition is the only news, and no more than the next wait of an object that is not yet made.
    pub fn may_hold_back(&self, ready: &Ready) -> bool {
        let (record, old) = (&self.record, self.latest_object());
        let shown = Condition::ready(&old);
        let is_current = shown.is_current() || self.shown().is_some();
        let is_waiting = is_current && shown.reason().is_some_and(|reason| reason.is_passing());
        !(self.is_edited || record.face.is_deleting || record.face.exists)
            && (shown.stored().is_null() || is_waiting)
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
        let held = if_found(retention::hold(self.controller, &(latest.key.namespace.clone(), name.into())).await);
        held.map(drop)
            .map_err(|error| error.while_trying_to(&format!("put a finalizer on the credential Secret {name}")))
    }

    /// Stores everything. The metadata goes first, so that Ready never shows before what dependants need.
    pub async fn finish(&self, ready: Option<Ready>) -> Result<(), Problem> {
        let stored = match self.patch(|latest| self.changes(latest)).await {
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

impl Draft<'_> {
    /// Runs a recipe, and takes over what it has learnt of the object's own resource.
    pub async fn run<R: Recipe>(
        &self,
        recipe: &R,
        (controls, session): (&Controls, &Session),
        secrets: &Secrets,
    ) -> Pass<R::Report> {
        let pass = Ledger { codec: self, controls, session, delegate: None, secrets }.run(recipe, None).await;
        if let Some(standing) = pass.resources.first() {
            let mut findings = self.findings();
            findings.memory = standing.memory.clone();
            findings.is_queued = standing.is_queued && standing.sight == Sight::Unread;
        }
        pass
    }
}

impl Codec for Draft<'_> {
    fn tracked(&self) -> &Tracked<'_> {
        self.tracked
    }

    fn recall(&self, _: &ArmId) -> Memory {
        self.memory()
    }

    fn remember(&self, id: &ArmId, memory: &Memory) -> Result<(), Problem> {
        // What was read may be the work of a deletion above, begun since this pass did.
        if !self.record.face.is_deleting
            && self.controller.store.ancestors(id).iter().any(|above| above.face.is_being_removed)
        {
            return Err(Problem::info(Reason::Reconciling, "A resource that this one lies in is being deleted"));
        }
        self.annotate(record::LATEST_GENERATION, Some(&self.object["metadata"]["generation"]));
        let mut findings = self.findings();
        (findings.memory, findings.id, findings.has_set_out) = (memory.clone(), Some(id.clone()), true);
        Ok(())
    }

    async fn store_intents(&self) -> Result<(), Problem> {
        let changes = |latest: &Record| {
            if latest.trigger == self.record.trigger { self.changes(latest) } else { Map::new() }
        };
        self.patch(changes).await.map_err(|error| error.while_trying_to("store the intent before writing"))?;
        self.hold_credential().await
    }

    async fn store_outcomes(&self, _: &ArmId, progress: Problem) -> Result<(), ApiError> {
        let ready = self.working_on(&Problem { message: format!("Asking Azure to {}", progress.message), ..progress });
        // A condition that already says so is not worth a write of its own.
        let is_shown = Condition::ready(&self.latest_object()).shows(&ready.reason);
        if is_shown { self.store_status(None).await } else { self.store_status_soon(ready).await }
    }

    async fn on_ruling(&self, id: &ArmId, live: Option<&Value>, kept: Option<&Kept>) -> Result<(), Problem> {
        self.findings().kept = kept.cloned();
        if kept.is_some() { Ok(()) } else { parting::note_by_products(self, id, live.unwrap_or(&Value::Null)).await }
    }

    fn batch(&self) -> Option<&dyn Peers> {
        self.record.is_ready.then_some(self)
    }
}
