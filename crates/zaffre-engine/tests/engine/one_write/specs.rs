//! Random specs of any kind, made from the catalog's fields, and edits of one field in them.

use fastrand::Rng;
use serde_json::{Map, Value, json};
use zaffre_catalog::{Field, Limits, Object, Role, Shape, Version, arm};

use super::surroundings::{POOL, identity};

/// Fields that are by design no difference, and the switches that make a count such a field.
const NEVER_COMPARED: [&str; 6] =
    ["etag", "provisioningState", "enableAutoScaling", "optimizedAutoscale", "autoScale", "autoGrow"];
const TRIES_FOR_ANOTHER_VALUE: usize = 8;

/// Makes values. No two texts are the same, so that no two list items are.
pub struct Author {
    pub rng: Rng,
    /// How many of an object's optional fields are set, on average.
    pub richness: usize,
    serial: u32,
    /// ARM's definitions of the objects that are being made, outermost first; empty unless the kind is a typed one.
    definitions: Vec<Option<&'static arm::Object>>,
}

/// A value in a spec.
struct Site {
    pointer: String,
    name: &'static str,
    shape: Shape,
    role: Option<Role>,
    is_optional: bool,
}

impl Author {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), richness: 0, serial: 0, definitions: Vec::new() }
    }

    /// A spec with no owner and no name.
    pub fn spec(&mut self, root: &Object) -> Value {
        let mut spec = self.object(root, 0);
        if root.field("location").is_some() {
            spec["location"] = "westus2".into();
        }
        spec
    }

    /// A spec of a typed kind. That requires no field, so Azure's definitions are asked for what it needs.
    pub fn complete_spec(&mut self, version: &Version) -> Value {
        self.definitions = vec![arm::resource_type(version.arm_type, version.api_version).map(|it| it.body.get())];
        let spec = self.spec(version.spec);
        self.definitions.clear();
        spec
    }

    /// Changes or removes one value, and says which; none if the spec has nothing to edit.
    pub fn edit(&mut self, root: &'static Object, spec: &mut Value) -> Option<String> {
        let sites = self.sites(root, spec);
        let prefers_removal = self.rng.bool();
        sites.iter().find_map(|site| {
            if site.is_optional && prefers_removal { remove(spec, &site.pointer) } else { self.change(site, spec) }
        })
    }

    /// Removes one field or map entry, and gives its pointer. The items of a list are the spec's as a whole.
    pub fn remove_field(&mut self, root: &'static Object, spec: &mut Value) -> Option<String> {
        let is_item = |site: &Site| site.pointer.rsplit('/').next().is_some_and(|last| last.parse::<usize>().is_ok());
        let site = self.sites(root, spec).into_iter().find(|site| site.is_optional && !is_item(site))?;
        remove(spec, &site.pointer)?;
        // An empty block clears what Azure has there, so one that is left empty goes too.
        let mut parent = site.pointer.as_str();
        while let Some((above, _)) =
            parent.rsplit_once('/').filter(|(above, _)| spec.pointer(above) == Some(&json!({})))
        {
            remove(spec, above)?;
            parent = above;
        }
        Some(site.pointer.clone())
            .filter(|_| parent.rsplit('/').next().is_some_and(|last| last.parse::<usize>().is_err()))
    }

    /// Changes one value, and gives its pointer.
    pub fn change_value(&mut self, root: &'static Object, spec: &mut Value) -> Option<String> {
        self.sites(root, spec).into_iter().find(|site| self.change(site, spec).is_some()).map(|site| site.pointer)
    }

    fn sites(&mut self, root: &'static Object, spec: &Value) -> Vec<Site> {
        let mut sites = Vec::new();
        collect_fields(root, spec, "", &mut sites);
        self.rng.shuffle(&mut sites);
        sites
    }

    fn change(&mut self, site: &Site, spec: &mut Value) -> Option<String> {
        let old = spec.pointer_mut(&site.pointer).filter(|_| is_leaf(site.shape, site.role))?;
        // Azure takes an enum's value in any case.
        let differs = |new: &Value| !new.to_string().eq_ignore_ascii_case(&old.to_string());
        *old = (0..TRIES_FOR_ANOTHER_VALUE).map(|_| self.value(site.name, site.shape, site.role, 0)).find(differs)?;
        Some(format!("{} becomes {old}", site.pointer))
    }

    fn object(&mut self, object: &Object, depth: usize) -> Value {
        let variant = self.rng.choice(object.fields.iter().filter(|field| is_variant(field)).collect::<Vec<_>>());
        let richness = self.richness.saturating_sub(depth);
        let mut fields = Map::new();
        for field in object.fields.iter().filter(|field| is_generated(field)) {
            let has_rival = |other: &Field| {
                fields.contains_key(other.name) && other.arm == field.arm && !is_variant(other) && !is_variant(field)
            };
            let definition = self.definitions.last().copied().flatten();
            let property = definition.and_then(|object| object.property(field.arm?.first()?));
            let is_set = match variant.filter(|_| is_variant(field)) {
                Some(variant) => variant.name == field.name,
                None => {
                    field.required
                        || property.is_some_and(|it| it.required)
                        || self.rng.usize(..object.fields.len()) < richness
                }
            };
            if is_set && !object.fields.iter().any(has_rival) {
                self.definitions.push(match field.role {
                    Some(Role::Variant(value)) => definition.and_then(|object| object.variant(value)),
                    _ => property.and_then(|property| object_in(property.shape)),
                });
                let value = self.value(field.name, field.shape, field.role, depth + 1);
                self.definitions.pop();
                fields
                    .insert(field.name.to_owned(), property.map_or(value.clone(), |it| within_limits(value, it.shape)));
            }
        }
        fields.into()
    }

    fn value(&mut self, name: &str, shape: Shape, role: Option<Role>, depth: usize) -> Value {
        self.serial += 1;
        let (serial, pick, count) = (self.serial, self.rng.usize(..POOL), self.rng.usize(1..3));
        if let Some(value) = self.rng.choice(shape.limits().values) {
            return value.clone();
        }
        match (shape, role) {
            (Shape::Array(..), Some(Role::IdentityMap)) => {
                (0..count).map(|next| json!({"reference": {"armId": identity((pick + next) % POOL)}})).collect()
            }
            (Shape::Array(item, _), _) => (0..count).map(|_| self.value(name, *item, role, depth)).collect(),
            (Shape::Map(entry), _) => {
                (0..count).map(|key| (format!("key{key}"), self.value("", *entry, role, depth))).collect()
            }
            (_, Some(Role::Reference | Role::WellKnownReference)) => json!({"armId": identity(pick)}),
            (_, Some(Role::Secret | Role::ConfigMapInput)) => json!({"name": pick.to_string(), "key": "key"}),
            (_, Some(Role::SecretMap)) => json!({"name": pick.to_string()}),
            (Shape::Object(object), _) => self.object(object, depth),
            (Shape::Boolean, _) => self.rng.bool().into(),
            (Shape::Integer(limits) | Shape::Number(limits), _) => self.number(limits).into(),
            (Shape::String(_), _) if name.to_lowercase().contains("addressprefix") => {
                format!("10.0.{}.0/24", serial % 256).into()
            }
            (Shape::String(_), _) if name == "location" && self.is_typed() => "westus2".into(),
            (Shape::Any, _) if name == "properties" => json!({"key": format!("text{serial}")}),
            (Shape::String(_) | Shape::Any, _) => format!("text{serial}").into(),
        }
    }

    fn is_typed(&self) -> bool {
        self.definitions.first().is_some_and(Option::is_some)
    }

    fn number(&mut self, limits: &Limits) -> i64 {
        let bound = |limit: &Option<serde_json::Number>| limit.as_ref().and_then(serde_json::Number::as_i64);
        let most = bound(&limits.maximum).unwrap_or(i64::MAX);
        let least = bound(&limits.minimum).unwrap_or(0).min(most);
        self.rng.i64(least..=most.min(least.saturating_add(20)))
    }
}

