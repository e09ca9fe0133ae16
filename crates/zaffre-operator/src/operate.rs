//! Connects a controller to a cluster and to Azure, and runs it.

use std::sync::Arc;

use kube::{Client, Config};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use zaffre_catalog::Kind;
use zaffre_engine::{Direct, Engine};
use zaffre_kube::ApiServer;
use zaffre_pass::settings::Settings;
use zaffre_pass::{Controller, Edges};

use crate::brake::Brake;
use crate::cluster::Cluster;
use crate::credentials::Credentials;
use crate::election::Term;
use crate::metrics::Metrics;
use crate::reporting::Reporter;
use crate::watch::{self, Feed};

/// What the operator is made of.
pub(crate) struct Operator {
    pub client: Client,
    pub config: Config,
    pub settings: Settings,
    pub kinds: Vec<&'static Kind>,
    pub credentials: Credentials,
    pub metrics: Metrics,
    /// None without an election.
    pub term: Option<Term>,
}

/// Runs until `shutdown`. Calls `ready` once everything is listed.
pub(crate) async fn operate(operator: Operator, ready: impl FnOnce(), shutdown: CancellationToken) {
    let mut tasks = JoinSet::new();
    let started = Box::pin(start(operator, &mut tasks, shutdown.clone()));
    let Some(controller) = shutdown.run_until_cancelled(started).await else { return };
    ready();
    controller.serve().await;
}

async fn start(operator: Operator, tasks: &mut JoinSet<()>, shutdown: CancellationToken) -> Arc<Controller> {
    let Operator { client, config, settings, kinds, credentials, metrics, term } = operator;
    let (api, credentials) = (ApiServer::new(client.clone()).cutting_deep_values(), Arc::new(credentials));
    let brake = Brake::start(client.clone(), &settings).await;
    let cluster = Arc::new(Cluster::new(api.clone(), brake.clone(), term));
    let (reporter, send_events) = Reporter::new(api, metrics.clone());
    let edges = Edges {
        host: cluster.clone(),
        backend: Arc::new(Direct),
        databases: Arc::new(zaffre_pass::Drivers::default()),
        sign_in: credentials.clone(),
        witness: Arc::new(reporter),
        engine: Engine::default(),
    };
    let mut controller = Controller::new(settings, kinds, edges, None);
    controller.shutdown = shutdown;
    let controller = Arc::new(controller);
    let held = controller.clone();
    tasks.spawn(brake.on_each_change(move || held.store.wake_all(|record| !record.is_ready)));
    tasks.spawn(send_events);
    let arm = credentials.arm().clone();
    let feed = Arc::new(Feed { controller: controller.clone(), cluster, credentials });
    watch::start(&feed, zaffre_kube::watch_clients(config, client), tasks).await;
    metrics.describe(&controller, arm);
    controller
}
