//! What holds each object up, and where those chains end.

use std::collections::BTreeSet;

use serde_json::Value;
use zaffre_capi::contract;
use zaffre_model::Reason;
use zaffre_object::Meta;

use super::graph::{Graph, Id, Nature, Node};
use super::state::Health;

const CONTROL_PLANE: &str = "cluster.x-k8s.io/control-plane";

/// Where chains end: at one node that waits for nothing, or at some that wait only for each other.
pub(super) type Cause = BTreeSet<Id>;

pub(super) struct Blame {
    /// For each node, those that it waits for directly.
    pub blockers: Vec<Vec<Id>>,
    /// For each node, the ends of its chains. None for one that is well.
    pub causes: Vec<BTreeSet<Cause>>,
}

impl Blame {
    pub fn of(graph: &Graph) -> Self {
        let blockers: Vec<_> = (0..graph.nodes.len()).map(|id| blockers(graph, id)).collect();
        let reach: Vec<_> = (0..blockers.len()).map(|id| reachable(id, |id| &blockers[id])).collect();
        let is_end: Vec<_> =
            reach.iter().enumerate().map(|(id, ahead)| ahead.iter().all(|next| reach[*next].contains(&id))).collect();
        let causes_of = |(node, ahead): (&Node, &BTreeSet<Id>)| {
            ahead.iter().filter(|id| node.state.is_unwell() && is_end[**id]).map(|id| reach[*id].clone()).collect()
        };
        Self { causes: graph.nodes.iter().zip(&reach).map(causes_of).collect(), blockers }
    }

    pub fn is_a_cause(&self, id: Id) -> bool {
        self.causes[id].iter().any(|cause| cause.contains(&id))
    }

    /// The node's own health, unless the fault lies with another or in a cycle.
    pub fn health(&self, graph: &Graph, id: Id) -> Health {
        match (self.blockers[id].is_empty(), self.is_a_cause(id)) {
            (true, _) => graph.nodes[id].state.health,
            (false, true) => Health::Stuck,
            (false, false) => Health::Waiting,
        }
    }
}

/// `start`, and all that lies beyond it.
pub(super) fn reachable<'a>(start: Id, next: impl Fn(Id) -> &'a [Id]) -> BTreeSet<Id> {
    let (mut seen, mut open) = (BTreeSet::from([start]), vec![start]);
    while let Some(id) = open.pop() {
        open.extend(next(id).iter().filter(|next| seen.insert(**next)));
    }
    seen
}

fn blockers(graph: &Graph, id: Id) -> Vec<Id> {
    let node = &graph.nodes[id];
    let mut found = match node.nature {
        _ if !node.state.is_unwell() => Vec::new(),
        Nature::Missing | Nature::Resource => Vec::new(),
        Nature::Unread => unwell(graph, &node.exporters),
        Nature::Object(_) if node.lacks.is_some() => Vec::from_iter(node.lacks),
        Nature::Object(_) if node.key.is_of_cluster_api() => of_cluster_api(graph, node),
        Nature::Object(_) => of_resource_kind(graph, node),
    };
    found.sort_unstable();
    found.dedup();
    found
}

fn unwell<'a>(graph: &Graph, ids: impl IntoIterator<Item = &'a Id>) -> Vec<Id> {
    ids.into_iter().copied().filter(|id| graph.nodes[*id].state.is_unwell()).collect()
}

fn missing<'a>(graph: &Graph, ids: impl IntoIterator<Item = &'a Id>) -> Vec<Id> {
    ids.into_iter().copied().filter(|id| graph.nodes[*id].nature == Nature::Missing).collect()
}

