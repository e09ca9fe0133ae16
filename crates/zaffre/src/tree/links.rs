//! The other objects that one object names.

use serde_json::Value;
use zaffre_capi::contract::{self, CORE_GROUP};
use zaffre_catalog::{CLUSTER_API_GROUP, Kind};
use zaffre_kube::is_of_cluster_api;
pub(super) use zaffre_model::json::text;
use zaffre_plan::{Dependency, Subject, dependencies, export_targets};

pub(super) const SECRET: &str = "Secret";
pub(super) const CONFIG_MAP: &str = "ConfigMap";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key {
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub group: String,
}

fn group_of(holder: &Value) -> Option<&str> {
    holder["apiGroup"].as_str().or_else(|| Some(holder["apiVersion"].as_str()?.split_once('/')?.0))
}

impl Key {
    pub fn of(object: &Value) -> Self {
        let (metadata, group) = (&object["metadata"], group_of(object).unwrap_or_default().to_owned());
        let [namespace, kind, name] = [&metadata["namespace"], &object["kind"], &metadata["name"]].map(text);
        Self { namespace: namespace.to_owned(), kind: kind.to_owned(), name: name.to_owned(), group }
    }

    pub fn beside(&self, group: &str, kind: &str, name: &str) -> Self {
        Self {
            namespace: self.namespace.clone(),
            kind: kind.to_owned(),
            name: name.to_owned(),
            group: group.to_owned(),
        }
    }

    pub fn in_catalog(&self) -> Option<&'static Kind> {
        zaffre_catalog::kind(&self.group, &self.kind)
    }

    pub fn is_of_cluster_api(&self) -> bool {
        is_of_cluster_api(&self.group)
    }

    /// What a reference in the manner of Cluster API names, in a field of this name.
    pub fn named_by(&self, field: &str, reference: &Value) -> Option<Self> {
        let (group, kind) = match field {
            "identityRef" => (CLUSTER_API_GROUP, "AzureClusterIdentity"),
            "clientSecret" => ("", SECRET),
            _ if field.ends_with("Ref") => {
                (group_of(reference).filter(|group| is_of_cluster_api(group))?, reference["kind"].as_str()?)
            }
            _ => return None,
        };
        let mut key = self.beside(group, kind, reference["name"].as_str().filter(|name| !name.is_empty())?);
        if let Some(namespace) = reference["namespace"].as_str().filter(|namespace| !namespace.is_empty()) {
            namespace.clone_into(&mut key.namespace);
        }
        Some(key)
    }

    /// The Cluster that an object of Cluster API belongs to.
    pub fn cluster(&self, object: &Value) -> Option<Self> {
        let name = contract::cluster_through(object, object)?;
        Some(self.beside(CORE_GROUP, "Cluster", name)).filter(|cluster| cluster != self && self.is_of_cluster_api())
    }

    fn of_dependency(&self, dependency: &Dependency) -> Self {
        match dependency {
            Dependency::Owner(other) | Dependency::Object(other) => self.beside(&other.group, &other.kind, &other.name),
            Dependency::Secret(name) => self.beside("", SECRET, name),
            Dependency::ConfigMap(name) => self.beside("", CONFIG_MAP, name),
        }
    }
}

#[derive(Default)]
pub(super) struct Links {
    /// The object's owners. The one that it is drawn under comes first.
    pub owners: Vec<Key>,
    pub uses: Vec<Key>,
    pub exports: Vec<Key>,
}

impl Links {
    pub fn of(key: &Key, object: &Value) -> Self {
        let mut links = Self { owners: cluster_api_owners(key, object), ..Self::default() };
        if let Some(kind) = key.in_catalog().filter(|kind| !kind.is_cluster_api()) {
            let subject = Subject { kind, version: zaffre_object::version::written_version(kind, object), object };
            for dependency in dependencies(&subject) {
                let other = key.of_dependency(&dependency);
                if matches!(dependency, Dependency::Owner(_)) {
                    links.owners.push(other.clone());
                }
                links.uses.push(other);
            }
            links.exports = export_targets(&subject).iter().map(|target| key.of_dependency(target)).collect();
        } else {
            if links.owners.is_empty() {
                links.owners.extend(key.cluster(object));
            }
            references_in(key, &object["spec"], &mut links.uses);
        }
        links.uses.sort();
        links.uses.dedup();
        links
    }
}

/// The object's owners among Cluster API's kinds. Those of other projects, such as a Helm release, are left out.
fn cluster_api_owners(key: &Key, object: &Value) -> Vec<Key> {
    let mut owners: Vec<_> = object["metadata"]["ownerReferences"].as_array().into_iter().flatten().collect();
    owners.sort_by_key(|owner| (owner["controller"] != true, owner["kind"] == "Cluster"));
    let key_of = |owner: &Value| Some(key.beside(group_of(owner)?, text(&owner["kind"]), text(&owner["name"])));
    owners.into_iter().filter_map(key_of).filter(Key::is_of_cluster_api).collect()
}

fn references_in(key: &Key, value: &Value, found: &mut Vec<Key>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| references_in(key, item, found)),
        Value::Object(fields) => {
            for (field, inner) in fields {
                match key.named_by(field, inner) {
                    Some(other) => found.push(other),
                    None => references_in(key, inner, found),
                }
            }
        }
        _ => {}
    }
}

/// The Secret or ConfigMap that a message of the operator names, as `Secret "login"` or as `Secret team/login`.
///
/// Only the operator knows which credential or key it lacks, and this way the tree needs no right to read Secrets.
pub(super) fn input_named_in(message: &str, holder: &Key) -> Option<Key> {
    let words: Vec<_> = message.split_whitespace().collect();
    words.windows(2).filter(|pair| [SECRET, CONFIG_MAP].contains(&pair[0])).find_map(|pair| {
        let word = pair[1].trim_end_matches([',', ';', ':']);
        let quoted = word.strip_prefix('"').and_then(|word| word.strip_suffix('"'));
        let (namespace, name) = quoted.map(|name| (&*holder.namespace, name)).or_else(|| word.split_once('/'))?;
        Some(Key { namespace: namespace.to_owned(), ..holder.beside("", pair[0], name) })
    })
}
