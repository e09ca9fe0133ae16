//! A cluster's deletion does not take another cluster's machines.

use crate::harness::clusters::*;
use crate::harness::*;

#[tokio::test]
async fn a_namesake_in_the_same_group_is_refused_and_deletes_nothing() {
    let world = World::setup().clusters().namespaces(2).start().await;
    let network = azure_cluster("shop");
    world.provision([&network, &azure_machine("node", "shop")]).await;

    let (other, mark) = (&world.namespaces[1], world.mark());
    let namesake = (&network).with("/spec/identityRef/namespace", world.namespace.as_str()).in_namespace(other);
    let owner = cluster("shop").in_namespace(other);
    world.apply_all([&owner, &namesake]).await;
    assert!(world.wait_reason(&namesake, "DuplicateResource").await.message.contains(&world.namespace));
    world.remove(&owner).await;
    assert_eq!(world.writes_since(mark), NOTHING);

    world.remove_cluster("shop").await;
    assert_eq!(world.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn a_group_waits_for_the_machines_that_another_cluster_runs_in_it() {
    let world = World::setup().clusters().start().await;
    let host = azure_cluster("host");
    world.provision([&host]).await;
    let borrowed = json!({"vnet": {"name": "host-vnet"}, "subnets": [{"name": "host-node-subnet", "role": "node"}]});
    let guest = (azure_cluster("guest").with("/spec/resourceGroup", "host").with("/spec/networkSpec", borrowed))
        .with("/spec/controlPlaneEnabled", false)
        .with("/spec/controlPlaneEndpoint", json!({"host": "api.example.com", "port": 6443}));
    world.provision([&guest, &azure_machine("node", "guest")]).await;

    world.delete(&cluster("host")).await;
    assert!(world.wait_reason(&host, "DeletionBlockedByChildren").await.message.contains("virtualMachines/node"));
    assert_eq!(world.deletes(), NOTHING);
    world.remove_cluster("guest").await;
    world.wait_gone(&cluster("host")).await;
    assert_eq!(world.cloud().ids(), NOTHING);
}
