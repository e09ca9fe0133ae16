//! The schema of a spec or a status at one version, widened so that no version loses or refuses another's data.

use std::collections::BTreeMap;
use std::mem::discriminant;

use serde_json::{Number, Value, json};

use crate::{Field, Kind, Limits, Markers, Object, Role, Shape, Version};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Spec,
    /// Has types but no limits: it holds whatever Azure answers.
    Status,
}

pub(super) fn of(part: Part, kind: &Kind, version: &Version) -> Value {
    let root = |version: &Version| if part == Part::Spec { version.spec } else { version.status };
    object(part, root(version), &kind.versions.iter().map(root).collect::<Vec<_>>())
}

/// `own` is this version's shape at some path, and `all` are those of every version that has the path.
fn shape(part: Part, own: Shape, all: &[Shape]) -> Value {
    // The server prunes a value that does not fit the version it is read at, and then drops managedFields too.
    if all.iter().any(|other| discriminant(other) != discriminant(&own)) {
        return opaque();
    }
    let inner = || -> Vec<_> {
        let inner_of = |shape: &Shape| match shape {
            Shape::Array(inner, _) | Shape::Map(inner) => Some(**inner),
            _ => None,
        };
        all.iter().filter_map(inner_of).collect()
    };
    let mut schema = match own {
        Shape::Any => opaque(),
        Shape::Boolean => json!({"type": "boolean"}),
        Shape::Integer(_) => json!({"type": "integer"}),
        Shape::Number(_) => json!({"type": "number"}),
        Shape::String(_) => json!({"type": "string"}),
        Shape::Array(item, _) => Value::from_iter([("type", "array".into()), ("items", shape(part, *item, &inner()))]),
        Shape::Map(entry) => {
            Value::from_iter([("type", "object".into()), ("additionalProperties", shape(part, *entry, &inner()))])
        }
        Shape::Object(own) => object(part, own, &all.iter().filter_map(|shape| shape.as_object()).collect::<Vec<_>>()),
    };
    if part == Part::Spec {
        add_widest_limits(&mut schema, &all.iter().map(|shape| shape.limits()).collect::<Vec<_>>());
    }
    schema
}

fn opaque() -> Value {
    json!({"x-kubernetes-preserve-unknown-fields": true})
}

fn object(part: Part, own: &Object, all: &[&Object]) -> Value {
    let mut by_name: BTreeMap<&str, Vec<&Field>> = BTreeMap::new();
    for field in all.iter().flat_map(|object| object.fields) {
        by_name.entry(field.name).or_default().push(field);
    }
    let is_always_required = |fields: &[&Field]| {
        fields.len() == all.len() && fields.iter().all(|field| field.required && field.role != Some(Role::AzureName))
    };
    let required: Vec<_> =
        by_name.iter().filter(|(_, fields)| is_always_required(fields)).map(|(name, _)| *name).collect();

    let mut schema = json!({"type": "object"});
    if part == Part::Spec && !required.is_empty() {
        schema["required"] = required.into();
    }
    for (name, fields) in &by_name {
        // These give the ARM id, so they are checked whichever version they are written through.
        let is_identity = matches!(fields[0].role, Some(Role::AzureName | Role::AzureNameFromConfig | Role::Owner));
        schema["properties"][name] = match own.field(name).or(is_identity.then_some(fields[0])) {
            Some(own) => field(part, own, fields),
            None if part == Part::Status => opaque(),
            None => json!({"x-kubernetes-preserve-unknown-fields": true, "description": "Only in other versions."}),
        };
    }
    schema
}

fn field(part: Part, own: &Field, all: &[&Field]) -> Value {
    let mut schema = shape(part, own.shape, &all.iter().map(|field| field.shape).collect::<Vec<_>>());
    add_markers(&mut schema, own.markers);
    if own.role == Some(Role::AzureName) {
        allow_empty(&mut schema);
    }
    if let Some(description) = own.role.filter(|_| part == Part::Spec).and_then(describe) {
        schema["description"] = description.into();
    }
    schema
}

