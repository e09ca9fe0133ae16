//! What the watches have shown, with the indexes that wake objects and find those of one resource.

mod claims;
mod links;
mod membership;
mod surroundings;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::futures::Notified;
use tokio::sync::{Notify, mpsc};
use tokio::time::Instant;
use zaffre_arm::Priority;
use zaffre_capi::contract::Part;
use zaffre_model::ArmId;
use zaffre_model::names::setting;
use zaffre_object::turn::Wish;
use zaffre_object::{Key, Named, Record, Tie, World};

pub(crate) use self::links::Link;
use self::links::Links;
pub(crate) use self::surroundings::Stamp;
use crate::{CoreKind, Queue, Sort};

/// What is known of an object's recent passes. It may be lost: a restart only tries again sooner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct History {
    /// Passes in a row that met a problem.
    pub setbacks: u32,
    /// Since when checks of a healthy object have failed.
    pub unchecked_since: Option<Instant>,
    /// Since when its condition has been held back.
    pub unshown_since: Option<Instant>,
    /// When the guard last held its deletion up.
    pub held_at: Option<Instant>,
    /// A user has changed the object since its last pass.
    pub is_edited: bool,
}

struct Entry {
    record: Arc<Record>,
    /// None for a settled object, as nearly all are.
    history: Option<Box<History>>,
    /// The id that its resource will have, while it has none.
    planned_id: Option<ArmId>,
    /// The object as it was before someone replaced its metadata, until that is mended.
    before_wipe: Option<Arc<Record>>,
    wish: Option<Wish>,
    /// A write of ours has failed, and may have changed the object all the same.
    may_be_stale: bool,
}

#[derive(Default)]
struct State {
    objects: BTreeMap<Key, Entry>,
    /// The kinds of which there has been an object, so that the first list of any other kind scans nothing.
    sorts_seen: HashSet<Sort>,
    world: World,
    links: Links,
    members: HashMap<Part, BTreeSet<Key>>,
    /// The objects that each part of an AKS cluster embeds.
    held: HashMap<Key, BTreeSet<Key>>,
    /// A digest of what matters in the metadata of each Cluster and Machine.
    core: HashMap<(CoreKind, Named), u64>,
    credential_users: HashMap<Named, usize>,
    inputs: HashMap<(Sort, Named), Stamp>,
    namespaces: HashMap<Arc<str>, u64>,
}

/// The operator's view of the cluster. Every change to it queues the objects that the change concerns.
pub struct Store {
    state: Mutex<State>,
    queue: Arc<Queue>,
    edited: Notify,
    /// Told of credential Secrets that may no longer be needed.
    unused_credentials: mpsc::UnboundedSender<Named>,
}

/// Where a record comes from, which says whether it may replace the stored one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// It may be older than the answer to a write of ours.
    Watch,
    /// The answer to a write. The watch may be ahead, and may even have reported the deletion.
    Write,
    /// A read after a conflict, which proves the stored record wrong whatever its number, as after a restore of etcd.
    Correction,
}

