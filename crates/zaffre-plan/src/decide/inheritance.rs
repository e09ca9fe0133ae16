//! What a cluster's resource shows otherwise than the spec when zaffre takes it over. A take-over changes nothing.

use std::borrow::Cow;

use serde_json::Value;
use zaffre_catalog::quirks;
use zaffre_model::names::CLUSTER_TAG;
use zaffre_model::{Desired, Difference, Intent, tag};

use super::is_owner_tag;
use crate::compare;

/// The differences that stay as Azure has them, given the intent that is remembered of the resource.
///
/// At the first sight those are all that there are if the resource is taken over, and otherwise those from defaults.
pub fn inherited(desired: &Desired, live: &Value, intent: Option<&Intent>) -> Vec<Difference> {
    let may_have_any = intent.map_or_else(
        || (desired.is_taken_over || !desired.defaults.is_empty()) && tag(live, CLUSTER_TAG).is_none(),
        |intent| !intent.inherited.is_empty(),
    );
    if !may_have_any {
        return Vec::new();
    }
    let desired = desired.maintained();
    let mut found = compare::differences_with_defaults(&desired, live);
    if let Some(intent) = intent {
        found.retain(|difference| intent.inherited.contains(difference));
    } else if desired.is_taken_over && !quirks::has_failed(live) {
        found.retain(|difference| !is_owner_tag(&difference.path));
    } else {
        let enforced = compare::differences(&desired, live);
        found.retain(|difference| !enforced.contains(difference));
    }
    found
}

/// `desired`, with the places of the `inherited` differences left as Azure has them.
pub fn sparing<'a>(desired: &'a Desired, inherited: &[Difference]) -> Cow<'a, Desired> {
    let mut desired = Cow::Borrowed(desired);
    for difference in inherited {
        desired.to_mut().defaults.push(compare::place_of(difference));
    }
    desired
}
