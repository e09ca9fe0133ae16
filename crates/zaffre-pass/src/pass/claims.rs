//! What the index of claims cannot know by itself: the subscriptions of credentials, and names in ConfigMaps.

use std::collections::HashMap;
use std::sync::Arc;

use zaffre_capi::Neighbours;
use zaffre_model::names::setting::USE_GLOBAL_CREDENTIAL;
use zaffre_model::{ArmId, Pace, Problem};
use zaffre_object::{Claim, Controls, Key, Record, Vicinity, World};

use super::access::lasting_choice_of;
use super::tracked::Tracked;
use crate::{Controller, Sort};
use zaffre_object::if_found;

/// By object, the subscription of its credential; none if it has no credential.
type Subscriptions = HashMap<Key, Option<String>>;

impl Tracked<'_> {
    /// The other objects' claims on a resource.
    pub async fn claims_on(&self, id: &ArmId) -> Result<Vec<Claim>, Problem> {
        let found = self.subscriptions(|world| world.at(id).cloned().collect()).await?;
        Ok(self
            .controller
            .store
            .world(|world| world.claims_on(&self.record, id, &|other| found.get(&other.key)?.clone())))
    }

    /// All that other objects have to do with a resource.
    pub async fn vicinity(&self, id: &ArmId) -> Result<Vicinity, Problem> {
        read_names(self.controller).await?;
        let near = |world: &World| world.at(id).chain(world.under(id)).chain(world.over(id)).cloned().collect();
        let found = self.subscriptions(near).await?;
        let mut vicinity = self.controller.store.world(|world| {
            // Others note their children on the object while its pass runs.
            let own = world.get(&self.record.key).filter(|own| own.uid == self.record.uid).unwrap_or(&self.record);
            world.vicinity(own, id, &|other| found.get(&other.key)?.clone())
        });
        // A freeze of the object's own namespace, or of all, has a reason of its own.
        let is_frozen = |record: &Record| self.controller.host.hold(&record.key.namespace).is_some();
        for claim in vicinity.below.iter_mut().filter(|_| !is_frozen(&self.record)) {
            claim.is_left_alone |= is_frozen(&claim.record);
        }
        Ok(vicinity)
    }

    /// What other objects have to do with the resources of this AzureCluster.
    pub async fn neighbours(&self, controls: &Controls) -> Result<Neighbours, Problem> {
        read_names(self.controller).await?;
        let own = self.latest();
        let found = self.subscriptions(|world| world.around(&own)).await?;
        Ok(self.controller.store.world(|world| {
            world.neighbours(&own, controls, self.controller.is_remembered(), &|other| found.get(&other.key)?.clone())
        }))
    }

    /// Asks until `near` names no new object, so that the caller finds the store as it was last seen here.
    async fn subscriptions(&self, near: impl Fn(&World) -> Vec<Arc<Record>>) -> Result<Subscriptions, Problem> {
        let mut found = Subscriptions::new();
        loop {
            let mut unknown = self.controller.store.world(&near);
            unknown.retain(|other| {
                other.key != self.record.key && other.part().is_none() && !found.contains_key(&other.key)
            });
            if unknown.is_empty() {
                return Ok(found);
            }
            for other in unknown {
                found.insert(other.key.clone(), subscription_of(self.controller, &other).await?);
            }
        }
    }
}

async fn subscription_of(controller: &Controller, record: &Record) -> Result<Option<String>, Problem> {
    let choice = lasting_choice_of(record, record.annotations.get(USE_GLOBAL_CREDENTIAL) == Some("true"));
    let stamp = controller.store.stamp(Sort::Secret, &(record.key.namespace.clone(), choice.secret().into()));
    match controller.sign_in.of_object(&record.key, choice, stamp.map(|stamp| stamp.resource_version)).await {
        Ok(resolved) => Ok(Some(resolved.session.subscription().to_owned())),
        // A Secret that cannot be read just now may well hold a credential.
        Err(problem) if problem.pace == Pace::Fast => Err(problem),
        Err(_) => Ok(None),
    }
}

/// An object that waits for its owner has not read its name yet, and claims its resource all the same.
async fn read_names(controller: &Controller) -> Result<(), Problem> {
    for record in controller.store.world(|world| world.unnamed().cloned().collect::<Vec<_>>()) {
        let (object, namespace) = (record.object(), &record.key.namespace);
        let [name, key] =
            ["name", "key"].map(|field| object["spec"]["azureNameFromConfig"][field].as_str().unwrap_or_default());
        if controller.store.stamp(Sort::ConfigMap, &(namespace.clone(), name.into())).is_none() {
            continue;
        }
        let read = if_found(controller.host.get(&Sort::ConfigMap.at(namespace, name)).await);
        let map = read.map_err(|error| error.while_trying_to(&format!("read the name of {}", record.key)))?;
        if let Some(name) = map.as_ref().and_then(|map| map["data"][key].as_str()) {
            controller.store.tell_name(&record.key, name);
        }
    }
    Ok(())
}
