//! Changes of the rendered body that no read can show.
//!
//! Each entry of [`Fingerprint::fields`] is a path, in which `[]` stands for all items without a name, followed by:
//! - ` *N`, the number of values that it stands for, where that can be more than one;
//! - ` =DIGEST` of its values, if Azure never shows them;
//! - ` @DIGEST` of its value, if Azure may change that by itself;
//! - or ` ~DIGEST` of all the entries below it, in a body too large to list.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use zaffre_model::{Desired, Digest, Fingerprint, Step};

use super::body::Body;
use super::leaves::{Leaf, Leaves, canonical, mark_of, marks_in};
use super::patterns::{select, shows};
use super::{is_blank, path};

/// Stands among the unseen changes for any value that Azure never shows.
pub const WRITE_ONLY_FIELDS: &str = "(write-only fields)";
/// Stands for a change somewhere in a body of which only a digest was kept.
const WHOLE_BODY: &str = "(body)";

/// What to remember of the body.
pub fn fingerprint(desired: &Desired) -> Fingerprint {
    let body = Body::as_rendered(desired);
    let leaves = Leaves::of(&body, &desired.body);
    let hidden: Vec<_> = leaves.by_path.values().filter(|leaf| !leaf.hidden.is_empty()).map(Leaf::entry).collect();
    let (fields, depth) = leaves.entries();
    let (deep, deep_write_only) = leaves.deep_marks(depth);
    Fingerprint {
        digest: Digest::of(&canonical(&body.root(), &desired.body)),
        fields,
        write_only: (!hidden.is_empty()).then(|| Digest::of(&hidden.into())),
        deep,
        deep_write_only,
    }
}

/// What has changed from `old` to `desired`, whose fingerprint is `new`, and is no difference from `live`.
///
/// Those are the paths that are no longer set, that are now empty, or whose value was edited while Azure may change it;
/// and [`WRITE_ONLY_FIELDS`] if a value that Azure never shows is new or changed. A list item that is gone is named as a
/// whole. `live` is null for a resource that does not exist.
pub fn unseen_changes(old: &Fingerprint, new: &Fingerprint, desired: &Desired, live: &Value) -> BTreeSet<String> {
    let mut changes = BTreeSet::new();
    if old.digest == new.digest || old.fields == new.fields {
        return changes;
    }
    let body = Body::as_rendered(desired);
    let leaves = Leaves::of(&body, &desired.body);
    let sent_before = marks_in(&old.deep_write_only);
    let is_new_and_hidden = |leaf: &Leaf| !leaf.hidden.is_empty() && !sent_before.contains(leaf.hidden_mark().as_str());
    let mut unconfirmed: BTreeSet<_> =
        leaves.by_path.iter().filter(|(_, leaf)| is_new_and_hidden(leaf)).map(|(path, _)| path).collect();
    let (mut reduced, mut listed) = (Vec::new(), BTreeMap::new());
    for entry in &old.fields {
        let (steps, notes) = path::read(entry);
        let folded = path::folded(&steps);
        let note = |sign: char| notes.split(' ').find_map(|note| note.strip_prefix(sign));
        let leaf = leaves.by_path.get(&folded);
        let is_reduced = if let Some(summary) = note('~') {
            unconfirmed.retain(|path| !old.deep.is_empty() || !path.starts_with(&folded));
            old.deep.is_empty() && summary != leaves.summary(&folded).as_str()
        } else {
            if leaf.is_some_and(|leaf| note('=') == Some(leaf.digest().as_str())) {
                unconfirmed.remove(&folded);
            }
            let start = leaf.and_then(|leaf| leaf.start.as_ref());
            let is_set_back = note('@').zip(start).is_some_and(|(old, new)| old != new.as_str())
                && select(live, &steps).iter().any(|(_, shown)| Some(&Digest::of(shown)) != start);
            let count = note('*').and_then(|count| count.parse().ok()).unwrap_or(1);
            is_set_back || leaves.below(&folded).map(|(_, leaf)| leaf.count).sum::<usize>() < count
        };
        // Release 0.1.0 listed an empty `properties` like any value, and nothing in it is taken back with that.
        let is_frame = notes.is_empty() && folded.last() == Some(&Step::Key("properties".to_owned()));
        reduced.extend((is_reduced && !is_frame).then_some(steps));
        listed.insert(folded, note('~').is_some());
    }
    reduced.extend(reduced_deep_down(old, &leaves, &body, live));
    reduced.extend(emptied(old, &listed, &leaves, live));
    for steps in reduced {
        let folded = path::folded(&steps);
        let is_gone_item = |length: &usize| {
            matches!(folded[length - 1], Step::Named(_)) && leaves.below(&folded[..*length]).next().is_none()
        };
        let gone = &steps[..(1..=steps.len()).find(is_gone_item).unwrap_or(steps.len())];
        if !body.leaves_alone(gone) {
            changes.insert(if gone.is_empty() { WHOLE_BODY.to_owned() } else { path::write(gone) });
        }
    }
    changes.extend((!unconfirmed.is_empty()).then(|| WRITE_ONLY_FIELDS.to_owned()));
    changes
}

