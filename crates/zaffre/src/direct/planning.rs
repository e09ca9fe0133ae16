//! The plan for objects that should exist.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use zaffre_capi::{Memories, Report};
use zaffre_model::{ArmId, Intent, Memory, Problem, Reason, Rules, Severity};
use zaffre_operator::LiveObject;
use zaffre_plan::decide::list_paths;
use zaffre_plan::{Input, compare};

use super::azure::Azure;
use super::foreseen::Foreseen;
use super::known::Known;
use super::plan::{Action, Change, Plan};
use super::rehearsal::{Rehearsal, Rehearsed};
use super::work::{Shape, Task, Work, is_located};
use crate::offline::{KNOWN_LATER, Provision};

pub(super) struct Planner<'a> {
    azure: &'a Azure,
    work: &'a Work,
    base: Option<&'a Work>,
    resends_secrets: bool,
    pub known: RefCell<Known<'a>>,
    foreseen: RefCell<Foreseen>,
}

impl Task {
    /// With no memory, every resource looks newly adopted, and would be sent its secrets on every run.
    pub(super) fn rules(&self, resends_secrets: bool) -> Rules {
        let rules = self.controls.rules.clone();
        if self.live.is_some() { rules } else { Rules { is_imported: !resends_secrets, ..rules } }
    }

    /// What the operator remembers of the resources, if a cluster was read.
    pub(super) fn memories(&self) -> Option<Memories> {
        self.live.as_ref().map(LiveObject::memories)
    }
}

impl Plan {
    /// What making Azure match would do. `base` is the revision that the operator has applied, if that is known.
    pub async fn of(azure: &Azure, work: &Work, base: Option<&Work>, resends_secrets: bool) -> Self {
        let mut plan = Planner { base, resends_secrets, ..Planner::new(azure, work) }.plan().await;
        if let Some(base) = base {
            let managed: BTreeSet<_> = work.tasks.iter().filter_map(Task::managed_id).collect();
            let is_dropped = |task: &Task| {
                let (namespace, object) = task.key();
                work.position(&namespace, &object).is_none() && task.managed_id().is_none_or(|id| !managed.contains(id))
            };
            plan.append(Self::of_removing(azure, base, is_dropped).await);
        }
        plan
    }

    pub(super) fn absorb(&mut self, task: &Task, rehearsed: Rehearsed) {
        self.findings.warnings.extend(rehearsed.warnings.iter().map(|warning| task.resource.say(warning)));
        self.is_unsettled |= rehearsed.is_unsettled;
        self.add(&task.resource, rehearsed.changes);
    }

    /// Takes in what the recipe of a cluster or a machine has to say at its end.
    pub(super) fn conclude(&mut self, task: &Task, report: Report) -> Result<(), Problem> {
        let warnings = &mut self.findings.warnings;
        warnings.extend(report.events.iter().map(|event| task.resource.say(&event.message)));
        self.is_unsettled |= !report.is_done;
        match report.problem {
            Some(problem) if problem.severity == Severity::Error => return Err(problem),
            Some(problem) => warnings.push(task.resource.say(format!("the plan ends early: {problem}"))),
            None if !report.is_done => warnings.push(task.resource.say("further steps are known only later")),
            None => {}
        }
        Ok(())
    }
}

impl<'a> Planner<'a> {
    pub fn new(azure: &'a Azure, work: &'a Work) -> Self {
        let known = RefCell::new(Known::new(work));
        Self { azure, work, base: None, resends_secrets: false, known, foreseen: RefCell::default() }
    }

    pub async fn plan(&self) -> Plan {
        let parts = RefCell::new(BTreeMap::new());
        let plan_one = async |index: usize| {
            let (task, mut plan) = (&self.work.tasks[index], Plan::default());
            let result = match &task.shape {
                Shape::Single(_) => self.single(index, &mut plan).await,
                Shape::Many(provision) => self.many(task, provision, &mut plan).await,
            };
            plan.findings.errors.extend(result.err().map(|problem| task.resource.say(problem)));
            let has_succeeded = plan.findings.errors.is_empty();
            parts.borrow_mut().insert(task.resource.position, plan);
            has_succeeded
        };
        self.work.order.walk(plan_one).await;
        let mut plan = Plan::default();
        parts.into_inner().into_values().for_each(|part| plan.append(part));
        plan
    }

