//! From Azure's body to an object's status.

use serde_json::{Map, Value};
use zaffre_catalog::{Object, Role, Shape, arm, quirks};
use zaffre_model::{ArmId, Secrets, Step};

use crate::conceal::conceal;
use crate::render::{Subject, Template};

/// The status fields that come from Azure. They always hold `id`, fit the CRD's schema, and hold no secret value.
pub fn read_back(subject: &Subject, id: &ArmId, live: &Value, secrets: &Secrets) -> Map<String, Value> {
    let mut status = unmasked_status(subject, id, live);
    let own_id = status.remove("id");
    conceal(&mut status, subject.version.status, id, secrets);
    fit(&mut status, &subject.object["spec"]);
    status.extend(own_id.map(|own| ("id".to_owned(), own)));
    status
}

/// Leaves out the largest fields until the object can be stored. Otherwise it could show no condition at all.
fn fit(status: &mut Map<String, Value>, spec: &Value) {
    /// etcd takes 1.5 MiB, of which the annotations may need 256 KiB and the operator's own part of the status some more.
    const SPEC_AND_STATUS: usize = 1152 * 1024;
    let mut sizes: Vec<_> = status.iter().map(|(name, value)| (value.to_string().len(), name.clone())).collect();
    let mut total = spec.to_string().len() + sizes.iter().map(|(size, _)| size).sum::<usize>();
    sizes.sort();
    while total > SPEC_AND_STATUS
        && let Some((size, name)) = sizes.pop()
    {
        status.remove(&name);
        total -= size;
    }
}

/// The same fields with their real values. Only exports may see them.
pub(crate) fn unmasked_status(subject: &Subject, id: &ArmId, live: &Value) -> Map<String, Value> {
    let mut shown = live.clone();
    // From the spec rather than from the known secrets, which are none when no input was read.
    for path in Template::of(subject).secret_paths() {
        erase(&mut shown, &path.0);
    }
    if let Some(definition) = definition(subject) {
        erase_sensitive(&mut shown, arm::Shape::Object(definition.body));
    }
    if let Some(limit) = &quirks::mechanisms(subject.arm_type()).status_limit
        && let Some(list) = shown.get_mut("properties").and_then(|properties| properties.get_mut(&limit.list))
        && list.as_array().is_some_and(|items| items.len() > limit.items)
    {
        list.take();
    }
    tidy(&mut shown);

    let mut status = object(subject.version.status, &shown);
    // Azure's own spelling is what users' expressions expect; for a role definition it is even another scope.
    let own_id = get(live, "id").and_then(Value::as_str).filter(|own| own.parse::<ArmId>().is_ok());
    status.insert("id".into(), own_id.unwrap_or(id.as_str()).into());
    status
}

/// ARM's definition of the type; at an api-version that the catalog lacks, the newest one that it has.
fn definition(subject: &Subject) -> Option<&'static arm::ResourceType> {
    let arm_type = subject.arm_type();
    arm::resource_type(arm_type, subject.api_version())
        .or_else(|| arm::resource_type(arm_type, arm::api_versions(arm_type).last()?))
}

/// The value under a key in any case, as ARM reads keys.
fn get<'a>(object: &'a Value, key: &str) -> Option<&'a Value> {
    let entries = object.as_object()?;
    entries.get(key).or_else(|| entries.iter().find(|(own, _)| own.eq_ignore_ascii_case(key)).map(|(_, value)| value))
}

/// Nulls what lies at a path. Azure may reorder a list, so every item counts.
fn erase(value: &mut Value, path: &[Step]) {
    match (path.split_first(), value) {
        (None, value) => *value = Value::Null,
        (Some((Step::Key(key), rest)), Value::Object(entries)) => {
            for (_, inner) in entries.iter_mut().filter(|(own, _)| own.eq_ignore_ascii_case(key)) {
                erase(inner, rest);
            }
        }
        (Some((_, rest)), Value::Array(items)) => items.iter_mut().for_each(|item| erase(item, rest)),
        _ => {}
    }
}

