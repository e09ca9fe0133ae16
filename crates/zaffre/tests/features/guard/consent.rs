//! What zaffre has not made goes only with consent, and what others claim does not go at all.

use zaffre_model::names::setting::{DELETE_FOREIGN, DELETE_RELEASED_CHILDREN};

use super::*;

#[tokio::test]
async fn a_group_waits_while_it_holds_what_someone_made_by_hand() {
    let world = World::start().await;
    let [kept, taken] = ["kept", "taken"].map(group);
    world.apply_ready([&kept, &taken, &vnet("net", "kept")]).await;
    let [stays, goes] = ["kept", "taken"].map(|group| zone_by_hand(&world, group, "theirs"));
    world.delete(&kept).await;
    world.delete(&taken).await;
    let message = wait_held(&world, &kept, "DeletionNeedsConsent").await;
    assert!(message.contains("theirs.internal") && !message.contains("virtualNetworks"), "{message}");
    keep(&world, &kept, &message).await;
    world.wait_reason(&vnet("net", "kept"), "WaitingForOwner").await;
    assert_eq!(world.deletes(), NOTHING);

    follow(&world, &taken, &wait_held(&world, &taken, "DeletionNeedsConsent").await, DELETE_FOREIGN).await;
    world.wait_gone(&taken).await;
    assert!(world.exists(&stays) && !world.exists(&goes));
}

#[tokio::test]
async fn no_consent_lets_a_group_take_what_another_namespace_manages() {
    let world = World::setup().namespaces(2).start().await;
    let group = group("rg").annotated(DELETE_FOREIGN, "true").annotated(DELETE_RELEASED_CHILDREN, "true");
    let theirs = owned_by_id(zone("theirs", ""), &group_id("rg")).in_namespace(&world.namespaces[1]);
    world.apply_ready([&group]).await;
    world.apply_ready([&theirs]).await;
    world.delete(&group).await;
    let message = wait_held(&world, &group, "DeletionBlockedByChildren").await;
    assert!(message.contains("theirs (which is not being deleted). To go on, first delete those objects"), "{message}");
    assert_eq!(world.deletes(), NOTHING);

    world.remove(&theirs).await;
    world.wait_gone(&group).await;
    assert_eq!(world.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn what_was_adopted_and_holds_data_waits_for_consent() {
    let world = World::start().await;
    let [stays, goes] = ["kept", "taken"].map(|name| zone_by_hand(&world, "rg", name));
    let [kept, taken] = ["kept", "taken"].map(|name| zone(name, "rg"));
    world.apply_ready([&group("rg"), &kept, &taken]).await;
    world.delete(&kept).await;
    world.delete(&taken).await;
    keep(&world, &kept, &wait_held(&world, &kept, "DeletionNeedsConsent").await).await;
    world.wait_reason(&taken, "DeletionNeedsConsent").await;
    assert_eq!(world.deletes(), NOTHING);

    world.annotate(&world.namespace_object(), DELETE_FOREIGN, "adopted").await;
    world.wait_gone(&taken).await;
    assert!(world.exists(&stays) && !world.exists(&goes));
}

#[tokio::test]
async fn a_resource_that_another_object_reads_waits_and_that_object_learns_of_its_end() {
    let world = World::setup().namespaces(2).start().await;
    let zone = zone("shared", "rg");
    let reader = owned_by_id(&zone, &group_id("rg")).with_policy("skip").in_namespace(&world.namespaces[1]);
    world.apply_ready([&group("rg"), &zone]).await;
    world.apply_ready([&reader]).await;
    world.delete(&zone).await;
    let message = wait_held(&world, &zone, "DeletionBlockedByUse").await;
    assert_eq!(world.deletes(), NOTHING);

    follow(&world, &zone, &message, DELETE_RELEASED_CHILDREN).await;
    world.wait_gone(&zone).await;
    world.wait_reason(&reader, "AzureResourceNotFound").await;
}
