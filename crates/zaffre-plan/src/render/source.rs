//! The places outside a spec that its values can come from.

use serde_json::{Map, Value};
use zaffre_catalog::GroupKind;
use zaffre_model::names::HAS_NO_KEY;
use zaffre_model::{Mistake, Problem, Reason};

use super::{Dependency, Input, Lookup, ObjectRef, invalid, met_at, text};

/// What a reference or an owner points at.
pub(crate) enum Target {
    Id(String),
    Object(ObjectRef),
}

impl Target {
    /// Reads `armId`, or `name` with a `group` and a `kind` that `default` stands in for.
    pub(super) fn parse(value: &Value, field: &str, default: Option<GroupKind>) -> Result<Self, Problem> {
        let (group, kind) = match (text(value, "group"), text(value, "kind")) {
            (None, None) => (default.map(|default| default.group), default.map(|default| default.kind)),
            given => given,
        };
        let names_an_object = ["group", "kind", "name"].iter().any(|key| text(value, key).is_some());
        match (text(value, "armId"), group, kind, text(value, "name")) {
            (Some(_), ..) if names_an_object => Err(invalid(field, "give either armId or an object's name, not both")),
            (Some(id), ..) => Ok(Self::Id(id.to_owned())),
            (None, Some(group), Some(kind), Some(name)) => {
                Ok(Self::Object(ObjectRef { group: group.into(), kind: kind.into(), name: local(name, field)? }))
            }
            (None, Some(_), Some(_), None) => Err(invalid(field, "give name or armId")),
            (None, ..) => Err(invalid(field, "give group, kind and name, or armId")),
        }
    }
}

fn local(name: &str, field: &str) -> Result<String, Problem> {
    if name.contains('/') {
        let mistake = Mistake::advised(format!("{name:?} is no object's name"), "other namespaces cannot be reached");
        return Err(invalid(field, mistake));
    }
    Ok(name.to_owned())
}

/// The two kinds of object that hold values by key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Store {
    Secret,
    ConfigMap,
}

/// One key of a Secret or a ConfigMap, or all of them.
pub(crate) struct Entry {
    pub(super) store: Store,
    name: String,
    pub(super) key: Option<String>,
}

impl Entry {
    /// Reads `name` and `key`.
    pub(crate) fn one(store: Store, value: &Value, field: &str) -> Result<Self, Problem> {
        let key = text(value, "key").ok_or_else(|| invalid(field, format!("give the key in the {store:?}")))?;
        Ok(Self { key: Some(key.to_owned()), ..Self::all(store, value, field)? })
    }

    /// Reads `name`.
    pub(super) fn all(store: Store, value: &Value, field: &str) -> Result<Self, Problem> {
        let name = text(value, "name").ok_or_else(|| invalid(field, format!("give the name of a {store:?}")))?;
        Ok(Self { store, name: local(name, field)?, key: None })
    }

    pub(super) fn dependency(&self) -> Dependency {
        match self.store {
            Store::Secret => Dependency::Secret(self.name.clone()),
            Store::ConfigMap => Dependency::ConfigMap(self.name.clone()),
        }
    }

    pub(crate) fn is_exported_later(&self, lookup: &dyn Lookup) -> bool {
        lookup.is_exported_later(&self.dependency(), self.key.as_deref())
    }

    /// The string, or the map of strings, with the object that holds it.
    pub(crate) fn read<'a>(&self, lookup: &'a dyn Lookup, field: &str) -> Result<(Value, &'a Input), Problem> {
        let Self { store, name, key } = self;
        let (input, reason) = match store {
            Store::Secret => (lookup.secret(name), Reason::SecretNotFound),
            Store::ConfigMap => (lookup.config_map(name), Reason::ConfigMapNotFound),
        };
        let missing =
            |what: String| Problem::waiting(reason.clone(), Mistake::new(field, format!("{store:?} {name:?} {what}")));
        let input = input.ok_or_else(|| missing("does not exist".into()))?;
        let read = |key: &String| {
            let bytes = input.data.get(key).ok_or_else(|| missing(format!("{HAS_NO_KEY} {key:?}")))?;
            let not_text = |_| invalid(field, format!("key {key:?} of {store:?} {name:?} is not UTF-8 text"));
            str::from_utf8(bytes).map(Value::from).map_err(not_text)
        };
        if let Some(key) = key {
            return Ok((read(key)?, input));
        }
        let entries = input.data.keys().map(|key| Ok((key.clone(), read(key)?)));
        Ok((entries.collect::<Result<Map<_, _>, Problem>>()?.into(), input))
    }
}

/// What fills a hole of a template.
pub(crate) enum Source {
    /// An id.
    Reference(Target),
    /// An id, as one more key of the map that the hole is.
    IdentityKey(Target),
    /// What a Secret or a ConfigMap holds.
    Entry(Entry),
}

impl Source {
    pub(super) fn dependency(&self) -> Option<Dependency> {
        match self {
            Self::Reference(target) | Self::IdentityKey(target) => match target {
                Target::Id(_) => None,
                Target::Object(object) => Some(Dependency::Object(object.clone())),
            },
            Self::Entry(entry) => Some(entry.dependency()),
        }
    }
}

/// The id that a reference stands for.
pub(super) fn resolve(target: &Target, lookup: &dyn Lookup, field: &str) -> Result<String, Problem> {
    match target {
        Target::Id(id) => Ok(id.clone()),
        Target::Object(object) => lookup.reference(object).map(String::from).map_err(|problem| met_at(field, problem)),
    }
}
