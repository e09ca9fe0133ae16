//! The Nodes of a workload cluster, which is reached by the Secret `<cluster>-kubeconfig`.

use k8s_openapi::api::core::v1::Node;
use zaffre_model::{Pace, Problem, Reason};

use super::family::read_secret;
use crate::Unreachable;
use crate::pass::tracked::Tracked;

/// The Nodes that match a label selector, which may be empty; none while the cluster has no kubeconfig.
///
/// A change of the Secret wakes the object, and a change of a Node wakes nothing.
pub(super) async fn nodes(tracked: &Tracked<'_>, cluster: &str, selector: &str) -> Result<Option<Vec<Node>>, Problem> {
    let name = format!("{cluster}-kubeconfig");
    let secret = read_secret(tracked, &(tracked.record.key.namespace.clone(), name.as_str().into())).await?;
    let Some(kubeconfig) = secret.and_then(|secret| secret.data?.remove("value")) else { return Ok(None) };
    let reason = Reason::WorkloadClusterUnreachable;
    tracked.controller.host.nodes(&kubeconfig.0, selector).await.map(Some).map_err(|cause| match cause {
        Unreachable::Kubeconfig(why) => Problem::error(reason, format!("The kubeconfig in Secret {name} {why}")),
        Unreachable::Server(why) => {
            Problem::warning(reason, format!("Cannot list the Nodes of cluster {cluster}: {why}"), Pace::Normal)
        }
    })
}
