//! Counts the objects by kind, state and reason.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use zaffre_catalog::Kind;
use zaffre_model::Reason;
use zaffre_object::Record;
use zaffre_pass::settings::Settings;

use super::OTHER;

/// Reasons are mostly Azure's error codes, of which there is no list.
const MOST_REASONS: usize = 20;
const LONGEST_REASON: usize = 80;

/// Some objects or operations, and when the first of them began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Tally {
    pub count: usize,
    pub since: Option<Timestamp>,
}

impl Tally {
    fn one(since: Option<Timestamp>) -> Self {
        Self { count: 1, since }
    }

    fn add(&mut self, other: Self) {
        *self = Self { count: self.count + other.count, since: self.since.into_iter().chain(other.since).min() };
    }
}

pub(super) struct OfKind {
    pub kind: &'static Kind,
    /// By state, and then by reason.
    pub objects: BTreeMap<&'static str, HashMap<String, Tally>>,
    pub operations: Tally,
}

/// By group and kind.
#[derive(Default)]
pub(super) struct Census(pub BTreeMap<(&'static str, &'static str), OfKind>);

impl Census {
    pub fn count(&mut self, record: &Record, settings: &Settings) {
        if let (Some(wanted), Some(membership)) = (&settings.watch_filter, &record.membership)
            && membership.watch_filter.as_deref() != Some(wanted)
        {
            return;
        }
        let kind = record.key.kind;
        let empty = || OfKind { kind, objects: BTreeMap::new(), operations: Tally::default() };
        let of_kind = self.0.entry((kind.group, kind.name)).or_insert_with(empty);
        let (state, reason, since) = match record.summary.unsettled() {
            _ if record.other_operator(&settings.pod_namespace).is_some() => ("foreign", "Overlap", None),
            None => ("ready", Reason::Succeeded.as_str(), None),
            Some(own) => {
                own.operations.iter().for_each(|since| of_kind.operations.add(Tally::one(Some(*since))));
                (own.state, own.reason.as_ref().map_or("", Reason::as_str), own.since)
            }
        };
        let reasons = of_kind.objects.entry(state).or_default();
        match reasons.get_mut(reason) {
            Some(tally) => tally.add(Tally::one(since)),
            None => drop(reasons.insert(reason.to_owned(), Tally::one(since))),
        }
    }
}

/// The commonest reasons that look like codes, and all others as one.
pub(super) fn bounded(reasons: &HashMap<String, Tally>) -> BTreeMap<&str, Tally> {
    let is_code = |reason: &str| {
        reason.len() <= LONGEST_REASON && reason.chars().all(|own| own.is_ascii_alphanumeric() || "_.-".contains(own))
    };
    let mut ranked: Vec<_> = reasons.iter().collect();
    ranked.sort_by_key(|(reason, tally)| (Reverse(tally.count), *reason));
    let mut shown = BTreeMap::<_, Tally>::new();
    for (rank, (reason, tally)) in ranked.into_iter().enumerate() {
        shown
            .entry(if rank < MOST_REASONS && is_code(reason) { reason.as_str() } else { OTHER })
            .or_default()
            .add(*tally);
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rare_reasons_and_free_text_are_counted_as_one() {
        let tally = |count, second| Tally { count, since: Timestamp::from_second(second).ok() };
        let mut reasons: HashMap<_, _> = (1..=30).map(|count| (format!("Code{count}"), tally(count, 9))).collect();
        reasons.insert("no \"code\"".to_owned(), tally(100, 5));
        let shown = bounded(&reasons);
        assert_eq!((shown.len(), shown["Code30"]), (MOST_REASONS, tally(30, 9)));
        assert_eq!(shown[OTHER], tally(100 + (1..=11).sum::<usize>(), 5));
    }
}