fn object_in(shape: arm::Shape) -> Option<&'static arm::Object> {
    match shape {
        arm::Shape::Array(inner, _) | arm::Shape::Map(inner) => object_in(*inner),
        arm::Shape::Object(object) => Some(object.get()),
        _ => None,
    }
}

/// A typed kind leaves the limits on numbers and lengths to the check of the body.
fn within_limits(value: Value, shape: arm::Shape) -> Value {
    let count = |limit: Option<u64>, unset| limit.map_or(unset, |limit| usize::try_from(limit).unwrap());
    match (value, shape) {
        (Value::Number(own), arm::Shape::Number(limits)) => limits
            .values
            .first()
            .cloned()
            .unwrap_or(limits.minimum.clone().or(limits.maximum.clone()).unwrap_or(own).into()),
        (Value::String(text), arm::Shape::String(limits)) if limits.values.is_empty() => {
            let (least, most) = (count(limits.min_length, 0), count(limits.max_length, 999).min(999));
            format!("{text:x<least$.most$}").into()
        }
        (Value::Array(items), arm::Shape::Array(item, limits)) => {
            let length = items.len().max(count(limits.min_items, 0)).min(count(limits.max_items, usize::MAX));
            items.into_iter().cycle().take(length).map(|one| within_limits(one, *item)).collect()
        }
        (value, _) => value,
    }
}

