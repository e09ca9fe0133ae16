//! Checks a spec against one version of its kind.
//!
//! A CRD accepts what any of its versions accepts, so this is where the real version is enforced.
//! Messages name fields and limits but never a value, which could be long or secret.

mod body;

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Write as _};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use regex::Regex;
use serde_json::{Map, Number, Value};
use zaffre_model::{Mistake, MistakeKind};

pub use self::body::validate_body;
use crate::{Field, Limits, Markers, Object, Role, Shape, Version};

/// The most characters of a user's key that a message repeats.
const LONGEST_KEY: usize = 64;
/// The most values of an enum that a message lists.
const MOST_CHOICES: usize = 20;

/// Everything that is wrong with `spec` at this version. As in Kubernetes, a null field is an absent one.
pub fn validate(version: &Version, spec: &Value) -> Vec<Mistake> {
    /// Past this, the object would leave etcd no room for a status.
    const LARGEST_SPEC: usize = 1024 * 1024;
    if spec.to_string().len() > LARGEST_SPEC {
        return vec![Mistake::new("spec", "it is larger than the limit of 1 MiB")];
    }
    let mut checker = Checker { version: version.name, path: "spec".to_owned(), mistakes: Vec::new() };
    match spec {
        Value::Null => checker.object(version.spec, &Map::new()),
        _ => checker.value(Shape::Object(version.spec), None, spec),
    }
    checker.mistakes
}

impl Version {
    /// Whether this version has every field that `spec` sets, at any depth.
    pub fn has_fields_of(&self, spec: &Value) -> bool {
        has_fields(Shape::Object(self.spec), spec)
    }
}

fn has_fields(shape: Shape, value: &Value) -> bool {
    match (shape, value) {
        (Shape::Object(object), Value::Object(given)) => given.iter().all(|(name, value)| {
            value.is_null() || object.field(name).is_some_and(|field| has_fields(field.shape, value))
        }),
        (Shape::Array(item, _), Value::Array(items)) => items.iter().all(|value| has_fields(*item, value)),
        (Shape::Map(entry), Value::Object(entries)) => entries.values().all(|value| has_fields(*entry, value)),
        _ => true,
    }
}

struct Checker {
    version: &'static str,
    path: String,
    mistakes: Vec<Mistake>,
}

impl Checker {
    fn report(&mut self, what: impl Into<Mistake>) {
        self.mistakes.push(Mistake::new(&self.path, what));
    }

    fn at(&mut self, step: fmt::Arguments<'_>, check: impl FnOnce(&mut Self)) {
        let length = self.path.len();
        self.path.write_fmt(step).expect("a String accepts any text");
        check(self);
        self.path.truncate(length);
    }

