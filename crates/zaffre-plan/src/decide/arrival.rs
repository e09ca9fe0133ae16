//! Whether a write has arrived, judged at the first sights of its resource. An end that is not known is no success.

use jiff::SignedDuration;
use serde_json::Value;
use zaffre_catalog::quirks::Phase;
use zaffre_model::names::setting::IGNORE_FIELDS;
use zaffre_model::{Difference, Failure, Fingerprint, InFlight, Memory, Pace, Problem, Purpose, Reason};

use super::aftermath::MOST_REMEMBERED;
use super::change::SECRET_INPUTS;
use super::states::LONGEST_OPERATION;
use super::{Situation, advice, busy, list_paths, reconciling, states};
use crate::compare::{self, Contradiction, WRITE_ONLY_FIELDS};

/// How long a resource may stay invisible after its write has succeeded, before it counts as deleted.
pub(super) const VISIBLE_WITHIN: SignedDuration = SignedDuration::from_secs(60);
/// How long reads may go on showing what a write has replaced.
const CURRENT_WITHIN: SignedDuration = SignedDuration::from_secs(10);

/// Learns from the sight of a resource after a write of ours has ended. Fails with a wait, or with the write's failure.
pub(super) fn read_back(
    situation: Situation<'_>,
    memory: &mut Memory,
    wanted: &Fingerprint,
    differences: &[Difference],
) -> Result<(), Problem> {
    let Some(written) = memory.outcome.in_flight.take() else { return Ok(()) };
    let (state, age) = (states::of(situation), situation.now.duration_since(written.since));
    let failure = match situation.live {
        None if age < VISIBLE_WITHIN => {
            return Err(wait(
                memory,
                written,
                reconciling("Azure has accepted the resource, and does not show it yet"),
            ));
        }
        None => return Ok(()),
        Some(_) if state.phase.is_at_work() && age < LONGEST_OPERATION => {
            return Err(wait(memory, written, busy(Reason::Reconciling, state.word)));
        }
        Some(_) if state.phase.is_at_work() => {
            memory.outcome.busy_since = Some(written.since);
            return Ok(());
        }
        Some(_) if state.phase == Phase::Failed => {
            memory.outcome.has_create_failed |= written.purpose == Purpose::Create;
            let message = format!("Azure accepted the write, and now shows the resource as {}", state.word);
            Problem::warning(Reason::ProvisioningFailed, message, Pace::Normal)
        }
        Some(live) => {
            let sight = Sight { situation, live, written: &written, differences };
            // Entra takes as long to show an edit as to show a new object.
            let is_current = age >= if sight.is_of_principal() { VISIBLE_WITHIN } else { CURRENT_WITHIN };
            if !is_current && sight.may_predate_write(memory, wanted) {
                return Err(wait(memory, written, reconciling("Entra may not show the last write yet")));
            }
            match sight.learn(memory, wanted, is_current) {
                None => return Ok(()),
                Some(failure) if is_current => failure,
                Some(_) => return Err(wait(memory, written, reconciling("Azure does not show the last write yet"))),
            }
        }
    };
    memory.outcome.failure = Some(Failure { purpose: written.purpose, problem: failure.clone() });
    Err(failure)
}

fn wait(memory: &mut Memory, written: InFlight, problem: Problem) -> Problem {
    memory.outcome.in_flight = Some(written);
    problem
}

/// A resource at rest after a write.
struct Sight<'a> {
    situation: Situation<'a>,
    live: &'a Value,
    written: &'a InFlight,
    differences: &'a [Difference],
}

