//! Carrying a plan out: passes over each object until it is done, side by side where none waits for another.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::Notify;
use zaffre_capi::contract::Part;
use zaffre_engine::{Direct, Nature, Notice, Setback};
use zaffre_model::names::setting::{ADOPTION, DELETION_DELAY, DRIFT};
use zaffre_model::{Pace, Problem, Reason, Secrets, Severity};
use zaffre_object::gate::Gate;
use zaffre_object::{Key, Record};
use zaffre_pass::{Account, Command, Place, Witness, label};
use zaffre_plan::Dependency;

use super::azure::Azure;
use super::order::Order;
use super::patience::Patience;
use super::plan::{Action, Change, Plan};
use super::stage::Stage;
use super::work::{Task, Work};

/// With these reasons an object is as its manifest asks, although it is not Ready.
const COUNTED_AS_DONE: [Reason; 2] = [Reason::Drifted, Reason::ExternallyManagedControlPlane];

/// A plan that is about to be carried out.
pub struct Execution<'a> {
    /// Where the writes go.
    pub azure: &'a Azure,
    /// The objects.
    pub work: &'a Work,
    /// The plan that the user has agreed to.
    pub plan: &'a Plan,
    /// How long the passes over one object may take.
    pub timeout: Duration,
    /// Shows the user one line of progress.
    pub tell: fn(&str),
}

/// Tells of each write before it leaves.
struct Herald(fn(&str));

impl Witness for Herald {
    fn write(&self, record: &Record, notice: &Notice<'_>, _: &Secrets) {
        let resource = record.part().map(|_| format!("{}: ", label(notice.id))).unwrap_or_default();
        let Key { kind, namespace, name } = &record.key;
        self.0(&format!("{} {namespace}/{name}: {resource}{}", kind.name, notice.brief()));
    }
}

/// An execution that is under way.
struct Run<'a> {
    execution: &'a Execution<'a>,
    stage: Stage<'a>,
    /// By object, what ends its wait for a lane.
    alarms: RefCell<HashMap<Key, Rc<Notify>>>,
    /// The objects that have been applied, each with whether that has succeeded.
    applied: RefCell<HashMap<Key, bool>>,
}

impl Execution<'_> {
    /// Makes Azure match the files, and returns whether every object is done.
    pub async fn apply(&self, resends_secrets: bool) -> bool {
        let run = self.begin(resends_secrets).await;
        let read: HashSet<_> = self.work.tasks.iter().flat_map(Task::inputs).collect();
        for task in &self.work.tasks {
            // Keys are read only for another object, since there is nowhere to store them.
            run.stage.cast(
                task,
                None,
                task.exports().any(|name| matches!(name.1, Dependency::Secret(_)) && read.contains(&name)),
            );
            if self.may_only_confirm(task) {
                let annotations = json!({ ADOPTION: "allow", DRIFT: "report" });
                run.stage.amend(&Place::of(&task.record.key), &json!({ "annotations": annotations }));
            }
        }
        run.walk(&self.work.order, async |task| run.apply(task).await).await
    }

    /// Under `adoption: refuse`, a resource that matches may well be the work of an earlier run. It is then read, and never written.
    fn may_only_confirm(&self, task: &Task) -> bool {
        !task.controls.rules.adopts && !self.plan.changes_of(&task.resource).any(Change::is_write)
    }

    /// Deletes the resources of the files, and returns whether every object is done.
    pub async fn delete(&self) -> bool {
        let run = self.begin(false).await;
        run.stage.cast_deletions(self.work, self.plan, |_| true);
        run.walk(&self.work.order.reversed(), async |task| run.delete(task).await).await
    }

    async fn begin(&self, resends_secrets: bool) -> Run<'_> {
        self.sit_out_delays().await;
        let setting = self.work.setting(Command::of_files(resends_secrets));
        let stage = Stage::new(self.azure, setting, Arc::new(Direct), Arc::new(Herald(self.tell)));
        stage.cast_surroundings(self.work);
        Run { execution: self, stage, alarms: RefCell::default(), applied: RefCell::default() }
    }

    /// Waits before the first write, so that whoever stops the command in time has lost nothing at all.
    async fn sit_out_delays(&self) {
        let Some(end) = self.plan.entries().filter_map(|entry| entry.change.not_before).max() else { return };
        (self.tell)(&format!("Waiting until {end:.0} for {DELETION_DELAY}; stop the command to keep everything."));
        while let Ok(left) = Duration::try_from(end.duration_since((self.azure.clock)())) {
            tokio::time::sleep(left.max(Duration::from_millis(1))).await;
        }
    }
}

