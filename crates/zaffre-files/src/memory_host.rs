//! Objects in memory, kept as an API server keeps them: with versions, generations, conflicts and finalizers.
//!
//! Nothing here collects garbage, since a command deletes each of its objects itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use json_patch::merge;
use k8s_openapi::api::core::v1::Node;
use parking_lot::Mutex;
use serde_json::{Value, json};
use zaffre_capi::contract::CORE_GROUP;
use zaffre_catalog::Kind;
use zaffre_model::Hold;
use zaffre_object::{ApiError, Meta};
use zaffre_pass::{Change, CoreKind, Host, Place, Sort, Store, Unreachable};

/// The fields of the metadata that only the server sets.
const OF_SERVER: [&str; 5] = ["uid", "creationTimestamp", "deletionTimestamp", "generation", "resourceVersion"];

/// A [`Host`] with no server behind it.
pub struct MemoryHost {
    state: Mutex<State>,
    clock: Arc<dyn Fn() -> Timestamp + Send + Sync>,
}

#[derive(Default)]
struct State {
    objects: BTreeMap<Place, Arc<Value>>,
    last_version: u64,
    unwatched: Vec<Notification>,
}

/// One change of an object, as a watch tells it.
pub struct Notification {
    /// The name of the object.
    pub place: Place,
    /// The object after the change; none if it has gone.
    pub object: Option<Arc<Value>>,
}

impl Notification {
    /// Tells a store of the change.
    pub fn deliver(self, store: &Store) {
        let Some(object) = self.object else { return store.forget(&self.place) };
        let meta = Meta::of(&object);
        if !self.place.key().is_some_and(|key| store.has_seen(&key, meta.uid(), meta.resource_version())) {
            store.see(self.place.sort, Arc::unwrap_or_clone(object));
        }
    }
}

impl State {
    fn find(&self, place: &Place) -> Result<Arc<Value>, ApiError> {
        self.objects.get(place).cloned().ok_or(ApiError::NotFound)
    }

    fn store(&mut self, place: &Place, mut object: Value) -> Arc<Value> {
        self.last_version += 1;
        object["metadata"]["resourceVersion"] = self.last_version.to_string().into();
        let stored = Arc::new(object);
        self.objects.insert(place.clone(), stored.clone());
        self.unwatched.push(Notification { place: place.clone(), object: Some(stored.clone()) });
        stored
    }

    /// Stores a changed object, or removes it if it is being deleted and no finalizer holds it any longer.
    fn update(&mut self, place: &Place, object: Value) -> Value {
        let meta = Meta::of(&object);
        if !meta.is_deleting() || meta.finalizers().next().is_some() {
            return Arc::unwrap_or_clone(self.store(place, object));
        }
        self.objects.remove(place);
        self.unwatched.push(Notification { place: place.clone(), object: None });
        object
    }
}

fn next_generation(object: &mut Value) {
    object["metadata"]["generation"] = (Meta::of(object).generation().unwrap_or_default() + 1).into();
}

/// Gives `object` the field that `source` has under `name`, or none if `source` has none.
fn copy_field(name: &str, source: &Value, object: &mut Value) {
    match source.get(name) {
        Some(value) => object[name] = value.clone(),
        None => drop(object.as_object_mut().and_then(|fields| fields.remove(name))),
    }
}

impl MemoryHost {
    /// A host with no objects, which dates creations and deletions by `clock`.
    pub fn new(clock: Arc<dyn Fn() -> Timestamp + Send + Sync>) -> Self {
        Self { state: Mutex::default(), clock }
    }

    /// Stores an object just as it is given, status and all. It gets the metadata of a new object where it has none.
    pub fn put(&self, place: &Place, mut object: Value) {
        let mut state = self.state.lock();
        let metadata = &mut object["metadata"];
        let uid = format!("in-memory-{}", state.last_version);
        for (name, value) in
            [("uid", json!(uid)), ("generation", json!(1)), ("creationTimestamp", json!((self.clock)()))]
        {
            if metadata[name].is_null() {
                metadata[name] = value;
            }
        }
        metadata["name"] = json!(place.name);
        if place.sort != Sort::Namespace {
            metadata["namespace"] = json!(place.namespace);
        }
        state.store(place, object);
    }

    /// Removes an object at once, whatever finalizers it has.
    pub fn remove(&self, place: &Place) {
        let mut state = self.state.lock();
        if state.objects.remove(place).is_some() {
            state.unwatched.push(Notification { place: place.clone(), object: None });
        }
    }

    /// One object as it is now.
    pub fn find(&self, place: &Place) -> Option<Arc<Value>> {
        self.state.lock().find(place).ok()
    }

    /// Every object as it is now.
    pub fn objects(&self) -> BTreeMap<Place, Arc<Value>> {
        self.state.lock().objects.clone()
    }

    /// The changes since the last call, in their order.
    pub fn watch(&self) -> Vec<Notification> {
        std::mem::take(&mut self.state.lock().unwatched)
    }
}

#[async_trait]
impl Host for MemoryHost {
    async fn get(&self, place: &Place) -> Result<Value, ApiError> {
        self.state.lock().find(place).map(Arc::unwrap_or_clone)
    }

