//! The checks of a cluster's installation.

use std::path::Path;

use zaffre_emulator::{Effect, Fault};

use super::{Checks, command, doctor};
use crate::harness::*;

const READER: &str = "
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reader}
rules: [{apiGroups: ['*'], resources: ['*'], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reader}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: reader}]
";
const GROUPS: &str = "crd/resourcegroups.resources.azure.com";

fn setup() -> Setup {
    let crds = "resources.azure.com/*;network.azure.com/VirtualNetwork";
    World::setup().private_cluster().crds(crds).flag("--enable-leader-election")
}

async fn check_with(world: &World, kubeconfig: &Path, objects: &[&Value]) -> Checks {
    doctor(&world.emulator, command(&world.emulator, &["--kubeconfig", kubeconfig.to_str().unwrap()]), objects).await
}

async fn check(world: &World) -> Checks {
    check_with(world, world.cluster.kubeconfig(), &[]).await
}

async fn check_as(world: &World, user: &str) -> Checks {
    let mut config: Value =
        serde_saphyr::from_str(&std::fs::read_to_string(world.cluster.kubeconfig()).unwrap()).unwrap();
    config["users"][0]["user"]["as"] = user.into();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), config.to_string()).unwrap();
    check_with(world, file.path(), &[]).await
}

/// A Lease that an operator of this name has just renewed for an hour.
fn lease(name: &str) -> Value {
    let renewed = format!("{:.6}", jiff::Timestamp::now());
    json!({
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": {"name": name},
        "spec": {"holderIdentity": "pod-1", "leaseDurationSeconds": 3600, "renewTime": renewed},
    })
}

#[tokio::test]
async fn a_sound_installation_passes_with_a_login_that_only_reads() {
    let world = setup().start().await;
    world.apply_ready([&group("rg"), &vnet("net", "rg")]).await;
    world.wait_for(&config_map("zaffre-freeze", &[]), "to exist", |_| true).await;
    world.kubectl_with_input(&["apply", "-f", "-"], READER).await.ok();
    let may_read = async || world.kubectl_with_input(&["auth", "can-i", "list", "pods", "--as=reader"], "").await.code;
    world.eventually("the reader's rights", async || (may_read().await == Some(0)).then_some(())).await;

    let checks = check_as(&world, "reader").await;
    checks.is_well().has("cluster", "ok", "2 objects").has("providers", "ok", "Microsoft.Network");
    for name in ["crds", "admission", "operator", "freeze", "other-operators"] {
        checks.has(name, "ok", "");
    }
    check_as(&world, "nobody").await.has("cluster", "failed", "cannot list CRDs");
    check_with(&world, Path::new("missing"), &[]).await.has("cluster", "failed", "--no-cluster");
    let mut without = command(&world.emulator, &["--no-cluster"]);
    without.env("KUBECONFIG", world.cluster.kubeconfig());
    doctor(&world.emulator, without, &[]).await.has("cluster", "skipped", "--no-cluster");

    let body = json!({"value": [{"actions": ["*"], "notActions": ["*/register/action"]}]}).to_string();
    world.cloud().inject(Fault::new("GET", "/permissions", Effect::Raw { status: 200, body }));
    world.cloud().settings.unregistered_providers = vec!["Microsoft.Network".to_owned()];
    check(&world).await.has("providers", "failed", "Microsoft.Network");
}

#[tokio::test]
async fn each_check_of_an_installation_can_fail() {
    let world = setup().without_operator().start().await;
    check(&world).await.has("crds", "failed", "no CRD of zaffre").has("operator", "failed", "no zaffre installation");

    world.start_operator().await;
    world.wait_for(&config_map("zaffre-freeze", &[]), "to exist", |_| true).await;
    let files = [&group("rg"), &zone("zone", "rg")];
    check_with(&world, world.cluster.kubeconfig(), &files).await.has("crds", "failed", "PrivateDnsZone");

    world.zaffre(&["freeze", "--reason", "incident 42"]).await.ok();
    world.stop_operator().await;
    world.apply(&lease("controller-leader-election-capz")).await;
    world.kubectl(&["delete", "validatingadmissionpolicybinding", "resources.zaffre.dev"]).await;
    world.kubectl(&["annotate", "--overwrite", GROUPS, "zaffre.dev/crd-release=0.0.1"]).await;
    check(&world)
        .await
        .has("freeze", "failed", "incident 42")
        .has("operator", "failed", "Nobody leads")
        .has("other-operators", "warning", "CAPZ is still running")
        .has("admission", "failed", "no such ValidatingAdmissionPolicyBinding")
        .has("crds", "failed", "Not as in release");

    world.apply(&lease("controllers-leader-election-azinfra-generated")).await;
    world.delete(&lease("zaffre")).await;
    world.kubectl(&["annotate", GROUPS, "zaffre.dev/crd-digest-"]).await;
    let checks = check_with(&world, world.cluster.kubeconfig(), &files[..1]).await;
    checks.has("other-operators", "failed", "ASO is still running").has("operator", "warning", "no Lease");
    checks.has("crds", "failed", "zaffre migrate");
}
