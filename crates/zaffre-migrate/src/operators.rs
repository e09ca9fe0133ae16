//! The operators that are installed, whether they run, and their admission webhooks.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use zaffre_catalog::CLUSTER_API_GROUP;
use zaffre_pass::variables::{is_known, unknown_variables};

use super::access::{SETTINGS, input_of};
use super::api::Api;
use super::{items, text};

pub(super) const ADMISSION: &str = "/apis/admissionregistration.k8s.io/v1";

/// An operator that may run in the cluster.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    /// Azure Service Operator v2.
    Aso,
    /// Cluster API Provider Azure.
    Capz,
    /// zaffre itself.
    Zaffre,
}

impl Product {
    fn of(deployment: &Value) -> Option<Self> {
        let labels = &deployment["metadata"]["labels"];
        let containers = items(&deployment["spec"]["template"]["spec"]["containers"]);
        // The registry's name says nothing of the program.
        let programs = || containers.iter().filter_map(|container| text(&container["image"]).rsplit('/').next());
        let runs = |names: &[&str]| programs().any(|image| names.iter().any(|name| image.starts_with(name)));
        let is_named = |name: &str| deployment["metadata"]["name"] == name;
        if labels["app.kubernetes.io/name"] == "zaffre" || runs(&["zaffre"]) {
            Some(Self::Zaffre)
        } else if is_named("azureserviceoperator-controller-manager")
            || runs(&["azureserviceoperator", "azure-service-operator"])
        {
            Some(Self::Aso)
        } else if is_named("capz-controller-manager") || runs(&["cluster-api-azure-controller"]) {
            Some(Self::Capz)
        } else {
            None
        }
    }

    /// The name of the Lease that the leader of this product holds.
    pub fn lease(self) -> &'static str {
        match self {
            Self::Aso => "controllers-leader-election-azinfra-generated",
            Self::Capz => "controller-leader-election-capz",
            Self::Zaffre => "zaffre",
        }
    }
}

impl Display for Product {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Aso => "ASO",
            Self::Capz => "CAPZ",
            Self::Zaffre => "zaffre",
        })
    }
}

/// One Deployment of a product.
pub struct Operator {
    /// The program that it runs.
    pub product: Product,
    /// The whole Deployment.
    pub deployment: Value,
}

impl Operator {
    /// Every Deployment in the cluster that runs one of the products.
    pub async fn all(api: &Api) -> anyhow::Result<Vec<Self>> {
        let deployments = api.list("/apis/apps/v1/deployments").await?.into_iter();
        Ok(deployments.filter_map(|deployment| Some(Self { product: Product::of(&deployment)?, deployment })).collect())
    }

    /// The namespace of the Deployment.
    pub fn namespace(&self) -> &str {
        text(&self.deployment["metadata"]["namespace"])
    }

    /// The spec of its pods.
    pub fn pod(&self) -> &Value {
        &self.deployment["spec"]["template"]["spec"]
    }

    /// The value of a variable that its pod spells out.
    pub fn variable(&self, name: &str) -> Option<&str> {
        let mut variables = items(&self.pod()["containers"]).iter().flat_map(|container| items(&container["env"]));
        variables.find(|variable| variable["name"] == name)?["value"].as_str().filter(|value| !value.is_empty())
    }

    /// The value of one of its `--flag=value` arguments.
    pub fn flag(&self, name: &str) -> Option<&str> {
        let mut arguments = items(&self.pod()["containers"]).iter().flat_map(|container| items(&container["args"]));
        arguments.find_map(|argument| text(argument).strip_prefix(name)?.strip_prefix('='))
    }
}

/// A note for each variable of an old operator that zaffre would pass over.
pub(super) async fn unknown_settings(api: &Api, operators: &[Operator]) -> anyhow::Result<Vec<String>> {
    let mut notes = Vec::new();
    for operator in operators.iter().filter(|operator| operator.product != Product::Zaffre) {
        let variables = items(&operator.pod()["containers"]).iter().flat_map(|container| items(&container["env"]));
        let in_pod: Vec<_> = variables.map(|variable| text(&variable["name"]).to_owned()).collect();
        let mut unknown: BTreeSet<_> = unknown_variables(&in_pod).cloned().collect();
        if operator.product == Product::Aso {
            let secret = api.find_core(operator.namespace(), "secrets", SETTINGS).await?.unwrap_or_default();
            unknown.extend(input_of(&secret).data.into_keys().filter(|name| !is_known(name)));
        }
        let (product, namespace) = (operator.product, operator.namespace());
        notes.extend(
            unknown.iter().map(|name| format!("{product} in {namespace} has the setting {name}, which zaffre lacks")),
        );
    }
    Ok(notes)
}

