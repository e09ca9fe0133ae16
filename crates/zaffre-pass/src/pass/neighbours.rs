//! The other objects that rendering looks at: owner, references, Secrets and ConfigMaps.

use std::collections::HashMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use serde::de::DeserializeOwned;
use zaffre_model::{Hold, Problem, Reason, Secrets};
use zaffre_object::lookup::{Demand, Inputs, Surroundings};
use zaffre_object::{Key, Record};
use zaffre_plan::{Dependency, Input, Lookup, ObjectRef, dependencies, export_targets, known_secrets};

use super::draft::Draft;
use crate::Sort;
use crate::store::Link;
use zaffre_object::{ApiError, if_found};

pub(super) struct Neighbours<'a> {
    draft: &'a Draft<'a>,
    dependencies: Vec<Dependency>,
    exported: Vec<Dependency>,
    inputs: HashMap<(String, Dependency), Input>,
}

impl<'a> Neighbours<'a> {
    /// Notes what the object depends on, so that from now on any change to those things wakes it.
    pub fn of(draft: &'a Draft<'a>) -> Self {
        let subject = draft.subject();
        let (dependencies, exported) = (dependencies(&subject), export_targets(&subject));
        let neighbours = Self { draft, dependencies, exported, inputs: HashMap::new() };
        let named = |name: &str| (draft.record.key.namespace.clone(), name.into());
        let links =
            neighbours.dependencies.iter().chain(&neighbours.exported).filter_map(|dependency| match dependency {
                Dependency::Owner(object) | Dependency::Object(object) => neighbours.key_of(object).map(Link::Object),
                Dependency::Secret(name) => Some(Link::Secret(named(name))),
                Dependency::ConfigMap(name) => Some(Link::ConfigMap(named(name))),
            });
        let going = neighbours.ancestors_being_deleted().map(|ancestor| Link::Object(ancestor.key.clone()));
        draft.controller.store.link(&draft.record.key, links.chain(going).chain([draft.credential_link()]).collect());
        neighbours
    }

    fn key_of(&self, object: &ObjectRef) -> Option<Key> {
        Key::of(&self.draft.record.key.namespace, object)
    }

    /// Lets `render` look things up. The store is locked meanwhile.
    pub fn look<T>(&self, render: impl FnOnce(&dyn Lookup) -> T) -> T {
        let (controller, own) = (self.draft.controller, &*self.draft.record);
        let planned = |dependency: &Dependency| {
            let Dependency::Object(object) = dependency else { return None };
            let key = self.key_of(object)?;
            controller.store.id_within_cycle(&own.key, &key).map(|id| (key, id))
        };
        let in_cycle = &self.dependencies.iter().filter_map(planned).collect();
        let demand = if controller.is_command() {
            Demand::Ids
        } else {
            Demand::Existence { own, served: &controller.kinds, in_cycle }
        };
        let (namespace, inputs) = (&own.key.namespace, self);
        controller.store.world(|world| render(&Surroundings { world, namespace, inputs, demand }))
    }

    fn owner_ref(&self) -> Option<&ObjectRef> {
        self.dependencies.iter().find_map(|dependency| match dependency {
            Dependency::Owner(owner) => Some(owner),
            _ => None,
        })
    }

    /// The owner's object, if it is named and there.
    pub fn owner_record(&self) -> Option<Arc<Record>> {
        self.draft.controller.store.get(&self.key_of(self.owner_ref()?)?)
    }

    /// Fails as rendering would if the owner is not to be had, without reading anything.
    pub fn wait_for_owner(&self) -> Result<(), Problem> {
        self.owner_ref().map_or(Ok(()), |owner| self.look(|lookup| lookup.owner(owner)).map(drop))
    }

    fn ancestors_being_deleted(&self) -> impl Iterator<Item = Arc<Record>> {
        let ancestors = self.draft.record.face.id.iter().flat_map(|id| self.draft.controller.store.ancestors(id));
        ancestors.filter(|ancestor| ancestor.face.is_deleting)
    }

    /// Why nothing may be written under the owner for now.
    pub fn owner_hold(&self) -> Option<Hold> {
        // Azure empties a group long before the objects further down are told to go.
        if let Some(ancestor) = self.ancestors_being_deleted().find(|ancestor| ancestor.face.is_being_removed) {
            let message = format!("{}, in which the resource lies, is being deleted", ancestor.key);
            return Some(Hold { reason: Reason::WaitingForOwner, message });
        }
        let face = &self.owner_record()?.face;
        let state = if face.is_deleting {
            Some("is being deleted")
        } else {
            (face.is_at_work && !self.draft.controller.is_command()).then_some("has an operation running in Azure")
        };
        Some(Hold { reason: Reason::WaitingForOwner, message: format!("The owner {} {}", self.owner_ref()?, state?) })
    }

    /// Reads the inputs of one kind. Those that the watch has not shown are missing, and wake the object when they come.
    pub async fn read_inputs(&mut self, kind: Sort) -> Result<(), Problem> {
        let namespace = &self.draft.record.key.namespace;
        // Exported keys are read to be struck from what Azure says.
        let exported = self.exported.iter().filter(|_| kind == Sort::Secret);
        for dependency in self.dependencies.iter().chain(exported) {
            let ((Sort::Secret, Dependency::Secret(name)) | (Sort::ConfigMap, Dependency::ConfigMap(name))) =
                (kind, dependency)
            else {
                continue;
            };
            if self.draft.controller.store.stamp(kind, &(namespace.clone(), name.as_str().into())).is_none() {
                continue;
            }
            let input = match kind {
                Sort::Secret => self.read(kind, name).await.map(secret_input),
                _ => self.read(kind, name).await.map(config_map_input),
            };
            let input = if_found(input).map_err(|error| error.while_trying_to(&format!("read {kind:?} {name}")))?;
            self.inputs.extend(input.map(|input| ((namespace.to_string(), dependency.clone()), input)));
        }
        Ok(())
    }

    async fn read<T: DeserializeOwned>(&self, sort: Sort, name: &str) -> Result<T, ApiError> {
        let object = self.draft.controller.host.get(&sort.at(&self.draft.record.key.namespace, name)).await?;
        // The parser's message could quote a value.
        serde_json::from_value(object).map_err(|_| ApiError::NoAnswer("it is malformed".to_owned()))
    }

    /// What to strike from Azure's messages, for when the object is not rendered.
    pub fn secret_values(&self) -> Secrets {
        Secrets { values: self.look(|lookup| known_secrets(&self.draft.subject(), lookup)), ..Secrets::default() }
    }
}

impl Inputs for Neighbours<'_> {
    fn input(&self, namespace: &str, name: Dependency) -> Option<&Input> {
        self.inputs.input(namespace, name)
    }

    /// A command has refused an input that is missing by mistake when it read its files.
    fn may_lack(&self, _: &str, _: &Dependency, _: Option<&str>) -> bool {
        self.draft.controller.is_command()
    }
}

fn secret_input(secret: Secret) -> Input {
    let data = secret.data.into_iter().flatten().map(|(key, value)| (key, value.0));
    Input { uid: secret.metadata.uid.unwrap_or_default(), data: data.collect() }
}

fn config_map_input(map: ConfigMap) -> Input {
    let text = map.data.into_iter().flatten().map(|(key, value)| (key, value.into_bytes()));
    let binary = map.binary_data.into_iter().flatten().map(|(key, value)| (key, value.0));
    Input { uid: map.metadata.uid.unwrap_or_default(), data: text.chain(binary).collect() }
}
