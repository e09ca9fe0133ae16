//! The overlay's corrections to single fields.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

/// A name that may be limited to some api-versions: `name`, `name@first..`, `name@..last` or `name@first..last`.
#[derive(Clone, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
pub struct Key {
    pub name: String,
    first: String,
    last: String,
}

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (name, range) = text.rsplit_once('@').unwrap_or((&text, ".."));
        let (first, last) =
            range.split_once("..").ok_or_else(|| format!("{text} needs a range such as @2024-03-01.."))?;
        Ok(Self { name: name.to_owned(), first: first.to_owned(), last: last.to_owned() })
    }
}

impl Key {
    pub fn covers(&self, api_version: &str) -> bool {
        self.first.as_str() <= api_version && (self.last.is_empty() || api_version <= self.last.as_str())
    }

    fn matches(&self, path: &str) -> bool {
        self.name.strip_prefix('*').map_or(self.name == path, |end| path.ends_with(end))
    }
}

/// A correction to the field at one ARM path. `docs/catalog.md` explains each.
#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub enum Tweak {
    // What the value means.
    Plain,
    Reference,
    WellKnown,
    Secret,
    SecretMap,
    // A second field for the same path.
    FromConfig,
    FromSecret,
    KeepPlain,
    // Where the field appears.
    Writable,
    NotInSpec,
    NotInStatus,
    InStatus,
    ChildList,
    IdInSpec,
    IdInStatus,
    WholeInStatus,
    Nested,
    NestedInSpec,
    Flatten,
    Add(Added),
    // Its name.
    Name(String),
    StatusName(String),
    SentAs(String),
    // What it takes.
    Float,
    FloatInStatus,
    Type(String),
    Required,
    Optional,
    EmptyWhenUnset,
    Unchecked,
    Uri,
    Pattern(String),
    MultipleOf(u64),
    Enum(Vec<i64>),
    AlsoAllow(Vec<String>),
}

/// The shape of a field that the type files lack.
#[derive(Deserialize, PartialEq)]
#[serde(untagged)]
pub enum Added {
    Shape(String),
    List([Box<Added>; 1]),
    Object(BTreeMap<String, Added>),
}

/// The field entries of one kind. Notes which were looked up, so that a mistyped path can be reported.
pub struct Entries<'a> {
    entries: &'a BTreeMap<Key, Vec<Tweak>>,
    used: RefCell<BTreeSet<Key>>,
}

impl<'a> Entries<'a> {
    pub fn new(entries: &'a BTreeMap<Key, Vec<Tweak>>) -> Self {
        Self { entries, used: RefCell::default() }
    }

    pub fn at(&self, path: &str, api_version: &str) -> Tweaks<'a> {
        let found: Vec<_> =
            self.entries.iter().filter(|(key, _)| key.matches(path) && key.covers(api_version)).collect();
        self.used.borrow_mut().extend(found.iter().map(|(key, _)| Key::clone(key)));
        Tweaks(found.into_iter().flat_map(|(_, tweaks)| tweaks).collect())
    }

    /// The fields to add to the object at `path`.
    pub fn added(&self, path: &str, api_version: &str) -> Vec<(&'a str, &'a Added)> {
        let mut added = Vec::new();
        for (key, tweaks) in self.entries {
            let (parent, name) = key.name.rsplit_once('.').unwrap_or(("", &key.name));
            if parent == path && key.covers(api_version) {
                added.extend(tweaks.iter().filter_map(|tweak| match tweak {
                    Tweak::Add(shape) => Some((name, shape)),
                    _ => None,
                }));
            }
        }
        added
    }

    pub fn unused(&self) -> Vec<&'a str> {
        let used = self.used.borrow();
        self.entries.keys().filter(|key| !used.contains(key)).map(|key| key.name.as_str()).collect()
    }
}

/// All that applies to one field at one api-version.
#[derive(Default)]
pub struct Tweaks<'a>(Vec<&'a Tweak>);

impl<'a> Tweaks<'a> {
    pub fn has(&self, tweak: &Tweak) -> bool {
        self.0.contains(&tweak)
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a Tweak> {
        self.0.iter().copied()
    }
}
