//! What the objects that depend on one can see of it.

use serde_json::{Value, json};
use zaffre_capi::contract;
use zaffre_catalog::Kind;
use zaffre_model::names::record;
use zaffre_model::{ArmId, Purpose, Reason};

use crate::{Condition, Meta};

/// With these reasons the resource works, and only differs from the spec.
const USABLE_DESPITE: [Reason; 6] = [
    Reason::Drifted,
    Reason::DriftConflict,
    Reason::DuplicateResource,
    Reason::OwnedByAnotherInstallation,
    Reason::Frozen,
    Reason::ReadOnly,
];

/// The facts whose change wakes the objects that wait for this one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
pub struct Face {
    /// The id of its one resource.
    pub id: Option<ArmId>,
    /// The id is from its annotation, and not only from its status.
    pub(crate) is_id_stored: bool,
    /// The id under which what it owns lies, where that is not its own.
    pub child_scope: Option<ArmId>,
    /// Azure showed the resource when it was last read.
    pub exists: bool,
    /// Things can be placed under it.
    pub is_usable: bool,
    /// Kubernetes is deleting it.
    pub is_deleting: bool,
    /// Nothing holds the deletion up, so Azure may be at it.
    pub is_being_removed: bool,
    /// An operation of ours is running, and a timer is set to poll it.
    pub is_at_work: bool,
}

impl Face {
    /// An id that someone has altered counts as none, or the object would claim the resource of another.
    pub(super) fn of(kind: &Kind, object: &Value, is_id_altered: bool) -> Self {
        let (meta, status, ready) = (Meta::of(object), &object["status"], Condition::ready(object));
        let id_in = |name| meta.annotation(name).and_then(|id| id.parse::<ArmId>().ok());
        let (stored, exists) = (super::placement::stored_id(meta).filter(|_| !is_id_altered), status["id"].is_string());
        let is_at_work = status["zaffre"]["inFlight"]["operation"].is_object();
        let is_delete_running = is_at_work && status["zaffre"]["inFlight"]["purpose"] == json!(Purpose::Delete);
        let works = ready.is_true() || USABLE_DESPITE.iter().any(|reason| ready.shows(reason));
        Self {
            is_id_stored: stored.is_some(),
            id: stored.or_else(|| status["id"].as_str()?.parse().ok()),
            child_scope: id_in(record::CHILD_ID_OVERRIDE),
            exists,
            is_usable: if kind.is_cluster_api() { contract::is_provisioned(object) } else { exists && works },
            is_deleting: meta.is_deleting(),
            is_being_removed: meta.is_deleting() && (is_delete_running || ready.shows(&Reason::Deleting)),
            is_at_work,
        }
    }
}
