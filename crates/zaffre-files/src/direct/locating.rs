//! Finds the resources whose names come from the export of another object, or from a search in Entra.

use std::collections::HashSet;

use serde_json::json;
use zaffre_engine::{Sight, Standing};
use zaffre_model::names::setting::RECONCILE_POLICY;
use zaffre_model::{ArmId, Reason};
use zaffre_pass::{Command, Place};
use zaffre_plan::exports::Exports;

use super::azure::Azure;
use super::plan::{Action, Change, Plan};
use super::planning::Planner;
use super::work::{Task, Work};

impl Plan {
    /// A plan that has only those ids, as creates where nothing is there, and an error for each export that cannot be read.
    ///
    /// Its passes only read, so that a name follows from Azure as it is and not from an edit that was never applied.
    /// A search in Entra that fails is an error only for a task that `needs_id`.
    pub(super) async fn locating(azure: &Azure, work: &Work, needs_id: impl Fn(&Task) -> bool) -> Self {
        let is_unlocated = |task: &Task| task.preview().is_some_and(|preview| !preview.id.is_known());
        let read: HashSet<_> = work.tasks.iter().filter(|task| is_unlocated(task)).flat_map(Task::inputs).collect();
        if !work.tasks.iter().any(is_unlocated) {
            return Self::default();
        }
        let stage = Planner::new(azure, work.setting(Command::of_files(false))).stage;
        stage.cast_surroundings(work);
        for task in &work.tasks {
            stage.cast(task, None, false);
            stage.amend(&Place::of(&task.record.key), &json!({ "annotations": { RECONCILE_POLICY: "skip" } }));
        }
        let locate = async |task: &Task, plan: &mut Self| {
            let tells_a_name = task.exports().any(|export| read.contains(&export));
            if !tells_a_name && !is_unlocated(task) {
                return Ok(());
            }
            let account = stage.pass(&task.record.key).await;
            stage.put_exports(task.resource.namespace(), &account.exports, |_| true);
            let change = |found: &Standing| {
                Change::new(
                    if matches!(found.sight, Sight::Present(_)) { Action::None } else { Action::Create },
                    &found.id,
                )
            };
            plan.add(&task.resource, account.resources.iter().map(change).collect());
            let is_absent = [Reason::AzureResourceNotFound, Reason::ConfigMapNotFound];
            let failure = account.setbacks.into_iter().find(|setback| !is_absent.contains(&setback.problem.reason));
            let is_lost =
                task.resource.subject().kind.principal().is_some() && account.resources.is_empty() && needs_id(task);
            failure
                .filter(|_| is_lost || (tells_a_name && account.exports == Exports::default()))
                .map_or(Ok(()), |it| Err(it.problem))
        };
        Planner::walk(work, &work.order, locate).await
    }

    /// The Entra object that [`Self::locating`] has found for a task.
    pub(super) fn found_in_entra(&self, task: &Task) -> Option<&ArmId> {
        task.record.key.kind.principal().filter(|principal| !principal.is_user())?;
        self.changes_of(&task.resource).find(|change| change.action == Action::None).map(|change| &change.id)
    }
}