/// A blocker for each sign that one of the products runs.
pub async fn running(api: &Api, operators: &[Operator], products: &[Product]) -> anyhow::Result<Vec<String>> {
    let mut blockers = Vec::new();
    let leases = api.list("/apis/coordination.k8s.io/v1/leases").await?;
    for &product in products {
        let before = blockers.len();
        for operator in operators.iter().filter(|operator| operator.product == product) {
            let (namespace, name) = (operator.namespace(), text(&operator.deployment["metadata"]["name"]));
            if operator.deployment["spec"]["replicas"] != 0 {
                let command = format!("kubectl -n {namespace} scale deployment {name} --replicas=0");
                blockers.push(format!("{product} is still running. Stop it: {command}"));
            } else if has_pods(api, operator).await? {
                blockers.push(format!("{product} is still running: wait for the pods of {namespace}/{name} to end"));
            }
        }
        let held = leases.iter().find(|lease| lease["metadata"]["name"] == product.lease() && is_held(&lease["spec"]));
        if let Some(lease) = held.filter(|_| blockers.len() == before) {
            let (holder, namespace) = (text(&lease["spec"]["holderIdentity"]), text(&lease["metadata"]["namespace"]));
            blockers.push(format!(
                "{product} is still running: {holder} holds its Lease in {namespace}. Stop it, or wait for the Lease to end"
            ));
        }
    }
    Ok(blockers)
}

/// A Deployment does not count the pods that are shutting down.
async fn has_pods(api: &Api, operator: &Operator) -> anyhow::Result<bool> {
    let selector = operator.deployment["spec"]["selector"]["matchLabels"].as_object().cloned().unwrap_or_default();
    let is_its = |pod: &Value| {
        let has_ended = ["Succeeded", "Failed"].contains(&text(&pod["status"]["phase"]));
        !has_ended && selector.iter().all(|(key, value)| pod["metadata"]["labels"][key] == *value)
    };
    let pods = api.list(&format!("/api/v1/namespaces/{}/pods", operator.namespace())).await?;
    Ok(!selector.is_empty() && pods.iter().any(is_its))
}

/// Whether the spec of a Lease names a holder who has renewed it in time.
pub fn is_held(lease: &Value) -> bool {
    let duration = SignedDuration::from_secs(lease["leaseDurationSeconds"].as_i64().unwrap_or_default());
    let renewed = text(&lease["renewTime"]).parse::<Timestamp>();
    !text(&lease["holderIdentity"]).is_empty()
        && renewed.is_ok_and(|time| Timestamp::now().duration_since(time) < duration)
}

/// The configurations that hold only webhooks of ASO or CAPZ, each with its path.
pub(super) async fn webhooks(api: &Api) -> anyhow::Result<Vec<(String, Value)>> {
    let mut found = Vec::new();
    for plural in ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"] {
        for configuration in api.list(&format!("{ADMISSION}/{plural}")).await? {
            let (name, all) = (text(&configuration["metadata"]["name"]), items(&configuration["webhooks"]));
            // CAPZ has a webhook whose name follows no rule, on the same server as its others.
            let servers: Vec<_> = all.iter().filter(|webhook| is_of_old_operator(webhook)).map(server_of).collect();
            if !all.is_empty() && all.iter().all(|webhook| servers.contains(&server_of(webhook))) {
                found.push((format!("{ADMISSION}/{plural}/{name}"), configuration));
            }
        }
    }
    Ok(found)
}

fn server_of(webhook: &Value) -> [&str; 3] {
    let client = &webhook["clientConfig"];
    let host = text(&client["url"]).split('/').nth(2).unwrap_or_default();
    [text(&client["service"]["namespace"]), text(&client["service"]["name"]), host]
}

/// A policy engine may guard the same kinds, but does not name its webhook for one, as in `default.VERSION.KIND.GROUP`.
fn is_of_old_operator(webhook: &Value) -> bool {
    let (purpose, subject) = text(&webhook["name"]).split_once('.').unwrap_or_default();
    let guards_its_namesake = |rule: &Value| {
        let is_named = |group: &Value| subject.strip_suffix(text(group)).is_some_and(|rest| rest.ends_with('.'));
        let is_of_azure = |group: &Value| {
            text(group).ends_with(".azure.com")
                || group == CLUSTER_API_GROUP && subject.starts_with("azure") && !subject.starts_with("azurestack")
        };
        items(&rule["apiGroups"]).iter().all(|group| is_named(group) && is_of_azure(group))
    };
    let rules = items(&webhook["rules"]);
    ["default", "mutation", "validate", "validation"].contains(&purpose)
        && !rules.is_empty()
        && rules.iter().all(guards_its_namesake)
}
