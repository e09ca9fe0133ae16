//! The owners, references, Secrets and ConfigMaps that rendering an object looks up, for the operator and every command.

use std::collections::HashMap;

use zaffre_catalog::{Kind, Scope};
use zaffre_model::{ArmId, KNOWN_LATER, Problem, Reason};
use zaffre_plan::{Dependency, Input, Lookup, ObjectRef};

use crate::{Key, Record, World};

/// The Secrets and ConfigMaps that a caller has read.
pub trait Inputs {
    /// One Secret or ConfigMap.
    fn input(&self, namespace: &str, name: Dependency) -> Option<&Input>;

    /// Whether a preview may leave out one key of an input that is missing, or all of them.
    fn may_lack(&self, _namespace: &str, _name: &Dependency, _key: Option<&str>) -> bool {
        false
    }
}

impl<S: std::hash::BuildHasher> Inputs for HashMap<(String, Dependency), Input, S> {
    fn input(&self, namespace: &str, name: Dependency) -> Option<&Input> {
        self.get(&(namespace.to_owned(), name))
    }
}

/// What is asked of the objects that a spec names.
#[derive(Clone, Copy)]
pub enum Demand<'a> {
    /// Their resources exist, since a write is about to rely on them.
    Existence {
        /// The object that is rendered.
        own: &'a Record,
        /// The kinds whose objects are known.
        served: &'a [&'static Kind],
        /// The ids of the objects that wait for this one in turn, so that waiting for them would never end.
        in_cycle: &'a HashMap<Key, ArmId>,
    },
    /// Their ids are known.
    Ids,
    /// Nothing: what is missing gets a stand-in, which is good only for finding mistakes.
    Nothing,
}

/// All that the objects of one namespace can name.
pub struct Surroundings<'a> {
    /// The objects.
    pub world: &'a World,
    /// The namespace.
    pub namespace: &'a str,
    /// The Secrets and ConfigMaps.
    pub inputs: &'a dyn Inputs,
    /// What is asked of the objects.
    pub demand: Demand<'a>,
}

impl Surroundings<'_> {
    fn find(&self, object: &ObjectRef, reason: Reason) -> Result<&Record, Problem> {
        let key = Key::of(self.namespace, object);
        if let Some(record) = key.as_ref().and_then(|key| self.world.get(key)) {
            return Ok(record);
        }
        let Demand::Existence { served, .. } = self.demand else { return Err(self.not_in_files(object, reason)) };
        let message = match key {
            Some(key) if served.iter().any(|kind| std::ptr::eq(*kind, key.kind)) => {
                format!("{object} does not exist in this namespace")
            }
            Some(_) => format!("{object} cannot be found: its CRD is not installed; add it to --crd-pattern"),
            None => format!("{object} cannot be found: zaffre has no such kind"),
        };
        Err(Problem::waiting(reason, message))
    }

    fn not_in_files(&self, object: &ObjectRef, reason: Reason) -> Problem {
        let message = format!("the files have no {object} in namespace {}; add it, or give an armId", self.namespace);
        Problem::waiting(reason, message)
    }

    /// The id of an object, where a command has placed it or the operator has stored that.
    fn foreseen(&self, object: &ObjectRef, reason: Reason) -> Result<(&Record, &ArmId), Problem> {
        let record = self.find(object, reason.clone())?;
        let id = self.world.placed_id(&record.key).ok_or_else(|| self.not_in_files(object, reason))?;
        Ok((record, id))
    }
}

