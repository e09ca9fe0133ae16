//! Creating a fleet, with operations of a second.

use std::time::Duration;

use tokio::time::Instant;
use zaffre_emulator::Settings;

use super::Fleet;
use crate::rig::{Rig, on_paused_clock};

#[test]
fn a_thousand_objects_take_little_longer_than_arms_write_limit_demands() {
    on_paused_clock(async {
        let rig = Rig::new(Settings { operation_duration: Duration::from_secs(1), ..Settings::default() }, 0);
        let started = Instant::now();
        let requests = Fleet::of_units(100).create(&rig).await;
        let writes = requests.iter().filter(|request| request.is_write()).count();
        let throttled = requests.iter().filter(|request| request.status == 429).count();
        let (reads, seconds) = (requests.len() - writes, started.elapsed().as_secs());
        let cost = format!("{seconds} s, {reads} reads, {writes} writes, {throttled} throttled");
        assert!(seconds < 90 && reads <= 2250 && writes <= 1010 && throttled <= 20, "{cost}");
    });
}
