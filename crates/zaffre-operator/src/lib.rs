//! Watches Kubernetes and drives the engine.
//!
//! This crate is a part of the `zaffre` binary and is not offered as a library.

mod api;
pub mod brake;
mod core_kinds;
pub mod credentials;
mod deletion_limit;
mod election;
mod events;
pub mod exports;
mod feature_gates;
mod fresh;
mod install;
pub mod metrics;
mod operate;
mod pass;
mod queue;
mod retention;
mod serve;
pub mod settings;
mod slots;
mod start;
mod store;
mod trace;
mod watch;
mod watched;

pub use election::LeaseTimes;
pub use feature_gates::FeatureGates;
pub use install::{Audit, CrdOptions, CrdState, parse_crd_labels};
pub use serve::{Address, MetricsOptions};
pub use start::{Options, StartError, run};
