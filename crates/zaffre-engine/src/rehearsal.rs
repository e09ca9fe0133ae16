//! Where a pass over a [`Shadow`](crate::Shadow) differs from a real one: it looks past each wait, and notes that it did.

use serde_json::Value;
use zaffre_catalog::quirks;
use zaffre_model::{Desired, Problem, Reason};
use zaffre_plan::decide::{self, Situation, Step};

use crate::resource::Resource;
use crate::{Ledger, Setback};

impl<L: Ledger> Resource<'_, L> {
    pub(crate) fn is_rehearsal(&self) -> bool {
        self.job.backend.is_shadow()
    }

    /// Passes on a wait, unless this is a rehearsal, which only notes it.
    pub(crate) fn wait_unless_rehearsing(&mut self, wait: Result<(), Problem>) -> Result<(), Setback> {
        match wait {
            Err(problem) if self.is_rehearsal() => self.passed_over.push(problem),
            other => other?,
        }
        Ok(())
    }

    /// The step that would follow once the resource has left the state that causes `wait`.
    pub(crate) fn step_after(&mut self, wait: Problem, desired: &Desired, mut live: Option<Value>) -> Step {
        if wait.reason == Reason::AdoptionRefused {
            return Step::Leave(wait);
        }
        self.passed_over.push(wait);
        // A resource may show two states.
        for _ in 0..2 {
            let field = live.as_ref().map(|live| quirks::state(&self.arm_type, live).field);
            live.as_mut().zip(field).and_then(|(live, field)| live.pointer_mut(field)).map(Value::take);
        }
        self.memory.outcome.in_flight = None;
        let situation = Situation { desired, live: live.as_ref(), rules: self.job.rules, now: self.engine.now() };
        match decide::converge(situation, self.memory.clone()).step {
            Step::Wait(_) => Step::Settled,
            step => step,
        }
    }
}
