//! What is lost with a resource, and what Azure makes beside one.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;
use zaffre_model::ArmId;

use super::table::{ByType, is_among, parse};

static REMOVAL: LazyLock<Table> = LazyLock::new(|| parse(include_str!("../../quirks/removal.yaml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Table {
    replaceable: ByType<Vec<String>>,
    by_products: ByType<ByProduct>,
    made_with_parent: Vec<String>,
    disks_at: ByType<Vec<String>>,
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

/// Whether the create of its parent may make a resource of this type, as an AKS cluster's makes its first pools.
pub fn is_made_with_parent(arm_type: &str) -> bool {
    is_among(arm_type, &REMOVAL.made_with_parent)
}

/// None for a type that only users make, or whose `managedBy` names its maker.
pub fn by_product(arm_type: &str) -> Option<&'static ByProduct> {
    REMOVAL.by_products.get(arm_type)
}

/// Whether a resource of this type has disks that outlast it.
pub fn leaves_disks(arm_type: &str) -> bool {
    REMOVAL.disks_at.get(arm_type).is_some()
}

/// The by-products that deleting a resource with this body leaves behind. A disk that was only attached is none.
pub fn left_behind(arm_type: &str, body: &Value) -> Vec<ArmId> {
    let places = REMOVAL.disks_at.get(arm_type).into_iter().flatten().filter_map(|pointer| body.pointer(pointer));
    let disks = places.flat_map(|place| place.as_array().map_or(std::slice::from_ref(place), Vec::as_slice));
    let made =
        disks.filter(|disk| !disk["createOption"].as_str().is_some_and(|how| how.eq_ignore_ascii_case("Attach")));
    made.filter_map(|disk| disk["managedDisk"]["id"].as_str()?.parse().ok()).collect()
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
