//! Conditions that are about to be replaced anyway are held back for a moment, so that one write stands for several.
//!
//! Only one wait ever gives way to another like this. What follows an edit, a failure or Ready is stored at once.

use std::convert::Infallible;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::time::Instant;
use zaffre_arm::Priority;
use zaffre_object::condition::Ready;

use super::draft::Draft;
use crate::Again;
use crate::store::History;

/// How long Azure may take over a request before the object shows that it is being asked.
const WITHIN_A_PASS: Duration = Duration::from_millis(500);
/// How long a wait for another object may go unshown. Objects that are applied together mostly settle it sooner.
const FIRST_WAIT: Duration = Duration::from_secs(2);
/// How long an object that shows one wait may go on showing it once another has taken its place.
const NEXT_WAIT: Duration = Duration::from_secs(5);

/// The condition that a pass has not stored yet.
#[derive(Default)]
pub(super) struct HeldBack {
    condition: Mutex<Option<(Ready, Instant)>>,
}

impl HeldBack {
    fn condition(&self) -> MutexGuard<'_, Option<(Ready, Instant)>> {
        self.condition.lock()
    }

    pub fn hold(&self, ready: Ready) {
        *self.condition() = Some((ready, Instant::now() + WITHIN_A_PASS));
    }

    pub fn take(&self) -> Option<Ready> {
        self.condition().take().map(|(ready, _)| ready)
    }
}

/// Does `work`, and meanwhile stores any condition that has been held back for long enough.
pub(super) async fn during<T>(draft: &Draft<'_>, work: impl Future<Output = T>) -> T {
    let work = async {
        let result = work.await;
        drop(draft.writing.lock().await);
        result
    };
    tokio::select! {
        biased;
        result = work => result,
        never = store_when_due(draft) => match never {},
    }
}

async fn store_when_due(draft: &Draft<'_>) -> Infallible {
    let held = &draft.held_back;
    loop {
        let due = held.condition().as_ref().map(|(_, due)| *due);
        tokio::time::sleep_until(due.unwrap_or_else(|| Instant::now() + WITHIN_A_PASS)).await;
        let _writing = draft.writing.lock().await;
        let overdue = held.condition().take_if(|(_, due)| *due <= Instant::now());
        if let Some((ready, _)) = overdue
            && let Err(error) = draft.store_status(Some(&ready)).await
        {
            tracing::debug!(object = %draft.record.key, %error, "a condition was not stored, and will be tried again");
            held.hold(ready);
        }
    }
}

/// If the condition that a pass ends with can be left to another pass, when that one is due.
///
/// A pass that has asked Azure is not repeated for the sake of a write to Kubernetes. One that waits for a lane has not.
pub(super) fn leave_to_next_pass(draft: &Draft<'_>, ready: Option<&Ready>, history: &mut History) -> Option<Again> {
    let since = history.unshown_since.take().unwrap_or_else(Instant::now);
    let longest = if draft.shown().is_none() { FIRST_WAIT } else { NEXT_WAIT };
    let after = longest.checked_sub(since.elapsed()).filter(|left| !left.is_zero())?;
    let has_asked = draft.has_reached_azure() && !draft.findings().is_queued;
    if has_asked || !draft.may_hold_back(ready?) {
        return None;
    }
    history.unshown_since = Some(since);
    Some(Again { after, priority: Priority::Change })
}
