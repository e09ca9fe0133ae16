//! What an object tells of its resource: status, printer columns and events.

use zaffre_emulator::{Effect, Fault};
use zaffre_model::names::record::{OPERATOR_NAMESPACE, RESOURCE_ID};

use crate::harness::*;

#[tokio::test]
async fn status_is_filled_from_azure_and_follows_it() {
    let world = World::setup().fast_resync().start().await;
    let network = vnet("net", "rg");
    world.apply_all([&group("rg"), &network]).await;
    let (ready, live) = (world.wait_ready(&network).await, world.in_azure(&network).await);
    let status = &ready["status"];
    assert_eq!(status["id"], ready["metadata"]["annotations"][RESOURCE_ID]);
    assert_eq!(status["resourceGuid"].as_str().unwrap(), live["properties"]["resourceGuid"]);
    assert_eq!((&status["provisioningState"], &status["name"]), (&json!("Succeeded"), &json!("net")));
    assert_eq!(status["addressSpace"], network["spec"]["addressSpace"]);

    let table = world.kubectl(&["get", "virtualnetworks.network.azure.com"]).await;
    let words: Vec<_> = table.split_whitespace().collect();
    assert_eq!(words, ["NAME", "READY", "SEVERITY", "REASON", "MESSAGE", "net", "True", "Succeeded"]);

    world.cloud().patch(status["id"].as_str().unwrap(), json!({"tags": {"cost": "7"}})).unwrap();
    world.wait_for(&network, "the new tag", |now| now["status"]["tags"]["cost"] == "7").await;
}

#[tokio::test]
async fn a_new_or_edited_object_never_looks_done_before_azure_is() {
    let world = World::start().await;
    world.apply_ready([&group("rg")]).await;
    let network = vnet("net", "rg");
    let history = world.history(&network).await;
    // The write that adds the finalizer also fills in azureName, which counts as a generation.
    for (generation, team) in [(2, "first"), (3, "second")] {
        let mark = world.mark();
        world.cloud().inject(Fault::new("PUT", "/net", Effect::HoldOperation));
        world.apply(&(&network).with("/spec/tags/team", team)).await;
        world.wait_request(mark, "PUT", "/net").await;
        // A new object's first condition may be held back for a moment. That of an edit never is.
        if team == "first" {
            world.wait_reason(&network, "Reconciling").await;
        }
        let working = Condition::ready(&world.get(&network).await).unwrap();
        assert_eq!([working.status, working.severity, working.reason], ["False", "Info", "Reconciling"]);
        world.cloud().clear_faults();
        assert_eq!(world.wait_ready(&network).await["status"]["observedGeneration"], generation);
    }

    let states = history.states().await;
    assert_eq!(states[0]["status"]["observedGeneration"], -1);
    for state in states.iter().filter(|state| state["status"]["observedGeneration"] == state["metadata"]["generation"])
    {
        let is_ready = Condition::ready(state).unwrap().status == "True";
        assert!(!is_ready || state["status"]["tags"] == state["spec"]["tags"], "{state}");
    }
}

#[tokio::test]
async fn each_write_has_one_event_and_a_deletion_shows_while_it_runs() {
    let world = World::start().await;
    let group = group("rg");
    world.apply_ready([&group]).await;
    world.apply_ready([&(&group).with("/spec/tags/team", "a")]).await;
    world.cloud().inject(Fault::new("DELETE", "", Effect::HoldOperation));
    world.delete(&group).await;
    assert_eq!(world.wait_reason(&group, "Deleting").await.severity, "Info");
    world.wait_event(&group, "MonitorDelete").await;
    world.cloud().clear_faults();
    world.wait_gone(&group).await;

    let events = world.events(&group).await;
    let reasons: Vec<_> = events.iter().map(|event| event.reason.as_str()).collect();
    assert_eq!(reasons, ["BeginCreateOrUpdate", "BeginCreateOrUpdate", "BeginDelete", "MonitorDelete"]);
    assert!(events[1].message.contains("tags"), "{events:?}");
}

#[tokio::test]
async fn an_object_of_another_operator_is_left_alone_with_an_event() {
    let world = World::start().await;
    let group = group("rg").annotated(OPERATOR_NAMESPACE, "elsewhere");
    let applied = world.apply(&group).await;
    let event = world.wait_event(&group, "Overlap").await;
    assert!(event.kind == "Warning" && event.message.contains("elsewhere"), "{event:?}");
    assert_eq!(world.get(&group).await["metadata"], applied["metadata"]);
    assert_eq!(world.requests_since(Mark::START).len(), 0);

    world.remove_annotation(&group, OPERATOR_NAMESPACE).await;
    assert_eq!(world.wait_ready(&group).await["metadata"]["annotations"][OPERATOR_NAMESPACE], world.namespace);
}
