//! Prometheus metrics. Those that ASO has too go by its names.

mod objects;
mod process;
mod snapshot;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use zaffre_arm::{Arm, Method, Observer};
use zaffre_catalog::Kind;
use zaffre_pass::{Controller, PassResult};

use self::snapshot::Snapshot;

/// Stands for the values of a label that are past its bound.
const OTHER: &str = "Other";
/// A type is read off a URL, and those of operations are the provider's to choose.
const MOST_TYPES: usize = 500;
const BUCKETS: [f64; 13] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0];

type Labels<const N: usize> = [(&'static str, String); N];
type Subject = Arc<OnceLock<Described>>;

/// The operator whose objects, queue and budgets a scrape tells of.
struct Described {
    controller: Weak<Controller>,
    arm: Arm,
    metrics: Weak<Series>,
}

impl std::fmt::Debug for Described {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("the operator")
    }
}
type Timings<const N: usize> = Family<Labels<N>, Histogram, fn() -> Histogram>;

/// The operator's metrics. Clones share them.
#[derive(Clone, Debug)]
pub struct Metrics(Arc<Series>);

#[derive(Debug)]
struct Series {
    registry: Registry,
    answered: Family<Labels<3>, Counter>,
    unanswered: Family<Labels<2>, Counter>,
    request_time: Timings<2>,
    passes: Family<Labels<2>, Counter>,
    pass_time: Timings<1>,
    subject: Subject,
    arm_types: Mutex<HashSet<String>>,
    drift_repairs: Family<Labels<1>, Counter>,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut series = Series {
            registry: Registry::default(),
            answered: Family::default(),
            unanswered: Family::default(),
            request_time: Family::new_with_constructor(|| Histogram::new(BUCKETS)),
            passes: Family::default(),
            pass_time: Family::new_with_constructor(|| Histogram::new(BUCKETS)),
            subject: Subject::default(),
            arm_types: Mutex::default(),
            drift_repairs: Family::default(),
        };
        let registry = &mut series.registry;
        registry.register("azure_successful_requests", "Requests that ARM answered", series.answered.clone());
        registry.register("azure_failed_requests", "Requests that got no answer", series.unanswered.clone());
        registry.register("azure_requests_time_seconds", "Time that requests took", series.request_time.clone());
        registry.register("controller_runtime_reconcile", "Passes over objects", series.passes.clone());
        registry.register("controller_runtime_reconcile_time_seconds", "Time of passes", series.pass_time.clone());
        registry.register("zaffre_drift_repairs", "Repairs of changes made outside", series.drift_repairs.clone());
        registry.register_collector(Box::new(Snapshot { subject: series.subject.clone(), started: Timestamp::now() }));
        Self(Arc::new(series))
    }
}

impl Metrics {
    /// Counts one pass over an object.
    pub fn pass_ended(&self, kind: &Kind, result: PassResult, duration: Duration) {
        let controller = controller(kind);
        self.0.passes.get_or_create_owned(&[controller.clone(), ("result", result.name().to_owned())]).inc();
        self.0.pass_time.get_or_create_owned(&[controller]).observe(duration.as_secs_f64());
    }

    /// From now on, scrapes tell of this operator's objects, queue and budgets.
    pub(crate) fn describe(&self, controller: &Arc<Controller>, arm: Arm) {
        self.0.subject.get_or_init(|| Described {
            controller: Arc::downgrade(controller),
            arm,
            metrics: Arc::downgrade(&self.0),
        });
    }

    /// Starts the kind's count at zero, since `increase` does not see the first value of a series.
    fn expect_repairs(&self, kind: &Kind) {
        self.0.drift_repairs.get_or_create_owned(&[controller(kind)]);
    }

    /// Counts one repair of a change made outside.
    pub fn drift_repaired(&self, kind: &Kind) {
        self.0.drift_repairs.get_or_create_owned(&[controller(kind)]).inc();
    }

    fn bounded<'a>(&self, arm_type: &'a str) -> &'a str {
        let mut known = self.0.arm_types.lock();
        let has_place = known.contains(arm_type) || known.len() < MOST_TYPES && known.insert(arm_type.to_owned());
        if has_place { arm_type } else { OTHER }
    }

    /// Everything, as OpenMetrics text.
    pub fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.0.registry).expect("a String accepts any text");
        text
    }
}

impl Observer for Metrics {
    fn observe(&self, arm_type: &str, method: &Method, status: Option<u16>, duration: Duration) {
        let labels = [("resource", self.bounded(arm_type).to_owned()), ("requestType", method.to_string())];
        self.0.request_time.get_or_create_owned(&labels).observe(duration.as_secs_f64());
        if let Some(status) = status {
            let [resource, verb] = labels;
            self.0.answered.get_or_create_owned(&[resource, verb, ("responseCode", status.to_string())]).inc();
        } else {
            self.0.unanswered.get_or_create_owned(&labels).inc();
        }
    }
}

/// Names a kind as ASO names its controller, such as `network_virtualnetwork`.
fn controller(kind: &Kind) -> (&'static str, String) {
    let service = kind.group.strip_suffix(".azure.com").unwrap_or(kind.group).replace('.', "_");
    ("controller", format!("{service}_{}", kind.name.to_lowercase()))
}
