//! The files, as rendering sees them from one namespace.

use std::collections::HashMap;
use std::sync::Arc;

use zaffre_model::ArmId;
use zaffre_object::lookup::{self, Demand, Surroundings};
use zaffre_object::{Record, World};
use zaffre_plan::{Dependency, Input, Need, ObjectRef, Survey};

use super::inputs::{Inputs, Standing};
use super::stored::Why;
use super::{Resource, Unknown};

/// What objects may name although the files lack it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Absent {
    Nothing,
    /// Their values are then unknown.
    Secrets,
    /// The ids and bodies are then good only for finding mistakes.
    Anything,
}

pub(super) struct Files<'a> {
    positions: HashMap<(&'a str, ObjectRef), usize>,
    pub(super) inputs: Inputs,
    pub(super) absent: Absent,
    /// The resources, and the objects that only a cluster has.
    pub(super) world: World,
}

impl<'a> Files<'a> {
    pub(super) fn new(resources: &'a [Resource], elsewhere: &[Arc<Record>], inputs: Inputs, absent: Absent) -> Self {
        let key = |resource: &'a Resource| (resource.namespace(), resource.record.key.reference());
        let mut world = World::default();
        for record in elsewhere.iter().chain(resources.iter().map(|resource| &resource.record)) {
            world.put(record.clone());
        }
        Self { positions: resources.iter().map(key).zip(0..).collect(), inputs, absent, world }
    }

    /// The id of a resource, once it is placed.
    pub(super) fn id_of(&self, resource: &Resource) -> Option<&ArmId> {
        self.world.placed_id(&resource.record.key)
    }

    pub(super) fn position(&self, namespace: &str, object: &ObjectRef) -> Option<usize> {
        self.positions.get(&(namespace, object.clone())).copied()
    }

    pub(super) fn unknown_to(&self, resource: &Resource) -> Vec<Unknown> {
        let unknown =
            |Need { field, on, key }| match (&on, self.inputs.standing(resource.namespace(), &on, key.as_deref())) {
                (Dependency::Secret(_) | Dependency::ConfigMap(_), Standing::Unknown(why)) => {
                    Some(Unknown { field, input: on, why })
                }
                _ => None,
            };
        Survey::of(&resource.subject()).needs.into_iter().filter_map(unknown).collect()
    }

    pub(super) fn seen_by(&'a self, resource: &'a Resource) -> Surroundings<'a> {
        let demand = if self.absent == Absent::Anything { Demand::Nothing } else { Demand::Ids };
        Surroundings { world: &self.world, namespace: resource.namespace(), inputs: self, demand }
    }
}

impl lookup::Inputs for Files<'_> {
    fn input(&self, namespace: &str, name: Dependency) -> Option<&Input> {
        self.inputs.get(namespace, name)
    }

    fn may_lack(&self, namespace: &str, input: &Dependency, key: Option<&str>) -> bool {
        match self.inputs.standing(namespace, input, key) {
            Standing::Given => false,
            Standing::Unknown(Why::Absent) if matches!(input, Dependency::Secret(_)) => self.absent >= Absent::Secrets,
            Standing::Unknown(Why::Absent) | Standing::LacksKey => self.absent == Absent::Anything,
            Standing::Exported(_) | Standing::Unknown(_) => true,
        }
    }
}
