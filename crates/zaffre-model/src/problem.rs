//! Why an object is not Ready.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Reason;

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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// The one word that the condition gives.
    pub reason: Reason,
    /// What is wrong, where, and what to do. Never a secret value.
    pub message: String,
    /// How bad it is.
    pub severity: Severity,
    /// How soon to try again.
    pub pace: Pace,
}

impl Problem {
    /// Work in progress.
    pub fn info(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into(), severity: Severity::Info, pace: Pace::Fast }
    }

    /// Something that a later try may find gone.
    pub fn warning(reason: Reason, message: impl Into<String>, pace: Pace) -> Self {
        Self { reason, message: message.into(), severity: Severity::Warning, pace }
    }

    /// A wait for another Kubernetes object.
    pub fn waiting(reason: Reason, message: impl Into<String>) -> Self {
        Self::warning(reason, message, Pace::OnChange)
    }

    /// A mistake in the object, or in one that it names.
    pub fn error(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into(), severity: Severity::Error, pace: Pace::OnChange }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}
