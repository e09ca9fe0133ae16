//! What an import looks for under a resource, and what Azure makes by itself.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::table::{is_among, parse};

static IMPORT: LazyLock<Import> = LazyLock::new(|| parse(include_str!("../../quirks/import.yaml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Import {
    not_sought: Vec<String>,
    extensions: Vec<Extension>,
    built_in_names: Vec<Names>,
    built_in_marks: Vec<Mark>,
    default_settings: Vec<DefaultSetting>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Extension {
    r#type: String,
    on_root: bool,
    on_top_level: bool,
    on_type_ends: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Names {
    type_end: String,
    names: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Mark {
    type_end: String,
    key: String,
    value: Option<Value>,
    same_as: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct DefaultSetting {
    type_end: String,
    properties: Value,
}

fn ends_with(arm_type: &str, end: &str) -> bool {
    arm_type.to_ascii_lowercase().ends_with(&end.to_ascii_lowercase())
}

/// Whether an import looks for children of this type.
pub fn is_sought(arm_type: &str) -> bool {
    !is_among(arm_type, &IMPORT.not_sought)
}

/// The extension types that an import looks for on a resource.
///
/// A root is one that was asked for. At the top level are groups and the resources directly in them.
pub fn extensions_on(arm_type: &str, is_root: bool, is_top_level: bool) -> Vec<&'static str> {
    if IMPORT.extensions.iter().any(|extension| extension.r#type.eq_ignore_ascii_case(arm_type)) {
        return Vec::new();
    }
    let fits = |extension: &&Extension| {
        (extension.on_root && is_root)
            || (extension.on_top_level && is_top_level)
            || extension.on_type_ends.iter().any(|end| ends_with(arm_type, end))
    };
    IMPORT.extensions.iter().filter(fits).map(|extension| extension.r#type.as_str()).collect()
}

/// Whether Azure made the resource by itself, so that nobody would write a manifest for it.
pub fn is_built_in(arm_type: &str, name: &str, body: &Value) -> bool {
    let is_marked = |mark: &Mark| match &body["properties"][&mark.key] {
        Value::Null => false,
        shown => match (&mark.value, &mark.same_as) {
            (Some(value), _) => shown == value,
            (None, Some(other)) => *shown == body["properties"][other],
            (None, None) => *shown != false,
        },
    };
    let is_named = |entry: &Names| entry.names.iter().any(|own| own == name);
    IMPORT.built_in_names.iter().any(|entry| ends_with(arm_type, &entry.type_end) && is_named(entry))
        || IMPORT.built_in_marks.iter().any(|mark| ends_with(arm_type, &mark.type_end) && is_marked(mark))
}

/// Whether the resource is a setting of its parent in which nobody has changed anything.
pub fn is_default_setting(arm_type: &str, body: &Value) -> bool {
    let mut of_type = IMPORT.default_settings.iter().filter(|setting| ends_with(arm_type, &setting.type_end));
    of_type.any(|setting| says_no_more(&body["properties"], &setting.properties))
}

/// Whether each value in `shown` is empty or stands in `default` too.
fn says_no_more(shown: &Value, default: &Value) -> bool {
    match shown {
        Value::Object(fields) => {
            fields.iter().all(|(key, value)| key == "provisioningState" || says_no_more(value, &default[key]))
        }
        _ => shown == default || shown.is_null() || shown == "" || shown.as_array().is_some_and(Vec::is_empty),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_and_every_ending_is_one_that_the_catalog_knows() {
        let extensions = IMPORT.extensions.iter().flat_map(|one| one.on_type_ends.iter().chain([&one.r#type]));
        let names = IMPORT.built_in_names.iter().map(|entry| &entry.type_end);
        let marks = IMPORT.built_in_marks.iter().map(|mark| &mark.type_end);
        let defaults = IMPORT.default_settings.iter().map(|setting| &setting.type_end);
        for end in extensions.chain(names).chain(marks).chain(defaults).chain(&IMPORT.not_sought) {
            assert!(crate::arm::type_names().any(|arm_type| ends_with(arm_type, end)), "{end}");
        }
    }
}
