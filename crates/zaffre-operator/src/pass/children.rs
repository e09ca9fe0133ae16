//! Children that a parent's deletion must not take with it: protected, detached and skipped ones.

use std::collections::HashMap;

use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use zaffre_arm::Session;
use zaffre_capi::contract::Part;
use zaffre_engine::Setback;
use zaffre_model::names::{record, setting};
use zaffre_model::{Answer, ArmId, Pace, Policy, Problem, Query, QueryKind, Reason};
use zaffre_plan::Subject;
use zaffre_plan::decide::list_paths;

use super::access::{Read, namespace_annotations};
use super::cluster_api::intents_of;
use super::reading;
use super::tracked::{TRIES_ON_CONFLICT, Tracked};
use crate::api::{ApiError, if_found, path_of};
use crate::controls::Controls;
use crate::key::Key;
use crate::operate::Shared;
use crate::store::{Record, annotation};
use crate::watch::annotations_of;

/// Keeps the annotation well within Kubernetes' 256 KiB.
const MOST_NOTED: usize = 200;
const READ_AT_ONCE: usize = 8;

/// A resource, with what it takes to ask Azure whether it exists.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Child {
    id: ArmId,
    api_version: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    head_only: bool,
}

impl Child {
    pub fn new(id: ArmId, subject: &Subject) -> Self {
        Self { id, api_version: subject.api_version().to_owned(), head_only: !subject.has_get() }
    }

    pub fn at(id: ArmId, api_version: &str) -> Self {
        Self { id, api_version: api_version.to_owned(), head_only: false }
    }

    pub fn id(&self) -> &ArmId {
        &self.id
    }

    pub fn query(&self) -> Query {
        Query::new(if self.head_only { QueryKind::Head } else { QueryKind::Get }, self.id.url_path(), &self.api_version)
    }
}

/// Finds which of some resources exist.
pub(super) struct Probe(pub Vec<Child>);

impl Probe {
    /// Those that exist.
    pub async fn ask(self, tracked: &Tracked<'_>, session: &Session) -> Result<Vec<ArmId>, Setback> {
        let answers = reading::ask(tracked, session, self.0.iter().map(Child::query).collect()).await?;
        let existing = self.0.into_iter().zip(answers).filter(|(_, answer)| *answer != Answer::NotFound);
        Ok(existing.map(|(child, _)| child.id).collect())
    }
}

/// A setback of the probe that comes before a DELETE.
pub(super) fn while_checking(mut setback: Setback) -> Setback {
    if setback.problem.reason == Reason::Reconciling {
        setback.problem.reason = Reason::Deleting;
    }
    setback.problem.message.insert_str(0, "Checking for children that must stay: ");
    setback
}

/// The content of the annotation in which a parent remembers children whose objects have gone.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Released {
    children: Vec<Child>,
    /// There were more than are listed, or the list was damaged.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    more: bool,
}

impl Released {
    fn of(parent: &Value) -> Self {
        let Some(text) = annotation(parent, record::RELEASED_CHILDREN) else { return Self::default() };
        serde_json::from_str(text).unwrap_or(Self { children: Vec::new(), more: true })
    }

    /// Returns whether that is news.
    fn add(&mut self, child: &Child) -> bool {
        if self.children.iter().any(|noted| noted.id == child.id) {
            return false;
        }
        if self.children.len() >= MOST_NOTED {
            return !std::mem::replace(&mut self.more, true);
        }
        self.children.push(child.clone());
        true
    }
}

/// Notes a resource that stays in Azure on every object whose deletion would take it, before its own object goes.
pub(super) async fn note_on_ancestors(shared: &Shared, child: &Child) -> Result<(), Problem> {
    let clusters = shared.store.members(Part::Cluster, |record, _| record.has_intent).into_iter().filter(|cluster| {
        intents_of(&cluster.object()).is_some_and(|intents| intents.keys().any(|id| child.id.lies_under(id)))
    });
    let clusters: Vec<_> = clusters.map(|cluster| cluster.key.clone()).collect();
    for ancestor in [shared.store.managed_ancestors(&child.id, &shared.settings), clusters].concat() {
        let noted = amend(shared, &ancestor, |parent| {
            let mut released = Released::of(parent);
            let is_news = released.add(child);
            is_news.then(|| json!({ "annotations": { record::RELEASED_CHILDREN: json!(released).to_string() } }))
        });
        noted.await.map_err(|error| error.while_trying_to(&format!("note on {ancestor} that this resource stays")))?;
    }
    Ok(())
}

/// Patches another object's metadata with what `changes` makes of its present state. One that is gone needs none.
pub(super) async fn amend(
    shared: &Shared,
    key: &Key,
    changes: impl Fn(&Value) -> Option<Value>,
) -> Result<(), ApiError> {
    let path = path_of(key);
    for _ in 0..TRIES_ON_CONFLICT {
        let Some(object) = if_found(shared.api.get(path.clone()).await)? else { return Ok(()) };
        let Some(changes) = changes(&object) else { return Ok(()) };
        let version = object["metadata"]["resourceVersion"].as_str().unwrap_or_default();
        match if_found(shared.api.patch_metadata(&path, version, changes).await) {
            Err(ApiError::Conflict) => {}
            other => return other.map(drop),
        }
    }
    Err(ApiError::Conflict)
}

/// A child that holds up its parent's deletion if it exists in Azure.
struct Keeper {
    child: Child,
    description: String,
    is_waivable: bool,
}

/// What stands against deleting a resource.
#[derive(Default)]
pub(super) struct Objections {
    keepers: Vec<Keeper>,
    /// The resources that an object has taken on again, whose policy then counts instead of a note.
    represented: Vec<ArmId>,
    has_unlisted: bool,
}

