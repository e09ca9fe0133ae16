//! Several objects, one resource: the first writes, and the others follow it or are its duplicates.

use std::sync::Arc;

use json_patch::merge;
use serde_json::json;
use zaffre_capi::zone::ZONE_TYPE;
use zaffre_model::{ArmId, Digest, Lead, Memory, Pace, Policy, Problem, Reason};
use zaffre_plan::LINK_TYPE;
use zaffre_plan::import::survey;
use zaffre_plan::{Dependency, dependencies};

use crate::{Claim, Record, memory};

/// What the last pass over an object that writes has asked of its resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wish {
    /// The same for all objects that ask the same.
    pub digest: Digest,
    /// Azure was found or made to match.
    pub is_met: bool,
}

/// Orders the objects of one resource. One that has created or adopted it outranks one that has not.
pub fn rank(record: &Record) -> impl Ord + use<> {
    (!record.face.is_being_removed, !record.is_creator, !record.has_intent, record.created, record.key.clone())
}

/// The object that writes the resource in place of `own`. One whose deletion is held up has given up its turn.
pub fn writer<'a>(own: &Record, others: &'a [Claim]) -> Option<&'a Arc<Record>> {
    let holds = |other: &&Arc<Record>| {
        // One that waits for something cannot be rendered, so only its spec can tell that nothing is taken from it.
        let stands_aside = other.shown_reason().is_some_and(Reason::awaits_an_object)
            && (own.key.namespace == other.key.namespace || !has_inputs(own))
            && has_equal_spec(own, other);
        other.has_intent
            && other.has_finalizer
            && !stands_aside
            && (!other.face.is_deleting || other.face.is_being_removed)
    };
    let holders = others.iter().filter(|claim| !claim.is_use()).map(|claim| &claim.record).filter(holds);
    holders.min_by_key(|other| rank(other)).filter(|other| rank(other) < rank(own))
}

/// The cluster, machine or pool that has the resource `id` of `own`, which then only reads it.
///
/// A cluster never writes a zone or a link that exists, and sets only its own tags on a group, so it leaves those to others.
pub fn holder<'a>(own: &Record, id: &ArmId, others: &'a [Claim]) -> Option<&'a Claim> {
    let is_open = survey::is_group(id) || [ZONE_TYPE, LINK_TYPE].iter().any(|arm_type| id.is_of_type(arm_type));
    let holds = |claim: &&Claim| claim.record.holds(id) && claim.policy() != Some(Policy::Skip);
    others.iter().find(holds).filter(|_| own.part().is_none() && !own.is_creator && !is_open)
}

/// What a `holder` leaves to an object of its resource: that is Ready for as long as it asks for nothing else.
pub fn lead_of_holder(holder: &Record) -> Lead {
    let message = format!(
        "{} has the resource, and Azure shows it otherwise than this spec. Change it through that object, set this \
         object's reconcile policy to skip, or delete this object, which leaves Azure alone",
        holder.key
    );
    Lead {
        leftovers: Some(Vec::new()),
        pending: Problem { pace: Pace::Normal, ..Problem::error(Reason::DuplicateResource, message) },
    }
}

/// Whether the body depends on Secrets or ConfigMaps, which can change while the spec does not, and differ between namespaces.
fn has_inputs(record: &Record) -> bool {
    let is_input = |dependency: &Dependency| matches!(dependency, Dependency::Secret(_) | Dependency::ConfigMap(_));
    dependencies(&record.subject(&record.object())).iter().any(is_input)
}

fn has_equal_spec(one: &Record, other: &Record) -> bool {
    let body = |record: &Record| {
        let mut spec = record.object()["spec"].take();
        merge(&mut spec, &json!({ "owner": null, "azureName": null, "operatorSpec": null }));
        spec
    };
    std::ptr::eq(one.version, other.version) && body(one) == body(other)
}

