//! The first half of condition 4: another claim takes the resource over. It goes with the last claim.

use std::sync::Arc;

use zaffre_model::{Origin, Pace, Policy, Problem, Reason};

use super::{Case, Kept, Ruling, Step};
use crate::{Claim, Controls, Record, turn};

/// One that stays, or else the last of those that go later.
fn heir<'a>(others: impl Iterator<Item = &'a Claim> + Clone) -> Option<&'a Arc<Record>> {
    let later = others.filter(|claim| !claim.is_use() && !claim.leaves_first);
    let staying = later.clone().filter(|claim| !claim.is_departing).min_by_key(|claim| turn::rank(&claim.record));
    staying.or_else(|| later.max_by_key(|claim| claim.deleted)).map(|claim| &claim.record)
}

pub(super) fn hand_over(case: &Case) -> Step {
    let others = &case.vicinity.on;
    let found = if case.is_of_cluster() {
        let keeps = |claim: &&Claim| !claim.is_use() && (!claim.is_departing || claim.policy() != Some(Policy::Manage));
        others.iter().find(keeps).map(|claim| &claim.record)
    } else {
        // An adoption cannot be handed over, so one that goes too and has no right of its own would leave the resource.
        let would_drop_it = |claim: &&Claim| {
            case.memory.origin == Some(Origin::Adopted)
                && claim.record.origin < Some(Origin::Adopted)
                && claim.deleted.is_some()
                && claim.controls.as_ref().is_some_and(Controls::allow_deletion)
        };
        heir(others.iter().filter(|claim| !would_drop_it(claim)))
    };
    found.map_or(Ok(()), |heir| Err(Ruling::Keep(Kept::HandedOver(heir.clone()))))
}

/// Who takes over a resource that its object's policy keeps, given the other claims on it.
///
/// The last claim decides, so it waits for earlier ones that would find themselves alone and delete.
pub fn heir_of_kept(others: &[Claim]) -> Result<Option<&Arc<Record>>, Problem> {
    let is_about_to_ask = |claim: &&Claim| {
        let deletes = claim.controls.as_ref().is_some_and(Controls::allow_deletion);
        let is_stuck = claim.is_left_alone || claim.record.shown_reason() == Some(&Reason::InvalidSpec);
        let is_under_way = claim.record.deletion.as_ref().is_some_and(|deletion| deletion.is_under_way);
        claim.leaves_first && !claim.is_use() && deletes && !is_stuck && !is_under_way
    };
    match (heir(others.iter()), others.iter().find(is_about_to_ask)) {
        (None, Some(earlier)) => {
            let message = format!("Waiting for {} to hand the resource over", earlier.record.key);
            Err(Problem { pace: Pace::Normal, ..Problem::info(Reason::Deleting, message) })
        }
        (heir, _) => Ok(heir),
    }
}
