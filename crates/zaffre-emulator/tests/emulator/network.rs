//! Virtual networks, child lists and references.

use serde_json::{Value, json};

use crate::client::{Azure, GROUP, id};

fn network(path: &str) -> String {
    id(&format!("Network/{path}"))
}

fn with(properties: &Value) -> Value {
    json!({ "location": "westus2", "properties": properties })
}

fn space(prefix: &str) -> Value {
    with(&json!({ "addressSpace": { "addressPrefixes": [prefix] } }))
}

fn range(prefix: &str) -> Value {
    json!({ "properties": { "addressPrefix": prefix } })
}

fn with_subnet() -> (Azure, String) {
    let (mut azure, subnet) = (Azure::with_group(), network("virtualNetworks/v/subnets/a"));
    azure.make(&network("virtualNetworks/v"), &space("10.0.0.0/16"));
    azure.make(&subnet, &range("10.0.0.0/24"));
    (azure, subnet)
}

fn interface(subnet: &str) -> Value {
    with(&json!({ "ipConfigurations": [{ "name": "c", "properties": { "subnet": { "id": subnet } } }] }))
}

#[test]
fn a_parent_keeps_only_the_children_that_its_put_lists() {
    let cases = [
        ("virtualNetworks/p", space("10.0.0.0/16"), "subnets", json!({ "addressPrefix": "10.0.0.0/24" })),
        ("routeTables/p", with(&json!({})), "routes", json!({ "nextHopType": "None" })),
        ("networkSecurityGroups/p", with(&json!({})), "securityRules", json!({ "priority": 100 })),
        ("loadBalancers/p", with(&json!({})), "inboundNatRules", json!({ "backendPort": 22 })),
    ];
    for (path, body, list, properties) in cases {
        let (mut azure, parent) = (Azure::with_group(), network(path));
        let empty = azure.make(&parent, &body);
        let child = azure.make(&format!("{parent}/{list}/c"), &json!({ "properties": properties }));
        let filled = azure.get(&parent).body;
        assert_eq!(filled["properties"][list], json!([child]), "{list}");
        assert_ne!(filled["etag"], empty["etag"], "{list}");
        assert_eq!(azure.make(&parent, &filled)["properties"][list][0]["properties"], child["properties"], "{list}");
        assert_eq!(azure.make(&parent, &body)["properties"][list], json!([]), "{list}");
        assert_eq!(azure.cloud.ids(), [GROUP, &parent], "{list}");
    }
}

#[test]
fn a_stale_etag_stops_a_parents_put() {
    let (mut azure, _) = with_subnet();
    let read = azure.get(&network("virtualNetworks/v"));
    azure.make(&network("virtualNetworks/v/subnets/b"), &range("10.0.1.0/24"));
    let condition = [("if-match", read.header("etag").unwrap())];
    let answer = azure.send_with("PUT", &network("virtualNetworks/v"), &condition, &read.body);
    assert_eq!(answer.verdict(), "412 PreconditionFailed");
}

#[test]
fn subnets_must_fit_their_network() {
    let cases = [
        ("10.1.0.0/24", "400 NetcfgSubnetRangeOutsideVnet"),
        ("10.0.0.128/25", "400 NetcfgSubnetRangesOverlap"),
        ("10.0.1.5/24", "400 InvalidCIDRNotation"),
        ("ten", "400 InvalidAddressPrefixFormat"),
        ("10.0.1.0/24", "done"),
    ];
    for (prefix, expected) in cases {
        assert_eq!(with_subnet().0.put(&network("virtualNetworks/v/subnets/b"), &range(prefix)), expected, "{prefix}");
    }
}

#[test]
fn sibling_writes_collide() {
    let (mut azure, subnet) = with_subnet();
    azure.make(&network("routeTables/t"), &with(&json!({})));
    azure.send("PUT", &subnet, &range("10.0.0.0/24"));
    let sibling = azure.send("PUT", &network("virtualNetworks/v/subnets/b"), &range("10.0.1.0/24"));
    assert_eq!(sibling.verdict(), "409 AnotherOperationInProgress");

    assert_eq!(azure.send("PUT", &network("routeTables/t/routes/a"), &json!({})).status, 201);
    let sibling = azure.send("PUT", &network("routeTables/t/routes/b"), &json!({}));
    assert_eq!(sibling.verdict(), "429 RetryableError");
    assert_eq!(sibling.body["error"]["details"][0]["code"], "RetryableErrorDueToAnotherOperation");
}

