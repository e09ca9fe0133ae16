//! The status of an AzureMachinePoolMachine.

use std::collections::{HashMap, HashSet};

use zaffre_object::condition::Ready;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Node;
use serde_json::{Map, Value, json};
use zaffre_capi::pool::Seen;
use zaffre_capi::{Condition, Memories};
use zaffre_model::{ArmId, Pace, Problem, Reason};

use zaffre_object::member_policy;

use super::Nodes;
use crate::pass::cluster_api::status::{self, News};

pub(super) fn ready_among(nodes: &HashMap<ArmId, Node>) -> HashSet<ArmId> {
    let is_ready = |node: &Node| {
        let mut conditions = node.status.iter().flat_map(|status| status.conditions.iter().flatten());
        conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
    };
    nodes.iter().filter(|(_, node)| is_ready(node)).map(|(id, _)| id.clone()).collect()
}

fn node_of<'a>(instance: &Seen, nodes: Option<&'a Nodes>) -> Option<&'a Node> {
    nodes?.as_ref()?.get(&instance.id)
}

/// What both a member and its pool show of an instance.
fn facts(member: &Value, instance: &Seen, nodes: Option<&Nodes>) -> Map<String, Value> {
    let info = node_of(instance, nodes).and_then(|node| node.status.as_ref()?.node_info.as_ref());
    let version = info.map(|info| info.kubelet_version.as_str()).or(member["status"]["version"].as_str());
    let mut fields = Map::from_iter([
        ("instanceName".to_owned(), json!(instance.computer_name)),
        ("provisioningState".to_owned(), json!(instance.state)),
        ("latestModelApplied".to_owned(), json!(!instance.is_outdated)),
    ]);
    fields.extend(version.map(|version| ("version".to_owned(), json!(version))));
    fields
}

/// An item of the pool's `status.instances`. `member` is null until there is one.
pub(super) fn entry(member: &Value, instance: &Seen, nodes: Option<&Nodes>) -> Value {
    let mut entry = Value::from(facts(member, instance, nodes));
    (entry["providerID"], entry["instanceID"]) = (json!(instance.provider_id), json!(instance.id.name()));
    entry
}

/// What is stored of its Node stays while `nodes` cannot be read.
pub(super) fn next(member: &Value, instance: &Seen, nodes: Option<&Nodes>, now: Timestamp) -> Value {
    let (mut fields, known) = (facts(member, instance, nodes), nodes.and_then(Option::as_ref));
    if let Some(node) = node_of(instance, nodes) {
        let (name, uid) = (&node.metadata.name, &node.metadata.uid);
        fields.insert("nodeRef".to_owned(), json!({ "apiVersion": "v1", "kind": "Node", "name": name, "uid": uid }));
    }
    let has_joined = fields.contains_key("nodeRef") || member["status"]["nodeRef"].is_object();
    let problem = (!instance.is_available).then(|| match instance.state.as_str() {
        "Failed" => Problem::warning(Reason::VMProvisionFailed, "Azure shows the instance as failed", Pace::Normal),
        _ if has_joined => Problem::warning(Reason::NodeConditionsFailed, "The Node is not ready", Pace::Normal),
        state => Problem::info(Reason::NodeProvisioning, format!("Waiting for a Node; the instance is {state}")),
    });
    let mistake = member_policy::own(member).err();
    let ready = mistake.as_ref().or(problem.as_ref()).map_or_else(Ready::plain, Ready::not);
    let conditions =
        Vec::from_iter((known.is_some() || has_joined).then_some(Condition { kind: "NodeHealthy", problem }));
    let is_provisioned = instance.is_available;
    let news =
        News { ready: Some(&ready), conditions: &conditions, fields: Some(&fields), is_provisioned, is_paused: false };
    let mut status = status::next(member, &member["status"], &news, &Memories::new(), now);
    // As in CAPZ, and unlike a machine's, it follows the Node.
    status["ready"] = instance.is_available.into();
    status
}
