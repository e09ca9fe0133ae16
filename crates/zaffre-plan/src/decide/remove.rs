//! The next step for a resource that should be gone.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use zaffre_catalog::quirks;
use zaffre_model::names::setting;
use zaffre_model::{Intent, Memory, Outcome, Pace, Problem, Purpose, Reason, Removal, Rules};

use super::converge::VISIBLE_WITHIN;
use super::{busy, held, ownership};

/// ARM gives a provider 60 s, so a create whose answer was lost has shown itself by then.
const ANSWERED_WITHIN: SignedDuration = SignedDuration::from_secs(75);

/// One step towards removing a resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Deletion {
    /// It is gone, for good.
    Gone,
    /// It is not ours to delete, for this reason.
    Release(String),
    /// Look again later.
    Wait(Problem),
    /// Send a DELETE.
    Delete,
}

/// Decides the next step, under a policy that deletes. No operation of ours may still be running.
pub fn remove(removal: &Removal, live: Option<&Value>, memory: &Memory, rules: &Rules, now: Timestamp) -> Deletion {
    let Some(live) = live else {
        // A create that lands after we have let go would leave a resource that nobody owns.
        return if may_still_appear(memory, now) {
            let message = "Waiting to see whether a create that was sent a moment ago still takes effect";
            Deletion::Wait(Problem::info(Reason::Deleting, message))
        } else if removal.has_delete && may_be_hidden(removal, memory, now) {
            delete_unless_held(rules)
        } else {
            Deletion::Gone
        };
    };
    // A spec that sets the owner tag itself makes it a tag like any other.
    let is_set_by_spec = (memory.intent.as_ref())
        .is_some_and(|intent| intent.fingerprint.fields.iter().any(|path| ownership::is_owner_tag(path)));
    if let Some(owner) = ownership::other_installation(live, rules).filter(|_| !is_set_by_spec) {
        return Deletion::Release(format!("installation {owner:?} manages it"));
    }
    if let Some((name, value)) = &removal.only_if_tagged {
        if ownership::tag(live, name) != Some(value) {
            return Deletion::Release(format!("it lacks the tag {name}={value}"));
        }
    } else if !removal.is_known_as_ours && memory.intent.is_none() && !ownership::is_marked_as_ours(live, rules) {
        let was_refused = memory.outcome.failure.as_ref().is_some_and(|failure| failure.purpose == Purpose::Create);
        // A refused create can leave a failed husk, but not a working resource.
        if !rules.adopts || was_refused && !quirks::has_failed(live) {
            return Deletion::Release("zaffre neither created nor adopted it".to_owned());
        }
    }
    if !removal.has_delete {
        let message = format!(
            "Azure cannot delete a {} by itself. Delete its parent, or annotate this object with {}=detach-on-delete",
            removal.id.arm_type(),
            setting::RECONCILE_POLICY
        );
        return Deletion::Wait(Problem::warning(Reason::DeletionNotSupportedInAzure, message, Pace::Normal));
    }
    if let Some(state) = quirks::busy_state(&removal.id.arm_type(), live).filter(|state| !quirks::is_halted(state)) {
        return Deletion::Wait(busy(Reason::Deleting, state));
    }
    delete_unless_held(rules)
}

fn delete_unless_held(rules: &Rules) -> Deletion {
    match &rules.hold {
        Some(hold) => Deletion::Wait(held(hold, "delete the resource")),
        None => Deletion::Delete,
    }
}

/// Whether the create that `intent` tells of got no answer, and may yet take effect.
pub fn is_create_unanswered(intent: Option<&Intent>, outcome: &Outcome, now: Timestamp) -> bool {
    let sent = intent.and_then(|intent| intent.created);
    sent.is_some_and(|sent| outcome.create_answered != Some(sent) && now < sent + ANSWERED_WITHIN)
}

fn may_still_appear(memory: &Memory, now: Timestamp) -> bool {
    let outcome = &memory.outcome;
    let is_unseen = (outcome.in_flight.as_ref())
        .is_some_and(|written| written.purpose == Purpose::Create && now < written.since + VISIBLE_WITHIN);
    is_create_unanswered(memory.intent.as_ref(), outcome, now) || is_unseen
}

/// Where a create's own answer stood in for a read, reads may not have caught up yet. A DELETE is right either way.
fn may_be_hidden(removal: &Removal, memory: &Memory, now: Timestamp) -> bool {
    let created = memory.intent.as_ref().and_then(|intent| intent.created);
    created.is_some_and(|created| now < created + VISIBLE_WITHIN)
        && memory.outcome.confirmed.is_some()
        && quirks::answers_as_it_reads(&removal.id.arm_type())
}
