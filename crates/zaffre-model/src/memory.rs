//! What zaffre remembers of a resource, because no read can show it. These types are stored: only add to them.

use std::collections::BTreeSet;
use std::ops::Not;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Digest, Operation, Problem};

/// What is remembered of one resource.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// Stored before a write, where it survives a restore.
    pub intent: Option<Intent>,
    /// Stored after the fact, and may be lost at the cost of a read or a write.
    pub outcome: Outcome,
    /// How the object came by the resource; none until it has seen the resource or been handed it.
    pub origin: Option<Origin>,
}

impl Memory {
    /// Whether zaffre has created the resource, or has set out to, for this object or one before it.
    pub fn is_made(&self) -> bool {
        self.origin == Some(Origin::Made) || self.intent.as_ref().is_some_and(|intent| intent.created.is_some())
    }

    /// Whether the resource has been there, so that one 404 is more likely a stale read than the truth.
    pub fn is_known_to_exist(&self) -> bool {
        self.origin.is_some() || self.outcome.confirmed.is_some()
    }
}

/// How an object came by its resource. A later variant is the stronger right to delete it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Origin {
    /// It existed before, and the object has never been Ready on it.
    Found,
    /// It existed before, and the object has been Ready on it under a policy that writes.
    Adopted,
    /// zaffre created it, it bore this installation's owner tag, or the operator before zaffre managed it.
    Made,
}

/// A rendered body, reduced to what is needed to notice the changes that no read can show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fingerprint {
    /// Of the whole body but its ignored fields, with keyed digests in place of secret values.
    pub digest: Digest,
    /// The paths of the values that were set, our tags (`tags.KEY`) among them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub fields: BTreeSet<String>,
    /// Of the values that Azure never shows; none where the body has no such value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub write_only: Option<Digest>,
    /// Short digests, one after the other, of the paths that a large body's `fields` only sum up.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub deep: String,
    /// The same of the values at those paths that Azure never shows.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub deep_write_only: String,
}

/// What zaffre last set out to make true.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Intent {
    /// The body.
    #[serde(flatten)]
    pub fingerprint: Fingerprint,
    /// Changes that no read can show, and that no write is known to have carried yet.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unsent: BTreeSet<String>,
    /// When zaffre last set out to create the resource; none if it was adopted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created: Option<Timestamp>,
    /// What differed when the resource was taken over. Each stays, through any write, until either side changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inherited: Vec<Difference>,
    /// The resource has been replaced, so it may lie under its spare id, and its predecessor may be left.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub was_replaced: bool,
    /// Release 0.1.0 stored it, which took an empty list in a spec for none. What Azure has in one is then inherited.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_of_first_release: bool,
}

impl Intent {
    /// The intent for a resource that zaffre did not create, and to which nothing is left to send.
    pub fn new(fingerprint: Fingerprint) -> Self {
        Self {
            fingerprint,
            unsent: BTreeSet::new(),
            created: None,
            inherited: Vec::new(),
            was_replaced: false,
            is_of_first_release: false,
        }
    }
}

/// What came of the intent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Outcome {
    /// The digest that Azure was last known to match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmed: Option<Digest>,
    /// Equal to the intent's `created` once that create is known to have ended, well or badly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub create_answered: Option<Timestamp>,
    /// The write that is not yet read back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_flight: Option<InFlight>,
    /// The last write's failure, until a write succeeds or none is needed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// Differences that survive a successful write, and so are no drift.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leftovers: Vec<Difference>,
    /// Differences seen once after a write, which become leftovers when seen so again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suspects: Vec<Difference>,
    /// The repairs made since Azure was last found as we left it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repairs: Option<Repairs>,
    /// When a deletion of the resource was first held up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_since: Option<Timestamp>,
    /// Since when the resource has shown an operation that zaffre did not start or can no longer follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub busy_since: Option<Timestamp>,
    /// Since when a write has waited for an operation on the resource's parent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_busy_since: Option<Timestamp>,
    /// The create has failed, so the next write must repeat what counts only at creation.
    #[serde(skip_serializing_if = "Not::not")]
    pub has_create_failed: bool,
    /// The precondition that Azure has refused, although no read showed it to be wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused_precondition: Option<RefusedPrecondition>,
    /// The body for the successor of a resource that had to be deleted first, with all that others had set in that one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub successor: Option<serde_json::Value>,
}

/// A run of refusals of one and the same precondition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RefusedPrecondition {
    /// The ETag that was asked for, or `*` where the resource was to be absent.
    pub etag: String,
    /// How often in a row.
    pub count: u32,
}

/// One place where Azure does not show what would be sent.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Difference {
    /// The place, for people, such as `properties.rules[ssh].properties.priority`. It holds no value but item names.
    pub path: String,
    /// The digest of what would be sent, or of `null`.
    pub sent: Digest,
    /// The digest of what Azure shows, or of `null`.
    pub returned: Digest,
}

/// What a write is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// A PUT of something absent.
    Create,
    /// A PUT of something present.
    Update,
    /// A DELETE.
    Delete,
    /// A POST.
    Act,
}

/// A write that Azure has accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InFlight {
    /// What it is for.
    pub purpose: Purpose,
    /// The operation to poll; none once it has succeeded and only the read-back is missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<Operation>,
    /// When it was accepted or, once `operation` is none, when it ended.
    pub since: Timestamp,
    /// The digest of the body that a PUT carried, where Azure applies all of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    /// The differences that an update was sent to mend.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mends: Vec<Difference>,
    /// The fields that an update sent back as Azure had shown them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub carried: Vec<String>,
    /// Why the end of the operation is not known, if zaffre had to stop following it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost_because: Option<String>,
}

impl InFlight {
    /// A write of which only the purpose is remembered.
    pub fn new(purpose: Purpose, operation: Option<Operation>, since: Timestamp) -> Self {
        Self { purpose, operation, since, digest: None, mends: Vec::new(), carried: Vec::new(), lost_because: None }
    }
}

/// A write that Azure refused, or whose operation failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    /// What it was for.
    pub purpose: Purpose,
    /// What Azure said, without secret values.
    #[serde(flatten)]
    pub problem: Problem,
}

/// A run of repairs, by which a fight over fields is noticed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repairs {
    /// The paths that the last repair was for.
    pub paths: Vec<String>,
    /// How many repairs in a row touched one of the same paths.
    pub count: u32,
    /// When the last one was sent.
    pub last: Timestamp,
}
