//! What an update must not carry over from Azure's body, and what Azure may change by itself.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::table::{ByType, Pattern, is_among, parse};

static UPDATES: LazyLock<Updates> = LazyLock::new(|| parse(include_str!("../../quirks/updates.yaml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Updates {
    item_keys: Vec<String>,
    exclusive_keys: Vec<Vec<String>>,
    secret_references: Vec<String>,
    every_type: UpdateRules,
    types: ByType<UpdateRules>,
}

/// The rules of one type, or of all. A `[]` in two paths of one rule means the same item.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct UpdateRules {
    /// Where the facts are from.
    pub source: String,
    /// Fields that count only at creation.
    pub create_only: Vec<Pattern>,
    /// Fields that must not be sent back, and that lose nothing by being left out.
    pub kept_if_omitted: Vec<Pattern>,
    /// Blocks of which a write replaces only the fields that it names.
    pub patched: Vec<Pattern>,
    /// Blocks that are refused or broken when they are sent back without the secret that Azure hides.
    pub hides_secret: Vec<Pattern>,
    /// Fields that are not carried when a write changes one of the fields that they follow from.
    pub follows: BTreeMap<Pattern, Vec<Pattern>>,
    /// Groups of fields of which a write may hold only one.
    pub exclusive: Vec<Vec<Pattern>>,
    /// Fields that all items of a list must have if one has it, each with the field to take a missing value from.
    pub all_or_none: BTreeMap<Pattern, Pattern>,
    /// Values that Azure changes by itself.
    pub grows: Vec<Growth>,
}

/// A value that Azure changes by itself while a switch is on.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Growth {
    /// The value.
    pub field: Pattern,
    /// How Azure changes it.
    pub way: Way,
    /// The switch. Without one, Azure may always change the value.
    #[serde(rename = "while")]
    pub switch: Option<Pattern>,
    /// The resource that has the switch, if that is another one.
    pub elsewhere: Option<Elsewhere>,
    #[serde(default)]
    is: Vec<Value>,
    #[serde(default)]
    is_not: Vec<Value>,
    #[serde(default)]
    can_shrink: bool,
}

impl Growth {
    /// Whether the switch is on when it has this value.
    pub fn is_on(&self, switch: &Value) -> bool {
        let is_it = |listed: &Value| match (listed, switch) {
            (Value::String(listed), Value::String(switch)) => listed.eq_ignore_ascii_case(switch),
            _ => listed == switch,
        };
        let is_set = !switch.is_null() && switch != "";
        is_set && (self.is.is_empty() || self.is.iter().any(is_it)) && !self.is_not.iter().any(is_it)
    }

    /// Whether an edit of the spec can set the value back after Azure has changed it.
    pub fn can_be_set_back(&self) -> bool {
        self.can_shrink || self.way == Way::Any
    }
}

/// How Azure changes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Way {
    /// It raises a number.
    Number,
    /// It raises a version.
    Version,
    /// It moves the value either way.
    Any,
}

/// Another resource that lets Azure change a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Elsewhere {
    /// The parent, in whose body the switch lies.
    Parent,
    /// An enabled autoscale setting whose target is the resource.
    AutoscaleSetting,
}

/// The rules for updates of this type: those of every type, and then its own.
pub fn update_rules(arm_type: &str) -> impl Iterator<Item = &'static UpdateRules> + Clone + use<> {
    [Some(&UPDATES.every_type), UPDATES.types.get(arm_type)].into_iter().flatten()
}

/// The keys by which a list item with no name is known to be the same one after an edit.
pub fn item_keys() -> &'static [String] {
    &UPDATES.item_keys
}

/// Whether a block with this key only points at its secret, and so hides none.
pub fn is_secret_reference(key: &str) -> bool {
    is_among(key, &UPDATES.secret_references)
}

/// The keys that a block must not hold together with this one.
pub fn keys_excluded_by(key: &str) -> impl Iterator<Item = &'static String> {
    let groups = UPDATES.exclusive_keys.iter().filter(move |group| is_among(key, group));
    groups.flatten().filter(move |other| !other.eq_ignore_ascii_case(key))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::quirks::table::is_defined;

    #[test]
    fn every_rule_has_a_source_and_names_fields_of_its_type() {
        for (arm_type, rules) in UPDATES.types.iter() {
            assert!(!rules.source.is_empty(), "{arm_type}");
            let lists = [&rules.create_only, &rules.kept_if_omitted, &rules.patched, &rules.hides_secret].into_iter();
            let listed = lists.chain(&rules.exclusive).chain(rules.follows.values()).flatten();
            let grown = rules
                .grows
                .iter()
                .flat_map(|growth| growth.switch.iter().filter(|_| growth.elsewhere.is_none()).chain([&growth.field]));
            for Pattern(path) in listed.chain(rules.follows.keys()).chain(rules.all_or_none.keys()).chain(grown) {
                assert!(is_defined(arm_type, path), "{arm_type} {path:?}");
            }
        }
    }
}
