//! One object as the operator keeps it: compact text, and the few facts that other objects ask for.

use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::Timestamp;
use serde_json::Value;
use zaffre_capi::aks;
use zaffre_capi::contract::{self, Part};
use zaffre_catalog::{Kind, Version};
use zaffre_model::names::{FINALIZER, record};
use zaffre_model::{ArmId, Problem, Reason};

use super::Membership;
use super::summary::Summary;
use crate::controls::{Annotations, Controls};
use crate::key::Key;
use crate::settings::Settings;
use crate::version::{self, LAST_APPLIED};

/// With these reasons the resource works, and only differs from the spec.
const USABLE_DESPITE: [Reason; 5] =
    [Reason::Drifted, Reason::DriftConflict, Reason::OwnedByAnotherInstallation, Reason::Frozen, Reason::ReadOnly];

/// What the objects that depend on one can see of it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
pub(crate) struct Face {
    pub id: Option<ArmId>,
    pub child_scope: Option<ArmId>,
    /// Azure showed the resource when it was last read.
    pub exists: bool,
    /// Things can be placed under it.
    pub is_usable: bool,
    pub is_deleting: bool,
    /// Nothing holds the deletion up, so Azure may be at it.
    pub is_being_removed: bool,
    /// An operation of ours is running, and a timer is set to poll it.
    pub is_at_work: bool,
}

/// One version of one object.
#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
pub(crate) struct Record {
    pub key: Key,
    pub uid: Box<str>,
    pub resource_version: u64,
    pub created: Timestamp,
    pub version: &'static Version,
    /// What the version annotation should hold, where it does not.
    pub new_version_annotation: Option<String>,
    pub annotations: Annotations,
    /// Of everything that users can change and that a pass depends on.
    pub trigger: u64,
    pub face: Face,
    /// Ready is True for the present generation.
    pub is_ready: bool,
    pub has_finalizer: bool,
    pub has_intent: bool,
    pub has_version_annotation: bool,
    /// Its copy in another management cluster has taken over.
    pub has_moved: bool,
    /// The credential Secret in use.
    pub credential: Option<Box<str>>,
    /// The namespace of the operator that has claimed it.
    operator: Option<Box<str>>,
    /// Its place in a cluster, if it is of Cluster API.
    pub membership: Option<Box<Membership>>,
    /// The part of an AKS cluster that embeds it, by name, since a restore gives that another UID.
    pub holder: Option<Box<Key>>,
    /// It has no holder, and asks for one.
    pub awaits_adoption: bool,
    pub summary: Summary,
    json: Box<str>,
}

/// One annotation of an object.
pub fn annotation<'a>(object: &'a Value, name: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][name].as_str()
}

/// Whether Kubernetes has been asked to delete the object.
pub fn is_deleting(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

pub(crate) fn ready_condition(object: &Value) -> &Value {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|condition| condition["type"] == "Ready").unwrap_or(&Value::Null)
}

fn finalizer_of(membership: Option<&Membership>) -> &'static str {
    membership.map_or(FINALIZER, Membership::finalizer)
}

impl Record {
    /// Takes an object as the API server gives it, with its `managedFields`.
    pub fn new(kind: &'static Kind, object: Value) -> Self {
        Self::with_object(kind, object).0
    }

