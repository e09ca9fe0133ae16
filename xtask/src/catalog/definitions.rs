//! Reads the `types.json` format of Azure/bicep-types-az: an array of nodes that point at each other.

use std::collections::{BTreeMap, HashMap};
use std::str::FromStr;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Number;

use super::text::Limits;

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Pointer")]
struct Ref(usize);

#[derive(Deserialize)]
struct Pointer {
    #[serde(rename = "$ref")]
    target: String,
}

impl TryFrom<Pointer> for Ref {
    type Error = std::num::ParseIntError;

    fn try_from(pointer: Pointer) -> Result<Self, Self::Error> {
        pointer.target.trim_start_matches("#/").parse().map(Self)
    }
}

#[derive(Deserialize)]
#[serde(tag = "$type", rename_all_fields = "camelCase")]
enum Node {
    #[serde(rename = "ResourceType")]
    Resource { name: String, body: Ref, writable_scopes: u8, readable_scopes: Option<u8> },
    #[serde(rename = "ResourceFunctionType")]
    Action { name: String, resource_type: String, api_version: String, output: Ref },
    #[serde(rename = "ObjectType")]
    Object {
        name: String,
        properties: BTreeMap<String, Member>,
        additional_properties: Option<Ref>,
        #[serde(default)]
        sensitive: bool,
    },
    #[serde(rename = "DiscriminatedObjectType")]
    OneOf {
        name: String,
        discriminator: String,
        base_properties: BTreeMap<String, Member>,
        elements: BTreeMap<String, Ref>,
    },
    #[serde(rename = "ArrayType")]
    Array { item_type: Ref, min_length: Option<u64>, max_length: Option<u64> },
    #[serde(rename = "UnionType")]
    Union { elements: Vec<Ref> },
    #[serde(rename = "StringType")]
    String {
        pattern: Option<String>,
        min_length: Option<u64>,
        max_length: Option<u64>,
        #[serde(default)]
        sensitive: bool,
    },
    #[serde(rename = "StringLiteralType")]
    Literal { value: String },
    #[serde(rename = "IntegerType")]
    Integer { min_value: Option<Number>, max_value: Option<Number> },
    #[serde(rename = "BooleanType")]
    Boolean,
    #[serde(other)]
    Any,
}

#[derive(Deserialize)]
struct Member {
    #[serde(rename = "type")]
    target: Ref,
    flags: u8,
    #[serde(default)]
    description: String,
}

/// Each `type@api-version` that a `types.json` defines as writable. This reads far less than a whole [`TypeFile`].
pub fn writable_in(json: &str) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Outline {
        name: Option<String>,
        #[serde(default)]
        writable_scopes: u8,
    }
    let nodes: Vec<Outline> = serde_json::from_str(json)?;
    Ok(nodes.into_iter().filter(|node| node.writable_scopes != 0).filter_map(|node| node.name).collect())
}

/// One `types.json`.
pub struct TypeFile {
    nodes: Vec<Node>,
    /// The ARM types, in lower case, whose `properties` each node defines.
    properties_of: HashMap<usize, Vec<String>>,
}

impl FromStr for TypeFile {
    type Err = anyhow::Error;

    fn from_str(json: &str) -> Result<Self> {
        let mut file = Self { nodes: serde_json::from_str(json)?, properties_of: HashMap::new() };
        let mut properties_of: HashMap<_, Vec<_>> = HashMap::new();
        for node in &file.nodes {
            if let Node::Resource { name, body, .. } = node
                && let Some(index) = file.object(*body).properties_node()
            {
                let arm_type = name.split_once('@').map_or(name.as_str(), |(arm_type, _)| arm_type);
                properties_of.entry(index).or_default().push(arm_type.to_lowercase());
            }
        }
        file.properties_of = properties_of;
        Ok(file)
    }
}

