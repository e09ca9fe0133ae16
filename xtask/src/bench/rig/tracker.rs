//! Follows which objects exist and are Ready, by watching, which costs the API server far less than polling.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::pin::pin;
use std::sync::Arc;

use anyhow::Result;
use futures::StreamExt;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{OwnerReference, Time};
use kube::api::{Api, ApiResource, ObjectMeta};
use kube::core::{DynamicResourceScope, GroupVersionKind};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use tokio::task::JoinSet;
use zaffre_sandbox::Objects;

/// Names an object of the default namespace.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub kind: String,
    pub name: String,
}

impl Key {
    pub fn of(manifest: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Self { kind: text(&manifest["kind"]), name: text(&manifest["metadata"]["name"]) }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.kind, self.name)
    }
}

/// Every object that exists, with why it is not Ready, or `None` if it is.
pub type States = HashMap<Key, Option<String>>;

pub struct Tracker {
    states: Arc<Mutex<States>>,
    _watches: JoinSet<()>,
}

impl Tracker {
    /// Watches the kinds of these manifests.
    pub fn start<'a>(objects: &Objects, manifests: impl IntoIterator<Item = &'a Value>) -> Result<Self> {
        let kinds: BTreeMap<_, _> = manifests.into_iter().map(|one| (Key::of(one).kind, &one["apiVersion"])).collect();
        let (states, mut watches) = (Arc::<Mutex<States>>::default(), JoinSet::new());
        for (kind, api_version) in kinds {
            let version: kube::core::GroupVersion = api_version.as_str().unwrap_or_default().parse()?;
            let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(&version.group, &version.version, &kind));
            watches.spawn(follow(Api::all_with(objects.client(), &resource), kind, states.clone()));
        }
        Ok(Self { states, _watches: watches })
    }

    pub fn states(&self) -> MutexGuard<'_, States> {
        self.states.lock()
    }

    /// Whether there are just this many objects, all of them Ready.
    pub fn all_ready(&self, count: usize) -> bool {
        let states = self.states();
        states.len() == count && states.values().all(Option::is_none)
    }

    /// A line for each of the first few objects that are not Ready.
    pub fn stragglers(&self) -> String {
        let states = self.states();
        let mut lines: Vec<_> =
            states.iter().filter_map(|(key, why)| Some(format!("{key}: {}", why.as_ref()?))).collect();
        lines.sort();
        format!(
            "{} of {} objects are not Ready\n{}",
            lines.len(),
            states.len(),
            lines[..lines.len().min(10)].join("\n")
        )
    }
}

async fn follow(api: Api<Seen>, kind: String, states: Arc<Mutex<States>>) {
    let key = |seen: &Seen| Key { kind: kind.clone(), name: seen.metadata.name.clone().unwrap_or_default() };
    let mut events = pin!(watcher(api, watcher::Config::default()).default_backoff());
    let mut listed = States::new();
    while let Some(event) = events.next().await {
        match event {
            Ok(Event::InitApply(seen) | Event::Apply(seen)) if seen.is_by_product(&kind) => {}
            Ok(Event::Init) => listed.clear(),
            Ok(Event::InitApply(seen)) => drop(listed.insert(key(&seen), seen.why_not_ready())),
            Ok(Event::InitDone) => {
                let mut states = states.lock();
                states.retain(|key, _| key.kind != kind);
                states.extend(listed.drain());
            }
            Ok(Event::Apply(seen)) => drop(states.lock().insert(key(&seen), seen.why_not_ready())),
            Ok(Event::Delete(seen)) => drop(states.lock().remove(&key(&seen))),
            Err(error) => eprintln!("  the watch of {kind} will be tried again: {error}"),
        }
    }
}

/// The few fields of an object that the tracker reads, since parsing all of it would make the driver the busiest process.
#[derive(Clone, Debug, Deserialize)]
struct Seen {
    #[serde(deserialize_with = "few_metadata")]
    metadata: ObjectMeta,
    #[serde(default)]
    status: Status,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Status {
    conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Condition {
    r#type: String,
    status: String,
    reason: String,
    message: String,
    observed_generation: Option<i64>,
}

fn few_metadata<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ObjectMeta, D::Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Few {
        name: Option<String>,
        resource_version: Option<String>,
        generation: Option<i64>,
        deletion_timestamp: Option<Time>,
        owner_references: Option<Vec<OwnerReference>>,
    }
    let Few { name, resource_version, generation, deletion_timestamp, owner_references } =
        Few::deserialize(deserializer)?;
    Ok(ObjectMeta { name, resource_version, generation, deletion_timestamp, owner_references, ..ObjectMeta::default() })
}

impl Seen {
    /// CAPZ makes a group object for each cluster, which is no part of the workload. No group of a workload has an owner.
    fn is_by_product(&self, kind: &str) -> bool {
        kind == "ResourceGroup" && self.metadata.owner_references.iter().flatten().next().is_some()
    }

    fn why_not_ready(&self) -> Option<String> {
        let Some(ready) = self.status.conditions.iter().find(|condition| condition.r#type == "Ready") else {
            return Some("it has no condition Ready".to_owned());
        };
        if ready.status != "True" {
            Some(format!("{} {}", ready.reason, ready.message))
        } else if self.metadata.deletion_timestamp.is_some() {
            Some("it is being deleted".to_owned())
        } else {
            // CAPZ's conditions name no generation.
            let is_old = ready.observed_generation.is_some_and(|seen| Some(seen) != self.metadata.generation);
            is_old.then(|| "its condition is of an earlier spec".to_owned())
        }
    }
}

impl kube::Resource for Seen {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        resource.kind.as_str().into()
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        resource.group.as_str().into()
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        resource.version.as_str().into()
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        resource.plural.as_str().into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_group_with_an_owner_is_a_by_product() {
        let seen = |owners: Value| Seen::deserialize(json!({"metadata": {"ownerReferences": owners}})).unwrap();
        let owned = seen(json!([{"apiVersion": "v1", "kind": "AzureCluster", "name": "a", "uid": "1"}]));
        assert!(owned.is_by_product("ResourceGroup"));
        assert!(!owned.is_by_product("AzureCluster"));
        assert!(!seen(Value::Null).is_by_product("ResourceGroup"));
    }
}
