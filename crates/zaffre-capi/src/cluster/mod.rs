//! AzureCluster: the network and load balancers of a cluster.
//!
//! ```text
//! spec ─ defaults ─> Layout ─ network, balancers ─> parts ─> recipe or teardown ─> publish
//! ```

mod balancers;
mod checks;
mod cloud_config;
mod defaults;
mod displacement;
mod inventory;
mod layout;
mod network;
mod part;
mod publish;
mod recipe;
mod removals;
pub(crate) mod spec;
mod teardown;
#[cfg(test)]
mod tests;

pub use checks::check_cluster;
pub use cloud_config::{SignedIn, cloud_provider_config, user_identity_query};
pub(crate) use defaults::fnv1a;
use inventory::{Inventory, found};
pub(crate) use layout::{Layout, id_under};
pub use publish::cluster_defaults;
pub use recipe::ClusterRecipe;
pub use teardown::ClusterTeardown;
