//! Checks CAPZ's objects, and foretells what zaffre would write for them. They need no memory: their tags say enough.

use std::collections::BTreeMap;

use serde_json::Value;
use zaffre_capi::aks::{Embedded, Entry};
use zaffre_capi::contract::{self, CORE_GROUP, Part};
use zaffre_capi::pool::check_pool;
use zaffre_capi::{Gates, check_cluster, check_machine};
use zaffre_catalog::Kind;
use zaffre_files::Foresight;
use zaffre_model::{Mistake, MistakeKind};
use zaffre_object::Meta;
use zaffre_pass::{FeatureGates, Place};

use super::access::Access;
use super::api::{Api, each};
use super::operators::Product;
use super::report::{Report, about};
use super::survey::Survey;
use super::{items, text};

const IN_PROGRESS: &str = "it is being made or deleted, and zaffre will go on with that";

/// The objects of one cluster.
#[derive(Default)]
struct Members<'a> {
    azure_cluster: Option<&'a Value>,
    is_of_aks: bool,
    /// The AzureCluster, the AzureMachines and the AzureMachinePools that are provisioned and stay.
    settled: Vec<&'a Value>,
    /// Cluster API's own objects.
    owners: Vec<Value>,
}

pub(super) async fn check(
    api: &Api,
    survey: &Survey,
    access: &mut Access<'_>,
    report: &mut Report,
) -> anyhow::Result<()> {
    let capz = survey.operators.iter().find(|operator| operator.product == Product::Capz);
    let gates =
        capz.and_then(|capz| capz.flag("--feature-gates")?.parse::<FeatureGates>().ok()).unwrap_or_default().gates;
    let objects = survey.to_take_over().filter(|crd| crd.is_of_capz()).flat_map(super::crds::Crd::each_object);
    let mut clusters = BTreeMap::<_, Members>::new();
    for (kind, object) in objects.filter_map(|(crd, object)| Some((crd.kind?, object))) {
        let before = report.blockers.len();
        report.blockers.extend(mistakes(kind, object, gates).iter().map(|mistake| about(object, mistake)));
        for operation in items(&object["status"]["longRunningOperationStates"]) {
            let [service, name] = ["serviceName", "name"].map(|field| text(&operation[field]));
            report
                .blockers
                .push(about(object, format!("an operation on {service} {name} is in flight; let CAPZ end it")));
        }
        if let Some(name) = contract::cluster_of(object).filter(|_| contract::is_translated(object)) {
            clusters.entry((Meta::of(object).namespace(), name)).or_default().is_of_aks = true;
        }
        let part = Part::of(kind).filter(|part| matches!(part, Part::Cluster | Part::Machine | Part::Pool));
        let (meta, is_sound) = (Meta::of(object), report.blockers.len() == before);
        let Some(part) = part else { continue };
        let members = contract::cluster_of(object).map(|name| clusters.entry((meta.namespace(), name)).or_default());
        let is_checked = is_sound && !contract::is_externally_managed(object);
        let is_settled = members.is_some() && contract::is_provisioned(object) && !meta.is_deleting();
        if let Some(members) = members {
            members.azure_cluster = members.azure_cluster.or((part == Part::Cluster).then_some(object));
            members.settled.extend((is_checked && is_settled).then_some(object));
        }
        report.notes.extend((is_checked && !is_settled).then(|| about(object, IN_PROGRESS)));
    }
    for machine in clusters.values().filter(|members| members.is_of_aks).flat_map(|members| &members.settled) {
        let fault = "zaffre runs no machines of its own in an AKS cluster; replace them by an AzureManagedMachinePool";
        report.blockers.push(about(machine, fault));
    }
    clusters.retain(|_, members| !members.settled.is_empty() && !members.is_of_aks);
    if clusters.is_empty() {
        return Ok(());
    }
    for plural in ["clusters", "machines", "machinepools"] {
        for owner in api.list_if_served(CORE_GROUP, plural).await? {
            let (meta, named) = (Meta::of(&owner), owner["spec"]["clusterName"].as_str());
            let own = clusters.iter_mut().find(|(name, _)| **name == (meta.namespace(), named.unwrap_or(meta.name())));
            if let Some((_, members)) = own {
                members.owners.push(owner.clone());
            }
        }
    }
    let mut jobs = Vec::new();
    for members in clusters.values() {
        let Some(azure_cluster) = members.azure_cluster.filter(|_| !members.owners.is_empty()) else {
            report.notes.extend(members.settled.iter().map(|object| about(object, IN_PROGRESS)));
            continue;
        };
        let subscription = text(&azure_cluster["spec"]["subscriptionID"]);
        if subscription.is_empty() {
            report.notes.push(about(azure_cluster, "it names no subscription, so zaffre needs AZURE_SUBSCRIPTION_ID"));
        } else if let Some(azure) = access.of_cluster(azure_cluster, subscription, report).await? {
            jobs.push((members, azure));
        }
    }
    let foreseen = each(&jobs, async |(members, azure)| {
        let keys: Vec<_> = members.settled.iter().filter_map(|object| Place::of_object(object)?.key()).collect();
        Ok(azure.foresee(members.with_inputs(api, survey).await?, &keys, gates).await)
    });
    let objects = jobs.iter().flat_map(|(members, _)| &members.settled);
    for (object, foreseen) in objects.zip(foreseen.await?.into_iter().flatten()) {
        match foreseen {
            Ok(Foresight { writes, leftovers, trouble }) => {
                let news = writes.into_iter().chain(trouble.map(|problem| format!("report {problem}")));
                report.notes.extend(news.map(|news| about(object, format!("zaffre will {news}"))));
                report.leftovers.extend(leftovers.into_iter().map(|leftover| about(object, leftover)));
            }
            Err(problem) => report.blockers.push(about(object, problem.message)),
        }
    }
    Ok(())
}

/// What zaffre would refuse, or its CRD would prune.
fn mistakes(kind: &Kind, object: &Value, gates: Gates) -> Vec<Mistake> {
    let mut mistakes = zaffre_catalog::validate(kind.storage, &object["spec"]);
    mistakes.extend(match Part::of(kind).filter(|_| mistakes.is_empty()) {
        Some(Part::Cluster) => check_cluster(object, gates),
        Some(Part::Machine) => check_machine(object, gates),
        Some(Part::Pool) => check_pool(object, gates),
        Some(part) if Part::HOLDERS.contains(&part) => {
            let embedded = Embedded::of(object);
            // Cluster API gives a control plane's and a pool's object some of its fields.
            let of_specs = embedded.entries.iter().flat_map(Entry::check);
            embedded
                .mistakes
                .iter()
                .cloned()
                .chain(of_specs.filter(|found| found.kind != MistakeKind::Missing))
                .collect()
        }
        _ => Vec::new(),
    });
    mistakes
}

impl Members<'_> {
    /// All that the passes over the settled objects read: those, their owners, their Namespace and their bootstrap Secrets.
    async fn with_inputs(&self, api: &Api, survey: &Survey) -> anyhow::Result<Vec<Value>> {
        let namespace = survey.namespace_of(self.settled[0]);
        let secrets = self.owners.iter().filter_map(contract::bootstrap_secret_of);
        let secrets =
            each(secrets, async |name| api.find_core(Meta::of(namespace).name(), "secrets", name).await).await?;
        let namespace =
            serde_json::json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": namespace["metadata"] });
        let objects = self.azure_cluster.into_iter().chain(self.settled.iter().copied()).chain(&self.owners).cloned();
        Ok([namespace].into_iter().chain(objects).chain(secrets.into_iter().flatten()).collect())
    }
}
