//! `zaffre run`: the operator.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::ArgAction;
use tokio_util::sync::CancellationToken;
use zaffre_catalog::{ContractChoice, Pattern};
use zaffre_command::runtime;
use zaffre_object::parse_period;
use zaffre_operator::{Address, CrdOptions, LeaseTimes, MetricsOptions, Options, parse_crd_labels};
use zaffre_pass::FeatureGates;
use zaffre_pass::settings::{parse_bool, parse_namespace};

use super::capz_flags::CapzFlags;
use crate::telemetry::{self, Traces};

const CLUSTER_API: &str = "Cluster API";
const REPLICAS: &str = "Several replicas";
const FROM_ASO: &str = "Accepted for the sake of ASO's deployments";

const EXAMPLES: &str = "\
Examples:
  zaffre run --crd-pattern 'resources.azure.com/*;network.azure.com/*'
  zaffre run --namespace shop --read-only";

#[derive(clap::Args)]
#[command(args_override_self = true, mut_args(go_style))]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The kinds to install, as globs on <group>/<Kind> separated by `;`. Installed kinds are always served
    #[arg(long, value_name = "PATTERN")]
    crd_pattern: Option<Pattern>,
    /// Whether to install and upgrade CRDs
    #[arg(long, value_name = "MODE", default_value = "auto", value_parser = ["auto", "none"])]
    crd_management: String,
    /// Labels for every CRD, as key=value separated by commas
    #[arg(long, value_name = "LABELS", value_parser = parse_crd_labels)]
    crd_labels: Option<BTreeMap<String, String>>,
    /// Where to serve /healthz and /readyz: HOST:PORT, :PORT, or 0 for nowhere
    #[arg(long, value_name = "ADDRESS", default_value = "0")]
    health_addr: Address,
    /// Where to serve /metrics: HOST:PORT, :PORT, or 0 for nowhere
    #[arg(long, value_name = "ADDRESS", default_value = "0")]
    metrics_addr: Address,
    /// Serve metrics over HTTPS, to callers whom Kubernetes allows to get /metrics
    #[arg(long)]
    secure_metrics: bool,
    /// The folder of tls.crt and tls.key for secure metrics [default: a self-signed certificate]
    #[arg(long, value_name = "FOLDER")]
    metrics_cert_dir: Option<PathBuf>,
    /// Write nothing to Azure; objects show what is pending
    #[arg(long)]
    read_only: bool,
    /// How much to log: up to 2 for events, 3 or 4 for details, 5 for everything
    #[arg(long = "v", alias = "verbose", short, value_name = "LEVEL", default_value_t = 2)]
    verbosity: u8,
    /// Log JSON lines
    #[arg(long)]
    json_logging: bool,
    /// Refuse to start unless OTEL_EXPORTER_OTLP_ENDPOINT names a collector, which alone turns traces on
    #[arg(long)]
    enable_tracing: bool,
    /// Serve only this namespace [default: those in the environment, or all]
    #[arg(long)]
    namespace: Option<String>,
    /// The Cluster API contract that the CRDs declare: auto, v1beta1 or v1beta2
    #[arg(long, value_name = "CONTRACT", default_value = "auto", help_heading = CLUSTER_API)]
    provider_contract: ContractChoice,
    /// Serve only the Cluster API objects whose label cluster.x-k8s.io/watch-filter has this value
    #[arg(long, value_name = "VALUE", help_heading = CLUSTER_API)]
    watch_filter: Option<String>,
    /// CAPZ's feature gates, such as EdgeZone=true,APIServerILB=true
    #[arg(long, value_name = "GATES", help_heading = CLUSTER_API)]
    feature_gates: Option<FeatureGates>,
    /// Act only while holding the Lease in the operator's namespace
    #[arg(long, visible_alias = "leader-elect", help_heading = REPLICAS)]
    enable_leader_election: bool,
    /// How long a standby waits for a silent leader
    #[arg(long, alias = "leader-lease-duration", value_name = "TIME", default_value = "15s")]
    #[arg( value_parser = parse_duration, help_heading = REPLICAS)]
    leader_elect_lease_duration: Duration,
    /// How long a leader acts after its last renewal
    #[arg(long, alias = "leader-renew-deadline", value_name = "TIME", default_value = "10s")]
    #[arg( value_parser = parse_duration, help_heading = REPLICAS)]
    leader_elect_renew_deadline: Duration,
    /// The time between renewals, and between a standby's looks
    #[arg(long, alias = "leader-retry-period", value_name = "TIME", default_value = "2s")]
    #[arg( value_parser = parse_duration, help_heading = REPLICAS)]
    leader_elect_retry_period: Duration,
    /// No effect
    #[arg(long, help_heading = FROM_ASO)]
    profiling_metrics: bool,
    /// No effect
    #[arg(long, value_name = "PORT", help_heading = FROM_ASO)]
    webhook_port: Option<u16>,
    /// No effect
    #[arg(long, value_name = "FOLDER", help_heading = FROM_ASO)]
    webhook_cert_dir: Option<String>,
    /// Refused when true, since the operator runs no other program
    #[arg(long, help_heading = FROM_ASO)]
    enable_azure_cli_authentication: bool,
    #[command(flatten)]
    capz: CapzFlags,
}

