//! The network provider: references between resources, and operations that collide.

mod addresses;
mod private_endpoint;
mod virtual_network;

use serde_json::{Value, json};

use super::{Draft, Provider, compute, private_dns};
use crate::Refusal;
use crate::id::Id;
use crate::json::{self, items, text};
use crate::store::{Resource, Store};

pub(super) const VIRTUAL_NETWORK: &str = "microsoft.network/virtualnetworks";
const SUBNET: &str = "microsoft.network/virtualnetworks/subnets";
const PEERING: &str = "microsoft.network/virtualnetworks/virtualnetworkpeerings";
const PRIVATE_ENDPOINT: &str = "microsoft.network/privateendpoints";
const ROUTE: &str = "microsoft.network/routetables/routes";

pub(super) struct Network;

impl Provider for Network {
    fn check_name(&self, name: &str) -> Result<(), Refusal> {
        let is_valid = name.chars().count() <= 80
            && name.chars().all(|character| character.is_alphanumeric() || "_.-".contains(character))
            && !name.starts_with(['.', '-'])
            && !name.ends_with(['.', '-']);
        if is_valid {
            return Ok(());
        }
        let message =
            format!("Resource name {name} is invalid: use up to 80 word characters, with '.' and '-' inside.");
        Err(Refusal::new(400, "InvalidResourceName", message))
    }

    fn admit(&self, draft: &mut Draft<'_>) -> Result<(), Refusal> {
        name_parts(draft.resource);
        check_references(draft)?;
        match draft.resource.id.kind() {
            VIRTUAL_NETWORK => virtual_network::admit_network(draft.resource),
            SUBNET => virtual_network::admit_subnet(draft),
            PEERING => virtual_network::admit_peering(draft),
            PRIVATE_ENDPOINT => private_endpoint::admit(draft),
            ROUTE => admit_route(draft.resource),
            "microsoft.network/networksecuritygroups/securityrules" => admit_security_rule(draft),
            "microsoft.network/networkinterfaces" => addresses::assign_private(draft, "/properties/ipConfigurations"),
            "microsoft.network/loadbalancers" => {
                addresses::assign_private(draft, "/properties/frontendIPConfigurations")
            }
            "microsoft.network/publicipaddresses" => {
                addresses::assign_public(draft.resource);
                addresses::check_label(draft)
            }
            _ => Ok(()),
        }
    }

    fn uses(&self, resource: &Resource) -> Vec<String> {
        // A peering does not keep its remote network; it becomes disconnected.
        if resource.id.kind() == PEERING { Vec::new() } else { Machine.uses(resource) }
    }

    fn written(&self, store: &mut Store, resource: &Resource) {
        if resource.id.kind() == PRIVATE_ENDPOINT {
            private_endpoint::add_interface(store, resource);
        }
    }

    fn removed(&self, store: &mut Store, resource: &Resource, _: &[Resource]) {
        virtual_network::disconnect_peers(store, resource);
        let dependants = match resource.id.kind() {
            VIRTUAL_NETWORK => private_dns::links_to(store, resource.id.text()).map(|link| link.id.clone()).collect(),
            PRIVATE_ENDPOINT => vec![private_endpoint::interface_id(resource)],
            _ => Vec::new(),
        };
        for id in dependants {
            store.remove(&id);
        }
    }

    fn show(&self, store: &Store, resource: &Resource, view: &mut Value) {
        if resource.id.kind() == PEERING {
            virtual_network::show_peering(store, resource, view);
        }
        if resource.id.kind() == SUBNET {
            addresses::show_users(store, &resource.id, view);
        }
        if resource.id.kind() == "microsoft.network/networkinterfaces"
            && let Some(machine) = compute::holders(store, resource.id.key()).next()
        {
            json::set(view, "/properties/virtualMachine/id", machine.id.text());
        }
    }

    fn collision(&self, id: &Id, busy: &Id) -> Refusal {
        let message = format!("Another operation on this or dependent resource is in progress: {}.", busy.text());
        // Azure has two answers for one cause. The 429 is not throttling.
        if id.kind() == ROUTE || busy.kind() == PEERING {
            Refusal::new(429, "RetryableError", message)
                .with_detail("RetryableErrorDueToAnotherOperation")
                .retry_after(1)
        } else {
            Refusal::new(409, "AnotherOperationInProgress", message)
        }
    }
}

/// A virtual machine or scale set, which holds on to network resources.
pub(super) struct Machine;

impl Provider for Machine {
    fn admit(&self, draft: &mut Draft<'_>) -> Result<(), Refusal> {
        check_references(draft)
    }

    fn uses(&self, resource: &Resource) -> Vec<String> {
        let root = resource.id.root();
        let targets = references(resource.properties()).into_iter().map(str::to_lowercase);
        targets.filter(|target| !root.holds(target)).collect()
    }
}

