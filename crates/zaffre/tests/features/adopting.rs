//! Taking on a resource that exists already.

use crate::harness::*;

fn zone_id() -> String {
    format!("{}/providers/Microsoft.Network/privateDnsZones/shared.internal", group_id("rg"))
}

async fn world_with_a_zone() -> World {
    let world = World::setup().fast_resync().start().await;
    world.cloud().put(&group_id("rg"), json!({"location": "westeurope"})).unwrap();
    world.cloud().put(&zone_id(), json!({"location": "global", "tags": {"team": "a"}})).unwrap();
    world
}

#[tokio::test]
async fn a_matching_zone_gets_no_write_until_it_really_changes() {
    let world = world_with_a_zone().await;
    let (group, zone) = (group("rg"), zone("shared", "rg").with("/spec/tags/team", "a"));
    world.apply_ready([&group, &zone]).await;
    world.wait_reads([zone_id()], 2).await;
    world.restart_operator().await;
    world.wait_reads([zone_id()], 2).await;
    assert_eq!(world.writes_since(Mark::START), NOTHING);

    world.apply_ready([&(&zone).with("/spec/tags/team", "b")]).await;
    world.wait_reads([zone_id()], 2).await;
    assert_eq!(world.writes_since(Mark::START), [format!("PUT {}", zone_id())]);
    assert_eq!(world.in_azure(&zone).await["tags"], json!({"team": "b"}));
}

#[tokio::test]
async fn a_zone_that_differs_gets_one_write_and_goes_with_its_object_on_consent() {
    let world = world_with_a_zone().await;
    let zone = zone("shared", "rg").with("/spec/tags/team", "b");
    world.apply_ready([&group("rg"), &zone]).await;
    world.wait_reads([zone_id()], 2).await;
    assert_eq!(world.writes_since(Mark::START), [format!("PUT {}", zone_id())]);

    world.delete(&zone).await;
    world.wait_reason(&zone, "DeletionNeedsConsent").await;
    world.annotate(&zone, "zaffre.dev/delete-foreign", "true").await;
    world.wait_gone(&zone).await;
    assert_eq!(world.cloud().ids(), [group_id("rg")]);
}