impl TypeFile {
    pub fn resource(&self, arm_type: &str, api_version: &str) -> Option<Resource<'_>> {
        let wanted = format!("{arm_type}@{api_version}");
        self.nodes.iter().find_map(|node| match node {
            Node::Resource { name, body, writable_scopes, readable_scopes } if name.eq_ignore_ascii_case(&wanted) => {
                Some(Resource {
                    arm_type: &name[..arm_type.len()],
                    api_version: &name[arm_type.len() + 1..],
                    scopes: *writable_scopes,
                    is_readable: *readable_scopes != Some(0),
                    body: self.object(*body),
                })
            }
            _ => None,
        })
    }

    fn object(&self, target: Ref) -> Object<'_> {
        Object { file: self, index: target.0, base: None }
    }

    fn value(&self, target: Ref) -> Value<'_> {
        let plain = |ty| Value { ty, limits: Limits::default(), sensitive: false };
        match &self.nodes[target.0] {
            Node::Boolean => plain(Type::Boolean),
            Node::Integer { min_value, max_value } => Value {
                limits: Limits { minimum: min_value.clone(), maximum: max_value.clone(), ..Limits::default() },
                ..plain(Type::Integer)
            },
            Node::String { pattern, min_length, max_length, sensitive } => Value {
                ty: Type::String,
                limits: Limits {
                    pattern: pattern.clone(),
                    min_length: *min_length,
                    max_length: *max_length,
                    ..Limits::default()
                },
                sensitive: *sensitive,
            },
            Node::Literal { .. } => self.union(&[target]),
            Node::Union { elements } => self.union(elements),
            Node::Array { item_type, min_length, max_length } => {
                let item = self.value(*item_type);
                let limits = Limits { min_items: *min_length, max_items: *max_length, ..item.limits };
                Value { ty: Type::Array(Box::new(item.ty)), limits, sensitive: item.sensitive }
            }
            Node::Object { properties, additional_properties, sensitive, .. } if properties.is_empty() => {
                let Some(values) = additional_properties else {
                    return Value { sensitive: *sensitive, ..plain(Type::Opaque) };
                };
                let values = self.value(*values);
                let limits = Limits { min_items: None, max_items: None, ..values.limits };
                Value { ty: Type::Map(Box::new(values.ty)), limits, sensitive: *sensitive || values.sensitive }
            }
            Node::Object { sensitive, .. } => {
                Value { sensitive: *sensitive, ..plain(Type::Object(self.object(target))) }
            }
            Node::OneOf { .. } => plain(Type::Object(self.object(target))),
            Node::Any | Node::Resource { .. } | Node::Action { .. } => plain(Type::Any),
        }
    }

    fn union(&self, elements: &[Ref]) -> Value<'_> {
        let mut limits = Limits::default();
        for element in elements {
            match &self.nodes[element.0] {
                Node::Literal { value } => limits.values.push(value.clone()),
                Node::String { .. } => limits.open = true,
                _ => return Value { ty: Type::Any, limits: Limits::default(), sensitive: false },
            }
        }
        Value { ty: Type::String, limits, sensitive: false }
    }
}

/// An ARM type at one api-version.
#[derive(Clone, Copy)]
pub struct Resource<'a> {
    pub arm_type: &'a str,
    pub api_version: &'a str,
    scopes: u8,
    pub is_readable: bool,
    pub body: Object<'a>,
}

impl<'a> Resource<'a> {
    /// Where it can be written.
    pub fn scopes(self) -> Vec<&'static str> {
        let names = ["tenant", "managementGroup", "subscription", "resourceGroup", "extension"];
        (0..).zip(names).filter(|(bit, _)| self.scopes & (1 << bit) != 0).map(|(_, name)| name).collect()
    }

    pub fn name_limits(self) -> Limits {
        self.body.property("name").map(|name| name.value.limits).unwrap_or_default()
    }

    pub fn fixed_name(self) -> Option<String> {
        let mut values = self.name_limits().values;
        values.pop().filter(|_| values.is_empty())
    }

    /// Its POST actions and what they answer.
    pub fn actions(self) -> BTreeMap<&'a str, Value<'a>> {
        let file = self.body.file;
        let action = |node: &'a Node| match node {
            Node::Action { name, resource_type, api_version, output }
                if resource_type.eq_ignore_ascii_case(self.arm_type) && api_version == self.api_version =>
            {
                Some((name.as_str(), file.value(*output)))
            }
            _ => None,
        };
        file.nodes.iter().filter_map(action).collect()
    }
}

