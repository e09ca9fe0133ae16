//! Which resource providers a subscription is registered for.
//!
//! The refusal and the two states of a registration are as in the tests of `Azure/go-autorest` and Azure's Python SDK.

use std::collections::BTreeMap;

use http::Method;
use jiff::Timestamp;
use serde_json::{Value, json};
use zaffre_catalog::arm;

use crate::arm::Call;
use crate::id::{Id, PROVIDER, SUBSCRIPTION, Target};
use crate::json::text;
use crate::reply::Answer;
use crate::store::{Presence, Resource};
use crate::{Cloud, Refusal};

const REGISTERED: &str = "Registered";
const NOT_REGISTERED: &str = "NotRegistered";

pub(super) fn serve(cloud: &mut Cloud, call: &Call, target: &Target) -> Option<Result<Answer, Refusal>> {
    let subscription = target.id().lineage().last().filter(|top| top.kind() == SUBSCRIPTION)?;
    let namespace = match (&call.method, target) {
        (&Method::GET, _) if target.below(PROVIDER).is_some() => {
            let all: Vec<_> = namespaces(cloud).values().map(|name| show(cloud, &subscription, name)).collect();
            return Some(Ok(Answer::json(200, &json!({ "value": all }))));
        }
        (&Method::GET, _) => target.resource(PROVIDER)?.name(),
        (&Method::POST, _) => target.registered_namespace()?,
        (&Method::PUT | &Method::PATCH, Target::Resource(id)) => {
            return (state(cloud, &subscription, id.namespace()) != REGISTERED).then(|| Err(missing(id.namespace())));
        }
        _ => return None,
    };
    let known = namespaces(cloud).remove(&namespace.to_lowercase());
    let Some(namespace) = known.or_else(|| cloud.settings.accept_unknown_types.then(|| namespace.to_owned())) else {
        let message = format!("The resource namespace '{namespace}' is invalid.");
        return Some(Err(Refusal::gateway(404, "InvalidResourceNamespace", message)));
    };
    if call.method == Method::POST && state(cloud, &subscription, &namespace) == NOT_REGISTERED {
        register(cloud, call, &subscription, &namespace);
        let mut shown = show(cloud, &subscription, &namespace);
        // The first answer never says that it is done, even where operations take no time.
        shown["registrationState"] = "Registering".into();
        return Some(Ok(Answer::json(200, &shown)));
    }
    Some(Ok(Answer::json(200, &show(cloud, &subscription, &namespace))))
}

/// Every provider's name, by its lower-case spelling.
fn namespaces(cloud: &Cloud) -> BTreeMap<String, String> {
    let of_catalog = arm::type_names().filter_map(|name| name.split('/').next()).map(str::to_owned);
    let mut names = BTreeMap::new();
    for name in of_catalog.chain(cloud.settings.unregistered_providers.iter().cloned()) {
        names.entry(name.to_lowercase()).or_insert(name);
    }
    names
}

fn state(cloud: &Cloud, subscription: &Id, namespace: &str) -> &'static str {
    if !cloud.settings.unregistered_providers.iter().any(|listed| listed.eq_ignore_ascii_case(namespace)) {
        return REGISTERED;
    }
    let registration = cloud.store.get(&subscription.child("providers", namespace));
    match registration.and_then(|registration| text(&registration.body["due"]).parse::<Timestamp>().ok()) {
        None => NOT_REGISTERED,
        Some(due) if cloud.now < due => "Registering",
        Some(_) => REGISTERED,
    }
}

/// A registration is stored as a resource that Azure made, so that a state file keeps it and no list shows it.
fn register(cloud: &mut Cloud, call: &Call, subscription: &Id, namespace: &str) {
    let due = cloud.now.checked_add(cloud.settings.operation_duration).unwrap_or(Timestamp::MAX);
    let serial = cloud.store.tick();
    cloud.store.insert(Resource {
        id: subscription.child("providers", namespace),
        body: json!({ "due": due }),
        serial,
        revision: serial,
        tenant: call.caller.tenant.clone(),
        presence: Presence::Implicit,
        uses: Vec::new(),
    });
}

fn show(cloud: &Cloud, subscription: &Id, namespace: &str) -> Value {
    json!({
        "id": subscription.child("providers", namespace).text(),
        "namespace": namespace,
        "registrationState": state(cloud, subscription, namespace),
        "registrationPolicy": "RegistrationRequired",
    })
}

fn missing(namespace: &str) -> Refusal {
    const CODE: &str = "MissingSubscriptionRegistration";
    let message = format!("The subscription is not registered to use namespace '{namespace}'.");
    Refusal::gateway(409, CODE, message).with_detail(CODE).with_target(namespace)
}
