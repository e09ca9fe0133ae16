//! What the webhooks of ASO and CAPZ refuse is refused at apply, with 403.

use kube::api::PostParams;
use zaffre_model::names::record::VERSION;

use crate::harness::clusters::*;
use crate::harness::*;

/// The message with which a dry run of creating the object is refused, if it is.
async fn refusal(world: &World, object: &Value) -> Option<String> {
    let dry_run = PostParams { dry_run: true, field_manager: None };
    let error =
        world.api(object).await.create(&dry_run, &serde_json::from_value(object.clone()).unwrap()).await.err()?;
    let kube::Error::Api(status) = error else { panic!("{error}") };
    assert_eq!(status.code, 403, "{}", status.message);
    Some(status.message)
}

async fn assert_refused(world: &World, cases: impl IntoIterator<Item = (Value, &str)>) {
    for (object, words) in cases {
        let message = refusal(world, &object).await.unwrap_or_else(|| panic!("{object} is accepted"));
        assert!(message.contains(words), "{words}: {message}");
    }
}

#[tokio::test]
async fn owners_references_and_exports_are_checked_and_a_field_of_another_version_only_on_a_new_object() {
    let world = World::start().await;
    let (network, linked) = (vnet("net", "rg"), link("link", "zone", "net"));
    let export = json!({"name": "out", "key": "id", "value": "self.status.id"});
    let older = subnet("a", "net", 1).with("/apiVersion", "network.azure.com/v1api20201101");
    let newer_field = older.with("/spec/defaultOutboundAccess", false);
    let cases = [
        ((&network).with("/spec/owner/armId", group_id("rg")), "spec.owner: needs either name or armId"),
        ((&network).with("/spec/owner", json!({})), "spec.owner: needs either name or armId"),
        (subnet("a", "", 1).with("/spec/owner", json!({"armId": group_id("rg")})), "can own this kind"),
        (
            (&linked).with("/spec/virtualNetwork/reference/armId", group_id("rg")),
            "spec.virtualNetwork.reference: needs",
        ),
        ((&linked).without("/spec/virtualNetwork/reference/kind"), "spec.virtualNetwork.reference: needs"),
        ((&network).with("/spec/operatorSpec/configMapExpressions", json!([export, export])), "the same name and key"),
        (newer_field.clone(), "spec.defaultOutboundAccess: is not a field of version v1api20201101"),
    ];
    assert_refused(&world, cases).await;
    for object in [network, linked, newer_field.annotated(VERSION, "v1api20240301")] {
        assert_eq!(refusal(&world, &object).await, None);
    }
}

#[tokio::test]
async fn an_object_that_was_stored_with_a_mistake_can_still_be_annotated_and_let_go() {
    let world =
        World::setup().private_cluster().without_operator().crds("network.azure.com/VirtualNetwork").start().await;
    let crds = world.zaffre(&["crds", "--crd-pattern=network.azure.com/VirtualNetwork"]).await.ok();
    world.kubectl_with_input(&["create", "-f-"], &crds).await.ok();
    let wrong = vnet("net", "rg").with("/spec/owner/armId", group_id("rg"));
    let held = (&wrong).with("/metadata/finalizers", json!(["example.com/held"]));
    world.eventually("the kind to be served", async || world.try_apply(&held).await.ok()).await;
    world.start_operator().await;
    assert!(refusal(&world, &(&wrong).with("/metadata/name", "other")).await.is_some());
    world.annotate(&wrong, "note", "a").await;
    world.delete(&wrong).await;
    world.patch(&wrong, json!({"metadata": {"finalizers": null}, "spec": {"tags": {"a": "b"}}})).await;
    world.wait_gone(&wrong).await;
}

#[tokio::test]
async fn clusters_machines_and_pools_are_checked() {
    let world = World::setup().clusters().start().await;
    let (cluster, machine) = (azure_cluster("oak"), azure_machine("node", "oak"));
    let pool = infrastructure("AzureManagedMachinePool", "pool", json!({"mode": "System", "sku": "Standard_D2s_v3"}));
    let cases = [
        ((&cluster).with("/metadata/name", "oak.tree"), "metadata.name: must be 2 to 44"),
        ((&cluster).with("/spec/networkSpec/apiServerLB/idleTimeoutInMinutes", 99), "must be from 4 to 30"),
        ((&cluster).with("/spec/networkSpec/privateDNSZoneName", "a.example"), "needs an apiServerLB of type Internal"),
        ((&machine).with("/spec/identity", "UserAssigned"), "spec.identity: UserAssigned needs"),
        (
            (&machine).with("/spec/dataDisks", json!([{"nameSuffix": "a", "diskSizeGB": 1}])),
            "spec.dataDisks: a disk's size",
        ),
        ((&pool).with("/spec/maxPods", 5), "spec.maxPods: must be from 10 to 250"),
        ((&pool).with("/spec/osType", "Windows"), "must be Linux"),
    ];
    assert_refused(&world, cases).await;
    for object in [cluster, machine, pool] {
        assert_eq!(refusal(&world, &object).await, None);
    }
}