fn erase_sensitive(value: &mut Value, shape: arm::Shape) {
    let case = |object: &arm::Object| object.variant(get(value, object.discriminator?)?.as_str()?);
    let object = if let arm::Shape::Object(object) = shape { case(&object).or(Some(object.get())) } else { None };
    match (shape, object, value) {
        (arm::Shape::Array(item, _), _, Value::Array(items)) => {
            for inner in items {
                erase_sensitive(inner, *item);
            }
        }
        (arm::Shape::Map(entry), _, Value::Object(entries)) => {
            entries.values_mut().for_each(|inner| erase_sensitive(inner, *entry));
        }
        (_, Some(object), Value::Object(entries)) => {
            for (key, inner) in entries {
                match object.property(key) {
                    Some(property) if property.sensitive => *inner = Value::Null,
                    Some(property) => erase_sensitive(inner, property.shape),
                    None => erase_sensitive(inner, object.additional.unwrap_or(arm::Shape::Any)),
                }
            }
        }
        _ => {}
    }
}

/// Drops nulls, which the API server would drop and so make status differ on each pass.
fn tidy(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.retain(|item| !item.is_null());
            items.iter_mut().for_each(tidy);
        }
        Value::Object(entries) => {
            entries.retain(|_, inner| !inner.is_null());
            entries.values_mut().for_each(tidy);
        }
        _ => {}
    }
}

fn object(object: &Object, live: &Value) -> Map<String, Value> {
    let case = object.discriminator.and_then(|discriminator| get(live, discriminator)?.as_str());
    (object.fields.iter())
        .filter(|field| match field.role {
            Some(Role::Variant(own)) => case.is_some_and(|case| case.eq_ignore_ascii_case(own)),
            _ => true,
        })
        .filter_map(|field| {
            let found = field.arm?.iter().try_fold(live, |value, key| get(value, key))?;
            let value = fitted(field.shape, found)?;
            let is_empty = match field.shape {
                Shape::Array(..) => value.as_array().is_some_and(Vec::is_empty),
                Shape::Map(_) => value.as_object().is_some_and(Map::is_empty),
                _ => false,
            };
            (!is_empty).then(|| (field.name.to_owned(), value))
        })
        .collect()
}

/// As much of the value as has the shape.
fn fitted(shape: Shape, live: &Value) -> Option<Value> {
    match (shape, live) {
        (Shape::Any, _)
        | (Shape::Boolean, Value::Bool(_))
        | (Shape::Number(_), Value::Number(_))
        | (Shape::String(_), Value::String(_)) => Some(live.clone()),
        // Some providers write whole numbers as `30.0`.
        (Shape::Integer(_), Value::Number(number)) => {
            number.as_i64().or_else(|| number.as_f64()?.to_string().parse().ok()).map(Value::from)
        }
        (Shape::Array(item, _), Value::Array(items)) => {
            Some(items.iter().filter_map(|own| fitted(*item, own)).collect())
        }
        (Shape::Map(entry), Value::Object(entries)) => {
            Some(entries.iter().filter_map(|(key, own)| Some((key.clone(), fitted(*entry, own)?))).collect())
        }
        (Shape::Object(fields), Value::Object(_)) => Some(object(fields, live).into()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_status_gives_up_its_largest_fields_until_it_fits_beside_the_spec() {
        let kib = |count: usize| json!("x".repeat(count * 1024));
        for (spec, kept) in [(1, vec!["large", "name", "small"]), (500, vec!["name", "small"]), (1024, vec!["name"])] {
            let mut status = Map::from_iter(
                [("large", kib(600)), ("small", kib(200)), ("name", json!("a"))]
                    .map(|(name, value)| (name.to_owned(), value)),
            );
            fit(&mut status, &kib(spec));
            assert_eq!(status.keys().collect::<Vec<_>>(), kept);
        }
    }
}
