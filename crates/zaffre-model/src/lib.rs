//! The vocabulary that zaffre's crates share. Nothing here does I/O or reads a clock.
//!
//! ```text
//! Recipe ─> Wants ─ Desired ─> decide ─> engine <─> ARM
//!   ^                            ^          │
//!   └──────── Facts ─────────────┴─ Memory <┘
//! ```
//!
//! This crate is a part of the `zaffre` binary and is not offered as a library.

mod arm_id;
mod azure_error;
mod cluster_tags;
mod desired;
mod digest;
mod field_path;
pub mod json;
mod memory;
mod mistake;
pub mod names;
mod operation;
mod policy;
mod principal;
mod problem;
mod reason;
mod recipe;
mod rounds;
mod secrets;

pub use arm_id::{ArmId, ArmIdError, KNOWN_LATER, Level};
pub use azure_error::AzureError;
pub use cluster_tags::{ClusterTags, tag};
pub use desired::{Action, Desired, Expectation, Preparation, Removal, Updates};
pub use digest::Digest;
pub use field_path::{FieldPath, Step};
pub use memory::{
    Difference, Failure, Fingerprint, InFlight, Intent, Memory, Origin, Outcome, Purpose, RefusedPrecondition, Repairs,
};
pub use mistake::{Mistake, MistakeKind, ObjectPath};
pub use operation::{Operation, Poll};
pub use policy::{Hold, Lead, Policy, Rules};
pub use principal::Principal;
pub use problem::{Pace, Problem, Severity};
pub use reason::Reason;
pub use recipe::{Answer, Facts, Occasion, Query, QueryKind, Recipe, Reduction, Wants};
pub use rounds::{Round, Rounds};
pub use secrets::{Naming, Secrets};
