//! A group of ASO's, which is known by its object id alone.

use zaffre_model::names::{FINALIZER, record};

use super::old::{ASO_NAMESPACE, aso_crd, set_status};
use super::{CLIENT_ID, settings};
use crate::harness::*;

#[tokio::test]
async fn a_group_is_taken_over_with_no_write() {
    let world = World::setup().crds("entra.azure.com/*").private_cluster().without_operator().start().await;
    let spec = json!({"displayName": "admins", "mailNickname": "admins", "membershipType": "assigned"});
    let body = spec.clone().without("/membershipType").with("/mailEnabled", false).with("/securityEnabled", true);
    let [theirs, own] = [(); 2].map(|()| world.cloud().ask_graph("POST", "/groups", &body).unwrap());
    let id = own["id"].as_str().unwrap();

    world.apply(&aso_crd("entra.azure.com", "SecurityGroup", "securitygroups", &["v1"])).await;
    world.kubectl(&["wait", "--for=condition=Established", "crd", "--all"]).await;
    world.objects.ensure_namespace(ASO_NAMESPACE).await.unwrap();
    world.apply(&settings(CLIENT_ID, ("AZURE_CLIENT_SECRET", zaffre_emulator::CLIENT_SECRET))).await;
    let metadata = json!({"name": "admins", "finalizers": [FINALIZER], "annotations": {record::RESOURCE_ID: id}});
    let group =
        json!({"apiVersion": "entra.azure.com/v1", "kind": "SecurityGroup", "metadata": metadata, "spec": spec});
    world.apply(&group).await;
    let ready = json!({
        "type": "Ready", "status": "True", "reason": "Succeeded", "observedGeneration": 1,
        "lastTransitionTime": "2026-01-01T00:00:00Z",
    });
    set_status(&world, &group, json!({"entraID": id, "groupEmailAddress": "admins", "conditions": [ready]})).await;

    let (folder, mark) = (tempfile::tempdir().unwrap(), world.mark());
    let report = world.zaffre(&["migrate", "--yes", "--backup", folder.path().to_str().unwrap()]).await.ok();
    assert!(report.contains("1 with the memory of a write"), "{report}");
    world.start_operator().await;
    let is_claimed = |now: &Value| now["metadata"]["annotations"][record::OPERATOR_NAMESPACE] == world.namespace;
    world.wait_for(&group, "a pass", is_claimed).await;
    world.check_now(&group).await;
    let now = world.wait_ready(&group).await;
    assert_eq!([&now["status"]["entraID"], &now["metadata"]["annotations"][record::RESOURCE_ID]], [id, id]);
    assert_eq!((&now["spec"], world.writes_since(mark)), (&spec, vec![]));

    // ASO would have deleted it, so that needs no consent.
    world.remove(&group).await;
    assert_eq!(world.cloud().ask_graph("GET", "/groups", &Value::Null).unwrap()["value"], json!([theirs]));
}
