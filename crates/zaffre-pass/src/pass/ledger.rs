//! What happens around each write to Azure, for every kind. The order of these steps is what makes a crash safe.

use serde_json::Value;
use zaffre_arm::Session;
use zaffre_engine::{Delegate, Job, Notice, Pass, Peers, Permission, Receipt, Recent, Setback};
use zaffre_model::{Action, ArmId, Memory, Problem, Purpose, Reason, Recipe, Removal, Secrets};
use zaffre_object::guard::Kept;
use zaffre_object::{ApiError, Controls};

use super::guarding::Hearing;
use super::tracked::Tracked;

/// The form in which an object stores its memory: that of one resource, or a map of many.
pub(super) trait Codec: Sync {
    fn tracked(&self) -> &Tracked<'_>;

    fn recall(&self, id: &ArmId) -> Memory;

    /// Takes in the memory that goes with a write. An error stops that write.
    fn remember(&self, id: &ArmId, memory: &Memory) -> Result<(), Problem>;

    /// Stores the intents in the object's annotations, unless the object has been edited.
    fn store_intents(&self) -> impl Future<Output = Result<(), Problem>> + Send;

    /// Stores the outcomes in the object's status. `progress` says what is about to be asked of Azure for `id`.
    fn store_outcomes(&self, id: &ArmId, progress: Problem) -> impl Future<Output = Result<(), ApiError>> + Send;

    /// Acts on the guard's last word about a resource, before the engine does. `kept` is none if the resource may go.
    fn on_ruling(
        &self,
        _id: &ArmId,
        _live: Option<&Value>,
        _kept: Option<&Kept>,
    ) -> impl Future<Output = Result<(), Problem>> + Send {
        async { Ok(()) }
    }

    /// The objects that this one may be rechecked along with.
    fn batch(&self) -> Option<&dyn Peers> {
        None
    }
}

/// An object's memory, with all that it takes to run a recipe for that object.
pub(super) struct Ledger<'a, C> {
    pub codec: &'a C,
    pub controls: &'a Controls,
    pub session: &'a Session,
    /// The second credential of a cluster whose private DNS zone has one.
    pub delegate: Option<Delegate<'a>>,
    /// These values are struck from whatever Azure says.
    pub secrets: &'a Secrets,
}

impl<C: Codec> Ledger<'_, C> {
    /// Runs a recipe in the engine, under the brake. `recent` is what the last passes over a recipe of many resources found.
    pub async fn run<R: Recipe>(&self, recipe: &R, recent: Option<&Recent>) -> Pass<R::Report> {
        let tracked = self.codec.tracked();
        let (controller, namespace) = (tracked.controller, tracked.record.key.namespace.clone());
        let (host, shutdown) = (controller.host.clone(), controller.shutdown.clone());
        let job = Job {
            backend: &*controller.backend,
            session: self.session,
            delegate: self.delegate,
            recent,
            rules: &self.controls.rules,
            priority: tracked.priority,
            secrets: self.secrets,
            ledger: self,
            claimant: &tracked.claimant,
            may_write: std::sync::Arc::new(move || host.hold(&namespace).is_none() && !shutdown.is_cancelled()),
        };
        let pass = controller.engine.run(recipe, &job).await;
        tracked.reached_azure(&pass.resources);
        pass
    }
}

impl<C: Codec> zaffre_engine::Ledger for Ledger<'_, C> {
    fn recall(&self, id: &ArmId) -> Memory {
        self.codec.recall(id)
    }

    async fn before_write(&self, notice: &Notice<'_>, memory: &Memory) -> Result<(), Problem> {
        let tracked = self.codec.tracked();
        tracked.ensure_current()?;
        self.codec.remember(notice.id, memory)?;
        // Resources are written side by side, and the first one to get this lock stores the memory of all that wait for it.
        let _writing = tracked.writing.lock().await;
        self.codec.store_intents().await?;
        tracked.ensure_current()?;
        let reason = if tracked.record.face.is_deleting { Reason::Deleting } else { Reason::Reconciling };
        let stored = self.codec.store_outcomes(notice.id, Problem::info(reason, &notice.summary)).await;
        stored.map_err(|error| error.while_trying_to("store the status before writing"))?;
        tracked.ensure_current()?;
        if notice.purpose == Purpose::Create {
            tracked.controller.store.recheck_contents(&tracked.record.key, notice.target);
        }
        tracked.announce(notice, memory, self.secrets);
        Ok(())
    }

    async fn may_remove(
        &self,
        removal: &Removal,
        live: Option<&Value>,
        memory: &Memory,
    ) -> Result<Permission, Setback> {
        let delegate = self.delegate.filter(|delegate| (delegate.covers)(&removal.id.url_path()));
        let hearing = Hearing { tracked: self.codec.tracked(), controls: self.controls, removal, memory };
        let kept = hearing.on_seeing(live, delegate.map_or(self.session, |delegate| delegate.session)).await?;
        self.codec.on_ruling(&removal.id, live, kept.as_ref()).await?;
        Ok(kept.map_or(Permission::Granted, |kept| Permission::Denied(kept.words())))
    }

    fn before_action(&self, action: &Action) {
        let tracked = self.codec.tracked();
        tracked.controller.witness.action(&tracked.record, action);
    }

    fn after_write(&self, receipt: &Receipt<'_>) {
        self.codec.tracked().log_write(receipt);
    }

    fn peers(&self) -> Option<&dyn Peers> {
        self.codec.batch()
    }
}
