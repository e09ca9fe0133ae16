//! One random edit of one field of a spec.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::clusters::merge;

/// What was edited.
#[derive(Debug)]
pub struct Edit {
    /// The field as the manual names it, with no positions in lists.
    pub field: String,
    /// The edit has only raised a number, added something or changed an order, and so can ask to give nothing up.
    pub only_adds: bool,
}

/// The JSON Pointers of all values in `value`.
fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.replace('/', "~1"), value)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    for (key, child) in children {
        found.push(format!("{at}/{key}"));
        pointers(child, &format!("{at}/{key}"), found);
    }
}

fn field_at(pointer: &str) -> String {
    pointer.split('/').filter(|key| !key.is_empty() && key.parse::<usize>().is_err()).collect::<Vec<_>>().join(".")
}

/// Removes or changes a value that `spec` has, or merges one of the `additions` in at its pointer.
pub fn mutate(spec: &mut Value, additions: &[(&str, Value)], rng: &mut Rng) -> Edit {
    let (pointer, addition) = &additions[rng.usize(..additions.len())];
    if let Some(place) = spec.pointer_mut(pointer).filter(|_| rng.u8(..3) == 0) {
        let mut named = Vec::new();
        if let Some(items) = place.as_array_mut() {
            items.insert(rng.usize(..=items.len()), addition.clone());
        } else {
            merge(place, addition);
            pointers(addition, pointer, &mut named);
        }
        return Edit { field: field_at(named.last().map_or(pointer, String::as_str)), only_adds: named.is_empty() };
    }
    let mut all = Vec::new();
    pointers(spec, "", &mut all);
    let pointer = &all[rng.usize(..all.len())];
    let (field, place) = (field_at(pointer), spec.pointer_mut(pointer).unwrap());
    let only_adds = match place {
        Value::Array(items) if items.len() > 1 && rng.bool() => {
            items.reverse();
            true
        }
        Value::Number(number) if rng.u8(..4) > 0 => {
            let step = if rng.bool() { 1 } else { -1 };
            *place = json!(number.as_i64().unwrap() + step);
            step > 0
        }
        Value::Bool(flag) => {
            *flag = !*flag;
            false
        }
        Value::String(text) if rng.bool() => {
            text.push('x');
            false
        }
        _ => {
            let (parent, key) = pointer.rsplit_once('/').unwrap();
            match spec.pointer_mut(parent).unwrap() {
                Value::Array(items) => drop(items.remove(key.parse().unwrap())),
                parent => drop(parent.as_object_mut().unwrap().remove(&key.replace("~1", "/"))),
            }
            false
        }
    };
    Edit { field, only_adds }
}
