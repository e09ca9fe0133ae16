//! Namespaces, Secrets, ConfigMaps, and Cluster API's Clusters and Machines. Their content is never kept.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;
use zaffre_arm::Priority;
use zaffre_capi::contract;
use zaffre_model::names::CREDENTIAL_FINALIZER;
use zaffre_object::{Annotations, Meta, Named, Namespace, Record};

use super::{Link, Source, Store};
use crate::{CoreKind, Place, Sort};

/// What the metadata of a Secret or a ConfigMap says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub resource_version: u64,
    /// It carries the finalizer of a credential in use.
    pub is_held: bool,
    pub is_deleting: bool,
}

impl Stamp {
    pub(crate) fn of(meta: Meta) -> Self {
        let is_held = meta.has_finalizer(CREDENTIAL_FINALIZER);
        Self { resource_version: meta.resource_version(), is_held, is_deleting: meta.is_deleting() }
    }
}

/// A digest of all that a pass reads in the metadata of a Cluster or a Machine.
fn digest_of(meta: Meta) -> u64 {
    let marks =
        [contract::PAUSED, contract::REPLICAS_MANAGED_BY, contract::DELETE_MACHINE].map(|name| meta.annotation(name));
    let mut digest = DefaultHasher::new();
    (meta.uid(), meta.generation(), meta.is_deleting(), marks).hash(&mut digest);
    digest.finish()
}

impl Store {
    /// Takes in an object that a watch has shown. Unless it is of the catalog, only its metadata is needed.
    pub fn see(&self, sort: Sort, object: Value) {
        let meta = Meta::of(&object);
        let name = (meta.namespace().into(), meta.name().into());
        match sort {
            Sort::Namespace => self.set_namespace(&object, Source::Watch),
            Sort::Secret | Sort::ConfigMap => self.set_stamp(sort, name, Some(Stamp::of(meta))),
            Sort::Core(kind) => self.set_core(kind, name, Some(digest_of(meta))),
            Sort::Own(..) => {
                self.put(&Record::new(sort.kind().expect("the sort is of a kind"), object).into(), Source::Watch);
            }
        }
    }

    /// Drops an object whose end a watch has shown.
    pub fn forget(&self, place: &Place) {
        let name = (place.namespace.clone(), place.name.clone());
        match place.sort {
            Sort::Namespace => self.remove_namespace(&place.name),
            Sort::Secret | Sort::ConfigMap => self.set_stamp(place.sort, name, None),
            Sort::Core(kind) => self.set_core(kind, name, None),
            Sort::Own(..) => place.key().iter().for_each(|key| self.remove(key)),
        }
    }

    /// The namespaces and names of the objects of one sort that the store knows, in one namespace or in all.
    pub fn names(&self, sort: Sort, namespace: Option<&str>) -> Vec<Named> {
        let state = self.state();
        let is_wanted = |own: &str| namespace.is_none_or(|wanted| wanted == own);
        match sort {
            Sort::Namespace => {
                state.namespaces.keys().filter(|name| is_wanted(name)).map(|name| ("".into(), name.clone())).collect()
            }
            Sort::Secret | Sort::ConfigMap => {
                let keys = state.inputs.keys().filter(|(own, name)| *own == sort && is_wanted(&name.0));
                keys.map(|(_, name)| name.clone()).collect()
            }
            Sort::Core(kind) => {
                let keys = state.core.keys().filter(|(own, name)| *own == kind && is_wanted(&name.0));
                keys.map(|(_, name)| name.clone()).collect()
            }
            Sort::Own(..) if !state.sorts_seen.contains(&sort) => Vec::new(),
            Sort::Own(..) => {
                let keys = state.records_in(namespace).map(|record| &record.key);
                keys.filter(|key| Sort::own(key.kind) == sort)
                    .map(|key| (key.namespace.clone(), key.name.clone()))
                    .collect()
            }
        }
    }

    pub(crate) fn stamp(&self, kind: Sort, name: &Named) -> Option<Stamp> {
        self.state().inputs.get(&(kind, name.clone())).copied()
    }

    /// Records a change, or with no stamp a deletion.
    pub(crate) fn set_stamp(&self, kind: Sort, name: Named, stamp: Option<Stamp>) {
        let state = &mut *self.state();
        let old = match stamp {
            Some(stamp) => state.inputs.insert((kind, name.clone()), stamp),
            None => state.inputs.remove(&(kind, name.clone())),
        };
        if old == stamp {
            return;
        }
        let link = if kind == Sort::Secret { Link::Secret(name.clone()) } else { Link::ConfigMap(name.clone()) };
        self.wake_dependants(state, &link);
        if kind == Sort::Secret {
            self.wake_waiting(state, &Link::Credential(name.clone()));
            if stamp.is_some_and(|stamp| stamp.is_held && stamp.is_deleting) {
                // Those that may leave it keep it until they have had a pass.
                for key in state.links.dependants(&Link::Credential(name.clone())) {
                    self.queue.add(key, Priority::Recheck);
                }
                // The receiver goes only at shutdown.
                self.unused_credentials.send(name).ok();
            }
        }
    }

    /// Records a change of a Cluster or a Machine, or with no digest its deletion.
    pub(crate) fn set_core(&self, kind: CoreKind, name: Named, digest: Option<u64>) {
        let state = &mut *self.state();
        let old = match digest {
            Some(digest) => state.core.insert((kind, name.clone()), digest),
            None => state.core.remove(&(kind, name.clone())),
        };
        if old != digest {
            self.wake_dependants(state, &Link::Core(kind, name));
        }
    }

    pub(crate) fn is_credential_in_use(&self, secret: &Named) -> bool {
        self.state().credential_users.contains_key(secret)
    }

    pub(crate) fn namespace(&self, name: &str) -> Option<Annotations> {
        Some(self.state().world.namespace(name)?.annotations.clone())
    }

    /// Records a Namespace. What a pass has read counts only if it is ahead of the watch.
    pub(crate) fn set_namespace(&self, object: &Value, source: Source) {
        let meta = Meta::of(object);
        let (name, version) = (meta.name(), meta.resource_version());
        let (mut state, namespace) =
            (self.state(), Namespace { annotations: Annotations::of(object), deleted: meta.deleted() });
        if source != Source::Watch && state.namespaces.get(name).is_some_and(|known| *known >= version) {
            return;
        }
        state.namespaces.insert(name.into(), version);
        let old = state.world.set_namespace(name, Some(namespace.clone()));
        match old {
            None => state.records_in(Some(name)).filter(|record| !record.is_ready).for_each(|record| self.wake(record)),
            Some(old) if old.annotations == namespace.annotations => {}
            Some(_) => {
                // A deletion elsewhere may wait for an object of this namespace.
                let is_concerned = |record: &&Record| *record.key.namespace == *name || record.face.is_deleting;
                for record in state.records_in(None).filter(is_concerned) {
                    self.wake(record);
                    self.wake_dependants(&state, &Link::Writer(record.key.clone()));
                }
            }
        }
    }

    pub(crate) fn remove_namespace(&self, name: &str) {
        let mut state = self.state();
        state.namespaces.remove(name);
        state.world.set_namespace(name, None);
    }
}
