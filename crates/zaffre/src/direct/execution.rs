//! Carrying a plan out: object after object, side by side where none waits for another.

use std::cell::RefCell;
use std::time::Duration;

use jiff::Timestamp;
use zaffre_model::names::setting::DELETION_DELAY;
use zaffre_model::{Memory, Origin, Problem, Reason};
use zaffre_object::gate::Gate;
use zaffre_plan::{Dependency, RemovalRecipe};

use super::azure::Azure;
use super::claims::Claims;
use super::hearing::Hearing;
use super::known::Known;
use super::passes::{Run, claimant_name};
use super::patience::Patience;
use super::plan::{Action, Change, Plan};
use super::work::{Shape, Task, Work};
use crate::terminal;

pub struct Execution<'a> {
    pub azure: &'a Azure,
    pub work: &'a Work,
    pub claims: &'a Claims,
    pub plan: &'a Plan,
    /// For each object.
    pub timeout: Duration,
}

impl Execution<'_> {
    /// Returns whether all is done.
    pub async fn apply(&self, resends_secrets: bool) -> bool {
        self.sit_out_delays().await;
        let known = RefCell::new(Known::new(self.work));
        let apply_one = async |index: usize| {
            let task = &self.work.tasks[index];
            if task.left_since.is_some() {
                return true;
            }
            let mut run = Run::new(self.hearing(task), task.rules(resends_secrets));
            // A resource that matches may well be the work of an earlier run, and is not written.
            run.rules.adopts |= !self.plan.changes_of(&task.resource).any(Change::is_write);
            // A setting that the plan did not find has come along with a parent that this run has made.
            run.rules.has_own_parent =
                self.plan.changes_of(&task.resource).any(|change| change.action == Action::Create);
            let work = async {
                match &task.shape {
                    Shape::Single(_) => run.single(index, self.has_keys_in_use(index), &known).await?,
                    Shape::Many(provision) => run.many(self.claims.place(task, provision), false).await?,
                }
                Ok("ready".to_owned())
            };
            self.finish(task, work).await
        };
        self.sum_up(&self.work.order.walk(apply_one).await)
    }

    /// Returns whether all is done.
    pub async fn delete(&self) -> bool {
        self.sit_out_delays().await;
        let delete_one = async |index: usize| {
            let task = &self.work.tasks[index];
            let Gate::Remove(controls) = self.claims.gate(&task.record, Timestamp::now()) else { return true };
            let doomed = self.plan.changes_of(&task.resource).find(|change| change.action == Action::Delete);
            let mut run = Run::new(self.hearing(task), controls.rules);
            match (&task.shape, doomed) {
                (Shape::Many(provision), _) => {
                    let work = async {
                        run.many(self.claims.place(task, provision), true).await.map(|()| "deleted".to_owned())
                    };
                    self.finish(task, work).await
                }
                (Shape::Single(_), Some(change)) => {
                    let own_id = task.preview().map(|preview| &preview.id).filter(|id| super::work::is_located(id));
                    let recipe = RemovalRecipe::new(&task.resource.subject(), own_id.unwrap_or(&change.id).clone());
                    // The plan has seen the resource, so one 404 proves nothing.
                    run.notebook
                        .memories()
                        .insert(change.id.clone(), Memory { origin: Some(Origin::Found), ..Memory::default() });
                    if self.plan.deletion_above(&change.id).is_none() {
                        return self.finish(task, run.remove(&recipe)).await;
                    }
                    // Some children cannot go by themselves, and others, such as locks, must go before their parent.
                    run.patience = Patience::none();
                    let result = tokio::time::timeout(self.timeout, run.remove(&recipe)).await;
                    self.azure.engine.leave_lanes(&claimant_name(task));
                    let is_deleted = matches!(result, Ok(Ok(_))) && run.kept.is_none();
                    run.notebook.tell(if is_deleted { "deleted" } else { "goes with its parent" });
                    true
                }
                (Shape::Single(_), None) => true,
            }
        };
        self.sum_up(&self.work.order.reversed().walk(delete_one).await)
    }

    fn hearing<'h>(&'h self, task: &'h Task) -> Hearing<'h> {
        Hearing { azure: self.azure, claims: self.claims, task }
    }

    /// Waits before the first write, so that whoever stops the command in time has lost nothing at all.
    async fn sit_out_delays(&self) {
        let Some(end) = self.plan.entries.iter().filter_map(|entry| entry.change.not_before).max() else { return };
        terminal::tell(format_args!(
            "Waiting until {end:.0} for {DELETION_DELAY}; stop the command to keep everything."
        ));
        while let Ok(left) = Duration::try_from(end.duration_since(Timestamp::now())) {
            tokio::time::sleep(left).await;
        }
    }

    /// Keys are read only for another object, since there is nowhere to store them.
    fn has_keys_in_use(&self, index: usize) -> bool {
        let resource = &self.work.tasks[index].resource;
        let secrets = zaffre_plan::export_targets(&resource.subject()).into_iter();
        let mut secrets = secrets.filter(|target| matches!(target, Dependency::Secret(_)));
        secrets.any(|secret| {
            let store = (resource.namespace().to_owned(), secret);
            self.work.tasks.iter().any(|task| task.stores().contains(&store))
        })
    }

    /// `work` gives the state that it ends in.
    async fn finish(&self, task: &Task, work: impl Future<Output = Result<String, Problem>>) -> bool {
        let late =
            |_| Problem::error(Reason::Failed, "it is not done within --timeout; run the command again to go on");
        let result = tokio::time::timeout(self.timeout, work).await.map_err(late).flatten();
        self.azure.engine.leave_lanes(&claimant_name(task));
        match &result {
            Ok(state) => terminal::tell(format_args!("{}: {state}", task.resource)),
            Err(problem) => terminal::tell(format_args!("error: {}", task.resource.say(problem))),
        }
        result.is_ok()
    }

    fn sum_up(&self, results: &[Option<bool>]) -> bool {
        for (task, _) in self.work.tasks.iter().zip(results).filter(|(_, result)| result.is_none()) {
            terminal::tell(format_args!("{}: not begun, since it waits for one that failed", task.resource));
        }
        let count = |wanted| results.iter().filter(|result| **result == wanted).count();
        let (done, failed, left) = (count(Some(true)), count(Some(false)), count(None));
        terminal::tell(format_args!("Objects: {done} done, {failed} failed, {left} not begun."));
        done == results.len()
    }
}
