//! The plain fields of an Entra object, between Graph's JSON and a body's `properties`.

use serde_json::{Value, json};
use zaffre_model::{Pace, Principal, Problem, Reason};
use zaffre_plan::principals::directory::sort_sets;

/// What an update does to a field.
enum Update {
    /// It sets the field, or else puts this in its place.
    ResetsTo(Value),
    /// It sets the field, and leaves one that the spec no longer has.
    Sets,
    /// Only a create can set the field.
    Never,
}

/// The fields that a spec can set, by their JSON Pointers.
fn fields(principal: Principal) -> Vec<(&'static str, Update)> {
    use Update::{Never, ResetsTo, Sets};
    match principal {
        Principal::Group => vec![
            ("/displayName", Sets),
            ("/mailNickname", Sets),
            ("/description", ResetsTo(Value::Null)),
            ("/isAssignableToRole", Never),
            ("/isUnified", Never),
        ],
        Principal::Application => vec![
            ("/displayName", Sets),
            ("/description", ResetsTo(Value::Null)),
            ("/signInAudience", ResetsTo("AzureADMyOrg".into())),
            ("/groupMembershipClaims", ResetsTo(Value::Null)),
            ("/isFallbackPublicClient", ResetsTo(false.into())),
            ("/identifierUris", ResetsTo(json!([]))),
            ("/tags", ResetsTo(json!([]))),
            ("/web/redirectUris", ResetsTo(json!([]))),
            ("/web/implicitGrantSettings/enableIdTokenIssuance", ResetsTo(false.into())),
            ("/web/implicitGrantSettings/enableAccessTokenIssuance", ResetsTo(false.into())),
            ("/spa/redirectUris", ResetsTo(json!([]))),
            ("/publicClient/redirectUris", ResetsTo(json!([]))),
        ],
        _ => vec![("/appId", Never), ("/displayName", Sets)],
    }
}

/// Graph refuses an empty text, and shows none in its place.
fn value_at<'a>(object: &'a Value, pointer: &str) -> Option<&'a Value> {
    object.pointer(pointer).filter(|value| !value.is_null() && *value != "")
}

fn set(object: &mut Value, pointer: &str, value: Value) {
    *pointer.split('/').skip(1).fold(object, |holder, key| &mut holder[key]) = value;
}

fn picked(principal: Principal, object: &Value) -> Value {
    let mut picked = json!({});
    for (pointer, _) in fields(principal) {
        if let Some(value) = value_at(object, pointer) {
            set(&mut picked, pointer, value.clone());
        }
    }
    picked
}

pub(super) fn shown(principal: Principal, object: &Value) -> Value {
    let mut shown = picked(principal, object);
    // Graph shows null for a switch that was never set.
    let switch: &[_] = match principal {
        Principal::Group => &["isAssignableToRole"],
        Principal::Application => &["isFallbackPublicClient"],
        _ => &[],
    };
    for name in switch {
        shown[name] = (object[name] == true).into();
    }
    if principal == Principal::Group {
        shown["isUnified"] = zaffre_model::json::items(&object["groupTypes"]).contains(&"Unified".into()).into();
    }
    sort_sets(&mut shown);
    shown
}

pub(super) fn to_create(principal: Principal, wanted: &Value) -> Value {
    let mut body = picked(principal, wanted);
    if principal == Principal::Group {
        (body["securityEnabled"], body["mailEnabled"]) = (true.into(), false.into());
        if body.as_object_mut().and_then(|fields| fields.remove("isUnified")).is_some() {
            body["groupTypes"] = json!(["Unified"]);
        }
    }
    body
}

/// The fields that differ; none if none does.
pub(super) fn to_update(principal: Principal, shown: &Value, wanted: &Value) -> Result<Option<Value>, Problem> {
    let mut patch = Value::Null;
    for (pointer, update) in fields(principal) {
        let old = value_at(shown, pointer);
        match (value_at(wanted, pointer), update) {
            (new, _) if new == old => {}
            (Some(_), Update::Never) => {
                let field = pointer[1..].replace("isUnified", "membershipType");
                let message =
                    format!("spec.{field} cannot change once the object exists in Entra. Make the spec match it");
                return Err(Problem::warning(Reason::FieldCannotChange, message, Pace::Slow));
            }
            (Some(new), _) => set(&mut patch, pointer, new.clone()),
            (None, Update::ResetsTo(blank)) if old != Some(&blank) => set(&mut patch, pointer, blank),
            (None, _) => {}
        }
    }
    Ok(Some(patch).filter(Value::is_object))
}
