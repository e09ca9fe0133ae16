//! Typed views of an object's metadata and conditions. They take any JSON, and show what is malformed as absent.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use zaffre_model::{Reason, Severity};

const LONGEST_LABEL: usize = 63;

/// The metadata of an object.
#[derive(Clone, Copy)]
pub struct Meta<'a>(&'a Value);

/// One entry of `metadata.ownerReferences`.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OwnerReference<'a> {
    /// The owner's group and version.
    pub api_version: &'a str,
    /// The owner's kind.
    pub kind: &'a str,
    /// The owner's name.
    pub name: &'a str,
    /// The owner's UID.
    pub uid: &'a str,
    /// Whether a foreground deletion of the owner waits for the object.
    pub block_owner_deletion: bool,
}

impl<'a> Meta<'a> {
    /// Of a whole object, which may be null.
    pub fn of(object: &'a Value) -> Self {
        Self(&object["metadata"])
    }

    fn text(self, field: &str) -> &'a str {
        self.0[field].as_str().unwrap_or_default()
    }

    fn items(self, field: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
        self.0[field].as_array().into_iter().flatten()
    }

    fn entries(self, field: &str) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let all = self.0[field].as_object().into_iter().flatten();
        all.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
    }

    /// Empty if it has none.
    pub fn namespace(self) -> &'a str {
        self.text("namespace")
    }

    /// Empty if it has none.
    pub fn name(self) -> &'a str {
        self.text("name")
    }

    /// Empty if it has none.
    pub fn uid(self) -> &'a str {
        self.text("uid")
    }

    /// Zero if it has none.
    pub fn resource_version(self) -> u64 {
        self.text("resourceVersion").parse().unwrap_or_default()
    }

    /// The number of the present spec.
    pub fn generation(self) -> Option<i64> {
        self.0["generation"].as_i64()
    }

    /// None for an object that is only in a file.
    pub fn created(self) -> Option<Timestamp> {
        self.text("creationTimestamp").parse().ok()
    }

    /// When Kubernetes was asked to delete the object.
    pub fn deleted(self) -> Option<Timestamp> {
        self.text("deletionTimestamp").parse().ok()
    }

    /// Whether Kubernetes has been asked to delete the object.
    pub fn is_deleting(self) -> bool {
        !self.0["deletionTimestamp"].is_null()
    }

    /// The value of one annotation.
    pub fn annotation(self, name: &str) -> Option<&'a str> {
        self.0["annotations"][name].as_str()
    }

    /// The names and values of all annotations.
    pub fn annotations(self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.entries("annotations")
    }

    /// The value of one label.
    pub fn label(self, name: &str) -> Option<&'a str> {
        self.0["labels"][name].as_str()
    }

    /// The names and values of all labels.
    pub fn labels(self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.entries("labels")
    }

    /// The names of its finalizers.
    pub fn finalizers(self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.items("finalizers").filter_map(Value::as_str)
    }

    /// Whether it has this finalizer.
    pub fn has_finalizer(self, name: &str) -> bool {
        self.finalizers().any(|own| own == name)
    }

    /// Its owners in Kubernetes.
    pub fn owners(self) -> impl Iterator<Item = OwnerReference<'a>> + use<'a> {
        self.items("ownerReferences").filter_map(|reference| OwnerReference::deserialize(reference).ok())
    }
}

/// A text as the value of a label, which is short and ends in a letter or a digit.
pub fn label_value(text: &str) -> &str {
    text[..text.floor_char_boundary(LONGEST_LABEL)].trim_end_matches(['.', '-'])
}

/// One condition of an object, which the object may lack.
#[derive(Clone, Copy)]
pub struct Condition<'a> {
    stored: &'a Value,
    generation: &'a Value,
}

impl<'a> Condition<'a> {
    /// The object's condition of this type.
    pub fn of(object: &'a Value, kind: &str) -> Self {
        let mut all = object["status"]["conditions"].as_array().into_iter().flatten();
        let stored = all.find(|condition| condition["type"] == kind).unwrap_or(&Value::Null);
        Self { stored, generation: &object["metadata"]["generation"] }
    }

    /// The object's Ready condition.
    pub fn ready(object: &'a Value) -> Self {
        Self::of(object, "Ready")
    }

    /// The condition as it is stored; null if the object lacks it.
    pub fn stored(self) -> &'a Value {
        self.stored
    }

    /// Whether its status is True.
    pub fn is_true(self) -> bool {
        self.stored["status"] == "True"
    }

    /// Whether it is about the object's present spec.
    pub fn is_current(self) -> bool {
        self.stored["observedGeneration"] == *self.generation
    }

    /// Its reason.
    pub fn reason(self) -> Option<Reason> {
        self.stored["reason"].as_str().map(Reason::read)
    }

    /// Whether it has this reason.
    pub fn shows(self, reason: &Reason) -> bool {
        self.stored["reason"] == reason.as_str()
    }

    /// None if it is True.
    pub fn severity(self) -> Option<Severity> {
        Severity::deserialize(&self.stored["severity"]).ok()
    }

    /// Empty if it has none.
    pub fn message(self) -> &'a str {
        self.stored["message"].as_str().unwrap_or_default()
    }

    /// When its status and reason began.
    pub fn since(self) -> Option<Timestamp> {
        self.stored["lastTransitionTime"].as_str()?.parse().ok()
    }
}
