//! Feeds the store from the API server.

use std::collections::HashSet;
use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::pin::pin;
use std::sync::Arc;

use futures::StreamExt;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Secret};
use kube::api::{ApiResource, DynamicObject, ObjectMeta, PartialObjectMeta};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Resource};
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use zaffre_capi::contract;
use zaffre_catalog::Kind;
use zaffre_model::names::CREDENTIAL_FINALIZER;
use zaffre_object::{Annotations, Key, Named};

use crate::core_kinds::CoreKind;
use crate::operate::Shared;
use crate::store::{InputKind, Source, Stamp};
use crate::watched::Watched;

/// Small pages keep the memory of a start near that of the steady state.
const PAGE_SIZE: u32 = 100;

/// Where one watch puts what it sees.
trait Sink<T>: Send + 'static {
    fn put(&self, object: T);
    fn remove(&self, name: Named);
    /// Everything that is stored for this kind, in any namespace.
    fn names(&self) -> Vec<Named>;
}

/// Starts all watches, and returns once the store is complete: duplicates and children cannot be judged before.
pub(crate) async fn start(shared: &Arc<Shared>, tasks: &mut JoinSet<()>) {
    let client = &shared.client;
    let targets = &shared.settings.target_namespaces;
    let scopes: Vec<Option<&str>> =
        if targets.is_empty() { vec![None] } else { targets.iter().map(|name| Some(name.as_str())).collect() };
    let config = watcher::Config::default().page_size(PAGE_SIZE);
    for scope in scopes {
        // Not awaited: a pass reads a Namespace that the store lacks, and says so if it cannot.
        let own = scope.map_or(config.clone(), |name| config.clone().fields(&format!("metadata.name={name}")));
        let sink = Namespaces(shared.clone(), scope.map(Arc::from));
        spawn(tasks, Api::<PartialObjectMeta<Namespace>>::all(client.clone()), own, None, sink);

        let secrets = scope.map_or_else(|| Api::all(client.clone()), |name| Api::namespaced(client.clone(), name));
        let maps = scope.map_or_else(|| Api::all(client.clone()), |name| Api::namespaced(client.clone(), name));
        let mut synced = vec![
            spawn::<PartialObjectMeta<Secret>>(
                tasks,
                secrets,
                config.clone(),
                scope,
                Inputs(shared.clone(), InputKind::Secret),
            ),
            spawn::<PartialObjectMeta<ConfigMap>>(
                tasks,
                maps,
                config.clone(),
                scope,
                Inputs(shared.clone(), InputKind::ConfigMap),
            ),
        ];
        for &kind in &shared.kinds {
            let resource = ApiResource {
                group: kind.group.to_owned(),
                version: kind.storage.name.to_owned(),
                api_version: format!("{}/{}", kind.group, kind.storage.name),
                kind: kind.name.to_owned(),
                plural: kind.plural.to_owned(),
            };
            let api = match scope {
                Some(name) => Api::namespaced_with(client.clone(), name, &resource),
                None => Api::all_with(client.clone(), &resource),
            };
            synced.push(spawn::<Watched>(tasks, api, config.clone(), scope, Objects(shared.clone(), kind)));
        }
        futures::future::join_all(synced).await;
        for kind in CoreKind::ALL {
            tasks.spawn(watch_core(shared.clone(), kind, scope.map(str::to_owned), config.clone()));
        }
    }
}

/// Begins when a pass first needs the kind. The first list then wakes the objects that have read one meanwhile.
async fn watch_core(shared: Arc<Shared>, kind: CoreKind, scope: Option<String>, config: watcher::Config) {
    let (client, resource) = (shared.client.clone(), shared.core_kinds.found(kind).await);
    let api = match &scope {
        Some(name) => Api::namespaced_with(client, name, resource),
        None => Api::all_with(client, resource),
    };
    let mut task = JoinSet::new();
    spawn::<PartialObjectMeta<DynamicObject>>(&mut task, api, config, scope.as_deref(), Core(shared.clone(), kind));
    task.join_all().await;
}