fn is_variant(field: &Field) -> bool {
    matches!(field.role, Some(Role::Variant(_)))
}

fn is_generated(field: &Field) -> bool {
    let is_name = matches!(field.role, Some(Role::AzureName | Role::AzureNameFromConfig));
    field.arm.is_some() && !is_name && !NEVER_COMPARED.contains(&field.name)
}

/// Whether the value stands for one value in ARM's JSON, or is only edited as a whole.
fn is_leaf(shape: Shape, role: Option<Role>) -> bool {
    match shape {
        Shape::Array(..) | Shape::Map(_) => false,
        Shape::Object(_) => !matches!(role, None | Some(Role::Variant(_))),
        _ => true,
    }
}

fn collect_fields(object: &Object, value: &Value, pointer: &str, sites: &mut Vec<Site>) {
    for field in object.fields.iter().filter(|field| is_generated(field)) {
        // Azure moves nothing, and a variant's tag is sent whether or not the spec repeats it.
        let is_fixed = field.arm == Some(&["location"]) || field.shape.limits().values.len() == 1;
        let is_arms_own = pointer.is_empty() && matches!(field.arm, Some(["id" | "systemData" | "type"]));
        if let Some(value) = value.get(field.name).filter(|_| !is_fixed && !is_arms_own) {
            let (pointer, is_optional) = (format!("{pointer}/{}", field.name), !field.required && !is_variant(field));
            collect(
                Site { pointer, name: field.name, shape: field.shape, role: field.role, is_optional },
                value,
                sites,
            );
        }
    }
}

fn collect(site: Site, value: &Value, sites: &mut Vec<Site>) {
    let inner = |key: &dyn std::fmt::Display, shape: &Shape| Site {
        pointer: format!("{}/{key}", site.pointer),
        shape: *shape,
        is_optional: true,
        ..site
    };
    match (site.shape, value) {
        _ if is_leaf(site.shape, site.role) => {}
        // An empty collection is sent as no collection.
        (Shape::Array(..), Value::Array(items)) if items.is_empty() => return,
        (Shape::Map(_), Value::Object(entries)) if entries.is_empty() => return,
        (Shape::Array(..), _) if site.role == Some(Role::IdentityMap) => {}
        (Shape::Array(shape, _), Value::Array(items)) => {
            // An item that sets nothing has no field to lose.
            let items = items.iter().enumerate().filter(|(_, item)| **item != json!({}));
            items.for_each(|(index, item)| collect(inner(&index, shape), item, sites));
        }
        (Shape::Map(shape), Value::Object(entries)) => {
            entries.iter().for_each(|(key, entry)| collect(inner(key, shape), entry, sites));
        }
        (Shape::Object(object), _) => collect_fields(object, value, &site.pointer, sites),
        _ => {}
    }
    sites.push(site);
}

fn remove(spec: &mut Value, pointer: &str) -> Option<String> {
    let (parent, key) = pointer.rsplit_once('/')?;
    match spec.pointer_mut(parent)? {
        Value::Array(items) => items.remove(key.parse().ok()?),
        holder => holder.as_object_mut()?.remove(key)?,
    };
    Some(format!("{pointer} is removed"))
}