#[test]
fn a_reference_must_exist_and_be_ready_and_then_keeps_its_target() {
    let (mut azure, subnet) = with_subnet();
    let group = network("networkSecurityGroups/g");
    let body = json!({ "properties": { "addressPrefix": "10.0.0.0/24", "networkSecurityGroup": { "id": group } } });
    assert_eq!(azure.put(&subnet, &body), "400 InvalidResourceReference");
    azure.send("PUT", &group, &with(&json!({})));
    assert_eq!(azure.put(&subnet, &body), "429 RetryableError");
    assert_eq!(azure.put(&subnet, &body), "done");
    assert_eq!(azure.delete(&group), "400 InUseNetworkSecurityGroupCannotBeDeleted");
    azure.make(&subnet, &range("10.0.0.0/24"));
    assert_eq!(azure.delete(&group), "done");
}

#[test]
fn a_subnet_in_use_survives_every_way_of_deleting_it() {
    let (mut azure, subnet) = with_subnet();
    let elsewhere = format!("{GROUP}2");
    azure.make(&elsewhere, &with(&json!({})));
    azure.make(&network("networkInterfaces/n").replace(GROUP, &elsewhere), &interface(&subnet));
    assert_eq!(azure.delete(&subnet), "400 InUseSubnetCannotBeDeleted");
    assert_eq!(azure.delete(&network("virtualNetworks/v")), "400 InUseSubnetCannotBeDeleted");
    assert_eq!(azure.put(&network("virtualNetworks/v"), &space("10.0.0.0/16")), "400 InUseSubnetCannotBeDeleted");
    assert_eq!(azure.put(&subnet, &range("10.0.9.0/24")), "400 InUseSubnetCannotBeUpdated");
    assert_eq!(azure.delete(GROUP), "409 ResourceGroupDeletionBlocked");
    assert_eq!(azure.get(&subnet).status, 200);
}

#[test]
fn a_peering_follows_its_remote_network() {
    let (mut azure, _) = with_subnet();
    let to = |name: &str| json!({ "properties": { "remoteVirtualNetwork": { "id": network(&format!("virtualNetworks/{name}")) } } });
    let peering = network("virtualNetworks/v/virtualNetworkPeerings/p");
    azure.make(&network("virtualNetworks/w"), &space("10.0.0.0/8"));
    assert_eq!(azure.put(&peering, &to("w")), "400 VnetAddressSpacesOverlap");
    azure.make(&network("virtualNetworks/w"), &space("10.1.0.0/16"));
    assert_eq!(azure.make(&peering, &to("w"))["properties"]["peeringState"], "Initiated");
    azure.make(&network("virtualNetworks/w/virtualNetworkPeerings/p"), &to("v"));
    azure.make(&network("virtualNetworks/v"), &space("10.0.0.0/16"));
    assert_eq!(azure.get(&peering).body["properties"]["peeringState"], "Connected");
    assert_eq!(azure.delete(&network("virtualNetworks/w/virtualNetworkPeerings/p")), "done");
    assert_eq!(azure.get(&peering).body["properties"]["peeringState"], "Disconnected");
    assert_eq!(azure.delete(&peering), "done");
    assert_eq!(azure.make(&peering, &to("w"))["properties"]["peeringState"], "Initiated");
    assert_eq!(azure.delete(&network("virtualNetworks/w")), "done");
    assert_eq!(azure.get(&peering).body["properties"]["peeringState"], "Disconnected");
}

#[test]
fn a_private_endpoint_gets_an_interface_and_waits_for_approval() {
    const STATUS: &str =
        "/properties/manualPrivateLinkServiceConnections/0/properties/privateLinkServiceConnectionState/status";
    const ADDRESS: &str = "/properties/ipConfigurations/0/properties/privateIPAddress";
    let (mut azure, subnet) = with_subnet();
    assert_eq!(azure.make(&network("networkInterfaces/n"), &interface(&subnet)).pointer(ADDRESS).unwrap(), "10.0.0.4");
    let (endpoint, storage) = (network("privateEndpoints/e"), id("Storage/storageAccounts/data"));
    let connections = json!([{ "name": "c", "properties": { "privateLinkServiceId": storage } }]);
    let body = with(&json!({ "subnet": { "id": subnet }, "manualPrivateLinkServiceConnections": connections }));
    assert_eq!(azure.put(&endpoint, &body), "404 ResourceNotFound");
    azure.make(&storage, &with(&json!({})));

    let shown = azure.make(&endpoint, &body);
    assert_eq!(shown.pointer(STATUS).unwrap(), "Pending");
    let interface = shown["properties"]["networkInterfaces"][0]["id"].as_str().unwrap();
    assert_eq!(azure.get(interface).body.pointer(ADDRESS).unwrap(), "10.0.0.5");
    azure.cloud.edit(&endpoint, |body| *body.pointer_mut(STATUS).unwrap() = "Approved".into()).unwrap();
    assert_eq!(azure.make(&endpoint, &body).pointer(STATUS).unwrap(), "Approved");
    assert_eq!(azure.delete(interface), "400 NicInUse");
    assert_eq!(azure.delete(&endpoint), "done");
    assert_eq!(azure.get(interface).status, 404);
}
