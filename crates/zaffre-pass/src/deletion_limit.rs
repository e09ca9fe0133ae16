//! The optional limit on deletions, so that one bad prune cannot empty a namespace.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use crate::Controller;
use tokio::sync::Mutex;
use tokio::time::Instant;
use zaffre_model::{ArmId, Pace, Problem, Reason};
use zaffre_plan::decide::held;

const WINDOW: Duration = Duration::from_mins(10);

/// The recent deletions of resources that are not replaceable, by namespace. A restart begins the count anew.
#[derive(Default)]
pub(crate) struct DeletionLimit(Mutex<HashMap<Arc<str>, Tally>>);

#[derive(Default)]
struct Tally {
    counted: HashMap<ArmId, Instant>,
    /// What the deletion that has caused the last freeze takes. Whoever thaws lets it pass, however large it is.
    excused: Vec<ArmId>,
}

impl Tally {
    /// Counts the resources, unless they would pass the limit. A deletion that is tried again counts once.
    fn admits(&mut self, toll: &[ArmId], limit: usize, now: Instant) -> bool {
        self.counted.retain(|_, when| now < *when + WINDOW);
        let new: Vec<_> =
            toll.iter().filter(|id| !self.counted.contains_key(id) && !self.excused.contains(id)).collect();
        let is_within = self.counted.len() + new.len() <= limit;
        self.counted.extend(new.into_iter().filter(|_| is_within).map(|id| (id.clone(), now)));
        is_within
    }
}

/// Fails, and freezes the namespace, if deleting the resources of `toll` would pass the limit.
pub(crate) async fn admit(controller: &Controller, namespace: &Arc<str>, toll: &[ArmId]) -> Result<(), Problem> {
    let Some(limit) = controller.settings.deletion_limit.filter(|_| !toll.is_empty()) else { return Ok(()) };
    let refuse_if_held =
        || controller.host.hold(namespace).map_or(Ok(()), |hold| Err(held(&hold, "delete the resource")));
    // It is held until the freeze is in force, so that no other deletion slips through.
    let mut tallies = controller.deletion_limit.0.lock().await;
    refuse_if_held()?;
    let tally = tallies.entry(namespace.clone()).or_default();
    if tally.admits(toll, limit as usize, Instant::now()) {
        return Ok(());
    }
    let why = format!("deleting {} would pass ZAFFRE_DELETION_LIMIT, which is {limit} in ten minutes", toll[0].name());
    let unfrozen = |cause| {
        Problem::warning(Reason::Failed, format!("Cannot freeze the namespace, although {why}: {cause}"), Pace::Fast)
    };
    controller.host.freeze(namespace, &why).await.map_err(unfrozen)?;
    *tally = Tally { excused: toll.to_vec(), ..Tally::default() };
    refuse_if_held()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_resource_counts_once_and_for_ten_minutes() {
        let ids = ["a", "b", "c"].map(|name| format!("/subscriptions/s/resourceGroups/{name}").parse().unwrap());
        let (mut tally, start) = (Tally::default(), Instant::now());
        let steps = [(0..1, 0, true), (0..2, 1, true), (0..1, 2, true), (2..3, 9, false), (2..3, 10, true)];
        for (toll, minute, expected) in steps {
            assert_eq!(tally.admits(&ids[toll], 2, start + Duration::from_mins(minute)), expected, "minute {minute}");
        }
        assert!(!Tally::default().admits(&ids, 2, start));
        assert!(Tally { excused: ids.to_vec(), ..Tally::default() }.admits(&ids, 2, start));
    }
}
