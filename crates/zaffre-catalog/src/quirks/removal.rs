//! What is lost with a resource, and what Azure makes beside one.

use std::sync::LazyLock;

use serde::Deserialize;

use super::table::{ByType, is_among, parse};

static REMOVAL: LazyLock<Table> = LazyLock::new(|| parse(include_str!("../../quirks/removal.yaml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Table {
    replaceable: ByType<Vec<String>>,
    by_products: ByType<ByProduct>,
}

/// How to tell that Azure made a resource in a group for the sake of another one.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub enum ByProduct {
    /// Its name begins so.
    NameStart(String),
    /// Its body holds the other's id, at one of these JSON Pointers.
    MakerAt(Vec<String>),
}

/// Whether a resource of this type can be made again from its spec with nothing lost.
pub fn is_replaceable(arm_type: &str) -> bool {
    (arm_type.split_once('/'))
        .is_some_and(|(provider, rest)| REMOVAL.replaceable.get(provider).is_some_and(|types| is_among(rest, types)))
}

/// None for a type that only users make, or whose `managedBy` names its maker.
pub fn by_product(arm_type: &str) -> Option<&'static ByProduct> {
    REMOVAL.by_products.get(arm_type)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_holds_data_keys_an_address_or_a_principal_is_not_replaceable() {
        let cases = [
            ("microsoft.network/VIRTUALNETWORKS/subnets", true),
            ("Microsoft.Authorization/roleAssignments", true),
            ("Microsoft.Network/privateDnsZones/A", true),
            ("Microsoft.Network/privateDnsZones", false),
            ("Microsoft.Network/publicIPAddresses", false),
            ("Microsoft.ManagedIdentity/userAssignedIdentities", false),
            ("Microsoft.ServiceBus/namespaces/AuthorizationRules", false),
            ("Microsoft.Storage/storageAccounts", false),
            ("Contoso.Queues/brokers", false),
        ];
        for (arm_type, expected) in cases {
            assert_eq!(is_replaceable(arm_type), expected, "{arm_type}");
        }
    }
}
