//! Where objects are kept: in an API server, or in memory for a command or a simulation.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use k8s_openapi::api::core::v1::Node;
use serde_json::{Value, json};
use zaffre_capi::contract::CORE_GROUP;
use zaffre_catalog::Kind;
use zaffre_model::Hold;
use zaffre_object::{ApiError, Key, Meta};

/// One of Cluster API's own kinds, which zaffre reads and does not serve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "each variant is named as its kind is")]
pub enum CoreKind {
    Cluster,
    Machine,
    MachinePool,
}

impl CoreKind {
    /// Every such kind.
    pub const ALL: [Self; 3] = [Self::Cluster, Self::Machine, Self::MachinePool];
}

impl fmt::Display for CoreKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

/// A kind of object that a pass reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    /// A Namespace.
    Namespace,
    /// A Secret.
    Secret,
    /// A ConfigMap.
    ConfigMap,
    /// One of Cluster API's own kinds.
    Core(CoreKind),
    /// A kind of the catalog, by its group and its name.
    Own(&'static str, &'static str),
}

impl Sort {
    /// The sort of a kind of the catalog.
    pub fn own(kind: &'static Kind) -> Self {
        Self::Own(kind.group, kind.name)
    }

    /// The kind of the catalog that this sort stands for, if any.
    pub fn kind(self) -> Option<&'static Kind> {
        if let Self::Own(group, name) = self { zaffre_catalog::kind(group, name) } else { None }
    }

    /// The object of this sort that has this name. A Namespace lies in the empty namespace.
    pub fn at(self, namespace: &str, name: &str) -> Place {
        Place { sort: self, namespace: namespace.into(), name: name.into() }
    }
}

/// The name of one object of any [`Sort`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the fields are named as in Kubernetes")]
pub struct Place {
    pub sort: Sort,
    pub namespace: Arc<str>,
    pub name: Arc<str>,
}

impl Place {
    /// The place of an object of the catalog.
    pub fn of(key: &Key) -> Self {
        Self { sort: Sort::own(key.kind), namespace: key.namespace.clone(), name: key.name.clone() }
    }

    /// The place that a whole object names for itself; none if no pass has anything to do with its kind.
    pub fn of_object(object: &Value) -> Option<Self> {
        let group = object["apiVersion"].as_str()?.rsplit_once('/').map_or("", |(group, _)| group);
        let (kind, meta) = (object["kind"].as_str()?, Meta::of(object));
        let sort = match (group, kind) {
            ("", "Namespace") => return Some(Sort::Namespace.at("", meta.name())),
            ("", "Secret") => Sort::Secret,
            ("", "ConfigMap") => Sort::ConfigMap,
            (CORE_GROUP, _) => Sort::Core(CoreKind::ALL.into_iter().find(|core| core.to_string() == kind)?),
            _ => Sort::own(zaffre_catalog::kind(group, kind)?),
        };
        Some(sort.at(meta.namespace(), meta.name()))
    }

    /// The key of the object, if it is of the catalog.
    pub fn key(&self) -> Option<Key> {
        Some(Key { kind: self.sort.kind()?, namespace: self.namespace.clone(), name: self.name.clone() })
    }
}

/// A write to an object that exists. Each one fails unless the object is still the one that the pass has seen.
pub enum Change {
    /// A JSON Merge Patch that holds the `resourceVersion`. It leaves the status alone.
    Merge(Value),
    /// A JSON Merge Patch of the status, which holds the `resourceVersion` too.
    MergeStatus(Value),
    /// The whole object, with its `resourceVersion`. It leaves the status alone.
    Replace(Value),
    /// The whole status of the object that has this UID.
    ReplaceStatus {
        /// The UID of the object.
        uid: String,
        /// The new status.
        status: Value,
    },
}

/// Why a workload cluster cannot be reached.
pub enum Unreachable {
    /// The kubeconfig cannot be used. The words complete "The kubeconfig".
    Kubeconfig(&'static str),
    /// The cluster's API server gives no answer that can be used, for this reason.
    Server(String),
}

/// All that a pass asks of Kubernetes. Whoever provides a host also feeds the [`Store`](crate::Store) from its watches.
#[async_trait]
pub trait Host: Send + Sync {
    /// Reads an object as it is now.
    async fn get(&self, place: &Place) -> Result<Value, ApiError>;

    /// Reads an object as it is now, for a caller that needs only its `metadata`.
    async fn metadata(&self, place: &Place) -> Result<Value, ApiError> {
        self.get(place).await
    }

    /// Reads the objects of one sort in a namespace that have a label, given as its name and its value.
    async fn labelled(&self, sort: Sort, namespace: &str, label: (&str, &str)) -> Result<Vec<Value>, ApiError>;

    /// Creates an object.
    async fn create(&self, sort: Sort, namespace: &str, object: &Value) -> Result<(), ApiError>;

    /// Changes an object, and gives it as it then is.
    async fn change(&self, place: &Place, change: Change) -> Result<Value, ApiError>;

    /// Deletes the object with this UID in the background, and not a later one of its name.
    async fn delete(&self, place: &Place, uid: &str) -> Result<(), ApiError>;

    /// Whether the CRD of a kind is being removed, or is gone.
    async fn is_crd_going(&self, kind: &'static Kind) -> Result<bool, ApiError>;

    /// The `apiVersion` at which one of Cluster API's own kinds is served.
    async fn api_version_of(&self, kind: CoreKind) -> Result<String, ApiError>;

    /// The Nodes of a workload cluster that match a label selector, which may be empty.
    async fn nodes(&self, kubeconfig: &[u8], selector: &str) -> Result<Vec<Node>, Unreachable>;

    /// Makes the ConfigMap `kube-public/cluster-info` of a workload cluster hold a text under the key `kubeconfig`.
    async fn set_cluster_info(&self, _kubeconfig: &[u8], _text: &str) -> Result<(), Unreachable> {
        Err(Unreachable::Server("this host has no workload clusters".to_owned()))
    }

    /// What forbids writes to Azure for the objects of a namespace, if anything does.
    fn hold(&self, namespace: &str) -> Option<Hold>;

    /// Freezes a namespace as `zaffre freeze` does, and returns once the freeze is in force.
    async fn freeze(&self, namespace: &str, why: &str) -> Result<(), String>;
}

impl dyn Host {
    /// Merges `changes` into an object, provided that it is still at `resource_version`.
    pub(crate) async fn patch(
        &self,
        place: &Place,
        resource_version: impl ToString,
        mut changes: Value,
    ) -> Result<Value, ApiError> {
        changes["metadata"]["resourceVersion"] = resource_version.to_string().into();
        self.change(place, Change::Merge(changes)).await
    }

    /// Merges `changes` into the metadata of an object, provided that it is still at `resource_version`.
    pub(crate) async fn patch_metadata(
        &self,
        place: &Place,
        resource_version: impl ToString,
        changes: Value,
    ) -> Result<Value, ApiError> {
        self.patch(place, resource_version, json!({ "metadata": changes })).await
    }

    pub(crate) async fn replace_status(&self, key: &Key, uid: &str, status: Value) -> Result<Value, ApiError> {
        self.change(&Place::of(key), Change::ReplaceStatus { uid: uid.to_owned(), status }).await
    }
}
