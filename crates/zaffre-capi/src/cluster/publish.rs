//! What is stored in an AzureCluster for its readers. A value that is there already is never replaced, and nothing is
//! added inside a list that is there, so applying the manifest again neither conflicts nor undoes anything.

use serde_json::{Map, Value, json};
use zaffre_model::names::{CLUSTER_TAG, OWNER_TAG, record};
use zaffre_model::{Facts, Problem};

use super::checks::lies_within;
use super::part::{Kind, is_empty, prune};
use super::spec::Subnet;
use super::{Layout, found};
use crate::{Context, Contract, Event, contract};

/// A merge patch for the spec with the defaults that it lacks. Those that a borrowed VNet overrules come later, with
/// the report of the provisioned cluster.
///
/// It is empty until the cluster has reached Azure. So long any field may be corrected, and a default that was derived
/// from the mistake, such as the endpoint's DNS name from the location, would outlive it.
pub fn cluster_defaults(context: Context<'_>) -> Result<Map<String, Value>, Problem> {
    let (layout, object) = (Layout::new(context)?, context.azure_cluster);
    let has_intents = object["metadata"]["annotations"][record::INTENT].as_str().is_some_and(|intents| intents != "{}");
    let has_reached_azure = has_intents || contract::is_provisioned(object);
    Ok(if has_reached_azure { lacking(defaulted(&layout), context) } else { Map::new() })
}

fn defaulted(layout: &Layout) -> Value {
    let mut spec = layout.spec.clone();
    spec.network_spec.subnets.clear();
    spec.network_spec.vnet.cidr_blocks.clear();
    json!(spec)
}

/// A merge patch for the spec with the defaults, the endpoint, and what Azure shows of the network.
pub(super) fn provisioned(context: Context<'_>, layout: &Layout, facts: &Facts, host: &str) -> Map<String, Value> {
    let network = layout.network();
    let live =
        facts.settled.get(&layout.vnet).or_else(|| found(facts, Kind::Vnet, &layout.vnet)).unwrap_or(&Value::Null);
    let mut tags = live["tags"].as_object().cloned().unwrap_or_default();
    tags.retain(|name, _| name != OWNER_TAG && name != CLUSTER_TAG);
    let mut blocks = texts(&live["properties"]["addressSpace"]["addressPrefixes"]);
    // Storing them must not turn a spec that passes the checks into one that does not.
    let declared = context.azure_cluster["spec"]["networkSpec"]["subnets"].as_array().into_iter().flatten();
    if !declared.flat_map(|subnet| texts(&subnet["cidrBlocks"])).all(|block| lies_within(&block, &blocks)) {
        blocks.clear();
    }
    let subnets: Vec<_> = network.subnets.iter().filter_map(|subnet| as_provisioned(subnet, layout, facts)).collect();
    let mut spec = defaulted(layout);
    if layout.api_balancer().is_some() {
        spec["controlPlaneEndpoint"] = json!({ "host": host, "port": layout.api_port });
    }
    spec["networkSpec"]["subnets"] = json!(subnets);
    let vnet = &mut spec["networkSpec"]["vnet"];
    (vnet["id"], vnet["tags"], vnet["cidrBlocks"]) = (json!(layout.vnet), tags.into(), blocks.into());
    lacking(spec, context)
}

fn as_provisioned(subnet: &Subnet, layout: &Layout, facts: &Facts) -> Option<Subnet> {
    let id = layout.subnet_id(&subnet.name).ok()?;
    let mut subnet = Subnet { id: id.to_string(), ..subnet.clone() };
    if subnet.has_nat_gateway() {
        subnet.nat_gateway.id = layout.network_id("natGateways", &subnet.nat_gateway.name).ok()?.to_string();
    }
    if let Some(Value::Object(borrowed)) = found(facts, Kind::Subnet, &id).map(|live| &live["properties"]) {
        let single = borrowed.get("addressPrefix").and_then(Value::as_str).map(|block| vec![block.to_owned()]);
        subnet.cidr_blocks = single.or_else(|| borrowed.get("addressPrefixes").map(texts)).unwrap_or_default();
    }
    Some(subnet)
}

fn texts(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
}

fn lacking(mut whole: Value, context: Context<'_>) -> Map<String, Value> {
    prune(&mut whole);
    without(whole, &context.azure_cluster["spec"])
}

fn without(whole: Value, stored: &Value) -> Map<String, Value> {
    let Value::Object(fields) = whole else { return Map::new() };
    let lacks = |(key, value): (String, Value)| {
        let own = &stored[&key];
        let patch = match value {
            Value::Object(_) => without(value, own).into(),
            Value::Bool(false) => Value::Null,
            // Zero is how Go clients leave the endpoint's port unset.
            _ if is_empty(own) || key == "port" && *own == 0 => value,
            _ => Value::Null,
        };
        (!is_empty(&patch)).then_some((key, patch))
    };
    fields.into_iter().filter_map(lacks).collect()
}

/// `status.failureDomains`, in the contract's shape.
pub(super) fn failure_domains(layout: &Layout, zones: &[&str], contract: Contract) -> Value {
    let domains = zones.iter().map(|zone| {
        let declared = layout.spec.failure_domains.get(*zone);
        let mut domain = json!({
            "name": (contract == Contract::V1Beta2).then_some(zone),
            "controlPlane": declared.is_none_or(|domain| domain.control_plane),
            "attributes": declared.map(|domain| &domain.attributes),
        });
        prune(&mut domain);
        (*zone, domain)
    });
    match contract {
        _ if zones.is_empty() => Value::Null,
        Contract::V1Beta1 => domains.collect(),
        Contract::V1Beta2 => domains.map(|(_, domain)| domain).collect(),
    }
}

/// Warns of the fields that CAPZ accepts and then overwrites.
pub(super) fn ignored_fields(context: Context<'_>) -> Vec<Event> {
    let spec = &context.azure_cluster["spec"];
    let mut messages = Vec::new();
    if spec["controlPlaneEnabled"] == false && !is_empty(&spec["networkSpec"]["apiServerLB"]) {
        messages.push("spec.networkSpec.apiServerLB has no effect, since controlPlaneEnabled is false".to_owned());
    }
    for field in ["nodeOutboundLB", "controlPlaneOutboundLB"] {
        let balancer = &spec["networkSpec"][field];
        let is_generated = |frontend: &Value| {
            let address = frontend["publicIP"]["name"].as_str().unwrap_or_default();
            address.starts_with("pip-") && address.contains("-outbound")
        };
        let is_other = |key: &str, usual: &str| !is_empty(&balancer[key]) && balancer[key] != usual;
        if is_other("type", "Public")
            || is_other("sku", "Standard")
            || !balancer["frontendIPs"].as_array().into_iter().flatten().all(is_generated)
        {
            messages.push(format!(
                "The type, sku and frontendIPs of spec.networkSpec.{field} have no effect: it is Public and Standard, \
                 with as many addresses as frontendIPsCount says"
            ));
        }
    }
    messages.into_iter().map(|message| Event { reason: "FieldIgnored", message }).collect()
}
