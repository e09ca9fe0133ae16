//! What an object leaves on others when it goes and its resource stays: its right to the resource, or a note.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use zaffre_catalog::quirks;
use zaffre_model::names::record;
use zaffre_model::{ArmId, Memory, Origin, Policy, Problem};
use zaffre_object::released::{Child, Released};
use zaffre_object::{ApiError, if_found};
use zaffre_object::{Key, Record, World, memory};

use super::guarding::changed_meanwhile;
use super::metadata;
use super::tracked::{TRIES_ON_CONFLICT, Tracked};
use crate::store::Source;
use crate::{Controller, Place};

/// Patches another object's metadata with what `changes` makes of its present state. Gives it, unless it has gone.
pub(super) async fn amend(
    controller: &Controller,
    key: &Key,
    changes: impl Fn(&Record) -> Map<String, Value>,
) -> Result<Option<Arc<Record>>, ApiError> {
    let path = Place::of(key);
    let attempt = async || {
        let record = Record::new(key.kind, controller.host.get(&path).await?);
        let changes = changes(&record);
        if changes.is_empty() {
            return Ok(record);
        }
        Ok(Record::new(key.kind, controller.host.patch_metadata(&path, record.resource_version, changes.into()).await?))
    };
    for _ in 0..TRIES_ON_CONFLICT {
        match if_found(attempt().await) {
            Err(ApiError::Conflict) => {}
            other => return Ok(other?.map(Arc::new).inspect(|record| controller.store.put(record, Source::Write))),
        }
    }
    Err(ApiError::Conflict)
}

/// Gives `heir` the right to delete what zaffre has made, and the notes of what must then stay.
pub(super) async fn hand_over(tracked: &Tracked<'_>, id: &ArmId, heir: &Key) -> Result<(), Problem> {
    let (controller, own) = (tracked.controller, &tracked.controller.settings.pod_namespace);
    let latest = controller.store.get(&tracked.record.key).unwrap_or_else(|| tracked.latest());
    let (is_made, notes) = (latest.origin == Some(Origin::Made), Released::of(&latest.object()));
    let bequest = |heir: &Record| {
        let (object, mut annotations, mut changes) = (heir.object(), Map::new(), Map::new());
        if heir.has_left() || heir.other_operator(own).is_some() {
            return changes;
        }
        if is_made && !heir.has_made() {
            let memory = Memory { origin: Some(Origin::Made), ..memory::of(&object) };
            annotations.insert(record::INTENT.to_owned(), memory::annotation(&object, Some(id), &memory).into());
            annotations.insert(record::for_id(id).to_owned(), id.as_str().into());
            annotations.insert(record::OPERATOR_NAMESPACE.to_owned(), own.as_str().into());
            // It may still wait for something, and the resource must go with it all the same.
            if !heir.has_finalizer {
                changes.extend(metadata::with_finalizer(heir));
            }
        }
        if !notes.is_empty() {
            let mut released = Released::of(&object);
            released.inherit(&notes);
            annotations.insert(record::RELEASED_CHILDREN.to_owned(), released.annotation().into());
        }
        changes.extend((!annotations.is_empty()).then(|| ("annotations".to_owned(), annotations.into())));
        changes
    };
    let amended = amend(controller, heir, bequest)
        .await
        .map_err(|error| error.while_trying_to(&format!("hand over to {heir}")))?;
    amended.filter(|heir| !heir.has_left()).map(drop).ok_or_else(changed_meanwhile)
}

/// Notes a resource that stays in Azure on every object whose deletion would take it, before its own object goes.
pub(super) async fn note_on_ancestors(tracked: &Tracked<'_>, id: &ArmId) -> Result<(), Problem> {
    let Some(child) = Child::of(&tracked.record, id) else { return Ok(()) };
    let controller = tracked.controller;
    let mut ancestors = controller.store.world(|world| deleters(world, world.over(id)));
    ancestors.dedup();
    for ancestor in ancestors {
        // Children that go together would else all find the note missing, and all but one meet a conflict.
        let _turn = controller.noting.lock(&ancestor.to_string()).await;
        if controller.store.get(&ancestor).is_none_or(|known| Released::of(&known.object()).covers(id)) {
            continue;
        }
        let noted = amend(controller, &ancestor, |parent| {
            let mut released = Released::of(&parent.object());
            released.add(&child);
            let others = controller.store.world(|world| kept_under(world, &parent.key));
            released.add_ahead(others.iter().filter_map(|other| Child::of(other, other.held_id()?)));
            note(&released)
        });
        noted.await.map_err(|error| error.while_trying_to(&format!("note on {ancestor} that this resource stays")))?;
    }
    Ok(())
}

/// Notes on the objects of a resource's group what its deletion will leave there, so that the group needs no consent for it.
pub(super) async fn note_by_products(tracked: &Tracked<'_>, id: &ArmId, live: &Value) -> Result<(), Problem> {
    let (controller, left) = (tracked.controller, quirks::left_behind(&id.arm_type(), live));
    let is_made = tracked.record.origin == Some(Origin::Made) || !controller.is_remembered();
    let Some(group) = id.parent().filter(|_| !left.is_empty() && is_made) else { return Ok(()) };
    for holder in controller.store.world(|world| deleters(world, world.at(&group))) {
        let _turn = controller.noting.lock(&holder.to_string()).await;
        let noted = amend(controller, &holder, |holder| {
            let mut released = Released::of(&holder.object());
            released.add_by_products(&left);
            note(&released)
        });
        noted.await.map_err(|error| error.while_trying_to(&format!("note the resource's disks on {holder}")))?;
    }
    Ok(())
}

/// Those of the objects that may delete their resource one day.
fn deleters<'a>(world: &World, objects: impl Iterator<Item = &'a Arc<Record>>) -> Vec<Key> {
    let deletes = |other: &&Arc<Record>| other.has_finalizer && world.policy(other) != Some(Policy::Skip);
    objects.filter(deletes).map(|other| other.key.clone()).collect()
}

fn note(released: &Released) -> Map<String, Value> {
    Map::from_iter([("annotations".to_owned(), json!({ record::RELEASED_CHILDREN: released.annotation() }))])
}

/// The objects under this one that would leave their resources, were they deleted.
fn kept_under(world: &World, parent: &Key) -> Vec<Arc<Record>> {
    let under = world.id_of(parent).into_iter().flat_map(|id| world.under(id));
    let keeps = |other: &&Arc<Record>| {
        other.version.verbs.delete && world.policy(other).is_some_and(|policy| policy != Policy::Manage)
    };
    under.filter(keeps).cloned().collect()
}
