//! All objects that are known, with one index of the resources that they claim or use.
//!
//! An object claims a resource from the moment that its id can be worked out from specs, whatever it waits for. Until a
//! credential has been asked, a group's subscription is not known, and [`ANY_SUBSCRIPTION`] stands in its id.

mod agreement;
mod cascade;
mod namesakes;
mod neighbours;
#[cfg(test)]
mod tests;
mod vicinity;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::sync::Arc;

use jiff::Timestamp;
use zaffre_capi::contract::Part;
use zaffre_catalog::quirks;
use zaffre_model::{ArmId, Policy, Problem};
use zaffre_plan::Above;

pub use self::agreement::id_changed;
pub use self::cascade::Cascade;
pub use self::vicinity::{Claim, Vicinity};
use crate::gate::Oversight;
use crate::{Annotations, Controls, Defaults, Key, Record, member_policy};

/// Stands in an id for the subscription of the object's credential.
pub const ANY_SUBSCRIPTION: &str = "*";
/// No chain of owners is longer, unless it is a ring.
const DEEPEST: usize = 32;

/// What a Namespace says of its objects.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Namespace {
    /// Their default policies.
    pub annotations: Annotations,
    /// When Kubernetes was asked to delete it, with all of them.
    pub deleted: Option<Timestamp>,
}

/// How far an installation reaches.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The operator's own namespace, if that is known.
    pub operator: Option<String>,
    /// Whether a resource may lie outside its credential's subscription.
    pub allows_other_subscriptions: bool,
    /// The subscription of the clusters whose specs name none.
    pub subscription: Option<String>,
}

struct Entry {
    record: Arc<Record>,
    /// The id that follows from the spec, while the object holds none. For a part of a cluster, all its ids.
    worked_out: Box<[ArmId]>,
    told: Option<Box<Told>>,
}

/// What a caller knows of an object, and the object does not show.
#[derive(Default)]
struct Told {
    name: Option<Box<str>>,
    ids: Vec<ArmId>,
    deleted: Option<Timestamp>,
    oversight: Oversight,
}

impl Entry {
    fn told_ids(&self) -> &[ArmId] {
        self.told.as_ref().map_or(&[], |told| &told.ids)
    }

    /// The id of an object of one resource.
    fn id(&self) -> Option<&ArmId> {
        let record = &self.record;
        let id = record.held_id().or(self.told_ids().first()).or(self.worked_out.first()).or(record.face.id.as_ref());
        id.filter(|_| !record.key.kind.is_cluster_api())
    }

    fn ids(&self) -> impl Iterator<Item = &ArmId> {
        let is_many = self.record.key.kind.is_cluster_api();
        let parts = self.worked_out.iter().chain(self.told_ids()).filter(move |_| is_many);
        self.id().into_iter().chain(parts).filter(|_| !self.record.has_left())
    }

    /// The id under which what the object owns lies.
    fn child_scope(&self) -> Option<&ArmId> {
        let stands_for_subscription =
            |id: &&ArmId| id.subscription().is_none() && quirks::mechanisms(&id.arm_type()).subscription.is_some();
        self.record.face.child_scope.as_ref().or_else(|| self.id().filter(|id| !stands_for_subscription(id)))
    }

    fn deleted(&self) -> Option<Timestamp> {
        self.record.deletion.as_ref().map(|deletion| deletion.since).or_else(|| self.told.as_ref()?.deleted)
    }
}

/// The objects of a cluster, of files, or of both.
#[derive(Default)]
pub struct World {
    defaults: Defaults,
    scope: Scope,
    entries: HashMap<Key, Entry>,
    namespaces: HashMap<Arc<str>, Namespace>,
    /// By folded id, so that what lies under a resource is a range.
    by_id: BTreeMap<Box<str>, Vec<Key>>,
    /// The objects whose specs name each owner, which need not exist.
    owned: HashMap<Key, BTreeSet<Key>>,
    /// The objects whose names in Azure are in ConfigMaps, and not pinned yet.
    unnamed: BTreeSet<Key>,
}

/// The same id in another subscription.
fn in_subscription(id: &ArmId, subscription: &str) -> Option<ArmId> {
    let rest = id.as_str().splitn(4, '/').nth(3).filter(|_| id.subscription().is_some())?;
    format!("/subscriptions/{subscription}/{rest}").parse().ok()
}

