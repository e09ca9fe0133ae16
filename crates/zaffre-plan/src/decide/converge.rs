//! The next step for a resource that should exist.

use std::borrow::Cow;
use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use zaffre_catalog::quirks;
use zaffre_model::{
    Desired, Difference, Failure, Fingerprint, Intent, Memory, Origin, Outcome, Pace, Policy, Problem, Purpose, Reason,
    Repairs, Rules, Updates,
};

use super::{aftermath, busy, drift, following, held, inheritance, list_paths, ownership, reconciling};
use crate::compare;

/// How long a resource may stay invisible after its write has succeeded, before it counts as deleted.
pub(super) const VISIBLE_WITHIN: SignedDuration = SignedDuration::from_secs(60);
/// Stands for the whole resource in a list of paths.
const WHOLE_RESOURCE: &str = "(the resource itself, which was deleted)";
/// Stands for the secret values of an adopted resource, which no read can check.
const SECRET_INPUTS: &str = "(secret inputs)";
/// What differs about a resource that matches, and on which an operation has failed.
const FAILED_STATE: &str = "properties.provisioningState";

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
    Write(Write),
}

/// A PUT to send.
#[derive(Clone, PartialEq)]
pub struct Write {
    /// `Create` or `Update`.
    pub purpose: Purpose,
    /// The body, secret values included.
    pub body: Value,
    /// The body holds only tags, which go through the Tags API.
    pub is_tags_only: bool,
    /// What differs.
    pub paths: Vec<String>,
    /// Whether it undoes a change that was made outside.
    pub is_repair: bool,
    /// To be stored before it is sent.
    pub intent: Intent,
    /// To be remembered once Azure accepts it.
    pub repairs: Option<Repairs>,
}

impl std::fmt::Debug for Write {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Write")
            .field("purpose", &self.purpose)
            .field("paths", &self.paths)
            .finish_non_exhaustive()
    }
}

impl Write {
    /// What it does, for a message.
    pub fn summary(&self) -> String {
        summary(self.purpose, &self.paths)
    }
}

fn summary(purpose: Purpose, paths: &[String]) -> String {
    match (purpose, paths) {
        (Purpose::Create, _) => "create the resource".to_owned(),
        (_, []) => "write the resource again, since its last operation failed".to_owned(),
        _ => format!("update {}", list_paths(paths)),
    }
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
    if situation.live.is_some() {
        return Step::Settled;
    }
    let message = format!("{} does not exist in Azure, and the reconcile policy is skip", situation.desired.id);
    Step::Leave(Problem::warning(Reason::AzureResourceNotFound, message, Pace::Normal))
}

