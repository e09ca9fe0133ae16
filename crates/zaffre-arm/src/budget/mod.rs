//! Request budgets, which keep zaffre within ARM's limits.
//!
//! A bucket binds only once ARM has shown that it counts, so an endpoint without limits is never slowed.

mod bucket;
mod level;
mod line;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use http::{Method, StatusCode};
use parking_lot::{Mutex, MutexGuard};
use tokio::time::Instant;

use self::bucket::{Departure, TokenBucket};
pub use self::level::Level;
use self::line::{Line, Turn};
use crate::answer::Answer;
use crate::target::Target;
use crate::{ArmError, Credential};

/// For a 429 that does not say how long to wait.
const DEFAULT_PAUSE: Duration = Duration::from_secs(5);
/// Providers do not publish their rates in a common form, so callers return from their pauses at ARM's rate for writes.
const PROVIDER_SPACING: Duration = Duration::from_millis(100);

/// The kinds of request that ARM counts apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bucket {
    /// GET and HEAD.
    Read,
    /// PUT, PATCH and POST.
    Write,
    /// DELETE.
    Delete,
}

impl Bucket {
    /// Each of them.
    pub const ALL: [Self; 3] = [Self::Read, Self::Write, Self::Delete];

    pub(crate) fn of(method: &Method) -> Self {
        match *method {
            Method::GET | Method::HEAD => Self::Read,
            Method::DELETE => Self::Delete,
            _ => Self::Write,
        }
    }

    /// The lowest of the counts that ARM gives for this bucket.
    fn remaining(self, answer: &Answer) -> Option<u32> {
        let requests = match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::Delete => "deletes",
        };
        let count = |level| answer.header(&format!("x-ms-ratelimit-remaining-{level}-{requests}"))?.parse().ok();
        ["subscription", "subscription-global", "tenant"].into_iter().filter_map(count).min()
    }
}

/// Who goes first when requests are scarce.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Priority {
    /// Someone is waiting for the result.
    Change,
    /// A periodic check, which leaves a part of each bucket to changes.
    Recheck,
}

impl Priority {
    /// Its name in metrics and traces.
    pub fn name(self) -> &'static str {
        match self {
            Self::Change => "change",
            Self::Recheck => "recheck",
        }
    }
}

/// The budgets of a process. They are kept by principal, so that they outlive a rotated secret.
#[derive(Default)]
pub(crate) struct Budgets(Mutex<HashMap<[String; 4], Budget>>);

impl Budgets {
    pub fn of(&self, credential: &Credential, subscription: &str) -> Budget {
        let key = [credential.cloud.endpoint(), &credential.tenant, &credential.client, subscription];
        let mut budgets = self.0.lock();
        budgets.entry(key.map(str::to_ascii_lowercase)).or_insert_with(Budget::new).clone()
    }
}

/// What one principal may still ask of one subscription.
#[derive(Clone, Debug)]
pub(crate) struct Budget(Arc<Mutex<State>>);

#[derive(Debug)]
struct State {
    buckets: [TokenBucket; 3],
    provider_pauses: HashMap<ProviderLimit, (Instant, Line)>,
    /// How many requests were throttled, by bucket and limiter.
    throttled: [[u64; 2]; 3],
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct ProviderLimit {
    bucket: Bucket,
    arm_type: String,
    scope: String,
}

impl ProviderLimit {
    fn new(bucket: Bucket, target: &Target) -> Self {
        Self { bucket, arm_type: target.arm_type.to_ascii_lowercase(), scope: target.scope.clone() }
    }
}

impl Budget {
    fn new() -> Self {
        // ARM's documented sizes and rates, until its answers show others.
        let limits = [(250.0, 25.0), (200.0, 10.0), (200.0, 10.0)];
        let buckets = limits.map(|(size, rate)| TokenBucket::new(size, rate, Instant::now()));
        Self(Arc::new(Mutex::new(State { buckets, provider_pauses: HashMap::new(), throttled: [[0; 2]; 3] })))
    }

    pub async fn reserve(&self, bucket: Bucket, priority: Priority) -> Result<Permit, ArmError> {
        let turn = self.state().buckets[bucket as usize].take(priority, Instant::now());
        match turn {
            Turn::ComeBackIn(retry_after) => Err(ArmError::Throttled { retry_after }),
            Turn::At(_) => {
                // Made before the wait, so that a caller who gives up is refunded.
                let permit = Permit { budget: self.clone(), bucket, is_spent: false };
                turn.wait().await.map(|()| permit)
            }
        }
    }

