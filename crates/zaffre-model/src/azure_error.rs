//! A refusal or a failed operation, in Azure's own words.

use std::time::Duration;

/// What Azure said when it refused a request or an operation failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, thiserror::Error)]
#[error("{code}: {message}{}", request_id.as_ref().map(|id| format!(" (request id {id})")).unwrap_or_default())]
pub struct AzureError {
    /// The HTTP status; none for an operation that ended badly.
    pub status: Option<u16>,
    /// Azure's code or, where it gave none, the name of the HTTP status. Never empty.
    pub code: String,
    /// Azure's message, with the messages of its details. It may echo secret values.
    pub message: String,
    /// The codes of the nested details.
    pub detail_codes: Vec<String>,
    /// What the error and its details say that they are about, such as a field or a provider.
    pub targets: Vec<String>,
    /// The id that Azure's activity log groups the request's effects by.
    pub correlation_id: Option<String>,
    /// The id that Azure's support asks for.
    pub request_id: Option<String>,
    /// How long Azure asked us to wait.
    pub retry_after: Option<Duration>,
}

impl AzureError {
    /// Whether the error or one of its details has this code, in any case.
    pub fn has_code(&self, code: &str) -> bool {
        std::iter::once(&self.code).chain(&self.detail_codes).any(|own| own.eq_ignore_ascii_case(code))
    }
}