/// Whether two versions of an object of one resource give the same claim, as they do after most changes of a status.
fn claims_the_same(one: &Record, other: &Record) -> bool {
    fn grounds(record: &Record) -> Option<impl PartialEq> {
        let (placement, face) = (record.placement.as_ref()?, &record.face);
        let ids = [record.held_id(), face.id.as_ref(), face.child_scope.as_ref()];
        Some((&placement.site, &placement.arm_type, ids, record.has_left()))
    }
    grounds(one).is_some_and(|own| Some(own) == grounds(other))
}

impl World {
    /// A world with no objects.
    pub fn new(defaults: Defaults, scope: Scope) -> Self {
        Self { defaults, scope, ..Self::default() }
    }

    /// One object.
    pub fn get(&self, key: &Key) -> Option<&Arc<Record>> {
        self.entries.get(key).map(|entry| &entry.record)
    }

    /// The id of an object of one resource, as far as it is known.
    pub fn id_of(&self, key: &Key) -> Option<&ArmId> {
        self.entries.get(key)?.id()
    }

    /// The id that an object holds, or that rendering it has given.
    pub fn placed_id(&self, key: &Key) -> Option<&ArmId> {
        let entry = self.entries.get(key)?;
        entry.record.held_id().or(entry.told_ids().first())
    }

    /// The id under which what an object owns lies.
    pub fn child_scope_of(&self, key: &Key) -> Option<&ArmId> {
        self.entries.get(key)?.child_scope()
    }

    /// All that an object claims or uses.
    pub fn ids_of(&self, key: &Key) -> Vec<ArmId> {
        self.entries.get(key).into_iter().flat_map(Entry::ids).cloned().collect()
    }

    /// Takes in an object, and returns the ids on which some claim has begun or ended.
    pub fn put(&mut self, record: Arc<Record>) -> Vec<ArmId> {
        let key = record.key.clone();
        if let Some(entry) = self.entries.get_mut(&key).filter(|entry| claims_the_same(&entry.record, &record)) {
            entry.record = record;
            return Vec::new();
        }
        self.change(&key, |old| {
            let site = |record: &Record| record.placement.as_ref().map(|placement| placement.site.clone());
            let old = old.filter(|old| old.told.is_some() && site(&old.record) == site(&record));
            Some(Entry { told: old.and_then(|old| old.told), worked_out: Box::default(), record })
        })
    }

    /// Forgets an object, and returns the ids on which some claim has ended.
    pub fn remove(&mut self, key: &Key) -> Vec<ArmId> {
        self.change(key, |_| None)
    }

    /// The objects whose names must be read from ConfigMaps before their claims are known.
    pub fn unnamed(&self) -> impl Iterator<Item = &Arc<Record>> {
        self.unnamed.iter().filter_map(|key| self.get(key))
    }

    /// Notes the name that an object's ConfigMap gives, and returns the ids on which some claim has begun or ended.
    pub fn tell_name(&mut self, key: &Key, name: &str) -> Vec<ArmId> {
        self.tell(key, |told| told.name = Some(name.into()))
    }

    /// Notes the ids that rendering an object has given.
    pub fn tell_ids(&mut self, key: &Key, ids: Vec<ArmId>) {
        self.tell(key, |told| told.ids = ids);
    }

    /// Notes that a command deletes the object, or foresees that.
    pub fn tell_deleted(&mut self, key: &Key, when: Timestamp) {
        self.told(key).into_iter().for_each(|told| told.deleted = Some(when));
    }

    /// Notes what the objects over one say of it.
    pub fn tell_oversight(&mut self, key: &Key, oversight: Oversight) {
        self.told(key).into_iter().for_each(|told| told.oversight = oversight);
    }

    /// What is told of an object, for a change that bears on no claim.
    fn told(&mut self, key: &Key) -> Option<&mut Told> {
        Some(self.entries.get_mut(key)?.told.get_or_insert_default())
    }

    fn tell(&mut self, key: &Key, change: impl FnOnce(&mut Told)) -> Vec<ArmId> {
        self.change(key, |entry| {
            let mut entry = entry?;
            change(entry.told.get_or_insert_default());
            Some(entry)
        })
    }

    /// Replaces an entry, and works out anew the ids of all that hangs on it.
    fn change(&mut self, key: &Key, replace: impl FnOnce(Option<Entry>) -> Option<Entry>) -> Vec<ArmId> {
        let (mut changed, mut open) = (Vec::new(), Vec::new());
        self.reindex(key, replace, &mut changed, &mut open);
        // A ring of owners ends too, once its ids are longer than any that ARM takes.
        while let Some(key) = open.pop() {
            self.reindex(&key, |entry| entry, &mut changed, &mut open);
        }
        changed
    }

