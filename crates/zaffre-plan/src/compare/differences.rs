//! The places where Azure does not show what would be sent.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use serde_json::{Map, Value};
use zaffre_model::{Desired, Difference, Digest, FieldPath, Step};

use super::body::{Body, Mark};
use super::pairing::Pairing;
use super::path;
use super::place::{Place, fields_of, items_of};
use super::spelling::means_the_same;

/// Where `live` does not hold what `desired` sets, in order. Secret, write-only and ignored values are not compared.
pub fn differences(desired: &Desired, live: &Value) -> Vec<Difference> {
    find(&Body::new(desired), &desired.body, live)
}

/// The differences together with those from the body's defaults, which are never written.
pub fn differences_with_defaults(desired: &Desired, live: &Value) -> Vec<Difference> {
    find(&Body::as_rendered(desired), &desired.body, live)
}

/// The place in a body that a difference names.
pub fn place_of(difference: &Difference) -> FieldPath {
    let step = |step| match step {
        // The text of a path does not tell the position of an item from its name.
        Step::Named(name) => name.parse().map_or(Step::Named(name), Step::Index),
        other => other,
    };
    FieldPath(path::read(&difference.path).0.into_iter().map(step).collect())
}

fn find(body: &Body, sent: &Value, live: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    _ = compare(&body.root(), sent, live, &mut |place, values| {
        let (sent, returned) = values();
        found.push(Difference {
            path: path::write(&place.steps()),
            sent: Digest::of(&sent),
            returned: Digest::of(&returned),
        });
        ControlFlow::Continue(())
    });
    found.sort();
    found.dedup();
    found
}

/// Whether there is no difference at or below the place.
pub(super) fn matches(place: &Place, sent: &Value, live: &Value) -> bool {
    compare(place, sent, live, &mut |_, _| ControlFlow::Break(())).is_continue()
}

/// Hears of each difference, and can ask for what to remember of its two sides.
type Listener<'a> = dyn FnMut(&Place, &dyn Fn() -> (Value, Value)) -> ControlFlow<()> + 'a;

pub(super) fn compare(place: &Place, sent: &Value, live: &Value, report: &mut Listener) -> ControlFlow<()> {
    match sent {
        _ if !place.is_compared() => ControlFlow::Continue(()),
        Value::Null => ControlFlow::Continue(()),
        _ if place.may_be_unshown && live.is_null() || place.has_grown(sent, live) => ControlFlow::Continue(()),
        Value::Object(fields) => compare_fields(place, fields, fields_of(live), report),
        Value::Array(items) => compare_items(place, items, items_of(live), report),
        _ if means_the_same(place, sent, live) => ControlFlow::Continue(()),
        _ => report(place, &|| (sent.clone(), Outline::default().apply(live))),
    }
}

fn compare_fields(
    place: &Place,
    sent: &Map<String, Value>,
    live: &Map<String, Value>,
    report: &mut Listener,
) -> ControlFlow<()> {
    for (key, shown) in live.iter().filter(|_| place.is_blank_by_chance()) {
        let field = place.field(key, shown);
        if field.is_to_be_cleared(shown) {
            report(&field, &|| (Value::Null, Outline::default().apply(shown)))?;
        }
    }
    for (key, value) in sent {
        let field = place.field(key, value);
        if field.is_marked(Mark::Unset) || field.is_marked(Mark::Emptied) {
            continue;
        }
        let shown = place.entry(live, key).map_or(&Value::Null, |(_, shown)| shown);
        if shown.is_null() && place.is_root() && key == "location" {
            // Many children take their parent's location and show none.
            continue;
        }
        if shown.is_null() && (place.is_map() || place.is_free_form) && !value.is_null() && field.is_compared() {
            // The key of a map says something even with an empty value, as an identity's does.
            report(&field, &|| (Outline::of(&field, value).apply(value), Value::Null))?;
        } else if !(key == "name" && is_same_child(place, live)) {
            compare(&field, value, shown, report)?;
        }
    }
    if place.is_identity_map() {
        for (key, value) in live.iter().filter(|(key, _)| place.entry(sent, key).is_none()) {
            let key = key.to_lowercase();
            let field = place.field(&key, value);
            if field.is_compared() {
                report(&field, &|| (Value::Null, Value::from(key.as_str())))?;
            }
        }
    }
    ControlFlow::Continue(())
}

