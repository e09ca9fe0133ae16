//! The body of a write: a three-way merge of the spec, of what Azure shows, and of what zaffre set earlier.
//!
//! A PUT replaces the whole resource, so it must *carry* whatever Azure shows that the spec does not set. What the spec
//! has stopped setting is *taken back*, which means that it is left out.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use zaffre_catalog::quirks::{self, FieldTrait};
use zaffre_model::{Desired, FieldPath, Step};

use super::autoscaler::with_starting_counts;
use super::body::{Body, Mark, definition};
use super::carrying::{self, Carrying, is_mask};
use super::pairing::Pairing;
use super::patterns::select;
use super::place::{Place, fields_of, items_of};

/// What an update goes by, besides the spec and Azure's body.
#[derive(Clone, Copy)]
pub struct Update<'a> {
    /// The [unseen changes](super::unseen_changes), which tell the fields that zaffre takes back from those of others.
    pub unsent: &'a BTreeSet<String>,
    /// The paths of all that the update is to change.
    pub paths: &'a [String],
    /// Fields that the user wants not to be carried.
    pub omitted: &'a [FieldPath],
}

impl Default for Update<'_> {
    fn default() -> Self {
        static NOTHING: BTreeSet<String> = BTreeSet::new();
        Self { unsent: &NOTHING, paths: &[], omitted: &[] }
    }
}

/// The body to PUT.
pub fn compose(desired: &Desired, live: Option<&Value>, update: Update) -> Value {
    let rendered = with_starting_counts(desired);
    let Some(live) = live.filter(|_| desired.has_get) else { return rendered };
    let composer = Composer(Carrying::new(desired, live, update));
    let mut body = composer.merge(&Body::new(desired).root(), Some(&rendered), live, true).unwrap_or(rendered);
    for (field, source) in quirks::update_rules(&desired.id.arm_type()).flat_map(|rules| &rules.all_or_none) {
        let is_in_any = select(&body, &field.0.0).iter().any(|(_, value)| !value.is_null());
        if let Some((_, value)) = select(&body, &source.0.0).pop().filter(|(_, value)| is_in_any && !value.is_null()) {
            let value = value.clone();
            fill(&mut body, &field.0.0, &value);
        }
    }
    body
}

/// Adds to an update what counts only at creation, since the create that had it has failed.
pub fn repeat_creation(body: &mut Value, desired: &Desired) {
    for pattern in quirks::update_rules(&desired.id.arm_type()).flat_map(|rules| &rules.create_only) {
        for (_, value) in select(&desired.body, &pattern.0.0).into_iter().filter(|(_, value)| !value.is_null()) {
            fill(body, &pattern.0.0, value);
        }
    }
}

/// Sets the value wherever `pattern` leads to a block that lacks it.
fn fill(body: &mut Value, pattern: &[Step], value: &Value) {
    match (pattern, body) {
        ([Step::Key(key)], Value::Object(fields)) => drop(fields.entry(key).or_insert_with(|| value.clone())),
        ([Step::Key(key), rest @ ..], Value::Object(fields)) => {
            fields.get_mut(key).into_iter().for_each(|inner| fill(inner, rest, value));
        }
        ([_, rest @ ..], Value::Array(items)) => items.iter_mut().for_each(|item| fill(item, rest, value)),
        _ => {}
    }
}

/// Whether Azure keeps a top-level `tags` for the resource.
pub fn takes_tags(desired: &Desired) -> bool {
    let drops_tags = quirks::body_quirks(&desired.id.arm_type()).is_some_and(|quirks| quirks.drops_tags);
    let has_tags = match definition(desired) {
        Some(definition) => {
            let variant =
                definition.body.discriminator.and_then(|key| definition.body.variant(desired.body[key].as_str()?));
            variant.unwrap_or(&definition.body).property("tags").is_some_and(|tags| !tags.read_only && !tags.write_only)
        }
        // ARM requires tags of every resource that has a location of its own.
        None => desired.body["tags"].is_object() || desired.body["location"].is_string(),
    };
    has_tags && !drops_tags && desired.has_get
}

