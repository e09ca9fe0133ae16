//! `zaffre apply`.

use std::collections::BTreeSet;
use std::process::Stdio;

use zaffre_emulator::{Effect, Fault, Refusal, Settings};

use super::Azure;
use crate::harness::*;

const ASSIGNMENT: &str = "
    apiVersion: managedidentity.azure.com/v1api20230131
    kind: UserAssignedIdentity
    metadata: {name: app}
    spec:
      owner: {name: rg}
      location: westeurope
      operatorSpec: {configMaps: {principalId: {name: app, key: principal}}}
    ---
    apiVersion: authorization.azure.com/v1api20220401
    kind: RoleAssignment
    metadata: {name: reader}
    spec:
      owner: {group: resources.azure.com, kind: ResourceGroup, name: rg}
      principalIdFromConfig: {name: app, key: principal}
      roleDefinitionReference: {wellKnownName: Reader}";

const ACCOUNT: &str = "
    apiVersion: storage.azure.com/v1api20230101
    kind: StorageAccount
    metadata: {name: keys}
    spec:
      owner: {name: rg}
      location: westeurope
      kind: StorageV2
      sku: {name: Standard_LRS}
      operatorSpec: {secrets: {key1: {name: login, key: password}}}";

const CLUSTER: &str = "
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureCluster
    metadata: {name: oak}
    spec: {location: westus2, identityRef: {kind: AzureClusterIdentity, name: id}}
    ---
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureMachine
    metadata: {name: vm}
    spec: {vmSize: Standard_D2s_v3, osDisk: {osType: Linux}}
    ---
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: Machine
    metadata: {name: first, labels: {cluster.x-k8s.io/control-plane: ''}}
    spec:
      clusterName: oak
      version: v1.34.1
      bootstrap: {dataSecretName: boot}
      infrastructureRef: {kind: AzureMachine, name: vm}";

#[tokio::test]
async fn nothing_is_written_without_consent() {
    let run = Azure::start().await.run(&["apply"], &[&group("rg")]).await.ending_with(1);
    assert_eq!(run.saying("pass --yes").writes, NOTHING);
}

#[tokio::test]
async fn a_secret_whose_value_is_unknown_is_planned_and_never_written() {
    let (azure, group, server) = (Azure::start().await, group("rg"), sql_server("db", "rg"));
    let encrypted = secret("login", &[("password", "ENC[AES256_GCM,data:abc=,iv:abc=,tag:abc=,type:str]")]);
    for objects in [&[&group, &server][..], &[&group, &server, &encrypted]] {
        azure.plan(&[], objects).await.ending_with(2).saying("administratorLoginPassword: (known later)");
        let run = azure.run(&["apply", "--yes"], objects).await.ending_with(1);
        assert_eq!(run.saying("so the value is unknown").writes, NOTHING);
    }
}

#[tokio::test]
async fn an_export_is_known_later_and_then_reaches_the_next_object() {
    let (azure, more) = (Azure::start().await, yaml(ASSIGNMENT));
    let objects = [&more[1], &more[0], &group("rg")];
    azure.plan(&[], &objects).await.ending_with(2).saying("+ properties.principalId: (known later)");
    azure.apply(&objects).await;
    let run = azure.plan(&["-o", "json"], &objects).await.ending_with(0);
    assert_eq!(run.stderr, "");
    let body = |index: usize| {
        let id =
            run.json()["resources"][index]["id"].as_str().unwrap().replace("SUB", zaffre_emulator::SUBSCRIPTION_ID);
        azure.0.cloud().get(&id).unwrap()
    };
    assert_eq!(body(0)["properties"]["principalId"], body(1)["properties"]["principalId"]);
}

#[tokio::test]
async fn keys_are_read_only_by_apply_and_sent_again_only_on_request() {
    let (azure, account) = (Azure::start().await, yaml(ACCOUNT));
    let objects = [&group("rg"), &sql_server("db", "rg"), &account[0]];
    assert_eq!(azure.apply(&objects).await.writes, ["PUT rg", "PUT keys", "POST listKeys", "PUT db"]);
    azure.plan(&[], &objects).await.ending_with(0).saying("cannot verify what is not known here");
    assert_eq!(azure.apply(&objects).await.writes, NOTHING);
    let run = azure.run(&["apply", "--yes", "--resend-secrets"], &objects).await.ending_with(0);
    assert_eq!(run.writes, ["POST listKeys", "PUT db"]);
}

#[tokio::test]
async fn a_failure_holds_up_only_what_depends_on_it() {
    let azure = Azure::start().await;
    azure.apply(&[&group("rg"), &vnet("net", "rg")]).await;
    let moved = vnet("net", "rg").with("/spec/location", "eastus");
    let run = azure.run(&["apply", "--yes"], &[&group("rg"), &moved, &subnet("a", "net", 1), &zone("z", "rg")]).await;
    run.ending_with(1).saying("Objects: 2 done, 1 failed, 1 not begun.");
}

