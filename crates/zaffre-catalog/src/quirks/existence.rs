//! Types whose absence is not told by a 404.

use std::sync::LazyLock;

use serde::Deserialize;

use super::table::{ByType, parse};

static EXISTENCE: LazyLock<Existence> = LazyLock::new(|| parse(include_str!("../../quirks/existence.yaml")));

/// Each type stands with the source of the fact.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Existence {
    forbidden_when_absent: ByType<String>,
    settings: ByType<String>,
}

/// Whether Azure answers the read of a missing resource of this type with 403.
pub fn is_forbidden_when_absent(arm_type: &str) -> bool {
    EXISTENCE.forbidden_when_absent.get(arm_type).is_some()
}

/// Whether a resource of this type exists as soon as its parent does, so that a DELETE only resets it.
pub fn is_setting(arm_type: &str) -> bool {
    EXISTENCE.settings.get(arm_type).is_some()
}
