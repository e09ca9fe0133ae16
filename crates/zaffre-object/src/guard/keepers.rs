//! The second half of condition 4, and condition 6: those who use the resource, and what lies in it and must stay.

use std::collections::BTreeSet;

use zaffre_capi::contract::Part;
use zaffre_capi::zone::ZONE_TYPE;
use zaffre_model::names::setting::DELETE_RELEASED_CHILDREN;
use zaffre_model::{ArmId, Facts, Policy, Query, Reason};
use zaffre_plan::import::survey;

use super::{Case, Kept, NAMED, Ruling, Step, clusters, hold_up, listed, read};
use crate::released::Child;
use crate::{Claim, Controls};

/// What ends a keeper's objection, from the easiest to the hardest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Remedy {
    Waiver,
    Deletion,
    Resumption,
    Annotation,
}

/// Something that holds a deletion up.
struct Keeper<'a> {
    id: &'a ArmId,
    /// Its object; none for a note.
    claim: Option<&'a Claim>,
    why: &'static str,
    remedy: Remedy,
    /// It objects only if Azure has the resource.
    must_exist: bool,
}

impl Keeper<'_> {
    fn words(&self) -> String {
        match self.claim {
            Some(claim) => format!("{} of {} (which {})", short(self.id), claim.record.key, self.why),
            None => format!("{} ({})", self.id, self.why),
        }
    }
}

/// An id without the scope that the message has named already.
fn short(id: &ArmId) -> &str {
    id.as_str().rsplit_once("/providers/").map_or(id.name(), |(_, rest)| rest)
}

fn keeper<'a>(case: &Case<'a>, claim: &'a Claim) -> Option<Keeper<'a>> {
    // An instance goes with its scale set. What else clusters have to do with each other, their recipes weigh.
    let is_instance = claim.record.part() == Some(Part::PoolMachine) && case.record.part() == Some(Part::Pool);
    let (is_departing, is_below) =
        (claim.is_departing || is_instance, claim.id.lies_under(case.id()) && claim.id != *case.id());
    let is_a_guest = !is_departing && survey::is_group(case.id());
    let is_kept_machine = matches!(claim.record.part(), Some(Part::Machine | Part::Pool))
        && is_below
        && (is_a_guest || claim.is_left_alone || !claim.controls.as_ref().is_some_and(Controls::allow_deletion));
    let is_staying_cluster = [case.record, &claim.record].iter().all(|one| one.part() == Some(Part::Cluster))
        && !is_departing
        && !claim.record.has_nothing_in_azure();
    let is_weighed_here = is_instance || is_kept_machine || is_staying_cluster;
    // An object that only read a cluster's own resource leaves nothing behind that is not the cluster's.
    let was_only_read = is_departing && claim.policy() == Some(Policy::Skip) && case.record.holds(&claim.id);
    let is_among_clusters = case.is_of_cluster() && claim.record.part().is_some();
    if is_among_clusters && !is_weighed_here || was_only_read || !clusters::relies_on(case, claim) {
        return None;
    }
    let (why, remedy) = match &claim.controls {
        None => ("has a mistake in its annotations", Remedy::Annotation),
        Some(controls) if controls.is_protected => ("is protected", Remedy::Annotation),
        Some(_) if claim.is_left_alone => ("is paused, frozen or managed elsewhere", Remedy::Resumption),
        Some(_) if !is_departing && claim.policy() == Some(Policy::Skip) => ("is skipped", Remedy::Waiver),
        Some(_) if !is_departing && claim.is_use() && !is_below => ("uses it", Remedy::Waiver),
        Some(_) if !is_departing && claim.policy() == Some(Policy::Manage) => {
            ("is not being deleted", Remedy::Deletion)
        }
        // It can go only with its parent, so its policy says no more than that.
        Some(_) if is_departing && (!is_below && claim.record.part().is_none() || !has_delete(claim)) => return None,
        Some(controls) => match controls.rules.policy {
            Policy::Manage => return None,
            Policy::Skip => ("is skipped", Remedy::Waiver),
            Policy::DetachOnDelete => ("is to be detached", Remedy::Waiver),
        },
    };
    // A resource may stay 404 for as long as its create runs.
    let must_exist = is_departing && is_below && remedy == Remedy::Waiver && !claim.record.face.is_at_work;
    Some(Keeper {
        id: if is_below { &claim.id } else { &case.removal.id },
        claim: Some(claim),
        why,
        remedy,
        must_exist,
    })
}

