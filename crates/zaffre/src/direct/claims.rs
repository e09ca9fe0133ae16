//! Every claim that a command knows of: those of the files, of their base, and of a cluster's objects.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use serde_json::Value;
use zaffre_model::ArmId;
use zaffre_object::gate::{Circumstances, Gate, Oversight, gate};
use zaffre_object::{ANY_SUBSCRIPTION, Annotations, Defaults, Meta, Namespace, Record, Scope, Vicinity, World, guard};
use zaffre_plan::{ObjectRecipe, compare, is_shown_in_a_child};

use super::azure::Azure;
use super::work::{Task, Work};
use crate::offline::Provision;

pub struct Claims {
    pub(super) world: World,
    /// Of the objects whose ids name none yet.
    subscription: String,
    /// When the command began, which is when its deletions count as asked for.
    pub(super) since: Timestamp,
    /// What the guard has let go with a group. A by-product among it no longer names its maker once that has gone.
    weighed: Mutex<HashSet<ArmId>>,
}

impl Claims {
    pub(super) fn new(azure: &Azure, defaults: &Defaults) -> Self {
        // Each subscription was admitted when the files were read, or by the operator.
        let subscription = Some(azure.subscription().to_owned());
        let world =
            World::new(defaults.clone(), Scope { operator: None, allows_other_subscriptions: true, subscription });
        Self {
            world,
            subscription: azure.subscription().to_owned(),
            since: Timestamp::now(),
            weighed: Mutex::default(),
        }
    }

    /// Those of objects that stay.
    pub fn of(azure: &Azure, work: &Work) -> Self {
        let mut claims = Self::new(azure, &work.defaults);
        claims.add(work);
        claims
    }

    /// Those of objects that all go, but for those which the gate leaves alone.
    pub fn of_deleting(azure: &Azure, work: &Work) -> Self {
        let mut claims = Self::of(azure, work);
        for task in work.tasks.iter().filter(|task| task.left_since.is_none()) {
            claims.delete(&task.record);
            claims.world.tell_oversight(&task.record.key, task.oversight);
        }
        claims
    }

    pub(super) fn add(&mut self, work: &Work) {
        work.namespaces.iter().for_each(|namespace| self.add_namespace(&namespace.object));
        for Task { record, ids, oversight, .. } in &work.tasks {
            self.world.put(record.clone());
            self.world.tell_ids(&record.key, ids.clone());
            // A Cluster shelters its objects only when it goes too.
            self.world.tell_oversight(&record.key, Oversight { is_sheltered: false, ..*oversight });
        }
    }

    pub(super) fn add_namespace(&mut self, object: &Value) {
        let meta = Meta::of(object);
        self.world.set_namespace(
            meta.name(),
            Some(Namespace { annotations: Annotations::of(object), deleted: meta.deleted() }),
        );
    }

    pub(super) fn delete(&mut self, record: &Record) {
        self.world.tell_deleted(&record.key, self.since);
    }

    pub(super) fn weighed(&self) -> MutexGuard<'_, HashSet<ArmId>> {
        self.weighed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_going(&self, record: &Record) -> bool {
        self.world.deleted(&record.key).is_some()
    }

    pub(super) fn gate(&self, record: &Record, now: Timestamp) -> Gate {
        let (deleted, oversight) = (self.world.deleted(&record.key), Ok(self.world.oversight(record)));
        gate(
            record,
            Circumstances { deleted, is_crd_going: false, oversight, controls: self.world.controls(record), now },
        )
    }

    /// Tells a recipe which of its resource's children have objects of their own, where that bears on its writes.
    pub(super) fn spare_children(&self, record: &Arc<Record>, recipe: &mut ObjectRecipe) {
        let id = recipe.preview().id.clone();
        if compare::lists_children(&id) || is_shown_in_a_child(&id) {
            recipe.spare(guard::spared_children(&id, &self.vicinity(record, &id)));
        }
    }

    pub(super) fn vicinity(&self, record: &Arc<Record>, id: &ArmId) -> Vicinity {
        self.world.vicinity(record, id, &|other| Some(self.subscription_of(other)))
    }

    /// What the recipes of a task are made from, once the other objects are taken into account.
    pub(super) fn place(&self, task: &Task, provision: &Provision) -> Provision {
        let subscription_of = |other: &Record| Some(self.subscription_of(other));
        let of_cluster = || self.world.neighbours(&task.record, &task.controls, task.is_live, &subscription_of);
        let neighbours = provision.node.is_none().then(of_cluster).unwrap_or_default();
        Provision { neighbours, is_remembered: task.is_live, ..provision.clone() }
    }

    fn subscription_of(&self, record: &Record) -> String {
        let named = self.world.id_of(&record.key).and_then(ArmId::subscription);
        named.filter(|named| *named != ANY_SUBSCRIPTION).unwrap_or(&self.subscription).to_owned()
    }
}
