//! What a resource is taken to show after a PUT that a plan has not sent.

use serde_json::Value;
use zaffre_model::{ArmId, Desired};

use super::body::Body;
use super::place::{Place, fields_of, items_of, name_of};

/// The body `sent`, with all that Azure sets by itself or keeps when it is left out, as `live` had it before.
pub fn after_write(id: &ArmId, live: &Value, sent: &Value) -> Value {
    let api_version = crate::import::survey::api_version(&id.arm_type()).unwrap_or_default();
    let desired = Desired::new(id.clone(), api_version, sent.clone());
    with_azures_part(&Body::new(&desired).root(), sent, live)
}

fn with_azures_part(place: &Place, sent: &Value, live: &Value) -> Value {
    match sent {
        Value::Object(ours) if !place.is_map() && !place.is_free_form => {
            let mut fields = ours.clone();
            for (key, shown) in fields_of(live) {
                let field = place.field(key, shown);
                let is_azures = field.is_read_only() || field.is_bookkeeping() || field.is_undefined();
                match ours.get(key).filter(|value| !value.is_null()) {
                    Some(value) => fields.insert(key.clone(), with_azures_part(&field, value, shown)),
                    None if is_azures || field.outlasts_omission() || field.holds_children() || key == "id" => {
                        fields.insert(key.clone(), shown.clone())
                    }
                    None if key == "properties" => {
                        fields.insert(key.clone(), with_azures_part(&field, &serde_json::json!({}), shown))
                    }
                    None => None,
                };
            }
            fields.into()
        }
        Value::Array(ours) => {
            let before =
                |item| items_of(live).iter().find(|old| name_of(old).is_some() && name_of(old) == name_of(item));
            let places = place.items(ours);
            places
                .iter()
                .zip(ours)
                .map(|(at, item)| with_azures_part(at, item, before(item).unwrap_or(&Value::Null)))
                .collect()
        }
        other => other.clone(),
    }
}
