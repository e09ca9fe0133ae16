//! When to try again, and when to give up: the operator never does, but a command must end.

use std::time::Duration;

use zaffre_engine::{Nature, Setback};
use zaffre_model::{Pace, Problem};
use zaffre_plan::retry_delay;

/// The wait for work in progress that names none.
const USUAL_WAIT: Duration = Duration::from_secs(2);
/// A read that is throttled so often will not get through soon.
const MOST_THROTTLED_READS: u32 = 100;

pub(super) struct Patience {
    /// The retries of a failure that passes within seconds, and of one that passes within minutes.
    retries: (u32, u32),
    failures: u32,
    throttled: u32,
}

impl Patience {
    pub fn for_writes() -> Self {
        Self { retries: (8, 4), ..Self::none() }
    }

    pub fn none() -> Self {
        Self { retries: (0, 0), failures: 0, throttled: 0 }
    }

    /// The wait before the next try, or the problem to give up with.
    pub fn wait_after(&mut self, setback: &Setback) -> Result<Duration, Problem> {
        let pace = setback.problem.pace;
        let is_throttled = setback.nature == Nature::Unchecked { is_throttled: true };
        self.throttled += u32::from(is_throttled);
        if setback.nature == Nature::Progress || is_throttled && self.throttled <= MOST_THROTTLED_READS {
            return Ok(setback.retry_after.unwrap_or(USUAL_WAIT));
        }
        let retries = match pace {
            Pace::Fast => self.retries.0,
            Pace::Normal => self.retries.1,
            Pace::Slow | Pace::Slowest | Pace::OnChange => 0,
        };
        let wait = retry_delay(pace, self.failures, None).max(setback.retry_after).filter(|_| self.failures < retries);
        self.failures += 1;
        wait.ok_or_else(|| setback.problem.clone())
    }
}
