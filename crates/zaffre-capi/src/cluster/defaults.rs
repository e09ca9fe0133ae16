//! CAPZ's defaults. They are computed on every pass and name resources that exist, so they must never change.

use super::in_force::InForce;
use super::spec::{Balancer, Frontend, NatGateway, Network, PublicIp, SecurityRule, Spec, Subnet, SubnetRole};
use crate::Gates;

/// The most addresses of an outbound load balancer.
pub(super) const MOST_FRONTENDS: i64 = 16;
/// The names of the rules that open the control plane's subnet.
pub(super) const DEFAULT_RULES: [&str; 2] = ["allow_ssh", "allow_apiserver"];
const DEFAULT_DESCRIPTIONS: [&str; 2] = ["Allow SSH", "Allow K8s API Server"];
/// The address of every internal API load balancer whose spec names none.
pub(crate) const INTERNAL_ADDRESS: &str = "10.0.0.100";
pub(super) const IDLE_TIMEOUT: i64 = 4;

/// What the defaults are made from, besides the spec.
#[derive(Clone, Copy)]
pub(super) struct Seed<'a> {
    /// The AzureCluster's name.
    pub name: &'a str,
    pub cluster_name: &'a str,
    pub subscription: &'a str,
    pub api_port: i64,
    pub gates: Gates,
    pub in_force: &'a InForce,
}

pub(super) fn apply(spec: &mut Spec, seed: Seed<'_>) {
    let name = seed.name;
    fill(&mut spec.resource_group, name);
    fill(&mut spec.azure_environment, "AzurePublicCloud");
    let has_control_plane = *spec.control_plane_enabled.get_or_insert(true);

    let network = &mut spec.network_spec;
    fill(&mut network.vnet.name, format!("{name}-vnet"));
    fill(&mut network.vnet.resource_group, &spec.resource_group);
    fill_blocks(&mut network.vnet.cidr_blocks, "10.0.0.0/8");
    for peering in &mut network.vnet.peerings {
        fill(&mut peering.resource_group, &spec.resource_group);
    }
    if let Some(bastion) = &mut spec.bastion_spec.azure_bastion {
        fill(&mut bastion.name, format!("{name}-azure-bastion"));
        fill(&mut bastion.sku, "Basic");
        fill(&mut bastion.public_ip.name, format!("{name}-azure-bastion-pip"));
        fill(&mut bastion.subnet.name, "AzureBastionSubnet");
        fill_blocks(&mut bastion.subnet.cidr_blocks, "10.255.255.224/27");
        complete(&mut bastion.subnet);
    }
    network.kept_subnet = seed.in_force.kept_subnet(&network.subnets);
    subnets(&mut network.subnets, seed, has_control_plane);
    if has_control_plane {
        open_control_plane(&mut network.subnets, seed.api_port);
        api_balancer(network.api_server_lb.get_or_insert_default(), seed);
    } else {
        network.api_server_lb = None;
    }
    outbound_balancers(network, seed);

    let public = network.api_server_lb.iter_mut().flat_map(|balancer| &mut balancer.frontends);
    for address in public.filter_map(|frontend| frontend.public_ip.as_mut()) {
        let hash = fnv1a(&format!("{}/{}/{}", seed.subscription, spec.resource_group, address.name));
        let suffix = dns_suffix(&spec.azure_environment, seed.gates).unwrap_or_default();
        fill(
            &mut address.dns_name,
            format!("{}-{hash:x}.{}.{suffix}", seed.cluster_name, spec.location).to_lowercase(),
        );
    }
}

/// The domain of public addresses in a cloud; none for an unknown cloud.
pub(super) fn dns_suffix(cloud: &str, gates: Gates) -> Option<&'static str> {
    match cloud.to_ascii_lowercase().as_str() {
        "azurepubliccloud" | "azurecloud" => Some("cloudapp.azure.com"),
        "azurechinacloud" => Some("cloudapp.chinacloudapi.cn"),
        "azureusgovernmentcloud" | "azureusgovernment" => Some("cloudapp.usgovcloudapi.net"),
        "azuregermancloud" => Some("cloudapp.microsoftazure.de"),
        _ => cloud.eq_ignore_ascii_case(crate::CLOUD_FROM_FILE).then_some(gates.domain_from_file),
    }
}

pub(crate) fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

pub(crate) fn fill(text: &mut String, default: impl Into<String>) {
    if text.is_empty() {
        *text = default.into();
    }
}

fn fill_blocks(blocks: &mut Vec<String>, default: impl Into<String>) {
    if blocks.is_empty() {
        blocks.push(default.into());
    }
}

