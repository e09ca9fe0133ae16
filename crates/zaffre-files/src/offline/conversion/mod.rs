//! Rewrites the `AzureManaged…` objects of files as the `AzureASOManaged…` ones that stand for the same resources.

mod classes;

use serde_json::{Value, json};
use zaffre_capi::aks::{self, AUTOSCALER, Around, CREDENTIAL_SUFFIX, MODE_LABEL};
use zaffre_capi::contract::{self, CLUSTER_NAME, CORE_GROUP, Part, REPLICAS_MANAGED_BY};
use zaffre_catalog::CLUSTER_API_GROUP;
use zaffre_manifest::Manifest;
use zaffre_model::Mistake;
use zaffre_object::annotation;
use zaffre_pass::sign_in::{Identity, needs_secret};

use super::kin::Kin;
use super::review::{Level, Review};
use super::{Batch, Findings, Source, placeholders};

impl Source {
    /// Every object of the files, with its successor in the place of each deprecated one. None after an error.
    pub fn convert(&self, findings: &mut Findings) -> Option<Vec<Value>> {
        let Batch { manifests, variables, mut review, .. } = self.read_files();
        let kin = Kin::of(&manifests, &self.namespace, self.subscription.as_deref());
        let deprecated: Vec<_> = manifests.iter().filter(|manifest| successor_of(&manifest.object).is_some()).collect();
        if deprecated.is_empty() {
            review.note(Level::Doubt, "the files hold no object of an AzureManaged kind".into());
        }
        for manifest in deprecated {
            review.refuse_repeated_keys(manifest);
            placeholders::check(manifest, &variables, &mut review);
            let version = zaffre_catalog::kind(CLUSTER_API_GROUP, manifest.kind()).map(|kind| kind.storage);
            for mistake in
                version.iter().flat_map(|version| zaffre_catalog::validate(version, &manifest.object["spec"]))
            {
                review.refuse(manifest, mistake);
            }
        }
        let mut converted = Vec::new();
        for manifest in manifests.iter().take(if review.stops_rendering() { 0 } else { usize::MAX }) {
            match convert(manifest, &manifests, &kin, &mut review) {
                Ok(objects) => converted.extend(objects),
                Err(mistake) => review.refuse(manifest, mistake),
            }
        }
        findings.take_in(review);
        findings.errors.is_empty().then_some(converted)
    }
}

/// The kind that replaces that of an object or a reference, if it is deprecated.
fn successor_of(named: &Value) -> Option<String> {
    let group = named["apiGroup"].as_str().or_else(|| named["apiVersion"].as_str()?.split('/').next())?;
    aks::successor_of(named["kind"].as_str().filter(|_| group == CLUSTER_API_GROUP)?)
}

fn convert<'a>(
    manifest: &'a Manifest,
    all: &'a [Manifest],
    kin: &Kin<'a>,
    review: &mut Review,
) -> Result<Vec<Value>, Mistake> {
    let mut object = manifest.object.clone();
    if manifest.group() == CORE_GROUP {
        if manifest.kind() == "ClusterClass" {
            classes::add_patches(manifest, &mut object, all, kin, review)?;
        }
        let is_of_aks = contract::is_translated(contract::infrastructure_of(&object));
        let scaler = object.pointer_mut("/metadata/annotations").and_then(|all| all.get_mut(REPLICAS_MANAGED_BY));
        if let Some(scaler) = scaler.filter(|scaler| is_of_aks && **scaler == "true") {
            *scaler = AUTOSCALER.into();
        }
        object.get_mut("spec").into_iter().for_each(rename_references);
    }
    let Some(kind) = successor_of(&object) else { return Ok(vec![object]) };
    let (part, around) = (Part::of_holder(&object), kin.around(manifest));
    let mut successor = json!({ "apiVersion": object["apiVersion"], "kind": kind, "metadata": as_written(&object) });
    let Some(part) = part else {
        classes::check_use(manifest, all, kin)?;
        successor["spec"]["template"] = object["spec"]["template"].take();
        successor["spec"]["template"]["spec"] = json!({});
        return Ok(vec![successor]);
    };
    if around.cluster.is_null() || around.control_plane.is_null() {
        let advice = "add its Cluster, that one's AzureManagedControlPlane and, for a pool, its MachinePool";
        return Err(Mistake::advised("the files do not tell which cluster it is of", advice));
    }
    if around.subscription.is_none()
        && around.control_plane["spec"]["subscriptionID"].as_str().is_none_or(str::is_empty)
    {
        return Err(Mistake::advised("its control plane names no subscription", "pass --subscription"));
    }
    successor["spec"]["resources"] = aks::successor_resources(part, &object, around)?.into();
    let mut secret = None;
    match part {
        Part::ManagedControlPlane => {
            let version = object["spec"]["version"].as_str().unwrap_or_default();
            successor["spec"]["version"] = format!("v{}", version.trim_start_matches('v')).into();
            secret = credential(manifest, all, kin, around, review);
        }
        // The group and the network move here from the control plane, and so must the policies that have guarded them.
        Part::ManagedCluster => {
            for name in annotation::names() {
                if let Some(value) = around.control_plane["metadata"]["annotations"].get(name) {
                    successor["metadata"]["annotations"][name] = value.clone();
                }
            }
        }
        _ => {}
    }
    Ok([successor].into_iter().chain(secret).collect())
}

