//! A protected object shelters what lies in it from a deletion that was aimed at the whole.

use zaffre_model::names::setting::{DELETION_PROTECTION, RECONCILE_POLICY};
use zaffre_model::{ArmId, Pace, Problem, Reason};

use super::draft::Draft;
use crate::api::{if_found, path_of};
use crate::controls::Controls;

/// Fails while a protected ancestor is being deleted too.
///
/// A foreground deletion and that of a Namespace start with the children, and would leave the protected resource empty.
pub(super) async fn check(draft: &Draft<'_>, id: &ArmId) -> Result<(), Problem> {
    let (shared, namespace) = (draft.shared, &draft.record.key.namespace);
    if draft.record.annotations.get(DELETION_PROTECTION) == Some("false") {
        return Ok(());
    }
    let defaults = shared.store.namespace(namespace).unwrap_or_default();
    for ancestor in shared.store.ancestors(id).iter().filter(|ancestor| ancestor.key.namespace == *namespace) {
        if !Controls::resolve(&ancestor.annotations, &defaults, &shared.settings).is_ok_and(|own| own.is_protected) {
            continue;
        }
        // The ancestor's watch may be behind ours, and a Namespace marks its objects one kind at a time.
        for path in [path_of(&ancestor.key), format!("/api/v1/namespaces/{namespace}")] {
            let metadata = if_found(shared.api.metadata(path).await)
                .map_err(|error| error.while_trying_to(&format!("check whether {} is being deleted", ancestor.key)))?;
            if metadata.is_some_and(|metadata| metadata.deletion_timestamp.is_some()) {
                let message = format!(
                    "The resource lies in that of {}, which is protected and being deleted. To delete it all the same, \
                     annotate this object with {DELETION_PROTECTION}=false; to keep it, with \
                     {RECONCILE_POLICY}=detach-on-delete",
                    ancestor.key
                );
                return Err(Problem::warning(Reason::DeletionProtected, message, Pace::Fast));
            }
        }
    }
    Ok(())
}
