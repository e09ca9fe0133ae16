//! The role of a machine's system-assigned identity. It carries no tags, so its principal tells whose it is.

use serde_json::{Value, json};
use zaffre_model::{ArmId, Desired, Pace, Problem, Query, Reason, Removal, Updates};

use super::spec::{Identity, Role};
use super::subject::Subject;
use super::{generated, text};
use crate::Memories;
use crate::round::{Round, Step};

pub(super) const API_VERSION: &str = "2022-04-01";
pub(super) const CONDITION: &str = "RoleAssignmentReady";

pub(super) fn assignment(subject: &Subject) -> Option<(ArmId, &Role)> {
    let role = subject.spec.system_assigned_identity_role.as_ref();
    let role = role.filter(|_| subject.spec.identity == Identity::SystemAssigned)?;
    let id = ArmId::build(Some(&role.scope.parse().ok()?), "Microsoft.Authorization/roleAssignments", &role.name);
    Some((id.ok()?, role))
}

fn has_generated_name(subject: &Subject, id: &ArmId) -> bool {
    id.name() == generated::role_assignment_name(&subject.id)
}

pub(super) fn is_for(assignment: &Value, machine: &Value) -> bool {
    text(&assignment["properties"]["principalId"]).eq_ignore_ascii_case(text(&machine["identity"]["principalId"]))
}

pub(super) fn keep(subject: &Subject, machine: &Value, round: &mut Round<'_>) -> Step {
    let Some((id, role)) = assignment(subject) else { return Ok(()) };
    let Some(principal) = machine["identity"]["principalId"].as_str() else {
        let message = "Azure shows no system-assigned identity on the VM";
        return Err(
            round.block(CONDITION, Problem::warning(Reason::SystemAssignedIdentityMissing, message, Pace::Normal))
        );
    };
    if round.read(Query::get(&id, API_VERSION))?.is_some_and(|live| !is_for(live, machine)) {
        let problem = if has_generated_name(subject, &id) {
            round.remove(Removal::new(id, API_VERSION))?;
            Problem::info(Reason::Reconciling, "Replacing the role assignment of an earlier VM of this name")
        } else {
            let message = format!("The role assignment {id} is another identity's; give each machine its own name");
            Problem::warning(Reason::RoleAssignmentConflict, message, Pace::Slow)
        };
        return Err(round.block(CONDITION, problem));
    }
    let properties = json!({ "principalId": principal, "principalType": "ServicePrincipal", "roleDefinitionId": role.definition_id });
    let desired = Desired::new(id.clone(), API_VERSION, json!({ "properties": properties }));
    let kept = round.keep(Desired { updates: Updates::Nothing, ..desired });
    round.judge(CONDITION, &[id]);
    kept.map(drop)
}

/// Deletes the role assignment if it is the machine's. `machine` is the body of the VM, if that is still there.
pub(super) fn remove(subject: &Subject, machine: Option<&Value>, memories: &Memories, round: &mut Round<'_>) -> Step {
    let Some((id, _)) = assignment(subject) else { return Ok(()) };
    let is_remembered = memories.get(&id).is_some_and(|memory| memory.intent.is_some());
    let is_ours = match machine {
        _ if is_remembered => true,
        Some(machine) => round.read(Query::get(&id, API_VERSION))?.is_some_and(|live| is_for(live, machine)),
        None => subject.is_established() && has_generated_name(subject, &id),
    };
    if is_ours { round.remove(Removal::new(id, API_VERSION)) } else { Ok(()) }
}
