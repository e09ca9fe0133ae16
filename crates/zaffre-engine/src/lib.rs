//! Runs recipes against Azure Resource Manager. It knows nothing of Kubernetes.
//!
//! One call of [`Engine::run`] is a *pass*: it does all that can be done without waiting, and says what it waits for.
//! A pass is never told what changed, so a restart and a steady state take the same path.
//!
//! ```text
//! poll our operation ─> take lane and token ─> read ─> decide ─> ledger ─> write ─> read back
//! ```
//!
//! This crate is a part of the `zaffre` binary and is not offered as a library.

mod backend;
mod batch;
mod job;
mod lanes;
mod operation;
mod parent;
mod pass;
mod precondition;
mod present;
mod reading;
mod recent;
mod registration;
mod rehearsal;
mod removal;
mod replacement;
mod resource;
mod setback;
mod shared_answers;
mod writing;

pub use backend::{Backend, Direct, Overlay, Patient, Shadow};
pub use batch::{Peers, Reader};
pub use job::{Delegate, Job, Ledger, Notice, Permission, Put, Receipt};
pub use lanes::Claimant;
pub use pass::{Engine, Pass};
pub use recent::Recent;
pub use resource::{End, Sight, Standing};
pub use setback::{Nature, Setback};
