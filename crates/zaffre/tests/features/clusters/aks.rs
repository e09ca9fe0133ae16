//! AKS clusters under the real core. `templates` and `moving` have them too.

use zaffre_capi::aks::ADOPT;
use zaffre_capi::contract::{BLOCK_MOVE, REPLICAS_MANAGED_BY};
use zaffre_catalog::Contract;
use zaffre_emulator::{Effect, Fault, LoggedRequest};
use zaffre_model::names::setting::{DELETION_PROTECTION, RECONCILE_POLICY};

use super::fleet;
use crate::harness::clusters::*;
use crate::harness::*;

pub(super) fn of_aks(kind: &str, name: &str) -> Value {
    json!({"apiVersion": "containerservice.azure.com/v1api20240901", "kind": kind, "metadata": {"name": name}})
}

fn holder(kind: &str, name: &str) -> Value {
    infrastructure(&format!("AzureASOManaged{kind}"), name, Value::Null)
}

pub(super) fn machine_pool(name: &str) -> Value {
    cluster(name).with("/kind", "MachinePool")
}

/// Each write as its method and the name of its resource.
pub(super) fn writes(world: &World, since: Mark) -> Vec<String> {
    let requests = world.requests_since(since).into_iter().filter(LoggedRequest::is_write);
    requests.map(|request| format!("{} {}", request.method, request.path.rsplit('/').next().unwrap())).collect()
}

async fn edit_resources(world: &World, holder: &Value, change: impl FnOnce(&mut Vec<Value>)) {
    let mut resources = world.get(holder).await["spec"]["resources"].take();
    change(resources.as_array_mut().unwrap());
    world.patch(holder, json!({"spec": {"resources": resources}})).await;
}

/// Waits until Cluster API has this many Nodes of the pool, all at that version.
pub(super) async fn wait_nodes(world: &World, pool: &str, count: usize, version: &str) {
    let nodes = world.workload().objects.api(&json!({"apiVersion": "v1", "kind": "Node"})).await.unwrap();
    let look = async || {
        let pool = world.find(&machine_pool(pool)).await?;
        let all = nodes.list(&kube::api::ListParams::default()).await.unwrap();
        let ids = pool["spec"]["providerIDList"].as_array()?;
        let matching = all.iter().filter(|node| {
            ids.contains(&node.data["spec"]["providerID"])
                && node.data["status"]["nodeInfo"]["kubeletVersion"] == version
        });
        (matching.count() == count && ids.len() == count && pool["spec"]["replicas"] == count).then_some(())
    };
    world.eventually(&format!("{count} Nodes of {pool} at {version}"), look).await;
}

#[tokio::test]
#[ignore = "needs the reference data, and Go to build Cluster API"]
async fn the_real_core_runs_an_aks_cluster_under_v1beta1() {
    life_of_a_cluster(Contract::V1Beta1).await;
}

#[tokio::test]
#[ignore = "needs the reference data, and Go to build Cluster API"]
async fn the_real_core_runs_an_aks_cluster_under_v1beta2() {
    life_of_a_cluster(Contract::V1Beta2).await;
}

