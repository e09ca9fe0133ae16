//! What an object, or an Azure resource of one, says of itself.

use serde_json::Value;
use zaffre_capi::contract;
use zaffre_model::{Outcome, Purpose, Reason, Severity};
use zaffre_object::Meta;

use super::links::{Key, text};

/// The conditions that sum an object up. Cluster API's v1beta2 has no Ready on clusters, deployments and sets.
const SUMMARIES: [&str; 3] = ["Ready", "Available", "MachinesReady"];
/// Kinds with these endings are only read by others, and so have no state.
const PASSIVE: [&str; 2] = ["Template", "Identity"];
const PAUSED: &str = "Paused";

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Health {
    /// Will not get on by itself.
    Stuck,
    /// Held up by something else in the tree.
    Waiting,
    Working,
    Ready,
    /// Has no state, or was not read.
    Silent,
}

impl Health {
    pub fn word(self) -> &'static str {
        match self {
            Self::Stuck => "stuck",
            Self::Waiting => "waiting",
            Self::Working => "at work",
            Self::Ready => "ready",
            Self::Silent => "without a state",
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct State {
    pub health: Health,
    pub reason: String,
    pub message: String,
}

impl State {
    pub fn new(health: Health, reason: &str, message: &str) -> Self {
        // Azure's errors begin with their code, which is shown already.
        let message = message.strip_prefix(&format!("{reason}: ")).unwrap_or(message);
        Self { health, reason: reason.to_owned(), message: message.to_owned() }
    }

    pub fn silent() -> Self {
        Self::new(Health::Silent, "", "")
    }

    pub fn of_condition(object: &Value, kind: &str) -> Option<Self> {
        condition(object, kind).map(stated_in)
    }

    pub fn is_unwell(&self) -> bool {
        self.health < Health::Ready
    }

    pub fn of_object(key: &Key, object: &Value) -> Self {
        let reported = reported(key, object);
        let is_paused = contract::is_paused(object) || condition(object, PAUSED).is_some_and(is_true);
        let is_halted = reported.is_unwell() || Meta::of(object).is_deleting() || is_outdated(object);
        if key.is_of_cluster_api() && is_paused {
            let message = "It or its Cluster is paused, so no controller acts on it";
            return if is_halted {
                Self::new(Health::Stuck, PAUSED, message)
            } else {
                Self::new(reported.health, PAUSED, "")
            };
        }
        if Meta::of(object).is_deleting() && !reported.is_unwell() {
            let finalizers = object["metadata"]["finalizers"].as_array().into_iter().flatten().map(text);
            let message = format!("Waiting for its finalizers: {}", finalizers.collect::<Vec<_>>().join(", "));
            return Self::new(Health::Working, Reason::Deleting.as_str(), &message);
        }
        if is_outdated(object) && !reported.is_unwell() {
            return Self::new(Health::Working, "Pending", "No controller has reported on its last change");
        }
        reported
    }

    pub fn of_resource(outcome: &Outcome) -> Self {
        match (&outcome.failure, &outcome.in_flight) {
            // A write that is being tried again has not got past its failure yet.
            (Some(failure), _) => {
                let health = if failure.problem.severity == Severity::Info { Health::Working } else { Health::Stuck };
                Self::new(health, failure.problem.reason.as_str(), &failure.problem.message)
            }
            (None, Some(write)) => {
                let reason = match write.purpose {
                    Purpose::Create => "Creating",
                    Purpose::Update | Purpose::Act => "Updating",
                    Purpose::Delete => Reason::Deleting.as_str(),
                };
                Self::new(Health::Working, reason, "")
            }
            (None, None) if outcome.confirmed.is_some() => Self::new(Health::Ready, "Ready", ""),
            (None, None) => Self::silent(),
        }
    }
}

fn is_true(condition: &Value) -> bool {
    condition["status"] == "True"
}

fn condition<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    object["status"]["conditions"].as_array()?.iter().find(|condition| condition["type"] == kind)
}

fn summary(object: &Value) -> Option<&Value> {
    SUMMARIES.iter().find_map(|kind| condition(object, kind))
}

fn is_outdated(object: &Value) -> bool {
    let observed = summary(object).and_then(|condition| condition["observedGeneration"].as_i64());
    observed.is_some_and(|observed| Some(observed) < object["metadata"]["generation"].as_i64())
}

fn stated_in(condition: &Value) -> State {
    let health = match condition["severity"].as_str() {
        _ if is_true(condition) => return State::new(Health::Ready, "Ready", ""),
        Some("Warning" | "Error") => Health::Stuck,
        _ => Health::Working,
    };
    let reason = Some(text(&condition["reason"])).filter(|reason| !reason.is_empty()).unwrap_or("NotReady");
    State::new(health, reason, text(&condition["message"]))
}

fn reported(key: &Key, object: &Value) -> State {
    let status = &object["status"];
    if let Some(summary) = summary(object) {
        return stated_in(summary);
    }
    let has_state = key.in_catalog().is_some() && !PASSIVE.iter().any(|end| key.kind.ends_with(end));
    match text(&status["phase"]) {
        phase @ ("Provisioned" | "Running") => State::new(Health::Ready, phase, ""),
        "Failed" => State::new(Health::Stuck, "Failed", text(&status["failureMessage"])),
        "" if contract::is_provisioned(object) => State::new(Health::Ready, "Ready", ""),
        "" if contract::is_externally_managed(object) && has_state => {
            State::new(Health::Working, "ExternallyManaged", "Whoever manages it has not marked it as provisioned")
        }
        "" if has_state => {
            let message = "No operator has reported on it. If that lasts, see whether zaffre serves its namespace";
            State::new(Health::Working, "Pending", message)
        }
        "" => State::silent(),
        phase => State::new(Health::Working, phase, ""),
    }
}
