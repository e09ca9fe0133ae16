//! The objects of a resource: finding them, and waking them when another's claim changes.

use std::sync::Arc;

use zaffre_arm::Priority;
use zaffre_model::ArmId;
use zaffre_object::turn::Wish;
use zaffre_object::{Key, Record, Tie, World};

use super::{Link, State, Store};

impl Store {
    /// Looks at all objects and their claims, under the store's lock.
    pub fn world<T>(&self, look: impl FnOnce(&World) -> T) -> T {
        look(&self.state().world)
    }

    /// Tells the index of claims what a command knows of its objects beyond what those show. It wakes no object.
    pub fn tell(&self, change: impl FnOnce(&mut World)) {
        change(&mut self.state().world);
    }

    /// The objects that have the resources under this one.
    pub(crate) fn descendants(&self, id: &ArmId) -> Vec<Arc<Record>> {
        self.world(|world| world.under(id).filter(|record| record.held_id().is_some()).cloned().collect())
    }

    /// The objects that have the resources which this one lies in.
    pub(crate) fn ancestors(&self, id: &ArmId) -> Vec<Arc<Record>> {
        self.world(|world| world.over(id).filter(|record| record.held_id().is_some()).cloned().collect())
    }

    /// Notes the name that an object's ConfigMap gives.
    pub(crate) fn tell_name(&self, key: &Key, name: &str) {
        let state = &mut *self.state();
        let changed = state.world.tell_name(key, name);
        self.wake_for_claims(state, key, &changed);
    }

    /// What an object that writes has last asked of its resource.
    pub(crate) fn wish_of(&self, key: &Key) -> Option<Wish> {
        self.state().objects.get(key)?.wish.clone()
    }

    /// The object that writes a resource in place of this one, as the last pass over this one has found.
    pub(crate) fn writer_of(&self, key: &Key) -> Option<Key> {
        self.state().links.writer_of(key).cloned()
    }

    /// Notes what an object asks of its resource or, with none, that it does not write it.
    pub(crate) fn set_wish(&self, key: &Key, wish: Option<Wish>) {
        let state = &mut *self.state();
        if let Some(entry) = state.objects.get_mut(key).filter(|entry| entry.wish != wish) {
            let writes = wish.is_some();
            entry.wish = wish;
            self.wake_dependants(state, &Link::Writer(key.clone()));
            // Another object may have taken the turn while this one stood aside, and must now give it back.
            let others = state.world.id_of(key).filter(|_| writes).into_iter().flat_map(|id| state.world.at(id));
            for other in others.filter(|other| other.key != *key && state.objects[&other.key].wish.is_some()) {
                self.queue.add(&other.key, Priority::Change);
            }
        }
    }

    /// Has every object checked whose resource has gone with `id`, or has changed hands with it.
    pub(crate) fn recheck_claims(&self, by: &Key, id: &ArmId) {
        let world = &self.state().world;
        for record in
            world.at(id).chain(world.under(id)).filter(|record| record.key != *by && !world.is_collected(record))
        {
            self.queue.add(&record.key, Priority::Change);
        }
    }

    /// Has the objects of ASO's kinds checked that name this resource.
    pub(crate) fn recheck_objects_of(&self, id: &ArmId) {
        for record in self.state().world.at(id).filter(|record| record.part().is_none()) {
            self.queue.add(&record.key, Priority::Recheck);
        }
    }

    /// Has every object checked that still shows a resource in `id`, which `by` has found missing.
    pub(crate) fn recheck_contents(&self, by: &Key, id: &ArmId) {
        let world = &self.state().world;
        for record in world.under(id).filter(|record| record.face.exists && record.is_ready && record.key != *by) {
            self.queue.add(&record.key, Priority::Change);
        }
    }

    /// Wakes the objects that `owner` owns and whose references to it should come or go; if `is_deep`, further down too.
    pub(crate) fn wake_mistied(&self, owner: &Arc<Record>, is_deep: bool) {
        let world = &self.state().world;
        let mut open = vec![owner];
        while let Some(above) = open.pop() {
            let mut children =
                world.owned_by(&above.key).filter(|child| child.has_finalizer && child.key != owner.key).peekable();
            let should_be_tied = children.peek().is_some() && world.is_owner_in_kubernetes(above);
            for child in children {
                // One that is not Ready may be unable to follow, and would be woken for nothing on every pass.
                if matches!(child.tie(), Tie::Reference(_)) != should_be_tied && (child.is_ready || is_deep) {
                    self.queue.add(&child.key, Priority::Recheck);
                }
                open.extend(is_deep.then_some(child));
            }
        }
    }

    /// The claims of `by` on these ids have changed, which concerns the others there and the deletions above.
    pub(super) fn wake_for_claims(&self, state: &State, by: &Key, ids: &[ArmId]) {
        let is_of_one_resource = !by.kind.is_cluster_api();
        for id in ids {
            for other in state.world.at(id).filter(|other| other.key != *by) {
                if other.face.is_deleting {
                    self.wake_if_deleting(state, &other.key);
                } else if other.part().is_none() && (is_of_one_resource || !other.is_ready) {
                    self.queue.add(&other.key, if other.is_ready { Priority::Recheck } else { Priority::Change });
                }
            }
            for above in state.world.over(id).filter(|above| is_of_one_resource || above.part().is_none()) {
                self.wake_if_deleting(state, &above.key);
            }
        }
    }

    /// Notes the id that an object's resource will have.
    pub(crate) fn plan_id(&self, key: &Key, id: &ArmId) {
        let mut state = self.state();
        let Some(entry) = state.objects.get_mut(key).filter(|entry| !entry.record.face.exists) else { return };
        if entry.planned_id.replace(id.clone()).as_ref() != Some(id) {
            self.wake_waiting(&state, &Link::Object(key.clone()));
        }
    }

    /// The id that `target` will have, if it waits for `referrer` in turn, so that waiting for it would never end.
    pub(crate) fn id_within_cycle(&self, referrer: &Key, target: &Key) -> Option<ArmId> {
        let state = self.state();
        let is_missing = |key: &Key| state.objects.get(key).is_some_and(|entry| !entry.record.face.exists);
        let planned = state.objects.get(target).filter(|_| is_missing(target))?.planned_id.clone();
        planned.filter(|_| state.links.leads(target, referrer, is_missing))
    }
}
