//! The policy `deletion-delay`, which leaves time to notice a mistake.

use std::time::Duration;

use jiff::Timestamp;
use zaffre_model::names::setting::DELETION_DELAY;
use zaffre_model::{Pace, Policy, Problem, Reason};

use super::title::is_replaceable;
use super::{Case, Ruling, Step, Toll, listed, way_back};
use crate::Claim;

fn end_of(since: Timestamp, delay: Duration) -> Timestamp {
    since.checked_add(delay).unwrap_or(Timestamp::MAX)
}

/// The wait of a deletion of `what`, unless its delay has run out.
pub(crate) fn delayed(what: &str, since: Timestamp, delay: Duration, now: Timestamp) -> Option<(Problem, Timestamp)> {
    let end = end_of(since, delay);
    let message = format!(
        "{DELETION_DELAY} holds the deletion of {what} back until {end:.0}. To go on now, set that annotation to off \
         where it stands; {}",
        way_back()
    );
    (now < end).then(|| (Problem::warning(Reason::DeletionDelayed, message, Pace::Fast), end))
}

/// A resource that lies in another one keeps its own delay, so the longest counts.
pub(super) fn check(case: &Case, toll: &Toll) -> Step {
    let asked = case.record.deletion.as_ref().map(|deletion| deletion.since);
    let since = asked.or(case.memory.outcome.held_since).unwrap_or(case.now);
    let own = case.controls.deletion_delay.filter(|_| !toll.is_empty());
    let named = || listed(&toll.iter().map(ToString::to_string).collect::<Vec<_>>());
    let own = own.and_then(|delay| delayed(&named(), since, delay, case.now));
    let below = case.vicinity.below.iter().filter(|claim| !claim.is_use() && !is_replaceable(&claim.id));
    let of_below = below.filter_map(|claim| {
        let (what, delay) = (format!("{} of {}", claim.id, claim.record.key), claim.controls.as_ref()?.deletion_delay?);
        delayed(&what, claim.deleted.map_or(since, |own| own.min(since)), delay, case.now)
    });
    // Keeping the resource above after all must find this one still there.
    let is_sheltering = |claim: &&Claim| {
        !toll.is_empty()
            && claim.record.key.namespace == case.record.key.namespace
            && claim.policy() == Some(Policy::Manage)
    };
    let above = case
        .vicinity
        .above
        .iter()
        .filter(is_sheltering)
        .filter(|_| case.record.annotations.get(DELETION_DELAY).is_none());
    let of_above = above.filter_map(|claim| {
        let what = format!("{}, which lies in the resource of {},", case.id(), claim.record.key);
        delayed(&what, claim.deleted?, claim.controls.as_ref()?.deletion_delay?, case.now)
    });
    of_below
        .chain(of_above)
        .chain(own)
        .max_by_key(|(_, end)| *end)
        .map_or(Ok(()), |(problem, end)| Err(Ruling::Delay(problem, end)))
}
