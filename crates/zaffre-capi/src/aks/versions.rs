//! The Kubernetes versions of a cluster and its pools, which AKS raises in one order and never lowers.

use serde_json::Value;
use zaffre_model::names::record;

use super::{Entry, is_agent_pool};

/// A version without a patch sorts before all that have one, and asks for none in particular.
fn number(version: &Value) -> Option<Vec<u32>> {
    version.as_str()?.trim_start_matches('v').split('.').map(|part| part.parse().ok()).collect()
}

/// Keeps a pool at its version until the control plane has reached the new one, before which Azure refuses it.
///
/// `pool` and `cluster` are the objects in Kubernetes. Returns the version that has to wait.
pub fn hold_back_upgrade(entry: &mut Entry, pool: &Value, cluster: &Value) -> Option<String> {
    let (wanted, present) =
        (entry.object["spec"].get_mut("orchestratorVersion")?, &pool["status"]["orchestratorVersion"]);
    if number(wanted)? <= number(&cluster["status"]["currentKubernetesVersion"])?.max(number(present)?) {
        return None;
    }
    std::mem::replace(wanted, present.clone()).as_str().map(str::to_owned)
}

/// Raises the version of a cluster or a pool to the one that Azure has. `present` is its object, which may be null.
///
/// One that Azure lacks gets at least `least`, which may be null too.
pub fn keep_upgrade(entry: &mut Entry, present: &Value, least: &Value) {
    let (field, current) = if is_agent_pool(entry.kind) {
        ("orchestratorVersion", "currentOrchestratorVersion")
    } else {
        ("kubernetesVersion", "currentKubernetesVersion")
    };
    let floor = if present["status"]["id"].is_string() {
        &present["status"][current]
    } else if present["metadata"]["annotations"][record::INTENT].is_string() {
        // A move or a restore has taken the status away.
        &present["spec"][field]
    } else {
        least
    };
    let Some(wanted) = entry.object["spec"].get_mut(field) else { return };
    if let Some((own, mut other)) = number(wanted).zip(number(floor)) {
        other.truncate(own.len());
        if other > own {
            *wanted = floor.as_str().map(|version| version.trim_start_matches('v')).into();
        }
    }
}

/// The version that a ManagedCluster has reached by itself, if its status shows a channel that upgrades Kubernetes.
pub fn auto_upgrade_version(status: &Value) -> Option<String> {
    let channel = status["autoUpgradeProfile"]["upgradeChannel"].as_str()?;
    let version = status["currentKubernetesVersion"].as_str().filter(|_| !["none", "node-image"].contains(&channel));
    version.map(|version| format!("v{version}"))
}
