//! What an AzureMachinePoolMachine's own annotations say of its instance.

use serde_json::Value;
use zaffre_capi::contract::{DELETE_MACHINE, Part};
use zaffre_model::{Policy, Problem};

use crate::{Annotations, Controls, Defaults, Meta};

/// Whether a member, or its Machine, has been picked for deletion.
pub fn is_picked(object: &Value) -> bool {
    Meta::of(object).annotation(DELETE_MACHINE).is_some()
}

/// The Namespace and the operator's defaults reach a member only through its pool, or they would stop every rollout.
fn over(member: &Value, policy: Policy, is_protected: bool) -> Result<Controls, Problem> {
    let defaults = Defaults { policy, is_protected, ..Defaults::default() };
    Controls::of(Some(Part::PoolMachine), &Annotations::of(member), &Annotations::default(), &defaults)
}

/// By its annotations alone.
pub fn own(member: &Value) -> Result<Controls, Problem> {
    over(member, Policy::Manage, false)
}

/// With its pool's for what it leaves out. A pool that is protected or detached lets go of what it has picked itself.
pub fn within(pool: &Controls, member: &Value) -> Result<Controls, Problem> {
    match pool.rules.policy {
        Policy::Manage | Policy::DetachOnDelete if is_picked(member) => own(member),
        policy => over(member, policy, pool.is_protected && !is_picked(member)),
    }
}

/// Whether its pool must pick another instance, as it must for any mistake in its annotations.
pub fn is_kept(member: &Value) -> bool {
    !own(member).is_ok_and(|own| own.allow_deletion())
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use zaffre_model::names::setting::{DELETION_PROTECTION, DRIFT, RECONCILE_POLICY};

    use super::*;

    fn member(annotations: &Value) -> Value {
        json!({ "metadata": { "annotations": annotations } })
    }

    #[test]
    fn a_member_wins_over_its_pool_which_lets_go_of_what_it_has_picked() {
        use Policy::{DetachOnDelete, Manage, Skip};
        let cases = [
            ((DetachOnDelete, true), json!({}), (DetachOnDelete, true)),
            ((DetachOnDelete, true), json!({ DELETE_MACHINE: "" }), (Manage, false)),
            ((Skip, false), json!({ DELETE_MACHINE: "" }), (Skip, false)),
            ((Manage, true), json!({ DELETION_PROTECTION: "false" }), (Manage, false)),
            ((Manage, false), json!({ DELETE_MACHINE: "", DELETION_PROTECTION: "true" }), (Manage, true)),
            ((Manage, false), json!({ DELETE_MACHINE: "", RECONCILE_POLICY: "skip" }), (Skip, false)),
        ];
        for (pool, annotations, expected) in cases {
            let controls = within(&over(&Value::Null, pool.0, pool.1).unwrap(), &member(&annotations)).unwrap();
            assert_eq!((controls.rules.policy, controls.is_protected), expected, "{pool:?} {annotations}");
        }
    }

    #[test]
    fn a_policy_or_a_mistake_keeps_the_instance() {
        let cases = [
            (json!({}), false),
            (json!({ RECONCILE_POLICY: "detach-on-delete" }), true),
            (json!({ DELETION_PROTECTION: "true" }), true),
            (json!({ "zaffre.dev/delete-protection": "true" }), true),
            (json!({ DRIFT: "report" }), true),
        ];
        for (annotations, expected) in cases {
            assert_eq!(is_kept(&member(&annotations)), expected, "{annotations}");
        }
    }
}
