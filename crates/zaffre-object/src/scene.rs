//! Objects and an Azure in memory, for the tables of this crate's rules.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use json_patch::merge;
use serde_json::{Value, json};
use zaffre_model::names::setting::RECONCILE_POLICY;
use zaffre_model::names::{FINALIZER, label, record};
use zaffre_model::{ArmId, Desired, Intent, Memory, Origin};
use zaffre_plan::compare;

use crate::{Annotations, Defaults, Namespace, Record, Scope, World, memory};

pub const SUBSCRIPTION: &str = "11111111-1111-1111-1111-111111111111";
/// The objects of this namespace have no credential.
pub const STRANGERS: &str = "strangers";

/// So many seconds into a scene.
pub fn at(seconds: i64) -> Timestamp {
    Timestamp::UNIX_EPOCH + SignedDuration::from_secs(seconds)
}

/// The id of the group `rg`, or of what lies in it, such as `Microsoft.Compute/disks/one`.
pub fn id(within: &str) -> ArmId {
    let providers = if within.is_empty() { "" } else { "/providers/" };
    format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/rg{providers}{within}").parse().unwrap()
}

/// An object in namespace `a` that the operator has not seen yet, with the id that its spec tells.
#[derive(Clone)]
pub struct Object {
    pub value: Value,
    pub id: ArmId,
}

