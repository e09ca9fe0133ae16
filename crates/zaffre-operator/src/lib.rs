//! Watches Kubernetes and drives the engine.
//!
//! This crate is a part of the `zaffre` binary and is not offered as a library.

pub mod annotation;
mod api;
pub mod applying;
pub mod brake;
mod controls;
mod core_kinds;
pub mod credentials;
mod election;
mod events;
pub mod exports;
mod feature_gates;
mod fresh;
mod install;
mod key;
pub mod metrics;
mod operate;
mod pass;
mod queue;
mod retention;
mod serve;
pub mod settings;
mod start;
mod store;
mod trace;
mod version;
mod watch;
mod watched;

pub use controls::Controls;
pub use election::LeaseTimes;
pub use feature_gates::FeatureGates;
pub use install::{CrdOptions, parse_crd_labels};
pub use pass::LiveObject;
pub use serve::{Address, MetricsOptions};
pub use start::{Options, StartError, run};
pub use store::{annotation, is_deleting};
pub use version::written_version;
