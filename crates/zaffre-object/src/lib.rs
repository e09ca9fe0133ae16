//! The rules about Kubernetes objects, for the operator and every command alike. Nothing here does I/O or reads a clock.
//!
//! ```text
//! object ─> Record ─> World ─> Vicinity (the claims on, below and above a resource)
//!              │                  ├─> turn    who writes the resource
//!              └─> gate ──────────┴─> guard   whether it may be taken away
//! ```
//!
//! This crate is a part of the `zaffre` binary and is not offered as a library.

pub mod annotation;
mod annotations;
mod api_error;
pub mod applying;
pub mod condition;
mod controls;
mod duration;
pub mod gate;
pub mod guard;
mod key;
pub mod lookup;
pub mod member_policy;
pub mod membership;
pub mod memory;
mod meta;
mod near_miss;
mod packing;
mod record;
pub mod released;
#[cfg(test)]
mod scene;
mod summary;
pub mod turn;
pub mod version;
mod world;

pub use annotations::Annotations;
pub use api_error::{ApiError, if_found};
pub use controls::{Consent, Controls, Defaults};
pub use duration::{parse_delay, parse_period, parse_sync_period};
pub use key::{Key, Named, is_object_name};
pub use meta::{Condition, Meta, OwnerReference, label_value};
pub use record::{Deletion, Face, Record, Tie};
pub use summary::{Summary, Unsettled};
pub use world::{ANY_SUBSCRIPTION, Cascade, Claim, Namespace, Scope, Vicinity, World, id_changed};
