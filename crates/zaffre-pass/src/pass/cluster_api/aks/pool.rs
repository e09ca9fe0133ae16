//! The pass over a pool of AKS that is meant to exist.

use std::time::Duration;

use serde_json::{Map, Value, json};
use zaffre_arm::Priority;
use zaffre_capi::aks::{self, Embedded, Scaler};
use zaffre_capi::contract::{Part, REPLICAS_MANAGED_BY};
use zaffre_model::{Answer, ArmId, Pace, Problem, Query, Reason};

use super::{Owners, Progress, holding, objects, waiting};
use crate::pass::cluster_api::family::patch_machine_pool;
use crate::pass::cluster_api::identity::Access;
use crate::pass::cluster_api::workload;
use crate::pass::tracked::Tracked;

/// AKS replaces and adds Nodes by itself, and tells nobody.
const NODE_POLL: Duration = Duration::from_mins(1);
const SCALE_SET_POLL: Duration = Duration::from_mins(10);

/// `translated_by` is the AzureManagedControlPlane of a deprecated pool, and null for any other.
pub(super) async fn run(
    tracked: &Tracked<'_>,
    mut embedded: Embedded,
    owners: &Owners,
    translated_by: &Value,
) -> Result<Progress, Problem> {
    let (controller, control_plane) = (tracked.controller, owners.partner(Part::ManagedControlPlane)?);
    let entry = embedded.main(aks::agent_pool()).map_err(Problem::invalid)?;
    let key = objects::key_of(tracked, entry.kind, entry.name())?;
    let pool = objects::find(tracked, entry.kind, entry.name());
    let scaler =
        aks::complete_pool(entry, &owners.machine_pool, pool["status"]["id"].is_string()).map_err(Problem::invalid)?;
    let owner = entry.object["spec"]["owner"]["name"].as_str().unwrap_or_default();
    let cluster = objects::find(tracked, aks::managed_cluster(), owner);
    if !cluster["status"]["id"].is_string() {
        // It needs this pool to create the cluster, and may not have heard of it.
        controller.queue.add(&control_plane, Priority::Change);
    }
    if owners.is_translated {
        aks::keep_upgrade(entry, &pool, &translated_by["status"]["autoUpgradeVersion"]);
    }
    let autoscaler = entry.autoscaler();
    let held_back = aks::hold_back_upgrade(entry, &pool, &cluster);

    let mut progress = holding::apply(tracked, &embedded).await?;
    if progress.report.is_done && !tracked.record.is_ready {
        refresh_cluster(tracked, &embedded);
    }
    let count = pool["status"]["count"].as_u64();
    follow_autoscaler(tracked, &owners.machine_pool, (scaler, autoscaler), count).await?;
    if let Some(version) = held_back {
        let message = format!("Waiting for the control plane to be upgraded, before the pool goes to {version}");
        progress.add_problem(waiting(Reason::WaitingForControlPlane, message));
    }
    // A read of ARM spends from a budget, and a read of the workload cluster does not.
    let is_steady = owners.is_translated && scaler == Scaler::MachinePool;
    progress.look_again = Some(if is_steady { SCALE_SET_POLL } else { NODE_POLL });
    let ids = match provider_ids(tracked, owners.cluster_name(), (&pool, &cluster), translated_by).await {
        Ok(ids) => ids,
        Err(problem) => {
            progress.report.is_done = false;
            progress.add_problem(problem);
            return Ok(progress);
        }
    };

    let (found, count) = (ids.len() as u64, count.unwrap_or_default());
    if found != count && scaler != Scaler::MachinePool {
        // The autoscaler may have been at work since the pool was last read.
        controller.queue.add(&key, Priority::Recheck);
    }
    let is_stopped = [&pool, &cluster].iter().any(|object| object["status"]["powerState"]["code"] == "Stopped");
    if found < count && !is_stopped {
        let state = if owners.is_translated { "machines exist in Azure" } else { "Nodes have joined the cluster" };
        let message = format!("{found} of the pool's {count} {state}");
        progress.add_problem(Problem { pace: Pace::Normal, ..Problem::info(Reason::WaitingForNodes, message) });
    }
    progress.report.status.insert("replicas".to_owned(), count.into());
    progress.report.spec.insert("providerIDList".to_owned(), json!(Some(ids).filter(|ids| !ids.is_empty())));
    Ok(progress)
}

