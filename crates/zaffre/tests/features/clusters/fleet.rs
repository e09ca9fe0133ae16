//! What the tests under the real core share: CAPZ's templates, and steps that cover every cluster of a namespace.

use std::collections::BTreeMap;
use std::fs;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use kube::api::ListParams;
use zaffre_emulator::{CLIENT_ID, CLIENT_SECRET, Principal, SUBSCRIPTION_ID, TENANT_ID};

use crate::harness::clusters::*;
use crate::harness::*;

pub const ASO_LOGIN: &str = "aso-login";

const VARIABLES: [(&str, &str); 13] = [
    ("ASO_CREDENTIAL_SECRET_NAME", ASO_LOGIN),
    ("AZURE_CLIENT_ID_USER_ASSIGNED_IDENTITY", CLIENT_ID),
    ("AZURE_CONTROL_PLANE_MACHINE_TYPE", "Standard_D2s_v3"),
    ("AZURE_LOCATION", "westeurope"),
    ("AZURE_NODE_MACHINE_TYPE", "Standard_D2s_v3"),
    ("AZURE_SERVER_APP_ID", CLIENT_ID),
    ("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION_ID),
    ("AZURE_TENANT_ID", TENANT_ID),
    ("CLUSTER_IDENTITY_NAME", "login"),
    ("FLATCAR_VERSION", "4230.2.1"),
    ("KUBERNETES_VERSION", "v1.34.1"),
    ("KUBERNETES_VERSION%.*", "v1.34"),
    ("WORKER_MACHINE_COUNT", "1"),
];

/// The text of each template, by the end of its file's name, such as `-private`.
pub fn templates() -> BTreeMap<String, String> {
    let files = fs::read_dir(reference().join("capz/templates")).unwrap().map(|entry| entry.unwrap().path());
    let read = files.filter(|file| file.is_file()).map(|file| {
        let flavor = file.file_stem().unwrap().to_str().unwrap().strip_prefix("cluster-template").unwrap();
        (flavor.to_owned(), fs::read_to_string(&file).unwrap())
    });
    read.collect()
}

/// The objects of a template, with no namespace. Variables are filled in as clusterctl does, innermost first.
pub fn fill(template: &str, cluster_name: &str) -> Vec<Value> {
    let names = [("CLUSTER_NAME", cluster_name), ("CLUSTER_CLASS_NAME", cluster_name)];
    let values: BTreeMap<_, _> = VARIABLES.into_iter().chain(names).collect();
    let mut text = template.replace("$$", "\0");
    while let Some(start) = text.rfind("${") {
        let inner = text[start + 2..].split_once('}').unwrap().0.to_owned();
        let (name, default) = inner.split_once(':').map_or((&inner[..], None), |(name, rest)| (name, Some(&rest[1..])));
        let value = values.get(name).copied().or(default).unwrap_or_else(|| panic!("{name} has no value"));
        text.replace_range(start..start + inner.len() + 3, value);
    }
    yaml(&text.replace('\0', "$")).iter().map(|object| object.without("/metadata/namespace")).collect()
}

/// The credential of the objects that the AKS templates embed.
pub fn aso_login() -> Value {
    let values = [
        ("AZURE_CLIENT_ID", CLIENT_ID),
        ("AZURE_CLIENT_SECRET", CLIENT_SECRET),
        ("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION_ID),
        ("AZURE_TENANT_ID", TENANT_ID),
    ];
    secret(ASO_LOGIN, &values)
}

/// A world with what the templates take for granted: a workload identity, and a managed identity for the nodes.
pub async fn start(setup: Setup) -> World {
    let world = setup.real_core().without_operator().start().await;
    let token = ["{}", r#"{"sub":"operator"}"#, "signature"].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part));
    let token_file = world.cluster.supervisor().write(&format!("{}-token", world.namespace), token.join(".")).unwrap();
    world.set("AZURE_FEDERATED_TOKEN_FILE", token_file.to_str().unwrap());
    world.cloud().register(Principal::new(CLIENT_ID).with_secret(CLIENT_SECRET).with_subject("operator"));
    let of_nodes = "providers/Microsoft.ManagedIdentity/userAssignedIdentities/cloud-provider-user-identity";
    for id in [group_id("capz-ci"), format!("{}/{of_nodes}", group_id("capz-ci"))] {
        world.cloud().put(&id, json!({"location": "westeurope"})).unwrap();
    }
    world.start_operator().await;
    world
}

/// Every object of one of Cluster API's own kinds.
pub async fn core_objects(world: &World, kind: &str) -> Vec<Value> {
    world.list(&cluster("").with("/kind", kind)).await
}

/// Every object that stands for something in Azure.
pub async fn azure_objects(world: &World) -> Vec<Value> {
    let of_provider = "AzureCluster AzureMachine AzureMachinePool AzureMachinePoolMachine AzureASOManagedCluster \
        AzureASOManagedControlPlane AzureASOManagedMachinePool AzureManagedCluster AzureManagedControlPlane \
        AzureManagedMachinePool";
    let of_aks = ["ManagedCluster", "ManagedClustersAgentPool", "MaintenanceConfiguration"]
        .map(|kind| json!({"apiVersion": "containerservice.azure.com/v1api20240901", "kind": kind}));
    let mut objects = Vec::new();
    for like in of_provider.split(' ').map(|kind| infrastructure(kind, "", Value::Null)).chain(of_aks).chain([
        group(""),
        vnet("", ""),
        subnet("", "", 0),
    ]) {
        objects.extend(world.list(&like).await);
    }
    objects
}

/// Every resource in Azure whose type ends so, such as `disks`.
pub fn resources(world: &World, kind: &str) -> Vec<Value> {
    let cloud = world.cloud();
    cloud.ids().iter().filter(|id| id.rsplit('/').nth(1) == Some(kind)).filter_map(|id| cloud.get(id)).collect()
}

/// Waits until the Cluster is available and at rest with this many workers, all up to date.
pub async fn wait_available(world: &World, name: &str, workers: usize) {
    let is_there = |cluster: &Value| {
        let counts = ["desiredReplicas", "replicas", "upToDateReplicas", "availableReplicas"];
        let available = Condition::of(cluster, "Available").unwrap_or_default();
        available.status == "True"
            && cluster["metadata"]["generation"] == available.observed_generation
            && counts.iter().all(|count| cluster["status"]["workers"][count] == workers)
    };
    let look = async || {
        let found = world.find(&cluster(name)).await?;
        let [up_to_date, available] =
            ["upToDateReplicas", "availableReplicas"].map(|it| &found["status"]["workers"][it]);
        if *up_to_date != workers || *available != workers {
            recount_pools(world, name).await;
        }
        is_there(&found).then_some(())
    };
    world.eventually_within(PATIENCE, &format!("Cluster {name} to have {workers} workers"), look).await;
}

/// The core does not watch a pool's Machines, and would count them again only after ten minutes.
async fn recount_pools(world: &World, cluster_name: &str) {
    let list = async |kind, selector: String| {
        let api = world.api(&cluster("").with("/kind", kind)).await;
        api.list(&ListParams::default().labels(&selector)).await.unwrap().into_iter().map(|object| json!(object))
    };
    for pool in list("MachinePool", format!("{CLUSTER_NAME}={cluster_name}")).await {
        let machines: Vec<_> =
            list("Machine", format!("cluster.x-k8s.io/pool-name={}", name_of(&pool))).await.collect();
        let count =
            |kind| machines.iter().filter(|it| Condition::of(it, kind).is_some_and(|it| it.status == "True")).count();
        let status = &pool["status"];
        let is_stale =
            status["availableReplicas"] != count("Available") || status["upToDateReplicas"] != count("UpToDate");
        if !machines.is_empty() && is_stale {
            let new_value = pool["metadata"]["resourceVersion"].as_str().unwrap();
            world.patch(&pool, labelled(json!({}), "recount", new_value)).await;
        }
    }
}

/// Asserts that a restart and rechecks write nothing.
pub async fn assert_quiet(world: &World) {
    let objects = azure_objects(world).await;
    world.wait_all_ready(&objects).await;
    // The status of an AKS cluster lists its pools, and follows their changes a moment later.
    for object in objects.iter().filter(|object| object["kind"] == "ManagedCluster") {
        let counts = |cluster: &Value| -> Vec<Value> {
            cluster["agentPoolProfiles"].as_array().into_iter().flatten().map(|pool| pool["count"].clone()).collect()
        };
        let wanted = counts(&world.in_azure(object).await["properties"]);
        world.wait_for(object, "to show its pools", |now| counts(&now["status"]) == wanted).await;
    }
    let templates = world.list(&infrastructure("AzureMachineTemplate", "", Value::Null)).await;
    world.assert_quiet(&[objects, templates].concat(), "5s").await;
}

pub async fn delete_clusters(world: &World) {
    for cluster in core_objects(world, "Cluster").await {
        world.delete(&cluster).await;
    }
    for cluster in core_objects(world, "Cluster").await {
        let is_gone = async || world.find(&cluster).await.is_none().then_some(());
        world.eventually_within(PATIENCE, &format!("Cluster {} to be gone", name_of(&cluster)), is_gone).await;
    }
}
