//! A file's parts in one flat list, held to the limits.
//!
//! A tree takes many times the memory of its text, and an alias multiplies that. So none is built until the whole file
//! is known to be within the limits.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_saphyr::granit_parser::{Event, ScalarStyle, Tag};
use zaffre_model::Mistake;

use crate::{MAX_COPIED_MEBIBYTES, MAX_COPIES, MAX_DEPTH, MAX_DOCUMENTS, MAX_NODES, scalar};

/// A line and a column, counted from 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spot {
    pub line: u32,
    pub column: u32,
}

pub struct Item {
    pub spot: Spot,
    pub shape: Shape,
}

/// The items of a list, and the keys and values of a map, follow it up to `end`.
pub enum Shape {
    /// A scalar. Only one in plain style can stand for anything but a string.
    Scalar {
        text: Range<usize>,
        is_plain: bool,
    },
    List {
        end: usize,
    },
    Map {
        end: usize,
    },
    Alias {
        target: usize,
    },
}

pub enum Fault {
    /// A syntax error, for which the document that holds it is left out.
    Syntax(Mistake),
    /// A limit is passed, for which the whole file is left out.
    Limit(Mistake),
}

impl Fault {
    pub fn too_deep() -> Self {
        Self::Limit(format!("lists and maps nest deeper than the limit of {MAX_DEPTH}").into())
    }

    fn too_many() -> Self {
        let limit = format!("{MAX_DOCUMENTS} documents or {MAX_NODES} keys and values");
        Self::Limit(Mistake::advised(format!("the file is past the limit of {limit}"), "split it"))
    }
}

/// How much something would be with its aliases expanded.
#[derive(Clone, Copy, Default)]
struct Weight {
    nodes: usize,
    bytes: usize,
    levels: usize,
}

struct Open {
    position: usize,
    anchor: usize,
    weight: Weight,
}

#[derive(Default)]
pub struct Outline {
    pub items: Vec<Item>,
    /// The text of all scalars.
    pub text: String,
    /// The position of each whole document.
    pub roots: Vec<usize>,
    open: Vec<Open>,
    anchors: HashMap<usize, (usize, Weight)>,
    copied: Weight,
    documents: usize,
}

impl Outline {
    /// The positions of a list's items, or of a map's keys and values in turn.
    pub fn children(&self, position: usize) -> impl Iterator<Item = usize> {
        let end = self.end_of(position);
        let within = move |next: usize| (next < end).then_some(next);
        std::iter::successors(within(position + 1), move |child| within(self.end_of(*child)))
    }

    fn end_of(&self, position: usize) -> usize {
        match self.items[position].shape {
            Shape::List { end } | Shape::Map { end } => end,
            Shape::Scalar { .. } | Shape::Alias { .. } => position + 1,
        }
    }

    /// Gives up on the document under way. What it held still counts towards the limits.
    pub fn abandon_document(&mut self) -> Result<(), Fault> {
        self.open.clear();
        self.end_document()
    }

    fn end_document(&mut self) -> Result<(), Fault> {
        self.anchors = HashMap::new();
        self.documents += 1;
        if self.documents > MAX_DOCUMENTS { Err(Fault::too_many()) } else { Ok(()) }
    }