impl Store {
    pub(crate) fn new(world: World, queue: Arc<Queue>, unused_credentials: mpsc::UnboundedSender<Named>) -> Self {
        Self {
            state: Mutex::new(State { world, ..State::default() }),
            queue,
            edited: Notify::new(),
            unused_credentials,
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// One object, as the store has last seen it.
    pub fn get(&self, key: &Key) -> Option<Arc<Record>> {
        self.state().objects.get(key).map(|entry| entry.record.clone())
    }

    /// Whether the store has this version of an object or a later one, as it has once a write of ours is answered.
    ///
    /// A watch then need not read the object at all, which is the costly part.
    pub fn has_seen(&self, key: &Key, uid: &str, resource_version: u64) -> bool {
        self.get(key).is_some_and(|known| *known.uid == *uid && known.resource_version >= resource_version)
    }

    /// Shows every object, under the store's lock.
    pub fn for_each(&self, mut visit: impl FnMut(&Record)) {
        self.state().objects.values().for_each(|entry| visit(&entry.record));
    }

    /// Resolves at the first edit, of any object, after this call.
    pub(crate) fn next_edit(&self) -> Notified<'_> {
        self.edited.notified()
    }

    /// The object as it was before it lost our finalizer to someone's edit.
    pub(crate) fn before_wipe(&self, key: &Key) -> Option<Arc<Record>> {
        self.state().objects.get(key)?.before_wipe.clone()
    }

    /// Notes that the object has back what it had as `before`.
    pub(crate) fn forget_wipe(&self, before: &Arc<Record>) {
        if let Some(entry) = self.state().objects.get_mut(&before.key) {
            entry.before_wipe.take_if(|own| Arc::ptr_eq(own, before));
        }
    }

    /// Notes whether the next pass must read the object afresh, and returns whether that was so before.
    pub(crate) fn set_stale(&self, key: &Key, may_be_stale: bool) -> bool {
        self.state().objects.get_mut(key).is_some_and(|entry| std::mem::replace(&mut entry.may_be_stale, may_be_stale))
    }

    /// Hands out the history, and starts a new one.
    pub(crate) fn take_history(&self, key: &Key) -> History {
        self.state()
            .objects
            .get_mut(key)
            .and_then(|entry| entry.history.take())
            .map(|history| *history)
            .unwrap_or_default()
    }

    /// Keeps the history of a pass, unless an edit has made it void meanwhile.
    pub(crate) fn keep_history(&self, key: &Key, history: History) {
        let mut state = self.state();
        if let Some(entry) = state.objects.get_mut(key).filter(|entry| entry.history.is_none()) {
            let history = History { is_edited: false, ..history };
            entry.history = (history != History::default()).then(|| history.into());
        }
    }

    pub(crate) fn put(&self, record: &Arc<Record>, source: Source) {
        let state = &mut *self.state();
        let key = record.key.clone();
        let old = state.objects.get(&key).map(|entry| entry.record.clone());
        let is_news = match old.as_ref().filter(|old| old.uid == record.uid) {
            // The answer to the write that ends an object has the old number.
            Some(old) if old.resource_version == record.resource_version && record.has_left() => !old.has_left(),
            Some(old) => old.resource_version < record.resource_version || source == Source::Correction,
            None => source == Source::Watch,
        };
        if !is_news {
            return;
        }
        if let Some(old) = &old {
            state.leave_holder(old);
        }
        state.index(record);
        match &record.membership {
            // Each cluster may have an identity of its own.
            Some(membership) => self.queue.set_credential(&key, membership.cluster.as_ref()),
            None => self.queue.set_credential(&key, record.annotations.get(setting::CREDENTIAL_FROM)),
        }
        self.wake_holder(record);
        if let Some(old) = &old {
            self.unindex(state, old);
        }
        let entry = state.objects.entry(key.clone()).or_insert_with(|| Entry {
            record: record.clone(),
            history: None,
            planned_id: None,
            before_wipe: None,
            wish: None,
            may_be_stale: false,
        });
        if let Some(old) = old.as_ref().filter(|old| record.has_lost_finalizer_since(old)) {
            entry.before_wipe = Some(old.clone());
        }
        entry.record = record.clone();
        entry.planned_id.take_if(|_| record.face.exists);
        let is_edited = old.as_ref().is_some_and(|old| record.calls_for_a_pass_after(old));
        if is_edited {
            entry.history = Some(History { is_edited, ..History::default() }.into());
            self.queue.add(&key, Priority::Change);
            self.edited.notify_waiters();
        } else if old.is_none() {
            self.queue.add(
                &key,
                if record.is_ready && !record.face.is_deleting { Priority::Recheck } else { Priority::Change },
            );
        } else if source == Source::Watch && record.membership.as_ref().is_some_and(|own| own.is_externally_managed) {
            // Someone else writes its status, perhaps for the other contract, and a status is no edit.
            self.queue.add(&key, Priority::Change);
        }
        let mut changed = state.world.put(record.clone());
        if is_edited {
            changed.extend(state.world.ids_of(&key));
        }
        self.wake_for_claims(state, &key, &changed);
        let has_new_face = old.as_ref().is_none_or(|old| old.face != record.face);
        let has_let_go = old.as_ref().is_some_and(|old| old.has_finalizer && !record.has_finalizer);
        if is_edited || has_new_face || has_let_go {
            self.wake_dependants(state, &Link::Edits(key.clone()));
        }
        if has_new_face || old.as_ref().is_some_and(|old| old.shown_reason() != record.shown_reason()) {
            self.wake_dependants(state, &Link::Writer(key.clone()));
        }
        // The objects under one that is being deleted may wait for its protection to be lifted, or for its end.
        let has_got_on = is_edited || has_let_go || old.is_some_and(|old| old.deletion != record.deletion);
        if has_new_face || record.face.is_deleting && has_got_on {
            self.wake_waiting(state, &Link::Object(key));
        }
    }

    pub(crate) fn remove(&self, key: &Key) {
        let state = &mut *self.state();
        let Some(entry) = state.objects.remove(key) else { return };
        if let Some(membership) = &entry.record.membership {
            state.members.entry(membership.part).or_default().remove(key);
        }
        self.wake_dependants(state, &Link::Edits(key.clone()));
        state.leave_holder(&entry.record);
        self.unindex(state, &entry.record);
        let changed = state.world.remove(key);
        self.wake_for_claims(state, key, &changed);
        // What it used may have been refused deletion for being in use.
        for link in state.links.clear(key) {
            if let Link::Object(used) = link {
                self.wake_if_deleting(state, &used);
            }
        }
        self.wake_waiting(state, &Link::Object(key.clone()));
        // Kubernetes does not delete these, so they now wait for an owner.
        for child in state.world.owned_by(key).filter(|child| !matches!(child.tie(), Tie::Reference(_))) {
            self.queue.add(&child.key, Priority::Change);
        }
        self.queue.set_credential(key, None::<()>);
        // One last pass frees its lanes and its timer.
        self.queue.add(key, Priority::Change);
    }

    /// Replaces what an object depends on. Call it before reading those things, or a change could slip between.
    pub(crate) fn link(&self, key: &Key, links: Vec<Link>) {
        let mut state = self.state();
        state.links.clear(key);
        if let Some(key) = state.objects.get_key_value(key).map(|(own, _)| own.clone()) {
            for link in links {
                state.links.add(&key, link);
            }
        }
    }

    /// Adds to what an object depends on.
    pub(crate) fn add_link(&self, key: &Key, link: Link) {
        let mut state = self.state();
        if state.objects.contains_key(key) {
            state.links.add(key, link);
        }
    }

    /// Queues every object that `is_concerned`; those with something pending go first.
    pub fn wake_all(&self, is_concerned: impl Fn(&Record) -> bool) {
        self.state().records_in(None).filter(|record| is_concerned(record)).for_each(|record| self.wake(record));
    }

    fn wake(&self, record: &Record) {
        self.queue.add(&record.key, if record.is_ready { Priority::Recheck } else { Priority::Change });
    }

    fn wake_dependants(&self, state: &State, link: &Link) {
        for key in state.links.dependants(link) {
            self.queue.add(key, Priority::Change);
        }
    }

    /// A healthy dependant has nothing to wait for, and one with an operation running will look again anyway.
    fn wake_waiting(&self, state: &State, link: &Link) {
        for key in state.links.dependants(link) {
            match state.objects.get(key) {
                Some(Entry { record, .. }) if !record.is_ready && !record.face.is_at_work => {
                    self.queue.add(key, Priority::Change);
                }
                _ => self.queue.repeat_if_running(key),
            }
        }
    }

    fn wake_if_deleting(&self, state: &State, key: &Key) {
        if state.objects.get(key).is_some_and(|entry| entry.record.face.is_deleting && !entry.record.face.is_at_work) {
            self.queue.add(key, Priority::Change);
        }
    }

    /// A holder shows the status of its objects, so each of their changes concerns it.
    fn wake_holder(&self, record: &Record) {
        if let Some(holder) = &record.holder {
            self.queue.add(holder, Priority::Change);
        }
    }

    fn unindex(&self, state: &mut State, record: &Record) {
        self.wake_holder(record);
        if let Some(secret) = credential_of(record)
            && let Some(users) = state.credential_users.get_mut(&secret)
        {
            *users -= 1;
            if *users == 0 {
                state.credential_users.remove(&secret);
                // The receiver goes only at shutdown.
                self.unused_credentials.send(secret).ok();
            }
        }
    }
}

impl State {
    /// The objects of one namespace, or of all.
    fn records_in(&self, namespace: Option<&str>) -> impl Iterator<Item = &Record> {
        let records = self.objects.range(Key::before(namespace.unwrap_or_default())..).map(|(_, entry)| &*entry.record);
        records.take_while(move |record| namespace.is_none_or(|wanted| *record.key.namespace == *wanted))
    }

    fn leave_holder(&mut self, record: &Record) {
        if let Some(holder) = record.holder.as_deref()
            && self.held.get_mut(holder).is_some_and(|keys| keys.remove(&record.key) && keys.is_empty())
        {
            self.held.remove(holder);
        }
    }

    fn index(&mut self, record: &Record) {
        self.sorts_seen.insert(Sort::own(record.key.kind));
        if let Some(holder) = record.holder.as_deref() {
            self.held.entry(holder.clone()).or_default().insert(record.key.clone());
        }
        if let Some(membership) = &record.membership {
            self.members.entry(membership.part).or_default().insert(record.key.clone());
        }
        if let Some(secret) = credential_of(record) {
            *self.credential_users.entry(secret).or_default() += 1;
        }
    }
}

/// An object without our finalizer will not ask for another request before it goes.
fn credential_of(record: &Record) -> Option<Named> {
    if let Some(membership) = &record.membership {
        return membership.secret.clone().filter(|_| record.has_finalizer);
    }
    let name = record.credential.as_deref().filter(|_| record.has_finalizer)?;
    Some((record.key.namespace.clone(), name.into()))
}
