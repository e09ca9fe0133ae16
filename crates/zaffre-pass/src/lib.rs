//! The one pass over an object, wherever it runs: in the operator, in `plan` and `apply`, and in the simulation.
//!
//! ```text
//!  Host ─> Store ─> Queue ─> pass ─> Engine ─> Backend
//!   ^                          │
//!   └── status, annotations ───┘
//! ```
//!
//! A [`Controller`] holds all that passes share. It reaches Kubernetes only through a [`Host`], gets its sessions from a
//! [`SignIn`], and tells a [`Witness`] what it does.
//!
//! This crate is a part of the `zaffre` binary and is not offered as a library.

mod controller;
mod deletion_limit;
mod dispatch;
mod exports;
mod feature_gates;
mod host;
mod pass;
mod queue;
mod retention;
pub mod settings;
pub mod sign_in;
mod slots;
mod store;
mod trace;
pub mod variables;
mod witness;

pub use controller::{Command, Controller, Edges};
pub use feature_gates::FeatureGates;
pub use host::{Change, CoreKind, Host, Place, Sort, Unreachable};
pub use pass::{Account, Ending, PassResult, label};
pub use queue::{Again, Queue};
pub use sign_in::SignIn;
pub use slots::Slots;
pub use store::Store;
pub use witness::{Level, Witness};
pub use zaffre_principals::{Databases, Drivers};
