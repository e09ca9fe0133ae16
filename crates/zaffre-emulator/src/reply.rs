//! Answers and errors as they go on the wire.

use std::time::Duration;

use bytes::Bytes;
use http::{HeaderValue, Response, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::FaultId;

/// What the cloud makes of a request. The request has taken effect, however the response is delivered.
#[derive(Debug)]
pub struct Reply {
    /// The answer.
    pub response: Response<Bytes>,
    /// When the client gets it.
    pub delivery: Delivery,
}

/// When a client gets its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// After this delay, which may be zero.
    After(Duration),
    /// Once this fault has been cleared.
    Held(FaultId),
    /// Never: the connection breaks.
    Lost,
}

/// An error that ARM answers with, or that ends an operation.
#[derive(Clone, Debug, Deserialize, Serialize, thiserror::Error)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[error("{status} {code}: {message}")]
pub struct Refusal {
    /// The HTTP status.
    pub status: u16,
    /// Azure's error code.
    pub code: String,
    /// Azure's message.
    #[serde(default)]
    pub message: String,
    /// The `Retry-After` header, in seconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<u32>,
    /// The code of the error's one detail.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    /// What that detail is about.
    #[serde(skip)]
    target: Option<String>,
    #[serde(skip)]
    origin: Origin,
}

/// Who refuses, which decides how the refusal is sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Origin {
    #[default]
    Provider,
    /// ARM itself, before any provider sees the request.
    Gateway,
    /// A provider that leaves out the `error` wrapper.
    BareProvider,
    /// A provider that accepts the request and then fails its operation.
    Operation,
}

impl Refusal {
    /// An error with no `Retry-After`.
    pub fn new(status: u16, code: impl Into<String>, message: impl Into<String>) -> Self {
        let (code, message) = (code.into(), message.into());
        Self { status, code, message, retry_after: None, detail: None, target: None, origin: Origin::Provider }
    }

    /// Adds a `Retry-After` header.
    pub fn retry_after(self, seconds: u32) -> Self {
        Self { retry_after: Some(seconds), ..self }
    }

    pub(crate) fn gateway(status: u16, code: &str, message: impl Into<String>) -> Self {
        Self::new(status, code, message).by(Origin::Gateway)
    }

    pub(crate) fn by(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    pub(crate) fn with_detail(self, code: &str) -> Self {
        Self { detail: Some(code.to_owned()), ..self }
    }

    pub(crate) fn with_target(self, target: &str) -> Self {
        Self { target: Some(target.to_owned()), ..self }
    }

    pub(crate) fn ends_operation(&self) -> bool {
        self.origin == Origin::Operation
    }

    pub(crate) fn to_json(&self) -> Value {
        let mut error = json!({ "code": self.code, "message": self.message });
        if let Some(code) = &self.detail {
            error["details"] = json!([{ "code": code, "message": self.message }]);
            if let Some(target) = &self.target {
                error["details"][0]["target"] = target.as_str().into();
            }
        }
        error
    }
}

/// A response under construction.
#[derive(Debug)]
pub(crate) struct Answer(Response<Bytes>);

impl Answer {
    pub(crate) fn empty(status: u16) -> Self {
        Self::text(status, String::new())
    }

    pub(crate) fn text(status: u16, body: String) -> Self {
        let mut response = Response::new(body.into());
        *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        Self(response)
    }

    pub(crate) fn json(status: u16, body: &Value) -> Self {
        Self::text(status, body.to_string()).header("content-type", "application/json; charset=utf-8")
    }

    /// A resource's body, with its ETag if it has one.
    pub(crate) fn resource(status: u16, body: &Value) -> Self {
        let answer = Self::json(status, body);
        match body["etag"].as_str() {
            Some(etag) => answer.header("etag", etag),
            None => answer,
        }
    }

    pub(crate) fn header(mut self, name: &'static str, value: impl AsRef<str>) -> Self {
        if let Ok(value) = HeaderValue::from_str(value.as_ref()) {
            self.0.headers_mut().insert(name, value);
        }
        self
    }

    pub(crate) fn into_response(self) -> Response<Bytes> {
        self.0
    }
}

impl From<Refusal> for Answer {
    fn from(refusal: Refusal) -> Self {
        let (status, error) = (refusal.status, refusal.to_json());
        let answer = match refusal.origin {
            Origin::BareProvider => Self::json(status, &error),
            Origin::Gateway => Self::json(status, &json!({ "error": error })).header("x-ms-failure-cause", "gateway"),
            Origin::Provider | Origin::Operation => Self::json(status, &json!({ "error": error })),
        };
        match refusal.retry_after {
            Some(seconds) => answer.header("retry-after", seconds.to_string()),
            None => answer,
        }
    }
}
