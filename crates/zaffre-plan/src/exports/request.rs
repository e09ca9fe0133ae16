//! The entries of `spec.operatorSpec` that ask for an export.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use zaffre_catalog::Output;
use zaffre_model::names::is_object_name;
use zaffre_model::{Mistake, Problem};

use super::expression::Expression;
use crate::render::{Dependency, Subject, invalid};

pub(super) const KEY_RULE: &str = "is not valid: a key has up to 253 letters, digits, '-', '_' and '.'";
const MAX_LENGTH: usize = 253;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Store {
    Secret,
    ConfigMap,
}

pub(super) enum Source {
    Output(&'static Output),
    Expression(Arc<Expression>),
}

/// One value, or one map of values, to export.
pub(super) struct Request {
    /// The path of the request in the object.
    pub(super) field: String,
    pub(super) store: Store,
    pub(super) name: String,
    pub(super) key: Option<String>,
    pub(super) labels: BTreeMap<String, String>,
    pub(super) annotations: BTreeMap<String, String>,
    pub(super) source: Source,
}

impl Request {
    /// The kind's outputs that it reads.
    pub(super) fn outputs(&self) -> impl Iterator<Item = &'static Output> {
        match &self.source {
            Source::Output(output) => std::slice::from_ref(output),
            Source::Expression(expression) => expression.secrets(),
        }
        .iter()
        .copied()
    }

    pub(super) fn target(&self) -> String {
        let kind = if self.store == Store::Secret { "Secret" } else { "ConfigMap" };
        format!("{kind} {:?}", self.name)
    }
}

/// An entry as it stands in the spec.
struct Entry<'a> {
    field: String,
    store: Store,
    /// The name of the kind's output that the entry asks for; none for an expression.
    output: Option<&'a str>,
    given: &'a Value,
}

fn entries<'a>(subject: &Subject<'a>) -> impl Iterator<Item = Entry<'a>> {
    let asked = &subject.spec()["operatorSpec"];
    // The kinds of Entra spell it in lower case.
    let config_maps = if subject.kind.principal().is_some() { "configmaps" } else { "configMaps" };
    let stores =
        [(Store::Secret, "secrets", "secretExpressions"), (Store::ConfigMap, config_maps, "configMapExpressions")];
    let of_store =
        move |(store, outputs, expressions): (Store, &'static str, &'static str)| {
            let named = asked[outputs].as_object().into_iter().flatten().map(move |(output, given)| Entry {
                field: format!("spec.operatorSpec.{outputs}.{output}"),
                store,
                output: Some(output),
                given,
            });
            named.chain(asked[expressions].as_array().into_iter().flatten().enumerate().map(move |(index, given)| {
                Entry { field: format!("spec.operatorSpec.{expressions}[{index}]"), store, output: None, given }
            }))
        };
    stores.into_iter().flat_map(of_store).filter(|entry| !entry.given.is_null())
}

/// Each Secret or ConfigMap that the object writes, with a key in it, unless an expression makes the keys.
pub fn exported_keys_of<'a>(subject: &Subject<'a>) -> impl Iterator<Item = (Dependency, Option<&'a str>)> {
    let given = entries(subject).map(|entry| (entry.store, entry.given));
    let generated = crate::principals::Generation::destination(subject).map(|given| (Store::Secret, given));
    given.chain(generated).filter_map(|(store, given)| {
        let name = given["name"].as_str()?.to_owned();
        let target = if store == Store::Secret { Dependency::Secret(name) } else { Dependency::ConfigMap(name) };
        Some((target, crate::render::text(given, "key")))
    })
}

/// The Secrets and ConfigMaps that the object writes, each once.
pub fn export_targets(subject: &Subject) -> Vec<Dependency> {
    let mut targets: Vec<_> = exported_keys_of(subject).map(|(target, _)| target).collect();
    targets.sort();
    targets.dedup();
    targets
}

pub(super) fn all(subject: &Subject) -> Result<Vec<Request>, Problem> {
    entries(subject).map(|entry| checked(subject, entry)).collect()
}

/// The first mistake of each entry.
pub(crate) fn mistakes(subject: &Subject) -> Vec<Problem> {
    entries(subject).filter_map(|entry| checked(subject, entry).err()).collect()
}

fn checked(subject: &Subject, Entry { field, store, output, given }: Entry) -> Result<Request, Problem> {
    let mistake = |part: &str, what: Mistake| invalid(&format!("{field}.{part}"), what);
    let name = given["name"].as_str().unwrap_or_default();
    if !is_object_name(name) {
        let rule =
            "an export stays in the object's own namespace, under a name of lower-case letters, digits, '-' and '.'";
        return Err(mistake("name", format!("{name:?} is not valid: {rule}").into()));
    }
    let key = given["key"].as_str().filter(|key| !key.is_empty());
    if key.map_or(output.is_some(), |key| !is_key(key)) {
        return Err(mistake("key", format!("{:?} {KEY_RULE}", key.unwrap_or_default()).into()));
    }
    let outputs = subject.version.outputs;
    let source = if let Some(output) = output {
        let offered = if store == Store::Secret { outputs.secrets } else { outputs.config_maps };
        let unknown = || invalid(&field, format!("is not an export of {} {}", subject.kind.name, subject.version.name));
        Source::Output(offered.iter().find(|offered| offered.key == output).ok_or_else(unknown)?)
    } else {
        let secrets = (store == Store::Secret).then_some(outputs.secrets);
        let expression = Expression::compile(given["value"].as_str().unwrap_or_default(), subject.version, secrets);
        Source::Expression(expression.map_err(|what| mistake("value", what))?)
    };
    let texts = |part: &str| {
        let entries = given[part].as_object().into_iter().flatten();
        entries.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned()))).collect()
    };
    let (labels, annotations) = (texts("labels"), texts("annotations"));
    Ok(Request { field, store, name: name.to_owned(), key: key.map(str::to_owned), labels, annotations, source })
}

pub(super) fn is_key(key: &str) -> bool {
    (1..=MAX_LENGTH).contains(&key.len())
        && key != "."
        && !key.starts_with("..")
        && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}