    async fn labelled(&self, sort: Sort, namespace: &str, (name, value): (&str, &str)) -> Result<Vec<Value>, ApiError> {
        let state = self.state.lock();
        let near = state.objects.range(sort.at(namespace, "")..);
        let near = near.take_while(|(place, _)| place.sort == sort && *place.namespace == *namespace);
        Ok(near
            .map(|(_, object)| &**object)
            .filter(|object| Meta::of(object).label(name) == Some(value))
            .cloned()
            .collect())
    }

    async fn create(&self, sort: Sort, namespace: &str, object: &Value) -> Result<(), ApiError> {
        let (place, mut object) = (sort.at(namespace, Meta::of(object).name()), object.clone());
        if self.find(&place).is_some() {
            return Err(ApiError::Conflict);
        }
        copy_field("status", &Value::Null, &mut object);
        for name in OF_SERVER {
            copy_field(name, &Value::Null, &mut object["metadata"]);
        }
        self.put(&place, object);
        Ok(())
    }

    async fn change(&self, place: &Place, change: Change) -> Result<Value, ApiError> {
        let mut state = self.state.lock();
        let old = state.find(place)?;
        let is_current = |sent: &Value| {
            sent["metadata"].get("resourceVersion").is_none_or(|it| *it == old["metadata"]["resourceVersion"])
        };
        let merged = |patch: &Value| {
            let mut new = Value::clone(&old);
            merge(&mut new, patch);
            new
        };
        let mut new = match change {
            Change::Merge(mut patch) if is_current(&patch) => {
                copy_field("status", &Value::Null, &mut patch);
                merged(&patch)
            }
            Change::MergeStatus(patch) if is_current(&patch) => {
                let mut of_status = json!({});
                copy_field("status", &patch, &mut of_status);
                merged(&of_status)
            }
            Change::Replace(mut object) if is_current(&object) => {
                copy_field("status", &old, &mut object);
                object
            }
            Change::ReplaceStatus { uid, status } if uid == Meta::of(&old).uid() => {
                let mut new = Value::clone(&old);
                new["status"] = status;
                new
            }
            _ => return Err(ApiError::Conflict),
        };
        for name in OF_SERVER {
            copy_field(name, &old["metadata"], &mut new["metadata"]);
        }
        if new["spec"] != old["spec"] {
            next_generation(&mut new);
        }
        Ok(if new == *old { new } else { state.update(place, new) })
    }

    async fn delete(&self, place: &Place, uid: &str) -> Result<(), ApiError> {
        let mut state = self.state.lock();
        let mut object = Arc::unwrap_or_clone(state.find(place)?);
        if Meta::of(&object).uid() != uid {
            return Err(ApiError::Conflict);
        }
        if !Meta::of(&object).is_deleting() {
            object["metadata"]["deletionTimestamp"] = json!((self.clock)());
            next_generation(&mut object);
            state.update(place, object);
        }
        Ok(())
    }

    async fn is_crd_going(&self, _: &'static Kind) -> Result<bool, ApiError> {
        Ok(false)
    }

    async fn api_version_of(&self, _: CoreKind) -> Result<String, ApiError> {
        Ok(format!("{CORE_GROUP}/v1beta2"))
    }

    async fn nodes(&self, _: &[u8], _: &str) -> Result<Vec<Node>, Unreachable> {
        Err(Unreachable::Server("objects in memory have no workload cluster".to_owned()))
    }

    fn hold(&self, _: &str) -> Option<Hold> {
        None
    }

    async fn freeze(&self, _: &str, _: &str) -> Result<(), String> {
        Err("objects in memory have no brake".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host_with(object: Value) -> (MemoryHost, Place) {
        let (host, place) = (MemoryHost::new(Arc::new(|| Timestamp::UNIX_EPOCH)), Sort::ConfigMap.at("shop", "one"));
        host.put(&place, object);
        (host, place)
    }

    #[tokio::test]
    async fn a_write_from_an_old_version_conflicts_and_only_a_new_spec_is_a_new_generation() {
        let (host, place) = host_with(json!({ "spec": 1 }));
        let at = |version: &str, mut patch: Value| {
            patch["metadata"]["resourceVersion"] = version.into();
            patch
        };
        let with_status =
            host.change(&place, Change::MergeStatus(at("1", json!({ "spec": 2, "status": 1 })))).await.unwrap();
        assert_eq!(
            json!([with_status["spec"], with_status["status"], with_status["metadata"]["generation"]]),
            json!([1, 1, 1])
        );
        assert!(matches!(
            host.change(&place, Change::Merge(at("1", json!({ "spec": 2 })))).await,
            Err(ApiError::Conflict)
        ));
        let edited = host.change(&place, Change::Merge(at("2", json!({ "spec": 2, "status": 2 })))).await.unwrap();
        assert_eq!(json!([edited["spec"], edited["status"], edited["metadata"]["generation"]]), json!([2, 1, 2]));
    }

    #[tokio::test]
    async fn a_deleted_object_stays_until_its_last_finalizer_is_off() {
        let (host, place) = host_with(json!({ "metadata": { "uid": "u", "finalizers": ["ours"] } }));
        assert!(matches!(host.delete(&place, "another").await, Err(ApiError::Conflict)));
        host.delete(&place, "u").await.unwrap();
        assert!(Meta::of(&host.get(&place).await.unwrap()).is_deleting());
        host.change(&place, Change::Merge(json!({ "metadata": { "finalizers": [] } }))).await.unwrap();
        assert!(host.find(&place).is_none());
        assert_eq!(host.watch().iter().map(|change| change.object.is_some()).collect::<Vec<_>>(), [true, true, false]);
    }
}
