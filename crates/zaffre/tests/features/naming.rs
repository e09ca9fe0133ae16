//! `spec.azureName` is filled in, as ASO's webhook does.

use zaffre_emulator::{Effect, Fault, Refusal};

use crate::harness::*;

#[tokio::test]
async fn every_ready_state_shows_the_name_and_applying_again_keeps_it() {
    let world = World::start().await;
    let (books, history) = (group("books"), world.history(&group("books")).await);
    world.apply_ready([&books]).await;
    let is_ready = |state: &&Value| Condition::of(state, "Ready").is_some_and(|ready| ready.status == "True");
    assert!(history.states().await.iter().filter(is_ready).all(|state| state["spec"]["azureName"] == "books"));

    let (mark, settled) = (world.mark(), world.get(&books).await);
    assert_eq!(world.apply(&books).await, settled);
    world.apply_ready([&books.with("/spec/azureName", "books")]).await;
    assert_eq!(world.writes_since(mark), NOTHING);
}

#[tokio::test]
async fn a_default_name_that_azure_refuses_can_be_replaced_with_no_conflict() {
    let world = World::start().await;
    world.cloud().inject(Fault::new("PUT", "taken", Effect::Refuse(Refusal::new(400, "InvalidResourceName", "No."))));
    world.apply(&group("taken")).await;
    world.wait_reason(&group("taken"), "InvalidResourceName").await;
    let corrected = group("taken").with("/spec/azureName", "free");
    world.kubectl_apply(&["--server-side", "--field-manager=test"], [&corrected]).await;
    world.wait_ready(&corrected).await;
    assert_eq!(world.cloud().ids(), [group_id("free")]);
}
