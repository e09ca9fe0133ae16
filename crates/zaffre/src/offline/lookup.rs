//! The files, as rendering sees them from one namespace.

use std::collections::HashMap;

use zaffre_catalog::{Scope, quirks};
use zaffre_model::{ArmId, Problem, Reason};
use zaffre_plan::{Dependency, Input, Lookup, Need, ObjectRef, Survey};

use super::inputs::{Inputs, Standing};
use super::stored::Why;
use super::{KNOWN_LATER, Resource, Unknown};

/// What objects may name although the files lack it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Absent {
    Nothing,
    /// Their values are then unknown.
    Secrets,
    /// The ids and bodies are then good only for finding mistakes.
    Anything,
}

/// The objects that only a cluster has, by namespace and name.
pub type Elsewhere = HashMap<(String, ObjectRef), Placed>;

/// Where an object's resource is.
#[derive(Clone)]
pub struct Placed {
    pub id: ArmId,
    /// The id under which what it owns lies.
    pub child_scope: ArmId,
}

pub(super) struct Files<'a> {
    resources: &'a [Resource],
    positions: HashMap<(&'a str, ObjectRef), usize>,
    pub(super) inputs: Inputs,
    pub(super) absent: Absent,
    pub(super) elsewhere: Elsewhere,
    /// The id of each resource, once it is placed.
    pub(super) ids: Vec<Option<ArmId>>,
}

impl<'a> Files<'a> {
    pub(super) fn new(resources: &'a [Resource], inputs: Inputs, absent: Absent) -> Self {
        let key = |resource: &'a Resource| {
            let (group, kind) = (resource.manifest.group().into(), resource.manifest.kind().into());
            (resource.namespace(), ObjectRef { group, kind, name: resource.name().into() })
        };
        let positions = resources.iter().map(key).zip(0..).collect();
        Self { resources, positions, inputs, absent, elsewhere: Elsewhere::new(), ids: vec![None; resources.len()] }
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

    pub(super) fn seen_by(&'a self, resource: &'a Resource) -> Namespace<'a> {
        Namespace { files: self, name: resource.namespace() }
    }
}

pub(super) struct Namespace<'a> {
    files: &'a Files<'a>,
    name: &'a str,
}

impl Namespace<'_> {
    fn elsewhere(&self, object: &ObjectRef) -> Option<&Placed> {
        self.files.elsewhere.get(&(self.name.to_owned(), object.clone()))
    }

    fn find(&self, object: &ObjectRef, reason: Reason) -> Result<(&Resource, ArmId), Problem> {
        let position = self.files.position(self.name, object);
        let found =
            position.and_then(|position| Some((&self.files.resources[position], self.files.ids[position].clone()?)));
        found.ok_or_else(|| {
            let message = format!("the files have no {object} in namespace {}; add it, or give an armId", self.name);
            Problem::waiting(reason, message)
        })
    }
}

impl Lookup for Namespace<'_> {
    fn owner(&self, object: &ObjectRef) -> Result<ArmId, Problem> {
        if let Some(placed) = self.elsewhere(object) {
            return Ok(placed.child_scope.clone());
        }
        let (owner, id) = match self.find(object, Reason::WaitingForOwner) {
            Err(problem) if self.files.absent == Absent::Anything => return stand_in(object).ok_or(problem),
            found => found?,
        };
        let stands_for_subscription = quirks::mechanisms(owner.subject().arm_type()).subscription.is_some();
        Ok(ArmId::of_subscription(KNOWN_LATER).ok().filter(|_| stands_for_subscription).unwrap_or(id))
    }

    fn reference(&self, object: &ObjectRef) -> Result<ArmId, Problem> {
        if let Some(placed) = self.elsewhere(object) {
            return Ok(placed.id.clone());
        }
        self.find(object, Reason::ReferenceNotFound).map(|(_, id)| id).or_else(|problem| {
            ArmId::of_subscription(KNOWN_LATER).ok().filter(|_| self.files.absent == Absent::Anything).ok_or(problem)
        })
    }

    fn secret(&self, name: &str) -> Option<&Input> {
        self.files.inputs.get(self.name, Dependency::Secret(name.to_owned()))
    }

    fn config_map(&self, name: &str) -> Option<&Input> {
        self.files.inputs.get(self.name, Dependency::ConfigMap(name.to_owned()))
    }

    fn is_exported_later(&self, input: &Dependency, key: Option<&str>) -> bool {
        match self.files.inputs.standing(self.name, input, key) {
            Standing::Given => false,
            Standing::Unknown(Why::Absent) if matches!(input, Dependency::Secret(_)) => {
                self.files.absent >= Absent::Secrets
            }
            Standing::Unknown(Why::Absent) | Standing::LacksKey => self.files.absent == Absent::Anything,
            Standing::Exported(_) | Standing::Unknown(_) => true,
        }
    }
}

/// An id of the right type for an owner that the files lack, where its kind tells the type.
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
