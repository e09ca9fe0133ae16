//! Which objects of the cluster a plan takes in beside those of the files.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;
use zaffre_capi::contract::{self, CORE_GROUP};
use zaffre_catalog::CLUSTER_API_GROUP;
use zaffre_manifest::Manifest;
use zaffre_model::{Policy, Reason};
use zaffre_object::{Meta, Record, World};
use zaffre_plan::{Dependency, ObjectRef, Subject, dependencies, export_targets};

use super::objects::{Name, Object, Objects, as_manifest, core_name, name_of, name_of_dependency, name_of_key};
use super::snapshot::Snapshot;
use crate::offline::{Findings, Resource, credential_of};

/// The object that is the infrastructure of a Cluster, a Machine or a MachinePool.
pub(super) fn infrastructure_of((namespace, object): &Name, value: &Value) -> Option<Name> {
    let text = |field: &str| contract::infrastructure_of(value)[field].as_str().map(str::to_owned);
    let infrastructure = ObjectRef { group: CLUSTER_API_GROUP.to_owned(), kind: text("kind")?, name: text("name")? };
    (object.group == CORE_GROUP).then(|| (namespace.clone(), infrastructure))
}

/// The AzureManagedControlPlane of a Cluster, without which its pools cannot be translated.
fn control_plane_of((namespace, _): &Name, cluster: &Value) -> Option<Name> {
    let reference = Some(&cluster["spec"]["controlPlaneRef"]).filter(|reference| contract::is_translated(reference))?;
    let text = |field: &str| reference[field].as_str().map(str::to_owned);
    Some((
        namespace.clone(),
        ObjectRef { group: CLUSTER_API_GROUP.to_owned(), kind: text("kind")?, name: text("name")? },
    ))
}

/// The Cluster of one of Cluster API's own objects.
pub(super) fn cluster_of((namespace, object): &Name, value: &Value) -> Option<Name> {
    let name = value["spec"]["clusterName"].as_str().filter(|_| object.group == CORE_GROUP)?.to_owned();
    Some((namespace.clone(), ObjectRef { group: CORE_GROUP.to_owned(), kind: "Cluster".to_owned(), name }))
}

/// The objects, Secrets and ConfigMaps that the spec of an object of one resource names.
pub(super) fn named_by(namespace: &str, object: &Object) -> Vec<Name> {
    found_in(namespace, object, dependencies)
}

fn found_in(namespace: &str, object: &Object, find: fn(&Subject) -> Vec<Dependency>) -> Vec<Name> {
    let subject =
        object.live.as_ref().map(|live| live.subject(&object.value)).filter(|subject| !subject.kind.is_cluster_api());
    subject.iter().flat_map(find).map(|one| name_of_dependency(namespace, one)).collect()
}

impl Objects {
    /// Those of the files, those on which a change in the files bears, and those without which these cannot be planned.
    pub fn involved(&self, world: &World) -> BTreeSet<Name> {
        let in_files = self.all.values().filter(|object| object.is_in_files);
        let in_files: HashSet<_> = in_files.filter_map(|object| Some(&object.live.as_ref()?.key)).collect();
        // Whether an object of the files may write a resource that another one holds depends on the specs of both.
        let is_shared = |live: &Arc<Record>| {
            let id = live.held_id().filter(|_| live.has_intent && live.has_finalizer);
            id.is_some_and(|id| world.at(id).any(|other| other.part().is_none() && in_files.contains(&other.key)))
        };
        let going: HashSet<_> = self.going.iter().filter_map(|name| Some(&self.all[name].live.as_ref()?.key)).collect();
        let is_changed = |name: &Name| self.all.get(name).is_some_and(|object| object.is_changed);
        let stops_writing = |live: &Record| {
            let is_edited =
                is_changed(&name_of_key(&live.key)) || is_changed(&core_name("Namespace", "", &live.key.namespace));
            going.contains(&live.key) || is_edited && live.has_intent && world.policy(live) == Some(Policy::Skip)
        };
        let is_heir = |live: &Arc<Record>| {
            let mut others = world.id_of(&live.key).into_iter().flat_map(|id| world.at(id));
            others.any(|other| other.part().is_none() && other.key != live.key && stops_writing(other))
        };
        let has_changed_cluster = |name: &Name, value: &Value| {
            let Some((cluster, found)) = cluster_of(name, value).and_then(|name| self.all.get_key_value(&name)) else {
                return false;
            };
            found.is_changed || infrastructure_of(cluster, &found.value).is_some_and(|name| is_changed(&name))
        };
        let first = self.all.iter().filter(|(name, object)| {
            let mut inputs = named_by(&name.0, object).into_iter().filter(|name| name.1.group.is_empty());
            object.is_in_files
                || object.live.as_ref().is_some_and(|live| is_shared(live) || is_heir(live))
                || inputs.any(|input| is_changed(&input))
                || object.live.is_some() && is_changed(&core_name("Namespace", "", &name.0))
                || infrastructure_of(name, &object.value).is_some() && has_changed_cluster(name, &object.value)
        });
        let is_leaving = |name: &Name| self.is_going(name) || Meta::of(&self.all[name].value).is_deleting();
        let mut next: Vec<_> = first.map(|(name, _)| name.clone()).collect();
        // What waits for one of them may then be created or repaired too.
        let mut waiting = HashMap::<_, Vec<_>>::new();
        let waits =
            |live: &Record| live.existing_id().is_none() || live.shown_reason().is_some_and(Reason::awaits_an_object);
        for (name, _) in self.live().filter(|(_, live)| waits(live)) {
            for awaited in named_by(&name.0, &self.all[name]) {
                waiting.entry(awaited).or_default().push(name.clone());
            }
        }
        // What reads an export of one of them may be written too.
        let mut readers = HashMap::<_, Vec<_>>::new();
        for (name, _) in self.live() {
            for input in named_by(&name.0, &self.all[name]).into_iter().filter(|input| input.1.group.is_empty()) {
                readers.entry(input).or_default().push(name.clone());
            }
        }
        let mut all = Vec::new();
        while let Some(name) = next.pop() {
            next.extend(waiting.remove(&name).unwrap_or_default());
            let exports =
                self.all.get(&name).map(|object| found_in(&name.0, object, export_targets)).unwrap_or_default();
            next.extend(exports.iter().filter_map(|export| readers.remove(export)).flatten());
            all.push(name);
        }
        self.with_needs(all, |name| !is_leaving(name))
    }

