//! Misbehaviour on request.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Refusal;
use crate::settings::milliseconds;

/// Names an injected fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct FaultId(u64);

/// Something that goes wrong for the requests that match.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    #[serde(default = "anything")]
    method: String,
    #[serde(default = "anything")]
    path: String,
    #[serde(default)]
    times: Option<u32>,
    effect: Effect,
}

fn anything() -> String {
    "*".to_owned()
}

/// What goes wrong.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Effect {
    /// The request is refused and has no effect.
    Refuse(Refusal),
    /// The request is refused, with its body appended to the message.
    EchoBody(Refusal),
    /// The request has no effect, and is answered with any text, such as a gateway's HTML.
    Raw {
        /// The HTTP status.
        status: u16,
        /// The body.
        body: String,
    },
    /// A write is accepted, and its operation ends as `Failed`. A type that has no operations gets one.
    FailOperation(Refusal),
    /// A write is accepted, and its operation runs until the fault is cleared. A type that has no operations gets one.
    HoldOperation,
    /// The request takes effect, and is answered when the fault is cleared.
    HoldAnswer,
    /// The request takes effect, and the connection breaks.
    LoseAnswer,
    /// The request takes effect, and is answered late.
    #[serde(rename = "delayMs", with = "milliseconds")]
    Delay(Duration),
    /// The first GET of what a PUT has created answers 404.
    MissAfterCreate,
}

impl Fault {
    /// A fault that lasts until it is cleared.
    ///
    /// `method` may be `*`. `path` matches the end of a request's path, in any case, and `*` in it matches any text.
    /// Requests for tokens match only a `path` that ends in `token`.
    pub fn new(method: &str, path: &str, effect: Effect) -> Self {
        Self { method: method.to_owned(), path: path.to_owned(), times: None, effect }
    }

    /// Strikes only this many requests. What it holds stays held until it is cleared.
    pub fn times(self, count: u32) -> Self {
        Self { times: Some(count), ..self }
    }

    pub(crate) fn effect(&self) -> &Effect {
        &self.effect
    }

    fn matches(&self, occasion: Occasion<'_>) -> bool {
        self.times != Some(0)
            && (self.method == "*" || self.method.eq_ignore_ascii_case(occasion.method))
            && (!occasion.for_token || self.path.ends_with("token"))
            && ends_like(&occasion.path.to_lowercase(), &self.path.to_lowercase())
    }
}

fn ends_like(path: &str, pattern: &str) -> bool {
    let mut pieces = pattern.rsplit('*');
    let before_last = pieces.next().and_then(|last| path.strip_suffix(last));
    before_last.and_then(|rest| pieces.try_fold(rest, |rest, piece| Some(&rest[..rest.rfind(piece)?]))).is_some()
}

/// A request, as faults see it.
#[derive(Clone, Copy)]
pub(crate) struct Occasion<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub for_token: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Faults {
    pub active: BTreeMap<FaultId, Fault>,
    added: u64,
}

impl Faults {
    pub(crate) fn add(&mut self, fault: Fault) -> FaultId {
        self.added += 1;
        self.active.insert(FaultId(self.added), fault);
        FaultId(self.added)
    }

    /// Spends one strike of the oldest matching fault that `pick` has a use for.
    pub(crate) fn strike<T>(
        &mut self,
        occasion: Occasion<'_>,
        pick: impl Fn(FaultId, &Effect) -> Option<T>,
    ) -> Option<T> {
        self.active.iter_mut().filter(|(_, fault)| fault.matches(occasion)).find_map(|(id, fault)| {
            let picked = pick(*id, &fault.effect)?;
            fault.times = fault.times.map(|left| left - 1);
            Some(picked)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::ends_like;

    #[test]
    fn a_pattern_matches_the_end_of_a_path() {
        let cases = [
            ("/zones/a", true),
            ("", true),
            ("*", true),
            ("/zones/*", true),
            ("/groups/*/a", true),
            ("/groups/g", false),
            ("/zones/a/*", false),
            ("/zones/*/g/*", false),
        ];
        for (pattern, expected) in cases {
            assert_eq!(ends_like("/groups/g/zones/a", pattern), expected, "{pattern}");
        }
    }
}
