//! What a deletion may take. Each test that meets a message's advice follows it.
//!
//! Private DNS zones stand for all that is not replaceable, since the garbage collector knows their kind from the start.

mod absence;
mod consent;
mod delays;
mod identity;
mod ordinary;
mod owners;
mod sharing;

use zaffre_model::names::setting::RECONCILE_POLICY;

use crate::harness::*;

fn zone_id(group: &str, name: &str) -> String {
    format!("{}/providers/Microsoft.Network/privateDnsZones/{name}.internal", group_id(group))
}

/// Makes a zone, and its group if need be, as someone in the portal would.
fn zone_by_hand(world: &World, group: &str, name: &str) -> String {
    if !world.exists(&group_id(group)) {
        world.cloud().put(&group_id(group), json!({"location": "westeurope"})).unwrap();
    }
    world.cloud().put(&zone_id(group, name), json!({"location": "global"})).unwrap();
    zone_id(group, name)
}

fn owned_by_id(object: impl Edit, owner: &str) -> Value {
    object.with("/spec/owner", json!({"armId": owner}))
}

/// Waits for a wait that is loud: a reason, a Warning event and a metric. Gives its message.
async fn wait_held(world: &World, object: &Value, reason: &str) -> String {
    let message = world.wait_reason(object, reason).await.message;
    let is_warned = async || {
        let events = world.events(object).await;
        let mut warnings = events.iter().filter(|event| event.kind == "Warning");
        warnings.any(|event| event.reason == reason || event.message.contains(reason)).then_some(())
    };
    world.eventually("a Warning event", is_warned).await;
    let label = format!("reason=\"{reason}\"");
    world
        .eventually("the metric", async || (world.metric("zaffre_objects", &[&label]).await >= 1.0).then_some(()))
        .await;
    message
}

/// Sets the annotation that a message names with its value.
async fn follow(world: &World, object: &Value, message: &str, name: &str) {
    let (_, rest) = message.split_once(&format!("{name}=")).unwrap_or_else(|| panic!("no {name} in: {message}"));
    world.annotate(object, name, rest.split([' ', ';', ',']).next().unwrap()).await;
}

/// Follows the advice for keeping the resource, and waits until the object has gone.
async fn keep(world: &World, object: &Value, message: &str) {
    follow(world, object, message, RECONCILE_POLICY).await;
    world.wait_gone(object).await;
}
