//! Conditions 1 and 2: the deletion was asked for, and is of the right resource.

use zaffre_model::names::setting::{DELETION_PROTECTION, RECONCILE_POLICY};
use zaffre_model::{Facts, Pace, Policy, Problem, Query, Reason};
use zaffre_plan::import::survey;

use super::{Case, Kept, Ruling, Step, absent, answer};
use crate::{Cascade, Claim};

/// The wait of a deletion whose object may be aimed at the wrong resource.
pub fn deleting_nothing(problem: &Problem) -> Problem {
    let message = format!(
        "Nothing is deleted. {problem}; to let this object go as it is, annotate it with {RECONCILE_POLICY}=detach-on-delete"
    );
    Problem { message, ..problem.clone() }
}

/// The gate weighs an object's policies only when it is deleted, and they hold for a replacement too.
pub(super) fn check_replacement(case: &Case) -> Step {
    if !case.removal.is_for_replacement || case.controls.allow_deletion() {
        return Ok(());
    }
    let policy = if case.controls.is_protected { DELETION_PROTECTION } else { RECONCILE_POLICY };
    Err(Ruling::Keep(Kept::Spared(format!("{policy} forbids its deletion"))))
}

/// Copying, renaming or annotating an object must not aim it at another resource.
pub(super) fn check_id(case: &Case) -> Step {
    let of_object = case.vicinity.disagreement.as_ref().filter(|problem| problem.reason == Reason::InvalidSpec);
    of_object.map_or(Ok(()), |problem| Err(Ruling::Wait(deleting_nothing(problem))))
}

/// A deletion in the foreground, or of a Namespace, begins with the children, and would leave the owner's resource empty.
pub(super) fn await_owner(case: &Case) -> Step {
    if case.is_of_cluster() {
        return Ok(());
    }
    let shelters = |claim: &&Claim| {
        let is_protected = claim.controls.as_ref().is_some_and(|controls| controls.is_protected);
        is_protected && claim.deleted.is_some() && claim.record.key.namespace == case.record.key.namespace
    };
    if let Some(shelter) = case.vicinity.above.iter().find(shelters) {
        if case.record.annotations.get(DELETION_PROTECTION) == Some("false") {
            return Ok(());
        }
        let message = format!(
            "{} lies in the resource of {}, which is protected and being deleted. To delete it all the same, annotate \
             this object with {DELETION_PROTECTION}=false; to keep it, with {RECONCILE_POLICY}=detach-on-delete",
            case.id(),
            shelter.record.key
        );
        return Err(Ruling::Wait(Problem::warning(Reason::DeletionProtected, message, Pace::Normal)));
    }
    // One that is kept after all sets the objects below it to be detached before it goes.
    let rescued = case
        .vicinity
        .above
        .iter()
        .find(|claim| claim.is_rescued && claim.record.key.namespace == case.record.key.namespace);
    let awaited = if let Cascade::Awaits(owner) = &case.vicinity.cascade { Some(owner) } else { None };
    let Some(owner) = rescued.map(|claim| &claim.record.key).or(awaited) else { return Ok(()) };
    let is_kept =
        case.vicinity.above.iter().any(|claim| claim.record.key == *owner && claim.policy() != Some(Policy::Manage));
    let fate = if is_kept { "stays with its owner's" } else { "goes or stays with its owner's" };
    let message = format!("Waiting for {owner}: the resource {fate}");
    Err(Ruling::Wait(Problem { pace: Pace::Normal, ..Problem::info(Reason::Deleting, message) }))
}

/// What can be told of the owner only once Azure has been asked.
pub(super) fn check_owner(case: &Case, facts: &Facts) -> Step {
    if let Some(problem) = &case.vicinity.disagreement {
        return Err(Ruling::Wait(deleting_nothing(problem)));
    }
    let Some(parent) = case.id().parent().filter(|_| case.vicinity.cascade == Cascade::Stranded) else { return Ok(()) };
    if case.live().is_none() {
        return Err(absent());
    }
    // Only what is attached to a resource of another type can outlast that, as a role assignment does.
    let (own_type, its_type) = (case.id().arm_type().to_lowercase(), parent.arm_type().to_lowercase());
    let is_attached = !survey::is_group(&parent) && !own_type.starts_with(&its_type);
    let api_version = survey::api_version(&its_type).unwrap_or(&case.removal.api_version);
    if is_attached && answer(facts, Query::get(&parent, api_version))?.is_none() {
        return Ok(());
    }
    Err(Ruling::Keep(Kept::Spared("its object only went with an owner whose resource stays".to_owned())))
}