    fn reindex(
        &mut self,
        key: &Key,
        replace: impl FnOnce(Option<Entry>) -> Option<Entry>,
        changed: &mut Vec<ArmId>,
        open: &mut Vec<Key>,
    ) {
        let facts = |entry: Option<&Entry>| {
            let ids: BTreeSet<_> = entry.into_iter().flat_map(Entry::ids).cloned().collect();
            (ids, entry.and_then(|entry| entry.record.owner().cloned()), entry.and_then(Entry::child_scope).cloned())
        };
        let old = self.entries.remove(key);
        let (old_ids, old_owner, old_scope) = facts(old.as_ref());
        let new = replace(old).map(|entry| Entry { worked_out: self.work_out(&entry), ..entry });
        let (new_ids, new_owner, new_scope) = facts(new.as_ref());

        for id in old_ids.difference(&new_ids) {
            let keys = self.by_id.entry(id.folded().into()).or_default();
            keys.retain(|other| other != key);
            if keys.is_empty() {
                self.by_id.remove(id.folded());
            }
        }
        for id in new_ids.difference(&old_ids) {
            self.by_id.entry(id.folded().into()).or_insert_with(|| Vec::with_capacity(1)).push(key.clone());
        }
        changed.extend(old_ids.symmetric_difference(&new_ids).cloned());
        if old_owner != new_owner {
            if let Some(owner) = old_owner
                && self.owned.get_mut(&owner).is_some_and(|keys| keys.remove(key) && keys.is_empty())
            {
                self.owned.remove(&owner);
            }
            if let Some(owner) = new_owner {
                self.owned.entry(owner).or_default().insert(key.clone());
            }
        }
        if old_scope != new_scope {
            let holds_none = |child: &&Key| self.get(child).is_some_and(|child| child.held_id().is_none());
            open.extend(self.owned.get(key).into_iter().flatten().filter(holds_none).cloned());
        }
        let placement = new.as_ref().and_then(|entry| entry.record.placement.as_ref());
        if placement.is_some_and(|placement| placement.site.name.is_none()) {
            self.unnamed.insert(key.clone());
        } else {
            self.unnamed.remove(key);
        }
        self.entries.extend(new.map(|entry| (key.clone(), entry)));
    }

    fn work_out(&self, entry: &Entry) -> Box<[ArmId]> {
        let Some(parts) = &entry.record.parts else { return self.id_by_spec(entry).into_iter().collect() };
        let placed = |id: &ArmId| match id.subscription() {
            Some(ANY_SUBSCRIPTION) => in_subscription(id, self.scope.subscription.as_ref()?),
            _ => Some(id.clone()),
        };
        parts.all.iter().filter_map(placed).collect()
    }

    fn id_by_spec(&self, entry: &Entry) -> Option<ArmId> {
        let placement = entry.record.placement.as_ref().filter(|_| entry.record.held_id().is_none())?;
        let name = placement.site.name.as_ref().or_else(|| entry.told.as_ref()?.name.as_ref())?;
        if **name == *zaffre_model::KNOWN_LATER && placement.site.above == Above::Tenant {
            // An Entra object that has not been looked for yet claims nothing.
            return None;
        }
        ArmId::build(self.scope_of(&placement.site.above)?.as_ref(), &placement.arm_type, name).ok()
    }

    /// The id of what a resource lies under, which is none for the tenant; none at all if it is not known.
    #[expect(clippy::option_option, reason = "the tenant has no id")]
    fn scope_of(&self, above: &Above<Key>) -> Option<Option<ArmId>> {
        Some(match above {
            Above::Tenant => None,
            Above::Subscription => ArmId::of_subscription(ANY_SUBSCRIPTION).ok(),
            Above::Id(id) => Some(id.clone()),
            Above::Object(owner) => Some(self.entries.get(owner)?.child_scope()?.clone()),
        })
    }

