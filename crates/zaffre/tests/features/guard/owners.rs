//! An owner that lets its resource stay takes nothing with it.

use zaffre_model::names::setting::DELETION_PROTECTION;

use super::*;

#[tokio::test]
async fn the_advice_for_keeping_a_protected_group_keeps_its_contents() {
    let world = World::start().await;
    for cascade in ["background", "foreground"] {
        let group = group(cascade).annotated(DELETION_PROTECTION, "true");
        let (zone, record) = (zone(cascade, cascade), record(cascade, cascade, "10.0.0.4"));
        world.apply_ready([&group, &zone, &record]).await;
        world.kubectl(&["delete", "resourcegroup", cascade, "--wait=false", &format!("--cascade={cascade}")]).await;
        let message = wait_held(&world, &group, "DeletionProtected").await;
        follow(&world, &group, &message, RECONCILE_POLICY).await;
        follow(&world, &group, &message, DELETION_PROTECTION).await;
        world.wait_gone(&group).await;
        let has_settled = async || {
            let ready = world.find(&zone).await.map(|now| Condition::ready(&now));
            ready.is_none_or(|ready| ready.is_some_and(|ready| ready.reason == "WaitingForOwner")).then_some(())
        };
        world.eventually("the zone's object to go or to wait for an owner", has_settled).await;
    }
    world.stop_operator().await;
    assert_eq!(world.deletes(), NOTHING);
}

#[tokio::test]
async fn the_objects_of_an_owner_that_keeps_its_resource_stay_and_can_still_be_deleted() {
    let world = World::start().await;
    for (policy, cascade) in [("skip", "foreground"), ("detach-on-delete", "background")] {
        let (group, zone, mark) = (group("rg"), zone("zone", "rg"), world.mark());
        world.apply_ready([&group, &zone]).await;
        world.annotate(&group, RECONCILE_POLICY, policy).await;
        world.wait_for(&zone, "to be cut loose", |now| now["metadata"].get("ownerReferences").is_none()).await;
        world.kubectl(&["delete", "resourcegroup", "rg", &format!("--cascade={cascade}")]).await;
        world.wait_reason(&zone, "WaitingForOwner").await;
        assert!(world.writes_since(mark).iter().all(|write| write.starts_with("PUT")));

        world.remove(&zone).await;
        assert_eq!(world.cloud().ids(), [group_id("rg")]);
    }
}

#[tokio::test]
async fn a_child_with_an_object_of_its_own_survives_leaving_its_parents_list() {
    let world = World::setup().more_crds("zaffre.dev/*").setting("ZAFFRE_ARM_RESOURCE_TYPES", "*").start().await;
    let listed =
        |name: &str, number: u8| json!({"name": name, "properties": {"addressPrefix": format!("10.0.{number}.0/24")}});
    let network = |subnets: Value| {
        let properties = json!({"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}, "subnets": subnets});
        let spec = json!({
            "type": "Microsoft.Network/virtualNetworks",
            "apiVersion": "2024-03-01",
            "owner": {"name": "rg"},
            "body": {"location": "westeurope", "properties": properties},
        });
        json!({"apiVersion": "zaffre.dev/v1", "kind": "ArmResource", "metadata": {"name": "net"}, "spec": spec})
    };
    let all = network(json!([listed("stays", 0), listed("own", 1), listed("dropped", 2)]));
    world.apply_ready([&group("rg"), &all]).await;
    let id = world.id(&all).await;
    world.apply_ready([&owned_by_id(subnet("own", "", 1), &id)]).await;

    world.apply_ready([&network(json!([listed("stays", 0)]))]).await;
    let exists = ["stays", "own", "dropped"].map(|name| world.exists(&format!("{id}/subnets/{name}")));
    assert_eq!(exists, [true, true, false]);
}

#[tokio::test]
async fn a_rescue_also_keeps_what_was_deleted_by_name_and_has_no_owner_reference() {
    let world = World::setup().namespaces(2).start().await;
    let (group, zone) = (group("rg").annotated(DELETION_PROTECTION, "true"), zone("zone", "rg"));
    let twin = super::group("rg").in_namespace(&world.namespaces[1]);
    world.apply_ready([&group, &twin, &zone]).await;
    world.wait_for(&zone, "to be cut loose", |now| now["metadata"].get("ownerReferences").is_none()).await;
    world.delete(&group).await;
    let message = world.wait_reason(&group, "DeletionProtected").await.message;
    for (object, reason) in [(&zone, "DeletionProtected"), (&twin, "DeletionBlockedByChildren")] {
        world.delete(object).await;
        world
            .wait_condition(object, reason, |ready| ready.reason.starts_with("DeletionB") || ready.reason == reason)
            .await;
    }
    follow(&world, &group, &message, RECONCILE_POLICY).await;
    follow(&world, &group, &message, DELETION_PROTECTION).await;
    for object in [&group, &twin, &zone] {
        world.wait_gone(object).await;
    }
    assert_eq!(world.deletes(), NOTHING);
}

#[tokio::test]
async fn what_is_further_down_and_has_no_reference_learns_that_its_resource_has_gone() {
    let world = World::start().await;
    let group = group("rg").annotated("zaffre.dev/delete-released-children", "true");
    let subnet = subnet("apps", "net", 1);
    world.apply_ready([&group, &vnet("net", "rg").with_policy("detach-on-delete"), &subnet]).await;
    world.remove(&group).await;
    world.wait_condition(&subnet, "its end", |ready| ready.status == "False").await;
}
