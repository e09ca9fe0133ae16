//! Fills the holes of a template from other objects.

use serde_json::{Value, json};
use zaffre_model::{Digest, FieldPath, Problem, Secrets, Step};

use super::source::{Source, Store, resolve};
use super::template::{Hole, Template};
use super::{Lookup, invalid};

pub(super) struct Filled {
    pub(super) body: Value,
    pub(super) secrets: Secrets,
    pub(super) gaps: Vec<Gap>,
}

/// A value that is left out of a body until another object has exported it.
pub(crate) struct Gap {
    pub(crate) path: FieldPath,
    pub(crate) pointer: String,
    /// Why the body cannot be sent yet.
    pub(crate) problem: Problem,
}

impl Template {
    /// The values of those secret inputs that can be read.
    pub(crate) fn secret_values(self, lookup: &dyn Lookup) -> impl Iterator<Item = String> {
        let read = move |Hole { at, source }| match source {
            Source::Entry(entry) if entry.store == Store::Secret => entry.read(lookup, &at.field).ok(),
            _ => None,
        };
        self.holes.into_iter().filter_map(read).flat_map(|(value, _)| strings(&value).collect::<Vec<_>>())
    }

    pub(super) fn fill(self, lookup: &dyn Lookup) -> Result<Filled, Problem> {
        let Self { mut body, holes, mistakes, .. } = self;
        if let Some(mistake) = mistakes.into_iter().next() {
            return Err(mistake);
        }
        let (mut secrets, mut gaps) = (Secrets::default(), Vec::new());
        for Hole { at, source } in holes {
            let path = FieldPath(at.path);
            let pointer = pointer(&path);
            let taken = || invalid(&at.field, "another field sets the same place in the body");
            let slot = body.pointer_mut(&pointer).ok_or_else(taken)?;
            match source {
                Source::Reference(target) => *slot = resolve(&target, lookup, &at.field)?.into(),
                Source::IdentityKey(target) => {
                    slot.as_object_mut().ok_or_else(taken)?.insert(resolve(&target, lookup, &at.field)?, json!({}));
                }
                Source::Entry(entry) => match entry.read(lookup, &at.field) {
                    Ok((value, input)) => {
                        if entry.store == Store::Secret {
                            secrets.fields.push((path, Digest::of(&json!([input.uid, value]))));
                        }
                        *slot = value;
                    }
                    Err(problem) if entry.is_exported_later(lookup) => {
                        remove(&mut body, &pointer);
                        gaps.push(Gap { path, pointer, problem });
                    }
                    Err(problem) => return Err(problem),
                },
            }
        }
        Ok(Filled { body, secrets, gaps })
    }
}

/// A string, or the strings in a map.
fn strings(value: &Value) -> impl Iterator<Item = String> {
    let entries = value.as_object().into_iter().flat_map(serde_json::Map::values);
    entries.chain([value]).filter_map(Value::as_str).map(str::to_owned)
}

/// The JSON Pointer of a path that has only keys and positions.
pub fn pointer(path: &FieldPath) -> String {
    let token = |step: &Step| match step {
        Step::Key(key) | Step::Named(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
        Step::Index(index) => format!("/{index}"),
        Step::Each => "/*".to_owned(),
    };
    path.0.iter().map(token).collect()
}

/// Removes the field at a JSON Pointer. A list item stays, so that the others keep their positions.
pub(crate) fn remove(body: &mut Value, pointer: &str) {
    if let Some((way, token)) = pointer.rsplit_once('/')
        && let Some(Value::Object(holder)) = body.pointer_mut(way)
    {
        holder.remove(&token.replace("~1", "/").replace("~0", "~"));
    }
}
