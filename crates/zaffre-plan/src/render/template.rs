//! The part of a body that follows from the spec alone.

use serde_json::{Map, Value};
use zaffre_catalog::{Field, Object, Role, Shape, WhenUnset};
use zaffre_model::{FieldPath, Mistake, Problem, Step};

use super::source::{Entry, Source, Store, Target};
use super::{Subject, invalid, text};

/// Bodies are walked by recursion, so these limits spare the stack. Files have the same limit on nesting.
const MOST_LEVELS: usize = 64;
const MOST_POINTER_SEGMENTS: usize = 64;
const LONGEST_POINTER: usize = 2048;

/// A body, with holes where other objects supply the values.
#[derive(Default)]
pub(crate) struct Template {
    pub(super) body: Value,
    pub(super) holes: Vec<Hole>,
    /// The lists and maps that the spec gives as empty. As under ASO, the body leaves them out.
    pub(super) emptied: Vec<FieldPath>,
    /// The places that the spec leaves unset, and at which the body has an empty list or map all the same.
    pub(super) unset: Vec<FieldPath>,
    /// Collected rather than returned, so that the holes of a faulty spec are still known.
    pub(super) mistakes: Vec<Problem>,
}

pub(super) struct Hole {
    pub(super) at: Place,
    pub(super) source: Source,
}

/// One place, as the spec and as the body know it.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) field: String,
    pub(super) path: Vec<Step>,
}

impl Place {
    fn child(&self, name: &str, arm: &[&str]) -> Self {
        let keys = arm.iter().map(|key| Step::Key((*key).to_owned()));
        Self { field: format!("{}.{name}", self.field), path: self.path.iter().cloned().chain(keys).collect() }
    }

    fn item(&self, index: usize) -> Self {
        Self { field: format!("{}[{index}]", self.field), path: [&self.path[..], &[Step::Index(index)]].concat() }
    }
}

impl Template {
    pub(crate) fn of(subject: &Subject) -> Self {
        let mut template = Self::default();
        if nests_deeper_than(subject.spec(), MOST_LEVELS) {
            template
                .mistakes
                .push(invalid("spec", format!("lists and maps nest deeper than the limit of {MOST_LEVELS}")));
            return template;
        }
        let root = Place { field: "spec".into(), path: Vec::new() };
        template.body = template.object(subject.version.spec, subject.spec(), &root);
        if subject.kind.is_unreviewed() {
            template.add_pointed_holes(subject);
        }
        template
    }

    /// The places in the body that Secrets fill.
    pub(crate) fn secret_paths(&self) -> impl Iterator<Item = FieldPath> {
        (self.holes.iter())
            .filter(|hole| matches!(&hole.source, Source::Entry(entry) if entry.store == Store::Secret))
            .map(|hole| FieldPath(hole.at.path.clone()))
    }

    fn object(&mut self, object: &Object, given: &Value, at: &Place) -> Value {
        let mut body = Map::new();
        let mut variant = None;
        for field in object.fields {
            let value = &given[field.name];
            let is_set = |sibling: &&str| !given[*sibling].is_null();
            let Some(arm) = field.arm else { continue };
            if value.is_null() || field.overridden_by.as_ref().is_some_and(is_set) {
                self.unset
                    .extend((field.when_unset == WhenUnset::Empty).then(|| FieldPath(at.child(field.name, arm).path)));
                continue;
            }
            let here = at.child(field.name, arm);
            let mut rival = field.exclusive_with.filter(is_set);
            if let (Some(Role::Variant(case)), Some(discriminator)) = (field.role, object.discriminator) {
                rival = variant.replace(field.name);
                body.insert(discriminator.to_owned(), case.into());
            }
            if let Some(rival) = rival {
                self.mistakes.push(invalid(&here.field, format!("cannot be set together with {rival}")));
            }
            let rendered = self.value(field.shape, field.role, value, &here);
            let is_empty = is_empty_collection(field.shape, value);
            self.emptied.extend(is_empty.then_some(FieldPath(here.path)));
            put(&mut body, arm, (!is_empty).then_some(rendered));
        }
        for field in object.fields {
            put_stand_in(&mut body, field);
        }
        body.into()
    }