impl Sight<'_> {
    /// Neither a database nor Entra respells a value, so no difference there may ever pass for a leftover.
    fn is_of_principal(&self) -> bool {
        zaffre_model::Principal::of(&self.situation.desired.id).is_some()
    }

    /// Entra gives no ETag and no state, so only a field that the write has changed can date a read. None does once the
    /// spec has been edited again, or while a field that was taken back still shows.
    fn may_predate_write(&self, memory: &Memory, wanted: &Fingerprint) -> bool {
        let mut unsent = memory.intent.iter().flat_map(|intent| &intent.unsent);
        zaffre_model::Principal::of(&self.situation.desired.id).is_some_and(|it| !it.is_user())
            && self.written.purpose == Purpose::Update
            && (self.written.digest.as_ref().is_some_and(|digest| *digest != wanted.digest)
                || unsent.any(|path| compare::is_shown(path, self.live)))
    }

    /// Gives the failure, if the write is not known to have arrived. A read that `is_current` can no longer be stale.
    fn learn(&self, memory: &mut Memory, wanted: &Fingerprint, is_current: bool) -> Option<Problem> {
        let Some(digest) = &self.written.digest else {
            memory.outcome.failure = None;
            return None;
        };
        // After an edit of the spec, the differences tell of the edit and not of the write.
        let is_of_this_spec = wanted.digest == *digest;
        let unapplied = if is_of_this_spec { self.unapplied(memory) } else { Vec::new() };
        let doubt = self
            .written
            .lost_because
            .as_ref()
            .filter(|_| !is_of_this_spec || !unapplied.is_empty() || !self.shows_success(memory, is_current));
        if let Some(cause) = doubt {
            let message = format!(
                "zaffre cannot tell how its last write ended, since {cause}, and Azure does not show it. The write is sent again"
            );
            return is_of_this_spec.then(|| Problem::warning(Reason::OutcomeUnknown, message, Pace::Slow));
        }
        if !unapplied.is_empty() {
            memory.outcome.suspects.retain(|suspect| !unapplied.contains(&suspect.path));
            return Some(self.not_applied(&unapplied));
        }
        if let Some(intent) = memory.intent.as_mut().filter(|intent| intent.fingerprint.digest == *digest) {
            intent.unsent.clear();
        }
        let outcome = &mut memory.outcome;
        outcome.failure = None;
        if is_of_this_spec {
            let is_known = |seen: &Difference| outcome.leftovers.contains(seen) || outcome.suspects.contains(seen);
            (outcome.leftovers, outcome.suspects) =
                self.differences.iter().take(MOST_REMEMBERED).cloned().partition(is_known);
        } else {
            outcome.suspects.clear();
        }
        None
    }

    /// The paths at which Azure shows a value that is no respelling of the one that was sent.
    fn unapplied(&self, memory: &Memory) -> Vec<String> {
        if self.is_of_principal() {
            return self.differences.iter().map(|seen| seen.path.clone()).collect();
        }
        let new: Vec<_> = self.differences.iter().filter(|seen| !memory.outcome.leftovers.contains(seen)).collect();
        if new.is_empty() {
            return Vec::new();
        }
        let contradictions = compare::contradictions(self.situation.desired, self.live);
        let unsent = memory.intent.iter().flat_map(|intent| &intent.unsent);
        let is_unapplied = |seen: &&Difference| match contradictions.get(&seen.path) {
            Some(Contradiction::Certain) => true,
            Some(Contradiction::Likely) => self.written.mends.contains(seen),
            // An item that the spec has stopped listing is still there.
            None => self.written.mends.contains(seen) && unsent.clone().any(|gone| is_of_item(gone, &seen.path)),
        };
        new.into_iter().filter(is_unapplied).map(|seen| seen.path.clone()).collect()
    }

    /// Whether the resource itself proves that a write whose operation could not be followed has succeeded.
    fn shows_success(&self, memory: &Memory, is_current: bool) -> bool {
        let Self { written, live, differences, .. } = *self;
        let is_mended = |old: &Difference| differences.iter().all(|seen| seen.path != old.path);
        if written.purpose == Purpose::Create || written.mends.iter().any(is_mended) {
            return true;
        }
        let mut unsent = memory.intent.iter().flat_map(|intent| &intent.unsent);
        let is_hidden = |path: &String| [WRITE_ONLY_FIELDS, SECRET_INPUTS].contains(&path.as_str());
        // A failed update leaves many types as they were, so their state vouches for no password.
        let shows_state = is_current && live["properties"]["provisioningState"].is_string();
        let is_unproven = |path: &String| is_hidden(path) || !shows_state && compare::is_shown(path, live);
        !unsent.any(is_unproven)
            && (shows_state || differences.iter().all(|seen| memory.outcome.leftovers.contains(seen)))
    }

    fn not_applied(&self, paths: &[String]) -> Problem {
        let desired = self.situation.desired;
        let way_on = advice::on_fixed_fields(&desired.id.arm_type(), paths.iter()).unwrap_or_else(|| {
            let or_ignore =
                if desired.is_of_spec { format!(", or list the field in {IGNORE_FIELDS}") } else { String::new() };
            format!(
                "Azure may ignore the value, or something may set it back. Change the spec to match Azure{or_ignore}"
            )
        });
        let message =
            format!("Azure accepted the write, and does not show the spec's value for {}. {way_on}", list_paths(paths));
        Problem::warning(Reason::EditNotApplied, message, Pace::Slowest)
    }
}

/// Whether the unseen change `gone` is that of the item, or of an item of the list, at which there is a difference.
fn is_of_item(gone: &str, differs: &str) -> bool {
    gone.strip_prefix(differs).is_some_and(|rest| {
        gone.ends_with(']') && (rest.is_empty() || rest.starts_with('[') && rest.matches(']').count() == 1)
    })
}
