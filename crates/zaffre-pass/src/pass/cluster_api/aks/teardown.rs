//! The pass over a holder that Kubernetes is deleting.

use std::sync::Arc;

use serde_json::Value;
use zaffre_capi::aks::{self, Embedded};
use zaffre_capi::contract::{self, Part};
use zaffre_model::names::setting::RECONCILE_POLICY;
use zaffre_model::{Policy, Problem, Reason};
use zaffre_object::{Condition, Record};

use super::dependants::Dependants;
use super::holding::{self, Standing};
use super::{Owners, Verdict, objects, pool, reported, waiting};
use crate::pass::access::Read;
use crate::pass::tracked::Tracked;
use crate::pass::upkeep::refuse_mistakes;
use crate::store::Link;

pub(super) async fn run(
    tracked: &Tracked<'_>,
    part: Part,
    embedded: &Embedded,
    owners: &Owners,
) -> Result<Verdict, Problem> {
    if tracked.latest().deletion.as_ref().is_some_and(|deletion| deletion.is_orphaning) {
        return Err(Problem::info(Reason::Deleting, "Waiting for Kubernetes to orphan the embedded objects"));
    }
    // A translation that fails lists nothing, so the policies of the holder would not reach its objects.
    if contract::is_translated(&tracked.object) {
        refuse_mistakes("The deletion waits until this is corrected: ", &embedded.mistakes).or_else(|problem| {
            let holds_nothing = tracked.controller.store.held_by(&tracked.record.key).is_empty();
            if holds_nothing { Ok(()) } else { Err(problem) }
        })?;
    }
    let dependants = Dependants::of(tracked);
    let held = objects::edit_all(tracked, embedded, |key, object| {
        match embedded.entry(key.kind, &key.name) {
            _ if dependants.is_listed_elsewhere(key, owners.is_going()) => aks::release(object),
            // A Cluster that was removed by force while it was paused has never asked for its resources to go.
            _ if owners.cluster.is_null() && aks::is_paused(object) => {}
            Some(entry) => aks::amend_policies(object, entry),
            None => aks::resume(object),
        }
    });
    let held = held.await?;
    if part == Part::ManagedCluster {
        wait_for_the_rest(tracked)?;
    }
    if let Some(control_plane) = heir(tracked, owners).filter(|_| part == Part::ManagedPool) {
        let heir = objects::controlled_by(&control_plane);
        objects::edit_all(tracked, embedded, |_, object| aks::set_controller(object, &heir)).await?;
        return let_go(tracked).await;
    }
    if held.is_empty() {
        pool::refresh_cluster(tracked, embedded);
        return let_go(tracked).await;
    }

    // Pools go or stay with their cluster: AKS would drain each in turn, and refuse to delete the last.
    let cluster = held.iter().find(|record| aks::is_managed_cluster(record.key.kind));
    let (pools, due): (Vec<_>, Vec<_>) =
        held.iter().partition(|record| cluster.is_some() && aks::is_agent_pool(record.key.kind));
    // Azure deletes no subnet that a cluster uses, and a group would take the cluster along unasked.
    let is_translated = contract::is_translated(&tracked.object);
    let (ground, upper): (Vec<_>, Vec<_>) =
        due.into_iter().partition(|record| is_translated && aks::is_ground(record.key.kind));
    let due = if upper.is_empty() { ground } else { upper };
    if let Some(cluster) = cluster {
        detach_with(tracked, cluster, &pools).await?;
    }
    for record in due.iter().filter(|record| aks::is_agent_pool(record.key.kind)) {
        wait_until_found(tracked, record)?;
    }
    let mut standings = Vec::new();
    for record in due {
        let obstacle = dependants.against_teardown(record);
        standings.push(holding::delete_unless(tracked, record, obstacle, Reason::Deleting).await?);
    }
    standings.extend(pools.iter().map(|record| Standing::of_going(record, Reason::Deleting)));
    Ok(reported(holding::report(tracked, &standings)))
}

pub(super) async fn let_go(tracked: &Tracked<'_>) -> Result<Verdict, Problem> {
    tracked.remove_finalizer().await.map(|()| Verdict::Idle)
}

/// The control plane, if the whole cluster is being deleted. It then deletes the objects of the pools with its own.
fn heir(tracked: &Tracked<'_>, owners: &Owners) -> Option<Arc<Record>> {
    let control_plane = tracked.controller.store.get(&owners.partner(Part::ManagedControlPlane).ok()?)?;
    (owners.is_going() && control_plane.has_finalizer).then_some(control_plane)
}

async fn detach_with(tracked: &Tracked<'_>, cluster: &Arc<Record>, pools: &[&Arc<Record>]) -> Result<(), Problem> {
    let controls = Tracked::new(tracked.controller, cluster.clone(), tracked.priority).controls(Read::Fresh).await?;
    for pool in pools.iter().filter(|_| controls.rules.policy != Policy::Manage) {
        let detach = |object: &mut Value| {
            let policy = &mut object["metadata"]["annotations"][RECONCILE_POLICY];
            if *policy != "skip" {
                *policy = "detach-on-delete".into();
            }
        };
        objects::edit_own(tracked, &pool.key, detach).await?;
    }
    Ok(())
}

/// A pool that is made by its cluster's request would stay in Azure if its object went before it had found it there.
fn wait_until_found(tracked: &Tracked<'_>, pool: &Record) -> Result<(), Problem> {
    let object = pool.object();
    let owner = object["spec"]["owner"]["name"].as_str().unwrap_or_default();
    let Ok(key) = objects::key_of(tracked, aks::managed_cluster(), owner) else { return Ok(()) };
    tracked.controller.store.add_link(&tracked.record.key, Link::Edits(key.clone()));
    let is_making_it = |cluster: Arc<Record>| {
        let (face, cluster) = (&cluster.face, cluster.object());
        // Just after its create, a cluster is checked again, as its first pools are taken out of its spec.
        let is_on_course = face.is_at_work || face.is_usable || Condition::ready(&cluster).shows(&Reason::Reconciling);
        is_on_course && !face.is_deleting && aks::is_listed_in(&object, &cluster)
    };
    let state = Condition::ready(&object).reason();
    let is_looking = state.is_none_or(|state| [Reason::WaitingForOwner, Reason::Reconciling].contains(&state));
    if pool.has_intent || !is_looking || !tracked.controller.store.get(&key).is_some_and(is_making_it) {
        return Ok(());
    }
    Err(waiting(
        Reason::Deleting,
        format!("Waiting for {}, which is being created with this pool", objects::title(&key)),
    ))
}

/// The cluster lies in what an AzureASOManagedCluster embeds.
fn wait_for_the_rest(tracked: &Tracked<'_>) -> Result<(), Problem> {
    let (store, key) = (&tracked.controller.store, &tracked.record.key);
    let Some(cluster) = contract::cluster_of(&tracked.object) else { return Ok(()) };
    let remaining = || {
        let parts = [Part::ManagedControlPlane, Part::ManagedPool].into_iter();
        parts.flat_map(|part| store.members_of(part, &key.namespace, cluster)).filter(|other| other.has_finalizer)
    };
    remaining().for_each(|other| store.add_link(key, Link::Edits(other.key.clone())));
    let Some(other) = remaining().next() else { return Ok(()) };
    Err(waiting(Reason::Deleting, format!("Waiting for {} to be deleted", objects::title(&other.key))))
}
