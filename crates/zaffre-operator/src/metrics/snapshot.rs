//! The metrics that are worked out at each scrape, so that they cost nothing in between and go with their subject.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use zaffre_arm::{Bucket, Level, Priority};
use zaffre_pass::Controller;

use super::objects::{Census, bounded};
use super::{Metrics, Subject, process};

type Labels<'a> = Vec<(&'static str, &'a str)>;

#[derive(Debug)]
pub(super) struct Snapshot {
    pub subject: Subject,
    pub started: Timestamp,
}

impl Collector for Snapshot {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        let page = &mut Page(encoder);
        let acting =
            self.subject.get().and_then(|it| Some((it.controller.upgrade()?, Metrics(it.metrics.upgrade()?), &it.arm)));
        let release = [(vec![("version", env!("CARGO_PKG_VERSION"))], ConstGauge::new(1))];
        page.family("zaffre_build_info", "The release", release)?;
        let leads = ConstGauge::new(i64::from(acting.is_some()));
        page.single("zaffre_leader", "Whether this replica has listed its objects and acts on them", Some(leads))?;
        of_process(page, self.started)?;
        let Some((controller, metrics, arm)) = acting else { return Ok(()) };
        of_objects(page, &controller, &metrics)?;
        of_queue(page, &controller)?;
        of_budgets(page, &arm.levels())
    }
}

struct Page<'a>(DescriptorEncoder<'a>);

impl Page<'_> {
    fn family<'l, M: EncodeMetric>(
        &mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (Labels<'l>, M)>,
    ) -> fmt::Result {
        let mut series = series.into_iter().peekable();
        let Some((_, first)) = series.peek() else { return Ok(()) };
        let mut family = self.0.encode_descriptor(name, help, None, first.metric_type())?;
        series.try_for_each(|(labels, metric)| metric.encode(family.encode_family(&labels)?))
    }

    fn single(&mut self, name: &str, help: &str, metric: Option<impl EncodeMetric>) -> fmt::Result {
        let Some(metric) = metric else { return Ok(()) };
        metric.encode(self.0.encode_descriptor(name, help, None, metric.metric_type())?)
    }
}

fn of_process(page: &mut Page<'_>, started: Timestamp) -> fmt::Result {
    page.single("process_start_time_seconds", "When the process started", Some(ConstGauge::new(started.as_second())))?;
    page.single("process_cpu_seconds", "CPU time used", process::cpu_seconds().map(ConstCounter::new))?;
    page.single("process_resident_memory_bytes", "Memory in use", process::resident_bytes().map(ConstGauge::new))
}

fn of_objects(page: &mut Page<'_>, controller: &Controller, metrics: &Metrics) -> fmt::Result {
    let mut census = Census::default();
    controller.store.for_each(|record| census.count(record, &controller.settings));
    let (mut objects, mut operations) = (Vec::new(), Vec::new());
    for (&(group, kind), of_kind) in &census.0 {
        metrics.expect_repairs(of_kind.kind);
        let labels = [("group", group), ("kind", kind)];
        for (&state, reasons) in &of_kind.objects {
            let series = |(reason, tally)| ([labels, [("state", state), ("reason", reason)]].concat(), tally);
            objects.extend(bounded(reasons).into_iter().map(series));
        }
        operations.extend((of_kind.operations.count > 0).then(|| (labels.to_vec(), of_kind.operations)));
    }
    let now = Timestamp::now();
    let age = |since| ConstGauge::new(now.duration_since(since).as_secs().max(0));
    let families = [
        (objects, ("zaffre_objects", "Objects"), ("zaffre_objects_oldest_seconds", "The longest time in this state")),
        (
            operations,
            ("zaffre_operations", "Operations that are running in Azure"),
            ("zaffre_operations_oldest_seconds", "The age of the oldest running operation"),
        ),
    ];
    for (tallies, count, oldest) in families {
        let counts = tallies.iter().map(|(labels, tally)| (labels.clone(), ConstGauge::new(tally.count)));
        page.family(count.0, count.1, counts)?;
        let ages = tallies.into_iter().filter_map(|(labels, tally)| Some((labels, age(tally.since?))));
        page.family(oldest.0, oldest.1, ages)?;
    }
    Ok(())
}

fn of_queue(page: &mut Page<'_>, controller: &Controller) -> fmt::Result {
    let lines = [Priority::Change, Priority::Recheck]
        .map(|priority| (vec![("priority", priority.name())], controller.queue.backlog(priority)));
    let depths = lines.iter().map(|(labels, (depth, _))| (labels.clone(), ConstGauge::new(*depth)));
    page.family("zaffre_queue_depth", "Objects that wait for their pass to start", depths)?;
    let waits = lines.iter().map(|(labels, (_, wait))| (labels.clone(), ConstGauge::new(wait.as_secs_f64())));
    page.family("zaffre_queue_oldest_seconds", "How long the first of them has waited", waits)?;
    let depth = ConstGauge::new(lines.iter().map(|(_, (depth, _))| depth).sum::<usize>());
    let queue = vec![("name", "zaffre"), ("controller", "zaffre")];
    page.family("workqueue_depth", "Objects that wait for their pass to start", [(queue, depth)])
}

fn of_budgets(page: &mut Page<'_>, levels: &[Level]) -> fmt::Result {
    let name = |bucket| match bucket {
        Bucket::Read => "read",
        Bucket::Write => "write",
        Bucket::Delete => "delete",
    };
    // Principals are not told apart: the one that is worst off speaks for its subscription.
    let mut lowest = BTreeMap::new();
    for level in levels {
        let Some((left, size)) = level.left_of else { continue };
        let labels = vec![("subscription", level.subscription.as_str()), ("bucket", name(level.bucket))];
        let known = lowest.entry(labels).or_insert((left, size));
        if left / size < known.0 / known.1 {
            *known = (left, size);
        }
    }
    let left = lowest.iter().map(|(labels, (left, _))| (labels.clone(), ConstGauge::new(left.floor())));
    page.family("zaffre_budget_remaining_requests", "Requests that ARM would still take at once", left)?;
    let sizes = lowest.into_iter().map(|(labels, (_, size))| (labels, ConstGauge::new(size)));
    page.family("zaffre_budget_size_requests", "The same when the bucket is full", sizes)?;

    let throttled = Bucket::ALL.into_iter().flat_map(|bucket| {
        let own = || levels.iter().filter(move |level| level.bucket == bucket);
        let by_arm: u64 = own().map(|level| level.throttled_by_arm).sum();
        [("arm", by_arm), ("provider", own().map(|level| level.throttled_by_provider).sum())]
            .map(|(limiter, count)| (vec![("bucket", name(bucket)), ("limiter", limiter)], ConstCounter::new(count)))
    });
    page.family("zaffre_throttled_requests", "Requests that Azure refused as too many", throttled)
}
