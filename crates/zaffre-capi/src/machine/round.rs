//! One answer of a machine's recipe, as it is put together.

use serde_json::Value;
use zaffre_model::{Answer, ArmId, Desired, Facts, Problem, Query, Removal, Wants};

use crate::{Condition, Event, Report};

/// Why a recipe has nothing more to ask for now.
pub(super) enum Stop {
    /// A fact is missing. If that is for a reason, the engine knows it.
    Pending,
    Blocked(Problem),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Blocked(problem)
    }
}

pub(super) struct Round<'a> {
    pub facts: &'a Facts,
    pub wants: Wants<Report>,
}

impl<'a> Round<'a> {
    /// The work is done if `steps` reach their end.
    pub fn run(facts: &'a Facts, steps: impl FnOnce(&mut Self) -> Result<(), Stop>) -> Wants<Report> {
        let mut round = Self { facts, wants: Wants::default() };
        match steps(&mut round) {
            Ok(()) => round.wants.report.is_done = true,
            Err(Stop::Blocked(problem)) => round.wants.report.problem = Some(problem),
            Err(Stop::Pending) => {}
        }
        round.wants
    }

    /// None for a 404.
    pub fn read(&mut self, query: Query) -> Result<Option<&'a Value>, Stop> {
        let answer = self.facts.answer(&query);
        if !self.wants.queries.contains(&query) {
            self.wants.queries.push(query);
        }
        match answer.ok_or(Stop::Pending)? {
            Answer::Found(body) => Ok(Some(body)),
            Answer::NotFound => Ok(None),
        }
    }

    /// Asks for a resource, and gives its body once it is there.
    pub fn keep(&mut self, desired: Desired) -> Result<&'a Value, Stop> {
        let live = self.facts.settled.get(&desired.id);
        self.wants.present.push(desired);
        live.ok_or(Stop::Pending)
    }

    pub fn remove(&mut self, removal: Removal) -> Result<(), Stop> {
        let is_gone = self.facts.dealt_with.contains(&removal.id);
        self.wants.absent.push(removal);
        if is_gone { Ok(()) } else { Err(Stop::Pending) }
    }

    /// The first problem that the engine has met with one of the resources, naming it.
    pub fn problem_of<'i>(&self, ids: impl IntoIterator<Item = &'i ArmId>) -> Option<Problem> {
        let (id, problem) = ids.into_iter().find_map(|id| Some((id, self.facts.problems.get(id)?)))?;
        Some(Problem { message: format!("{}: {}", id.name(), problem.message), ..problem.clone() })
    }

    /// Sets a condition by how its resources stand, once that is known.
    pub fn judge(&mut self, kind: &'static str, ids: &[ArmId]) {
        let problem = self.problem_of(ids);
        if problem.is_some() || !ids.is_empty() && ids.iter().all(|id| self.facts.settled.contains_key(id)) {
            self.set(kind, problem);
        }
    }

    pub fn set(&mut self, kind: &'static str, problem: Option<Problem>) {
        self.wants.report.conditions.retain(|condition| condition.kind != kind);
        self.wants.report.conditions.push(Condition { kind, problem });
    }

    /// Makes a condition False for a reason that also stops the recipe.
    pub fn block(&mut self, kind: &'static str, problem: Problem) -> Stop {
        self.set(kind, Some(problem.clone()));
        Stop::Blocked(problem)
    }

    pub fn warn(&mut self, reason: &'static str, message: String) {
        self.wants.report.events.push(Event { reason, message });
    }
}

/// Joins steps that were taken side by side. One that is blocked says more than one that is pending.
pub(super) fn all(steps: impl IntoIterator<Item = Result<(), Stop>>) -> Result<(), Stop> {
    let obstacles: Vec<_> = steps.into_iter().filter_map(Result::err).collect();
    obstacles.into_iter().min_by_key(|stop| matches!(stop, Stop::Pending)).map_or(Ok(()), Err)
}
