//! The plan for objects that should go.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;
use zaffre_model::{Policy, Problem, Reason, Rules};
use zaffre_object::gate::{Gate, Why};
use zaffre_plan::RemovalRecipe;

use super::azure::Azure;
use super::claims::Claims;
use super::plan::{Action, Change, Plan};
use super::planning::Planner;
use super::rehearsal::Rehearsal;
use super::work::{Shape, Task, Work, is_located};

impl Plan {
    /// What deleting the objects would do that `claims` has as going.
    pub async fn of_deleting(azure: &Azure, work: &Work, claims: &Claims) -> Self {
        let planner = Planner::new(azure, work, claims);
        if work.tasks.iter().filter_map(Task::preview).any(|preview| !is_located(&preview.id)) {
            // Such a name is another object's export, which is learnt on the way forward.
            planner.plan().await;
            planner.foreseen.take();
        }
        let parts = RefCell::new(BTreeMap::new());
        let plan_one = async |index: usize| {
            let (task, mut plan) = (&work.tasks[index], Self::default());
            // Kubernetes does not wait for the operator unless the object has its finalizer.
            if claims.is_going(&task.record) && (!task.is_live || task.record.has_finalizer) {
                let result = plan.remove(&planner, index, task, claims.gate(&task.record, Timestamp::now())).await;
                plan.findings.errors.extend(result.err().map(|problem| task.resource.say(problem)));
            }
            parts.borrow_mut().insert(task.resource.position, plan);
            true
        };
        work.order.reversed().walk(plan_one).await;
        let mut plan = Self::default();
        parts.into_inner().into_values().for_each(|part| plan.append(part));
        plan.settle_with_parents(work);
        plan.list_contents(azure, claims).await;
        plan.warn_of_locks(azure).await;
        plan.tidy_contents();
        plan
    }

    async fn remove(&mut self, planner: &Planner<'_>, index: usize, task: &Task, gate: Gate) -> Result<(), Problem> {
        let (kept_since, delay) = match gate {
            Gate::Leave(_) | Gate::Release(Why::NothingInAzure) => return Ok(()),
            Gate::Wait(problem) => return Err(problem),
            Gate::Release(why) => (Some(why), None),
            Gate::Delay(_, end) => (None, Some(end)),
            Gate::Keep(_) | Gate::Remove(_) => (None, None),
        };
        let rules = Rules { policy: Policy::Manage, ..task.controls.rules.clone() };
        let secrets = task.preview().map(|preview| preview.secrets.clone()).unwrap_or_default();
        let (memories, aside) = (&task.memories(), RefCell::default());
        let mut rehearsal = planner.rehearsal(task, &rules, &secrets, memories);
        if kept_since.is_some() {
            // What is kept is rehearsed too, to learn what exists.
            rehearsal = Rehearsal { foreseen: &aside, hearing: None, ..rehearsal };
        }
        let id = task.preview().map(|_| planner.known.borrow().id(index).clone());
        let (report, mut rehearsed) = match (&task.shape, id.filter(is_located)) {
            (Shape::Many(provision), _) => {
                let (report, rehearsed) =
                    rehearsal.run(&*planner.claims.place(task, provision).teardown(memories)?).await?;
                (Some(report), rehearsed)
            }
            (Shape::Single(_), Some(id)) => {
                (None, rehearsal.run(&RemovalRecipe::new(&task.resource.subject(), id)).await?.1)
            }
            (Shape::Single(_), None) => {
                self.findings.warnings.push(task.resource.say("it is left out, since its name in Azure is not known"));
                return Ok(());
            }
        };
        if let Some(why) = kept_since {
            let kept = |change: &Change| {
                Change::new(Action::Keep, &change.id).noting(format!("It stays, since {}.", why.words()))
            };
            self.add(&task.resource, rehearsed.changes.iter().map(kept).collect());
            return Ok(());
        }
        // What a cluster only borrows is for its own teardown to weigh.
        rehearsed.changes.retain(|change| report.is_none() || change.action != Action::Keep);
        if let Some(end) = delay {
            rehearsed.changes.iter_mut().for_each(|change| change.delay(end));
        }
        self.absorb(task, rehearsed);
        report.map_or(Ok(()), |report| self.conclude(task, report))
    }

    /// What cannot go by itself may go with a parent, whose deletion the guard has weighed with all that lies in it.
    fn settle_with_parents(&mut self, work: &Work) {
        let deletions = self.entries.iter().map(|entry| &entry.change).filter(|change| change.action == Action::Delete);
        let deleted: HashSet<_> = deletions.map(|change| change.id.clone()).collect();
        // A resource that passes from one object to another that goes too does not stay.
        self.entries.retain(|entry| entry.change.action != Action::Keep || !deleted.contains(&entry.change.id));
        let has_deletion_above = |change: &Change| change.id.ancestors().any(|above| deleted.contains(&above));
        let takes_flag = work.tasks.iter().all(|task| !task.is_live);
        let mut errors = Vec::new();
        for entry in self.entries.iter().filter(|entry| !has_deletion_above(&entry.change)) {
            errors.extend(entry.change.needs_parent.as_ref().map(|problem| match problem.reason {
                Reason::DeletionNeedsConsent if takes_flag => {
                    entry.resource.say(format!("{problem}. zaffre delete also takes consent as --delete-foreign"))
                }
                _ => entry.resource.say(problem),
            }));
        }
        for change in self.entries.iter_mut().map(|entry| &mut entry.change).filter(|_| errors.is_empty()) {
            if change.action == Action::Keep && has_deletion_above(change) {
                *change = Change::new(Action::Delete, &change.id).noting("It goes with its parent.");
            }
        }
        self.findings.errors.extend(errors);
    }

    /// Leaves, of what each deletion takes with it, only what has no entry of its own.
    fn tidy_contents(&mut self) {
        let planned: BTreeSet<_> = self.entries.iter().map(|entry| entry.change.id.folded().to_owned()).collect();
        for Change { takes, .. } in self.entries.iter_mut().map(|entry| &mut entry.change) {
            takes.retain(|id| !planned.contains(&id.to_lowercase()));
            takes.sort_by_cached_key(|id| id.to_lowercase());
            takes.dedup_by_key(|id| id.to_lowercase());
        }
    }
}