/// It is provisioned, scaled, upgraded and deleted, with one write for each change.
async fn life_of_a_cluster(contract: Contract) {
    let world = fleet::start(World::setup().contract(contract)).await;
    let before = world.cloud().ids();
    let manifests = fleet::fill(&fleet::templates()["-aks-aso-maintenance"], "elm");
    let tracked: Vec<_> =
        manifests.iter().map(|object| labelled(object, "app.kubernetes.io/instance", "elm")).collect();
    world.apply(&fleet::aso_login()).await;
    world.kubectl_apply(&[], &tracked).await;
    fleet::wait_available(&world, "elm", 2).await;
    world.wait_all_ready(&fleet::azure_objects(&world).await).await;

    let (control_plane, managed) = (holder("ControlPlane", "elm"), of_aks("ManagedCluster", "elm"));
    let mut created = writes(&world, Mark::START);
    // Cluster API may come to the second pool after the cluster was asked for.
    created.retain(|write| write != "PUT pool1");
    assert_eq!(created[..2], ["PUT elm", "PUT elm"], "the group, and the cluster with its pools");
    assert_eq!(created.len(), 5, "and three maintenance windows: {created:?}");
    let host = world.in_azure(&managed).await["properties"]["fqdn"].take();
    assert_eq!(world.get(&cluster("elm")).await["spec"]["controlPlaneEndpoint"], json!({"host": host, "port": 443}));
    assert_eq!(world.get(&secret("elm-kubeconfig", &[])).await["type"], "cluster.x-k8s.io/secret");
    assert_eq!(world.get(&managed).await["metadata"]["labels"].get("app.kubernetes.io/instance"), None);
    let status = world.get(&control_plane).await["status"].take();
    assert_eq!([&status["ready"], &status["initialized"], &status["externalManagedControlPlane"]], [true; 3]);
    fleet::assert_quiet(&world).await;

    scale(&world).await;
    upgrade(&world).await;
    prune_after_a_restore(&world).await;
    fleet::assert_quiet(&world).await;

    let mark = world.mark();
    world.remove(&machine_pool("elm-pool1")).await;
    assert_eq!(writes(&world, mark), ["DELETE pool1"]);
    let mark = world.mark();
    world.annotate(&control_plane, DELETION_PROTECTION, "true").await;
    world.wait_for(&managed, "protection", |now| now["metadata"]["annotations"][DELETION_PROTECTION] == "true").await;
    world.delete(&cluster("elm")).await;
    world.wait_reason(&control_plane, "DeletionProtected").await;
    assert_eq!(writes(&world, mark), NOTHING);
    world.remove_annotation(&control_plane, DELETION_PROTECTION).await;
    world.wait_gone(&cluster("elm")).await;
    assert!(!writes(&world, mark).contains(&"DELETE pool0".to_owned()), "the last pool goes with its cluster");
    assert_eq!(fleet::azure_objects(&world).await, Vec::<Value>::new());
    assert_eq!(world.cloud().ids(), before);
}

async fn scale(world: &World) {
    let (mark, pool) = (world.mark(), machine_pool("elm-pool1"));
    world.patch(&pool, json!({"spec": {"replicas": 3}})).await;
    wait_nodes(world, "elm-pool1", 3, "v1.34.1").await;

    edit_resources(world, &holder("MachinePool", "elm-pool1"), |resources| {
        let spec = resources[0]["spec"].take().with("/enableAutoScaling", true);
        resources[0]["spec"] = spec.with("/minCount", 1).with("/maxCount", 5);
    })
    .await;
    world.wait_for(&pool, "its autoscaler", |now| now["metadata"]["annotations"][REPLICAS_MANAGED_BY] == "aks").await;
    let agent_pool = of_aks("ManagedClustersAgentPool", "elm-pool1");
    world.wait_for(&agent_pool, "autoscaling", |now| now["status"]["enableAutoScaling"] == true).await;
    world.wait_ready(&agent_pool).await;
    world.edit_in_azure(&agent_pool, json!({"properties": {"count": 2}})).await;
    world.check_now(&holder("MachinePool", "elm-pool1")).await;
    wait_nodes(world, "elm-pool1", 2, "v1.34.1").await;
    assert_eq!(writes(world, mark), ["PUT pool1"; 2]);
}

async fn upgrade(world: &World) {
    let (mark, pools) = (world.mark(), [("elm-pool0", 1), ("elm-pool1", 2)]);
    for (name, _) in pools {
        world.patch(&machine_pool(name), json!({"spec": {"template": {"spec": {"version": "v1.35.0"}}}})).await;
        world.wait_reason(&holder("MachinePool", name), "WaitingForControlPlane").await;
    }
    let control_plane = world.patch(&holder("ControlPlane", "elm"), json!({"spec": {"version": "v1.35.0"}})).await;
    world.wait_for(&control_plane, "its new version", |now| now["status"]["version"] == "v1.35.0").await;
    for (name, count) in pools {
        wait_nodes(world, name, count, "v1.35.0").await;
    }
    let mut written = writes(world, mark);
    written[1..].sort();
    assert_eq!(written, ["PUT elm", "PUT pool0", "PUT pool1"]);
}

