//! The Cluster API kinds: types, defaults, checks and recipes. Nothing here does I/O or reads a clock.
//!
//! This crate is a part of the `zaffre` binary and is not offered as a library.

pub mod aks;
mod capacity;
mod cluster;
mod context;
pub mod contract;
mod footprint;
mod machine;
mod neighbours;
mod report;
mod restate;
mod round;
mod skus;
mod tags;
pub mod zone;

pub use capacity::Capacity;
pub use cluster::{
    ClusterRecipe, ClusterTeardown, SignedIn, check_cluster, cloud_provider_config, cluster_defaults,
    user_identity_query,
};
pub use context::{CLOUD_FROM_FILE, Context, Contract, Gates, Memories};
pub use footprint::footprint;
pub use machine::pool;
pub use machine::{
    Bootstrap, COMPUTE_VERSION, Machine, MachineRecipe, MachineTeardown, check_machine, machine_defaults,
};
pub use neighbours::{Neighbour, Neighbours, Outlook, Stake};
pub use report::{Condition, Event, Report};
pub use restate::restate;

/// The annotations that the recipes of a cluster, a machine or a pool write and read back.
pub const RECORDS: [&str; 5] = [zone::READY, zone::JOINING, zone::LEFT, cluster::IN_FORCE, pool::HELD_SIZE];
