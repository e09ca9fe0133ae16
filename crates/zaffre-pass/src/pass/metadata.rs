//! What the operator keeps in an object's metadata, as merge patches.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use serde_json::{Map, Value, json};
use zaffre_arm::Priority;
use zaffre_model::names::{label, record};
use zaffre_object::{Meta, Record, Tie, label_value, memory};

use super::draft::Findings;
use crate::Again;
use crate::Controller;

/// A new object that waits gets its version annotation with its finalizer, or else at this age.
/// Until then `managedFields` tells the same, and only a backup would miss it.
const VERSION_NOTED_WITHIN: Duration = Duration::from_secs(30);

/// When a pass must store the version annotation of a new object, if that can wait for now.
pub(super) fn version_due(latest: &Record, now: Timestamp) -> Option<Again> {
    latest.new_version_annotation.as_ref().filter(|_| !latest.has_finalizer && !latest.has_version_annotation)?;
    let age = Duration::try_from(now.duration_since(latest.created)).unwrap_or_default();
    (age < VERSION_NOTED_WITHIN)
        .then(|| Again { after: VERSION_NOTED_WITHIN.saturating_sub(age), priority: Priority::Recheck })
}

/// What `latest` lacks of the findings; empty if nothing.
pub(super) fn changes(
    latest: &Record,
    object: &Value,
    findings: &Findings,
    controller: &Controller,
) -> Map<String, Value> {
    let mut annotations = findings.annotations.clone();
    annotations.insert(record::INTENT, memory::annotation(object, findings.id.as_ref(), &findings.memory));
    annotations.extend(findings.id.as_ref().map(|id| (record::for_id(id), Some(id.to_string()))));
    if findings.is_claimed || version_due(latest, controller.now()).is_none() {
        annotations.extend(latest.new_version_annotation.clone().map(|text| (record::VERSION, Some(text))));
    }
    let mut labels = BTreeMap::new();
    let mut changes = Map::new();
    if findings.is_claimed && !latest.face.is_deleting {
        annotations.insert(record::OPERATOR_NAMESPACE, Some(controller.settings.pod_namespace.clone()));
        if !latest.has_finalizer {
            changes = with_finalizer(latest);
            // Only when claiming, or every upgrade of the operator would write to every object.
            labels.insert(label::LAST_RECONCILED_VERSION, Some(env!("CARGO_PKG_VERSION").to_owned()));
        }
        // The garbage collector takes the references off when an owner is deleted without its dependants.
        if let Some(owner) = findings.owner.as_ref().filter(|owner| !owner.face.is_deleting) {
            let kind = owner.key.kind;
            labels.insert(label::OWNER_NAME, Some(label_value(&owner.key.name).to_owned()));
            let group_kind = format!("{}.{}", kind.name, kind.group);
            labels.insert(label::OWNER_GROUP_KIND, Some(label_value(&group_kind).to_owned()));
            labels.insert(label::OWNER_UID, findings.is_tied.then(|| owner.uid.to_string()));
            match latest.tie() {
                _ if findings.is_tied => changes.extend(tied(object, owner)),
                Tie::Reference(uid) => changes.extend(untied(latest, uid)),
                Tie::None | Tie::Cut(_) => {}
            }
        }
    }
    for (field, mut wanted) in [("annotations", annotations), ("labels", labels)] {
        wanted.retain(|name, value| object["metadata"][field][name].as_str() != value.as_deref());
        changes.extend((!wanted.is_empty()).then(|| (field.to_owned(), json!(wanted))));
    }
    changes
}

/// Changes to the metadata as a patch of the whole object; empty if they are.
pub(super) fn as_patch(changes: Map<String, Value>) -> Map<String, Value> {
    (!changes.is_empty()).then(|| ("metadata".to_owned(), changes.into())).into_iter().collect()
}

/// What puts our finalizer on `latest`, which lacks it.
pub(super) fn with_finalizer(latest: &Record) -> Map<String, Value> {
    let mut finalizers = list_in(&latest.object()["metadata"]["finalizers"]);
    finalizers.push(latest.finalizer().into());
    Map::from_iter([("finalizers".to_owned(), finalizers.into())])
}

/// What takes our finalizer off `latest`; empty if it is off.
pub(super) fn without_finalizer(latest: &Record) -> Map<String, Value> {
    let mut finalizers = list_in(&latest.object()["metadata"]["finalizers"]);
    finalizers.retain(|name| name != latest.finalizer());
    latest.has_finalizer.then(|| ("finalizers".to_owned(), finalizers.into())).into_iter().collect()
}

/// A reference that is neither controlling nor blocking.
pub(super) fn reference_to(owner: &Record) -> OwnerReference {
    OwnerReference {
        api_version: owner.key.api_version(),
        kind: owner.key.kind.name.to_owned(),
        name: owner.key.name.to_string(),
        uid: owner.uid.to_string(),
        ..OwnerReference::default()
    }
}

fn list_in(value: &Value) -> Vec<Value> {
    value.as_array().cloned().unwrap_or_default()
}

/// What makes `owner` the object's owner in Kubernetes, in place of a former one; empty if it is.
///
/// The reference blocks a foreground deletion of the owner, so that the object can tell that from a deletion of its own.
fn tied(object: &Value, owner: &Record) -> Map<String, Value> {
    let mut references = list_in(&object["metadata"]["ownerReferences"]);
    if references.iter().any(|known| known["uid"] == *owner.uid && known["blockOwnerDeletion"] == true) {
        return Map::new();
    }
    let former = Meta::of(object).label(label::OWNER_UID);
    references.retain(|known| known["uid"] != *owner.uid && known["uid"].as_str() != former);
    references.push(json!(OwnerReference { block_owner_deletion: Some(true), ..reference_to(owner) }));
    Map::from_iter([("ownerReferences".to_owned(), references.into())])
}

/// What takes the reference to an owner off. Its label goes too, which tells this from an orphaning by someone else.
pub(super) fn untied(latest: &Record, owner_uid: &str) -> Map<String, Value> {
    let (ours, others): (Vec<_>, Vec<_>) = list_in(&latest.object()["metadata"]["ownerReferences"])
        .into_iter()
        .partition(|known| known["uid"] == owner_uid);
    let changes =
        [("ownerReferences".to_owned(), others.into()), ("labels".to_owned(), json!({ label::OWNER_UID: null }))];
    changes.into_iter().filter(|_| !ours.is_empty()).collect()
}
