//! What Kubernetes' cloud provider and storage drivers make from inside a cluster, known by their tags and names.
//!
//! The facts are from kubernetes-sigs/cloud-provider-azure, azuredisk-csi-driver and azurefile-csi-driver.

use serde_json::Value;
use zaffre_model::{ArmId, tag};

use super::Layout;
use super::part::Kind;
use crate::zone::ZONE_TYPE;

/// The cloud provider's name for any cluster whose manifests do not set `--cluster-name`.
const UNNAMED: &str = "kubernetes";
const CLUSTER_TAGS: [&str; 2] = ["k8s-azure-cluster-name", "kubernetes-cluster-name"];
const SERVICE_TAGS: [&str; 2] = ["k8s-azure-service", "k8s-azure-owner-service"];
const VOLUME_TAGS: [&str; 3] =
    ["k8s-azure-created-by", "kubernetes.io-created-for-pv-name", "kubernetes.io-created-for-snapshot-name"];
const VOLUME_TYPES: [&str; 3] =
    ["Microsoft.Compute/disks", "Microsoft.Compute/snapshots", "Microsoft.Storage/storageAccounts"];

/// How sure it is that a resource was made from inside this very cluster.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Maker {
    /// Its name or a tag names the cluster.
    ThisCluster,
    /// Nothing on it names a cluster, so it is this one's only if no other lives in the group.
    SomeCluster,
}

/// Who made a resource of a group's list, if a workload did. `siblings` is the whole list.
pub(super) fn maker(layout: &Layout, id: &ArmId, item: &Value, siblings: &[(ArmId, &Value)]) -> Option<Maker> {
    let by_name = |name: &str| match name {
        _ if name.eq_ignore_ascii_case(&layout.owner.name) => Some(Maker::ThisCluster),
        UNNAMED => Some(Maker::SomeCluster),
        _ => None,
    };
    let name = id.name().to_lowercase();
    let reaches_a_volume = |endpoint: &ArmId| {
        let account = endpoint.name().split_once("-pvtendpoint").map(|(account, _)| account);
        siblings.iter().any(|(id, item)| Some(id.name()) == account && is_volume(id, item))
    };
    match Kind::of(id) {
        Some(Kind::Balancer) => {
            let stem = name.strip_suffix("-internal").unwrap_or(&name);
            let configured = layout.network().node_outbound_lb.as_ref().map(|balancer| balancer.name.to_lowercase());
            // An untagged load balancer of the configured name itself is one that the cluster has borrowed.
            match configured {
                Some(configured) if configured == stem => (configured != name).then_some(Maker::ThisCluster),
                _ => by_name(stem),
            }
        }
        Some(Kind::Address | Kind::PrivateLink) => match CLUSTER_TAGS.iter().find_map(|name| tag(item, name)) {
            Some(cluster) => by_name(cluster),
            None => has_any(item, &SERVICE_TAGS).then_some(Maker::SomeCluster),
        },
        Some(Kind::PrivateEndpoint) => reaches_a_volume(id).then_some(Maker::SomeCluster),
        _ if id.is_of_type(ZONE_TYPE) => {
            let is_of_storage = name.starts_with("privatelink.file.") || name.starts_with("privatelink.blob.");
            (is_of_storage && siblings.iter().any(|(other, _)| reaches_a_volume(other))).then_some(Maker::SomeCluster)
        }
        _ => is_volume(id, item).then_some(Maker::SomeCluster),
    }
}

fn is_volume(id: &ArmId, item: &Value) -> bool {
    VOLUME_TYPES.iter().any(|arm_type| id.is_of_type(arm_type)) && has_any(item, &VOLUME_TAGS)
}

fn has_any(item: &Value, tags: &[&str]) -> bool {
    tags.iter().any(|name| tag(item, name).is_some())
}
