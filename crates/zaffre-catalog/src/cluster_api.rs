//! What sets the kinds of Cluster API apart: each stands for many ARM resources, or for none.

use zaffre_model::Mistake;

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

/// For a kind of CAPZ that zaffre does not serve, the reason and what to do.
pub(crate) fn unsupported(kind: &str) -> Option<Mistake> {
    let part = kind.strip_prefix("AzureManaged")?;
    let embedded = match part.strip_suffix("Template").unwrap_or(part) {
        "Cluster" => "ResourceGroup",
        "ControlPlane" => "ManagedCluster",
        "MachinePool" => "ManagedClustersAgentPool",
        _ => return None,
    };
    let advice = format!("use AzureASOManaged{part}, with a {embedded} in its resources");
    Some(Mistake::advised("CAPZ has deprecated this kind, and zaffre does not serve it", advice))
}
