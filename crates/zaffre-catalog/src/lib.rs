//! Kinds, versions, fields and quirks, as data.
//!
//! The data is text that `cargo xtask catalog` generates and that is compiled into the binary.
//! A kind is parsed when it is first used and then kept, so everything here is `&'static`.
//!
//! This crate is a part of the `zaffre` binary and is not offered as a library.

pub mod arm;
mod arm_resource;
mod cluster_api;
mod contract;
pub mod crd;
mod field;
mod kind;
mod load;
mod pattern;
mod principals;
pub mod quirks;
mod text;
pub mod typed;
mod validate;

pub use arm_resource::ARM_RESOURCE;
pub use cluster_api::{CLUSTER_API_GROUP, Column};
pub use contract::{Contract, ContractChoice};
pub use field::{Field, Limits, Markers, Object, Role, Shape, WhenUnset};
pub use kind::{DefaultName, GroupKind, Kind, KindName, Output, Outputs, Owner, Scope, Verbs, Version};
pub use load::{kind, kind_names};
pub use pattern::{Pattern, PatternError};
pub use validate::{validate, validate_body};
