//! The groups and the network of an AzureManagedControlPlane.

use serde_json::{Value, json};
use zaffre_model::names::setting::IGNORE_FIELDS;

use super::{ENDPOINT, GROUP, SUBNET, Setting, VNET, annotated, borrowable, items, object_name, reference_to};

/// What the cluster lies in. Each of these is borrowed if it exists and is not the cluster's.
pub(super) fn ground(setting: &Setting<'_>) -> Vec<Value> {
    let (network, location) = (&setting.spec["virtualNetwork"], &setting.spec["location"]);
    let [own_group, network_group, name] =
        ["/resourceGroupName", "/virtualNetwork/resourceGroup", "/virtualNetwork/name"].map(|at| setting.text(at));
    let second_group = Some(network_group).filter(|group| object_name(group) != object_name(own_group));
    let group = |name: &str| {
        let spec = json!({ "azureName": name, "location": location, "tags": setting.tags(name, Some("common")) });
        setting.manifest(GROUP, name, &spec)
    };
    // Two groups whose names differ only in punctuation would get one object, so the second is named by its id.
    let owner = if second_group.is_some() || network_group.eq_ignore_ascii_case(own_group) {
        json!({ "name": object_name(network_group) })
    } else {
        json!({ "armId": setting.id(network_group, "").split("/providers").next() })
    };
    let vnet = json!({
        "azureName": name,
        "owner": owner,
        "location": location,
        "addressSpace": { "addressPrefixes": [network["cidrBlock"]] },
        "tags": setting.tags(name, Some("common")),
    });
    let subnet = json!({
        "azureName": network["subnet"]["name"],
        "owner": { "name": object_name(name) },
        "addressPrefix": network["subnet"]["cidrBlock"],
        "serviceEndpoints": network["subnet"]["serviceEndpoints"],
    });
    // CAPZ tags a network only when it creates it.
    let vnet = annotated(setting.manifest(VNET, name, &vnet), IGNORE_FIELDS, "spec.tags");
    let of_network = [vnet, setting.manifest(SUBNET, &subnet_name(setting), &subnet)];
    [own_group].into_iter().chain(second_group).map(group).chain(of_network).map(borrowable).collect()
}

fn subnet_name(setting: &Setting<'_>) -> String {
    format!("{}-{}", setting.text("/virtualNetwork/name"), setting.text("/virtualNetwork/subnet/name"))
}

/// The id of a subnet of the cluster's network.
pub(super) fn subnet_id(setting: &Setting<'_>, name: &str) -> String {
    let path = format!("Microsoft.Network/virtualNetworks/{}/subnets/{name}", setting.text("/virtualNetwork/name"));
    setting.id(setting.text("/virtualNetwork/resourceGroup"), &path)
}

/// A reference to the object of the control plane's subnet. Unlike an id, it makes its holder wait for the subnet.
pub(super) fn own_subnet(setting: &Setting<'_>) -> Value {
    reference_to(SUBNET, &subnet_name(setting))
}

pub(super) fn private_endpoints(setting: &Setting<'_>) -> Vec<Value> {
    let manifest = |endpoint: &Value| {
        let name = endpoint["name"].as_str().unwrap_or_default();
        let connection = |own: &Value| {
            json!({
                "name": own["name"],
                "privateLinkServiceReference": own["privateLinkServiceID"],
                "groupIds": own["groupIDs"],
                "requestMessage": own["requestMessage"],
            })
        };
        let is_manual = endpoint["manualApproval"] == true;
        let list = if is_manual { "manualPrivateLinkServiceConnections" } else { "privateLinkServiceConnections" };
        let each = |field: &str, key: &str| items(&endpoint[field]).map(|one| json!({ key: one })).collect::<Value>();
        let spec = json!({
            "azureName": name,
            "owner": { "name": object_name(setting.text("/virtualNetwork/resourceGroup")) },
            "location": endpoint.get("location").filter(|own| *own != "").unwrap_or(&setting.spec["location"]),
            "subnet": { "reference": own_subnet(setting) },
            "customNetworkInterfaceName": endpoint["customNetworkInterfaceName"],
            "ipConfigurations": each("privateIPAddresses", "privateIPAddress"),
            "applicationSecurityGroups": each("applicationSecurityGroups", "reference"),
            list: items(&endpoint["privateLinkServiceConnections"]).map(connection).collect::<Value>(),
            "tags": setting.tags(name, None),
        });
        setting.manifest(ENDPOINT, name, &spec)
    };
    items(&setting.spec["virtualNetwork"]["subnet"]["privateEndpoints"]).map(manifest).collect()
}
