//! The objects that go, and what the operator would delete for them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::json;
use zaffre_capi::contract::CORE_GROUP;
use zaffre_capi::contract::Part;
use zaffre_model::Desired;
use zaffre_model::Origin;
use zaffre_object::gate::Oversight;
use zaffre_object::{Controls, Defaults, Meta, Record, Tie, World};
use zaffre_pass::{Place, Sort};
use zaffre_plan::ObjectRef;
use zaffre_plan::decide::other_installation;

use super::involved::{cluster_of, infrastructure_of};
use super::objects::{Name, Object, Objects, as_manifest, core_name, name_of_key, title};
use crate::direct::stage::Stage;
use crate::direct::work::{Shape, Work};
use crate::offline::{Absent, Batch, Findings, Resource, Source};

impl Objects {
    /// Finds what is pruned or being deleted, and all that Kubernetes and Cluster API delete after it.
    pub fn mark_going(&mut self, prunes: bool, (world, since): (&mut World, Timestamp), findings: &mut Findings) {
        let is_deleting = |object: &Object| Meta::of(&object.value).is_deleting();
        let first = self
            .all
            .iter()
            .filter(|(_, object)| prunes && object.is_prunable || object.is_in_files && is_deleting(object));
        let mut going: BTreeSet<_> = first.map(|(name, _)| name.clone()).collect();
        loop {
            going
                .iter()
                .filter_map(|name| self.all[name].live.as_ref())
                .for_each(|record| world.tell_deleted(&record.key, since));
            let followers = self.followers(&going, world);
            if followers.is_empty() {
                break;
            }
            for (name, cause) in followers {
                if self.all[&name].is_in_files && self.all[&name].live.is_some() {
                    let (own, cause) = (title(&name), title(&cause));
                    findings.errors.push(format!("{own} is in the files, but would be deleted along with {cause}"));
                }
                going.insert(name);
            }
        }
        for name in going.iter().filter(|name| self.all[name].is_in_files && is_deleting(&self.all[name])) {
            findings.warnings.push(format!("{} is being deleted, which applying it does not stop", title(name)));
        }
        self.going = going;
    }

    /// The further objects that go once those of `going` do, each with one cause.
    fn followers(&self, going: &BTreeSet<Name>, world: &World) -> Vec<(Name, Name)> {
        let gone = || going.iter().map(|name| (name, &self.all[name].value));
        let by_uid: HashMap<_, _> =
            gone().filter_map(|(name, value)| Some((value["metadata"]["uid"].as_str()?, name))).collect();
        let by_infrastructure: HashMap<_, _> =
            gone().filter_map(|(name, value)| Some((infrastructure_of(name, value)?, name))).collect();
        // An owner that has neither made nor adopted its resource simply goes, and takes nothing along.
        let has_right = |owner: &Arc<Record>| {
            let mut sharers = world.id_of(&owner.key).into_iter().flat_map(|id| world.at(id));
            let is_anothers =
                |controls: Controls| other_installation(&owner.object()["status"], &controls.rules).is_some();
            world.deleted(&owner.key).is_some()
                && !world.controls(owner).is_ok_and(is_anothers)
                && sharers.any(|sharer| sharer.origin >= Some(Origin::Adopted))
        };
        let is_taken_along = |live: &&Record| world.is_taken_along(live) && world.owners_of(live).any(has_right);
        let cause = |name: &Name, object: &Object| {
            let live = object.live.as_deref();
            let owner = live.filter(is_taken_along).and_then(Record::owner).map(name_of_key);
            if let Some(owner) = owner.filter(|owner| going.contains(owner)) {
                return Some(owner);
            }
            // An owner that lets its resource stay cuts its objects loose before it goes.
            let is_cut =
                |uid: &str| live.is_some_and(|live| matches!(live.tie(), Tie::Reference(own) if **own == *uid));
            let references = Meta::of(&object.value).owners().filter(|owner| !is_cut(owner.uid));
            // The garbage collector keeps an object as long as one owner is left.
            let owners: Option<Vec<_>> = references.map(|owner| by_uid.get(owner.uid).copied()).collect();
            let holders = [Some(core_name("Namespace", "", &name.0)), cluster_of(name, &object.value)];
            let holder = holders.into_iter().flatten().find(|holder| going.contains(holder));
            owners.and_then(|mut all| all.pop()).or(by_infrastructure.get(name).copied()).cloned().or(holder)
        };
        let staying = self.all.iter().filter(|(name, _)| !going.contains(name));
        staying.filter_map(|(name, object)| Some((name.clone(), cause(name, object)?))).collect()
    }

