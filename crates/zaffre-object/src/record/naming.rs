//! Tells the `spec.azureName` that zaffre fills in from one that a user has chosen.

use std::hash::{Hash, Hasher};

use serde_json::Value;
use zaffre_model::json::items;
use zaffre_model::names::{FIELD_MANAGER, record};

use crate::Meta;

/// Whether zaffre is the only manager of the field, by the object's `managedFields`.
pub(super) fn is_filled_in(object: &Value) -> bool {
    let has_name = |entry: &&Value| entry["fieldsV1"]["f:spec"].get("f:azureName").is_some();
    let mut managers = items(&object["metadata"]["managedFields"]).iter().filter(has_name).peekable();
    managers.peek().is_some() && managers.all(|entry| entry["manager"] == FIELD_MANAGER)
}

/// Hashes the spec without a name that only spells out the default, so that filling that in is no edit.
pub(super) fn hash_spec(object: &Value, hasher: &mut impl Hasher) {
    let meta = Meta::of(object);
    let default = meta.annotation(record::GENERATED_NAME).unwrap_or(meta.name());
    let fields = object["spec"].as_object().into_iter().flatten();
    for field in fields.filter(|(key, value)| *key != "azureName" || *value != default && *value != "") {
        field.hash(hasher);
    }
}
