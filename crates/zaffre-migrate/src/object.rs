//! One object of ASO, from how ASO stores it to how zaffre does.

use serde_json::{Value, json};
use zaffre_catalog::{Kind, Version};
use zaffre_model::names::{FIELD_MANAGER, record};
use zaffre_model::{ArmId, Memory};
use zaffre_object::version::written_version;
use zaffre_object::{Meta, memory};
use zaffre_plan::Subject;

use super::crds::{Crd, MARK, Stage};
use super::managers::{self, Passage};
use super::{annotation, group_and_version, items, property_bags, remove};

pub(super) const ORIGINAL_VERSION: &str = "originalVersion";

/// An object at the version that it was written for.
pub(super) struct Converted {
    pub kind: &'static Kind,
    pub version: &'static Version,
    pub object: Value,
}

/// Whether the object is still as ASO stores it.
pub(super) fn is_packed(stage: Stage, object: &Value) -> bool {
    match stage {
        Stage::Old => true,
        Stage::Interim => {
            object["spec"].get(ORIGINAL_VERSION).is_some() || annotation(object, record::VERSION).is_none()
        }
        Stage::Zaffre => false,
    }
}

/// Whether the object's Ready condition is true, and about the present spec.
pub(super) fn is_ready(object: &Value) -> bool {
    let is_it = |condition: &Value| {
        condition["type"] == "Ready"
            && condition["status"] == "True"
            && condition["observedGeneration"] == object["metadata"]["generation"]
    };
    !Meta::of(object).is_deleting() && items(&object["status"]["conditions"]).iter().any(is_it)
}

impl Converted {
    /// Fails, with a phrase, if anything of the spec would be lost.
    pub fn of(crd: &Crd, kind: &'static Kind, stored: &Value) -> Result<Self, String> {
        let mut object = stored.clone();
        let version =
            if is_packed(crd.stage, stored) { unpack(kind, &mut object)? } else { written_version(kind, stored) };
        object["apiVersion"] = format!("{}/{}", kind.group, version.name).into();
        Ok(Self { kind, version, object })
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject { kind: self.kind, version: self.version, object: &self.object }
    }
}

fn unpack(kind: &'static Kind, object: &mut Value) -> Result<&'static Version, String> {
    let original = remove(object, "/spec", ORIGINAL_VERSION);
    let unpacked_at = |version: &Version| property_bags::unpack(version.spec, &object["spec"], "spec");
    let version = if let Some(name) = original.as_ref().and_then(Value::as_str).filter(|name| !name.is_empty()) {
        let lacking = || {
            let known = kind.versions.iter().map(|version| version.name).collect::<Vec<_>>().join(", ");
            format!("zaffre lacks version {name}. Upgrade ASO if need be, and while it runs apply one of {known}")
        };
        kind.version(name.trim_end_matches("storage")).ok_or_else(lacking)?
    } else if items(&object["metadata"]["managedFields"]).iter().any(|entry| is_of_user(kind, entry)) {
        written_version(kind, object)
    } else {
        let fitting = kind.versions.iter().filter(|version| unpacked_at(version).1.is_empty());
        fitting.max_by_key(|version| !version.name.ends_with("preview")).unwrap_or(kind.storage)
    };
    let (spec, strays) = unpacked_at(version);
    if !strays.is_empty() {
        return Err(format!("zaffre's version {} has no place for {}", version.name, strays.join(", ")));
    }
    object["spec"] = if spec.is_null() { json!({}) } else { spec };

    // What is lost of a status comes back with the operator's first read.
    let (mut status, _) = property_bags::unpack(version.status, &object["status"], "status");
    if object["status"]["conditions"].is_array() {
        status["conditions"] = object["status"]["conditions"].take();
    }
    let id = object["status"]["id"].as_str().or(annotation(object, record::RESOURCE_ID)).map(Value::from);
    let has_id = object["status"]["id"].is_string();
    object["status"] = if status.is_null() { json!({}) } else { status };
    if let Some(id) = id.filter(|_| (has_id || is_ready(object)) && kind.principal().is_none()) {
        object["status"]["id"] = id;
    }
    remove(object, "/metadata/annotations", record::INTENT);
    object["metadata"]["annotations"][record::VERSION] = version.name.into();
    Ok(version)
}

/// Whether an entry of `managedFields` can tell the version that the object was written for.
fn is_of_user(kind: &Kind, entry: &Value) -> bool {
    entry["manager"] != FIELD_MANAGER && kind.version(group_and_version(entry).1).is_some()
}

/// What an object is given to remember.
pub(super) struct Remembered {
    pub memory: Memory,
    /// The id of a database user or an Entra object, for which ASO has none.
    pub new_id: Option<ArmId>,
}

impl From<Memory> for Remembered {
    fn from(memory: Memory) -> Self {
        Self { memory, new_id: None }
    }
}

pub(super) fn remember(object: &mut Value, Remembered { memory, new_id }: &Remembered) {
    if let Some(id) = new_id {
        object["status"]["id"] = id.as_str().into();
        object["metadata"]["annotations"][record::for_id(id)] = id.as_str().into();
    }
    let id = object["status"]["id"].as_str().and_then(|id| id.parse().ok());
    object["metadata"]["annotations"][record::INTENT] = memory::annotation(object, id.as_ref(), memory).into();
    object["status"]["zaffre"] = json!(memory.outcome);
}

/// Readies the object for a write that stores it at this version.
///
/// That write takes the fields which it moves from those who applied them, so it also stores who they were.
pub(super) fn mark(object: &mut Value, kind: &'static Kind, version: &str, passage: &Passage) {
    let managers = object[MARK].get("managedFields").unwrap_or(&object["metadata"]["managedFields"]);
    let managers = passage.carry(managers, &object["spec"], written_version(kind, object).name);
    object[MARK] = json!({ "storedAt": version, "managedFields": managers });
    address(object, kind, version);
}

/// Readies it for the write after that, which gives those fields back.
pub(super) fn unmark(object: &mut Value, kind: &Kind, version: &str) {
    let Some(mark) = remove(object, "", MARK) else { return };
    managers::set(object, items(&mark["managedFields"]));
    address(object, kind, version);
}

/// The write raises the generation, which must not make a condition look outdated.
fn address(object: &mut Value, kind: &Kind, version: &str) {
    object["apiVersion"] = format!("{}/{version}", kind.group).into();
    let generation = object["metadata"]["generation"].as_i64().unwrap_or_default();
    let conditions = object.pointer_mut("/status/conditions").and_then(Value::as_array_mut).into_iter().flatten();
    let current = conditions.filter(|condition| condition["observedGeneration"] == generation);
    if current.map(|condition| condition["observedGeneration"] = (generation + 1).into()).count() > 0 {
        object["status"]["observedGeneration"] = (generation + 1).into();
    }
}
