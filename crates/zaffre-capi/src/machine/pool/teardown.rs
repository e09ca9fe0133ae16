//! Deleting a scale set, or one of its instances.

use zaffre_model::{ArmId, Facts, Problem, Query, Reason, Recipe, Removal, Rules, Wants};

use super::spec::ScaleSet;
use super::{Pool, RUNNING, instances, roles};
use crate::machine::status::in_progress;
use crate::machine::subject::Subject;
use crate::machine::{COMPUTE_VERSION, role};
use crate::round::{Round, Step};
use crate::{Context, Memories, Report, tags};

/// The recipe of an AzureMachinePool that is being deleted. The instances go with the scale set.
pub struct PoolTeardown {
    subject: Subject,
    memories: Memories,
}

impl PoolTeardown {
    /// The teardown of a pool, which needs neither the MachinePool nor its bootstrap data.
    pub fn new(context: Context<'_>, pool: Pool<'_>, memories: &Memories) -> Result<Self, Problem> {
        Ok(Self { subject: ScaleSet::new(context, pool)?.subject, memories: memories.clone() })
    }

    fn steps(&self, round: &mut Round<'_>) -> Step {
        let subject = &self.subject;
        let live = round.read(Query::get(&subject.id, COMPUTE_VERSION))?;
        if live.is_some_and(|live| !subject.owns(live)) {
            round.warn("ResourceKept", format!("{} lacks the cluster's ownership tag, and stays", subject.id));
            return Ok(());
        }
        round.show("provisioningState", "Deleting");
        roles::remove_former(subject, &self.memories, round)?;
        role::remove(subject, live, &self.memories, round)?;
        let removed = round.remove(tags::removal(&subject.layout.owner, subject.id.clone(), COMPUTE_VERSION));
        if let Some(problem) = round.problem_of([&subject.id]) {
            round.set(RUNNING, Some(in_progress(problem, Reason::ScaleSetDeleting)));
        }
        removed
    }
}

impl Recipe for PoolTeardown {
    type Report = Report;

    fn wants(&self, facts: &Facts) -> Wants<Report> {
        Round::run(facts, |round| self.steps(round))
    }
}

/// The recipe of an AzureMachinePoolMachine that is being deleted. Azure lowers the capacity with the instance.
pub struct InstanceTeardown {
    set: ScaleSet,
    instance: ArmId,
    rules: Rules,
}

impl InstanceTeardown {
    /// The teardown of the `instance` that an object names. That may be anything, so it is deleted only if it is the pool's.
    pub fn new(context: Context<'_>, pool: Pool<'_>, instance: ArmId, rules: &Rules) -> Result<Self, Problem> {
        Ok(Self { set: ScaleSet::new(context, pool)?, instance, rules: rules.clone() })
    }

    fn steps(&self, round: &mut Round<'_>) -> Step {
        let (subject, set, id) = (&self.set.subject, &self.set.subject.id, &self.instance);
        let Some(live) = round.read(Query::get(set, COMPUTE_VERSION))? else { return Ok(()) };
        if let Some(owner) = self.set.rival(live, &self.rules) {
            round.warn("ResourceKept", format!("{id} stays, since installation {owner:?} manages its scale set"));
            return Ok(());
        }
        let mut is_ours = subject.owns(live) && instances::could_be_in(&subject.layout.group, id);
        if is_ours {
            let Some(body) = round.read(Query::get(id, COMPUTE_VERSION))? else { return Ok(()) };
            is_ours = instances::belongs_to(set, id, body) && !instances::is_guest(set, id, body);
        }
        if !is_ours {
            round.warn("ResourceKept", format!("{id} is not an instance of the pool, and stays"));
            return Ok(());
        }
        round.show("provisioningState", "Deleting");
        round.remove(Removal { is_known_as_ours: true, ..Removal::new(id.clone(), COMPUTE_VERSION) })
    }
}

impl Recipe for InstanceTeardown {
    type Report = Report;

    fn wants(&self, facts: &Facts) -> Wants<Report> {
        Round::run(facts, |round| self.steps(round))
    }
}
