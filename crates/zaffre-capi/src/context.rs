//! What every recipe of a cluster is given.

use std::collections::BTreeMap;

use serde_json::Value;
pub use zaffre_catalog::Contract;
use zaffre_model::{ArmId, Memory};

use crate::Neighbours;

/// What is remembered of each resource of one object.
pub type Memories = BTreeMap<ArmId, Memory>;

/// The `azureEnvironment` of a cluster in the cloud that `AZURE_ENVIRONMENT_FILEPATH` describes.
pub const CLOUD_FROM_FILE: &str = "AzureUSSecCloud";

/// CAPZ's feature gates and settings that bear on recipes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "the gates are independent")]
pub struct Gates {
    /// `MachinePool`.
    pub machine_pool: bool,
    /// `EdgeZone`.
    pub edge_zone: bool,
    /// `APIServerILB`.
    pub api_server_ilb: bool,
    /// `SkipMachinePoolModelReconciliation`.
    pub keeps_outdated_instances: bool,
    /// The domain of public addresses in [`CLOUD_FROM_FILE`]; empty if it is not known.
    pub domain_from_file: &'static str,
}

impl Default for Gates {
    fn default() -> Self {
        Self {
            machine_pool: true,
            edge_zone: false,
            api_server_ilb: false,
            keeps_outdated_instances: false,
            domain_from_file: "",
        }
    }
}

/// The cluster that an object belongs to. Objects are whole, and as stored: without defaults.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// Cluster API's Cluster, at v1beta1 or v1beta2.
    pub cluster: &'a Value,
    /// Its AzureCluster.
    pub azure_cluster: &'a Value,
    /// The cluster's subscription: its `subscriptionID`, or else the operator's.
    pub subscription: &'a str,
    /// The feature gates.
    pub gates: Gates,
    /// The contract.
    pub contract: Contract,
    /// What other objects have to do with the cluster's resources.
    pub neighbours: &'a Neighbours,
    /// The objects are those of a management cluster, which remembers what it finds. Those of files are not.
    pub is_remembered: bool,
}

impl<'a> Context<'a> {
    /// The context of a cluster that has no neighbours, under the default settings.
    pub fn new(cluster: &'a Value, azure_cluster: &'a Value, subscription: &'a str) -> Self {
        let (gates, contract, neighbours) = (Gates::default(), Contract::default(), Neighbours::NONE);
        Self { cluster, azure_cluster, subscription, gates, contract, neighbours, is_remembered: true }
    }

    /// The Cluster's name. Once the Cluster is gone, the AzureCluster's label or owner still tells it.
    pub fn cluster_name(&self) -> &'a str {
        let metadata = &self.azure_cluster["metadata"];
        let owner =
            metadata["ownerReferences"].as_array().into_iter().flatten().find(|owner| owner["kind"] == "Cluster");
        (self.cluster["metadata"]["name"].as_str())
            .or_else(|| owner?["name"].as_str())
            .or_else(|| metadata["labels"]["cluster.x-k8s.io/cluster-name"].as_str())
            .or_else(|| metadata["name"].as_str())
            .unwrap_or_default()
    }
}
