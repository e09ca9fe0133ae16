//! How the objects of a Cluster API cluster hang together.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde_json::Value;
use zaffre_capi::contract::{self, Part};
use zaffre_capi::zone;
use zaffre_model::names::CREDENTIAL_FINALIZER;

use super::{Named, Record, Store};
use crate::credentials::is_object_name;
use crate::key::Key;

pub(crate) const POOL_MACHINE_FINALIZER: &str = "azuremachinepoolmachine.infrastructure.cluster.x-k8s.io";

/// What other objects ask of one of Cluster API's kinds.
#[derive(Debug)]
pub(crate) struct Membership {
    pub part: Part,
    /// The name of its Cluster.
    pub cluster: Option<Box<str>>,
    /// The identities that an AzureCluster signs in with.
    pub identities: Vec<Named>,
    /// The Secret of an identity.
    pub secret: Option<Named>,
    pub is_externally_managed: bool,
    pub watch_filter: Option<Box<str>>,
}

impl Membership {
    pub fn new(part: Part, object: &Value) -> Self {
        let (metadata, spec) = (&object["metadata"], &object["spec"]);
        let namespace = metadata["namespace"].as_str().unwrap_or_default();
        let of_zone = metadata["annotations"][zone::IDENTITY].as_str().and_then(|text| named_by(text, namespace));
        Self {
            part,
            cluster: contract::cluster_of(object).map(Box::from),
            identities: named_in(&spec["identityRef"], namespace).into_iter().chain(of_zone).collect(),
            secret: named_in(&spec["clientSecret"], namespace),
            is_externally_managed: contract::is_externally_managed(object),
            watch_filter: metadata["labels"][contract::WATCH_FILTER].as_str().map(Box::from),
        }
    }

    /// CAPZ's names, so that its objects can be taken over and given back.
    pub fn finalizer(&self) -> &'static str {
        match self.part {
            Part::Cluster => "azurecluster.infrastructure.cluster.x-k8s.io",
            Part::Machine => "azuremachine.infrastructure.cluster.x-k8s.io",
            Part::Pool => "machinepool.cluster.x-k8s.io",
            Part::PoolMachine => POOL_MACHINE_FINALIZER,
            Part::MachineTemplate | Part::Identity => CREDENTIAL_FINALIZER,
            Part::ManagedCluster | Part::ManagedPool => "cluster.cluster.x-k8s.io",
            Part::ManagedControlPlane => "azureasomanagedcontrolplane.infrastructure.cluster.x-k8s.io",
        }
    }

    /// Adds what a pass depends on beside the spec and zaffre's own annotations.
    pub fn hash_trigger(&self, object: &Value, trigger: &mut impl Hasher) {
        let metadata = &object["metadata"];
        let owners = ["Cluster", "Machine", "MachinePool"].map(|kind| contract::owner(object, kind));
        (owners, &self.cluster, &self.watch_filter, contract::is_paused(object), self.is_externally_managed)
            .hash(trigger);
        let of_pools = [contract::DELETE_MACHINE, "runtime", "windowsServerVersion"];
        of_pools.map(|name| metadata["annotations"][name].as_str()).hash(trigger);
    }
}

/// The target of a reference with a `name` and perhaps a `namespace`; none if no object can be called so.
pub(crate) fn named_in(reference: &Value, own_namespace: &str) -> Option<Named> {
    let namespace = reference["namespace"].as_str().filter(|text| !text.is_empty()).unwrap_or(own_namespace);
    checked(namespace, reference["name"].as_str()?)
}

/// The same for `name` or `namespace/name`.
pub(crate) fn named_by(text: &str, own_namespace: &str) -> Option<Named> {
    let (namespace, name) = text.trim().split_once('/').unwrap_or((own_namespace, text.trim()));
    checked(namespace, name)
}

fn checked(namespace: &str, name: &str) -> Option<Named> {
    (is_object_name(namespace) && is_object_name(name)).then(|| (namespace.into(), name.into()))
}

impl Store {
    /// The objects of one part that pass a test, in any namespace and by name.
    pub fn members(&self, part: Part, is_wanted: impl Fn(&Record, &Membership) -> bool) -> Vec<Arc<Record>> {
        let state = self.state();
        let keys = state.members.get(&part).into_iter().flatten();
        (keys.filter_map(|key| state.objects.get(key)).map(|entry| &entry.record))
            .filter(|record| record.membership.as_ref().is_some_and(|membership| is_wanted(record, membership)))
            .cloned()
            .collect()
    }

    /// The objects that a part of an AKS cluster controls, in order.
    pub fn held_by(&self, holder: &Key) -> BTreeSet<Key> {
        self.state().held.get(holder).cloned().unwrap_or_default()
    }

    /// The objects of one part in one cluster.
    pub fn members_of(&self, part: Part, namespace: &str, cluster: &str) -> Vec<Arc<Record>> {
        self.members(part, |record, membership| {
            *record.key.namespace == *namespace && membership.cluster.as_deref() == Some(cluster)
        })
    }
}
