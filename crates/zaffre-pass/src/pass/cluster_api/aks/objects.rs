//! Reading and writing the objects that a holder embeds.

use std::sync::Arc;

use serde_json::{Value, json};
use zaffre_arm::Priority;
use zaffre_capi::aks::{self, Embedded, Entry};
use zaffre_catalog::Kind;
use zaffre_model::{Problem, Reason};
use zaffre_object::{Key, Meta, Record, is_object_name};

use crate::pass::metadata::reference_to;
use crate::pass::tracked::{TRIES_ON_CONFLICT, Tracked};
use crate::store::{Link, Source};
use crate::{Change, Place, Sort};
use zaffre_object::{ApiError, if_found};

/// The key of an object beside the tracked one, if the operator can reach one of that kind and name.
pub(super) fn key_of(tracked: &Tracked<'_>, kind: &'static Kind, name: &str) -> Result<Key, Problem> {
    if !is_object_name(name) {
        return Err(Problem::error(Reason::InvalidSpec, format!("{name:?} cannot be the name of a {}", kind.name)));
    }
    if !tracked.controller.kinds.iter().any(|served| std::ptr::eq(*served, kind)) {
        let message = format!("The operator does not serve {}/{}; add it to --crd-pattern", kind.group, kind.name);
        return Err(Problem::error(Reason::InvalidSpec, message));
    }
    Ok(Key { kind, namespace: tracked.record.key.namespace.clone(), name: name.into() })
}

/// Such an object as the watch has shown it, or null. Its edits then wake the tracked one.
pub(super) fn find(tracked: &Tracked<'_>, kind: &'static Kind, name: &str) -> Value {
    let store = &tracked.controller.store;
    let found = key_of(tracked, kind, name).ok().and_then(|key| {
        store.add_link(&tracked.record.key, Link::Edits(key.clone()));
        store.get(&key)
    });
    found.map(|record| record.object()).unwrap_or_default()
}

pub(super) fn controlled_by(holder: &Record) -> Value {
    let mut reference = json!(reference_to(holder));
    reference["controller"] = true.into();
    reference
}

/// Makes the object say what the entry does, with no request if it does. Gives it as it then is; none if it is new.
pub(super) async fn apply(tracked: &Tracked<'_>, key: &Key, entry: &Entry) -> Result<Option<Arc<Record>>, Problem> {
    let (controller, holder) = (tracked.controller, &tracked.record);
    let is_anothers = |record: &Record, object: &Value| {
        aks::controller_of(object).is_some() && record.holder.as_deref() != Some(&holder.key)
    };
    let amend = |record: &Record, object: &mut Value| {
        if !is_anothers(record, object) {
            aks::amend(object, entry);
            aks::set_controller(object, &controlled_by(holder));
        }
    };
    controller.store.add_link(&holder.key, Link::Edits(key.clone()));
    let settled = controller.store.get(key).filter(|record| changed(record, record.object(), &amend).is_none());
    let record = if settled.is_some() { settled } else { edit(tracked, key, &amend).await? };
    let Some(record) = record else {
        let metadata = json!({ "name": &*key.name, "ownerReferences": [controlled_by(holder)] });
        let mut object = json!({ "apiVersion": key.api_version(), "kind": key.kind.name, "metadata": metadata });
        aks::amend(&mut object, entry);
        let created = controller.host.create(Sort::own(key.kind), &key.namespace, &object).await;
        return created.map(|()| None).map_err(|error| error.while_trying_to(&format!("create {}", title(key))));
    };
    let object = record.object();
    if let Some(other) = aks::controller_of(&object).filter(|_| is_anothers(&record, &object)) {
        if let Some(present) = record.holder.as_deref() {
            remind(tracked, present, key);
        }
        let [kind, name] = ["kind", "name"].map(|field| other[field].as_str().unwrap_or_default());
        let message = format!("{} belongs to {kind} {name}; take it out of one of them, or rename it", title(key));
        return Err(Problem::error(Reason::DuplicateResource, message));
    }
    Ok(Some(record))
}