fn of_resource_kind(graph: &Graph, node: &Node) -> Vec<Id> {
    match Reason::read(&node.state.reason) {
        Reason::WaitingForOwner => {
            let owner_in_azure = |id: Id| {
                let owners = &graph.nodes[id].owners;
                owners.split_at(owners.iter().take_while(|id| graph.nodes[**id].key.is_of_cluster_api()).count()).1
            };
            let owner = node.owners.last().filter(|id| !graph.nodes[**id].key.is_of_cluster_api());
            let direct = unwell(graph, owner);
            // Nothing is written under a resource that is being deleted, however healthy those in between still look.
            let above = owner.into_iter().flat_map(|owner| reachable(*owner, owner_in_azure));
            if direct.is_empty() {
                above.filter(|id| Meta::of(graph.nodes[*id].object()).is_deleting()).collect()
            } else {
                direct
            }
        }
        // A reference needs only that its target exists in Azure. The operator names the first; all will have to come.
        Reason::ReferenceNotFound => {
            let is_absent = |id: &&Id| {
                let target = &graph.nodes[**id];
                target.nature != Nature::Unread && target.object()["status"]["id"].is_null()
            };
            unwell(graph, node.uses.iter().filter(is_absent))
        }
        _ => Vec::new(),
    }
}

/// Here the waiting goes mostly downwards: an object is ready once what it owns is.
fn of_cluster_api(graph: &Graph, node: &Node) -> Vec<Id> {
    let (object, state) = (node.object(), &node.state);
    let cluster = node.key.cluster(object).and_then(|key| graph.find(&key)).map(|id| &graph.nodes[id]);
    let part = |holder: Option<&Node>, pointer: &str| {
        let named = holder.and_then(|holder| holder.key.named_by("Ref", holder.object().pointer(pointer)?));
        unwell(graph, &named.and_then(|key| graph.find(&key)))
    };
    let owner = node.owners.first().map(|id| &graph.nodes[*id]);
    let mut found = match Reason::read(&state.reason) {
        Reason::Paused => {
            let paused = cluster.filter(|cluster| contract::is_paused(cluster.object()));
            return unwell(graph, &paused.and_then(|cluster| graph.find(&cluster.key)));
        }
        Reason::WaitingForOwner => return missing(graph, &node.owners),
        Reason::WaitingForClusterInfrastructure => return part(cluster, "/spec/infrastructureRef"),
        Reason::WaitingForBootstrapData => {
            return [part(owner, "/spec/bootstrap/configRef"), part(owner, "/spec/template/spec/bootstrap/configRef")]
                .concat();
        }
        _ => unwell(graph, &node.owned),
    };
    let is_ours = node.key.in_catalog().is_some();
    if is_ours && state.health == Health::Stuck {
        // A failure is the object's own, unless it only repeats that of a part.
        found.retain(|id| graph.nodes[*id].state.reason == state.reason);
    }
    if Meta::of(object).is_deleting() {
        if node.key.kind == "AzureCluster" && state.health != Health::Stuck {
            found.extend(machines_of(graph, cluster));
        }
        return found;
    }
    if is_ours {
        found.extend(missing(graph, node.uses.iter().filter(|_| state.reason == Reason::ReferenceNotFound.as_str())));
        return found;
    }
    found.extend(unwell(graph, &node.uses).into_iter().filter(|id| graph.nodes[*id].nature != Nature::Unread));
    found.extend(missing(graph, &node.owners));
    if found.is_empty() && state.health != Health::Stuck {
        let status = cluster.map_or(&Value::Null, |cluster| &cluster.object()["status"]);
        let has = |new: &str, old: &str| status["initialization"][new] == true || status[old] == true;
        // By the contract, nothing starts before the infrastructure, and no worker before the control plane.
        if !has("infrastructureProvisioned", "infrastructureReady") {
            found = part(cluster, "/spec/infrastructureRef");
        } else if is_worker_bootstrap(node) && !has("controlPlaneInitialized", "controlPlaneReady") {
            found = part(cluster, "/spec/controlPlaneRef");
        }
        found.retain(|id| graph.nodes[*id].key != node.key);
    }
    found
}

fn is_worker_bootstrap(node: &Node) -> bool {
    node.key.group.starts_with("bootstrap.") && node.object()["metadata"]["labels"].get(CONTROL_PLANE).is_none()
}

/// The network stays until the last of these has gone.
fn machines_of(graph: &Graph, cluster: Option<&Node>) -> Vec<Id> {
    let members = cluster.into_iter().flat_map(|cluster| &cluster.owned);
    let members = members.flat_map(|id| reachable(*id, |id| &graph.nodes[id].owned));
    unwell(graph, &members.filter(|id| graph.nodes[*id].key.kind.starts_with("AzureMachine")).collect::<Vec<_>>())
}
