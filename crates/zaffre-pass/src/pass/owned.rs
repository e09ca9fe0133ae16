//! The objects whose specs name one as their owner, when that one goes.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Map, json};
use zaffre_model::names::setting::RECONCILE_POLICY;
use zaffre_model::{ArmId, Policy, Problem};
use zaffre_object::{Cascade, Key, Record, Tie, World};

use super::draft::Draft;
use super::guarding::REQUESTS_AT_ONCE;
use super::metadata;
use super::parting::amend;
use crate::Place;
use zaffre_object::if_found;

fn children(draft: &Draft<'_>, is_wanted: impl Fn(&World, &Record) -> bool) -> Vec<Arc<Record>> {
    draft
        .controller
        .store
        .world(|world| world.owned_by(&draft.record.key).filter(|child| is_wanted(world, child)).cloned().collect())
}

fn is_tied(draft: &Draft<'_>, child: &Record) -> bool {
    matches!(child.tie(), Tie::Reference(uid) if *uid == draft.record.uid)
}

/// Deletes those that go with the owner now, where Azure wants their resources gone before the owner's.
pub(super) async fn delete(draft: &Draft<'_>) -> Result<(), Problem> {
    delete_followers(draft, |_| true).await
}

/// Deletes those whose resources have gone with the owner's, and that Kubernetes will not collect.
pub(super) async fn delete_untied(draft: &Draft<'_>) -> Result<(), Problem> {
    delete_followers(draft, |child| !is_tied(draft, child)).await
}

async fn delete_followers(draft: &Draft<'_>, is_due: impl Fn(&Record) -> bool) -> Result<(), Problem> {
    // One that has no resource may have been applied for the owner's successor.
    let follows = |world: &World, child: &Record| world.follows_its_owner(child) && child.held_id().is_some();
    for child in children(draft, |world, child| !child.face.is_deleting && follows(world, child) && is_due(child)) {
        let deleted = if_found(draft.controller.host.delete(&Place::of(&child.key), &child.uid).await);
        deleted
            .map_err(|error| error.while_trying_to(&format!("delete {}, which goes with this object", child.key)))?;
    }
    Ok(())
}

/// Takes off their references to the owner, so that they and their resources outlast it.
///
/// One that is being deleted only because the owner is keeps its reference, by which it knows to leave its resource.
pub(super) async fn cut_loose(draft: &Draft<'_>) -> Result<(), Problem> {
    let tied = children(draft, |world, child| is_tied(draft, child) && world.cascade(child) == Cascade::Unrelated);
    let cut = |child: Arc<Record>| async move {
        // One that Kubernetes has reached meanwhile is in the same position.
        let is_swept = |now: &Record| now.face.is_deleting && !child.face.is_deleting && is_in_foreground(draft);
        let changes = |now: &Record| if is_swept(now) { Map::new() } else { metadata::untied(now, &draft.record.uid) };
        let amended = amend(draft.controller, &child.key, changes).await;
        amended.map(drop).map_err(|error| error.while_trying_to(&format!("keep {} from being collected", child.key)))
    };
    let cuts: Vec<_> = tied.into_iter().map(cut).collect();
    stream::iter(cuts).buffer_unordered(REQUESTS_AT_ONCE).try_collect().await
}

/// If the object is rescued, sets those below it that were deleted with it to leave their resources too.
pub(super) async fn rescue(draft: &Draft<'_>, id: &ArmId) -> Result<(), Problem> {
    let doomed: Vec<_> = draft.controller.store.world(|world| {
        let is_doomed = |other: &&Arc<Record>| {
            let deletes = world.policy(other) == Some(Policy::Manage);
            deletes
                && other.key.namespace == draft.record.key.namespace
                && other.part().is_none()
                && other.face.is_deleting
        };
        world
            .under(id)
            .filter(|_| world.is_rescued(&draft.record))
            .filter(is_doomed)
            .map(|other| other.key.clone())
            .collect()
    });
    let detach = |key: Key| async move {
        let changes =
            |_: &Record| Map::from_iter([("annotations".to_owned(), json!({ RECONCILE_POLICY: "detach-on-delete" }))]);
        let amended = amend(draft.controller, &key, changes).await;
        amended.map(drop).map_err(|error| error.while_trying_to(&format!("keep the resource of {key}")))
    };
    stream::iter(doomed.into_iter().map(detach).collect::<Vec<_>>())
        .buffer_unordered(REQUESTS_AT_ONCE)
        .try_collect()
        .await
}

fn is_in_foreground(draft: &Draft<'_>) -> bool {
    draft.latest().deletion.as_ref().is_some_and(|deletion| deletion.is_in_foreground)
}
