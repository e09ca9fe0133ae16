//! The objects of the directory, and the earlier states that a replica may still show.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Ask, Sort, not_found};
use crate::Refusal;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    pub tenant: String,
    pub sort: Sort,
    pub body: Value,
    /// The owners, the members and the federated credentials.
    pub lists: BTreeMap<String, Vec<Value>>,
}

impl Entry {
    pub fn id(&self) -> &str {
        crate::json::text(&self.body["id"])
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Directory {
    entries: BTreeMap<String, Entry>,
    /// What was deleted can be restored for 30 days, and keeps its `uniqueName` meanwhile.
    pub(super) deleted: Vec<Entry>,
    pub(super) made: u64,
    /// Each recent write with its time, the id of its object, and the object before it. The oldest comes first.
    #[serde(skip)]
    earlier: VecDeque<(Timestamp, String, Option<Entry>)>,
}

impl Directory {
    pub(super) fn forget_before(&mut self, time: Timestamp) {
        while self.earlier.pop_front_if(|(written, ..)| *written <= time).is_some() {}
    }

    fn as_of(&self, id: &str, time: Timestamp) -> Option<&Entry> {
        let first_later = self.earlier.iter().find(|(written, own, _)| *written > time && own == id);
        first_later.map_or_else(|| self.entries.get(id), |(.., before)| before.as_ref())
    }

    /// The objects of the request's sort and tenant at a time.
    pub(super) fn all<'a>(&'a self, ask: &'a Ask, time: Timestamp) -> impl Iterator<Item = &'a Entry> {
        let ids: BTreeSet<_> = self.entries.keys().chain(self.earlier.iter().map(|(_, id, _)| id)).collect();
        let found = ids.into_iter().filter_map(move |id| self.as_of(id, time));
        found.filter(|entry| entry.sort == ask.sort && entry.tenant == ask.call.caller.tenant)
    }

    /// The object as the request may see it. A write finds only what has been replicated, and changes what is there now.
    pub(super) fn seen(&self, ask: &Ask, id: &str) -> Result<&Entry, Refusal> {
        let seen =
            self.as_of(id, ask.as_of).filter(|entry| entry.sort == ask.sort && entry.tenant == ask.call.caller.tenant);
        seen.and_then(|seen| if ask.call.method.is_safe() { Some(seen) } else { self.entries.get(id) })
            .ok_or_else(|| not_found(id))
    }

    pub(super) fn current(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    pub(super) fn store(&mut self, id: &str, entry: Option<Entry>, now: Timestamp) {
        let before = match entry {
            Some(entry) => self.entries.insert(id.to_owned(), entry),
            None => self.entries.remove(id).inspect(|gone| self.deleted.push(gone.clone())),
        };
        self.earlier.push_back((now, id.to_owned(), before));
    }
}
