//! The differences that are more than a respelling: Azure shows a value, and it is another one.

use std::collections::BTreeMap;
use std::net::IpAddr;

use jiff::civil::Date;
use jiff::{Span, SpanRelativeTo, Unit};
use serde_json::Value;
use zaffre_catalog::quirks::FieldTrait;
use zaffre_model::Desired;
use zaffre_model::names::OWNER_TAG;

use super::body::Body;
use super::compose::takes_tags;
use super::pairing::Pairing;
use super::path;
use super::place::{Place, fields_of, items_of};
use super::spelling::{is_arm_id, means_the_same};

/// How sure it is that Azure does not hold what it was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contradiction {
    /// A number or a text, which some providers work out anew from what they are sent.
    Likely,
    /// A switch, a choice out of a list, another resource, or a missing tag or item.
    Certain,
}

/// The contradictions, by the paths of their differences.
pub fn contradictions(desired: &Desired, live: &Value) -> BTreeMap<String, Contradiction> {
    let mut found = BTreeMap::new();
    let mut shown = live;
    // Many resources show no `tags` at all while they have none.
    let with_tags;
    if live["tags"].is_null() && live.is_object() && takes_tags(desired) {
        with_tags = fields_of(live).clone().into_iter().chain([("tags".to_owned(), serde_json::json!({}))]).collect();
        shown = &with_tags;
    }
    walk(&Body::new(desired).root(), &desired.body, shown, &mut |place, how| {
        found.insert(path::write(&place.steps()), how);
    });
    found
}

fn walk(place: &Place, sent: &Value, live: &Value, report: &mut dyn FnMut(&Place, Contradiction)) {
    match (sent, live) {
        _ if !place.is_compared() || place.has(FieldTrait::Overridden) || place.has_grown(sent, live) => {}
        (Value::Object(ours), Value::Object(theirs)) => {
            for (key, value) in ours.iter().filter(|(key, _)| *key != "name" || place.name().is_none()) {
                let field = place.field(key, value);
                match place.entry(theirs, key) {
                    Some((_, shown)) => walk(&field, value, shown, report),
                    None if key == OWNER_TAG || value.is_null() || !field.is_compared() => {}
                    None if place.has(FieldTrait::Tags) || place.is_identity_map() => {
                        report(&field, Contradiction::Certain);
                    }
                    None => {}
                }
            }
        }
        (Value::Array(ours), Value::Array(_)) => walk_items(place, ours, items_of(live), report),
        // Azure may fill in a default for an empty value, and shows an empty one for much that it hides.
        _ if [sent, live].into_iter().any(|value| value.is_null() || value == "") => {}
        _ if means_the_same(place, sent, live) || is_respelling(&text_of(sent), &text_of(live)) => {}
        (Value::String(sent), Value::String(live)) if is_arm_id(sent) => {
            let has_same_name =
                sent.rsplit('/').next().zip(live.rsplit('/').next()).is_some_and(|(a, b)| path::same_word(a, b));
            report(place, if has_same_name { Contradiction::Likely } else { Contradiction::Certain });
        }
        _ if sent.is_boolean() || place.is_choice() => report(place, Contradiction::Certain),
        _ => report(place, Contradiction::Likely),
    }
}

fn walk_items(list: &Place, sent: &[Value], live: &[Value], report: &mut dyn FnMut(&Place, Contradiction)) {
    let places = list.items(sent);
    let pairing = Pairing::new(list, &places, sent, live);
    let may_be = |place: &Place, item: &Value, theirs: usize| {
        let mut is_contradicted = false;
        walk(place, item, &live[theirs], &mut |_, _| is_contradicted = true);
        !is_contradicted
    };
    for ((place, item), partner) in places.iter().zip(sent).zip(&pairing.partners) {
        match partner {
            Some(theirs) => walk(place, item, &live[*theirs], report),
            None if !place.is_compared() => {}
            None if place.name().is_some() => report(place, Contradiction::Certain),
            None if pairing.foreign().any(|theirs| may_be(place, item, theirs)) => {}
            None => report(list, Contradiction::Likely),
        }
    }
}

/// A plain value in lower case and without white space, quotes, or a last slash or dot.
fn text_of(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned).to_lowercase();
    text.replace(|c: char| c.is_whitespace() || c == '"' || c == '\'', "").trim_end_matches(['/', '.']).to_owned()
}

/// Whether `shown` says what `sent` does, in another notation or more exactly.
fn is_respelling(sent: &str, shown: &str) -> bool {
    fn alike<T: PartialEq>(sent: &str, shown: &str, read: impl Fn(&str) -> Option<T>) -> bool {
        read(sent).is_some_and(|meaning| Some(meaning) == read(shown))
    }
    let switch = |text: &str| match text {
        "true" | "on" | "1" | "enabled" => Some(true),
        "false" | "off" | "0" | "disabled" => Some(false),
        _ => None,
    };
    let amount = |text: &str| {
        let (number, unit) = text.split_at(text.find(|c: char| c.is_alphabetic()).unwrap_or(text.len()));
        Some((number.parse::<f64>().ok()?, unit.to_owned()))
    };
    let address = |text: &str| text.trim_end_matches("/32").trim_end_matches("/128").parse::<IpAddr>().ok();
    let seconds =
        |text: &str| text.parse::<Span>().ok()?.total((Unit::Second, SpanRelativeTo::days_are_24_hours())).ok();
    let day = |text: &str| text.get(..10)?.parse::<Date>().ok();
    let sorted = |text: &str| {
        let mut parts: Vec<_> = text.split(',').map(str::to_owned).collect();
        parts.sort();
        Some(parts)
    };
    let is_version = |text: &str| text.chars().all(|c| c.is_ascii_digit() || c == '.');
    let is_more_exact = is_version(sent) && shown.strip_prefix(sent).is_some_and(|rest| rest.starts_with('.'))
        || sent.starts_with('/') && shown.ends_with(sent)
        || sent == "latest";
    // `1.10` is another version than `1.1`, though it is the same number.
    let has_two_fractions = [sent, shown].iter().all(|text| text.contains('.') && is_version(text));
    is_more_exact
        || alike(sent, shown, sorted)
        || alike(sent, shown, switch)
        || alike(sent, shown, amount) && !has_two_fractions
        || alike(sent, shown, address)
        || alike(sent, shown, seconds)
        || alike(sent, shown, day)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_respelling_says_the_same_in_another_way() {
        let cases = [
            ("6", "6.0.14", true),
            ("1.32", "1.32.4", true),
            ("1.32.4", "1.32.1", false),
            ("1.1", "1.10", false),
            ("1.2", "1.0", false),
            ("1.0Gi", "1Gi", true),
            ("PT60S", "PT1M", true),
            ("PT5M", "PT1M", false),
            ("10.0.0.4/32", "10.0.0.4", true),
            ("10.0.0.0/24", "10.0.0.0/16", false),
            ("true", "ON", true),
            ("a.example", "A.example.", true),
            ("a,b", "b, a", true),
            ("/apis", "/subscriptions/s/service/apis", true),
            ("Standard", "Standard_LRS", false),
        ];
        for (sent, shown, expected) in cases {
            assert_eq!(is_respelling(&text_of(&sent.into()), &text_of(&shown.into())), expected, "{sent} {shown}");
        }
    }
}
