//! What the operator keeps in an object's metadata, as merge patches.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use serde_json::{Map, Value, json};
use zaffre_arm::Priority;
use zaffre_model::names::{label, record};

use super::draft::Findings;
use crate::queue::Again;
use crate::store::Record;

const LONGEST_LABEL: usize = 63;
/// A new object that waits gets its version annotation with its finalizer, or else at this age.
/// Until then `managedFields` tells the same, and only a backup would miss it.
const VERSION_NOTED_WITHIN: Duration = Duration::from_secs(30);

/// When a pass must store the version annotation of a new object, if that can wait for now.
pub(super) fn version_due(latest: &Record) -> Option<Again> {
    latest.new_version_annotation.as_ref().filter(|_| !latest.has_finalizer && !latest.has_version_annotation)?;
    let age = Duration::try_from(Timestamp::now().duration_since(latest.created)).unwrap_or_default();
    Some(Again { after: VERSION_NOTED_WITHIN.checked_sub(age)?, priority: Priority::Recheck })
}

/// What `latest` lacks of the findings; empty if nothing.
pub(super) fn changes(
    latest: &Record,
    metadata: &Value,
    findings: &Findings,
    operator_namespace: &str,
) -> Map<String, Value> {
    let mut annotations = findings.annotations.clone();
    annotations.insert(record::INTENT, findings.memory.intent.as_ref().map(|intent| json!(intent).to_string()));
    if findings.is_claimed || version_due(latest).is_none() {
        annotations.extend(latest.new_version_annotation.clone().map(|text| (record::VERSION, Some(text))));
    }
    let mut labels = BTreeMap::new();
    let mut changes = Map::new();
    if findings.is_claimed && !latest.face.is_deleting {
        annotations.insert(record::OPERATOR_NAMESPACE, Some(operator_namespace.to_owned()));
        if !latest.has_finalizer {
            changes = with_finalizer(latest);
            // Only when claiming, or every upgrade of the operator would write to every object.
            labels.insert(label::LAST_RECONCILED_VERSION, Some(env!("CARGO_PKG_VERSION").to_owned()));
        }
        // The garbage collector takes the references off when an owner is deleted without its dependants.
        if let Some(owner) = findings.owner.as_ref().filter(|owner| !owner.face.is_deleting) {
            let kind = owner.key.kind;
            labels.insert(label::OWNER_NAME, Some(label_value(&owner.key.name)));
            labels.insert(label::OWNER_GROUP_KIND, Some(label_value(&format!("{}.{}", kind.name, kind.group))));
            labels.insert(label::OWNER_UID, Some(owner.uid.to_string()));
            changes.extend(references_to(owner, metadata).map(|references| ("ownerReferences".to_owned(), references)));
        }
    }
    for (field, mut wanted) in [("annotations", annotations), ("labels", labels)] {
        wanted.retain(|name, value| metadata[field][name].as_str() != value.as_deref());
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

/// A label's value is short, and ends in a letter or a digit.
fn label_value(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_LABEL)].trim_end_matches(['.', '-']).to_owned()
}

/// The owner references with one to `owner` in place of that to a former owner; none if it is there already.
fn references_to(owner: &Record, metadata: &Value) -> Option<Value> {
    let mut references = list_in(&metadata["ownerReferences"]);
    if references.iter().any(|reference| reference["uid"] == *owner.uid) {
        return None;
    }
    references.retain(|reference| reference["uid"] != metadata["labels"][label::OWNER_UID]);
    references.push(json!(reference_to(owner)));
    Some(references.into())
}
