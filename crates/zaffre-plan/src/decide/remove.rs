//! The next step for a resource that should be gone. Whether it may go at all is for the guard to say.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use zaffre_catalog::quirks::{self, Phase};
use zaffre_model::names::setting;
use zaffre_model::{Intent, Memory, Outcome, Pace, Problem, Purpose, Reason, Removal, Rules};

use super::arrival::VISIBLE_WITHIN;
use super::{busy, held};

/// ARM gives a provider 60 s, so a create whose answer was lost has at least begun by then.
const ANSWERED_WITHIN: SignedDuration = SignedDuration::from_secs(75);

/// How long a DELETE waits for an operation that the resource shows. Azure refuses it if that is still running.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(15);

/// What a 404 means for a deletion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Absence {
    /// Nothing speaks against it.
    Certain,
    /// A create of ours may still be on its way to the provider.
    Early(Problem),
    /// The read may be stale, or a create may be running unseen. A DELETE settles it, since Azure refuses that meanwhile.
    Doubtful,
}

/// Weighs a 404. No operation of ours may still be running.
pub fn weigh_absence(removal: &Removal, memory: &Memory, now: Timestamp) -> Absence {
    let (intent, outcome) = (memory.intent.as_ref(), &memory.outcome);
    let unseen = outcome.in_flight.as_ref().filter(|written| written.purpose == Purpose::Create);
    if is_create_unanswered(intent, outcome, now) || unseen.is_some_and(|written| now < written.since + VISIBLE_WITHIN)
    {
        let message = "Waiting to see whether a create that was sent a moment ago still takes effect";
        return Absence::Early(Problem::info(Reason::Deleting, message));
    }
    let may_exist = memory.is_known_to_exist() || unseen.is_some() || unanswered_create(intent, outcome).is_some();
    if may_exist && removal.has_delete { Absence::Doubtful } else { Absence::Certain }
}

/// What keeps a DELETE that is allowed from being sent now. `live` is none for a 404 that is in doubt.
pub fn hindrance(
    removal: &Removal,
    live: Option<&Value>,
    outcome: &mut Outcome,
    rules: &Rules,
    now: Timestamp,
) -> Option<Problem> {
    if !removal.has_delete {
        let message = format!(
            "Azure cannot delete a {} by itself. Delete its parent, or annotate this object with {}=detach-on-delete",
            removal.id.arm_type(),
            setting::RECONCILE_POLICY
        );
        return Some(Problem::warning(Reason::DeletionNotSupportedInAzure, message, Pace::Normal));
    }
    let state = quirks::state(&removal.id.arm_type(), live.unwrap_or(&Value::Null));
    // A deletion that has failed can leave its state behind for good.
    let has_failed = outcome.failure.as_ref().is_some_and(|failure| failure.purpose == Purpose::Delete);
    let is_at_work = state.phase.is_at_work() && !(has_failed && state.phase == Phase::Deleting);
    outcome.busy_since = is_at_work.then(|| outcome.busy_since.unwrap_or(now));
    let is_awaited = outcome.busy_since.is_some_and(|since| now < since + LONGEST_WAIT);
    let at_work = is_awaited.then(|| busy(Reason::Deleting, state.word));
    at_work.or_else(|| Some(held(rules.hold.as_ref()?, "delete the resource")))
}

/// When the create that `intent` tells of was sent, if its end is not known.
fn unanswered_create(intent: Option<&Intent>, outcome: &Outcome) -> Option<Timestamp> {
    intent?.created.filter(|sent| outcome.create_answered != Some(*sent))
}

/// Whether the create that `intent` tells of got no answer, and may not even have begun yet.
pub fn is_create_unanswered(intent: Option<&Intent>, outcome: &Outcome, now: Timestamp) -> bool {
    unanswered_create(intent, outcome).is_some_and(|sent| now < sent + ANSWERED_WITHIN)
}
