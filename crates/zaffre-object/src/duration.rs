//! Durations as Go programs take them.

use std::time::Duration;

use zaffre_model::Mistake;

/// Reads a Go duration such as `1h30m`, or `never`.
pub fn parse_period(text: &str) -> Result<Option<Duration>, Mistake> {
    const UNITS: [(&str, f64); 7] =
        [("ns", 1e-9), ("us", 1e-6), ("µs", 1e-6), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
    /// Go's durations end here, and so no sum of a period and an instant can overflow.
    const LONGEST: Duration = Duration::from_nanos(i64::MAX as u64);

    let text = text.trim();
    if text == "never" {
        return Ok(None);
    }
    let malformed = || Mistake::from("expected a duration above zero, such as 90s, 15m or 1h30m, or never");
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = text.strip_prefix('+').unwrap_or(text);
    let mut seconds = 0.0;
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c)).ok_or_else(malformed)?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let (_, scale) = UNITS.iter().find(|(name, _)| *name == unit).ok_or_else(malformed)?;
        seconds += number.parse::<f64>().map_err(|_| malformed())? * scale;
        rest = after;
    }
    match Duration::try_from_secs_f64(seconds) {
        Ok(Duration::ZERO) => Err(malformed()),
        Ok(period) if period <= LONGEST => Ok(Some(period)),
        _ => Err(Mistake::advised("the duration is too long", "write never instead")),
    }
}

/// Reads the time between rechecks, or `never`. A shorter one than the limit would spend the reads that other objects need.
pub fn parse_sync_period(text: &str) -> Result<Option<Duration>, Mistake> {
    match parse_period(text)? {
        Some(period) if period < Duration::from_secs(1) => Err("the shortest sync period is 1s".into()),
        period => Ok(period),
    }
}

/// Reads such a duration, or `off` or zero for none.
pub fn parse_delay(text: &str) -> Result<Option<Duration>, Mistake> {
    if ["off", "0", "0s", "0m", "0h"].contains(&text.trim()) {
        return Ok(None);
    }
    // A delay of "never" could mean none or an endless one.
    let delay = parse_period(text).ok().flatten();
    delay.map(Some).ok_or_else(|| "expected a duration such as 90s, 15m or 24h, or off".into())
}
