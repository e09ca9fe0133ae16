//! What the budgets show to monitoring.

use tokio::time::Instant;

use super::{Bucket, Budgets, Limiter};

/// The state of one bucket of one principal in one subscription.
#[derive(Clone, Debug)]
pub struct Level {
    /// In lower case; empty for the tenant.
    pub subscription: String,
    /// Which requests it counts.
    pub bucket: Bucket,
    /// The requests left, and how many it holds; none unless ARM has counted them lately.
    pub left_of: Option<(f64, f64)>,
    /// How many requests ARM itself has throttled.
    pub throttled_by_arm: u64,
    /// How many requests a resource provider has throttled.
    pub throttled_by_provider: u64,
}

impl Budgets {
    pub fn levels(&self) -> Vec<Level> {
        let (budgets, now) = (self.0.lock(), Instant::now());
        let levels = budgets.iter().flat_map(|([.., subscription], budget)| {
            let state = budget.state();
            Bucket::ALL.map(|bucket| Level {
                subscription: subscription.clone(),
                bucket,
                left_of: state.buckets[bucket as usize].level(now),
                throttled_by_arm: state.throttled[bucket as usize][Limiter::Arm as usize],
                throttled_by_provider: state.throttled[bucket as usize][Limiter::Provider as usize],
            })
        });
        levels.collect()
    }
}
