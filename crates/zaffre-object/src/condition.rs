//! The Ready condition, and the status around it.

use jiff::Timestamp;
use serde_json::{Map, Value, json};
use zaffre_model::{Outcome, Problem, Reason, Severity};
use zaffre_plan::decide::list_paths;

/// The fields of a status that are the operator's own. All others come from Azure.
const OWN_FIELDS: [&str; 3] = ["conditions", "observedGeneration", "zaffre"];

/// What the Ready condition says. It is True when it has no severity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ready {
    /// How bad it is.
    pub severity: Option<Severity>,
    /// The one word.
    pub reason: Reason,
    /// What is wrong, or worth knowing; may be empty.
    pub message: String,
}

impl Ready {
    /// True, with the `notes` on the resource and the values that Azure rewrites.
    pub fn succeeded(outcome: &Outcome, notes: &[String]) -> Self {
        let paths: Vec<_> = outcome.leftovers.iter().map(|leftover| leftover.path.clone()).collect();
        let rewritten = (!paths.is_empty())
            .then(|| format!("Azure accepted the spec, and shows its own value or none for {}", list_paths(&paths)));
        let mut sentences: Vec<_> = notes.iter().cloned().chain(rewritten).collect();
        sentences.iter_mut().filter_map(|sentence| sentence.get_mut(..1)).for_each(str::make_ascii_uppercase);
        let message = sentences.join(". ");
        Self { severity: None, reason: Reason::Succeeded, message }
    }

    /// True, with no message.
    pub fn plain() -> Self {
        Self::succeeded(&Outcome::default(), &[])
    }

    /// True, as far as the last check could tell.
    pub fn unchecked() -> Self {
        let message = "Checks for drift are overdue, because Azure is throttling reads".to_owned();
        Self { severity: None, reason: Reason::Succeeded, message }
    }

    /// False.
    pub fn not(problem: &Problem) -> Self {
        Self { severity: Some(problem.severity), reason: problem.reason.clone(), message: problem.message.clone() }
    }

    /// The reason of the Warning event that tells of this condition, if it deserves one.
    pub fn event_reason(&self, is_deleting: bool, has_reached_azure: bool) -> Option<&'static str> {
        let is_wait = self.reason.awaits_an_object() || self.reason == Reason::AzureResourceNotFound;
        if matches!(self.severity, None | Some(Severity::Info)) || is_wait {
            return None;
        }
        Some(match (is_deleting, has_reached_azure) {
            _ if self.reason == Reason::DeletionNotSupportedInAzure => "NotPossibleInAzure",
            _ if self.reason == Reason::Drifted => "DriftDetected",
            (false, true) => "CreateOrUpdateActionError",
            (false, false) => "DetermineCreateOrUpdateActionError",
            (true, true) => "DeleteActionError",
            (true, false) => "DetermineDeleteActionError",
        })
    }

    /// The message of the Warning event. Azure's errors begin with their code already.
    pub fn event_message(&self) -> String {
        let prefix = format!("{}: ", self.reason);
        format!("{prefix}{}", self.message.strip_prefix(&prefix).unwrap_or(&self.message))
    }

    /// The condition as it is stored. A new message alone is no transition.
    pub fn to_json(&self, generation: &Value, old: &Value, now: Timestamp) -> Value {
        let mut new = json!({
            "type": "Ready",
            "status": if self.severity.is_none() { "True" } else { "False" },
            "reason": self.reason,
            "observedGeneration": generation,
        });
        if let Some(severity) = self.severity {
            new["severity"] = json!(severity);
        }
        let is_same =
            ["status", "severity", "reason", "observedGeneration"].iter().all(|field| old[field] == new[field]);
        let since = old["lastTransitionTime"].as_str().filter(|_| is_same);
        new["lastTransitionTime"] = since.map_or_else(|| format!("{now:.0}"), str::to_owned).into();
        if !self.message.is_empty() {
            new["message"] = self.message.as_str().into();
        }
        new
    }
}

/// `old` with what a pass has learnt: Azure's fields if it has read them, the condition if it has one, and the outcome.
pub fn next_status(
    old: &Value,
    from_azure: Option<&Map<String, Value>>,
    condition: Option<Value>,
    outcome: &Outcome,
) -> Value {
    let mut status = old.as_object().cloned().unwrap_or_default();
    if let Some(fields) = from_azure {
        status.retain(|name, _| OWN_FIELDS.contains(&name.as_str()));
        status.extend(fields.clone().into_iter().filter(|(name, _)| !OWN_FIELDS.contains(&name.as_str())));
    }
    if let Some(condition) = condition {
        status.insert("observedGeneration".to_owned(), condition["observedGeneration"].clone());
        status.insert("conditions".to_owned(), json!([condition]));
    }
    status.remove("zaffre");
    if *outcome != Outcome::default() {
        status.insert("zaffre".to_owned(), json!(outcome));
    }
    status.into()
}

/// Whether two statuses say the same. Azure moves ETags for no visible reason, and the API server respells numbers.
pub fn says_the_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Object(one), Value::Object(other)) => {
            let agrees = |(name, value): (&String, &Value)| {
                other.get(name).is_some_and(|other| name.eq_ignore_ascii_case("etag") || says_the_same(value, other))
            };
            one.len() == other.len() && one.iter().all(agrees)
        }
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| says_the_same(one, other))
        }
        (Value::Number(one), Value::Number(other)) => one.as_f64() == other.as_f64(),
        _ => one == other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_transition_time_moves_with_the_reason_and_not_with_the_message() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let first = Ready::not(&Problem::info(Reason::Reconciling, "one")).to_json(&json!(1), &Value::Null, at(0));
        let reworded = Ready::not(&Problem::info(Reason::Reconciling, "two")).to_json(&json!(1), &first, at(60));
        let done = Ready::succeeded(&Outcome::default(), &[]).to_json(&json!(1), &reworded, at(60));
        assert_eq!(reworded["lastTransitionTime"], "1970-01-01T00:00:00Z");
        let expected = json!({
            "type": "Ready", "status": "True", "reason": "Succeeded", "observedGeneration": 1,
            "lastTransitionTime": "1970-01-01T00:01:00Z",
        });
        assert_eq!(done, expected);
    }

    #[test]
    fn an_event_names_the_reason_once() {
        for message in ["Conflict: try later", "try later"] {
            assert_eq!(
                Ready::not(&Problem::error(Reason::read("Conflict"), message)).event_message(),
                "Conflict: try later"
            );
        }
    }

    #[test]
    fn a_new_etag_alone_is_no_change() {
        let old = json!({ "etag": "1", "rules": [{ "etag": "1", "size": 2 }] });
        assert!(says_the_same(&old, &json!({ "etag": "2", "rules": [{ "etag": "2", "size": 2.0 }] })));
        assert!(!says_the_same(&old, &json!({ "etag": "1", "rules": [{ "etag": "1", "size": 3 }] })));
    }
}
