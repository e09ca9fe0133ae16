//! How the objects of a Cluster API cluster hang together.

use std::hash::{Hash, Hasher};

use serde_json::Value;
use zaffre_capi::contract::{self, Part};
use zaffre_capi::zone;
use zaffre_model::names::CREDENTIAL_FINALIZER;

use crate::{Named, is_object_name};

/// The finalizer of an AzureMachinePoolMachine.
pub const POOL_MACHINE_FINALIZER: &str = "azuremachinepoolmachine.infrastructure.cluster.x-k8s.io";

const OF_CLUSTER: &str = "azurecluster.infrastructure.cluster.x-k8s.io";

/// What other objects ask of one of Cluster API's kinds.
#[derive(Debug)]
pub struct Membership {
    /// What it is to its cluster.
    pub part: Part,
    /// It is a holder of one of the deprecated kinds.
    pub is_translated: bool,
    /// The name of its Cluster.
    pub cluster: Option<Box<str>>,
    /// The name of an AzureCluster's resource group.
    pub group: Option<Box<str>>,
    /// The identities that an AzureCluster or an AzureManagedControlPlane signs in with.
    pub identities: Vec<Named>,
    /// The Secret of an identity.
    pub secret: Option<Named>,
    /// Someone else looks after it.
    pub is_externally_managed: bool,
    /// The label by which it names the installation that serves it.
    pub watch_filter: Option<Box<str>>,
}

impl Membership {
    /// Reads it off a whole object.
    pub fn new(part: Part, object: &Value) -> Self {
        let (metadata, spec) = (&object["metadata"], &object["spec"]);
        let namespace = metadata["namespace"].as_str().unwrap_or_default();
        let of_zone = metadata["annotations"][zone::IDENTITY].as_str().and_then(|text| named_by(text, namespace));
        let group = spec["resourceGroup"].as_str().filter(|name| !name.is_empty()).or(metadata["name"].as_str());
        Self {
            part,
            is_translated: contract::is_translated(object),
            cluster: contract::cluster_of(object).map(Box::from),
            group: group.filter(|_| part == Part::Cluster).map(Box::from),
            identities: named_in(&spec["identityRef"], namespace).into_iter().chain(of_zone).collect(),
            secret: named_in(&spec["clientSecret"], namespace),
            is_externally_managed: contract::is_externally_managed(object),
            watch_filter: metadata["labels"][contract::WATCH_FILTER].as_str().map(Box::from),
        }
    }

    /// CAPZ's names, so that its objects can be taken over and given back.
    pub fn finalizer(&self) -> &'static str {
        match self.part {
            Part::Cluster => OF_CLUSTER,
            Part::Machine => "azuremachine.infrastructure.cluster.x-k8s.io",
            Part::Pool => "machinepool.cluster.x-k8s.io",
            Part::PoolMachine => POOL_MACHINE_FINALIZER,
            Part::MachineTemplate | Part::Identity => CREDENTIAL_FINALIZER,
            Part::ManagedPool if self.is_translated => OF_CLUSTER,
            Part::ManagedControlPlane if self.is_translated => {
                "azuremanagedcontrolplane.infrastructure.cluster.x-k8s.io"
            }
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
pub fn named_in(reference: &Value, own_namespace: &str) -> Option<Named> {
    let namespace = reference["namespace"].as_str().filter(|text| !text.is_empty()).unwrap_or(own_namespace);
    checked(namespace, reference["name"].as_str()?)
}

/// The target of `name` or `namespace/name`.
pub fn named_by(text: &str, own_namespace: &str) -> Option<Named> {
    let (namespace, name) = text.trim().split_once('/').unwrap_or((own_namespace, text.trim()));
    checked(namespace, name)
}

fn checked(namespace: &str, name: &str) -> Option<Named> {
    (is_object_name(namespace) && is_object_name(name)).then(|| (namespace.into(), name.into()))
}
