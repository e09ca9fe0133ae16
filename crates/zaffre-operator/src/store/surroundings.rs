//! Namespaces, Secrets, ConfigMaps, and Cluster API's Clusters and Machines. Their content is never kept.

use std::sync::Arc;

use kube::api::ObjectMeta;
use zaffre_arm::Priority;
use zaffre_object::{Annotations, Named};

use super::{Link, Source, Store};
use crate::core_kinds::CoreKind;
use crate::watch::{namespace_of, stamp_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum InputKind {
    Secret,
    ConfigMap,
}

/// What the metadata of a Secret or a ConfigMap says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub resource_version: u64,
    /// It carries the finalizer of a credential in use.
    pub is_held: bool,
    pub is_deleting: bool,
}

impl Store {
    pub fn stamp(&self, kind: InputKind, name: &Named) -> Option<Stamp> {
        self.state().inputs.get(&(kind, name.clone())).copied()
    }

    pub fn input_names(&self, kind: InputKind) -> Vec<Named> {
        self.state().inputs.keys().filter(|(own, _)| *own == kind).map(|(_, name)| name.clone()).collect()
    }

    /// Records a change, or with no stamp a deletion.
    pub fn set_stamp(&self, kind: InputKind, name: Named, stamp: Option<Stamp>) {
        let state = &mut *self.state();
        let old = match stamp {
            Some(stamp) => state.inputs.insert((kind, name.clone()), stamp),
            None => state.inputs.remove(&(kind, name.clone())),
        };
        if old == stamp {
            return;
        }
        let link = match kind {
            InputKind::Secret => Link::Secret(name.clone()),
            InputKind::ConfigMap => Link::ConfigMap(name.clone()),
        };
        self.wake_dependants(state, &link);
        if kind == InputKind::Secret {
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

    pub fn core_names(&self, kind: CoreKind) -> Vec<Named> {
        self.state().core.keys().filter(|(own, _)| *own == kind).map(|(_, name)| name.clone()).collect()
    }

    /// Records a change of a Cluster or a Machine, or with no digest its deletion.
    pub fn set_core(&self, kind: CoreKind, name: Named, digest: Option<u64>) {
        let state = &mut *self.state();
        let old = match digest {
            Some(digest) => state.core.insert((kind, name.clone()), digest),
            None => state.core.remove(&(kind, name.clone())),
        };
        if old != digest {
            self.wake_dependants(state, &Link::Core(kind, name));
        }
    }

    pub fn is_credential_in_use(&self, secret: &Named) -> bool {
        self.state().credential_users.contains_key(secret)
    }

    pub fn namespace(&self, name: &str) -> Option<Annotations> {
        Some(self.state().world.namespace(name)?.annotations.clone())
    }

    pub fn namespace_names(&self) -> Vec<Arc<str>> {
        self.state().namespaces.keys().cloned().collect()
    }

    /// Records a Namespace. What a pass has read counts only if it is ahead of the watch.
    pub fn set_namespace(&self, metadata: &ObjectMeta, source: Source) {
        let (name, version) = (metadata.name.as_deref().unwrap_or_default(), stamp_of(metadata).resource_version);
        let (mut state, namespace) = (self.state(), namespace_of(metadata));
        if source != Source::Watch && state.namespaces.get(name).is_some_and(|known| *known >= version) {
            return;
        }
        state.namespaces.insert(name.into(), version);
        let old = state.world.set_namespace(name, Some(namespace.clone()));
        drop(state);
        if old.as_ref().is_none_or(|old| old.annotations != namespace.annotations) {
            // A deletion elsewhere may wait for an object of this namespace.
            self.wake_all(|record| {
                if *record.key.namespace == *name {
                    old.is_some() || !record.is_ready
                } else {
                    old.is_some() && record.face.is_deleting
                }
            });
        }
    }

    pub fn remove_namespace(&self, name: &str) {
        let mut state = self.state();
        state.namespaces.remove(name);
        state.world.set_namespace(name, None);
    }
}