/// The metadata without what a cluster has added, which is about the old object.
fn as_written(object: &Value) -> Value {
    let mut metadata = object["metadata"].as_object().cloned().unwrap_or_default();
    metadata.retain(|field, _| ["annotations", "labels", "name", "namespace"].contains(&field.as_str()));
    for entries in metadata.values_mut().filter_map(Value::as_object_mut) {
        entries.retain(|key, _| key != MODE_LABEL && !key.starts_with("kubectl.kubernetes.io/"));
    }
    metadata.into()
}

/// The selectors of a class's own patches stay as they are, so that Cluster API refuses the class until they are rewritten.
fn rename_references(value: &mut Value) {
    if let Some(kind) = successor_of(value) {
        value["kind"] = kind.into();
    }
    match value {
        Value::Object(fields) => {
            fields.iter_mut().filter(|(name, _)| *name != "patches").for_each(|(_, field)| rename_references(field));
        }
        Value::Array(items) => items.iter_mut().for_each(rename_references),
        _ => {}
    }
}

/// The Secret that the objects sign in with, which nothing makes for a successor. It is left to the user if it needs a password.
fn credential<'a>(
    control_plane: &'a Manifest,
    all: &'a [Manifest],
    kin: &Kin<'a>,
    around: Around<'_>,
    review: &mut Review,
) -> Option<Value> {
    let (spec, namespace) = (&control_plane.object["spec"], kin.namespace_of(control_plane));
    let cluster = kin.cluster_name(control_plane).unwrap_or_default();
    let name = format!("{cluster}{CREDENTIAL_SUFFIX}");
    let find = |kind: &str, namespace: &str, name: &str| {
        all.iter().find(|one| (one.kind(), kin.namespace_of(one), one.name()) == (kind, namespace, Some(name)))
    };
    if find("Secret", namespace, &name).is_some() {
        return None;
    }
    let reference = |field: &str| spec["identityRef"][field].as_str().filter(|text| !text.is_empty());
    let subscription = spec["subscriptionID"].as_str().filter(|id| !id.is_empty()).or(around.subscription)?;
    let identity = find(
        "AzureClusterIdentity",
        reference("namespace").unwrap_or(namespace),
        reference("name").unwrap_or_default(),
    );
    let data = identity.map(|identity| &identity.object["spec"]).filter(|spec| !needs_secret(spec)).and_then(|spec| {
        let identity = Identity { name: &("".into(), "".into()), spec, secret: None, subscription, cloud: None };
        identity.as_secret().ok().filter(|_| identity.certificate_path().is_none())
    });
    let Some(data) = data else {
        let advice = format!("create it, with AZURE_SUBSCRIPTION_ID {subscription} and the credential of its identity");
        review.add(
            control_plane,
            Level::Doubt,
            Mistake::advised(format!("its objects need the Secret {name}"), advice),
        );
        return None;
    };
    let texts: Value =
        data.into_iter().map(|(key, bytes)| (key, String::from_utf8_lossy(&bytes.0).into_owned())).collect();
    let mut metadata = json!({ "name": name, "labels": { CLUSTER_NAME: cluster } });
    if let Some(namespace) = control_plane.namespace() {
        metadata["namespace"] = namespace.into();
    }
    Some(json!({ "apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": texts }))
}
