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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_and_every_ending_is_one_that_the_catalog_knows() {
        let extensions = IMPORT.extensions.iter().flat_map(|one| one.on_type_ends.iter().chain([&one.r#type]));
        let names = IMPORT.built_in_names.iter().map(|entry| &entry.type_end);
        let marks = IMPORT.built_in_marks.iter().map(|mark| &mark.type_end);
        for end in extensions.chain(names).chain(marks).chain(&IMPORT.not_sought) {
            assert!(crate::arm::type_names().any(|arm_type| ends_with(arm_type, end)), "{end}");
        }
    }
}
