//! What to do next about one resource, given what is wanted, what Azure shows and what is remembered.
//!
//! [`converge`], [`weigh_absence`] and [`hindrance`] choose a step; [`aftermath`] says what each answer of Azure does to the memory.

pub mod advice;
pub mod aftermath;
mod arrival;
mod change;
mod converge;
mod drift;
mod following;
mod inheritance;
mod ownership;
mod remove;
mod states;
#[cfg(test)]
mod tests;
mod write;

pub use converge::{Decision, Situation, Step, converge, expects_write};
pub use drift::last_editor;
pub use inheritance::{inherited, sparing};
pub use ownership::{is_marked_as_ours, is_owner_tag, other_installation};
pub use remove::{Absence, hindrance, is_create_unanswered, weigh_absence};
pub use states::{LONGEST_OPERATION, stopped};
pub use write::{Write, lies_under_spare_id, misfits};

use zaffre_model::{Hold, Problem, Reason};

/// The most paths that a message names.
const NAMED_PATHS: usize = 12;

/// Paths as they stand in a message.
pub fn list_paths(paths: &[String]) -> String {
    let named = paths[..paths.len().min(NAMED_PATHS)].join(", ");
    match paths.len().saturating_sub(NAMED_PATHS) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// The problem of a write that `hold` forbids.
pub fn held(hold: &Hold, pending: &str) -> Problem {
    Problem::waiting(hold.reason.clone(), format!("{}. Pending: {pending}", hold.message.trim_end_matches('.')))
}

fn busy(progress: Reason, state: &str) -> Problem {
    Problem::info(progress, format!("Waiting for an operation in Azure to end: the resource is {state}"))
}

fn reconciling(message: &str) -> Problem {
    Problem::info(Reason::Reconciling, message)
}
