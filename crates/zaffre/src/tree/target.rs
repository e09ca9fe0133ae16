//! The objects that a command line asks about.

use anyhow::{bail, ensure};
use kube::api::ApiResource;
use zaffre_kube::Served;

use super::links::Key;

const CLOSE_ENOUGH: f64 = 0.7;

pub struct Target {
    /// As it was typed.
    kind: String,
    name: Option<String>,
    /// Several groups have a `Cluster` or a `Server`. The name mostly tells them apart, and else all are shown.
    meanings: Vec<ApiResource>,
}

impl Target {
    /// Takes `KIND`, `KIND/NAME`, or `KIND` and `NAME`.
    pub fn parse(first: &str, second: Option<&str>, served: &[Served]) -> anyhow::Result<Self> {
        let (kind, name) = first.split_once('/').map_or((first, second), |(kind, name)| (kind, Some(name)));
        let is_whole = !kind.is_empty() && name.is_none_or(|name| !name.is_empty() && !name.contains('/'));
        ensure!(is_whole && (second.is_none() || second == name && kind == first), "name one object, as KIND/NAME");

        let lower = kind.to_lowercase();
        let (word, group) = lower.split_once('.').unwrap_or((&lower, ""));
        let matching = served.iter().filter(|kind| words_for(kind).any(|known| known == word));
        let meanings: Vec<_> =
            matching.map(|kind| kind.resource.clone()).filter(|kind| means_group(group, &kind.group)).collect();
        if meanings.is_empty() {
            let likeness = |kind: &Served| {
                words_for(kind).map(|known| strsim::normalized_damerau_levenshtein(&known, word)).fold(0.0, f64::max)
            };
            let closest = served.iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other)));
            let advice = closest
                .filter(|kind| likeness(kind) >= CLOSE_ENOUGH)
                .map(|Served { resource, .. }| format!("; did you mean {}.{}?", resource.kind, resource.group));
            bail!("the cluster has no kind {kind:?} of zaffre or Cluster API{}", advice.unwrap_or_default());
        }
        Ok(Self { kind: kind.to_owned(), name: name.map(str::to_owned), meanings })
    }

    pub(super) fn matches(&self, key: &Key) -> bool {
        self.name.as_ref().is_none_or(|name| *name == key.name)
            && self.meanings.iter().any(|kind| kind.group == key.group && kind.kind == key.kind)
    }

    /// Whether it asks for one object, whose absence is then an error.
    pub fn is_named(&self) -> bool {
        self.name.is_some()
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.kind)?;
        self.name.iter().try_for_each(|name| write!(formatter, "/{name}"))
    }
}

fn words_for(kind: &Served) -> impl Iterator<Item = String> {
    [&kind.resource.kind, &kind.resource.plural].into_iter().chain(&kind.short_names).map(|word| word.to_lowercase())
}

/// As for kubectl, the start of a group will do, and a version may stand before it.
fn means_group(typed: &str, group: &str) -> bool {
    let is_version = |word: &str| word.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric));
    group.starts_with(typed)
        || typed.split_once('.').is_some_and(|(version, rest)| is_version(version) && rest == group)
}
