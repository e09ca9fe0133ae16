//! What each answer to a write does to the memory.

use jiff::Timestamp;
use serde_json::Value;
use zaffre_catalog::quirks;
use zaffre_model::{
    Desired, Difference, Failure, Fingerprint, InFlight, Intent, Memory, Operation, Origin, Outcome, Purpose,
};

use super::Write;
use crate::compare;

/// Bounds what one resource adds to its status. Differences past it are written again, until the loop guard steps in.
const MOST_REMEMBERED: usize = 200;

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
        let shown = compare::differences(&desired.maintained(), answer);
        // A second write that reproduces a difference needs no help from its answer, so older suspects come first.
        let new: Vec<_> = shown.into_iter().filter(|seen| !outcome.suspects.contains(seen)).collect();
        outcome.suspects.extend(new);
        outcome.suspects.truncate(2 * MOST_REMEMBERED);
    }
    outcome.repairs.clone_from(&write.repairs);
    outcome.confirmed = None;
    let is_running = operation.is_some();
    let digest = (!is_partial).then(|| write.intent.fingerprint.digest.clone());
    outcome.in_flight = Some(InFlight { purpose: write.purpose, operation, since: now, digest });
    if !is_running {
        ended(memory, now);
    }
}

/// The write in flight has ended, and not badly as far as is known. A PUT is still to be read back.
pub fn ended(memory: &mut Memory, now: Timestamp) {
    let is_put = |written: &InFlight| matches!(written.purpose, Purpose::Create | Purpose::Update);
    let written = memory.outcome.in_flight.take().filter(is_put);
    if written.is_some() {
        memory.outcome.create_answered = memory.intent.as_ref().and_then(|intent| intent.created);
    }
    memory.outcome.in_flight = written.map(|written| InFlight { operation: None, since: now, ..written });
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
    outcome.create_answered = create_answered;
}

/// Learns from the first sight of a resource after a write of ours has succeeded.
pub(super) fn read_back(memory: &mut Memory, written: &InFlight, wanted: &Fingerprint, differences: &[Difference]) {
    let outcome = &mut memory.outcome;
    outcome.failure = None;
    let Some(digest) = &written.digest else { return };
    if let Some(intent) = memory.intent.as_mut().filter(|intent| intent.fingerprint.digest == *digest) {
        intent.unsent.clear();
    }
    // After an edit of the spec, the differences tell of the edit and not of the write.
    if wanted.digest != *digest {
        outcome.suspects.clear();
        return;
    }
    let is_known =
        |difference: &Difference| outcome.leftovers.contains(difference) || outcome.suspects.contains(difference);
    (outcome.leftovers, outcome.suspects) = differences.iter().take(MOST_REMEMBERED).cloned().partition(is_known);
}
