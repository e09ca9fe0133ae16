//! One contender on one rig, measured phase by phase.

use std::mem;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Args;
use jiff::Timestamp;
use serde_json::Value;
use tokio::time::{Instant, sleep, sleep_until};

use super::contender::Contender;
use super::meter::{Meter, PROBE};
use super::report::{Measurement, Phase, Run};
use super::rig::{Installation, Overhead, Rig, Tracker, Usage};
use super::{Bench, unit};

/// The sync period outside a resync. With the usual hour, the rechecks of a large fleet would never leave it quiet.
const RARELY: Duration = Duration::from_hours(365 * 24);
const POLL: Duration = Duration::from_millis(50);
/// A contender that has asked nothing for this long has finished.
const QUIET_SECONDS: f64 = 4.0;
const PROBES_PER_PHASE: u32 = 5;

/// What follows the create.
#[derive(Args)]
pub struct Later {
    /// The phases that follow the create. Give the flag alone for none.
    #[arg(long, value_delimiter = ',', num_args = 0.., default_value = "restart,resync,teardown")]
    pub then: Vec<Phase>,
    /// The sync period for the resync, which takes two of them.
    #[arg(long, default_value_t = 60, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    pub sync_period: u64,
}

pub struct Trial {
    installation: Installation,
    tracker: Tracker,
    pub rig: Rig,
    run: Run,
    timeout: Duration,
    meter: Meter,
    began: Timestamp,
    cpu_before: f64,
    overhead_before: Overhead,
    /// How many objects there should be, without the probes.
    objects: usize,
    /// With the time just before each was applied.
    probes: Vec<(Value, Timestamp)>,
    probes_reported: usize,
}

impl Trial {
    /// Installs and starts the contender, which is the first phase. `tracked` has a manifest of each kind to wait for.
    pub async fn start(
        bench: &Bench,
        rig: Rig,
        contender: &Contender,
        title: String,
        tracked: &[Value],
    ) -> Result<Self> {
        eprintln!("{title}");
        let mut installation = Installation::new(&rig, contender, "operator").await?;
        let (began, overhead_before) = (Timestamp::now(), rig.overhead()?);
        installation.start(&rig, RARELY).await?;
        let ready = Timestamp::now();
        rig.start_controllers()?;
        let mut trial = Self {
            installation,
            tracker: Tracker::start(&rig.objects, tracked.iter().chain([&unit::group(PROBE)]))?,
            rig,
            run: Run { title, phases: Vec::new() },
            timeout: bench.timeout,
            meter: Meter { last_activity: ready, ..Meter::default() },
            began,
            cpu_before: 0.0,
            overhead_before,
            objects: 0,
            probes: Vec::new(),
            probes_reported: 0,
        };
        trial.settle().await?;
        trial.record(Phase::Start, ready).await?;
        Ok(trial)
    }

    /// From the first apply until `tracked` objects are Ready.
    pub async fn create(&mut self, manifests: &[Value], tracked: usize) -> Result<()> {
        self.begin().await?;
        self.objects = tracked;
        self.rig.apply_all(manifests).await?;
        eprintln!("  applied in {:.1} s", seconds_since(self.began));
        let ready = self.settle().await?;
        self.record(Phase::Create, ready).await
    }

    /// The same for further objects, where others keep the contender from ever being quiet.
    pub async fn create_amid_noise(&mut self, manifests: &[Value]) -> Result<()> {
        self.begin().await?;
        self.objects += manifests.len();
        self.rig.apply_all(manifests).await?;
        self.wait_until_ready().await?;
        self.record(Phase::Create, Timestamp::now()).await
    }

    /// Measures those of restart, resync and teardown that were asked for. `deleted` is what a teardown deletes.
    pub async fn finish(mut self, later: &Later, deleted: &[Value]) -> Result<Run> {
        let wanted = |phase| later.then.contains(&phase);
        if wanted(Phase::Restart) || wanted(Phase::Resync) {
            self.restart(Phase::Settle).await?;
        }
        if wanted(Phase::Restart) {
            self.restart(Phase::Restart).await?;
        }
        if wanted(Phase::Resync) {
            self.resync(Duration::from_secs(later.sync_period)).await?;
            if wanted(Phase::Teardown) {
                self.start_anew().await?;
                self.settle().await?;
            }
        }
        if wanted(Phase::Teardown) {
            self.tear_down(deleted).await?;
        }
        Ok(self.run)
    }

    /// From the start of new processes until their last request.
    async fn restart(&mut self, phase: Phase) -> Result<()> {
        self.start_anew().await?;
        if phase == Phase::Restart {
            self.probe(Duration::from_secs(1)).await?;
        }
        self.settle().await?;
        self.record(phase, self.meter.last_activity).await
    }

