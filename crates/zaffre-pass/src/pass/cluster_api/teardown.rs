//! The pass over a cluster, a machine or a pool that Kubernetes is deleting.

use serde_json::Value;
use zaffre_capi::contract::{self, Part};
use zaffre_capi::pool::{Pool, PoolTeardown, id_in};
use zaffre_capi::{COMPUTE_VERSION, ClusterTeardown, Context, Machine, MachineTeardown, Report};
use zaffre_engine::{Pass, Setback};
use zaffre_model::{ArmId, Memory, Pace, Problem, Reason, Removal, Secrets};
use zaffre_object::Controls;
use zaffre_object::gate::Why;
use zaffre_plan::decide::list_paths;

use super::family::Family;
use super::identity::Access;
use super::journal::{Errand, Journal};
use super::{Verdict, pool};
use crate::Level;
use crate::pass::guarding::Hearing;
use crate::pass::parting;
use crate::pass::tracked::Tracked;
use crate::store::Link;

pub(super) async fn run(journal: &Journal<'_>, family: &Family, controls: &Controls) -> Result<Verdict, Problem> {
    let tracked = journal.tracked;
    wait_for_machines(tracked)?;
    let access = Access::of(tracked, &family.azure_cluster).await?;
    let context = family.context(tracked, access.session.subscription());
    let errand = Errand { access: &access, zone: None, controls, secrets: &Secrets::default() };
    let pass = if journal.part == Part::Cluster {
        let zone = access.for_zone(tracked, context).await?;
        let memories = journal.memories().clone();
        let neighbours = &tracked.neighbours(controls).await?;
        let recipe = ClusterTeardown::new(Context { neighbours, ..context }, &memories)?;
        journal.run(&recipe, Errand { zone: zone.as_ref(), ..errand }).await
    } else if journal.part == Part::Pool {
        if let Err(setback) = spare_instances(tracked, &errand).await {
            return Ok(Verdict::held_up(setback));
        }
        let objects = Pool { machine_pool: &family.machine, azure_machine_pool: &tracked.object, bootstrap: None };
        let recipe = PoolTeardown::new(context, objects, &journal.memories())?;
        journal.run(&recipe, errand).await
    } else {
        let machine = Machine { machine: &family.machine, azure_machine: &tracked.object, bootstrap: None };
        let recipe = MachineTeardown::new(context, machine, &journal.memories())?;
        journal.run(&recipe, errand).await
    };
    finish(journal, pass).await
}

/// Lets the object go if the pass has left nothing to do.
pub(super) async fn finish(journal: &Journal<'_>, mut pass: Pass<Report>) -> Result<Verdict, Problem> {
    let tracked = journal.tracked;
    if !pass.report.is_done || pass.setback.is_some() || pass.resources.iter().any(|standing| standing.result.is_err())
    {
        return Ok(Verdict::Ran(pass.into()));
    }
    tracked.controller.carryover.raise(tracked, std::mem::take(&mut pass.report.events));
    let_go(journal).await
}

pub(super) async fn let_go(journal: &Journal<'_>) -> Result<Verdict, Problem> {
    if journal.part == Part::Pool {
        pool::disband(journal.tracked).await?;
    }
    journal.tracked.remove_finalizer().await.map(|()| Verdict::Idle)
}

/// Machines need the AzureCluster for their own teardown, and Azure keeps a network that they still use.
fn wait_for_machines(tracked: &Tracked<'_>) -> Result<(), Problem> {
    let (store, key) = (&tracked.controller.store, &tracked.record.key);
    let is_cluster = tracked.record.part() == Some(Part::Cluster);
    let Some(cluster) =
        contract::cluster_of(&tracked.object).filter(|_| is_cluster && !tracked.controller.is_command())
    else {
        return Ok(());
    };
    let remaining = || {
        let machines =
            [Part::Machine, Part::Pool].into_iter().flat_map(|part| store.members_of(part, &key.namespace, cluster));
        machines.filter(|machine| machine.has_finalizer).map(|machine| machine.key.clone())
    };
    remaining().for_each(|machine| store.add_link(key, Link::Edits(machine)));
    let names: Vec<_> = remaining().map(|machine| machine.name.to_string()).collect();
    if names.is_empty() {
        return Ok(());
    }
    let message =
        format!("Waiting for the cluster's AzureMachines and AzureMachinePools to be deleted: {}", list_paths(&names));
    Err(Problem { pace: Pace::Slow, ..Problem::info(Reason::Deleting, message) })
}

/// Lets the object go, and leaves everything in Azure. Its VM, scale set or network is noted on the objects whose deletion would take it.
pub(super) async fn release(journal: &Journal<'_>, why: Why) -> Result<Verdict, Problem> {
    let tracked = journal.tracked;
    if why == Why::ManagedElsewhere {
        return tracked.remove_finalizer().await.map(|()| Verdict::Idle);
    }
    if why != Why::CrdGoing {
        wait_for_machines(tracked)?;
    }
    if why != Why::NothingInAzure {
        let is_network = |id: &ArmId| why == Why::Policy && id.is_of_type("Microsoft.Network/virtualNetworks");
        let networks: Vec<_> = journal.memories().keys().filter(|id| is_network(id)).cloned().collect();
        for id in provided_id(tracked).into_iter().chain(networks) {
            parting::note_on_ancestors(tracked, &id).await?;
        }
        let message = format!("What this object stands for stays in Azure, since {}", why.words());
        tracked.emit(Level::Normal, "Released", &message);
    }
    let_go(journal).await
}

/// The VM or the scale set.
fn provided_id(tracked: &Tracked<'_>) -> Option<ArmId> {
    tracked.object["spec"]["providerID"].as_str().and_then(id_in)
}

/// Asks the guard about the scale set before its role is deleted, which instances that stay would still need.
async fn spare_instances(tracked: &Tracked<'_>, errand: &Errand<'_>) -> Result<(), Setback> {
    let Some(id) = provided_id(tracked) else { return Ok(()) };
    let removal = &Removal { is_known_as_ours: true, ..Removal::new(id, COMPUTE_VERSION) };
    let hearing = Hearing { tracked, controls: errand.controls, removal, memory: &Memory::default() };
    hearing.on_seeing(Some(&Value::Null), &errand.access.session).await.map(drop)
}
