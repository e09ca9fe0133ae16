//! A pool's AzureMachinePoolMachines with their Machines: making, updating and retiring them.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};
use zaffre_capi::contract::{self, DELETE_MACHINE, POOL_NAME, Part};
use zaffre_capi::pool::{self, Census, Departure, POOL_LABEL, Seen};
use zaffre_model::{ArmId, Problem};
use zaffre_object::condition::says_the_same;
use zaffre_object::member_policy::{self, is_picked};
use zaffre_object::membership::POOL_MACHINE_FINALIZER;
use zaffre_object::{Key, Meta};

use super::{Nodes, member_status};
use crate::pass::cluster_api::family::Family;
use crate::pass::metadata::reference_to;
use crate::pass::tracked::Tracked;
use crate::store::Link;
use crate::{CoreKind, Level, Place, Sort};
use zaffre_object::{ApiError, if_found};

struct Member {
    key: Key,
    object: Value,
    instance: Option<ArmId>,
    /// Null until Cluster API has made it.
    machine: Value,
}

pub(super) struct Members<'a> {
    tracked: &'a Tracked<'a>,
    all: Vec<Member>,
}

fn in_metadata<'a>(object: &'a Value, field: &str) -> &'a str {
    object["metadata"][field].as_str().unwrap_or_default()
}

impl<'a> Members<'a> {
    /// From the API server, since a watch that lags would have a second instance retired in place of the first.
    pub async fn read(tracked: &'a Tracked<'a>) -> Result<Self, Problem> {
        let (controller, own) = (tracked.controller, &tracked.record.key);
        let failed = |error: ApiError| error.while_trying_to("list the pool's machines");
        let label = pool::label_value(&own.name);
        let objects =
            controller.host.labelled(Sort::own(Part::PoolMachine.kind()), &own.namespace, (POOL_LABEL, &label));
        let objects = objects.await.map_err(failed)?;
        let mut machines = Vec::new();
        if let Some(label) = objects.iter().find_map(|object| object["metadata"]["labels"][POOL_NAME].as_str()) {
            let listed = controller.host.labelled(Sort::Core(CoreKind::Machine), &own.namespace, (POOL_NAME, label));
            machines = listed.await.map_err(failed)?;
        }
        let member = |object: Value| {
            let name = in_metadata(&object, "name");
            let key = Key { kind: Part::PoolMachine.kind(), namespace: own.namespace.clone(), name: name.into() };
            let machine = machines.extract_if(.., |it| contract::infrastructure_of(it)["name"] == name).next();
            let machine = machine.unwrap_or_default();
            controller.store.add_link(own, Link::Edits(key.clone()));
            let machine_name = machine["metadata"]["name"].as_str().unwrap_or(name);
            controller.store.add_link(own, Link::Core(CoreKind::Machine, (own.namespace.clone(), machine_name.into())));
            Member { key, instance: object["spec"]["providerID"].as_str().and_then(pool::id_in), object, machine }
        };
        Ok(Self { tracked, all: objects.into_iter().map(member).collect() })
    }

    pub fn departures(&self) -> BTreeMap<ArmId, Departure> {
        let departure = |Member { object, machine, .. }: &Member| match () {
            () if Meta::of(object).is_deleting() && object["status"]["provisioningState"] == "Deleting" => {
                Departure::Deleting
            }
            () if Meta::of(object).is_deleting() || Meta::of(machine).is_deleting() => Departure::Draining,
            () if contract::is_paused(object) || contract::is_paused(machine) => Departure::Kept,
            () if member_policy::is_kept(object) => Departure::Kept,
            () if is_picked(object) || is_picked(machine) => Departure::Picked,
            () => Departure::Staying,
        };
        self.all.iter().filter_map(|member| Some((member.instance.clone()?, departure(member)))).collect()
    }

    pub fn last_known_ready(&self) -> HashSet<ArmId> {
        let ready = self.all.iter().filter(|member| member.object["status"]["ready"] == true);
        ready.filter_map(|member| member.instance.clone()).collect()
    }

    /// Whether any has ever had a Node.
    pub fn have_joined(&self) -> bool {
        self.all.iter().any(|member| member.object["status"]["nodeRef"].is_object())
    }

    /// The pool's `status.instances`.
    pub fn summary(&self, census: &Census, nodes: Option<&Nodes>) -> Value {
        let entry = |instance| {
            member_status::entry(self.of(instance).map_or(&Value::Null, |member| &member.object), instance, nodes)
        };
        census.instances.iter().map(entry).collect()
    }

    fn of(&self, instance: &Seen) -> Option<&Member> {
        self.all.iter().find(|member| member.instance.as_ref() == Some(&instance.id))
    }

    /// Gives each instance a member that tells of it, and removes the others. `nodes` is none if they cannot be read.
    pub async fn show(
        &self,
        census: &Census,
        family: &Family,
        cluster: &str,
        nodes: Option<&Nodes>,
    ) -> Result<(), Problem> {
        let mut result = Ok(());
        for instance in &census.instances {
            result = result.and(match self.of(instance) {
                Some(member) => self.own(member).await.and(self.update(member, instance, nodes).await),
                None if instance.state == "Deleting" => Ok(()),
                None => self.create(instance, family, cluster).await,
            });
        }
        for member in self.all.iter().filter(|member| !contract::is_paused(&member.object)) {
            if !census.instances.iter().any(|instance| member.instance.as_ref() == Some(&instance.id)) {
                result = result.and(self.pick(member).await).and(self.remove(member).await);
            }
        }
        result
    }

