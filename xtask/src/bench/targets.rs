//! What zaffre is held to.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::report::{Measurement, Phase, Run};

/// ARM's bucket for writes, per subscription and principal.
const WRITE_BURST: f64 = 200.0;
const WRITES_PER_SECOND: f64 = 10.0;

#[derive(Debug, Serialize)]
pub struct Target {
    pub what: String,
    pub limit: String,
    pub measured: f64,
    pub met: bool,
}

impl Target {
    pub fn at_most(what: impl Into<String>, limit: f64, measured: impl Into<f64>) -> Self {
        let measured = measured.into();
        Self { what: what.into(), limit: format!("at most {limit}"), measured, met: measured <= limit }
    }

    fn under(what: impl Into<String>, limit: f64, measured: f64) -> Self {
        Self { what: what.into(), limit: format!("under {limit}"), measured, met: measured < limit }
    }

    fn at_least(what: impl Into<String>, limit: f64, measured: f64) -> Self {
        Self { what: what.into(), limit: format!("at least {limit}"), measured, met: measured >= limit }
    }
}

impl Display for Target {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let verdict = if self.met { "met" } else { "MISSED" };
        write!(out, "| {} | {} | {} | {verdict} |", self.what, self.limit, (self.measured * 1000.0).round() / 1000.0)
    }
}

fn created(run: &Run) -> &Measurement {
    run.phase(Phase::Create).expect("every run creates")
}

fn per(count: u32, objects: u32) -> f64 {
    f64::from(count) / f64::from(objects)
}

pub fn throttled_fleet(run: &Run, objects: u32) -> Vec<Target> {
    let Measurement { seconds, counts, .. } = created(run);
    let floor = (f64::from(objects) - WRITE_BURST) / WRITES_PER_SECOND;
    let pace = format!("Create: time over the {floor} s that the write bucket sets");
    let throttled = 100.0 * per(counts.arm_throttled, counts.arm_reads + counts.arm_writes);
    let mut targets = Vec::from_iter((floor > 0.0).then(|| Target::at_most(pace, 1.05, seconds / floor)));
    targets.extend([
        Target::at_most("Create: ARM writes per object", 1.02, per(counts.arm_writes, objects)),
        Target::at_most("Create: ARM reads per object", 2.3, per(counts.arm_reads, objects)),
        Target::under("Create: % of requests throttled", 1.0, throttled),
    ]);
    targets
}

pub fn free_fleet(run: &Run, peer: Option<&Run>, objects: u32) -> Vec<Target> {
    let ours = created(run);
    let mut targets = vec![Target::at_most("Create: API writes per object", 3.2, per(ours.counts.api_writes, objects))];
    if let Some(peer) = peer {
        let cpu = created(peer).usage.cpu_seconds / ours.usage.cpu_seconds;
        targets.extend(beside(run, peer, 3.0, 4.5));
        targets.push(Target::at_least("Create: the peer's CPU over zaffre's", 20.0, cpu));
    }
    targets
}

pub fn settled_fleet(run: &Run, objects: u32) -> Vec<Target> {
    let mut targets = no_writes_when_settled(run);
    targets.extend((objects <= 30_000).then(|| Target::under("Peak MiB", 150.0, run.peak_mib())));
    for Measurement { phase, counts, slowest_put_seconds, .. } in settled(run) {
        targets.push(Target::at_most(format!("{phase:?}: ARM reads per object"), 0.3, per(counts.arm_reads, objects)));
        let what = format!("{phase:?}: seconds from applying a new object to its PUT");
        targets.extend(slowest_put_seconds.map(|seconds| Target::at_most(what, 1.0, seconds)));
    }
    targets
}

/// `large` has so many `objects`, which is ten times those of the other two.
pub fn scale(small: &Run, with_secrets: &Run, large: &Run, objects: u32) -> Vec<Target> {
    let further = (large.peak_mib() - small.peak_mib()) * 1024.0 / f64::from(objects - objects / 10);
    let growth = created(large).usage.cpu_seconds / created(small).usage.cpu_seconds / 10.0;
    vec![
        Target::at_most("KiB for each further object", 3.0, further),
        Target::at_most("Create: CPU per object, the large fleet's over the small one's", 1.3, growth),
        Target::under("MiB that the unrelated Secrets add", 10.0, with_secrets.peak_mib() - small.peak_mib()),
    ]
}

pub fn clusters(run: &Run, peer: Option<&Run>, count: u32) -> Vec<Target> {
    let memory = (count <= 100).then(|| Target::under("Peak MiB", 150.0, run.peak_mib()));
    peer.into_iter()
        .flat_map(|peer| beside(run, peer, 8.0, 5.0))
        .chain(memory)
        .chain(no_writes_when_settled(run))
        .collect()
}

fn beside(run: &Run, peer: &Run, speed: f64, memory: f64) -> [Target; 2] {
    [
        Target::at_least("Create: the peer's time over zaffre's", speed, created(peer).seconds / created(run).seconds),
        Target::at_least("The peer's peak memory over zaffre's", memory, peer.peak_mib() / run.peak_mib()),
    ]
}

fn settled(run: &Run) -> impl Iterator<Item = &Measurement> {
    [Phase::Restart, Phase::Resync].into_iter().filter_map(|phase| run.phase(phase))
}

pub fn no_writes_when_settled(run: &Run) -> Vec<Target> {
    let target = |Measurement { phase, counts, .. }: &Measurement| {
        let writes = counts.arm_writes + counts.api_writes + counts.events;
        Target::at_most(format!("{phase:?}: writes to Azure and Kubernetes, with events"), 0.0, writes)
    };
    settled(run).map(target).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::meter::Counts;
    use crate::bench::rig::{Overhead, Usage};

    fn run(phase: Phase, seconds: f64, counts: Counts) -> Run {
        let usage = Usage { cpu_seconds: seconds, peak_mib: seconds, anonymous_mib: 0.0 };
        Run {
            title: String::new(),
            phases: vec![Measurement {
                phase,
                seconds,
                counts,
                usage,
                slowest_put_seconds: None,
                overhead_cpu_seconds: Overhead::default(),
            }],
        }
    }

    fn verdicts(targets: &[Target]) -> Vec<bool> {
        targets.iter().map(|target| target.met).collect()
    }

    #[test]
    fn a_throttled_fleet_is_held_to_the_write_bucket() {
        let counts =
            |arm_writes, arm_reads, arm_throttled| Counts { arm_reads, arm_writes, arm_throttled, ..Counts::default() };
        assert_eq!(verdicts(&throttled_fleet(&run(Phase::Create, 84.0, counts(1020, 2300, 33)), 1000)), [true; 4]);
        assert_eq!(verdicts(&throttled_fleet(&run(Phase::Create, 84.1, counts(1021, 2301, 34)), 1000)), [false; 4]);
    }

    #[test]
    fn ratios_are_judged_only_beside_a_peer() {
        let [ours, peer] = [10.0, 45.0].map(|seconds| run(Phase::Create, seconds, Counts::default()));
        assert_eq!(verdicts(&free_fleet(&ours, None, 10)), [true]);
        assert_eq!(verdicts(&free_fleet(&ours, Some(&peer), 10)), [true, true, true, false]);
    }

    #[test]
    fn an_event_counts_as_a_write_once_settled() {
        let restart = run(Phase::Restart, 1.0, Counts { events: 1, arm_reads: 3, ..Counts::default() });
        assert_eq!(verdicts(&settled_fleet(&restart, 10)), [false, true, true]);
    }
}
