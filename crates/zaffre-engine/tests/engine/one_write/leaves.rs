//! The plain values of bodies, by which writes are judged. It shares nothing with the comparison under test.

use serde_json::Value;
use zaffre_catalog::quirks::Pattern;
use zaffre_model::Step;

/// A plain value as text, with its path in lower case, in which `[]` stands for any item.
pub type Leaf = (String, String);

pub fn leaves(value: &Value) -> Vec<Leaf> {
    let below =
        |step: String, inner| leaves(inner).into_iter().map(move |(rest, text)| (format!("{step}{rest}"), text));
    match value {
        Value::Null => Vec::new(),
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, inner)| below(format!(".{}", key.to_lowercase()), inner)).collect()
        }
        Value::Array(items) => items.iter().flat_map(|item| below("[]".to_owned(), item)).collect(),
        plain => vec![(String::new(), plain.to_string())],
    }
}

/// Those of `all` that are left once each of `taken` has taken one equal leaf away.
pub fn without(all: &[Leaf], taken: &[Leaf]) -> Vec<Leaf> {
    let mut left = all.to_vec();
    for leaf in taken {
        left.iter().position(|own| own == leaf).map(|at| left.remove(at));
    }
    left
}

/// Whether a leaf lies at or below a path of the catalog.
pub fn lies_in((path, _): &Leaf, pattern: &Pattern) -> bool {
    let step =
        |step: &Step| if let Step::Key(key) = step { format!(".{}", key.to_lowercase()) } else { "[]".to_owned() };
    let start: String = pattern.0.0.iter().map(step).collect();
    path.strip_prefix(&start).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}
