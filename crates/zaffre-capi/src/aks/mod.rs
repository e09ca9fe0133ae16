//! AKS clusters. Each of their three kinds is a *holder* of ASO objects, which it embeds in `spec.resources`.
//!
//! The three deprecated kinds are holders too. Their objects are *translated* from the fields of their specs.

mod borrowing;
mod control_plane;
mod entry;
mod live;
mod pool;
mod scaffold;
mod scale_sets;
#[cfg(test)]
mod tests;
mod translation;
mod versions;

pub use borrowing::{BORROW, Tenure, is_tagged_for};
pub use control_plane::{
    Credentials, awaits_pools, complete_cluster, endpoint_of, export_credentials, keep_first_pools, needs_token,
    set_first_pools,
};
pub use entry::{Embedded, Entry};
pub use live::{MARK, amend, amend_policies, controller_of, is_paused, pause, release, resume, set_controller};
pub use pool::{AUTOSCALER, Scaler, complete_pool, is_listed_in, is_node_of, node_selector};
pub use scaffold::{ADOPT, scaffold_cluster, scaffold_pool};
pub use scale_sets::{instance_queries, provider_id_of, scale_sets_query};
pub use translation::{
    Around, CREDENTIAL_SUFFIX, MODE_LABEL, condition_of, is_ground, successor_of, successor_resources,
    unstored_defaults,
};
pub use versions::{auto_upgrade_version, hold_back_upgrade, keep_upgrade};
use zaffre_catalog::Kind;

const GROUP: &str = "containerservice.azure.com";

/// The kind `ManagedCluster`.
pub fn managed_cluster() -> &'static Kind {
    zaffre_catalog::kind(GROUP, "ManagedCluster").expect("it is in the catalog")
}

/// The kind `ManagedClustersAgentPool`.
pub fn agent_pool() -> &'static Kind {
    zaffre_catalog::kind(GROUP, "ManagedClustersAgentPool").expect("it is in the catalog")
}

/// Whether a kind is the [`managed_cluster`]. This does not load the group.
pub fn is_managed_cluster(kind: &Kind) -> bool {
    (kind.group, kind.name) == (GROUP, "ManagedCluster")
}

/// Whether a kind is the [`agent_pool`].
pub fn is_agent_pool(kind: &Kind) -> bool {
    (kind.group, kind.name) == (GROUP, "ManagedClustersAgentPool")
}