    /// The objects with their Namespaces, their kin in Cluster API, and what they name that is not in Azure yet.
    pub fn with_needs(&self, mut next: Vec<Name>, admits: impl Fn(&Name) -> bool) -> BTreeSet<Name> {
        let mut owners = HashMap::new();
        for (name, Object { value, .. }) in &self.all {
            let owned = [infrastructure_of(name, value), control_plane_of(name, value)];
            owners.extend(owned.into_iter().flatten().map(|owned| (owned, name)));
        }
        let is_pending = |name: &Name| {
            self.all.get(name).and_then(|object| object.live.as_ref()).is_some_and(|live| live.existing_id().is_none())
        };
        let mut found = BTreeSet::new();
        while let Some(name) = next.pop() {
            let Some(object) = self.all.get(&name).filter(|_| admits(&name) && !found.contains(&name)) else {
                continue;
            };
            next.extend(named_by(&name.0, object).into_iter().filter(is_pending));
            next.extend(infrastructure_of(&name, &object.value));
            next.extend(control_plane_of(&name, &object.value));
            next.extend(cluster_of(&name, &object.value));
            next.extend(owners.get(&name).map(|owner| (*owner).clone()));
            next.push(core_name("Namespace", "", &name.0));
            found.insert(name);
        }
        found
    }

    /// The files in their order, then the other objects of `names`.
    pub fn manifests(&self, names: &BTreeSet<Name>) -> anyhow::Result<Vec<Manifest>> {
        let is_left_out = |name: &Name| self.all.contains_key(name) && !names.contains(name);
        let files = self.files.iter().filter(|manifest| !is_left_out(&name_of(&manifest.object)));
        let others = names.iter().map(|name| &self.all[name]).filter(|object| !object.is_in_files);
        files.cloned().map(Ok).chain(others.map(|object| as_manifest(&object.value))).collect()
    }

    /// Reads the Secrets and ConfigMaps that the objects need and the files lack.
    pub async fn absent_stores(
        &self,
        names: &BTreeSet<Name>,
        snapshot: &Snapshot<'_>,
        findings: &mut Findings,
    ) -> anyhow::Result<Vec<Manifest>> {
        let mut stores = self.stores_of(names)?;
        stores.retain(|name| !self.all.contains_key(name));
        snapshot.get_all(stores, findings).await?.values().map(as_manifest).collect()
    }

    /// The Secrets and ConfigMaps that the objects read, credentials included, which tell the subscription.
    pub fn stores_of<'a>(&self, names: impl IntoIterator<Item = &'a Name>) -> anyhow::Result<BTreeSet<Name>> {
        let mut stores = BTreeSet::new();
        for (name, object) in names.into_iter().map(|name| (name, &self.all[name])) {
            let bootstrap = contract::bootstrap_secret_of(&object.value);
            let mut secrets = Vec::from_iter(bootstrap.map(|secret| Dependency::Secret(secret.to_owned())));
            if object.live.as_ref().is_some_and(|live| !live.key.kind.is_cluster_api()) {
                secrets.extend(Resource::of(as_manifest(&object.value)?, 0).as_ref().map(credential_of));
            }
            stores.extend(secrets.into_iter().map(|secret| name_of_dependency(&name.0, secret)));
            stores.extend(named_by(&name.0, object));
        }
        stores.retain(|name| name.1.group.is_empty());
        Ok(stores)
    }

    /// The objects that stay, are not `involved`, and have a resource.
    pub fn elsewhere(&self, involved: &BTreeSet<Name>) -> Vec<Arc<Record>> {
        let others = self.live().filter(|(name, _)| !involved.contains(name) && !self.is_going(name));
        others.map(|(_, live)| live).filter(|live| live.existing_id().is_some()).cloned().collect()
    }
}
