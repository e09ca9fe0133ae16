//! What the objects of the files may do to which resources, for whoever checks rights.

use zaffre_catalog::Kind;
use zaffre_model::{ArmId, Policy};

use super::work::Work;

/// One resource, and what may be done to it besides reading.
pub struct Use {
    /// The kind of the object that stands for it.
    pub kind: &'static Kind,
    /// A name that only Azure can tell is a placeholder.
    pub id: ArmId,
    /// The resource may be created or updated.
    pub is_written: bool,
    /// The resource is deleted with its object.
    pub is_deleted: bool,
}

impl Work {
    /// Each resource of the files, with what may be done to it.
    pub fn uses(&self) -> Vec<Use> {
        let mut uses = Vec::new();
        for task in &self.tasks {
            let (kind, is_written) = (task.record.key.kind, !task.only_reads());
            let has_delete = task.preview().is_none() || task.record.version.verbs.delete;
            let is_deleted = has_delete && task.controls.rules.policy == Policy::Manage;
            uses.extend(task.ids().into_iter().map(|id| Use { kind, id, is_written, is_deleted }));
        }
        uses
    }
}
