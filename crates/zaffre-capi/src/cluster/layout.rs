//! A cluster's network, with every default filled in.

use serde::Deserialize;
use zaffre_model::{ArmId, ArmIdError, Problem, Reason};

use super::defaults::{self, Seed};
use super::spec::{Balancer, Named, Network, Spec, Subnet};
use crate::Context;
use crate::tags::{self, Tags};

/// The defaulted spec of an AzureCluster, and the ids that follow from it.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// The Cluster's name, which tags carry.
    pub cluster_name: String,
    pub spec: Spec,
    /// The port on which API servers listen.
    pub api_port: i64,
    pub subscription: ArmId,
    pub group: ArmId,
    pub vnet_group: ArmId,
    pub vnet: ArmId,
    /// A public cluster's second API load balancer, under the gate `APIServerILB`.
    pub internal_api_balancer: Option<Balancer>,
}

impl Layout {
    pub fn new(context: Context<'_>) -> Result<Self, Problem> {
        let mut spec = Spec::deserialize(&context.azure_cluster["spec"]).map_err(|error| {
            Problem::error(Reason::InvalidSpec, format!("The AzureCluster's spec is invalid: {error}"))
        })?;
        let api_port = context.cluster["spec"]["clusterNetwork"]["apiServerPort"].as_i64();
        let api_port = api_port.filter(|port| *port != 0).unwrap_or(6443);
        let Context { subscription, gates, .. } = context;
        let name = context.azure_cluster["metadata"]["name"].as_str().unwrap_or_default();
        let cluster_name = context.cluster_name();
        defaults::apply(&mut spec, Seed { name, cluster_name, subscription, api_port, gates });

        let subscription = ArmId::of_subscription(subscription).map_err(|error| bad_name(&error))?;
        let network = &spec.network_spec;
        let group = id_under(&subscription, GROUP, &spec.resource_group)?;
        let vnet_group = id_under(&subscription, GROUP, &network.vnet.resource_group)?;
        let vnet = network_id(&vnet_group, "virtualNetworks", &network.vnet.name)?;
        let public = network.api_server_lb.as_ref().filter(|balancer| !balancer.is_internal());
        let internal_api_balancer = public.filter(|_| gates.api_server_ilb).map(internal_twin);
        let cluster_name = cluster_name.to_owned();
        Ok(Self { cluster_name, spec, api_port, subscription, group, vnet_group, vnet, internal_api_balancer })
    }

    pub fn network(&self) -> &Network {
        &self.spec.network_spec
    }

    /// None where the control plane is managed elsewhere.
    pub fn api_balancer(&self) -> Option<&Balancer> {
        self.network().api_server_lb.as_ref()
    }

    pub fn is_private(&self) -> bool {
        self.api_balancer().is_some_and(Balancer::is_internal)
    }

    pub fn control_plane_subnet(&self) -> Option<&Subnet> {
        let subnets = &self.network().subnets;
        subnets.get(defaults::control_plane_position(subnets)?)
    }

    /// The declared subnets, and the bastion's.
    pub fn all_subnets(&self) -> impl Iterator<Item = &Subnet> {
        self.network().subnets.iter().chain(self.spec.bastion_spec.azure_bastion.iter().map(|bastion| &bastion.subnet))
    }

    /// The id of a resource in the cluster's group, of a type such as `loadBalancers`.
    pub fn network_id(&self, collection: &str, name: &str) -> Result<ArmId, Problem> {
        network_id(&self.group, collection, name)
    }

    pub fn subnet_id(&self, name: &str) -> Result<ArmId, Problem> {
        network_id(&self.vnet, "virtualNetworks/subnets", name)
    }

    /// The id of a group in the cluster's subscription.
    pub fn group_id(&self, name: &str) -> Result<ArmId, Problem> {
        id_under(&self.subscription, GROUP, name)
    }

    /// The VNets that the cluster's is peered with, in the order of the spec.
    pub fn peered_vnets(&self) -> Result<Vec<ArmId>, Problem> {
        (self.network().vnet.peerings.iter())
            .map(|peer| network_id(&self.group_id(&peer.resource_group)?, "virtualNetworks", &peer.remote_vnet_name))
            .collect()
    }

    /// The tags of a resource that the cluster owns.
    pub fn tags(&self, name: Option<&str>, role: Option<&str>) -> Tags {
        tags::owned(&self.cluster_name, name, role, &self.spec.additional_tags)
    }
}

const GROUP: &str = "Microsoft.Resources/resourceGroups";

pub(super) fn internal_twin(public: &Balancer) -> Balancer {
    Balancer {
        name: format!("{}-internal", public.name),
        kind: "Internal".to_owned(),
        backend_pool: Named { name: format!("{}-internal", public.backend_pool.name) },
        ..public.clone()
    }
}

/// The id of a resource of `arm_type`, or the mistake in its name.
pub(crate) fn id_under(owner: &ArmId, arm_type: &str, name: &str) -> Result<ArmId, Problem> {
    ArmId::build(Some(owner), arm_type, name).map_err(|error| bad_name(&error))
}

pub(super) fn network_id(owner: &ArmId, collection: &str, name: &str) -> Result<ArmId, Problem> {
    id_under(owner, &format!("Microsoft.Network/{collection}"), name)
}

fn bad_name(error: &ArmIdError) -> Problem {
    Problem::error(Reason::InvalidSpec, error.to_string())
}
