//! Changes to an embedded object as Kubernetes has it.
//!
//! All that they rest on is in its annotations and in the names of its owners, which outlast a move and a restore.

use serde_json::{Map, Value, json};
use zaffre_model::names::{record, setting};

use super::Entry;
use super::entry::HANDED_DOWN;

/// The annotation with the `apiVersion` and the fields of the last manifest, so that one which is dropped can be removed.
///
/// For a policy that comes from the holder it has the value, if any, which that has replaced on the object.
pub const MARK: &str = "zaffre.dev/embedded";
/// CAPZ's annotation for the policy that a pause has replaced. It is empty if there was none.
pub(super) const BEFORE_PAUSE: &str = "sigs.k8s.io/cluster-api-provider-azure-pre-pause-reconcile-policy";
const CAPZ_MANAGER: &str = "capz-manager";
const SKIP: &str = "skip";
const ON_DELETION: [&str; 5] = [
    setting::RECONCILE_POLICY,
    setting::DELETION_PROTECTION,
    setting::DELETE_RELEASED_CHILDREN,
    setting::DELETE_FOREIGN,
    setting::DELETION_DELAY,
];

/// Makes the object, which may be null, say what the entry does. What others have set on it stays.
pub fn amend(object: &mut Value, entry: &Entry) {
    resume(object);
    let (wanted, last) = (&entry.object, last_manifest(object));
    let mut mark = json!({ "apiVersion": wanted["apiVersion"], "spec": outline(&wanted["spec"]) });
    let displaced = HANDED_DOWN.map(|name| (name, own_policy(object, &last, name)));
    overlay(&mut object["spec"], &wanted["spec"], &last["spec"]);
    for section in ["annotations", "labels"] {
        let (ours, mut all) = (&wanted["metadata"][section], object["metadata"][section].take());
        overlay(&mut all, ours, &last["metadata"][section]);
        set(&mut object["metadata"], section, unless_empty(all));
        set(&mut mark["metadata"], section, unless_empty(outline(ours)));
    }
    let annotations = &mut object["metadata"]["annotations"];
    for (name, own) in displaced.into_iter().filter_map(|(name, own)| Some((name, own?))) {
        if entry.inherited.contains(&name) {
            mark["metadata"]["annotations"][name] = own;
        } else if entry.annotation(name).is_none() {
            annotations[name] = own;
        }
    }
    if last["apiVersion"] != mark["apiVersion"] {
        annotations[record::VERSION] = entry.version.name.into();
    }
    annotations[MARK] = mark.to_string().into();
}

/// The same for no more than the annotations that govern a deletion.
pub fn amend_policies(object: &mut Value, entry: &Entry) {
    resume(object);
    let mut last = last_manifest(object);
    for name in ON_DELETION {
        let own = own_policy(object, &last, name);
        let (wanted, known) = (entry.annotation(name), &mut last["metadata"]["annotations"]);
        if wanted.is_some() || known.get(name).is_some() {
            set(&mut object["metadata"]["annotations"], name, wanted.map(Value::from).or(own.clone()));
            set(known, name, wanted.map(|_| own.filter(|_| entry.inherited.contains(&name)).unwrap_or(0.into())));
            object["metadata"]["annotations"][MARK] = last.to_string().into();
        }
    }
}

/// The policy that someone else has given the object, even while its holder's stands in for it.
fn own_policy(object: &Value, last: &Value, name: &str) -> Option<Value> {
    let own = last["metadata"]["annotations"].get(name).unwrap_or(&object["metadata"]["annotations"][name]);
    own.is_string().then(|| own.clone())
}

/// Keeps the object from writing to Azure, and from deleting its resource when a move deletes the object.
pub fn pause(object: &mut Value) {
    let annotations = &mut object["metadata"]["annotations"];
    let policy = annotations[setting::RECONCILE_POLICY].take();
    if policy != SKIP {
        annotations[BEFORE_PAUSE] = policy.as_str().unwrap_or_default().into();
    }
    annotations[setting::RECONCILE_POLICY] = SKIP.into();
}

/// Whether a [`pause`] has replaced the object's policy.
pub fn is_paused(object: &Value) -> bool {
    object["metadata"]["annotations"][BEFORE_PAUSE].is_string()
}

/// Undoes a [`pause`], unless someone has set another policy since.
pub fn resume(object: &mut Value) {
    let Some(annotations) = object.pointer_mut("/metadata/annotations") else { return };
    if let Some(before) = annotations.as_object_mut().and_then(|all| all.remove(BEFORE_PAUSE))
        && annotations.get(setting::RECONCILE_POLICY).is_none_or(|policy| policy == SKIP)
    {
        set(annotations, setting::RECONCILE_POLICY, Some(before).filter(|policy| policy != ""));
    }
}