fn manage(situation: Situation<'_>, memory: &mut Memory) -> Step {
    let Situation { desired, live, rules, now } = situation;
    let inherited = live.map(|live| inheritance::inherited(desired, live, memory.intent.as_ref())).unwrap_or_default();
    let desired = &*inheritance::sparing(desired, &inherited);
    let whole = ownership::marked(desired, live, rules);
    let was_updated = memory.outcome.in_flight.as_ref().is_some_and(|written| written.purpose == Purpose::Update);
    let is_rewrite_due = desired.is_rewritten && live.is_some() && !was_updated;
    let desired = &*desired.maintained();
    let fingerprint = compare::fingerprint(desired);
    let differences = live.filter(|_| desired.has_get).map(|live| compare::differences(&whole.maintained(), live));
    let differences = differences.unwrap_or_default();
    let busy_state = live.and_then(|live| quirks::busy_state(&desired.id.arm_type(), live));

    if let Some(written) = memory.outcome.in_flight.take() {
        let wait = match (live, busy_state) {
            (None, _) if now < written.since + VISIBLE_WITHIN => {
                Some(reconciling("Azure has accepted the resource, and does not show it yet"))
            }
            (_, Some(state)) => Some(busy(Reason::Reconciling, state)),
            _ => None,
        };
        if let Some(problem) = wait {
            memory.outcome.in_flight = Some(written);
            return Step::Wait(problem);
        }
        if live.is_some_and(quirks::has_failed) {
            let message = "Azure accepted the write, and now shows the resource as failed";
            let problem = Problem::warning(Reason::ProvisioningFailed, message, Pace::Normal);
            memory.outcome.failure = Some(Failure { purpose: written.purpose, problem: problem.clone() });
            return Step::Wait(problem);
        }
        if live.is_some() {
            aftermath::read_back(memory, &written, &fingerprint, &differences);
        }
    }
    if memory.intent.as_ref().is_some_and(|intent| intent.fingerprint.digest != fingerprint.digest) {
        (memory.outcome.failure, memory.outcome.repairs) = (None, None);
    }
    let mut change = match live {
        None => missing(Situation { desired, ..situation }, memory, fingerprint),
        Some(live) => {
            if let Some(refusal) = ownership::refuses_adoption(desired, live, memory, rules) {
                return Step::Wait(refusal);
            }
            ownership::note_origin(live, memory, rules);
            existing(Situation { desired, ..situation }, live, memory, fingerprint, &differences)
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
    let has_failed = |live| desired.updates != Updates::Nothing && quirks::has_failed(live);
    let needs_write = !change.paths.is_empty() || live.is_none_or(has_failed);
    if let Some(state) = busy_state {
        // A child's write makes its parent busy for a while, which is no news about a healthy parent.
        let was_healthy = memory.outcome.confirmed.as_ref() == Some(&change.intent.fingerprint.digest);
        if needs_write || !was_healthy || state.eq_ignore_ascii_case("Deleting") {
            return Step::Wait(busy(Reason::Reconciling, state));
        }
    }
    if !needs_write {
        settle(memory, change.intent);
        return Step::Settled;
    }
    if let Some(owner) = owner {
        return Step::Leave(ownership::conflict(owner, &change.paths));
    }
    write(situation, &whole, memory, change)
}

/// How Azure differs from the spec.
struct Change {
    paths: Vec<String>,
    intent: Intent,
    /// The spec is as it was when Azure last matched it.
    is_drift: bool,
}

fn missing(situation: Situation<'_>, memory: &Memory, fingerprint: Fingerprint) -> Change {
    let is_drift = memory.outcome.confirmed.as_ref() == Some(&fingerprint.digest);
    let paths = if is_drift { vec![WHOLE_RESOURCE.to_owned()] } else { Vec::new() };
    // This create carries everything, but what appears may be the work of an earlier one.
    let unsent =
        memory.intent.as_ref().map(|old| unsent_since(old, &fingerprint, situation.desired)).unwrap_or_default();
    Change { paths, intent: Intent { unsent, created: Some(situation.now), ..Intent::new(fingerprint) }, is_drift }
}

fn unsent_since(old: &Intent, new: &Fingerprint, desired: &Desired) -> BTreeSet<String> {
    let mut unsent = compare::unseen_changes(&old.fingerprint, new, desired);
    unsent.extend(old.unsent.difference(&new.fields).cloned());
    unsent.retain(|path| !compare::is_spared_child(path, desired));
    // What an earlier, whole write has set is not taken back by keeping up only the tags from now on.
    unsent.retain(|path| desired.updates != Updates::Tags || path.starts_with("tags"));
    unsent
}

fn existing(
    situation: Situation<'_>,
    live: &Value,
    memory: &mut Memory,
    fingerprint: Fingerprint,
    differences: &[Difference],
) -> Change {
    let Situation { desired, rules, .. } = situation;
    let outcome = &mut memory.outcome;
    // One that someone else has moved is kept, since the repair will bring it back.
    outcome.leftovers.retain(|old| differences.iter().any(|new| new.path == old.path && new.sent == old.sent));
    let visible = differences.iter().filter(|difference| !outcome.leftovers.contains(difference));
    let mut paths: BTreeSet<_> = visible.map(|difference| difference.path.clone()).collect();
    let shows_failure_of_another = !rules.repairs_drift && outcome.failure.is_none() && quirks::has_failed(live);
    let has_visible_change = shows_failure_of_another || paths.iter().any(|path| !ownership::is_owner_tag(path));
    let is_confirmed = outcome.confirmed.as_ref() == Some(&fingerprint.digest);

    let mut unsent = BTreeSet::new();
    let is_drift = if let Some(old) = &memory.intent {
        unsent = unsent_since(old, &fingerprint, desired);
        let is_idle = quirks::busy_state(&desired.id.arm_type(), live).is_none();
        if is_confirmed && desired.has_get && is_idle {
            // An edit that Azure refused was undone, and what never arrived need not be taken back.
            unsent.retain(|change| compare::may_be_in_azure(change, &old.fingerprint, live));
        }
        let was_met = is_confirmed || is_lost(outcome);
        old.fingerprint.digest == fingerprint.digest && unsent.is_empty() && was_met
    } else {
        // Whoever asks only to be told of drift does not expect an adoption to overwrite either.
        let is_drift = !rules.repairs_drift;
        let holds_secrets = desired.secrets.fields.is_empty() || rules.is_imported || is_confirmed;
        if !(holds_secrets || is_drift && has_visible_change) {
            unsent.insert(SECRET_INPUTS.to_owned());
        }
        is_drift
    };
    paths.extend(unsent.iter().cloned());
    paths.extend(ownership::stale_tag(live, rules).filter(|_| desired.updates != Updates::Nothing));
    let created = memory.intent.as_ref().and_then(|intent| intent.created);
    Change {
        paths: paths.into_iter().collect(),
        intent: Intent { unsent, created, ..Intent::new(fingerprint) },
        is_drift: is_drift && has_visible_change,
    }
}

/// Whether there is no trace of any write, as after a restore from a backup.
fn is_lost(outcome: &Outcome) -> bool {
    *outcome == Outcome::default()
}

pub(super) fn settle(memory: &mut Memory, intent: Intent) {
    let outcome = &mut memory.outcome;
    outcome.confirmed = Some(intent.fingerprint.digest.clone());
    outcome.create_answered = intent.created;
    outcome.failure = None;
    outcome.suspects.clear();
    memory.intent = Some(intent);
}

fn write(situation: Situation<'_>, marked: &Desired, memory: &mut Memory, change: Change) -> Step {
    let Situation { desired, live, rules, now } = situation;
    let Change { paths, intent, is_drift } = change;
    let purpose = if live.is_some() { Purpose::Update } else { Purpose::Create };
    if is_drift && !rules.repairs_drift {
        if memory.intent.is_none() {
            // Adopted as it is, so that the next edit of the spec counts as a change and not as drift.
            settle(memory, intent);
        }
        let paths = if paths.is_empty() { vec![FAILED_STATE.to_owned()] } else { paths };
        return Step::Leave(drift::report(&paths, live));
    }
    if let Some(hold) = &rules.hold {
        return Step::Leave(held(hold, &summary(purpose, &paths)));
    }
    let repeats_a_write = is_drift || memory.outcome.suspects.iter().any(|suspect| paths.contains(&suspect.path));
    let mut repairs = None;
    if repeats_a_write {
        match drift::allow_repair(memory.outcome.repairs.as_ref(), &paths, situation) {
            Ok(count) => repairs = Some(Repairs { paths: paths.clone(), count, last: now }),
            Err(conflict) => return Step::Leave(conflict),
        }
    }
    // A resource whose create has failed needs its whole body again.
    let is_tags_only = desired.updates == Updates::Tags && live.is_some_and(|live| !quirks::has_failed(live));
    let sent = if is_tags_only { marked.maintained() } else { Cow::Borrowed(marked) };
    let mut body = compare::compose(&sent, live, &intent.unsent);
    ownership::drop_stale_tag(&mut body, rules);
    if live.is_none() {
        for (pointer, value) in &desired.on_create.overrides {
            set(&mut body, pointer, value);
        }
    }
    Step::Write(Write { purpose, body, is_tags_only, paths, is_repair: is_drift, intent, repairs })
}

fn set(body: &mut Value, pointer: &str, value: &Value) {
    if let Some((parent, key)) = pointer.rsplit_once('/')
        && let Some(Value::Object(parent)) = body.pointer_mut(parent)
    {
        parent.insert(key.to_owned(), value.clone());
    }
}
