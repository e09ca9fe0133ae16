//! How commands reach a cluster, and find zaffre's objects in it.

use std::path::PathBuf;

use anyhow::{Context as _, anyhow};
use futures::{StreamExt as _, stream};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::core::discovery::v2::APIGroupDiscovery;
use kube::{Api, Client, Config};
use serde_json::{Value, json};
use zaffre_capi::contract::CORE_GROUP;
use zaffre_catalog::Kind;

const PAGE: u32 = 500;
const LISTS_AT_ONCE: usize = 16;

/// kubectl's flags for choosing a cluster.
#[derive(clap::Args)]
pub struct Connection {
    /// The kubeconfig file [default: as for kubectl]
    #[arg(long, value_name = "PATH")]
    kubeconfig: Option<PathBuf>,
    /// The context in the kubeconfig
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl Connection {
    pub async fn client(&self) -> anyhow::Result<Client> {
        // kube's errors quote their causes, which a chain would print again.
        let config = self.config().await.map_err(|error| anyhow!("cannot find a Kubernetes cluster: {error}"))?;
        Client::try_from(config).context("cannot set up the Kubernetes client")
    }

    /// Whether anything names a cluster, rightly or wrongly.
    pub fn names_a_cluster(&self) -> bool {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        self.kubeconfig.is_some()
            || self.context.is_some()
            || ["KUBECONFIG", "KUBERNETES_SERVICE_HOST"].into_iter().any(is_set)
            || std::env::home_dir().is_some_and(|home| home.join(".kube/config").exists())
    }

    async fn config(&self) -> anyhow::Result<Config> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        Ok(match &self.kubeconfig {
            Some(path) => Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?,
            None if options.context.is_some() => Config::from_kubeconfig(&options).await?,
            None => Config::infer().await?,
        })
    }
}

/// The server's own words. kube's error would print them three times, once inside a dump of the whole answer.
pub fn plainly(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) => anyhow!(status.message),
        other => other.into(),
    }
}

/// A namespaced kind that the cluster serves.
#[derive(Clone)]
pub struct Served {
    pub resource: ApiResource,
    pub short_names: Vec<String>,
}

/// Whether the group is Cluster API's own or one of its providers'.
pub fn is_of_cluster_api(group: &str) -> bool {
    group.strip_suffix(CORE_GROUP).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// The kinds of zaffre and of Cluster API that are installed, ordered by group and name.
pub async fn served_kinds(client: &Client) -> anyhow::Result<Vec<Served>> {
    let groups =
        client.list_api_groups_aggregated().await.map_err(plainly).context("cannot ask the cluster for its kinds")?;
    let mut kinds: Vec<_> = groups.items.iter().flat_map(kinds_of).collect();
    // The sort is stable, and discovery names the preferred version first.
    kinds.sort_by_cached_key(|kind| {
        let ApiResource { group, kind: name, version, .. } = &kind.resource;
        (group.clone(), name.clone(), kind.in_catalog().is_none_or(|known| known.storage.name != version))
    });
    kinds.dedup_by_key(|kind| (kind.resource.group.clone(), kind.resource.kind.clone()));
    Ok(kinds)
}

fn kinds_of(group: &APIGroupDiscovery) -> Vec<Served> {
    let name = group.metadata.as_ref().and_then(|metadata| metadata.name.as_deref()).unwrap_or_default();
    let resources = group.versions.iter().flat_map(|version| version.resources.iter().map(move |each| (version, each)));
    resources
        .filter(|(_, resource)| resource.scope.as_deref() == Some("Namespaced"))
        .filter_map(|(version, resource)| {
            let kind = resource.response_kind.as_ref()?.kind.as_deref()?;
            let gvk = GroupVersionKind::gvk(name, version.version.as_deref()?, kind);
            let short_names = resource.short_names.clone();
            Some(Served {
                resource: ApiResource::from_gvk_with_plural(&gvk, resource.resource.as_deref()?),
                short_names,
            })
        })
        .filter(|kind| is_of_cluster_api(name) || kind.in_catalog().is_some())
        .collect()
}

impl Served {
    /// None for a kind that another controller serves, such as Cluster API's own.
    pub fn in_catalog(&self) -> Option<&'static Kind> {
        zaffre_catalog::kind(&self.resource.group, &self.resource.kind)
    }

    /// Its objects in one namespace, or in all.
    pub fn api(&self, client: &Client, namespace: Option<&str>) -> Api<DynamicObject> {
        match namespace {
            Some(namespace) => Api::namespaced_with(client.clone(), namespace, &self.resource),
            None => Api::all_with(client.clone(), &self.resource),
        }
    }

    async fn list(&self, client: &Client, namespace: Option<&str>, labels: Option<&str>) -> kube::Result<Vec<Value>> {
        let (api, mut objects) = (self.api(client, namespace), Vec::new());
        let mut params = ListParams { label_selector: labels.map(str::to_owned), ..ListParams::default() }.limit(PAGE);
        loop {
            let page = api.list(&params).await?;
            objects.extend(page.items.iter().map(|object| json!(object)));
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(objects);
            }
        }
    }
}

/// The objects of each kind in one namespace or in all, with their `managedFields`, in the order of `kinds`.
pub async fn list<'a>(
    client: &Client,
    kinds: &'a [Served],
    namespace: Option<&str>,
    labels: Option<&str>,
) -> Vec<(&'a Served, kube::Result<Vec<Value>>)> {
    let lists = stream::iter(kinds).map(async |kind| (kind, kind.list(client, namespace, labels).await));
    lists.buffered(LISTS_AT_ONCE).collect().await
}
