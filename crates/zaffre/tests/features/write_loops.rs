//! Writes that do not last, or do not take.

use zaffre_emulator::{Effect, Fault, OUTSIDER};

use crate::harness::*;

#[tokio::test]
async fn a_fight_over_a_field_backs_off_and_names_the_field_and_the_other_writer() {
    let world = World::setup().fast_resync().start().await;
    let group = group("rg").with("/spec/tags/team", "ours");
    world.apply_ready([&group]).await;
    let fight = async || {
        let theirs = json!({"tags": {"team": "theirs"}, "systemData": {"lastModifiedBy": OUTSIDER}});
        let ready = Condition::ready(&world.get(&group).await).unwrap();
        if ready.status == "True" {
            world.edit_in_azure(&group, theirs).await;
        }
        Some(ready).filter(|ready| ready.reason == "DriftConflict")
    };
    let conflict = world.eventually("the operator to back off", fight).await.message;
    assert!(conflict.contains("tags.team") && conflict.contains(OUTSIDER), "{conflict}");

    world.wait_ready(&group).await;
    assert_eq!(world.in_azure(&group).await["tags"]["team"], "ours");
}

#[tokio::test]
async fn an_edit_that_azure_ignores_is_not_ready() {
    let world = World::start().await;
    let group = group("rg").with("/spec/tags/team", "a");
    world.apply_ready([&group]).await;
    world.cloud().inject(Fault::new("PUT", "", Effect::Raw { status: 200, body: "{}".to_owned() }));

    world.apply(&(&group).with("/spec/tags/team", "b")).await;
    let ready = world.wait_reason(&group, "EditNotApplied").await;
    assert!(ready.message.contains("tags.team"), "{ready:?}");
}

#[tokio::test]
async fn a_respelling_is_named_and_not_written_for_ever() {
    let world = World::setup().fast_resync().start().await;
    let group = group("rg").with("/spec/tags/wait", "PT60S");
    world.cloud().put(&group_id("rg"), json!({"location": "westeurope", "tags": {"wait": "PT1M"}})).unwrap();
    world.cloud().inject(Fault::new("PUT", "", Effect::Raw { status: 200, body: "{}".to_owned() }));

    world.apply(&group).await;
    let ready = Condition::ready(&world.wait_ready(&group).await).unwrap();
    assert!(ready.message.contains("tags.wait"), "{ready:?}");
    assert_eq!(world.writes_since(Mark::START).len(), 2);
    let mark = world.mark();
    world.restart_operator().await;
    world.assert_no_write(mark, [&group]).await;
}
