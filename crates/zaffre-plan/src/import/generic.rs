//! The spec of an `ArmResource`.

use serde_json::{Map, Value, json};
use zaffre_model::Desired;

use super::Draft;
use crate::compare::Writable;

pub(super) fn spec(live: &Desired, owner: Option<Value>, writable: Writable, draft: &mut Draft) -> Value {
    let Writable { mut body, secrets, ids, .. } = writable;
    let (mut from_secrets, mut references) = (Map::new(), Map::new());
    for pointer in secrets {
        if let Some(value) = body.pointer_mut(&pointer) {
            value.take();
            from_secrets.insert(pointer.clone(), draft.secret(&pointer));
        }
    }
    for pointer in ids {
        let Some(value) = body.pointer_mut(&pointer) else { continue };
        let reference = value.as_str().map(&mut *draft.refer).filter(|reference| reference["armId"].is_null());
        if let Some(reference) = reference {
            value.take();
            references.insert(pointer, reference);
        }
    }
    crate::drop_nulls(&mut body);

    let id = &live.id;
    let mut spec = json!({"type": id.arm_type(), "apiVersion": live.api_version, "azureName": id.name(), "body": body});
    match (owner, id.parent()) {
        (Some(owner), Some(parent)) if parent.parent().is_some() || parent.subscription().is_none() => {
            spec["owner"] = owner;
        }
        (_, Some(_)) => spec["scope"] = "subscription".into(),
        (_, None) => spec["scope"] = "tenant".into(),
    }
    for (field, entries) in [("secrets", from_secrets), ("references", references)] {
        if !entries.is_empty() {
            spec[field] = entries.into();
        }
    }
    spec
}
