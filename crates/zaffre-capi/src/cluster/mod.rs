//! AzureCluster: the network and load balancers of a cluster.
//!
//! ```text
//! spec ─ defaults ─> Layout ─ network, balancers ─> parts ─> recipe or teardown ─> publish
//! ```

mod balancers;
mod checks;
mod cloud_config;
mod contents;
mod defaults;
mod displacement;
mod in_force;
mod inventory;
mod layout;
mod network;
mod part;
mod peerings;
mod private_links;
mod publish;
mod recipe;
mod removals;
mod security_groups;
pub(crate) mod spec;
mod teardown;
#[cfg(test)]
mod tests;
mod workloads;

pub use checks::check_cluster;
pub use cloud_config::{SignedIn, cloud_provider_config, user_identity_query};
pub(crate) use defaults::{INTERNAL_ADDRESS, fill, fnv1a};
pub(crate) use in_force::IN_FORCE;
pub(crate) use inventory::Inventory;
use inventory::found;
pub(crate) use layout::{Layout, id_under};
pub(crate) use part::NETWORK_VERSION;
pub use publish::cluster_defaults;
pub use recipe::ClusterRecipe;
pub use teardown::ClusterTeardown;
use zaffre_model::json::{id_of, items};
