//! What is remembered of one object's resources for as long as a command runs.

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;
use zaffre_capi::Memories;
use zaffre_engine::{Ledger, Notice, Permission, Receipt, Setback};
use zaffre_model::{ArmId, Memory, Pace, Problem, Removal};
use zaffre_object::guard::Ruling;

use super::azure::label;
use super::hearing::Hearing;
use super::work::Shape;
use crate::terminal;

/// It announces each write.
pub(super) struct Notebook<'a> {
    pub hearing: Hearing<'a>,
    memories: Mutex<Memories>,
}

impl<'a> Notebook<'a> {
    pub fn new(hearing: Hearing<'a>) -> Self {
        Self { hearing, memories: Mutex::default() }
    }

    /// The news of a resource, with its name unless the object stands for no other.
    pub fn about(&self, id: &ArmId, news: &str) -> String {
        match self.hearing.task.shape {
            Shape::Many(_) => format!("{}: {news}", label(id)),
            Shape::Single(_) => news.to_owned(),
        }
    }

    pub fn memories(&self) -> MutexGuard<'_, Memories> {
        self.memories.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn tell(&self, news: impl std::fmt::Display) {
        terminal::tell(format_args!("{}: {news}", self.hearing.task.resource));
    }
}

impl Ledger for Notebook<'_> {
    fn recall(&self, id: &ArmId) -> Memory {
        self.memories().get(id).cloned().unwrap_or_default()
    }

    async fn before_write(&self, notice: &Notice<'_>, memory: &Memory) -> Result<(), Problem> {
        self.memories().insert(notice.id.clone(), memory.clone());
        self.tell(self.about(notice.id, &notice.summary.replacen(" the resource", "", 1)));
        Ok(())
    }

    fn after_write(&self, receipt: &Receipt<'_>) {
        let Receipt { method, path, paths, status, request_id, correlation_id } = *receipt;
        let (object, paths) = (self.hearing.task.resource.to_string(), paths.join(", "));
        tracing::info!(object, method, resource = path, paths, status, request_id, correlation_id, "write to Azure");
    }

    /// Azure may have changed since the plan, so the guard is asked again.
    async fn may_remove(
        &self,
        removal: &Removal,
        live: Option<&Value>,
        memory: &Memory,
    ) -> Result<Permission, Setback> {
        match self.hearing.rule(removal, live, memory).await? {
            Ruling::Delete(_) => Ok(Permission::Granted),
            Ruling::Keep(kept) => Ok(Permission::Denied(kept.words())),
            // Nobody can annotate an object of a file while the command runs.
            Ruling::Wait(problem) | Ruling::Delay(problem, _) if problem.reason.holds_a_deletion() => {
                Err(Problem { pace: Pace::OnChange, ..problem }.into())
            }
            Ruling::Wait(problem) | Ruling::Delay(problem, _) => Err(problem.into()),
            Ruling::Look | Ruling::Ask(_) => unreachable!("a hearing answers the guard's questions"),
        }
    }
}
