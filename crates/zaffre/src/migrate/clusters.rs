//! Checks CAPZ's objects, and foretells what zaffre would write for them. They need no memory: their tags say enough.

use std::collections::HashMap;

use serde_json::Value;
use zaffre_capi::aks::{Embedded, Entry};
use zaffre_capi::contract::{self, CORE_GROUP, Part};
use zaffre_capi::pool::check_pool;
use zaffre_capi::{Gates, Memories, Neighbours, check_cluster, check_machine};
use zaffre_catalog::{Kind, Mistake};
use zaffre_model::Problem;
use zaffre_object::{Controls, Defaults, Meta};
use zaffre_operator::FeatureGates;

use super::access::{Access, input_of};
use super::api::{Api, each};
use super::operators::Product;
use super::report::{Report, about};
use super::survey::Survey;
use super::{items, text};
use crate::direct::Azure;
use crate::direct::live::as_manifest;
use crate::offline::{Node, Provision, Resource};

/// Cluster API's own objects, by kind, namespace and name.
struct Owners(HashMap<[String; 3], Value>);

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
    let mut parts = Vec::new();
    for (kind, object) in objects.filter_map(|(crd, object)| Some((crd.kind?, object))) {
        let before = report.blockers.len();
        report.blockers.extend(mistakes(kind, object, gates).iter().map(|mistake| about(object, mistake)));
        for operation in items(&object["status"]["longRunningOperationStates"]) {
            let [service, name] = ["serviceName", "name"].map(|field| text(&operation[field]));
            report
                .blockers
                .push(about(object, format!("an operation on {service} {name} is in flight; let CAPZ end it")));
        }
        let part = Part::of(kind).filter(|part| matches!(part, Part::Cluster | Part::Machine | Part::Pool));
        if part.is_some() && report.blockers.len() == before && !contract::is_externally_managed(object) {
            parts.push(object);
        }
    }
    if parts.is_empty() {
        return Ok(());
    }

    let (owners, mut jobs) = (Owners::read(api).await?, Vec::new());
    for object in parts {
        let is_settled = contract::is_provisioned(object) && !Meta::of(object).is_deleting();
        let provision = if is_settled { owners.provision(api, survey, object, gates).await? } else { None };
        let Some(provision) = provision else {
            report.notes.push(about(object, "it is being made or deleted, and zaffre will go on with that"));
            continue;
        };
        if provision.subscription.is_empty() {
            report.notes.push(about(object, "it names no subscription, so zaffre needs AZURE_SUBSCRIPTION_ID"));
        } else if let Some(azure) = access.of_cluster(&provision.azure_cluster, &provision.subscription, report).await?
        {
            jobs.push((provision, azure));
        }
    }
    let foreseen = each(&jobs, async |(provision, azure)| Ok(foresee(survey, provision, azure).await)).await?;
    for ((provision, _), foreseen) in jobs.iter().zip(foreseen) {
        let object = &provision.resource.manifest.object;
        match foreseen {
            Ok((news, leftovers)) => {
                report.notes.extend(news.into_iter().map(|news| about(object, news)));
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
            embedded.mistakes.iter().cloned().chain(of_specs.filter(|found| found.message != "is required")).collect()
        }
        _ => Vec::new(),
    });
    mistakes
}

/// What zaffre will write or report, and the differences that it will leave.
async fn foresee(survey: &Survey, provision: &Provision, azure: &Azure) -> Result<(Vec<String>, Vec<String>), Problem> {
    let subject = provision.resource.subject();
    let controls = Controls::of_manifest(&subject, survey.namespace_of(subject.object), &Defaults::default())?;
    let memories = Memories::new();
    let (writes, leftovers, report) =
        azure.foresee(&*provision.recipe(&memories)?, &controls.rules, &provision.secrets()).await?;
    let writes = writes.into_iter().map(|write| format!("zaffre will {write}"));
    let trouble = report.problem.filter(|problem| problem.severity != zaffre_model::Severity::Info);
    Ok((writes.chain(trouble.map(|problem| format!("zaffre will report {problem}"))).collect(), leftovers))
}

impl Owners {
    async fn read(api: &Api) -> anyhow::Result<Self> {
        let mut all = HashMap::new();
        for plural in ["clusters", "machines", "machinepools"] {
            for owner in api.list_if_served(CORE_GROUP, plural).await? {
                let key = [&owner["kind"], &owner["metadata"]["namespace"], &owner["metadata"]["name"]];
                all.insert(key.map(|part| text(part).to_owned()), owner);
            }
        }
        Ok(Self(all))
    }

    /// None while Cluster API has not tied the object to its cluster.
    async fn provision(
        &self,
        api: &Api,
        survey: &Survey,
        object: &Value,
        gates: Gates,
    ) -> anyhow::Result<Option<Provision>> {
        let namespace = text(&object["metadata"]["namespace"]);
        let find = |kind: &str, name: Option<&str>| self.0.get(&[kind, namespace, name?].map(str::to_owned));
        let Some(cluster) = find("Cluster", contract::cluster_of(object)) else { return Ok(None) };
        let is_its_infrastructure = |other: &&Value| {
            other["kind"] == "AzureCluster"
                && other["metadata"]["namespace"] == namespace
                && other["metadata"]["name"] == contract::infrastructure_of(cluster)["name"]
        };
        let azure_cluster = survey.objects().filter(|(crd, _)| crd.is_of_capz()).map(|(_, other)| other);
        let Some(azure_cluster) = azure_cluster.into_iter().find(is_its_infrastructure) else { return Ok(None) };
        let mut node = None;
        if let Some(kind) = text(&object["kind"]).strip_prefix("Azure").filter(|kind| *kind != "Cluster") {
            let Some(machine) = find(kind, contract::owner(object, kind)) else { return Ok(None) };
            let secret =
                api.find_core(namespace, "secrets", contract::bootstrap_secret_of(machine).unwrap_or_default()).await?;
            node = Some(Node { machine: machine.clone(), bootstrap: secret.as_ref().map(input_of) });
        }
        Ok(Resource::of(as_manifest(object)?, 0).map(|resource| Provision {
            resource,
            cluster: cluster.clone(),
            azure_cluster: azure_cluster.clone(),
            subscription: text(&azure_cluster["spec"]["subscriptionID"]).to_owned(),
            gates,
            node,
            neighbours: Neighbours::default(),
            is_remembered: true,
        }))
    }
}
