//! Resources that are provisioned and yet of no use. Places are JSON Pointers into ARM's body.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::table::{ByType, parse};

static TYPES: LazyLock<ByType<Vec<Readiness>>> = LazyLock::new(|| parse(include_str!("../../quirks/readiness.yaml")));

/// What must hold, once provisioning has ended, for a resource of this type to be of use.
pub fn readiness(arm_type: &str) -> &'static [Readiness] {
    TYPES.get(arm_type).map_or(&[], Vec::as_slice)
}

/// A state that keeps a provisioned resource from being Ready, or is worth telling. An absent state is neither.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Readiness {
    /// Where the facts are from.
    pub source: String,
    /// What has the state, for messages.
    pub what: String,
    /// The place of a list, if each of its items has such a state. The other places then lie in the item.
    pub each: Option<String>,
    /// The place of the state.
    pub state: String,
    /// The only state that is Ready, if there is just one.
    pub required: Option<String>,
    /// States that are not Ready.
    #[serde(default)]
    pub pending: Vec<String>,
    /// States that are Ready, and that the message tells of.
    #[serde(default)]
    pub noted: Vec<String>,
    /// What mends the state.
    pub advice: Option<String>,
    /// The place of the `code` and `message` that explain the state.
    pub error: Option<String>,
    /// An action that may end the state.
    pub remedy: Option<Remedy>,
}

/// An action on the resource, and when to start it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Remedy {
    /// The state that calls for it.
    pub state: String,
    /// What the error's code must contain.
    pub code_contains: String,
    /// The last segment of its URL.
    pub action: String,
    /// Its request body.
    pub body: Option<Value>,
}