fn add_markers(schema: &mut Value, markers: &Markers) {
    if let Some(default) = &markers.default {
        schema["default"] = default.clone();
    }
    if !markers.list_keys.is_empty() {
        schema["x-kubernetes-list-type"] = "map".into();
        schema["x-kubernetes-list-map-keys"] = markers.list_keys.into();
    }
    if let Some(merge) = markers.merge {
        let keyword = if schema["type"] == "array" { "x-kubernetes-list-type" } else { "x-kubernetes-map-type" };
        schema[keyword] = merge.into();
    }
    let Some(format) = markers.format else { return };
    let inner = ["items", "additionalProperties"].into_iter().find(|inner| schema.get(inner).is_some());
    let element = inner.into_iter().fold(schema, |schema, inner| &mut schema[inner]);
    // A quantity has no type, since int-or-string would refuse 0.25, which CAPZ's webhook turns into a string.
    if markers.is_quantity() {
        element["pattern"] = Markers::QUANTITY.into();
    } else if format == "intOrString" {
        element["x-kubernetes-int-or-string"] = true.into();
        element.as_object_mut().map(|element| element.remove("x-kubernetes-preserve-unknown-fields"));
    } else {
        element["format"] = format.into();
    }
}

/// An empty name stands for the default one, so it is exempt from the limits on names.
fn allow_empty(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    schema.remove("minLength");
    if let Some(Value::String(pattern)) = schema.get_mut("pattern") {
        *pattern = format!("^$|{pattern}");
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.push("".into());
    }
}

fn describe(role: Role) -> Option<&'static str> {
    Some(match role {
        Role::Owner => "The resource that this one lies under: an object in this namespace, or an armId.",
        Role::AzureName => "The name in Azure. By default it comes from metadata.name.",
        Role::AzureNameFromConfig => "A ConfigMap key that holds the name in Azure.",
        Role::Reference => "Another resource: the group, kind and name of an object in this namespace, or an armId.",
        Role::WellKnownReference => "Another resource: an object's group, kind and name, an armId, or a wellKnownName.",
        Role::IdentityMap => "References to user-assigned identities.",
        Role::Secret => "A key of a Secret in this namespace.",
        Role::SecretMap => "A Secret in this namespace, all of whose keys are sent.",
        Role::ConfigMapInput => "A key of a ConfigMap in this namespace.",
        Role::OperatorSpec => "What the operator exports to Secrets and ConfigMaps. Never sent to Azure.",
        Role::ExpressionOutput => "Values to export, computed by CEL expressions.",
        Role::Variant(_) | Role::SecretOutput | Role::ConfigMapOutput | Role::Conditions => return None,
    })
}

/// Adds each limit that every version has, at its loosest.
fn add_widest_limits(schema: &mut Value, all: &[&Limits]) {
    type Limit = fn(&Limits) -> Option<Number>;
    const LOWER: [(&str, Limit); 3] = [
        ("minimum", |limits| limits.minimum.clone()),
        ("minLength", |limits| limits.min_length.map(Number::from)),
        ("minItems", |limits| limits.min_items.map(Number::from)),
    ];
    const UPPER: [(&str, Limit); 3] = [
        ("maximum", |limits| limits.maximum.clone()),
        ("maxLength", |limits| limits.max_length.map(Number::from)),
        ("maxItems", |limits| limits.max_items.map(Number::from)),
    ];
    let sorted = |limit: Limit| {
        let mut values: Vec<_> = all.iter().map(|limits| limit(limits)).collect::<Option<_>>().unwrap_or_default();
        values.sort_by(|left, right| left.as_f64().unwrap_or_default().total_cmp(&right.as_f64().unwrap_or_default()));
        values.into_iter()
    };
    let lower = LOWER.into_iter().filter_map(|(keyword, limit)| Some((keyword, sorted(limit).next()?)));
    let upper = UPPER.into_iter().filter_map(|(keyword, limit)| Some((keyword, sorted(limit).next_back()?)));
    for (keyword, bound) in lower.chain(upper) {
        schema[keyword] = bound.into();
    }

    let Some(first) = all.first() else { return };
    if let Some(pattern) = first.pattern.filter(|_| all.iter().all(|limits| limits.pattern == first.pattern)) {
        schema["pattern"] = pattern.into();
    }
    if first.multiple_of.is_some() && all.iter().all(|limits| limits.multiple_of == first.multiple_of) {
        schema["multipleOf"] = first.multiple_of.clone().into();
    }
    if all.iter().all(|limits| !limits.values.is_empty()) {
        let mut values = Vec::new();
        for value in all.iter().flat_map(|limits| limits.values) {
            if !values.contains(value) {
                values.push(value.clone());
            }
        }
        schema["enum"] = values.into();
    }
}
