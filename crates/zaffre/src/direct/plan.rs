//! What would happen to each resource.

use jiff::Timestamp;
use serde::Serialize;
use zaffre_model::names::setting::DELETION_DELAY;
use zaffre_model::{ArmId, Problem};
use zaffre_plan::compare::Edit;

use crate::offline::{Findings, Resource};

#[derive(Default)]
pub struct Plan {
    /// In the order of the files, deletions last.
    pub(super) entries: Vec<Entry>,
    pub findings: Findings,
    /// Why it cannot be applied from these files, although the operator may have what they lack.
    pub obstacles: Vec<String>,
    /// Something is under way or missing, so that there is work even with no change.
    pub(super) is_unsettled: bool,
}

pub(super) struct Entry {
    pub resource: Resource,
    pub change: Change,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Action {
    Create,
    Update,
    Delete,
    /// Its object goes, and it stays.
    Keep,
    None,
}

pub(super) struct Change {
    pub action: Action,
    pub id: ArmId,
    pub edits: Vec<Edit>,
    /// The JSON Pointers of the values that the plan lacks.
    pub known_later: Vec<String>,
    /// The ids of other resources that a deletion takes with it.
    pub takes: Vec<String>,
    pub notes: Vec<String>,
    /// Why it can be deleted only with its parent.
    pub needs_parent: Option<Problem>,
    /// The end of a deletion's delay.
    pub not_before: Option<Timestamp>,
}

impl Change {
    pub fn new(action: Action, id: &ArmId) -> Self {
        let (edits, known_later, takes, notes, needs_parent, not_before) = Default::default();
        Self { action, id: id.clone(), edits, known_later, takes, notes, needs_parent, not_before }
    }

    pub fn noting(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Holds a deletion back until `end`.
    pub fn delay(&mut self, end: Timestamp) {
        self.not_before = Some(end);
        self.notes.push(format!("{DELETION_DELAY} holds it back until {end:.0}."));
    }

    pub fn is_write(&self) -> bool {
        !matches!(self.action, Action::Keep | Action::None)
    }
}

impl Plan {
    pub fn has_changes(&self) -> bool {
        self.entries.iter().any(|entry| entry.change.is_write())
    }

    /// The plan, with what was found before it was made.
    pub fn after(self, findings: Findings) -> Self {
        let mut plan = Self { findings, ..Self::default() };
        plan.append(self);
        plan
    }

    pub fn has_work(&self) -> bool {
        self.has_changes() || self.is_unsettled
    }

    pub(super) fn count(&self, action: Action) -> usize {
        self.entries.iter().filter(|entry| entry.change.action == action).count()
    }

    pub(super) fn changes_of<'a>(&'a self, resource: &'a Resource) -> impl Iterator<Item = &'a Change> {
        self.entries.iter().filter(|entry| entry.resource.position == resource.position).map(|entry| &entry.change)
    }

    /// The deletion of something in which the resource lies.
    pub(super) fn deletion_above(&self, id: &ArmId) -> Option<&Entry> {
        let is_above =
            |change: &Change| change.action == Action::Delete && change.id != *id && id.lies_under(&change.id);
        self.entries.iter().find(|entry| is_above(&entry.change))
    }

    pub(super) fn add(&mut self, resource: &Resource, changes: Vec<Change>) {
        self.entries.extend(changes.into_iter().map(|change| Entry { resource: resource.clone(), change }));
    }

    pub(super) fn append(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.findings.errors.extend(other.findings.errors);
        self.findings.warnings.extend(other.findings.warnings);
        self.obstacles.extend(other.obstacles);
        self.is_unsettled |= other.is_unsettled;
    }
}
