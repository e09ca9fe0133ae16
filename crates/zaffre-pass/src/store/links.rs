//! Who depends on what, so that a waiting object is woken by the thing that it waits for.

use std::collections::{BTreeSet, HashMap, HashSet};

use zaffre_object::{Key, Named};

use crate::CoreKind;

/// Something that an object depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Link {
    /// Its owner, or an object that it refers to.
    Object(Key),
    /// An object whose every edit concerns it, even while it is healthy.
    Edits(Key),
    /// Its Cluster or its Machine.
    Core(CoreKind, Named),
    /// An input or an export.
    Secret(Named),
    /// An input or an export.
    ConfigMap(Named),
    /// A Secret that it signs in with, or would if it existed.
    Credential(Named),
    /// The object that writes its resource in its place.
    Writer(Key),
}

#[derive(Default)]
pub(super) struct Links {
    from: HashMap<Key, Vec<Link>>,
    to: HashMap<Link, BTreeSet<Key>>,
}

impl Links {
    pub fn add(&mut self, key: &Key, link: Link) {
        // The objects that depend on one thing share one copy of its name.
        let dependants = self.to.entry(link);
        let link = dependants.key().clone();
        if dependants.or_default().insert(key.clone()) {
            let links = self.from.entry(key.clone()).or_default();
            links.reserve_exact(1);
            links.push(link);
        }
    }

    /// Forgets an object's links, and returns them.
    pub fn clear(&mut self, key: &Key) -> Vec<Link> {
        let links = self.from.remove(key).unwrap_or_default();
        for link in &links {
            if self.to.get_mut(link).is_some_and(|keys| keys.remove(key) && keys.is_empty()) {
                self.to.remove(link);
            }
        }
        links
    }

    /// The object that writes the resource in place of this one.
    pub fn writer_of(&self, key: &Key) -> Option<&Key> {
        self.from.get(key)?.iter().find_map(|link| if let Link::Writer(writer) = link { Some(writer) } else { None })
    }

    pub fn dependants<'a>(&'a self, link: &Link) -> impl Iterator<Item = &'a Key> + use<'a> {
        self.to.get(link).into_iter().flatten()
    }

    /// Whether `to` can be reached from `from` through objects that `is_passable`.
    pub fn leads(&self, from: &Key, to: &Key, is_passable: impl Fn(&Key) -> bool) -> bool {
        let mut seen = HashSet::from([from]);
        let mut open = vec![from];
        while let Some(key) = open.pop() {
            if key == to {
                return true;
            }
            for link in self.from.get(key).into_iter().flatten() {
                if let Link::Object(next) = link
                    && is_passable(next)
                    && seen.insert(next)
                {
                    open.push(next);
                }
            }
        }
        false
    }
}
