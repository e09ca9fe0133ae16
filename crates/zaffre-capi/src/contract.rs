//! What Cluster API's provider contract says of any object, whatever its recipe.

use serde_json::Value;
use zaffre_catalog::Kind;

/// The API group of Cluster API's own kinds.
pub const CORE_GROUP: &str = "cluster.x-k8s.io";
/// While an object has this annotation, `clusterctl move` waits.
pub const BLOCK_MOVE: &str = "clusterctl.cluster.x-k8s.io/block-move";
/// `clusterctl move` puts this in place of all an object's annotations, and then deletes the object.
pub const DELETE_FOR_MOVE: &str = "clusterctl.cluster.x-k8s.io/delete-for-move";
/// `clusterctl move` takes an object with this label along, with all that it owns.
pub const MOVE_HIERARCHY: &str = "clusterctl.cluster.x-k8s.io/move-hierarchy";
/// An object with this annotation is left alone.
pub const PAUSED: &str = "cluster.x-k8s.io/paused";
/// The label by which an object names the installation that serves it.
pub const WATCH_FILTER: &str = "cluster.x-k8s.io/watch-filter";
/// On a MachinePool, this annotation hands the pool's size to an autoscaler in Azure.
pub const REPLICAS_MANAGED_BY: &str = "cluster.x-k8s.io/replicas-managed-by";
/// This annotation picks a machine of a pool for deletion.
pub const DELETE_MACHINE: &str = "cluster.x-k8s.io/delete-machine";
/// The label by which a pool's Machines and their infrastructure name their MachinePool.
pub const POOL_NAME: &str = "cluster.x-k8s.io/pool-name";
/// The label by which an object names its Cluster.
pub const CLUSTER_NAME: &str = "cluster.x-k8s.io/cluster-name";

const MANAGED_BY: &str = "cluster.x-k8s.io/managed-by";
const CLONED_FROM: &str = "cluster.x-k8s.io/cloned-from-groupkind";

/// What an object is to its cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// An AzureCluster.
    Cluster,
    /// An AzureMachine.
    Machine,
    /// An AzureMachineTemplate.
    MachineTemplate,
    /// An AzureClusterIdentity.
    Identity,
    /// An AzureASOManagedCluster or an AzureManagedCluster.
    ManagedCluster,
    /// An AzureASOManagedControlPlane or an AzureManagedControlPlane.
    ManagedControlPlane,
    /// An AzureASOManagedMachinePool or an AzureManagedMachinePool.
    ManagedPool,
    /// An AzureMachinePool.
    Pool,
    /// An AzureMachinePoolMachine.
    PoolMachine,
}

impl Part {
    /// The parts of an AKS cluster, which embed ASO objects.
    pub const HOLDERS: [Self; 3] = [Self::ManagedCluster, Self::ManagedControlPlane, Self::ManagedPool];

    /// None for a kind that is not Cluster API's, or that only other controllers read.
    pub fn of(kind: &Kind) -> Option<Self> {
        let mut parts =
            [Self::Cluster, Self::Machine, Self::MachineTemplate, Self::Identity, Self::Pool, Self::PoolMachine]
                .into_iter()
                .chain(Self::HOLDERS);
        parts.find(|part| kind.is_cluster_api() && part.has_kind(kind.name))
    }

    /// The holder that a reference, such as an owner reference, names by its `kind` and its group.
    pub fn of_holder(reference: &Value) -> Option<Self> {
        let group = reference["apiGroup"].as_str().or_else(|| reference["apiVersion"].as_str()?.split('/').next())?;
        let kind = reference["kind"].as_str().filter(|_| group == zaffre_catalog::CLUSTER_API_GROUP)?;
        Self::HOLDERS.into_iter().find(|part| part.has_kind(kind))
    }

    /// Whether objects of the kind with this name are such parts.
    pub fn has_kind(self, name: &str) -> bool {
        self.kind_name() == name || self.translated_kind_name() == Some(name)
    }

    /// The deprecated kind of a holder.
    pub fn translated_kind(self) -> &'static Kind {
        let kind = |name| zaffre_catalog::kind(zaffre_catalog::CLUSTER_API_GROUP, name);
        self.translated_kind_name().and_then(kind).expect("each holder has a deprecated kind")
    }

    fn translated_kind_name(self) -> Option<&'static str> {
        match self {
            Self::ManagedCluster => Some("AzureManagedCluster"),
            Self::ManagedControlPlane => Some("AzureManagedControlPlane"),
            Self::ManagedPool => Some("AzureManagedMachinePool"),
            _ => None,
        }
    }

    /// The kind of such objects, which for a holder is the one that is not deprecated.
    pub fn kind(self) -> &'static Kind {
        zaffre_catalog::kind(zaffre_catalog::CLUSTER_API_GROUP, self.kind_name()).expect("each part is in the catalog")
    }

    fn kind_name(self) -> &'static str {
        match self {
            Self::Cluster => "AzureCluster",
            Self::Machine => "AzureMachine",
            Self::MachineTemplate => "AzureMachineTemplate",
            Self::Identity => "AzureClusterIdentity",
            Self::ManagedCluster => "AzureASOManagedCluster",
            Self::ManagedControlPlane => "AzureASOManagedControlPlane",
            Self::ManagedPool => "AzureASOManagedMachinePool",
            Self::Pool => "AzureMachinePool",
            Self::PoolMachine => "AzureMachinePoolMachine",
        }
    }
}

