//! The builder of every recipe's answer, and the one way in which a step of a recipe stops.
//!
//! A recipe is a sequence of steps. Each adds its wants to the [`Round`], and gives its result if the facts already hold it.

use serde_json::Value;
use zaffre_model::{Answer, ArmId, Desired, Facts, Mistake, Problem, Query, Reason, Removal, Severity, Wants};

use crate::{Condition, Event, Report};

/// Why a step of a recipe has no result yet.
#[derive(Clone, Debug)]
pub(crate) enum Stop {
    /// A fact is missing. If that is for a reason, the engine knows it.
    Pending,
    /// The engine, or another step, tells of this problem too, so only the step's own conditions show it.
    Behind(Problem),
    /// Only this step knows of the problem, so it becomes the problem of the report.
    Blocked(Problem),
}

/// The result of a step, or why the steps that depend on it cannot follow yet.
pub(crate) type Step<T = ()> = Result<T, Stop>;

impl Stop {
    pub fn problem(&self) -> Option<&Problem> {
        match self {
            Self::Pending => None,
            Self::Behind(problem) | Self::Blocked(problem) => Some(problem),
        }
    }
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Blocked(problem)
    }
}

/// One answer to the engine's question of what is wanted, as it is put together.
pub(crate) struct Round<'a> {
    pub facts: &'a Facts,
    pub wants: Wants<Report>,
}

impl<'a> Round<'a> {
    /// Gives what the `steps` want under these facts. The work is done if they reach their end.
    pub fn run(facts: &'a Facts, steps: impl FnOnce(&mut Self) -> Step) -> Wants<Report> {
        let mut round = Self { facts, wants: Wants::default() };
        let ended = steps(&mut round);
        round.wants.report.is_done = round.shown(&[], ended).is_some();
        round.wants
    }

    /// Asks Azure, and gives the body once it has answered; none for a 404.
    pub fn read(&mut self, query: Query) -> Step<Option<&'a Value>> {
        match self.facts.answer(&query) {
            Some(Answer::Found(body)) => return Ok(Some(body)),
            Some(Answer::NotFound) => return Ok(None),
            None if self.wants.queries.contains(&query) => {}
            None => self.wants.queries.push(query),
        }
        Err(Stop::Pending)
    }

    /// Asks for a resource, and gives its body once it is there.
    pub fn keep(&mut self, desired: Desired) -> Step<&'a Value> {
        let live = self.facts.settled.get(&desired.id);
        self.wants.present.push(desired);
        live.ok_or(Stop::Pending)
    }

    /// Asks for a deletion, and stops until the resource is gone or is found not to be ours.
    pub fn remove(&mut self, removal: Removal) -> Step {
        let is_gone = self.facts.dealt_with.contains(&removal.id);
        self.wants.absent.push(removal);
        pending_until(is_gone)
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

    /// Sets a condition, which is True if there is no problem.
    pub fn set(&mut self, kind: &'static str, problem: Option<Problem>) {
        self.wants.report.conditions.retain(|condition| condition.kind != kind);
        self.wants.report.conditions.push(Condition { kind, problem });
    }

    /// Makes a condition False for a reason that also stops the recipe.
    pub fn block(&mut self, kind: &'static str, problem: Problem) -> Stop {
        self.set(kind, Some(problem.clone()));
        Stop::Blocked(problem)
    }

    /// Gives the result of a step, or shows its stop in these conditions. The first step that is blocked speaks for the report.
    pub fn shown<T>(&mut self, kinds: &[&'static str], step: Step<T>) -> Option<T> {
        if let Err(Stop::Blocked(problem)) = &step {
            self.wants.report.problem.get_or_insert_with(|| problem.clone());
        }
        if let Some(problem) = step.as_ref().err().and_then(Stop::problem) {
            for kind in kinds {
                self.set(kind, Some(problem.clone()));
            }
        }
        step.ok()
    }

    /// Sets a field of the status or, with null, removes it.
    pub fn show(&mut self, field: &str, value: impl Into<Value>) {
        self.wants.report.status.insert(field.to_owned(), value.into());
    }

    /// Sets an annotation or, with no value, removes it.
    pub fn annotate(&mut self, name: &str, value: Option<String>) {
        self.wants.report.annotations.insert(name.to_owned(), value);
    }

    /// Raises a Warning event.
    pub fn warn(&mut self, reason: &'static str, message: String) {
        self.wants.report.events.push(Event { reason, message });
    }
}

/// A step that is pending until something `holds`.
pub(crate) fn pending_until(holds: bool) -> Step {
    if holds { Ok(()) } else { Err(Stop::Pending) }
}

/// A step that stops for work in progress, which the message tells of.
pub(crate) fn wait<T>(message: impl Into<Mistake>) -> Step<T> {
    Err(Problem::info(Reason::Reconciling, message).into())
}

/// Joins steps that were taken side by side. The first one with a problem speaks for all.
pub(crate) fn all(steps: impl IntoIterator<Item = Step>) -> Step {
    let obstacles: Vec<_> = steps.into_iter().filter_map(Result::err).collect();
    obstacles.into_iter().min_by_key(|stop| matches!(stop, Stop::Pending)).map_or(Ok(()), Err)
}

/// Joins equal steps, such as those for the links of a zone, of which none comes first. The gravest stop speaks for all.
pub(crate) fn gravest(steps: impl IntoIterator<Item = Step>) -> Step {
    let gravity = |stop: &Stop| {
        let is_grave = stop.problem().map(|problem| problem.severity != Severity::Info);
        (is_grave, matches!(stop, Stop::Blocked(_)))
    };
    steps.into_iter().filter_map(Result::err).max_by_key(gravity).map_or(Ok(()), Err)
}