    pub fn take(&mut self, event: Event, spot: Spot) -> Result<(), Fault> {
        let position = self.items.len();
        match event {
            Event::DocumentEnd { .. } => return self.end_document(),
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let (value, is_plain) = match tag {
                    Some(tag) => tagged(value, &tag)?,
                    None => (value, matches!(style, ScalarStyle::Plain { .. })),
                };
                let start = self.text.len();
                self.text.push_str(&value);
                self.items.push(Item { spot, shape: Shape::Scalar { text: start..self.text.len(), is_plain } });
                self.close(position, anchor_id, Weight { nodes: 1, bytes: value.len(), levels: 0 });
            }
            Event::SequenceStart { anchor_id, tag, .. } => {
                self.start(Item { spot, shape: Shape::List { end: 0 } }, anchor_id, tag.as_deref())?;
            }
            Event::MappingStart { anchor_id, tag, .. } => {
                self.start(Item { spot, shape: Shape::Map { end: 0 } }, anchor_id, tag.as_deref())?;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let open = self.open.pop().expect("the parser ends only what it has started");
                if let Shape::List { end } | Shape::Map { end } = &mut self.items[open.position].shape {
                    *end = position;
                }
                self.close(open.position, open.anchor, open.weight);
            }
            Event::Alias { anchor_id, .. } => self.copy(anchor_id, spot)?,
            _ => {}
        }
        if self.items.len() + self.copied.nodes > MAX_NODES { Err(Fault::too_many()) } else { Ok(()) }
    }

    fn start(&mut self, item: Item, anchor: usize, tag: Option<&Tag>) -> Result<(), Fault> {
        if tag.is_some_and(|tag| !matches!(tag.core_suffix(), Some("map" | "seq"))) {
            return Err(unknown_tag());
        }
        self.open.push(Open { position: self.items.len(), anchor, weight: Weight { nodes: 1, bytes: 0, levels: 1 } });
        self.items.push(item);
        if self.open.len() > MAX_DEPTH { Err(Fault::too_deep()) } else { Ok(()) }
    }

    fn close(&mut self, position: usize, anchor: usize, own: Weight) {
        if anchor != 0 {
            self.anchors.insert(anchor, (position, own));
        }
        match self.open.last_mut() {
            Some(Open { weight, .. }) => {
                weight.nodes += own.nodes;
                weight.bytes += own.bytes;
                weight.levels = weight.levels.max(own.levels + 1);
            }
            None => self.roots.push(position),
        }
    }

    fn copy(&mut self, anchor: usize, spot: Spot) -> Result<(), Fault> {
        let Some(&(target, weight)) = self.anchors.get(&anchor) else {
            return Err(Fault::Syntax("this alias stands inside what it names".into()));
        };
        self.copied.nodes += weight.nodes;
        self.copied.bytes += weight.bytes;
        if self.copied.nodes > MAX_COPIES || self.copied.bytes > MAX_COPIED_MEBIBYTES << 20 {
            let limit = format!("{MAX_COPIES} keys and values, or {MAX_COPIED_MEBIBYTES} MiB of text");
            return Err(Fault::Limit(format!("aliases copy more than the limit of {limit}").into()));
        }
        if self.open.len() + weight.levels > MAX_DEPTH {
            return Err(Fault::too_deep());
        }
        self.items.push(Item { spot, shape: Shape::Alias { target } });
        self.close(self.items.len() - 1, 0, weight);
        Ok(())
    }
}

/// The text, and whether it is to be read as if it were unquoted.
fn tagged<'a>(text: Cow<'a, str>, tag: &Tag) -> Result<(Cow<'a, str>, bool), Fault> {
    let misfit = || Fault::Syntax("the value is not of the type that its tag names".into());
    let fits: fn(&serde_json::Value) -> bool = match tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref() {
        Some("str" | "timestamp") => return Ok((text, false)),
        None if tag.original() == "!" => return Ok((text, false)),
        Some("binary") => {
            let bytes = BASE64_STANDARD.decode(text.replace(char::is_whitespace, "")).map_err(|_| misfit())?;
            return Ok((String::from_utf8(bytes).map_err(|_| misfit())?.into(), false));
        }
        Some("int" | "float") => serde_json::Value::is_number,
        Some("bool") => serde_json::Value::is_boolean,
        Some("null") => serde_json::Value::is_null,
        _ => return Err(unknown_tag()),
    };
    if scalar::resolve(&text).as_ref().is_some_and(fits) { Ok((text, true)) } else { Err(misfit()) }
}

/// kubectl drops the tag, so that an unquoted password that starts with `!` silently becomes empty.
fn unknown_tag() -> Fault {
    Fault::Syntax(Mistake::advised("this tag is unknown", "quote text that starts with !"))
}