/// Gives ids to the named parts of a resource, such as a load balancer's front ends.
fn name_parts(resource: &mut Resource) {
    let lists = resource.body.get_mut("properties").and_then(Value::as_object_mut);
    for (segment, list) in lists.into_iter().flatten() {
        for part in json::items_mut(list, "").iter_mut().filter(|part| part["properties"].is_object()) {
            if let Some(id) = part["name"].as_str().map(|name| resource.id.child(segment, name)) {
                json::fill(part, json!({ "id": id.text(), "properties": { "provisioningState": "Succeeded" } }));
            }
        }
    }
}

/// The network resources that a body points at with an `id`.
fn references(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(references).collect(),
        Value::Object(fields) => {
            let own = value["id"].as_str().filter(|id| id.to_lowercase().contains("/providers/microsoft.network/"));
            own.into_iter().chain(fields.values().flat_map(references)).collect()
        }
        _ => Vec::new(),
    }
}

fn check_references(draft: &Draft<'_>) -> Result<(), Refusal> {
    let resource = &*draft.resource;
    let root = resource.id.root();
    for reference in references(resource.properties()) {
        let message = format!("Property id '{reference}' is not a fully qualified resource id.");
        let target = Id::parse(reference).map_err(|_| Refusal::gateway(400, "LinkedInvalidPropertyId", message))?;
        if !exists(draft, &target) {
            let message = format!("Resource {reference} referenced by resource {} was not found.", resource.id.text());
            return Err(Refusal::new(400, "InvalidResourceReference", message));
        }
        if !root.holds(target.key()) && draft.operations.on(&target).is_some() {
            return Err(not_provisioned(&resource.id, &target));
        }
    }
    Ok(())
}

fn not_provisioned(user: &Id, target: &Id) -> Refusal {
    const CODE: &str = "ReferencedResourceNotProvisioned";
    let message = format!("Resource {} used by resource {} is not in Succeeded state.", target.text(), user.text());
    if user.kind() == PEERING {
        Refusal::new(400, CODE, message)
    } else {
        Refusal::new(429, "RetryableError", message).with_detail(CODE)
    }
}

/// The resource at an id once the request has been applied.
fn find<'a>(draft: &'a Draft<'_>, id: &Id) -> Option<&'a Resource> {
    let mut written = std::iter::once(&*draft.resource).chain(draft.family);
    written.find(|resource| resource.id.key() == id.key()).or_else(|| draft.store.get(id))
}

/// Whether an id names a resource, or a named part of one.
fn exists(draft: &Draft<'_>, id: &Id) -> bool {
    let has_part = |whole: &Resource| {
        let segment = crate::id::last_segment(id.kind());
        let lists = whole.properties().as_object().into_iter().flatten();
        let mut parts = lists.filter(|(key, _)| key.eq_ignore_ascii_case(segment)).flat_map(|(_, list)| items(list));
        parts.any(|part| text(&part["name"]).eq_ignore_ascii_case(id.name()))
    };
    find(draft, id).is_some() || find(draft, &id.parent()).is_some_and(has_part)
}

/// The other children of the same type once the request has been applied.
fn siblings<'a>(draft: &'a Draft<'_>) -> Vec<&'a Resource> {
    let id = &draft.resource.id;
    let is_sibling = |other: &&Resource| other.id.kind() == id.kind() && other.id.key() != id.key();
    if draft.family.is_empty() {
        draft.store.below(&id.parent()).filter(is_sibling).collect()
    } else {
        draft.family.iter().filter(is_sibling).collect()
    }
}

fn admit_route(route: &Resource) -> Result<(), Refusal> {
    let properties = route.properties();
    match (properties["nextHopType"] == "VirtualAppliance", text(&properties["nextHopIpAddress"])) {
        (true, "") => {
            Err(Refusal::new(400, "MissingNextHopIpAddress", "A route to a virtual appliance needs nextHopIpAddress."))
        }
        (false, address) if !address.is_empty() => {
            Err(Refusal::new(400, "NextHopIpAddressNotAllowed", "Only a route to a virtual appliance has an address."))
        }
        _ => Ok(()),
    }
}

fn admit_security_rule(draft: &Draft<'_>) -> Result<(), Refusal> {
    let (name, rule) = (draft.resource.id.name(), draft.resource.properties());
    if !rule["priority"].as_i64().is_some_and(|priority| (100..=4096).contains(&priority)) {
        let message = format!("Security rule {name} has an invalid priority; it must be from 100 to 4096.");
        return Err(Refusal::new(400, "SecurityRuleInvalidPriority", message));
    }
    let ties =
        |other: &&Resource| ["priority", "direction"].iter().all(|field| other.properties()[field] == rule[field]);
    match siblings(draft).into_iter().find(ties) {
        Some(other) => {
            let message = format!("Security rule {name} has the priority and direction of rule {}.", other.id.name());
            Err(Refusal::new(400, "SecurityRuleConflict", message))
        }
        None => Ok(()),
    }
}
