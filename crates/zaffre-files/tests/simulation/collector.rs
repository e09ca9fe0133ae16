//! What other controllers do: Kubernetes' garbage collector, its namespace controller, and Cluster API's core.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::time::sleep;
use zaffre_pass::{CoreKind, Place, Sort};

use crate::server::{FOREGROUND, ORPHAN, Objects, Server, is_deleting, listed, uid};
use crate::story::Cascade;

const CORE_FINALIZER: &str = "cluster.x-k8s.io/core";

enum Chore {
    Delete(Place, Cascade),
    Merge(Place, Value),
    MergeStatus(Place, Value),
}

/// Does one chore at a time, in any order, so that the operator can come between any two.
pub async fn run(server: Arc<Server>) {
    loop {
        server.changed.notified().await;
        while !chores(&server.objects()).is_empty() {
            sleep(server.lag()).await;
            match server.any_of(chores(&server.objects())) {
                Some(Chore::Delete(place, cascade)) => server.dismiss(&place, cascade),
                Some(Chore::Merge(place, patch)) => server.merge(&place, &patch),
                Some(Chore::MergeStatus(place, status)) => server.merge_status(&place, &status),
                None => {}
            }
        }
    }
}

fn chores(all: &Objects) -> Vec<Chore> {
    let of_one = |(place, object): (&Place, &Arc<Value>)| {
        [
            of_dependant(all, place, object),
            of_owner(all, place, object),
            of_namespace(all, place, object),
            of_core(all, place, object),
        ]
    };
    all.iter().flat_map(of_one).flatten().collect()
}

fn has_finalizer(object: &Value, name: &str) -> bool {
    listed(object, "finalizers").iter().any(|own| own == name)
}

fn without(place: &Place, object: &Value, list: &str, goes: impl Fn(&Value) -> bool) -> Chore {
    let rest: Vec<_> = listed(object, list).iter().filter(|item| !goes(item)).collect();
    Chore::Merge(place.clone(), json!({ "metadata": { list: rest } }))
}

fn references_to<'a>(all: &'a Objects, owner: &'a Value) -> impl Iterator<Item = &'a Value> {
    all.values().flat_map(|object| listed(object, "ownerReferences")).filter(|reference| reference["uid"] == uid(owner))
}

fn of_dependant(all: &Objects, place: &Place, object: &Value) -> Option<Chore> {
    let reference = listed(object, "ownerReferences").first()?;
    let owner = all.values().find(|owner| reference["uid"] == uid(owner));
    let cascade = match owner {
        Some(owner) if has_finalizer(owner, ORPHAN) => {
            return Some(without(place, object, "ownerReferences", |it| it == reference));
        }
        Some(owner) if !has_finalizer(owner, FOREGROUND) => return None,
        Some(_) if references_to(all, object).next().is_some() => Cascade::Foreground,
        _ => Cascade::Background,
    };
    (!is_deleting(object)).then(|| Chore::Delete(place.clone(), cascade))
}

fn of_owner(all: &Objects, place: &Place, object: &Value) -> Option<Chore> {
    let is_done = |finalizer: &&str| {
        let holds_it = |reference: &Value| *finalizer == ORPHAN || reference["blockOwnerDeletion"] == true;
        has_finalizer(object, finalizer) && !references_to(all, object).any(holds_it)
    };
    [FOREGROUND, ORPHAN].into_iter().find(is_done).map(|done| without(place, object, "finalizers", |it| it == done))
}

fn of_namespace(all: &Objects, place: &Place, object: &Value) -> Option<Chore> {
    if place.sort == Sort::Namespace {
        let is_done = is_deleting(object) && all.keys().all(|other| other.namespace != place.name);
        return is_done.then(|| without(place, object, "finalizers", |_| true));
    }
    let namespace = all.iter().find(|(own, _)| own.sort == Sort::Namespace && own.name == place.namespace)?.1;
    (is_deleting(namespace) && !is_deleting(object)).then(|| Chore::Delete(place.clone(), Cascade::Background))
}

/// A Cluster or a Machine owns its infrastructure and deletes it, and a Cluster deletes its Machines before that.
fn of_core(all: &Objects, place: &Place, object: &Value) -> Option<Chore> {
    let Sort::Core(kind) = place.sort else { return None };
    let cluster_name = object["spec"]["clusterName"].as_str().unwrap_or(&place.name);
    let cluster = all.get(&Sort::Core(CoreKind::Cluster).at(&place.namespace, cluster_name));
    if cluster.is_some_and(|cluster| cluster["spec"]["paused"] == true) {
        return None;
    }
    let is_its = |(own, it): &(&Place, &Arc<Value>)| {
        own.namespace == place.namespace
            && own.name == place.name
            && it["kind"] == object["spec"]["infrastructureRef"]["kind"]
    };
    let infrastructure = all.iter().find(is_its);
    if is_deleting(object) {
        let is_machine = |(own, it): &(&Place, &Arc<Value>)| {
            kind == CoreKind::Cluster && own.namespace == place.namespace && it["spec"]["clusterName"] == cluster_name
        };
        return match all.iter().find(is_machine).or(infrastructure) {
            Some((next, it)) => (!is_deleting(it)).then(|| Chore::Delete(next.clone(), Cascade::Background)),
            None => has_finalizer(object, CORE_FINALIZER)
                .then(|| without(place, object, "finalizers", |it| it == CORE_FINALIZER)),
        };
    }
    if !has_finalizer(object, CORE_FINALIZER) {
        return Some(Chore::Merge(place.clone(), json!({ "metadata": { "finalizers": [CORE_FINALIZER] } })));
    }
    let (own, infrastructure) = infrastructure.filter(|_| cluster.is_some())?;
    if listed(infrastructure, "ownerReferences").is_empty() {
        let reference = json!({
            "apiVersion": object["apiVersion"], "kind": object["kind"], "name": place.name, "uid": uid(object),
            "controller": true, "blockOwnerDeletion": true,
        });
        let metadata =
            json!({ "ownerReferences": [reference], "labels": { "cluster.x-k8s.io/cluster-name": cluster_name } });
        return Some(Chore::Merge(own.clone(), json!({ "metadata": metadata })));
    }
    let is_news = infrastructure["status"]["ready"] == true && object["status"].is_null();
    is_news
        .then(|| Chore::MergeStatus(place.clone(), json!({ "initialization": { "infrastructureProvisioned": true } })))
}
