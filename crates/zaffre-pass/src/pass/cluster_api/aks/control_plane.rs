//! The pass over a control plane that is meant to exist.

use std::time::Duration;

use serde_json::Value;
use zaffre_capi::Condition;
use zaffre_capi::aks::{self, Around, Embedded, Entry};
use zaffre_capi::contract::{self, Part};
use zaffre_model::{Pace, Problem, Reason};

use super::{Owners, Progress, holding, kubeconfig, objects, waiting};
use crate::CoreKind;
use crate::pass::cluster_api::family::read_owner;
use crate::pass::tracked::Tracked;
use crate::store::Link;

/// For a kubeconfig that could not be written, while the problem of an embedded object sets no timer.
const RETRY: Duration = Duration::from_secs(30);

/// `around` is what the translation of its pools needs.
pub(super) async fn run(
    tracked: &Tracked<'_>,
    mut embedded: Embedded,
    owners: &Owners,
    around: Around<'_>,
) -> Result<Progress, Problem> {
    owners.partner(Part::ManagedCluster)?;
    let entry = embedded.main(aks::managed_cluster()).map_err(Problem::invalid)?;
    let key = objects::key_of(tracked, entry.kind, entry.name())?;
    aks::complete_cluster(entry, &tracked.object, &owners.cluster).map_err(Problem::invalid)?;
    let credentials = aks::export_credentials(entry, owners.cluster_name()).map_err(Problem::invalid)?;
    let present = objects::find(tracked, entry.kind, entry.name());
    if !present["status"]["id"].is_string() && !aks::keep_first_pools(entry, &present) {
        aks::set_first_pools(entry, &pools(tracked, owners, around).await?);
    }
    if present.is_null() && aks::awaits_pools(entry) {
        let pool = if owners.is_translated {
            "AzureManagedMachinePool is valid and has the mode System".to_owned()
        } else {
            format!("AzureASOManagedMachinePool has a valid pool of mode System, with the owner {}", key.name)
        };
        let message = format!("Waiting for a MachinePool whose {pool}");
        return Err(waiting(Reason::WaitingForMachinePools, message));
    }

    let mut progress = holding::apply(tracked, &embedded).await?;
    let cluster = tracked.controller.store.get(&key).filter(|own| own.holder.as_deref() == Some(&tracked.record.key));
    let status = cluster.as_ref().map(|cluster| cluster.object()["status"].take()).unwrap_or_default();
    let fields = &mut progress.report.status;
    fields.insert("externalManagedControlPlane".to_owned(), true.into());
    // Cluster API upgrades the pools once this says that the control plane is done.
    let version =
        status["currentKubernetesVersion"].as_str().filter(|_| cluster.as_ref().is_some_and(|it| it.is_ready));
    fields.extend(version.map(|version| ("version".to_owned(), format!("v{version}").into())));
    let access = if let Some((cluster, endpoint)) = cluster.zip(aks::endpoint_of(&status)) {
        fields.insert("controlPlaneEndpoint".to_owned(), endpoint);
        kubeconfig::write(tracked, owners.cluster_name(), cluster, &credentials).await
    } else {
        Err(waiting(
            Reason::WaitingForControlPlane,
            format!("Waiting for {} to have an endpoint", objects::title(&key)),
        ))
    };
    progress.report.conditions.push(Condition { kind: "Available", problem: access.clone().err() });
    match access {
        Ok(renewal) => progress.look_again = renewal,
        Err(problem) => {
            progress.look_again = Some(RETRY).filter(|_| problem.pace != Pace::OnChange);
            progress.report.is_done = false;
            progress.add_problem(problem);
        }
    }
    if progress.report.is_done {
        progress.report.status.insert("initialized".to_owned(), Value::Bool(true));
    }
    Ok(progress)
}

/// The agent pools of the cluster, by name. One that has a mistake or no MachinePool shows that itself.
async fn pools(tracked: &Tracked<'_>, owners: &Owners, around: Around<'_>) -> Result<Vec<Entry>, Problem> {
    let (store, key) = (&tracked.controller.store, &tracked.record.key);
    let mut pools = Vec::new();
    for holder in store.members_of(Part::ManagedPool, &key.namespace, owners.cluster_name()) {
        store.add_link(key, Link::Edits(holder.key.clone()));
        let object = holder.object();
        let machine_pool =
            match read_owner(tracked, CoreKind::MachinePool, contract::owner(&object, "MachinePool")).await {
                Err(problem) if problem.pace == Pace::OnChange => continue,
                other => other?,
            };
        let mut embedded = Embedded::around(&object, around);
        if !holder.face.is_deleting
            && contract::is_translated(&object) == owners.is_translated
            && embedded.mistakes.is_empty()
            && let Ok(entry) = embedded.main(aks::agent_pool())
            && aks::complete_pool(entry, &machine_pool, false).is_ok()
            && entry.check().is_empty()
        {
            pools.push(entry.clone());
        }
    }
    Ok(pools)
}
