//! What the state that a resource shows means for the next step. No wait for one is without a bound.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use zaffre_catalog::quirks::{self, Phase, State};
use zaffre_model::names::setting::READY_STATES;
use zaffre_model::{Outcome, Pace, Problem, Reason};

use super::{Situation, busy};

/// Few operations take longer. After that, a write that is due is sent, and Azure refuses it if one is still running.
pub const LONGEST_OPERATION: SignedDuration = SignedDuration::from_hours(4);

/// The state of the resource, which is done if it is absent or if the user has said so of its word.
pub(super) fn of(situation: Situation<'_>) -> State<'_> {
    let state = quirks::state(&situation.desired.id.arm_type(), situation.live.unwrap_or(&Value::Null));
    let is_done = situation.rules.ready_states.iter().any(|word| word.eq_ignore_ascii_case(state.word));
    if is_done { State { phase: Phase::Done, ..state } } else { state }
}

/// What the state holds up: a write that is due or, for a resource that was not healthy before, Ready.
pub(super) fn obstacle(
    state: State,
    needs_write: bool,
    was_healthy: bool,
    outcome: &mut Outcome,
    now: Timestamp,
) -> Option<Problem> {
    if !state.phase.is_at_work() || state.phase == Phase::Busy && was_healthy && !needs_write {
        outcome.busy_since = None;
        return (needs_write && state.refuses_writes()).then(|| stopped("resource", state.word, "it takes no write"));
    }
    let since = *outcome.busy_since.get_or_insert(now);
    if now < since + LONGEST_OPERATION {
        return Some(busy(Reason::Reconciling, state.word));
    }
    let message = format!(
        "The resource has been {} since {since:.0}. Look at it in Azure; if it rests in that state, annotate this \
         object with {READY_STATES}={}",
        state.word, state.word
    );
    (!needs_write).then(|| Problem::warning(Reason::OperationStuck, message, Pace::Slow))
}

/// Why a resource that matches the spec is not done all the same.
pub(super) fn shortfall(state: State) -> Option<Problem> {
    match state.phase {
        Phase::Stopped if !state.is_switched_off() => Some(stopped("resource", state.word, "it is of no use")),
        Phase::Unknown => {
            let message = format!(
                "The resource shows the state {:?}, which zaffre does not know to be done. If it is, annotate this \
                 object with {READY_STATES}={}",
                state.word, state.word
            );
            Some(Problem::warning(Reason::UnknownState, message, Pace::Normal))
        }
        _ => None,
    }
}

/// The problem of `what`, which is in a stopped state, with what follows from that.
pub fn stopped(what: &str, state: &str, effect: &str) -> Problem {
    let message = format!("The {what} is {state}, so {effect} until someone starts or enables it in Azure");
    Problem::warning(Reason::ResourceStopped, message, Pace::Normal)
}