#[tokio::test]
async fn a_run_that_is_killed_is_finished_by_the_next() {
    let azure = Azure::with(Settings::default()).await;
    let objects = [&group("rg"), &vnet("net", "rg"), &subnet("a", "net", 1), &subnet("b", "net", 2)];
    let (mut command, _folder) = azure.command(&["apply", "--yes"], &objects);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    azure.0.wait_until(|cloud| cloud.writes().len() >= 2).await;
    child.kill().await.unwrap();
    assert!(!azure.apply(&objects).await.writes.contains(&"PUT net".to_owned()));
    azure.plan(&[], &objects).await.ending_with(0);
}

#[tokio::test]
async fn a_cluster_and_its_machine_are_made_as_planned_and_deleted() {
    let (azure, cluster, boot) = (Azure::start().await, yaml(CLUSTER), secret("boot", &[("value", "join-token")]));
    let mut objects: Vec<_> = cluster.iter().collect();
    let run = azure.run(&["apply", "--yes"], &objects).await.ending_with(1);
    assert_eq!(run.saying("needs its bootstrap Secret").writes, NOTHING);

    objects.push(&boot);
    let plan = azure.plan(&["-o", "json"], &objects).await.ending_with(2).json();
    let name = |entry: &Value| format!("PUT {}", entry["id"].as_str().unwrap().rsplit('/').next().unwrap());
    let planned: BTreeSet<_> = plan["resources"].as_array().unwrap().iter().map(name).collect();
    assert_eq!(BTreeSet::from_iter(azure.apply(&objects).await.writes), planned);
    azure.plan(&[], &objects).await.ending_with(0);

    azure.run(&["delete", "--yes"], &objects).await.ending_with(0);
    assert_eq!(azure.0.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn a_private_cluster_is_settled_after_one_run() {
    let azure = Azure::start().await;
    let cluster = yaml(CLUSTER).remove(0).with("/spec/networkSpec/apiServerLB/type", "Internal");
    azure.plan(&[], &[&cluster]).await.ending_with(2).saying("apiserver");
    azure.apply(&[&cluster]).await;
    azure.plan(&[], &[&cluster]).await.ending_with(0);
    azure.run(&["delete", "--yes"], &[&cluster]).await.ending_with(0);
    assert_eq!(azure.0.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn a_cluster_that_fails_holds_up_no_other_cluster() {
    let azure = Azure::start().await;
    let refusal = Refusal::new(403, "RequestDisallowedByPolicy", "No.");
    azure.0.cloud().inject(Fault::new("PUT", "/resourceGroups/first", Effect::Refuse(refusal)));
    let cluster = |name: &str| yaml(CLUSTER).remove(0).with("/metadata/name", name).with("/spec/resourceGroup", name);
    let run = azure.run(&["apply", "--yes"], &[&cluster("first"), &cluster("second")]).await;
    run.ending_with(1).saying("Objects: 1 done, 1 failed, 0 not begun.");
}

#[tokio::test]
async fn a_plan_shows_the_write_that_follows_from_an_updated_export() {
    let azure = Azure::start().await;
    let export = json!([{"name": "hosts", "key": "first", "value": "self.status.aRecords[0].ipv4Address"}]);
    let first = |address| record("first", "z", address).with("/spec/operatorSpec/configMapExpressions", export.clone());
    let from_config = json!([{"ipv4AddressFromConfig": {"name": "hosts", "key": "first"}}]);
    let (group, zone, second) =
        (group("rg"), zone("z", "rg"), record("second", "z", "").with("/spec/aRecords", from_config));
    azure.apply(&[&group, &zone, &first("10.0.0.4"), &second]).await;

    let edited = [&group, &zone, &first("10.0.0.5"), &second];
    let plan = azure.plan(&["-o", "json"], &edited).await.ending_with(2).json();
    assert_eq!(plan["summary"]["update"], 2);
    assert!(plan["resources"][3]["fields"].to_string().contains("10.0.0.5"), "{plan}");
    assert_eq!(azure.apply(&edited).await.writes, ["PUT first", "PUT second"]);
}

#[tokio::test]
async fn a_cluster_and_the_link_object_for_its_network_do_not_wait_for_each_other() {
    let network = json!({
        "apiServerLB": {"type": "Internal"}, "privateDNSZoneName": "z.internal", "privateDNSZoneResourceGroup": "rg",
    });
    let cluster = yaml(CLUSTER).remove(0).with("/spec/networkSpec", network);
    let of_cluster = json!({"armId": clusters::network_id("oak", "virtualNetworks/oak-vnet")});
    let link = link("own", "z", "").with("/spec/virtualNetwork/reference", of_cluster);
    let (azure, objects) = (Azure::start().await, [&group("rg"), &zone("z", "rg"), &cluster, &link]);
    azure.apply(&objects).await.saying("Objects: 4 done");
    azure.plan(&[], &objects).await.ending_with(0);
}

#[tokio::test]
async fn a_cluster_that_refuses_adoption_is_not_deleted() {
    let (azure, cluster) = (Azure::start().await, yaml(CLUSTER).remove(0));
    azure.apply(&[&cluster]).await;
    let refusing = cluster.annotated("zaffre.dev/adoption", "refuse");
    assert_eq!(azure.run(&["delete", "--yes"], &[&refusing]).await.ending_with(0).writes, NOTHING);
}