impl Objections {
    /// Reads the policies of the objects under `id` from the API server.
    ///
    /// Read the parent's notes after this, so that a child which goes in between is seen in one place or the other.
    pub async fn of_objects_under(shared: &Shared, id: &ArmId) -> Result<Self, Problem> {
        let descendants = shared.store.descendants(id);
        let mut namespaces = HashMap::new();
        for record in &descendants {
            if !namespaces.contains_key(&record.key.namespace) {
                let annotations = namespace_annotations(shared, &record.key.namespace, Read::Fresh).await?;
                namespaces.insert(record.key.namespace.clone(), annotations);
            }
        }
        let reads: Vec<_> = descendants
            .iter()
            .map(|record| async { if_found(shared.api.metadata(path_of(&record.key)).await) })
            .collect();
        let fresh: Vec<_> = (stream::iter(reads).buffered(READ_AT_ONCE).try_collect().await)
            .map_err(|error| error.while_trying_to("read the policies of the objects under this one"))?;

        let mut objections = Self::default();
        for (record, metadata) in descendants.iter().zip(fresh) {
            let (Some(metadata), Some(id)) = (metadata, &record.face.id) else { continue };
            let controls =
                Controls::resolve(&annotations_of(&metadata), &namespaces[&record.key.namespace], &shared.settings);
            objections.weigh(record, id, controls.ok().as_ref(), metadata.deletion_timestamp.is_some());
        }
        Ok(objections)
    }

    /// Takes in the object of a resource under the one to delete. It has no `controls` if its annotations are faulty.
    pub fn weigh(&mut self, record: &Record, id: &ArmId, controls: Option<&Controls>, is_going: bool) {
        self.keepers.extend(keeper(record, id, controls));
        self.represented.extend((record.has_intent && !is_going).then(|| id.clone()));
    }

    /// Adds the children that are noted on `parent`.
    pub fn with_notes_of(mut self, parent: &Value, id: &ArmId) -> Self {
        let released = Released::of(parent);
        self.has_unlisted = released.more;
        let is_left = |child: &Child| child.id.lies_under(id) && !self.represented.contains(&child.id);
        self.keepers.extend(released.children.into_iter().filter(is_left).map(|child| Keeper {
            description: format!("{} (left in Azure when its object was deleted)", child.id),
            child,
            is_waivable: true,
        }));
        self
    }

    pub fn waive(&mut self) {
        self.keepers.retain(|keeper| !keeper.is_waivable);
        self.has_unlisted = false;
    }

    /// What to ask Azure. The parent is among it unless it is known to exist, since nothing is lost with one that is gone.
    pub fn probe(&self, parent: Option<Child>) -> Option<Probe> {
        let children = self.keepers.iter().map(|keeper| keeper.child.clone());
        (self.has_unlisted || !self.keepers.is_empty()).then(|| Probe(parent.into_iter().chain(children).collect()))
    }

    /// Fails if the deletion of `parent` would destroy something that must stay.
    pub fn judge(&self, parent: &ArmId, existing: &[ArmId]) -> Result<(), Problem> {
        let standing: Vec<_> = self.keepers.iter().filter(|keeper| existing.contains(&keeper.child.id)).collect();
        if !existing.contains(parent) || standing.is_empty() && !self.has_unlisted {
            return Ok(());
        }
        let mut named: Vec<_> = standing.iter().map(|keeper| keeper.description.clone()).collect();
        named.extend(self.has_unlisted.then(|| "more released resources than could be noted".to_owned()));
        let way_out = if standing.iter().all(|keeper| keeper.is_waivable) {
            format!("annotate this object with {}=true", setting::DELETE_RELEASED_CHILDREN)
        } else {
            "first change their annotations".to_owned()
        };
        let message = format!(
            "Deleting this resource would also delete {}. To delete them too, {way_out}; \
             to keep this resource, annotate this object with {}=detach-on-delete",
            list_paths(&named),
            setting::RECONCILE_POLICY
        );
        Err(Problem::warning(Reason::DeletionBlockedByChildren, message, Pace::Normal))
    }
}

fn keeper(record: &Record, id: &ArmId, controls: Option<&Controls>) -> Option<Keeper> {
    let object = record.object();
    let subject = Subject { kind: record.key.kind, version: record.version, object: &object };
    let (why, is_waivable) = match controls {
        None => ("has a mistake in its annotations", false),
        Some(controls) if controls.is_protected => ("is protected", false),
        // It can go only with its parent, so its policy says no more than that.
        Some(_) if !subject.has_delete() => return None,
        Some(controls) => match controls.rules.policy {
            Policy::Manage => return None,
            Policy::Skip => ("is skipped", true),
            Policy::DetachOnDelete => ("is to be detached", true),
        },
    };
    Some(Keeper {
        child: Child::new(id.clone(), &subject),
        description: format!("{} (which {why})", record.key),
        is_waivable,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_past_the_limit_or_damaged_ones_still_count() {
        let child = |number: usize| Child {
            id: format!("/subscriptions/s/resourceGroups/{number}").parse().unwrap(),
            api_version: "v".to_owned(),
            head_only: false,
        };
        let mut released = Released::default();
        let news: Vec<_> = (0..MOST_NOTED + 2).chain([0]).map(|number| released.add(&child(number))).collect();
        assert_eq!(news[MOST_NOTED - 1..], [true, true, false, false]);
        assert!(released.more && released.children.len() == MOST_NOTED);
        assert!(Released::of(&json!({ "metadata": { "annotations": { record::RELEASED_CHILDREN: "{" } } })).more);
    }
}