    /// What the operator remembers of the resource at `id`, or will once it has applied the base.
    fn memory(&self, task: &Task, id: &ArmId) -> Result<Memory, Problem> {
        if let Some(live) = &task.live {
            return if is_located(id) { live.memory_at(id) } else { Ok(Memory::default()) };
        }
        let (namespace, object) = task.key();
        let earlier = self.base.and_then(|base| Some(&base.tasks[base.position(&namespace, &object)?]));
        let Some(earlier) = earlier.filter(|earlier| earlier.managed_id().is_some()).and_then(Task::preview) else {
            return Ok(Memory::default());
        };
        if task.managed_id().is_some_and(|id| *id != earlier.id) {
            let message = format!("it stands for {} in the base, and cannot move; make a new object", earlier.id);
            return Err(Problem::error(Reason::ResourceIdChanged, message));
        }
        let intent = Intent { fingerprint: compare::fingerprint(earlier), unsent: BTreeSet::new(), created: None };
        Ok(Memory { intent: Some(intent), ..Memory::default() })
    }

    async fn single(&self, index: usize, plan: &mut Plan) -> Result<(), Problem> {
        let task = &self.work.tasks[index];
        let mut recipe = self.known.borrow_mut().recipe(index, false)?;
        let gaps = recipe.pass_over_gaps();
        let (rules, id) = (task.rules(self.resends_secrets), &recipe.preview().id);
        let memories = &Memories::from([(id.clone(), self.memory(task, id)?)]);
        let (azure, foreseen, secrets) = (self.azure, &self.foreseen, recipe.secrets());
        let rehearsal =
            Rehearsal { azure, foreseen, rules: &rules, secrets, memories, is_remembered: task.live.is_some() };
        let (report, mut rehearsed) = if is_located(&recipe.preview().id) {
            rehearsal.run(&recipe).await?
        } else {
            let mut rehearsed = Rehearsed::default();
            rehearsed.changes.push(rehearsal.create(recipe.preview()).noting("It may exist: its id is known later."));
            (zaffre_plan::Report::default(), rehearsed)
        };
        let Some(change) = rehearsed.changes.first_mut() else { return report.problem.map_or(Ok(()), Err) };
        let (action, is_write) = (change.action, change.is_write());
        if is_write {
            change.known_later.clone_from(&gaps);
        } else {
            rehearsed.warnings.extend(report.problem.as_ref().map(ToString::to_string));
            rehearsed.is_unsettled |= report.problem.is_some() || self.resends_secrets && !gaps.is_empty();
            if !gaps.is_empty() {
                rehearsed.warnings.push(format!("cannot verify what is not known here: {}", list_paths(&gaps)));
            }
        }
        if !gaps.is_empty() && (is_write || self.resends_secrets) {
            let lacking = |unknown| task.resource.say(format!("{unknown}, and cannot be written"));
            plan.obstacles.extend(task.resource.unknown.iter().map(lacking));
        }
        if action != Action::Create {
            self.known.borrow_mut().learn(index, report);
        }
        plan.absorb(task, rehearsed);
        Ok(())
    }

    async fn many(&self, task: &Task, provision: &Provision, plan: &mut Plan) -> Result<(), Problem> {
        const BOOTING: [&str; 2] = ["Microsoft.Compute/virtualMachines", "Microsoft.Compute/virtualMachineScaleSets"];
        let mut provision = provision.clone();
        let unbooted = provision.node.as_mut().filter(|node| node.bootstrap.is_none());
        let lacks_bootstrap = unbooted.is_some();
        if let Some(node) = unbooted {
            // It is masked like the real data.
            let data = BTreeMap::from([("value".to_owned(), format!("bootstrap data {KNOWN_LATER}").into_bytes())]);
            node.bootstrap = Some(Input { uid: String::new(), data });
        }
        let (rules, secrets) = (&task.rules(self.resends_secrets), &provision.secrets());
        let (azure, foreseen, memories) = (self.azure, &self.foreseen, &task.memories().unwrap_or_default());
        let rehearsal = Rehearsal { azure, foreseen, rules, secrets, memories, is_remembered: task.live.is_some() };
        let (report, rehearsed) = rehearsal.run(&*provision.recipe(memories)?).await?;
        let boots = |change: &Change| match change.action {
            Action::Create => BOOTING.iter().any(|arm_type| change.id.is_of_type(arm_type)),
            _ => change.edits.iter().any(|edit| edit.path == "sku.capacity" && change.id.is_of_type(BOOTING[1])),
        };
        if lacks_bootstrap && rehearsed.changes.iter().any(boots) {
            plan.obstacles.push(task.resource.say("a new VM needs its bootstrap Secret, whose value is not known"));
        }
        plan.absorb(task, rehearsed);
        plan.conclude(task, report)
    }
}
