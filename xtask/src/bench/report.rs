//! The results, as Markdown and as JSON.

use std::fmt::{self, Display, Formatter};

use clap::ValueEnum;
use serde::Serialize;

use super::churn::Story;
use super::meter::Counts;
use super::rig::{Overhead, Usage};
use super::targets::Target;

/// Each with its number of decimals.
const COLUMNS: [(&str, usize); 13] = [
    ("Seconds", 1),
    ("ARM reads", 0),
    ("ARM writes", 0),
    ("429s", 0),
    ("API reads", 0),
    ("API writes", 0),
    ("Events", 0),
    ("CPU s", 2),
    ("Peak MiB", 1),
    ("Anonymous MiB", 1),
    ("Slowest new PUT s", 2),
    ("Kubernetes CPU s", 1),
    ("Emulator and driver CPU s", 1),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    #[value(skip)]
    Start,
    #[value(skip)]
    Create,
    /// The first restart after the create, which may still complete a status: a zone's counts the records made since.
    #[value(skip)]
    Settle,
    Restart,
    Resync,
    Teardown,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Measurement {
    pub phase: Phase,
    pub seconds: f64,
    #[serde(flatten)]
    pub counts: Counts,
    /// The CPU time is the phase's own.
    #[serde(flatten)]
    pub usage: Usage,
    /// The longest time from applying a new object to its PUT.
    pub slowest_put_seconds: Option<f64>,
    pub overhead_cpu_seconds: Overhead,
}

#[derive(Serialize)]
pub struct Run {
    pub title: String,
    pub phases: Vec<Measurement>,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub runs: Vec<Run>,
    /// The same work as in the first run.
    pub peer: Option<Run>,
    pub churn: Option<Story>,
    pub targets: Vec<Target>,
}

impl Run {
    pub fn phase(&self, phase: Phase) -> Option<&Measurement> {
        self.phases.iter().find(|measurement| measurement.phase == phase)
    }

    pub fn peak_mib(&self) -> f64 {
        self.phases.iter().map(|measurement| measurement.usage.peak_mib).fold(0.0, f64::max)
    }
}

impl Measurement {
    fn figures(&self) -> [Option<f64>; COLUMNS.len()] {
        let Self { counts, usage, overhead_cpu_seconds: overhead, .. } = self;
        let count = |count: u32| Some(f64::from(count));
        [
            Some(self.seconds),
            count(counts.arm_reads),
            count(counts.arm_writes),
            count(counts.arm_throttled),
            count(counts.api_reads),
            count(counts.api_writes),
            count(counts.events),
            Some(usage.cpu_seconds),
            Some(usage.peak_mib),
            Some(usage.anonymous_mib),
            self.slowest_put_seconds,
            Some(overhead.kubernetes),
            Some(overhead.emulator + overhead.driver),
        ]
    }
}

impl Display for Measurement {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        row(out, self.phase, self.figures().into_iter().zip(COLUMNS.map(|(_, decimals)| decimals)))
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for run in self.runs.iter().chain(&self.peer) {
            header(out, &run.title)?;
            run.phases.iter().try_for_each(|measurement| writeln!(out, "{measurement}"))?;
        }
        if let (Some(ours), Some(peer)) = (self.runs.first(), &self.peer) {
            header(out, "The peer's figure over zaffre's")?;
            for (ours, theirs) in ours.phases.iter().zip(&peer.phases) {
                let pairs = ours.figures().into_iter().zip(theirs.figures());
                row(out, ours.phase, pairs.map(|(ours, theirs)| (ratio(theirs, ours), 1)))?;
                writeln!(out)?;
            }
        }
        self.churn.iter().try_for_each(|story| write!(out, "\n{story}"))?;
        writeln!(out, "\n| Target | Limit | Measured | |\n|---|--:|--:|---|")?;
        self.targets.iter().try_for_each(|target| writeln!(out, "{target}"))
    }
}

fn ratio(theirs: Option<f64>, ours: Option<f64>) -> Option<f64> {
    Some(theirs? / ours?).filter(|ratio| ratio.is_finite())
}

fn header(out: &mut Formatter<'_>, title: &str) -> fmt::Result {
    writeln!(
        out,
        "\n| {title} | {} |\n|---|{}",
        COLUMNS.map(|(name, _)| name).join(" | "),
        "--:|".repeat(COLUMNS.len())
    )
}

fn row(out: &mut Formatter<'_>, phase: Phase, mut cells: impl Iterator<Item = (Option<f64>, usize)>) -> fmt::Result {
    write!(out, "| {:8} |", format!("{phase:?}"))?;
    cells.try_for_each(|(figure, decimals)| match figure {
        Some(figure) => write!(out, " {figure:6.decimals$} |"),
        None => write!(out, " {:6} |", ""),
    })
}