/// The status of a ManagedCluster shows its pools, and would lag behind their changes for a whole sync period.
pub(super) fn refresh_cluster(tracked: &Tracked<'_>, embedded: &Embedded) {
    let pools = embedded.entries.iter().filter(|entry| aks::is_agent_pool(entry.kind));
    let owners = pools.filter_map(|pool| pool.object["spec"]["owner"]["name"].as_str());
    for key in owners.filter_map(|name| objects::key_of(tracked, aks::managed_cluster(), name).ok()) {
        tracked.controller.queue.add(&key, Priority::Recheck);
    }
}

/// Tells the MachinePool who sizes it and, where that is not itself, what the size is.
async fn follow_autoscaler(
    tracked: &Tracked<'_>,
    machine_pool: &Value,
    (scaler, autoscaler): (Scaler, &str),
    count: Option<u64>,
) -> Result<(), Problem> {
    let mut changes = Map::new();
    let is_autoscaled = scaler == Scaler::Aks;
    if is_autoscaled != (machine_pool["metadata"]["annotations"][REPLICAS_MANAGED_BY] == autoscaler) {
        let annotations = json!({ REPLICAS_MANAGED_BY: is_autoscaled.then_some(autoscaler) });
        changes.insert("metadata".to_owned(), json!({ "annotations": annotations }));
    }
    if let Some(count) =
        count.filter(|count| scaler != Scaler::MachinePool && machine_pool["spec"]["replicas"] != *count)
    {
        changes.insert("spec".to_owned(), json!({ "replicas": count }));
    }
    if changes.is_empty() { Ok(()) } else { patch_machine_pool(tracked, machine_pool, changes.into()).await }
}

/// In order, so that the list changes only with its Nodes.
async fn provider_ids(
    tracked: &Tracked<'_>,
    name: &str,
    (pool, cluster): (&Value, &Value),
    translated_by: &Value,
) -> Result<Vec<String>, Problem> {
    let wait = |what: &str| waiting(Reason::WaitingForControlPlane, format!("Waiting for {what}"));
    let pool_name = pool["status"]["id"].as_str().and_then(|id| id.rsplit('/').next());
    let known = pool_name.zip(cluster["status"]["nodeResourceGroup"].as_str());
    let (pool_name, group) = known.ok_or_else(|| wait("the cluster and the pool to exist in Azure"))?;
    let mut ids: Vec<_> = if translated_by.is_null() {
        let nodes = workload::nodes(tracked, name, &aks::node_selector(pool_name)).await?;
        let nodes = nodes.ok_or_else(|| wait(&format!("Secret {name}-kubeconfig")))?.into_iter();
        let nodes = nodes.filter(|node| aks::is_node_of(|label| node.metadata.labels.as_ref()?.get(label), group));
        nodes.filter_map(|node| node.spec?.provider_id).filter(|id| !id.is_empty()).collect()
    } else {
        instances(tracked, translated_by, group, pool_name).await?.iter().filter_map(aks::provider_id_of).collect()
    };
    ids.sort();
    Ok(ids)
}

/// The instances of the pool's scale sets, which CAPZ reads for a deprecated pool in place of its Nodes.
async fn instances(
    tracked: &Tracked<'_>,
    control_plane: &Value,
    group: &str,
    pool: &str,
) -> Result<Vec<Value>, Problem> {
    let session = Access::of(tracked, control_plane).await?.session;
    let group = ArmId::of_subscription(session.subscription())
        .and_then(|subscription| ArmId::build(Some(&subscription), "Microsoft.Resources/resourceGroups", group));
    let list = async |queries: &[Query]| {
        let answers = tracked.read(&session, queries).await.map_err(|setback| setback.problem)?;
        let items = |answer| if let Answer::Found(Value::Array(items)) = answer { items } else { Vec::new() };
        Ok::<Vec<_>, Problem>(answers.into_iter().flat_map(items).collect())
    };
    let scale_sets = list(&[aks::scale_sets_query(&group.map_err(Problem::invalid)?)]).await?;
    list(&aks::instance_queries(&scale_sets, pool)).await
}
