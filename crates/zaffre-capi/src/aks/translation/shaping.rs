//! From CAPZ's spelling of fields to ASO's, and the patches that users lay over the result.

use serde_json::{Map, Value, json};
use zaffre_catalog::{Field, Object, Shape};
use zaffre_model::Mistake;

use super::items;

/// Gives each field the name that it has in `object`, makes a reference of each ARM id, and leaves out what is empty.
///
/// A field that `object` lacks stays, so that validation reports it.
pub(super) fn conform(object: &Object, value: &Value) -> Value {
    let of_field = |(name, inner): (&String, &Value)| {
        let field = object.field(name).or_else(|| object.fields.iter().find(|field| is_spelt(field, name)));
        let (name, inner) = field.map_or_else(|| (&**name, inner.clone()), |it| (it.name, in_shape(it.shape, inner)));
        let is_empty = inner.is_null() || inner == "" || inner == json!([]) || inner == json!({});
        (!is_empty).then(|| (name.to_owned(), inner))
    };
    let fields = value.as_object().map(|fields| fields.iter().filter_map(of_field).collect::<Map<_, _>>());
    fields.map_or_else(|| value.clone(), Value::from)
}

fn in_shape(shape: Shape, value: &Value) -> Value {
    match (shape, value) {
        (Shape::Object(object), Value::String(id)) if object.field("armId").is_some() && !id.is_empty() => {
            json!({ "armId": id })
        }
        (Shape::Object(object), _) => conform(object, value),
        (Shape::Array(item, _), Value::Array(items)) => items.iter().map(|one| in_shape(*item, one)).collect(),
        (Shape::Map(inner), Value::Object(entries)) => {
            entries.iter().map(|(key, entry)| (key.clone(), in_shape(*inner, entry))).collect()
        }
        _ => value.clone(),
    }
}

/// The two projects differ in letter case and in hyphens, and ASO has a reference where CAPZ has an id.
fn is_spelt(field: &Field, name: &str) -> bool {
    field.name.replace("Reference", "Id").replace('-', "").eq_ignore_ascii_case(name)
}

/// Applies the JSON merge patches in a field of a spec, each of which is a text in JSON or YAML.
pub(super) fn patched(mut manifest: Value, spec: &Value, field: &str) -> Result<Value, Mistake> {
    let identity = |manifest: &Value| [&manifest["kind"], &manifest["metadata"]["name"]].map(Clone::clone);
    for (index, text) in items(&spec[field]).filter_map(Value::as_str).enumerate() {
        let refuse = |why: &str| Err(Mistake::new(format!("spec.{field}[{index}]"), why));
        let Ok(patch @ Value::Object(_)) = serde_saphyr::from_str(text) else {
            return refuse("must be an object in JSON or YAML");
        };
        let before = identity(&manifest);
        json_patch::merge(&mut manifest, &patch);
        if identity(&manifest) != before || !manifest["spec"].is_object() {
            return refuse("cannot change the kind or the name of the object, or remove its spec");
        }
    }
    Ok(manifest)
}
