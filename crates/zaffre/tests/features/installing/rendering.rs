//! What the chart renders and refuses, under Helm and under `zaffre manifests`.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use zaffre_catalog::{CLUSTER_API_GROUP, KindName, Pattern, crd, kind_names, typed};

use super::{IMAGE, repository, with_path};
use crate::harness::*;

/// An assignment, and a word of its refusal.
const REFUSED: [(&str, &str); 19] = [
    ("image.repositoryBase=", "image.repositoryBase is required"),
    ("image.repositoryBase=mirror.example/k8s/azureserviceoperator", "name zaffre's"),
    ("webhook.port=9443,go.memLimit=400MiB", "no webhooks; remove it\n- go: "),
    ("aadPodIdentity.enable=true", "useWorkloadIdentityAuth"),
    ("metrics.profiling=true", "no Go profiler"),
    ("createAzureOperatorSecret=false,azureSubscriptionID=a", "your own Secret"),
    ("azureClientSecret=hidden", "azureSubscriptionID is empty"),
    ("strictCredentials=true,azureSubscriptionID=a", "strictCredentials allows"),
    ("installCRDs=false,crdPattern=*", "installs no CRDs"),
    ("multitenant.enable=true", "needs azureOperatorMode"),
    ("multitenant.enable=true,azureOperatorMode=watchers", "needs azureTargetNamespaces"),
    ("metrics.enable=false,metrics.serviceMonitor.enable=true", "needs metrics.enable"),
    ("metrics.secure=false,metrics.certificateSecret=a", "metrics.secure"),
    ("crdPatern=*", "crdPatern"),
    ("azureTargetNamespaces={Team}", "azureTargetNamespaces"),
    ("azureTargetNamespaces=null", "missing"),
    ("metrics.port=null", "missing"),
    ("workloadIdentityAuthMode=lax", "workloadIdentityAuthMode"),
    ("replicaCount=two", "replicaCount"),
];

async fn render(mut command: Command, arguments: &[&str]) -> Run {
    command.args(["--namespace=home", &format!("--set=image.repositoryBase={IMAGE}")]).args(arguments);
    Run::of(command, "").await
}

async fn zaffre(arguments: &[&str]) -> Run {
    let mut command = Command::new(ZAFFRE);
    command.env_clear().arg("manifests");
    render(command, arguments).await
}

async fn helm(arguments: &[&str]) -> Run {
    let (home, mut command) = (tempfile::tempdir().unwrap(), Command::new("helm"));
    command.env_clear().env("HOME", home.path()).env("KUBECONFIG", home.path().join("none"));
    command.args(["template", "--kube-version=1.34.0"]).arg(repository().join("charts/zaffre"));
    render(with_path(command), arguments).await
}

fn assert_refused(run: &Run, words: &str) {
    let is_clear = run.stderr.contains(words) && !run.stderr.contains("hidden");
    assert!(run.code == Some(1) && run.stdout.is_empty() && is_clear, "{words}: {run:?}");
}

fn by_name(run: Run) -> BTreeMap<String, Value> {
    let place = |one: &Value| format!("{} {} {}", one["kind"], one["metadata"]["namespace"], name_of(one));
    yaml(&run.ok()).into_iter().map(|object| (place(&object), object)).collect()
}

#[tokio::test]
#[ignore = "needs Helm"]
async fn zaffre_manifests_prints_and_refuses_what_helm_does() {
    let every_value = concat!("--values=", env!("CARGO_MANIFEST_DIR"), "/tests/features/installing/every-value.yaml");
    let of_clusterctl = format!("--values={}", repository().join("clusterctl/values.yaml").display());
    let sets: [&[&str]; 9] = [
        &[],
        &[every_value],
        &[&of_clusterctl],
        &[r"--set=crdPattern=resources.azure.com/*; INFRA*.i?/Azure{Nothing\,[!b]luster}"],
        &["--set=crdPattern=resources.azure.com/*;(,rbac.aggregateToDefaultRoles=true"],
        &[every_value, "--set=rateLimit.qps=2.5,nodeSelector=null", r"--set-string=podLabels.a\.b/c=1"],
        &["--set=multitenant.enable=true,azureOperatorMode=webhooks,crdPattern=*/*,metrics.enable=false"],
        &[
            "--set=multitenant.enable=true,azureOperatorMode=watchers,azureTargetNamespaces={a,b},strictCredentials=true",
        ],
        &["--set=createAzureOperatorSecret=false,serviceAccount.create=false,replicaCount=1,rbac.clusterApi=false"],
    ];
    for arguments in sets {
        let (ours, helms) = (by_name(zaffre(arguments).await), by_name(helm(arguments).await));
        assert!(ours.keys().eq(helms.keys()) && !ours.is_empty(), "{arguments:?}");
        for (name, object) in &ours {
            assert_eq!(*object, helms[name], "{arguments:?}");
        }
    }
    for (assignment, words) in REFUSED {
        assert_refused(&helm(&["--set", assignment]).await, words);
        assert_refused(&zaffre(&["--set", assignment]).await, words);
    }
}

