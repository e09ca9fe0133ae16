//! The Kubernetes versions of clusters and pools.
//!
//! The defaults are from recordings. The rules are from the manual of AKS ("Upgrade node pools", "Supported Kubernetes
//! versions"), and the wording of the refusals is made up. The rule for the pools in a cluster's update, with its
//! wording, is from <https://github.com/Azure/azure-cli/issues/22807>.

use serde_json::Value;

use crate::Refusal;
use crate::json::{self, text};
use crate::providers::Draft;
use crate::store::Resource;

/// What the recorded clusters that named no version got.
const DEFAULT: &str = "1.33";
/// The patch that a version without one stands for.
const PATCH: u32 = 5;

type Number = [u32; 3];

pub(super) fn of_cluster(draft: &mut Draft<'_>) -> Result<(), Refusal> {
    let before = draft.previous.and_then(|previous| number(&previous.properties()["currentKubernetesVersion"]));
    let after = settle(draft, "kubernetesVersion", "currentKubernetesVersion", DEFAULT);
    match before.zip(after) {
        Some((before, after)) if after < before || after[..2] > [before[0], before[1].saturating_add(1)][..] => {
            let message = format!("Upgrading from {} to {} is not allowed.", spell(before), spell(after));
            Err(Refusal::new(400, "OperationNotAllowed", message))
        }
        _ => check_listed_pools(draft),
    }
}

fn check_listed_pools(draft: &Draft<'_>) -> Result<(), Refusal> {
    fn asked(pool: &Resource) -> &str {
        text(&pool.properties()["orchestratorVersion"])
    }
    let cluster = draft.resource.properties();
    let is_allowed = |pool: &Resource| {
        let (version, before) = (asked(pool), draft.store.get(&pool.id).map_or(&Value::Null, Resource::properties));
        let allowed = [
            &before["orchestratorVersion"],
            &before["currentOrchestratorVersion"],
            &cluster["kubernetesVersion"],
            &cluster["currentKubernetesVersion"],
        ];
        !version.is_empty()
            && allowed.map(text).iter().any(|it| *it == version || it.starts_with(&format!("{version}.")))
    };
    let pools = draft.family;
    if draft.previous.is_none() || pools.iter().all(|pool| asked(pool).is_empty()) || pools.iter().all(is_allowed) {
        return Ok(());
    }
    let message = "Using managed cluster api, all Agent pools' OrchestratorVersion must be all specified or all \
                   unspecified. If all specified, they must be stay unchanged or the same with control plane.";
    Err(Refusal::new(400, "NotAllAgentPoolOrchestratorVersionSpecifiedAndUnchanged", message))
}

pub(super) fn of_pool(draft: &mut Draft<'_>) -> Result<(), Refusal> {
    let id = draft.resource.id.parent();
    let cluster = draft.family.iter().find(|one| one.id.key() == id.key()).or_else(|| draft.store.get(&id));
    let cluster = cluster.map_or(&Value::Null, Resource::properties);
    let own = settle(draft, "orchestratorVersion", "currentOrchestratorVersion", text(&cluster["kubernetesVersion"]));
    // A minor version alone asks for no patch in particular.
    let depth = text(&draft.resource.properties()["orchestratorVersion"]).split('.').count().min(3);
    match own.zip(number(&cluster["currentKubernetesVersion"])) {
        Some((own, limit)) if own[..depth] > limit[..depth] => {
            let message = format!(
                "Node pool version {} and control plane version {} are incompatible.",
                spell(own),
                spell(limit)
            );
            Err(Refusal::new(400, "NodePoolMcVersionIncompatible", message))
        }
        _ => Ok(()),
    }
}

/// Fills in the version that is asked for and the one that runs, and gives that.
fn settle(draft: &mut Draft<'_>, asked: &str, current: &str, default: &str) -> Option<Number> {
    let before = draft.previous.map_or(&Value::Null, Resource::properties);
    let candidates = [text(&draft.resource.properties()[asked]), text(&before[asked]), default];
    let version = candidates.into_iter().find(|version| !version.is_empty())?.to_owned();
    let running = match text(&before[current]) {
        // A minor version alone asks for no new patch.
        running if running.starts_with(&format!("{version}.")) => running.to_owned(),
        _ if version.split('.').count() == 2 => format!("{version}.{PATCH}"),
        _ => version.clone(),
    };
    json::set(&mut draft.resource.body, &format!("/properties/{asked}"), version);
    json::set(&mut draft.resource.body, &format!("/properties/{current}"), running);
    number(&draft.resource.properties()[current])
}

fn number(version: &Value) -> Option<Number> {
    text(version).split('.').map(|part| part.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn spell([major, minor, patch]: Number) -> String {
    format!("{major}.{minor}.{patch}")
}
