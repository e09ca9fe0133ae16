//! Writes what the type files say, with no correction applied, one file per provider.
//!
//! The roles that the rules give are noted beside the facts, since they rest on descriptions, which are left out.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::iter::successors;
use std::str::FromStr;

use anyhow::{Context, Result};

use super::definitions::{Identity, Object, Property, Resource, Type, Value};
use super::library::Library;
use super::naming;
use super::rules::{self, Role};
use super::text::{self, Ids, Line};
use super::tweaks::Tweaks;

/// An ARM type to write out.
pub struct Wanted {
    pub arm_type: String,
    pub api_version: String,
    /// The api-version whose definitions are used.
    pub defined_at: String,
}

impl FromStr for Wanted {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (arm_type, api_version) = text.split_once('@').with_context(|| format!("{text} has no @api-version"))?;
        Ok(Self {
            arm_type: arm_type.to_owned(),
            api_version: api_version.to_owned(),
            defined_at: api_version.to_owned(),
        })
    }
}

pub struct Facts {
    pub index: String,
    pub providers: BTreeMap<String, String>,
}

/// Resources by api-version and lower-case type.
type Resources<'a> = BTreeMap<(&'a str, String), Resource<'a>>;

/// The keys of the resources whose definition is that of another api-version.
type Borrowed<'a> = BTreeSet<(&'a str, String)>;

pub fn generate(wanted: &[Wanted], library: &Library) -> Result<Facts> {
    let mut providers: BTreeMap<String, Resources> = BTreeMap::new();
    let mut borrowed = Borrowed::new();
    for Wanted { arm_type, api_version, defined_at } in wanted {
        let mut found = vec![library.get(arm_type, defined_at)?];
        for parent in successors(naming::parent_type(arm_type), |child| naming::parent_type(child)) {
            found.extend(library.find(parent, defined_at)?);
        }
        let keyed = found.into_iter().map(|resource| ((&**api_version, resource.arm_type.to_lowercase()), resource));
        borrowed.extend(keyed.clone().map(|(key, _)| key).filter(|_| api_version != defined_at));
        providers.entry(naming::provider(arm_type)).or_default().extend(keyed);
    }

    let mut types: BTreeMap<&str, (&str, BTreeSet<&str>)> = BTreeMap::new();
    for ((api_version, key), resource) in providers.values().flatten() {
        let (spelling, api_versions) = types.entry(key).or_default();
        *spelling = resource.arm_type;
        api_versions.insert(api_version);
    }
    let rows = types.values().map(|(name, versions)| versions.iter().copied().fold(Line::new(name), Line::word));
    let rows: Vec<_> = rows.map(|row| format!("{row}\n")).collect();
    Ok(Facts {
        index: format!("{}{}", text::HEADER, rows.concat()),
        providers: providers
            .iter()
            .map(|(name, resources)| (name.clone(), provider_text(resources, &borrowed)))
            .collect(),
    })
}

fn provider_text(resources: &Resources, borrowed: &Borrowed) -> String {
    let mut graph = Graph::default();
    for ((api_version, _), resource) in resources {
        resource_body(*resource, false, &mut |object| {
            graph.visit(object, api_version);
            String::new()
        });
    }
    let ids = graph.ids();
    let mut id_of = |object: Object| ids[graph.numbers[&object.identity()]].clone();

    let mut blocks = BTreeSet::new();
    for (key @ (api_version, _), resource) in resources {
        let body = resource_body(*resource, borrowed.contains(key), &mut id_of);
        blocks.insert((0, format!("\nresource {}@{api_version}\n{body}", resource.arm_type)));
    }
    for (node, id) in graph.nodes.iter().zip(&ids) {
        blocks.insert((1, format!("\nobject {id}\n{}", object_body(node.object, &mut id_of))));
    }
    [text::HEADER.to_owned()].into_iter().chain(blocks.into_iter().map(|(_, block)| block)).collect()
}

/// Gives the text that stands for an object inside another.
type IdOf<'a, 'f> = &'f mut dyn FnMut(Object<'a>) -> String;

fn resource_body<'a>(resource: Resource<'a>, is_borrowed: bool, id_of: IdOf<'a, '_>) -> String {
    let heading = Line::new("!resource").value("body", id_of(resource.body)).flag("unreadable", !resource.is_readable);
    let mut lines = vec![resource.scopes().into_iter().fold(heading, Line::word).flag("borrowed", is_borrowed)];
    lines.extend(resource.actions().iter().map(|(name, output)| value_line(name, output, id_of)));
    text::body(lines)
}

