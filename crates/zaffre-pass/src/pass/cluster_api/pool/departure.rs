//! The pass over an AzureMachinePoolMachine that Kubernetes is deleting. Its own policies govern it, and then its pool's.

use serde_json::Value;
use zaffre_capi::contract::Part;
use zaffre_capi::pool::{self, InstanceTeardown, Pool};
use zaffre_model::{Problem, Reason, Rules, Secrets};
use zaffre_object::gate::{Gate, Oversight, Why};
use zaffre_object::membership::named_by;
use zaffre_object::{Controls, Key, Meta, Record, member_policy};

use super::members::delete_machine;
use crate::pass::access::{Read, namespace_annotations};
use crate::pass::cluster_api::family::{Family, oversight_by};
use crate::pass::cluster_api::identity::Access;
use crate::pass::cluster_api::journal::{Errand, Journal};
use crate::pass::cluster_api::teardown::{finish, let_go};
use crate::pass::cluster_api::{Verdict, is_served};
use crate::pass::tracked::Tracked;
use crate::store::Link;
use crate::{Level, Place};
use zaffre_object::if_found;

/// The reasons of a Machine's `Deleting` condition once its node has no more work. An error says nothing of that.
const AFTER_DRAIN: [&str; 4] =
    ["WaitingForInfrastructureDeletion", "WaitingForBootstrapDeletion", "DeletingNode", "DeletionCompleted"];

pub(in crate::pass::cluster_api) async fn depart(journal: &Journal<'_>) -> Result<Verdict, Problem> {
    let (tracked, controller) = (journal.tracked, journal.tracked.controller);
    let instance = tracked.object["spec"]["providerID"].as_str().and_then(pool::id_in);
    let owner = read_pool(tracked).await?.filter(|_| instance.is_some());
    let object = owner.as_ref().map(Record::object).unwrap_or_default();
    if owner.is_some() && !is_served(tracked, &object) {
        return Ok(Verdict::Idle);
    }
    // A pool that goes takes its instances along, or is meant to leave them.
    let staying = owner.as_ref().filter(|owner| !owner.face.is_deleting);
    let (family, of_pool) = match staying {
        Some(owner) => {
            let namespace = namespace_annotations(controller, &owner.key.namespace, Read::Fresh).await?;
            (
                Some(Family::of(tracked, Part::PoolMachine).await),
                owner.controls(&namespace, &controller.settings.defaults),
            )
        }
        None => (None, member_policy::own(&tracked.object)),
    };
    let cluster = family.iter().flatten().next().map_or(&Value::Null, |family| &family.cluster);
    let oversight = oversight_by(tracked, &object, cluster);
    let oversight = Ok(Oversight { is_paused: oversight.is_paused && staying.is_some(), ..oversight });
    let own = of_pool.clone().and_then(|of_pool| member_policy::within(&of_pool, &tracked.object));
    // With no pool, nothing is left to protect.
    let own = if owner.is_some() { own } else { member_policy::own(&Value::Null) };
    let (own, family, instance) = match (tracked.gate_under(oversight, own).await?, family.zip(instance)) {
        (Gate::Leave(_), _) => return Ok(Verdict::Paused),
        (Gate::Wait(problem) | Gate::Delay(problem, _), _) => return Err(problem),
        (Gate::Release(Why::Policy), Some((family, _))) => {
            tracked.emit(Level::Normal, "Released", "The instance stays in Azure, since the reconcile policy keeps it");
            delete_machine(tracked, &family?.machine).await?;
            return let_go(journal).await;
        }
        (Gate::Remove(own), Some((family, instance))) => (own, family?, instance),
        _ => return let_go(journal).await,
    };
    await_drain(tracked, &family.machine).await?;

    let access = Access::of(tracked, &family.azure_cluster).await?;
    let objects = Pool { machine_pool: &Value::Null, azure_machine_pool: &object, bootstrap: None };
    let context = family.context(tracked, access.session.subscription());
    let of_pool = of_pool?;
    let recipe = InstanceTeardown::new(context, objects, instance, &of_pool.rules)?;
    let rules = Rules {
        policy: own.rules.policy,
        hold: controller.host.hold(&tracked.record.key.namespace),
        ..of_pool.rules.clone()
    };
    let errand =
        Errand { access: &access, zone: None, controls: &Controls { rules, ..of_pool }, secrets: &Secrets::default() };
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
    tracked.controller.store.add_link(own, Link::Edits(key.clone()));
    let read = if_found(tracked.controller.host.get(&Place::of(&key)).await);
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
    !machine.is_null() && !Meta::of(machine).is_deleting() || conditions.any(is_early)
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
