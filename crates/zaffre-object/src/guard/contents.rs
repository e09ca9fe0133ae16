//! Condition 5: nothing foreign goes with a resource group. What lives inside any other resource goes with that.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use zaffre_catalog::quirks::{self, ByProduct};
use zaffre_model::names::CLUSTER_TAG;
use zaffre_model::names::setting::DELETE_FOREIGN;
use zaffre_model::{ArmId, ClusterTags, Facts, Origin, Policy, Problem, Query, Reason, Removal};
use zaffre_plan::decide::other_installation;
use zaffre_plan::import::survey;

use super::title::{self, is_replaceable};
use super::{Case, Ruling, Step, Toll, absent, answer, hold_up, listed, read};
use crate::{Claim, Consent, memory};

const ADOPTED: &str = "which existed before its object";

/// What the objects that go with a group have to do with one resource in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Foreign,
    AdoptedWithoutConsent,
    Ours,
}

/// Returns what would be lost for good. `waived` are the resources that the object has agreed to take.
pub(super) fn check(case: &Case, waived: &BTreeSet<&ArmId>, facts: &Facts) -> Step<Toll> {
    let (group, below) = (case.id(), &case.vicinity.below);
    if !survey::is_group(group) {
        return Ok(Vec::from_iter((!is_replaceable(group)).then(|| group.clone())));
    }
    let is_at_stake = |id: &&ArmId| id.parent().as_ref() == Some(group) && !is_replaceable(id);
    // A cluster's recipe tells by tags what its group may take along, and consent must not need the right to list.
    if case.is_of_cluster() || case.controls.consent == Consent::Given {
        let claims = below.iter().filter(|claim| is_at_stake(&&claim.id));
        let is_adopted = |claim: &&Claim| standing(case, claim, &Value::Null) == Standing::AdoptedWithoutConsent;
        let adopted: Vec<_> = claims.clone().filter(is_adopted).map(|claim| named_as(&claim.id, ADOPTED)).collect();
        await_consent(group, &adopted)?;
        let claimed: BTreeSet<_> = claims.map(|claim| &claim.id).collect();
        return Ok(if claimed.is_empty() { vec![group.clone()] } else { claimed.into_iter().cloned().collect() });
    }
    let Some(list) = answer(facts, survey::contents_of(group))? else {
        return if case.live().is_none() { Err(absent()) } else { Err(unlisted(case)) };
    };
    let with_id = |item| Some((id_at(item, "/id")?, item));
    let items = list.as_array().into_iter().flatten().filter_map(with_id);
    let items: BTreeMap<_, _> = items.filter(|(id, _)| id.parent().as_ref() == Some(group)).collect();

    let standing_of = |id: &ArmId, item: &Value| {
        let claims = below[below.partition_point(|claim| claim.id < *id)..].iter().take_while(|claim| claim.id == *id);
        let best = claims.filter(|claim| claim.is_departing).map(|claim| standing(case, claim, item)).max();
        let is_left_by_ours =
            best.is_none() && (case.vicinity.released.by_products.contains(id) || is_named_disk(case, id));
        let is_waived = waived.contains(id) && other_installation(item, &case.controls.rules).is_none();
        if is_waived || is_left_by_ours { Standing::Ours } else { best.unwrap_or(Standing::Foreign) }
    };
    let standings: BTreeMap<_, _> = items.iter().map(|(id, item)| (id, standing_of(id, item))).collect();
    let is_ours = |maker: &ArmId| {
        let is_claimed = |own: ArmId| standings.get(&own).is_some_and(|standing| *standing != Standing::Foreign);
        [maker.clone()].into_iter().chain(maker.ancestors()).any(is_claimed)
    };
    let (mut named, mut queries) = (Vec::new(), Vec::new());
    for (id, standing) in &standings {
        let whose = match standing {
            Standing::Ours => continue,
            Standing::AdoptedWithoutConsent => ADOPTED,
            Standing::Foreign => match is_by_product(id, items[*id], facts, is_ours) {
                Ok(true) => continue,
                Ok(false) => "which zaffre did not make for an object that goes with it",
                Err(query) => {
                    queries.push(query);
                    continue;
                }
            },
        };
        named.push(named_as(id, whose));
    }
    await_consent(group, &named)?;
    if !queries.is_empty() {
        return Err(Ruling::Ask(queries));
    }
    Ok(items.keys().filter(is_at_stake).cloned().collect())
}

