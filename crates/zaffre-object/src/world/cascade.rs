//! Which objects go with their owner. An owner that lets its resource stay takes nothing with it.

use std::sync::Arc;

use zaffre_capi::aks;
use zaffre_model::Policy;

use super::{DEEPEST, World};
use crate::{Annotations, Key, Record, Tie};

/// What an object's owner has to do with its deletion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cascade {
    /// Nothing: it was asked for, or the object is not being deleted.
    Unrelated,
    /// It may be only the effect of this owner's deletion, whose end is not known yet.
    Awaits(Key),
    /// The owner has gone and left its reference, so the object was asked to go only if the owner's resource went.
    Stranded,
}

impl World {
    /// The owner's object, its owner's, and so on.
    pub fn owners_of<'a>(&'a self, record: &'a Record) -> impl Iterator<Item = &'a Arc<Record>> {
        let owner = |record: &Record| self.get(record.owner()?);
        std::iter::successors(owner(record), move |next| owner(next)).take(DEEPEST)
    }

    /// The policy that holds once a pause has ended; none if it is in doubt.
    fn lasting_policy(&self, record: &Record) -> Option<Policy> {
        let controls = if record.is_paused {
            let mut object = record.object();
            aks::resume(&mut object);
            self.controls_by(record, &Annotations::of(&object))
        } else {
            self.controls(record)
        };
        controls.ok().map(|controls| controls.rules.policy)
    }

    /// The other objects that would take this one's resource over.
    fn sharers<'a>(&'a self, record: &'a Record) -> impl Iterator<Item = &'a Arc<Record>> {
        let all = self.id_of(&record.key).into_iter().flat_map(|id| self.at(id));
        let is_another = |other: &&Arc<Record>| other.key != record.key && other.part().is_none();
        all.filter(is_another).filter(|other| self.lasting_policy(other) != Some(Policy::Skip))
    }

    /// Whether deleting the object would aim at its resource: no policy keeps that, and nobody would take it over.
    pub fn would_delete(&self, record: &Record) -> bool {
        self.lasting_policy(record).is_none_or(|policy| policy == Policy::Manage)
            && self.sharers(record).next().is_none()
    }

    /// Whether Kubernetes should know the object as the owner of those below it, and so delete them with it.
    ///
    /// A foreground deletion reaches them first, so it should not if its resource would stay. But `clusterctl move`
    /// follows the same references.
    pub fn is_owner_in_kubernetes(&self, owner: &Record) -> bool {
        self.would_delete(owner) || owner.moves_hierarchy || self.owners_of(owner).any(|above| above.moves_hierarchy)
    }

    /// Whether the object would go once its owner's resource has.
    pub fn follows_its_owner(&self, record: &Record) -> bool {
        let Some((placement, owner)) = record.placement.as_ref().zip(self.owners_of(record).next()) else {
            return false;
        };
        let is_orphaned = matches!(&placement.tie, Tie::Cut(uid) if *uid == owner.uid)
            || owner.deletion.as_ref().is_some_and(|deletion| deletion.is_orphaning);
        !is_orphaned && !placement.has_other_owner
    }

    /// Whether an owner above the object is being deleted with its resource, and takes the object along.
    pub fn is_taken_along(&self, record: &Record) -> bool {
        let mut below = record;
        for owner in self.owners_of(record) {
            if !self.follows_its_owner(below) {
                return false;
            }
            if self.deleted(&owner.key).is_some() {
                let is_last =
                    self.sharers(owner).all(|other| self.is_leaving(other) && self.leaves_before(other, owner));
                if is_last && self.lasting_policy(owner) == Some(Policy::Manage) {
                    return true;
                }
            }
            below = owner;
        }
        false
    }

    /// Whether the part of an AKS cluster that embeds the object is being deleted, and will delete it.
    pub(super) fn goes_with_its_holder(&self, record: &Record) -> bool {
        let holder = record.holder.as_deref().and_then(|holder| self.get(holder)).filter(|holder| !holder.has_left());
        holder.is_some_and(|holder| {
            self.deleted(&holder.key).is_some() && !holder.deletion.as_ref().is_some_and(|own| own.is_orphaning)
        })
    }

    /// Whether the object or its Namespace is being deleted.
    pub(super) fn is_leaving(&self, record: &Record) -> bool {
        self.deleted(&record.key).is_some()
            || self.namespace(&record.key.namespace).is_some_and(|own| own.deleted.is_some())
    }

    /// Orders two objects of one resource that both go. Where they go at once, one that keeps the resource is the last,
    /// and one that is rescued always is.
    pub(super) fn leaves_before(&self, one: &Record, other: &Record) -> bool {
        let turn = |record: &Record| {
            let deleted = self.deleted(&record.key);
            let keeps = self.lasting_policy(record) != Some(Policy::Manage);
            (self.is_rescued(record), deleted.is_none(), deleted, keeps, record.key.clone())
        };
        turn(one) < turn(other)
    }

    /// Whether its deletion was held up and it was then set to keep its resource, which is a change of mind about the whole.
    pub fn is_rescued(&self, record: &Record) -> bool {
        record.deletion.as_ref().is_some_and(|deletion| deletion.was_held) && !record.has_left() && self.keeps(record)
    }

    fn keeps(&self, record: &Record) -> bool {
        self.lasting_policy(record).is_some_and(|policy| policy != Policy::Manage)
    }

    /// Whether Kubernetes will delete the object by its references, once an owner that takes it along has gone.
    pub fn is_collected(&self, record: &Record) -> bool {
        let mut chain = [record].into_iter().chain(self.owners_of(record).map(Arc::as_ref));
        let end = chain
            .find(|link| !matches!(link.tie(), Tie::Reference(_)) || link.key != record.key && link.face.is_deleting);
        self.is_taken_along(record) && end.is_some_and(|end| end.key != record.key && end.face.is_deleting)
    }

    /// What the owner has to do with the deletion of this object.
    pub fn cascade(&self, record: &Record) -> Cascade {
        self.cascade_within(record, DEEPEST)
    }

    fn cascade_within(&self, record: &Record, depth: usize) -> Cascade {
        let (Some(own), Tie::Reference(uid), 1..) = (&record.deletion, record.tie(), depth) else {
            return Cascade::Unrelated;
        };
        let owner = self.owners_of(record).next().filter(|owner| owner.uid == *uid && !owner.has_left());
        let Some(owner) = owner else { return Cascade::Stranded };
        let Some(theirs) = owner.deletion.as_ref().filter(|theirs| !theirs.is_refused || self.keeps(owner)) else {
            return Cascade::Unrelated;
        };
        // The references of release 0.1.0 do not block, so Kubernetes ends a foreground deletion before it can be seen.
        let may_have_been =
            self.keeps(owner) && record.placement.as_ref().is_some_and(|placement| !placement.blocks_owner);
        let is_swept = (theirs.is_in_foreground || may_have_been) && own.since >= theirs.since;
        if is_swept || self.is_rescued(owner) || self.cascade_within(owner, depth - 1) != Cascade::Unrelated {
            return Cascade::Awaits(owner.key.clone());
        }
        Cascade::Unrelated
    }
}
