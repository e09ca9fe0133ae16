//! Which of zaffre's and Cluster API's kinds a cluster serves, and their objects.

use kube::api::{ApiResource, GroupVersionKind};
use kube::core::discovery::v2::APIGroupDiscovery;
use serde_json::Value;
use zaffre_capi::contract::CORE_GROUP;
use zaffre_catalog::Kind;
use zaffre_object::ApiError;

use crate::{ApiServer, Detail};

/// A namespaced kind that the cluster serves.
#[derive(Clone)]
pub struct Served {
    /// Its names and its version.
    pub resource: ApiResource,
    /// The abbreviations that kubectl takes for it.
    pub short_names: Vec<String>,
}

/// Whether the group is Cluster API's own or one of its providers'.
pub fn is_of_cluster_api(group: &str) -> bool {
    group.strip_suffix(CORE_GROUP).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// The kinds of zaffre and of Cluster API that are installed, ordered by group and name.
pub async fn served_kinds(api: &ApiServer) -> Result<Vec<Served>, ApiError> {
    let groups = api.client().list_api_groups_aggregated().await.map_err(crate::api_error);
    let groups =
        groups.map_err(|error| ApiError::NoAnswer(format!("cannot ask the cluster for its kinds: {error}")))?;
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

    /// The objects of this kind in one namespace or in all, with their `managedFields`.
    pub async fn list(
        &self,
        api: &ApiServer,
        namespace: Option<&str>,
        labels: Option<&str>,
    ) -> Result<Vec<Value>, ApiError> {
        let ApiResource { api_version, plural, .. } = &self.resource;
        let scope = namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default();
        let selector = Vec::from_iter(labels.map(|labels| ("labelSelector", labels)));
        api.list(&format!("/apis/{api_version}{scope}/{plural}"), Detail::Whole, &selector).await
    }
}

/// The objects of each of the kinds, in their order, as [`Served::list`] gives them.
pub async fn list_each(
    api: &ApiServer,
    kinds: &[Served],
    namespace: Option<&str>,
    labels: Option<&str>,
) -> Vec<Result<Vec<Value>, ApiError>> {
    futures::future::join_all(kinds.iter().map(|kind| kind.list(api, namespace, labels))).await
}
