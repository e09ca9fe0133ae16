//! The choice of kinds to install and reconcile.

use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};

use crate::{KindName, arm_resource, kind_names, typed};

/// Globs on `<group>/<Kind>`, separated by `;` and matched without regard to case.
///
/// An example is `resources.azure.com/*;network.azure.com/Virtual*`. The empty pattern matches nothing.
/// `ArmResource` gets around per-kind RBAC, so a glob matches it only by spelling out its group or its kind.
/// It matches a typed kind only by spelling out its group, or the provider of its ARM type as in `Microsoft.Relay/*`.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    globs: Vec<GlobMatcher>,
}

/// A part of a [`Pattern`] is not a glob.
#[derive(Debug, thiserror::Error)]
#[error("{glob:?} is not a valid pattern: {reason}")]
pub struct PatternError {
    glob: String,
    reason: globset::ErrorKind,
}

impl FromStr for Pattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, PatternError> {
        let globs = text
            .split(';')
            .map(str::trim)
            .filter(|glob| !glob.is_empty())
            .map(|glob| {
                GlobBuilder::new(glob)
                    .case_insensitive(true)
                    .build()
                    .map(|built| built.compile_matcher())
                    .map_err(|error| PatternError { glob: glob.to_owned(), reason: error.kind().clone() })
            })
            .collect::<Result<_, _>>()?;
        Ok(Self { globs })
    }
}

impl Pattern {
    /// Whether there is no glob at all.
    pub fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }

    /// The catalog's kinds that match. Parses no group.
    pub fn kinds(&self) -> impl Iterator<Item = &'static KindName> {
        let mut kinds: Vec<_> = self.globs.iter().flat_map(selected_by).collect();
        kinds.sort_by_key(|name| (name.group, name.kind));
        kinds.dedup();
        kinds.into_iter()
    }

    /// The globs that match no kind of the catalog, which are likely mistakes.
    pub fn unmatched(&self) -> Vec<&str> {
        self.globs.iter().filter(|glob| selected_by(glob).next().is_none()).map(|glob| glob.glob().glob()).collect()
    }
}

fn selected_by(glob: &GlobMatcher) -> impl Iterator<Item = &'static KindName> {
    let text = glob.glob().glob().to_lowercase();
    let before_slash = text.split('/').next().unwrap_or_default();
    let group = if typed::is_group(before_slash) { before_slash.to_owned() } else { typed::group_of(before_slash) };
    let by_name = |name: &KindName| glob.is_match(format!("{}/{}", name.group, name.kind));
    let typed = typed::names_in(&group);
    let is_spelt =
        move |name: &KindName| [name.group, name.kind].iter().any(|word| text.contains(&word.to_lowercase()));
    (kind_names().iter())
        .filter(move |name| by_name(name) && (!arm_resource::is_named(name.group, name.kind) || is_spelt(name)))
        .chain(typed.filter(move |name| by_name(name) || glob.is_match(name.arm_type)))
}
