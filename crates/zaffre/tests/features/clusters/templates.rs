//! CAPZ's own cluster templates, side by side under the real core controller of Cluster API.

use std::collections::BTreeMap;

use zaffre_emulator::SUBSCRIPTION_ID;

use super::fleet;
use crate::harness::*;

/// A name for the cluster, the template of a class, and that of a Cluster which can use it.
const TOPOLOGIES: [(&str, &str, &str); 4] = [
    ("my-class", "-clusterclass", "-topology"),
    ("my-rke2", "-clusterclass-rke2", "-topology"),
    ("my-aks-class", "-aks-aso-clusterclass", "-aks-aso-topology"),
    ("my-old-class", "-aks-clusterclass", "-aks-topology"),
];

/// The objects of each cluster, by its name. Every template is in one.
fn clusters() -> BTreeMap<String, Vec<Value>> {
    let templates = fleet::templates();
    let mut clusters = BTreeMap::new();
    for (name, class, topology) in TOPOLOGIES {
        let objects = [class, topology].map(|flavor| fleet::fill(&templates[flavor], name)).concat();
        clusters.insert(name.to_owned(), objects);
    }
    for object in clusters.get_mut("my-rke2").unwrap() {
        add_rke2_variables(object);
    }
    let is_paired = |flavor: &str| TOPOLOGIES.iter().any(|(_, class, topology)| [*class, *topology].contains(&flavor));
    for (flavor, text) in templates.iter().filter(|(flavor, _)| !is_paired(flavor)) {
        // A cluster of the older kinds has the Secret `<name>-aso-kubeconfig`, which `my-aks-aso` would want too.
        let name = if flavor == "-aks" { "my-old".to_owned() } else { format!("my{flavor}") };
        let objects = fleet::fill(text, &name);
        let is_whole = objects.iter().any(|object| object["kind"] == "Cluster" && object["spec"]["topology"].is_null());
        assert!(is_whole, "cluster-template{flavor}.yaml is no cluster by itself, and is not among TOPOLOGIES");
        clusters.insert(name, objects);
    }
    clusters
}

/// The patches of that class use variables which it does not declare.
fn add_rke2_variables(object: &mut Value) {
    let values = [
        ("azureClusterIdentityName", "login"),
        ("location", "westeurope"),
        ("resourceGroup", "my-rke2"),
        ("subscriptionID", SUBSCRIPTION_ID),
        ("vmSize", "Standard_D2s_v3"),
    ];
    if object["kind"] == "ClusterClass" {
        let schema = json!({"openAPIV3Schema": {"type": "string"}});
        object["spec"]["variables"] =
            values.map(|(name, _)| json!({"name": name, "required": true, "schema": schema})).into();
    } else if object["kind"] == "Cluster" {
        object["spec"]["topology"]["variables"] =
            values.map(|(name, value)| json!({"name": name, "value": value})).into();
    }
}

/// Sets the size of every MachineDeployment and MachinePool in a manifest, and returns how many it has.
fn resize(object: &mut Value, replicas: usize) -> usize {
    let groups: Vec<_> = if matches!(object["kind"].as_str(), Some("MachineDeployment" | "MachinePool")) {
        vec![&mut object["spec"]]
    } else {
        let lists = object.pointer_mut("/spec/topology/workers").and_then(Value::as_object_mut).into_iter().flatten();
        lists.flat_map(|(_, list)| list.as_array_mut().unwrap()).collect()
    };
    groups.into_iter().map(|group| group["replicas"] = replicas.into()).count()
}

/// Gives every group that size, and waits until Cluster API and Azure have the workers. A size of 1 creates all.
async fn run_with(world: &World, clusters: &mut BTreeMap<String, Vec<Value>>, replicas: usize) {
    let (mut workers, mut due) = (BTreeMap::<_, usize>::new(), Vec::new());
    for (name, objects) in clusters {
        for object in objects {
            let groups = resize(object, replicas);
            *workers.entry(name.as_str()).or_default() += groups * replicas;
            due.extend((replicas == 1 || groups > 0).then_some(&*object));
        }
    }
    apply(world, &due).await;
    for (name, workers) in workers {
        fleet::wait_available(world, name, workers).await;
    }

    let machines = fleet::core_objects(world, "Machine").await;
    for machine in &machines {
        assert!(world.exists(&machine["spec"]["providerID"].as_str().unwrap().replace("azure://", "")), "{machine}");
    }
    let of_type = |kind| fleet::resources(world, kind);
    let sizes = |kind, pointer| of_type(kind).into_iter().map(move |pool| pool.pointer(pointer).unwrap().clone());
    let scale_sets: Vec<_> = sizes("virtualMachineScaleSets", "/sku/capacity").collect();
    assert_eq!(of_type("virtualMachines").len() + scale_sets.len() * replicas, machines.len());
    assert!(sizes("agentPools", "/properties/count").chain(scale_sets).all(|size| size == replicas));
}

/// In parts, since one kubectl must end within the deadline. `cluster_api_crds` checks the fields of these manifests.
async fn apply(world: &World, objects: &[&Value]) {
    for part in objects.chunks(12) {
        world.kubectl_apply(&["--validate=false", "--openapi-patch=false"], part.iter().copied()).await;
    }
}

#[tokio::test]
#[ignore = "needs the reference data, and Go to build Cluster API"]
async fn every_template_is_provisioned_scaled_and_deleted_and_is_quiet_in_between() {
    let world = fleet::start(World::setup()).await;
    let before = world.cloud().ids();
    world.apply(&fleet::aso_login()).await;
    let mut clusters = clusters();

    run_with(&world, &mut clusters, 1).await;
    let mark = world.mark();
    let ours = clusters.values().flatten().filter(|object| object["kind"].as_str().unwrap().starts_with("Azure"));
    apply(&world, &ours.collect::<Vec<_>>()).await;
    fleet::assert_quiet(&world).await;
    assert_eq!(world.writes_since(mark), NOTHING);

    run_with(&world, &mut clusters, 2).await;
    assert_eq!(world.deletes(), NOTHING);
    fleet::assert_quiet(&world).await;

    fleet::delete_clusters(&world).await;
    assert_eq!(world.cloud().ids(), before);
}
