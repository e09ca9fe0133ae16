//! From flags and variables to a running operator.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io};

use kube::{Client, Config};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio_util::sync::CancellationToken;
use zaffre_arm::{Arm, Credential, Host, HttpTransport, Transport};
use zaffre_pass::FeatureGates;
use zaffre_pass::settings::{Mode, SettingError, Settings};
use zaffre_pass::variables::unknown_variables;

use crate::aside::Aside;
use crate::credentials::{self, Credentials};
use crate::election::{Candidate, Deposed, LeaseTimes};
use crate::install::{CrdOptions, InstallError, Installed, install};
use crate::metrics::Metrics;
use crate::operate::{Operator, operate};
use crate::serve::{Address, MetricsOptions, Servers};

/// Exists in a pod only.
const POD_NAMESPACE_FILE: &str = "/var/run/secrets/kubernetes.io/serviceaccount/namespace";

/// What the operator is started with. It has no `Debug`, since the variables hold secrets.
pub struct Options {
    /// The environment.
    pub variables: BTreeMap<String, String>,
    /// What to do about CRDs.
    pub crds: CrdOptions,
    /// Where to serve probes.
    pub health: Address,
    /// How to serve metrics.
    pub metrics: MetricsOptions,
    /// With it, the operator acts only while it is the leader.
    pub election: Option<LeaseTimes>,
    /// Whether every write to Azure is held back.
    pub read_only: bool,
    /// The only namespace to serve, whatever the variables say.
    pub namespace: Option<String>,
    /// CAPZ's feature gates.
    pub feature_gates: FeatureGates,
    /// See [`Settings::watch_filter`].
    pub watch_filter: Option<String>,
}