    async fn start_anew(&mut self) -> Result<()> {
        self.installation.stop().await;
        self.begin().await?;
        self.installation.start(&self.rig, RARELY).await?;
        self.meter.last_activity = Timestamp::now();
        Ok(())
    }

    /// One whole sync period. It is the second after a start, since the first also holds the start's own checks.
    async fn resync(&mut self, period: Duration) -> Result<()> {
        self.installation.stop().await;
        self.installation.start(&self.rig, period).await?;
        sleep(period).await;
        self.begin().await?;
        let end = Instant::now() + period;
        self.probe(period).await?;
        sleep_until(end).await;
        self.record(Phase::Resync, Timestamp::now()).await
    }

    /// From the first deletion until all tracked objects are gone. Nothing may be left in Azure.
    async fn tear_down(&mut self, manifests: &[Value]) -> Result<()> {
        let probes = mem::take(&mut self.probes);
        self.probes_reported = 0;
        self.rig.delete_all(probes.iter().map(|(manifest, _)| manifest)).await?;
        self.wait_until_ready().await?;

        self.begin().await?;
        self.objects = 0;
        self.rig.delete_all(manifests).await?;
        let gone = self.settle().await?;
        let left = self.rig.azure.ids().await?;
        ensure!(left.is_empty(), "{} resources are left in Azure, such as {}", left.len(), left[0]);
        self.record(Phase::Teardown, gone).await
    }

    /// Applies new resource groups, evenly over a span of time.
    async fn probe(&mut self, span: Duration) -> Result<()> {
        let start = Instant::now();
        for number in 0..PROBES_PER_PHASE {
            sleep_until(start + span * number / PROBES_PER_PHASE).await;
            let (group, applied) = (unit::group(&format!("{PROBE}{}", self.probes.len())), Timestamp::now());
            self.rig.apply_all([&group]).await?;
            self.probes.push((group, applied));
        }
        Ok(())
    }

    async fn begin(&mut self) -> Result<()> {
        self.count().await?;
        self.meter = Meter::default();
        self.cpu_before = self.installation.usage()?.cpu_seconds;
        self.overhead_before = self.rig.overhead()?;
        self.began = Timestamp::now();
        Ok(())
    }

    async fn count(&mut self) -> Result<()> {
        self.rig.azure.new_requests().await?.iter().for_each(|request| self.meter.count_arm(request));
        self.rig.audit.new_requests()?.iter().for_each(|request| self.meter.count_api(request));
        Ok(())
    }

    /// Waits until all is Ready and quiet, and gives the time when all was first Ready. The logs are read only after
    /// that time, so that reading them does not delay it.
    async fn settle(&mut self) -> Result<Timestamp> {
        self.wait_until_ready().await?;
        let ready = Timestamp::now();
        loop {
            self.count().await?;
            if seconds_since(self.meter.last_activity) >= QUIET_SECONDS && self.is_ready() {
                return Ok(ready);
            }
            self.check(ready, "quiet")?;
            sleep(POLL * 10).await;
        }
    }

    async fn wait_until_ready(&self) -> Result<()> {
        let since = Timestamp::now();
        while !self.is_ready() {
            self.check(since, "done")?;
            sleep(POLL).await;
        }
        Ok(())
    }

    fn is_ready(&self) -> bool {
        self.tracker.all_ready(self.objects + self.probes.len())
    }

    fn check(&self, waiting_since: Timestamp, awaited: &str) -> Result<()> {
        self.installation.check()?;
        self.rig.cluster.check()?;
        if seconds_since(waiting_since) > self.timeout.as_secs_f64() {
            bail!("{}: not {awaited} after {:?}; {}", self.run.title, self.timeout, self.tracker.stragglers());
        }
        Ok(())
    }

    async fn record(&mut self, phase: Phase, ended: Timestamp) -> Result<()> {
        self.count().await?;
        let usage = self.installation.usage()?;
        // A probe that has no PUT yet has waited until now.
        let waits = self.probes[self.probes_reported..].iter().map(|(group, applied)| {
            let put = group["metadata"]["name"].as_str().and_then(|name| self.meter.probe_puts.get(name));
            put.map_or_else(Timestamp::now, |put| *put).duration_since(*applied).as_secs_f64()
        });
        let measurement = Measurement {
            phase,
            seconds: ended.duration_since(self.began).as_secs_f64(),
            slowest_put_seconds: waits.reduce(f64::max),
            counts: mem::take(&mut self.meter.counts),
            usage: Usage { cpu_seconds: usage.cpu_seconds - self.cpu_before, ..usage },
            overhead_cpu_seconds: self.rig.overhead()?.since(self.overhead_before),
        };
        self.probes_reported = self.probes.len();
        eprintln!("  {measurement}");
        self.run.phases.push(measurement);
        Ok(())
    }
}

fn seconds_since(time: Timestamp) -> f64 {
    Timestamp::now().duration_since(time).as_secs_f64()
}
