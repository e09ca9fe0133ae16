//! The status of an AzureCluster or an AzureMachine.

use jiff::Timestamp;
use serde_json::{Map, Value, json};
use zaffre_capi::{Condition, Memories, contract};
use zaffre_model::{ArmId, Outcome, Reason, Severity};
use zaffre_object::condition::Ready;

const READY: &str = "Ready";
const PAUSED: &str = "Paused";

/// What a pass has to say. Whatever it leaves out stays as it is stored.
#[derive(Default)]
pub(super) struct News<'a> {
    pub ready: Option<&'a Ready>,
    /// With `ready`, these replace every other condition that is not True, so that no reason outlives its cause.
    pub conditions: &'a [Condition],
    /// Fields to replace or, if null, to remove.
    pub fields: Option<&'a Map<String, Value>>,
    pub is_provisioned: bool,
    pub is_paused: bool,
}

/// A resource as a message names it.
pub fn label(id: &ArmId) -> String {
    format!("{}/{}", id.arm_type().rsplit('/').next().unwrap_or_default(), id.name())
}

/// Whether Ready already tells of work on the present generation.
pub(super) fn shows_work(object: &Value) -> bool {
    let ready = zaffre_object::Condition::ready(object);
    let is_work = [Reason::Creating, Reason::Updating, Reason::Deleting].iter().any(|reason| ready.shows(reason));
    is_work && ready.is_current()
}

/// Cluster API copies a reason into conditions that take only a letter and then letters, digits and underscores.
fn fitting(reason: Reason) -> Reason {
    let Reason::Azure(code) = &reason else { return reason };
    let start = if code.starts_with(|sign: char| sign.is_ascii_alphabetic()) { "" } else { "Code" };
    Reason::Azure(format!("{start}{}", code.replace(|sign: char| !sign.is_ascii_alphanumeric(), "_")).into())
}

/// `old` with the news of a pass over `object`.
pub(super) fn next(object: &Value, old: &Value, news: &News<'_>, memories: &Memories, now: Timestamp) -> Value {
    let mut status = old.as_object().cloned().unwrap_or_default();
    status.extend(news.fields.cloned().unwrap_or_default());
    status.retain(|_, value| !value.is_null());
    let generation = object["metadata"]["generation"].clone();
    if news.ready.is_some() {
        status.insert("observedGeneration".to_owned(), generation.clone());
    }
    let was_provisioned = contract::is_provisioned(object);
    if news.is_provisioned || was_provisioned && news.fields.is_some() {
        status.insert("initialization".to_owned(), json!({ "provisioned": true }));
        let is_lost = status.get("vmState").is_some_and(|state| state == "Failed" || state == "Deleted");
        status.insert("ready".to_owned(), (!is_lost && !status.contains_key("failureReason")).into());
    }

    if status.get("initialized") == Some(&true.into()) {
        status.entry("initialization").or_insert(Value::Null)["controlPlaneInitialized"] = true.into();
    }

    let mut conditions = old["conditions"].as_array().cloned().unwrap_or_default();
    let mut fresh = Vec::new();
    if let Some(ready) = news.ready {
        conditions.retain(|condition| condition["status"] == "True" || condition["type"] == PAUSED);
        fresh.push((READY, ready.clone()));
        let of_part = |part: &Condition| (part.kind, part.problem.as_ref().map_or_else(Ready::plain, Ready::not));
        fresh.extend(news.conditions.iter().map(of_part));
    }
    let stored = |kind: &str| {
        old["conditions"].as_array().into_iter().flatten().find(|known| known["type"] == kind).unwrap_or(&Value::Null)
    };
    for (kind, mut state) in fresh {
        if state.reason == Reason::Reconciling && state.severity == Some(Severity::Info) {
            state.reason = if was_provisioned { Reason::Updating } else { Reason::Creating };
        }
        state.reason = fitting(state.reason);
        let mut condition = state.to_json(&generation, stored(kind), now);
        condition["type"] = kind.into();
        conditions.retain(|known| known["type"] != kind);
        conditions.push(condition);
    }
    conditions.retain(|known| known["type"] != PAUSED);
    conditions.push(paused(news.is_paused, &generation, stored(PAUSED), now));
    conditions.sort_by_key(|condition| (condition["type"] != READY, condition["type"].to_string()));
    status.insert("conditions".to_owned(), conditions.into());

    let outcomes: Map<_, _> = (memories.iter().filter(|(_, memory)| memory.outcome != Outcome::default()))
        .map(|(id, memory)| (id.to_string(), json!(memory.outcome)))
        .collect();
    status.remove("zaffre");
    status.extend((!outcomes.is_empty()).then(|| ("zaffre".to_owned(), json!({ "resources": outcomes }))));
    status.into()
}