    fn at_key(&mut self, key: &str, check: impl FnOnce(&mut Self)) {
        let shown = &key[..key.floor_char_boundary(LONGEST_KEY)];
        if !key.is_empty() && key == shown && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
            self.at(format_args!(".{key}"), check);
        } else {
            self.at(format_args!("[{shown:?}]"), check);
        }
    }

    fn value(&mut self, shape: Shape, role: Option<Role>, value: &Value) {
        match (shape, value) {
            (Shape::Any, _) | (Shape::Boolean, Value::Bool(_)) => {}
            // An empty name stands for the default one.
            (Shape::String(_), Value::String(text)) if text.is_empty() && role == Some(Role::AzureName) => {}
            (Shape::String(limits), Value::String(text)) => self.text(limits, text),
            (Shape::Number(limits), Value::Number(number)) => self.number(limits, number),
            (Shape::Integer(limits), Value::Number(number)) if float(number).fract() == 0.0 => {
                self.number(limits, number);
            }
            (Shape::Array(item, limits), Value::Array(items)) => {
                self.count(items.len(), limits.min_items, limits.max_items, "item");
                for (index, value) in items.iter().enumerate() {
                    self.at(format_args!("[{index}]"), |checker| checker.value(*item, role, value));
                }
            }
            (Shape::Map(entry), Value::Object(entries)) => {
                for (key, value) in entries.iter().filter(|(_, value)| !value.is_null()) {
                    self.at_key(key, |checker| checker.value(*entry, role, value));
                }
            }
            (Shape::Object(object), Value::Object(given)) => {
                self.object(object, given);
                if matches!(role, Some(Role::Owner | Role::Reference | Role::WellKnownReference)) {
                    self.reference(object, given, role == Some(Role::Owner));
                }
            }
            (Shape::String(_), Value::Number(_) | Value::Bool(_)) => {
                self.report(Mistake::advised(format!("must be a string, not {}", type_of(value)), "put it in quotes"));
            }
            _ => {
                let is_object = matches!(shape, Shape::Map(_) | Shape::Object(_));
                let kind = if is_object { MistakeKind::NotAnObject } else { MistakeKind::Other };
                self.report(Mistake::of_kind(kind, format!("must be {}, not {}", expected(shape), type_of(value))));
            }
        }
    }

    fn object(&mut self, object: &Object, given: &Map<String, Value>) {
        let is_set = |name: &str| given.get(name).is_some_and(|value| !value.is_null());
        for (name, value) in given.iter().filter(|(_, value)| !value.is_null()) {
            self.at_key(name, |checker| match object.field(name) {
                Some(field) if field.markers.is_quantity() => checker.quantity(value),
                Some(field) => {
                    checker.value(field.shape, field.role, value);
                    checker.distinct_items(field.markers, value);
                }
                None => checker.unknown_field(object, name),
            });
        }
        for field in object.fields {
            if field.required && field.role != Some(Role::AzureName) && !is_set(field.name) {
                self.at_key(field.name, |checker| checker.report(Mistake::missing()));
            }
            if let Some(rival) = field.exclusive_with.filter(|rival| is_set(field.name) && is_set(rival)) {
                let is_mutual = object.field(rival).is_some_and(|other| other.exclusive_with == Some(field.name));
                if !is_mutual || field.name < rival {
                    self.at_key(field.name, |checker| checker.report(format!("cannot be set together with {rival}")));
                }
            }
        }
        let is_chosen = |field: &&Field| matches!(field.role, Some(Role::Variant(_))) && is_set(field.name);
        let variants: Vec<_> = object.fields.iter().filter(is_chosen).map(|field| field.name).collect();
        if variants.len() > 1 {
            self.report(format!("takes only one of {}", variants.join(", ")));
        }
    }

    fn quantity(&mut self, value: &Value) {
        if !value.is_number() && !value.as_str().is_some_and(|text| matches(Markers::QUANTITY, text)) {
            self.report("must be a quantity, such as 0.25 or 250m");
        }
    }

    fn distinct_items(&mut self, markers: &Markers, list: &Value) {
        let (keys, mut seen) = (markers.list_keys, HashSet::new());
        for (index, item) in list.as_array().into_iter().flatten().enumerate().filter(|_| !keys.is_empty()) {
            if !seen.insert(keys.iter().map(|key| item[key].as_str().unwrap_or_default()).collect::<Vec<_>>()) {
                let message = format!("has the same {} as an earlier item", keys.join(" and "));
                self.at(format_args!("[{index}]"), |checker| checker.report(message));
            }
        }
    }

    fn unknown_field(&mut self, object: &Object, name: &str) {
        let likely = likely_word(name, object.fields.iter().map(|field| field.name));
        self.report(Mistake::suggesting(format!("is not a field of version {}", self.version), likely));
    }

    /// An owner or a reference names its target in exactly one way.
    fn reference(&mut self, object: &Object, given: &Map<String, Value>, is_owner: bool) {
        let is_set = |name: &&str| given.get(*name).is_some_and(|value| !value.is_null() && value != "");
        let forms: Vec<_> =
            ["name", "armId", "wellKnownName"].into_iter().filter(|form| object.field(form).is_some()).collect();
        let used: Vec<_> = forms.iter().copied().filter(is_set).collect();
        let qualifiers = ["group", "kind"].into_iter().filter(|name| object.field(name).is_some());
        let incomplete = |what: &str| Mistake::of_kind(MistakeKind::IncompleteReference, what);
        match used[..] {
            [] => self.report(incomplete(&format!("needs one of {}", forms.join(", ")))),
            // Most kinds have a usual kind of owner. Locating the resource refuses a plain name for the others.
            ["name"] if is_owner && !is_set(&"group") && !is_set(&"kind") => {}
            ["name"] => {
                for missing in qualifiers.filter(|name| !is_set(name)) {
                    self.at_key(missing, |checker| checker.report(incomplete("is required together with name")));
                }
            }
            [form] => {
                for extra in qualifiers.filter(is_set) {
                    self.at_key(extra, |checker| checker.report(format!("cannot be set together with {form}")));
                }
            }
            _ => self.report(format!("takes only one of {}", used.join(", "))),
        }
    }

    fn text(&mut self, limits: &Limits, text: &str) {
        if !limits.values.is_empty() && !limits.values.iter().any(|value| value == text) {
            self.not_a_choice(limits, likely_word(text, limits.values.iter().filter_map(Value::as_str)));
        }
        self.count(text.chars().count(), limits.min_length, limits.max_length, "character");
        if let Some(pattern) = limits.pattern.filter(|pattern| !matches(pattern, text)) {
            if self.path.ends_with(".armId") {
                self.report("must be an ARM id, such as /subscriptions/ID/resourceGroups/NAME");
            } else {
                self.report(format!("must match {pattern}"));
            }
        }
    }

    fn number(&mut self, limits: &Limits, number: &Number) {
        let given = float(number);
        let is_given = |value: &Value| value.as_f64().is_some_and(|value| value.total_cmp(&given).is_eq());
        if !limits.values.is_empty() && !limits.values.iter().any(is_given) {
            self.not_a_choice(limits, None);
        }
        if let Some(minimum) = limits.minimum.as_ref().filter(|minimum| given < float(minimum)) {
            self.report(format!("must be at least {minimum}"));
        }
        if let Some(maximum) = limits.maximum.as_ref().filter(|maximum| given > float(maximum)) {
            self.report(format!("must be at most {maximum}"));
        }
        if let Some(step) = &limits.multiple_of {
            let steps = given / float(step);
            if (steps - steps.round()).abs() > 1e-9 {
                self.report(format!("must be a multiple of {step}"));
            }
        }
    }

    fn not_a_choice(&mut self, limits: &Limits, likely: Option<&str>) {
        let shown: Vec<_> = limits.values.iter().take(MOST_CHOICES).map(Value::to_string).collect();
        let more = match limits.values.len() - shown.len() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        let likely = likely.map(|word| format!("{word:?}"));
        self.report(Mistake::suggesting(format!("must be one of {}{more}", shown.join(", ")), likely));
    }

    fn count(&mut self, count: usize, fewest: Option<u64>, most: Option<u64>, unit: &str) {
        let count = count as u64;
        let (bound, limit) = match (fewest, most) {
            (Some(fewest), _) if count < fewest => ("at least", fewest),
            (_, Some(most)) if count > most => ("at most", most),
            _ => return,
        };
        let plural = if limit == 1 { "" } else { "s" };
        self.report(format!("must have {bound} {limit} {unit}{plural}, not {count}"));
    }
}

