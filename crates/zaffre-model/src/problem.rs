//! Why an object is not Ready.

use serde::{Deserialize, Serialize};

use crate::{Mistake, Reason};

/// ASO's severity of a condition that is not True. A later variant is graver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    /// At work.
    Info,
    /// Likely to pass by itself.
    Warning,
    /// Unlikely to pass until someone changes something.
    Error,
}

/// How soon to try again if nothing wakes the object first. Nothing is given up for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pace {
    /// Likely to pass within seconds.
    Fast,
    /// Likely to pass within minutes.
    Normal,
    /// May need a person.
    Slow,
    /// Almost surely needs a person.
    Slowest,
    /// Waits for something in Kubernetes, whose change wakes the object.
    OnChange,
}

/// The reason and message of a Ready condition that is False.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    /// The one word that the condition gives.
    pub reason: Reason,
    /// What is wrong, where, and what to do. Never a secret value.
    pub message: String,
    /// How bad it is.
    pub severity: Severity,
    /// How soon to try again.
    pub pace: Pace,
    /// The parts of the message, if it was made from a mistake with a path or with advice. They are not stored.
    #[serde(skip)]
    pub mistake: Option<Box<Mistake>>,
}

impl Problem {
    /// A problem whose `message` is text, or a [`Mistake`] whose parts are then kept.
    pub fn new(reason: Reason, message: impl Into<Mistake>, severity: Severity, pace: Pace) -> Self {
        let mistake = message.into();
        let (message, has_parts) = (mistake.to_string(), mistake.advice.is_some() || !mistake.path.as_str().is_empty());
        Self { reason, message, severity, pace, mistake: has_parts.then(|| mistake.into()) }
    }

    /// Work in progress.
    pub fn info(reason: Reason, message: impl Into<Mistake>) -> Self {
        Self::new(reason, message, Severity::Info, Pace::Fast)
    }

    /// Something that a later try may find gone.
    pub fn warning(reason: Reason, message: impl Into<Mistake>, pace: Pace) -> Self {
        Self::new(reason, message, Severity::Warning, pace)
    }

    /// A wait for another Kubernetes object.
    pub fn waiting(reason: Reason, message: impl Into<Mistake>) -> Self {
        Self::warning(reason, message, Pace::OnChange)
    }

    /// A mistake in the object, or in one that it names.
    pub fn error(reason: Reason, message: impl Into<Mistake>) -> Self {
        Self::new(reason, message, Severity::Error, Pace::OnChange)
    }

    /// A mistake in the object's spec.
    pub fn invalid(mistake: impl Into<Mistake>) -> Self {
        Self::error(Reason::InvalidSpec, mistake)
    }
}

impl From<Problem> for Mistake {
    fn from(Problem { message, mistake, .. }: Problem) -> Self {
        // A caller may have reworded the message, of which the parts then no longer tell.
        mistake.filter(|mistake| mistake.to_string() == message).map_or_else(|| message.into(), |mistake| *mistake)
    }
}

impl From<&Problem> for Mistake {
    fn from(problem: &Problem) -> Self {
        problem.clone().into()
    }
}
