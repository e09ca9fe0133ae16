//! The objects that the kinds of an AKS cluster embed, in files.

use super::Azure;
use crate::harness::*;

const CLUSTER: &str = "
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {name: fir}
    spec:
      clusterNetwork: {services: {cidrBlocks: [10.9.0.0/16]}}
      controlPlaneRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureASOManagedControlPlane, name: brain}
    ---
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureASOManagedCluster
    metadata: {name: ground}
    spec:
      resources:
        - {apiVersion: resources.azure.com/v1api20200601, kind: ResourceGroup, metadata: {name: rg}, spec: {location: westus2}}
    ---
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureASOManagedControlPlane
    metadata: {name: brain}
    spec:
      version: v1.34.1
      resources:
        - apiVersion: containerservice.azure.com/v1api20240901
          kind: ManagedCluster
          metadata: {name: aks}
          spec: {owner: {name: rg}, location: westus2, dnsPrefix: fir}
    ---
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: MachinePool
    metadata: {name: workers}
    spec:
      clusterName: fir
      replicas: 2
      template:
        spec:
          version: v1.34.1
          infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureASOManagedMachinePool, name: hands}
    ---
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureASOManagedMachinePool
    metadata: {name: hands}
    spec:
      resources:
        - apiVersion: containerservice.azure.com/v1api20240901
          kind: ManagedClustersAgentPool
          metadata: {name: system}
          spec: {owner: {name: aks}, mode: System, vmSize: Standard_D2s_v3}
";

async fn run(azure: &Azure, arguments: &[&str], objects: &[Value]) -> super::Run {
    azure.run(arguments, &objects.iter().collect::<Vec<_>>()).await
}

#[tokio::test]
async fn they_are_rendered_applied_planned_and_deleted_with_what_cluster_api_adds() {
    let (azure, mut objects) = (Azure::start().await, yaml(CLUSTER));
    let rendered = run(&azure, &["render", "-o", "json"], &objects).await.ending_with(0).stdout;
    let cluster = serde_json::from_str::<Value>(&rendered).unwrap()[1]["request"]["body"]["properties"].take();
    assert_eq!([&cluster["kubernetesVersion"], &cluster["networkProfile"]["serviceCidr"]], ["1.34.1", "10.9.0.0/16"]);
    assert_eq!(cluster["agentPoolProfiles"][0]["count"], 2);

    assert_eq!(run(&azure, &["apply", "--yes"], &objects).await.ending_with(0).writes, ["PUT rg", "PUT aks"]);
    run(&azure, &["plan"], &objects).await.ending_with(0);
    objects[3]["spec"]["replicas"] = 3.into();
    run(&azure, &["plan"], &objects).await.ending_with(2).saying("1 to update");
    assert_eq!(run(&azure, &["apply", "--yes"], &objects).await.ending_with(0).writes, ["PUT system"]);
    run(&azure, &["delete", "--yes"], &objects).await.ending_with(0);
    assert_eq!(azure.0.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn a_first_plan_creates_the_pools_with_their_cluster() {
    let azure = Azure::start().await;
    run(&azure, &["plan"], &yaml(CLUSTER)).await.ending_with(2).saying("create ManagedCluster default/aks");
}

#[tokio::test]
async fn a_mistake_in_one_is_told_once_at_its_own_line() {
    let text = CLUSTER
        .replace("\n    ", "\n")
        .replace("vmSize:", "vmSise:")
        .replace("dnsPrefix: fir", "kubernetesVersion: '1'");
    let mut command = std::process::Command::new(ZAFFRE);
    command.env_clear().args(["validate", "-f", "-"]);
    let run = Run::of(command, &text).await;
    let output = run.stdout + &run.stderr;
    let line = |word| text.lines().position(|line| line.contains(word)).unwrap() + 1;
    for expected in [
        format!(":{}: ManagedClustersAgentPool system", line("vmSise")),
        format!(":{}: AzureASOManagedControlPlane brain", line("kubernetesVersion")),
    ] {
        assert_eq!((run.code, output.matches(&expected).count()), (Some(1), 1), "{expected}\n{output}");
    }
}

#[tokio::test]
async fn the_list_of_a_template_is_checked_for_what_it_has_and_not_for_what_patches_may_add() {
    let text = "apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureASOManagedControlPlaneTemplate
metadata: {name: brain}
spec:
  template:
    spec:
      resources:
        - apiVersion: containerservice.azure.com/v1api20240901
          kind: ManagedCluster
          spec:
            dnsPrefiks: fir
        - {apiVersion: containerservice.azure.com/v1api20240901, kind: Maintenance, metadata: {name: nights}}
";
    let mut command = std::process::Command::new(ZAFFRE);
    command.env_clear().args(["validate", "-f", "-"]);
    let run = Run::of(command, text).await;
    let output = run.stdout + &run.stderr;
    for expected in
        [":11: ", "spec.template.spec.resources[0].spec.dnsPrefiks", "resources[1].kind", "0 errors, 2 warnings"]
    {
        assert!(output.contains(expected), "{expected}\n{output}");
    }
}

#[tokio::test]
async fn what_is_paused_or_managed_elsewhere_is_not_deleted() {
    let (azure, mut objects) = (Azure::start().await, yaml(CLUSTER));
    let ground =
        json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "AzureASOManagedCluster", "name": "ground"});
    objects[0]["spec"]["infrastructureRef"] = ground;
    run(&azure, &["apply", "--yes"], &objects).await.ending_with(0);
    let all_annotated = |name| objects.iter().map(|object| object.annotated(name, "")).collect::<Vec<_>>();
    let with = |index: usize, object: Value| [&objects[..index], &[object], &objects[index + 1..]].concat();
    let cases = [
        (with(0, (&objects[0]).with("/spec/paused", true)), 0),
        (all_annotated("cluster.x-k8s.io/paused"), 0),
        (all_annotated("cluster.x-k8s.io/managed-by"), 0),
        // The group would take the paused cluster with it.
        (with(2, (&objects[2]).annotated("cluster.x-k8s.io/paused", "")), 1),
    ];
    for (files, code) in cases {
        let run = run(&azure, &["delete", "--yes"], &files).await.ending_with(code);
        assert_eq!(run.saying("it is left out, since it is").writes, NOTHING);
    }
}
