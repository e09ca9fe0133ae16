//! The values that a body sets, by path, and the entries by which a fingerprint remembers them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use zaffre_catalog::quirks::FieldTrait;
use zaffre_model::{Digest, Step};

use super::body::{Body, Mark};
use super::path;
use super::place::Place;

/// The bytes of paths above which their deeper parts are replaced by digests.
const BUDGET: usize = 4 * 1024;
/// The bytes that our tags and children may take beyond that. It is more than Azure's own limits allow them.
const SHARED_BUDGET: usize = 96 * 1024;
/// The bytes of short digests above which the paths that entries sum up are not remembered one by one.
const DEEP_BUDGET: usize = 48 * 1024;
/// The hex digits of a short digest.
const SHORT: usize = 10;

/// The value without what is left alone, with keyed digests for secrets, and with sets in one order.
pub(super) fn canonical(place: &Place, value: &Value) -> Value {
    let secrets: Vec<_> = place.secrets().map(Digest::as_str).collect();
    match value {
        _ if place.is_left_alone => Value::Null,
        _ if !secrets.is_empty() => secrets.into(),
        Value::Object(fields) => (fields.iter())
            .map(|(key, value)| (key.clone(), canonical(&place.field(key, value), value)))
            .filter(|(_, value)| !value.is_null())
            .collect(),
        Value::Array(sent) => {
            let mut items: Vec<_> = place.items(sent).iter().zip(sent).map(|(at, item)| canonical(at, item)).collect();
            if !place.is_ordered(sent) {
                items.sort_by_cached_key(Value::to_string);
            }
            items.into()
        }
        plain => plain.clone(),
    }
}

/// The values that are set at one path.
pub(super) struct Leaf {
    pub steps: Vec<Step>,
    pub count: usize,
    /// Those that Azure never shows, unless they are left alone.
    pub hidden: Vec<Value>,
    /// The digest of a value that Azure may change by itself, so that only this tells an edit of it.
    pub start: Option<Digest>,
    /// The value is an empty block.
    pub is_empty: bool,
}

impl Leaf {
    /// The short digest of its hidden values.
    pub fn hidden_mark(&self) -> String {
        short(&json!([path::write(&path::folded(&self.steps)), self.digest()]))
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&self.hidden.as_slice().into())
    }

    pub fn entry(&self) -> String {
        let count = if self.count == 1 && !self.steps.contains(&Step::Each) {
            String::new()
        } else {
            format!(" *{}", self.count)
        };
        let digest = if self.hidden.is_empty() { String::new() } else { format!(" ={}", self.digest().as_str()) };
        let start = self.start.as_ref().map(|start| format!(" @{}", start.as_str())).unwrap_or_default();
        format!("{}{count}{digest}{start}", path::write(&self.steps))
    }
}

#[derive(Default)]
pub(super) struct Leaves {
    /// By path in lower case.
    pub by_path: BTreeMap<Vec<Step>, Leaf>,
    /// Our tags and children, which a write can tell from foreign ones only by name.
    shared: Vec<Vec<Step>>,
}

impl Leaves {
    pub fn of(body: &Body, value: &Value) -> Self {
        let mut leaves = Self::default();
        leaves.collect(&body.root(), value);
        leaves
    }

    fn collect(&mut self, place: &Place, value: &Value) {
        match value {
            Value::Null => {}
            _ if place.is_bookkeeping() => {}
            _ if place.is_secret() => self.add(place, value),
            Value::Object(fields) if fields.is_empty() && says_nothing_if_empty(place) => {}
            Value::Object(fields) if !fields.is_empty() => {
                let is_implied = |key: &str| match key {
                    "name" => place.name().is_some() && !place.is_hidden,
                    _ => key == "location" && place.is_root(),
                };
                for (key, value) in fields.iter().filter(|(key, _)| !is_implied(key)) {
                    let field = place.field(key, value);
                    self.shared.extend((place.has(FieldTrait::Tags) && !value.is_null()).then(|| field.steps()));
                    self.collect(&field, value);
                }
                if place.name().is_some() && self.below(&path::folded(&place.lasting_steps())).next().is_none() {
                    self.add(place, value);
                }
            }
            Value::Array(items) => {
                let places = place.items(items);
                for (item_place, item) in places.iter().zip(items) {
                    let is_child = place.holds_children() && item_place.name().is_some();
                    self.shared.extend(is_child.then(|| item_place.steps()));
                    self.collect(item_place, item);
                }
            }
            _ => self.add(place, value),
        }
    }