impl Lookup for Surroundings<'_> {
    fn owner(&self, object: &ObjectRef) -> Result<ArmId, Problem> {
        refuse_principal(object)?;
        let Demand::Existence { own, .. } = self.demand else {
            return match self.foreseen(object, Reason::WaitingForOwner) {
                // An owner with no scope stands for a subscription that does not exist yet.
                Ok((owner, _)) => Ok(self.world.child_scope_of(&owner.key).cloned().unwrap_or_else(later)),
                Err(problem) => stand_in(object).filter(|_| matches!(self.demand, Demand::Nothing)).ok_or(problem),
            };
        };
        let owner = self.find(object, Reason::WaitingForOwner)?;
        let waiting = |state: &str| Problem::waiting(Reason::WaitingForOwner, format!("The owner {object} {state}"));
        // A child that exists does not stop being healthy because its owner is being updated.
        if own.face.id.is_none() && owner.face.is_deleting {
            return Err(waiting("is being deleted"));
        }
        if own.face.id.is_none() && !owner.face.is_usable {
            return Err(waiting("is not Ready"));
        }
        let scope = owner.existing_id().map(|id| owner.face.child_scope.as_ref().unwrap_or(id));
        scope.cloned().ok_or_else(|| waiting("does not exist in Azure"))
    }

    fn reference(&self, object: &ObjectRef) -> Result<ArmId, Problem> {
        refuse_principal(object)?;
        let Demand::Existence { in_cycle, .. } = self.demand else {
            return match self.foreseen(object, Reason::ReferenceNotFound) {
                Err(_) if matches!(self.demand, Demand::Nothing) => Ok(later()),
                found => Ok(found?.1.clone()),
            };
        };
        let target = self.find(object, Reason::ReferenceNotFound)?;
        let missing = || Problem::waiting(Reason::ReferenceNotFound, format!("{object} does not exist in Azure yet"));
        target.existing_id().or_else(|| in_cycle.get(&target.key)).cloned().ok_or_else(missing)
    }

    fn secret(&self, name: &str) -> Option<&Input> {
        self.inputs.input(self.namespace, Dependency::Secret(name.to_owned()))
    }

    fn config_map(&self, name: &str) -> Option<&Input> {
        self.inputs.input(self.namespace, Dependency::ConfigMap(name.to_owned()))
    }

    fn is_exported_later(&self, input: &Dependency, key: Option<&str>) -> bool {
        self.inputs.may_lack(self.namespace, input, key)
    }
}

/// The id of a database user or an Entra object is zaffre's own, and means nothing to ARM.
fn refuse_principal(object: &ObjectRef) -> Result<(), Problem> {
    if zaffre_catalog::kind(&object.group, &object.kind).and_then(Kind::principal).is_none() {
        return Ok(());
    }
    let fault = format!("{object} is no resource of ARM");
    Err(Problem::invalid(zaffre_model::Mistake::advised(
        fault,
        "read an Entra object's id from the ConfigMap that it exports",
    )))
}

fn later() -> ArmId {
    ArmId::of_subscription(KNOWN_LATER).expect("the words are a valid name")
}

/// An id of the right type for an owner that is missing, where its kind tells the type.
fn stand_in(owner: &ObjectRef) -> Option<ArmId> {
    let kind = zaffre_catalog::kind(&owner.group, &owner.kind).filter(|kind| !kind.is_generic())?;
    let group = format!("/subscriptions/{KNOWN_LATER}/resourceGroups/{KNOWN_LATER}");
    let (provider, types) = kind.arm_type.split_once('/')?;
    let levels: Vec<_> = types.split('/').flat_map(|collection| [collection, KNOWN_LATER]).collect();
    match kind.scope {
        Scope::ResourceGroup => format!("{group}/providers/{provider}/{}", levels.join("/")).parse().ok(),
        _ => group.parse().ok().filter(|group: &ArmId| group.is_of_type(kind.arm_type)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::scene::*;

    #[test]
    fn the_operator_needs_an_owner_that_exists_and_a_command_only_its_id() {
        let owner = ObjectRef { group: "resources.azure.com".into(), kind: "ResourceGroup".into(), name: "rg".into() };
        let condition = json!({ "type": "Ready", "status": "True", "observedGeneration": 1 });
        let ready = || group().made().with(&json!({ "status": { "conditions": [condition] } }));
        let rows = [
            (scene([network(), ready()]), [true, true, true]),
            (scene([network(), group().made()]), [false, true, true]),
            (scene([network().made(), group().made()]), [true, true, true]),
            (scene([network(), ready().deleted()]), [false, true, true]),
            (scene([network()]), [false, false, true]),
        ];
        for (row, (scene, expected)) in rows.into_iter().enumerate() {
            let (world, own, inputs) = (&scene.world(), &*scene.objects[0].record(), &HashMap::new());
            let existence = Demand::Existence { own, served: &[], in_cycle: &HashMap::new() };
            let is_found = |demand| Surroundings { world, namespace: "a", inputs, demand }.owner(&owner).is_ok();
            assert_eq!([existence, Demand::Ids, Demand::Nothing].map(is_found), expected, "row {row}");
        }
    }
}
