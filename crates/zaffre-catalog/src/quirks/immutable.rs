//! Fields that are fixed once a resource exists.

use std::sync::LazyLock;

use serde::Deserialize;

use super::table::{ByType, parse};

static IMMUTABLE: LazyLock<Immutable> = LazyLock::new(|| parse(include_str!("../../quirks/fixed_in_azure.yaml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Immutable {
    every_type: Vec<String>,
    types: ByType<Fixed>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fixed {
    #[serde(rename = "source")]
    _source: String,
    #[serde(default)]
    replaced: bool,
    fields: Vec<String>,
}

/// Whether `path` is that of `field` or lies below it. A `[]` in `field` stands for any item.
fn covers(field: &str, path: &str) -> bool {
    let Some((list, in_item)) = field.split_once("[]") else {
        return path.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
    };
    let item = path.strip_prefix(list).and_then(|rest| rest.strip_prefix('[')?.split_once(']'));
    item.is_some_and(|(_, rest)| covers(in_item, rest))
}

/// Whether Azure is known to refuse a change at a path of the body, such as `zones[]`.
pub fn is_immutable(arm_type: &str, path: &str) -> bool {
    let own = IMMUTABLE.types.get(arm_type).into_iter().flat_map(|fixed| &fixed.fields);
    IMMUTABLE.every_type.iter().chain(own).any(|field| covers(field, path))
}

/// Whether a resource of this type is deleted and created anew when the field at this path changes.
pub fn is_replaced_for(arm_type: &str, path: &str) -> bool {
    IMMUTABLE.types.get(arm_type).is_some_and(|own| own.replaced && own.fields.iter().any(|field| covers(field, path)))
}

/// Whether that holds for any field of the type.
pub fn is_replaced(arm_type: &str) -> bool {
    IMMUTABLE.types.get(arm_type).is_some_and(|own| own.replaced)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::quirks::is_replaceable;
    use crate::quirks::table::{is_defined, parse_path};

    #[test]
    fn a_field_is_fixed_with_what_lies_below_it_and_only_in_its_type() {
        let cases = [
            ("Example.Things/things", "location", true),
            ("Example.Things/things", "locations", false),
            ("Example.Things/things", "zones[]", false),
            ("microsoft.compute/DISKS", "zones[]", true),
            ("Microsoft.Compute/disks", "properties.creationData.createOption", true),
        ];
        for (arm_type, path, expected) in cases {
            assert_eq!(is_immutable(arm_type, path), expected, "{arm_type} {path}");
        }
        assert!(covers("pools[].size", "pools[one].size") && !covers("pools[].size", "pools[one].count"));
    }

    #[test]
    fn every_field_is_one_of_its_type_and_nothing_is_lost_by_a_replacement() {
        assert!(IMMUTABLE.types.iter().count() >= 60);
        for (arm_type, fixed) in IMMUTABLE.types.iter() {
            assert!(!fixed.replaced || is_replaceable(arm_type), "{arm_type}");
            for field in &fixed.fields {
                assert!(is_defined(arm_type, &parse_path(field)), "{arm_type} {field}");
            }
        }
    }
}
