//! A cluster as ASO and CAPZ leave it when they are stopped.

use kube::api::{Patch, PatchParams, PostParams};
use zaffre_catalog::{CLUSTER_API_GROUP, Contract, Kind, crd};
use zaffre_model::names::{FINALIZER, record};

use crate::harness::clusters::{
    CLUSTER_NAME, as_input, azure_cluster, azure_machine, bootstrap_secret, identity, owner_of,
};
use crate::harness::*;

pub const ASO_NAMESPACE: &str = "azureserviceoperator-system";
const CAPZ_KINDS: [&str; 5] =
    ["AzureCluster", "AzureMachine", "AzureClusterIdentity", "AzureMachinePool", "AzureMachinePoolMachine"];

pub struct Old {
    /// What users have applied.
    pub manifests: Vec<Value>,
    /// Those, and the objects that CAPZ has made, as ASO stores them.
    pub stored: Vec<Value>,
    pub cluster: Value,
    pub machine: Value,
}

pub fn kind_of(object: &Value) -> &'static Kind {
    let group = object["apiVersion"].as_str().unwrap().split('/').next().unwrap();
    zaffre_catalog::kind(group, object["kind"].as_str().unwrap()).unwrap()
}

pub fn crd_of(object: &Value) -> Value {
    let kind = kind_of(object);
    let name = format!("{}.{}", kind.plural, kind.group);
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": name}})
}

/// A CRD of ASO's that serves these versions, and stores the last.
pub fn aso_crd(group: &str, kind: &str, plural: &str, versions: &[&str]) -> Value {
    let version = |name: &&str| {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let is_stored = versions.last() == Some(name);
        json!({"name": name, "served": true, "storage": is_stored, "schema": schema, "subresources": {"status": {}}})
    };
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": format!("{plural}.{group}"),
            "labels": {"app.kubernetes.io/name": "azure-service-operator", "app.kubernetes.io/version": "v2.20.0"},
            "annotations": {"cert-manager.io/inject-ca-from": "azureserviceoperator-system/serving-cert"},
        },
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": versions.iter().map(version).collect::<Value>(),
        },
    })
}

/// Admission webhooks on a group's kinds, which nobody answers.
pub fn webhooks(world: &World, name: &str, group: &str) -> Value {
    let rule = json!({"apiGroups": [group], "apiVersions": ["*"], "resources": ["*"], "operations": ["UPDATE"]});
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": name},
        "webhooks": [{
            "name": format!("{name}.{group}"),
            "clientConfig": nobody(world),
            "rules": [rule],
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }],
    })
}

/// The API server does not trust the emulator's certificate.
fn nobody(world: &World) -> Value {
    json!({"url": world.emulator.environment()["AZURE_RESOURCE_MANAGER_ENDPOINT"]})
}

pub fn reference_to(owner: &Value) -> Value {
    json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name_of(owner), "uid": owner["metadata"]["uid"]})
}

pub async fn set_status(world: &World, object: &Value, status: Value) {
    let (options, patch) = (PatchParams::default(), Patch::Merge(json!({"status": status})));
    world.api(object).await.patch_status(name_of(object), &options, &patch).await.unwrap();
}

/// As `managedFields` lists them.
fn fields_of(value: &Value) -> Value {
    value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, inner)| (format!("f:{name}"), fields_of(inner)))
        .collect::<serde_json::Map<_, _>>()
        .into()
}

impl Old {
    pub async fn build(world: &World) -> Self {
        let is_stored = |object: &Value| object["apiVersion"].as_str().unwrap().ends_with("storage");
        let (stored, manifests) = yaml(include_str!("stored.yaml")).into_iter().partition(is_stored);
        let mut old =
            Self { manifests, stored, cluster: azure_cluster("fleet"), machine: azure_machine("node", "fleet") };
        old.fill_azure(world).await;
        old.install_crds(world).await;
        old.store_cluster(world).await;
        old.stored.sort_by_key(|object| object["spec"]["owner"].is_object());
        for index in 0..old.stored.len() {
            old.stored[index] = old.store(world, &old.stored[index]).await;
        }
        old
    }

    async fn fill_azure(&self, world: &World) {
        let Self { cluster, machine, manifests, .. } = self;
        let password = secret("orders", &[("password", "correct-Horse-1")]);
        world.apply(&password).await;
        let others = [&owner_of(cluster), &owner_of(machine), &bootstrap_secret("bootstrap"), &password];
        let in_fleet = |object: &Value| match object["spec"]["owner"]["name"].as_str() {
            Some("fleet") => object.with("/spec/owner", json!({"armId": group_id("fleet")})),
            _ => object.clone(),
        };
        let manifests: Vec<_> = manifests.iter().map(in_fleet).collect();
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("all.json");
        let all: Vec<_> = [cluster, machine].into_iter().chain(others).chain(&manifests).collect();
        std::fs::write(&file, as_input([&json!({"apiVersion": "v1", "kind": "List", "items": all})])).unwrap();
        world.zaffre(&["apply", "--yes", "-f", file.to_str().unwrap(), "-n", &world.namespace]).await.ok();
    }

