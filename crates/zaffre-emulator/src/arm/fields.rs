//! Fields that cannot change once they are set, and fields that cannot be sent together.

use std::collections::BTreeSet;

use serde_json::Value;
use zaffre_catalog::quirks::is_immutable;

use crate::id::Id;
use crate::store::Resource;
use crate::{Refusal, habits, json};

/// Refuses a body that sets two fields of which Azure takes only one.
pub(super) fn check_exclusive(id: &Id, sent: &Value) -> Result<(), Refusal> {
    for group in &habits::of(id.kind()).exclusive {
        let mut given = group.iter().filter(|pointer| sent.pointer(pointer).is_some_and(|value| !is_empty(value)));
        if let (Some(first), Some(second)) = (given.next(), given.next()) {
            let [first, second] = [first, second].map(|pointer| pointer[1..].replace('/', "."));
            let message = format!("'{}' cannot have both '{first}' and '{second}'.", id.name());
            return Err(Refusal::new(400, "InvalidParameter", message));
        }
    }
    Ok(())
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_empty),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// The paths of the unchangeable fields to which `resource` gives another value than `previous` has.
pub(super) fn fixed_changes(previous: Option<&Resource>, resource: &Resource) -> BTreeSet<String> {
    let Some(previous) = previous else { return BTreeSet::new() };
    // A client may send a value as it first did or as a GET shows it, and neither is a change.
    let [before, after] = [previous, resource].map(|one| {
        let mut body = one.body.clone();
        habits::of(one.id.kind()).rewrite(&mut body);
        body
    });
    let mut paths = BTreeSet::new();
    collect_changes("", &before, &after, &mut paths);
    // A location has several spellings, and a refusal of its own.
    paths.retain(|path| path != "location" && is_immutable(resource.id.type_name(), path));
    paths
}

/// Sets back the unchangeable fields that a default has overwritten because the client left them out.
pub(super) fn keep_fixed(previous: Option<&Resource>, resource: &mut Resource) {
    for path in fixed_changes(previous, resource) {
        let pointer = format!("/{}", path.replace('.', "/"));
        if let Some(before) = previous.and_then(|previous| previous.body.pointer(&pointer)) {
            json::set(&mut resource.body, &pointer, before.clone());
        }
    }
}

pub(super) fn unchangeable(id: &Id, path: &str) -> Refusal {
    let status = if id.kind().starts_with("microsoft.compute/") { 409 } else { 400 };
    let path = path.trim_end_matches("[]");
    Refusal::new(status, "PropertyChangeNotAllowed", format!("Changing property '{path}' is not allowed."))
}

fn collect_changes(path: &str, before: &Value, after: &Value, paths: &mut BTreeSet<String>) {
    match (before, after) {
        (Value::Null, _) | (_, Value::Null) => {}
        (Value::String(before), _) if before.is_empty() => {}
        (Value::Object(_), Value::Object(fields)) => {
            for (key, value) in fields {
                let inner = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                collect_changes(&inner, &before[key], value, paths);
            }
        }
        (Value::Array(before), Value::Array(after)) => collect_in_list(&format!("{path}[]"), before, after, paths),
        _ if is_same(before, after) => {}
        _ => {
            paths.insert(path.to_owned());
        }
    }
}

/// Order counts only for objects that nothing else tells apart.
fn collect_in_list(path: &str, before: &[Value], after: &[Value], paths: &mut BTreeSet<String>) {
    let mut has_other_items = before.len() != after.len();
    for (index, item) in after.iter().enumerate() {
        let earlier = match ["name", "lun", "id"].into_iter().find(|key| !item[key].is_null()) {
            Some(key) => before.iter().find(|old| is_same(&old[key], &item[key])),
            None if item.is_object() => before.get(index).filter(|_| before.len() == after.len()),
            None => before.iter().find(|old| is_same(old, item)),
        };
        match earlier {
            Some(earlier) => collect_changes(path, earlier, item, paths),
            None => has_other_items = true,
        }
    }
    if has_other_items {
        paths.insert(path.to_owned());
    }
}

fn is_same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::String(left), Value::String(right)) => left.eq_ignore_ascii_case(right),
        (Value::Number(left), Value::Number(right)) => left.as_f64() == right.as_f64(),
        _ => left == right,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_another_value_for_one_that_is_set_is_a_change() {
        let disk = |lun: u8, size: u8| json!({ "lun": lun, "size": size });
        let cases = [
            (json!("a"), json!("A"), vec![]),
            (json!(""), json!("a"), vec![]),
            (json!({ "b": 1 }), json!({ "c": 2 }), vec![]),
            (json!({ "b": 1 }), json!({ "b": 2 }), vec!["a.b"]),
            (json!(["1", "2"]), json!(["2", "1"]), vec![]),
            (json!(["1"]), json!(["2"]), vec!["a[]"]),
            (json!([disk(0, 1), disk(1, 2)]), json!([disk(1, 2)]), vec!["a[]"]),
            (json!([disk(0, 1), disk(1, 2)]), json!([disk(1, 3), disk(0, 1)]), vec!["a[].size"]),
        ];
        for (before, after, expected) in cases {
            let mut paths = BTreeSet::new();
            collect_changes("a", &before, &after, &mut paths);
            assert_eq!(Vec::from_iter(paths), expected, "{before} {after}");
        }
    }
}
