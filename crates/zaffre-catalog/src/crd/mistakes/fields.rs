//! The rules that follow from the roles and the versions of a kind's fields.
//!
//! A rule for each field would make thousands of expressions for the API server to compile. So each kind gets a table of
//! marks by path, and one expression walks the spec along that table.

use std::collections::BTreeMap;

use zaffre_model::names::record::VERSION;

use crate::crd::admission::{Rule, Terms};
use crate::{Field, Kind, Object, Owner, Role, Shape, Version};

/// The key in a table, beside the paths, of the pattern for the owner's id.
const OWNER_ID: &str = "ownerId";

/// The marks of each path, between spaces. A list's items have the path of the list.
type Table = BTreeMap<String, String>;

pub(super) fn add(terms: &mut Terms, kinds: &[&Kind]) {
    let (mut choice, mut levels) = (Vec::new(), 1);
    for kind in kinds {
        let (mut table, versions) = (Table::new(), kind.versions.iter().map(|it| (it, it.spec)).collect::<Vec<_>>());
        levels = levels.max(mark(kind, &versions, "spec", &mut table));
        table.extend(owner_pattern(kind).map(|pattern| (OWNER_ID.to_owned(), pattern)));
        // The typed kinds take the table of `ArmResource`, and so have their owner checked.
        let is_it = if kind.is_generic() { "true".to_owned() } else { format!("request.kind.kind == '{}'", kind.name) };
        choice.push(format!("{is_it} ? variables.of{} : ", kind.name));
        terms.variables.push((format!("of{}", kind.name), serde_json::json!(table).to_string()));
    }
    // A restore and a move create an object at any version, and the annotation then tells its own.
    let is_new = format!("oldObject == null && !object.metadata.?annotations[?'{VERSION}'].hasValue()");
    terms.variables.extend(
        [
            ("table", format!("{}{{'': ''}}", choice.concat())),
            ("lacking", format!("' lacks-' + ({is_new} ? request.kind.version : 'nothing') + ' '")),
            ("mistakes", format!("[[dyn('spec'), variables.spec]].map(n, {}).join('')", walk(levels))),
        ]
        .map(|(name, expression)| (name.to_owned(), expression)),
    );

    let details = Some("variables.mistakes.split('|')[0]".to_owned());
    terms.rules.push(Rule { details, ..Rule::new("variables.mistakes == ''".to_owned(), "spec", "has a mistake") });
    let id = "variables.spec.?owner.?armId.orValue('')";
    let holds = format!("{id} == '' || {id}.matches(variables.table[?'{OWNER_ID}'].orValue(''))");
    terms.rules.push(Rule::new(holds, "spec.owner.armId", "is not the id of a resource that can own this kind"));
}

/// Marks the fields of the object at `path`, which these versions have. Gives how many levels down the marks go.
fn mark(kind: &Kind, objects: &[(&Version, &Object)], path: &str, table: &mut Table) -> usize {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for (version, object) in objects {
        object.fields.iter().for_each(|field| by_name.entry(field.name).or_default().push((*version, field)));
    }
    let mut levels = 0;
    for (name, fields) in by_name {
        let path = format!("{path}.{name}");
        let lacks_it = |version: &&Version| !fields.iter().any(|(own, _)| own.name == version.name);
        let lacking = objects.iter().map(|(version, _)| *version).filter(lacks_it);
        let mut marks: Vec<_> = lacking.map(|version| format!("lacks-{}", version.name)).collect();
        let role = role_mark(kind, fields[0].1);
        let role = role.filter(|role| fields.iter().all(|(_, field)| role_mark(kind, field) == Some(role)));
        marks.extend(role.map(str::to_owned));

        let inner: Option<Vec<_>> =
            fields.iter().map(|(version, field)| Some((*version, listed(field.shape)?.0))).collect();
        let below = inner.map_or(0, |inner| mark(kind, &inner, &path, table));
        if !marks.is_empty() || below > 0 {
            levels = levels.max(1 + below + listed(fields[0].1.shape).map_or(0, |(_, lists)| lists));
            table.insert(path, format!(" {} ", marks.join(" ")));
        }
    }
    levels
}

/// The object that a shape is or lists, and how many lists lie around it. The keys of a map are no part of any path.
fn listed(shape: Shape) -> Option<(&'static Object, usize)> {
    match shape {
        Shape::Array(item, _) => listed(*item).map(|(object, lists)| (object, lists + 1)),
        other => other.as_object().map(|object| (object, 0)),
    }
}

fn role_mark(kind: &Kind, field: &Field) -> Option<&'static str> {
    let (object, _) = listed(field.shape)?;
    match field.role {
        Some(Role::Owner) if kind.owner != Owner::Any || kind.is_generic() => Some("reference owner"),
        Some(Role::Owner | Role::Reference | Role::WellKnownReference) => Some("reference"),
        Some(Role::ConfigMapInput | Role::Secret) if field.exclusive_with.is_some() => Some("twin"),
        _ if object.discriminator.is_some() => Some("choice"),
        _ => None,
    }
}

/// What the id of an owner must match, where the kind's type lies directly under that of its owner.
fn owner_pattern(kind: &Kind) -> Option<String> {
    let Owner::Kind(owner) = kind.owner else { return None };
    let (provider, types) = kind.arm_type.rsplit_once('/')?.0.split_once('/').unwrap_or_default();
    let parent = format!("{provider}/{types}");
    if types.is_empty() {
        return Some("(?i)^/subscriptions/[^/]+/resourcegroups/[^/]+/?$".to_owned());
    }
    crate::kind(owner.group, owner.kind).filter(|owner| owner.arm_type.eq_ignore_ascii_case(&parent))?;
    Some(format!("(?i)/providers/{provider}/{}/[^/]+/?$", types.replace('/', "/[^/]+/")))
}

/// The mistakes in the nodes below `n`, each ended by `|`. A node is its path, its value, its parent's value and its key.
fn walk(levels: usize) -> String {
    const CHILDREN: &str = "(type(n[1]) == map \
        ? n[1].map(k, n[0] + '.' + k in variables.table, [dyn(n[0] + '.' + k), n[1][k], n[1], dyn(k)]) \
        : type(n[1]) == list ? n[1].map(item, [n[0], dyn(item), n[2], n[3]]) : [])";
    const MISTAKE: &str = "[variables.table[n[0]]].map(marks, \
        marks.contains(variables.lacking) ? n[0] + ': is not a field of version ' + request.kind.version + '|' \
        : type(n[1]) != map ? '' \
        : marks.contains(' reference ') && ![['armId'], ['wellKnownName'], ['group', 'kind', 'name'], \
        [marks.contains(' owner ') ? 'name' : 'armId']].exists(form, sets.equivalent(form, n[1].filter(k, n[1][k] != ''))) \
        ? n[0] + (marks.contains(' owner ') ? ': needs either name or armId|' : ': needs either group, kind and name, or armId|') \
        : marks.contains(' twin ') && n[3].split('From')[0] in n[2] && n[3].split('From').size() == 2 \
        ? n[0] + ': cannot be set together with ' + n[3].split('From')[0] + '|' \
        : marks.contains(' choice ') && size(n[1]) > 1 ? n[0] + ': takes only one of its fields|' : '')[0]";
    let below = if levels > 1 { format!(" + {}", walk(levels - 1)) } else { String::new() };
    format!("{CHILDREN}.map(n, string({MISTAKE}){below}).join('')")
}
