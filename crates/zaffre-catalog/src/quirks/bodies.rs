//! What comparing and writing a body must know beyond the type's definition.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};
use zaffre_model::FieldPath;

use super::table::{ByType, is_among, parse, parse_path, path};

static BODIES: LazyLock<Bodies> = LazyLock::new(|| parse(include_str!("../../quirks/bodies.yaml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Bodies {
    ordered_lists: Vec<String>,
    types: ByType<BodyQuirks>,
}

/// The quirks of one type's body.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct BodyQuirks {
    /// The fields that have a trait.
    #[serde(deserialize_with = "traits_by_path")]
    pub fields: Vec<(FieldPath, FieldTrait)>,
    /// The values that Azure may show under another name.
    pub respellings: Vec<Respelling>,
    /// The autoscaler that the body can turn on.
    pub autoscaler: Option<Autoscaler>,
    /// The definition has `tags`, but Azure does not keep them.
    pub drops_tags: bool,
}

/// How Azure treats a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FieldTrait {
    /// A read never shows its value.
    WriteOnly,
    /// The resource's own read may leave it out. Where any read shows a value, that is compared.
    ComparedIfShown,
    /// Azure may put a value of its own here, whatever it is sent.
    Overridden,
    /// Text that means the same in any case.
    AnyCase,
    /// A map whose keys mean the same in any case.
    KeysInAnyCase,
    /// An id that Azure moves to another scope, so that only its last segment counts.
    LastSegment,
    /// A list whose order has meaning.
    Ordered,
    /// A map that is shared with others as tags are.
    Tags,
    /// A list of named children that can be managed apart, and that a write must send back.
    Children,
    /// Such a list, which Azure keeps as long as a write leaves it out altogether.
    ChildrenKeptIfOmitted,
}

/// A word that Azure may replace with its present name.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Respelling {
    /// The field.
    #[serde(deserialize_with = "path")]
    pub path: FieldPath,
    sent: String,
    shown: String,
}

impl Respelling {
    /// Whether `shown` is Azure's name for `sent`. The word is the whole value, or its part before an underscore.
    pub fn explains(&self, sent: &str, shown: &str) -> bool {
        let rest = sent.strip_prefix(&self.sent).filter(|rest| rest.is_empty() || rest.starts_with('_'));
        rest.is_some() && rest == shown.strip_prefix(&self.shown)
    }
}

/// A size that Azure changes by itself while a switch is on.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Autoscaler {
    /// The objects that the other paths start from.
    #[serde(default, rename = "in", deserialize_with = "path")]
    pub within: FieldPath,
    /// The boolean that turns it on.
    #[serde(deserialize_with = "path")]
    pub switch: FieldPath,
    /// The size.
    #[serde(deserialize_with = "path")]
    pub count: FieldPath,
    /// The key, beside the size, of the size to start at when none is given.
    pub minimum: Option<String>,
}

fn traits_by_path<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(FieldPath, FieldTrait)>, D::Error> {
    let traits = BTreeMap::<String, FieldTrait>::deserialize(deserializer)?;
    Ok(traits.into_iter().map(|(text, field_trait)| (parse_path(&text), field_trait)).collect())
}

/// The quirks of this type's body, if it has any.
pub fn body_quirks(arm_type: &str) -> Option<&'static BodyQuirks> {
    BODIES.types.get(arm_type)
}

/// Whether order has meaning in lists of this name, in any type. `name[]` names the lists inside the list `name`.
pub fn is_ordered_list(name: &str) -> bool {
    is_among(name, &BODIES.ordered_lists)
}

#[cfg(test)]
mod tests {
    use zaffre_model::Step;

    use super::*;

    #[test]
    fn paths_are_parsed_into_steps() {
        let autoscaler =
            body_quirks("microsoft.containerservice/MANAGEDCLUSTERS").unwrap().autoscaler.as_ref().unwrap();
        let key = |name: &str| Step::Key(name.into());
        assert_eq!(autoscaler.within.0, [key("properties"), key("agentPoolProfiles"), Step::Each]);
        assert_eq!(autoscaler.count.0, [key("count")]);
    }
}
