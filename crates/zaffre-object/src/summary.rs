//! How an object stands, as far as monitoring cares.

use jiff::Timestamp;
use serde_json::Value;
use zaffre_capi::contract::{self, Part};
use zaffre_catalog::Kind;
use zaffre_model::{Reason, Severity};

use crate::Condition;

/// Takes no room of its own for a settled object, which nearly all are.
#[derive(Debug)]
pub struct Summary(Option<Box<Unsettled>>);

/// How an object stands that is not Ready.
#[derive(Debug)]
pub struct Unsettled {
    /// One word, such as `working`.
    pub state: &'static str,
    /// The reason of its condition; none if it has no condition about its present spec.
    pub reason: Option<Reason>,
    /// When the state and the reason began, if the object tells.
    pub since: Option<Timestamp>,
    /// When Azure accepted each operation that is still running.
    pub operations: Box<[Timestamp]>,
}

impl Summary {
    pub(crate) fn of(kind: &Kind, object: &Value) -> Self {
        let (status, ready) = (&object["status"], Condition::ready(object));
        let paused = Some(Condition::of(object, "Paused")).filter(|paused| paused.is_true());
        let (state, condition) = match (paused, ready.severity()) {
            _ if !gets_conditions(kind, object) => ("passive", None),
            (Some(paused), _) => ("paused", Some(paused)),
            _ if !ready.is_current() => ("pending", None),
            _ if ready.is_true() => return Self(None),
            (_, Some(Severity::Error)) => ("error", Some(ready)),
            (_, Some(Severity::Warning)) => ("warning", Some(ready)),
            _ => ("working", Some(ready)),
        };
        let of_resources = status["zaffre"]["resources"].as_object().into_iter().flat_map(|all| all.values());
        let writes = of_resources.chain([&status["zaffre"]]).map(|outcome| &outcome["inFlight"]);
        let running = writes.filter(|write| paused.is_none() && write["operation"].is_object());
        Self(Some(Box::new(Unsettled {
            state,
            reason: condition.and_then(Condition::reason),
            since: condition.and_then(Condition::since),
            operations: running.filter_map(|write| time_in(&write["since"])).collect(),
        })))
    }

    /// None if the object is Ready.
    pub fn unsettled(&self) -> Option<&Unsettled> {
        self.0.as_deref()
    }
}

fn gets_conditions(kind: &Kind, object: &Value) -> bool {
    match Part::of(kind) {
        None => !kind.is_cluster_api(),
        Some(Part::Identity | Part::MachineTemplate) => false,
        Some(_) => !contract::is_externally_managed(object),
    }
}

fn time_in(text: &Value) -> Option<Timestamp> {
    text.as_str()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn summary(part: Part, status: &Value) -> Summary {
        Summary::of(part.kind(), &json!({ "metadata": { "generation": 2 }, "status": status }))
    }

    #[test]
    fn the_state_follows_the_conditions_of_the_present_generation() {
        let ready = |status, severity, generation| {
            json!({
                "type": "Ready", "status": status, "severity": severity, "reason": "Why", "observedGeneration": generation,
            })
        };
        let paused = json!({ "type": "Paused", "status": "True", "reason": "Paused" });
        let cases = [
            (Part::Machine, json!([ready("True", "", 2)]), None),
            (Part::Machine, json!([ready("True", "", 1)]), Some(("pending", ""))),
            (Part::Machine, Value::Null, Some(("pending", ""))),
            (Part::Cluster, json!([ready("False", "Info", 2)]), Some(("working", "Why"))),
            (Part::Cluster, json!([ready("False", "Warning", 2)]), Some(("warning", "Why"))),
            (Part::Pool, json!([ready("False", "Error", 2)]), Some(("error", "Why"))),
            (Part::Pool, json!([ready("False", "Error", 2), paused]), Some(("paused", "Paused"))),
            (Part::Identity, Value::Null, Some(("passive", ""))),
        ];
        for (part, conditions, expected) in cases {
            let summary = summary(part, &json!({ "conditions": conditions }));
            assert_eq!(
                summary.unsettled().map(|own| (own.state, own.reason.as_ref().map_or("", Reason::as_str))),
                expected,
                "{conditions}"
            );
        }
    }

    #[test]
    fn a_write_that_has_ended_is_no_operation() {
        let since = Timestamp::UNIX_EPOCH;
        let resources = json!({
            "running": { "inFlight": { "operation": {}, "since": since } },
            "ended": { "inFlight": { "since": since } },
        });
        let summary = summary(Part::Cluster, &json!({ "zaffre": { "resources": resources } }));
        assert_eq!(*summary.unsettled().unwrap().operations, [since]);
    }
}