    fn value(&mut self, shape: Shape, role: Option<Role>, given: &Value, at: &Place) -> Value {
        match (shape, given) {
            (Shape::Array(..), Value::Array(items)) if role == Some(Role::IdentityMap) => {
                for (index, item) in items.iter().enumerate() {
                    let at = Place { field: format!("{}[{index}].reference", at.field), path: at.path.clone() };
                    self.add_hole(Target::parse(&item["reference"], &at.field, None).map(Source::IdentityKey), at);
                }
                Map::new().into()
            }
            (Shape::Array(shape, _), Value::Array(items)) => {
                items.iter().enumerate().map(|(index, item)| self.value(*shape, role, item, &at.item(index))).collect()
            }
            (Shape::Map(shape), Value::Object(entries)) => (entries.iter())
                .filter(|(_, value)| !value.is_null() || matches!(shape, Shape::Any))
                .map(|(key, value)| (key.clone(), self.value(*shape, role, value, &at.child(key, &[key]))))
                .collect(),
            (Shape::Object(object), Value::Object(_)) => match role {
                None | Some(Role::Variant(_)) => self.object(object, given, at),
                Some(role) => self.input(role, given, at.clone()),
            },
            (Shape::Array(..), _) => self.mismatch(at, "a list"),
            (Shape::Map(_) | Shape::Object(_), _) => self.mismatch(at, "an object"),
            _ => given.clone(),
        }
    }

    fn mismatch(&mut self, at: &Place, expected: &str) -> Value {
        self.mistakes.push(invalid(&at.field, format!("must be {expected}")));
        Value::Null
    }

    /// The value of a field that stands for something else: null, where it leaves a hole.
    fn input(&mut self, role: Role, given: &Value, at: Place) -> Value {
        let field = &at.field;
        let source = match (role, text(given, "wellKnownName")) {
            (Role::WellKnownReference, Some(name)) => {
                if ["armId", "group", "kind", "name"].iter().all(|key| text(given, key).is_none()) {
                    return name.into();
                }
                Err(invalid(field, "give only one of wellKnownName, armId and an object's name"))
            }
            (Role::Secret, _) => Entry::one(Store::Secret, given, field).map(Source::Entry),
            (Role::SecretMap, _) => Entry::all(Store::Secret, given, field).map(Source::Entry),
            (Role::ConfigMapInput, _) => Entry::one(Store::ConfigMap, given, field).map(Source::Entry),
            _ => Target::parse(given, field, None).map(Source::Reference),
        };
        self.add_hole(source, at);
        Value::Null
    }

    fn add_hole(&mut self, source: Result<Source, Problem>, at: Place) {
        match source {
            Ok(source) => self.holes.push(Hole { at, source }),
            Err(mistake) => self.mistakes.push(mistake),
        }
    }

    /// Opens the holes that an `ArmResource` lists by JSON Pointer.
    fn add_pointed_holes(&mut self, subject: &Subject) {
        for field in subject.version.spec.fields {
            let (Shape::Map(_), Some(role), None) = (field.shape, field.role, field.arm) else { continue };
            for (pointer, given) in subject.spec()[field.name].as_object().into_iter().flatten() {
                let field = format!("spec.{}[{pointer:?}]", field.name);
                match self.open(pointer) {
                    Ok(path) => drop(self.input(role, given, Place { field, path })),
                    Err(what) => self.mistakes.push(invalid(&field, what)),
                }
            }
        }
    }

