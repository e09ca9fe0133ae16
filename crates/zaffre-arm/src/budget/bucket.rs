//! Our estimate of one of ARM's token buckets. It is handed the time and never waits.

use std::time::Duration;

use tokio::time::Instant;

use super::Priority;
use super::line::{Line, MAX_WAIT_IN_PLACE, Turn};

/// The share of a bucket that nobody takes. Requests overtake each other, so ARM's counts can be a little too high.
const MARGIN: f64 = 0.05;
/// The share of a bucket that rechecks leave for changes.
const HEADROOM: f64 = 0.2;
/// How many seconds of refill make a batch.
const BATCH_SECONDS: f64 = 4.0;
/// How long a 429 alone, with no count of remaining requests, makes the bucket bind.
const BINDS_AFTER_REFUSAL: Duration = Duration::from_mins(1);
/// Counts that lie closer together say little about the refill rate.
const RATE_WINDOW: Duration = Duration::from_secs(2);
/// By how much one window may lower the rate.
const MAX_SLOWDOWN: f64 = 3.0;
/// The lowest rate that Azure documents: 1,200 writes an hour.
const MIN_RATE: f64 = 1.0 / 3.0;
/// How long after its last count a bucket is still shown: two of the default sync periods.
const SHOWN_FOR: Duration = Duration::from_hours(2);

/// A request's place among those sent, by which the count in its answer is dated.
#[derive(Clone, Copy, Debug)]
pub(super) struct Departure {
    number: u32,
    at: Instant,
}

/// What ARM said was left after a request.
#[derive(Clone, Copy, Debug)]
struct Count {
    remaining: f64,
    after: Departure,
}

#[derive(Debug)]
pub(super) struct TokenBucket {
    size: f64,
    /// Tokens a second.
    rate: f64,
    /// Until the rate is measured, a larger bucket is taken to fill in the documented time.
    assumed_seconds_to_fill: Option<f64>,
    /// Negative while callers wait in place.
    tokens: f64,
    /// When `tokens` holds. During a pause that is its end.
    as_of: Instant,
    /// Tokens that are taken and not yet spent.
    reserved: u32,
    sent: u32,
    newest_count: Option<Count>,
    window_start: Option<Count>,
    refused_until: Option<Instant>,
    /// By priority.
    is_saving: [bool; 2],
    changes: Line,
    rechecks: Line,
}

impl TokenBucket {
    pub fn new(size: f64, rate: f64, now: Instant) -> Self {
        Self {
            size,
            rate,
            assumed_seconds_to_fill: Some(size / rate),
            tokens: size,
            as_of: now,
            reserved: 0,
            sent: 0,
            newest_count: None,
            window_start: None,
            refused_until: None,
            is_saving: [false; 2],
            changes: Line::default(),
            rechecks: Line::default(),
        }
    }

    /// Takes a token, unless the turn is to come back later.
    pub fn take(&mut self, priority: Priority, now: Instant) -> Turn {
        self.refill(now);
        let floor = match priority {
            Priority::Change => (self.size * MARGIN).floor(),
            // Those who wait in place take their tokens in advance, which must not reach into what changes need.
            Priority::Recheck => (self.size * HEADROOM).max(2.0 * self.rate * MAX_WAIT_IN_PLACE.as_secs_f64()).floor(),
        };
        let time_to = |level: f64| Duration::from_secs_f64((level.min(self.size) - self.tokens).max(0.0) / self.rate);
        let next_token = time_to(floor + 1.0);
        let next_batch = time_to(floor + 1.0 + (self.rate * BATCH_SECONDS).min(self.size / 2.0));
        // A caller needs several tokens in a row and starts over when it is refused one. Handing out each token as it
        // comes would let a crowd spend them all on first steps, so an empty bucket saves up a batch.
        let is_saving = &mut self.is_saving[priority as usize];
        *is_saving = if *is_saving { next_batch } else { next_token } > MAX_WAIT_IN_PLACE;
        let wait = if *is_saving { next_batch } else { next_token };
        let turn = self.turn(priority, self.as_of + wait, now);
        if matches!(turn, Turn::At(_)) {
            self.tokens -= 1.0;
            self.reserved += 1;
        }
        turn
    }

