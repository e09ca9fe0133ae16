//! What Linux says of this process. Other systems have no such files, and so no such metrics.

use std::fs;

/// `USER_HZ`, which is the same on every architecture that zaffre is built for.
const TICKS_PER_SECOND: f64 = 100.0;

pub(super) fn cpu_seconds() -> Option<f64> {
    let stat = fs::read_to_string("/proc/self/stat").ok()?;
    // The second field is the program's name in brackets, which may hold anything; `utime` and `stime` are 14 and 15.
    let ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    Some(ticks.map(|count| count.parse::<f64>().ok()).sum::<Option<f64>>()? / TICKS_PER_SECOND)
}

pub(super) fn resident_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"))?;
    Some(kibibytes.trim().parse::<u64>().ok()? * 1024)
}
