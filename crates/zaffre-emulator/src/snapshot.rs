//! What of a [`Cloud`] outlasts a restart.
//!
//! The serde forms of [`Store`], [`Operations`] and [`Entra`] are the state file's format, which every later release
//! must open: a new field needs `#[serde(default)]`, and a renamed one keeps its stored name. A new field also raises
//! the format's version, so that an earlier release calls the file newer, and not damaged.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::Cloud;
use crate::entra::Entra;
use crate::graph::Directory;
use crate::operations::Operations;
use crate::store::Store;
use crate::upgrade::upgrade;

/// Settings, faults, rate limits and logs belong to one run, and are left out.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Snapshot<'a> {
    store: Cow<'a, Store>,
    operations: Operations,
    entra: Entra,
    /// Version 1 lacks it.
    #[serde(default)]
    directory: Cow<'a, Directory>,
}

/// Differs once a client could see a change that no write made: an operation's progress, or a new token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Progress {
    ticks: u64,
    running: usize,
    tokens: u64,
}

impl Cloud {
    pub(crate) fn snapshot(&self) -> Snapshot<'_> {
        Snapshot {
            store: Cow::Borrowed(&self.store),
            operations: self.operations.recent(),
            entra: self.entra.lasting(self.now),
            directory: Cow::Borrowed(&self.directory),
        }
    }

    pub(crate) fn restore(&mut self, snapshot: Snapshot<'_>) {
        self.store = snapshot.store.into_owned();
        upgrade(&mut self.store);
        self.operations = snapshot.operations;
        self.entra = snapshot.entra;
        self.directory = snapshot.directory.into_owned();
    }

    pub(crate) fn progress(&self) -> Progress {
        Progress { ticks: self.store.ticks(), running: self.operations.running().count(), tokens: self.entra.issued() }
    }
}