/// The owner reference of the object's controller.
pub fn controller_of(object: &Value) -> Option<&Value> {
    object["metadata"]["ownerReferences"].as_array()?.iter().find(|owner| owner["controller"] == true)
}

/// Makes `owner` the controller, in place of any other.
pub fn set_controller(object: &mut Value, owner: &Value) {
    if controller_of(object).is_some_and(|known| known["uid"] == owner["uid"]) {
        return;
    }
    let mut owners = object["metadata"]["ownerReferences"].as_array().cloned().unwrap_or_default();
    owners.retain(|known| known["controller"] != true && known["uid"] != owner["uid"]);
    owners.push(owner.clone());
    object["metadata"]["ownerReferences"] = owners.into();
}

/// Takes the controller off, so that the object outlasts it.
pub fn release(object: &mut Value) {
    if let Some(owners) = object.pointer_mut("/metadata/ownerReferences").and_then(Value::as_array_mut) {
        owners.retain(|known| known["controller"] != true);
    }
}

/// The [`outline`] of the last manifest. For an object that CAPZ has applied, the API server knows it.
fn last_manifest(object: &Value) -> Value {
    fn of_fields(fields: &Value) -> Value {
        let named = fields.as_object().into_iter().flatten();
        let named: Map<_, _> =
            named.filter_map(|(key, inner)| Some((key.strip_prefix("f:")?.to_owned(), of_fields(inner)))).collect();
        if named.is_empty() { 0.into() } else { named.into() }
    }
    let marked = object["metadata"]["annotations"][MARK].as_str().and_then(|text| serde_json::from_str(text).ok());
    let last: Value = marked.unwrap_or_else(|| {
        let mut writers = object["metadata"]["managedFields"].as_array().into_iter().flatten();
        let capz = writers.find(|writer| writer["manager"] == CAPZ_MANAGER && writer["operation"] == "Apply");
        capz.map(|writer| of_fields(&writer["fieldsV1"])).unwrap_or_default()
    });
    // Anyone can edit the annotation, so its shape is not relied on.
    let section = |value: &Value| Value::from(value.as_object().cloned().unwrap_or_default());
    let (annotations, labels) = (section(&last["metadata"]["annotations"]), section(&last["metadata"]["labels"]));
    let metadata = json!({ "annotations": annotations, "labels": labels });
    json!({ "apiVersion": last["apiVersion"], "metadata": metadata, "spec": section(&last["spec"]) })
}

/// The keys of a value, with 0 for all that is not an object. A list counts as one value, as it does in the CRDs.
fn outline(value: &Value) -> Value {
    let Value::Object(fields) = value else { return 0.into() };
    fields.iter().filter(|(_, field)| !field.is_null()).map(|(key, field)| (key.clone(), outline(field))).collect()
}

/// Sets the fields of `wanted`, and removes those of the outline `last` that it lacks.
fn overlay(target: &mut Value, wanted: &Value, last: &Value) {
    if !target.is_object() {
        *target = Map::new().into();
    }
    for (key, below) in last.as_object().into_iter().flatten().filter(|(key, _)| wanted.get(key).is_none()) {
        let mut rest = target[key].take();
        if rest.is_object() && below.is_object() {
            overlay(&mut rest, &Value::Null, below);
        } else {
            rest = Value::Null;
        }
        set(target, key, unless_empty(rest));
    }
    for (key, value) in wanted.as_object().into_iter().flatten() {
        match value {
            Value::Object(_) if !is_reference(key, value) => overlay(&mut target[key], value, &last[key]),
            _ => set(target, key, Some(value.clone()).filter(|value| !value.is_null())),
        }
    }
}

/// A reference is one value, since its two forms exclude each other.
fn is_reference(key: &str, value: &Value) -> bool {
    let has = |field| value.get(field).is_some();
    (key == "owner" || key.ends_with("eference")) && (has("armId") || has("name") && (key == "owner" || has("kind")))
}

fn unless_empty(value: Value) -> Option<Value> {
    Some(value).filter(|value| value.as_object().is_some_and(|fields| !fields.is_empty()))
}

fn set(target: &mut Value, key: &str, value: Option<Value>) {
    match value {
        Some(value) => target[key] = value,
        None => drop(target.as_object_mut().and_then(|fields| fields.remove(key))),
    }
}