/// Lets a switch take a value, as in `--secure-metrics=false`, which is how charts for Go programs write them.
fn go_style(flag: clap::Arg) -> clap::Arg {
    if !matches!(flag.get_action(), ArgAction::SetTrue) {
        return flag;
    }
    flag.action(ArgAction::Set)
        .num_args(0..=1)
        .require_equals(true)
        .default_value("false")
        .default_missing_value("true")
        .hide_default_value(true)
        .value_name("BOOL")
        .value_parser(parse_bool)
}

fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    parse_period(text).ok().flatten().ok_or("expected a duration such as 15s or 1m30s")
}

pub fn run(args: Args) -> ExitCode {
    let traces = Traces::from_environment(args.enable_tracing);
    telemetry::start(args.verbosity, args.json_logging, traces.as_ref().ok().and_then(Option::as_ref));
    match traces.and_then(|_flushed_when_dropped| operate(args)) {
        Ok(()) => ExitCode::SUCCESS,
        // Logged rather than returned, so that a log of JSON lines stays one.
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

fn operate(args: Args) -> anyhow::Result<()> {
    let lease_times = LeaseTimes::new(
        args.leader_elect_lease_duration,
        args.leader_elect_renew_deadline,
        args.leader_elect_retry_period,
    )
    .map_err(anyhow::Error::msg)?;
    anyhow::ensure!(
        !args.enable_azure_cli_authentication,
        "--enable-azure-cli-authentication cannot be used: give the operator a credential, or use `zaffre apply`"
    );
    let unused = [
        ("--webhook-port", args.webhook_port.is_some(), "zaffre has no webhooks"),
        ("--webhook-cert-dir", args.webhook_cert_dir.is_some(), "zaffre has no webhooks"),
        ("--profiling-metrics", args.profiling_metrics, "zaffre has no Go profiler"),
        ("--metrics-cert-dir", args.metrics_cert_dir.is_some() && !args.secure_metrics, "--secure-metrics is off"),
        ("--crd-labels", args.crd_labels.is_some() && args.crd_management == "none", "--crd-management is none"),
    ];
    for (flag, _, reason) in unused.iter().filter(|(_, is_given, _)| *is_given) {
        tracing::info!("{flag} has no effect: {reason}");
    }

    // clusterctl's templates leave a flag empty when its variable is unset.
    let namespace = args.namespace.as_deref().filter(|namespace| !namespace.is_empty()).map(parse_namespace);
    let mut options = Options {
        variables: std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()))
            .collect(),
        crds: CrdOptions {
            pattern: args.crd_pattern.unwrap_or_default(),
            is_managed: args.crd_management == "auto",
            labels: args.crd_labels.unwrap_or_default(),
            contract: args.provider_contract,
        },
        health: args.health_addr,
        metrics: MetricsOptions {
            address: args.metrics_addr,
            is_secure: args.secure_metrics,
            certificate_folder: args.metrics_cert_dir,
            is_tls_13_only: false,
        },
        election: args.enable_leader_election.then_some(lease_times),
        read_only: args.read_only,
        namespace: namespace.transpose().map_err(|reason| anyhow::anyhow!("--namespace is wrong: {reason}"))?,
        feature_gates: args.feature_gates.unwrap_or_default(),
        watch_filter: args.watch_filter.filter(|value| !value.is_empty()),
    };
    args.capz.apply(&mut options.variables, &mut options.metrics);
    runtime::block_on_one_thread(async {
        let (interrupted, shutdown) = (runtime::interrupted()?, CancellationToken::new());
        let stop = shutdown.clone();
        tokio::spawn(async move {
            interrupted.await;
            tracing::info!("shutting down");
            stop.cancel();
        });
        Ok(Box::pin(zaffre_operator::run(options, shutdown)).await?)
    })
}
