//! The bodies of a cluster's groups and network.

use serde_json::{Value, json};
use zaffre_model::{ArmId, Desired, FieldPath, Problem, Updates};

use super::layout::network_id;
use super::part::{Kind, Part};
use super::spec::{Bastion, NatGateway, PrivateEndpoint, PublicIp, Subnet};
use super::{Layout, balancers, peerings, private_links, security_groups};
use crate::tags;

const VNET_SETTINGS_OF_OTHERS: [&str; 6] = [
    "bgpCommunities",
    "ddosProtectionPlan",
    "dhcpOptions",
    "enableDdosProtection",
    "encryption",
    "flowTimeoutInMinutes",
];
const LINK_POLICIES: &str = "privateLinkServiceNetworkPolicies";
const SUBNET_SETTINGS_OF_OTHERS: [&str; 5] = [
    "defaultOutboundAccess",
    "delegations",
    "privateEndpointNetworkPolicies",
    LINK_POLICIES,
    "serviceEndpointPolicies",
];

/// Every resource that the spec names, each once, and after those that it needs.
pub(super) fn parts(layout: &Layout) -> Result<Vec<Part>, Problem> {
    let mut plan = Plan { layout, parts: Vec::new() };
    plan.group(&layout.group);
    plan.group(&layout.vnet_group);
    plan.vnet();
    for subnet in layout.all_subnets() {
        plan.subnet(subnet)?;
    }
    peerings::add(&mut plan)?;
    balancers::add(&mut plan)?;
    private_links::add(&mut plan)?;
    if let Some(bastion) = &layout.spec.bastion_spec.azure_bastion {
        plan.bastion(bastion)?;
    }
    Ok(plan.parts)
}

pub(super) struct Plan<'a> {
    pub layout: &'a Layout,
    pub parts: Vec<Part>,
}

