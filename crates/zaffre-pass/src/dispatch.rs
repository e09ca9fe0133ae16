//! The operator's main loop, which starts a pass for each object that the queue gives it.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use tokio::task::JoinSet;
use tokio::time::Instant;
use tracing::Instrument as _;
use zaffre_arm::Priority;

use crate::{Again, Controller, retention, trace};

/// This is within Kubernetes' default grace period. A pass that is cut off loses nothing, but may cost a second read.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);
const AFTER_PANIC: Again = Again { after: Duration::from_mins(1), priority: Priority::Recheck };

impl Controller {
    /// Runs passes until the shutdown. The store must be complete by now, or duplicates and children would be misjudged.
    ///
    /// Dropping the future stops every pass where it stands, as a crash does.
    pub async fn serve(self: Arc<Self>) {
        let mut passes = JoinSet::new();
        let work = futures::future::join(self.dispatch(&mut passes), retention::release_unused(&self));
        self.shutdown.run_until_cancelled(work).await;
        let finish = async { while passes.join_next().await.is_some() {} };
        if tokio::time::timeout(SHUTDOWN_GRACE, finish).await.is_err() {
            tracing::warn!(passes = passes.len(), "stopping with passes still running");
        }
    }

    async fn dispatch(self: &Arc<Self>, passes: &mut JoinSet<()>) {
        let mut rate = self.settings.rate_limit.map(|(per_second, size)| Rate::new(per_second, size));
        loop {
            if let Some(rate) = &mut rate {
                rate.wait().await;
            }
            let ((key, priority), controller) = (self.queue.next().await, self.clone());
            while passes.try_join_next().is_some() {}
            passes.spawn(async move {
                let pass = controller.pass(&key, priority).instrument(trace::of_pass(&key, priority));
                // A bug that one object meets must not cost it its place in the queue, nor stop the others.
                let ending = AssertUnwindSafe(pass).catch_unwind().await;
                controller.queue.done(&key, ending.map_or(Some(AFTER_PANIC), |ending| ending.again));
            });
        }
    }
}

/// ASO's optional limit on passes: a token bucket, kept as the time at which it would be full.
struct Rate {
    interval: Duration,
    burst: Duration,
    full_at: Instant,
}

impl Rate {
    fn new(per_second: f64, size: u32) -> Self {
        let interval = Duration::from_secs_f64((1.0 / per_second).min(3600.0));
        Self { interval, burst: interval.saturating_mul(size), full_at: Instant::now() }
    }

    async fn wait(&mut self) {
        let now = Instant::now();
        self.full_at = self.full_at.max(now) + self.interval;
        tokio::time::sleep((self.full_at - now).saturating_sub(self.burst)).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn passes_past_the_bucket_come_at_the_set_rate() {
        let start = Instant::now();
        let mut rate = Rate::new(5.0, 10);
        for _ in 0..20 {
            rate.wait().await;
        }
        assert_eq!(start.elapsed().as_secs(), 2);
    }
}
