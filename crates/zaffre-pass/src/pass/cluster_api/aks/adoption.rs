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
use crate::pass::End;
use crate::pass::tracked::Tracked;
use crate::store::Link;
use crate::{CoreKind, Sort};
use zaffre_object::{ApiError, if_found};

const RETRY: Duration = Duration::from_secs(30);

/// Follows the object's own pass. Ready is about Azure, so an event tells of a problem.
pub(in crate::pass) async fn adopt(tracked: &Tracked<'_>, end: End) -> End {
    let record = tracked.latest();
    if record.other_operator(&tracked.controller.settings.pod_namespace).is_some() {
        return end;
    }
    // Until Azure has it, a cluster still needs the pools in its own spec.
    if !record.face.is_usable || record.face.is_deleting || !record.awaits_adoption {
        return end;
    }
    let problem = scaffold(tracked, &record).await.err();
    let event = problem.as_ref().map(|problem| Event { reason: "AdoptionFailed", message: problem.message.clone() });
    tracked.controller.carryover.raise(tracked, Vec::from_iter(event));
    no_later_than(end, problem.map(|_| RETRY))
}

async fn scaffold(tracked: &Tracked<'_>, record: &Record) -> Result<(), Problem> {
    let (controller, object) = (tracked.controller, record.object());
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
    let core_version = controller.host.api_version_of(core).await;
    let core_version = &core_version.map_err(|error| error.while_trying_to(&format!("create a {core}")))?;
    let manifests = if let Some(name) = &cluster_name {
        aks::scaffold_pool(&subject, name, core_version)
    } else {
        // A group that another cluster has adopted stays that one's.
        let group =
            owner.map(|group| (group.object(), group)).filter(|(object, _)| aks::controller_of(object).is_none());
        let group = group.as_ref().map(|(object, own)| Subject { kind: own.key.kind, version: own.version, object });
        aks::scaffold_cluster(&subject, group.as_ref(), core_version)
    };
    create_all(tracked, Sort::Core(core), manifests).await
}

/// The first manifest is Cluster API's own, and the others are holders. Those that exist are left as they are.
async fn create_all(tracked: &Tracked<'_>, of_core: Sort, manifests: Vec<Value>) -> Result<(), Problem> {
    let (controller, namespace, name) = (tracked.controller, &tracked.record.key.namespace, &tracked.record.key.name);
    let sort_of = |manifest: &Value| match Part::of_holder(manifest) {
        Some(part) => key_of(tracked, part.kind(), name).map(|key| Sort::own(key.kind)),
        None => Ok(of_core),
    };
    let sorts = manifests.iter().map(sort_of).collect::<Result<Vec<_>, _>>()?;
    let read = if_found(controller.host.get(&of_core.at(namespace, name)).await);
    if let Some(found) = read.map_err(|error| error.while_trying_to("look for an owner of this name"))? {
        let reference = contract::infrastructure_of(&found);
        let is_for_this = Part::of_holder(reference).is_some() && reference["name"] == **name;
        if !is_for_this || Meta::of(&found).is_deleting() {
            let kind = manifests[0]["kind"].as_str().unwrap_or_default();
            return Err(refusal(&format!("another {kind} is named {name} already")));
        }
    }
    for (mut manifest, sort) in manifests.into_iter().zip(sorts) {
        if let Some(filter) = &controller.settings.watch_filter {
            manifest["metadata"]["labels"][WATCH_FILTER] = filter.as_str().into();
        }
        let kind = manifest["kind"].as_str().unwrap_or_default();
        match controller.host.create(sort, namespace, &manifest).await {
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
    tracked.controller.store.add_link(&tracked.record.key, Link::Edits(key.clone()));
    tracked.controller.store.get(&key)
}

/// The name of the Cluster, once a ManagedCluster has one.
fn cluster_holding(tracked: &Tracked<'_>, cluster: &Record) -> Option<String> {
    let control_plane = tracked.controller.store.get(cluster.holder.as_deref()?).filter(|own| !own.face.is_deleting)?;
    contract::cluster_of(&control_plane.object()).map(str::to_owned)
}

fn refusal(why: &str) -> Problem {
    Problem::error(Reason::InvalidSpec, format!("Cannot adopt this object: {why}"))
}
