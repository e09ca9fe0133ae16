//! What sets the kinds of Cluster API apart: each stands for many ARM resources, or for none.

use crate::Kind;

/// The group of all infrastructure providers, not only of this one.
pub const CLUSTER_API_GROUP: &str = "infrastructure.cluster.x-k8s.io";

/// A column of `kubectl get`.
#[derive(Debug)]
pub struct Column {
    pub(crate) name: &'static str,
    pub(crate) data_type: &'static str,
    pub(crate) json_path: &'static str,
    /// Shown only with `-o wide`.
    pub(crate) is_wide: bool,
}

impl Kind {
    /// Whether this is one of CAPZ's kinds. Such a kind has no ARM type, api-version or verbs.
    pub fn is_cluster_api(&self) -> bool {
        self.group == CLUSTER_API_GROUP
    }
}
