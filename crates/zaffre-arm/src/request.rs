//! What is asked of ARM, and what it answers.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::Method;
use serde_json::Value;
use url::{Url, form_urlencoded};
use zaffre_model::Operation;

use crate::{ArmError, Cloud};

/// Asked just before a request leaves, after every wait; `false` withholds it.
pub type Guard = Arc<dyn Fn() -> bool + Send + Sync>;

/// One request to ARM.
#[derive(Clone, Default)]
pub struct Request {
    /// The HTTP method.
    pub method: Method,
    /// The path from its first slash, already percent-encoded.
    pub path: String,
    /// The `api-version`.
    pub api_version: String,
    /// Other query parameters, not yet encoded.
    pub query: Vec<(String, String)>,
    /// Other headers, such as `If-Match`.
    pub headers: Vec<(String, String)>,
    /// The JSON body.
    pub body: Option<Value>,
    /// The body's secret values are not known to be in place. Only a [`Service`](crate::Service) can leave them out otherwise.
    pub has_new_secrets: bool,
    /// The last word on whether to send.
    pub guard: Option<Guard>,
}

impl Request {
    /// A request with no query, headers, body or guard.
    pub fn new(method: Method, path: impl Into<String>, api_version: impl Into<String>) -> Self {
        Self { method, path: path.into(), api_version: api_version.into(), ..Self::default() }
    }

    pub(crate) fn url(&self, cloud: &Cloud) -> Result<Url, ArmError> {
        // A URL parser would drop or resolve these, and the request would reach another resource than the one named.
        let climbs = |segment: &str| matches!(segment.to_ascii_lowercase().replace("%2e", ".").as_str(), "." | "..");
        let is_syntax = |character: char| matches!(character, '?' | '#' | '\\') || character.is_control();
        if !self.path.starts_with('/') || self.path.contains(is_syntax) || self.path.split('/').any(climbs) {
            return Err(ArmError::invalid(format!("{:?} is not an encoded ARM path", self.path)));
        }
        let query = form_urlencoded::Serializer::new(String::new())
            .append_pair("api-version", &self.api_version)
            .extend_pairs(&self.query)
            .finish();
        // Not every provider reads a plus as a space.
        cloud.own_url(&format!("{}{}?{}", cloud.endpoint(), self.path, query.replace('+', "%20")))
    }
}

/// One page of a list.
pub struct Page {
    /// Its items.
    pub items: Vec<Value>,
    /// The URL of the next page, unless this is the last.
    pub next_link: Option<String>,
}

/// An answer that is no error.
#[derive(Clone, Default, PartialEq)]
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    /// The JSON body; null if there was none.
    pub body: Value,
    /// The ETag, from the header or else the body.
    pub etag: Option<String>,
    /// When to poll first.
    pub retry_after: Option<Duration>,
    /// What to poll, if this was a write that is not finished.
    pub operation: Option<Operation>,
    /// The id that Azure's support asks for.
    pub request_id: Option<String>,
    /// The id that Azure's activity log groups the request's effects by.
    pub correlation_id: Option<String>,
    /// It is a 204, or a 200 with an empty body. To a GET, that means that the resource is absent.
    pub shows_nothing: bool,
}

/// Leaves out the body, which may hold keys, and the operation's signed URL.
impl fmt::Debug for Response {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Response")
            .field("status", &self.status)
            .field("poll", &self.operation.as_ref().map(|operation| operation.poll))
            .finish_non_exhaustive()
    }
}
