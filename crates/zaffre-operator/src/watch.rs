//! Feeds the store from the API server.

use std::collections::HashSet;
use std::pin::pin;
use std::sync::Arc;

use futures::StreamExt;
use kube::api::{ApiResource, GroupVersionKind, ObjectMeta};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use zaffre_object::Named;
use zaffre_pass::{Controller, CoreKind, Place, Sort};

use crate::cluster::{Cluster, plural_of};
use crate::credentials::Credentials;
use crate::watched::Watched;

/// Small pages keep the memory of a start near that of the steady state.
const PAGE_SIZE: u32 = 100;

const WHOLE: bool = true;
const METADATA: bool = false;

/// What the watches are connected to.
pub(crate) struct Feed {
    pub controller: Arc<Controller>,
    pub cluster: Arc<Cluster>,
    pub credentials: Arc<Credentials>,
}

/// One watch: of the objects of one sort, in one namespace or in all.
struct Watch {
    client: Client,
    feed: Arc<Feed>,
    sort: Sort,
    namespace: Option<String>,
}

/// Starts all watches, and returns once the store is complete: duplicates and children cannot be judged before.
pub(crate) async fn start(feed: &Arc<Feed>, mut clients: impl Iterator<Item = Client>, tasks: &mut JoinSet<()>) {
    let targets = &feed.controller.settings.target_namespaces;
    for namespace in targets.iter().cloned().map(Some).chain(targets.is_empty().then_some(None)) {
        let mut watch = |sort| {
            let client = clients.next().expect("the clients have no end");
            Watch { client, feed: feed.clone(), sort, namespace: namespace.clone() }
        };
        let mut listed = Vec::new();
        let mut listing = || {
            let (sender, receiver) = oneshot::channel();
            listed.push(receiver);
            Some(sender)
        };
        // Nobody waits for the Namespaces: a pass reads one that the store lacks, and says so if it cannot.
        tasks.spawn(watch(Sort::Namespace).run::<METADATA>(resource("v1", "Namespace", "namespaces"), None));
        tasks.spawn(watch(Sort::Secret).run::<METADATA>(resource("v1", "Secret", "secrets"), listing()));
        tasks.spawn(watch(Sort::ConfigMap).run::<METADATA>(resource("v1", "ConfigMap", "configmaps"), listing()));
        for &kind in &feed.controller.kinds {
            let resource = resource(&format!("{}/{}", kind.group, kind.storage.name), kind.name, kind.plural);
            tasks.spawn(watch(Sort::own(kind)).run::<WHOLE>(resource, listing()));
        }
        futures::future::join_all(listed).await;
        for kind in CoreKind::ALL {
            let watch = watch(Sort::Core(kind));
            // This watch begins when a pass first needs the kind. Its first list wakes the objects that have read one meanwhile.
            tasks.spawn(async move {
                let resource = resource(watch.feed.cluster.found(kind).await, &kind.to_string(), &plural_of(kind));
                watch.run::<METADATA>(resource, None).await;
            });
        }
    }
}

fn resource(api_version: &str, kind: &str, plural: &str) -> ApiResource {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, kind), plural)
}

impl Watch {
    /// Runs for as long as it is polled. `listed` is told once the first list is in the store.
    async fn run<const IS_WHOLE: bool>(self, resource: ApiResource, mut listed: Option<oneshot::Sender<()>>) {
        let (client, config) = (self.client.clone(), watcher::Config::default().page_size(PAGE_SIZE));
        let (api, config) = match &self.namespace {
            Some(name) if self.sort == Sort::Namespace => {
                (Api::all_with(client, &resource), config.fields(&format!("metadata.name={name}")))
            }
            Some(name) => (Api::<Watched<IS_WHOLE>>::namespaced_with(client, name, &resource), config),
            None => (Api::all_with(client, &resource), config),
        };
        let (url, store, mut unlisted) = (api.resource_url().to_owned(), &self.feed.controller.store, HashSet::new());
        let mut events = pin!(watcher(api, config).default_backoff());
        while let Some(event) = events.next().await {
            match event {
                Ok(watcher::Event::Init) => unlisted = self.known(),
                Ok(watcher::Event::InitApply(object) | watcher::Event::Apply(object)) => {
                    let named = name_of(object.meta());
                    unlisted.remove(&named);
                    object.put(store, &Place { sort: self.sort, namespace: named.0, name: named.1 });
                }
                Ok(watcher::Event::InitDone) => {
                    // These objects were deleted while the watch was down.
                    for name in std::mem::take(&mut unlisted) {
                        self.remove(name);
                    }
                    listed.take().map(|listed| listed.send(()));
                }
                Ok(watcher::Event::Delete(object)) => self.remove(name_of(object.meta())),
                Err(error) => tracing::warn!(url, %error, "a watch failed and will be started again"),
            }
        }
    }

    /// The objects that the store has from this watch.
    fn known(&self) -> HashSet<Named> {
        let namespace = self.namespace.as_deref();
        self.feed.controller.store.names(self.sort, namespace).into_iter().collect()
    }

    fn remove(&self, (namespace, name): Named) {
        if self.sort == Sort::Secret {
            self.feed.credentials.forget(&namespace, &name);
        }
        self.feed.controller.store.forget(&Place { sort: self.sort, namespace, name });
    }
}

fn name_of(metadata: &ObjectMeta) -> Named {
    (metadata.namespace.as_deref().unwrap_or_default().into(), metadata.name.as_deref().unwrap_or_default().into())
}
