//! The management cluster as the host of passes.

use async_trait::async_trait;
use k8s_openapi::api::core::v1::Node;
use serde_json::{Value, json};
use tokio::sync::SetOnce;
use zaffre_capi::contract::CORE_GROUP;
use zaffre_catalog::Kind;
use zaffre_kube::{ApiServer, Detail, Patch};
use zaffre_model::Hold;
use zaffre_object::{ApiError, Meta};
use zaffre_pass::{Change, CoreKind, Host, Place, Sort, Unreachable};

use crate::brake::Brake;
use crate::election::Term;
use crate::fresh::FreshReads;
use crate::workload;

/// The versions of Cluster API's own kinds, the newest first.
const CORE_VERSIONS: [&str; 2] = ["v1beta2", "v1beta1"];
pub(crate) const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

pub(crate) struct Cluster {
    api: ApiServer,
    brake: Brake,
    term: Option<Term>,
    metadata_reads: FreshReads<Result<Value, ApiError>>,
    /// The `apiVersion` of each of Cluster API's own kinds, found at its first use. Cluster API may come later, or never.
    core_versions: [SetOnce<String>; CoreKind::ALL.len()],
}

pub(crate) fn plural_of(kind: CoreKind) -> String {
    format!("{kind}s").to_lowercase()
}

impl Cluster {
    pub fn new(api: ApiServer, brake: Brake, term: Option<Term>) -> Self {
        Self { api, brake, term, metadata_reads: FreshReads::default(), core_versions: Default::default() }
    }

    /// Resolves with the `apiVersion` of a kind once a pass has found that, so that the kind can be watched.
    pub async fn found(&self, kind: CoreKind) -> &str {
        self.core_versions[kind as usize].wait().await
    }

    /// The URL path of the objects of one sort in a namespace.
    async fn collection(&self, sort: Sort, namespace: &str) -> Result<String, ApiError> {
        Ok(match sort {
            Sort::Namespace => "/api/v1/namespaces".to_owned(),
            Sort::Secret => format!("/api/v1/namespaces/{namespace}/secrets"),
            Sort::ConfigMap => format!("/api/v1/namespaces/{namespace}/configmaps"),
            Sort::Core(kind) => {
                format!("/apis/{}/namespaces/{namespace}/{}", self.api_version_of(kind).await?, plural_of(kind))
            }
            Sort::Own(..) => {
                let kind = sort.kind().ok_or(ApiError::NotFound)?;
                format!("/apis/{}/{}/namespaces/{namespace}/{}", kind.group, kind.storage.name, kind.plural)
            }
        })
    }

    /// Many names come from specs and annotations, and one that no object can have could lead out of the namespace in a URL.
    async fn path(&self, place: &Place) -> Result<String, ApiError> {
        if !zaffre_object::is_object_name(&place.name) {
            return Err(ApiError::NotFound);
        }
        Ok(format!("{}/{}", self.collection(place.sort, &place.namespace).await?, place.name))
    }
}

#[async_trait]
impl Host for Cluster {
    async fn get(&self, place: &Place) -> Result<Value, ApiError> {
        self.api.get(&self.path(place).await?).await
    }

    async fn metadata(&self, place: &Place) -> Result<Value, ApiError> {
        let path = self.path(place).await?;
        self.metadata_reads.read(&path, self.api.read(&path, Detail::Metadata)).await
    }

    async fn labelled(
        &self,
        sort: Sort,
        namespace: &str,
        (label, value): (&str, &str),
    ) -> Result<Vec<Value>, ApiError> {
        let collection = self.collection(sort, namespace).await?;
        self.api.list(&collection, Detail::Whole, &[("labelSelector", &format!("{label}={value}"))]).await
    }

    async fn create(&self, sort: Sort, namespace: &str, object: &Value) -> Result<(), ApiError> {
        self.api.create(&self.collection(sort, namespace).await?, object.to_string(), Detail::Metadata).await.map(drop)
    }

    async fn change(&self, place: &Place, change: Change) -> Result<Value, ApiError> {
        let path = self.path(place).await?;
        match change {
            Change::Merge(changes) => self.api.patch(&path, Patch::Merge(changes)).await,
            Change::MergeStatus(changes) => self.api.patch(&format!("{path}/status"), Patch::Merge(changes)).await,
            Change::Replace(object) => self.api.replace(&path, &object).await,
            Change::ReplaceStatus { uid, status } => {
                let operations = json!([
                    { "op": "test", "path": "/metadata/uid", "value": uid },
                    { "op": "add", "path": "/status", "value": status },
                ]);
                self.api.patch(&format!("{path}/status"), Patch::Operations(operations)).await
            }
        }
    }

    async fn delete(&self, place: &Place, uid: &str) -> Result<(), ApiError> {
        self.api.delete(&self.path(place).await?, Some(uid)).await
    }

    /// This asks by a list, which the server answers from its cache and as freshly. For a GET it decodes the whole CRD anew.
    async fn is_crd_going(&self, kind: &'static Kind) -> Result<bool, ApiError> {
        let named = format!("metadata.name={}.{}", kind.plural, kind.group);
        let read =
            async { Ok(self.api.list(CRDS, Detail::Metadata, &[("fieldSelector", &named)]).await?.pop().into()) };
        let crd = self.metadata_reads.read(&named, read).await?;
        Ok(crd.is_null() || Meta::of(&crd).is_deleting())
    }

    async fn api_version_of(&self, kind: CoreKind) -> Result<String, ApiError> {
        let known = &self.core_versions[kind as usize];
        if known.get().is_none() {
            let candidates = CORE_VERSIONS.map(|version| format!("{CORE_GROUP}/{version}"));
            let found = self.api.version_serving(&candidates, &plural_of(kind)).await?;
            // A pass that has looked at the same moment has found the same version.
            known.set(found.ok_or_else(|| ApiError::NoAnswer("Cluster API is not installed".to_owned()))?).ok();
        }
        Ok(known.wait().await.clone())
    }

    async fn nodes(&self, kubeconfig: &[u8], selector: &str) -> Result<Vec<Node>, Unreachable> {
        workload::nodes(kubeconfig, selector, self.term.as_ref()).await
    }

    async fn set_cluster_info(&self, kubeconfig: &[u8], text: &str) -> Result<(), Unreachable> {
        workload::set_cluster_info(kubeconfig, text, self.term.as_ref()).await
    }

    fn hold(&self, namespace: &str) -> Option<Hold> {
        self.brake.hold(namespace)
    }

    async fn freeze(&self, namespace: &str, why: &str) -> Result<(), String> {
        self.brake.freeze(namespace, why).await
    }
}