impl Run<'_> {
    async fn walk(&self, order: &Order, run: impl AsyncFn(&Task) -> bool) -> bool {
        let (tasks, tell) = (&self.execution.work.tasks, self.execution.tell);
        let results = tokio::select! {
            results = order.walk(async |index| run(&tasks[index]).await) => results,
            never = self.relay_wakes() => match never {},
        };
        for (task, _) in tasks.iter().zip(&results).filter(|(_, result)| result.is_none()) {
            tell(&format!("{}: not begun, since it waits for one that failed", task.resource));
        }
        let count = |wanted| results.iter().filter(|result| **result == wanted).count();
        let (done, failed, left) = (count(Some(true)), count(Some(false)), count(None));
        tell(&format!("Objects: {done} done, {failed} failed, {left} not begun."));
        done == results.len()
    }

    /// The engine wakes the next object in a lane through the controller's queue, which nobody else serves here.
    async fn relay_wakes(&self) -> Infallible {
        let queue = &self.stage.controller.queue;
        loop {
            let (key, _) = queue.next().await;
            queue.done(&key, None);
            self.alarms.borrow().get(&key).iter().for_each(|alarm| alarm.notify_one());
        }
    }

    async fn apply(&self, task: &Task) -> bool {
        if let Some(has_succeeded) = self.applied.borrow().get(&task.record.key) {
            return *has_succeeded;
        }
        let state = |account: Account| {
            let differs = account.leaves_for(&Reason::Drifted) && task.controls.rules.repairs_drift;
            let refusal = || Problem::error(Reason::AdoptionRefused, "it exists and differs, and adoption is refused");
            if differs && self.execution.may_only_confirm(task) { Err(refusal()) } else { Ok("ready".to_owned()) }
        };
        let has_succeeded = task.left_since.is_some()
            || self.report(task, self.finish(task, Patience::for_writes()).await.and_then(state));
        self.applied.borrow_mut().insert(task.record.key.clone(), has_succeeded);
        has_succeeded
    }

    /// Applies the ASO objects that wait only for this cluster, and returns whether none of them has failed.
    ///
    /// The cluster may be waiting for one of them in turn, as for the link object of the network that it has just made.
    async fn apply_followers(&self, cluster: &Task) -> bool {
        let (work, has_failure) = (self.execution.work, Cell::new(false));
        let run = async |index: usize| {
            let task = &work.tasks[index];
            let ended = self.applied.borrow().get(&task.record.key).copied();
            if ended.is_some() || task.preview().is_none() {
                return ended.unwrap_or(task.record.key == cluster.record.key);
            }
            let has_succeeded = Box::pin(self.apply(task)).await;
            has_failure.set(has_failure.get() || !has_succeeded);
            has_succeeded
        };
        work.order.walk(run).await;
        !has_failure.get()
    }

    async fn delete(&self, task: &Task) -> bool {
        let plan = self.execution.plan;
        let doomed = plan.changes_of(&task.resource).find(|change| change.action == Action::Delete);
        if doomed.is_none() && task.preview().is_some_and(|preview| plan.deletes(&preview.id)) && task.leader.is_some()
        {
            // In the plan it has let go of the resource, which another object then deletes.
            self.stage.remove(&Place::of(&task.record.key));
        }
        if !matches!(self.stage.gate(&task.record.key), Some(Gate::Remove(_)))
            || task.preview().is_some() && doomed.is_none()
        {
            return true;
        }
        if task.preview().is_some() && doomed.is_some_and(|change| plan.has_deletion_above(&change.id)) {
            // Some children cannot go by themselves, and others, such as locks, must go before their parent.
            let is_deleted = self.finish(task, Patience::none()).await.is_ok_and(|account| account.kept.is_none());
            return self.report(task, Ok(if is_deleted { "deleted" } else { "goes with its parent" }.to_owned()));
        }
        let state =
            |account: Account| account.kept.map_or_else(|| "deleted".to_owned(), |why| format!("stays, since {why}"));
        self.report(task, self.finish(task, Patience::for_writes()).await.map(state))
    }

    /// Tells the state that an object has ended in, and returns whether it has succeeded.
    fn report(&self, task: &Task, result: Result<String, Problem>) -> bool {
        let has_succeeded = result.is_ok();
        (self.execution.tell)(&match result {
            Ok(state) => format!("{}: {state}", task.resource),
            Err(problem) => format!("error: {}", task.resource.say(problem)),
        });
        has_succeeded
    }

    /// Runs passes over an object until it is done, has failed or has run out of time. Gives the account of the last pass.
    async fn finish(&self, task: &Task, patience: Patience) -> Result<Account, Problem> {
        let late =
            |_| Problem::error(Reason::Failed, "it is not done within --timeout; run the command again to go on");
        let result =
            tokio::time::timeout(self.execution.timeout, self.repeat(task, patience)).await.map_err(late).flatten();
        self.stage.controller.abandon(&task.record.key);
        result
    }

    async fn repeat(&self, task: &Task, mut patience: Patience) -> Result<Account, Problem> {
        let (key, alarm, mut told) = (&task.record.key, Rc::new(Notify::new()), HashSet::new());
        self.alarms.borrow_mut().insert(key.clone(), alarm.clone());
        let mut tell_once = |news: &String| {
            if told.insert(news.clone()) {
                (self.execution.tell)(&format!("{}: {news}", task.resource));
            }
        };
        loop {
            let account = self.stage.pass(key).await;
            self.stage.put_exports(task.resource.namespace(), &account.exports, |_| true);
            let setbacks = setbacks_in(&account);
            // A failure counts only once nothing else is under way, since that may be its cause.
            let soonest =
                setbacks.iter().min_by_key(|setback| (setback.nature != Nature::Progress, setback.retry_after));
            account.notes.iter().filter(|_| soonest.is_none() || task.preview().is_none()).for_each(&mut tell_once);
            let wait = match soonest {
                Some(setback) => patience.wait_after(setback)?,
                None if account.is_cut_short => Duration::from_secs(1),
                None => return Ok(account),
            };
            for setback in &setbacks {
                tell_once(&setback.problem.message);
            }
            let only_waits = account.setbacks.is_empty() && self.stage.gate(key).is_none();
            if let Some(awaited) =
                account.of_recipe.as_ref().filter(|_| only_waits && task.record.part() == Some(Part::Cluster))
                && !self.apply_followers(task).await
            {
                return Err(awaited.problem.clone());
            }
            tokio::select! {
                () = tokio::time::sleep(wait) => {}
                () = alarm.notified(), if account.resources.iter().any(|standing| standing.is_queued) => {}
            }
        }
    }
}

/// What keeps an object from being done. Whatever only an edit could mend is a failure, since files are not edited in a run.
fn setbacks_in(account: &Account) -> Vec<Setback> {
    let counts = |setback: &&Setback| !COUNTED_AS_DONE.contains(&setback.problem.reason);
    let mut setbacks: Vec<_> = account.setbacks.iter().filter(counts).cloned().collect();
    setbacks
        .extend(account.of_recipe.iter().filter(counts).filter(|_| setbacks.is_empty()).cloned().collect::<Vec<_>>());
    for Setback { problem, nature, .. } in &mut setbacks {
        let is_left = account.leaves_for(&problem.reason);
        if problem.reason.holds_a_deletion() || is_left && problem.severity != Severity::Info {
            problem.pace = Pace::OnChange;
        }
        if problem.pace == Pace::OnChange {
            *nature = Nature::Failure;
        }
    }
    setbacks
}
