//! Whether Azure already matches a body, and what to send if it does not.
//!
//! [`differences`] finds what a read can show. [`fingerprint`] and [`unseen_changes`] find what none can: a value
//! that is no longer set, and a changed one that Azure never returns. [`compose`] makes the body of a write,
//! and [`edits`] tells it to people.

mod autoscaler;
mod children;
mod compose;
mod differences;
mod edits;
mod fingerprint;
mod pairing;
mod path;
mod place;
mod spelling;
mod writable;

pub use children::{children_in, is_spared_child, lists_children};
pub use compose::{compose, takes_tags};
pub use differences::{differences, differences_with_defaults, place_of};
pub use edits::{Edit, additions, conceal_former_secrets, edits, unverifiable};
pub use fingerprint::{WRITE_ONLY_FIELDS, fingerprint, may_be_in_azure, unseen_changes};
pub(crate) use spelling::is_arm_id;
pub(crate) use writable::{Reader, Writable, is_blank, writable};
