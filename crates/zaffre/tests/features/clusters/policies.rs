//! The policies and the brake of the ASO kinds, on clusters.

use zaffre_model::names::setting::{DELETION_PROTECTION, DRIFT, RECONCILE_POLICY};

use crate::harness::clusters::*;
use crate::harness::*;

#[tokio::test]
async fn a_detached_cluster_stays_in_azure_and_a_skipped_one_only_reads_it() {
    let world = World::setup().clusters().start().await;
    let objects = [azure_cluster("demo"), azure_machine("node", "demo")];
    world.annotate(&world.namespace_object(), RECONCILE_POLICY, "detach-on-delete").await;
    world.provision(&objects).await;
    let mark = world.mark();
    world.remove_cluster("demo").await;

    world.annotate(&world.namespace_object(), RECONCILE_POLICY, "skip").await;
    world.provision(&objects).await;
    assert!(world.get(&objects[0]).await["spec"]["controlPlaneEndpoint"]["host"].is_string());
    world.apply_owned([&azure_cluster("absent")]).await;
    world.wait_reason(&azure_cluster("absent"), "AzureResourceNotFound").await;
    world.remove_cluster("demo").await;
    world.remove_cluster("absent").await;
    assert_eq!(world.writes_since(mark), NOTHING);
}

#[tokio::test]
async fn a_protected_cluster_keeps_its_network_until_the_protection_is_lifted() {
    let world = World::setup().clusters().start().await;
    let network = azure_cluster("demo").annotated(DELETION_PROTECTION, "true");
    world.provision([&network]).await;
    world.delete(&cluster("demo")).await;
    world.wait_reason(&network, "DeletionProtected").await;
    assert_eq!(world.deletes(), NOTHING);

    world.annotate(&network, DELETION_PROTECTION, "false").await;
    world.wait_gone(&cluster("demo")).await;
    assert_eq!(world.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn a_clusters_group_waits_while_it_holds_a_detached_machine() {
    let world = World::setup().clusters().start().await;
    let (network, node) = (azure_cluster("demo"), azure_machine("node", "demo").with_policy("detach-on-delete"));
    world.provision([&network, &node]).await;
    world.delete(&cluster("demo")).await;
    assert!(world.wait_reason(&network, "DeletionBlockedByChildren").await.message.contains("node"));
    assert_eq!(world.deletes(), NOTHING);

    world.annotate(&network, "zaffre.dev/delete-released-children", "true").await;
    world.wait_gone(&cluster("demo")).await;
    assert_eq!(world.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn a_protected_cluster_keeps_its_machines_when_the_cluster_is_deleted() {
    let world = World::setup().clusters().start().await;
    let network = azure_cluster("demo").annotated(DELETION_PROTECTION, "true");
    let [node, single] = ["node", "single"].map(|name| azure_machine(name, "demo"));
    world.provision([&network, &node, &single]).await;
    world.remove(&single).await;

    let mark = world.mark();
    world.delete(&cluster("demo")).await;
    assert!(world.wait_reason(&node, "DeletionProtected").await.message.contains("lift that protection"));
    assert_eq!(world.writes_since(mark), NOTHING);
    world.annotate(&network, DELETION_PROTECTION, "false").await;
    world.wait_gone(&cluster("demo")).await;
    assert_eq!(world.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn a_freeze_holds_back_a_clusters_creation_and_deletion() {
    let world = World::setup().clusters().start().await;
    let lever = async |command| world.zaffre(&[command, "--operator-namespace", &world.namespace]).await.ok();
    let (old, new) = (azure_cluster("old"), azure_cluster("new"));
    world.provision([&old]).await;
    let changes = || world.log().matches("the freeze changed").count();
    let before = changes();
    lever("freeze").await;
    world.eventually("the operator to see the freeze", async || (changes() > before).then_some(())).await;

    let mark = world.mark();
    world.apply_owned([&new]).await;
    world.delete(&cluster("old")).await;
    world.wait_reason(&new, "Frozen").await;
    world.wait_reason(&old, "Frozen").await;
    assert_eq!(world.writes_since(mark), NOTHING);

    lever("thaw").await;
    world.wait_ready(&new).await;
    world.wait_gone(&cluster("old")).await;
    assert!(!world.exists(&group_id("old")));
}

#[tokio::test]
async fn drift_is_reported_or_repaired_and_the_cloud_providers_rules_stay() {
    let world = World::setup().clusters().start().await;
    let network = azure_cluster("demo").annotated(DRIFT, "report");
    world.provision([&network]).await;
    let rule =
        |name: &str| network_id("demo", &format!("networkSecurityGroups/demo-controlplane-nsg/securityRules/{name}"));
    let own = world.cloud().get(&rule("allow_apiserver")).unwrap();
    let foreign = json!({"properties": own["properties"]})
        .with("/properties/priority", 500)
        .with("/properties/destinationPortRange", "80");
    world.cloud().put(&rule("k8s-service"), foreign).unwrap();
    world.cloud().delete(&rule("allow_apiserver")).unwrap();

    let mark = world.mark();
    world.check_now(&network).await;
    assert!(world.wait_reason(&network, "Drifted").await.message.contains("demo-controlplane-nsg"));
    assert_eq!(world.get(&network).await["status"]["initialization"]["provisioned"], true);
    assert_eq!(world.writes_since(mark), NOTHING);

    world.annotate(&network, DRIFT, "repair").await;
    world.wait_ready(&network).await;
    assert!(world.exists(&rule("allow_apiserver")) && world.exists(&rule("k8s-service")));
    assert_eq!(world.writes_since(mark).len(), 1);
}
