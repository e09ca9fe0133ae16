//! Fills in `spec.azureName` as ASO's webhook does, since compositions read it. It goes with a write that is due anyway.

use serde_json::Value;
use zaffre_model::names::record;
use zaffre_object::{Meta, Record};

use super::draft::Findings;

/// The name to store, or null to take it back; none if the spec is right.
pub(super) fn change(latest: &Record, object: &Value, findings: &Findings) -> Option<Value> {
    let (meta, spec) = (Meta::of(object), &object["spec"]);
    latest.version.spec.field("azureName").filter(|_| spec["azureNameFromConfig"].is_null())?;
    let given = spec["azureName"].as_str();
    let exists = findings.from_azure.as_ref().map_or(latest.face.exists, |status| status.contains_key("id"));
    if !exists && findings.memory.outcome.failure.is_some() {
        // Azure may have refused the name, and a server-side apply of another would conflict with ours.
        let is_ours = latest.has_filled_name && given == Some(meta.name());
        return is_ours.then_some(Value::Null);
    }
    // The admission policy lets a name be spelt out only once it is that of the stored id.
    let id = findings.id.as_ref().filter(|id| latest.stored_id().is_none_or(|stored| stored == *id))?;
    // The id of a user may have more than its name, such as a host.
    if latest.key.kind.principal().is_some() && id.name() != meta.name() {
        return None;
    }
    // An empty name is left, since whoever has applied it would put it back.
    let is_free = given.is_none() || given == meta.annotation(record::GENERATED_NAME);
    (is_free && given != Some(id.name())).then(|| id.name().into())
}
