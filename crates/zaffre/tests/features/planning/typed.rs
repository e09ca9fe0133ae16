//! Types that have no kind of ASO's, in files.

use super::Azure;
use crate::harness::*;

fn relay(body: Value) -> Value {
    let spec = json!({"type": "Microsoft.Relay/namespaces", "apiVersion": "2026-01-01", "owner": {"name": "rg"}});
    json!({"apiVersion": "zaffre.dev/v1", "kind": "ArmResource", "metadata": {"name": "teal-relay"}})
        .with("/spec", spec.with("/body", body))
}

#[tokio::test]
async fn a_slip_in_the_body_of_an_arm_resource_is_refused_unless_the_check_is_turned_off() {
    let (azure, slip) = (Azure::start().await, relay(json!({"location": "westeurope", "tagz": {}})));
    azure.run(&["validate"], &[&group("rg"), &slip]).await.ending_with(1).saying("did you mean tags?");
    assert_eq!(azure.run(&["apply", "--yes"], &[&group("rg"), &slip]).await.ending_with(1).writes, NOTHING);
    azure.run(&["validate"], &[&group("rg"), &slip.with("/spec/checkBody", false)]).await.ending_with(0);
}

#[tokio::test]
async fn a_typed_kind_and_an_arm_resource_ask_for_the_same() {
    let (azure, body) = (Azure::start().await, json!({"location": "westeurope", "sku": {"name": "Standard"}}));
    azure.apply(&[&group("rg"), &relay(body.clone())]).await;
    let typed = json!({"apiVersion": "microsoft.relay.zaffre.dev/v20260101", "kind": "Namespace"})
        .with("/metadata/name", "teal-relay")
        .with("/spec", body.with("/owner/name", "rg"));
    azure.plan(&[], &[&group("rg"), &typed]).await.ending_with(0);
    azure.plan(&[], &[&group("rg"), &typed.with("/spec/tags/team", "a")]).await.ending_with(2).saying("tags.team");
}
