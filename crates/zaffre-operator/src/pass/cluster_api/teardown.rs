//! The pass over a cluster, a machine or a pool that Kubernetes is deleting.

use zaffre_capi::contract::{self, Part};
use zaffre_capi::pool::{Pool, PoolTeardown};
use zaffre_capi::{COMPUTE_VERSION, ClusterTeardown, Machine, MachineTeardown, Report};
use zaffre_engine::Pass;
use zaffre_model::{ArmId, Pace, Policy, Problem, Reason, Secrets};
use zaffre_plan::decide::list_paths;

use super::family::Family;
use super::identity::Access;
use super::journal::{Errand, Journal, intents_of};
use super::{Verdict, pool};
use crate::controls::Controls;
use crate::events::Level;
use crate::pass::access::Read;
use crate::pass::children::{self, Child, Objections};
use crate::pass::deletion::{is_crd_being_removed, refuse_if_protected};
use crate::pass::tracked::Tracked;
use crate::store::Link;

/// Whether the object can go with no word to Azure, so that neither its owners nor its identity are needed.
pub(super) async fn has_nothing_to_do(journal: &Journal<'_>) -> Result<bool, Problem> {
    let tracked = journal.tracked;
    if is_crd_being_removed(tracked).await? {
        return release(journal, "its CRD is being removed").await.map(|()| true);
    }
    let object = tracked.read_fresh().await?;
    let controls = tracked.controls(Read::Fresh).await?;
    refuse_if_protected(&controls)?;
    if journal.part == Part::Cluster {
        wait_for_machines(tracked)?;
    }
    if controls.rules.policy != Policy::Manage {
        return release(journal, "the reconcile policy keeps it").await.map(|()| true);
    }
    // Only zaffre leaves an empty list of intents, and only where it has neither made nor found anything.
    Ok(intents_of(&object).is_some_and(|intents| intents.is_empty()))
}

pub(super) async fn run(journal: &Journal<'_>, family: &Family) -> Result<Verdict, Problem> {
    let tracked = journal.tracked;
    let controls = tracked.controls(Read::Fresh).await?;
    if controls.is_protected || controls.rules.policy != Policy::Manage {
        return Err(Problem::info(Reason::Deleting, "The policy was changed meanwhile"));
    }
    let access = Access::of(tracked, family).await?;
    let context = family.context(tracked, access.session.subscription());
    let guard = Guard::new(&controls, &access);
    let errand = Errand { access: &access, zone: None, rules: &controls.rules, secrets: &Secrets::default(), guard };
    let pass = if journal.part == Part::Cluster {
        let zone = access.for_zone(tracked, context).await?;
        let memories = journal.memories().clone();
        let recipe = ClusterTeardown::new(context, &memories)?;
        journal.run(&recipe, Errand { zone: zone.as_ref(), ..errand }).await
    } else if journal.part == Part::Pool {
        pool::refuse_if_members_object(tracked, &controls).await?;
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
    tracked.shared.carryover.raise(tracked, std::mem::take(&mut pass.report.events));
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
    let (store, key) = (&tracked.shared.store, &tracked.record.key);
    let Some(cluster) = contract::cluster_of(&tracked.object) else { return Ok(()) };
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

/// Leaves everything in Azure. A machine is noted on the objects whose deletion would take it along.
async fn release(journal: &Journal<'_>, why: &str) -> Result<(), Problem> {
    let tracked = journal.tracked;
    let provider_id = tracked.object["spec"]["providerID"].as_str().and_then(|id| id.strip_prefix("azure://"));
    if let Some(id) = provider_id.and_then(|id| id.parse().ok()) {
        children::note_on_ancestors(tracked.shared, &Child::at(id, COMPUTE_VERSION)).await?;
    }
    tracked.emit(Level::Normal, "Released", &format!("What this object stands for stays in Azure, since {why}"));
    Ok(())
}

/// Holds back a DELETE that would take with it the resource of a protected, detached or skipped object.
#[derive(Clone, Copy)]
pub(super) struct Guard<'a> {
    controls: &'a Controls,
    access: &'a Access,
}

impl<'a> Guard<'a> {
    pub fn new(controls: &'a Controls, access: &'a Access) -> Self {
        Self { controls, access }
    }

    pub async fn allow_deleting(&self, tracked: &Tracked<'_>, id: &ArmId) -> Result<(), Problem> {
        let objections = Objections::of_objects_under(tracked.shared, id).await?;
        let mut objections = objections.with_notes_of(&tracked.read_fresh().await?, id);
        if self.controls.deletes_released_children {
            objections.waive();
        }
        let Some(probe) = objections.probe(None) else { return Ok(()) };
        let asked = probe.ask(tracked, &self.access.session).await;
        let mut existing = asked.map_err(|setback| children::while_checking(setback).problem)?;
        existing.push(id.clone());
        objections.judge(id, &existing)
    }
}
