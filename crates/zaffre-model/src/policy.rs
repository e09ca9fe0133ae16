//! What zaffre may do to a resource.

use std::str::FromStr;
use std::time::Duration;

use crate::{Difference, FieldPath, Problem, Reason};

/// ASO's reconcile policy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// Create, update and delete.
    #[default]
    Manage,
    /// Only read.
    Skip,
    /// Create and update, but leave the resource when the object goes.
    DetachOnDelete,
}

impl FromStr for Policy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "manage" => Ok(Self::Manage),
            "skip" => Ok(Self::Skip),
            "detach-on-delete" => Ok(Self::DetachOnDelete),
            _ => Err("expected manage, skip or detach-on-delete".to_owned()),
        }
    }
}

/// Something outside the resource that forbids writes for now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hold {
    /// The reason to show while a write is pending.
    pub reason: Reason,
    /// What forbids the write, and how that ends.
    pub message: String,
}

/// What another object that writes the same resource leaves to this one, which then only reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lead {
    /// What Azure shows otherwise than it was sent, once the other has made it match this very body.
    pub leftovers: Option<Vec<Difference>>,
    /// What to show until Azure matches.
    pub pending: Problem,
}

/// Everything that governs one resource, apart from its body.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "the flags are independent")]
pub struct Rules {
    /// The verbs allowed.
    pub policy: Policy,
    /// Whether a change made outside is undone, or only reported.
    pub repairs_drift: bool,
    /// Whether a resource that zaffre did not create may be taken on.
    pub adopts: bool,
    /// The resource is known to hold its secret inputs already, so adopting it need not send them.
    pub is_imported: bool,
    /// This installation's id, which turns owner tags on.
    pub installation: Option<String>,
    /// The installation whose owner tag may be replaced.
    pub takes_over_from: Option<String>,
    /// What forbids writes for now.
    pub hold: Option<Hold>,
    /// Set if another object writes the resource.
    pub lead: Option<Box<Lead>>,
    /// The time between rechecks; none for never.
    pub sync_period: Option<Duration>,
    /// Fields that a write does not carry over from what Azure shows.
    pub omitted: Vec<FieldPath>,
    /// States that count as done, whatever the catalog says of them.
    pub ready_states: Vec<String>,
    /// zaffre made the resource's parent, and with it the settings that always come along.
    pub has_own_parent: bool,
}

impl Rules {
    /// Whether nothing is written to the resource, now or later.
    pub fn only_read(&self) -> bool {
        self.policy == Policy::Skip || self.lead.is_some()
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            policy: Policy::Manage,
            repairs_drift: true,
            adopts: true,
            is_imported: false,
            installation: None,
            takes_over_from: None,
            hold: None,
            lead: None,
            sync_period: Some(Duration::from_hours(1)),
            omitted: Vec::new(),
            ready_states: Vec::new(),
            has_own_parent: false,
        }
    }
}
