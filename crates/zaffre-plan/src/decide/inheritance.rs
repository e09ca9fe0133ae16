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
/// An upgrade from release 0.1.0 inherits what Azure has in the lists that the spec gives as empty.
pub fn inherited(desired: &Desired, live: &Value, intent: Option<&Intent>) -> Vec<Difference> {
    if let Some(intent) = intent.filter(|intent| intent.is_of_first_release && !desired.emptied.is_empty()) {
        let otherwise = compare::differences(&Desired { emptied: Vec::new(), ..desired.clone() }, live);
        let is_unedited = intent.fingerprint.digest == compare::fingerprint(desired).digest;
        return compare::differences(desired, live)
            .into_iter()
            .filter(|it| is_unedited && !otherwise.contains(it))
            .collect();
    }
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
        // The operator before zaffre cannot have been asked to keep a field empty.
        found.retain(|it| !is_owner_tag(&it.path) && !desired.emptied.contains(&compare::place_of(it)));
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
