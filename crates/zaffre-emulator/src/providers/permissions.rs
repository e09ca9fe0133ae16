//! What a caller may do at a scope, told as the one role that its denials leave it.

use http::Method;
use serde_json::json;

use crate::arm::Call;
use crate::id::Target;
use crate::reply::Answer;
use crate::{Cloud, Refusal};

const PERMISSIONS: &str = "microsoft.authorization/permissions";

/// A denial of the whole scope never gets here, since it refuses this request too.
pub(super) fn serve(cloud: &Cloud, call: &Call, target: &Target) -> Option<Result<Answer, Refusal>> {
    let scope = target.below(PERMISSIONS).filter(|_| call.method == Method::GET)?;
    let providers = format!("{}/providers/", scope.key());
    let denied = cloud.entra.denials_of(&call.caller.client_id).filter_map(|denial| denial.strip_prefix(&providers));
    let not_actions: Vec<_> = denied.filter_map(action_pattern).collect();
    let role = json!({ "actions": ["*"], "notActions": not_actions, "dataActions": [], "notDataActions": [] });
    Some(cloud.check_scope_exists(scope, PERMISSIONS).map(|()| Answer::json(200, &json!({ "value": [role] }))))
}

/// The actions that a denial of `NAMESPACE/` or `NAMESPACE/TYPE/` takes away. One of a single resource is a scope of
/// its own, and takes no action away from the scope above.
fn action_pattern(denied: &str) -> Option<String> {
    match denied.split_terminator('/').collect::<Vec<_>>()[..] {
        [namespace, "register"] => Some(format!("{namespace}/register/action")),
        [_] | [_, _] => Some(format!("{denied}*")),
        _ => None,
    }
}
