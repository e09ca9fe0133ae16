//! An AzureCluster's spec. As in CAPZ, an empty text or list stands for an absent one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::tags::Tags;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
#[expect(clippy::struct_field_names, reason = "they are those of the schema")]
pub(crate) struct Spec {
    pub resource_group: String,
    pub location: String,
    pub azure_environment: String,
    pub additional_tags: Tags,
    pub extended_location: Option<ExtendedLocation>,
    pub failure_domains: BTreeMap<String, FailureDomain>,
    pub control_plane_enabled: Option<bool>,
    pub control_plane_endpoint: Endpoint,
    pub network_spec: Network,
    pub bastion_spec: BastionSpec,
    pub cloud_provider_config_overrides: Overrides,
}

/// Has the same shape in ARM.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct ExtendedLocation {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct FailureDomain {
    pub control_plane: bool,
    pub attributes: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Endpoint {
    pub host: String,
    #[serde(skip_serializing)]
    pub port: i64,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Network {
    pub vnet: Vnet,
    pub subnets: Vec<Subnet>,
    #[serde(rename = "apiServerLB")]
    pub api_server_lb: Option<Balancer>,
    #[serde(rename = "nodeOutboundLB")]
    pub node_outbound_lb: Option<Balancer>,
    #[serde(rename = "controlPlaneOutboundLB")]
    pub control_plane_outbound_lb: Option<Balancer>,
    #[serde(rename = "additionalAPIServerLBPorts")]
    pub additional_ports: Vec<Port>,
    #[serde(rename = "privateDNSZone")]
    pub private_dns_zone: String,
    #[serde(rename = "privateDNSZoneName")]
    pub private_dns_zone_name: String,
    #[serde(rename = "privateDNSZoneResourceGroup")]
    pub private_dns_zone_resource_group: String,
    /// The default subnet of the nodes, once the spec has got node subnets of its own. It stays, and gets no new machine.
    #[serde(skip)]
    pub kept_subnet: Option<Subnet>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Vnet {
    pub name: String,
    pub resource_group: String,
    pub cidr_blocks: Vec<String>,
    pub peerings: Vec<Peering>,
    pub tags: Tags,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Peering {
    pub remote_vnet_name: String,
    pub resource_group: String,
    /// The remote VNet's subscription, where that is not the cluster's.
    #[serde(rename = "subscriptionID")]
    pub subscription_id: String,
    /// Switches with ARM's names.
    pub forward_peering_properties: Map<String, Value>,
    pub reverse_peering_properties: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SubnetRole {
    Node,
    ControlPlane,
    /// Serves nodes and the control plane.
    Cluster,
    /// Only the bastion's own subnet may leave its role out.
    #[default]
    Bastion,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Subnet {
    pub id: String,
    pub name: String,
    pub role: SubnetRole,
    pub cidr_blocks: Vec<String>,
    pub security_group: SecurityGroup,
    pub route_table: Named,
    pub nat_gateway: NatGateway,
    pub service_endpoints: Vec<ServiceEndpoint>,
    pub private_endpoints: Vec<PrivateEndpoint>,
    /// The subnet's properties in ARM that hold only a default, with which the subnet has already been made.
    #[serde(skip)]
    pub spent_defaults: Vec<&'static str>,
}

impl Subnet {
    pub fn has_ipv6(&self) -> bool {
        self.cidr_blocks.iter().any(|block| block.contains(':'))
    }

    pub fn has_nat_gateway(&self) -> bool {
        !self.nat_gateway.name.is_empty()
    }

    pub fn serves_nodes(&self) -> bool {
        matches!(self.role, SubnetRole::Node | SubnetRole::Cluster)
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Named {
    pub name: String,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SecurityGroup {
    pub name: String,
    pub security_rules: Vec<SecurityRule>,
    pub tags: Tags,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct SecurityRule {
    pub name: String,
    pub description: String,
    pub action: String,
    pub direction: String,
    pub protocol: String,
    pub priority: i64,
    pub source: String,
    pub sources: Vec<String>,
    pub source_ports: String,
    pub destination: String,
    pub destination_ports: String,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct NatGateway {
    pub id: String,
    pub name: String,
    pub ip: PublicIp,
    pub zones: Vec<String>,
    /// The subnet gets no gateway, whatever else is given or stored here.
    #[serde(skip_serializing)]
    pub disabled: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PublicIp {
    pub name: String,
    pub dns_name: String,
    pub ip_tags: Vec<IpTag>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct IpTag {
    #[serde(rename = "type")]
    pub kind: String,
    pub tag: String,
}

/// Has the same shape in ARM.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct ServiceEndpoint {
    pub service: String,
    pub locations: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PrivateEndpoint {
    pub name: String,
    pub location: String,
    pub custom_network_interface_name: String,
    pub manual_approval: bool,
    #[serde(rename = "privateIPAddresses")]
    pub private_ip_addresses: Vec<String>,
    pub application_security_groups: Vec<String>,
    pub private_link_service_connections: Vec<Connection>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Connection {
    pub name: String,
    #[serde(rename = "privateLinkServiceID")]
    pub service_id: String,
    #[serde(rename = "groupIDs")]
    pub group_ids: Vec<String>,
    pub request_message: String,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Balancer {
    pub name: String,
    pub sku: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub idle_timeout_in_minutes: Option<i64>,
    #[serde(rename = "frontendIPs")]
    pub frontends: Vec<Frontend>,
    #[serde(rename = "frontendIPsCount")]
    pub frontend_count: Option<i64>,
    pub backend_pool: Named,
    pub availability_zones: Vec<String>,
    #[serde(skip_serializing)]
    pub private_links: Vec<PrivateLink>,
}

impl Balancer {
    pub fn is_internal(&self) -> bool {
        self.kind == "Internal"
    }

    pub fn public_ip(&self) -> Option<&PublicIp> {
        self.frontends.iter().find_map(|frontend| frontend.public_ip.as_ref())
    }

    pub fn private_ip(&self) -> Option<&str> {
        self.frontends.iter().map(|frontend| frontend.private_ip.as_str()).find(|address| !address.is_empty())
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Frontend {
    pub name: String,
    #[serde(rename = "privateIP")]
    pub private_ip: String,
    #[serde(rename = "publicIP")]
    pub public_ip: Option<PublicIp>,
}

/// A private link service in front of the internal API load balancer.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PrivateLink {
    pub name: String,
    /// Giant Swarm's manifests have the second spelling.
    #[serde(rename = "natIPConfigurations", alias = "natIpConfigurations")]
    pub nat_addresses: Vec<NatAddress>,
    #[serde(rename = "lbFrontendIPConfigNames")]
    pub frontends: Vec<String>,
    pub allowed_subscriptions: Vec<String>,
    pub auto_approved_subscriptions: Vec<String>,
    pub enable_proxy_protocol: Option<bool>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct NatAddress {
    pub allocation_method: String,
    pub subnet: String,
    #[serde(rename = "privateIPAddress")]
    pub address: String,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Port {
    pub name: String,
    pub port: i64,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct BastionSpec {
    pub azure_bastion: Option<Bastion>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Bastion {
    pub name: String,
    pub sku: String,
    pub enable_tunneling: bool,
    pub subnet: Subnet,
    #[serde(rename = "publicIP")]
    pub public_ip: PublicIp,
}

/// The settings have the names of the cloud provider's own configuration.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Overrides {
    pub rate_limits: Vec<RateLimit>,
    pub back_offs: Map<String, Value>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct RateLimit {
    pub name: String,
    pub config: Map<String, Value>,
}