fn subnets(subnets: &mut Vec<Subnet>, Seed { name, in_force, .. }: Seed<'_>, has_control_plane: bool) {
    let serves = |subnets: &[Subnet], role| subnets.iter().any(|own| [role, SubnetRole::Cluster].contains(&own.role));
    if has_control_plane && !serves(subnets, SubnetRole::ControlPlane) {
        subnets.push(Subnet { role: SubnetRole::ControlPlane, ..Subnet::default() });
    }
    let is_node_subnet_implied = !serves(subnets, SubnetRole::Node);
    if is_node_subnet_implied {
        subnets.push(Subnet { role: SubnetRole::Node, name: implied_subnet(name), ..Subnet::default() });
    }
    let has_gateway_in_force: Vec<_> = subnets.iter_mut().map(|subnet| in_force.fill(subnet, name)).collect();
    let mut all = subnets.iter_mut().zip(has_gateway_in_force.iter().copied());
    if let Some((subnet, is_decided)) = all.find(|(subnet, _)| subnet.role == SubnetRole::Cluster) {
        node_subnet(subnet, name, "", "10.0.0.0/16", is_decided);
    }
    let nodes: Vec<_> = (0..subnets.len()).filter(|at| subnets[*at].role == SubnetRole::Node).collect();
    let mut taken = in_force.numbers_taken(subnets, name);
    for (at, position) in nodes.into_iter().zip(1..) {
        let (subnet, is_decided) = (&mut subnets[at], has_gateway_in_force[at]);
        // A new subnet must not get the name, the range or the gateway that an older one had at this position.
        let number = (position..u32::MAX).find(|number| !taken.contains(number)).unwrap_or(position);
        taken.extend((!in_force.knows(subnet)).then_some(number));
        if is_node_subnet_implied && !is_decided {
            fill(&mut subnet.nat_gateway.name, format!("{name}-node-natgw"));
        }
        node_subnet(subnet, &format!("{name}-node"), &format!("-{number}"), &node_range(number), is_decided);
    }
    let node_routes = subnets.iter().find(|subnet| subnet.serves_nodes()).map(|subnet| subnet.route_table.name.clone());
    if let Some(subnet) = subnets.iter_mut().find(|subnet| has_control_plane && subnet.role == SubnetRole::ControlPlane)
    {
        fill(&mut subnet.name, format!("{name}-controlplane-subnet"));
        fill_blocks(&mut subnet.cidr_blocks, "10.0.0.0/16");
        fill(&mut subnet.security_group.name, format!("{name}-controlplane-nsg"));
        fill(&mut subnet.route_table.name, node_routes.unwrap_or_default());
    }
    subnets.iter_mut().for_each(complete);
}

/// The name of the subnet that the nodes get if the spec gives them none.
pub(super) fn implied_subnet(name: &str) -> String {
    format!("{name}-node-subnet")
}

/// The range of the node subnet with this number.
pub(super) fn node_range(number: u32) -> String {
    format!("10.{number}.0.0/16")
}

/// Whether a subnet, gateway, security group or route table has a name that the cluster `name` gives by default.
pub(super) fn is_default_name(given: &str, name: &str) -> bool {
    let Some(rest) = given.strip_prefix(name).and_then(|rest| rest.strip_prefix('-')) else { return false };
    let rest = rest.trim_start_matches("node-").trim_start_matches("controlplane-");
    let kind = rest.trim_end_matches(|sign: char| sign.is_ascii_digit()).trim_end_matches('-');
    ["subnet", "natgw", "nsg", "routetable"].contains(&kind)
}

/// Fills in a subnet of the nodes. With `has_gateway_in_force` it exists, and keeps its gateway or its lack of one.
fn node_subnet(subnet: &mut Subnet, prefix: &str, suffix: &str, block: &str, has_gateway_in_force: bool) {
    fill(&mut subnet.name, format!("{prefix}-subnet{suffix}"));
    fill_blocks(&mut subnet.cidr_blocks, block);
    fill(&mut subnet.security_group.name, format!("{prefix}-nsg"));
    fill(&mut subnet.route_table.name, format!("{prefix}-routetable"));
    // A NAT gateway carries no IPv6, and a subnet with an id has its way out already.
    if !subnet.has_ipv6() && subnet.id.is_empty() && !has_gateway_in_force {
        fill(&mut subnet.nat_gateway.name, format!("{prefix}-natgw{suffix}"));
    }
}

/// The defaults that do not depend on the role.
fn complete(subnet: &mut Subnet) {
    if subnet.nat_gateway.disabled {
        subnet.nat_gateway = NatGateway { disabled: true, ..NatGateway::default() };
    }
    if subnet.has_nat_gateway() {
        fill(&mut subnet.nat_gateway.ip.name, format!("pip-{}", subnet.nat_gateway.name));
    }
    for rule in &mut subnet.security_group.security_rules {
        fill(&mut rule.action, "Allow");
        fill(&mut rule.direction, "Inbound");
    }
}

/// The position of the subnet that holds the control plane.
pub(super) fn control_plane_position(subnets: &[Subnet]) -> Option<usize> {
    let position = |role| subnets.iter().position(|subnet| subnet.role == role);
    position(SubnetRole::ControlPlane).or_else(|| position(SubnetRole::Cluster))
}

