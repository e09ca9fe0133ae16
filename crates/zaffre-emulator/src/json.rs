//! Small operations on JSON bodies.

use serde_json::{Map, Value};

/// The text of a string, or nothing.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a list, or none.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The items of the list at a JSON Pointer, or none.
pub(crate) fn items_mut<'a>(value: &'a mut Value, pointer: &str) -> &'a mut [Value] {
    value.pointer_mut(pointer).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

/// Sets the value at a JSON Pointer, making objects of whatever is in the way.
pub(crate) fn set(root: &mut Value, pointer: &str, value: impl Into<Value>) {
    let slot = pointer.split('/').skip(1).fold(root, |node, key| {
        if !node.is_object() {
            *node = Map::new().into();
        }
        &mut node[key]
    });
    *slot = value.into();
}

/// Removes and returns the value at a JSON Pointer.
pub(crate) fn take(root: &mut Value, pointer: &str) -> Option<Value> {
    let (parent, key) = pointer.rsplit_once('/')?;
    root.pointer_mut(parent)?.as_object_mut()?.remove(key)
}

/// Adds what `target` lacks.
pub(crate) fn fill(target: &mut Value, defaults: Value) {
    match (target, defaults) {
        (Value::Object(target), Value::Object(defaults)) => {
            for (key, default) in defaults {
                fill(target.entry(key).or_insert(Value::Null), default);
            }
        }
        (target @ Value::Null, defaults) => *target = defaults,
        _ => {}
    }
}
