//! One pass over one object. It is never told what changed, and always ends by deriving the status afresh.

mod access;
mod claims;
mod cluster_api;
mod deletion;
mod draft;
mod guarding;
mod merging;
mod metadata;
mod neighbours;
mod owned;
mod parting;
mod peers;
mod replaced;
mod revision;
mod schedule;
mod sharing;
mod tracked;
mod upkeep;

use std::time::Duration;

use tokio::time::Instant;
use zaffre_arm::Priority;
use zaffre_engine::{Nature, Setback};
use zaffre_model::{Problem, Severity};
use zaffre_object::Key;
use zaffre_object::condition::Ready;

pub(crate) use self::cluster_api::Carryover;
use self::draft::Draft;
use self::tracked::Tracked;
use crate::events::Level;
use crate::metrics::PassResult;
use crate::operate::Shared;
use crate::queue::Again;
use crate::store::History;

/// The bounds of how long checks may fail before the object shows it. Within them, it is three periods.
const PATIENCE: (Duration, Duration) = (Duration::from_secs(15), Duration::from_mins(10));

/// Each child that goes wakes a parent whose deletion is held up, and each such pass reads Azure.
const BETWEEN_HELD_PASSES: Duration = Duration::from_secs(1);

/// How a pass ended, and when the next is due.
type Ending = (PassResult, Option<Again>);

/// How the work of a pass ended.
enum Verdict {
    Ready,
    /// The finalizer is off.
    Gone,
    NotReady(Setback),
}

impl From<Problem> for Verdict {
    fn from(problem: Problem) -> Self {
        Self::NotReady(problem.into())
    }
}

/// Returns when to run again.
pub(crate) async fn run(shared: &Shared, key: &Key, priority: Priority) -> Option<Again> {
    if let Err(error) = replaced::mend(shared, key).await {
        tracing::warn!(object = %key, "cannot mend the annotations of a replaced or copied object: {error}");
        return Some(Again { after: Duration::from_secs(1), priority });
    }
    // What has moved has lost its policies and its pause, and clusterctl takes the finalizer off.
    let Some(record) = shared.store.get(key).filter(|record| !record.has_left()) else {
        shared.engine.leave_lanes(&key.to_string());
        shared.carryover.forget(key);
        return None;
    };
    let started = Instant::now();
    let mut history = shared.store.take_history(key);
    let tracked = Tracked::new(shared, record, priority);
    let (result, again) = if key.kind.is_cluster_api() {
        Box::pin(cluster_api::attend(&tracked, &mut history)).await
    } else {
        let ending = attend(&Draft::new(&tracked, history.is_edited), &mut history).await;
        if tracked.record.awaits_adoption { Box::pin(cluster_api::adopt(&tracked, ending)).await } else { ending }
    };
    if !tracked.has_reached_azure() {
        shared.engine.leave_lanes(&key.to_string());
    }
    shared.store.keep_history(key, history);
    shared.metrics.pass_ended(key.kind, result, started.elapsed());
    crate::trace::pass_ended(result, &tracked.latest());
    again
}

async fn attend(draft: &Draft<'_>, history: &mut History) -> Ending {
    let own = &draft.shared.settings.pod_namespace;
    if let Some(other) = draft.record.other_operator(&draft.shared.settings.pod_namespace) {
        let message = format!(
            "The operator in namespace {other:?} looks after this object, so the one in {own:?} leaves it alone"
        );
        draft.emit(Level::Warning, "Overlap", &message);
        return (PassResult::Success, None);
    }
    if let Some(after) = history.held_at.and_then(|held| BETWEEN_HELD_PASSES.checked_sub(held.elapsed())) {
        return (PassResult::RequeueAfter, Some(Again { after, priority: Priority::Change }));
    }
    let verdict = if draft.record.face.is_deleting {
        Box::pin(deletion::run(draft)).await
    } else {
        merging::during(draft, Box::pin(upkeep::run(draft))).await
    };
    let is_at_work = draft.memory().outcome.in_flight.is_some();
    let (ready, result, again) = match verdict.unwrap_or_else(Verdict::from) {
        Verdict::Gone => return (PassResult::Success, None),
        Verdict::Ready => {
            let again = schedule::recheck_in(draft.findings().batch, draft);
            let findings = draft.findings();
            (Some(Ready::succeeded(&findings.memory.outcome, &findings.notes)), PassResult::Success, again)
        }
        Verdict::NotReady(setback) => {
            history.held_at = setback.problem.reason.holds_a_deletion().then(Instant::now);
            let ready = show(&setback, draft, history, |problem| draft.working_on(problem));
            (ready, result_of(&setback), schedule::retry(&setback, draft, is_at_work, history))
        }
    };
    let ready = ready.or(draft.held_back.take()).filter(|_| !draft.was_overtaken());
    if let Some(next) = merging::leave_to_next_pass(draft, ready.as_ref(), history) {
        return (result, Some(next));
    }
    if let Err(problem) = draft.finish(ready).await {
        tracing::warn!(object = %draft.record.key, "{problem}");
        return (PassResult::Error, schedule::retry(&problem.into(), draft, is_at_work, history));
    }
    let again = [again, metadata::version_due(&draft.latest())].into_iter().flatten().min_by_key(|again| again.after);
    if matches!(result, PassResult::Success) {
        *history = History::default();
    }
    (result, again)
}

/// The peers show a wait for another object as a warning, but nobody should be alerted to it as a failed pass.
fn result_of(Setback { problem, nature, .. }: &Setback) -> PassResult {
    let is_under_way = *nature == Nature::Progress || problem.severity == Severity::Info;
    if is_under_way || problem.reason.is_passing() { PassResult::RequeueAfter } else { PassResult::Error }
}

/// The condition for a setback; none to leave it as it is.
fn show(
    setback: &Setback,
    tracked: &Tracked<'_>,
    history: &mut History,
    of_work: impl FnOnce(&Problem) -> Ready,
) -> Option<Ready> {
    let problem = &setback.problem;
    let Nature::Unchecked { is_throttled } = setback.nature else {
        history.unchecked_since = None;
        return Some(of_work(problem));
    };
    if !tracked.record.is_ready {
        // Having to wait for a read is no news about whatever the object shows.
        let is_shown = problem.severity != Severity::Info || tracked.shown().is_none();
        return is_shown.then(|| Ready::not(problem));
    }
    let patience =
        tracked.sync_period().map_or(PATIENCE.1, |period| period.saturating_mul(3).clamp(PATIENCE.0, PATIENCE.1));
    if history.unchecked_since.get_or_insert_with(Instant::now).elapsed() < patience {
        tracing::debug!(object = %tracked.record.key, "a check failed: {problem}");
        return None;
    }
    Some(if is_throttled { Ready::unchecked() } else { Ready::not(problem) })
}
