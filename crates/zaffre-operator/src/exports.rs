//! Writes an object's exports to Secrets and ConfigMaps, and only to those that are its own.

use std::collections::BTreeMap;
use std::fmt::Debug;

use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use k8s_openapi::{ByteString, NamespaceResourceScope};
use kube::api::PostParams;
use kube::{Api, Client, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zaffre_model::names::{FIELD_MANAGER, record};
use zaffre_model::{Pace, Problem, Reason, Secrets};
use zaffre_plan::exports::{Export, Exports};

/// How often a write is tried when others keep writing the same object first.
const ATTEMPTS: usize = 3;

/// Makes the Secrets and ConfigMaps in `namespace` hold the exports of `owner`. One that is already right is not
/// written. One that cannot be written does not hold up the others.
pub async fn write(client: &Client, owner: &OwnerReference, namespace: &str, exports: &Exports) -> Result<(), Problem> {
    let (secrets, config_maps) = tokio::join!(
        write_all::<Secret>(client, owner, namespace, &exports.secrets),
        write_all::<ConfigMap>(client, owner, namespace, &exports.config_maps),
    );
    secrets.and(config_maps)
}

trait Target:
    Resource<DynamicType = (), Scope = NamespaceResourceScope>
    + Clone
    + Debug
    + Default
    + DeserializeOwned
    + PartialEq
    + Serialize
{
    /// Replaces all values.
    fn hold(&mut self, data: &BTreeMap<String, String>);
}

impl Target for Secret {
    fn hold(&mut self, data: &BTreeMap<String, String>) {
        let bytes = data.iter().map(|(key, value)| (key.clone(), ByteString(value.clone().into_bytes())));
        self.data = unless_empty(bytes.collect());
    }
}

impl Target for ConfigMap {
    fn hold(&mut self, data: &BTreeMap<String, String>) {
        self.data = unless_empty(data.clone());
        self.binary_data = None;
    }
}

/// The API server drops an empty map, which would then differ on every pass.
fn unless_empty<T>(map: BTreeMap<String, T>) -> Option<BTreeMap<String, T>> {
    (!map.is_empty()).then_some(map)
}

/// The annotation on an export. Unlike an owner reference, it survives a backup and a restore.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Mark {
    /// The exporting object, as `Kind.group/name`.
    of: String,
    /// The keys of the labels that the spec gave, so that they can be told from foreign ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    labels: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    annotations: Vec<String>,
}

impl Mark {
    fn on(metadata: &ObjectMeta) -> Self {
        let text = metadata.annotations.as_ref().and_then(|annotations| annotations.get(record::EXPORT));
        text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }
}

/// Names the owner without its version and UID, which may both change.
fn identity(owner: &OwnerReference) -> String {
    let group = owner.api_version.split('/').next().unwrap_or_default();
    format!("{}.{group}/{}", owner.kind, owner.name)
}

fn belongs_to(metadata: &ObjectMeta, owner: &OwnerReference) -> bool {
    match metadata.owner_references.as_deref().unwrap_or_default() {
        [] => Mark::on(metadata).of == identity(owner),
        owners => owners.iter().any(|own| identity(own) == identity(owner)),
    }
}

/// `target` as it should be, with the labels, annotations and owners that others gave it.
fn updated<T: Target>(mut target: T, owner: &OwnerReference, export: &Export) -> T {
    target.hold(&export.data);
    let old = Mark::on(target.meta());
    let keys = |map: &BTreeMap<String, String>| map.keys().cloned().collect();
    let mark = Mark { of: identity(owner), labels: keys(&export.labels), annotations: keys(&export.annotations) };
    let metadata = target.meta_mut();
    for (map, dropped, given) in [
        (&mut metadata.labels, &old.labels, &export.labels),
        (&mut metadata.annotations, &old.annotations, &export.annotations),
    ] {
        let foreign = map.take().into_iter().flatten().filter(|(key, _)| !dropped.contains(key));
        *map = unless_empty(foreign.chain(given.clone()).collect());
    }
    let mark = serde_json::to_string(&mark).expect("strings and lists of them are JSON");
    target.annotations_mut().insert(record::EXPORT.to_owned(), mark);
    let owners = target.owner_references_mut();
    if owners.iter().all(|own| own.uid != owner.uid) {
        owners.retain(|own| identity(own) != identity(owner));
        owners.push(owner.clone());
    }
    target
}

async fn write_all<T: Target>(
    client: &Client,
    owner: &OwnerReference,
    namespace: &str,
    exports: &BTreeMap<String, Export>,
) -> Result<(), Problem> {
    let api = Api::<T>::namespaced(client.clone(), namespace);
    let mut outcome = Ok(());
    for (name, export) in exports {
        outcome = outcome.and(write_one(&api, owner, name, export).await);
    }
    outcome
}

async fn write_one<T: Target>(
    api: &Api<T>,
    owner: &OwnerReference,
    name: &str,
    export: &Export,
) -> Result<(), Problem> {
    let kind = T::kind(&());
    let parameters = PostParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PostParams::default() };
    let mut attempts = 1..ATTEMPTS;
    loop {
        let written = match api.get_opt(name).await {
            Ok(None) => {
                let mut new = T::default();
                new.meta_mut().name = Some(name.to_owned());
                api.create(&parameters, &updated(new, owner, export)).await
            }
            Ok(Some(found)) if !belongs_to(found.meta(), owner) => {
                let message =
                    format!("{kind} {name:?} exists and is not this object's export; delete it or use another name");
                return Err(Problem::error(Reason::FailedWritingAdditionalKubernetesObjects, message));
            }
            Ok(Some(found)) => {
                let wanted = updated(found.clone(), owner, export);
                // The resourceVersion in it makes sure that what is replaced is what was found to be ours.
                if wanted == found { Ok(found) } else { api.replace(name, &parameters, &wanted).await }
            }
            Err(error) => Err(error),
        };
        let (said, pace) = match written {
            Ok(_) => return Ok(()),
            Err(kube::Error::Api(status)) if matches!(status.code, 404 | 409) && attempts.next().is_some() => continue,
            Err(kube::Error::Api(status)) if matches!(status.code, 400 | 403 | 422) => (status.message, Pace::Normal),
            Err(kube::Error::Api(status)) => (status.message, Pace::Fast),
            Err(error) => (error.to_string(), Pace::Fast),
        };
        // An admission webhook may quote what it refuses.
        let values = export.data.values().filter(|_| kind == Secret::kind(&())).cloned().collect();
        let said = Secrets { fields: Vec::new(), values }.strike_from(&said);
        return Err(Problem::warning(
            Reason::FailedWritingAdditionalKubernetesObjects,
            format!("cannot write {kind} {name:?}: {said}"),
            pace,
        ));
    }
}
