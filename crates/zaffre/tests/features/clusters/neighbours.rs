//! A cluster among other clusters, and among the objects of ASO's kinds.

use zaffre_emulator::SUBSCRIPTION_ID;
use zaffre_model::names::setting::{DELETE_FOREIGN, DELETION_PROTECTION};

use super::shared_zone::{ZONE, endpoint, private, put_zone};
use crate::harness::clusters::*;
use crate::harness::*;

#[tokio::test]
async fn a_namesake_in_the_same_group_is_refused_and_deletes_nothing() {
    let world = World::setup().clusters().namespaces(2).start().await;
    let network = azure_cluster("shop");
    world.provision([&network, &azure_machine("node", "shop")]).await;

    let (other, mark) = (&world.namespaces[1], world.mark());
    let namesake = (&network).with("/spec/identityRef/namespace", world.namespace.as_str()).in_namespace(other);
    let owner = cluster("shop").in_namespace(other);
    world.apply_all([&owner, &namesake]).await;
    assert!(world.wait_reason(&namesake, "DuplicateResource").await.message.contains(&world.namespace));
    world.remove(&owner).await;
    assert_eq!(world.writes_since(mark), NOTHING);

    world.remove_cluster("shop").await;
    assert_eq!(world.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn a_cluster_waits_for_the_machines_that_another_runs_in_its_network() {
    let world = World::setup().clusters().start().await;
    let host = azure_cluster("host");
    world.provision([&host]).await;
    let borrowed = json!({"vnet": {"name": "host-vnet"}, "subnets": [{"name": "host-node-subnet", "role": "node"}]});
    let guest = (azure_cluster("guest").with("/spec/resourceGroup", "host").with("/spec/networkSpec", borrowed))
        .with("/spec/controlPlaneEnabled", false)
        .with("/spec/controlPlaneEndpoint", json!({"host": "api.example.com", "port": 6443}));
    world.provision([&guest, &azure_machine("node", "guest")]).await;

    world.delete(&cluster("host")).await;
    assert!(world.wait_reason(&host, "VNetInUse").await.message.contains("node-nic"));
    assert_eq!(world.deletes(), NOTHING);
    world.remove_cluster("guest").await;
    world.wait_gone(&cluster("host")).await;
    assert_eq!(world.cloud().ids(), NOTHING);
}

fn in_group(object: &Value, group: &str) -> Value {
    object.with("/spec/owner", json!({"armId": group_id(group)}))
}

/// The object of a link from the shared zone to a cluster's VNet.
fn link_to(name: &str, zone: &str, cluster: &str) -> Value {
    let vnet = network_id(cluster, &format!("virtualNetworks/{cluster}-vnet"));
    (link(name, "", "").with("/spec/owner", json!({"armId": zone})))
        .with("/spec/virtualNetwork/reference", json!({"armId": vnet}))
}

#[tokio::test]
async fn a_group_is_emptied_and_kept_for_what_others_have_in_it_and_goes_with_consent() {
    let world = World::setup().clusters().start().await;
    let (kept, wiped) = (azure_cluster("kept"), azure_cluster("wiped").annotated(DELETE_FOREIGN, "true"));
    world.provision([&kept, &wiped]).await;
    let precious = in_group(&zone("precious", ""), "kept");
    world.apply_ready([&precious]).await;
    world.cloud().put(&network_id("wiped", "routeTables/by-hand"), json!({"location": "westeurope"})).unwrap();

    let stored = world.get(&kept).await;
    world.remove_cluster("kept").await;
    world.remove_cluster("wiped").await;
    assert!(world.wait_event(&stored, "ResourceGroupKept").await.message.contains("precious"));
    let kept = [group_id("kept"), world.id(&precious).await];
    assert_eq!(world.cloud().ids(), kept);
}

#[tokio::test]
async fn a_cluster_borrows_the_group_and_the_network_that_objects_manage_even_if_it_comes_first() {
    let world = World::setup().clusters().more_crds("network.azure.com/*").start().await;
    let (network, nodes) = (vnet("net", "land"), subnet("all", "net", 0));
    world.apply_all([&network, &nodes]).await;
    let borrowed = json!({"vnet": {"name": "net"}, "subnets": [{"name": "all", "role": "cluster", "natGateway": {"disabled": true}}]});
    let object = azure_cluster("demo").with("/spec/resourceGroup", "land").with("/spec/networkSpec", borrowed);
    let land = group("land").with_policy("no-such-policy");
    world.apply(&land).await;
    world.apply_login().await;
    world.apply_owned([&object]).await;
    world.wait_condition(&object, "the wait for the group", |ready| ready.message.contains("ResourceGroup")).await;
    assert_eq!(world.writes_since(Mark::START), NOTHING);

    world.apply(&group("land")).await;
    world.wait_all_ready([&network, &nodes, &object]).await;
    world.remove_cluster("demo").await;
    let kept = [group_id("land"), world.id(&network).await, world.id(&nodes).await];
    assert_eq!(world.cloud().ids(), kept);
}

#[tokio::test]
async fn an_object_takes_neither_a_clusters_record_nor_its_network() {
    let world = World::setup().clusters().more_crds("network.azure.com/*").start().await;
    let zone = put_zone(&world, SUBSCRIPTION_ID);
    world.provision([&private("demo", "10.0.0.100")]).await;
    let mark = world.mark();
    let record = record("apiserver", "", "10.9.9.9").with("/spec/owner", json!({"armId": zone}));
    let network = in_group(&vnet("demo-vnet", ""), "demo");
    for object in [&record, &network] {
        world.apply(object).await;
        assert!(world.wait_reason(object, "DuplicateResource").await.message.contains("AzureCluster"));
    }
    let equal =
        network.with("/spec/addressSpace/addressPrefixes", json!(["10.0.0.0/8"])).with("/spec/location", "westeurope");
    world.apply_ready([&equal]).await;
    world.remove(&record).await;
    world.remove(&equal).await;
    assert_eq!(world.writes_since(mark), NOTHING);
}

#[tokio::test]
async fn a_link_that_either_side_made_serves_the_other() {
    let world = World::setup().clusters().more_crds("network.azure.com/*").start().await;
    let zone = put_zone(&world, SUBSCRIPTION_ID);
    let (before, early) = (world.cloud().ids(), link_to("early", &zone, "blue"));
    world.apply(&early).await;
    world.provision([&private("blue", "10.0.0.100"), &private("green", "10.0.0.100")]).await;
    let (mark, late) = (world.mark(), link_to("late", &zone, "green"));
    world.apply_ready([&early, &late]).await;
    assert_eq!(world.id(&late).await, format!("{zone}/virtualNetworkLinks/green-vnet-link"));

    world.remove(&late).await;
    world.delete(&early).await;
    assert!(world.wait_reason(&early, "DeletionBlockedByUse").await.message.contains("blue"));
    assert_eq!(world.writes_since(mark), NOTHING);
    world.remove_cluster("blue").await;
    world.wait_gone(&early).await;
    world.remove_cluster("green").await;
    assert_eq!(world.cloud().ids(), before);
}

#[tokio::test]
async fn the_last_cluster_leaves_the_zone_that_it_made_to_a_protected_object() {
    let world = World::setup().clusters().start().await;
    world.cloud().put(&group_id("dns"), json!({"location": "westeurope"})).unwrap();
    world.provision([&private("blue", "10.0.0.100")]).await;
    let object =
        in_group(&zone("zone", ""), "dns").with("/spec/azureName", ZONE).annotated(DELETION_PROTECTION, "true");
    world.apply_ready([&object]).await;
    world.remove_cluster("blue").await;
    let kept = [group_id("dns"), world.id(&object).await];
    assert_eq!(world.cloud().ids(), kept);
}

#[tokio::test]
async fn a_newcomer_with_the_default_address_goes_on_resolving_when_the_cluster_that_capz_made_the_zone_for_leaves() {
    let world = World::setup().clusters().start().await;
    let zone = put_zone(&world, SUBSCRIPTION_ID);
    let tags = json!({"tags": {"sigs.k8s.io_cluster-api-provider-azure_cluster_elder": "owned"}});
    world.cloud().patch(&zone, tags).unwrap();
    let record = json!({"properties": {"ttl": 300, "aRecords": [{"ipv4Address": "10.0.0.100"}]}});
    world.cloud().put(&format!("{zone}/A/apiserver"), record).unwrap();
    let [elder, young] = ["elder", "young"].map(|name| private(name, "10.0.0.100"));
    for object in [&elder, &young] {
        world.provision([object]).await;
    }
    let hosts = [endpoint(&world, &elder).await, endpoint(&world, &young).await];
    assert_eq!(hosts, [format!("apiserver.{ZONE}"), format!("apiserver.young.{ZONE}")]);

    world.remove_cluster("elder").await;
    assert_eq!(world.cloud().resolve(&network_id("young", "virtualNetworks/young-vnet"), &hosts[1]), ["10.0.0.100"]);
    world.remove_cluster("young").await;
    assert_eq!(world.cloud().ids(), [group_id("dns")]);
}

#[tokio::test]
async fn the_machine_of_a_namesake_neither_takes_nor_deletes_a_vm_that_has_no_signature() {
    let world = World::setup().clusters().namespaces(2).start().await;
    let (network, node) = (azure_cluster("shop"), azure_machine("node", "shop"));
    world.provision([&network, &node]).await;
    world.cloud().patch(&vm_id("shop", "node"), json!({"tags": {"zaffre-cluster": null}})).unwrap();

    let (other, mark) = (&world.namespaces[1], world.mark());
    let namesake = (&network).with("/spec", world.get(&network).await["spec"].clone());
    let namesake = (namesake.with("/spec/identityRef/namespace", world.namespace.as_str()))
        .annotated("cluster.x-k8s.io/managed-by", "someone")
        .in_namespace(other);
    let [owner, its_machine, copy, data] =
        [cluster("shop"), machine("node", "shop"), node, bootstrap_secret("bootstrap")]
            .map(|it| it.in_namespace(other));
    world.apply_all([&owner, &namesake, &data, &its_machine, &copy]).await;
    let ready = ["--subresource", "status", "--type", "merge", "-p", r#"{"status": {"ready": true}}"#];
    world.kubectl(&[&["patch", "azurecluster", "shop", "-n", other], &ready[..]].concat()).await;
    assert!(world.wait_reason(&copy, "NameInUse").await.message.contains(&world.namespace));
    world.remove(&its_machine).await;
    assert_eq!(world.writes_since(mark), NOTHING);
}

#[tokio::test]
async fn a_cluster_waits_for_the_object_of_a_link_that_would_go_with_its_network() {
    let world = World::setup().clusters().more_crds("network.azure.com/*").start().await;
    let zone = put_zone(&world, SUBSCRIPTION_ID);
    let (network, link) = (private("blue", "10.0.0.100"), link_to("kept", &zone, "blue"));
    world.provision([&network]).await;
    world.apply_ready([&link]).await;
    world.delete(&cluster("blue")).await;
    assert!(world.wait_reason(&network, "VNetInUse").await.message.contains("kept"));
    assert_eq!(world.deletes(), NOTHING);
    world.remove(&link).await;
    world.wait_gone(&cluster("blue")).await;
}
