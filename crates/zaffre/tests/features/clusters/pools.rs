//! Machine pools. What their recipes decide is tested with the engine; here it meets Cluster API and the Nodes.

use kube::api::{Patch, PatchParams};
use zaffre_catalog::Contract;
use zaffre_model::names::setting::{DELETION_PROTECTION, RECONCILE_POLICY};

use super::fleet;
use super::pause::wait_paused;
use crate::harness::clusters::*;
use crate::harness::*;

const DELETE_MACHINE: &str = "cluster.x-k8s.io/delete-machine";
const HOOK: &str = "pre-drain.delete.hook.machine.cluster.x-k8s.io/test";

pub fn azure_pool(name: &str) -> Value {
    let template = json!({"vmSize": "Standard_D2s_v3", "osDisk": {"osType": "Linux"}});
    infrastructure("AzureMachinePool", name, json!({"location": "westeurope", "template": template}))
}

pub fn machine_pool(name: &str, cluster: &str, replicas: usize) -> Value {
    let mut owner = machine(name, cluster).with("/spec/infrastructureRef/kind", "AzureMachinePool");
    let spec = json!({"clusterName": cluster, "replicas": replicas, "template": {"spec": owner["spec"].take()}});
    owner.with("/kind", "MachinePool").with("/spec", spec)
}

pub fn member(name: &str) -> Value {
    infrastructure("AzureMachinePoolMachine", name, Value::Null)
}

fn set_id(group: &str, name: &str) -> String {
    format!("{}/providers/Microsoft.Compute/virtualMachineScaleSets/{name}", group_id(group))
}

/// Waits until the pool is Ready with just these instances, each with its member and its Machine.
pub async fn wait_instances(world: &World, pool: &str, numbers: &[u32]) {
    let names: Vec<_> = numbers.iter().map(|number| format!("{pool}-{number}")).collect();
    for like in [member(""), machine("", "")] {
        let are_there = async || {
            let mut all = world.list(&like).await;
            all.retain(|one| one["metadata"]["labels"]["cluster.x-k8s.io/pool-name"] == pool);
            all.iter().map(name_of).eq(&names).then_some(())
        };
        world.eventually_within(PATIENCE, &format!("{} {names:?}", like["kind"]), are_there).await;
    }
    for name in &names {
        let is_owned = |now: &Value| zaffre_capi::contract::owner(now, "Machine").is_some();
        world.wait_for(&member(name), "its Machine to own it", is_owned).await;
    }
    let is_settled = |now: &Value| {
        let listed = now["spec"]["providerIDList"].as_array().into_iter().flatten();
        listed.map(|id| id.as_str().unwrap().rsplit('/').next().unwrap().parse::<u32>().unwrap()).eq(numbers.to_vec())
            && now["status"]["replicas"] == numbers.len()
            && Condition::ready(now).is_some_and(|ready| ready.status == "True")
    };
    world.wait_for(&azure_pool(pool), "its instances", is_settled).await;
}

#[tokio::test]
async fn a_pool_heeds_deletions_of_one_instance_a_pause_its_policies_and_an_autoscaler() {
    let world = World::setup().clusters().start().await;
    let (pool, owner, set) = (azure_pool("p"), machine_pool("p", "demo", 2), set_id("demo", "p"));
    let exists = |number: u32| world.exists(&format!("{set}/virtualMachines/{number}"));
    world.apply_all([&pool, &owner]).await;
    world.provision([&azure_cluster("demo")]).await;
    wait_instances(&world, "p", &[0, 1]).await;

    world.delete(&member("p-0")).await;
    wait_instances(&world, "p", &[1, 2]).await;
    world.annotate(&machine("p-2", ""), DELETE_MACHINE, "yes").await;
    wait_instances(&world, "p", &[1, 3]).await;

    world.annotate(&pool, DELETION_PROTECTION, "true").await;
    world.delete(&machine("p-1", "")).await;
    world.wait_reason(&member("p-1"), "DeletionProtected").await;
    assert!(exists(1));
    world.cloud().delete(&format!("{set}/virtualMachines/1")).unwrap();
    world.check_now(&pool).await;
    wait_instances(&world, "p", &[3, 4]).await;

    world.annotate(&pool, "cluster.x-k8s.io/paused", "").await;
    wait_paused(&world, &pool, true).await;
    let mark = world.mark();
    world.patch(&owner, json!({"spec": {"replicas": 1}})).await;
    world.patch(&pool, json!({"spec": {"strategy": {"rollingUpdate": {"deletePolicy": "Newest"}}}})).await;
    wait_paused(&world, &pool, true).await;
    assert_eq!(world.writes_since(mark), NOTHING);

    // Nor is a node drained while the Nodes cannot be read, or while its instance could not be deleted.
    let kubeconfig = secret("demo-kubeconfig", &[("value", "nonsense")]);
    world.apply(&kubeconfig).await;
    world.remove_annotation(&pool, "cluster.x-k8s.io/paused").await;
    world.wait_reason(&pool, "WorkloadClusterUnreachable").await;
    world.set_flags(&["--read-only"]);
    world.restart_operator().await;
    world.remove(&kubeconfig).await;
    world.wait_reason(&pool, "ReadOnly").await;
    assert!(world.list(&machine("", "")).await.iter().all(|one| one["metadata"]["deletionTimestamp"].is_null()));
    world.set_flags(&[]);
    world.restart_operator().await;
    wait_instances(&world, "p", &[3]).await;

    world.annotate(&owner, "cluster.x-k8s.io/replicas-managed-by", "autoscaler").await;
    world.patch(&owner, json!({"spec": {"replicas": 7}})).await;
    world.wait_for(&owner, "the size in Azure", |now| now["spec"]["replicas"] == 1).await;
    world.cloud().patch(&set, json!({"sku": {"capacity": 2}})).unwrap();
    world.patch(&pool, json!({"spec": {"template": {"vmSize": "Standard_D4s_v3"}}})).await;
    wait_instances(&world, "p", &[6, 7]).await;
    world.wait_for(&owner, "the autoscaler's size", |now| now["spec"]["replicas"] == 2).await;

    world.annotate(&pool, RECONCILE_POLICY, "detach-on-delete").await;
    world.annotate(&pool, DELETION_PROTECTION, "false").await;
    world.remove(&owner).await;
    assert!(exists(6) && exists(7) && world.list(&member("")).await.is_empty());
    world.delete(&cluster("demo")).await;
    world.wait_reason(&azure_cluster("demo"), "DeletionBlockedByChildren").await;
}

