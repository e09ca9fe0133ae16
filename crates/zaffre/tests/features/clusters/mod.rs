//! The Cluster API provider. The ignored tests that need Go run under its real core, and the others under the sandbox's stand-in.

mod aks;
mod cloud_config;
pub mod contracts;
mod deprecated;
mod embedding;
pub mod fleet;
mod identities;
mod lifecycle;
mod moving;
mod neighbours;
mod pause;
mod policies;
pub mod pools;
mod reapplying;
mod recorded;
mod scope;
mod shared_zone;
mod templates;
mod topology;
