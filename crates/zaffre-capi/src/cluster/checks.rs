//! What CAPZ's webhook refuses in an AzureCluster, beyond its schema.

use std::collections::HashSet;
use std::net::IpAddr;

use ipnet::IpNet;
use serde::Deserialize;
use serde_json::Value;
use zaffre_model::{ArmId, Mistake};

use super::defaults::{self, MOST_FRONTENDS, Seed};
use super::in_force::InForce;
use super::spec::{Balancer, Network, PrivateEndpoint, Spec, Subnet};
use crate::Gates;
use crate::zone::is_guid;

const LONGEST_NAME: usize = 44;

/// The mistakes in an AzureCluster or an AzureClusterTemplate.
pub fn check_cluster(object: &Value, gates: Gates) -> Vec<Mistake> {
    let is_template = object["kind"] == "AzureClusterTemplate";
    let (root, stored, name) = if is_template {
        ("spec.template.spec", &object["spec"]["template"]["spec"], "template")
    } else {
        ("spec", &object["spec"], object["metadata"]["name"].as_str().unwrap_or_default())
    };
    let mut spec = match Spec::deserialize(stored) {
        Ok(spec) => spec,
        Err(error) => return vec![Mistake::new(root, error.to_string())],
    };
    let in_force = &InForce::of(object);
    defaults::apply(&mut spec, Seed { name, cluster_name: name, subscription: "", api_port: 6443, gates, in_force });
    let mut check = Check { root, stored, gates, is_template, mistakes: Vec::new() };
    let is_label = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    if !is_label || !(2..=LONGEST_NAME).contains(&name.len()) || name.starts_with('-') || name.ends_with('-') {
        let message = format!("must be 2 to {LONGEST_NAME} lower-case letters and digits, with dashes only inside");
        check.mistakes.push(Mistake::new("metadata.name", message));
    }
    check.cluster(&spec);
    check.network(&spec.network_spec);
    check.balancers(&spec.network_spec);
    check.mistakes
}

/// Whether an address, or a range, lies in one of `blocks`.
pub(super) fn lies_within(inner: &str, blocks: &[String]) -> bool {
    let inner = inner.parse::<IpNet>().or_else(|_| inner.parse::<IpAddr>().map(IpNet::from));
    inner.is_ok_and(|inner| blocks.iter().any(|block| block.parse::<IpNet>().is_ok_and(|block| block.contains(&inner))))
}

pub(super) struct Check<'a> {
    root: &'a str,
    stored: &'a Value,
    gates: Gates,
    is_template: bool,
    mistakes: Vec<Mistake>,
}

