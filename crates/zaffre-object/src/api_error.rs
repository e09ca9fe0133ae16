//! How a request about an object can fail, whether an API server or a store in memory answers it.

use zaffre_model::{Pace, Problem, Reason};

/// A request about an object that has failed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ApiError {
    /// The status 404.
    #[error("it does not exist")]
    NotFound,
    /// The status 409: the object is at another version, or the name of a new one is taken.
    #[error("it was changed meanwhile")]
    Conflict,
    /// Any other refusal, with the server's own words.
    #[error("{message}")]
    Refused {
        /// The HTTP status.
        status: u16,
        /// What the server has said.
        message: String,
    },
    /// No answer has come, or none that can be used.
    #[error("{0}")]
    NoAnswer(String),
}

impl ApiError {
    /// The error as a problem of the object whose pass tried to `act`.
    pub fn while_trying_to(&self, act: &str) -> Problem {
        // The API server, which unlike Azure is one program, names this limit only in the text of its refusal.
        if self.has_status(&[422]) && self.to_string().contains("metadata.annotations: Too long") {
            let message = format!(
                "Cannot {act}: its annotations would pass Kubernetes' limit of 256 KiB. `kubectl apply` keeps a copy of the \
                 manifest there; apply with --server-side and remove kubectl.kubernetes.io/last-applied-configuration"
            );
            return Problem::warning(Reason::Failed, message, Pace::Slow);
        }
        Problem::warning(Reason::Failed, format!("Cannot {act}: {self}"), Pace::Fast)
    }

    /// Whether the server has refused the request with one of these statuses.
    pub fn has_status(&self, statuses: &[u16]) -> bool {
        matches!(self, Self::Refused { status, .. } if statuses.contains(status))
    }
}

/// Turns "does not exist" into none.
pub fn if_found<T>(result: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match result {
        Err(ApiError::NotFound) => Ok(None),
        other => other.map(Some),
    }
}
