//! What the passes over an AzureManagedControlPlane and an AzureManagedMachinePool do beyond those of their successors.

use std::time::Duration;

use serde_json::{Map, Value, json};
use zaffre_capi::Condition;
use zaffre_capi::aks::{self, Around, Embedded, MODE_LABEL};
use zaffre_capi::contract::Part;
use zaffre_model::{Problem, Reason};
use zaffre_object::Record;

use super::{Owners, Progress, borrowing, control_plane, credential, objects, pool, secrets, waiting};
use crate::pass::cluster_api::identity::Access;
use crate::pass::tracked::Tracked;
use crate::pass::upkeep::refuse_mistakes;
use crate::store::Link;

/// Only nodes that join from outside need `cluster-info`, so Ready does not wait for it.
const CLUSTER_INFO: &str = "ClusterInfoPublished";
const CLUSTER_INFO_RETRY: Duration = Duration::from_mins(10);

pub(super) async fn control_plane(tracked: &Tracked<'_>, owners: &Owners) -> Result<Progress, Problem> {
    let (access, name) = (Access::of(tracked, &tracked.object).await?, owners.cluster_name());
    access.hold(tracked, None).await?;
    credential::publish(tracked, name, &access).await?;
    let subscription = Some(access.session.subscription());
    let around = Around { cluster: &owners.cluster, control_plane: &tracked.object, subscription };
    let mut embedded = translate(tracked, around)?;
    borrowing::govern(tracked, &mut embedded, name);

    let entry = embedded.main(aks::managed_cluster()).map_err(Problem::invalid)?;
    let cluster = objects::find(tracked, entry.kind, entry.name());
    aks::keep_upgrade(entry, &cluster, &Value::Null);
    let user_export = entry.object["spec"]["operatorSpec"]["secrets"]["userCredentials"]["name"].clone();
    // An extension names its cluster by an id, so its object would not wait for that by itself.
    let is_early = |entry: &aks::Entry| {
        let is_new = || objects::find(tracked, entry.kind, entry.name()).is_null();
        !cluster["status"]["id"].is_string() && entry.object["spec"]["owner"]["armId"].is_string() && is_new()
    };
    embedded.entries.retain(|entry| !is_early(entry));

    let mut progress = control_plane::run(tracked, embedded, owners, around).await?;
    let (report, shown) = (&mut progress.report, &cluster["status"]);
    // These kinds have the endpoint in their spec, and report the version that was asked for.
    report.spec.extend(report.status.remove_entry("controlPlaneEndpoint"));
    if let Some(version) = report.status.get_mut("version") {
        let wanted = tracked.object["spec"]["version"].as_str().unwrap_or_default();
        *version = format!("v{}", wanted.trim_start_matches('v')).into();
    }
    if shown["id"].is_string() {
        let issuer = shown["oidcIssuerProfile"].get("issuerURL").map(|url| json!({ "issuerURL": url }));
        report.status.insert("oidcIssuerProfile".to_owned(), issuer.into());
        report.status.insert("autoUpgradeVersion".to_owned(), aks::auto_upgrade_version(shown).into());
    }
    if report.is_done {
        let is_ca_new = secrets::publish(tracked, name, user_export.as_str()).await?;
        publish_cluster_info(tracked, name, is_ca_new, &mut progress).await;
    }
    Ok(progress)
}

/// A private cluster may not answer at all, so the first attempt is left to the pass after the one that shows Ready.
async fn publish_cluster_info(tracked: &Tracked<'_>, cluster: &str, is_ca_new: bool, progress: &mut Progress) {
    if zaffre_object::Condition::of(&tracked.object, CLUSTER_INFO).is_true() && !is_ca_new {
        return;
    }
    let (problem, retry) = if tracked.record.is_ready {
        (secrets::publish_cluster_info(tracked, cluster).await.err(), CLUSTER_INFO_RETRY)
    } else {
        (Some(waiting(Reason::WaitingForControlPlane, "Waiting for Ready".to_owned())), Duration::ZERO)
    };
    progress.look_again = progress.look_again.into_iter().chain(problem.as_ref().map(|_| retry)).min();
    progress.report.conditions.push(Condition { kind: CLUSTER_INFO, problem });
}

pub(super) async fn pool(tracked: &Tracked<'_>, owners: &Owners) -> Result<Progress, Problem> {
    let (controller, key) = (tracked.controller, owners.partner(Part::ManagedControlPlane)?);
    controller.store.add_link(&tracked.record.key, Link::Edits(key.clone()));
    let control_plane = controller.store.get(&key).filter(|record| record.has_finalizer).map(|record| record.object());
    let lack = || waiting(Reason::WaitingForControlPlane, format!("Waiting for {}", objects::title(&key)));
    let control_plane = &control_plane.ok_or_else(lack)?;
    label_with_mode(tracked).await?;
    let subscription = controller.sign_in.default_subscription();
    let embedded = translate(tracked, Around { cluster: &owners.cluster, control_plane, subscription })?;
    pool::run(tracked, embedded, owners, control_plane).await
}

fn translate(tracked: &Tracked<'_>, around: Around<'_>) -> Result<Embedded, Problem> {
    let embedded = Embedded::around(&tracked.object, around);
    refuse_mistakes("", &embedded.mistakes).map(|()| embedded)
}

async fn label_with_mode(tracked: &Tracked<'_>) -> Result<(), Problem> {
    let changes = |latest: &Record| {
        let (object, labels) = (latest.object(), json!({ MODE_LABEL: tracked.object["spec"]["mode"] }));
        let differs = object["metadata"]["labels"][MODE_LABEL] != labels[MODE_LABEL];
        Map::from_iter(differs.then(|| ("labels".to_owned(), labels)))
    };
    tracked.patch_metadata(changes).await.map_err(|error| error.while_trying_to("label the pool with its mode"))
}
