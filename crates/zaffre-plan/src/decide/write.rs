//! The PUT that a change calls for, unless a policy or a fight over its fields holds it back.

use std::borrow::Cow;

use serde_json::Value;
use zaffre_catalog::quirks::{self, Phase};
use zaffre_model::{Desired, Difference, Intent, Memory, Purpose, Reason, Repairs, Updates};

use super::change::Change;
use super::converge::settle;
use super::{Situation, Step, drift, held, list_paths, ownership, states};
use crate::compare::{self, Update};

/// What differs about a resource that matches, and on which an operation has failed.
const FAILED_STATE: &str = "properties.provisioningState";
/// Bounds what a write in flight adds to the status.
const MOST_MENDS: usize = 60;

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
    /// The differences that it is to mend.
    pub mends: Vec<Difference>,
    /// The fields that it sends back as Azure shows them.
    pub carried: Vec<String>,
    /// What Azure shows and the body takes away or leaves out.
    pub removes: Vec<String>,
    /// The edited fields that cannot be updated, and for which the resource is to be replaced instead.
    pub replaces_for: Vec<String>,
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
    /// Whether the secret values in the body are not known to be in place.
    pub fn has_new_secrets(&self) -> bool {
        let is_secret = |path: &String| [compare::WRITE_ONLY_FIELDS, super::change::SECRET_INPUTS].contains(&&**path);
        self.purpose == Purpose::Create || self.paths.iter().any(is_secret)
    }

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

/// `marked` is the whole body with the owner tag, and the situation has only the part that is kept up.
pub(super) fn plan(situation: Situation<'_>, marked: &Desired, memory: &mut Memory, change: Change) -> Step {
    let Situation { desired, live, rules, .. } = situation;
    let Change { paths, mut differences, intent, is_drift } = change;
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
    let repairs = match count_repetition(situation, memory, &paths, is_drift) {
        Ok(repairs) => repairs,
        Err(step) => return step,
    };

    // A resource whose create has failed needs its whole body again.
    let is_tags_only =
        desired.updates == Updates::Tags && live.is_some() && states::of(situation).phase != Phase::Failed;
    let sent = if is_tags_only { marked.maintained() } else { Cow::Borrowed(marked) };
    let only_tags = live.filter(|_| is_tags_only).map(|live| serde_json::json!({ "tags": live["tags"] }));
    let shown = only_tags.as_ref().or(live).filter(|_| desired.has_get);
    let carried_from = shown.or(memory.outcome.successor.as_ref().filter(|_| live.is_none()));
    let mut body = compare::compose(
        &sent,
        carried_from,
        Update { unsent: &intent.unsent, paths: &paths, omitted: &rules.omitted },
    );
    ownership::drop_stale_tag(&mut body, rules);
    if live.is_none() {
        for (pointer, value) in &marked.on_create.overrides {
            set(&mut body, pointer, value);
        }
    } else if memory.outcome.has_create_failed {
        compare::repeat_creation(&mut body, &sent);
    }
    differences.truncate(MOST_MENDS);
    Step::Write(Box::new(Write {
        purpose,
        is_tags_only,
        is_repair: is_drift,
        mends: differences,
        carried: carried_from.map(|_| compare::carried(&sent, &body)).unwrap_or_default(),
        removes: shown.map(|shown| compare::removals(&sent, &body, shown)).unwrap_or_default(),
        replaces_for: if is_drift { Vec::new() } else { edits_that_replace(situation, memory, &intent, &paths) },
        body,
        paths,
        intent,
        repairs,
    }))
}

/// Counts a write that repeats an earlier one. Fails once so many have been of no use that the next must wait.
fn count_repetition(
    situation: Situation<'_>,
    memory: &Memory,
    paths: &[String],
    is_drift: bool,
) -> Result<Option<Repairs>, Step> {
    let outcome = &memory.outcome;
    let shown = outcome.failure.as_ref().map(|failure| &failure.problem);
    let unmet = shown.filter(|problem| [Reason::EditNotApplied, Reason::OutcomeUnknown].contains(&problem.reason));
    if !is_drift && unmet.is_none() && !outcome.suspects.iter().any(|suspect| paths.contains(&suspect.path)) {
        return Ok(None);
    }
    match drift::allow_repair(outcome.repairs.as_ref(), paths, situation) {
        Ok(count) => Ok(Some(Repairs { paths: paths.to_vec(), count, last: situation.now })),
        Err(conflict) => Err(unmet.cloned().map_or(Step::Leave(conflict), Step::Wait)),
    }
}

/// Only an edit replaces a resource. Were it a value that Azure rewrites, the new resource would differ just the same.
fn edits_that_replace(situation: Situation<'_>, memory: &Memory, intent: &Intent, paths: &[String]) -> Vec<String> {
    let (digest, outcome) = (&intent.fingerprint.digest, &memory.outcome);
    let is_edited = memory.intent.as_ref().is_none_or(|old| old.fingerprint.digest != *digest)
        || outcome.confirmed.as_ref().is_some_and(|confirmed| confirmed != digest)
        || outcome.has_create_failed;
    let misfits = situation.live.filter(|_| is_edited).map(|live| misfits(situation.desired, live)).unwrap_or_default();
    misfits.into_iter().filter(|path| paths.contains(path)).collect()
}

/// The paths at which a resource differs from the spec in a way that only a new one can mend.
pub fn misfits(desired: &Desired, live: &Value) -> Vec<String> {
    let arm_type = desired.id.arm_type();
    if !desired.is_of_spec || !quirks::is_replaced(&arm_type) {
        return Vec::new();
    }
    compare::contradictions(desired, live).into_keys().filter(|path| quirks::is_replaced_for(&arm_type, path)).collect()
}

/// Whether the spec stands for the resource under its spare id, given what lies under the `own` one and under that.
pub fn lies_under_spare_id(desired: &Desired, own: Option<&Value>, spare: Option<&Value>) -> bool {
    spare.is_some_and(|spare| own.is_none_or(|own| misfits(desired, spare).len() < misfits(desired, own).len()))
}

fn set(body: &mut Value, pointer: &str, value: &Value) {
    if let Some((parent, key)) = pointer.rsplit_once('/')
        && let Some(Value::Object(parent)) = body.pointer_mut(parent)
    {
        parent.insert(key.to_owned(), value.clone());
    }
}
