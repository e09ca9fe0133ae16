//! The `AzureManaged…` kinds in files, and `zaffre convert`.

use zaffre_emulator::SUBSCRIPTION_ID;

use super::Azure;
use crate::harness::*;

fn manifests() -> Vec<Value> {
    yaml(include_str!("deprecated.yaml"))
}

async fn converted(azure: &Azure, objects: &[Value]) -> Vec<Value> {
    let printed = azure.run(&["convert"], &Vec::from_iter(objects)).await.ending_with(0).stdout;
    assert!(!printed.contains("AzureManaged"), "{printed}");
    yaml(&printed.replace("SUB\n", &format!("{SUBSCRIPTION_ID}\n")).replace("/SUB/", &format!("/{SUBSCRIPTION_ID}/")))
}

#[tokio::test]
async fn they_are_applied_and_their_successors_plan_nothing_and_delete_all() {
    let (azure, objects) = (Azure::start().await, manifests());
    let writes = azure.apply(&Vec::from_iter(&objects)).await.writes;
    assert_eq!(writes[..4], ["PUT fir", "PUT brain", "PUT brain", "PUT brain"]);
    azure.plan(&[], &Vec::from_iter(&objects)).await.ending_with(0);

    let successors = converted(&azure, &objects).await;
    let credential = successors.iter().find(|object| object["kind"] == "Secret").unwrap();
    assert_eq!(
        [&credential["metadata"]["name"], &credential["stringData"]["AZURE_CLIENT_ID"]],
        ["fir-aso-secret", "client"]
    );
    azure.plan(&[], &Vec::from_iter(&successors)).await.ending_with(0);
    azure.run(&["delete", "--yes"], &Vec::from_iter(&successors)).await.ending_with(0);
    assert_eq!(azure.0.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn a_group_that_was_there_is_neither_written_nor_deleted_before_or_after_a_conversion() {
    for converts in [false, true] {
        let azure = Azure::start().await;
        azure.0.cloud().put(&group_id("fir"), json!({"location": "eastus"})).unwrap();
        let objects = if converts { converted(&azure, &manifests()).await } else { manifests() };
        assert!(!azure.apply(&Vec::from_iter(&objects)).await.writes.contains(&"PUT fir".to_owned()));
        azure.run(&["delete", "--yes"], &Vec::from_iter(&objects)).await.ending_with(0);
        assert_eq!(azure.0.cloud().ids(), [group_id("fir")]);
    }
}

#[tokio::test]
async fn a_conversion_keeps_the_guard_of_the_group_and_prints_nothing_from_part_of_a_cluster() {
    let (azure, mut objects) = (Azure::start().await, manifests());
    objects[1] = objects[1].take().with_policy("detach-on-delete");
    let successors = converted(&azure, &objects).await;
    let ground = successors.iter().find(|object| object["kind"] == "AzureASOManagedCluster").unwrap();
    assert_eq!(ground["metadata"]["annotations"], objects[1]["metadata"]["annotations"]);

    let run = azure.run(&["convert"], &Vec::from_iter(&objects[1..])).await.ending_with(1);
    assert_eq!(run.saying("add its Cluster").stdout, "");
}

#[tokio::test]
async fn the_pools_of_a_detached_cluster_stay_with_it() {
    let (azure, mut objects) = (Azure::start().await, manifests());
    azure.apply(&Vec::from_iter(&objects)).await;
    for object in objects.iter_mut().filter(|object| object["kind"] == "AzureManagedControlPlane") {
        *object = object.clone().with_policy("detach-on-delete");
    }
    let run = azure.run(&["delete", "--yes"], &Vec::from_iter(&objects)).await.ending_with(0);
    assert_eq!(run.writes, NOTHING);
}
