//! How Azure differs from the spec, and whether that is an edit of the spec or a change made outside.

use std::collections::BTreeSet;

use serde_json::Value;
use zaffre_model::{Desired, Difference, Fingerprint, Intent, Memory, Outcome, Updates};

use super::{Situation, ownership, states};
use crate::compare::{self, WRITE_ONLY_FIELDS};

/// Stands for the whole resource in a list of paths.
const WHOLE_RESOURCE: &str = "(the resource itself, which was deleted)";
/// Stands for the secret values of an adopted resource, which no read can check.
pub(super) const SECRET_INPUTS: &str = "(secret inputs)";

/// How Azure differs from the spec.
pub(super) struct Change {
    pub paths: Vec<String>,
    /// Those of the differences that Azure is not known to show after any write.
    pub differences: Vec<Difference>,
    pub intent: Intent,
    /// The spec is as it was when Azure last matched it.
    pub is_drift: bool,
}

fn next_intent(memory: &Memory, fingerprint: Fingerprint, unsent: BTreeSet<String>) -> Intent {
    let (created, was_replaced) = memory.intent.as_ref().map_or((None, false), |old| (old.created, old.was_replaced));
    Intent { unsent, created, was_replaced, ..Intent::new(fingerprint) }
}

pub(super) fn of_missing(situation: Situation<'_>, memory: &Memory, fingerprint: Fingerprint) -> Change {
    let is_drift = memory.outcome.confirmed.as_ref() == Some(&fingerprint.digest);
    let paths = if is_drift { vec![WHOLE_RESOURCE.to_owned()] } else { Vec::new() };
    // This create carries everything, but what appears may be the work of an earlier one.
    let unsent = memory.intent.as_ref().map(|old| unsent_since(old, &fingerprint, situation.desired, &Value::Null));
    let intent =
        Intent { created: Some(situation.now), ..next_intent(memory, fingerprint, unsent.unwrap_or_default()) };
    Change { paths, differences: Vec::new(), intent, is_drift }
}

fn unsent_since(old: &Intent, new: &Fingerprint, desired: &Desired, live: &Value) -> BTreeSet<String> {
    let mut unsent = compare::unseen_changes(&old.fingerprint, new, desired, live);
    let is_set_again = |path: &String| new.fields.contains(path) && !old.fingerprint.fields.contains(path);
    unsent.extend(old.unsent.iter().filter(|path| !is_set_again(path)).cloned());
    unsent.retain(|path| !compare::is_spared_child(path, desired));
    // What an earlier, whole write has set is not taken back by keeping up only the tags from now on.
    unsent.retain(|path| desired.updates != Updates::Tags || path.starts_with("tags"));
    unsent
}

pub(super) fn of_existing(
    situation: Situation<'_>,
    live: &Value,
    memory: &mut Memory,
    fingerprint: Fingerprint,
    differences: &[Difference],
) -> Change {
    let Situation { desired, rules, .. } = situation;
    let (outcome, phase) = (&mut memory.outcome, states::of(situation).phase);
    // One that someone else has moved is kept, since the repair will bring it back.
    outcome.leftovers.retain(|old| differences.iter().any(|new| new.path == old.path && new.sent == old.sent));
    let visible = differences.iter().filter(|difference| !outcome.leftovers.contains(difference));
    let mut paths: BTreeSet<_> = visible.clone().map(|difference| difference.path.clone()).collect();
    let differences = visible.filter(|difference| !outcome.suspects.contains(difference)).cloned().collect();
    let has_failed = phase == zaffre_catalog::quirks::Phase::Failed;
    let shows_failure_of_another = !rules.repairs_drift && outcome.failure.is_none() && has_failed;
    let has_visible_change = shows_failure_of_another || paths.iter().any(|path| !ownership::is_owner_tag(path));

    let is_confirmed = outcome.confirmed.as_ref() == Some(&fingerprint.digest);
    let mut unsent = BTreeSet::new();
    let is_drift = if let Some(old) = &memory.intent {
        unsent = unsent_since(old, &fingerprint, desired, live);
        if is_confirmed && desired.has_get && !phase.is_at_work() {
            // An edit that Azure refused was undone, and what never arrived need not be taken back.
            unsent.retain(|change| compare::may_be_in_azure(change, &old.fingerprint, live));
        }
        let was_met = is_confirmed || is_lost(outcome);
        old.fingerprint.digest == fingerprint.digest && unsent.is_empty() && was_met
    } else {
        // Whoever asks only to be told of drift does not expect an adoption to overwrite either.
        let is_drift = !rules.repairs_drift && !ownership::came_with_own_parent(desired, rules);
        let is_vouched_for = rules.is_imported || is_confirmed;
        unsent.extend(unverifiable(desired, live).filter(|_| !(is_vouched_for || is_drift && has_visible_change)));
        is_drift
    };
    paths.extend(unsent.iter().cloned());
    let can_lose_tag = desired.updates != Updates::Nothing && zaffre_model::Principal::of(&desired.id).is_none();
    paths.extend(ownership::stale_tag(live, rules).filter(|_| can_lose_tag));
    Change {
        paths: paths.into_iter().collect(),
        differences,
        intent: next_intent(memory, fingerprint, unsent),
        is_drift: is_drift && has_visible_change,
    }
}

/// What stands for the values of a resource that is being adopted which no read can check, if it has any.
fn unverifiable(desired: &Desired, live: &Value) -> Option<String> {
    if !desired.secrets.fields.is_empty() {
        return Some(SECRET_INPUTS.to_owned());
    }
    (desired.is_of_spec && !compare::unverifiable(desired, live).is_empty()).then(|| WRITE_ONLY_FIELDS.to_owned())
}

/// Whether there is no trace of any write, as after a restore from a backup.
fn is_lost(outcome: &Outcome) -> bool {
    *outcome
        == Outcome {
            busy_since: outcome.busy_since,
            parent_busy_since: outcome.parent_busy_since,
            ..Outcome::default()
        }
}
