//! Who hears of what passes do: events and metrics in the operator, progress and the plan in a command.

use std::time::Duration;

use zaffre_engine::Notice;
use zaffre_model::{Action, Secrets};
use zaffre_object::Record;

use crate::PassResult;

/// The type of a Kubernetes event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants are named as in Kubernetes")]
pub enum Level {
    Normal,
    Warning,
}

/// Hears of what passes do. No method may wait, and each one does nothing by default.
pub trait Witness: Send + Sync {
    /// Something has happened to an object that is worth a Kubernetes event.
    fn event(&self, _record: &Record, _level: Level, _reason: &str, _message: &str) {}

    /// A write for an object is about to leave for Azure. Nothing that is told of it may hold one of the `secrets`.
    fn write(&self, _record: &Record, _notice: &Notice<'_>, _secrets: &Secrets) {}

    /// An object's recipe is about to start an action, such as a change of tags.
    fn action(&self, _record: &Record, _action: &Action) {}

    /// A change that was made outside is being undone. The retries of one repair are not told again.
    fn repair(&self, _record: &Record) {}

    /// A pass over an object has ended.
    fn pass_ended(&self, _record: &Record, _result: PassResult, _duration: Duration) {}
}
