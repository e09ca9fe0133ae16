//! CAPZ's deprecated `AzureManaged…` kinds, as the ASO objects that they stand for.
//!
//! The objects have CAPZ's names and owners, so that those which CAPZ has made are taken over as they are.

mod cluster;
mod defaults;
mod network;
mod pool;
mod shaping;
mod successor;
#[cfg(test)]
mod tests;

use serde_json::{Value, json};
use zaffre_catalog::Kind;
use zaffre_model::names::setting;
use zaffre_model::{ClusterTags, Mistake};

pub use self::defaults::unstored_defaults;
pub use self::successor::{successor_of, successor_resources};
use super::borrowing::BORROW;
use crate::contract::{self, CLUSTER_NAME, Part};
use crate::tags;

/// With a cluster's name before it, this names the credential Secret of its objects.
pub const CREDENTIAL_SUFFIX: &str = "-aso-secret";
/// The label in which CAPZ repeats a pool's mode.
pub const MODE_LABEL: &str = "azuremanagedmachinepool.infrastructure.cluster.x-k8s.io/agentpoolmode";
/// Stands in where only the names and the policies of the objects matter.
const NO_SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000000";

/// The group, the kind and the version of one sort of object, and the condition in which CAPZ shows how those stand.
#[derive(Clone, Copy)]
struct Target(&'static str, &'static str, &'static str, &'static str);

const GROUP: Target = Target("resources.azure.com", "ResourceGroup", "v1api20200601", "ResourceGroupReady");
const VNET: Target = Target("network.azure.com", "VirtualNetwork", "v1api20201101", "VNetReady");
const SUBNET: Target = Target("network.azure.com", "VirtualNetworksSubnet", "v1api20201101", "SubnetsReady");
const ENDPOINT: Target = Target("network.azure.com", "PrivateEndpoint", "v1api20220701", "PrivateEndpointsReady");
const CLUSTER: Target = Target(super::GROUP, "ManagedCluster", "v1api20250801", "ManagedClusterRunning");
const POOL: Target = Target(super::GROUP, "ManagedClustersAgentPool", "v1api20250801", "AgentPoolsReady");
const MEMBER: Target = Target(super::GROUP, "FleetsMember", "v1api20250301", "FleetReady");
const EXTENSION: Target =
    Target("kubernetesconfiguration.azure.com", "Extension", "v1api20230501", "AKSExtensionsReady");
const PREVIEW_VERSION: &str = "v20251002preview";

/// CAPZ's condition for the objects of a kind; none if no translation gives such an object.
pub fn condition_of(kind: &Kind) -> Option<&'static str> {
    let targets = [GROUP, VNET, SUBNET, ENDPOINT, CLUSTER, POOL, MEMBER, EXTENSION];
    targets.into_iter().find(|target| (target.0, target.1) == (kind.group, kind.name)).map(|target| target.3)
}

/// Whether the objects of a kind are the group or the network that a cluster lies in.
pub fn is_ground(kind: &Kind) -> bool {
    [GROUP, VNET, SUBNET].iter().any(|target| (target.0, target.1) == (kind.group, kind.name))
}

/// What a translation needs beside the object itself. An object that is not known is null.
#[derive(Clone, Copy)]
pub struct Around<'a> {
    /// The Cluster.
    pub cluster: &'a Value,
    /// Its AzureManagedControlPlane, if the object is a pool.
    pub control_plane: &'a Value,
    /// The subscription of a control plane that names none.
    pub subscription: Option<&'a str>,
}

impl Around<'_> {
    /// Enough to tell the kinds, the names and the policies of the objects.
    pub const NOTHING: Self = Self { cluster: &Value::Null, control_plane: &Value::Null, subscription: None };
}

/// A control plane with its defaults.
struct Setting<'a> {
    cluster: &'a Value,
    cluster_name: &'a str,
    /// The name of the control plane, which is that of the cluster in Azure.
    name: &'a str,
    spec: Value,
    subscription: &'a str,
}