    /// A permit with which a request may leave now: the one that is `held`, if it fits.
    pub async fn admit(
        &self,
        bucket: Bucket,
        target: &Target,
        priority: Priority,
        held: Option<Permit>,
    ) -> Result<Permit, ArmError> {
        let permit = match held.filter(|permit| permit.bucket == bucket && Arc::ptr_eq(&permit.budget.0, &self.0)) {
            Some(permit) => permit,
            None => self.reserve(bucket, priority).await?,
        };
        // A pause may have begun since the permit was given, or while another was waited out.
        while let Some(turn) = self.pause(bucket, target, priority) {
            turn.wait().await?;
        }
        Ok(permit)
    }

    /// Corrects the budget from an answer.
    pub fn learn(&self, Receipt { bucket, departure }: Receipt, target: &Target, answer: &Answer) {
        let now = Instant::now();
        let remaining = bucket.remaining(answer);
        let mut state = self.state();
        if let Some(remaining) = remaining {
            state.buckets[bucket as usize].correct(remaining, departure, now);
        }
        let Some(limiter) = Limiter::of(answer, remaining) else { return };
        state.throttled[bucket as usize][limiter as usize] += 1;
        let pause = answer.retry_after().unwrap_or(DEFAULT_PAUSE);
        tracing::info!(?limiter, ?bucket, arm_type = target.arm_type, ?pause, "Azure is throttling requests");
        match limiter {
            Limiter::Arm => state.buckets[bucket as usize].pause(now + pause),
            Limiter::Provider => {
                state.provider_pauses.retain(|_, (end, _)| *end > now);
                let limit = ProviderLimit::new(bucket, target);
                let (end, _) = state.provider_pauses.entry(limit).or_insert((now, Line::default()));
                *end = (now + pause).max(*end);
            }
        }
    }

    fn pause(&self, bucket: Bucket, target: &Target, priority: Priority) -> Option<Turn> {
        let now = Instant::now();
        let mut state = self.state();
        let turn = match state.provider_pauses.get_mut(&ProviderLimit::new(bucket, target)) {
            Some((end, line)) if *end > now => line.turn(*end, PROVIDER_SPACING, now),
            _ => state.buckets[bucket as usize].turn_of_holder(priority, now),
        };
        Some(turn).filter(|turn| !matches!(turn, Turn::At(time) if *time <= now))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock()
    }
}

/// Whose limit a 429 speaks of.
#[derive(Clone, Copy, Debug)]
enum Limiter {
    Arm,
    Provider,
}

impl Limiter {
    fn of(answer: &Answer, remaining: Option<u32>) -> Option<Self> {
        if answer.status != StatusCode::TOO_MANY_REQUESTS {
            return None;
        }
        let error = answer.refusal();
        // Network's way to say that a neighbouring resource is busy.
        if error.has_code("RetryableError") {
            return None;
        }
        let is_caused_by =
            |cause| answer.header("x-ms-failure-cause").is_some_and(|own| own.eq_ignore_ascii_case(cause));
        let arm_refused = is_caused_by("gateway")
            || ["SubscriptionRequestsThrottled", "TenantRequestsThrottled"].iter().any(|code| error.has_code(code));
        let provider_was_reached = is_caused_by("service")
            || remaining.is_some_and(|remaining| remaining > 0)
            || answer.header("x-ms-ratelimit-remaining-resource").is_some()
            || answer.header("x-ms-ratelimit-remaining-subscription-resource-requests").is_some();
        Some(if provider_was_reached && !arm_refused { Self::Provider } else { Self::Arm })
    }
}

/// The right to send one request. Dropping it unused gives it back.
#[derive(Debug)]
#[must_use]
pub struct Permit {
    budget: Budget,
    bucket: Bucket,
    is_spent: bool,
}

/// A spent permit, by which its answer is matched to the budget.
#[derive(Clone, Copy)]
pub(crate) struct Receipt {
    bucket: Bucket,
    departure: Departure,
}

impl Permit {
    pub(crate) fn spend(mut self) -> Receipt {
        self.is_spent = true;
        let departure = self.budget.state().buckets[self.bucket as usize].spend(Instant::now());
        Receipt { bucket: self.bucket, departure }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if !self.is_spent {
            self.budget.state().buckets[self.bucket as usize].refund();
        }
    }
}
