//! The end of a pass, for every kind: what Ready is to show, and when the next pass is due. Nothing here does I/O.

use std::cmp::Reverse;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;
use zaffre_arm::Priority;
use zaffre_engine::{Nature, Setback};
use zaffre_model::{Pace, Problem, Severity};
use zaffre_plan::retry_delay;

use crate::Again;
use crate::store::History;

/// Checks of a healthy object may fail for three sync periods before the object shows that, and always within these bounds.
const PATIENCE: (Duration, Duration) = (Duration::from_secs(15), Duration::from_mins(10));

/// How a pass ended, as controller-runtime counts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassResult {
    /// Nothing is left to do.
    Success,
    /// It failed and will be tried again.
    Error,
    /// It waits for something.
    RequeueAfter,
}

impl PassResult {
    /// The word for it in metrics and traces.
    pub fn name(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Error => "error",
            Self::RequeueAfter => "requeue_after",
        }
    }
}

/// All that stands between an object and Ready at the end of a pass.
#[derive(Clone, Default)]
#[expect(clippy::struct_field_names, reason = "each field names whose obstacle it holds")]
pub(super) struct Obstacles {
    /// The setbacks of the resources of a cluster, a machine or a pool. Each resource keeps a pace of its own.
    pub of_resources: Vec<Setback>,
    /// The setback that has ended the pass as a whole. For an object of one resource, every setback is of this sort.
    pub of_pass: Option<Setback>,
    /// What the recipe says that it waits for, given the facts that it got.
    pub of_recipe: Option<Setback>,
}

impl<T: Into<Setback>> From<T> for Obstacles {
    fn from(setback: T) -> Self {
        Self { of_pass: Some(setback.into()), ..Self::default() }
    }
}

impl Obstacles {
    /// Whether only reads have failed on which no change depended. That says nothing against the object.
    pub fn are_failed_checks(&self) -> bool {
        let mut failed = self.of_pass.iter().chain(&self.of_resources).peekable();
        failed.peek().is_some() && failed.all(|setback| matches!(setback.nature, Nature::Unchecked { .. }))
    }
}

/// What the conclusion must know of the object and its pass.
#[derive(Clone, Copy)]
pub(super) struct Situation {
    /// The object was Ready when the pass began.
    pub is_ready: bool,
    /// The object had a Ready condition for its present generation then, whether true or false.
    pub has_condition: bool,
    /// An operation of the object's is running in Azure.
    pub is_at_work: bool,
    pub priority: Priority,
    pub sync_period: Option<Duration>,
    /// Objects with the same number are rechecked at the same moment, so that one read can answer for all of them.
    pub cohort: u64,
    pub now: Timestamp,
    pub instant: Instant,
}

/// What the Ready condition is to show.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shown {
    Ready,
    /// Ready stays true, and says that checks are overdue because Azure throttles them.
    Unchecked,
    Not(Problem),
    /// The condition stays as it is stored.
    AsBefore,
}

#[derive(Debug)]
pub(super) struct Conclusion {
    pub shown: Shown,
    pub result: PassResult,
    pub again: Option<Again>,
    /// No resource has work under way, so the next pass is a check and must read everything again.
    pub is_at_rest: bool,
}

pub(super) fn conclude(obstacles: &Obstacles, situation: &Situation, history: &mut History) -> Conclusion {
    let Obstacles { of_resources, of_pass, of_recipe } = obstacles;
    let is_only_unchecked = obstacles.are_failed_checks() && (situation.is_ready || of_recipe.is_none());
    // What the recipe makes of facts that are missing says nothing against a healthy object.
    let of_recipe = of_recipe.as_ref().filter(|_| !is_only_unchecked);
    let all = of_recipe.into_iter().chain(of_pass).chain(of_resources);
    let Some(worst) = all.min_by_key(|setback| Reverse(setback.problem.severity)) else {
        return Conclusion {
            shown: Shown::Ready,
            result: PassResult::Success,
            again: recheck(situation),
            is_at_rest: true,
        };
    };
    let shown = if is_only_unchecked {
        after_failed_check(worst, situation, history)
    } else {
        history.unchecked_since = None;
        Shown::Not(worst.problem.clone())
    };
    let priority = if is_only_unchecked && situation.is_ready { situation.priority } else { Priority::Change };
    let due =
        of_resources.iter().filter_map(|setback| setback.retry_after).min().map(|after| Again { after, priority });
    let own = if due.is_some() {
        // The polls of resources must not use up the retries of a later failure.
        let is_polling = of_resources.iter().any(|setback| setback.nature == Nature::Progress);
        of_pass.as_ref().or(of_recipe.filter(|own| own.nature == Nature::Failure || !is_polling))
    } else {
        of_pass.as_ref().or(Some(worst))
    };
    let own = own.and_then(|setback| retry(setback, priority, situation, history));
    let again = own.into_iter().chain(due).min_by_key(|again| again.after);
    Conclusion { shown, result: result_of(worst), again, is_at_rest: due.is_none() }
}

/// ASO and CAPZ show a wait for another object as a warning, but nobody should be alerted to it as to a failed pass.
fn result_of(Setback { problem, nature, .. }: &Setback) -> PassResult {
    let is_under_way = *nature == Nature::Progress || problem.severity == Severity::Info;
    if is_under_way || problem.reason.is_passing() { PassResult::RequeueAfter } else { PassResult::Error }
}

