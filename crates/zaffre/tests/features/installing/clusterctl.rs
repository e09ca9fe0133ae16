//! The real clusterctl reads the files of a release, and what it generates runs under the real core.

#[path = "../../../../../xtask/src/release.rs"]
mod release;

use std::path::Path;

use zaffre_emulator::{CLIENT_ID, Principal, SUBSCRIPTION_ID, TENANT_ID};

use super::{IMAGE, pod, repository};
use crate::clusters::fleet;
use crate::harness::clusters::*;
use crate::harness::*;

const PROVIDER: &str = concat!("--infrastructure=azure:v", env!("CARGO_PKG_VERSION"));
const SYSTEM: &str = "capz-system";
/// The name of each cluster, and its template.
const FLAVORS: [(&str, &str); 4] =
    [("ours-zone", "shared-zone"), ("ours-pool", "machinepool"), ("ours-aks", "aks"), ("ours", "")];

fn node_identity() -> String {
    format!("{}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes", group_id("hub"))
}

/// Writes a release as a local repository, and the configuration that names it.
fn publish(folder: &Path) {
    let output = folder.join(concat!("infrastructure-azure/v", env!("CARGO_PKG_VERSION")));
    let components = output.join("infrastructure-components.yaml");
    release::write(&repository(), &release::Args { zaffre: ZAFFRE.into(), image: IMAGE.into(), output }).unwrap();
    let configuration = json!({
        "providers": [{"name": "azure", "type": "InfrastructureProvider", "url": components}],
        "AZURE_CLIENT_ID": CLIENT_ID,
        "AZURE_LOCATION": "westeurope",
        "AZURE_NODE_IDENTITY_ID": node_identity(),
        "AZURE_SUBSCRIPTION_ID": SUBSCRIPTION_ID,
        "AZURE_TENANT_ID": TENANT_ID,
        "KUBERNETES_VERSION": "v1.34.1",
        "MANAGEMENT_VNET": "hub",
        "MANAGEMENT_VNET_RESOURCE_GROUP": "hub",
        "NETWORK_PREFIX": "10.7",
        "PRIVATE_DNS_RESOURCE_GROUP": "hub",
        "PRIVATE_DNS_ZONE": "k8s.example.com",
        "WORKER_MACHINE_COUNT": "1",
    });
    std::fs::write(folder.join("clusterctl.yaml"), configuration.to_string()).unwrap();
}

async fn generate(world: &World, folder: &Path, arguments: &[&str]) -> String {
    let mut command = world.clusterctl();
    command.arg("generate").args(arguments).arg(PROVIDER).arg("--config").arg(folder.join("clusterctl.yaml"));
    Run::of(command, "").await.ok()
}

/// clusterctl passes a CRD through Go's types, which add an empty status and drop empty lists.
fn essence(crd: &Value) -> String {
    json!([crd["metadata"], crd["spec"]]).to_string().replace(r#","x-kubernetes-validations":[]"#, "")
}

/// The stand-in for the kubeadm providers serves their older version, with any field.
fn for_stand_in(object: &Value) -> Value {
    let version = object["apiVersion"].as_str().unwrap();
    let is_of_kubeadm = object["kind"].as_str().unwrap().starts_with("Kubeadm");
    object.with("/apiVersion", if is_of_kubeadm { version.replace("v1beta2", "v1beta1") } else { version.to_owned() })
}

#[tokio::test]
#[ignore = "needs Go to build Cluster API"]
async fn clusterctl_generates_the_provider_and_clusters_that_it_builds_with_its_own_rights() {
    let world = World::setup().real_core().without_operator().start().await;
    let folder = tempfile::tempdir().unwrap();
    publish(folder.path());

    let components = yaml(&generate(&world, folder.path(), &["provider"]).await);
    let (crds, rest): (Vec<_>, Vec<_>) = components.iter().partition(|one| one["kind"] == "CustomResourceDefinition");
    let own = yaml(&world.zaffre(&["crds", "--crd-pattern=infrastructure.cluster.x-k8s.io/*"]).await.ok());
    assert_eq!(crds.len(), own.len());
    for (generated, crd) in crds.iter().zip(&own) {
        assert!(essence(generated) == essence(crd), "clusterctl changed {}", name_of(crd));
    }
    // The shared API server has the CRDs already.
    world.apply_all(rest).await;
    let refusals = pod::refusals(&world).await;
    let _operator = pod::start(&world, SYSTEM, &["--namespace", &world.namespace]).await;

    let accounts = [pod::subject(SYSTEM, "capz-manager"), pod::subject(&world.namespace, "aso-workload")];
    world.cloud().register(Principal::new(CLIENT_ID).with_subject(&accounts[0]).with_subject(&accounts[1]));
    let (located, hub) = (json!({"location": "westeurope"}), network_id("hub", "virtualNetworks/hub"));
    let network = located.clone().with("/properties/addressSpace/addressPrefixes", json!(["10.250.0.0/16"]));
    for (id, body) in [(group_id("hub"), located.clone()), (node_identity(), located), (hub.clone(), network)] {
        world.cloud().put(&id, body).unwrap();
    }
    let before = world.cloud().ids();

    for (name, flavor) in FLAVORS {
        let arguments = ["cluster", name, "--flavor", flavor, "--target-namespace", &world.namespace];
        let text = generate(&world, folder.path(), &arguments).await;
        let mut validate = world.command(ZAFFRE);
        validate.args(["validate", "-f", "-"]);
        let verdict = Run::of(validate, &text).await;
        assert!(!format!("{verdict:?}").contains("warning:"), "{flavor}: {verdict:?}");
        verdict.ok();
        world.apply_all(&yaml(&text).iter().map(for_stand_in).collect::<Vec<_>>()).await;
    }
    for (name, _) in FLAVORS {
        fleet::wait_available(&world, name, 1).await;
    }
    assert_eq!(world.cloud().resolve(&hub, "ours-zone.k8s.example.com"), ["10.7.0.100"]);

    fleet::delete_clusters(&world).await;
    assert_eq!(world.cloud().ids(), before);
    assert_eq!(pod::refusals(&world).await, refusals);
}