/// What `writer` leaves to `own`, which wishes for `wanted` and would store it as the digest `stored`.
///
/// The writer's wish is not known from a restart until it has been rendered, which it may not be for a long time.
pub fn lead(own: &Record, (wanted, stored): (&Digest, &Digest), writer: &Record, wish: Option<&Wish>) -> Lead {
    let other = &writer.key;
    let waiting = |message: String| Problem { pace: Pace::Normal, ..Problem::info(Reason::Reconciling, message) };
    let unmet = |pending| Lead { leftovers: None, pending };
    if writer.face.is_deleting {
        return unmet(waiting(format!("Waiting for {other}, which names the same resource, to be deleted")));
    }
    let theirs = memory::of(&writer.object());
    let has_stored =
        |memory: &Memory| memory.intent.as_ref().is_some_and(|intent| intent.fingerprint.digest == *stored);
    let is_as_when_ready = || own.is_ready && (!has_inputs(own) || has_stored(&memory::of(&own.object())));
    let is_equal = match wish {
        Some(wish) => wish.digest == *wanted,
        None => is_as_when_ready() || has_stored(&theirs),
    };
    // Secrets of two namespaces give two stored digests even if they hold the same.
    let may_turn_out_equal =
        wish.is_none() && writer.is_ready && own.shown_reason() != Some(&Reason::DuplicateResource);
    if !is_equal && !may_turn_out_equal {
        return unmet(duplicate(other));
    }
    let pending = match writer.shown_reason().filter(|reason| **reason != Reason::Reconciling) {
        Some(reason) => {
            let message = format!("{other} writes the resource for both objects, and shows {reason}");
            Problem::warning(reason.clone(), message, Pace::Normal)
        }
        None => waiting(format!("Waiting for {other}, which writes the resource for both objects")),
    };
    let is_met = is_equal && wish.map_or(theirs.outcome.confirmed.is_some(), |wish| wish.is_met);
    Lead { leftovers: is_met.then_some(theirs.outcome.leftovers), pending }
}

/// The problem of an object that asks something else of a resource than `writer` does.
pub fn duplicate(writer: &impl std::fmt::Display) -> Problem {
    let message = format!(
        "{writer} manages the resource already, with another spec. Make the two specs equal, set this object's \
         reconcile policy to skip, or delete this object, which leaves Azure alone"
    );
    Problem::error(Reason::DuplicateResource, message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::*;

    #[test]
    fn the_oldest_that_holds_the_resource_writes() {
        let other = || group().of_namespace("b");
        let later = |object: Object| object.meta(&json!({ "creationTimestamp": at(5) }));
        let condition =
            json!({ "type": "Ready", "status": "False", "reason": "WaitingForOwner", "observedGeneration": 1 });
        let waiting = json!({ "status": { "conditions": [condition] } });
        let rows = [
            (later(group()), other().made(), true),
            (group(), later(other().made()), true),
            (later(group().made()), other().made(), true),
            (group().made(), later(other().made()), false),
            (later(group()), other(), false),
            (later(group()), other().made().with(&waiting), false),
            (later(group()).with(&json!({ "spec": { "location": "x" } })), other().made().with(&waiting), true),
            (later(group()), other().skipped().made(), false),
            (later(group()), other().made().deleted(), false),
        ];
        for (row, (own, other, is_led)) in rows.into_iter().enumerate() {
            let (record, id) = (own.record(), own.id.clone());
            let others = scene([own, other]).world().claims_on(&record, &id, &subscription_of);
            assert_eq!(writer(&record, &others).is_some(), is_led, "row {row}");
        }
    }

    #[test]
    fn an_equal_object_follows_and_another_is_a_duplicate() {
        let [mine, theirs] = ["mine", "theirs"].map(|wish| Digest::of(&wish.into()));
        let (own, writer) = (group().record(), group().of_namespace("b").made().record());
        let rows = [
            (&mine, true, true, Reason::Reconciling),
            (&mine, false, false, Reason::Reconciling),
            (&theirs, true, false, Reason::DuplicateResource),
        ];
        for (digest, is_met, may_settle, reason) in rows {
            let lead = lead(&own, (&mine, &mine), &writer, Some(&Wish { digest: digest.clone(), is_met }));
            assert_eq!((lead.leftovers.is_some(), lead.pending.reason), (may_settle, reason));
        }
    }
}