fn named_as(id: &ArmId, whose: &str) -> String {
    format!("{}/{} ({whose})", id.arm_type(), id.name())
}

/// Holds the deletion of a group up, unless no resource in it is `named` as needing consent.
fn await_consent(group: &ArmId, named: &[String]) -> Step {
    if named.is_empty() {
        return Ok(());
    }
    let way_on = format!("To delete all the same, annotate this object with {DELETE_FOREIGN}=true");
    Err(hold_up(Reason::DeletionNeedsConsent, &format!("Deleting {group} would take {}", listed(named)), &way_on))
}

/// With no memory, only a VM's spec tells that a disk was its own, once an earlier run has deleted the VM.
fn is_named_disk(case: &Case, id: &ArmId) -> bool {
    let names_it = |claim: &Claim| {
        let has_its_name = id.name().to_lowercase().starts_with(&format!("{}_osdisk_", claim.id.name().to_lowercase()));
        has_its_name || claim.record.object()["spec"].to_string().contains(&format!(r#""name":"{}""#, id.name()))
    };
    let goes = |claim: &&Claim| claim.is_departing && !claim.is_use() && quirks::leaves_disks(&claim.id.arm_type());
    !case.is_remembered
        && id.is_of_type("Microsoft.Compute/disks")
        && case.vicinity.below.iter().filter(goes).any(names_it)
}

/// A 404 for the list of a group that exists is stale, and says nothing of what the group holds.
fn unlisted(case: &Case) -> Ruling {
    let message = format!("Azure shows {}, and not yet what it holds", case.id());
    Ruling::Wait(Problem::info(Reason::Deleting, message))
}

fn id_at(body: &Value, pointer: &str) -> Option<ArmId> {
    body.pointer(pointer)?.as_str()?.parse().ok()
}

fn standing(case: &Case, claim: &Claim, item: &Value) -> Standing {
    let record = &claim.record;
    let Some(controls) = claim.controls.as_ref().filter(|controls| controls.rules.policy == Policy::Manage) else {
        return Standing::Foreign;
    };
    if let Some(membership) = &record.membership {
        // In a file, nothing need say which cluster an object is of.
        let is_its_cluster =
            |owner: &str| membership.cluster.as_ref().is_none_or(|own| own.eq_ignore_ascii_case(owner));
        let is_its_own =
            |named: &str| named.split_once('/').is_some_and(|(namespace, _)| *record.key.namespace == *namespace);
        let is_of_namesake =
            !record.holds(&claim.id) && item["tags"][CLUSTER_TAG].as_str().is_some_and(|named| !is_its_own(named));
        let is_ours =
            ClusterTags::owners_of(item).any(is_its_cluster) && !is_of_namesake && !record.has_nothing_in_azure();
        return if is_ours { Standing::Ours } else { Standing::Foreign };
    }
    let (removal, memory) = (Removal::new(claim.id.clone(), ""), memory::of(&record.object()));
    let has_consent = controls.consent.max(case.controls.consent) >= Consent::Adopted;
    match title::of(&removal, Some(item), &memory, &controls.rules, case.is_remembered) {
        Ok(Origin::Adopted) if !has_consent && !is_replaceable(&claim.id) => Standing::AdoptedWithoutConsent,
        Ok(_) => Standing::Ours,
        Err(_) => Standing::Foreign,
    }
}

/// Whether Azure has made the resource for the sake of one of ours. Fails with what must be read to tell.
fn is_by_product(id: &ArmId, item: &Value, facts: &Facts, is_ours: impl Fn(&ArmId) -> bool) -> Result<bool, Query> {
    if id_at(item, "/managedBy").is_some_and(|maker| is_ours(&maker)) {
        return Ok(true);
    }
    let arm_type = id.arm_type();
    match (quirks::by_product(&arm_type), survey::api_version(&arm_type)) {
        (Some(ByProduct::NameStart(start)), _) => Ok(id.name().to_lowercase().starts_with(&start.to_lowercase())),
        (Some(ByProduct::MakerAt(pointers)), Some(api_version)) => {
            let body = read(facts, Query::get(id, api_version))?;
            // One that has gone since the list was made has gone with its maker.
            Ok(body.is_none_or(|body| pointers.iter().filter_map(|at| id_at(body, at)).any(|maker| is_ours(&maker))))
        }
        _ => Ok(false),
    }
}
