//! A machine's network interfaces and its public address.

use serde_json::{Value, json};
use zaffre_model::{ArmId, Desired, Problem, Updates};

use super::spec::Interface;
use super::subject::Subject;
use super::{NETWORK_VERSION, items, without_nulls};
use crate::cluster::Layout;
use crate::cluster::spec::Subnet;

pub(super) const POOLS: &str = "loadBalancerBackendAddressPools";

pub(super) fn public_address(subject: &Subject, id: &ArmId, zones: &[&str]) -> Desired {
    let cluster = &subject.layout.spec;
    let body = json!({
        "name": id.name(),
        "location": cluster.location,
        "extendedLocation": cluster.extended_location,
        "zones": (!zones.is_empty()).then_some(zones),
        "sku": { "name": "Standard" },
        "tags": subject.layout.tags(Some(id.name()), None),
        "properties": { "publicIPAddressVersion": "IPv4", "publicIPAllocationMethod": "Static" },
    });
    Desired { updates: Updates::Tags, ..subject.desired(id, NETWORK_VERSION, without_nulls(body)) }
}

/// The interface at `index` of the spec's list.
pub(super) fn interface(subject: &Subject, index: usize, id: &ArmId, can_accelerate: bool) -> Result<Desired, Problem> {
    let Subject { layout, spec, .. } = subject;
    let Interface { subnet_name, private_ip_configs, accelerated_networking } = &spec.network_interfaces[index];
    if subnet_name.is_empty() {
        let message = format!(
            "spec.networkInterfaces[{index}].subnetName must be set, since the cluster has not exactly one subnet for \
             the machine's role"
        );
        return Err(Problem::invalid(message));
    }
    let declared = layout.network().subnets.iter().find(|subnet| subnet.name == *subnet_name);
    let subnet = json!({ "id": layout.subnet_id(subnet_name)? });
    let dynamic = |name: String, is_primary: bool| {
        let properties = json!({ "primary": is_primary, "privateIPAllocationMethod": "Dynamic", "subnet": subnet });
        json!({ "name": name, "properties": properties })
    };
    let mut configurations = vec![dynamic("pipConfig".to_owned(), true)];
    if index == 0 {
        connect(subject, declared, &mut configurations[0]["properties"])?;
    }
    configurations.extend((1..*private_ip_configs).map(|number| dynamic(format!("{}-{number}", id.name()), false)));
    if is_dual_stack(layout, subnet_name) {
        let properties = json!({ "primary": false, "privateIPAddressVersion": "IPv6", "subnet": subnet });
        configurations.push(json!({ "name": "ipConfigv6", "properties": properties }));
    }
    let mut body = json!({
        "location": layout.spec.location,
        "extendedLocation": layout.spec.extended_location,
        "tags": subject.tags(id, None),
        "properties": {
            "enableAcceleratedNetworking": accelerated_networking.unwrap_or(can_accelerate),
            "enableIPForwarding": spec.enable_ip_forwarding,
            "dnsSettings": { "dnsServers": (index == 0 && !spec.dns_servers.is_empty()).then_some(&spec.dns_servers) },
        },
    });
    body["properties"]["ipConfigurations"] = configurations.into();
    Ok(Desired { updates: Updates::Tags, ..subject.desired(id, NETWORK_VERSION, without_nulls(body)) })
}

pub(super) fn is_dual_stack(layout: &Layout, subnet_name: &str) -> bool {
    let subnets = &layout.network().subnets;
    // Of a borrowed network, the spec may give the ranges of the whole and not those of its subnets.
    match subnets.iter().find(|subnet| subnet.name == subnet_name) {
        Some(subnet) if subnets.iter().any(Subnet::has_ipv6) => subnet.has_ipv6(),
        _ => layout.network().vnet.cidr_blocks.iter().any(|block| block.contains(':')),
    }
}

/// Ties the machine's primary address to load balancers and to its public address.
fn connect(subject: &Subject, subnet: Option<&Subnet>, properties: &mut Value) -> Result<(), Problem> {
    let (layout, network) = (&subject.layout, subject.layout.network());
    let balancers = if !subject.is_control_plane {
        let address = subject.public_address_id()?;
        let has_way_out = address.is_some() || subnet.is_some_and(Subnet::has_nat_gateway);
        properties["publicIPAddress"] = json!(address.map(|id| json!({ "id": id })));
        [network.node_outbound_lb.as_ref().filter(|_| !has_way_out), None]
    } else if layout.is_private() {
        [network.control_plane_outbound_lb.as_ref(), layout.api_balancer()]
    } else {
        properties["loadBalancerInboundNatRules"] = json!(subject.ssh_rule_id()?.map(|id| [json!({ "id": id })]));
        [layout.api_balancer(), layout.internal_api_balancer.as_ref()]
    };
    let pools = balancers.into_iter().flatten().map(|balancer| {
        let id = layout.balancer_id(balancer)?;
        Ok(json!({ "id": format!("{id}/backendAddressPools/{}", balancer.backend_pool.name) }))
    });
    properties[POOLS] = pools.collect::<Result<_, Problem>>()?;
    Ok(())
}

/// Whether an interface, as sent or as shown, is in a load balancer's pool.
pub(super) fn is_pooled(interface: &Value) -> bool {
    let configurations = items(&interface["properties"]["ipConfigurations"]);
    configurations.iter().any(|configuration| !items(&configuration["properties"][POOLS]).is_empty())
}

pub(super) fn leave_pools(interface: &mut Value) {
    interface["properties"]["ipConfigurations"][0]["properties"][POOLS] = json!([]);
}
