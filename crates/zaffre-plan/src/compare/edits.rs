//! A write as a reviewer reads it: field by field, with old and new values, and none that is secret.

use std::ops::ControlFlow;

use serde_json::Value;
use zaffre_catalog::arm::{self, Shape};
use zaffre_catalog::quirks::{FieldTrait, is_immutable};
use zaffre_model::{Desired, Fingerprint, Secrets, Step};

use super::body::{Body, Mark};
use super::differences::compare;
use super::pairing::Pairing;
use super::path;
use super::place::{Place, fields_of, items_of};
use crate::render::{Subject, Template};

/// What a write does to one place in a body.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    /// The place, spelt as in a difference.
    pub path: String,
    /// What Azure shows, or null.
    pub old: Value,
    /// What is sent, or null.
    pub new: Value,
    /// The write only leaves the field out, so that Azure may clear it, reset it or keep it.
    pub is_left_out: bool,
    /// Azure is known to refuse the change.
    pub is_immutable: bool,
}

impl Edit {
    fn at(place: &Place, old: Value, new: Value) -> Self {
        let [old, new] = [old, new].map(|value| place.naming().masked(&value));
        Self { path: path::write(&place.steps()), old, new, is_left_out: false, is_immutable: false }
    }
}

/// The values that a create sends.
pub fn additions(desired: &Desired) -> Vec<Edit> {
    let mut edits = Vec::new();
    leaves(&Body::new(desired).root(), &desired.body, &mut |place, value| {
        edits.push(Edit::at(place, Value::Null, shown(place, value)));
    });
    edits
}

/// The paths of the values that a read such as `live` cannot confirm.
pub fn unverifiable(desired: &Desired, live: &Value) -> Vec<String> {
    let mut paths = Vec::new();
    leaves(&Body::new(desired).root(), &desired.body, &mut |place, _| {
        let is_unshown = place.is_hidden || place.may_be_unshown && !super::patterns::shows(live, &place.steps());
        let is_kept_up = !place.is_left_alone && !place.is_create_only;
        paths.extend((is_unshown && is_kept_up).then(|| path::write(&place.steps())));
    });
    paths
}

/// What changes when `sent`, which was composed from `desired`, replaces `live`.
pub fn edits(desired: &Desired, sent: &Value, live: &Value) -> Vec<Edit> {
    let (body, arm_type, mut edits) = (Body::new(desired), desired.id.arm_type(), Vec::new());
    _ = compare(&body.root(), &desired.body, live, &mut |place, values| {
        let found = match values() {
            // What goes away is found below, with its whole value.
            (Value::Null, _) => Vec::new(),
            (Value::Array(names), Value::Array(positions)) if is_reordering(&names, &positions) => {
                vec![Edit::at(place, "(another order)".into(), names.into())]
            }
            (Value::Array(missing), Value::Array(_)) => {
                let added = |item| Edit::at(&place.foreign_item(&Value::Null), Value::Null, item);
                missing.into_iter().map(added).collect()
            }
            (new, old) => vec![Edit::at(place, old, new)],
        };
        edits.extend(found.into_iter().map(|edit| Edit { is_immutable: is_immutable(&arm_type, &edit.path), ..edit }));
        ControlFlow::Continue(())
    });
    losses(desired, &body.root(), sent, live, &mut edits);
    edits.sort_by(|one, other| (one.is_left_out, &one.path).cmp(&(other.is_left_out, &other.path)));
    edits
}

/// The paths of what Azure shows and `sent` takes away or leaves out.
pub fn removals(desired: &Desired, sent: &Value, live: &Value) -> Vec<String> {
    let mut edits = Vec::new();
    losses(desired, &Body::new(desired).root(), sent, live, &mut edits);
    let mut paths: Vec<_> = edits.into_iter().map(|edit| edit.path).collect();
    paths.dedup();
    paths
}

/// Masks what Azure shows where an earlier body had a secret. The spec may no longer mark that place.
pub fn conceal_former_secrets(edits: &mut [Edit], earlier: &Fingerprint) {
    let entries = earlier.fields.iter().map(|entry| path::read(entry));
    conceal(edits, &entries.filter(|(_, notes)| notes.contains('=')).map(|(steps, _)| steps).collect::<Vec<_>>());
}

/// Masks what Azure shows at the places that an earlier spec filled from Secrets.
pub fn conceal_secret_inputs(edits: &mut [Edit], earlier: &Subject) {
    conceal(edits, &Template::of(earlier).secret_paths().map(|path| path.0).collect::<Vec<_>>());
}

fn conceal(edits: &mut [Edit], hidden: &[Vec<Step>]) {
    let may_be_the_same = |steps: (&Step, &Step)| match steps {
        (Step::Key(one), Step::Key(other)) | (Step::Named(one), Step::Named(other)) => path::same_word(one, other),
        _ => true,
    };
    for edit in edits.iter_mut().filter(|edit| !edit.old.is_null()) {
        let own = path::read(&edit.path).0;
        if hidden.iter().any(|steps| steps.iter().zip(&own).all(may_be_the_same)) {
            edit.old = Secrets::MASK.into();
        }
    }
}