    /// Also returns what [`Self::object`] would.
    pub fn with_object(kind: &'static Kind, mut object: Value) -> (Self, Value) {
        let chosen = version::choose(kind, &object);
        if let Some(metadata) = object["metadata"].as_object_mut() {
            metadata.remove("managedFields");
            metadata.get_mut("annotations").and_then(Value::as_object_mut).and_then(|all| all.remove(LAST_APPLIED));
        }
        let (metadata, status, ready) = (&object["metadata"], &object["status"], ready_condition(&object));
        let text = |field: &str| metadata[field].as_str().unwrap_or_default();
        let id_in = |name| annotation(&object, name).and_then(|id| id.parse().ok());
        let annotations = Annotations::of(&object);
        let exists = status["id"].is_string();
        let is_deleting = is_deleting(&object);
        let is_at_work = status["zaffre"]["inFlight"]["operation"].is_object();
        let works = ready["status"] == "True" || USABLE_DESPITE.iter().any(|word| ready["reason"] == word.as_str());
        let face = Face {
            id: id_in(record::RESOURCE_ID).or_else(|| status["id"].as_str()?.parse().ok()),
            child_scope: id_in(record::CHILD_ID_OVERRIDE),
            exists,
            is_usable: if kind.is_cluster_api() { contract::is_provisioned(&object) } else { exists && works },
            is_deleting,
            is_being_removed: is_deleting && (is_at_work || ready["reason"] == Reason::Deleting.as_str()),
            is_at_work,
        };
        let has_moved = annotation(&object, contract::DELETE_FOR_MOVE).is_some();
        let mut trigger = DefaultHasher::new();
        (text("uid"), metadata["generation"].as_i64(), face.is_deleting, has_moved, chosen.version.name, &annotations)
            .hash(&mut trigger);
        let membership = Part::of(kind).map(|part| Box::new(Membership::new(part, &object)));
        if let Some(membership) = &membership {
            membership.hash_trigger(&object, &mut trigger);
        }
        let holder = aks::controller_of(&object).and_then(|owner| {
            let (kind, name) = (Part::of_holder(owner)?.kind(), owner["name"].as_str()?.into());
            Some(Box::new(Key { kind, namespace: text("namespace").into(), name }))
        });
        let awaits_adoption = holder.is_none() && annotation(&object, aks::ADOPT) == Some("true");
        (&holder, awaits_adoption).hash(&mut trigger);
        let finalizer = finalizer_of(membership.as_deref());
        let record = Self {
            key: Key { kind, namespace: text("namespace").into(), name: text("name").into() },
            uid: text("uid").into(),
            resource_version: text("resourceVersion").parse().unwrap_or_default(),
            created: text("creationTimestamp").parse().unwrap_or_default(),
            version: chosen.version,
            new_version_annotation: Some(chosen.annotation)
                .filter(|new| !kind.is_cluster_api() && annotation(&object, record::VERSION) != Some(new)),
            annotations,
            trigger: trigger.finish(),
            face,
            is_ready: ready["status"] == "True" && ready["observedGeneration"] == metadata["generation"],
            has_finalizer: metadata["finalizers"]
                .as_array()
                .is_some_and(|all| all.iter().any(|name| name == finalizer)),
            has_intent: annotation(&object, record::INTENT).is_some(),
            has_version_annotation: annotation(&object, record::VERSION).is_some(),
            has_moved,
            credential: annotation(&object, record::CREDENTIAL).map(Box::from),
            operator: annotation(&object, record::OPERATOR_NAMESPACE).filter(|name| !name.is_empty()).map(Box::from),
            membership,
            holder,
            awaits_adoption,
            summary: Summary::of(kind, &object),
            json: serde_json::to_string(&object).expect("a value is JSON").into(),
        };
        (record, object)
    }

    /// The name of our finalizer on an object of this kind.
    pub fn finalizer(&self) -> &'static str {
        finalizer_of(self.membership.as_deref())
    }

    /// The namespace of the operator that has claimed the object, if that is not this one.
    pub fn other_operator(&self, settings: &Settings) -> Option<&str> {
        self.operator.as_deref().filter(|other| *other != settings.pod_namespace && !self.key.kind.is_cluster_api())
    }

    /// What governs the object, given its Namespace's annotations.
    pub fn controls(&self, namespace: &Annotations, settings: &Settings) -> Result<Controls, Problem> {
        match &self.membership {
            Some(membership) => Controls::resolve(&self.annotations.for_part(membership.part)?, namespace, settings),
            None => Controls::resolve(&self.annotations, namespace, settings),
        }
    }

    /// The whole object, without `managedFields`.
    pub fn object(&self) -> Value {
        serde_json::from_str(&self.json).expect("the text was written from a value")
    }

    /// Whether someone has changed the object since `earlier` in a way that calls for a pass.
    pub fn calls_for_a_pass_after(&self, earlier: &Self) -> bool {
        let has_new_version =
            self.new_version_annotation.is_some() && self.new_version_annotation != earlier.new_version_annotation;
        let was_handed_over = earlier.operator.is_some() && self.operator != earlier.operator;
        self.trigger != earlier.trigger || self.has_lost_finalizer_since(earlier) || has_new_version || was_handed_over
    }

    /// Whether someone else has taken our finalizer off, as `kubectl replace` does.
    pub fn has_lost_finalizer_since(&self, earlier: &Self) -> bool {
        self.uid == earlier.uid && earlier.has_finalizer && !self.has_finalizer && !self.face.is_deleting
    }
}
