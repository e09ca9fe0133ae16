//! What CAPZ's CRDs and webhooks fill in.

use serde_json::{Map, Value, json};
use zaffre_catalog::{Kind, Shape};

use crate::contract::{self, Part};

/// The spec of a control plane, which may be null, with every default.
pub(super) fn of_control_plane(control_plane: &Value, cluster_name: &str) -> Value {
    let mut spec = by_crd(Part::ManagedControlPlane.translated_kind(), &control_plane["spec"]);
    let defaults = by_webhook(control_plane["metadata"]["name"].as_str().unwrap_or_default(), &spec, cluster_name);
    fill(&mut spec, &defaults);
    spec
}

/// The spec of a pool with every default but its subnet.
pub(super) fn of_pool(pool: &Value) -> Value {
    let mut spec = by_crd(Part::ManagedPool.translated_kind(), &pool["spec"]);
    fill(&mut spec, &json!({ "name": pool["metadata"]["name"] }));
    spec
}

/// The defaults that a control plane or a pool lacks, as a merge patch of its spec.
///
/// A field that is there and empty is left so, since whoever has applied it would put it back.
pub fn unstored_defaults(part: Part, holder: &Value) -> Map<String, Value> {
    fn lacking(stored: &Value, whole: &Value) -> Map<String, Value> {
        let of_field = |(name, value): (&String, &Value)| match &stored[name] {
            Value::Null => Some((name.clone(), value.clone())),
            inner => Some(lacking(inner, value)).filter(|lack| !lack.is_empty()).map(|it| (name.clone(), it.into())),
        };
        whole.as_object().into_iter().flatten().filter_map(of_field).collect()
    }
    let whole = match (part, contract::cluster_of(holder)) {
        (Part::ManagedControlPlane, Some(cluster_name)) => of_control_plane(holder, cluster_name),
        (Part::ManagedPool, _) => of_pool(holder),
        _ => Value::Null,
    };
    lacking(&holder["spec"], &whole)
}

fn by_webhook(name: &str, spec: &Value, cluster_name: &str) -> Value {
    let group = spec["resourceGroupName"].as_str().filter(|group| !group.is_empty()).unwrap_or(cluster_name);
    let location = spec["location"].as_str().unwrap_or_default();
    let is_overlay = spec["networkPluginMode"] == "overlay";
    let (of_network, of_subnet) =
        if is_overlay { ("10.224.0.0/12", "10.224.0.0/16") } else { ("10.0.0.0/8", "10.240.0.0/16") };
    let mut defaults = json!({
        "resourceGroupName": group,
        "nodeResourceGroupName": format!("MC_{group}_{name}_{location}"),
        "dnsPrefix": name,
        "sku": { "tier": "Free" },
        "identity": { "type": "SystemAssigned" },
        "oidcIssuerProfile": { "enabled": false },
        "virtualNetwork": {
            "name": name,
            "resourceGroup": group,
            "cidrBlock": of_network,
            "subnet": { "name": name, "cidrBlock": of_subnet },
        },
    });
    if spec["fleetsMember"].is_object() {
        defaults["fleetsMember"]["name"] = cluster_name.into();
    }
    defaults
}

/// Sets each field that is absent or an empty text.
fn fill(target: &mut Value, defaults: &Value) {
    match (&mut *target, defaults) {
        (Value::Object(fields), Value::Object(defaults)) => {
            defaults.iter().for_each(|(name, value)| fill(fields.entry(name).or_insert(Value::Null), value));
        }
        (given, _) if given.is_null() || given == "" => *target = defaults.clone(),
        _ => {}
    }
}

/// The spec as the API server stores it. One from a file has not been there.
fn by_crd(kind: &Kind, spec: &Value) -> Value {
    fn add(shape: Shape, value: &mut Value) {
        match (shape, value) {
            (Shape::Object(object), Value::Object(fields)) => {
                for field in object.fields {
                    if let Some(default) = field.markers.default.as_ref().filter(|_| !fields.contains_key(field.name)) {
                        fields.insert(field.name.to_owned(), default.clone());
                    }
                    fields.get_mut(field.name).into_iter().for_each(|inner| add(field.shape, inner));
                }
            }
            (Shape::Array(item, _), Value::Array(items)) => items.iter_mut().for_each(|inner| add(*item, inner)),
            _ => {}
        }
    }
    let mut spec = Value::from(spec.as_object().cloned().unwrap_or_default());
    zaffre_plan::drop_nulls(&mut spec);
    add(Shape::Object(kind.storage.spec), &mut spec);
    spec
}
