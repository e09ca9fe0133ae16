//! What each answer to a write does to the memory.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::Value;
use zaffre_catalog::quirks;
use zaffre_model::{Desired, Failure, InFlight, Intent, Memory, Operation, Origin, Outcome, Purpose};

use super::Write;
use crate::compare;

/// Bounds what one resource adds to its status. Differences past it are written again, until the loop guard steps in.
pub(super) const MOST_REMEMBERED: usize = 200;

/// Azure has accepted a PUT. `answer` is its body, and `operation` what is still running.
pub fn accepted(
    memory: &mut Memory,
    desired: &Desired,
    write: &Write,
    answer: &Value,
    operation: Option<Operation>,
    now: Timestamp,
) {
    let is_partial = write.purpose == Purpose::Create && desired.on_create.is_partial;
    let outcome = &mut memory.outcome;
    if answer.get("id").is_some() && !is_partial && !write.is_tags_only {
        let desired = desired.maintained();
        let mut shown = compare::differences(&desired, answer);
        if shown.iter().any(|seen| write.mends.contains(seen)) {
            // An answer that still has the old value is no sign that Azure respells the new one.
            let contradictions = compare::contradictions(&desired, answer);
            shown.retain(|seen| !write.mends.contains(seen) || !contradictions.contains_key(&seen.path));
        }
        // A second write that reproduces a difference needs no help from its answer, so older suspects come first.
        let new: Vec<_> = shown.into_iter().filter(|seen| !outcome.suspects.contains(seen)).collect();
        outcome.suspects.extend(new);
        outcome.suspects.truncate(2 * MOST_REMEMBERED);
    }
    outcome.repairs.clone_from(&write.repairs);
    (outcome.confirmed, outcome.busy_since) = (None, None);
    let is_running = operation.is_some();
    let digest = (!is_partial).then(|| write.intent.fingerprint.digest.clone());
    let (mends, carried) = (write.mends.clone(), if is_running { write.carried.clone() } else { Vec::new() });
    outcome.in_flight = Some(InFlight { digest, mends, carried, ..InFlight::new(write.purpose, operation, now) });
    if !is_running {
        ended(memory, None, now);
    }
}

/// A rehearsal has taken a PUT as done, and has nothing to read back.
pub fn rehearsed(memory: &mut Memory, write: &Write) {
    super::converge::settle(memory, Intent { unsent: BTreeSet::new(), ..write.intent.clone() });
}

/// The write in flight has ended, and not badly as far as is known. A PUT is still to be read back.
///
/// `lost_because` says why its operation could not be followed to the end, if it could not.
pub fn ended(memory: &mut Memory, lost_because: Option<String>, now: Timestamp) {
    let is_put = |written: &InFlight| matches!(written.purpose, Purpose::Create | Purpose::Update);
    let written = memory.outcome.in_flight.take().filter(is_put);
    if written.is_some() {
        memory.outcome.create_answered = memory.intent.as_ref().and_then(|intent| intent.created);
    }
    memory.outcome.in_flight = written.map(|written| InFlight { operation: None, since: now, lost_because, ..written });
}

/// What a failed write is known to have done.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Nothing: it was refused, or never sent. Holds the intent from before it.
    None(Option<Intent>),
    /// Perhaps something, and it is over.
    Over,
    /// It may still be running.
    Unknown,
}

/// A write has failed.
pub fn failed(memory: &mut Memory, purpose: Purpose, failure: Option<Failure>, effect: Effect) {
    memory.outcome.in_flight = None;
    memory.outcome.failure = failure;
    match effect {
        // Whatever appears under this id later is not of our making.
        Effect::None(earlier) if purpose == Purpose::Create => {
            memory.origin = memory.origin.filter(|_| earlier.is_some());
            memory.intent = earlier;
        }
        Effect::Over if purpose == Purpose::Create => {
            memory.outcome.has_create_failed = true;
            memory.outcome.create_answered = memory.intent.as_ref().and_then(|intent| intent.created);
        }
        _ => {}
    }
}

/// The memory of a resource to which the operator before zaffre has written this very body. None if that write has failed.
pub fn inherit(desired: &Desired, live: &Value) -> Option<Memory> {
    let desired = desired.maintained();
    let fingerprint = compare::fingerprint(&desired);
    let mut leftovers = if desired.has_get { compare::differences(&desired, live) } else { Vec::new() };
    leftovers.truncate(MOST_REMEMBERED);
    let outcome = Outcome { confirmed: Some(fingerprint.digest.clone()), leftovers, ..Outcome::default() };
    let intent = Intent::new(fingerprint);
    (!quirks::has_failed(live)).then_some(Memory { intent: Some(intent), outcome, origin: Some(Origin::Made) })
}

/// The resource is gone, and nothing that was sent can bring it back.
pub fn deleted(memory: &mut Memory) {
    memory.origin = None;
    let create_answered = memory.intent.as_ref().and_then(|intent| intent.created);
    let outcome = &mut memory.outcome;
    (outcome.confirmed, outcome.in_flight, outcome.held_since) = (None, None, None);
    (outcome.create_answered, outcome.busy_since) = (create_answered, None);
}
