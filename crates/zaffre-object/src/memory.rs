//! How an object stores what is remembered of its resources: the intent annotation, and `status.zaffre`.
//!
//! Annotations travel with every copy of a manifest, so each intent is signed with the object and the id that it is of.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use zaffre_capi::Memories;
use zaffre_model::names::record;
use zaffre_model::{ArmId, Digest, Intent, Memory, Origin, Outcome};

use crate::Meta;
use crate::packing::{pack, unpack};

/// What the annotation holds beside the intent. Release 0.1.0 wrote none of it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Signature {
    /// The object, as `namespace/name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    /// The digest of the resource's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<Digest>,
    /// Left out where the intent's `created` tells it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

#[derive(Serialize, Deserialize)]
struct Signed {
    /// None for a resource that was handed over before the object had looked at it.
    #[serde(flatten)]
    intent: Option<Intent>,
    #[serde(flatten)]
    signature: Signature,
}

pub(crate) fn signer(meta: Meta) -> String {
    format!("{}/{}", meta.namespace(), meta.name())
}

pub(crate) fn signature_of(object: &Value) -> Option<Signature> {
    unpack(Meta::of(object).annotation(record::INTENT)?)
}

pub(crate) fn digest_of(id: &ArmId) -> Digest {
    Digest::of(&id.folded().into())
}

/// What an object of one resource remembers. Memory that cannot be read is as good as lost.
pub fn of(object: &Value) -> Memory {
    signed(object).0
}

pub(crate) fn signed(object: &Value) -> (Memory, Signature) {
    let stored = Meta::of(object).annotation(record::INTENT).and_then(unpack);
    let Signed { mut intent, signature } = stored.unwrap_or(Signed { intent: None, signature: Signature::default() });
    if let Some(intent) = intent.as_mut().filter(|_| signature.object.is_none()) {
        intent.is_of_first_release = true;
    }
    let outcome = Outcome::deserialize(&object["status"]["zaffre"]).unwrap_or_default();
    let origin = match &intent {
        Some(intent) if intent.created.is_some() => Some(Origin::Made),
        // Release 0.1.0 stored no origin, and confirmed an intent when the object became Ready.
        Some(_) if signature.origin.is_none() && outcome.confirmed.is_some() => Some(Origin::Adopted),
        Some(_) => signature.origin.or(Some(Origin::Found)),
        None => signature.origin,
    };
    (Memory { intent, outcome, origin }, signature)
}

/// The intent annotation for an `object` of one resource; none if there is nothing to keep.
///
/// `id` is the resource if that has just been worked out from the spec. A stored one may have been tampered with.
pub fn annotation(object: &Value, id: Option<&ArmId>, memory: &Memory) -> Option<String> {
    let is_created = memory.intent.as_ref().is_some_and(|intent| intent.created.is_some());
    let signature = Signature {
        object: Some(signer(Meta::of(object))),
        resource: id.map(digest_of).or_else(|| signature_of(object)?.resource),
        origin: memory.origin.filter(|_| !is_created),
    };
    let signed = Signed { intent: memory.intent.clone(), signature };
    (memory.intent.is_some() || memory.is_made()).then(|| pack(json!(signed).to_string()))
}

/// The intents of an object of many resources; none if zaffre has never stored any for it.
pub fn intents_of(object: &Value) -> Option<BTreeMap<ArmId, Intent>> {
    serde_json::from_str(Meta::of(object).annotation(record::INTENT)?).ok()
}

/// The ids of those intents, each with its signature.
pub(crate) fn signatures_of(object: &Value) -> Option<BTreeMap<ArmId, Signature>> {
    serde_json::from_str(Meta::of(object).annotation(record::INTENT)?).ok()
}

/// The intents of an object of many resources, with what came of them.
pub fn memories_of(object: &Value) -> Memories {
    let mut memories = Memories::new();
    for (id, intent) in intents_of(object).unwrap_or_default() {
        memories.entry(id).or_default().intent = Some(intent);
    }
    let outcomes = BTreeMap::<ArmId, Outcome>::deserialize(&object["status"]["zaffre"]["resources"]);
    for (id, outcome) in outcomes.unwrap_or_default() {
        memories.entry(id).or_default().outcome = outcome;
    }
    memories
}

/// The intent annotation of an object of many resources. Whose those are, their tags tell.
pub fn annotation_of_many(object: &Value, memories: &Memories) -> Value {
    let entry = |(id, memory): (&ArmId, &Memory)| {
        let signature = Signature { object: Some(signer(Meta::of(object))), ..Signature::default() };
        Some((id.to_string(), json!(Signed { intent: Some(memory.intent.clone()?), signature })))
    };
    memories.iter().filter_map(entry).collect()
}

/// The annotations that go with the memory of an object of one resource.
const OF_ONE_RESOURCE: [&str; 9] = [
    record::DIRECTORY_ID,
    record::INTENT,
    record::RESOURCE_ID,
    record::RELEASED_CHILDREN,
    record::CREDENTIAL,
    record::AZURE_NAME_FROM_CONFIG,
    record::LINK_NAME,
    record::CHILD_ID_OVERRIDE,
    record::LATEST_GENERATION,
];

/// The merge patch of the annotations that makes an object forget all.
pub fn oblivion(has_many: bool) -> Value {
    if has_many {
        // No annotation at all would say that CAPZ has looked after the object.
        return json!({ record::INTENT: "{}", record::RELEASED_CHILDREN: null });
    }
    OF_ONE_RESOURCE.into_iter().map(|name| (name, Value::Null)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_memory_of_release_0_1_0_tells_its_origin() {
        let digest = Digest::of(&Value::Null);
        let rows = [
            (json!({ "digest": digest, "created": "2026-01-01T00:00:00Z" }), json!({}), Origin::Made),
            (json!({ "digest": digest }), json!({ "confirmed": digest }), Origin::Adopted),
            (json!({ "digest": digest }), json!({}), Origin::Found),
        ];
        for (intent, outcome, expected) in rows {
            let metadata =
                json!({ "namespace": "a", "name": "rg", "annotations": { record::INTENT: intent.to_string() } });
            let mut object = json!({ "metadata": metadata, "status": { "zaffre": outcome } });
            let memory = of(&object);
            assert_eq!(memory.origin, Some(expected));

            object["metadata"]["annotations"][record::INTENT] = annotation(&object, None, &memory).into();
            assert_eq!(of(&object), memory);
            assert_eq!(signature_of(&object).unwrap().object.unwrap(), "a/rg");
        }
    }
}