fn open_control_plane(subnets: &mut [Subnet], api_port: i64) {
    let Some(position) = control_plane_position(subnets) else { return };
    let rules = &mut subnets[position].security_group.security_rules;
    let ([ssh, api], [of_ssh, of_api]) = (DEFAULT_RULES, DEFAULT_DESCRIPTIONS);
    for (name, description, priority, port) in [(ssh, of_ssh, 2200, 22), (api, of_api, 2201, api_port)] {
        if !rules.iter().any(|rule| rule.destination_ports == port.to_string() || rule.name == name) {
            rules.push(SecurityRule {
                name: name.to_owned(),
                description: description.to_owned(),
                action: "Allow".to_owned(),
                direction: "Inbound".to_owned(),
                protocol: "Tcp".to_owned(),
                priority,
                source: "*".to_owned(),
                sources: Vec::new(),
                source_ports: "*".to_owned(),
                destination: "*".to_owned(),
                destination_ports: port.to_string(),
            });
        }
    }
}

/// Whether a rule is one of the defaults, which open their ports to everyone. The spec may well have stored it.
pub(super) fn is_default_rule(rule: &SecurityRule) -> bool {
    let mut defaults = DEFAULT_RULES.into_iter().zip(DEFAULT_DESCRIPTIONS);
    defaults.any(|(name, description)| rule.name == name && rule.description == description)
        && (rule.action == "Allow" && rule.source == "*" && rule.sources.is_empty())
}

fn any_balancer(balancer: &mut Balancer) {
    fill(&mut balancer.kind, "Public");
    fill(&mut balancer.sku, "Standard");
    balancer.idle_timeout_in_minutes.get_or_insert(IDLE_TIMEOUT);
}

fn public_frontend(name: String, address: String) -> Frontend {
    Frontend { name, public_ip: Some(PublicIp { name: address, ..PublicIp::default() }), ..Frontend::default() }
}

fn api_balancer(balancer: &mut Balancer, Seed { name, gates, .. }: Seed<'_>) {
    any_balancer(balancer);
    let is_internal = balancer.is_internal();
    fill(&mut balancer.name, format!("{name}-{}-lb", if is_internal { "internal" } else { "public" }));
    fill(&mut balancer.backend_pool.name, format!("{}-backendPool", balancer.name));
    let frontend = format!("{}-frontEnd", balancer.name);
    let private = |name| Frontend { name, private_ip: INTERNAL_ADDRESS.to_owned(), public_ip: None };
    if balancer.frontends.is_empty() {
        let name_of_address = format!("pip-{name}-apiserver");
        let first = frontend.clone();
        balancer.frontends.push(if is_internal { private(first) } else { public_frontend(first, name_of_address) });
    }
    if gates.api_server_ilb && !is_internal {
        let internal = format!("{frontend}-internal-ip");
        match balancer.frontends.iter_mut().find(|frontend| !frontend.private_ip.is_empty()) {
            Some(declared) => fill(&mut declared.name, internal),
            None => balancer.frontends.push(private(internal)),
        }
    }
}

fn outbound_balancers(network: &mut Network, Seed { name, in_force, .. }: Seed<'_>) {
    let is_public = network.api_server_lb.as_ref().is_some_and(|balancer| !balancer.is_internal());
    if is_public && network.subnets.iter().any(|subnet| subnet.serves_nodes() && subnet.has_ipv6()) {
        network.node_outbound_lb.get_or_insert_default();
    }
    if let Some(balancer) = &mut network.node_outbound_lb {
        fill(&mut balancer.name, name);
        fill(&mut balancer.backend_pool.name, format!("{}-outboundBackendPool", balancer.name));
        outbound_balancer(balancer, &format!("pip-{name}-node-outbound"), in_force);
    }
    if let Some(balancer) = &mut network.control_plane_outbound_lb {
        fill(&mut balancer.name, format!("{name}-outbound-lb"));
        fill(&mut balancer.backend_pool.name, format!("{name}-outbound-lb-outboundBackendPool"));
        outbound_balancer(balancer, &format!("pip-{name}-controlplane-outbound"), in_force);
    }
}

/// Fills in an outbound load balancer, whose type, SKU and frontends are not the user's to choose.
fn outbound_balancer(balancer: &mut Balancer, address: &str, in_force: &InForce) {
    balancer.kind.clear();
    balancer.sku.clear();
    any_balancer(balancer);
    let count = *balancer.frontend_count.get_or_insert(1);
    // CAPZ numbers the first address only if there are several, and a new name would be a new address.
    let numbers_the_first = in_force.numbers_first_address(balancer).unwrap_or(count != 1);
    let frontend = |number| {
        let suffix = if number == 1 && !numbers_the_first { String::new() } else { format!("-{number}") };
        public_frontend(format!("{}-frontEnd{suffix}", balancer.name), format!("{address}{suffix}"))
    };
    balancer.frontends = (1..=count.min(MOST_FRONTENDS)).map(frontend).collect();
}
