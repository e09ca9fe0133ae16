//! Finds ARM types in the generated text, and parses each part when it is first asked for.

use std::collections::{BTreeMap, HashMap};
use std::sync::{LazyLock, OnceLock};

use super::{Action, Object, ObjectRef, Property, ResourceType, Scopes, Shape, Variant};
use crate::Limits;
use crate::text::{self, Line, Packed, Slots, WELL_FORMED, keep};

const FILES: &[(&str, Packed)] = include!(concat!(env!("OUT_DIR"), "/arm.rs"));

static PROVIDERS: LazyLock<Slots<Provider, Packed>> = LazyLock::new(|| text::slots(FILES.iter().copied()));

/// Every known type, in order. Parses no provider.
pub fn type_names() -> impl Iterator<Item = &'static str> {
    static NAMES: LazyLock<Vec<&str>> =
        LazyLock::new(|| text::lines(include_str!("../../generated/arm.txt")).map(|line| line.name).collect());
    NAMES.iter().copied()
}

/// Every provider, in lower case and in order. Parses none of them.
pub fn providers() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(name, _)| *name)
}

/// The type at this api-version.
pub fn resource_type(name: &str, api_version: &str) -> Option<&'static ResourceType> {
    let key = format!("{name}@{api_version}").to_ascii_lowercase();
    let provider = provider_of(&key)?;
    let (heading, block, parsed) = provider.resources.get(&key)?;
    Some(parsed.get_or_init(|| provider.resource_type(heading, block).into()))
}

/// The known api-versions of a type, oldest first; empty for an unknown type.
pub fn api_versions(name: &str) -> &'static [&'static str] {
    let key = name.to_ascii_lowercase();
    provider_of(&key).and_then(|provider| provider.types.get(&key)).map_or(&[], |(_, api_versions)| api_versions)
}

/// The known types directly under a type, by their full names.
pub fn child_types(name: &str) -> Vec<&'static str> {
    let is_child = |child: &&str| child.rsplit_once('/').is_some_and(|(parent, _)| parent.eq_ignore_ascii_case(name));
    let types = provider_of(&name.to_ascii_lowercase()).into_iter().flat_map(|provider| provider.types.values());
    types.map(|(spelling, _)| *spelling).filter(is_child).collect()
}

/// The provider of a type that is given in lower case.
fn provider_of(arm_type: &str) -> Option<&'static Provider> {
    let (name, (file, parsed)) = PROVIDERS.get_key_value(arm_type.split_once('/')?.0)?;
    Some(parsed.get_or_init(|| Provider::new(name, text::unpack(file))))
}

struct Provider {
    /// The heading and the lines of each, by `type@api-version` in lower case.
    resources: HashMap<String, (&'static str, &'static str, OnceLock<Box<ResourceType>>)>,
    /// The newest spelling and the api-versions of each type, by its name in lower case.
    types: BTreeMap<String, (&'static str, Vec<&'static str>)>,
    objects: HashMap<&'static str, LazyObject>,
}

pub(super) struct LazyObject {
    provider: &'static str,
    id: &'static str,
    block: &'static str,
    parsed: OnceLock<Box<Object>>,
}

impl LazyObject {
    pub(super) fn get(&self) -> &Object {
        self.parsed.get_or_init(|| {
            let provider = PROVIDERS[self.provider].1.get().expect("an object is reached through its provider");
            provider.object(self.id, self.block).into()
        })
    }
}

impl Provider {
    fn new(provider: &'static str, file: &'static str) -> Self {
        let resource =
            |(heading, block): (&'static str, _)| (heading.to_ascii_lowercase(), (heading, block, OnceLock::new()));
        let object = |(id, block)| (id, LazyObject { provider, id, block, parsed: OnceLock::new() });
        let resources: HashMap<_, _> = text::blocks(file, "resource").map(resource).collect();
        let mut headings: Vec<_> = resources.values().filter_map(|(heading, ..)| heading.split_once('@')).collect();
        headings.sort_by_key(|(_, api_version)| *api_version);
        let mut types = BTreeMap::<_, (_, Vec<_>)>::new();
        for (name, api_version) in headings {
            let (spelling, api_versions) = types.entry(name.to_ascii_lowercase()).or_default();
            *spelling = name;
            api_versions.push(api_version);
        }
        Self { resources, types, objects: text::blocks(file, "object").map(object).collect() }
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
            is_borrowed: resource.flag("borrowed"),
            is_readable: !resource.flag("unreadable"),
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
        let (mut properties, mut variants, mut copy_of) = (Vec::new(), Vec::new(), Vec::new());
        let (mut additional, mut discriminator) = (None, None);
        for line in text::lines(block) {
            match line.name {
                "!discriminator" => discriminator = Some(line.second()),
                "!additional" => additional = Some(self.shape(line.second(), &line)),
                "!copyOf" => copy_of.push(line.second()),
                "!variant" => variants.push(Variant {
                    value: line.required("value"),
                    field: line.required("as"),
                    object: self.reference(line.second()),
                }),
                name => properties.push(Property {
                    name,
                    shape: self.shape(line.second(), &line),
                    required: line.flag("required"),
                    read_only: line.flag("readOnly"),
                    write_only: line.flag("writeOnly"),
                    sensitive: line.flag("sensitive"),
                    role: line.value("role").map(text::variant_named),
                    reference: line.value("as"),
                }),
            }
        }
        Object {
            name,
            properties: properties.leak(),
            additional,
            discriminator,
            copy_of: copy_of.leak(),
            variants: variants.leak(),
        }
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
