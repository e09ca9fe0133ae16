//! The objects around a cluster's object: its Machine, its Cluster and its AzureCluster.

use std::sync::Arc;

use k8s_openapi::api::core::v1::Secret;
use serde_json::Value;
use zaffre_capi::Context;
use zaffre_capi::contract::{self, Part};
use zaffre_model::{Problem, Reason};
use zaffre_object::gate::Oversight;
use zaffre_object::membership::{named_by, named_in};
use zaffre_object::{Key, Meta, Named};

use crate::pass::tracked::Tracked;
use crate::store::Link;
use crate::{CoreKind, Sort};
use zaffre_object::if_found;

/// An owner that has gone is null, which only a command, or an object that is being deleted, puts up with.
pub(super) struct Family {
    pub cluster: Value,
    /// The Machine or the MachinePool.
    pub machine: Value,
    pub azure_cluster: Arc<Value>,
}

impl Family {
    pub async fn of(tracked: &Tracked<'_>, part: Part) -> Result<Self, Problem> {
        let object = &tracked.object;
        let (machine, cluster_name) = if matches!(part, Part::Machine | Part::Pool | Part::PoolMachine) {
            let kind = if part == Part::Pool { CoreKind::MachinePool } else { CoreKind::Machine };
            let machine = read_owner(tracked, kind, contract::owner(object, &kind.to_string())).await?;
            let name = contract::cluster_through(&machine, object).map(str::to_owned);
            (machine, name)
        } else {
            (Value::Null, contract::owner(object, "Cluster").map(str::to_owned))
        };
        let cluster = read_owner(tracked, CoreKind::Cluster, cluster_name.as_deref()).await?;
        let azure_cluster = match part {
            Part::Cluster => object.clone(),
            _ if contract::is_paused(&cluster) => Arc::default(),
            _ => find_azure_cluster(tracked, &cluster, cluster_name.as_deref().unwrap_or_default())?.into(),
        };
        Ok(Self { cluster, machine, azure_cluster })
    }

    /// Whether the cluster is being deleted, so that nothing of it is to be made again.
    pub fn is_going(&self) -> bool {
        Meta::of(&self.cluster).is_deleting()
    }

    pub fn context<'a>(&'a self, tracked: &Tracked<'_>, subscription: &'a str) -> Context<'a> {
        let settings = &tracked.controller.settings;
        let context = Context::new(&self.cluster, &self.azure_cluster, subscription);
        Context {
            gates: settings.gates,
            contract: settings.contract,
            is_remembered: tracked.controller.is_remembered(),
            ..context
        }
    }
}

/// What a Cluster, and the holder or the pool that made the object, say of it. Either may be null.
pub(super) fn oversight_by(tracked: &Tracked<'_>, maker: &Value, cluster: &Value) -> Oversight {
    let (store, own) = (&tracked.controller.store, &tracked.record.key);
    let key_of = |field: &str| {
        let reference = &cluster["spec"][field];
        let of_cluster = Some(Part::Cluster.kind()).filter(|kind| reference["kind"] == kind.name);
        let kind = contract::holder_kind(reference).or(of_cluster)?;
        named_in(reference, &own.namespace).map(|(namespace, name)| Key { kind, namespace, name })
    };
    // Cluster API deletes the machines first, then the control plane, and the infrastructure last.
    let later = ["infrastructureRef", "controlPlaneRef"].into_iter().filter_map(key_of).take_while(|key| key != own);
    let is_protected = |key: Key| {
        store.add_link(own, Link::Edits(key.clone()));
        store.world(|world| {
            world.get(&key).is_some_and(|record| world.controls(record).is_ok_and(|its| its.is_protected))
        })
    };
    let oversight = Oversight::of(maker, cluster);
    // A pool of AKS only hands its objects to the control plane when their Cluster goes.
    let deletes = tracked.record.part() != Some(Part::ManagedPool);
    let is_sheltered =
        deletes && Meta::of(cluster).is_deleting() && (oversight.is_sheltered || later.into_iter().any(is_protected));
    let has_namesake = store.world(|world| world.has_staying_namesake(&tracked.record));
    Oversight { is_sheltered, has_namesake, ..oversight }
}