/// Why the operator did not start, or had to stop.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// One of the operator's variables is wrong.
    #[error(transparent)]
    Setting(#[from] SettingError),
    /// The global credential, the cloud or the proxy is wrong.
    #[error(transparent)]
    Azure(#[from] zaffre_arm::SettingError),
    /// There is no usable kubeconfig.
    #[error("cannot find a Kubernetes cluster; set KUBECONFIG, or run in a pod")]
    NoCluster(#[source] Box<kube::config::InferConfigError>),
    /// The kubeconfig's certificates or sign-in cannot be used.
    #[error("cannot set up the Kubernetes client")]
    Client(#[source] Box<kube::Error>),
    /// The system allows no further thread.
    #[error("cannot start a thread")]
    Thread(#[source] io::Error),
    /// An address is taken, or a certificate is unusable.
    #[error("cannot serve on {flag}")]
    Serve {
        /// The flag that gave the address.
        flag: &'static str,
        /// What the system said.
        source: io::Error,
    },
    /// The CRDs are not in order.
    #[error(transparent)]
    Install(#[from] InstallError),
    /// Another replica may be acting.
    #[error(transparent)]
    Deposed(#[from] Deposed),
}

/// Runs the operator until `shutdown`.
pub async fn run(mut options: Options, shutdown: CancellationToken) -> Result<(), StartError> {
    if options.variables.get("POD_NAMESPACE").is_none_or(String::is_empty)
        && let Ok(namespace) = fs::read_to_string(POD_NAMESPACE_FILE)
    {
        options.variables.insert("POD_NAMESPACE".to_owned(), namespace);
    }
    let mut settings = settings(&options)?;
    tracing::info!(
        release = env!("CARGO_PKG_VERSION"),
        namespace = settings.pod_namespace,
        read_only = settings.read_only,
        "starting"
    );
    for name in unknown_variables(options.variables.keys()) {
        tracing::warn!("{name} is no setting of this release of zaffre, and has no effect");
    }
    options.metrics.is_tls_13_only |= settings.is_tls_13_only;
    for note in &settings.notes {
        tracing::info!("{note}");
    }

    let config = Config::infer().await.map_err(|error| StartError::NoCluster(error.into()))?;
    let new_client = || Client::try_from(config.clone()).map_err(|error| StartError::Client(error.into()));
    let (client, aside) = (new_client()?, Aside::start().map_err(StartError::Thread)?);
    raise_limit_of_open_files();
    let metrics = Metrics::default();
    let host = options.variables.get("HOSTNAME").map_or("zaffre", String::as_str);
    let candidate = options.election.map(|times| {
        // A client belongs to the thread on whose runtime it is made.
        let _aside = aside.runtime.enter();
        new_client().map(|client| Candidate::new(client, &settings, host, times))
    });
    let candidate = candidate.transpose()?;
    let transport: Arc<dyn Transport> = Arc::new(HttpTransport::from_settings(&options.variables)?);
    let (acting_client, transport) = match candidate.as_ref().map(Candidate::term) {
        Some(term) => (term.guard_client(client.clone()), term.guard_transport(transport)),
        None => (client.clone(), transport),
    };
    let credentials = credentials(&options.variables, &mut settings, &acting_client, transport, &metrics)?;

    let is_ready = Arc::new(AtomicBool::new(false));
    let mut servers = Servers::default();
    let has_started = is_ready.clone();
    let stopping = shutdown.clone();
    servers
        .probes(&options.health, &aside, move || has_started.load(Ordering::Relaxed) && !stopping.is_cancelled())
        .map_err(|source| StartError::Serve { flag: "--health-addr", source })?;
    servers
        .metrics(&options.metrics, metrics.clone(), &client)
        .map_err(|source| StartError::Serve { flag: "--metrics-addr", source })?;

    let installed = shutdown.run_until_cancelled(install(&client, &options.crds)).await;
    let Some(Installed { kinds, contract }) = installed.transpose()? else { return Ok(()) };
    settings.contract = contract;
    if settings.mode == Mode::Webhooks {
        tracing::info!("AZURE_OPERATOR_MODE is webhooks, and zaffre has none, so this process only keeps the CRDs");
        is_ready.store(true, Ordering::Relaxed);
        shutdown.cancelled().await;
        return Ok(());
    }
    let term = candidate.as_ref().map(|candidate| candidate.term().clone());
    let mut operator = Operator { client: acting_client, config, settings, kinds, credentials, metrics, term };
    let work = async |operator: Operator| {
        let count = operator.kinds.len();
        let ready = || {
            is_ready.store(true, Ordering::Relaxed);
            tracing::info!(kinds = count, "ready");
        };
        operate(operator, ready, shutdown.clone()).await;
    };
    let Some(mut candidate) = candidate else {
        work(operator).await;
        return Ok(());
    };
    // A rolling update stops the old leader only once its replacement is ready.
    let stands_by = is_ready.clone();
    let election = aside.run(async move {
        candidate.win(|| stands_by.store(true, Ordering::Relaxed)).await;
        Arc::new(candidate)
    });
    let Some(leader) = shutdown.run_until_cancelled(election).await else { return Ok(()) };
    let lead = async {
        // CRDs may have come and gone while this replica stood by, and the list of one that is gone would never end.
        if is_ready.load(Ordering::Relaxed) {
            let installed = shutdown.run_until_cancelled(install(&operator.client, &options.crds)).await;
            let Some(Installed { kinds, contract }) = installed.transpose()? else { return Ok(()) };
            (operator.kinds, operator.settings.contract) = (kinds, contract);
        }
        work(operator).await;
        Ok(())
    };
    let renewing = leader.clone();
    let result = tokio::select! {
        biased;
        deposed = aside.run(async move { renewing.lead().await }) => return Err(deposed.into()),
        result = lead => result,
    };
    aside.run(async move { leader.resign().await }).await;
    result
}

/// Containers often start with a soft limit of 1,024, and Go programs such as ASO raise theirs by themselves.
fn raise_limit_of_open_files() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }) {
        tracing::debug!(%error, "cannot raise the limit of open files");
    }
}

fn settings(options: &Options) -> Result<Settings, SettingError> {
    let mut settings = Settings {
        read_only: options.read_only,
        gates: options.feature_gates.gates,
        watch_filter: options.watch_filter.clone(),
        ..Settings::parse(&options.variables)?
    };
    settings.notes.extend_from_slice(&options.feature_gates.notes);
    if let Some(namespace) = &options.namespace {
        if !settings.target_namespaces.is_empty() {
            settings.notes.push("AZURE_TARGET_NAMESPACES has no effect: --namespace is given".to_owned());
        }
        settings.target_namespaces = vec![namespace.clone()];
    }
    Ok(settings)
}

fn credentials(
    variables: &BTreeMap<String, String>,
    settings: &mut Settings,
    client: &Client,
    transport: Arc<dyn Transport>,
    metrics: &Metrics,
) -> Result<Credentials, zaffre_arm::SettingError> {
    let arm = Arm::new(transport).with_observer(Arc::new(metrics.clone()));
    let options = credentials::Options {
        host: Host::from_settings(variables)?,
        strict: settings.strict_credentials,
        relaxed_workload_identity: settings.relaxed_workload_identity,
        allow_multi_env: settings.allow_multi_env,
        cluster_account: (settings.cluster_account.clone())
            .map(|(namespace, name)| (namespace.unwrap_or_else(|| settings.pod_namespace.clone()), name)),
    };
    if let Some(file) = &options.host.cloud_file {
        settings.gates.domain_from_file = file.address_domain.clone().leak();
    }
    Ok(Credentials::new(arm, client.clone(), Credential::global(variables)?, options))
}
