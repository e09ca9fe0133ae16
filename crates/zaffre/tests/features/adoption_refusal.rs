//! `zaffre.dev/adoption: refuse`.

use zaffre_model::names::setting::ADOPTION;

use crate::harness::*;

#[tokio::test]
async fn what_zaffre_did_not_create_is_neither_written_nor_deleted_until_allowed() {
    let world = World::setup().setting("ZAFFRE_DEFAULT_ADOPTION", "refuse").start().await;
    world.cloud().put(&group_id("theirs"), json!({"location": "westeurope"})).unwrap();
    let (ours, theirs) = (group("ours"), group("theirs").with("/spec/tags/team", "a"));
    world.apply_ready([&ours]).await;
    world.restart_operator().await;
    world.apply_ready([&ours.with("/spec/tags/team", "a")]).await;

    let mark = world.mark();
    world.apply(&theirs).await;
    assert!(world.wait_reason(&theirs, "AdoptionRefused").await.message.contains(ADOPTION));
    world.remove(&theirs).await;
    assert_eq!(world.writes_since(mark), NOTHING);

    world.apply(&theirs).await;
    world.wait_reason(&theirs, "AdoptionRefused").await;
    world.annotate(&theirs, ADOPTION, "allow").await;
    world.wait_ready(&theirs).await;
    assert_eq!(world.in_azure(&theirs).await["tags"]["team"], "a");
}

#[tokio::test]
async fn a_setting_that_came_with_a_parent_of_ours_is_no_adoption() {
    let world =
        World::setup().more_crds("storage.azure.com/StorageAccount;storage.azure.com/StorageAccountsBlobService");
    let world = world.start().await;
    world.annotate(&world.namespace_object(), "zaffre.dev/adoption", "refuse").await;
    let objects = yaml(
        "{apiVersion: storage.azure.com/v1api20230101, kind: StorageAccount, metadata: {name: pantry},
          spec: {owner: {name: rg}, location: westeurope, kind: StorageV2, sku: {name: Standard_LRS}}}
---
{apiVersion: storage.azure.com/v1api20230101, kind: StorageAccountsBlobService, metadata: {name: blobs},
          spec: {owner: {name: pantry}, isVersioningEnabled: true}}",
    );
    world.apply_ready([&group("rg"), &objects[0], &objects[1]]).await;
    assert_eq!(world.in_azure(&objects[1]).await["properties"]["isVersioningEnabled"], true);
}
