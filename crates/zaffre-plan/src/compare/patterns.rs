//! The catalog's paths, in which `[]` stands for every item of a list, applied to one body.

use serde_json::Value;
use zaffre_model::{FieldPath, Step};

use super::path::same_word;
use super::place::{fields_of, items_of, name_of};

/// The values that `pattern` leads to, each with its own path. A key that the body lacks leads to null.
pub(super) fn select<'a>(body: &'a Value, pattern: &[Step]) -> Vec<(Vec<Step>, &'a Value)> {
    pattern.iter().fold(vec![(Vec::new(), body)], |found, step| {
        let below = |(path, value): (Vec<Step>, &'a Value)| {
            let next: Vec<_> = match step {
                Step::Key(key) => {
                    let entry = fields_of(value).iter().find(|(own, _)| same_word(own, key));
                    vec![(step.clone(), entry.map_or(&Value::Null, |(_, inner)| inner))]
                }
                _ => (items_of(value).iter().enumerate())
                    .map(|(index, item)| {
                        (name_of(item).map_or(Step::Index(index), |name| Step::Named(name.into())), item)
                    })
                    .filter(|(own, _)| may_be_the_same(step, own))
                    .collect(),
            };
            next.into_iter().map(move |(step, value)| ([path.as_slice(), &[step]].concat(), value))
        };
        found.into_iter().flat_map(below).collect()
    })
}

/// Whether two steps can lead to one place. Only a name tells one item from another in two bodies.
fn may_be_the_same(one: &Step, other: &Step) -> bool {
    match (one, other) {
        (Step::Key(one), Step::Key(other)) | (Step::Named(one), Step::Named(other)) => same_word(one, other),
        (Step::Key(_), _) | (_, Step::Key(_)) => false,
        _ => true,
    }
}

/// Whether `path` can be the place that `pattern` names, or lie below it.
pub(super) fn lies_in(path: &[Step], pattern: &[Step]) -> bool {
    pattern.len() <= path.len() && pattern.iter().zip(path).all(|(one, other)| may_be_the_same(one, other))
}

/// `pattern`, narrowed to the items that `path` goes through as far as the two share their way.
pub(super) fn beside(path: &[Step], pattern: &FieldPath) -> Vec<Step> {
    let shared = pattern.0.iter().zip(path).take_while(|(one, other)| may_be_the_same(one, other)).count();
    [&path[..shared], &pattern.0[shared..]].concat()
}

/// Whether the body has a value at a path.
pub(super) fn shows(body: &Value, path: &[Step]) -> bool {
    select(body, path).iter().any(|(_, value)| !value.is_null())
}
