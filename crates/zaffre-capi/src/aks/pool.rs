//! The ManagedClustersAgentPool of a pool.

use serde_json::{Value, json};
use zaffre_model::Mistake;
use zaffre_model::names::setting;

use super::Entry;
use crate::contract::{REPLICAS_MANAGED_BY, is_autoscaled};

/// What a MachinePool's `replicas-managed-by` says for the autoscaler of AKS.
pub const AUTOSCALER: &str = "aks";
const POOL_LABEL: &str = "kubernetes.azure.com/agentpool";
const GROUP_LABEL: &str = "kubernetes.azure.com/cluster";
/// One less than a label's value may have, since it must end in a letter or a digit.
const KEPT_IN_LABEL: usize = 62;

impl Entry {
    /// What the `replicas-managed-by` of this pool's MachinePool says for the autoscaler of AKS.
    pub fn autoscaler(&self) -> &'static str {
        if self.is_translated() { "true" } else { AUTOSCALER }
    }
}

/// Who decides the size of a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scaler {
    /// The MachinePool's `spec.replicas`.
    MachinePool,
    /// The pool's own `enableAutoScaling`.
    Aks,
    /// Whoever the MachinePool's annotation names.
    Other,
}

/// Adds what the MachinePool, which may be null, says. `exists` is whether Azure has the pool.
pub fn complete_pool(entry: &mut Entry, machine_pool: &Value, exists: bool) -> Result<Scaler, Mistake> {
    if !entry.object["spec"]["owner"]["name"].is_string() {
        return Err(entry.mistake("spec.owner", "must give the name of the control plane's ManagedCluster"));
    }
    if entry.object["spec"]["azureName"].is_null() {
        check_default_name(entry)?;
    }
    let version = machine_pool["spec"]["template"]["spec"]["version"].as_str().filter(|version| !version.is_empty());
    if let Some(version) = version {
        let source = "the MachinePool's spec.template.spec.version";
        entry.take_from(source, &["orchestratorVersion"], version.trim_start_matches('v').into())?;
    }
    if entry.annotation(setting::ADOPTION).is_none() {
        // The first pools are made by their cluster's request, so their own objects find them there.
        entry.object["metadata"]["annotations"][setting::ADOPTION] = "allow".into();
    }
    let other = machine_pool["metadata"]["annotations"][REPLICAS_MANAGED_BY].as_str();
    let other = other.filter(|manager| is_autoscaled(machine_pool) && *manager != entry.autoscaler());
    let scaler = match (entry.object["spec"]["enableAutoScaling"] == true, other) {
        (false, None) => Scaler::MachinePool,
        (true, None) => Scaler::Aks,
        (false, Some(_)) => Scaler::Other,
        (true, Some(other)) => {
            let message = format!("cannot be true while the MachinePool's {REPLICAS_MANAGED_BY} names {other:?}");
            return Err(entry.mistake("spec.enableAutoScaling", message));
        }
    };
    if scaler == Scaler::Other {
        entry.set_only_on_create("spec.count");
    }
    let replicas = machine_pool["spec"]["replicas"].as_i64().or(entry.is_translated().then_some(1));
    let Some(replicas) = replicas else { return Ok(scaler) };
    let spec = &mut entry.object["spec"];
    if scaler == Scaler::MachinePool {
        entry.take_from("the MachinePool's spec.replicas", &["count"], replicas.into())?;
    } else if !exists && spec.get("count").is_none() {
        let (least, most) = (spec["minCount"].as_i64().unwrap_or(0), spec["maxCount"].as_i64().unwrap_or(i64::MAX));
        spec["count"] = replicas.min(most).max(least).into();
    }
    Ok(scaler)
}

/// Few names of objects suit a pool, and one that does not would get its whole cluster refused.
fn check_default_name(entry: &Entry) -> Result<(), Mistake> {
    let mistakes = zaffre_catalog::validate(entry.version, &json!({ "azureName": entry.name() }));
    let Some(mistake) = mistakes.iter().find(|mistake| mistake.path.as_str() == "spec.azureName") else {
        return Ok(());
    };
    Err(entry.mistake("spec.azureName", format!("is required, since the name of a pool in Azure {}", mistake.words())))
}

/// Whether a ManagedCluster has asked for the pool, or shows it. Both are the objects in Kubernetes.
pub fn is_listed_in(pool: &Value, cluster: &Value) -> bool {
    let name = pool["spec"].get("azureName").unwrap_or(&pool["metadata"]["name"]);
    let lists = ["spec", "status"].into_iter().filter_map(|part| cluster[part]["agentPoolProfiles"].as_array());
    lists.flatten().any(|profile| profile["name"] == *name)
}

/// The label selector for the Nodes of the pool with this name in Azure.
pub fn node_selector(pool: &str) -> String {
    format!("{POOL_LABEL}={pool}")
}

/// Whether a Node is of the cluster with this node resource group, whose name AKS cuts and cleans to make a label of it.
pub fn is_node_of<'a>(label: impl FnOnce(&str) -> Option<&'a String>, node_group: &str) -> bool {
    let gist = |text: &str| {
        text.chars().take(KEPT_IN_LABEL).filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
    };
    label(GROUP_LABEL).is_some_and(|own| gist(own) == gist(node_group))
}