/// Returns what resolves once the first list is in.
fn spawn<T>(
    tasks: &mut JoinSet<()>,
    api: Api<T>,
    config: watcher::Config,
    scope: Option<&str>,
    sink: impl Sink<T>,
) -> oneshot::Receiver<()>
where
    T: Resource + Clone + Debug + DeserializeOwned + Send + 'static,
{
    let (synced, is_synced) = oneshot::channel();
    let scope: Option<Arc<str>> = scope.map(Arc::from);
    tasks.spawn(async move {
        let url = api.resource_url().to_owned();
        let mut synced = Some(synced);
        let mut unlisted = HashSet::new();
        let mut events = pin!(watcher(api, config).default_backoff());
        while let Some(event) = events.next().await {
            match event {
                Ok(watcher::Event::Init) => {
                    let is_in_scope = |name: &Named| scope.as_ref().is_none_or(|scope| *scope == name.0);
                    unlisted = sink.names().into_iter().filter(is_in_scope).collect();
                }
                Ok(watcher::Event::InitApply(object)) => {
                    unlisted.remove(&name_of(object.meta()));
                    sink.put(object);
                }
                Ok(watcher::Event::InitDone) => {
                    // These were deleted while the watch was down.
                    for name in std::mem::take(&mut unlisted) {
                        sink.remove(name);
                    }
                    synced.take().map(|synced| synced.send(()));
                }
                Ok(watcher::Event::Apply(object)) => sink.put(object),
                Ok(watcher::Event::Delete(object)) => sink.remove(name_of(object.meta())),
                Err(error) => {
                    tracing::warn!(url, %error, "a watch failed and will be started again");
                }
            }
        }
    });
    is_synced
}

fn name_of(metadata: &ObjectMeta) -> Named {
    (metadata.namespace.as_deref().unwrap_or_default().into(), metadata.name.as_deref().unwrap_or_default().into())
}

pub(crate) fn stamp_of(metadata: &ObjectMeta) -> Stamp {
    Stamp {
        resource_version: metadata.resource_version.as_deref().and_then(|text| text.parse().ok()).unwrap_or_default(),
        is_held: metadata.finalizers.iter().flatten().any(|name| name == CREDENTIAL_FINALIZER),
        is_deleting: metadata.deletion_timestamp.is_some(),
    }
}

pub(crate) fn namespace_of(metadata: &ObjectMeta) -> zaffre_object::Namespace {
    let annotations = metadata.annotations.iter().flatten().map(|(name, value)| (name.as_str(), value.as_str()));
    let labels = metadata.labels.iter().flatten().map(|(name, _)| name.as_str());
    let deleted = metadata.deletion_timestamp.as_ref().map(|time| time.0);
    zaffre_object::Namespace { annotations: Annotations::pick(annotations, labels), deleted }
}

struct Objects(Arc<Shared>, &'static Kind);

impl Sink<Watched> for Objects {
    fn put(&self, object: Watched) {
        self.0.store.put(&object.record, Source::Watch);
    }

    fn remove(&self, (namespace, name): Named) {
        self.0.store.remove(&Key { kind: self.1, namespace, name });
    }

    fn names(&self) -> Vec<Named> {
        self.0
            .store
            .keys(|key| std::ptr::eq(key.kind, self.1))
            .into_iter()
            .map(|key| (key.namespace, key.name))
            .collect()
    }
}

struct Inputs(Arc<Shared>, InputKind);

impl<T> Sink<PartialObjectMeta<T>> for Inputs {
    fn put(&self, object: PartialObjectMeta<T>) {
        self.0.store.set_stamp(self.1, name_of(&object.metadata), Some(stamp_of(&object.metadata)));
    }

    fn remove(&self, name: Named) {
        if self.1 == InputKind::Secret {
            self.0.credentials.forget(&name.0, &name.1);
        }
        self.0.store.set_stamp(self.1, name, None);
    }

    fn names(&self) -> Vec<Named> {
        self.0.store.input_names(self.1)
    }
}

struct Core(Arc<Shared>, CoreKind);

impl<T> Sink<PartialObjectMeta<T>> for Core {
    fn put(&self, PartialObjectMeta { metadata, .. }: PartialObjectMeta<T>) {
        let marks = [contract::PAUSED, contract::REPLICAS_MANAGED_BY, contract::DELETE_MACHINE]
            .map(|name| metadata.annotations.as_ref().and_then(|all| all.get(name)));
        let mut digest = DefaultHasher::new();
        (&metadata.uid, metadata.generation, metadata.deletion_timestamp.is_some(), marks).hash(&mut digest);
        self.0.store.set_core(self.1, name_of(&metadata), Some(digest.finish()));
    }

    fn remove(&self, name: Named) {
        self.0.store.set_core(self.1, name, None);
    }

    fn names(&self) -> Vec<Named> {
        self.0.store.core_names(self.1)
    }
}

/// Watches one Namespace, or all.
struct Namespaces(Arc<Shared>, Option<Arc<str>>);

impl Sink<PartialObjectMeta<Namespace>> for Namespaces {
    fn put(&self, object: PartialObjectMeta<Namespace>) {
        self.0.store.set_namespace(&object.metadata, Source::Watch);
    }

    fn remove(&self, (_, name): Named) {
        self.0.store.remove_namespace(&name);
    }

    fn names(&self) -> Vec<Named> {
        let names = self.0.store.namespace_names().into_iter();
        names.filter(|name| self.1.as_ref().is_none_or(|own| own == name)).map(|name| ("".into(), name)).collect()
    }
}
