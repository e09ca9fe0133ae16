//! The operator's work in a command: the same recipes, decisions and engine, fed from files.
//!
//! ```text
//! files ─> Work ─ rehearse each recipe ─> Plan ─> show
//!            └─── run each recipe in the engine ─> Azure
//! ```

mod azure;
mod claims;
mod contents;
mod execution;
mod foreseen;
mod hearing;
mod known;
pub mod live;
mod notebook;
mod order;
mod passes;
mod patience;
mod plan;
mod planning;
mod rehearsal;
mod removals;
pub mod show;
mod sighting;
mod uses;
mod work;

pub use self::azure::Azure;
pub use self::claims::Claims;
pub use self::execution::Execution;
pub use self::plan::Plan;
pub use self::uses::Use;
pub use self::work::{Work, settings};