impl Check<'_> {
    pub fn require(&mut self, holds: bool, path: &str, message: impl Into<Mistake>) {
        if !holds {
            self.mistakes.push(Mistake::new(format!("{}.{path}", self.root), message));
        }
    }

    pub fn name(&mut self, name: &str, path: &str, signs: &str) {
        let is_valid =
            !name.is_empty() && name.chars().all(|sign| sign.is_ascii_alphanumeric() || signs.contains(sign));
        self.require(is_valid, path, format!("must be a name of letters, digits and any of {signs}"));
    }

    pub fn distinct(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>, path: &str) {
        let mut seen = HashSet::new();
        for name in names {
            let name = name.as_ref();
            self.require(seen.insert(name.to_lowercase()), path, format!("has {name:?} twice"));
        }
    }

    fn blocks(&mut self, blocks: &[String], path: &str) -> bool {
        let invalid = blocks.iter().find(|block| block.parse::<IpNet>().is_err());
        if let Some(block) = invalid {
            self.require(false, path, format!("has {block:?}, which is no range such as 10.0.0.0/16"));
        }
        invalid.is_none()
    }

    fn cluster(&mut self, spec: &Spec) {
        let identity = &self.stored["identityRef"];
        if identity.is_null() {
            self.require(self.is_template, "identityRef", Mistake::missing());
        } else {
            self.require(
                identity["kind"] == "AzureClusterIdentity",
                "identityRef.kind",
                "must be AzureClusterIdentity",
            );
        }
        self.name(&spec.resource_group, "resourceGroup", "-_.()");
        let suffix = defaults::dns_suffix(&spec.azure_environment, self.gates);
        let message =
            "must be AzurePublicCloud, AzureChinaCloud, AzureUSGovernmentCloud, AzureGermanCloud or AzureUSSecCloud";
        self.require(suffix.is_some(), "azureEnvironment", message);
        let frontends = spec.network_spec.api_server_lb.iter().flat_map(|balancer| &balancer.frontends);
        let lacks_domain = frontends.filter_map(|it| it.public_ip.as_ref()).any(|it| it.dns_name.ends_with('.'));
        let message =
            "needs resourceManagerVMDNSSuffix in the file of AZURE_ENVIRONMENT_FILEPATH, to name the API server";
        self.require(suffix != Some("") || !lacks_domain, "azureEnvironment", message);
        let may_be_at_edge = self.gates.edge_zone || spec.extended_location.is_none();
        self.require(may_be_at_edge, "extendedLocation", "needs the feature gate EdgeZone");
        if let Some(bastion) = &spec.bastion_spec.azure_bastion {
            let has_sku = !bastion.enable_tunneling || bastion.sku == "Standard";
            self.require(has_sku, "bastionSpec.azureBastion.sku", "must be Standard for enableTunneling");
            self.subnet(&bastion.subnet, "bastionSpec.azureBastion.subnet", None);
        }
        if let Some(field) = super::cloud_config::unreadable_setting(&spec.cloud_provider_config_overrides) {
            self.require(false, "cloudProviderConfigOverrides", format!("has a {field} that is no number"));
        }
    }

    fn network(&mut self, network: &Network) {
        let (vnet, stored) = (&network.vnet, &self.stored["networkSpec"]);
        if !stored["vnet"]["resourceGroup"].is_null() {
            self.name(&vnet.resource_group, "networkSpec.vnet.resourceGroup", "-_.()");
        }
        let has_space = self.blocks(&vnet.cidr_blocks, "networkSpec.vnet.cidrBlocks");
        let peers = vnet.peerings.iter().map(|peer| format!("{}/{}", peer.resource_group, peer.remote_vnet_name));
        self.distinct(peers, "networkSpec.vnet.peerings");
        for (index, peer) in vnet.peerings.iter().enumerate() {
            let is_subscription = peer.subscription_id.is_empty() || is_guid(&peer.subscription_id);
            let at = format!("networkSpec.vnet.peerings[{index}].subscriptionID");
            self.require(is_subscription, &at, "must be a subscription id");
        }
        self.distinct(network.subnets.iter().map(|subnet| &subnet.name), "networkSpec.subnets");
        for (index, subnet) in network.subnets.iter().enumerate() {
            // The subnets of a VNet that exists need not say where they lie.
            let is_placed = stored["vnet"]["id"].is_null() || !stored["subnets"][index]["cidrBlocks"].is_null();
            let space = (has_space && is_placed).then_some(vnet.cidr_blocks.as_slice());
            self.subnet(subnet, &format!("networkSpec.subnets[{index}]"), space);
        }

        let (zone, group) = (&network.private_dns_zone_name, &network.private_dns_zone_resource_group);
        if !zone.is_empty() {
            let path = "networkSpec.privateDNSZoneName";
            let is_private = network.api_server_lb.as_ref().is_none_or(Balancer::is_internal);
            self.require(is_private, path, "needs an apiServerLB of type Internal");
            self.name(zone, path, "-_.");
            let is_label = |label: &str| (1..=63).contains(&label.len()) && !label.starts_with('-');
            self.require(zone.split('.').all(is_label), path, "must be a DNS name such as clusters.example.com");
        }
        if !group.is_empty() {
            let path = "networkSpec.privateDNSZoneResourceGroup";
            self.require(!zone.is_empty(), path, "needs privateDNSZoneName");
            self.name(group, path, "-_.()");
        }
    }

    fn subnet(&mut self, subnet: &Subnet, path: &str, space: Option<&[String]>) {
        self.name(&subnet.name, &format!("{path}.name"), "-_.");
        let at = format!("{path}.cidrBlocks");
        if let Some(space) = space.filter(|_| self.blocks(&subnet.cidr_blocks, &at)) {
            for block in &subnet.cidr_blocks {
                let message = format!("has {block}, which lies outside the VNet's {}", space.join(" and "));
                self.require(lies_within(block, space), &at, message);
            }
        }
        for (index, rule) in subnet.security_group.security_rules.iter().enumerate() {
            let at = format!("{path}.securityGroup.securityRules[{index}]");
            self.require((100..=4096).contains(&rule.priority), &format!("{at}.priority"), "must be from 100 to 4096");
            self.require(rule.source.is_empty() || rule.sources.is_empty(), &at, "cannot have both source and sources");
        }
        let services = subnet.service_endpoints.iter().map(|endpoint| &endpoint.service);
        self.distinct(services, &format!("{path}.serviceEndpoints"));
        for (index, endpoint) in subnet.service_endpoints.iter().enumerate() {
            let at = format!("{path}.serviceEndpoints[{index}]");
            let is_service = endpoint.service.strip_prefix("Microsoft.").is_some_and(|rest| {
                !rest.is_empty() && rest.chars().all(|sign| sign.is_ascii_alphanumeric() || sign == '.')
            });
            self.require(is_service, &format!("{at}.service"), "must be a name such as Microsoft.Storage");
            let (locations, at) = (&endpoint.locations, format!("{at}.locations"));
            let is_region = |name: &String| {
                name == "*" || !name.is_empty() && name.chars().all(|sign| matches!(sign, 'a'..='z' | '0'..='9'))
            };
            self.require(
                !locations.is_empty() && locations.iter().all(is_region),
                &at,
                "must list regions such as westus2, or *",
            );
            self.distinct(locations, &at);
        }
        for (index, endpoint) in subnet.private_endpoints.iter().enumerate() {
            self.private_endpoint(endpoint, subnet, &format!("{path}.privateEndpoints[{index}]"));
        }
    }

    fn private_endpoint(&mut self, endpoint: &PrivateEndpoint, subnet: &Subnet, path: &str) {
        self.name(&endpoint.name, &format!("{path}.name"), "-_.");
        let (connections, at) =
            (&endpoint.private_link_service_connections, format!("{path}.privateLinkServiceConnections"));
        self.require(!connections.is_empty(), &at, "must not be empty");
        for (index, connection) in connections.iter().enumerate() {
            let is_id = connection.service_id.parse::<ArmId>().is_ok_and(|id| id.levels().count() > 2);
            self.require(is_id, &format!("{at}[{index}].privateLinkServiceID"), "must be the ARM id of a resource");
            if !connection.name.is_empty() {
                self.name(&connection.name, &format!("{at}[{index}].name"), "-_.");
            }
        }
        for address in &endpoint.private_ip_addresses {
            self.address(address, Some(subnet), &format!("{path}.privateIPAddresses"));
        }
    }

    pub fn address(&mut self, address: &str, subnet: Option<&Subnet>, path: &str) {
        let blocks = subnet.map_or(&[][..], |subnet| &subnet.cidr_blocks);
        let message = format!("has {address:?}, which is no address in the subnet's {}", blocks.join(" or "));
        self.require(address.parse::<IpAddr>().is_ok() && lies_within(address, blocks), path, message);
    }

    fn balancers(&mut self, network: &Network) {
        let balancers = [
            ("apiServerLB", &network.api_server_lb),
            ("nodeOutboundLB", &network.node_outbound_lb),
            ("controlPlaneOutboundLB", &network.control_plane_outbound_lb),
        ];
        for (field, balancer) in balancers {
            let Some(balancer) = balancer else { continue };
            let at = |key: &str| format!("networkSpec.{field}.{key}");
            self.name(&balancer.name, &at("name"), "-_.");
            let is_timeout = balancer.idle_timeout_in_minutes.is_none_or(|minutes| (4..=30).contains(&minutes));
            self.require(is_timeout, &at("idleTimeoutInMinutes"), "must be from 4 to 30");
            let is_count = balancer.frontend_count.is_none_or(|count| (0..=MOST_FRONTENDS).contains(&count));
            self.require(is_count, &at("frontendIPsCount"), format!("must be from 0 to {MOST_FRONTENDS}"));
        }
        let is_private = network.api_server_lb.as_ref().is_some_and(Balancer::is_internal);
        let may_have_outbound = is_private || network.control_plane_outbound_lb.is_none();
        self.require(may_have_outbound, "networkSpec.controlPlaneOutboundLB", "needs an apiServerLB of type Internal");
        if let Some(balancer) = &network.api_server_lb {
            let subnet = defaults::control_plane_position(&network.subnets).map(|index| &network.subnets[index]);
            self.api_balancer(balancer, subnet);
            self.private_links(balancer, &network.subnets);
        }
    }

    fn api_balancer(&mut self, balancer: &Balancer, subnet: Option<&Subnet>) {
        let at = |key: &str| format!("networkSpec.apiServerLB.{key}");
        self.require(balancer.sku == "Standard", &at("sku"), "must be Standard");
        self.require(balancer.is_internal() || balancer.kind == "Public", &at("type"), "must be Public or Internal");
        if self.is_template {
            return;
        }
        let path = at("frontendIPs");
        let public = balancer.frontends.iter().filter(|frontend| frontend.public_ip.is_some()).count();
        let private = balancer.frontends.iter().filter(|frontend| !frontend.private_ip.is_empty()).count();
        if balancer.is_internal() {
            self.require(public == 0 && private == 1, &path, "must have one privateIP and no publicIP");
        } else {
            self.require(
                public == 1 && balancer.frontend_count.is_none_or(|count| count == 1),
                &path,
                "must have one publicIP",
            );
            let most = usize::from(self.gates.api_server_ilb);
            self.require(
                private <= most,
                &path,
                "can have a privateIP only under the feature gate APIServerILB, and only one",
            );
        }
        if let Some(address) = balancer.private_ip() {
            self.address(address, subnet, &path);
        }
    }
}
