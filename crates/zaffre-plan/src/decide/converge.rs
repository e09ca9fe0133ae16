//! The next step for a resource that should exist.

use jiff::Timestamp;
use serde_json::Value;
use zaffre_catalog::quirks::Phase;
use zaffre_model::{Desired, Intent, Memory, Origin, Pace, Policy, Problem, Purpose, Reason, Rules, Updates};

use super::{Write, arrival, change, following, inheritance, ownership, states, write};
use crate::compare;

/// Stands for a write that changes no field.
const ETAG: &str = "(only its ETag)";

/// Everything that a decision rests on.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    /// What is wanted.
    pub desired: &'a Desired,
    /// What Azure shows; none for a 404.
    pub live: Option<&'a Value>,
    /// What governs the resource.
    pub rules: &'a Rules,
    /// The present.
    pub now: Timestamp,
}

/// One step towards a resource that matches.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Nothing to do.
    Settled,
    /// It differs, or is missing, and is left so.
    Leave(Problem),
    /// Look again later.
    Wait(Problem),
    /// Send a PUT.
    Write(Box<Write>),
}

/// A step, and the memory as it stands before any write.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    /// What to do.
    pub step: Step,
    /// What to remember.
    pub memory: Memory,
}

/// Whether the spec has a change that Azure is not known to hold, so that a write is likely.
pub fn expects_write(desired: &Desired, memory: &Memory, rules: &Rules) -> bool {
    let is_confirmed = |intent: &Intent| {
        let digest = compare::fingerprint(&desired.maintained()).digest;
        intent.unsent.is_empty() && intent.fingerprint.digest == digest && memory.outcome.confirmed == Some(digest)
    };
    !rules.only_read() && !memory.intent.as_ref().is_some_and(is_confirmed)
}

/// Decides the next step. No operation of ours may still be running: that is polled, not decided.
pub fn converge(situation: Situation<'_>, mut memory: Memory) -> Decision {
    let step = if situation.rules.policy == Policy::Skip {
        (memory.outcome.failure, memory.outcome.in_flight) = (None, None);
        observe(situation)
    } else if let Some(lead) = &situation.rules.lead {
        following::follow(situation, lead, &mut memory)
    } else {
        manage(situation, &mut memory)
    };
    if step == Step::Settled && situation.rules.policy != Policy::Skip {
        memory.origin = memory.origin.max(Some(Origin::Adopted));
    }
    memory.outcome.held_since = None;
    Decision { step, memory }
}

fn observe(situation: Situation<'_>) -> Step {
    let id = &situation.desired.id;
    let state = match situation.live {
        Some(_) if states::of(situation).phase == Phase::Deleting => "is being deleted",
        Some(_) => return Step::Settled,
        None => "does not exist",
    };
    let message = format!("{id} {state} in Azure, and the reconcile policy is skip");
    Step::Leave(Problem::warning(Reason::AzureResourceNotFound, message, Pace::Normal))
}

fn manage(situation: Situation<'_>, memory: &mut Memory) -> Step {
    let Situation { desired, live, rules, .. } = situation;
    ownership::forget_if_remade(live, memory);
    let inherited = live.map(|live| inheritance::inherited(desired, live, memory.intent.as_ref())).unwrap_or_default();
    let desired = &*inheritance::sparing(desired, &inherited);
    let whole = ownership::marked(desired, live, rules);
    let was_updated = memory.outcome.in_flight.as_ref().is_some_and(|written| written.purpose == Purpose::Update);
    let is_rewrite_due = desired.is_rewritten && live.is_some() && !was_updated;
    let desired = &*desired.maintained();
    let situation = Situation { desired, ..situation };
    let fingerprint = compare::fingerprint(desired);
    let differences = live.filter(|_| desired.has_get).map(|live| compare::differences(&whole.maintained(), live));
    let differences = differences.unwrap_or_default();

    if let Err(problem) = arrival::read_back(situation, memory, &fingerprint, &differences) {
        return Step::Wait(problem);
    }
    if memory.intent.as_ref().is_some_and(|intent| intent.fingerprint.digest != fingerprint.digest) {
        (memory.outcome.failure, memory.outcome.repairs) = (None, None);
    }

    let mut change = match live {
        None => change::of_missing(situation, memory, fingerprint),
        Some(live) => {
            if let Some(refusal) = ownership::refuses_adoption(desired, live, memory, rules) {
                return Step::Wait(refusal);
            }
            ownership::note_origin(live, memory, rules);
            change::of_existing(situation, live, memory, fingerprint, &differences)
        }
    };
    change.intent.inherited = inherited;
    let owner = live.and_then(|live| ownership::rival(desired, live, rules));
    if owner.is_some() {
        // What no read can show is the owner's to send.
        change.paths.retain(|path| !change.intent.unsent.contains(path));
        change.intent.unsent.clear();
    }
    change.paths.extend(is_rewrite_due.then(|| ETAG.to_owned()));
    let state = states::of(situation);
    let has_failed = desired.updates != Updates::Nothing && state.phase == Phase::Failed;
    let needs_write = !change.paths.is_empty() || live.is_none() || has_failed;

    // A child's write makes its parent busy for a while, which is no news about a healthy parent.
    let was_healthy = memory.outcome.confirmed.as_ref() == Some(&change.intent.fingerprint.digest);
    if let Some(problem) = states::obstacle(state, needs_write, was_healthy, &mut memory.outcome, situation.now) {
        return Step::Wait(problem);
    }
    if !needs_write {
        if let Some(problem) = states::shortfall(state) {
            return Step::Wait(problem);
        }
        settle(memory, change.intent);
        return Step::Settled;
    }
    if let Some(owner) = owner {
        return Step::Leave(ownership::conflict(owner, &change.paths));
    }
    write::plan(situation, &whole, memory, change)
}

pub(super) fn settle(memory: &mut Memory, intent: Intent) {
    let outcome = &mut memory.outcome;
    outcome.confirmed = Some(intent.fingerprint.digest.clone());
    outcome.create_answered = intent.created;
    (outcome.failure, outcome.refused_precondition, outcome.has_create_failed) = (None, None, false);
    (outcome.parent_busy_since, outcome.successor) = (None, None);
    outcome.suspects.clear();
    memory.intent = Some(intent);
}
