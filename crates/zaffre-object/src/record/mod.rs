//! One object as zaffre keeps it: compressed text, and the few facts that other objects ask for.

mod face;
mod naming;
mod parts;
mod placement;
mod text;

use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::Timestamp;
use json_patch::merge;
use serde_json::{Value, json};
use zaffre_capi::contract::{self, Part};
use zaffre_capi::{Memories, aks};
use zaffre_catalog::{Kind, Version};
use zaffre_model::names::{FINALIZER, label, record};
use zaffre_model::{ArmId, Failure, Origin, Pace, Problem, Purpose, Reason};
use zaffre_plan::Subject;

pub use self::face::Face;
pub(crate) use self::parts::Parts;
pub(crate) use self::placement::Placement;
pub use self::placement::Tie;
use self::text::Text;
use crate::membership::Membership;
use crate::version::{self, LAST_APPLIED};
use crate::{Annotations, Condition, Controls, Defaults, Key, Meta, Summary, memory};

/// Kubernetes keeps this on an owner until the objects that it owns have gone.
const FOREGROUND: &str = "foregroundDeletion";
/// Kubernetes keeps this on an owner until it has taken the references to it off.
const ORPHAN: &str = "orphan";

/// One version of one object.
#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
pub struct Record {
    /// Its name.
    pub key: Key,
    /// Empty for an object that is only in a file.
    pub uid: Box<str>,
    /// Zero for an object that is only in a file.
    pub resource_version: u64,
    /// An object that is only in a file is younger than any other.
    pub created: Timestamp,
    /// The version that it was written for.
    pub version: &'static Version,
    /// What the version annotation should hold, where it does not.
    pub new_version_annotation: Option<String>,
    /// What users have set on it.
    pub annotations: Annotations,
    /// A hash of everything that users can change and that a pass depends on.
    pub trigger: u64,
    /// Its `metadata.generation`.
    pub generation: i64,
    /// A pass has acted on that generation, or has made it by filling in the name.
    pub is_generation_noted: bool,
    /// Nobody but zaffre has set `spec.azureName`.
    pub has_filled_name: bool,
    /// What the objects that depend on it see.
    pub face: Face,
    /// Ready is True for the present generation.
    pub is_ready: bool,
    /// It has our finalizer.
    pub has_finalizer: bool,
    /// It has set out to write its resource, or has found that matching.
    pub has_intent: bool,
    /// How it came by its one resource.
    pub origin: Option<Origin>,
    /// It has created its one resource itself.
    pub is_creator: bool,
    /// It has notes of what was left below its resource.
    pub(crate) has_notes: bool,
    /// It has the annotation `zaffre.dev/version`.
    pub has_version_annotation: bool,
    /// The stored object has the memory of another one, which this record lacks.
    pub has_foreign_memory: bool,
    /// Its copy in another management cluster has taken over.
    pub has_moved: bool,
    /// It is paused, by an annotation of its own or by its holder.
    pub is_paused: bool,
    /// `clusterctl move` takes it along, with all that it owns.
    pub(crate) moves_hierarchy: bool,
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
    /// How it stands, for monitoring.
    pub summary: Summary,
    /// Where the spec puts its one resource; none for a part of a cluster, or if the spec has a mistake there.
    pub(crate) placement: Option<Box<Placement>>,
    /// The resources that a part of a cluster has or relies on.
    pub(crate) parts: Option<Box<Parts>>,
    /// Set while Kubernetes is deleting it.
    pub deletion: Option<Box<Deletion>>,
    text: Text,
}

/// How far the deletion of an object has got.
#[derive(Debug, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
pub struct Deletion {
    /// When it was asked for.
    pub since: Timestamp,
    /// Kubernetes has begun with the objects that this one owns.
    pub is_in_foreground: bool,
    /// Kubernetes is cutting those objects loose.
    pub is_orphaning: bool,
    /// It has been held up under a policy that deletes.
    pub was_held: bool,
    /// Azure has accepted the DELETE.
    pub is_under_way: bool,
    /// Azure has refused the DELETE, perhaps because of a child or a lock that has to go first.
    pub is_refused: bool,
}

