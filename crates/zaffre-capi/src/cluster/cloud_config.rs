//! The configuration of Azure's cloud provider, which nodes get from an `-azure-json` Secret.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Map, Value, json};
use zaffre_model::{ArmId, Pace, Problem, Query, Reason};

use super::Layout;
use super::spec::Overrides;
use crate::Context;

/// All machines of a deployment ask for the same identity.
const SHARED_FOR: Duration = Duration::from_mins(1);

/// The cluster's credential, which a VM without an identity of its own is given.
#[derive(Clone, Copy)]
pub struct SignedIn<'a> {
    /// The tenant's id.
    pub tenant: &'a str,
    /// The client id.
    pub client: &'a str,
    /// The client secret, if the identity has one.
    pub secret: Option<&'a str>,
}

/// The data of the `-azure-json` Secret for machines of this spec. `user_identity` is what Azure has answered to
/// [`user_identity_query`], if there is such a query and the identity exists.
pub fn cloud_provider_config(
    context: Context<'_>,
    identity: &SignedIn<'_>,
    machine_spec: &Value,
    user_identity: Option<&Value>,
) -> Result<BTreeMap<String, String>, Problem> {
    let layout = Layout::new(context)?;
    let (spec, network) = (&layout.spec, layout.network());
    let subnet = network.subnets.iter().find(|subnet| subnet.serves_nodes()).cloned().unwrap_or_default();
    let has_identity = matches!(machine_spec["identity"].as_str(), Some("SystemAssigned" | "UserAssigned"));
    let mut config = json!({
        "cloud": spec.azure_environment,
        "tenantId": identity.tenant,
        "subscriptionId": context.subscription,
        "resourceGroup": spec.resource_group,
        "location": spec.location,
        "vnetName": network.vnet.name,
        "vnetResourceGroup": network.vnet.resource_group,
        "subnetName": subnet.name,
        "securityGroupName": subnet.security_group.name,
        "securityGroupResourceGroup": network.vnet.resource_group,
        "routeTableName": subnet.route_table.name,
        "loadBalancerName": network.node_outbound_lb.as_ref().map_or("", |balancer| &balancer.name),
        "loadBalancerSku": "Standard",
        "maximumLoadBalancerRuleCount": 250,
        "vmType": "vmss",
        "useInstanceMetadata": true,
        "useManagedIdentityExtension": has_identity,
    });
    let edge = spec.extended_location.as_ref();
    let optional = [
        ("aadClientId", json!((!has_identity).then_some(identity.client))),
        ("aadClientSecret", json!(identity.secret.filter(|_| !has_identity))),
        ("userAssignedIdentityID", json!(client_id(machine_spec, user_identity)?)),
        ("enableVmssFlexNodes", json!(context.gates.machine_pool.then_some(true))),
        ("extendedLocationType", json!(edge.map(|edge| &edge.kind))),
        ("extendedLocationName", json!(edge.map(|edge| &edge.name))),
    ];
    for (key, value) in optional.into_iter().filter(|(_, value)| !value.is_null() && *value != "") {
        config[key] = value;
    }
    for (key, value) in overrides(&spec.cloud_provider_config_overrides) {
        config[key] = value;
    }
    let text = format!("{config:#}");
    Ok(["azure.json", "control-plane-azure.json", "worker-node-azure.json"]
        .map(|key| (key.to_owned(), text.clone()))
        .into())
}

/// The read that tells the client id of the machines' first user-assigned identity, if they have one.
pub fn user_identity_query(machine_spec: &Value) -> Result<Option<Query>, Problem> {
    Ok(user_identity(machine_spec)?.map(|id| Query { shared_for: Some(SHARED_FOR), ..Query::get(&id, "2023-01-31") }))
}

fn user_identity(machine_spec: &Value) -> Result<Option<ArmId>, Problem> {
    if machine_spec["identity"] != "UserAssigned" {
        return Ok(None);
    }
    let text = machine_spec["userAssignedIdentities"][0]["providerID"].as_str().unwrap_or_default();
    let id = format!("/{}", text.trim_start_matches("azure://").trim_start_matches('/')).parse::<ArmId>().ok();
    let message = "userAssignedIdentities[0].providerID must be the id of a user-assigned identity";
    id.filter(|id| id.is_of_type("Microsoft.ManagedIdentity/userAssignedIdentities"))
        .map(Some)
        .ok_or_else(|| Problem::invalid(message))
}

fn client_id<'a>(machine_spec: &Value, live: Option<&'a Value>) -> Result<Option<&'a str>, Problem> {
    let Some(id) = user_identity(machine_spec)? else { return Ok(None) };
    live.and_then(|live| live["properties"]["clientId"].as_str()).map(Some).ok_or_else(|| {
        Problem::warning(Reason::UserAssignedIdentityMissing, format!("The identity {id} does not exist"), Pace::Normal)
    })
}

fn overrides(overrides: &Overrides) -> Map<String, Value> {
    let mut all = settings(&overrides.back_offs);
    for limit in &overrides.rate_limits {
        if limit.name == "defaultRateLimit" {
            all.extend(settings(&limit.config));
        } else {
            all.insert(limit.name.clone(), settings(&limit.config).into());
        }
    }
    all
}

/// The declared settings, with numbers in place of quantities, and without those that are zero or false.
fn settings(declared: &Map<String, Value>) -> Map<String, Value> {
    (declared.iter())
        .filter_map(|(key, value)| Some((key.clone(), value.as_str().map_or_else(|| Some(value.clone()), quantity)?)))
        .filter(|(_, value)| *value != false && value.as_f64() != Some(0.0))
        .collect()
}

/// The name of a setting whose quantity cannot be read, if any.
pub(super) fn unreadable_setting(overrides: &Overrides) -> Option<&String> {
    let mut all = overrides.rate_limits.iter().flat_map(|limit| &limit.config).chain(&overrides.back_offs);
    all.find(|(_, value)| value.as_str().is_some_and(|text| quantity(text).is_none())).map(|(key, _)| key)
}

/// The number that a Kubernetes quantity such as `1.5`, `1500m` or `2Ki` stands for.
fn quantity(text: &str) -> Option<Value> {
    let digits = text.trim_end_matches(|sign: char| sign.is_ascii_alphabetic());
    let unit = &text[digits.len()..];
    let number: f64 = if let Some(power) = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].iter().position(|own| *own == unit) {
        digits.parse::<f64>().ok()? * 1024_f64.powi(i32::try_from(power).ok()? + 1)
    } else if unit.is_empty() {
        digits.parse().ok()?
    } else {
        let units = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].into_iter().zip((-9..).step_by(3));
        let (_, exponent) = units.into_iter().find(|(own, _)| *own == unit)?;
        format!("{digits}e{exponent}").parse().ok()?
    };
    // Through its text, so that a whole number has no decimal point.
    serde_json::from_str(&number.to_string()).ok()
}
