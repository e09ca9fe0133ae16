//! A parent's deletion spares children that are detached or skipped.

use zaffre_model::names::setting::{DELETE_RELEASED_CHILDREN, RECONCILE_POLICY};

use crate::harness::*;

const BLOCKED: &str = "DeletionBlockedByChildren";

#[tokio::test]
async fn a_detached_child_holds_up_its_ancestors_in_any_order_until_that_is_waived() {
    let world = World::start().await;
    let group = group("rg");
    let [early, late] =
        [("early", 1), ("late", 2)].map(|(name, n)| subnet(name, "net", n).with_policy("detach-on-delete"));
    world.apply_ready([&group, &vnet("net", "rg"), &early, &late]).await;
    world.remove(&early).await;
    world.restart_operator().await;

    world.delete(&group).await;
    let blocked = world.wait_reason(&group, BLOCKED).await.message;
    assert!(blocked.contains("/subnets/early") && blocked.contains("late (which is to be detached)"), "{blocked}");
    world.remove(&late).await;
    world.wait_condition(&group, "the note of late", |ready| ready.message.contains("/subnets/late")).await;
    assert_eq!(world.deletes(), NOTHING);

    world.annotate(&group, DELETE_RELEASED_CHILDREN, "true").await;
    world.wait_gone(&group).await;
    assert_eq!(world.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn a_child_that_is_gone_from_azure_or_managed_again_holds_up_nothing() {
    let world = World::start().await;
    let (group, skipped, again) = (group("rg"), zone("skipped", "rg"), vnet("again", "rg"));
    world.apply_ready([&group, &skipped, &(&again).with_policy("detach-on-delete")]).await;
    world.remove(&again).await;
    world.apply_ready([&again]).await;

    world.annotate(&skipped, RECONCILE_POLICY, "skip").await;
    world.delete(&group).await;
    let blocked = world.wait_reason(&group, BLOCKED).await.message;
    assert!(blocked.contains("skipped (which is skipped)") && !blocked.contains("again"), "{blocked}");

    let id = world.id(&skipped).await;
    world.cloud().delete(&id).unwrap();
    world.wait_gone(&group).await;
    assert_eq!(world.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn releasing_many_children_takes_few_writes_to_their_parent() {
    let world = World::start().await;
    let zone = zone("zone", "rg");
    let records: Vec<_> = (0..60)
        .map(|number| record(&format!("host{number}"), "zone", "10.0.0.4").with_policy("detach-on-delete"))
        .collect();
    world.apply_ready([&group("rg"), &zone].into_iter().chain(&records)).await;
    let history = world.history(&zone).await;
    futures::future::join_all(records.iter().map(|record| world.remove(record))).await;

    let mut notes: Vec<_> =
        history.states().await.iter().map(|state| state["metadata"]["annotations"].clone()).collect();
    notes.dedup();
    assert!(notes.len() <= 5, "{} versions of the note", notes.len());
    world.delete(&zone).await;
    assert!(world.wait_reason(&zone, BLOCKED).await.message.contains("host"));
    assert_eq!(world.deletes(), NOTHING);
}
