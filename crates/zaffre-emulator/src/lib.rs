//! Azure Resource Manager and Entra on loopback.
//!
//! [`Cloud`] is the whole emulation: a synchronous, deterministic state machine with no I/O and no clock, which a
//! simulation can drive directly. [`Emulator`] serves one over TLS.
//!
//! ```text
//! request ─> entra (who?) ─> faults ─> throttle ─> arm (rules for every type) ─> store
//!                                                   ├─ schema: ARM's type definitions
//!                                                   ├─ habits: what differs between types, as data
//!                                                   └─ providers: rules that need code
//! ```
//!
//! It shares only ARM's type definitions and the list of unchangeable fields with the rest of zaffre, which it is there
//! to test.

mod arm;
mod cloud;
mod entra;
mod faults;
mod graph;
mod habits;
mod id;
mod json;
mod log;
mod operations;
mod outsider;
mod providers;
mod regions;
mod reply;
mod schema;
mod server;
mod settings;
mod snapshot;
mod store;
mod throttle;
mod upgrade;

pub use cloud::Cloud;
pub use entra::{
    CLIENT_ID, CLIENT_SECRET, IDENTITY_HEADER, Principal, Proof, SUBSCRIPTION_ID, SYSTEM_IDENTITY_CLIENT_ID, SignIn,
    TENANT_ID,
};
pub use faults::{Effect, Fault, FaultId};
pub use habits::Form;
pub use log::LoggedRequest;
pub use outsider::OUTSIDER;
pub use providers::NodePool;
pub use reply::{Delivery, Refusal, Reply};
pub use server::{Emulator, Options, StartError, StateError};
pub use settings::{Bucket, Polls, Settings};
