//! The bodies of a cluster's groups and network.

use serde_json::{Map, Value, json};
use zaffre_model::{ArmId, FieldPath, Problem, Step, Updates};

use super::layout::network_id;
use super::part::{Kind, Part};
use super::spec::{Bastion, NatGateway, PrivateEndpoint, PublicIp, SecurityGroup, SecurityRule, Subnet};
use super::{Layout, balancers, defaults};

const VNET_SETTINGS_OF_OTHERS: [&str; 6] = [
    "bgpCommunities",
    "ddosProtectionPlan",
    "dhcpOptions",
    "enableDdosProtection",
    "encryption",
    "flowTimeoutInMinutes",
];
const SUBNET_SETTINGS_OF_OTHERS: [&str; 5] = [
    "defaultOutboundAccess",
    "delegations",
    "privateEndpointNetworkPolicies",
    "privateLinkServiceNetworkPolicies",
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
    plan.peerings()?;
    balancers::add(&mut plan)?;
    if let Some(bastion) = &layout.spec.bastion_spec.azure_bastion {
        plan.bastion(bastion)?;
    }
    Ok(plan.parts)
}

pub(super) struct Plan<'a> {
    pub layout: &'a Layout,
    parts: Vec<Part>,
}

impl Plan<'_> {
    pub fn add(&mut self, part: Part) -> ArmId {
        let id = part.id().clone();
        if self.parts.iter().all(|other| *other.id() != id) {
            self.parts.push(part);
        }
        id
    }

    /// A resource that lies directly in a group, with the fields that all of them have.
    fn located(&self, kind: Kind, id: ArmId, role: Option<&str>, mut body: Value, mut needs: Vec<ArmId>) -> Part {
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
        self.add(part.leaving(&VNET_SETTINGS_OF_OTHERS).first_tagged(&vnet.tags));
    }

    fn subnet(&mut self, subnet: &Subnet) -> Result<(), Problem> {
        let security_group = self.security_group(&subnet.security_group)?;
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
        let needs = [Some(self.layout.vnet.clone()), security_group, route_table, nat_gateway];
        let (id, body) = (self.layout.subnet_id(&subnet.name)?, json!({ "properties": properties }));
        let part = Part::new(Kind::Subnet, id, body, needs.into_iter().flatten().collect());
        let id = self.add(part.leaving(&SUBNET_SETTINGS_OF_OTHERS));
        subnet.private_endpoints.iter().try_for_each(|endpoint| self.private_endpoint(endpoint, &id))
    }

    /// Subnets that share a group each add their rules to it.
    fn security_group(&mut self, group: &SecurityGroup) -> Result<Option<ArmId>, Problem> {
        if group.name.is_empty() {
            return Ok(None);
        }
        let sharers = self.layout.all_subnets().map(|subnet| &subnet.security_group);
        let mut rules: Vec<&SecurityRule> = Vec::new();
        for rule in sharers.filter(|own| own.name.eq_ignore_ascii_case(&group.name)).flat_map(|own| &own.security_rules)
        {
            if !rules.iter().any(|known| known.name.eq_ignore_ascii_case(&rule.name)) {
                rules.push(rule);
            }
        }
        let body =
            json!({ "properties": { "securityRules": rules.iter().copied().map(security_rule).collect::<Value>() } });
        let id = network_id(&self.layout.vnet_group, "networkSecurityGroups", &group.name)?;
        let mut part = self.located(Kind::SecurityGroup, id, None, body, Vec::new());
        // A default is for creation, so a rule that someone has narrowed since is not opened again.
        for rule in rules.into_iter().filter(|rule| defaults::is_open_by_default(rule)) {
            let key = |name: &str| Step::Key(name.to_owned());
            let place = |field| {
                FieldPath(vec![
                    key("properties"),
                    key("securityRules"),
                    Step::Named(rule.name.clone()),
                    key("properties"),
                    key(field),
                ])
            };
            part.desired.ignored.extend(["access", "sourceAddressPrefix", "sourceAddressPrefixes"].map(place));
        }
        Ok(Some(self.add(part.first_tagged(&group.tags))))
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

    fn peerings(&mut self) -> Result<(), Problem> {
        let (local, remotes) = (&self.layout.vnet, self.layout.peered_vnets()?);
        let pairs = self.layout.network().vnet.peerings.iter().zip(&remotes);
        for (peering, remote) in pairs.clone() {
            self.peering(local, remote, &peering.forward_peering_properties, vec![local.clone()])?;
        }
        // Azure refuses a peering while anything in the VNet that it leads to is being written.
        let inside: Vec<_> = self.parts.iter().map(Part::id).filter(|id| id.lies_under(local)).cloned().collect();
        for (peering, remote) in pairs {
            self.peering(remote, local, &peering.reverse_peering_properties, inside.clone())?;
        }
        Ok(())
    }

    fn peering(
        &mut self,
        from: &ArmId,
        to: &ArmId,
        switches: &Map<String, Value>,
        needs: Vec<ArmId>,
    ) -> Result<(), Problem> {
        let id =
            network_id(from, "virtualNetworks/virtualNetworkPeerings", &format!("{}-To-{}", from.name(), to.name()))?;
        let mut body = json!({ "properties": switches });
        body["properties"]["remoteVirtualNetwork"] = json!({ "id": to });
        self.add(Part::new(Kind::Peering, id, body, needs));
        Ok(())
    }

    fn bastion(&mut self, bastion: &Bastion) -> Result<(), Problem> {
        let (layout, name) = (self.layout, &bastion.name);
        let (subnet, address) = (layout.subnet_id(&bastion.subnet.name)?, self.address(&bastion.public_ip, json!({}))?);
        let body = json!({
            "location": layout.spec.location,
            "tags": crate::tags::owned(&layout.cluster_name, Some(name), Some("Bastion"), &crate::tags::Tags::new()),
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
        // Azure replaces the DNS name with one of its own.
        self.add(part.leaving(&["dnsName"]).first_tagged(&layout.spec.additional_tags));
        Ok(())
    }
}

fn security_rule(rule: &SecurityRule) -> Value {
    json!({
        "name": rule.name,
        "properties": {
            "description": rule.description,
            "access": rule.action,
            "direction": rule.direction,
            "protocol": rule.protocol,
            "priority": rule.priority,
            "sourceAddressPrefix": rule.source,
            "sourceAddressPrefixes": rule.sources,
            "sourcePortRange": rule.source_ports,
            "destinationAddressPrefix": rule.destination,
            "destinationPortRange": rule.destination_ports,
        },
    })
}