fn is_reordering(names: &[Value], positions: &[Value]) -> bool {
    names.iter().all(Value::is_string) && positions.iter().any(Value::is_number)
}

/// Whether the newest api-version of the type lets a write set this field.
fn is_writable_at_newest(desired: &Desired, field: &Place) -> bool {
    let writable_below = |shape: Shape, step: Step| match (shape, step) {
        (Shape::Object(object), Step::Key(key)) => object.property(&key).filter(|it| !it.read_only).map(|it| it.shape),
        (Shape::Array(item, _), _) => Some(*item),
        _ => None,
    };
    let arm_type = desired.id.arm_type();
    let newest = arm::api_versions(&arm_type).last().and_then(|version| arm::resource_type(&arm_type, version));
    newest
        .is_some_and(|newest| field.steps().into_iter().try_fold(Shape::Object(newest.body), writable_below).is_some())
}

/// Adds what `live` has and `sent` lacks.
fn losses(desired: &Desired, place: &Place, sent: &Value, live: &Value, edits: &mut Vec<Edit>) {
    match live {
        _ if !place.is_compared() || place.is_read_only() || is_empty(live) => {}
        _ if sent.is_null() && super::carrying::says_nothing(place, live) && !super::carrying::is_mask(place, live) => {
        }
        _ if place.is_marked(Mark::KeptIfOmitted) && !sent.is_array()
            || place.outlasts_omission() && sent.is_null() => {}
        Value::Object(fields) => {
            for (key, value) in fields {
                let field = place.field(key, value);
                match place.entry(fields_of(sent), key).filter(|(_, ours)| !ours.is_null()) {
                    Some((_, ours)) => losses(desired, &field, ours, value, edits),
                    None if place.is_map() && sent.is_object() && field.is_compared() => {
                        edits.push(Edit::at(&field, shown(&field, value), Value::Null));
                    }
                    // An id only names what holds it, and what no api-version lets a write set is Azure's own.
                    None if key == "id" || field.is_undefined() && !is_writable_at_newest(desired, &field) => {}
                    None if place.is_root() && key == "location" => {}
                    None => losses(desired, &field, &Value::Null, value, edits),
                }
            }
        }
        Value::Array(items) if sent.is_array() => {
            let ours = items_of(sent);
            let places = place.items(ours);
            let pairing = Pairing::new(place, &places, ours, items);
            for ((item_place, item), partner) in places.iter().zip(ours).zip(&pairing.partners) {
                if let Some(theirs) = partner {
                    losses(desired, item_place, item, &items[*theirs], edits);
                }
            }
            for item in pairing.foreign().map(|theirs| &items[theirs]) {
                let foreign = place.foreign_item(item);
                // A secret is marked by its position in our list, so an item that has none could be a former one.
                let old = if place.holds_secret() { Secrets::MASK.into() } else { shown(&foreign, item) };
                edits.push(Edit::at(&foreign, old, Value::Null));
            }
        }
        _ if sent.is_null() && !place.has(FieldTrait::ChildrenKeptIfOmitted) => {
            edits.push(Edit { is_left_out: true, ..Edit::at(place, shown(place, live), Value::Null) });
        }
        _ => {}
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_str() == Some("") || value.as_array().is_some_and(Vec::is_empty)
}

/// Visits each hidden value, each plain one, and each list of plain ones.
fn leaves(place: &Place, value: &Value, visit: &mut dyn FnMut(&Place, &Value)) {
    match value {
        _ if value.is_null() || place.is_bookkeeping() => {}
        _ if place.is_hidden && !place.is_root() => visit(place, value),
        Value::Object(fields) if !fields.is_empty() || place.is_root() => {
            for (key, value) in fields.iter().filter(|(key, _)| *key != "name" || place.name().is_none()) {
                leaves(&place.field(key, value), value, visit);
            }
            if fields.len() == 1 && place.name().is_some() {
                visit(place, value);
            }
        }
        Value::Array(items) if items.iter().any(Value::is_object) || place.holds_secret() => {
            place.items(items).iter().zip(items).for_each(|(place, item)| leaves(place, item, visit));
        }
        _ => visit(place, value),
    }
}

/// The value without what only Azure sets, and with a mask for what is hidden.
fn shown(place: &Place, value: &Value) -> Value {
    match value {
        _ if place.is_hidden => Secrets::MASK.into(),
        Value::Object(fields) => (fields.iter())
            .filter_map(|(key, value)| {
                let field = place.field(key, value);
                let is_azures = field.is_bookkeeping() || (field.is_read_only() && key != "id" && key != "name");
                (!is_azures && !is_empty(value)).then(|| (key.clone(), shown(&field, value)))
            })
            .collect(),
        Value::Array(items) => place.items(items).iter().zip(items).map(|(place, item)| shown(place, item)).collect(),
        plain => plain.clone(),
    }
}