async fn set_node_ready(world: &World, name: &str, status: &str) {
    let node = json!({"apiVersion": "v1", "kind": "Node"});
    let patch = Patch::Strategic(json!({"status": {"conditions": [{"type": "Ready", "status": status}]}}));
    world
        .workload()
        .objects
        .api(&node)
        .await
        .unwrap()
        .patch_status(name, &PatchParams::default(), &patch)
        .await
        .unwrap();
}

#[tokio::test]
#[ignore = "needs Go to build Cluster API"]
async fn the_real_core_runs_a_pool_under_v1beta1() {
    life_of_a_pool(Contract::V1Beta1).await;
}

#[tokio::test]
#[ignore = "needs Go to build Cluster API"]
async fn the_real_core_runs_a_pool_under_v1beta2() {
    life_of_a_pool(Contract::V1Beta2).await;
}

/// A pool is provisioned, scaled, rolled and deleted, and is quiet in between.
async fn life_of_a_pool(contract: Contract) {
    let world = World::setup().real_core().contract(contract).start().await;
    let (network, pool, owner) = (azure_cluster("rolled"), azure_pool("roll"), machine_pool("roll", "rolled", 1));
    let kubeconfig = secret("rolled-kubeconfig", &[("value", &world.workload().kubeconfig())]);
    let kubeconfig = labelled(kubeconfig, CLUSTER_NAME, "rolled");
    world.apply(&kubeconfig).await;
    world.provision([&network, &labelled(azure_machine("rolled-brain", "rolled"), CONTROL_PLANE, "")]).await;
    world.apply_all([&pool, &owner]).await;
    wait_instances(&world, "roll", &[0]).await;

    let mark = world.mark();
    world.apply(&secret("bootstrap", &[("value", "#cloud-config\n# a new token\n")])).await;
    world.assert_quiet(&[pool.clone(), member("roll-0")], "2s").await;
    assert_eq!(world.writes_since(mark), NOTHING);
    world.patch(&owner, json!({"spec": {"replicas": 2}})).await;
    wait_instances(&world, "roll", &[0, 1]).await;

    world.remove(&kubeconfig).await;
    world.wait_reason(&pool, "WorkloadClusterUnreachable").await;
    world.apply(&kubeconfig).await;

    // The instance whose Node is not ready goes first, and its drain is held up.
    set_node_ready(&world, "roll-1", "False").await;
    world.annotate(&machine("roll-1", ""), HOOK, "").await;
    world.patch(&owner, json!({"spec": {"template": {"spec": {"version": "v1.34.2"}}}})).await;
    let is_held = |now: &Value| Condition::of(now, "Deleting").is_some_and(|it| it.reason == "WaitingForPreDrainHook");
    world.wait_for(&machine("roll-1", ""), "its drain", is_held).await;
    assert_eq!(world.deletes(), NOTHING);
    assert_eq!(world.cloud().get(&set_id("rolled", "roll")).unwrap()["sku"]["capacity"], 3);
    world.remove_annotation(&machine("roll-1", ""), HOOK).await;
    wait_instances(&world, "roll", &[2, 3]).await;
    let status = world.wait_ready(&member("roll-3")).await["status"].take();
    assert_eq!((&status["version"], &status["nodeRef"]["name"]), (&json!("v1.34.2"), &json!("roll-3")));
    world.assert_quiet(&[pool.clone(), member("roll-2"), member("roll-3")], "2s").await;

    world.patch(&owner, json!({"spec": {"replicas": 1}})).await;
    wait_instances(&world, "roll", &[3]).await;
    let is_mirrored = |now: &Value| now["status"]["readyReplicas"] == 1 && now["spec"]["providerIDList"][1].is_null();
    world.wait_for(&owner, "one ready replica", is_mirrored).await;
    fleet::delete_clusters(&world).await;
    assert_eq!(world.cloud().ids(), NOTHING);
    world.wait_gone(&member("roll-3")).await;
}
