//! What processes use, from Linux's `/proc`.

use std::fs;
use std::iter::Sum;

use anyhow::{Context, Result};
use serde::Serialize;

/// `USER_HZ`, which is the same on all architectures that zaffre is built for.
const TICKS_PER_SECOND: f64 = 100.0;
/// Where the two times of a process, and those of its children, stand among the fields that follow its name in `stat`.
const OWN_TIMES: usize = 11;
const CHILDREN_TIMES: usize = 13;

fn cpu_seconds(stat: &str, position: usize) -> Option<f64> {
    // The program's name comes first, in brackets, and may hold anything.
    let mut ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(position).map(|field| field.parse::<f64>().ok());
    Some((ticks.next()?? + ticks.next()??) / TICKS_PER_SECOND)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub cpu_seconds: f64,
    /// The most that was resident since the process started, the program's own pages included.
    pub peak_mib: f64,
    /// What is resident now and backed by no file.
    pub anonymous_mib: f64,
}

impl Usage {
    pub fn of(process: u32) -> Result<Self> {
        let read = |file| fs::read_to_string(format!("/proc/{process}/{file}")).ok();
        let usage = || Self::parse(&read("stat")?, &read("status")?);
        usage().with_context(|| format!("cannot read the usage of process {process} in /proc"))
    }

    /// The CPU seconds of all programs that this process has run to their end.
    pub fn of_ended_children() -> Result<f64> {
        cpu_seconds(&fs::read_to_string("/proc/self/stat")?, CHILDREN_TIMES).context("cannot read /proc/self/stat")
    }

    fn parse(stat: &str, status: &str) -> Option<Self> {
        let mib = |name: &str| {
            let line = status.lines().find_map(|line| line.strip_prefix(name))?;
            Some(line.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
        };
        let cpu_seconds = cpu_seconds(stat, OWN_TIMES)?;
        Some(Self { cpu_seconds, peak_mib: mib("VmHWM:")?, anonymous_mib: mib("RssAnon:")? })
    }
}

/// The CPU seconds of all but the contender, which show what bounds a time.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Overhead {
    /// etcd, kube-apiserver and the garbage collector.
    pub kubernetes: f64,
    pub emulator: f64,
    pub driver: f64,
}

impl Overhead {
    pub fn since(self, earlier: Self) -> Self {
        Self {
            kubernetes: self.kubernetes - earlier.kubernetes,
            emulator: self.emulator - earlier.emulator,
            driver: self.driver - earlier.driver,
        }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, one| Self {
            cpu_seconds: sum.cpu_seconds + one.cpu_seconds,
            peak_mib: sum.peak_mib + one.peak_mib,
            anonymous_mib: sum.anonymous_mib + one.anonymous_mib,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn user_and_system_time_are_added_whatever_the_programs_name() {
        let stat = "7 (a) 1 b) S 1 7 7 0 -1 4194304 90 0 0 0 125 25 999 999 20 0";
        let usage = Usage::parse(stat, "VmPeak:\t 9 kB\nVmHWM:\t   2048 kB\nRssAnon:\t512 kB\n");
        assert_eq!(usage, Some(Usage { cpu_seconds: 1.5, peak_mib: 2.0, anonymous_mib: 0.5 }));
    }
}
