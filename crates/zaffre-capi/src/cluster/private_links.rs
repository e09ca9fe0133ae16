//! The private link services in front of a cluster's internal API load balancer: their bodies and their rules.

use serde_json::{Value, json};
use zaffre_model::{ArmId, Problem};

use super::Layout;
use super::checks::Check;
use super::network::Plan;
use super::part::Kind;
use super::spec::{Balancer, PrivateLink, Subnet};

/// Azure's limit, both for the services of one load balancer and for the addresses of one service.
const MOST: usize = 8;

pub(super) fn add(plan: &mut Plan<'_>) -> Result<(), Problem> {
    let layout = plan.layout;
    let Some(balancer) = layout.api_balancer() else { return Ok(()) };
    for link in &balancer.private_links {
        let (body, needs) = body(layout, link, layout.balancer_id(balancer)?)?;
        let id = layout.network_id("privateLinkServices", &link.name)?;
        plan.add(plan.located(Kind::PrivateLink, id, None, body, needs).leaving(&["fqdns"]));
    }
    Ok(())
}

/// Whether a private link service takes its addresses from the subnet.
pub(super) fn lie_in(layout: &Layout, subnet: &Subnet) -> bool {
    let links = layout.api_balancer().into_iter().flat_map(|balancer| &balancer.private_links);
    links.flat_map(|link| &link.nat_addresses).any(|address| address.subnet.eq_ignore_ascii_case(&subnet.name))
}

/// Also gives the resources that the body refers to.
fn body(layout: &Layout, link: &PrivateLink, balancer: ArmId) -> Result<(Value, Vec<ArmId>), Problem> {
    let frontend = |name| json!({ "id": format!("{balancer}/frontendIPConfigurations/{name}") });
    let frontends: Value = link.frontends.iter().map(frontend).collect();
    let (mut addresses, mut needs) = (Vec::new(), vec![balancer]);
    for (address, number) in link.nat_addresses.iter().zip(1..) {
        let subnet = layout.subnet_id(&address.subnet)?;
        addresses.push(json!({
            "name": format!("{}-natipconfig-{number}", address.subnet),
            "properties": {
                "subnet": { "id": subnet },
                "primary": (number == 1).then_some(true),
                "privateIPAllocationMethod": address.allocation_method,
                "privateIPAddress": (address.allocation_method == "Static").then_some(&address.address),
            },
        }));
        needs.push(subnet);
    }
    let properties = json!({
        "ipConfigurations": addresses,
        "loadBalancerFrontendIpConfigurations": frontends,
        "visibility": { "subscriptions": link.allowed_subscriptions },
        "autoApproval": { "subscriptions": link.auto_approved_subscriptions },
        "enableProxyProtocol": link.enable_proxy_protocol,
    });
    Ok((json!({ "properties": properties }), needs))
}

impl Check<'_> {
    pub(super) fn private_links(&mut self, balancer: &Balancer, subnets: &[Subnet]) {
        let (links, path) = (&balancer.private_links, "networkSpec.apiServerLB.privateLinks");
        self.require(links.is_empty() || balancer.is_internal(), path, "needs an apiServerLB of type Internal");
        self.require(links.len() <= MOST, path, format!("can have at most {MOST} items"));
        self.distinct(links.iter().map(|link| &link.name), path);
        for (index, link) in links.iter().enumerate() {
            let at = |field: &str| format!("{path}[{index}].{field}");
            self.name(&link.name, &at("name"), "-_.");
            let (names, frontends) = (&link.frontends, at("lbFrontendIPConfigNames"));
            let known: Vec<_> = balancer.frontends.iter().map(|frontend| frontend.name.as_str()).collect();
            let are_known = !names.is_empty() && names.iter().all(|name| known.contains(&name.as_str()));
            self.require(are_known, &frontends, format!("must name some of the frontends {}", known.join(", ")));
            self.distinct(names, &frontends);
            let has_addresses = (1..=MOST).contains(&link.nat_addresses.len());
            self.require(has_addresses, &at("natIPConfigurations"), format!("must have 1 to {MOST} items"));
            for (index, address) in link.nat_addresses.iter().enumerate() {
                let at = |field: &str| at(&format!("natIPConfigurations[{index}].{field}"));
                let subnet = subnets.iter().find(|subnet| subnet.name == address.subnet);
                self.require(subnet.is_some(), &at("subnet"), "must name a subnet of networkSpec.subnets");
                if address.allocation_method != "Static" {
                    self.require(address.address.is_empty(), &at("privateIPAddress"), "needs allocationMethod Static");
                } else if subnet.is_some() {
                    self.address(&address.address, subnet, &at("privateIPAddress"));
                }
            }
            let is_allowed = |approved| link.allowed_subscriptions.iter().any(|it| it == approved || it == "*");
            let are_allowed = link.auto_approved_subscriptions.iter().all(is_allowed);
            self.require(are_allowed, &at("autoApprovedSubscriptions"), "must all be among allowedSubscriptions");
        }
    }
}