fn object(api_version: &str, kind: &str, name: &str, spec: &Value, id: ArmId) -> Object {
    let metadata = json!({ "name": name, "namespace": "a", "uid": name, "generation": 1, "creationTimestamp": at(0) });
    Object { value: json!({ "apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec }), id }
}

pub fn group() -> Object {
    object("resources.azure.com/v1api20200601", "ResourceGroup", "rg", &json!({}), id(""))
}

/// It is not replaceable.
pub fn account() -> Object {
    let (spec, id) = (json!({ "owner": { "name": "rg" } }), id("Microsoft.Storage/storageAccounts/files"));
    object("storage.azure.com/v1api20230101", "StorageAccount", "files", &spec, id)
}

/// Azure creates it with the account.
pub fn blob_service() -> Object {
    let (spec, id) =
        (json!({ "owner": { "name": "files" } }), id("Microsoft.Storage/storageAccounts/files/blobServices/default"));
    object("storage.azure.com/v1api20230101", "StorageAccountsBlobService", "blobs", &spec, id)
}

/// It is replaceable.
pub fn network() -> Object {
    let (spec, id) = (json!({ "owner": { "name": "rg" } }), id("Microsoft.Network/virtualNetworks/net"));
    object("network.azure.com/v1api20201101", "VirtualNetwork", "net", &spec, id)
}

pub fn subnet() -> Object {
    let (spec, id) = (json!({ "owner": { "name": "net" } }), id("Microsoft.Network/virtualNetworks/net/subnets/apps"));
    object("network.azure.com/v1api20201101", "VirtualNetworksSubnet", "apps", &spec, id)
}

pub fn machine() -> Object {
    let (spec, id) = (json!({ "owner": { "name": "rg" } }), id("Microsoft.Compute/virtualMachines/vm"));
    object("compute.azure.com/v1api20220301", "VirtualMachine", "vm", &spec, id)
}

/// A part of a cluster, which has our finalizer.
pub fn part(kind: &str) -> Object {
    let part = object("infrastructure.cluster.x-k8s.io/v1beta1", kind, "shop", &json!({}), id(""));
    let finalizer = part.record().finalizer();
    part.meta(&json!({ "finalizers": [finalizer] }))
}

impl Object {
    pub fn with(mut self, patch: &Value) -> Self {
        merge(&mut self.value, patch);
        self
    }

    pub fn meta(self, patch: &Value) -> Self {
        self.with(&json!({ "metadata": patch }))
    }

    pub fn annotated(self, name: &str, value: &str) -> Self {
        self.meta(&json!({ "annotations": { name: value } }))
    }

    pub fn skipped(self) -> Self {
        self.annotated(RECONCILE_POLICY, "skip")
    }

    pub fn detached(self) -> Self {
        self.annotated(RECONCILE_POLICY, "detach-on-delete")
    }

    pub fn of_namespace(self, namespace: &str) -> Self {
        self.meta(&json!({ "namespace": namespace }))
    }

    /// Its owner is given by id, as an object of another namespace must do.
    pub fn by_id(self) -> Self {
        let owner = json!({ "name": null, "armId": self.id.parent() });
        self.with(&json!({ "spec": { "owner": owner } }))
    }

    /// The operator has seen its resource. With no origin, it has only read that.
    pub fn seen(self, origin: Option<Origin>) -> Self {
        let fingerprint = compare::fingerprint(&Desired::new(self.id.clone(), "2020-01-01", json!({})));
        let intent = origin.map(|_| Intent::new(fingerprint));
        let stored = memory::annotation(&self.value, Some(&self.id), &Memory { intent, origin, ..Memory::default() });
        let annotations = json!({ record::INTENT: stored, record::RESOURCE_ID: self.id });
        let labels = json!({ label::OWNER_NAME: self.value["spec"]["owner"]["name"] });
        let status = json!({ "status": { "id": self.id } });
        self.meta(&json!({ "finalizers": [FINALIZER], "annotations": annotations, "labels": labels })).with(&status)
    }

    pub fn made(self) -> Self {
        self.seen(Some(Origin::Made))
    }

    pub fn adopted(self) -> Self {
        self.seen(Some(Origin::Adopted))
    }

    /// Kubernetes has it as owned by the object that its spec names.
    pub fn tied_to(self, owner: &Self) -> Self {
        let (value, name) = (&owner.value, &owner.value["metadata"]["name"]);
        let mut reference = json!({ "apiVersion": value["apiVersion"], "kind": value["kind"], "name": name, "uid": name, "blockOwnerDeletion": true });
        reference["controller"] = owner.record().part().is_some().into();
        self.meta(&json!({ "ownerReferences": [reference], "labels": { label::OWNER_UID: name } }))
    }

    pub fn deleted_at(self, seconds: i64) -> Self {
        self.meta(&json!({ "deletionTimestamp": at(seconds) }))
    }

    pub fn deleted(self) -> Self {
        self.deleted_at(10)
    }

    pub fn record(&self) -> Arc<Record> {
        let (group, _) = self.value["apiVersion"].as_str().unwrap().split_once('/').unwrap();
        let kind = zaffre_catalog::kind(group, self.value["kind"].as_str().unwrap()).unwrap();
        Record::new(kind, self.value.clone()).into()
    }
}

/// The first object is the one in question.
pub struct Scene {
    pub objects: Vec<Object>,
    /// The bodies of the resources beside those of the objects.
    pub in_azure: Vec<Value>,
    /// The resources of objects that Azure does not have.
    pub gone: Vec<ArmId>,
    /// The resources that only lists show.
    pub stale: Vec<ArmId>,
    /// Namespace `a`.
    pub namespace: Namespace,
    pub defaults: Defaults,
}

pub fn scene<const N: usize>(objects: [Object; N]) -> Scene {
    let (in_azure, gone, stale, namespace, defaults) = Default::default();
    Scene { objects: objects.into(), in_azure, gone, stale, namespace, defaults }
}

pub fn subscription_of(record: &Record) -> Option<String> {
    (&*record.key.namespace != STRANGERS).then(|| SUBSCRIPTION.to_owned())
}

impl Scene {
    pub fn holding(mut self, within: &str, mut body: Value) -> Self {
        body["id"] = json!(id(within));
        self.in_azure.push(body);
        self
    }

    pub fn lacking(mut self, object: &Object) -> Self {
        self.gone.push(object.id.clone());
        self
    }

    pub fn namespace_annotated(mut self, name: &str, value: &str) -> Self {
        self.namespace.annotations = Annotations::pick([(name, value)], []);
        self
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub fn world(&self) -> World {
        let mut world = World::new(self.defaults.clone(), Scope::default());
        world.set_namespace("a", Some(self.namespace.clone()));
        for object in &self.objects {
            world.put(object.record());
        }
        world
    }

    /// The bodies of all resources.
    pub fn azure(&self) -> impl Iterator<Item = Value> {
        let of_objects = self.objects.iter().filter(|object| !self.gone.contains(&object.id));
        self.in_azure.iter().cloned().chain(of_objects.map(|object| json!({ "id": object.id })))
    }
}