/// Wakes a holder that is done with an object. It may be kept from deleting that, and lets it go once another lists it.
pub(super) fn remind(tracked: &Tracked<'_>, holder: &Key, key: &Key) {
    let is_done =
        |holder: Arc<Record>| holder.face.is_deleting || !Embedded::of(&holder.object()).lists(key.kind, &key.name);
    if tracked.controller.store.get(holder).is_some_and(is_done) {
        tracked.controller.queue.add(holder, Priority::Change);
    }
}

/// Changes each object that the holder controls, and gives them as they then are.
///
/// It asks for those in the list too, which may be newer than the watch.
pub(super) async fn edit_all(
    tracked: &Tracked<'_>,
    embedded: &Embedded,
    change: impl Fn(&Key, &mut Value),
) -> Result<Vec<Arc<Record>>, Problem> {
    let mut keys = tracked.controller.store.held_by(&tracked.record.key);
    keys.extend(embedded.entries.iter().filter_map(|entry| key_of(tracked, entry.kind, entry.name()).ok()));
    let mut held = Vec::new();
    for key in &keys {
        held.extend(edit_own(tracked, key, |object| change(key, object)).await?);
    }
    Ok(held)
}

/// Changes an object if the holder controls it, and gives it if the holder still does.
pub(super) async fn edit_own(
    tracked: &Tracked<'_>,
    key: &Key,
    change: impl Fn(&mut Value),
) -> Result<Option<Arc<Record>>, Problem> {
    let holder = &tracked.record;
    // In a foreground deletion, Kubernetes takes the holder off each object that has another owner too.
    let was_taken_off = |record: &Record| {
        let are_both_deleted = holder.face.is_deleting && record.face.is_deleting;
        are_both_deleted && record.holder.is_none() && Meta::of(&record.object()).annotation(aks::MARK).is_some()
    };
    let is_own = |record: &Record| record.holder.as_deref() == Some(&holder.key) || was_taken_off(record);
    let change_own = |record: &Record, object: &mut Value| {
        if is_own(record) {
            change(object);
        }
    };
    Ok(edit(tracked, key, &change_own).await?.filter(|record| is_own(record)))
}

pub(super) async fn delete(tracked: &Tracked<'_>, record: &Record) -> Result<(), Problem> {
    if record.face.is_deleting {
        return Ok(());
    }
    let deleted = if_found(tracked.controller.host.delete(&Place::of(&record.key), &record.uid).await);
    deleted.map(drop).map_err(|error| error.while_trying_to(&format!("delete {}", title(&record.key))))
}

pub(super) fn title(key: &Key) -> String {
    format!("{} {}", key.kind.name, key.name)
}

/// Reads the object from the API server, and writes it if `change` alters it. None if it does not exist.
async fn edit(
    tracked: &Tracked<'_>,
    key: &Key,
    change: &impl Fn(&Record, &mut Value),
) -> Result<Option<Arc<Record>>, Problem> {
    let (controller, path) = (tracked.controller, Place::of(key));
    let attempt = async || {
        let object = controller.host.get(&path).await?;
        let record = Record::new(key.kind, object.clone());
        let Some(object) = changed(&record, object, change) else { return Ok(record) };
        Ok(Record::new(key.kind, controller.host.change(&path, Change::Replace(object)).await?))
    };
    let mut tries = 1..TRIES_ON_CONFLICT;
    let edited = loop {
        match attempt().await {
            Err(ApiError::Conflict) if tries.next().is_some() => {}
            other => break if_found(other),
        }
    };
    let record = edited.map_err(|error| error.while_trying_to(&format!("update {}", title(key))))?.map(Arc::new);
    Ok(record.inspect(|record| controller.store.put(record, Source::Write)))
}

fn changed(record: &Record, object: Value, change: &impl Fn(&Record, &mut Value)) -> Option<Value> {
    let mut new = object.clone();
    change(record, &mut new);
    Some(new).filter(move |new| *new != object)
}
