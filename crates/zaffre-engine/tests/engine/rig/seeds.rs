//! What every seeded test needs: its seeds, and a clock of its own.

use std::ops::Range;

/// Runs `work` on a clock of its own, which jumps whenever everything waits.
pub fn on_paused_clock<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap().block_on(work)
}

/// The seeds that `ZAFFRE_SEEDS` names, as `17` or `0..10000`, or else the usual ones.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("ZAFFRE_SEEDS") else { return usual };
    let number = |text: &str| text.trim().parse::<u64>().expect("ZAFFRE_SEEDS is a number or a range such as 0..10000");
    let seeds = text.split_once("..").map_or_else(|| number(&text)..number(&text) + 1, |(a, b)| number(a)..number(b));
    assert!(!seeds.is_empty(), "ZAFFRE_SEEDS names no seed");
    seeds
}
