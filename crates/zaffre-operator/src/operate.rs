//! The operator's main loop: watches fill the store, the store fills the queue, and the queue starts passes.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use kube::Client;
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument as _;
use zaffre_arm::Priority;
use zaffre_catalog::Kind;
use zaffre_engine::Engine;
use zaffre_object::{Key, Scope, World};

use crate::api::ApiServer;
use crate::brake::Brake;
use crate::core_kinds::CoreKinds;
use crate::credentials::Credentials;
use crate::deletion_limit::DeletionLimit;
use crate::election::Term;
use crate::events::Events;
use crate::metrics::Metrics;
use crate::queue::{Again, Queue};
use crate::settings::Settings;
use crate::slots::Slots;
use crate::store::Store;
use crate::{pass, retention, trace, watch};

/// Within Kubernetes' default grace period. A pass that is cut off loses nothing, but may cost a second read.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);
const AFTER_PANIC: Again = Again { after: Duration::from_mins(1), priority: Priority::Recheck };

/// What the operator is made of.
pub(crate) struct Operator {
    pub client: Client,
    pub settings: Settings,
    pub kinds: Vec<&'static Kind>,
    pub credentials: Credentials,
    pub metrics: Metrics,
    pub term: Option<Term>,
}

/// What every task and pass shares.
pub(crate) struct Shared {
    pub client: Client,
    pub api: ApiServer,
    pub settings: Settings,
    pub kinds: Vec<&'static Kind>,
    pub credentials: Credentials,
    pub metrics: Metrics,
    /// None without an election.
    pub term: Option<Term>,
    pub brake: Brake,
    pub store: Arc<Store>,
    pub queue: Arc<Queue<Key>>,
    pub engine: Engine,
    pub events: Events,
    pub core_kinds: CoreKinds,
    pub carryover: pass::Carryover,
    /// Held while the finalizer of a credential Secret or an identity is changed.
    pub retention: Mutex<()>,
    /// Held, by folded id, over the pass of an object that may write or delete that resource.
    pub turns: Slots<()>,
    /// Held, by object, while a released child is noted on it.
    pub noting: Slots<()>,
    pub deletion_limit: DeletionLimit,
    pub shutdown: CancellationToken,
}

/// Runs until `shutdown`. Calls `ready` once everything is listed.
pub(crate) async fn operate(operator: Operator, ready: impl FnOnce(), shutdown: CancellationToken) {
    let mut tasks = JoinSet::new();
    let Some(shared) = shutdown.run_until_cancelled(start(operator, &mut tasks, shutdown.clone())).await else {
        return;
    };
    shared.metrics.describe(&shared);
    ready();
    let passes = TaskTracker::new();
    shutdown.run_until_cancelled(dispatch(&shared, &passes)).await;
    passes.close();
    if tokio::time::timeout(SHUTDOWN_GRACE, passes.wait()).await.is_err() {
        tracing::warn!(passes = passes.len(), "stopping with passes still running");
    }
}

async fn start(operator: Operator, tasks: &mut JoinSet<()>, shutdown: CancellationToken) -> Arc<Shared> {
    let Operator { client, settings, kinds, credentials, metrics, term } = operator;
    let queue = Arc::new(Queue::new(settings.max_concurrent));
    let (report_unused, unused_credentials) = mpsc::unbounded_channel();
    let scope = Scope {
        operator: Some(settings.pod_namespace.clone()),
        allows_other_subscriptions: settings.allow_other_subscriptions,
        subscription: credentials.default_subscription().map(str::to_owned),
    };
    let store = Arc::new(Store::new(World::new(settings.defaults.clone(), scope), queue.clone(), report_unused));
    let brake = {
        let store = store.clone();
        Brake::start(client.clone(), &settings, move || store.wake_all(|record| !record.is_ready)).await
    };
    let api = ApiServer::new(client.clone());
    let (events, send_events) = Events::new(api.clone());
    tasks.spawn(send_events);
    let (engine, retention) = (Engine::default(), Mutex::new(()));
    let shared = Arc::new(Shared {
        client,
        api,
        settings,
        kinds,
        credentials,
        metrics,
        term,
        brake,
        store,
        queue,
        engine,
        events,
        core_kinds: CoreKinds::default(),
        carryover: pass::Carryover::default(),
        retention,
        turns: Slots::default(),
        noting: Slots::default(),
        deletion_limit: DeletionLimit::default(),
        shutdown,
    });
    watch::start(&shared, tasks).await;
    // Only now is it known which Secrets are in use.
    tasks.spawn(retention::release_unused(shared.clone(), unused_credentials));
    shared
}

async fn dispatch(shared: &Arc<Shared>, passes: &TaskTracker) {
    let mut rate = shared.settings.rate_limit.map(|(per_second, size)| Rate::new(per_second, size));
    loop {
        if let Some(rate) = &mut rate {
            rate.wait().await;
        }
        let (key, priority) = shared.queue.next().await;
        let shared = shared.clone();
        passes.spawn(async move {
            // A bug that one object meets must not cost it its place in the queue, nor stop the others.
            let again = AssertUnwindSafe(pass::run(&shared, &key, priority).instrument(trace::of_pass(&key, priority)))
                .catch_unwind()
                .await;
            shared.queue.done(&key, again.unwrap_or(Some(AFTER_PANIC)));
        });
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
