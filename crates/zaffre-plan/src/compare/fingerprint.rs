//! Changes of the rendered body that no read can show.
//!
//! Each entry of [`Fingerprint::fields`] is a path, in which `[]` stands for all items without a name, followed by:
//! - ` *N`, the number of values that it stands for, where that can be more than one;
//! - ` =DIGEST` of its values, if Azure never shows them;
//! - or ` ~DIGEST` of all the entries below it, in a body too large to list.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use zaffre_catalog::quirks::FieldTrait;
use zaffre_model::{Desired, Digest, Fingerprint, Step};

use super::path;
use super::place::{Body, Place, fields_of, items_of};

/// Stands among the unseen changes for any value that Azure never shows.
pub const WRITE_ONLY_FIELDS: &str = "(write-only fields)";
/// Stands for a change somewhere in a body of which only a digest was kept.
const WHOLE_BODY: &str = "(body)";

/// The bytes of paths above which their deeper parts are replaced by digests.
const BUDGET: usize = 4 * 1024;
/// The bytes that our tags and children may take beyond that. It is more than Azure's own limits allow them.
const SHARED_BUDGET: usize = 96 * 1024;

/// What to remember of the body.
pub fn fingerprint(desired: &Desired) -> Fingerprint {
    let body = Body::as_rendered(desired);
    let leaves = Leaves::of(&body, desired);
    let hidden: Vec<_> = leaves.by_path.values().filter(|leaf| !leaf.hidden.is_empty()).map(Leaf::entry).collect();
    Fingerprint {
        digest: Digest::of(&canonical(&body.root(), &desired.body)),
        fields: leaves.entries(),
        write_only: (!hidden.is_empty()).then(|| Digest::of(&hidden.into())),
    }
}

/// The paths that `old` set and `desired`, whose fingerprint is `new`, does not; and [`WRITE_ONLY_FIELDS`] if a value
/// that Azure never shows is new or changed. A list item that is gone is named as a whole.
pub fn unseen_changes(old: &Fingerprint, new: &Fingerprint, desired: &Desired) -> BTreeSet<String> {
    let mut changes = BTreeSet::new();
    if old.fields == new.fields {
        return changes;
    }
    let body = Body::as_rendered(desired);
    let leaves = Leaves::of(&body, desired);
    let mut unconfirmed: BTreeSet<_> =
        leaves.by_path.iter().filter(|(_, leaf)| !leaf.hidden.is_empty()).map(|(path, _)| path).collect();
    for entry in &old.fields {
        let (steps, notes) = path::read(entry);
        let folded = path::folded(&steps);
        let note = |sign: char| notes.split(' ').find_map(|note| note.strip_prefix(sign));
        let leaf = leaves.by_path.get(&folded);
        let is_reduced = if let Some(summary) = note('~') {
            for (path, _) in leaves.below(&folded) {
                unconfirmed.remove(path);
            }
            summary != leaves.summary(&folded).as_str()
        } else {
            if leaf.is_some_and(|leaf| note('=') == Some(leaf.digest().as_str())) {
                unconfirmed.remove(&folded);
            }
            let count = note('*').and_then(|count| count.parse().ok()).unwrap_or(1);
            leaves.below(&folded).map(|(_, leaf)| leaf.count).sum::<usize>() < count
        };
        let is_gone_item = |length: &usize| {
            matches!(folded[length - 1], Step::Named(_)) && leaves.below(&folded[..*length]).next().is_none()
        };
        let gone = &steps[..(1..=steps.len()).find(is_gone_item).unwrap_or(steps.len())];
        if is_reduced && !body.leaves_alone(gone) {
            changes.insert(if gone.is_empty() { WHOLE_BODY.to_owned() } else { path::write(gone) });
        }
    }
    if !unconfirmed.is_empty() {
        changes.insert(WRITE_ONLY_FIELDS.to_owned());
    }
    changes
}