fn finalizer_of(membership: Option<&Membership>) -> &'static str {
    membership.map_or(FINALIZER, Membership::finalizer)
}

/// A request that was lost, throttled or met a passing fault is soon sent again, and says nothing of the children.
fn is_refusal_to_delete(failure: &Failure) -> bool {
    failure.purpose == Purpose::Delete
        && matches!(failure.problem.reason, Reason::Azure(_))
        && failure.problem.pace != Pace::Fast
}

fn has_foreign_memory(subject: &Subject) -> bool {
    let meta = Meta::of(subject.object);
    let is_another = |signer: &String| *signer != memory::signer(meta);
    if subject.kind.is_cluster_api() {
        let signatures = memory::signatures_of(subject.object).unwrap_or_default();
        return signatures.values().filter_map(|signature| signature.object.as_ref()).any(is_another);
    }
    let signer = memory::signature_of(subject.object).and_then(|signature| signature.object);
    signer.as_ref().map_or_else(|| placement::is_renamed_copy(subject), is_another)
}

impl Record {
    /// Takes an object as the API server gives it, with its `managedFields`.
    pub fn new(kind: &'static Kind, object: Value) -> Self {
        Self::with_object(kind, object).0
    }

    /// Also returns what [`Self::object`] would.
    pub fn with_object(kind: &'static Kind, object: Value) -> (Self, Value) {
        let chosen = version::choose(kind, &object);
        let is_stored =
            kind.is_cluster_api() || Meta::of(&object).annotation(record::VERSION) == Some(&chosen.annotation);
        let (record, object) = Self::read(kind, chosen.version, object);
        (Self { new_version_annotation: (!is_stored).then_some(chosen.annotation), ..record }, object)
    }

    /// Takes an object of a file, whose version is known. What an export has kept of an operator's memory counts as none.
    pub fn of_manifest(subject: &Subject) -> Self {
        let mut object = subject.object.clone();
        // An object id of Entra in that annotation is the user's own word on which object is meant.
        let object_id = Meta::of(subject.object).annotation(record::RESOURCE_ID).filter(|id| !id.starts_with('/'));
        let annotations = json!({ record::INTENT: null, record::RESOURCE_ID: object_id, record::DIRECTORY_ID: null });
        let labels = json!({ label::OWNER_NAME: null, label::OWNER_UID: null });
        let metadata =
            json!({ "annotations": annotations, "labels": labels, "deletionTimestamp": null, "ownerReferences": null });
        merge(&mut object, &json!({ "metadata": metadata, "status": null }));
        Self::read(subject.kind, subject.version, object).0
    }