    fn add(&mut self, place: &Place, value: &Value) {
        let steps = place.lasting_steps();
        let (folded, is_empty) = (path::folded(&steps), value.as_object().is_some_and(serde_json::Map::is_empty));
        let start = (place.is_marked(Mark::CanBeSetBack) && !place.is_left_alone && !place.is_hidden)
            .then(|| Digest::of(value));
        let leaf = self.by_path.entry(folded).or_insert(Leaf { steps, count: 0, hidden: Vec::new(), start, is_empty });
        leaf.count += 1;
        if place.is_hidden && !place.is_left_alone && !place.is_create_only {
            leaf.hidden.push(json!([place.key(), canonical(place, value)]));
        }
    }

    /// The leaves at and below a path in lower case.
    pub fn below(&self, path: &[Step]) -> impl Iterator<Item = (&Vec<Step>, &Leaf)> {
        self.by_path.range(path.to_vec()..).take_while(|(own, _)| own.starts_with(path))
    }

    pub fn summary(&self, path: &[Step]) -> Digest {
        Digest::of(&self.below(path).map(|(_, leaf)| leaf.entry()).collect())
    }

    /// The short digests of the leaves below `depth`: those of their paths, and those of their hidden values.
    pub fn deep_marks(&self, depth: usize) -> (String, String) {
        let deep = || self.by_path.iter().filter(|(path, _)| path.len() > depth);
        if deep().count() * SHORT > DEEP_BUDGET {
            return Default::default();
        }
        let hidden = deep().filter(|(_, leaf)| !leaf.hidden.is_empty()).map(|(_, leaf)| leaf.hidden_mark());
        (deep().map(|(path, leaf)| mark_of(path, leaf.count)).collect(), hidden.collect())
    }

    /// The entries, and the depth below which they only sum the leaves up.
    pub fn entries(&self) -> (BTreeSet<String>, usize) {
        let size = |entries: &BTreeSet<String>| entries.iter().map(String::len).sum::<usize>();
        let deepest = self.by_path.keys().map(Vec::len).max().unwrap_or(0);
        let mut cuts = (0..=deepest).rev().map(|depth| (depth, self.entries_down_to(depth)));
        let (depth, mut entries) = cuts.find(|(_, entries)| size(entries) <= BUDGET).unwrap_or_default();
        let shared = self.shared.iter().filter(|steps| steps.len() > depth).map(|steps| path::write(steps)).collect();
        if size(&shared) <= SHARED_BUDGET {
            entries.extend(shared);
        }
        let starts = self.by_path.values().filter(|leaf| leaf.start.is_some() && leaf.steps.len() > depth);
        entries.extend(starts.map(Leaf::entry));
        (entries, depth)
    }

    fn entries_down_to(&self, depth: usize) -> BTreeSet<String> {
        let mut summarised = BTreeSet::new();
        let entry = |(folded, leaf): (&Vec<Step>, &Leaf)| match folded.get(..depth) {
            Some(prefix) if folded.len() > depth => (summarised.insert(prefix.to_vec()))
                .then(|| format!("{} ~{}", path::write(&leaf.steps[..depth]), self.summary(prefix).as_str())),
            _ => Some(leaf.entry()),
        };
        self.by_path.iter().filter_map(entry).collect()
    }
}

/// An empty block clears what Azure has there, unless it is one of these.
fn says_nothing_if_empty(place: &Place) -> bool {
    let is_frame = place.is_root() || place.key() == "properties";
    is_frame || place.has(FieldTrait::Tags) || place.is_blank_by_chance() || place.is_marked(Mark::Emptied)
}

fn short(value: &Value) -> String {
    Digest::of(value).as_str()[..SHORT].to_owned()
}

/// The short digest that says that `count` values are set at a path in lower case.
pub(super) fn mark_of(path: &[Step], count: usize) -> String {
    short(&json!([path::write(path), count]))
}

/// The short digests in a text that holds them one after the other.
pub(super) fn marks_in(text: &str) -> BTreeSet<&str> {
    (0..text.len()).step_by(SHORT).filter_map(|start| text.get(start..start + SHORT)).collect()
}
