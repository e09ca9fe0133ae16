//! The span of one request. It holds no query, header or body, since any of them can be secret.

use bytes::Bytes;
use http::{Method, StatusCode};
use tracing::Span;
use tracing::field::Empty;
use url::Url;

/// The target of the spans that are exported as traces. It is not the target of any log.
pub const TRACES: &str = "traces";

pub(crate) fn of_request(method: &Method, arm_type: &str, url: &Url) -> Span {
    tracing::info_span!(
        target: TRACES,
        "request",
        otel.name = format!("{method} {arm_type}"),
        otel.kind = "client",
        otel.status_code = Empty,
        http.request.method = method.as_str(),
        server.address = url.host_str(),
        url.path = url.path(),
        http.response.status_code = Empty,
        azure.service.request.id = Empty,
    )
}

pub(crate) fn end(span: Span, response: Option<&http::Response<Bytes>>) {
    if let Some(response) = response {
        let id = response.headers().get("x-ms-request-id").and_then(|id| id.to_str().ok());
        span.record("http.response.status_code", i64::from(response.status().as_u16()));
        span.record("azure.service.request.id", id);
    }
    // Every create begins with a 404, and every deletion ends with one.
    if !response.is_some_and(|response| response.status().is_success() || response.status() == StatusCode::NOT_FOUND) {
        span.record("otel.status_code", "error");
    }
    drop(span);
}