impl Plan<'_> {
    pub fn add(&mut self, part: Part) -> ArmId {
        let id = part.id().clone();
        if self.parts.iter().all(|other| *other.id() != id) {
            let desired = Desired { is_taken_over: self.layout.is_taken_over, ..part.desired };
            self.parts.push(Part { desired: tags::signed(&self.layout.owner, desired), ..part });
        }
        id
    }

    /// A resource that lies directly in a group, with the fields that all of them have.
    pub fn located(&self, kind: Kind, id: ArmId, role: Option<&str>, mut body: Value, mut needs: Vec<ArmId>) -> Part {
        body["location"] = self.layout.spec.location.as_str().into();
        body["tags"] = json!(self.layout.tags(Some(id.name()), role));
        needs.extend(id.parent().filter(|_| kind != Kind::Group));
        Part::new(kind, id, body, needs)
    }

    fn add_unchanging(&mut self, mut part: Part) -> ArmId {
        part.desired.updates = Updates::Tags;
        self.add(part)
    }

    fn group(&mut self, id: &ArmId) {
        self.add_unchanging(self.located(Kind::Group, id.clone(), Some("common"), json!({}), Vec::new()));
    }

    fn vnet(&mut self) {
        let Layout { spec, vnet: id, .. } = self.layout;
        let vnet = &spec.network_spec.vnet;
        let body = json!({
            "extendedLocation": spec.extended_location,
            "properties": { "addressSpace": { "addressPrefixes": vnet.cidr_blocks } },
        });
        let part = self.located(Kind::Vnet, id.clone(), Some("common"), body, Vec::new());
        let part = part.with_defaults(if self.layout.declares_space { &[] } else { &["addressSpace"] });
        self.add(part.leaving(&VNET_SETTINGS_OF_OTHERS).first_tagged(&vnet.tags));
    }

    fn subnet(&mut self, subnet: &Subnet) -> Result<(), Problem> {
        let security_group = security_groups::add(self, &subnet.security_group)?;
        let route_table = self.route_table(&subnet.route_table.name)?;
        let nat_gateway = self.nat_gateway(&subnet.nat_gateway)?;
        let mut properties = json!({
            "networkSecurityGroup": { "id": security_group },
            "routeTable": { "id": route_table },
            "natGateway": { "id": nat_gateway },
            "serviceEndpoints": subnet.service_endpoints,
        });
        match subnet.cidr_blocks.as_slice() {
            [block] => properties["addressPrefix"] = json!(block),
            blocks => properties["addressPrefixes"] = json!(blocks),
        }
        let mut left_to_others = SUBNET_SETTINGS_OF_OTHERS.to_vec();
        if private_links::lie_in(self.layout, subnet) {
            properties[LINK_POLICIES] = "Disabled".into();
            left_to_others.retain(|setting| *setting != LINK_POLICIES);
        }
        let needs = [Some(self.layout.vnet.clone()), security_group, route_table, nat_gateway];
        let (id, body) = (self.layout.subnet_id(&subnet.name)?, json!({ "properties": properties }));
        let part = Part::new(Kind::Subnet, id, body, needs.into_iter().flatten().collect());
        let id = self.add(part.leaving(&left_to_others).with_defaults(&subnet.spent_defaults));
        subnet.private_endpoints.iter().try_for_each(|endpoint| self.private_endpoint(endpoint, &id))
    }

    fn route_table(&mut self, name: &str) -> Result<Option<ArmId>, Problem> {
        if name.is_empty() {
            return Ok(None);
        }
        let id = network_id(&self.layout.vnet_group, "routeTables", name)?;
        Ok(Some(self.add_unchanging(self.located(Kind::RouteTable, id, None, json!({}), Vec::new()))))
    }

    fn nat_gateway(&mut self, gateway: &NatGateway) -> Result<Option<ArmId>, Problem> {
        if gateway.name.is_empty() {
            return Ok(None);
        }
        let address = self.address(&gateway.ip, json!({}))?;
        let body = json!({
            "sku": { "name": "Standard" },
            "zones": gateway.zones,
            "properties": { "publicIpAddresses": [{ "id": address }] },
        });
        let id = self.layout.network_id("natGateways", &gateway.name)?;
        let part = self.located(Kind::NatGateway, id, None, body, vec![address]);
        Ok(Some(self.add(part.leaving(&["idleTimeoutInMinutes", "publicIpPrefixes"]))))
    }

    /// `body` holds its zones or its edge zone. The recipe gives the region's zones to one that has none.
    pub fn address(&mut self, address: &PublicIp, mut body: Value) -> Result<ArmId, Problem> {
        let ip_tags = address.ip_tags.iter().map(|tag| json!({ "ipTagType": tag.kind, "tag": tag.tag }));
        body["sku"] = json!({ "name": "Standard" });
        body["properties"] = json!({
            "publicIPAddressVersion": "IPv4",
            "publicIPAllocationMethod": "Static",
            "dnsSettings": { "domainNameLabel": address.dns_name.split('.').next(), "fqdn": address.dns_name },
            "ipTags": ip_tags.collect::<Value>(),
        });
        let id = self.layout.network_id("publicIPAddresses", &address.name)?;
        Ok(self.add_unchanging(self.located(Kind::Address, id, None, body, Vec::new())))
    }

    fn private_endpoint(&mut self, endpoint: &PrivateEndpoint, subnet: &ArmId) -> Result<(), Problem> {
        let connections = endpoint.private_link_service_connections.iter().map(|connection| {
            json!({
                "name": connection.name,
                "properties": {
                    "privateLinkServiceId": connection.service_id,
                    "groupIds": connection.group_ids,
                    "requestMessage": connection.request_message,
                },
            })
        });
        let list = if endpoint.manual_approval {
            "manualPrivateLinkServiceConnections"
        } else {
            "privateLinkServiceConnections"
        };
        let addresses =
            endpoint.private_ip_addresses.iter().map(|ip| json!({ "properties": { "privateIPAddress": ip } }));
        let groups = endpoint.application_security_groups.iter().map(|id| json!({ "id": id }));
        let body = json!({
            "properties": {
                "subnet": { "id": subnet },
                "customNetworkInterfaceName": endpoint.custom_network_interface_name,
                "ipConfigurations": addresses.collect::<Value>(),
                "applicationSecurityGroups": groups.collect::<Value>(),
                list: connections.collect::<Value>(),
            },
        });
        let id = self.layout.network_id("privateEndpoints", &endpoint.name)?;
        let mut part = self.located(Kind::PrivateEndpoint, id, None, body, vec![subnet.clone()]);
        if endpoint.location.is_empty() {
            part.desired.ignored.push(FieldPath::of_keys(["location"]));
        } else {
            part.desired.body["location"] = endpoint.location.as_str().into();
        }
        self.add(part);
        Ok(())
    }

    fn bastion(&mut self, bastion: &Bastion) -> Result<(), Problem> {
        let (layout, name) = (self.layout, &bastion.name);
        let (subnet, address) = (layout.subnet_id(&bastion.subnet.name)?, self.address(&bastion.public_ip, json!({}))?);
        let body = json!({
            "location": layout.spec.location,
            "tags": tags::owned(&layout.owner, Some(name), Some("Bastion"), &tags::Tags::new()),
            "sku": { "name": bastion.sku },
            "properties": {
                "dnsName": format!("{}-bastion", name.to_lowercase()),
                "enableTunneling": bastion.enable_tunneling,
                "ipConfigurations": [{
                    "name": format!("{name}-bastionIP"),
                    "properties": {
                        "privateIPAllocationMethod": "Dynamic",
                        "publicIPAddress": { "id": address },
                        "subnet": { "id": subnet },
                    },
                }],
            },
        });
        let part = Part::new(Kind::Bastion, layout.network_id("bastionHosts", name)?, body, vec![subnet, address]);
        let mut part = part.with_defaults(if bastion.enable_tunneling { &[] } else { &["enableTunneling"] });
        part.desired.defaults.extend((bastion.sku == "Basic").then(|| FieldPath::of_keys(["sku"])));
        // Azure replaces the DNS name with one of its own.
        self.add(part.leaving(&["dnsName"]).first_tagged(&layout.spec.additional_tags));
        Ok(())
    }
}
