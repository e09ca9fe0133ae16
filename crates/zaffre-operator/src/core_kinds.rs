//! Cluster API's own Cluster, Machine and MachinePool, which may be installed after the operator has started, or never.

use std::fmt;

use kube::api::ApiResource;
use serde_json::Value;
use tokio::sync::SetOnce;
use zaffre_capi::contract::CORE_GROUP;
use zaffre_object::Named;

use crate::api::{ApiError, ApiServer, if_found};

/// The newest first.
const VERSIONS: [&str; 2] = ["v1beta2", "v1beta1"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CoreKind {
    Cluster,
    Machine,
    MachinePool,
}

impl CoreKind {
    pub const ALL: [Self; 3] = [Self::Cluster, Self::Machine, Self::MachinePool];

    fn resource(self, version: &str) -> ApiResource {
        ApiResource::from_gvk(&kube::api::GroupVersionKind::gvk(CORE_GROUP, version, &self.to_string()))
    }
}

impl fmt::Display for CoreKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

/// The version at which each is served, found when an object first names one as its owner.
#[derive(Default)]
pub(crate) struct CoreKinds([SetOnce<ApiResource>; CoreKind::ALL.len()]);

impl CoreKinds {
    /// Resolves once the kind has been found, and so can be watched.
    pub async fn found(&self, kind: CoreKind) -> &ApiResource {
        self.0[kind as usize].wait().await
    }

    pub async fn get(&self, api: &ApiServer, kind: CoreKind, (namespace, name): &Named) -> Result<Value, ApiError> {
        api.get(format!("{}/{name}", self.collection(api, kind, namespace).await?)).await
    }

    /// The URL path of a namespace's objects of this kind.
    pub async fn collection(&self, api: &ApiServer, kind: CoreKind, namespace: &str) -> Result<String, ApiError> {
        let known = &self.0[kind as usize];
        if known.get().is_none() {
            // A pass that has looked at the same moment has found the same.
            known.set(discover(api, kind).await?).ok();
        }
        let ApiResource { api_version, plural, .. } = known.wait().await;
        Ok(format!("/apis/{api_version}/namespaces/{namespace}/{plural}"))
    }
}

async fn discover(api: &ApiServer, kind: CoreKind) -> Result<ApiResource, ApiError> {
    for resource in VERSIONS.map(|version| kind.resource(version)) {
        let served = if_found(api.get(format!("/apis/{}", resource.api_version)).await)?.unwrap_or_default();
        if served["resources"].as_array().into_iter().flatten().any(|served| served["name"] == resource.plural) {
            return Ok(resource);
        }
    }
    Err(ApiError::Other("Cluster API is not installed".to_owned()))
}
