//! The plan for objects that should go.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use zaffre_model::names::setting;
use zaffre_model::{ArmId, Policy, Problem, Reason, Rules};
use zaffre_plan::RemovalRecipe;

use super::azure::Azure;
use super::foreseen::Foreseen;
use super::plan::{Action, Change, Plan};
use super::planning::Planner;
use super::rehearsal::Rehearsal;
use super::work::{Shape, Task, Work, is_located};

impl Plan {
    /// What deleting every object would do.
    pub async fn of_deleting(azure: &Azure, work: &Work) -> Self {
        Self::of_removing(azure, work, |_| true).await
    }

    pub(super) async fn of_removing(azure: &Azure, work: &Work, is_going: impl Fn(&Task) -> bool) -> Self {
        let planner = Planner::new(azure, work);
        if work.tasks.iter().filter_map(Task::preview).any(|preview| !is_located(&preview.id)) {
            // Such a name is another object's export, which is learnt on the way forward.
            planner.plan().await;
        }
        let (known, foreseen, parts) = (planner.known.into_inner(), RefCell::default(), RefCell::new(BTreeMap::new()));
        let plan_one = async |index: usize| {
            let (task, mut plan) = (&work.tasks[index], Self::default());
            if is_going(task) {
                let id = task.preview().map(|_| known.id(index));
                let result = plan.remove(azure, task, id, &foreseen).await;
                plan.findings.errors.extend(result.err().map(|problem| task.resource.say(problem)));
            }
            parts.borrow_mut().insert(task.resource.position, plan);
            true
        };
        work.order.reversed().walk(plan_one).await;
        let mut plan = Self::default();
        parts.into_inner().into_values().for_each(|part| plan.append(part));
        plan.check_parents(work);
        plan.list_contents(azure).await;
        plan.warn_of_locks(azure).await;
        plan.tidy_contents();
        plan
    }

    async fn remove(
        &mut self,
        azure: &Azure,
        task: &Task,
        id: Option<&ArmId>,
        foreseen: &RefCell<Foreseen>,
    ) -> Result<(), Problem> {
        if task.controls.is_protected {
            let message = format!("it is protected from deletion; set {}=false first", setting::DELETION_PROTECTION);
            return Err(Problem::error(Reason::DeletionProtected, message));
        }
        // What a policy keeps is rehearsed too, to learn what exists and must not go with a parent.
        let (is_kept, aside) = (task.controls.rules.policy != Policy::Manage, RefCell::default());
        let rules = Rules { policy: Policy::Manage, ..task.controls.rules.clone() };
        let secrets = task.preview().map(|preview| preview.secrets.clone()).unwrap_or_default();
        let (foreseen, memories) = (if is_kept { &aside } else { foreseen }, &task.memories().unwrap_or_default());
        let is_remembered = task.live.is_some();
        let rehearsal = Rehearsal { azure, foreseen, rules: &rules, secrets: &secrets, memories, is_remembered };
        let (report, mut rehearsed) = match (&task.shape, id.filter(|id| is_located(id))) {
            (Shape::Many(provision), _) => {
                let (report, rehearsed) = rehearsal.run(&*provision.teardown(memories)?).await?;
                (Some(report), rehearsed)
            }
            (Shape::Single(_), Some(id)) => {
                (None, rehearsal.run(&RemovalRecipe::new(&task.resource.subject(), id.clone())).await?.1)
            }
            (Shape::Single(_), None) => {
                self.findings.warnings.push(task.resource.say("it is left out, since its name in Azure is not known"));
                return Ok(());
            }
        };
        if is_kept {
            let kept = |change: &Change| Change {
                needs_parent: change.needs_parent.clone(),
                ..Change::new(Action::Keep, &change.id).noting("It stays, since its reconcile policy keeps it.")
            };
            self.add(&task.resource, rehearsed.changes.iter().map(kept).collect());
            return Ok(());
        }
        // What a cluster only borrows is for its own teardown to weigh.
        rehearsed.changes.retain(|change| report.is_none() || change.action != Action::Keep);
        self.absorb(task, rehearsed);
        report.map_or(Ok(()), |report| self.conclude(task, report))
    }

    /// Refuses to delete a parent with a child that must stay, and a child that can go only with a parent that stays.
    fn check_parents(&mut self, work: &Work) {
        // With a cluster at hand, the operator's own check follows, which also sees the objects that stay.
        let is_waived = |position: usize| {
            let mut own = work.tasks.iter().filter(|task| task.resource.position == position);
            own.any(|task| task.controls.deletes_released_children || task.live.is_some())
        };
        let mut errors = Vec::new();
        for entry in &self.entries {
            match (entry.change.action, &entry.change.needs_parent, self.deletion_above(&entry.change.id)) {
                (Action::Delete, Some(why), None) => errors.push(entry.resource.say(why)),
                (Action::Keep, None, Some(above)) if !is_waived(above.resource.position) => {
                    errors.push(above.resource.say(format!(
                        "deleting it would take {}, which is to stay; to allow that, set {}=true",
                        entry.resource,
                        setting::DELETE_RELEASED_CHILDREN
                    )));
                }
                _ => {}
            }
        }
        for index in (0..self.entries.len()).filter(|_| errors.is_empty()) {
            let change = &self.entries[index].change;
            if change.action == Action::Keep && self.deletion_above(&change.id).is_some() {
                self.entries[index].change = Change::new(Action::Delete, &change.id).noting("It goes with its parent.");
            }
        }
        self.findings.errors.extend(errors);
    }

    /// Leaves, of what each deletion takes with it, only what has no entry of its own.
    pub(super) fn tidy_contents(&mut self) {
        let planned: BTreeSet<_> = self.entries.iter().map(|entry| entry.change.id.folded().to_owned()).collect();
        for Change { takes, .. } in self.entries.iter_mut().map(|entry| &mut entry.change) {
            takes.retain(|id| !planned.contains(&id.to_lowercase()));
            takes.sort_by_cached_key(|id| id.to_lowercase());
            takes.dedup_by_key(|id| id.to_lowercase());
        }
    }
}