    fn owner(&self) -> Value {
        let mut owner = json!(reference_to(&self.tracked.record));
        owner["blockOwnerDeletion"] = true.into();
        owner
    }

    /// A restore from a backup takes the owner references off.
    async fn own(&self, Member { key, object, .. }: &Member) -> Result<(), Problem> {
        let mut owners = object["metadata"]["ownerReferences"].as_array().cloned().unwrap_or_default();
        let is_owned = owners.iter().any(|owner| owner["uid"] == *self.tracked.record.uid);
        if is_owned || Meta::of(object).is_deleting() || contract::is_paused(object) {
            return Ok(());
        }
        owners.push(self.owner());
        let (api, changes) = (&self.tracked.controller.host, json!({ "ownerReferences": owners }));
        let owned = api.patch_metadata(&Place::of(key), in_metadata(object, "resourceVersion"), changes).await;
        if_found(owned).map(drop).map_err(|error| error.while_trying_to(&format!("become the owner of {key}")))
    }

    async fn create(&self, instance: &Seen, family: &Family, cluster: &str) -> Result<(), Problem> {
        let (tracked, pool) = (self.tracked, &self.tracked.record.key);
        let name = instance.member_name(&pool.name);
        let key = Key { kind: Part::PoolMachine.kind(), namespace: pool.namespace.clone(), name: name.as_str().into() };
        // Its appearance wakes the pool, which then gives it a status.
        tracked.controller.store.add_link(pool, Link::Edits(key.clone()));
        let object = json!({
            "apiVersion": key.api_version(),
            "kind": key.kind.name,
            "metadata": {
                "name": name,
                "labels": pool::member_labels(cluster, &family.machine, &tracked.object),
                "finalizers": [POOL_MACHINE_FINALIZER],
                "ownerReferences": [self.owner()],
            },
            "spec": { "providerID": instance.provider_id, "instanceID": instance.id.name() },
        });
        let created = tracked.controller.host.create(Sort::own(key.kind), &pool.namespace, &object).await;
        created.map_err(|error| error.while_trying_to(&format!("create AzureMachinePoolMachine {name}")))
    }

    async fn update(&self, member: &Member, instance: &Seen, nodes: Option<&Nodes>) -> Result<(), Problem> {
        let Member { key, object, .. } = member;
        let status = member_status::next(object, instance, nodes, self.tracked.controller.now());
        if Meta::of(object).is_deleting() || contract::is_paused(object) || says_the_same(&status, &object["status"]) {
            return Ok(());
        }
        let stored =
            if_found(self.tracked.controller.host.replace_status(key, in_metadata(object, "uid"), status).await);
        stored.map(drop).map_err(|error| error.while_trying_to(&format!("store the status of {key}")))
    }

    /// Has Cluster API drain the instance's node and then delete its member. It waits for there to be a Machine.
    pub async fn retire(&self, instance: &Seen) -> Result<(), Problem> {
        let Some(member) = self.of(instance).filter(|member| !member.machine.is_null()) else { return Ok(()) };
        self.pick(member).await?;
        let message = format!("Deleting the Machine of instance {}, so that its node is drained", instance.id.name());
        self.tracked.emit(Level::Normal, "RetiringInstance", &message);
        delete_machine(self.tracked, &member.machine).await
    }

    /// A pool that is protected, or keeps what others delete, tells its own choice by this annotation.
    async fn pick(&self, Member { key, object, .. }: &Member) -> Result<(), Problem> {
        if is_picked(object) {
            return Ok(());
        }
        let changes = json!({ "annotations": { DELETE_MACHINE: "" } });
        let picked = self
            .tracked
            .controller
            .host
            .patch_metadata(&Place::of(key), in_metadata(object, "resourceVersion"), changes)
            .await;
        if_found(picked).map(drop).map_err(|error| error.while_trying_to(&format!("annotate {key}")))
    }

    /// For a member that has no instance.
    async fn remove(&self, member: &Member) -> Result<(), Problem> {
        delete_machine(self.tracked, &member.machine).await?;
        if Meta::of(&member.object).is_deleting() {
            return Ok(());
        }
        let deleted = if_found(
            self.tracked.controller.host.delete(&Place::of(&member.key), in_metadata(&member.object, "uid")).await,
        );
        deleted.map(drop).map_err(|error| error.while_trying_to(&format!("delete {}", member.key)))
    }
}

/// Does nothing if `machine` is null, or is being deleted already.
pub(super) async fn delete_machine(tracked: &Tracked<'_>, machine: &Value) -> Result<(), Problem> {
    if machine.is_null() || Meta::of(machine).is_deleting() {
        return Ok(());
    }
    let (controller, name) = (tracked.controller, in_metadata(machine, "name"));
    let place = Sort::Core(CoreKind::Machine).at(&tracked.record.key.namespace, name);
    let deleted = if_found(controller.host.delete(&place, in_metadata(machine, "uid")).await);
    deleted.map(drop).map_err(|error| error.while_trying_to(&format!("delete Machine {name}")))
}

/// Removes the members of a pool that is about to go. Uninstalling zaffre must not drain any node, though.
pub(in crate::pass::cluster_api) async fn disband(tracked: &Tracked<'_>) -> Result<(), Problem> {
    if tracked.is_crd_being_removed().await? {
        return Ok(());
    }
    let members = Members::read(tracked).await?;
    for member in &members.all {
        members.remove(member).await?;
    }
    Ok(())
}
