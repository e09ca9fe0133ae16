//! The span of one pass. It holds names and reasons, and no message, since a message can quote a spec.

use tracing::Span;
use tracing::field::Empty;
use zaffre_arm::{Priority, TRACES};

use crate::key::Key;
use crate::metrics::PassResult;
use crate::store::Record;

pub(crate) fn of_pass(key: &Key, priority: Priority) -> Span {
    tracing::info_span!(
        target: TRACES,
        "pass",
        otel.name = format!("pass {}", key.kind.name),
        otel.status_code = Empty,
        k8s.namespace.name = &*key.namespace,
        zaffre.group = key.kind.group,
        zaffre.kind = key.kind.name,
        zaffre.name = &*key.name,
        zaffre.priority = priority.name(),
        zaffre.result = Empty,
        zaffre.reason = Empty,
    )
}

/// Adds to the span of the running pass how it ended.
pub(crate) fn pass_ended(result: PassResult, latest: &Record) {
    Span::current()
        .record("zaffre.result", result.name())
        .record("zaffre.reason", latest.summary.unsettled().map(|own| &*own.reason))
        .record("otel.status_code", (result == PassResult::Error).then_some("error"));
}
