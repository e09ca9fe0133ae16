//! What a resource's parent says about a write of it.

use serde_json::Value;
use zaffre_arm::{ArmError, Priority};
use zaffre_catalog::quirks::{self, Shown};
use zaffre_model::{ArmId, Problem};
use zaffre_plan::decide;

use crate::resource::Resource;
use crate::{Ledger, Setback};

/// The parent as it was read just now; empty where that is not needed or not possible.
#[derive(Default)]
pub(crate) struct Parent(Option<(ArmId, Value)>);

impl Parent {
    /// Whether the body holds all children of this type, and this one is not among them.
    pub(crate) fn lacks(&self, child: &ArmId) -> bool {
        let (Some((_, body)), Some(Shown::InParent(list))) = (&self.0, quirks::shown(&child.arm_type())) else {
            return false;
        };
        let is_another =
            |item: &Value| item["name"].as_str().is_some_and(|name| name.to_lowercase() != child.name().to_lowercase());
        body["properties"][list].as_array().is_some_and(|children| children.iter().all(is_another))
    }

    /// Lanes know only of our own writes, and only of those since the start.
    pub(crate) fn ensure_idle<L>(&self, resource: &mut Resource<'_, L>) -> Result<(), Problem> {
        let Some((id, body)) = &self.0 else { return Ok(()) };
        let (state, name) = (quirks::state(&id.arm_type(), body), id.name());
        if state.refuses_writes() {
            return Err(decide::stopped(&format!("parent {name}"), state.word, "nothing in it can be written"));
        }
        let outcome = &mut resource.memory.outcome;
        let since = state.phase.is_at_work().then(|| outcome.parent_busy_since.unwrap_or(resource.engine.now()));
        outcome.parent_busy_since = since;
        if since.is_none_or(|since| resource.engine.now() >= since + decide::LONGEST_OPERATION) {
            return Ok(());
        }
        let message = format!("Waiting for an operation in Azure to end: the parent {name} is {}", state.word);
        Err(Problem::info(resource.progress.clone(), message))
    }
}

impl<L: Ledger> Resource<'_, L> {
    /// Reads the parent, if a write has to wait while that is busy.
    pub(crate) async fn read_parent(&self) -> Result<Parent, Setback> {
        let waits = quirks::waits_for_parent(&self.arm_type) && !self.session.has_service();
        let Some(id) = self.id.parent().filter(|_| waits) else {
            return Ok(Parent::default());
        };
        match self.job.read(&id, self.api_version, true, Priority::Change).await {
            Err(error @ ArmError::Throttled { .. }) => Err(self.setback(&error)),
            // One may have rights on a child alone, and at worst Azure refuses the write.
            Err(_) | Ok(None) => Ok(Parent::default()),
            Ok(Some(response)) => Ok(Parent(Some((id, response.body)))),
        }
    }

    /// Reads the parent ahead of a likely create, where that can save the read of the resource itself.
    pub(crate) async fn read_parent_first(&self) -> Result<Option<Parent>, Setback> {
        let is_in_parent = matches!(quirks::shown(&self.arm_type), Some(Shown::InParent(_)));
        if is_in_parent && self.memory.intent.is_none() { self.read_parent().await.map(Some) } else { Ok(None) }
    }
}
