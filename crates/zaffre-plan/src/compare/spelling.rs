//! When two plain values mean the same. Each leniency needs evidence that the value is of its sort.

use jiff::Timestamp;
use serde_json::Value;
use uuid::Uuid;
use zaffre_catalog::arm::Shape;
use zaffre_catalog::quirks::FieldTrait;

use super::place::Place;

/// Whether the text is an ARM id, and not just a path that starts like one.
pub(crate) fn is_arm_id(text: &str) -> bool {
    let mut segments = text.split('/');
    let mut next = || segments.next().unwrap_or_default();
    let (root, scope, name, below) = (next(), next(), next(), next());
    let is = |segment: &str, word: &str| segment.eq_ignore_ascii_case(word);
    let in_subscription = || is(below, "resourceGroups") || is(below, "providers") || Uuid::try_parse(name).is_ok();
    root.is_empty()
        && ((is(scope, "subscriptions") && in_subscription()) || (is(scope, "providers") && name.contains('.')))
}

/// Whether Azure showing `live` means that it holds `sent`.
pub(super) fn means_the_same(place: &Place, sent: &Value, live: &Value) -> bool {
    match (sent, live) {
        (Value::String(sent), Value::String(live)) => sent == live || is_respelt(place, sent, live),
        (Value::String(sent), Value::Null) => sent.is_empty(),
        (Value::Number(sent), Value::Number(live)) if sent.is_f64() || live.is_f64() => sent.as_f64() == live.as_f64(),
        _ => sent == live,
    }
}

/// A text that two values share if they mean the same at a place that is [compared plainly](Place::is_compared_plainly).
///
/// There is none for an empty string, which also means the same as no value, nor for anything but strings and numbers.
pub(super) fn likeness(value: &Value) -> Option<String> {
    let Value::String(text) = value else { return value.as_f64().map(|number| (number + 0.0).to_string()) };
    let of_letters = || text.to_lowercase().replace([' ', '/'], "");
    (!text.is_empty()).then(|| text.parse::<Timestamp>().map_or_else(|_| of_letters(), |instant| instant.to_string()))
}

fn is_respelt(place: &Place, sent: &str, live: &str) -> bool {
    if place.shows_as(sent, live) {
        return true;
    }
    if place.has(FieldTrait::LastSegment) {
        return sent.rsplit('/').next().zip(live.rsplit('/').next()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
    }
    if matches!(place.shape, Some(Shape::String(limits)) if is_listed_once(limits.values, sent)) {
        return squeezed(sent).eq(squeezed(live));
    }
    if place.has(FieldTrait::AnyCase) {
        return sent.eq_ignore_ascii_case(live);
    }
    let key = place.key().to_ascii_lowercase();
    // A field called `value` carries the user's own text, as of a setting or a DNS record.
    if place.is_free_form || key == "value" {
        return false;
    }
    let key_holds = |words: &[&str]| words.iter().any(|word| key.contains(word));
    if is_arm_id(sent) {
        sent.trim_end_matches('/').to_lowercase() == live.trim_end_matches('/').to_lowercase()
    } else if key_holds(&["location", "region"]) && sent.chars().all(|c| c.is_ascii_alphanumeric() || c == ' ') {
        squeezed(sent).eq(squeezed(live))
    } else if key_holds(&["id"]) && Uuid::try_parse(sent).is_ok() {
        sent.eq_ignore_ascii_case(live)
    } else {
        let instant = |text: &str| text.parse::<Timestamp>().ok();
        key_holds(&["time", "date", "expir"]) && instant(sent).is_some_and(|sent| Some(sent) == instant(live))
    }
}

/// Whether an enum has this value, and no other that differs from it only in spelling.
fn is_listed_once(values: &[Value], text: &str) -> bool {
    values.iter().filter_map(Value::as_str).filter(|value| squeezed(value).eq(squeezed(text))).count() == 1
}

/// The text in lower case and without spaces.
fn squeezed(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| *c != ' ').map(|c| c.to_ascii_lowercase())
}