#[derive(Clone)]
pub enum Type<'a> {
    Any,
    Boolean,
    Integer,
    String,
    Array(Box<Type<'a>>),
    Map(Box<Type<'a>>),
    /// An object that declares nothing about its content.
    Opaque,
    Object(Object<'a>),
}

impl Type<'_> {
    /// The type inside any arrays and maps.
    pub fn element(&self) -> &Self {
        match self {
            Self::Array(inner) | Self::Map(inner) => inner.element(),
            other => other,
        }
    }

    /// Wraps the text of an element in the brackets of this type's arrays and maps.
    pub fn around(&self, element: &str) -> String {
        match self {
            Self::Array(inner) => format!("[{}]", inner.around(element)),
            Self::Map(inner) => format!("{{{}}}", inner.around(element)),
            _ => element.to_owned(),
        }
    }
}

/// A type, with the limits of its outermost array and of its element.
#[derive(Clone)]
pub struct Value<'a> {
    pub ty: Type<'a>,
    pub limits: Limits,
    pub sensitive: bool,
}

pub struct Property<'a> {
    pub name: &'a str,
    pub value: Value<'a>,
    pub description: &'a str,
    flags: u8,
}

impl Property<'_> {
    pub fn required(&self) -> bool {
        self.flags & 1 != 0
    }

    pub fn read_only(&self) -> bool {
        self.flags & 2 != 0
    }

    pub fn write_only(&self) -> bool {
        self.flags & 4 != 0
    }

    pub fn deploy_time(&self) -> bool {
        self.flags & 8 != 0
    }
}

/// An object with named properties, a one-of, or one variant of a one-of.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    file: &'a TypeFile,
    index: usize,
    /// For a variant, its one-of.
    base: Option<usize>,
}

/// Tells definitions apart, across files.
pub type Identity = (*const TypeFile, usize, Option<usize>);

impl<'a> Object<'a> {
    pub fn identity(self) -> Identity {
        (self.file, self.index, self.base)
    }

    pub fn name(self) -> &'a str {
        match self.node() {
            Node::Object { name, .. } | Node::OneOf { name, .. } => name,
            _ => "Object",
        }
    }

    /// Ordered by name. A one-of has those that its variants share; a variant has those and its own.
    pub fn properties(self) -> Vec<Property<'a>> {
        let property = |(name, member): (&'a String, &'a Member)| Property {
            name,
            value: self.file.value(member.target),
            description: &member.description,
            flags: member.flags,
        };
        self.members().into_iter().map(property).collect()
    }

    pub fn property(self, name: &str) -> Option<Property<'a>> {
        self.properties().into_iter().find(|property| property.name == name)
    }

    pub fn additional(self) -> Option<Value<'a>> {
        match self.node() {
            Node::Object { additional_properties, .. } => additional_properties.map(|target| self.file.value(target)),
            _ => None,
        }
    }

    pub fn discriminator(self) -> Option<&'a str> {
        match self.node() {
            Node::OneOf { discriminator, .. } => Some(discriminator),
            _ => None,
        }
    }

    pub fn variants(self) -> Vec<(&'a str, Self)> {
        let Node::OneOf { elements, .. } = self.node() else { return Vec::new() };
        let variant = |target: &Ref| Self { index: target.0, base: Some(self.index), ..self };
        elements.iter().map(|(value, target)| (value.as_str(), variant(target))).collect()
    }

    /// The ARM types, in lower case, that this object is an inline copy of.
    pub fn copy_of(self) -> &'a [String] {
        let has_id = self.members().keys().any(|name| *name == "id");
        let types = self.properties_node().and_then(|index| self.file.properties_of.get(&index));
        types.filter(|_| has_id).map_or(&[], Vec::as_slice)
    }

    fn properties_node(self) -> Option<usize> {
        let Node::Object { properties, .. } = self.node() else { return None };
        let target = properties.get("properties")?.target;
        matches!(self.file.value(target).ty, Type::Object(_)).then_some(target.0)
    }

    fn members(self) -> BTreeMap<&'a String, &'a Member> {
        let declared = |index: usize| match &self.file.nodes[index] {
            Node::Object { properties, .. } | Node::OneOf { base_properties: properties, .. } => Some(properties),
            _ => None,
        };
        self.base.into_iter().chain([self.index]).filter_map(declared).flatten().collect()
    }

    fn node(self) -> &'a Node {
        &self.file.nodes[self.index]
    }
}
