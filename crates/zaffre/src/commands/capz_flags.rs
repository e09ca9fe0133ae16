//! The flags of CAPZ's manager that `zaffre run` has no flag of its own for.

use std::collections::BTreeMap;

use zaffre_object::parse_sync_period;
use zaffre_operator::{Address, MetricsOptions};

const HEADING: &str = "Accepted for the sake of CAPZ's deployments";
const SYNC_PERIOD: &str = "AZURE_SYNC_PERIOD";

/// Those that mean nothing here, by the reason.
const WITHOUT_MEANING: [(&[&str], &str); 7] = [
    (
        &[
            "azurecluster-concurrency",
            "azuremachine-concurrency",
            "azuremachinepool-concurrency",
            "azuremachinepoolmachine-concurrency",
        ],
        "one queue serves all kinds; see MAX_CONCURRENT_RECONCILES",
    ),
    (&["debouncing-timer", "reconciler-requeue"], "an object is woken by what it waits for"),
    (&["api-call-timeout", "reconcile-timeout", "service-reconcile-timeout"], "each request has its own deadline"),
    (&["bootstrap-config-gvk"], "bootstrap data is read from its Secret"),
    (&["profiler-address"], "zaffre has no Go profiler"),
    (&["leader-election-namespace"], "the Lease is in POD_NAMESPACE"),
    (&OF_KLOG, "zaffre logs to standard error; see --v and --json-logging"),
];

const OF_KLOG: [&str; 12] = [
    "add_dir_header",
    "alsologtostderr",
    "log_backtrace_at",
    "log_dir",
    "log_file",
    "log_file_max_size",
    "logtostderr",
    "one_output",
    "skip_headers",
    "skip_log_headers",
    "stderrthreshold",
    "vmodule",
];

#[derive(clap::Args)]
#[command(next_help_heading = HEADING)]
pub struct CapzFlags {
    /// Where to serve metrics, as --metrics-addr with --secure-metrics
    #[arg(long, value_name = "ADDRESS", overrides_with = "metrics_addr")]
    diagnostics_address: Option<Address>,
    /// Serve --diagnostics-address over plain HTTP, to everyone
    #[arg(long)]
    insecure_diagnostics: bool,
    /// The time between rechecks, unless the environment gives one
    #[arg(long, value_name = "TIME", value_parser = |text: &str| parse_sync_period(text).map(|_| text.to_owned()))]
    sync_period: Option<String>,
    /// The oldest TLS that secure metrics are served with
    #[arg(long, value_name = "VERSION", value_parser = ["", "VersionTLS12", "VersionTLS13"], hide_possible_values = true)]
    tls_min_version: Option<String>,
    #[arg(long, hide = true, value_parser = only("", "zaffre's cipher suites cannot be chosen"))]
    tls_cipher_suites: Option<()>,
    #[arg(long, hide = true, value_parser = only("", "zaffre's curves cannot be chosen"))]
    tls_curve_preferences: Option<()>,
    /// Only DisableASOSecretController, which has no effect
    #[arg(long, value_name = "NAME", value_parser = only("DisableASOSecretController", OWN_SECRET))]
    disable_controllers_or_webhooks: Option<()>,
    #[command(flatten)]
    unused: Unused,
}

const OWN_SECRET: &str = "to supply a machine's azure.json yourself, create its Secret, which zaffre then leaves alone";

/// Accepts the one value that zaffre keeps to, or none.
fn only(allowed: &'static str, reason: &'static str) -> impl Fn(&str) -> Result<(), &'static str> + Clone {
    move |text| if text == allowed || text.is_empty() { Ok(()) } else { Err(reason) }
}

impl CapzFlags {
    /// Puts what the flags say where zaffre's own settings have it, and logs those that have no effect.
    pub fn apply(self, variables: &mut BTreeMap<String, String>, metrics: &mut MetricsOptions) {
        let mut unused = self.unused.0;
        metrics.is_tls_13_only = self.tls_min_version.as_deref() == Some("VersionTLS13");
        if self.disable_controllers_or_webhooks.is_some() {
            unused.push(("disable-controllers-or-webhooks", "a CLUSTER-aso-secret of your own is left alone anyway"));
        }
        match self.diagnostics_address {
            Some(address) => (metrics.address, metrics.is_secure) = (address, !self.insecure_diagnostics),
            None if self.insecure_diagnostics => unused.push(("insecure-diagnostics", "see --secure-metrics")),
            None => {}
        }
        match self.sync_period {
            Some(period) if variables.get(SYNC_PERIOD).is_none_or(|own| own.trim().is_empty()) => {
                variables.insert(SYNC_PERIOD.to_owned(), period);
            }
            Some(_) => unused.push(("sync-period", "AZURE_SYNC_PERIOD is set")),
            None => {}
        }
        for (flag, reason) in unused {
            tracing::info!("--{flag} has no effect: {reason}");
        }
    }
}

/// Those of [`WITHOUT_MEANING`] that were given, each with its reason.
struct Unused(Vec<(&'static str, &'static str)>);

fn without_meaning() -> impl Iterator<Item = (&'static str, &'static str)> {
    WITHOUT_MEANING.into_iter().flat_map(|(flags, reason)| flags.iter().map(move |flag| (*flag, reason)))
}

impl clap::Args for Unused {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(without_meaning().map(|(flag, _)| clap::Arg::new(flag).long(flag).num_args(0..=1).hide(true)))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Unused {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(without_meaning().filter(|(flag, _)| matches.contains_id(flag)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| self.0.extend(given.0))
    }
}
