//! Reading JSON whose shape nothing guarantees. A value of another type than the expected one counts as empty.

use serde_json::Value;

use crate::ArmId;

/// The text of a string.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a list.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The `id` of an ARM body, or of a reference in one.
pub fn id_of(body: &Value) -> Option<ArmId> {
    body["id"].as_str()?.parse().ok()
}
