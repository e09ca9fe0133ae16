//! No slip aims an object at a resource that is not its own.

use zaffre_model::names::record::RESOURCE_ID;
use zaffre_model::names::setting::DELETION_PROTECTION;

use super::*;

#[tokio::test]
async fn an_object_that_never_worked_deletes_nothing() {
    let world = World::start().await;
    let theirs = zone_by_hand(&world, "analytics", "lake");
    let clashing = group("analytics").with("/spec/location", "westus2");
    world.apply(&clashing).await;
    world.wait_reason(&clashing, "InvalidResourceGroupLocation").await;
    world.remove(&clashing).await;
    assert_eq!(world.deletes(), NOTHING);
    assert!(world.exists(&theirs));
}

#[tokio::test]
async fn a_renamed_copy_of_an_export_stands_for_a_resource_of_its_own() {
    let world = World::start().await;
    world.apply_ready([&group("live")]).await;
    let export = world.get(&group("live")).await;
    // An export names the resource in Azure, as under ASO, so a copy has to drop that name too.
    let fields =
        ["/spec/azureName", "/status", "/metadata/uid", "/metadata/resourceVersion", "/metadata/managedFields"];
    let copy = fields.into_iter().fold(export, Edit::without).with("/metadata/name", "trial");
    world.annotate(&group("live"), RECONCILE_POLICY, "skip").await;
    world.kubectl_with_input(&["create", "-f", "-"], &copy.to_string()).await.ok();
    world.wait_ready(&copy).await;
    world.remove(&copy).await;
    assert_eq!(world.deletes(), [group_id("trial")]);
}

#[tokio::test]
async fn an_altered_id_deletes_nothing() {
    let world = World::start().await;
    let theirs = zone_by_hand(&world, "other", "zone");
    let zone = zone("zone", "rg");
    world.apply_ready([&group("rg"), &zone]).await;
    world.stop_operator().await;
    world.annotate(&zone, RESOURCE_ID, &theirs).await;
    world.delete(&zone).await;
    world.start_operator().await;
    let message = world.wait_reason(&zone, "InvalidSpec").await.message;
    assert!(message.contains("Nothing is deleted") && message.contains("Remove it"), "{message}");
    assert_eq!(world.deletes(), NOTHING);

    world.remove_annotation(&zone, RESOURCE_ID).await;
    world.wait_gone(&zone).await;
    assert_eq!(world.deletes(), [zone_id("rg", "zone")]);
}

#[tokio::test]
async fn a_misspelt_or_misplaced_policy_does_not_fall_to_the_one_that_deletes() {
    let world = World::start().await;
    let [misspelt, labelled] = ["misspelt", "labelled"].map(group);
    world.apply_ready([&misspelt, &labelled]).await;
    let slip = "serviceoperator.azure.com/reconcile_policy";
    world.annotate(&misspelt, slip, "detach-on-delete").await;
    world.patch(&labelled, json!({"metadata": {"labels": {DELETION_PROTECTION: "true"}}})).await;
    for (object, meant) in [(&misspelt, RECONCILE_POLICY), (&labelled, DELETION_PROTECTION)] {
        world.delete(object).await;
        assert!(world.wait_reason(object, "InvalidPolicy").await.message.contains(meant));
    }

    let corrected = json!({slip: null, RECONCILE_POLICY: "detach-on-delete"});
    world.patch(&misspelt, json!({"metadata": {"annotations": corrected}})).await;
    world.wait_gone(&misspelt).await;
    let moved = json!({"labels": {DELETION_PROTECTION: null}, "annotations": {DELETION_PROTECTION: "true"}});
    world.patch(&labelled, json!({"metadata": moved})).await;
    world.wait_reason(&labelled, "DeletionProtected").await;
    assert_eq!(world.deletes(), NOTHING);
}
