//! What the topics share: parsing a file, and finding an ARM type in it.

use std::collections::HashMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use zaffre_model::{FieldPath, Step};

/// Parses a file that is compiled in.
pub(crate) fn parse<T: DeserializeOwned>(yaml: &str) -> T {
    const TESTED: &str = "the tests of each topic parse its file";
    // Going through a value saves a megabyte of code, since the YAML reader is compiled anew for each type that it fills.
    T::deserialize(&serde_saphyr::from_str::<serde_json::Value>(yaml).expect(TESTED)).expect(TESTED)
}

/// Entries by ARM type, in any case.
#[derive(Debug, Deserialize)]
#[serde(from = "HashMap<String, T>")]
pub(super) struct ByType<T>(HashMap<String, T>);

impl<T> From<HashMap<String, T>> for ByType<T> {
    fn from(entries: HashMap<String, T>) -> Self {
        Self(entries.into_iter().map(|(arm_type, entry)| (arm_type.to_ascii_lowercase(), entry)).collect())
    }
}

impl<T> ByType<T> {
    pub(super) fn get(&self, arm_type: &str) -> Option<&T> {
        self.0.get(&arm_type.to_ascii_lowercase())
    }

    #[cfg(test)]
    pub(super) fn iter(&self) -> impl Iterator<Item = (&String, &T)> {
        self.0.iter()
    }
}

/// Whether `word` is one of `words`, in any case.
pub(super) fn is_among(word: &str, words: &[String]) -> bool {
    words.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Parses a dotted path, in which `[]` stands for every item of a list.
pub(super) fn parse_path(text: &str) -> FieldPath {
    let steps = text.split('.').flat_map(|part| match part.strip_suffix("[]") {
        Some(key) => vec![Step::Key(key.to_owned()), Step::Each],
        None => vec![Step::Key(part.to_owned())],
    });
    FieldPath(steps.collect())
}

pub(super) fn path<'de, D: Deserializer<'de>>(deserializer: D) -> Result<FieldPath, D::Error> {
    String::deserialize(deserializer).map(|text| parse_path(&text))
}

/// A dotted path in a file.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(transparent)]
pub struct Pattern(#[serde(deserialize_with = "path")] pub FieldPath);

/// Whether any api-version of a type has a field at this path. A type that the catalog lacks has every field.
#[cfg(test)]
pub(super) fn is_defined(arm_type: &str, path: &FieldPath) -> bool {
    use crate::arm::{self, Shape};
    fn has(shape: Shape, steps: &[Step]) -> bool {
        match (shape, steps) {
            (_, []) | (Shape::Any, _) => true,
            (Shape::Array(item, _), [Step::Each, rest @ ..]) | (Shape::Map(item), [Step::Key(_), rest @ ..]) => {
                has(*item, rest)
            }
            (Shape::Object(object), [Step::Key(key), rest @ ..]) => {
                let own = object.property(key).map(|property| property.shape).or(object.additional);
                own.is_some_and(|own| has(own, rest))
                    || object.variants.iter().any(|case| has(Shape::Object(case.object), steps))
            }
            _ => false,
        }
    }
    let versions = arm::api_versions(arm_type);
    let mut definitions = versions.iter().filter_map(|version| arm::resource_type(arm_type, version));
    versions.is_empty() || definitions.any(|definition| has(Shape::Object(definition.body), &path.0))
}
