//! The ways in which a request or a setting can fail.

use std::time::Duration;

use zaffre_model::{AzureError, Problem};

/// Why a request gave no usable answer. The text never holds a credential or a signed URL.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArmError {
    /// Azure refused, or a write failed at once.
    #[error(transparent)]
    Azure(AzureError),
    /// No answer came, or none that could be understood.
    #[error("no usable answer from Azure: {message}")]
    NoAnswer {
        /// Whether Azure may have acted on the request.
        may_have_arrived: bool,
        /// What went wrong.
        message: String,
    },
    /// No token could be had, so nothing was sent.
    #[error("cannot sign in to Azure: {code}: {message}")]
    SignIn {
        /// Entra's code, such as `invalid_client`, or one of ours.
        code: String,
        /// What went wrong.
        message: String,
    },
    /// The request budget is spent or paused, so nothing was sent.
    #[error("waiting for Azure's request limit")]
    Throttled {
        /// When it is this caller's turn.
        retry_after: Duration,
    },
    /// Another service than ARM has failed, or must be waited for if the problem's severity is `Info`.
    #[error("{problem}")]
    Service {
        /// What the object is to show.
        problem: Box<Problem>,
        /// The least wait that the service asks for.
        retry_after: Option<Duration>,
        /// Whether a part of a write may have been done.
        has_effect: bool,
    },
    /// The request's guard said no, so nothing was sent.
    #[error("the request was withheld")]
    Withheld,
    /// The request cannot be sent as it is, as when its URL lies outside ARM. Trying again will not help.
    #[error("cannot send the request: {message}")]
    Invalid {
        /// What is wrong with it.
        message: String,
    },
}

impl From<Problem> for ArmError {
    fn from(problem: Problem) -> Self {
        Self::Service { problem: problem.into(), retry_after: None, has_effect: false }
    }
}

impl ArmError {
    /// Whether it only tells that the request must wait, and of nothing that went wrong.
    pub fn is_wait(&self) -> bool {
        match self {
            Self::Service { problem, .. } => problem.severity == zaffre_model::Severity::Info,
            other => matches!(other, Self::Throttled { .. } | Self::Withheld),
        }
    }

    pub(crate) fn unusable(message: impl Into<String>) -> Self {
        Self::NoAnswer { may_have_arrived: true, message: message.into() }
    }

    pub(crate) fn sign_in(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self::SignIn { code: code.into(), message: message.into() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid { message: message.into() }
    }
}

/// A setting that is missing or wrong. The text names the key and never holds its value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key} {problem}")]
pub struct SettingError {
    key: &'static str,
    problem: String,
}

impl SettingError {
    pub(crate) fn new(key: &'static str, problem: impl Into<String>) -> Self {
        Self { key, problem: problem.into() }
    }
}
