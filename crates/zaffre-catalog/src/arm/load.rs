//! Finds ARM types in the generated text, and parses each part when it is first asked for.

use std::collections::{BTreeMap, HashMap};
use std::sync::{LazyLock, OnceLock};

use super::{Action, Object, ObjectRef, Property, ResourceType, Scopes, Shape, Variant};
use crate::Limits;
use crate::text::{self, Line, Packed, Slots, WELL_FORMED, keep};

const FILES: &[(&str, Packed)] = include!(concat!(env!("OUT_DIR"), "/arm.rs"));

static PROVIDERS: LazyLock<Slots<Provider, Packed>> = LazyLock::new(|| text::slots(FILES.iter().copied()));

/// The spelling and the api-versions of each type, by its name in lower case.
static INDEX: LazyLock<BTreeMap<String, (&str, Vec<&str>)>> = LazyLock::new(|| {
    let row = |line: Line| (line.name.to_ascii_lowercase(), (line.name, line.words().collect()));
    text::lines(include_str!("../../generated/arm.txt")).map(row).collect()
});

/// Every known type, in order. Parses no provider.
pub fn type_names() -> impl Iterator<Item = &'static str> {
    INDEX.values().map(|(name, _)| *name)
}

/// The type at this api-version.
pub fn resource_type(name: &str, api_version: &str) -> Option<&'static ResourceType> {
    let key = format!("{name}@{api_version}").to_ascii_lowercase();
    let (provider_name, (file, parsed)) = PROVIDERS.get_key_value(key.split_once('/')?.0)?;
    let provider = parsed.get_or_init(|| Provider::new(provider_name, text::unpack(file)));
    let (heading, block, parsed) = provider.resources.get(&key)?;
    Some(parsed.get_or_init(|| provider.resource_type(heading, block)))
}

/// The known api-versions of a type, oldest first; empty for an unknown type. Parses no provider.
pub fn api_versions(name: &str) -> &'static [&'static str] {
    INDEX.get(&name.to_ascii_lowercase()).map_or(&[], |(_, api_versions)| api_versions)
}

/// The known types directly under a type, by their full names. Parses no provider.
pub fn child_types(name: &str) -> Vec<&'static str> {
    let is_child = |child: &&str| child.rsplit_once('/').is_some_and(|(parent, _)| parent.eq_ignore_ascii_case(name));
    type_names().filter(is_child).collect()
}

struct Provider {
    /// The heading and the lines of each, by `type@api-version` in lower case.
    resources: HashMap<String, (&'static str, &'static str, OnceLock<ResourceType>)>,
    objects: HashMap<&'static str, LazyObject>,
}

pub(super) struct LazyObject {
    provider: &'static str,
    id: &'static str,
    block: &'static str,
    parsed: OnceLock<Object>,
}

impl LazyObject {
    pub(super) fn get(&self) -> &Object {
        self.parsed.get_or_init(|| {
            let provider = PROVIDERS[self.provider].1.get().expect("an object is reached through its provider");
            provider.object(self.id, self.block)
        })
    }
}

impl Provider {
    fn new(provider: &'static str, file: &'static str) -> Self {
        let resource =
            |(heading, block): (&'static str, _)| (heading.to_ascii_lowercase(), (heading, block, OnceLock::new()));
        let object = |(id, block)| (id, LazyObject { provider, id, block, parsed: OnceLock::new() });
        Self {
            resources: text::blocks(file, "resource").map(resource).collect(),
            objects: text::blocks(file, "object").map(object).collect(),
        }
    }

    fn resource_type(&'static self, heading: &'static str, block: &'static str) -> ResourceType {
        let (name, api_version) = heading.split_once('@').expect(WELL_FORMED);
        let mut lines = text::lines(block);
        let resource = lines.next().expect(WELL_FORMED);
        let body = self.reference(resource.required("body"));
        let name_limits = match body.property("name").map(|name| name.shape) {
            Some(Shape::String(limits)) => limits,
            _ => Limits::NONE,
        };
        let action = |line: Line| Action { name: line.name, output: self.shape(line.second(), &line) };
        ResourceType {
            name,
            api_version,
            scopes: Scopes {
                tenant: resource.flag("tenant"),
                management_group: resource.flag("managementGroup"),
                subscription: resource.flag("subscription"),
                resource_group: resource.flag("resourceGroup"),
                extension: resource.flag("extension"),
            },
            fixed_name: match name_limits.values {
                [only] => only.as_str(),
                _ => None,
            },
            name_limits,
            actions: lines.map(action).collect::<Vec<_>>().leak(),
            body,
        }
    }

    fn object(&'static self, name: &'static str, block: &'static str) -> Object {
        let (mut properties, mut variants) = (Vec::new(), Vec::new());
        let (mut additional, mut discriminator) = (None, None);
        for line in text::lines(block) {
            match line.name {
                "!discriminator" => discriminator = Some(line.second()),
                "!additional" => additional = Some(self.shape(line.second(), &line)),
                "!variant" => {
                    variants.push(Variant { value: line.required("value"), object: self.reference(line.second()) });
                }
                name => properties.push(Property {
                    name,
                    shape: self.shape(line.second(), &line),
                    required: line.flag("required"),
                    read_only: line.flag("readOnly"),
                    write_only: line.flag("writeOnly"),
                    sensitive: line.flag("sensitive"),
                }),
            }
        }
        Object { name, properties: properties.leak(), additional, discriminator, variants: variants.leak() }
    }

    fn shape(&'static self, shape: &'static str, line: &Line) -> Shape {
        let inner = || keep(self.shape(text::inside(shape), line));
        match shape {
            "any" => Shape::Any,
            "boolean" => Shape::Boolean,
            "number" => Shape::Number(line.number_limits()),
            "string" => Shape::String(line.string_limits()),
            _ if shape.starts_with('[') => Shape::Array(inner(), line.array_limits(shape)),
            _ if shape.starts_with('{') => Shape::Map(inner()),
            id => Shape::Object(self.reference(id)),
        }
    }

    fn reference(&'static self, id: &str) -> ObjectRef {
        ObjectRef(self.objects.get(id).expect(WELL_FORMED))
    }
}
