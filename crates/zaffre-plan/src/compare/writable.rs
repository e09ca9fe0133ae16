//! The part of a live body that a manifest may repeat.

use serde_json::{Map, Value};
use zaffre_catalog::arm::{Property, Shape};
use zaffre_catalog::quirks::FieldTrait;
use zaffre_model::names::OWNER_TAG;
use zaffre_model::{ArmId, Desired};

use super::body::Body;
use super::carrying::hides_secret;
use super::place::{Place, name_of};
use super::spelling::is_arm_id;

/// A live body without what is not to be repeated. Places are JSON Pointers into `body`.
#[derive(Default)]
pub(crate) struct Writable {
    /// It holds null exactly where Azure showed a secret or write-only value.
    pub(crate) body: Value,
    /// The places of secret strings.
    pub(crate) secrets: Vec<String>,
    /// The secrets that only their names give away, with their places. A kind would repeat them, so they are still in
    /// its `body`.
    pub(crate) unflagged: Vec<(String, String)>,
    /// The places of ids that mean the same in any spelling.
    pub(crate) ids: Vec<String>,
}

/// Who will read the result.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reader {
    /// A kind, which knows by itself which fields can be written and which come from Secrets.
    Kind,
    /// An `ArmResource`, which sends whatever it is given.
    Generic,
}

struct Sieve<'a> {
    reader: Reader,
    children: &'a [&'a ArmId],
    found: Writable,
}

/// Sifts the body of `live`. Its `children` have manifests of their own, so they are taken out of its lists.
pub(crate) fn writable(live: &Desired, children: &[&ArmId], reader: Reader) -> Writable {
    let mut sieve = Sieve { reader, children, found: Writable::default() };
    let body = sieve.value(&Body::new(live).root(), &live.body, "");
    Writable { body, ..sieve.found }
}

impl Sieve<'_> {
    fn value(&mut self, place: &Place, live: &Value, pointer: &str) -> Value {
        let key = place.key().to_ascii_lowercase();
        match live {
            Value::String(text)
                if place.is_sensitive() || (self.reader == Reader::Generic && place.naming().reveals(text)) =>
            {
                self.found.secrets.push(pointer.to_owned());
                Value::Null
            }
            // Only a word out of a fixed list is sure to be no secret.
            _ if place.is_hidden && !place.is_choice() => Value::Null,
            Value::Object(fields) => self.fields(place, fields, pointer).into(),
            Value::Array(items) => {
                let is_child = |item| self.children.iter().any(|id| name_of(item).is_some_and(|own| id.name() == own));
                let is_apart = |item| Value::is_null(item) || (place.holds_children() && is_child(item));
                let kept: Vec<_> = items.iter().filter(|item| !is_apart(item)).collect();
                let item = |(at, item)| self.value(&place.foreign_item(item), item, &format!("{pointer}/{at}"));
                kept.into_iter().enumerate().map(item).collect()
            }
            Value::String(text) if place.naming().reveals(text) => {
                self.found.unflagged.push((pointer.to_owned(), text.clone()));
                live.clone()
            }
            Value::String(text) if is_arm_id(text) && !place.is_free_form && key != "value" => {
                self.found.ids.push(pointer.to_owned());
                live.clone()
            }
            _ => live.clone(),
        }
    }

    fn fields(&mut self, place: &Place, live: &Map<String, Value>, pointer: &str) -> Map<String, Value> {
        let mut kept = Map::new();
        for (key, value) in live {
            let field = place.field(key, value);
            let is_azures = field.is_bookkeeping() || (self.reader == Reader::Generic && field.is_read_only());
            let is_owner_tag = place.has(FieldTrait::Tags) && key.eq_ignore_ascii_case(OWNER_TAG);
            let hides_nothing = field.is_hidden && is_blank(value);
            if place.is_identity_map() {
                kept.insert(key.clone(), Map::new().into());
            } else if !(value.is_null() || is_azures || is_owner_tag || hides_nothing) {
                let pointer = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
                let value = if value == "" { value.clone() } else { self.value(&field, value, &pointer) };
                let is_noise = self.reader == Reader::Generic && !place.is_map() && !place.is_free_form;
                if !(is_noise && is_blank(&value)) {
                    kept.insert(key.clone(), value);
                }
            }
        }
        if let Some(Shape::Object(object)) = place.shape.filter(|_| hides_secret(place, live)) {
            // Every later write needs the value, which Azure leaves out altogether.
            let is_missing = |property: &&Property| property.sensitive && !kept.contains_key(property.name);
            for property in object.properties.iter().filter(is_missing).collect::<Vec<_>>() {
                self.found.secrets.push(format!("{pointer}/{}", property.name));
                kept.insert(property.name.to_owned(), Value::Null);
            }
        }
        kept
    }
}

/// Whether the value is an empty string, list or object, as Azure shows much of what was never set.
pub(crate) fn is_blank(value: &Value) -> bool {
    value == "" || value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Map::is_empty)
}
