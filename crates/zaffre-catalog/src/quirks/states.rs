//! What a resource's own state says: whether it is done, at work, failed or stopped.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::table::{ByType, is_among, parse};

const PROVISIONING_STATE: &str = "/properties/provisioningState";

static STATES: LazyLock<States> = LazyLock::new(|| parse(include_str!("../../quirks/states.yaml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct States {
    general: Words,
    switched_off: Vec<String>,
    types: ByType<Words>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Words {
    #[serde(rename = "source")]
    _source: String,
    /// The JSON Pointer of a state that is read in addition to `provisioningState`.
    field: Option<String>,
    done: Vec<String>,
    busy: Vec<String>,
    busy_endings: Vec<String>,
    deleting: Vec<String>,
    failed: Vec<String>,
    failed_endings: Vec<String>,
    stopped: Vec<String>,
}

impl Words {
    fn phase(&self, word: &str) -> Option<Phase> {
        let folded = word.to_ascii_lowercase();
        let lists = [
            (&self.done, Phase::Done),
            (&self.deleting, Phase::Deleting),
            (&self.busy, Phase::Busy),
            (&self.failed, Phase::Failed),
            (&self.stopped, Phase::Stopped),
        ];
        let endings = [(&self.failed_endings, Phase::Failed), (&self.busy_endings, Phase::Busy)];
        let has_ending = |(endings, _): &(&Vec<String>, _)| endings.iter().any(|ending| folded.ends_with(ending));
        let listed = lists.into_iter().find(|(words, _)| is_among(word, words));
        listed.or_else(|| endings.into_iter().find(has_ending)).map(|(_, phase)| phase)
    }
}

/// What a state means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The last operation has ended well.
    Done,
    /// An operation is running.
    Busy,
    /// A deletion is running, or is due.
    Deleting,
    /// The last operation failed or was cancelled.
    Failed,
    /// The state lasts until someone ends it.
    Stopped,
    /// The catalog lacks the word.
    Unknown,
}

impl Phase {
    /// Whether an operation is running.
    pub fn is_at_work(self) -> bool {
        matches!(self, Self::Busy | Self::Deleting)
    }
}

/// The state that a resource shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State<'a> {
    /// What it means.
    pub phase: Phase,
    /// Azure's word for it; empty if the resource shows no state.
    pub word: &'a str,
    /// The JSON Pointer of the field that shows it.
    pub field: &'static str,
}

impl State<'_> {
    /// Whether someone has stopped the resource on purpose, so that nothing is wrong with it.
    pub fn is_switched_off(&self) -> bool {
        self.phase == Phase::Stopped && is_among(self.word, &STATES.switched_off)
    }

    /// Whether Azure is known to refuse writes until the resource is started or enabled.
    pub fn refuses_writes(&self) -> bool {
        self.phase == Phase::Stopped && self.field != PROVISIONING_STATE
    }
}

/// What a `provisioningState` of this type means.
pub fn phase_of_word(arm_type: &str, word: &str) -> Phase {
    phase_at(arm_type, PROVISIONING_STATE, word)
}

fn phase_at(arm_type: &str, field: &str, word: &str) -> Phase {
    let own = STATES.types.get(arm_type).filter(|own| own.field.as_deref().unwrap_or(PROVISIONING_STATE) == field);
    own.and_then(|own| own.phase(word)).or_else(|| STATES.general.phase(word)).unwrap_or(Phase::Unknown)
}

/// The state of a resource. One that shows none is done, and of two states the one that is at work counts first.
pub fn state<'a>(arm_type: &str, live: &'a Value) -> State<'a> {
    let read = |field: &'static str| {
        let word = live.pointer(field)?.as_str().filter(|word| !word.is_empty())?;
        Some(State { phase: phase_at(arm_type, field, word), word, field })
    };
    let own = STATES.types.get(arm_type).and_then(|words| words.field.as_deref());
    let shown = own.into_iter().chain([PROVISIONING_STATE]).filter_map(read);
    let first = shown.min_by_key(|state| (!state.phase.is_at_work(), state.phase == Phase::Done));
    first.unwrap_or(State { phase: Phase::Done, word: "", field: PROVISIONING_STATE })
}

/// Whether the last operation on the resource failed or was cancelled.
pub fn has_failed(live: &Value) -> bool {
    state(live["type"].as_str().unwrap_or_default(), live).phase == Phase::Failed
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::arm::{self, Shape};

    #[test]
    fn a_word_means_what_its_type_or_else_the_general_lists_say() {
        let (any, postgres) = ("Example.Things/things", "microsoft.dbforpostgresql/flexibleservers");
        let cases = [
            (any, "provisioningState", "Updating", Phase::Busy),
            (any, "provisioningState", "inProgress", Phase::Busy),
            (any, "provisioningState", "ScheduledForDelete", Phase::Deleting),
            (any, "provisioningState", "succeeded", Phase::Done),
            (any, "provisioningState", "", Phase::Done),
            (any, "provisioningState", "UpgradeFailed", Phase::Failed),
            (any, "provisioningState", "Canceled", Phase::Failed),
            (any, "provisioningState", "Halfway", Phase::Unknown),
            (any, "state", "Updating", Phase::Done),
            ("Microsoft.ServiceBus/namespaces", "provisioningState", "Created", Phase::Busy),
            (postgres, "state", "Starting", Phase::Busy),
            (postgres, "state", "Stopped", Phase::Stopped),
            (postgres, "state", "Ready", Phase::Done),
        ];
        for (arm_type, field, word, phase) in cases {
            assert_eq!(state(arm_type, &json!({"properties": {field: word}})).phase, phase, "{arm_type} {word}");
        }
    }

    #[test]
    fn every_state_of_every_definition_has_a_meaning() {
        let mut unknown = std::collections::BTreeSet::new();
        for arm_type in arm::type_names() {
            let own = STATES.types.get(arm_type).and_then(|words| words.field.as_deref());
            for (version, field) in arm::api_versions(arm_type)
                .iter()
                .flat_map(|version| own.into_iter().chain([PROVISIONING_STATE]).map(move |field| (version, field)))
            {
                let root = arm::resource_type(arm_type, version).map(|definition| Shape::Object(definition.body));
                let step = |shape, key| match shape {
                    Shape::Object(object) => object.property(key).map(|property| property.shape),
                    _ => None,
                };
                let Some(Shape::String(limits)) = field.split('/').skip(1).try_fold(root.unwrap(), step) else {
                    continue;
                };
                let words = limits.values.iter().filter_map(Value::as_str);
                unknown.extend(
                    words.filter(|word| phase_at(arm_type, field, word) == Phase::Unknown).map(|word| (arm_type, word)),
                );
            }
        }
        // These say no more than a word that the catalog lacks.
        unknown.retain(|(_, word)| !["Unknown", "Unrecognized", "NotSpecified", "None", "Other"].contains(word));
        assert_eq!(unknown, std::collections::BTreeSet::new());
    }
}