    fn read(kind: &'static Kind, version: &'static Version, mut object: Value) -> (Self, Value) {
        let has_filled_name = naming::is_filled_in(&object);
        if let Some(metadata) = object["metadata"].as_object_mut() {
            metadata.remove("managedFields");
            metadata.get_mut("annotations").and_then(Value::as_object_mut).and_then(|all| all.remove(LAST_APPLIED));
        }
        let has_foreign_memory = has_foreign_memory(&Subject { kind, version, object: &object });
        if has_foreign_memory {
            merge(&mut object["metadata"]["annotations"], &memory::oblivion(kind.is_cluster_api()));
            object["status"] = Value::Null;
        }
        let (meta, ready) = (Meta::of(&object), Condition::ready(&object));
        let key = Key { kind, namespace: meta.namespace().into(), name: meta.name().into() };
        let (memory, signature) = if kind.is_cluster_api() { Default::default() } else { memory::signed(&object) };
        let membership = Part::of(kind).map(|part| Box::new(Membership::new(part, &object)));
        let holder = aks::controller_of(&object).and_then(|owner| {
            let (kind, name) = (contract::holder_kind(owner)?, owner["name"].as_str()?.into());
            Some(Box::new(Key { kind, namespace: key.namespace.clone(), name }))
        });
        let deletion = meta.is_deleting().then(|| Deletion {
            since: meta.deleted().unwrap_or_default(),
            is_in_foreground: meta.has_finalizer(FOREGROUND),
            is_orphaning: meta.has_finalizer(ORPHAN),
            was_held: memory.outcome.held_since.is_some(),
            is_under_way: memory.outcome.in_flight.as_ref().is_some_and(|sent| sent.purpose == Purpose::Delete),
            is_refused: memory.outcome.failure.as_ref().is_some_and(is_refusal_to_delete),
        });
        let placement = Placement::of(&Subject { kind, version, object: &object }, &key, &signature).map(Box::new);
        let is_id_altered = placement.as_ref().is_some_and(|placement| placement.is_id_altered);
        let generation = object["metadata"]["generation"].as_i64().unwrap_or_default();
        let mut record = Self {
            uid: meta.uid().into(),
            resource_version: meta.resource_version(),
            created: meta.created().unwrap_or(Timestamp::MAX),
            version,
            new_version_annotation: None,
            annotations: Annotations::of(&object),
            trigger: 0,
            generation,
            is_generation_noted: meta.annotation(record::LATEST_GENERATION).and_then(|it| it.parse().ok())
                == Some(generation),
            has_filled_name,
            face: Face::of(kind, &object, is_id_altered),
            is_ready: ready.is_true() && ready.is_current(),
            has_finalizer: meta.has_finalizer(finalizer_of(membership.as_deref())),
            has_intent: memory.intent.is_some() || kind.is_cluster_api() && meta.annotation(record::INTENT).is_some(),
            origin: memory.origin,
            is_creator: memory.intent.is_some_and(|intent| intent.created.is_some()),
            has_version_annotation: meta.annotation(record::VERSION).is_some(),
            has_notes: meta.annotation(record::RELEASED_CHILDREN).is_some(),
            has_foreign_memory,
            has_moved: meta.annotation(contract::DELETE_FOR_MOVE).is_some(),
            is_paused: if kind.is_cluster_api() { contract::is_paused(&object) } else { aks::is_paused(&object) },
            moves_hierarchy: meta.label(contract::MOVE_HIERARCHY).is_some(),
            credential: meta.annotation(record::CREDENTIAL).map(Box::from),
            operator: meta.annotation(record::OPERATOR_NAMESPACE).filter(|name| !name.is_empty()).map(Box::from),
            awaits_adoption: holder.is_none() && meta.annotation(aks::ADOPT) == Some("true"),
            holder,
            summary: Summary::of(kind, &object),
            placement,
            parts: membership.as_ref().map(|membership| Parts::of(membership.part, &object).into()),
            membership,
            deletion: deletion.map(Box::new),
            text: Text::of(&object),
            key,
        };
        record.trigger = record.hash_trigger(&object);
        (record, object)
    }

    fn hash_trigger(&self, object: &Value) -> u64 {
        let mut trigger = DefaultHasher::new();
        (&self.uid, self.face.is_deleting, self.version.name, &self.annotations).hash(&mut trigger);
        if self.key.kind.is_cluster_api() {
            self.generation.hash(&mut trigger);
        } else {
            naming::hash_spec(object, &mut trigger);
        }
        (self.has_moved, self.moves_hierarchy, self.has_foreign_memory, &self.holder, self.awaits_adoption)
            .hash(&mut trigger);
        self.has_altered_id().hash(&mut trigger);
        if let Some(membership) = &self.membership {
            membership.hash_trigger(object, &mut trigger);
        }
        trigger.finish()
    }

