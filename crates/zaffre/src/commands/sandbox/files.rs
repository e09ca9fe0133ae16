//! The user's objects: what they need of the sandbox, and putting them into it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use serde_json::Value;
use zaffre_catalog::{CLUSTER_API_GROUP, Kind};
use zaffre_manifest::Manifest;
use zaffre_plan::{Dependency, Subject};
use zaffre_sandbox::{Error, Objects};

use super::clusters;

pub const FIELD_MANAGER: &str = "zaffre-sandbox";
const CRD: &str = "CustomResourceDefinition";
/// How long the API server may take to serve the kinds of CRDs in the files.
const DISCOVERY_TIMEOUT: Duration = Duration::from_secs(30);

/// Names an object, whatever its version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub namespace: String,
    pub group: String,
    pub kind: String,
    pub name: String,
}

impl Key {
    fn of(manifest: &Manifest) -> Self {
        Self {
            namespace: manifest.namespace().unwrap_or("default").to_owned(),
            group: manifest.group().to_owned(),
            kind: manifest.kind().to_owned(),
            name: manifest.name().unwrap_or_default().to_owned(),
        }
    }

    pub fn sibling(&self, group: &str, kind: &str, name: &str) -> Self {
        Self { namespace: self.namespace.clone(), group: group.into(), kind: kind.into(), name: name.into() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}/{}", self.kind, self.namespace, self.name)
    }
}

/// An object that the operator is to make Ready.
pub struct Awaited {
    pub key: Key,
    pub kind: &'static Kind,
    /// `file:line`.
    pub place: String,
    /// What it depends on that the files neither hold nor export.
    pub missing: Vec<Key>,
}

pub struct Files(BTreeMap<Key, Manifest>);

impl Files {
    /// Refuses what is sure to fail, before anything slow starts.
    pub fn new(manifests: Vec<Manifest>) -> anyhow::Result<Self> {
        let mut objects = BTreeMap::<Key, Manifest>::new();
        for manifest in manifests {
            let (key, place) = (Key::of(&manifest), &manifest.place);
            if key.name.is_empty() {
                bail!("{place}: the object has no metadata.name");
            }
            if let Some(kind) = zaffre_catalog::kind(&key.group, &key.kind).filter(|_| subject(&manifest).is_none()) {
                let versions: Vec<_> = kind.versions.iter().map(|version| version.name).collect();
                bail!(
                    "{place}: {} has no version {}; it has {}",
                    key.kind,
                    manifest.api_version(),
                    versions.join(", ")
                );
            }
            if clusters::names_other_cloud(&manifest) {
                bail!("{place}: {key}: {}", clusters::OTHER_CLOUD);
            }
            if let Some(first) = objects.get(&key).filter(|first| first.object != manifest.object) {
                bail!("{place}: {key} is defined differently at {}", first.place);
            }
            objects.entry(key).or_insert(manifest);
        }
        Ok(Self(objects))
    }

    /// Whole groups, so that related kinds can be tried with kubectl.
    pub fn crd_globs(&self) -> BTreeSet<String> {
        let glob = |kind: &Kind| format!("{}/{}", kind.group, if kind.is_unreviewed() { kind.name } else { "*" });
        let provider = self.0.keys().any(clusters::is_involved).then(|| format!("{CLUSTER_API_GROUP}/*"));
        self.0.values().filter_map(subject).map(|subject| glob(subject.kind)).chain(provider).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Value)> {
        self.0.iter().map(|(key, manifest)| (key, &manifest.object))
    }

    pub fn get(&self, key: &Key) -> Option<&Value> {
        self.0.get(key).map(|manifest| &manifest.object)
    }

    /// The Secrets, and the identities in the shape of Secrets.
    pub fn credentials(&self) -> Vec<Value> {
        let secrets = self
            .iter()
            .filter(|(key, _)| key.group.is_empty() && key.kind == "Secret")
            .map(|(_, secret)| secret.clone());
        secrets.chain(clusters::credentials(self)).collect()
    }

    /// Whether the object is one of Cluster API that has neither a controller here nor a CRD in the files.
    pub fn is_left_out(&self, key: &Key) -> bool {
        clusters::lacks_controller(key) && !self.has_crd_in(&key.group)
    }

    fn has_crd_in(&self, group: &str) -> bool {
        self.iter().any(|(key, crd)| key.kind == CRD && crd["spec"]["group"] == group)
    }

    pub fn awaited(&self) -> Vec<Awaited> {
        let exports = |(key, manifest)| Some(keys_of(key, &zaffre_plan::export_targets(&subject(manifest)?)));
        let exported: BTreeSet<_> = self.0.iter().filter_map(exports).flatten().collect();
        let awaited = |(key, manifest): (&Key, &Manifest)| {
            let subject = subject(manifest)?;
            let mut missing = if subject.kind.is_cluster_api() {
                clusters::needs(self, key, &manifest.object)?
            } else {
                keys_of(key, &zaffre_plan::dependencies(&subject))
            };
            missing.retain(|needed| !self.0.contains_key(needed) && !exported.contains(needed));
            Some(Awaited { key: key.clone(), kind: subject.kind, place: manifest.place.to_string(), missing })
        };
        self.0.iter().filter_map(awaited).collect()
    }

