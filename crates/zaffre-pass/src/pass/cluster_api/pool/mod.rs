//! The pass over an AzureMachinePool that is meant to exist. It also looks after its members, the
//! AzureMachinePoolMachines, which have a pass of their own only when they are deleted.

mod departure;
mod member_status;
mod members;

use std::collections::HashMap;
use std::time::Duration;

use k8s_openapi::api::core::v1::Node;
use serde_json::json;
use zaffre_capi::Report;
use zaffre_capi::contract;
use zaffre_capi::pool::{self, Census, Pool, PoolRecipe, Roster};
use zaffre_model::{ArmId, Pace, Problem, Reason, Rules};
use zaffre_plan::decide::{self, list_paths};

pub(super) use self::departure::depart;
use self::members::Members;
pub(super) use self::members::disband;
use super::family::{Family, patch_machine_pool};
use super::journal::{Errand, Journal};
use super::provisioning::{bootstrap_in, bootstrap_secret, refuse_rival};
use super::{Verdict, cloud_config, workload};
use crate::pass::tracked::Tracked;

/// How soon an eviction or the work of an autoscaler is noticed, unless the sync period is shorter.
const RESTLESS_PERIOD: Duration = Duration::from_mins(1);

/// The workload cluster's Nodes, by their instances; none if it has no kubeconfig.
type Nodes = Option<HashMap<ArmId, Node>>;

pub(super) async fn keep(journal: &Journal<'_>, family: &Family, errand: Errand<'_>) -> Result<Verdict, Problem> {
    let (tracked, access, rules, object) =
        (journal.tracked, errand.access, &errand.controls.rules, &journal.tracked.object);
    let context = family.context(tracked, access.session.subscription());
    // The bootstrap data is made from this Secret, so it cannot wait for that.
    cloud_config::write(tracked, context, access, &object["spec"]).await?;
    let secret = bootstrap_secret(journal, family).await?;
    let bootstrap = secret.as_ref().and_then(bootstrap_in);
    let objects = Pool { machine_pool: &family.machine, azure_machine_pool: object, bootstrap };

    if tracked.controller.is_command() {
        // Without Cluster API nobody would drain a node, so a command keeps the scale set and leaves its instances alone.
        let recipe = PoolRecipe::new(context, objects, None, &journal.memories())?;
        return Ok(Verdict::Ran(journal.run(&recipe, Errand { secrets: &recipe.secrets(), ..errand }).await.into()));
    }
    let members = Members::read(tracked).await?;
    let nodes = read_nodes(tracked, context.cluster_name(), &members).await;
    let roster = Roster {
        members: members.departures(),
        ready: match &nodes {
            Ok(nodes) => nodes.as_ref().map(member_status::ready_among),
            Err(_) => Some(members.last_known_ready()),
        },
        is_stale: nodes.is_err(),
        rules: rules.clone(),
    };
    let recipe = PoolRecipe::new(context, objects, Some(roster), &journal.memories())?;
    // A Windows pool keeps only the end of a long name, so even two of one cluster can come to the same scale set.
    pool::id_in(&recipe.provider_id()).map_or(Ok(()), |id| refuse_rival(tracked, &id))?;
    if !journal.claim(&pool::pool_defaults(context, objects)?).await? {
        return Ok(Verdict::Idle);
    }
    access.hold(tracked, None).await?;
    if contract::is_autoscaled(&family.machine) || object["spec"]["template"]["spotVMOptions"].is_object() {
        tracked.set_sync_period(tracked.sync_period().map(|period| period.min(RESTLESS_PERIOD)));
    }
    let mut pass = journal.run(&recipe, Errand { secrets: &recipe.secrets(), ..errand }).await;

    let Some(census) = pass.report.census.take() else { return Ok(Verdict::Ran(pass.into())) };
    pass.report.status.insert("instances".to_owned(), members.summary(&census, nodes.as_ref().ok()));
    let retired = retire(journal, &members, &census, rules).await;
    let shown = members.show(&census, family, context.cluster_name(), nodes.as_ref().ok()).await;
    let followed = follow_autoscaler(tracked, family, census.size).await;
    // A pool with no instances has no use for the workload cluster.
    let unreachable = nodes.err().filter(|_| !census.instances.is_empty());
    if let Some(problem) = shown.and(retired).and(followed).err().or(unreachable) {
        stand_in_the_way(&mut pass.report, problem);
    }
    Ok(Verdict::Ran(pass.into()))
}

async fn read_nodes(tracked: &Tracked<'_>, cluster: &str, members: &Members<'_>) -> Result<Nodes, Problem> {
    let nodes = workload::nodes(tracked, cluster, "").await?;
    // Azure's word would pass a replacement for ready before it has joined.
    if nodes.is_none() && members.have_joined() {
        let message = format!("The pool has Nodes, but Secret {cluster}-kubeconfig no longer holds a kubeconfig");
        return Err(Problem::warning(Reason::WorkloadClusterUnreachable, message, Pace::Normal));
    }
    let by_instance = |node: Node| Some((pool::id_in(node.spec.as_ref()?.provider_id.as_ref()?)?, node));
    Ok(nodes.map(|nodes| nodes.into_iter().filter_map(by_instance).collect()))
}

async fn retire(journal: &Journal<'_>, members: &Members<'_>, census: &Census, rules: &Rules) -> Result<(), Problem> {
    let retired: Vec<_> = census.instances.iter().filter(|instance| instance.is_retired).collect();
    if let Some(hold) = rules.hold.as_ref().filter(|_| !retired.is_empty()) {
        let names: Vec<_> = retired.iter().map(|instance| instance.id.name().to_owned()).collect();
        return Err(decide::held(hold, &format!("drain and delete the instances {}", list_paths(&names))));
    }
    for instance in retired {
        journal.tracked.ensure_current()?;
        members.retire(instance).await?;
    }
    Ok(())
}

async fn follow_autoscaler(tracked: &Tracked<'_>, family: &Family, size: u32) -> Result<(), Problem> {
    if !contract::is_autoscaled(&family.machine) || family.machine["spec"]["replicas"] == size {
        return Ok(());
    }
    patch_machine_pool(tracked, &family.machine, json!({ "spec": { "replicas": size } })).await
}

/// A problem of the recipe that is more than work in progress comes first.
fn stand_in_the_way(report: &mut Report, problem: Problem) {
    report.is_done = false;
    report.problem = report.problem.take().filter(|own| own.severity != zaffre_model::Severity::Info).or(Some(problem));
}