/// Whether Azure shows, or could hide, what `old` set at the path of an [unseen change](unseen_changes).
pub fn may_be_in_azure(change: &str, old: &Fingerprint, live: &Value) -> bool {
    fn shows(value: &Value, steps: &[Step]) -> bool {
        match steps {
            [] => !value.is_null(),
            [Step::Key(key), rest @ ..] => {
                fields_of(value).iter().any(|(own, value)| path::same_word(own, key) && shows(value, rest))
            }
            [Step::Named(name), rest @ ..] => (items_of(value).iter())
                .any(|item| item["name"].as_str().is_none_or(|own| path::same_word(own, name)) && shows(item, rest)),
            [_, rest @ ..] => items_of(value).iter().any(|item| shows(item, rest)),
        }
    }
    let steps = path::read(change).0;
    let is_plain = |notes: &str| !notes.contains(['=', '~']);
    let mut entries = old.fields.iter().map(|entry| path::read(entry)).filter(|(own, _)| own.starts_with(&steps));
    let is_readable =
        entries.next().is_some_and(|(_, notes)| is_plain(notes)) && entries.all(|(_, notes)| is_plain(notes));
    !is_readable || shows(live, &steps)
}

/// The value without what is left alone, with keyed digests for secrets, and with sets in one order.
fn canonical(place: &Place, value: &Value) -> Value {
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
struct Leaf {
    steps: Vec<Step>,
    count: usize,
    /// Those that Azure never shows, unless they are left alone.
    hidden: Vec<Value>,
}

impl Leaf {
    fn digest(&self) -> Digest {
        Digest::of(&self.hidden.as_slice().into())
    }

    fn entry(&self) -> String {
        let count = if self.count == 1 && !self.steps.contains(&Step::Each) {
            String::new()
        } else {
            format!(" *{}", self.count)
        };
        let digest = if self.hidden.is_empty() { String::new() } else { format!(" ={}", self.digest().as_str()) };
        format!("{}{count}{digest}", path::write(&self.steps))
    }
}

#[derive(Default)]
struct Leaves {
    /// By path in lower case.
    by_path: BTreeMap<Vec<Step>, Leaf>,
    /// Our tags and children, which a write can tell from foreign ones only by name.
    shared: Vec<Vec<Step>>,
}

impl Leaves {
    fn of(body: &Body, desired: &Desired) -> Self {
        let mut leaves = Self::default();
        leaves.collect(&body.root(), &desired.body);
        leaves
    }

    fn collect(&mut self, place: &Place, value: &Value) {
        match value {
            Value::Null => {}
            _ if place.is_bookkeeping() => {}
            _ if place.is_secret() => self.add(place, value),
            Value::Object(fields) if fields.is_empty() && (place.is_map() || place.is_root()) => {}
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
                if place.name().is_some() && self.below(&path::folded(&steps_of(place))).next().is_none() {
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
        let steps = steps_of(place);
        let leaf = self.by_path.entry(path::folded(&steps)).or_insert(Leaf { steps, count: 0, hidden: Vec::new() });
        leaf.count += 1;
        if place.is_hidden && !place.is_left_alone {
            leaf.hidden.push(json!([place.key(), canonical(place, value)]));
        }
    }

    /// The leaves at and below a path in lower case.
    fn below(&self, path: &[Step]) -> impl Iterator<Item = (&Vec<Step>, &Leaf)> {
        self.by_path.range(path.to_vec()..).take_while(|(own, _)| own.starts_with(path))
    }

    fn summary(&self, path: &[Step]) -> Digest {
        Digest::of(&self.below(path).map(|(_, leaf)| leaf.entry()).collect())
    }

    fn entries(&self) -> BTreeSet<String> {
        let size = |entries: &BTreeSet<String>| entries.iter().map(String::len).sum::<usize>();
        let deepest = self.by_path.keys().map(Vec::len).max().unwrap_or(0);
        let mut cuts = (0..=deepest).rev().map(|depth| (depth, self.entries_down_to(depth)));
        let (depth, mut entries) = cuts.find(|(_, entries)| size(entries) <= BUDGET).unwrap_or_default();
        let shared = self.shared.iter().filter(|steps| steps.len() > depth).map(|steps| path::write(steps)).collect();
        if size(&shared) <= SHARED_BUDGET {
            entries.extend(shared);
        }
        entries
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

/// The way to a place, without the positions of items, which change when a set is reordered.
fn steps_of(place: &Place) -> Vec<Step> {
    place.steps().into_iter().map(|step| if matches!(step, Step::Index(_)) { Step::Each } else { step }).collect()
}
