//! A value together with the lines that its parts stand on.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use zaffre_model::Mistake;

use crate::outline::{Outline, Shape, Spot};
use crate::scalar;

/// Has the shape of a value. A field stands where its key does.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    pub spot: Spot,
    /// Whether the node is a field whose key stands earlier in its map too.
    pub is_repeated: bool,
    /// Sorted by key.
    pub fields: Box<[(Box<str>, Lines)]>,
    pub items: Box<[Lines]>,
}

impl Lines {
    pub fn line(&self) -> u64 {
        self.spot.line.into()
    }

    pub fn child(&self, step: &str) -> Option<&Self> {
        match self.fields.binary_search_by(|(key, _)| (**key).cmp(step)) {
            Ok(found) => Some(&self.fields[found].1),
            Err(_) => self.items.get(step.parse::<usize>().ok()?),
        }
    }

    pub fn last(&self) -> u64 {
        self.fields.iter().map(|(_, field)| field).chain(&self.items).map(Self::last).fold(self.line(), u64::max)
    }

    /// Adds each repeated key, at any depth.
    pub fn repeated<'a>(&'a self, found: &mut Vec<(&'a str, Spot)>) {
        for (key, field) in &self.fields {
            found.extend(field.is_repeated.then_some((&**key, field.spot)));
            field.repeated(found);
        }
        self.items.iter().for_each(|item| item.repeated(found));
    }
}

pub struct Node {
    pub value: Value,
    pub lines: Lines,
}

pub type Flaw = (Spot, Mistake);

impl Node {
    /// What stands at a position of the outline.
    pub fn at(outline: &Outline, position: usize) -> Result<Self, Flaw> {
        let spot = outline.items[position].spot;
        let lines = Lines { spot, ..Lines::default() };
        match &outline.items[position].shape {
            Shape::Scalar { text, is_plain } => {
                let text = &outline.text[text.clone()];
                let value = if *is_plain { scalar::resolve(text) } else { Some(text.into()) };
                let too_large = || (spot, Mistake::advised("JSON cannot hold this number", "quote it if it is text"));
                Ok(Self { value: value.ok_or_else(too_large)?, lines })
            }
            Shape::Alias { target } => {
                Self::at(outline, *target).map(|copy| Self { lines: Lines { spot, ..copy.lines }, ..copy })
            }
            Shape::List { .. } => {
                let items = outline.children(position).map(|item| Self::at(outline, item));
                let (values, items): (Vec<_>, Vec<_>) =
                    items.map(|item| item.map(|item| (item.value, item.lines))).collect::<Result<_, _>>()?;
                Ok(Self { value: values.into(), lines: Lines { items: items.into(), ..lines } })
            }
            Shape::Map { .. } => {
                let mut fields = Fields::default();
                let mut children = outline.children(position);
                while let (Some(key), Some(value)) = (children.next(), children.next()) {
                    let (spot, value) = (outline.items[key].spot, Self::at(outline, value)?);
                    match key_at(outline, key) {
                        Some(("<<", true)) => fields.merge(value, spot)?,
                        Some((key, _)) => fields.set(key, value, spot),
                        None => {
                            let advice = "if this is a template, render it first";
                            return Err((spot, Mistake::advised("a key must be text", advice)));
                        }
                    }
                }
                let placed = fields.lines.into_iter().map(|(key, (lines, _))| (key, lines)).collect();
                Ok(Self { value: fields.values.into(), lines: Lines { fields: placed, ..lines } })
            }
        }
    }
}

/// A key as it is written, and whether it is unquoted.
fn key_at(outline: &Outline, position: usize) -> Option<(&str, bool)> {
    match &outline.items[position].shape {
        Shape::Scalar { text, is_plain } => Some((&outline.text[text.clone()], *is_plain))
            .filter(|key| !matches!(key, ("" | "~" | "null" | "Null" | "NULL", true))),
        Shape::Alias { target } => key_at(outline, *target),
        Shape::List { .. } | Shape::Map { .. } => None,
    }
}

/// A map under way. As for kubectl, whatever comes later wins, be it written or merged.
#[derive(Default)]
struct Fields {
    values: Map<String, Value>,
    /// The lines of each field, and whether the map itself has written its key rather than merged it in.
    lines: BTreeMap<Box<str>, (Lines, bool)>,
}

impl Fields {
    fn set(&mut self, key: &str, field: Node, spot: Spot) {
        let is_repeated = self.lines.get(key).is_some_and(|(_, is_written)| *is_written);
        self.lines.insert(key.into(), (Lines { spot, is_repeated, ..field.lines }, true));
        self.values.insert(key.to_owned(), field.value);
    }

    fn merge(&mut self, source: Node, spot: Spot) -> Result<(), Flaw> {
        match source.value {
            Value::Object(values) => {
                self.values.extend(values);
                self.lines.extend(source.lines.fields.into_iter().map(|(key, lines)| (key, (lines, false))));
                Ok(())
            }
            // Within a list, the first wins.
            Value::Array(maps) if maps.iter().all(Value::is_object) => (maps.into_iter().zip(source.lines.items).rev())
                .try_for_each(|(value, lines)| self.merge(Node { value, lines }, spot)),
            _ => Err((spot, "<< takes a map or a list of maps".into())),
        }
    }
}
