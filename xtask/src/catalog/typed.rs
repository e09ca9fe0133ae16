//! The list of typed kinds, which has one for every writable ARM type.
//!
//! Users store objects under these names and versions, so the list only grows.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, bail};

use super::arm_facts::Wanted;
use super::library::Library;
use super::naming;
use super::text::{self, Line};

/// A kind's name may have 63 characters together with `List`.
const LONGEST_KIND: usize = 59;

pub struct Row {
    pub arm_type: String,
    kind: String,
    plural: String,
    /// In the order in which they were added. Objects are stored at the first.
    pub api_versions: Vec<String>,
}

/// The rows by their type in lower case.
#[derive(Default)]
pub struct List(pub BTreeMap<String, Row>);

impl List {
    pub fn parse(text: &str) -> Result<Self> {
        let row = |line: &str| match &line.split_whitespace().map(str::to_owned).collect::<Vec<_>>()[..] {
            [arm_type, kind, plural, api_versions @ ..] => {
                let (kind, plural, api_versions) = (kind.clone(), plural.clone(), api_versions.to_vec());
                Ok((arm_type.to_lowercase(), Row { arm_type: arm_type.clone(), kind, plural, api_versions }))
            }
            _ => bail!("{line:?} is no row of the list of typed kinds"),
        };
        text.lines().filter(|line| line.starts_with(' ')).map(row).collect::<Result<_>>().map(Self)
    }

    /// Adds the library's new types, and the newest stable api-version of each type or else its newest preview.
    pub fn extend(&mut self, library: &Library) -> Result<()> {
        let writable = library.writable()?;
        let mut offered = BTreeMap::<_, Vec<_>>::new();
        for (arm_type, api_version) in writable.iter().filter_map(|name| name.split_once('@')) {
            offered.entry(arm_type.to_lowercase()).or_default().push((arm_type, api_version));
        }
        let mut taken: HashSet<_> = self.0.values().flat_map(|row| names(&row.arm_type, &row.kind)).collect();
        for (key, versions) in offered {
            let rank = |(_, version): &(&str, &str)| (!version.contains(char::is_alphabetic), version.to_lowercase());
            let Some((arm_type, api_version)) = versions.into_iter().max_by_key(rank) else { continue };
            if !self.0.contains_key(&key) {
                let is_free = |kind: &String| names(arm_type, kind).iter().all(|name| !taken.contains(name));
                let kind = candidates(arm_type).find(is_free).with_context(|| format!("{arm_type} has no name"))?;
                taken.extend(names(arm_type, &kind));
                let (arm_type, plural) = (arm_type.to_owned(), naming::plural(&kind));
                self.0.insert(key.clone(), Row { arm_type, kind, plural, api_versions: Vec::new() });
            }
            let lacks_it = |row: &&mut Row| !row.api_versions.iter().any(|known| known == api_version);
            if let Some(row) = self.0.get_mut(&key).filter(lacks_it) {
                row.api_versions.push(api_version.to_owned());
            }
        }
        Ok(())
    }

    pub fn wanted(&self) -> Result<Vec<Wanted>> {
        let of_row = |row: &Row| row.api_versions.iter().map(|version| format!("{}@{version}", row.arm_type)).collect();
        self.0.values().flat_map::<Vec<_>, _>(of_row).map(|name| name.parse()).collect()
    }

    pub fn text(&self) -> String {
        let mut providers = BTreeMap::<_, Vec<_>>::new();
        for Row { arm_type, kind, plural, api_versions } in self.0.values() {
            let words = [kind, plural].into_iter().chain(api_versions);
            let line = words.fold(Line::new(arm_type), |line, word| line.word(word));
            providers.entry(naming::provider(arm_type)).or_default().push(line);
        }
        let blocks = providers.into_iter().map(|(name, rows)| format!("\nprovider {name}\n{}", text::body(rows)));
        [text::HEADER.to_owned()].into_iter().chain(blocks).collect()
    }
}

/// The names that a kind takes up in its group. The API server lets no two kinds share any of them.
fn names(arm_type: &str, kind: &str) -> [(String, String); 3] {
    [kind.to_lowercase(), format!("{kind}List").to_lowercase(), naming::plural(kind)]
        .map(|name| (naming::provider(arm_type), name))
}

/// The type's segments in the singular, without as many of the first as make it too long. A number tells namesakes apart.
fn candidates(arm_type: &str) -> impl Iterator<Item = String> {
    let words: Vec<_> = arm_type.split('/').skip(1).map(naming::kind_word).collect();
    let fitting = (0..words.len()).map(|first| words[first..].concat()).find(|name| name.len() < LONGEST_KIND);
    let numbers = [String::new()].into_iter().chain((2..10).map(|number| number.to_string()));
    numbers.filter_map(move |number| Some(format!("{}{number}", fitting.as_ref()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_is_named_by_the_segments_of_its_type() {
        let cases = [
            ("namespaces/hybridConnections", "NamespaceHybridConnection"),
            ("caches/accessPolicies", "CacheAccessPolicy"),
            ("aliases/publicIPAddresses", "AliasPublicIPAddress"),
            ("redis/A", "RedisA"),
            (&format!("{}/leaves", "long".repeat(20)), "Leave"),
        ];
        for (types, expected) in cases {
            let found: Vec<_> = candidates(&format!("Example.Things/{types}")).take(2).collect();
            assert_eq!(found, [expected.to_owned(), format!("{expected}2")]);
        }
    }
}