fn paused(is_paused: bool, generation: &Value, old: &Value, now: Timestamp) -> Value {
    let (state, reason) = if is_paused { ("True", "Paused") } else { ("False", "NotPaused") };
    let since = old["lastTransitionTime"].as_str().filter(|_| old["status"] == state);
    let since = since.map_or_else(|| format!("{now:.0}"), str::to_owned);
    json!({ "type": PAUSED, "status": state, "reason": reason, "observedGeneration": generation, "lastTransitionTime": since })
}

#[cfg(test)]
mod tests {
    use zaffre_model::Problem;

    use super::*;

    fn after(status: &Value, news: &News<'_>) -> Value {
        let object = json!({ "metadata": { "generation": 1 }, "status": status });
        next(&object, status, news, &Memories::new(), Timestamp::UNIX_EPOCH)
    }

    #[test]
    fn any_code_of_azure_fits_the_conditions_of_kubernetes() {
        for (code, expected) in
            [("Conflict", "Conflict"), ("Microsoft.Net-Down", "Microsoft_Net_Down"), ("429", "Code429")]
        {
            assert_eq!(fitting(Reason::read(code)).as_str(), expected);
        }
    }

    fn reasons(status: &Value) -> Vec<&str> {
        status["conditions"].as_array().unwrap().iter().map(|condition| condition["reason"].as_str().unwrap()).collect()
    }

    #[test]
    fn a_condition_that_is_no_longer_reported_goes_unless_it_is_true() {
        let waiting = Problem::waiting(Reason::WaitingForBootstrapData, "");
        let conditions = [
            Condition { kind: "VMRunning", problem: Some(waiting.clone()) },
            Condition { kind: "DisksReady", problem: None },
        ];
        let news = News { ready: Some(&Ready::not(&waiting)), conditions: &conditions, ..News::default() };
        let first = after(&Value::Null, &news);
        let working = Ready::not(&Problem::info(Reason::Reconciling, ""));
        let second = after(&first, &News { ready: Some(&working), ..News::default() });
        assert_eq!(reasons(&second), ["Creating", "Succeeded", "NotPaused"]);
    }

    #[test]
    fn once_provisioned_an_object_stays_so_and_work_on_it_is_an_update() {
        let done = after(&Value::Null, &News { ready: Some(&Ready::plain()), is_provisioned: true, ..News::default() });
        let (working, fields) = (Ready::not(&Problem::info(Reason::Reconciling, "")), Map::new());
        let later = after(&done, &News { ready: Some(&working), fields: Some(&fields), ..News::default() });
        assert_eq!((&later["ready"], &later["initialization"]["provisioned"]), (&json!(true), &json!(true)));
        assert_eq!(reasons(&later), ["Updating", "NotPaused"]);
    }

    #[test]
    fn a_machine_whose_vm_is_gone_or_failed_is_not_ready() {
        let done = after(&Value::Null, &News { is_provisioned: true, ..News::default() });
        for (state, is_ready) in [("Deleted", false), ("Failed", false), ("Updating", true)] {
            let fields = Map::from_iter([("vmState".to_owned(), state.into())]);
            let later = after(&done, &News { fields: Some(&fields), ..News::default() });
            assert_eq!((&later["ready"], &later["initialization"]["provisioned"]), (&json!(is_ready), &json!(true)));
        }
    }
}
