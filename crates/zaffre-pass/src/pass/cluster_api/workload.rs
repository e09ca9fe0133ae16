//! A workload cluster, which is reached by the Secret `<cluster>-kubeconfig`.

use k8s_openapi::api::core::v1::Node;
use zaffre_model::{Pace, Problem, Reason};

use super::family::read_secret;
use crate::Unreachable;
use crate::pass::tracked::Tracked;

/// The Nodes that match a label selector, which may be empty; none while the cluster has no kubeconfig.
///
/// A change of the Secret wakes the object, and a change of a Node wakes nothing.
pub(super) async fn nodes(tracked: &Tracked<'_>, cluster: &str, selector: &str) -> Result<Option<Vec<Node>>, Problem> {
    let Some(kubeconfig) = kubeconfig_of(tracked, cluster).await? else { return Ok(None) };
    let nodes = tracked.controller.host.nodes(&kubeconfig, selector).await;
    nodes.map(Some).map_err(|cause| problem_of(cause, cluster, "list the Nodes"))
}

/// Makes the ConfigMap `kube-public/cluster-info` hold this text.
pub(super) async fn set_cluster_info(tracked: &Tracked<'_>, cluster: &str, text: &str) -> Result<(), Problem> {
    let kubeconfig = kubeconfig_of(tracked, cluster).await?.unwrap_or_default();
    let written = tracked.controller.host.set_cluster_info(&kubeconfig, text).await;
    written.map_err(|cause| problem_of(cause, cluster, "write the ConfigMap kube-public/cluster-info"))
}

async fn kubeconfig_of(tracked: &Tracked<'_>, cluster: &str) -> Result<Option<Vec<u8>>, Problem> {
    let name = (tracked.record.key.namespace.clone(), format!("{cluster}-kubeconfig").into());
    Ok(read_secret(tracked, &name).await?.and_then(|secret| Some(secret.data?.remove("value")?.0)))
}

fn problem_of(cause: Unreachable, cluster: &str, task: &str) -> Problem {
    let reason = Reason::WorkloadClusterUnreachable;
    match cause {
        Unreachable::Kubeconfig(why) => {
            Problem::error(reason, format!("The kubeconfig in Secret {cluster}-kubeconfig {why}"))
        }
        Unreachable::Server(why) => {
            Problem::warning(reason, format!("Cannot {task} of cluster {cluster}: {why}"), Pace::Normal)
        }
    }
}
