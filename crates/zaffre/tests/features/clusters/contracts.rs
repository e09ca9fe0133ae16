//! The two versions of the provider contract, how one is chosen, and a Cluster API that comes late.

use kube::api::{Patch, PatchParams};
use zaffre_catalog::Contract;
use zaffre_sandbox::CoreStandIn;

use super::pause::wait_paused;
use crate::harness::clusters::*;
use crate::harness::*;

const AZURE_CLUSTERS: &str = "azureclusters.infrastructure.cluster.x-k8s.io";
const FEW_CRDS: &str = "*/AzureCluster;*/AzureClusterIdentity;*/AzureMachine";

fn crd(name: &str) -> Value {
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": name}})
}

async fn contract_labels(world: &World) -> Vec<String> {
    let stored = world.get(&crd(AZURE_CLUSTERS)).await;
    let labels = stored["metadata"]["labels"].as_object().unwrap().keys();
    labels.filter_map(|label| Some(format!("v1{}", label.strip_prefix("cluster.x-k8s.io/v1")?))).collect()
}

fn managed_elsewhere(name: &str) -> Value {
    azure_cluster(name).annotated("cluster.x-k8s.io/managed-by", "someone")
}

/// Replaces the whole status, as a controller does that knows only its own fields.
async fn report(world: &World, object: &Value, status: &Value) {
    let patch = json!([{"op": "add", "path": "/status", "value": status}]).to_string();
    let arguments = ["patch", "azurecluster", name_of(object), "--subresource=status", "--type=json", "-p", &patch];
    world.kubectl(&arguments).await;
}

async fn wait_status(world: &World, object: &Value, status: &Value) {
    world.wait_for(object, &format!("the status {status}"), |now| now["status"] == *status).await;
}

/// Applies what `zaffre crds` prints with these flags.
async fn apply_printed_crds(world: &World, flags: &[&str]) {
    let printed = world.zaffre(&[&["crds", "--crd-pattern", FEW_CRDS], flags].concat()).await.ok();
    world.apply_yaml(&printed).await;
}

pub async fn stop_serving_v1beta1(world: &World) {
    let patch = r#"[{"op": "replace", "path": "/spec/versions/0/served", "value": false}]"#;
    world.kubectl(&["patch", "crd", Contract::CORE_CRD, "--type=json", "-p", patch]).await;
}

#[tokio::test]
async fn cluster_api_may_come_after_the_operator_and_every_status_follows_a_change_of_contract() {
    let setup = World::setup().private_cluster().crds("infrastructure.cluster.x-k8s.io/*;resources.azure.com/*");
    let world = setup.start().await;
    let (network, node) = (azure_cluster("demo"), azure_machine("node", "demo"));
    let (paused, outside) = (azure_cluster("paused"), managed_elsewhere("outside"));
    world.apply_all([&network, &node, &outside]).await;
    world.apply_ready([&group("plain")]).await;
    world.wait_reason(&network, "WaitingForOwner").await;

    CoreStandIn::install(&world.objects).await.unwrap();
    world.start_stand_in();
    world.provision([&paused]).await;
    world.apply_all([&cluster("demo"), &machine("node", "demo").with("/spec/failureDomain", "2")]).await;
    world.wait_all_ready([&network, &node]).await;
    world.annotate(&paused, "cluster.x-k8s.io/paused", "").await;
    wait_paused(&world, &paused, true).await;
    let zone = json!({"controlPlane": true});
    let map = json!({"1": zone, "2": zone, "3": zone});
    let list: Value = ["1", "2", "3"].map(|name| zone.clone().with("/name", name)).into();
    report(&world, &outside, &json!({"ready": true, "failureDomains": map})).await;

    let assert_contract = async |contract: &str, domains: &Value, of_node: Value| {
        assert_eq!(contract_labels(&world).await, [contract]);
        for object in [&network, &paused, &outside] {
            let now = world.wait_for(object, contract, |now| now["status"]["failureDomains"] == *domains).await;
            assert_eq!(now["status"]["ready"], true);
            assert!(contract == "v1beta1" || now["status"]["initialization"]["provisioned"] == true, "{now}");
            let mut managers = now["metadata"]["managedFields"].as_array().unwrap().iter();
            assert!(managers.any(|entry| entry["manager"] == "test"), "the applier has lost its fields: {now}");
        }
        world.wait_for(&node, contract, |now| now["status"]["failureDomain"] == of_node).await;
    };
    // CAPZ's Go types have a map here, and cannot decode a list.
    assert_contract("v1beta1", &map, Value::Null).await;

    let mark = world.mark();
    stop_serving_v1beta1(&world).await;
    world.restart_operator().await;
    assert_contract("v1beta2", &list, json!("2")).await;
    world.set_flags(&["--provider-contract=v1beta1"]);
    world.restart_operator().await;
    assert_contract("v1beta1", &map, Value::Null).await;
    assert_eq!(world.writes_since(mark), NOTHING);
    assert!(!world.log().contains("is invalid"), "a write was refused");
}

