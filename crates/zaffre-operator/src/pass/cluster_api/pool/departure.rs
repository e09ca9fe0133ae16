//! The pass over an AzureMachinePoolMachine that Kubernetes is deleting. Its own policies govern it, and then its pool's.

use serde_json::Value;
use zaffre_capi::contract::{self, DELETE_MACHINE, Part};
use zaffre_capi::pool::{self, InstanceTeardown, Pool};
use zaffre_model::{Policy, Problem, Reason, Rules, Secrets};

use super::member_policy;
use super::members::delete_machine;
use crate::api::{if_found, path_of};
use crate::events::Level;
use crate::key::Key;
use crate::pass::access::{Read, namespace_annotations};
use crate::pass::cluster_api::family::Family;
use crate::pass::cluster_api::identity::Access;
use crate::pass::cluster_api::journal::{Errand, Journal};
use crate::pass::cluster_api::teardown::{Guard, finish, let_go};
use crate::pass::cluster_api::{Verdict, is_served};
use crate::pass::deletion::{is_crd_being_removed, refuse_if_protected};
use crate::pass::tracked::Tracked;
use crate::store::{Link, Record, is_deleting, named_by};

/// The reasons of a Machine's `Deleting` condition once its node has no more work. An error says nothing of that.
const AFTER_DRAIN: [&str; 4] =
    ["WaitingForInfrastructureDeletion", "WaitingForBootstrapDeletion", "DeletingNode", "DeletionCompleted"];

pub(in crate::pass::cluster_api) async fn depart(journal: &Journal<'_>) -> Result<Verdict, Problem> {
    let (tracked, shared) = (journal.tracked, journal.tracked.shared);
    if contract::is_paused(&tracked.object) {
        return Ok(Verdict::Paused);
    }
    let instance = tracked.object["spec"]["providerID"].as_str().and_then(pool::id_in);
    let (Some(owner), Some(instance)) = (read_pool(tracked).await?, instance) else { return let_go(journal).await };
    let object = owner.object();
    if !is_served(tracked, &object) {
        return Ok(Verdict::Idle);
    } else if contract::is_externally_managed(&object) || is_crd_being_removed(tracked).await? {
        return let_go(journal).await;
    }
    refuse_if_protected(&member_policy::own(&tracked.object)?)?;
    // A pool that goes takes its instances along, or is meant to leave them.
    if owner.face.is_deleting {
        return let_go(journal).await;
    }
    let family = Family::of(tracked, Part::PoolMachine).await?;
    if family.is_paused() || contract::is_paused(&object) {
        return Ok(Verdict::Paused);
    }
    let namespace = namespace_annotations(shared, &owner.key.namespace, Read::Fresh).await?;
    let controls = owner.controls(&namespace, &shared.settings)?;
    let own = member_policy::within(&controls, &tracked.object)?;
    if own.rules.policy != Policy::Manage {
        tracked.emit(Level::Normal, "Released", "The instance stays in Azure, since the reconcile policy keeps it");
        delete_machine(tracked, &family.machine).await?;
        return let_go(journal).await;
    } else if own.is_protected {
        let message =
            format!("The pool is protected. To delete the instance, annotate this object with {DELETE_MACHINE}");
        return Err(Problem::waiting(Reason::DeletionProtected, message));
    }
    await_drain(tracked, &family.machine).await?;

    let access = Access::of(tracked, &family).await?;
    let objects = Pool { machine_pool: &Value::Null, azure_machine_pool: &object, bootstrap: None };
    let context = family.context(tracked, access.session.subscription());
    let recipe = InstanceTeardown::new(context, objects, instance, &controls.rules)?;
    let rules =
        Rules { policy: Policy::Manage, hold: shared.brake.hold(&owner.key.namespace), ..controls.rules.clone() };
    let guard = Guard::new(&controls, &access);
    let errand = Errand { access: &access, zone: None, rules: &rules, secrets: &Secrets::default(), guard };
    finish(journal, journal.run(&recipe, errand).await).await
}

/// From the API server, since a pool that has just been deleted with `detach-on-delete` must keep its instances.
async fn read_pool(tracked: &Tracked<'_>) -> Result<Option<Record>, Problem> {
    let (own, kind) = (&tracked.record.key, Part::Pool.kind());
    let mut owners = tracked.object["metadata"]["ownerReferences"].as_array().into_iter().flatten();
    let name = owners.find(|owner| owner["kind"] == kind.name).and_then(|owner| owner["name"].as_str());
    let named = name.and_then(|name| named_by(name, &own.namespace)).filter(|named| named.0 == own.namespace);
    let Some((namespace, name)) = named else { return Ok(None) };
    let key = Key { kind, namespace, name };
    tracked.shared.store.add_link(own, Link::Edits(key.clone()));
    let read = if_found(tracked.shared.api.get(path_of(&key)).await);
    Ok(read.map_err(|error| error.while_trying_to(&format!("read {key}")))?.map(|pool| Record::new(kind, pool)))
}

/// Someone may have deleted this object instead of its Machine.
async fn await_drain(tracked: &Tracked<'_>, machine: &Value) -> Result<(), Problem> {
    delete_machine(tracked, machine).await?;
    if may_have_work(machine) {
        return Err(Problem::info(Reason::Deleting, "Waiting for Cluster API to drain the Machine's node"));
    }
    Ok(())
}

fn may_have_work(machine: &Value) -> bool {
    let lists = [&machine["status"]["conditions"], &machine["status"]["v1beta2"]["conditions"]];
    let mut conditions = lists.into_iter().filter_map(Value::as_array).flatten();
    let is_early = |it: &Value| it["type"] == "Deleting" && AFTER_DRAIN.iter().all(|why| it["reason"] != *why);
    !machine.is_null() && !is_deleting(machine) || conditions.any(is_early)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_drain_is_over_only_when_the_machine_says_so() {
        for (reason, expected) in [("DrainingNode", true), ("InternalError", true), (AFTER_DRAIN[0], false)] {
            let status = json!({ "conditions": [{ "type": "Deleting", "reason": reason }] });
            let machine = json!({ "metadata": { "deletionTimestamp": "now" }, "status": status });
            assert_eq!(may_have_work(&machine), expected, "{reason}");
        }
    }
}