/// The manifests that an object of one of the three kinds stands for.
pub(super) fn translate(part: Part, holder: &Value, around: Around<'_>) -> Result<Vec<Value>, Mistake> {
    let control_plane = if part == Part::ManagedPool { around.control_plane } else { holder };
    let name = control_plane["metadata"]["name"].as_str().unwrap_or_default();
    let cluster_name = around.cluster["metadata"]["name"].as_str().or(contract::cluster_of(holder)).unwrap_or(name);
    let own = control_plane["spec"]["subscriptionID"].as_str().filter(|id| !id.is_empty());
    let setting = Setting {
        cluster: around.cluster,
        cluster_name,
        name,
        spec: defaults::of_control_plane(control_plane, cluster_name),
        subscription: own.or(around.subscription).unwrap_or(NO_SUBSCRIPTION),
    };
    match part {
        Part::ManagedControlPlane => {
            let mut manifests = network::ground(&setting);
            manifests.push(cluster::managed_cluster(&setting)?);
            manifests.extend(network::private_endpoints(&setting));
            manifests.extend(cluster::additions(&setting));
            Ok(manifests)
        }
        Part::ManagedPool => Ok(vec![pool::agent_pool(&setting, holder)?]),
        _ => refuse_policies(holder).map(|()| Vec::new()),
    }
}

/// The successor of an AzureManagedCluster holds the resource group, so a user may well expect these to spare that.
fn refuse_policies(cluster: &Value) -> Result<(), Mistake> {
    let is_set = |name: &&str| cluster["metadata"]["annotations"].get(name).is_some();
    let Some(name) = [setting::RECONCILE_POLICY, setting::DELETION_DELAY].into_iter().find(is_set) else {
        return Ok(());
    };
    let fault = "has no effect, since an AzureManagedCluster has no resources";
    let mistake = Mistake::advised(fault, "move it to the AzureManagedControlPlane");
    Err(Mistake::new(zaffre_model::ObjectPath::of_annotation(name), mistake))
}

impl Setting<'_> {
    fn text(&self, pointer: &str) -> &str {
        self.spec.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    /// The id of a resource in one of the subscription's groups. `path` begins with its provider.
    fn id(&self, group: &str, path: &str) -> String {
        format!("/subscriptions/{}/resourceGroups/{group}/providers/{path}", self.subscription)
    }

    fn tags(&self, name: &str, role: Option<&str>) -> Value {
        let owner = ClusterTags { name: self.cluster_name.to_owned(), signatures: Vec::new() };
        let additional = serde_json::from_value(self.spec["additionalTags"].clone()).unwrap_or_default();
        json!(tags::owned(&owner, Some(name), role, &additional))
    }

    /// The target of a cluster or a pool at the version that the control plane asks for.
    fn of_aks(&self, target: Target) -> Target {
        let is_preview = self.spec["enablePreviewFeatures"] == true;
        if is_preview { Target(target.0, target.1, PREVIEW_VERSION, target.3) } else { target }
    }

    /// `spec` may name its fields as CAPZ does, and have empty ones.
    fn manifest(&self, target: Target, name: &str, spec: &Value) -> Value {
        let Target(group, kind, version, _) = target;
        let served = zaffre_catalog::kind(group, kind).and_then(|kind| kind.version(version));
        let credential = format!("{}{CREDENTIAL_SUFFIX}", self.cluster_name);
        json!({
            "apiVersion": format!("{group}/{version}"),
            "kind": kind,
            "metadata": {
                "name": object_name(name),
                "labels": { CLUSTER_NAME: self.cluster_name },
                "annotations": { setting::CREDENTIAL_FROM: credential },
            },
            "spec": shaping::conform(served.expect("each target is in the catalog").spec, spec),
        })
    }
}

fn annotated(mut manifest: Value, name: &str, value: &str) -> Value {
    manifest["metadata"]["annotations"][name] = value.into();
    manifest
}

fn borrowable(manifest: Value) -> Value {
    annotated(manifest, BORROW, "true")
}

fn reference_to(target: Target, name: &str) -> Value {
    json!({ "group": target.0, "kind": target.1, "name": object_name(name) })
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// CAPZ's name for the object of a resource. A name with a variable is left for whoever fills that in.
fn object_name(azure_name: &str) -> String {
    if azure_name.contains("${") {
        return azure_name.to_owned();
    }
    let lower = azure_name.to_lowercase();
    let words = lower.split(|sign: char| !sign.is_ascii_alphanumeric() && sign != '-').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").trim_matches('-').to_owned()
}