    /// The database users that go. Theirs is the only deletion that needs a Secret, which is the admin's.
    pub fn going_users(&self) -> impl Iterator<Item = &Name> {
        let is_user = |live: &Arc<Record>| live.key.kind.principal().is_some_and(zaffre_model::Principal::is_user);
        self.going.iter().filter(move |name| self.all[*name].live.iter().any(is_user))
    }

    /// Puts every object on a stage, and marks those that go as deleted. `going` has the tasks for those.
    pub fn stage(&self, stage: &Stage<'_>, going: Option<&Work>) {
        // The Secrets and ConfigMaps come from the rendered files, which have decoded them.
        let places =
            self.all.iter().filter_map(|(name, object)| Some((name, Place::of_object(&object.value)?, object)));
        for (name, place, object) in
            places.filter(|(_, place, _)| !matches!(place.sort, Sort::Secret | Sort::ConfigMap))
        {
            stage.put_stored(object.staged());
            // An object with no finalizer would be gone at once, and yet it stays until its owner has gone.
            let lingers = object.live.as_ref().is_some_and(|live| !live.has_finalizer && live.owner().is_some())
                && !object.is_prunable
                && !self.is_going(&core_name("Namespace", "", &name.0));
            if self.is_going(name) && !lingers {
                stage.mark_deleted(&place);
            }
        }
        let tasks = going.into_iter().flat_map(|work| &work.tasks);
        for task in tasks.filter(|task| self.is_going(&name_of_key(&task.record.key))) {
            stage.cast_deleted(task, task.record.stored_id());
            let is_sheltered = task.oversight.is_sheltered
                && self.cluster_over(&task.record).is_some_and(|cluster| self.is_going(&cluster));
            stage.tell_oversight(task, Oversight { is_sheltered, ..task.oversight });
        }
    }

    /// The Cluster that an object is a part of, or that its holder is.
    fn cluster_over(&self, record: &Record) -> Option<Name> {
        let holder = record.holder.as_deref().and_then(|holder| self.record(holder));
        let name = holder.as_deref().unwrap_or(record).membership.as_ref()?.cluster.as_deref()?.to_owned();
        Some((
            record.key.namespace.to_string(),
            ObjectRef { group: CORE_GROUP.to_owned(), kind: "Cluster".to_owned(), name },
        ))
    }
}

/// The tasks for the objects that go; none if there is no such object, or if `findings` has gained an error.
///
/// The spec of an object of one resource is not rendered, since a deletion needs neither its inputs nor its owner.
pub(super) fn work(
    source: &Source,
    objects: &Objects,
    defaults: &Defaults,
    findings: &mut Findings,
) -> anyhow::Result<Option<Work>> {
    if objects.going.is_empty() {
        return Ok(None);
    }
    let is_single = |name: &Name| objects.all[name].live.iter().any(|live| !live.key.kind.is_cluster_api());
    let (singles, mut others): (Vec<_>, Vec<_>) = objects.going.iter().cloned().partition(is_single);
    others.extend(singles.iter().map(|(namespace, _)| core_name("Namespace", "", namespace)));
    let mut batch = Batch::default();
    // A cluster or a machine that the operator has never taken on simply goes, whatever is wrong with it.
    let is_untouched = |live: &Arc<Record>| {
        let is_external = live.membership.as_ref().is_some_and(|own| own.is_externally_managed);
        !live.has_finalizer && !is_external && matches!(live.part(), Some(Part::Cluster | Part::Machine))
    };
    for name in objects.with_needs(others, |name| !is_single(name) && !objects.all[name].live.iter().any(is_untouched))
    {
        batch.manifests.push(as_manifest(&objects.all[&name].value)?);
    }
    let mut unrendered = Vec::new();
    for name in &singles {
        let object = &objects.all[name];
        let id = object.live.as_ref().and_then(|live| live.stored_id().filter(|_| live.has_finalizer));
        if let Some((resource, id)) = Resource::of(as_manifest(&object.value)?, 0).zip(id) {
            let bare = Desired::new(id.clone(), resource.subject().api_version(), json!({}));
            unrendered.push((resource, Shape::Single(Box::new(bare))));
        }
    }
    // Its warnings are about writing.
    let mut of_rendering = Findings::default();
    let contents = source.render_batch(batch, Absent::Secrets, &mut of_rendering);
    findings.errors.extend(of_rendering.errors);
    Ok(contents.and_then(|contents| Work::of(contents, unrendered, defaults, |key| objects.record(key), findings)))
}