    /// The turn of one who holds a token already, and so has only a pause to wait for.
    pub fn turn_of_holder(&mut self, priority: Priority, now: Instant) -> Turn {
        self.turn(priority, self.as_of, now)
    }

    /// The tokens that are left, and the size.
    pub fn level(&self, now: Instant) -> Option<(f64, f64)> {
        self.newest_count.filter(|count| now - count.after.at < SHOWN_FOR)?;
        let left = if now < self.as_of { 0.0 } else { self.tokens + self.rate * (now - self.as_of).as_secs_f64() };
        Some((left.clamp(0.0, self.size), self.size))
    }

    pub fn refund(&mut self) {
        self.reserved -= 1;
        self.tokens = (self.tokens + 1.0).min(self.size);
    }

    pub fn spend(&mut self, now: Instant) -> Departure {
        self.reserved -= 1;
        self.sent = self.sent.wrapping_add(1);
        Departure { number: self.sent, at: now }
    }

    /// Takes ARM's word for how many tokens were left after a request.
    pub fn correct(&mut self, remaining: u32, after: Departure, now: Instant) {
        let count = Count { remaining: f64::from(remaining), after };
        let largest_seen = if self.newest_count.is_some() { self.size } else { 0.0 };
        self.size = largest_seen.max(count.remaining + 1.0);
        if let Some(seconds) = self.assumed_seconds_to_fill {
            self.rate = self.rate.max(self.size / seconds);
        }
        let sent_since = |departure: Departure| self.sent.wrapping_sub(departure.number);
        let unseen = sent_since(after);
        if self.newest_count.is_some_and(|newest| sent_since(newest.after) < unseen) {
            return;
        }
        self.newest_count = Some(count);
        self.learn_rate(count);
        if self.as_of <= now {
            let refilled = self.rate * (now - after.at).as_secs_f64();
            self.tokens = (count.remaining + refilled - f64::from(unseen)).min(self.size) - f64::from(self.reserved);
            self.as_of = now;
        }
    }

    /// After a refusal, lets nothing through before `end`, and then starts from one token.
    pub fn pause(&mut self, end: Instant) {
        self.as_of = self.as_of.max(end);
        self.tokens = 1.0 - f64::from(self.reserved);
        self.refused_until = Some(self.as_of);
        // The refused request was counted as sent, but spent no token.
        if let Some(start) = &mut self.window_start {
            start.after.number = start.after.number.wrapping_add(1);
        }
    }

    fn refill(&mut self, now: Instant) {
        let binds =
            self.newest_count.is_some() || self.refused_until.is_some_and(|end| now < end + BINDS_AFTER_REFUSAL);
        let refilled = if binds { self.tokens + self.rate * (now - self.as_of).as_secs_f64() } else { self.size };
        self.tokens = refilled.min(self.size);
        self.as_of = self.as_of.max(now);
        // With tokens piling up, those who were sent away are not coming back as fast as they could be served.
        if self.tokens >= self.size.max(self.rate) {
            self.changes = Line::default();
            self.rechecks = Line::default();
        }
    }

    fn turn(&mut self, priority: Priority, ready: Instant, now: Instant) -> Turn {
        let spacing = Duration::from_secs_f64(1.0 / self.rate);
        match priority {
            Priority::Change => self.changes.turn(ready, spacing, now),
            Priority::Recheck => {
                self.rechecks.stay_behind(self.changes);
                self.rechecks.turn(ready, spacing, now)
            }
        }
    }

    fn learn_rate(&mut self, end: Count) {
        let start = *self.window_start.get_or_insert(end);
        let elapsed = end.after.at - start.after.at;
        if elapsed < RATE_WINDOW {
            return;
        }
        let spent = f64::from(end.after.number.wrapping_sub(start.after.number).cast_signed().max(0));
        let observed = (end.remaining - start.remaining + spent) / elapsed.as_secs_f64();
        // A bucket that may have been full has spilt tokens, so it shows only a lower bound.
        let stayed_low = start.remaining.max(end.remaining) < (self.size - 1.0) / 2.0;
        if stayed_low || observed > self.rate {
            // One window in which another program drained the bucket must not send everyone away for long.
            self.rate = observed.max(self.rate / MAX_SLOWDOWN).max(MIN_RATE);
            self.assumed_seconds_to_fill = None;
        }
        self.window_start = Some(end);
    }
}
