//! The pass over an object that stands for one resource, as all of ASO's kinds do.

use std::time::Duration;

use tokio::time::Instant;
use zaffre_arm::Priority;
use zaffre_engine::Setback;
use zaffre_model::Problem;
use zaffre_object::condition::Ready;

use super::conclusion::{Conclusion, Obstacles, Shown, Situation};
use super::draft::Draft;
use super::tracked::Tracked;
use super::{End, IDLE, PassResult, deletion, merging, metadata, upkeep};
use crate::store::History;
use crate::{Again, Level};

/// Each child that goes wakes a parent whose deletion is held up, and each pass over that parent reads Azure.
const BETWEEN_HELD_PASSES: Duration = Duration::from_secs(1);

/// How the work of a pass has ended.
pub(super) enum Verdict {
    Ready,
    /// The finalizer is off.
    Gone,
    NotReady(Setback),
}

pub(super) async fn attend(tracked: &Tracked<'_>, history: &mut History) -> End {
    let own = &tracked.controller.settings.pod_namespace;
    if let Some(other) = tracked.record.other_operator(own) {
        let message = format!(
            "The operator in namespace {other:?} looks after this object, so the one in {own:?} leaves it alone"
        );
        tracked.emit(Level::Warning, "Overlap", &message);
        return IDLE;
    }
    let after = history.held_at.map_or(Duration::ZERO, |held| BETWEEN_HELD_PASSES.saturating_sub(held.elapsed()));
    if !after.is_zero() {
        tracked.account(|account| account.is_cut_short = true);
        return (PassResult::RequeueAfter, Some(Again { after, priority: Priority::Change }));
    }
    let draft = &Draft::new(tracked, history.is_edited);
    let verdict = if draft.record.face.is_deleting {
        Box::pin(deletion::run(draft)).await
    } else {
        merging::during(draft, Box::pin(upkeep::run(draft))).await
    };
    match verdict.unwrap_or_else(|problem: Problem| Verdict::NotReady(problem.into())) {
        Verdict::Gone => IDLE,
        Verdict::Ready => finish(draft, &Obstacles::default(), history).await,
        Verdict::NotReady(setback) => {
            history.held_at = setback.problem.reason.holds_a_deletion().then(Instant::now);
            finish(draft, &setback.into(), history).await
        }
    }
}

/// Concludes the pass, and stores all that it has found.
async fn finish(draft: &Draft<'_>, obstacles: &Obstacles, history: &mut History) -> End {
    let (usual, is_at_work) = (draft.situation(), draft.memory().outcome.in_flight.is_some());
    let situation = &Situation { is_at_work, cohort: draft.findings().batch.unwrap_or(usual.cohort), ..usual };
    let Conclusion { shown, result, again, .. } = draft.conclude(obstacles, situation, history);
    let ready = match shown {
        Shown::Ready => {
            let findings = draft.findings();
            Some(Ready::succeeded(&findings.memory.outcome, &findings.notes))
        }
        Shown::Unchecked => Some(Ready::unchecked()),
        Shown::Not(problem) if obstacles.are_failed_checks() => Some(Ready::not(&problem)),
        Shown::Not(problem) => Some(draft.working_on(&problem)),
        Shown::AsBefore => None,
    };
    let ready = ready.or(draft.held_back.take()).filter(|_| !draft.was_overtaken());
    if let Some(next) = merging::leave_to_next_pass(draft, ready.as_ref(), history) {
        return (result, Some(next));
    }
    if let Err(problem) = draft.finish(ready).await {
        return draft.fail_to_store(problem, situation, history);
    }
    if result == PassResult::Success {
        *history = History::default();
    }
    let version_due = metadata::version_due(&draft.latest(), situation.now);
    let own = draft.findings().due_in.filter(|_| result == PassResult::Success);
    let own = own.map(|after| Again { after, priority: Priority::Change });
    (result, again.into_iter().chain(version_due).chain(own).min_by_key(|again| again.after))
}
