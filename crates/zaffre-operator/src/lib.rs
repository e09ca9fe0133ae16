//! The operator: it installs the CRDs, wins the Lease, watches a cluster, and has a controller run passes over its objects.
//!
//! This crate is a part of the `zaffre` binary and is not offered as a library.

mod aside;
pub mod brake;
mod cluster;
pub mod credentials;
mod election;
mod fresh;
mod install;
pub mod metrics;
mod operate;
mod reporting;
mod serve;
mod start;
mod watch;
mod watched;
mod workload;

pub use election::LeaseTimes;
pub use install::{Audit, CrdOptions, CrdState, parse_crd_labels};
pub use serve::{Address, MetricsOptions};
pub use start::{Options, StartError, run};
