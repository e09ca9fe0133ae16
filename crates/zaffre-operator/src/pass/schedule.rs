//! When an object's next pass is due, if nothing wakes it first.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use jiff::Timestamp;
use zaffre_arm::Priority;
use zaffre_engine::{Nature, Setback};
use zaffre_model::{Pace, Severity};
use zaffre_plan::retry_delay;

use super::tracked::Tracked;
use crate::queue::Again;
use crate::store::History;

pub(super) fn recheck(tracked: &Tracked<'_>) -> Option<Again> {
    recheck_in(None, tracked)
}

/// The objects of a batch are due together, so that one read answers for all.
pub(super) fn recheck_in(batch: Option<u64>, tracked: &Tracked<'_>) -> Option<Again> {
    let owner = batch.ok_or(&tracked.record.key);
    Some(Again {
        after: until_own_moment(&owner, tracked.sync_period()?, Timestamp::now()),
        priority: Priority::Recheck,
    })
}

/// Each batch, and each object without one, has its own fixed moment in the period, which spreads the rechecks over it.
fn until_own_moment(owner: &impl Hash, period: Duration, now: Timestamp) -> Duration {
    // A little short of the period, so that the repair too falls within it.
    let cycle = (period.as_millis() * 9 / 10).max(1);
    let mut moment = DefaultHasher::new();
    owner.hash(&mut moment);
    let into_cycle = (u128::from(now.as_millisecond().unsigned_abs()) + u128::from(moment.finish())) % cycle;
    Duration::from_millis(u64::try_from(cycle - into_cycle).unwrap_or(u64::MAX))
}

pub(super) fn retry(
    setback: &Setback,
    tracked: &Tracked<'_>,
    is_at_work: bool,
    history: &mut History,
) -> Option<Again> {
    let priority = match setback.nature {
        Nature::Unchecked { .. } if tracked.record.is_ready => tracked.priority,
        _ => Priority::Change,
    };
    if let Some(after) = setback.retry_after.filter(|_| setback.problem.severity == Severity::Info) {
        return Some(Again { after, priority });
    }
    // Nothing wakes an object that shows a running operation, since it is expected to poll.
    let pace = if setback.problem.pace == Pace::OnChange && is_at_work { Pace::Fast } else { setback.problem.pace };
    let Some(delay) = retry_delay(pace, history.setbacks, tracked.sync_period()) else { return recheck(tracked) };
    history.setbacks = history.setbacks.saturating_add(1);
    // Jitter parts objects that failed together.
    let after = delay.mul_f64(1.0 - fastrand::f64() / 10.0).max(setback.retry_after.unwrap_or_default());
    Some(Again { after, priority })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_made_in_one_instant_are_rechecked_all_over_the_period() {
        let mut per_tenth = [0; 10];
        for object in 0..900 {
            let wait = until_own_moment(&object, Duration::from_secs(1000), Timestamp::UNIX_EPOCH);
            per_tenth[usize::try_from(wait.as_secs() / 100).unwrap()] += 1;
        }
        assert!(per_tenth[..9].iter().all(|count| (60..140).contains(count)), "{per_tenth:?}");
    }
}