/// What has left the list while the cluster was paused and lost every status is deleted, and nothing else is written.
async fn prune_after_a_restore(world: &World) {
    let (mark, control_plane) = (world.mark(), holder("ControlPlane", "elm"));
    let is_holder = |object: &Value| object["kind"].as_str().unwrap().starts_with("AzureASOManaged");
    world.patch(&cluster("elm"), json!({"spec": {"paused": true}})).await;
    for holder in fleet::azure_objects(world).await.iter().filter(|object| is_holder(object)) {
        world.wait_for(holder, "the pause", |now| now["metadata"]["annotations"].get(BLOCK_MOVE).is_none()).await;
    }
    world.stop_operator().await;
    for object in fleet::azure_objects(world).await {
        assert!(is_holder(&object) || object["metadata"]["annotations"][RECONCILE_POLICY] == "skip", "{object}");
        let (api, patch) = (world.api(&object).await, kube::api::Patch::Merge(json!({"status": null})));
        api.patch_status(name_of(&object), &kube::api::PatchParams::default(), &patch).await.unwrap();
    }
    edit_resources(world, &control_plane, |resources| resources[1]["kind"] = "MaintenanceConfigurations".into()).await;
    world.patch(&cluster("elm"), json!({"spec": {"paused": false}})).await;
    world.start_operator().await;
    assert!(world.wait_reason(&control_plane, "InvalidSpec").await.message.starts_with("spec.resources[1].kind"));

    edit_resources(world, &control_plane, |resources| drop(resources.remove(1))).await;
    world.wait_gone(&of_aks("MaintenanceConfiguration", "elm-default")).await;
    world.wait_all_ready(&fleet::azure_objects(world).await).await;
    assert_eq!(writes(world, mark), ["DELETE default"]);

    let infrastructure = holder("Cluster", "elm");
    let listed = world.get(&infrastructure).await["spec"]["resources"].take();
    edit_resources(world, &infrastructure, Vec::clear).await;
    world.wait_reason(&infrastructure, "DeletionBlockedByChildren").await;
    world.patch(&infrastructure, json!({"spec": {"resources": listed}})).await;
    world.wait_ready(&infrastructure).await;
    assert_eq!(writes(world, mark), ["DELETE default"]);
}

#[tokio::test]
#[ignore = "needs the reference data, and Go to build Cluster API"]
async fn a_pool_that_is_deleted_while_its_private_cluster_is_being_made_does_not_stay_in_azure() {
    let world = fleet::start(World::setup()).await;
    let mut manifests = fleet::fill(&fleet::templates()["-aks-aso"], "yew");
    let export = json!({"secrets": {"adminCredentials": {"name": "yew-kubeconfig", "key": "value"}}});
    manifests[1] = (manifests[1].take().with("/spec/resources/0/spec/operatorSpec", export))
        .with("/spec/resources/0/spec/apiServerAccessProfile/enablePrivateCluster", true);
    let (managed, pool) = (of_aks("ManagedCluster", "yew"), holder("MachinePool", "yew-pool1"));
    let held = world.cloud().inject(Fault::new("PUT", "/managedClusters/yew", Effect::HoldOperation));
    world.kubectl_apply(&[], &manifests).await;
    world.wait_for(&managed, "both pools", |now| now["spec"]["agentPoolProfiles"][1].is_object()).await;
    world.apply(&fleet::aso_login()).await;
    world.wait_request(Mark::START, "PUT", "/managedClusters/yew").await;
    world.wait_for(&managed, "its operation", |now| now["status"]["zaffre"]["inFlight"]["operation"].is_object()).await;
    world.delete(&machine_pool("yew-pool1")).await;
    world.wait_condition(&pool, "a wait for the cluster", |ready| ready.message.contains("being created with")).await;
    world.cloud().clear_fault(held);
    world.wait_gone(&pool).await;

    fleet::wait_available(&world, "yew", 1).await;
    assert_eq!(writes(&world, Mark::START), ["PUT yew", "PUT yew", "DELETE pool1"]);
    let host = world.in_azure(&managed).await["properties"]["privateFQDN"].take();
    assert_eq!(world.get(&cluster("yew")).await["spec"]["controlPlaneEndpoint"]["host"], host);
    world.wait_for(&managed, "one pool", |now| now["status"]["agentPoolProfiles"][1].is_null()).await;
    world.assert_quiet(&[managed, secret("yew-kubeconfig", &[])], "2s").await;
    fleet::delete_clusters(&world).await;
}