#[tokio::test]
async fn the_declared_contract_is_kept_and_crds_that_are_not_managed_are_followed() {
    let world = World::setup().private_cluster().crds(FEW_CRDS).without_operator().start().await;
    CoreStandIn::install(&world.objects).await.unwrap();
    apply_printed_crds(&world, &["--provider-contract=v1beta2"]).await;
    world.kubectl(&["wait", "--for=condition=Established", "crd", "--all"]).await;
    world.start_operator().await;
    assert_eq!(contract_labels(&world).await, ["v1beta2"]);
    assert!(!world.log().contains("updated a CRD"));

    // A controller that was written for CAPZ knows only `ready`, and each of its updates drops what it does not know.
    let outside = managed_elsewhere("outside");
    world.apply(&outside).await;
    let condition = json!({"type": "Ready", "status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"});
    let theirs = json!({"ready": true, "conditions": [condition]});
    for _ in 0..2 {
        report(&world, &outside, &theirs).await;
        wait_status(&world, &outside, &theirs.clone().with("/initialization/provisioned", true)).await;
    }
    let patch = Patch::Merge(json!({"status": {"failureDomains": [{"name": "1"}]}}));
    world.api(&outside).await.patch_status("outside", &PatchParams::default(), &patch).await.unwrap();

    world.stop_operator().await;
    apply_printed_crds(&world, &[]).await;
    stop_serving_v1beta1(&world).await;
    world.set_flags(&["--crd-management=none"]);
    world.start_operator().await;
    assert_eq!(contract_labels(&world).await, ["v1beta1"]);
    assert!(world.log().contains("`zaffre crds --provider-contract=v1beta2`"));
    world.wait_for(&outside, "a map", |now| now["status"]["failureDomains"] == json!({"1": {}})).await;
    let theirs = json!({"initialization": {"provisioned": true}});
    report(&world, &outside, &theirs).await;
    wait_status(&world, &outside, &theirs.with("/ready", true)).await;
    assert_eq!(world.requests_since(Mark::START).len(), 0);

    // Cluster API goes by the newer of two labels, so these CRDs no longer agree.
    world.stop_operator().await;
    world.patch(&crd(AZURE_CLUSTERS), labelled(json!({}), Contract::V1Beta2.label(), "v1beta1")).await;
    let refusing = world.spawn_operator(&[], &[]);
    assert!(!refusing.process().ended().await.success());
    assert!(refusing.process().log().contains("declares another contract than v1beta2"));
    world.set_flags(&["--provider-contract=v1beta1"]);
    world.start_operator().await;
    assert_eq!(contract_labels(&world).await, ["v1beta1"]);
}

#[tokio::test]
async fn a_provider_id_is_spelt_as_the_cloud_provider_spells_it() {
    let (world, subscription) = (World::setup().clusters().start().await, "ABCDEF01-2345-6789-ABCD-EF0123456789");
    let node = azure_machine("node", "shop");
    world.provision([&azure_cluster("shop").with("/spec/subscriptionID", subscription), &node]).await;
    let expected = format!("azure:///subscriptions/{}/resourceGroups/shop/", subscription.to_lowercase());
    assert!(world.get(&node).await["spec"]["providerID"].as_str().unwrap().starts_with(&expected));
}