    /// Makes room at a pointer, with any objects that are missing on the way.
    fn open(&mut self, pointer: &str) -> Result<Vec<Step>, Mistake> {
        let tokens =
            pointer.strip_prefix('/').ok_or("the key must be a JSON Pointer, such as /properties/subnet/id")?;
        if pointer.len() > LONGEST_POINTER || tokens.split('/').count() > MOST_POINTER_SEGMENTS {
            return Err(format!(
                "the pointer passes the limit of {LONGEST_POINTER} bytes or {MOST_POINTER_SEGMENTS} segments"
            )
            .into());
        }
        let mut path = Vec::new();
        let mut value = &mut self.body;
        for token in tokens.split('/').map(|token| token.replace("~1", "/").replace("~0", "~")) {
            let index = token.parse::<usize>().ok();
            let no_item =
                || Mistake::advised(format!("spec.body has no list item {token:?} there"), "give it a placeholder");
            value = match value {
                _ if token.is_empty() => return Err("the pointer has an empty segment".into()),
                Value::Array(items) => {
                    path.extend(index.map(Step::Index));
                    index.and_then(|index| items.get_mut(index)).ok_or_else(no_item)?
                }
                // Without a placeholder, a number could mean either a list or an object.
                Value::Null if index.is_some() || token == "-" => return Err(no_item()),
                Value::Null | Value::Object(_) => {
                    path.push(Step::Key(token.clone()));
                    &mut value[token]
                }
                _ => return Err(format!("spec.body has a plain value where the pointer looks for {token:?}").into()),
            };
        }
        match self.holes.iter().find(|hole| hole.at.path.starts_with(&path) || path.starts_with(&hole.at.path)) {
            Some(hole) => Err(format!("{} fills the same place", hole.at.field).into()),
            None => Ok(path),
        }
    }
}

fn nests_deeper_than(value: &Value, levels: usize) -> bool {
    let is_too_deep = |inner| nests_deeper_than(inner, levels - 1);
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(is_too_deep),
        Value::Object(fields) => levels == 0 || fields.values().any(is_too_deep),
        _ => false,
    }
}

fn is_empty_collection(shape: Shape, value: &Value) -> bool {
    match (shape, value) {
        (Shape::Array(..), Value::Array(items)) => items.is_empty(),
        (Shape::Map(_), Value::Object(entries)) => entries.is_empty(),
        _ => false,
    }
}

/// Sets the value at an ARM path. With no value, only the objects on the way are made.
fn put(body: &mut Map<String, Value>, path: &[&str], value: Option<Value>) {
    match (path, value) {
        ([], Some(Value::Object(whole))) => body.extend(whole),
        // The identities in the body of an `ArmResource` stay beside those that it refers to.
        ([key], Some(Value::Object(more))) if let Some(Value::Object(entries)) = body.get_mut(*key) => {
            entries.extend(more);
        }
        ([key], Some(value)) => drop(body.insert((*key).to_owned(), value)),
        ([] | [_], _) => {}
        ([key, rest @ ..], value) => {
            let inner = body.entry(*key).or_insert(Value::Null);
            let mut entries = if let Value::Object(entries) = inner.take() { entries } else { Map::new() };
            put(&mut entries, rest, value);
            *inner = entries.into();
        }
    }
}

/// Adds what an unset field is sent as, if the ARM object that holds it is sent.
fn put_stand_in(body: &mut Map<String, Value>, field: &Field) {
    let stand_in = match (field.when_unset, field.shape) {
        (WhenUnset::Omit, _) => return,
        (WhenUnset::Null, _) => Value::Null,
        (WhenUnset::Empty, Shape::Array(..)) => Value::Array(Vec::new()),
        (WhenUnset::Empty, _) => Value::Object(Map::new()),
    };
    let Some((key, way)) = field.arm.and_then(<[_]>::split_last) else { return };
    if let Some(holder) = way.iter().try_fold(body, |object, key| object.get_mut(*key)?.as_object_mut()) {
        holder.entry(*key).or_insert(stand_in);
    }
}