pub(super) async fn read_owner(tracked: &Tracked<'_>, kind: CoreKind, name: Option<&str>) -> Result<Value, Problem> {
    let (controller, key) = (tracked.controller, &tracked.record.key);
    let mut found = None;
    if let Some(named) = name.and_then(|name| named_by(name, &key.namespace)).filter(|named| named.0 == key.namespace) {
        controller.store.add_link(key, Link::Core(kind, named.clone()));
        let read = if_found(controller.host.get(&Sort::Core(kind).at(&named.0, &named.1)).await);
        found = read.map_err(|error| error.while_trying_to(&format!("read {kind} {}", named.1)))?;
    }
    // They are half of the object, which the pass holds to its end.
    if let Some(Value::Object(metadata)) = found.as_mut().and_then(|owner| owner.get_mut("metadata")) {
        metadata.remove("managedFields");
    }
    found.or((tracked.record.face.is_deleting || controller.is_command()).then_some(Value::Null)).ok_or_else(|| {
        let message = name.map_or_else(
            || format!("Waiting for Cluster API to make a {kind} the owner of this object"),
            |name| format!("Waiting for {kind} {name:?}, which does not exist"),
        );
        Problem::waiting(Reason::WaitingForOwner, message)
    })
}

/// Merges `changes` into a MachinePool, provided that it is still as it was read.
pub(super) async fn patch_machine_pool(tracked: &Tracked<'_>, pool: &Value, changes: Value) -> Result<(), Problem> {
    let (controller, namespace) = (tracked.controller, &tracked.record.key.namespace);
    let [name, version] = ["name", "resourceVersion"].map(|field| pool["metadata"][field].as_str().unwrap_or_default());
    let patched = controller.host.patch(&Sort::Core(CoreKind::MachinePool).at(namespace, name), version, changes).await;
    patched.map(drop).map_err(|error| error.while_trying_to(&format!("update MachinePool {name}")))
}

fn find_azure_cluster(tracked: &Tracked<'_>, cluster: &Value, cluster_name: &str) -> Result<Value, Problem> {
    let (store, own) = (&tracked.controller.store, &tracked.record.key);
    let (kind, reference) = (Part::Cluster.kind(), contract::infrastructure_of(cluster));
    if let Some(other) = reference["kind"].as_str().filter(|other| *other != kind.name) {
        let message =
            format!("The infrastructure of Cluster {cluster_name} is a {other}; this object needs an AzureCluster");
        return Err(Problem::error(Reason::InvalidSpec, message));
    }
    let name = named_in(reference, &own.namespace).map(|(_, name)| name).or_else(|| {
        store.members_of(Part::Cluster, &own.namespace, cluster_name).first().map(|record| record.key.name.clone())
    });
    let found = name.and_then(|name| {
        let key = Key { kind, namespace: own.namespace.clone(), name };
        store.add_link(own, Link::Edits(key.clone()));
        store.get(&key)
    });
    found.map(|record| record.object()).ok_or_else(|| {
        let message = format!("Waiting for the AzureCluster of Cluster {cluster_name:?}, which does not exist");
        Problem::waiting(Reason::WaitingForClusterInfrastructure, message)
    })
}

/// Reads a Secret, whose change then wakes the object.
pub(super) async fn read_secret(tracked: &Tracked<'_>, name: &Named) -> Result<Option<Secret>, Problem> {
    tracked.controller.store.add_link(&tracked.record.key, Link::Secret(name.clone()));
    let read = if_found(tracked.controller.host.get(&Sort::Secret.at(&name.0, &name.1)).await);
    let found = read.map_err(|error| error.while_trying_to(&format!("read Secret {}/{}", name.0, name.1)))?;
    Ok(found.and_then(|secret| serde_json::from_value(secret).ok()))
}