/// The kind of the holder that an object is, or that a reference names.
pub fn holder_kind(reference: &Value) -> Option<&'static Kind> {
    Part::of_holder(reference).map(|part| if is_translated(reference) { part.translated_kind() } else { part.kind() })
}

/// Whether an object is, or a reference names, a holder of one of the deprecated kinds.
pub fn is_translated(reference: &Value) -> bool {
    Part::of_holder(reference).is_some_and(|part| reference["kind"].as_str() == part.translated_kind_name())
}

/// The name of the object's owner of one of Cluster API's own kinds.
pub fn owner<'a>(object: &'a Value, kind: &str) -> Option<&'a str> {
    let is_core = |owner: &Value| {
        owner["apiVersion"].as_str().and_then(|text| text.split_once('/')).is_some_and(|(group, _)| group == CORE_GROUP)
    };
    let mut owners = object["metadata"]["ownerReferences"].as_array()?.iter();
    owners.find(|owner| owner["kind"] == kind && is_core(owner))?["name"].as_str()
}

/// The name of the Cluster that the object belongs to.
pub fn cluster_of(object: &Value) -> Option<&str> {
    owner(object, "Cluster").or_else(|| object["metadata"]["labels"][CLUSTER_NAME].as_str())
}

/// The name of the Cluster of an object whose Machine or MachinePool is `owner`, which may be null.
pub fn cluster_through<'a>(owner: &'a Value, object: &'a Value) -> Option<&'a str> {
    owner["spec"]["clusterName"].as_str().or_else(|| cluster_of(object))
}

/// The spec of a Cluster or a Machine, or that of a MachinePool's machines.
fn spec_of(owner: &Value) -> &Value {
    owner["spec"]["template"].get("spec").unwrap_or(&owner["spec"])
}

/// The reference of a Cluster, a Machine or a MachinePool to its infrastructure; null if it has none.
pub fn infrastructure_of(owner: &Value) -> &Value {
    &spec_of(owner)["infrastructureRef"]
}

/// The name of the Secret with the bootstrap data of a Machine or a MachinePool.
pub fn bootstrap_secret_of(owner: &Value) -> Option<&str> {
    spec_of(owner)["bootstrap"]["dataSecretName"].as_str()
}

/// Whether the object itself asks to be left alone for now. A Cluster can say so in its spec too.
pub fn is_paused(object: &Value) -> bool {
    object["spec"]["paused"] == true || object["metadata"]["annotations"].get(PAUSED).is_some()
}

/// Whether someone else looks after the object. The contract calls the mark a label, and its code reads an annotation.
pub fn is_externally_managed(object: &Value) -> bool {
    ["annotations", "labels"].iter().any(|place| object["metadata"][place].get(MANAGED_BY).is_some())
}

/// Whether a MachinePool's `spec.replicas` follows Azure, and not the other way round.
pub fn is_autoscaled(machine_pool: &Value) -> bool {
    machine_pool["metadata"]["annotations"][REPLICAS_MANAGED_BY].as_str().is_some_and(|value| value != "false")
}

/// Whether the object's infrastructure has been provisioned, by either version of the contract.
pub fn is_provisioned(object: &Value) -> bool {
    object["status"]["initialization"]["provisioned"] == true || object["status"]["ready"] == true
}

/// Whether a machine was made from a template, whose cloud provider configuration it then shares.
pub fn is_cloned(machine: &Value) -> bool {
    let source = machine["metadata"]["annotations"][CLONED_FROM].as_str().and_then(|text| text.split_once('.'));
    source == Some((Part::MachineTemplate.kind_name(), zaffre_catalog::CLUSTER_API_GROUP))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_cluster_of_cluster_api_counts_as_the_owner() {
        let owned_by = |api_version: &str| {
            let owner = json!({ "apiVersion": api_version, "kind": "Cluster", "name": "owner" });
            json!({ "metadata": { "ownerReferences": [owner], "labels": { CLUSTER_NAME: "label" } } })
        };
        assert_eq!(cluster_of(&owned_by("cluster.x-k8s.io/v1beta1")), Some("owner"));
        assert_eq!(cluster_of(&owned_by("kusto.azure.com/v1api20240413")), Some("label"));
    }
}
