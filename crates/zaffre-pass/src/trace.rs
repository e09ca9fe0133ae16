//! The span of one pass. It holds names and reasons, and no message, since a message can quote a spec.

use tracing::Span;
use tracing::field::Empty;
use zaffre_arm::{Priority, TRACES};
use zaffre_model::Reason;
use zaffre_object::{Key, Record};

use crate::PassResult;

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
        .record("zaffre.reason", latest.summary.unsettled().and_then(|own| own.reason.as_ref()).map(Reason::as_str))
        .record("otel.status_code", (result == PassResult::Error).then_some("error"));
}