    async fn install_crds(&self, world: &World) {
        for object in &self.stored {
            let (kind, hub) = (kind_of(object), object["apiVersion"].as_str().unwrap().rsplit('/').next().unwrap());
            let versions: Vec<_> = kind.versions.iter().map(|version| version.name).chain([hub]).collect();
            world.apply(&aso_crd(kind.group, kind.name, kind.plural, &versions)).await;
        }
        for kind in CAPZ_KINDS.map(|name| zaffre_catalog::kind(CLUSTER_API_GROUP, name).unwrap()) {
            let mut capzs = crd::definition(kind, Contract::V1Beta1).without("/metadata/annotations");
            let status = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties";
            capzs.pointer_mut(status).map(|fields| fields.as_object_mut().unwrap().remove("initialization"));
            world.apply(&capzs).await;
        }
        world.kubectl(&["wait", "--for=condition=Established", "crd", "--all"]).await;
    }

    async fn store_cluster(&mut self, world: &World) {
        world.apply_login().await;
        let held = json!({"metadata": {"finalizers": [format!("azurecluster.{CLUSTER_API_GROUP}/0123abcd")]}});
        world.patch(&identity("login"), held).await;
        let domains = json!({"1": {"controlPlane": true}, "2": {"controlPlane": true}});
        let statuses = [json!({"ready": true, "failureDomains": domains}), json!({"ready": true})];
        for (object, status) in [&mut self.cluster, &mut self.machine].into_iter().zip(statuses) {
            let finalizer = format!("{}.{CLUSTER_API_GROUP}", kind_of(object).name.to_lowercase());
            world.apply_owned([&(&*object).with("/metadata/finalizers", json!([finalizer]))]).await;
            set_status(world, object, status).await;
            *object = world.wait_owned(object).await;
        }
    }

    async fn store(&self, world: &World, object: &Value) -> Value {
        let (kind, name) = (kind_of(object), name_of(object));
        let group = object["spec"]["owner"]["name"].as_str();
        let id =
            group.map_or(group_id(name), |group| format!("{}/providers/{}/{name}", group_id(group), kind.arm_type));
        let mut owners =
            Vec::from_iter(self.stored.iter().find(|other| Some(name_of(other)) == group).map(reference_to));
        if object["metadata"]["labels"][CLUSTER_NAME].is_string() {
            owners.push(reference_to(&self.cluster).with("/controller", true));
        }
        let object = (object.annotated(record::RESOURCE_ID, &id).annotated(record::OPERATOR_NAMESPACE, ASO_NAMESPACE))
            .with("/metadata/finalizers", json!([FINALIZER]))
            .with("/metadata/ownerReferences", owners);
        let options = PostParams { field_manager: Some("aso".into()), dry_run: false };
        let created = world.api(&object).await.create(&options, &serde_json::from_value(object.clone()).unwrap()).await;
        let created = json!(created.unwrap());
        if let Some(manifest) = self.manifests.iter().find(|manifest| name_of(manifest) == name) {
            let applied = json!({
                "manager": "test",
                "operation": "Apply",
                "apiVersion": manifest["apiVersion"],
                "fieldsType": "FieldsV1",
                "fieldsV1": {"f:spec": fields_of(&manifest["spec"])},
            });
            let managers = json!([applied, created["metadata"]["managedFields"][0]]);
            world.patch(&object, json!({"metadata": {"managedFields": managers}})).await;
        }
        let ready = json!({
            "type": "Ready",
            "status": "True",
            "reason": "Succeeded",
            "observedGeneration": 1,
            "lastTransitionTime": "2026-01-01T00:00:00Z",
        });
        set_status(world, &object, json!({"id": id, "conditions": [ready], "$propertyBag": {"Gone": "1"}})).await;
        created
    }

    /// From now on nothing can be converted, and the guarded kinds cannot be written.
    pub async fn stop(&self, world: &World) {
        let webhook = json!({"clientConfig": nobody(world), "conversionReviewVersions": ["v1"]});
        for object in &self.stored {
            world
                .patch(&crd_of(object), json!({"spec": {"conversion": {"strategy": "Webhook", "webhook": webhook}}}))
                .await;
        }
        world.apply(&webhooks(world, "validate.v1.resourcegroups", "resources.azure.com")).await;
        let capzs = webhooks(world, "validation.azurecluster", CLUSTER_API_GROUP);
        let named = &capzs["webhooks"][0];
        let both = json!([named.with("/name", "azuremachinepoolmachine.kb.io"), named]);
        world.apply(&capzs.with("/webhooks", both)).await;
    }
}
