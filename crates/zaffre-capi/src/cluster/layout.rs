//! A cluster's network, with every default filled in.

use serde::Deserialize;
use zaffre_model::{ArmId, ClusterTags, Problem};

use super::defaults::{self, Seed};
use super::in_force::InForce;
use super::spec::{Balancer, Named, Network, Peering, Spec, Subnet};
use crate::tags::{self, Tags};
use crate::{Context, contract};

/// The defaulted spec of an AzureCluster, and the ids that follow from it.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// The AzureCluster's name, with which default names begin.
    pub name: String,
    /// How the cluster's resources are known, by the Cluster's name.
    pub owner: ClusterTags,
    pub spec: Spec,
    /// The subnets as the spec gives them, with no default.
    pub declared_subnets: Vec<Subnet>,
    /// The spec gives the ranges of the VNet.
    pub declares_space: bool,
    pub in_force: InForce,
    /// The cluster was provisioned before, so a resource of which nothing is remembered was another operator's.
    pub is_taken_over: bool,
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
        Self::under(context, InForce::of(context.azure_cluster))
    }

    /// The layout with other names in force than those that the AzureCluster has stored.
    pub fn under(context: Context<'_>, in_force: InForce) -> Result<Self, Problem> {
        let mut spec = Spec::deserialize(&context.azure_cluster["spec"])
            .map_err(|error| Problem::invalid(format!("The AzureCluster's spec is invalid: {error}")))?;
        let api_port = context.cluster["spec"]["clusterNetwork"]["apiServerPort"].as_i64();
        let api_port = api_port.filter(|port| *port != 0).unwrap_or(6443);
        let Context { subscription, gates, .. } = context;
        let name = context.azure_cluster["metadata"]["name"].as_str().unwrap_or_default();
        let cluster_name = context.cluster_name();
        let declares_space = !spec.network_spec.vnet.cidr_blocks.is_empty();
        let declared_subnets = spec.network_spec.subnets.clone();
        defaults::apply(&mut spec, Seed { name, cluster_name, subscription, api_port, gates, in_force: &in_force });

        let subscription = ArmId::of_subscription(subscription).map_err(Problem::invalid)?;
        let network = &spec.network_spec;
        let group = id_under(&subscription, GROUP, &spec.resource_group)?;
        let vnet_group = id_under(&subscription, GROUP, &network.vnet.resource_group)?;
        let vnet = network_id(&vnet_group, "virtualNetworks", &network.vnet.name)?;
        let public = network.api_server_lb.as_ref().filter(|balancer| !balancer.is_internal());
        let internal_api_balancer = public.filter(|_| gates.api_server_ilb).map(internal_twin);
        // A move loses the status, and keeps what the spec has stored of the provisioned cluster.
        let has_stored_results = !spec.control_plane_endpoint.host.is_empty()
            && context.azure_cluster["spec"]["networkSpec"]["vnet"]["id"].as_str().is_some_and(|id| !id.is_empty());
        let was_provisioned = has_stored_results || contract::is_provisioned(context.azure_cluster);
        Ok(Self {
            name: name.to_owned(),
            owner: tags::of(context, &in_force.namespaces),
            spec,
            declared_subnets,
            declares_space,
            in_force,
            is_taken_over: was_provisioned && context.is_remembered,
            api_port,
            subscription,
            group,
            vnet_group,
            vnet,
            internal_api_balancer,
        })
    }

    pub fn network(&self) -> &Network {
        &self.spec.network_spec
    }

    /// The load balancer of the API server; none where the control plane is managed elsewhere.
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

    /// Whether a subnet is the default one of the nodes, which no user has declared. zaffre stores it with its id.
    pub fn implies(&self, subnet: &Subnet) -> bool {
        let declares_it = |declared: &Subnet| {
            declared.id.is_empty()
                && (declared.name == subnet.name || declared.name.is_empty() && declared.serves_nodes())
        };
        subnet.name == defaults::implied_subnet(&self.name) && !self.declared_subnets.iter().any(declares_it)
    }

    pub fn outbound_balancers(&self) -> impl Iterator<Item = &Balancer> {
        self.network().node_outbound_lb.iter().chain(&self.network().control_plane_outbound_lb)
    }

    pub fn balancer_id(&self, balancer: &Balancer) -> Result<ArmId, Problem> {
        self.network_id("loadBalancers", &balancer.name)
    }

    /// The subnets of the spec, the one that is kept, and the bastion's.
    pub fn all_subnets(&self) -> impl Iterator<Item = &Subnet> {
        let of_bastion = self.spec.bastion_spec.azure_bastion.iter().map(|bastion| &bastion.subnet);
        self.network().subnets.iter().chain(&self.network().kept_subnet).chain(of_bastion)
    }

    /// The id of a resource in the cluster's group, of a type such as `loadBalancers`.
    pub fn network_id(&self, collection: &str, name: &str) -> Result<ArmId, Problem> {
        network_id(&self.group, collection, name)
    }

    pub fn subnet_id(&self, name: &str) -> Result<ArmId, Problem> {
        network_id(&self.vnet, "virtualNetworks/subnets", name)
    }

    /// The VNets that the cluster's is peered with, in the order of the spec.
    pub fn peered_vnets(&self) -> Result<Vec<ArmId>, Problem> {
        let vnet = |peer: &Peering| {
            let subscription = match peer.subscription_id.as_str() {
                "" => self.subscription.clone(),
                other => ArmId::of_subscription(other).map_err(Problem::invalid)?,
            };
            network_id(
                &id_under(&subscription, GROUP, &peer.resource_group)?,
                "virtualNetworks",
                &peer.remote_vnet_name,
            )
        };
        self.network().vnet.peerings.iter().map(vnet).collect()
    }

    /// The tags of a resource that the cluster owns.
    pub fn tags(&self, name: Option<&str>, role: Option<&str>) -> Tags {
        tags::owned(&self.owner, name, role, &self.spec.additional_tags)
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
    ArmId::build(Some(owner), arm_type, name).map_err(Problem::invalid)
}

pub(super) fn network_id(owner: &ArmId, collection: &str, name: &str) -> Result<ArmId, Problem> {
    id_under(owner, &format!("Microsoft.Network/{collection}"), name)
}