fn after_failed_check(setback: &Setback, situation: &Situation, history: &mut History) -> Shown {
    if !situation.is_ready {
        // Having to wait for a read is no news about whatever the object shows.
        let is_news = setback.problem.severity != Severity::Info || !situation.has_condition;
        return if is_news { Shown::Not(setback.problem.clone()) } else { Shown::AsBefore };
    }
    let patience =
        situation.sync_period.map_or(PATIENCE.1, |period| period.saturating_mul(3).clamp(PATIENCE.0, PATIENCE.1));
    match setback.nature {
        _ if situation.instant < *history.unchecked_since.get_or_insert(situation.instant) + patience => {
            Shown::AsBefore
        }
        Nature::Unchecked { is_throttled: true } => Shown::Unchecked,
        _ => Shown::Not(setback.problem.clone()),
    }
}

/// The number that puts an object or a batch of objects into a cohort of its own.
pub(super) fn cohort_of(member: &impl Hash) -> u64 {
    let mut number = DefaultHasher::new();
    member.hash(&mut number);
    number.finish()
}

/// Each cohort has a fixed moment in the sync period, which spreads the rechecks over that period.
fn recheck(situation: &Situation) -> Option<Again> {
    // The cycle is a little shorter than the period, so that a repair falls within the period too.
    let cycle = (situation.sync_period?.as_millis() * 9 / 10).max(1);
    let into_cycle = (u128::from(situation.now.as_millisecond().unsigned_abs()) + u128::from(situation.cohort)) % cycle;
    let after = Duration::from_millis(u64::try_from(cycle - into_cycle).unwrap_or(u64::MAX));
    Some(Again { after, priority: Priority::Recheck })
}

fn retry(setback: &Setback, priority: Priority, situation: &Situation, history: &mut History) -> Option<Again> {
    if let Some(after) = setback.retry_after.filter(|_| setback.problem.severity == Severity::Info) {
        return Some(Again { after, priority });
    }
    // Nothing wakes an object that shows a running operation, since such an object is expected to poll.
    let is_stranded = setback.problem.pace == Pace::OnChange && situation.is_at_work;
    let pace = if is_stranded { Pace::Fast } else { setback.problem.pace };
    let Some(delay) = retry_delay(pace, history.setbacks, situation.sync_period) else { return recheck(situation) };
    history.setbacks = history.setbacks.saturating_add(1);
    // The jitter parts objects that have failed together.
    let after = delay.mul_f64(1.0 - fastrand::f64() / 10.0).max(setback.retry_after.unwrap_or_default());
    Some(Again { after, priority })
}

#[cfg(test)]
mod tests {
    use zaffre_model::Reason;

    use super::*;

    const PERIOD: Duration = Duration::from_secs(100);

    fn situation(is_ready: bool) -> Situation {
        Situation {
            is_ready,
            has_condition: true,
            is_at_work: false,
            priority: Priority::Recheck,
            sync_period: Some(PERIOD),
            cohort: 0,
            now: Timestamp::UNIX_EPOCH,
            instant: Instant::now(),
        }
    }

    fn failure() -> Setback {
        Problem::warning(Reason::AzureUnreachable, "down", Pace::Fast).into()
    }

    fn polling(seconds: u64) -> Setback {
        Setback {
            retry_after: Some(Duration::from_secs(seconds)),
            ..Problem::info(Reason::Reconciling, "at work").into()
        }
    }

    #[test]
    fn objects_made_in_one_instant_are_rechecked_all_over_the_period() {
        let mut per_tenth = [0; 10];
        for object in 0..900 {
            let again = recheck(&Situation { cohort: cohort_of(&object), ..situation(true) }).unwrap();
            per_tenth[usize::try_from(again.after.as_secs() / 10).unwrap()] += 1;
        }
        assert!(per_tenth[..9].iter().all(|count| (60..140).contains(count)), "{per_tenth:?}");
    }

    #[test]
    fn a_failed_check_shows_on_a_healthy_object_only_once_it_has_lasted() {
        for (is_throttled, late) in [(false, Shown::Not(failure().problem)), (true, Shown::Unchecked)] {
            let obstacles = Setback { nature: Nature::Unchecked { is_throttled }, ..failure() }.into();
            let (first, mut history) = (situation(true), History::default());
            let early = conclude(&obstacles, &first, &mut history);
            assert_eq!((early.shown, early.again.unwrap().priority), (Shown::AsBefore, Priority::Recheck));
            let later = Situation { instant: first.instant + 3 * PERIOD, ..first };
            assert_eq!(conclude(&obstacles, &later, &mut history).shown, late);
        }
    }

    #[test]
    fn the_gravest_obstacle_is_shown_and_the_soonest_poll_sets_the_next_pass() {
        let failed = Setback { retry_after: Some(PERIOD), ..failure() };
        let obstacles = Obstacles { of_resources: vec![polling(7), failed, polling(3)], ..Obstacles::default() };
        let Conclusion { shown, result, again, is_at_rest } =
            conclude(&obstacles, &situation(false), &mut History::default());
        assert_eq!((shown, result, is_at_rest), (Shown::Not(failure().problem), PassResult::Error, false));
        assert_eq!(again, Some(Again { after: Duration::from_secs(3), priority: Priority::Change }));
    }

    #[test]
    fn a_wait_for_another_object_sets_no_timer_but_the_recheck_unless_an_operation_runs() {
        let obstacles = Problem::waiting(Reason::WaitingForOwner, "").into();
        for (is_at_work, priority) in [(false, Priority::Recheck), (true, Priority::Change)] {
            let ended = conclude(&obstacles, &Situation { is_at_work, ..situation(false) }, &mut History::default());
            assert_eq!((ended.result, ended.again.unwrap().priority), (PassResult::RequeueAfter, priority));
        }
    }

    #[test]
    fn the_wait_after_a_failure_grows() {
        let mut history = History::default();
        let waits = [(); 4].map(|()| conclude(&failure().into(), &situation(false), &mut history).again.unwrap().after);
        assert!(waits.is_sorted() && waits[3] > 4 * waits[0], "{waits:?}");
    }
}