fn float(number: &Number) -> f64 {
    number.as_f64().expect("every JSON number has a nearest float")
}

/// The candidate that `given` is most likely a slip for.
fn likely_word<'a>(given: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    if given.len() > LONGEST_KEY {
        return None;
    }
    let given = given.to_lowercase();
    candidates
        .map(|word| (strsim::jaro_winkler(&given, &word.to_lowercase()), word))
        .filter(|(likeness, _)| *likeness > 0.85)
        .max_by(|left, right| left.0.total_cmp(&right.0))
        .map(|(_, word)| word)
}

/// Compiles each of the catalog's patterns once, when it is first needed.
fn matches(pattern: &'static str, text: &str) -> bool {
    static COMPILED: LazyLock<Mutex<HashMap<&str, Arc<Regex>>>> = LazyLock::new(Mutex::default);
    let regex = COMPILED
        .lock()
        .entry(pattern)
        .or_insert_with(|| compile(pattern).expect("a test compiles every pattern of the catalog").into())
        .clone();
    regex.is_match(text)
}

/// Kubernetes reads `\w` and `\d` as ASCII, and their Unicode forms would take megabytes when repeated.
fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    Regex::new(&pattern.replace(r"\w", "[[:word:]]").replace(r"\d", "[0-9]"))
}

fn expected(shape: Shape) -> &'static str {
    match shape {
        Shape::Boolean => "true or false",
        Shape::Integer(_) => "a whole number",
        Shape::Number(_) => "a number",
        Shape::String(_) => "a string",
        Shape::Array(..) => "a list",
        Shape::Any | Shape::Map(_) | Shape::Object(_) => "an object",
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(number) if number.is_f64() => "a decimal number",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn collect_patterns(shape: Shape, patterns: &mut BTreeSet<&'static str>) {
        patterns.extend(shape.element().limits().pattern);
        for field in shape.element().as_object().into_iter().flat_map(|object| object.fields) {
            collect_patterns(field.shape, patterns);
        }
    }

    #[test]
    fn every_pattern_of_the_catalog_compiles() {
        let mut patterns = BTreeSet::new();
        for version in crate::kind_names().iter().flat_map(|name| name.load().versions) {
            collect_patterns(Shape::Object(version.spec), &mut patterns);
        }
        assert!(patterns.len() > 50);
        for pattern in patterns {
            compile(pattern).unwrap();
        }
    }
}
