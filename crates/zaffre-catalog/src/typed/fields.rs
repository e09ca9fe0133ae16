//! The spec and the status of a typed kind.
//!
//! Every field has ARM's own name and place, and a guess at what it holds only adds a second field beside it.
//! So a better guess in a later release renames nothing.

use crate::arm::{self, Property};
use crate::arm_resource::{IDENTITY, KEY, REFERENCE, TEXT, object, optional, required, with_role};
use crate::text::keep;
use crate::{ARM_RESOURCE, Field, Limits, Object, Role, Shape};

/// With more fields in a spec and as many in a status, a CRD would pass the size that etcd stores.
const MOST_FIELDS: usize = 2500;
const MOST_LEVELS: usize = 12;
/// An object whose content only the check of the rendered body looks at.
const OPEN: Shape = Shape::Map(&Shape::Any);
const WHOLE_SECRET: Shape = Shape::Object(&object(&[required("name", TEXT)]));

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Spec,
    Status,
}

/// The spec and the status. Without `is_in_group`, a scope may stand in for the owner.
pub(super) fn of(definition: &'static arm::ResourceType, is_in_group: bool) -> (&'static Object, &'static Object) {
    let root = definition.body.get();
    let walk = |side, most_levels| Walk { side, most_levels, definition, ancestors: vec![root] };
    let fits = |levels: &usize| walk(Side::Status, *levels).fits(root, &mut { MOST_FIELDS });
    let levels = (2..=MOST_LEVELS).rev().find(fits).unwrap_or(1);

    let is_kept = |field: &Field| match field.name {
        "azureName" | "azureNameFromConfig" => definition.fixed_name.is_none(),
        "scope" => !is_in_group,
        name => ["checkBody", "configMaps", "operatorSpec", "owner", "references", "secrets"].contains(&name),
    };
    let of_spec =
        ARM_RESOURCE.storage.spec.fields.iter().filter(|field| is_kept(field)).map(|field| match field.name {
            "owner" if is_in_group => Field { required: true, exclusive_with: None, ..*field },
            _ => Field { ..*field },
        });
    let of_status = ARM_RESOURCE.storage.status.fields.iter().filter(|field| field.name != "body");
    (
        walk(Side::Spec, levels).root(root, of_spec.collect()),
        walk(Side::Status, levels).root(root, of_status.map(|field| Field { ..*field }).collect()),
    )
}

struct Walk {
    side: Side,
    most_levels: usize,
    definition: &'static arm::ResourceType,
    ancestors: Vec<&'static arm::Object>,
}

impl Walk {
    /// A property of ARM whose name is one of zaffre's `own` fields gets a prefix.
    fn root(mut self, body: &'static arm::Object, mut own: Vec<Field>) -> &'static Object {
        for mut field in self.fields(body) {
            if field.name == "id" {
                continue;
            }
            if own.iter().any(|taken| taken.name == field.name)
                || ["observedGeneration", "zaffre"].contains(&field.name)
            {
                field.name = format!("body_{}", field.name).leak();
            }
            own.push(field);
        }
        assemble(own, body)
    }

    /// Whether the fields of an object, at all levels, are no more than `room`, which they are taken from.
    fn fits(&mut self, object: &'static arm::Object, room: &mut usize) -> bool {
        if object.discriminator.is_some() {
            return object.variants.iter().all(|variant| self.fits(variant.object.get(), room));
        }
        object.properties.iter().all(|property| {
            let Some(left) = room.checked_sub(1) else { return false };
            *room = left;
            let inner = innermost(property.shape).filter(|inner| !self.is_copy(inner));
            inner.and_then(|inner| self.within(inner, |walk| walk.fits(inner, room))).unwrap_or(true)
        })
    }

    /// Goes one level down, unless that is too deep or the object contains itself, which a CRD cannot say.
    fn within<T>(&mut self, object: &'static arm::Object, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.ancestors.len() >= self.most_levels || self.ancestors.iter().any(|above| std::ptr::eq(*above, object)) {
            return None;
        }
        self.ancestors.push(object);
        let result = work(self);
        self.ancestors.pop();
        Some(result)
    }

    /// An inline copy of another resource is only pointed at, unless that is a child, which the body may define.
    fn is_copy(&self, object: &arm::Object) -> bool {
        let below = format!("{}/", self.definition.name.to_ascii_lowercase());
        !object.copy_of.is_empty() && !object.copy_of.iter().any(|arm_type| arm_type.starts_with(&below))
    }

