//! From the spec or status of one of ASO's `…storage` versions to that of the version which the object was written for.
//!
//! ASO stores every object in the shape of one version. Where that lacks a field or gives it another type, the value
//! lies in the `$propertyBag` beside it, under the field's name in Go: a string as it is, and all else as JSON, which
//! may hold bags of its own.

use serde_json::{Map, Value};
use zaffre_catalog::{Field, Object, Role, Shape};

const BAG: &str = "$propertyBag";
/// ASO stores these references in place of the plain ids that earlier versions have.
const ID_FIELDS: [(&str, &str); 3] = [
    ("loadBalancerSubnetReference", "loadBalancerSubnet"),
    ("networkAclBypassResourceReferences", "networkAclBypassResourceIds"),
    ("sourceServerResourceReference", "sourceServerResourceId"),
];

/// The value in this shape, and the paths of what has no place in it.
pub(super) fn unpack(shape: &'static Object, stored: &Value, path: &str) -> (Value, Vec<String>) {
    let mut strays = Vec::new();
    (value(Shape::Object(shape), stored, path, &mut strays).unwrap_or_default(), strays)
}

fn value(shape: Shape, stored: &Value, path: &str, strays: &mut Vec<String>) -> Option<Value> {
    match (shape, stored) {
        (Shape::Any, _)
        | (_, Value::Null)
        | (Shape::Boolean, Value::Bool(_))
        | (Shape::Integer(_) | Shape::Number(_), Value::Number(_))
        | (Shape::String(_), Value::String(_)) => Some(stored.clone()),
        (Shape::Array(item, _), Value::Array(items)) => {
            let one = |(index, stored)| value(*item, stored, &format!("{path}[{index}]"), strays);
            Some(items.iter().enumerate().filter_map(one).collect())
        }
        (Shape::Map(entry), Value::Object(entries)) => {
            let one = |(key, stored): (&String, _)| {
                Some((key.clone(), value(*entry, stored, &format!("{path}.{key}"), strays)?))
            };
            Some(entries.iter().filter_map(one).collect())
        }
        (Shape::Object(object), Value::Object(fields)) => Some(fields_of(object, fields, path, strays).into()),
        _ => {
            strays.push(path.to_owned());
            None
        }
    }
}

fn fields_of(object: &Object, stored: &Map<String, Value>, path: &str, strays: &mut Vec<String>) -> Map<String, Value> {
    let mut unpacked = Map::new();
    for (name, packed) in stored.get(BAG).and_then(Value::as_object).into_iter().flatten() {
        let (path, text) = (format!("{path}.{BAG}.{name}"), packed.as_str().unwrap_or_default());
        let Some(field) = field_for(object, name) else {
            strays.push(path);
            continue;
        };
        let parsed = serde_json::from_str(text).ok().filter(|_| !matches!(field.shape, Shape::String(_)));
        let found = value(field.shape, &parsed.unwrap_or_else(|| packed.clone()), &path, strays);
        unpacked.extend(found.map(|found| (field.name.to_owned(), found)));
    }
    for (name, given) in stored.iter().filter(|(name, given)| *name != BAG && !given.is_null()) {
        let path = format!("{path}.{name}");
        let direct = field_for(object, name).map(|field| (field, given.clone()));
        let Some((field, given)) = direct.or_else(|| as_ids(object, name, given)) else {
            strays.push(path);
            continue;
        };
        if let Some(found) = value(field.shape, &given, &path, strays)
            && *unpacked.entry(field.name).or_insert_with(|| found.clone()) != found
        {
            strays.push(path);
        }
    }
    unpacked
}

/// Versions differ in case, and Go leaves out signs, and the ending that the cases of a one-of share.
fn field_for(object: &Object, name: &str) -> Option<&'static Field> {
    let plain = |name: &str| name.replace(|sign: char| !sign.is_ascii_alphanumeric(), "").to_ascii_lowercase();
    object.field(name).or_else(|| {
        let (name, fields) = (plain(name), || object.fields.iter());
        let cases = fields().filter(|field| matches!(field.role, Some(Role::Variant(_))));
        let mut cases = cases.filter(|field| plain(field.name).starts_with(&name));
        fields().find(|field| plain(field.name) == name).or_else(|| cases.next().filter(|_| cases.next().is_none()))
    })
}

fn as_ids(object: &Object, name: &str, references: &Value) -> Option<(&'static Field, Value)> {
    let field = object.field(ID_FIELDS.iter().find(|(stored, _)| *stored == name)?.1)?;
    let id = |reference: &Value| reference.get("armId").cloned();
    Some((field, references.as_array().map_or_else(|| id(references), |all| all.iter().map(id).collect())?))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn spec_at(group: &str, kind: &str, version: &str, stored: &Value) -> (Value, Vec<String>) {
        unpack(zaffre_catalog::kind(group, kind).unwrap().version(version).unwrap().spec, stored, "spec")
    }

    #[test]
    fn bags_are_emptied_at_any_depth_and_text_stays_text() {
        let proxy = json!({ "mode": "IPVS", BAG: { "Enabled": "true" } });
        let stored = json!({
            "agentPoolProfiles": [{ "name": "a", BAG: { "MessageOfTheDay": "42" } }],
            "networkProfile": { BAG: { "KubeProxyConfig": proxy.to_string() } },
            "tags": { BAG: "a tag like any other" },
        });
        let expected = json!({
            "agentPoolProfiles": [{ "name": "a", "messageOfTheDay": "42" }],
            "networkProfile": { "kubeProxyConfig": { "mode": "IPVS", "enabled": true } },
            "tags": { BAG: "a tag like any other" },
        });
        let unpacked = spec_at("containerservice.azure.com", "ManagedCluster", "v20251002preview", &stored);
        assert_eq!(unpacked, (expected, Vec::new()));
    }

    #[test]
    fn a_stored_reference_becomes_an_id_again_and_what_has_no_place_is_named() {
        let stored = json!({
            "sourceServerResourceReference": { "armId": "/id" },
            "location": 3,
            "later": true,
            BAG: { "Unheard": "1" },
        });
        let (spec, mut strays) = spec_at("dbformysql.azure.com", "FlexibleServer", "v1api20210501", &stored);
        strays.sort();
        assert_eq!(spec, json!({ "sourceServerResourceId": "/id" }));
        assert_eq!(strays, ["spec.$propertyBag.Unheard", "spec.later", "spec.location"]);
    }
}
