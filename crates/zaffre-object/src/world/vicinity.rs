//! The claims on, below and above one resource, as they stand at one moment.

use std::sync::Arc;

use jiff::Timestamp;
use zaffre_capi::zone::ZONE_TYPE;
use zaffre_model::{ArmId, Policy, Problem, Reason};

use super::{ANY_SUBSCRIPTION, Cascade, Entry, World, in_subscription};
use crate::released::Released;
use crate::{Controls, Record};

/// One object's claim on a resource, or its use of it.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
pub struct Claim {
    /// The object.
    pub record: Arc<Record>,
    /// The resource.
    pub id: ArmId,
    /// None if a policy is in doubt.
    pub controls: Option<Controls>,
    /// When the deletion of the object or of its Namespace was asked for.
    pub deleted: Option<Timestamp>,
    /// The object, its Namespace, or an owner that takes it along, is being deleted.
    pub is_departing: bool,
    /// Its deletion was held up, and it has then been set to keep its resource.
    pub is_rescued: bool,
    /// It is paused or managed elsewhere.
    pub is_left_alone: bool,
    /// It is on the same resource as the object in question, and goes before that.
    pub leaves_first: bool,
    /// The VNets that it relies on, if it is a cluster and the resource is its zone. The links to those serve it.
    pub vnets: Vec<ArmId>,
}

impl Claim {
    /// The policy; none if it is in doubt.
    pub fn policy(&self) -> Option<Policy> {
        self.controls.as_ref().map(|controls| controls.rules.policy)
    }

    /// Whether it makes nobody a duplicate and takes nothing over, as that of a skipped object or a cluster.
    pub fn is_use(&self) -> bool {
        self.policy() == Some(Policy::Skip) || self.record.part().is_some()
    }
}

/// All that other objects have to do with one object's resource.
#[derive(Clone, Debug)]
pub struct Vicinity {
    /// The other claims on the resource.
    pub on: Vec<Claim>,
    /// The claims on what lies in it, by id.
    pub below: Vec<Claim>,
    /// The claims on what it lies in.
    pub above: Vec<Claim>,
    /// What is noted as left below it.
    pub released: Released,
    /// What the object's owner has to do with its deletion.
    pub cascade: Cascade,
    /// Why the object's stored id is not to be trusted.
    pub disagreement: Option<Problem>,
}

/// The subscription of an object's credential; none if it has no credential.
pub(super) type SubscriptionOf<'a> = &'a dyn Fn(&Record) -> Option<String>;

impl World {
    /// The claims on `id` but that of `own`.
    pub fn claims_on(&self, own: &Record, id: &ArmId, subscription_of: SubscriptionOf) -> Vec<Claim> {
        let mut claims = self.claims(own, id, false, subscription_of);
        for claim in &mut claims {
            claim.leaves_first = self.is_leaving(&claim.record) && self.leaves_before(&claim.record, own);
        }
        claims
    }

    /// All that others have to do with `id`, which is a resource of `own`.
    pub fn vicinity(&self, own: &Record, id: &ArmId, subscription_of: SubscriptionOf) -> Vicinity {
        let on = self.claims_on(own, id, subscription_of);
        let mut below = self.claims(own, id, true, subscription_of);
        below.sort_by(|one, other| (&one.id, &one.record.key).cmp(&(&other.id, &other.record.key)));
        let mut released = Released::of(&own.object());
        for claim in on.iter().filter(|claim| claim.leaves_first && claim.record.has_notes) {
            released.inherit(&Released::of(&claim.record.object()));
        }
        Vicinity {
            above: id.ancestors().flat_map(|ancestor| self.claims(own, &ancestor, false, subscription_of)).collect(),
            on,
            below,
            released,
            cascade: self.cascade(own),
            disagreement: self.disagreement(own),
        }
    }

    pub(super) fn claims(
        &self,
        own: &Record,
        id: &ArmId,
        is_under: bool,
        subscription_of: SubscriptionOf,
    ) -> Vec<Claim> {
        let others = self.candidates(id, is_under).filter(|(entry, _)| entry.record.key != own.key);
        let counted =
            others.filter_map(|(entry, claimed)| Some((entry, self.admitted(entry, claimed, subscription_of)?)));
        let near = counted.filter(|(_, claimed)| claimed == id || claimed.lies_under(id));
        near.map(|(entry, claimed)| self.claim(entry, claimed)).collect()
    }

    /// The id, if the object has a credential for it. Otherwise any tenant could hold up any other.
    fn admitted(&self, entry: &Entry, id: &ArmId, subscription_of: SubscriptionOf) -> Option<ArmId> {
        let record = &entry.record;
        if entry.told_ids().contains(id) {
            return Some(id.clone());
        }
        // A part of a cluster gets its finalizer once it has signed in.
        if record.part().is_some() {
            return record.has_finalizer.then(|| id.clone());
        }
        match (id.subscription(), subscription_of(record)) {
            (Some(ANY_SUBSCRIPTION), own) => in_subscription(id, &own?),
            // It had a credential when it saw the resource, and a Secret that has gone must not cost it that.
            (_, None) => record.held_id().cloned(),
            (Some(named), Some(own)) if !named.eq_ignore_ascii_case(&own) && !self.scope.allows_other_subscriptions => {
                None
            }
            _ => Some(id.clone()),
        }
    }

    fn claim(&self, entry: &Entry, id: ArmId) -> Claim {
        let record = &entry.record;
        let oversight = self.oversight(record);
        let is_anothers = self.scope.operator.as_ref().is_some_and(|own| record.other_operator(own).is_some())
            || record.membership.as_ref().is_some_and(|membership| membership.is_externally_managed);
        let is_paused = record.is_paused || record.shown_reason() == Some(&Reason::Paused);
        let is_linked = |own: &&ArmId| id.is_of_type(ZONE_TYPE) && own.is_of_type("Microsoft.Network/virtualNetworks");
        Claim {
            vnets: entry.ids().filter(is_linked).cloned().collect(),
            id,
            controls: self.controls(record).ok(),
            deleted: entry.deleted().or_else(|| self.namespace(&record.key.namespace)?.deleted),
            is_departing: self.is_leaving(record) || self.is_taken_along(record) || self.goes_with_its_holder(record),
            is_rescued: self.is_rescued(record),
            is_left_alone: is_paused || is_anothers || oversight.is_paused || oversight.is_managed_elsewhere,
            leaves_first: false,
            record: record.clone(),
        }
    }
}