    /// The name of our finalizer on an object of this kind.
    pub fn finalizer(&self) -> &'static str {
        finalizer_of(self.membership.as_deref())
    }

    /// What it is to its cluster, if it is of Cluster API.
    pub fn part(&self) -> Option<Part> {
        self.membership.as_ref().map(|membership| membership.part)
    }

    /// The namespace of the operator that has claimed the object, if that is not `own`.
    pub fn other_operator(&self, own: &str) -> Option<&str> {
        self.operator.as_deref().filter(|other| *other != own && !self.key.kind.is_cluster_api())
    }

    /// Whether zaffre is done with it for good: it has moved, or is being deleted without our finalizer.
    pub fn has_left(&self) -> bool {
        self.has_moved || self.face.is_deleting && !self.has_finalizer
    }

    /// The reason of Ready, if that is False for the present generation.
    pub fn shown_reason(&self) -> Option<&Reason> {
        self.summary.unsettled()?.reason.as_ref()
    }

    /// What governs the object, given its Namespace's annotations.
    pub fn controls(&self, namespace: &Annotations, defaults: &Defaults) -> Result<Controls, Problem> {
        Controls::of(self.part(), &self.annotations, namespace, defaults)
            .map(|controls| controls.for_kind(self.key.kind))
    }

    /// The whole object, without `managedFields`.
    pub fn object(&self) -> Value {
        self.text.parse()
    }

    /// The whole `object` of this record, at the version that it was written for.
    pub fn subject<'a>(&self, object: &'a Value) -> Subject<'a> {
        Subject { kind: self.key.kind, version: self.version, object }
    }

    /// The object that its spec names as its owner.
    pub fn owner(&self) -> Option<&Key> {
        self.placement.as_ref()?.owner()
    }

    /// How Kubernetes has it tied to that owner.
    pub fn tie(&self) -> &Tie {
        self.placement.as_ref().map_or(&Tie::None, |placement| &placement.tie)
    }

    /// Whether someone has changed the annotation with its resource's id.
    pub fn has_altered_id(&self) -> bool {
        self.placement.as_ref().is_some_and(|placement| placement.is_id_altered)
    }

    /// The id that was stored before the first write.
    pub fn stored_id(&self) -> Option<&ArmId> {
        self.face.id.as_ref().filter(|_| self.face.is_id_stored || self.origin.is_some())
    }

    /// Whether it knows its one resource, and may delete that as zaffre's own work.
    pub fn has_made(&self) -> bool {
        self.origin == Some(Origin::Made) && self.stored_id().is_some()
    }

    /// The id of its one resource, once it has seen that or may have sent something.
    pub fn held_id(&self) -> Option<&ArmId> {
        self.face.id.as_ref().filter(|_| self.face.exists || self.origin.is_some())
    }

    /// The id of its one resource, if Azure showed that when it was last read.
    pub fn existing_id(&self) -> Option<&ArmId> {
        self.face.id.as_ref().filter(|_| self.face.exists)
    }

    /// Whether it is a part of a cluster that has made this resource or keeps it up, and does not only borrow it.
    pub fn holds(&self, id: &ArmId) -> bool {
        self.parts.as_ref().is_some_and(|parts| parts.held.binary_search(id).is_ok())
    }

    /// Whether it is a part of a cluster for which zaffre has neither made nor found anything.
    pub(crate) fn has_nothing_in_azure(&self) -> bool {
        // Only zaffre leaves an empty list of intents.
        memory::intents_of(&self.object()).is_some_and(|intents| intents.is_empty())
    }

    /// What is remembered of its resources.
    pub fn memories(&self) -> Memories {
        if self.key.kind.is_cluster_api() {
            return memory::memories_of(&self.object());
        }
        self.stored_id().map(|id| (id.clone(), memory::of(&self.object()))).into_iter().collect()
    }

    /// Whether someone has changed the object since `earlier` in a way that calls for a pass.
    pub fn calls_for_a_pass_after(&self, earlier: &Self) -> bool {
        let has_new_version =
            self.new_version_annotation.is_some() && self.new_version_annotation != earlier.new_version_annotation;
        let was_handed_over = earlier.operator.is_some() && self.operator != earlier.operator;
        let is_aimed_anew = earlier.stored_id().is_some() && self.stored_id() != earlier.stored_id();
        self.trigger != earlier.trigger
            || self.generation != earlier.generation && !self.is_generation_noted
            || self.has_lost_finalizer_since(earlier)
            || has_new_version
            || was_handed_over
            || is_aimed_anew
    }

    /// Whether someone else has taken our finalizer off, as `kubectl replace` does.
    pub fn has_lost_finalizer_since(&self, earlier: &Self) -> bool {
        self.uid == earlier.uid && earlier.has_finalizer && !self.has_finalizer && !self.face.is_deleting
    }
}
