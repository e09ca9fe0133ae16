//! `clusterctl move` between two management clusters, each with the real core and an operator.

use super::fleet;
use super::shared_zone::{endpoint, private, put_zone};
use crate::harness::clusters::*;
use crate::harness::*;

/// The name of each cluster that moves, its templates, and how many workers they give it.
const CLUSTERS: [(&str, &[&str], usize); 6] = [
    ("moved-private", &["-private"], 1),
    ("moved-class", &["-clusterclass", "-topology"], 1),
    ("moved-pool", &["-machinepool"], 1),
    ("moved-aks", &["-aks-aso"], 2),
    ("moved-old", &["-aks"], 2),
    ("moved-old-class", &["-aks-clusterclass", "-aks-topology"], 2),
];

/// The clusters sign in with a password, so that a Secret must move too, and the private one is in the shared zone.
fn manifests() -> Vec<Value> {
    let templates = fleet::templates();
    let mut objects = vec![
        labelled(identity("login"), "clusterctl.cluster.x-k8s.io/move-hierarchy", "true"),
        labelled(login_secret("login"), "clusterctl.cluster.x-k8s.io/move", "true"),
        labelled(fleet::aso_login(), "clusterctl.cluster.x-k8s.io/move", "true"),
    ];
    for (name, flavors, _) in CLUSTERS {
        let filled = flavors.iter().flat_map(|flavor| fleet::fill(&templates[*flavor], name));
        objects.extend(filled.filter(|object| object["kind"] != "AzureClusterIdentity"));
    }
    let network = objects.iter_mut().find(|object| object["kind"] == "AzureCluster").unwrap();
    for field in ["privateDNSZoneName", "privateDNSZoneResourceGroup"] {
        network["spec"]["networkSpec"][field] = private("", "")["spec"]["networkSpec"][field].take();
    }
    objects
}

async fn wait_available(world: &World) {
    for (name, _, workers) in CLUSTERS {
        fleet::wait_available(world, name, workers).await;
    }
    world.wait_all_ready(&fleet::azure_objects(world).await).await;
}

async fn names(world: &World) -> Vec<String> {
    let objects = [fleet::azure_objects(world).await, fleet::core_objects(world, "Machine").await].concat();
    objects.iter().map(|object| format!("{} {}", object["kind"], name_of(object))).collect()
}

#[tokio::test]
#[ignore = "needs the reference data, and Go to build Cluster API"]
async fn clusters_move_with_no_write_to_azure_and_are_deleted_from_their_new_home() {
    let source = fleet::start(World::setup().namespaces(2)).await;
    put_zone(&source, zaffre_emulator::SUBSCRIPTION_ID);
    let neighbour = private("stays", "10.0.0.101").in_namespace(&source.namespaces[1]);
    let login = [login_secret("login"), identity("login")].map(|object| object.in_namespace(&source.namespaces[1]));
    source.apply_all(&login).await;
    source.apply_owned([&neighbour]).await;
    source.wait_ready(&neighbour).await;
    let before = source.cloud().ids();

    source.kubectl_apply(&[], &manifests()).await;
    let target = source.pivot_target().await;
    wait_available(&source).await;
    let (mark, objects) = (source.mark(), names(&source).await);
    let host = endpoint(&source, &azure_cluster("moved-private")).await;

    source.clusterctl_move(&target).await;
    assert_eq!(names(&source).await, NOTHING);
    for object in [identity("login"), login_secret("login"), fleet::aso_login()] {
        source.wait_gone(&object).await;
    }
    wait_available(&target).await;
    assert_eq!(names(&target).await, objects);
    assert_eq!(endpoint(&target, &azure_cluster("moved-private")).await, host);
    fleet::assert_quiet(&target).await;
    assert_eq!(target.writes_since(mark), NOTHING);

    fleet::delete_clusters(&target).await;
    assert_eq!(target.cloud().ids(), before);
    let host = endpoint(&source, &neighbour).await;
    assert_eq!(source.cloud().resolve(&network_id("stays", "virtualNetworks/stays-vnet"), &host), ["10.0.0.101"]);
    source.remove(&owner_of(&neighbour)).await;
}