/// The paths that `old` set below its summaries, and that are no longer set.
///
/// Only their digests were kept, so they are looked for among those of `live`. An empty path stands for any others.
fn reduced_deep_down(old: &Fingerprint, leaves: &Leaves, body: &Body, live: &Value) -> Vec<Vec<Step>> {
    let (mut unexplained, mut reduced) = (marks_in(&old.deep), Vec::new());
    if unexplained.is_empty() {
        return reduced;
    }
    for (path, leaf) in &leaves.by_path {
        (1..=leaf.count).for_each(|count| _ = unexplained.remove(mark_of(path, count).as_str()));
    }
    for (path, leaf) in &Leaves::of(body, live).by_path {
        if (1..=leaf.count).any(|count| unexplained.remove(mark_of(path, count).as_str())) {
            reduced.push(leaf.steps.clone());
        }
    }
    reduced.extend((!unexplained.is_empty()).then(Vec::new));
    reduced
}

/// The paths of the empty blocks that are new in the spec, and in which Azure shows something.
///
/// `listed` has the paths of the old entries, each with whether it is a summary.
fn emptied(old: &Fingerprint, listed: &BTreeMap<Vec<Step>, bool>, leaves: &Leaves, live: &Value) -> Vec<Vec<Step>> {
    let deep = marks_in(&old.deep);
    let is_summed_up =
        |path: &[Step]| old.deep.is_empty() && (0..path.len()).any(|end| listed.get(&path[..end]) == Some(&true));
    let is_new = |path: &Vec<Step>, leaf: &Leaf| {
        !listed.contains_key(path) && !deep.contains(mark_of(path, leaf.count).as_str()) && !is_summed_up(path)
    };
    let is_block = |path: &[Step]| matches!(path.last(), Some(Step::Key(key)) if !super::is_arm_id(key));
    let holds_any =
        |leaf: &Leaf| select(live, &leaf.steps).iter().any(|(_, shown)| !shown.is_null() && !is_blank(shown));
    let empty = leaves.by_path.iter().filter(|(path, leaf)| leaf.is_empty && is_block(path) && is_new(path, leaf));
    empty.filter(|(_, leaf)| holds_any(leaf)).map(|(_, leaf)| leaf.steps.clone()).collect()
}

/// Whether Azure shows a value at the path of an [unseen change](unseen_changes).
pub fn is_shown(change: &str, live: &Value) -> bool {
    shows(live, &path::read(change).0)
}

/// Whether Azure shows, or could hide, what `old` set at the path of an [unseen change](unseen_changes).
pub fn may_be_in_azure(change: &str, old: &Fingerprint, live: &Value) -> bool {
    let steps = path::read(change).0;
    let is_plain = |notes: &str| !notes.contains(['=', '~']);
    let mut entries = old.fields.iter().map(|entry| path::read(entry)).filter(|(own, _)| own.starts_with(&steps));
    let is_readable =
        entries.next().is_some_and(|(_, notes)| is_plain(notes)) && entries.all(|(_, notes)| is_plain(notes));
    !is_readable || shows(live, &steps)
}