    fn fields(&mut self, object: &'static arm::Object) -> Vec<Field> {
        if object.discriminator.is_some() {
            let is_shared = |name| object.variants.iter().filter(|other| other.field == name).count() > 1;
            let variant = |variant: &arm::Variant| {
                let name =
                    if variant.field.is_empty() || is_shared(variant.field) { variant.value } else { variant.field };
                let shape = Shape::Object(assemble(self.fields(variant.object.get()), &variant.object));
                Field { arm: Some(&[]), ..with_role(Role::Variant(variant.value), optional(name, shape)) }
            };
            return object.variants.iter().map(variant).collect();
        }
        object.properties.iter().flat_map(|property| self.fields_of(property, object)).collect()
    }

    fn fields_of(&mut self, property: &'static Property, holder: &arm::Object) -> Vec<Field> {
        let is_at_root = self.ancestors.len() == 1;
        let at = |shape| Field { arm: Some(std::slice::from_ref(&property.name)), ..optional(property.name, shape) };
        let is_secret = property.sensitive || matches!(property.role, Some(Role::Secret | Role::SecretMap));
        if self.side == Side::Status {
            let is_shown = !(is_secret || is_at_root && property.name == "apiVersion");
            return Vec::from_iter(is_shown.then(|| at(self.shape(property.shape))));
        }
        if property.read_only || is_at_root && ["apiVersion", "id", "name", "type"].contains(&property.name) {
            return Vec::new();
        }
        // Nothing is required, since `references`, `secrets` and `configMaps` may fill any place.
        let plain = match property.role {
            Some(role @ Role::Secret) => with_role(role, at(KEY)),
            Some(role @ Role::SecretMap) => with_role(role, at(WHOLE_SECRET)),
            Some(role) => with_role(role, at(Shape::Array(&IDENTITY, Limits::NONE))),
            None => at(self.shape(property.shape)),
        };
        let is_free = |name: &&str| {
            let first = holder.properties.iter().find(|other| other.reference == Some(name));
            holder.property(name).is_none() && first.is_some_and(|first| first.name == property.name)
        };
        let Some(name) = property.reference.filter(is_free) else { return vec![plain] };
        let twin = Field {
            name,
            exclusive_with: Some(plain.name),
            ..with_role(Role::Reference, at(references(property.shape)))
        };
        vec![plain, twin]
    }

    fn shape(&mut self, shape: arm::Shape) -> Shape {
        match shape {
            arm::Shape::Any => Shape::Any,
            arm::Shape::Boolean => Shape::Boolean,
            arm::Shape::Number(_) => Shape::Number(Limits::NONE),
            arm::Shape::String(limits) if self.side == Side::Spec && !limits.open && !limits.values.is_empty() => {
                Shape::String(keep(Limits { values: limits.values, ..Limits::UNLIMITED }))
            }
            arm::Shape::String(_) => TEXT,
            arm::Shape::Array(item, _) => Shape::Array(keep(self.shape(*item)), Limits::NONE),
            arm::Shape::Map(entry) => Shape::Map(keep(self.shape(*entry))),
            arm::Shape::Object(inner) if self.is_copy(&inner) => {
                let id = inner.get().property("id").into_iter().flat_map(|id| self.id_fields(id));
                Shape::Object(keep(object(id.collect::<Vec<_>>().leak())))
            }
            arm::Shape::Object(inner) if inner.additional.is_some() => OPEN,
            arm::Shape::Object(inner) => self
                .within(inner.get(), |walk| Shape::Object(assemble(walk.fields(inner.get()), &inner)))
                .unwrap_or(OPEN),
        }
    }

    /// The fields that point at a resource. Its `id` counts here even where its own type calls that read-only.
    fn id_fields(&self, id: &'static Property) -> Vec<Field> {
        let at = |field| Field { arm: Some(std::slice::from_ref(&id.name)), ..field };
        let twin =
            Field { exclusive_with: Some(id.name), ..with_role(Role::Reference, optional("reference", REFERENCE)) };
        [at(optional(id.name, TEXT))].into_iter().chain((self.side == Side::Spec).then(|| at(twin))).collect()
    }
}

fn assemble(mut fields: Vec<Field>, of: &arm::Object) -> &'static Object {
    fields.sort_by_key(|field| field.name);
    keep(Object { discriminator: of.discriminator, ..object(fields.leak()) })
}

fn innermost(shape: arm::Shape) -> Option<&'static arm::Object> {
    match shape {
        arm::Shape::Array(inner, _) | arm::Shape::Map(inner) => innermost(*inner),
        arm::Shape::Object(object) => Some(object.get()),
        _ => None,
    }
}

/// The shape with a reference in place of each string.
fn references(shape: arm::Shape) -> Shape {
    match shape {
        arm::Shape::Array(item, _) => Shape::Array(keep(references(*item)), Limits::NONE),
        arm::Shape::Map(entry) => Shape::Map(keep(references(*entry))),
        _ => REFERENCE,
    }
}
