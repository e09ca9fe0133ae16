//! The bodies of a cluster's network security groups.

use serde_json::{Value, json};
use zaffre_model::{ArmId, Desired, Problem, Step};

use super::layout::network_id;
use super::network::Plan;
use super::part::Kind;
use super::spec::{SecurityGroup, SecurityRule};
use super::{defaults, items};

/// Subnets that share a group each add their rules to it.
pub(super) fn add(plan: &mut Plan<'_>, group: &SecurityGroup) -> Result<Option<ArmId>, Problem> {
    if group.name.is_empty() {
        return Ok(None);
    }
    let sharers = plan.layout.all_subnets().map(|subnet| &subnet.security_group);
    let mut rules: Vec<&SecurityRule> = Vec::new();
    for rule in sharers.filter(|own| own.name.eq_ignore_ascii_case(&group.name)).flat_map(|own| &own.security_rules) {
        if !rules.iter().any(|known| known.name.eq_ignore_ascii_case(&rule.name)) {
            rules.push(rule);
        }
    }
    let body =
        json!({ "properties": { "securityRules": rules.iter().copied().map(security_rule).collect::<Value>() } });
    let id = network_id(&plan.layout.vnet_group, "networkSecurityGroups", &group.name)?;
    let part = plan.located(Kind::SecurityGroup, id, None, body, Vec::new());
    // A default rule that someone has narrowed or deleted must not open its port again.
    let default_rules = rules.into_iter().filter(|rule| defaults::is_default_rule(rule));
    let part = default_rules.fold(part, |part, rule| part.with_defaults_in("securityRules", &rule.name, &[]));
    Ok(Some(plan.add(part.first_tagged(&group.tags))))
}

/// Has a write make the default rule for the API server again, if it is gone and no rule in `live` has taken its place.
///
/// Unlike the one for SSH, the cluster cannot do without it.
pub(super) fn restore_api_rule(desired: &mut Desired, live: &Value, port: i64) {
    let [_, name] = defaults::DEFAULT_RULES;
    let takes_its_place = |rule: &Value| {
        let properties = &rule["properties"];
        let mut ranges =
            items(&properties["destinationPortRanges"]).iter().chain([&properties["destinationPortRange"]]);
        rule["name"] == name || ranges.any(|range| range.as_str().is_some_and(|range| covers(range, port)))
    };
    if !items(&live["properties"]["securityRules"]).iter().any(takes_its_place) {
        desired.defaults.retain(|place| place.0.last() != Some(&Step::Named(name.to_owned())));
    }
}

/// Whether a range such as `443`, `6000-7000` or `*` holds the port.
fn covers(range: &str, port: i64) -> bool {
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    range == "*"
        || first.parse().is_ok_and(|first: i64| first <= port) && last.parse().is_ok_and(|last: i64| port <= last)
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
