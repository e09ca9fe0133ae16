//! Feeds the store from the API server.

use std::collections::HashSet;
use std::fmt::Debug;
use std::pin::pin;
use std::sync::Arc;

use futures::StreamExt;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Secret};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ObjectMeta, PartialObjectMeta};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource};
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use zaffre_catalog::Kind;
use zaffre_object::Named;
use zaffre_pass::{Controller, CoreKind, Place, Sort};

use crate::cluster::{Cluster, plural_of};
use crate::credentials::Credentials;
use crate::watched::Watched;

/// Small pages keep the memory of a start near that of the steady state.
const PAGE_SIZE: u32 = 100;

/// Where one watch puts what it sees.
trait Sink<T>: Send + 'static {
    fn put(&self, object: T);

    fn scope(&self) -> (&Feed, Sort);

    fn remove(&self, (namespace, name): Named) {
        let (feed, sort) = self.scope();
        if sort == Sort::Secret {
            feed.credentials.forget(&namespace, &name);
        }
        feed.controller.store.forget(&Place { sort, namespace, name });
    }

    /// The objects that the store has of this watch, which covers one namespace or all.
    fn names(&self, namespace: Option<&str>) -> HashSet<Named> {
        let (feed, sort) = self.scope();
        let own = |name: &Named| if sort == Sort::Namespace { name.1.clone() } else { name.0.clone() };
        feed.controller
            .store
            .names(sort)
            .into_iter()
            .filter(|name| namespace.is_none_or(|it| *it == *own(name)))
            .collect()
    }
}

/// What the watches are connected to.
pub(crate) struct Feed {
    pub client: Client,
    pub controller: Arc<Controller>,
    pub cluster: Arc<Cluster>,
    pub credentials: Arc<Credentials>,
}

/// Starts all watches, and returns once the store is complete: duplicates and children cannot be judged before.
pub(crate) async fn start(feed: &Arc<Feed>, tasks: &mut JoinSet<()>) {
    let client = &feed.client;
    let targets = &feed.controller.settings.target_namespaces;
    let scopes: Vec<Option<&str>> =
        if targets.is_empty() { vec![None] } else { targets.iter().map(|name| Some(name.as_str())).collect() };
    let config = watcher::Config::default().page_size(PAGE_SIZE);
    for scope in scopes {
        // Not awaited: a pass reads a Namespace that the store lacks, and says so if it cannot.
        let own = scope.map_or(config.clone(), |name| config.clone().fields(&format!("metadata.name={name}")));
        let sink = Metadata(feed.clone(), Sort::Namespace);
        spawn(tasks, Api::<PartialObjectMeta<Namespace>>::all(client.clone()), own, scope, sink);

        let secrets = scope.map_or_else(|| Api::all(client.clone()), |name| Api::namespaced(client.clone(), name));
        let maps = scope.map_or_else(|| Api::all(client.clone()), |name| Api::namespaced(client.clone(), name));
        let mut synced = vec![
            spawn::<PartialObjectMeta<Secret>>(
                tasks,
                secrets,
                config.clone(),
                scope,
                Metadata(feed.clone(), Sort::Secret),
            ),
            spawn::<PartialObjectMeta<ConfigMap>>(
                tasks,
                maps,
                config.clone(),
                scope,
                Metadata(feed.clone(), Sort::ConfigMap),
            ),
        ];
        for &kind in &feed.controller.kinds {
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
            synced.push(spawn::<Watched>(tasks, api, config.clone(), scope, Objects(feed.clone(), kind)));
        }
        futures::future::join_all(synced).await;
        for kind in CoreKind::ALL {
            tasks.spawn(watch_core(feed.clone(), kind, scope.map(str::to_owned), config.clone()));
        }
    }
}

/// Begins when a pass first needs the kind. The first list then wakes the objects that have read one meanwhile.
async fn watch_core(feed: Arc<Feed>, kind: CoreKind, scope: Option<String>, config: watcher::Config) {
    let (client, api_version) = (feed.client.clone(), feed.cluster.found(kind).await);
    let (group, version) = api_version.split_once('/').unwrap_or_default();
    let resource =
        &ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, &kind.to_string()), &plural_of(kind));
    let api = match &scope {
        Some(name) => Api::namespaced_with(client, name, resource),
        None => Api::all_with(client, resource),
    };
    let mut task = JoinSet::new();
    spawn::<PartialObjectMeta<DynamicObject>>(
        &mut task,
        api,
        config,
        scope.as_deref(),
        Metadata(feed.clone(), Sort::Core(kind)),
    );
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
                    unlisted = sink.names(scope.as_deref());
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

/// The objects of one kind of the catalog.
struct Objects(Arc<Feed>, &'static Kind);

impl Sink<Watched> for Objects {
    fn put(&self, object: Watched) {
        self.0.controller.store.see_record(&object.record);
    }

    fn scope(&self) -> (&Feed, Sort) {
        (&self.0, Sort::own(self.1))
    }
}

/// The objects of a sort of which only the metadata is watched.
struct Metadata(Arc<Feed>, Sort);

impl<T> Sink<PartialObjectMeta<T>> for Metadata {
    fn put(&self, PartialObjectMeta { metadata, .. }: PartialObjectMeta<T>) {
        let object = serde_json::json!({ "metadata": ObjectMeta { managed_fields: None, ..metadata } });
        self.0.controller.store.see(self.1, object);
    }

    fn scope(&self) -> (&Feed, Sort) {
        (&self.0, self.1)
    }
}
