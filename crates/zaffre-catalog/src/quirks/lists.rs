//! Where, besides its own GET, a resource is shown whole.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::table::{ByType, is_among, parse};

static LISTS: LazyLock<Lists> = LazyLock::new(|| parse(include_str!("../../quirks/lists.yaml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Lists {
    alike: Vec<String>,
    unlike: Vec<String>,
    children: ByType<Children>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Children {
    in_body: Vec<String>,
    together: BTreeMap<String, Vec<String>>,
}

/// What shows a resource as its own GET would.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown {
    /// The list of its type.
    InOwnList,
    /// A list of several types under its parent, which has this last segment.
    InSharedList(&'static str),
    /// Its parent's body, in the list of this name under `properties`.
    InParent(&'static str),
}

fn covers(entry: &str, arm_type: &str) -> bool {
    (arm_type.split_at_checked(entry.len()))
        .is_some_and(|(start, rest)| start.eq_ignore_ascii_case(entry) && (rest.is_empty() || rest.starts_with('/')))
}

/// What shows a resource of this type whole; none if only its own GET does.
pub fn shown(arm_type: &str) -> Option<Shown> {
    let is_in = |entries: &[String]| entries.iter().any(|entry| covers(entry, arm_type));
    if !is_in(&LISTS.alike) || is_in(&LISTS.unlike) {
        return None;
    }
    let (parent, child) = arm_type.rsplit_once('/')?;
    let Some(children) = LISTS.children.get(parent) else { return Some(Shown::InOwnList) };
    let in_body = children.in_body.iter().find(|list| list.eq_ignore_ascii_case(child));
    let shared = children.together.iter().find(|(_, types)| is_among(child, types));
    Some(match (in_body, shared) {
        (Some(list), _) => Shown::InParent(list),
        (None, Some((list, _))) => Shown::InSharedList(list),
        (None, None) => Shown::InOwnList,
    })
}

/// The lists under `properties` in which a body of this type holds its children whole.
pub fn children_in_body(arm_type: &str) -> &'static [String] {
    LISTS.children.get(arm_type).map_or(&[], |children| &children.in_body)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_covers_the_types_under_it_in_any_case() {
        let cases = [
            ("microsoft.network/NATGATEWAYS", Some(Shown::InOwnList)),
            ("Microsoft.Network/virtualNetworks/Subnets", Some(Shown::InParent("subnets"))),
            ("Microsoft.Network/privateDnsZones/txt", Some(Shown::InSharedList("ALL"))),
            ("Microsoft.Network/privateDnsZones/virtualNetworkLinks", Some(Shown::InOwnList)),
            ("Microsoft.Network/virtualNetworkGateways", None),
            ("Microsoft.NetworkCloud/clusters", None),
            ("Microsoft.Compute/virtualMachines", None),
        ];
        for (arm_type, expected) in cases {
            assert_eq!(shown(arm_type), expected, "{arm_type}");
        }
    }

    #[test]
    fn every_entry_covers_a_type_that_the_catalog_knows() {
        for entry in LISTS.alike.iter().chain(&LISTS.unlike) {
            assert!(crate::arm::type_names().any(|arm_type| covers(entry, arm_type)), "{entry}");
        }
    }
}