/// An item with an id is a resource, whose name has no case. That of an environment variable, say, has.
fn is_same_child(item: &Place, live: &Map<String, Value>) -> bool {
    item.name().is_some() && live.contains_key("id")
}

fn compare_items(list: &Place, sent: &[Value], live: &[Value], report: &mut Listener) -> ControlFlow<()> {
    let places = list.items(sent);
    if !sent.is_empty() && places.iter().zip(sent).all(|(place, item)| shows_nothing(place, item)) {
        return ControlFlow::Continue(());
    }
    let pairing = Pairing::new(list, &places, sent, live);
    let is_named = places.iter().all(|place| place.name().is_some());
    let (mut missing, mut foreign) = (Vec::new(), Vec::new());
    for ((place, item), partner) in places.iter().zip(sent).zip(&pairing.partners) {
        match partner {
            Some(theirs) => compare(place, item, &live[*theirs], report)?,
            None if !place.is_compared() => {}
            None if is_named => report(place, &|| (Outline::of(place, item).apply(item), Value::Null))?,
            None => missing.push(item),
        }
    }
    for item in pairing.foreign().map(|theirs| &live[theirs]).filter(|_| !list.holds_children()) {
        let place = list.foreign_item(item);
        match place.name() {
            _ if !place.is_compared() => {}
            Some(name) if is_named => report(&place, &|| (Value::Null, Value::from(name)))?,
            _ => foreign.push(item),
        }
    }
    if !missing.is_empty() || !foreign.is_empty() {
        report(list, &|| {
            let mut outline = Outline::default();
            places.iter().zip(sent).for_each(|(place, item)| outline.add(place, item));
            (outline.apply_to_set(&missing), outline.apply_to_set(&foreign))
        })?;
    }
    if is_named && list.is_ordered(sent) && !pairing.partners.iter().flatten().is_sorted() {
        let names = || places.iter().map(Place::name).collect();
        report(list, &|| (names(), pairing.partners.iter().copied().collect()))?;
    }
    ControlFlow::Continue(())
}

/// Whether the value is hidden through and through, so that Azure may not even show that it is there.
fn shows_nothing(place: &Place, value: &Value) -> bool {
    let fields = fields_of(value);
    place.is_hidden
        || (!fields.is_empty() && fields.iter().all(|(key, value)| shows_nothing(&place.field(key, value), value)))
}

/// The fields of rendered values that are compared. Values are cut down to it before they are digested, so that a
/// digest neither holds a secret nor moves with what Azure adds. The items of a list share the list's outline.
#[derive(Default)]
struct Outline {
    is_excluded: bool,
    /// By key in lower case.
    fields: BTreeMap<String, Self>,
}

impl Outline {
    fn of(place: &Place, value: &Value) -> Self {
        let mut outline = Self::default();
        outline.add(place, value);
        outline
    }

    fn add(&mut self, place: &Place, value: &Value) {
        self.is_excluded |= place.is_hidden || place.is_bookkeeping() || (place.is_left_alone && !value.is_object());
        if !place.is_compared() {
            return;
        }
        for (key, value) in fields_of(value) {
            self.fields.entry(key.to_lowercase()).or_default().add(&place.field(key, value), value);
        }
        let items = items_of(value);
        place.items(items).iter().zip(items).for_each(|(place, item)| self.add(place, item));
    }

    fn apply(&self, value: &Value) -> Value {
        match value {
            _ if self.is_excluded => Value::Null,
            Value::Array(items) => items.iter().map(|item| self.apply(item)).collect(),
            Value::Object(fields) => (fields.iter())
                .filter_map(|(key, value)| Some((key.clone(), self.fields.get(&key.to_lowercase())?.apply(value))))
                .filter(|(_, value)| !value.is_null())
                .collect(),
            plain => plain.clone(),
        }
    }

    fn apply_to_set(&self, items: &[&Value]) -> Value {
        let mut items: Vec<_> = items.iter().map(|item| self.apply(item)).collect();
        items.sort_by_cached_key(Value::to_string);
        items.into()
    }
}
