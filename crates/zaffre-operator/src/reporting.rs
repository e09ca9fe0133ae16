//! How the operator tells of its passes: by Kubernetes events, its log and its metrics.
//!
//! Events are sent in the background, and are dropped rather than ever holding up a pass.

use std::time::Duration;

use futures::StreamExt;
use jiff::Timestamp;
use serde_json::json;
use tokio::sync::mpsc;
use zaffre_kube::{ApiServer, Detail};
use zaffre_object::Record;
use zaffre_pass::{Level, PassResult, Witness};

use crate::metrics::Metrics;

const BACKLOG: usize = 4096;
const SENT_AT_ONCE: usize = 4;
const LONGEST_MESSAGE: usize = 1024;
/// Leaves room in an event's name for the suffix.
const LONGEST_PREFIX: usize = 200;

pub(crate) struct Reporter {
    /// Each event waits with the path of its collection, and as text, which takes a tenth of the memory of a tree.
    events: mpsc::Sender<(String, String)>,
    metrics: Metrics,
}

impl Reporter {
    /// Returns the reporter, and the task that sends its events.
    pub fn new(api: ApiServer, metrics: Metrics) -> (Self, impl Future<Output = ()>) {
        let (sender, mut receiver) = mpsc::channel::<(String, String)>(BACKLOG);
        let events = futures::stream::poll_fn(move |context| receiver.poll_recv(context));
        let task = events.for_each_concurrent(SENT_AT_ONCE, move |(collection, event)| {
            let api = api.clone();
            async move {
                // A namespace that is being deleted takes no events, which is no cause for alarm.
                if let Err(error) = api.create(&collection, event, Detail::Metadata).await {
                    tracing::debug!(%error, "an event was not stored");
                }
            }
        });
        (Self { events: sender, metrics }, task)
    }
}

impl Witness for Reporter {
    fn repair(&self, record: &Record) {
        self.metrics.drift_repaired(record.key.kind);
    }

    fn pass_ended(&self, record: &Record, result: PassResult, duration: Duration) {
        self.metrics.pass_ended(record.key.kind, result, duration);
    }

    fn event(&self, record: &Record, level: Level, reason: &str, message: &str) {
        let key = &record.key;
        let level = match level {
            Level::Normal => {
                tracing::info!(object = %key, reason, "{message}");
                "Normal"
            }
            Level::Warning => {
                tracing::warn!(object = %key, reason, "{message}");
                "Warning"
            }
        };
        let now = Timestamp::now();
        let prefix = key.name[..key.name.floor_char_boundary(LONGEST_PREFIX)].trim_end_matches(['.', '-']);
        let event = json!({
            "metadata": { "name": format!("{prefix}.{:x}", now.as_nanosecond()) },
            "involvedObject": {
                "apiVersion": key.api_version(),
                "kind": key.kind.name,
                "namespace": key.namespace,
                "name": key.name,
                "uid": record.uid,
            },
            "type": level,
            "reason": reason,
            "message": message[..message.floor_char_boundary(LONGEST_MESSAGE)],
            "source": { "component": "zaffre" },
            "firstTimestamp": format!("{now:.0}"),
            "lastTimestamp": format!("{now:.0}"),
            "count": 1,
        });
        if self.events.try_send((format!("/api/v1/namespaces/{}/events", key.namespace), event.to_string())).is_err() {
            tracing::debug!(object = %key, reason, "an event was dropped, since too many wait to be sent");
        }
    }
}