fn has_delete(claim: &Claim) -> bool {
    let record = &claim.record;
    if record.key.kind.is_unreviewed() {
        record.subject(&record.object()).has_delete()
    } else {
        record.part().is_some() || record.version.verbs.delete
    }
}

/// Returns the resources whose objections the object has waived.
pub(super) fn check<'a>(case: &Case<'a>, facts: &Facts) -> Step<BTreeSet<&'a ArmId>> {
    let vicinity = case.vicinity;
    let claimed: BTreeSet<_> = vicinity.below.iter().map(|claim| &claim.id).collect();
    let noted = vicinity.released.children.iter().filter(|child| {
        child.id.lies_under(case.id()) && !claimed.contains(&child.id) && !case.record.holds(&child.id)
    });
    let why = "left in Azure when its object was deleted";
    let noted = noted.map(|child| Keeper { id: &child.id, claim: None, why, remedy: Remedy::Waiver, must_exist: true });
    let of_objects = vicinity
        .on
        .iter()
        .chain(&vicinity.below)
        .chain(clusters::served_by_link(case))
        .filter_map(|claim| keeper(case, claim));
    let has_waiver = case.controls.deletes_released_children;
    let (waived, mut keepers): (Vec<_>, Vec<_>) =
        of_objects.chain(noted).partition(|keeper| has_waiver && keeper.remedy == Remedy::Waiver);
    keepers.sort_by_key(|keeper| (std::cmp::Reverse(keeper.remedy), keeper.id));

    let standing = standing(case, &keepers, facts)?;
    let has_unlisted = vicinity.released.more && !has_waiver;
    let Some(remedy) = standing.iter().map(|keeper| keeper.remedy).max().or(has_unlisted.then_some(Remedy::Waiver))
    else {
        return Ok(waived.into_iter().map(|keeper| keeper.id).collect());
    };
    let mut named: Vec<_> = standing.iter().map(|keeper| keeper.words()).collect();
    named.extend(has_unlisted.then(|| "more released resources than could be noted".to_owned()));
    if case.is_of_cluster() && case.id().is_of_type(ZONE_TYPE) {
        return Err(Ruling::Keep(Kept::NotOurs(format!("it would take {}", listed(&named)))));
    }
    let way_on = match remedy {
        Remedy::Waiver => format!("To delete all the same, annotate this object with {DELETE_RELEASED_CHILDREN}=true"),
        Remedy::Deletion => "To go on, first delete those objects".to_owned(),
        Remedy::Resumption => "To go on, first end that".to_owned(),
        Remedy::Annotation => "To go on, first change their annotations".to_owned(),
    };
    let is_only_used = !has_unlisted && standing.iter().all(|keeper| keeper.id == case.id());
    let reason = if is_only_used { Reason::DeletionBlockedByUse } else { Reason::DeletionBlockedByChildren };
    Err(hold_up(reason, &format!("Deleting {} would take {}", case.id(), listed(&named)), &way_on))
}

/// The first keepers that object. Azure is asked about no more of them than a message can name.
fn standing<'k, 'a>(case: &Case, keepers: &'k [Keeper<'a>], facts: &Facts) -> Step<Vec<&'k Keeper<'a>>> {
    let query = |keeper: &Keeper| {
        let noted = || case.vicinity.released.children.iter().find(|child| child.id == *keeper.id).cloned();
        let child = keeper.claim.map_or_else(noted, |claim| Child::of(&claim.record, keeper.id));
        child.filter(|_| keeper.must_exist).map(|child| child.query())
    };
    for some in keepers.chunks(NAMED + 1) {
        let objects = |keeper: &Keeper| query(keeper).map_or(Ok(true), |query| Ok(read(facts, query)?.is_some()));
        let answers: Vec<Result<_, Query>> = some.iter().map(objects).collect();
        let unanswered: Vec<_> = answers.iter().filter_map(|answer| answer.clone().err()).collect();
        if !unanswered.is_empty() {
            return Err(Ruling::Ask(unanswered));
        }
        let standing: Vec<_> =
            some.iter().zip(answers).filter(|(_, answer)| *answer == Ok(true)).map(|(keeper, _)| keeper).collect();
        if !standing.is_empty() {
            return Ok(standing);
        }
    }
    Ok(Vec::new())
}
