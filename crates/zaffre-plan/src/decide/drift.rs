//! Changes made outside: reporting them, and not fighting over them for ever.

use std::time::Duration;

use serde_json::Value;
use zaffre_model::names::setting;
use zaffre_model::{Pace, Problem, Reason, Repairs};

use super::{Situation, list_paths};

/// So many repairs in a row are made at once; later ones wait.
const FREE_REPAIRS: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_hours(24);
/// Stands in for the period of an object that is never rechecked.
const USUAL_PERIOD: Duration = Duration::from_hours(1);

pub(super) fn report(paths: &[String], live: Option<&Value>) -> Problem {
    let message = format!(
        "Azure differs from the spec in {}{}. It is not repaired, because {} is report",
        list_paths(paths),
        last_editor(live),
        setting::DRIFT
    );
    Problem::waiting(Reason::Drifted, message)
}

/// The number that this repair would have in its run, or why it must wait.
pub(super) fn allow_repair(run: Option<&Repairs>, paths: &[String], situation: Situation<'_>) -> Result<u32, Problem> {
    let Some(run) = run.filter(|run| run.paths.iter().any(|path| paths.contains(path))) else { return Ok(1) };
    let period = situation.rules.sync_period.unwrap_or(USUAL_PERIOD);
    let pause = match run.count.checked_sub(FREE_REPAIRS) {
        None => Duration::ZERO,
        Some(excess) => period.saturating_mul(2u32.saturating_pow(excess + 1)).min(LONGEST_PAUSE),
    };
    let elapsed = Duration::try_from(situation.now.duration_since(run.last)).unwrap_or_default();
    if elapsed > pause.saturating_add(period.saturating_mul(3)) {
        // The last repair held through several checks, so this is a new incident.
        return Ok(1);
    }
    if elapsed >= pause {
        return Ok(run.count + 1);
    }
    let message = format!(
        "Something keeps changing {}{}. After {} repairs in a row, the next waits until {:.0}. \
         Stop the other writer, or list the fields in {}",
        list_paths(paths),
        last_editor(situation.live),
        run.count,
        run.last + pause,
        setting::IGNORE_FIELDS
    );
    Err(Problem::warning(Reason::DriftConflict, message, Pace::Slowest))
}

/// Who last wrote the resource and when, in brackets after a space; empty where Azure does not show that.
pub fn last_editor(live: Option<&Value>) -> String {
    let shown = |key: &str| live?["systemData"][key].as_str().filter(|text| !text.is_empty());
    let by = shown("lastModifiedBy").map(|editor| format!(" by {editor:?}"));
    let at = shown("lastModifiedAt")
        .and_then(|time| time.parse::<jiff::Timestamp>().ok())
        .map(|time| format!(" at {time:.0}"));
    if by.is_none() && at.is_none() {
        return String::new();
    }
    format!(" (last modified{}{})", by.unwrap_or_default(), at.unwrap_or_default())
}
