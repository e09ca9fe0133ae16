//! The actions that zaffre needs, held against those that the identity has.

use std::collections::BTreeSet;

use zaffre_files::Use;
use zaffre_model::ArmId;

use super::Check;
use super::check::{all_of, some_of};
use super::needs::provider_of;
use super::permissions::{GROUP, Permissions};

pub(super) const RIGHTS: &str = "rights";
const OPERATIONS: &str = "operations";
const ROLES: &str = "role-assignments";
const REGISTERING: &str = "registering";

const ROLE_ASSIGNMENT: &str = "Microsoft.Authorization/roleAssignments";
/// Without manifests, these stand for all types.
const USUAL_TYPES: [&str; 3] = [GROUP, "Microsoft.Network/virtualNetworks", "Microsoft.Compute/virtualMachines"];
/// Each provider names these as it likes, so only those are checked that Azure's list of permissions gives.
const POLLS: [&str; 5] = [
    "Microsoft.Compute/locations/operations/read",
    "Microsoft.ContainerService/locations/operationresults/read",
    "Microsoft.ContainerService/locations/operations/read",
    "Microsoft.Network/locations/operationResults/read",
    "Microsoft.Network/locations/operations/read",
];

/// An action, and the scope whose roles decide on it.
type Right = (String, ArmId);

/// Without `uses`, it checks what most users need in the whole subscription.
pub(super) fn examine(permissions: &Permissions, uses: Option<&[&Use]>) -> Vec<Check> {
    let needed = uses.map_or_else(|| in_general(&permissions.subscription), |uses| for_uses(permissions, uses));
    let polls: Vec<_> = needed.iter().flat_map(polls_after).collect();
    let (of_roles, others): (Vec<_>, Vec<_>) =
        needed.into_iter().partition(|(action, _)| action.to_lowercase().starts_with(&ROLE_ASSIGNMENT.to_lowercase()));
    let judge = |name, rights: &[Right], what: &str, advice: &str| match lack(permissions, rights) {
        Some(lack) => Check::failed(name, lack, advice),
        None if rights.is_empty() => Check::skipped(name, format!("The files need no right to {what}")),
        None => Check::ok(name, format!("May {what} in {}", scopes(rights.iter()))),
    };
    let to_poll = "Add that to its role, or zaffre cannot tell how a write has ended";
    let polls = judge(OPERATIONS, &polls, "read the results of operations", to_poll);
    let to_assign = "Give it a role such as Role Based Access Control Administrator there";
    let mut roles = judge(ROLES, &of_roles, "assign roles", to_assign);
    if uses.is_some() {
        let advice = "Give it a role such as Contributor there";
        return vec![judge(RIGHTS, &others, "manage the resources of the files", advice), polls, roles];
    }
    if roles.advice.is_some() {
        roles = Check::warning(ROLES, roles.message, format!("Only role assignments need that. {to_assign}"));
    }
    let advice = "Give it a role such as Contributor there, or if its roles are on groups, name the manifests with -f";
    let rights = judge(RIGHTS, &others, "read, write and delete groups, networks and machines", advice);
    vec![rights, polls, roles, registering(permissions)]
}

fn in_general(subscription: &ArmId) -> Vec<Right> {
    let types = USUAL_TYPES.into_iter().chain([ROLE_ASSIGNMENT]);
    let actions = types.flat_map(|arm_type| ["read", "write", "delete"].map(|verb| action(arm_type, verb)));
    actions.map(|action| (action, subscription.clone())).collect()
}

fn for_uses(permissions: &Permissions, uses: &[&Use]) -> Vec<Right> {
    let mut rights = Vec::new();
    for one in uses {
        let (arm_type, scope) = (one.id.arm_type(), permissions.scope_of(&one.id));
        let verbs = [("read", true), ("write", one.is_written), ("delete", one.is_deleted)];
        let needed = verbs.into_iter().filter(|(_, is_needed)| *is_needed);
        rights.extend(needed.map(|(verb, _)| (action(&arm_type, verb), scope.clone())));
    }
    rights
}

fn action(arm_type: &str, verb: &str) -> String {
    let is_group = arm_type.eq_ignore_ascii_case(GROUP);
    format!("{}/{verb}", if is_group { "Microsoft.Resources/subscriptions/resourceGroups" } else { arm_type })
}

fn polls_after((action, scope): &Right) -> impl Iterator<Item = Right> {
    let follows =
        |poll: &&str| action.ends_with("/write") && provider_of(poll).eq_ignore_ascii_case(&provider_of(action));
    POLLS.into_iter().filter(follows).map(|poll| (poll.to_owned(), scope.clone()))
}

/// It names every action that is missing, since whoever writes a role needs them all.
fn lack(permissions: &Permissions, rights: &[Right]) -> Option<String> {
    let missing: Vec<_> = rights.iter().filter(|(action, scope)| !permissions.allows(scope, action)).collect();
    let actions: BTreeSet<_> = missing.iter().map(|(action, _)| action).collect();
    (!missing.is_empty()).then(|| format!("The identity lacks {} in {}", all_of(actions), scopes(missing.into_iter())))
}

fn scopes<'a>(rights: impl Iterator<Item = &'a Right>) -> String {
    let title =
        |scope: &ArmId| format!("{} {}", if scope.is_of_type(GROUP) { "group" } else { "subscription" }, scope.name());
    some_of(rights.map(|(_, scope)| title(scope)).collect::<BTreeSet<_>>())
}

/// With manifests the providers are known, and their own check tells whether this right matters.
fn registering(permissions: &Permissions) -> Check {
    let providers = USUAL_TYPES.into_iter().filter(|arm_type| *arm_type != GROUP).map(provider_of);
    let refused: Vec<_> = providers.filter(|provider| !permissions.may_register(provider)).collect();
    if refused.is_empty() {
        return Check::ok(REGISTERING, "May register resource providers");
    }
    let message = format!("The identity may not register providers such as {}", all_of(refused));
    Check::warning(REGISTERING, message, "Have each registered before its first use, or allow */register/action")
}
