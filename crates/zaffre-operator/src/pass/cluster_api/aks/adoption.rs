//! Makes the objects of Cluster API for a ManagedCluster or an agent pool that asks to be adopted.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use zaffre_capi::Event;
use zaffre_capi::aks::{self, ADOPT};
use zaffre_capi::contract::{self, Part, WATCH_FILTER};
use zaffre_catalog::Owner;
use zaffre_model::{Problem, Reason};
use zaffre_object::{Meta, Record};
use zaffre_plan::Subject;

use super::no_later_than;
use super::objects::{self, key_of};
use crate::api::{ApiError, collection_of, if_found};
use crate::core_kinds::CoreKind;
use crate::pass::Ending;
use crate::pass::tracked::Tracked;
use crate::store::Link;

const RETRY: Duration = Duration::from_secs(30);

/// Follows the object's own pass. Ready is about Azure, so an event tells of a problem.
pub(in crate::pass) async fn adopt(tracked: &Tracked<'_>, ending: Ending) -> Ending {
    let record = tracked.latest();
    if record.other_operator(&tracked.shared.settings.pod_namespace).is_some() {
        return ending;
    }
    // Until Azure has it, a cluster still needs the pools in its own spec.
    if !record.face.is_usable || record.face.is_deleting || !record.awaits_adoption {
        return ending;
    }
    let problem = scaffold(tracked, &record).await.err();
    let event = problem.as_ref().map(|problem| Event { reason: "AdoptionFailed", message: problem.message.clone() });
    tracked.shared.carryover.raise(tracked, Vec::from_iter(event));
    no_later_than(ending, problem.map(|_| RETRY))
}

async fn scaffold(tracked: &Tracked<'_>, record: &Record) -> Result<(), Problem> {
    let (shared, object) = (tracked.shared, record.object());
    let subject = Subject { kind: record.key.kind, version: record.version, object: &object };
    let owner = owner_of(tracked, &subject);
    let (core, cluster_name) = if aks::is_managed_cluster(subject.kind) {
        (CoreKind::Cluster, None)
    } else if aks::is_agent_pool(subject.kind) {
        let owner = owner.as_ref().filter(|owner| owner.holder.is_some() || owner.awaits_adoption);
        let owner = owner.ok_or_else(|| refusal("spec.owner.name must name a ManagedCluster that is adopted too"))?;
        let Some(name) = cluster_holding(tracked, owner) else { return Ok(()) };
        (CoreKind::MachinePool, Some(name))
    } else {
        return Err(refusal(&format!("{ADOPT} is only for a ManagedCluster and its agent pools")));
    };
    let collection = shared.core_kinds.collection(&shared.api, core, &record.key.namespace).await;
    let collection = collection.map_err(|error| error.while_trying_to(&format!("create a {core}")))?;
    let core_version = &shared.core_kinds.found(core).await.api_version;
    let manifests = if let Some(name) = &cluster_name {
        aks::scaffold_pool(&subject, name, core_version)
    } else {
        // A group that another cluster has adopted stays that one's.
        let group =
            owner.map(|group| (group.object(), group)).filter(|(object, _)| aks::controller_of(object).is_none());
        let group = group.as_ref().map(|(object, own)| Subject { kind: own.key.kind, version: own.version, object });
        aks::scaffold_cluster(&subject, group.as_ref(), core_version)
    };
    create_all(tracked, &collection, manifests).await
}

/// The first manifest is Cluster API's own, and the others are holders. Those that exist are left as they are.
async fn create_all(tracked: &Tracked<'_>, of_core: &str, manifests: Vec<Value>) -> Result<(), Problem> {
    let (shared, name) = (tracked.shared, &tracked.record.key.name);
    let collection = |manifest: &Value| match Part::of_holder(manifest) {
        Some(part) => key_of(tracked, part.kind(), name).map(|key| collection_of(&key)),
        None => Ok(of_core.to_owned()),
    };
    let collections = manifests.iter().map(collection).collect::<Result<Vec<_>, _>>()?;
    let read = if_found(shared.api.get(format!("{of_core}/{name}")).await);
    if let Some(found) = read.map_err(|error| error.while_trying_to("look for an owner of this name"))? {
        let reference = contract::infrastructure_of(&found);
        let is_for_this = Part::of_holder(reference).is_some() && reference["name"] == **name;
        if !is_for_this || Meta::of(&found).is_deleting() {
            let kind = manifests[0]["kind"].as_str().unwrap_or_default();
            return Err(refusal(&format!("another {kind} is named {name} already")));
        }
    }
    for (mut manifest, collection) in manifests.into_iter().zip(collections) {
        if let Some(filter) = &shared.settings.watch_filter {
            manifest["metadata"]["labels"][WATCH_FILTER] = filter.as_str().into();
        }
        let kind = manifest["kind"].as_str().unwrap_or_default();
        match shared.api.create(&collection, &manifest).await {
            Ok(()) | Err(ApiError::Conflict) => {}
            Err(error) => return Err(error.while_trying_to(&format!("create {kind} {name}"))),
        }
    }
    Ok(())
}

fn owner_of(tracked: &Tracked<'_>, subject: &Subject) -> Option<Arc<Record>> {
    let Owner::Kind(owner) = subject.kind.owner else { return None };
    let (kind, name) =
        (zaffre_catalog::kind(owner.group, owner.kind)?, subject.object["spec"]["owner"]["name"].as_str()?);
    let key = objects::key_of(tracked, kind, name).ok()?;
    tracked.shared.store.add_link(&tracked.record.key, Link::Edits(key.clone()));
    tracked.shared.store.get(&key)
}

/// The name of the Cluster, once a ManagedCluster has one.
fn cluster_holding(tracked: &Tracked<'_>, cluster: &Record) -> Option<String> {
    let control_plane = tracked.shared.store.get(cluster.holder.as_deref()?).filter(|own| !own.face.is_deleting)?;
    contract::cluster_of(&control_plane.object()).map(str::to_owned)
}

fn refusal(why: &str) -> Problem {
    Problem::error(Reason::InvalidSpec, format!("Cannot adopt this object: {why}"))
}
