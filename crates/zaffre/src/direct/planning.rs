//! The plan for objects that should exist.

use std::cell::RefCell;
use std::collections::BTreeMap;

use zaffre_capi::{Memories, Report};
use zaffre_model::{ArmId, Intent, Memory, Policy, Problem, Reason, Rules, Secrets, Severity};
use zaffre_object::{guard, id_changed, memory, turn};
use zaffre_plan::decide::list_paths;
use zaffre_plan::{Input, compare};

use super::azure::Azure;
use super::claims::Claims;
use super::foreseen::Foreseen;
use super::hearing::Hearing;
use super::known::Known;
use super::plan::{Action, Change, Plan};
use super::rehearsal::{Rehearsal, Rehearsed};
use super::work::{Shape, Task, Work, is_located};
use crate::offline::{KNOWN_LATER, Provision};

pub(super) struct Planner<'a> {
    azure: &'a Azure,
    work: &'a Work,
    pub claims: &'a Claims,
    base: Option<&'a Work>,
    resends_secrets: bool,
    pub known: RefCell<Known<'a>>,
    pub foreseen: RefCell<Foreseen>,
}

impl Task {
    /// With no memory, every resource looks newly adopted, and would be sent its secrets on every run.
    pub(super) fn rules(&self, resends_secrets: bool) -> Rules {
        let policy = if self.only_reads() { Policy::Skip } else { self.controls.rules.policy };
        let rules = Rules { policy, ..self.controls.rules.clone() };
        if self.is_live { rules } else { Rules { is_imported: !resends_secrets, ..rules } }
    }

    /// What the operator remembers of the resources, if a cluster was read.
    pub(super) fn memories(&self) -> Memories {
        if self.is_live { self.record.memories() } else { Memories::new() }
    }
}

impl Plan {
    /// What making Azure match would do.
    pub async fn of(azure: &Azure, work: &Work, claims: &Claims, resends_secrets: bool) -> Self {
        Planner { resends_secrets, ..Planner::new(azure, work, claims) }.plan().await
    }

    /// The same for an operator that has applied `base`, with the deletion of what `work` no longer has.
    pub async fn after_base(azure: &Azure, work: &Work, base: &Work) -> Self {
        let mut claims = Claims::of(azure, base);
        claims.add(work);
        let is_dropped = |task: &&Task| {
            let (namespace, object) = task.key();
            work.position(&namespace, &object).is_none()
        };
        base.tasks.iter().filter(is_dropped).for_each(|task| claims.delete(&task.record));
        let mut plan = Planner { base: Some(base), ..Planner::new(azure, work, &claims) }.plan().await;
        plan.append(Self::of_deleting(azure, base, &claims).await);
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
    pub fn new(azure: &'a Azure, work: &'a Work, claims: &'a Claims) -> Self {
        let known = RefCell::new(Known::new(work));
        Self { azure, work, claims, base: None, resends_secrets: false, known, foreseen: RefCell::default() }
    }

    pub async fn plan(&self) -> Plan {
        let parts = RefCell::new(BTreeMap::new());
        let plan_one = async |index: usize| {
            let (task, mut plan) = (&self.work.tasks[index], Plan::default());
            let result = match &task.shape {
                _ if task.left_since.is_some() => Ok(()),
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

    pub fn rehearsal<'r>(
        &'r self,
        task: &'r Task,
        rules: &'r Rules,
        secrets: &'r Secrets,
        memories: &'r Memories,
    ) -> Rehearsal<'r> {
        let Self { azure, claims, foreseen, .. } = self;
        let hearing = Some(Hearing { azure, claims, task });
        Rehearsal { azure, foreseen, rules, secrets, memories, is_remembered: task.is_live, hearing }
    }

    /// What the operator remembers of the resource at `id`, or will once it has applied the base.
    fn memory(&self, task: &Task, id: &ArmId) -> Result<Memory, Problem> {
        if task.is_live {
            let face = &task.record.face;
            let disagreement = self.claims.world.disagreement(&task.record).filter(|_| face.exists || face.is_at_work);
            disagreement.map_or(Ok(()), Err)?;
            return match face.id.as_ref().filter(|former| *former != id) {
                None => Ok(memory::of(&task.record.object())),
                Some(former) if is_located(id) && (face.exists || face.is_at_work) => Err(id_changed(former, id)),
                Some(_) => Ok(Memory::default()),
            };
        }
        let (namespace, object) = task.key();
        let earlier = self.base.and_then(|base| Some(&base.tasks[base.position(&namespace, &object)?]));
        let has_written = |earlier: &&Task| earlier.managed_id().is_some() || earlier.leader.is_some();
        let Some(earlier) = earlier.filter(has_written).and_then(Task::preview) else {
            return Ok(Memory::default());
        };
        if task.controls.rules.policy != Policy::Skip && is_located(id) && *id != earlier.id {
            let message = format!("it stands for {} in the base, and cannot move; make a new object", earlier.id);
            return Err(Problem::error(Reason::ResourceIdChanged, message));
        }
        let intent = Intent::new(compare::fingerprint(earlier));
        Ok(Memory { intent: Some(intent), ..Memory::default() })
    }

    async fn single(&self, index: usize, plan: &mut Plan) -> Result<(), Problem> {
        let task = &self.work.tasks[index];
        let mut recipe = self.known.borrow_mut().recipe(index, false)?;
        let (gaps, id) = (recipe.pass_over_gaps(), recipe.preview().id.clone());
        if task.leader.is_some() && self.foreseen.borrow().creates(&id) {
            plan.add(&task.resource, vec![Change::new(Action::None, &id)]);
            return Ok(());
        }
        self.claims.spare_children(&task.record, &mut recipe);
        let (mut rules, memories) =
            (task.rules(self.resends_secrets), Memories::from([(id.clone(), self.memory(task, &id)?)]));
        if task.is_live && task.managed_id().is_some() {
            let vicinity = self.claims.vicinity(&task.record, &id);
            rules.has_own_parent = guard::has_own_parent(&task.record, &id, &vicinity);
            let others = vicinity.on;
            rules.lead =
                turn::holder(&task.record, &id, &others).map(|holder| turn::lead_of_holder(&holder.record).into());
        }
        let rehearsal = self.rehearsal(task, &rules, recipe.secrets(), &memories);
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
        let mut provision = self.claims.place(task, provision);
        let unbooted = provision.node.as_mut().filter(|node| node.bootstrap.is_none());
        let lacks_bootstrap = unbooted.is_some();
        if let Some(node) = unbooted {
            // It is masked like the real data.
            let data = BTreeMap::from([("value".to_owned(), format!("bootstrap data {KNOWN_LATER}").into_bytes())]);
            node.bootstrap = Some(Input { uid: String::new(), data });
        }
        let (rules, secrets) = (&task.rules(self.resends_secrets), &provision.secrets());
        let memories = &task.memories();
        let (report, rehearsed) =
            self.rehearsal(task, rules, secrets, memories).run(&*provision.recipe(memories)?).await?;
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
