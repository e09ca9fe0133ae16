//! The `AzureManaged…` kinds under the real core. `templates` and `moving` have them too.

use super::aks::{machine_pool, of_aks, wait_nodes, writes};
use super::fleet;
use crate::harness::clusters::*;
use crate::harness::*;

fn old(kind: &str, name: &str) -> Value {
    infrastructure(&format!("AzureManaged{kind}"), name, Value::Null)
}

#[tokio::test]
#[ignore = "needs the reference data, and Go to build Cluster API"]
async fn two_clusters_in_a_borrowed_network_are_scaled_upgraded_and_deleted_and_never_write_to_it() {
    let world = fleet::start(World::setup()).await;
    let hub = network_id("hub", "virtualNetworks/hub");
    let nodes = json!({"name": "nodes", "properties": {"addressPrefix": "10.7.0.0/20"}});
    let network = json!({"addressSpace": {"addressPrefixes": ["10.7.0.0/16"]}, "subnets": [nodes]});
    world.cloud().put(&group_id("hub"), json!({"location": "westeurope"})).unwrap();
    world.cloud().put(&hub, json!({"location": "westeurope", "properties": network})).unwrap();
    let before = world.cloud().ids();

    let subnet = json!({"name": "nodes", "cidrBlock": "10.240.0.0/16"});
    let network = json!({"name": "hub", "resourceGroup": "hub", "cidrBlock": "10.0.0.0/8", "subnet": subnet});
    for name in ["ivy", "box"] {
        let mut manifests = fleet::fill(&fleet::templates()["-aks"], name);
        manifests[1]["spec"]["virtualNetwork"] = network.clone();
        world.kubectl_apply(&[], &manifests).await;
        fleet::wait_available(&world, name, 2).await;
    }
    for (name, key) in [("kubeconfig", "value"), ("ca", "tls.crt"), ("aso-secret", "AZURE_CLIENT_ID")] {
        assert!(world.secret_value(&format!("ivy-{name}"), key).await.is_some(), "{name}");
    }
    let control_plane = old("ControlPlane", "ivy");
    let is_published = |now: &Value| Condition::of(now, "ClusterInfoPublished").is_some_and(|it| it.status == "True");
    let stored = world.wait_for(&control_plane, "cluster-info", is_published).await;
    assert_eq!(stored["spec"]["nodeResourceGroupName"], "MC_ivy_ivy_westeurope");
    assert!(stored["status"]["oidcIssuerProfile"]["issuerURL"].is_string(), "{stored}");

    let mark = world.mark();
    world.patch(&machine_pool("ivy-pool1"), json!({"spec": {"replicas": 3}})).await;
    wait_nodes(&world, "ivy-pool1", 3, "v1.34.1").await;
    assert_eq!(writes(&world, mark), ["PUT pool1"]);

    let mark = world.mark();
    world.patch(&control_plane, json!({"spec": {"version": "v1.35.0"}})).await;
    for (pool, count) in [("ivy-pool0", 1), ("ivy-pool1", 3)] {
        world.patch(&machine_pool(pool), json!({"spec": {"template": {"spec": {"version": "v1.35.0"}}}})).await;
        wait_nodes(&world, pool, count, "v1.35.0").await;
    }
    assert_eq!(writes(&world, mark), ["PUT ivy", "PUT pool0", "PUT pool1"]);

    // The first cluster holds the objects of the network, and the second has to take them over.
    world.remove_cluster("ivy").await;
    world.check_now(&old("ControlPlane", "box")).await;
    world.wait_all_ready([&vnet("hub", ""), &old("ControlPlane", "box"), &of_aks("ManagedCluster", "box")]).await;
    fleet::delete_clusters(&world).await;
    assert_eq!(world.cloud().ids(), before);
    assert!(world.writes_since(Mark::START).iter().all(|write| !write.contains("/hub")));
}

#[tokio::test]
#[ignore = "needs the reference data, and Go to build Cluster API"]
async fn the_clusters_of_a_class_are_upgraded_and_so_are_those_of_its_converted_twin() {
    let world = fleet::start(World::setup()).await;
    let (before, templates) = (world.cloud().ids(), fleet::templates());
    let filled =
        |name| ["-aks-clusterclass", "-aks-topology"].map(|flavor| fleet::fill(&templates[flavor], name)).concat();
    let mut convert = world.command(ZAFFRE);
    convert.args(["convert", "-f", "-"]);
    let input: String = filled("new-fig").iter().map(|object| object.to_string() + "\n---\n").collect();
    let converted = Run::of(convert, &input).await.ok();
    assert!(!converted.contains("AzureManaged"), "{converted}");
    world.apply(&fleet::aso_login().with("/metadata/name", "new-fig-aso-secret")).await;
    world.kubectl_apply(&[], &[filled("old-fig"), yaml(&converted)].concat()).await;

    for name in ["old-fig", "new-fig"] {
        fleet::wait_available(&world, name, 2).await;
        world.patch(&cluster(name), json!({"spec": {"topology": {"version": "v1.35.0"}}})).await;
    }
    let is_upgraded = |pool: &Value| pool["properties"]["orchestratorVersion"] == "1.35.0";
    let look = async || {
        (fleet::resources(&world, "agentPools").iter().filter(|it| is_upgraded(it)).count() == 4).then_some(())
    };
    world.eventually_within(PATIENCE, "all pools to be upgraded", look).await;
    fleet::delete_clusters(&world).await;
    assert_eq!(world.cloud().ids(), before);
}
