//! Private clusters whose zone exists already, or is shared.

use zaffre_emulator::{CLIENT_ID, Principal, SUBSCRIPTION_ID};

use crate::harness::clusters::*;
use crate::harness::*;

pub(super) const ZONE: &str = "clusters.internal";

/// Makes the zone in the group `dns` of a subscription, and gives its id.
pub(super) fn put_zone(world: &World, subscription: &str) -> String {
    let zone = network_id("dns", &format!("privateDnsZones/{ZONE}")).replace(SUBSCRIPTION_ID, subscription);
    world.cloud().put(zone.split_once("/providers").unwrap().0, json!({"location": "westeurope"})).unwrap();
    world.cloud().put(&zone, json!({"location": "global", "tags": {"team": "net"}})).unwrap();
    zone
}

pub(super) fn private(name: &str, address: &str) -> Value {
    let balancer = json!({"type": "Internal", "frontendIPs": [{"name": "api", "privateIP": address}]});
    let network = json!({"apiServerLB": balancer, "privateDNSZoneName": ZONE, "privateDNSZoneResourceGroup": "dns"});
    azure_cluster(name).with("/spec/networkSpec", network)
}

/// The writes to the zone's group and all in it.
fn zone_writes(world: &World, since: Mark) -> Vec<String> {
    world.writes_since(since).into_iter().filter(|write| write.contains("/resourceGroups/dns")).collect()
}

pub(super) async fn endpoint(world: &World, azure_cluster: &Value) -> String {
    world.get(azure_cluster).await["spec"]["controlPlaneEndpoint"]["host"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn an_existing_zone_gets_a_record_and_a_link_and_is_never_written() {
    let world = World::setup().clusters().start().await;
    let zone = put_zone(&world, SUBSCRIPTION_ID);
    let before = world.cloud().ids();
    let objects = [private("demo", "10.0.0.100")];
    world.provision(&objects).await;

    let writes = || zone_writes(&world, Mark::START);
    let added = [format!("PUT {zone}/A/apiserver"), format!("PUT {zone}/virtualNetworkLinks/demo-vnet-link")];
    assert_eq!(writes(), added);
    let host = endpoint(&world, &objects[0]).await;
    assert_eq!(host, format!("apiserver.{ZONE}"));
    assert_eq!(world.cloud().resolve(&network_id("demo", "virtualNetworks/demo-vnet"), &host), ["10.0.0.100"]);
    world.assert_quiet(&objects, "1s").await;

    world.remove_cluster("demo").await;
    assert_eq!(writes()[2..], added.map(|write| write.replace("PUT", "DELETE")));
    assert_eq!(world.cloud().ids(), before);
}

#[tokio::test]
async fn two_clusters_on_one_network_share_a_zone_and_are_deleted_in_either_order() {
    let world = World::setup().clusters().start().await;
    put_zone(&world, SUBSCRIPTION_ID);
    let vnet = network_id("hub", "virtualNetworks/shared");
    let subnet = json!({"name": "all", "properties": {"addressPrefix": "10.0.0.0/16"}});
    let properties = json!({"addressSpace": {"addressPrefixes": ["10.0.0.0/8"]}, "subnets": [subnet]});
    world.cloud().put(&group_id("hub"), json!({"location": "westeurope"})).unwrap();
    world.cloud().put(&vnet, json!({"location": "westeurope", "properties": properties})).unwrap();
    let before = world.cloud().ids();
    let clusters = [("blue", "10.0.0.101"), ("green", "10.0.0.102")].map(|(name, address)| {
        let borrowing = private(name, address)
            .with("/spec/networkSpec/vnet", json!({"name": "shared", "resourceGroup": "hub"}))
            .with("/spec/networkSpec/subnets", json!([{"name": "all", "role": "cluster"}]));
        (borrowing, address)
    });
    let assert_resolves = async |(object, address): &(Value, &str)| {
        let host = endpoint(&world, object).await;
        assert_eq!(world.cloud().resolve(&vnet, &host), [*address], "{host}");
    };

    for [first, last] in [[&clusters[0], &clusters[1]], [&clusters[1], &clusters[0]]] {
        for (object, _) in &clusters {
            world.provision([object]).await;
        }
        assert_resolves(first).await;
        assert_resolves(last).await;
        let fallback = endpoint(&world, &clusters[1].0).await;
        let warns = async || world.events(&clusters[1].0).await.into_iter().find(|e| e.message.contains(&fallback));
        assert_eq!(world.eventually("a warning of the name", warns).await.kind, "Warning");

        let (mark, host) = (world.mark(), endpoint(&world, &first.0).await);
        world.remove_cluster(name_of(&first.0)).await;
        let in_zone = zone_writes(&world, mark);
        assert!(matches!(&in_zone[..], [write] if write.starts_with("DELETE") && write.contains("/A/")), "{in_zone:?}");
        assert_eq!(world.cloud().resolve(&vnet, &host), NOTHING);
        assert_resolves(last).await;
        world.remove_cluster(name_of(&last.0)).await;
        assert_eq!(world.cloud().ids(), before);
    }
    assert_eq!(world.writes_since(Mark::START).iter().find(|write| write.contains("/hub")), None);
}

#[tokio::test]
async fn a_zone_in_another_subscription_is_reached_with_its_own_identity() {
    const OTHER: &str = "cccccccc-0000-0000-0000-000000000000";
    let world = World::setup().clusters().start().await;
    let zone = put_zone(&world, OTHER);
    let before = world.cloud().ids();
    world.cloud().register(Principal::new(OTHER).with_secret("password"));
    let zones = [secret("zones", &[("clientSecret", "password")]), identity("zones").with("/spec/clientID", OTHER)];
    world.apply_all(&zones).await;
    let object = (private("demo", "10.0.0.100").annotated("zaffre.dev/private-dns-subscription", OTHER))
        .annotated("zaffre.dev/private-dns-identity", "zones")
        .annotated("zaffre.dev/private-dns-record", "api.demo");
    world.provision([&object]).await;
    assert_eq!(endpoint(&world, &object).await, format!("api.demo.{ZONE}"));
    assert!(world.exists(&format!("{zone}/A/api.demo")));

    for object in zones.iter().chain([&cluster("demo")]) {
        world.delete(object).await;
    }
    for object in zones.iter().chain([&cluster("demo")]) {
        world.wait_gone(object).await;
    }
    assert_eq!(world.cloud().ids(), before);
    for request in world.requests_since(Mark::START) {
        let expected = if request.path.contains(OTHER) { OTHER } else { CLIENT_ID };
        assert_eq!(request.principal.as_deref(), Some(expected), "{}", request.path);
    }
}
