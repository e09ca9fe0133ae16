//! The two versions of the provider contract, and a Cluster API that comes late.

use zaffre_sandbox::CoreStandIn;

use crate::harness::clusters::*;
use crate::harness::*;

async fn contract_labels(world: &World) -> Vec<String> {
    let name = "azureclusters.infrastructure.cluster.x-k8s.io";
    let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"});
    let stored = world.get(&crd.with("/metadata/name", name)).await;
    let labels = stored["metadata"]["labels"].as_object().unwrap().keys();
    labels.filter_map(|label| Some(format!("v1{}", label.strip_prefix("cluster.x-k8s.io/v1")?))).collect()
}

#[tokio::test]
async fn cluster_api_may_come_after_the_operator_and_its_contract_may_change() {
    let setup = World::setup().private_cluster().crds("infrastructure.cluster.x-k8s.io/*;resources.azure.com/*");
    let world = setup.flag("--provider-contract=v1beta1").start().await;
    let (network, node) = (azure_cluster("demo"), azure_machine("node", "demo"));
    world.apply_all([&network, &node]).await;
    world.apply_ready([&group("plain")]).await;
    world.wait_reason(&network, "WaitingForOwner").await;

    CoreStandIn::install(&world.objects).await.unwrap();
    world.start_stand_in();
    world.apply_login().await;
    world.apply_all([&cluster("demo"), &machine("node", "demo").with("/spec/failureDomain", "2")]).await;
    let status = world.wait_ready(&network).await["status"].take();
    assert_eq!(contract_labels(&world).await, ["v1beta1"]);
    assert_eq!((&status["ready"], &status["failureDomains"]["2"]["controlPlane"]), (&json!(true), &json!(true)));
    assert_eq!(world.wait_ready(&node).await["status"]["ready"], true);

    let mark = world.mark();
    world.set_flags(&[]);
    world.restart_operator().await;
    assert_eq!(contract_labels(&world).await, ["v1beta2"]);
    let has_list = |now: &Value| now["status"]["failureDomains"][1]["name"] == "2";
    let status = world.wait_for(&network, "a list of failure domains", has_list).await["status"].take();
    assert_eq!(status["initialization"]["provisioned"], true);
    world.wait_for(&node, "its failure domain", |now| now["status"]["failureDomain"] == "2").await;
    assert_eq!(world.writes_since(mark), NOTHING);
}

#[tokio::test]
async fn a_provider_id_is_spelt_as_the_cloud_provider_spells_it() {
    let (world, subscription) = (World::setup().clusters().start().await, "ABCDEF01-2345-6789-ABCD-EF0123456789");
    let node = azure_machine("node", "shop");
    world.provision([&azure_cluster("shop").with("/spec/subscriptionID", subscription), &node]).await;
    let expected = format!("azure:///subscriptions/{}/resourceGroups/shop/", subscription.to_lowercase());
    assert!(world.get(&node).await["spec"]["providerID"].as_str().unwrap().starts_with(&expected));
}
