//! What happened in a churn.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::trouble::Disruption;
use super::wishes::{Finding, Harm};
use crate::bench::rig::Usage;
use crate::bench::targets::Target;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Story {
    pub minutes: u32,
    pub actions: BTreeMap<&'static str, u32>,
    pub arm_requests: u32,
    pub faults: usize,
    pub disruptions: Vec<Disruption>,
    pub leaders: u32,
    /// How each replica that ended did so.
    pub exits: Vec<String>,
    pub longest_wait_seconds: f64,
    /// The object that waited, and its reason then.
    pub longest_wait: String,
    pub seconds_to_converge: f64,
    /// Foreign, skipped and detached resources that had to outlast the teardown.
    pub survivors: usize,
    pub samples: Vec<Sample>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Sample {
    pub minute: f64,
    pub objects: usize,
    pub leader: Usage,
}

impl Story {
    pub fn targets(&self) -> Vec<Target> {
        let harms = [
            (Harm::Unconverged, "Objects that did not converge"),
            (Harm::Leaked, "Resources leaked"),
            (Harm::Lost, "Resources and edits lost"),
            (Harm::WronglyWritten, "Deletes and writes that nobody asked for"),
        ];
        let count = |harm| self.findings.iter().filter(|finding| finding.harm == harm).map(|_| 1).sum::<u32>();
        let memory =
            Target::at_most("The leader's peak memory at the end, over that at two thirds", 1.05, self.growth());
        harms.map(|(harm, what)| Target::at_most(what, 0.0, count(harm))).into_iter().chain([memory]).collect()
    }

    fn growth(&self) -> f64 {
        let peak = |sample: Option<&Sample>| sample.map_or(f64::NAN, |sample| sample.leader.peak_mib);
        let earlier = self.samples.iter().find(|sample| sample.minute >= f64::from(self.minutes) * 2.0 / 3.0);
        peak(self.samples.last()) / peak(earlier)
    }
}

impl Display for Sample {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Self { minute, objects, leader: Usage { cpu_seconds, peak_mib, anonymous_mib } } = self;
        write!(out, "| {minute:4.1} | {objects} | {cpu_seconds:5.2} | {peak_mib:.1} | {anonymous_mib:.1} |")
    }
}

impl Display for Story {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let actions: Vec<_> = self.actions.iter().map(|(action, count)| format!("{count} {action}")).collect();
        writeln!(out, "- {} minutes: {}", self.minutes, actions.join(", "))?;
        writeln!(out, "- {} ARM requests, {} faults", self.arm_requests, self.faults)?;
        writeln!(out, "- Disruptions: {:?}", self.disruptions)?;
        writeln!(out, "- {} leaders in turn; replicas ended with {:?}", self.leaders, self.exits)?;
        writeln!(out, "- Longest not Ready: {:.0} s, {}", self.longest_wait_seconds, self.longest_wait)?;
        writeln!(out, "- Converged {:.0} s after the last change", self.seconds_to_converge)?;
        writeln!(out, "- {} resources had to outlast the teardown", self.survivors)?;
        self.findings.iter().try_for_each(|Finding { harm, subject }| writeln!(out, "- {harm:?}: {subject}"))?;
        writeln!(out, "\n| Minute | Objects | Leader's CPU s | Peak MiB | Anonymous MiB |\n|--:|--:|--:|--:|--:|")?;
        self.samples.iter().try_for_each(|sample| writeln!(out, "{sample}"))
    }
}
