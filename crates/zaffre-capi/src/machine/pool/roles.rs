//! The role of a scale set's own identity. Unlike a machine's, it can be changed and taken away.

use serde_json::Value;
use zaffre_model::{ArmId, Problem, Query, Reason, Removal};

use crate::Memories;
use crate::machine::role::{self, API_VERSION, CONDITION};
use crate::machine::subject::Subject;
use crate::machine::text;
use crate::round::{Round, Step, all};

pub(super) fn keep(subject: &Subject, set: &Value, memories: &Memories, round: &mut Round<'_>) -> Step {
    remove_former(subject, memories, round)?;
    if let Some((id, wanted)) = role::assignment(subject)
        && let Some(live) = round.read(Query::get(&id, API_VERSION))?
    {
        let name = |definition: &str| definition.rsplit('/').next().map(str::to_lowercase);
        let has_role = name(text(&live["properties"]["roleDefinitionId"])) == name(&wanted.definition_id);
        // One for another principal is that of an earlier scale set, if it is remembered.
        if if role::is_for(live, set) { !has_role } else { is_remembered(&id, memories) } {
            round.remove(Removal { is_known_as_ours: true, ..Removal::new(id, API_VERSION) })?;
            let message = "Replacing the role assignment, since Azure cannot change one";
            return Err(round.block(CONDITION, Problem::info(Reason::Reconciling, message)));
        }
    }
    role::keep(subject, set, round)
}

/// Removes the assignments that the spec once named.
pub(super) fn remove_former(subject: &Subject, memories: &Memories, round: &mut Round<'_>) -> Step {
    let present = role::assignment(subject).map(|(id, _)| id);
    let is_former = |id: &&ArmId| {
        id.is_of_type("Microsoft.Authorization/roleAssignments")
            && is_remembered(id, memories)
            && present.as_ref() != Some(id)
    };
    all(memories.keys().filter(is_former).map(|id| round.remove(Removal::new(id.clone(), API_VERSION))))
}

fn is_remembered(id: &ArmId, memories: &Memories) -> bool {
    memories.get(id).is_some_and(|memory| memory.intent.is_some())
}
