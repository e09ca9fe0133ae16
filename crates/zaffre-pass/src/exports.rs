//! Writes an object's exports to Secrets and ConfigMaps, and only to those that are its own.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use k8s_openapi::{ByteString, Metadata};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use zaffre_model::names::record;
use zaffre_model::{Pace, Problem, Reason, Secrets};
use zaffre_object::{ApiError, if_found};
use zaffre_plan::exports::{Export, Exports, Gathered};

use crate::{Change, Controller, Host, Sort};

/// How often a write is tried when others keep writing the same object first.
const ATTEMPTS: usize = 3;

/// Works the exports out. Costly expressions hold up neither the thread of the passes nor those of another namespace.
pub(crate) async fn evaluate(controller: &Controller, namespace: &str, gathered: Gathered) -> Result<Exports, Problem> {
    if !gathered.has_expressions() {
        return gathered.evaluate();
    }
    let _turn = controller.evaluating.lock(namespace).await;
    let evaluation = tokio::task::spawn_blocking(|| gathered.evaluate()).await;
    evaluation.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

/// Makes the Secrets and ConfigMaps in `namespace` hold the exports of `owner`. One that is already right is not
/// written. One that cannot be written does not hold up the others.
pub(crate) async fn write(
    host: &dyn Host,
    owner: &OwnerReference,
    namespace: &str,
    exports: &Exports,
) -> Result<(), Problem> {
    let (secrets, config_maps) = tokio::join!(
        write_all::<Secret>(host, owner, namespace, &exports.secrets),
        write_all::<ConfigMap>(host, owner, namespace, &exports.config_maps),
    );
    secrets.and(config_maps)
}

trait Target: Metadata<Ty = ObjectMeta> + Clone + Default + DeserializeOwned + PartialEq + Serialize {
    const SORT: Sort;

    /// Replaces all values.
    fn hold(&mut self, data: &BTreeMap<String, String>);
}

impl Target for Secret {
    const SORT: Sort = Sort::Secret;

    fn hold(&mut self, data: &BTreeMap<String, String>) {
        let bytes = data.iter().map(|(key, value)| (key.clone(), ByteString(value.clone().into_bytes())));
        self.data = unless_empty(bytes.collect());
    }
}

impl Target for ConfigMap {
    const SORT: Sort = Sort::ConfigMap;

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
    let old = Mark::on(target.metadata());
    let keys = |map: &BTreeMap<String, String>| map.keys().cloned().collect();
    let mark = Mark { of: identity(owner), labels: keys(&export.labels), annotations: keys(&export.annotations) };
    let metadata = target.metadata_mut();
    for (map, dropped, given) in [
        (&mut metadata.labels, &old.labels, &export.labels),
        (&mut metadata.annotations, &old.annotations, &export.annotations),
    ] {
        let foreign = map.take().into_iter().flatten().filter(|(key, _)| !dropped.contains(key));
        *map = unless_empty(foreign.chain(given.clone()).collect());
    }
    let mark = serde_json::to_string(&mark).expect("strings and lists of them are JSON");
    metadata.annotations.get_or_insert_default().insert(record::EXPORT.to_owned(), mark);
    let owners = metadata.owner_references.get_or_insert_default();
    if owners.iter().all(|own| own.uid != owner.uid) {
        owners.retain(|own| identity(own) != identity(owner));
        owners.push(owner.clone());
    }
    target
}

async fn write_all<T: Target>(
    host: &dyn Host,
    owner: &OwnerReference,
    namespace: &str,
    exports: &BTreeMap<String, Export>,
) -> Result<(), Problem> {
    let mut outcome = Ok(());
    for (name, export) in exports {
        outcome = outcome.and(write_one::<T>(host, owner, (namespace, name), export).await);
    }
    outcome
}

async fn write_one<T: Target>(
    host: &dyn Host,
    owner: &OwnerReference,
    (namespace, name): (&str, &str),
    export: &Export,
) -> Result<(), Problem> {
    let (kind, location, mut attempts) = (T::KIND, T::SORT.at(namespace, name), 1..ATTEMPTS);
    let error = loop {
        let written = match if_found(host.get(&location).await).map(|found| found.map(serde_json::from_value::<T>)) {
            Ok(None) => {
                let mut new = T::default();
                new.metadata_mut().name = Some(name.to_owned());
                host.create(T::SORT, namespace, &json!(updated(new, owner, export))).await
            }
            Ok(Some(Ok(found))) if belongs_to(found.metadata(), owner) => {
                let wanted = updated(found.clone(), owner, export);
                // The resourceVersion in the object makes sure that what is replaced is what was found to be ours.
                if wanted == found {
                    Ok(())
                } else {
                    host.change(&location, Change::Replace(json!(wanted))).await.map(drop)
                }
            }
            Ok(Some(_)) => {
                let message =
                    format!("{kind} {name:?} exists and is not this object's export; delete it or use another name");
                return Err(Problem::error(Reason::FailedWritingAdditionalKubernetesObjects, message));
            }
            Err(error) => Err(error),
        };
        match written {
            Ok(()) => return Ok(()),
            Err(ApiError::NotFound | ApiError::Conflict) if attempts.next().is_some() => {}
            Err(error) => break error,
        }
    };
    let pace = if error.has_status(&[400, 403, 422]) { Pace::Normal } else { Pace::Fast };
    // An admission webhook may quote what it refuses.
    let values = export.data.values().filter(|_| T::SORT == Sort::Secret).cloned().collect();
    let said = Secrets { fields: Vec::new(), values }.strike_from(&error.to_string());
    Err(Problem::warning(
        Reason::FailedWritingAdditionalKubernetesObjects,
        format!("cannot write {kind} {name:?}: {said}"),
        pace,
    ))
}