#[tokio::test]
#[ignore = "needs Go to build Cluster API"]
async fn a_cluster_is_adopted_with_no_write_gets_a_token_without_local_accounts_and_can_be_left_in_azure() {
    let world = fleet::start(World::setup()).await;
    let profile = json!({"mode": "System", "count": 2, "vmSize": "Standard_D2s_v3"});
    let spec = json!({"owner": {"name": "ash"}, "location": "westeurope", "dnsPrefix": "ash"});
    let managed = (of_aks("ManagedCluster", "ash").with("/spec", spec))
        .with("/spec/agentPoolProfiles", json!([profile.clone().with("/name", "system")]));
    let pool = (of_aks("ManagedClustersAgentPool", "ash-system").with("/spec", profile))
        .with("/spec/azureName", "system")
        .with("/spec/owner/name", "ash");
    world.apply_ready([&group("ash"), &managed, &pool]).await;

    let mark = world.mark();
    for object in [&pool, &managed] {
        world.annotate(object, ADOPT, "true").await;
    }
    fleet::wait_available(&world, "ash", 2).await;
    world.wait_all_ready(&fleet::azure_objects(&world).await).await;
    assert_eq!(writes(&world, mark), NOTHING);

    let control_plane = holder("ControlPlane", "ash");
    edit_resources(&world, &control_plane, |resources| {
        resources[0] =
            resources[0].take().with("/spec/aadProfile/managed", true).with("/spec/disableLocalAccounts", true);
    })
    .await;
    let kubeconfig = secret("ash-kubeconfig", &[]);
    let renewal = |secret: &Value| secret["metadata"]["annotations"]["zaffre.dev/renew-at"].clone();
    let has_token = async || {
        let is_exported = world.secret_value("ash-aks-credentials", "value").await?.contains("kubelogin");
        let text = world.secret_value("ash-kubeconfig", "value").await?;
        assert!(!text.contains("kubelogin"), "Cluster API must never get the plugin");
        (is_exported && renewal(&world.get(&kubeconfig).await).is_string()).then_some(())
    };
    world.eventually("a token", has_token).await;
    let sign_ins = || world.cloud().sign_ins().iter().filter(|one| one.scope.starts_with("6dae42f8-")).count();
    world.wait_all_ready([&managed, &control_plane]).await;
    // The holder and its objects wake each other, and a clean stop lets the last of those passes end.
    world.restart_operator().await;
    world.wait_passes(fleet::azure_objects(&world).await.len()).await;
    world.wait_all_ready([&managed, &control_plane]).await;
    let before = sign_ins();
    world.assert_quiet(&[control_plane.clone(), managed.clone(), kubeconfig.clone()], "2s").await;
    assert!(before > 0 && sign_ins() == before, "a token that is still good is kept");
    let token = async || {
        let text = world.secret_value("ash-kubeconfig", "value").await.unwrap();
        serde_saphyr::from_str::<Value>(&text).unwrap()["users"][0]["user"]["token"].take()
    };
    let old = token().await;
    world.annotate(&kubeconfig, "zaffre.dev/renew-at", "2020-01-01T00:00:00Z").await;
    world.eventually("a new token", async || (token().await != old).then_some(())).await;

    // The workload API server takes no token of the emulator's, and Cluster API needs it to let the pool go.
    edit_resources(&world, &control_plane, |resources| resources[0]["spec"]["disableLocalAccounts"] = false.into())
        .await;
    world.wait_for(&kubeconfig, "the local account", |now| renewal(now).is_null()).await;
    world.wait_all_ready(&fleet::azure_objects(&world).await).await;
    let (mark, ids) = (world.mark(), world.cloud().ids());
    for object in [&control_plane, &holder("Cluster", "ash")] {
        world.annotate(object, RECONCILE_POLICY, "detach-on-delete").await;
    }
    fleet::delete_clusters(&world).await;
    world.eventually("the objects to go", async || fleet::azure_objects(&world).await.is_empty().then_some(())).await;
    assert_eq!((writes(&world, mark), world.cloud().ids()), (Vec::new(), ids));
}