struct Composer(Carrying);

impl Composer {
    /// What to send at a place, if anything. `live` is null where Azure shows nothing.
    ///
    /// Where the merge `carries` nothing, it still keeps ignored fields, tags and children.
    fn merge(&self, place: &Place, sent: Option<&Value>, live: &Value, carries: bool) -> Option<Value> {
        if place.is_create_only {
            return None;
        }
        if place.is_autoscaled() && live.is_null() {
            return sent.cloned();
        }
        if place.is_left_alone {
            return (!live.is_null() && !is_mask(place, live)).then(|| writable(place, live));
        }
        if place.is_to_be_cleared(live) {
            let is_collection = live.is_array() || place.is_map();
            return is_collection.then(|| if live.is_array() { json!([]) } else { json!({}) });
        }
        let ours = sent.filter(|sent| !sent.is_null() && !place.is_marked(Mark::Unset));
        if ours.is_none() && place.is_patched_in() && live.is_array() && self.0.takes_back_below(place) {
            // Leaving the list out would not take it back.
            return Some(json!([]));
        }
        if ours.is_some_and(|ours| place.has_grown(ours, live)) && !self.0.is_taken_back(place) {
            return Some(live.clone());
        }
        let carries = carries && self.0.reaches(place, ours, live);
        let merged = match ours.unwrap_or(live) {
            _ if !carries && !place.has_marks() => None,
            // The user's own JSON is one value, in which an empty block or a null may well have a meaning.
            _ if carries && place.is_free_form && ours.is_none() && !place.has_marks() => {
                (!live.is_null() && !self.0.takes_back_below(place)).then(|| live.clone())
            }
            Value::Object(_) => self.merge_fields(place, ours, live, carries),
            Value::Array(_) => self.merge_items(place, ours, items_of(live), carries),
            Value::Null => None,
            plain => (carries && ours.is_none()).then(|| plain.clone()),
        };
        merged.or_else(|| sent.cloned())
    }

    fn merge_fields(&self, place: &Place, sent: Option<&Value>, live: &Value, carries: bool) -> Option<Value> {
        let (ours, theirs) = (fields_of(sent.unwrap_or(&Value::Null)), fields_of(live));
        let mut merged = Map::new();
        for (key, value) in ours {
            let shown = place.entry(theirs, key).map_or(&Value::Null, |(_, shown)| shown);
            // Some kinds render a collection that the spec lacks as null, which so says no more than its absence.
            let field = place.field(key, if value.is_null() { shown } else { value });
            let carries = carries && (!value.is_null() || !field.is_read_only() && carrying::fits_in(place, ours, key));
            let value = self.merge(&field, Some(value), shown, carries);
            merged.extend(value.map(|value| (key.clone(), value)));
        }
        let mut drops_any = false;
        for (key, shown) in theirs.iter().filter(|(key, _)| place.entry(ours, key).is_none()) {
            let field = place.field(key, shown);
            let kept = if place.has(FieldTrait::Tags) {
                let is_dropped = self.0.is_dropped(&field);
                drops_any |= is_dropped;
                (!is_dropped).then(|| shown.clone())
            } else if place.is_identity_map() && !field.is_left_alone {
                // The identities of a spec that has any are all that the resource is to have.
                (carries && sent.is_none() && !self.0.is_dropped(&field)).then(|| json!({}))
            } else if key == "name" && place.name().is_some() && sent.is_none() {
                carries.then(|| shown.clone())
            } else if field.is_read_only() {
                None
            } else {
                self.merge(&field, None, shown, carries && carrying::fits_in(place, ours, key))
            };
            merged.extend(kept.map(|value| (key.clone(), value)));
        }
        let is_foreign = carries && sent.is_none();
        // A reference is often defined as the whole resource that it names, whose id is read-only.
        let is_reference = is_foreign && (place.name().is_none() || merged.len() <= 1);
        if let Some(id) = theirs.get("id").filter(|id| is_reference && id.as_str().is_some_and(super::is_arm_id)) {
            merged.insert("id".to_owned(), id.clone());
        }
        // A block that was the spec's goes whole, unless others have put something into it.
        if is_foreign && !place.has_marks() && merged.values().all(super::is_blank) && self.0.takes_back_below(place) {
            return None;
        }
        // An empty block can be a choice by its mere presence, as a one-of often is.
        let is_bare_choice = is_foreign && theirs.is_empty() && !place.is_map() && place.shape.is_some();
        // Some providers keep a collection that is left out, so one that we empty is sent empty.
        (sent.is_some() || drops_any || is_bare_choice || !merged.is_empty()).then(|| merged.into())
    }

