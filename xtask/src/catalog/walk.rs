//! Derives the fields of a spec or a status from the body of an ARM type.

use anyhow::Result;

use super::definitions::{Identity, Object, Property, Type};
use super::fields::{Content, Field};
use super::naming;
use super::rules::{Place, checks, is_shown, is_writable, role, role_field, with_twin};
use super::text::{Limits, Objects};
use super::tweaks::{Added, Entries, Tweak, Tweaks};

/// A CRD cannot recurse, so an object that contains itself is cut off after this many levels.
const MAX_RECURSION: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Spec,
    Status,
}

/// Walks the body of one ARM type at one api-version.
pub struct Walk<'a> {
    pub side: Side,
    pub arm_type: &'a str,
    pub api_version: &'a str,
    pub null_when_unset: bool,
    pub entries: &'a Entries<'a>,
    pub objects: &'a mut Objects,
    pub ancestors: Vec<Identity>,
}

impl Walk<'_> {
    pub fn root(mut self, body: Object) -> Result<Content> {
        let mut content = self.object(body, "", Place::Root)?;
        if self.side == Side::Status && body.discriminator().is_some() {
            // Whatever the variant, the operator looks for these at the top of status.
            content.fields.extend(["id", "name", "type"].map(|name| Field::at(name, "string")));
        }
        Ok(content)
    }

    fn object(&mut self, object: Object, path: &str, place: Place) -> Result<Content> {
        let Some(discriminator) = object.discriminator() else { return self.properties(object, path, place) };
        let mut content = Content { discriminator: Some(discriminator.to_owned()), ..Content::default() };
        for (value, variant) in object.variants() {
            let path = join(path, &format!("({value})"));
            let tweaks = self.entries.at(&path, self.api_version);
            if !self.is_excluded(&tweaks) {
                let inner = self.properties(variant, &path, place)?;
                let shape = self.add(variant.name(), inner)?;
                let name = self.given_name(&tweaks).unwrap_or_else(|| naming::variant(value));
                content.fields.push(Field::local(&name, &shape).with("variant", value));
            }
        }
        Ok(content)
    }

    fn properties(&mut self, object: Object, path: &str, place: Place) -> Result<Content> {
        let mut content = Content::default();
        let mut flattened = Vec::new();
        let is_inline_child = object.property("name").is_some() && object.property("properties").is_some();
        for property in object.properties() {
            let path = join(path, property.name);
            let tweaks = self.entries.at(&path, self.api_version);
            if tweaks.has(&Tweak::ChildList) {
                content.arm_only.extend((self.side == Side::Spec).then(|| vec![property.name.to_owned()]));
                continue;
            }
            let included = match self.side {
                Side::Spec => tweaks.has(&Tweak::Writable) || is_writable(&property, place, is_inline_child),
                Side::Status => tweaks.has(&Tweak::InStatus) || is_shown(&property, place, &tweaks),
            };
            if !included || self.is_excluded(&tweaks) || self.recurses(&property.value.ty) {
                continue;
            }
            match self.flattened(&property, place, &tweaks) {
                Some(inner) => flattened.push((property.name, self.properties(inner, &path, Place::Flattened)?)),
                None => content.fields.extend(self.fields(&property, &path, &tweaks)?),
            }
        }
        for (name, added) in self.entries.added(path, self.api_version) {
            let tweaks = self.entries.at(&join(path, name), self.api_version);
            if !self.is_excluded(&tweaks) {
                let limits =
                    if self.side == Side::Spec { checks(&Limits::default(), &tweaks) } else { Limits::default() };
                content.fields.push(Field::at(name, &self.added(name, added)?).limited(limits));
            }
        }
        for (container, inner) in flattened {
            content.absorb(container, inner);
        }
        Ok(content)
    }

    /// The object whose fields take the place of this property.
    fn flattened<'t>(&self, property: &Property<'t>, place: Place, tweaks: &Tweaks) -> Option<Object<'t>> {
        let Type::Object(object) = property.value.ty else { return None };
        let flatten = if object.discriminator().is_some() {
            // A spec must choose a variant, but a status can make do with the shared properties.
            self.side == Side::Status && tweaks.has(&Tweak::Flatten)
        } else {
            let by_rule = property.name == "properties" && place != Place::Flattened;
            let is_nested = tweaks.has(&Tweak::Nested) || (self.side == Side::Spec && tweaks.has(&Tweak::NestedInSpec));
            tweaks.has(&Tweak::Flatten) || (by_rule && !is_nested)
        };
        flatten.then_some(object)
    }

    /// The field for a property, and its twin if it has one.
    fn fields(&mut self, property: &Property, path: &str, tweaks: &Tweaks) -> Result<Vec<Field>> {
        let sent_as = tweaks.iter().find_map(|tweak| match tweak {
            Tweak::SentAs(name) if self.side == Side::Spec => Some(name.as_str()),
            _ => None,
        });
        let name = sent_as.unwrap_or(property.name);
        let ty = &property.value.ty;
        let mut field = match (self.side, role(property, tweaks)) {
            (Side::Status, _) => Field::at(name, &self.shape(ty, path, tweaks)?),
            (Side::Spec, Some(role)) => role_field(name, ty, role),
            (Side::Spec, None) => {
                let field = Field::at(name, &self.shape(ty, path, tweaks)?);
                self.with_when_unset(field.limited(checks(&property.value.limits, tweaks)), tweaks)
            }
        };
        if let Some(name) = self.given_name(tweaks) {
            field.name = name;
        }
        if self.side == Side::Status {
            return Ok(vec![field]);
        }
        field.required = tweaks.has(&Tweak::Required) || (property.required() && !tweaks.has(&Tweak::Optional));
        Ok(with_twin(field, name, tweaks))
    }

    fn with_when_unset(&self, field: Field, tweaks: &Tweaks) -> Field {
        if tweaks.has(&Tweak::EmptyWhenUnset) {
            field.with("whenUnset", "empty")
        } else if self.null_when_unset && field.shape.starts_with(['[', '{']) {
            field.with("whenUnset", "null")
        } else {
            field
        }
    }

    fn shape(&mut self, ty: &Type, path: &str, tweaks: &Tweaks) -> Result<String> {
        for tweak in tweaks.iter() {
            if let Tweak::Type(shape) = tweak {
                return Ok(shape.clone());
            }
        }
        let is_float = tweaks.has(&Tweak::Float) || (self.side == Side::Status && tweaks.has(&Tweak::FloatInStatus));
        let element = match ty.element() {
            Type::Boolean => "boolean".to_owned(),
            Type::Integer if is_float => "number".to_owned(),
            Type::Integer => "integer".to_owned(),
            Type::String => "string".to_owned(),
            Type::Object(object) if self.shrinks_to_id(*object, tweaks) => match self.side {
                Side::Spec => "SubResource".to_owned(),
                Side::Status => "SubResource.status".to_owned(),
            },
            Type::Object(object) => {
                self.ancestors.push(object.identity());
                let content = self.object(*object, path, Place::Nested)?;
                self.ancestors.pop();
                self.add(object.name(), content)?
            }
            Type::Any | Type::Opaque | Type::Array(_) | Type::Map(_) => "{any}".to_owned(),
        };
        Ok(ty.around(&element))
    }

    /// An inline copy of another resource is only pointed at, except that a spec may define its own children.
    fn shrinks_to_id(&self, object: Object, tweaks: &Tweaks) -> bool {
        let types = object.copy_of();
        let below = format!("{}/", self.arm_type.to_lowercase());
        let is_child = types.iter().any(|arm_type| arm_type.starts_with(&below));
        match self.side {
            Side::Spec => tweaks.has(&Tweak::IdInSpec) || (!types.is_empty() && !is_child),
            Side::Status => tweaks.has(&Tweak::IdInStatus) || (!types.is_empty() && !tweaks.has(&Tweak::WholeInStatus)),
        }
    }

    fn recurses(&self, ty: &Type) -> bool {
        let Type::Object(object) = ty.element() else { return false };
        self.ancestors.iter().filter(|ancestor| **ancestor == object.identity()).count() >= MAX_RECURSION
    }

    fn is_excluded(&self, tweaks: &Tweaks) -> bool {
        match self.side {
            Side::Spec => tweaks.has(&Tweak::NotInSpec),
            Side::Status => tweaks.has(&Tweak::NotInStatus),
        }
    }

    fn given_name(&self, tweaks: &Tweaks) -> Option<String> {
        tweaks.iter().find_map(|tweak| match (self.side, tweak) {
            (Side::Spec, Tweak::Name(name)) | (Side::Status, Tweak::StatusName(name)) => Some(name.clone()),
            _ => None,
        })
    }

    fn added(&mut self, name: &str, added: &Added) -> Result<String> {
        match added {
            Added::Shape(shape) => Ok(shape.clone()),
            Added::List([item]) => Ok(format!("[{}]", self.added(name, item)?)),
            Added::Object(members) => {
                let mut fields = Vec::new();
                for (name, member) in members {
                    fields.push(Field::at(name, &self.added(name, member)?));
                }
                self.add(name, fields.into())
            }
        }
    }

    fn add(&mut self, name: &str, content: Content) -> Result<String> {
        let name = match self.side {
            Side::Spec => name.to_owned(),
            Side::Status => format!("{name}.status"),
        };
        Ok(self.objects.add(&name, self.api_version, content.text()?))
    }
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}
