//! The resources of a cluster, a machine or a pool, as its object tells them.

use serde_json::Value;
use zaffre_capi::contract::Part;
use zaffre_model::ArmId;

use crate::{ANY_SUBSCRIPTION, memory};

/// Both lists are sorted.
#[derive(Debug)]
pub(crate) struct Parts {
    /// All that the object has or relies on. [`ANY_SUBSCRIPTION`] stands in for a subscription that it does not name.
    pub all: Box<[ArmId]>,
    /// What it has made or keeps up. Of the rest it remembers nothing, since it only borrows that.
    pub held: Box<[ArmId]>,
}

impl Parts {
    pub(super) fn of(part: Part, object: &Value) -> Self {
        let held: Box<[_]> = memory::signatures_of(object).unwrap_or_default().into_keys().collect();
        let mut all = zaffre_capi::footprint(part, object, ANY_SUBSCRIPTION);
        all.extend(held.iter().cloned());
        all.sort();
        all.dedup();
        Self { all: all.into(), held }
    }
}