    fn merge_items(&self, list: &Place, sent: Option<&Value>, live: &[Value], carries: bool) -> Option<Value> {
        let ours = items_of(sent.unwrap_or(&Value::Null));
        let places = list.items(ours);
        let pairing = Pairing::new(list, &places, ours, live);
        let mut merged = Vec::new();
        for ((place, item), partner) in places.iter().zip(ours).zip(&pairing.partners) {
            let same = carrying::same_item(place, item, partner.map(|theirs| &live[theirs]), live);
            // An item whose name the spec has taken back is not the one that now stands without a name.
            let same =
                same.filter(|theirs| place.name().is_some() || !self.0.is_taken_back(&list.foreign_item(theirs)));
            merged.extend(match same.or(partner.map(|theirs| &live[theirs])) {
                Some(theirs) => self.merge(place, Some(item), theirs, carries && same.is_some()),
                None if place.is_left_alone => None,
                // A new item is being created, so its ignored fields are set.
                None => Some(item.clone()),
            });
        }
        // Apart from children, a list is the spec's as a whole, or else it is carried as a whole.
        let is_carried = carries && sent.is_none() && !list.holds_children() && !self.0.takes_back_below(list);
        let mut drops_any = false;
        for item in pairing.foreign().map(|theirs| &live[theirs]) {
            let place = list.foreign_item(item);
            // The annotation that omits fields must not delete the children of others.
            if self.0.is_dropped(&place) && (!list.holds_children() || self.0.is_taken_back(&place)) {
                drops_any |= list.holds_children();
            } else if place.is_left_alone || list.holds_children() {
                merged.push(writable(&place, item));
            } else if is_carried {
                merged.extend(self.merge(&place, None, item, true));
            }
        }
        let is_empty_by_choice = is_carried && live.is_empty();
        let must_be_sent = !merged.is_empty() && !list.has(FieldTrait::ChildrenKeptIfOmitted);
        (sent.is_some() || drops_any || must_be_sent || is_empty_by_choice).then(|| merged.into())
    }
}

/// A live value without what only Azure sets. Fields that the definition lacks stay, so that nothing is lost.
fn writable(place: &Place, live: &Value) -> Value {
    match live {
        Value::Object(fields) => (fields.iter())
            .filter_map(|(key, value)| {
                let field = place.field(key, value);
                // A reference is often defined as the whole resource that it names, whose id is read-only.
                let is_azures = field.is_bookkeeping() || (field.is_read_only() && key != "id" && key != "name");
                let says_nothing = value.is_null() && !place.is_free_form;
                let is_unfit = says_nothing || is_mask(&field, value) || field.is_marked(Mark::KeptIfOmitted);
                (!is_azures && !is_unfit).then(|| (key.clone(), writable(&field, value)))
            })
            .collect(),
        Value::Array(items) => items.iter().map(|item| writable(&place.foreign_item(item), item)).collect(),
        plain => plain.clone(),
    }
}
