//! The record of what clients asked.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

/// The most entries that a record keeps. Beyond it, the older half goes.
const CAPACITY: usize = 500_000;

/// A request that ARM received.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LoggedRequest {
    /// Counts from 1, and goes on counting when the log is cleared.
    pub sequence: u64,
    /// When it arrived.
    pub time: Timestamp,
    /// The method, in upper case.
    pub method: String,
    /// The path as it was spelt, percent-decoded.
    pub path: String,
    /// The query, as it was sent.
    pub query: String,
    /// The `api-version` of the query.
    pub api_version: Option<String>,
    /// The `If-Match` header.
    pub if_match: Option<String>,
    /// The `If-None-Match` header.
    pub if_none_match: Option<String>,
    /// The body, or null if it was not JSON.
    pub body: Value,
    /// The client id behind the bearer token, unless the token was refused.
    pub principal: Option<String>,
    /// The tenants of the tokens in `x-ms-authorization-auxiliary`.
    pub auxiliary_tenants: Vec<String>,
    /// The status of the answer.
    pub status: u16,
    /// The answer's `x-ms-request-id`.
    pub request_id: String,
    /// The answer's `x-ms-correlation-request-id`.
    pub correlation_id: String,
}

impl LoggedRequest {
    /// Whether it is a PUT, a PATCH, a DELETE, or a POST to Graph. Actions, which mostly read keys, are not writes.
    pub fn is_write(&self) -> bool {
        matches!(self.method.as_str(), "PUT" | "PATCH" | "DELETE")
            || self.method == "POST" && crate::graph::is_for_graph(&self.path)
    }

    /// Whether it has this method and this whole path, in any case.
    pub fn is(&self, method: &str, path: &str) -> bool {
        self.method.eq_ignore_ascii_case(method) && self.path.eq_ignore_ascii_case(path)
    }
}

pub(crate) fn append<T>(record: &mut Vec<T>, entry: T) {
    if record.len() >= CAPACITY {
        record.drain(..CAPACITY / 2);
    }
    record.push(entry);
}
