//! Whether an object's stored id is still the one that its spec tells.

use zaffre_model::names::record;
use zaffre_model::{ArmId, KNOWN_LATER, Problem, Reason};
use zaffre_plan::Above;

use super::{ANY_SUBSCRIPTION, World, in_subscription};
use crate::{Meta, Record};

impl World {
    /// None if the object has no stored id, or if nothing that is known speaks against it.
    ///
    /// The reason is `InvalidSpec` if the object itself was changed, and `ResourceIdChanged` if its owner's object was.
    pub fn disagreement(&self, record: &Record) -> Option<Problem> {
        if record.has_altered_id() {
            let object = record.object();
            let stored = record::IDS.into_iter().find_map(|name| Some((name, Meta::of(&object).annotation(name)?)));
            let (name, altered) = stored.unwrap_or((record::RESOURCE_ID, ""));
            let message = format!(
                "The annotation {name} was changed to {altered}, which this object does not stand for. Remove it"
            );
            return Some(Problem::error(Reason::InvalidSpec, message));
        }
        let stored = record.stored_id()?;
        let changed = |what: &str| {
            let message = format!(
                "The object stands for {stored}, and its spec now gives another {what}. Change that back, or make a new object"
            );
            Some(Problem::error(Reason::InvalidSpec, message))
        };
        let Some(placement) = &record.placement else { return changed("owner or name") };
        let has_new_name = placement
            .site
            .name
            .as_deref()
            .is_some_and(|name| name != KNOWN_LATER && name.to_lowercase() != stored.name().to_lowercase());
        if has_new_name || !stored.is_of_type(&placement.arm_type) {
            return changed("type or name");
        }
        let is_same = |told: Option<ArmId>| match (told, stored.subscription()) {
            (Some(told), Some(own)) if told.subscription() == Some(ANY_SUBSCRIPTION) => {
                in_subscription(&told, own).or_else(|| ArmId::of_subscription(own).ok()) == stored.parent()
            }
            (told, _) => told == stored.parent(),
        };
        match (self.scope_of(&placement.site.above).map(is_same), &placement.site.above) {
            (Some(true), _) => None,
            (Some(false), Above::Object(owner)) if !placement.has_new_owner => {
                let message = format!(
                    "The object stands for {stored}, and its owner {} now stands for another resource. Change that back, \
                     or make a new object",
                    owner.name
                );
                Some(Problem::error(Reason::ResourceIdChanged, message))
            }
            (None, _) if !placement.has_new_owner => None,
            _ => changed("owner"),
        }
    }
}

/// The problem of an object that holds `former`, and for which a new credential or owner now gives `id`.
pub fn id_changed(former: &ArmId, id: &ArmId) -> Problem {
    let message = format!(
        "The object stands for {former}, and its owner and name now give {id}. Change them back, or make a new object"
    );
    Problem::error(Reason::ResourceIdChanged, message)
}
