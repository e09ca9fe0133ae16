//! Kubernetes events. They are sent in the background, and dropped rather than ever holding up a pass.

use futures::StreamExt;
use jiff::Timestamp;
use serde_json::json;
use tokio::sync::mpsc;
use zaffre_object::Record;

use crate::api::ApiServer;

const BACKLOG: usize = 4096;
const SENT_AT_ONCE: usize = 4;
const LONGEST_MESSAGE: usize = 1024;
/// Leaves room in an event's name for the suffix.
const LONGEST_PREFIX: usize = 200;

#[derive(Clone, Copy)]
pub(crate) enum Level {
    Normal,
    Warning,
}

/// Each waits with its collection, as text, which takes a tenth of the memory of a tree.
pub(crate) struct Events(mpsc::Sender<(String, String)>);

impl Events {
    /// Returns the sender, and the task that must run for it.
    pub fn new(api: ApiServer) -> (Self, impl Future<Output = ()>) {
        let (sender, mut receiver) = mpsc::channel::<(String, String)>(BACKLOG);
        let events = futures::stream::poll_fn(move |context| receiver.poll_recv(context));
        let task = events.for_each_concurrent(SENT_AT_ONCE, move |(collection, event)| {
            let api = api.clone();
            async move {
                // A namespace that is being deleted takes no events, which is no cause for alarm.
                if let Err(error) = api.create(&collection, event).await {
                    tracing::debug!(%error, "an event was not stored");
                }
            }
        });
        (Self(sender), task)
    }

    /// Logs something that happened to an object, and tells Kubernetes.
    pub fn emit(&self, record: &Record, level: Level, reason: &str, message: &str) {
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
        if self.0.try_send((format!("/api/v1/namespaces/{}/events", key.namespace), event.to_string())).is_err() {
            tracing::debug!(object = %key, reason, "an event was dropped, since too many wait to be sent");
        }
    }
}