#[tokio::test]
async fn the_chart_sets_the_workload_identity_mode_only_if_a_value_does() {
    let variable = json!({"name": "AZURE_WORKLOAD_IDENTITY_AUTH_MODE", "value": "relaxed"});
    let relaxed = json!(by_name(zaffre(&["--set=workloadIdentityAuthMode=relaxed"]).await));
    assert!(relaxed.to_string().contains(&variable.to_string()), "{relaxed}");
    // A variable of the pod would override what `zaffre migrate` has put into the Secret.
    let plain = zaffre(&[]).await.ok();
    assert!(!plain.contains("AUTH_MODE") && plain.contains("aso-workload"), "{plain}");
}

#[test]
fn the_chart_gives_rights_to_every_kind() {
    let mut plurals = BTreeMap::<_, Vec<_>>::new();
    for kind in kind_names() {
        plurals.entry(kind.group).or_default().push(kind.plural);
    }
    assert_snapshot("../../chart/files/kinds.json", &format!("{:#}\n", json!(plurals)));

    let of_group = |group: String| {
        format!("  {:?}: {}", group, typed::names_in(&group).map(|kind| kind.plural).collect::<Value>())
    };
    let lines: Vec<_> = typed::groups().map(of_group).collect();
    assert_snapshot("../../chart/files/typed-kinds.json", &format!("{{\n{}\n}}\n", lines.join(",\n")));

    let of_clusters = kind_names().iter().filter(|kind| kind.group == CLUSTER_API_GROUP);
    let of_clusters: Value = of_clusters.map(|kind| format!("{}/{}", kind.group, kind.kind)).collect();
    assert_snapshot("../../chart/files/cluster-api-kinds.json", &format!("{of_clusters:#}\n"));
    let policies = crd::admission_policies(kind_names().iter().map(KindName::load));
    let names: BTreeSet<_> = policies.iter().map(|policy| &policy.name).collect();
    assert_snapshot("../../chart/files/admission-policies.json", &format!("{:#}\n", json!(names)));
}

#[tokio::test]
async fn the_chart_gives_rights_to_cluster_api_only_if_the_pattern_is_empty_or_matches_one_of_its_kinds() {
    let values = tempfile::NamedTempFile::new().unwrap();
    for text in [
        "",
        " ; ",
        "*",
        "resources.azure.com/*;network.azure.com/*",
        "*.azure.com/*",
        "*/ManagedCluster",
        "infrastructure.cluster.x-k8s.io/DockerCluster",
        "infrastructure.cluster.x-k8s.io",
        "resources.azure.com/* ; Infrastructure.Cluster.X-K8S.io/*",
        "*/azuremachin?",
        "*/{Vault,AzureClusterIdentity}",
        "*/Azure[!A-Z]luster",
    ] {
        let given = json!({"crdPattern": text, "rbac": {"aggregateToDefaultRoles": true}});
        std::fs::write(&values, given.to_string()).unwrap();
        let objects = yaml(&zaffre(&["--values", values.path().to_str().unwrap()]).await.ok());
        let rules: String = objects.iter().map(|object| object["rules"].to_string()).collect();
        let pattern: Pattern = text.parse().unwrap();
        let is_wanted = pattern.is_empty() || pattern.kinds().any(|kind| kind.group == CLUSTER_API_GROUP);
        for word in ["cluster.x-k8s.io", "azureclusters", "machinepools"] {
            assert_eq!(rules.contains(word), is_wanted, "{text:?}: {word}");
        }
    }
}
