//! The bodies of a cluster's load balancers.

use serde_json::{Value, json};
use zaffre_model::{ArmId, FieldPath, Problem, Step};

use super::Layout;
use super::defaults::IDLE_TIMEOUT;
use super::network::Plan;
use super::part::{Kind, Part};
use super::spec::Balancer;

/// Azure's cloud provider adds to these lists, and machines add their NAT rules.
const SHARED_LISTS: [&str; 7] = [
    "backendAddressPools",
    "frontendIPConfigurations",
    "inboundNatPools",
    "inboundNatRules",
    "loadBalancingRules",
    "outboundRules",
    "probes",
];
const PROBE: &str = "HTTPSProbe";
const API_RULE: &str = "LBRuleHTTPS";
const OUTBOUND_RULE: &str = "OutboundNATAllProtocols";

pub(super) fn add(plan: &mut Plan<'_>) -> Result<(), Problem> {
    let (layout, network) = (plan.layout, plan.layout.network());
    let balancers = [
        (&network.api_server_lb, "apiserver", true),
        (&layout.internal_api_balancer, "apiserver-internal", true),
        (&network.node_outbound_lb, "nodeOutbound", false),
        (&network.control_plane_outbound_lb, "controlPlaneOutbound", false),
    ];
    for (balancer, role, serves_api) in balancers {
        if let Some(balancer) = balancer {
            let part = part(plan, balancer, role, serves_api)?;
            plan.add(part);
        }
    }
    Ok(())
}

fn part(plan: &mut Plan<'_>, balancer: &Balancer, role: &str, serves_api: bool) -> Result<Part, Problem> {
    let layout = plan.layout;
    let id = layout.balancer_id(balancer)?;
    let mut needs = vec![layout.group.clone()];
    let frontends = frontends(plan, balancer, &mut needs)?;
    let references: Vec<_> = (frontends.iter().filter_map(|frontend| frontend["name"].as_str()))
        .map(|name| json!({ "id": format!("{id}/frontendIPConfigurations/{name}") }))
        .collect();
    let pool = json!({ "id": format!("{id}/backendAddressPools/{}", balancer.backend_pool.name) });

    let mut properties = json!({ "frontendIPConfigurations": frontends, "backendAddressPools": [{ "name": balancer.backend_pool.name }] });
    if let Some(frontend) = references.first().filter(|_| serves_api) {
        let common = json!({
            "protocol": "Tcp",
            "disableOutboundSnat": true,
            "enableFloatingIP": false,
            "loadDistribution": "Default",
            "idleTimeoutInMinutes": balancer.idle_timeout_in_minutes,
            "frontendIPConfiguration": frontend,
            "backendAddressPool": pool,
            "probe": { "id": format!("{id}/probes/{PROBE}") },
        });
        properties["loadBalancingRules"] = api_rules(layout, &common);
        properties["probes"] = json!([{
            "name": PROBE,
            "properties": {
                "protocol": "Https",
                "port": layout.api_port,
                "requestPath": "/readyz",
                "intervalInSeconds": 15,
                "probeThreshold": 1,
            },
        }]);
    }
    if !balancer.is_internal() && !references.is_empty() {
        properties["outboundRules"] = json!([{
            "name": OUTBOUND_RULE,
            "properties": {
                "protocol": "All",
                "idleTimeoutInMinutes": balancer.idle_timeout_in_minutes,
                "frontendIPConfigurations": references,
                "backendAddressPool": pool,
            },
        }]);
    }
    let body = json!({
        "location": layout.spec.location,
        "extendedLocation": layout.spec.extended_location,
        "sku": { "name": balancer.sku },
        "tags": layout.tags(None, Some(role)),
        "properties": properties,
    });
    let mut part = Part::new(Kind::Balancer, id, body, needs);
    part.desired.shared_lists = SHARED_LISTS.map(|list| FieldPath::of_keys(["properties", list])).into();
    let mut members = FieldPath::of_keys(["properties", "backendAddressPools"]);
    members.0.extend([Step::Each, Step::Key("properties".to_owned())]);
    part.desired.ignored.push(members);
    Ok(with_defaults(part, layout, balancer))
}

/// Marks what the spec has no field for, so that what CAPZ or a person has set there stays.
fn with_defaults(part: Part, layout: &Layout, balancer: &Balancer) -> Part {
    let timeout: &[&str] =
        if balancer.idle_timeout_in_minutes == Some(IDLE_TIMEOUT) { &["idleTimeoutInMinutes"] } else { &[] };
    let of_probe = ["protocol", "requestPath", "intervalInSeconds", "probeThreshold", "numberOfProbes"];
    let of_outbound_rule = [&["protocol", "allocatedOutboundPorts", "enableTcpReset"], timeout].concat();
    let of_rules =
        [&["disableOutboundSnat", "enableFloatingIP", "enableTcpReset", "loadDistribution", "probe"], timeout].concat();
    let part = part.with_defaults_in("probes", PROBE, &of_probe);
    let part = part.with_defaults_in("outboundRules", OUTBOUND_RULE, &of_outbound_rule);
    let rules = layout.network().additional_ports.iter().map(|port| port.name.as_str()).chain([API_RULE]);
    rules.fold(part, |part, rule| part.with_defaults_in("loadBalancingRules", rule, &of_rules))
}

fn frontends(plan: &mut Plan<'_>, balancer: &Balancer, needs: &mut Vec<ArmId>) -> Result<Vec<Value>, Problem> {
    let (layout, zones) = (plan.layout, &balancer.availability_zones);
    let mut frontends = Vec::new();
    for frontend in &balancer.frontends {
        match (&frontend.public_ip, layout.control_plane_subnet()) {
            (Some(address), _) if !balancer.is_internal() => {
                let place = json!({ "zones": zones, "extendedLocation": layout.spec.extended_location });
                let address = plan.address(address, place)?;
                frontends
                    .push(json!({ "name": frontend.name, "properties": { "publicIPAddress": { "id": address } } }));
                needs.push(address);
            }
            (_, Some(subnet)) if balancer.is_internal() && !frontend.private_ip.is_empty() => {
                let subnet = layout.subnet_id(&subnet.name)?;
                frontends.push(json!({
                    "name": frontend.name,
                    "zones": zones,
                    "properties": {
                        "privateIPAllocationMethod": "Static",
                        "privateIPAddress": frontend.private_ip,
                        "privateIPAddressVersion": frontend.private_ip.contains(':').then_some("IPv6"),
                        "subnet": { "id": subnet },
                    },
                }));
                needs.push(subnet);
            }
            _ => {}
        }
    }
    Ok(frontends)
}

fn api_rules(layout: &Layout, common: &Value) -> Value {
    let published = Some(layout.spec.control_plane_endpoint.port).filter(|port| *port != 0);
    let api = (API_RULE, published.unwrap_or(layout.api_port), layout.api_port);
    let others = layout.network().additional_ports.iter().map(|port| (port.name.as_str(), port.port, port.port));
    let rule = |(name, frontend, backend): (&str, i64, i64)| {
        let mut properties = common.clone();
        (properties["frontendPort"], properties["backendPort"]) = (frontend.into(), backend.into());
        json!({ "name": name, "properties": properties })
    };
    [api].into_iter().chain(others).map(rule).collect()
}