    /// The entries at exactly this folded id, or else under it, each with the id that it has there.
    fn filed(&self, mut start: String, is_under: bool) -> impl Iterator<Item = (&Entry, &ArmId)> + use<'_> {
        start.extend(is_under.then_some('/'));
        let onward = self.by_id.range::<str, _>((Bound::Included(&*start), Bound::Unbounded));
        let found = onward.take_while(move |(own, _)| if is_under { own.starts_with(&start) } else { ***own == start });
        found.flat_map(|(folded, keys)| {
            let entries = keys.iter().filter_map(|key| self.entries.get(key));
            entries.filter_map(|entry| Some((entry, entry.ids().find(|id| id.folded() == &**folded)?)))
        })
    }

    /// The same, with those whose subscription may turn out to be this one.
    fn candidates(&self, id: &ArmId, is_under: bool) -> impl Iterator<Item = (&Entry, &ArmId)> + use<'_> {
        let is_placed = id.subscription().is_some_and(|own| own != ANY_SUBSCRIPTION);
        let rest = id.folded().splitn(4, '/').nth(3).filter(|_| is_placed);
        let anywhere = rest.map(|rest| ["/subscriptions", ANY_SUBSCRIPTION, rest].join("/"));
        let anywhere = anywhere.into_iter().flat_map(move |folded| self.filed(folded, is_under));
        self.filed(id.folded().to_owned(), is_under).chain(anywhere)
    }

    /// The objects that may claim or use this resource.
    pub fn at(&self, id: &ArmId) -> impl Iterator<Item = &Arc<Record>> + use<'_> {
        self.candidates(id, false).map(|(entry, _)| &entry.record)
    }

    /// The objects that may claim or use something under this resource.
    pub fn under(&self, id: &ArmId) -> impl Iterator<Item = &Arc<Record>> + use<'_> {
        self.candidates(id, true).map(|(entry, _)| &entry.record)
    }

    /// The objects that may claim or use something that this resource lies in.
    pub fn over(&self, id: &ArmId) -> impl Iterator<Item = &Arc<Record>> + use<'_> {
        id.ancestors().flat_map(|ancestor| self.at(&ancestor))
    }

    /// The objects whose specs name this one as their owner.
    pub fn owned_by(&self, owner: &Key) -> impl Iterator<Item = &Arc<Record>> + use<'_> {
        self.owned.get(owner).into_iter().flatten().filter_map(|key| self.get(key))
    }

    /// None if it is not known.
    pub fn namespace(&self, name: &str) -> Option<&Namespace> {
        self.namespaces.get(name)
    }

    /// Takes in a Namespace or, with none, forgets it. Returns what was known before.
    pub fn set_namespace(&mut self, name: &str, namespace: Option<Namespace>) -> Option<Namespace> {
        match namespace {
            Some(namespace) => self.namespaces.insert(name.into(), namespace),
            None => self.namespaces.remove(name),
        }
    }

    /// What governs an object. A Namespace that is not known sets no policy.
    pub fn controls(&self, record: &Record) -> Result<Controls, Problem> {
        if record.part() == Some(Part::PoolMachine) {
            return member_policy::own(&record.object());
        }
        self.controls_by(record, &record.annotations)
    }

    /// The reconcile policy of an object; none if its annotations are in doubt.
    pub fn policy(&self, record: &Record) -> Option<Policy> {
        self.controls(record).ok().map(|controls| controls.rules.policy)
    }

    fn controls_by(&self, record: &Record, own: &Annotations) -> Result<Controls, Problem> {
        let (namespace, none) = (self.namespace(&record.key.namespace), Annotations::default());
        Controls::of(record.part(), own, namespace.map_or(&none, |known| &known.annotations), &self.defaults)
            .map(|controls| controls.for_kind(record.key.kind))
    }

    /// When an object's deletion was asked for, or is foreseen to be.
    pub fn deleted(&self, key: &Key) -> Option<Timestamp> {
        self.entries.get(key)?.deleted()
    }

    /// What is known to be said of an object by those over it.
    pub fn oversight(&self, record: &Record) -> Oversight {
        let told = self.entries.get(&record.key).and_then(|entry| entry.told.as_ref()).map(|told| told.oversight);
        let (told, holder) = (told.unwrap_or_default(), record.holder.as_deref().and_then(|holder| self.get(holder)));
        let is_external =
            |holder: &Arc<Record>| holder.membership.as_ref().is_some_and(|own| own.is_externally_managed);
        Oversight {
            is_paused: told.is_paused || holder.is_some_and(|holder| holder.is_paused),
            is_managed_elsewhere: told.is_managed_elsewhere || holder.is_some_and(is_external),
            has_namesake: self.has_staying_namesake(record),
            ..told
        }
    }
}
