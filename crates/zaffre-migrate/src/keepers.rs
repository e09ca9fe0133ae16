//! What would put the old operator back, or take its CRDs away: Flux, Argo CD, Helm, and operators of operators.

use std::collections::BTreeSet;

use serde_json::Value;

use super::api::Api;
use super::crds::Stage;
use super::operators::Product;
use super::report::{Report, about};
use super::survey::Survey;
use super::{annotation, items, text};

const ASO_CHART: &str = "azure-service-operator";
const FLUX: [(&str, &str); 2] =
    [("kustomize.toolkit.fluxcd.io", "kustomizations"), ("helm.toolkit.fluxcd.io", "helmreleases")];

pub(super) async fn check(api: &Api, survey: &Survey, report: &mut Report) -> anyhow::Result<()> {
    let crds: Vec<_> = survey.to_take_over().filter(|crd| crd.stage == Stage::Old).map(|crd| &crd.outline).collect();
    let deployments = survey.operators.iter().filter(|one| one.product != Product::Zaffre).map(|one| &one.deployment);
    let webhooks = survey.webhooks.iter().map(|(_, configuration)| configuration);
    let parts: Vec<_> = deployments.chain(webhooks).chain(crds.iter().copied()).collect();

    let mut blockers = BTreeSet::new();
    for (group, plural) in FLUX {
        let keepers = api.list_if_served(group, plural).await?;
        let is_active = |keeper: &&Value| keeper["spec"]["suspend"] != true && is_kept_by_flux(group, keeper, &parts);
        let news = "Flux would put the old operator back; suspend it";
        blockers.extend(keepers.iter().filter(is_active).map(|keeper| about(keeper, news)));
    }
    for application in api.list_if_served("argoproj.io", "applications").await? {
        let automation = &application["spec"]["syncPolicy"]["automated"];
        if !is_kept_by_argo(&application, &parts) {
        } else if automation.is_object() && automation["enabled"] != false {
            blockers
                .insert(about(&application, "Argo CD would put the old operator back; turn off its automated sync"));
        } else {
            report.notes.push(about(&application, "a sync would put the old operator back; delete it without cascade"));
        }
    }
    for provider in api.list_if_served("operator.cluster.x-k8s.io", "infrastructureproviders").await? {
        if provider["metadata"]["name"] == "azure" {
            let news = "the Cluster API Operator would put CAPZ back; stop that operator, remove this object's \
                        finalizer, and delete it with --cascade=orphan";
            blockers.insert(about(&provider, news));
        }
    }
    for provider in api.list_if_served("clusterctl.cluster.x-k8s.io", "providers").await? {
        let news = "clusterctl would put CAPZ back when it upgrades this provider";
        report.notes.extend((provider["metadata"]["name"] == "infrastructure-azure").then(|| about(&provider, news)));
    }
    for part in &parts {
        for owner in items(&part["metadata"]["ownerReferences"]) {
            let [kind, name] = ["kind", "name"].map(|field| text(&owner[field]));
            blockers.insert(format!(
                "{kind} {name} owns a {} of the old operator, and would put it back or take it along; delete it with \
                 --cascade=orphan",
                text(&part["kind"])
            ));
        }
        blockers.extend(helm_release(survey, part).map(|release| helm_advice(release, &crds)));
    }
    report.blockers.extend(blockers);
    Ok(())
}

fn is_kept_by_flux(group: &str, keeper: &Value, parts: &[&Value]) -> bool {
    let is_labelled = |part: &&Value| {
        let labels = &part["metadata"]["labels"];
        ["name", "namespace"].iter().all(|field| labels[format!("{group}/{field}")] == keeper["metadata"][field])
    };
    keeper["spec"]["chart"]["spec"]["chart"] == ASO_CHART || parts.iter().any(is_labelled)
}

fn is_kept_by_argo(application: &Value, parts: &[&Value]) -> bool {
    let [namespace, name] = ["namespace", "name"].map(|field| text(&application["metadata"][field]));
    let is_tracked = |part: &&Value| {
        let id = annotation(part, "argocd.argoproj.io/tracking-id").and_then(|id| id.split(':').next());
        let labels = ["argocd.argoproj.io/instance", "app.kubernetes.io/instance"];
        let mut marks = labels.iter().filter_map(|label| part["metadata"]["labels"][label].as_str()).chain(id);
        marks.any(|mark| mark == name || mark == format!("{namespace}_{name}"))
    };
    let mut sources = items(&application["spec"]["sources"]).iter().chain([&application["spec"]["source"]]);
    sources.any(|source| source["chart"] == ASO_CHART) || parts.iter().any(is_tracked)
}

fn release_of(part: &Value) -> Option<[&str; 2]> {
    Some([annotation(part, "meta.helm.sh/release-namespace")?, annotation(part, "meta.helm.sh/release-name")?])
}

/// The namespace and the name of the release that a part belongs to, if Helm still has a record of it.
fn helm_release<'a>(survey: &Survey, part: &'a Value) -> Option<[&'a str; 2]> {
    let [namespace, name] = release_of(part)?;
    let is_record = |(_, store): &(String, Value)| {
        let (metadata, labels) = (&store["metadata"], &store["metadata"]["labels"]);
        metadata["namespace"] == namespace && labels["owner"] == "helm" && labels["name"] == name
    };
    survey.stores.iter().any(is_record).then_some([namespace, name])
}

fn helm_advice(release @ [namespace, name]: [&str; 2], crds: &[&Value]) -> String {
    let danger = if crds.iter().any(|crd| release_of(crd) == Some(release)) {
        "holds the CRDs, so uninstalling it would delete every object"
    } else {
        "would put the old operator back when it is upgraded, and delete its credential when it is uninstalled"
    };
    format!(
        "Helm release {namespace}/{name} {danger}. Make Helm forget it, but save these Secrets for the way back: \
         kubectl -n {namespace} delete secret -l owner=helm,name={name}"
    )
}