    /// Namespaces and Secrets go first, so that the operator sees their policies and credentials from the start.
    pub async fn apply(&self, objects: &Objects) -> anyhow::Result<()> {
        let mut ordered: Vec<_> = self.0.iter().filter(|(key, _)| !self.is_left_out(key)).collect();
        ordered.sort_by_key(|(key, manifest)| {
            (!matches!(key.kind.as_str(), "Namespace" | CRD), subject(manifest).is_some())
        });
        let mut namespaces = BTreeSet::new();
        for (key, manifest) in ordered {
            let applied = async {
                if namespaces.insert(&key.namespace) {
                    objects.ensure_namespace(&key.namespace).await?;
                }
                self.apply_one(objects, manifest).await
            };
            applied.await.with_context(|| format!("{}: cannot apply {key}", manifest.place))?;
        }
        Ok(())
    }

    async fn apply_one(&self, objects: &Objects, manifest: &Manifest) -> Result<(), Error> {
        let object = without_history(&manifest.object);
        let has_crd = subject(manifest).is_some() || self.has_crd_in(manifest.group());
        let deadline = Instant::now() + DISCOVERY_TIMEOUT;
        loop {
            match objects.apply(&object, FIELD_MANAGER).await {
                Err(Error::UnknownKind { .. }) if has_crd && Instant::now() < deadline => {
                    tokio::time::sleep(Duration::from_millis(200)).await;
                }
                // The API server quotes the value that it refuses.
                Err(Error::Refused { code, message }) if manifest.kind() == "Secret" => {
                    return Err(Error::Refused { code, message: without_values(&message, &object) });
                }
                result => return result.map(drop),
            }
        }
    }
}

fn subject(manifest: &Manifest) -> Option<Subject<'_>> {
    let kind = zaffre_catalog::kind(manifest.group(), manifest.kind())?;
    let version = kind.version(manifest.api_version().rsplit('/').next()?)?;
    Some(Subject { kind, version, object: &manifest.object })
}

fn keys_of(key: &Key, named: &[Dependency]) -> Vec<Key> {
    let key_of = |dependency: &Dependency| match dependency {
        Dependency::Owner(other) | Dependency::Object(other) => key.sibling(&other.group, &other.kind, &other.name),
        Dependency::Secret(name) => key.sibling("", "Secret", name),
        Dependency::ConfigMap(name) => key.sibling("", "ConfigMap", name),
    };
    named.iter().map(key_of).collect()
}

fn members(collection: &Value) -> impl Iterator<Item = &Value> {
    let items = collection.as_array().into_iter().flatten();
    items.chain(collection.as_object().into_iter().flat_map(|map| map.values()))
}

/// What `kubectl get -o yaml` prints is tied to its cluster: owners that are not here would get the object collected.
fn without_history(object: &Value) -> Value {
    let mut object = object.clone();
    if let Some(metadata) = object["metadata"].as_object_mut() {
        for field in ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "ownerReferences"] {
            metadata.remove(field);
        }
        if let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_object_mut) {
            annotations.remove(zaffre_model::names::record::OPERATOR_NAMESPACE);
        }
    }
    if let Some(fields) = object.as_object_mut() {
        fields.remove("status");
    }
    object
}

/// Only a value that is not text gets quoted, and in Go's spelling, so such a message is replaced whole.
fn without_values(message: &str, secret: &Value) -> String {
    let is_text_map = |map: &Value| map.is_null() || (map.is_object() && members(map).all(Value::is_string));
    if is_text_map(&secret["data"]) && is_text_map(&secret["stringData"]) {
        message.to_owned()
    } else {
        "data and stringData must map keys to text; quote numbers and booleans".to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(text: &str) -> anyhow::Result<Files> {
        Files::new(zaffre_manifest::parse("f", text).unwrap())
    }

    const GROUP: &str = "{apiVersion: resources.azure.com/v1api20200601, kind: ResourceGroup, metadata: {name: g}}";

    #[test]
    fn what_cannot_be_applied_is_refused_at_once() {
        let cases = [
            ("{apiVersion: v1, kind: Secret}".to_owned(), "f:1: the object has no metadata.name"),
            (GROUP.replace("v1api20200601", "v9"), "it has v1api20200601"),
            (format!("{GROUP}\n---\n{}", GROUP.replace("}}", "}, spec: {}}")), "defined differently at f:1"),
            (
                "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, metadata: {name: c}, \
                 spec: {azureEnvironment: AzureChinaCloud}}"
                    .to_owned(),
                "only AzurePublicCloud",
            ),
        ];
        for (text, expected) in cases {
            let error = files(&text).err().unwrap().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn a_dependency_is_missing_unless_its_namespace_has_it() {
        let zone = |namespace| {
            format!(
                "---\n{{apiVersion: network.azure.com/v1api20240601, kind: PrivateDnsZone, \
                 metadata: {{name: z, namespace: {namespace}}}, spec: {{owner: {{name: g}}}}}}\n"
            )
        };
        let files = files(&format!("{GROUP}\n{}{}", zone("default"), zone("other"))).unwrap();
        let missing: Vec<_> = files.awaited().iter().flat_map(|object| &object.missing).map(Key::to_string).collect();
        assert_eq!(missing, ["ResourceGroup other/g"]);
        assert_eq!(Vec::from_iter(files.crd_globs()), ["network.azure.com/*", "resources.azure.com/*"]);
    }
}
