//! The two optional brakes: `deletion-delay`, and the limit on deletions.

use zaffre_model::names::setting::DELETION_DELAY;

use super::*;

#[tokio::test]
async fn a_delay_leaves_time_to_keep_what_is_not_replaceable() {
    let world = World::setup().setting("ZAFFRE_DEFAULT_DELETION_DELAY", "1h").start().await;
    let [kept, hurried] = ["kept", "hurried"].map(|name| zone(name, "rg"));
    let (brief, network) = (zone("brief", "rg").annotated(DELETION_DELAY, "3s"), vnet("net", "rg"));
    world.apply_ready([&group("rg"), &kept, &hurried, &brief, &network]).await;
    for object in [&kept, &hurried, &brief, &network] {
        world.delete(object).await;
    }
    world.wait_gone(&network).await;
    world.wait_gone(&brief).await;
    keep(&world, &kept, &wait_held(&world, &kept, "DeletionDelayed").await).await;
    assert!(world.wait_reason(&hurried, "DeletionDelayed").await.message.contains("set that annotation to off"));
    assert_eq!(world.deletes().len(), 2);

    world.annotate(&hurried, DELETION_DELAY, "off").await;
    world.wait_gone(&hurried).await;
    assert!(world.exists(&zone_id("rg", "kept")) && !world.exists(&zone_id("rg", "hurried")));
}

#[tokio::test]
async fn passing_the_limit_freezes_that_namespace_until_it_is_thawed() {
    let world = World::setup().namespaces(2).setting("ZAFFRE_DELETION_LIMIT", "2").start().await;
    let zones = ["one", "two", "three", "four"].map(|name| zone(name, "rg"));
    world.apply_ready(zones.iter().chain([&group("rg")])).await;
    for zone in &zones[..2] {
        world.remove(zone).await;
    }
    for zone in &zones[2..] {
        world.delete(zone).await;
        assert!(world.wait_reason(zone, "Frozen").await.message.contains("ZAFFRE_DELETION_LIMIT"));
    }
    world.apply_ready([&group("elsewhere").in_namespace(&world.namespaces[1])]).await;
    world.annotate(&zones[3], RECONCILE_POLICY, "detach-on-delete").await;
    world.wait_gone(&zones[3]).await;
    assert_eq!(world.deletes().len(), 2);

    world.zaffre(&["thaw", "-n", &world.namespace, "--operator-namespace", &world.namespace]).await.ok();
    world.wait_gone(&zones[2]).await;
    assert!(!world.exists(&zone_id("rg", "three")) && world.exists(&zone_id("rg", "four")));
}

#[tokio::test]
async fn a_group_does_not_take_what_a_frozen_namespace_is_deleting() {
    let world = World::setup().namespaces(2).start().await;
    let theirs = owned_by_id(zone("theirs", ""), &group_id("rg")).in_namespace(&world.namespaces[1]);
    world.apply_ready([&group("rg")]).await;
    world.apply_ready([&theirs]).await;
    let lever = async |command| {
        world.zaffre(&[command, "-n", &world.namespaces[1], "--operator-namespace", &world.namespace]).await.ok()
    };
    let changes = || world.log().matches("the freeze changed").count();
    let before = changes();
    lever("freeze").await;
    world.eventually("the operator to see the freeze", async || (changes() > before).then_some(())).await;
    world.delete(&theirs).await;
    world.wait_reason(&theirs, "Frozen").await;
    world.delete(&group("rg")).await;
    assert!(world.wait_reason(&group("rg"), "DeletionBlockedByChildren").await.message.contains("frozen"));
    assert_eq!(world.deletes(), NOTHING);
    lever("thaw").await;
    world.wait_gone(&group("rg")).await;
}