fn object_body<'a>(object: Object<'a>, id_of: IdOf<'a, '_>) -> String {
    let mut lines = Vec::new();
    lines.extend(object.discriminator().map(|name| Line::new("!discriminator").word(name)));
    lines.extend(object.copy_of().iter().map(|arm_type| Line::new("!copyOf").word(arm_type)));
    for (value, variant) in object.variants() {
        lines.push(
            Line::new("!variant").word(&id_of(variant)).value("value", value).value("as", naming::variant(value)),
        );
    }
    lines.extend(object.additional().map(|value| value_line("!additional", &value, id_of)));
    for property in object.properties() {
        let line = value_line(property.name, &property.value, id_of)
            .flag("required", property.required())
            .flag("readOnly", property.read_only())
            .flag("writeOnly", property.write_only())
            .flag("deployTime", property.deploy_time())
            .flag("sensitive", property.value.sensitive);
        lines.push(with_role(line, &property));
    }
    text::body(lines)
}

fn with_role(line: Line, property: &Property) -> Line {
    match rules::role(property, &Tweaks::default()) {
        Some(Role::Secret) => line.value("role", "secret"),
        Some(Role::SecretMap) => line.value("role", "secretMap"),
        _ if property.read_only() => line,
        Some(Role::IdentityMap) => line.value("role", "identityMap"),
        Some(Role::Reference | Role::WellKnownReference) => {
            line.value("as", naming::reference(property.name, !matches!(property.value.ty, Type::String)))
        }
        None => line,
    }
}

fn value_line<'a>(name: &str, value: &Value<'a>, id_of: IdOf<'a, '_>) -> Line {
    let element = match value.ty.element() {
        Type::Boolean => "boolean".to_owned(),
        Type::Integer => "number".to_owned(),
        Type::String => "string".to_owned(),
        Type::Object(object) => id_of(*object),
        Type::Any | Type::Opaque | Type::Array(_) | Type::Map(_) => "any".to_owned(),
    };
    Line::new(name).word(&value.ty.around(&element)).limits(&value.limits)
}

/// The objects that a provider's types reach, in the order found.
#[derive(Default)]
struct Graph<'a> {
    nodes: Vec<Node<'a>>,
    numbers: HashMap<Identity, usize>,
}

struct Node<'a> {
    object: Object<'a>,
    api_version: &'a str,
    /// The text, without the ids of other objects.
    outline: String,
    children: Vec<usize>,
}

impl<'a> Graph<'a> {
    fn visit(&mut self, object: Object<'a>, api_version: &'a str) -> usize {
        if let Some(number) = self.numbers.get(&object.identity()) {
            return *number;
        }
        let mut children = Vec::new();
        let outline = object_body(object, &mut |child| {
            children.push(child);
            String::new()
        });
        let number = self.nodes.len();
        self.numbers.insert(object.identity(), number);
        self.nodes.push(Node { object, api_version, outline, children: Vec::new() });
        self.nodes[number].children = children.into_iter().map(|child| self.visit(child, api_version)).collect();
        number
    }

    /// The id of each node. Nodes that are equal at every depth share one.
    fn ids(&self) -> Vec<String> {
        // Objects recurse, so start from those that look alike and split until their children agree too.
        let mut classes = classify(self.nodes.iter().map(|node| (node.object.name(), &node.outline)));
        loop {
            let children = |node: &Node| node.children.iter().map(|child| classes[*child]).collect::<Vec<_>>();
            let finer = classify(classes.iter().zip(self.nodes.iter().map(children)));
            if finer == classes {
                break;
            }
            classes = finer;
        }
        let mut unused = Ids::default();
        let mut ids = HashMap::new();
        let id = |(node, class): (&Node, usize)| {
            ids.entry(class).or_insert_with(|| unused.next(node.object.name(), node.api_version)).clone()
        };
        self.nodes.iter().zip(classes).map(id).collect()
    }
}

/// For each key, the position of the first that equals it.
fn classify<K: Ord>(keys: impl Iterator<Item = K>) -> Vec<usize> {
    let mut first = BTreeMap::new();
    keys.enumerate().map(|(position, key)| *first.entry(key).or_insert(position)).collect()
}
