//! Ordinary deletions need no consent.

use super::*;

fn stack() -> [Value; 5] {
    [group("rg"), vnet("net", "rg"), subnet("apps", "net", 1), zone("zone", "rg"), record("www", "zone", "10.0.0.4")]
}

#[tokio::test]
async fn a_stack_goes_with_its_group_in_the_background_and_in_the_foreground() {
    let world = World::start().await;
    for cascade in ["--cascade=background", "--cascade=foreground"] {
        world.apply_ready(&stack()).await;
        world.kubectl(&["delete", "resourcegroup", "rg", "--wait=false", cascade]).await;
        for object in &stack() {
            world.wait_gone(object).await;
        }
        assert_eq!(world.cloud().ids(), NOTHING, "{cascade}");
    }
}

#[tokio::test]
async fn a_stack_goes_with_its_namespace() {
    let world = World::start().await;
    world.apply_ready(&stack()).await;
    world.delete(&world.namespace_object()).await;
    for object in &stack() {
        world.wait_gone(object).await;
    }
    assert_eq!(world.cloud().ids(), NOTHING);
}

/// Helm deletes every object of a release, in an order of its own.
#[tokio::test]
async fn a_release_under_a_skipped_group_goes_and_leaves_the_group() {
    let world = World::start().await;
    world.cloud().put(&group_id("rg"), json!({"location": "westeurope"})).unwrap();
    let mut release = stack();
    release[0] = group("rg").with_policy("skip");
    for cascade in ["--cascade=background", "--cascade=foreground"] {
        world.apply_ready(&release).await;
        let files = release.each_ref().map(ToString::to_string).join("\n");
        world
            .kubectl_with_input(&["delete", "-f", "-", "--wait=false", "--ignore-not-found", cascade], &files)
            .await
            .ok();
        for object in &release {
            world.wait_gone(object).await;
        }
        assert_eq!(world.cloud().ids(), [group_id("rg")], "{cascade}");
    }
}

#[tokio::test]
async fn the_disk_of_a_deleted_machine_goes_with_its_group() {
    let world = World::setup().more_crds("compute.azure.com/VirtualMachine").start().await;
    let objects = yaml(
        "
        apiVersion: network.azure.com/v1api20240301
        kind: NetworkInterface
        metadata: {name: nic}
        spec:
          owner: {name: rg}
          location: westeurope
          ipConfigurations: [{name: a, subnet: {reference: {group: network.azure.com, kind: VirtualNetworksSubnet, name: apps}}}]
        ---
        apiVersion: compute.azure.com/v1api20220301
        kind: VirtualMachine
        metadata: {name: box}
        spec:
          owner: {name: rg}
          location: westeurope
          hardwareProfile: {vmSize: Standard_D2s_v3}
          storageProfile: {osDisk: {name: system, createOption: FromImage}}
          networkProfile: {networkInterfaces: [{reference: {group: network.azure.com, kind: NetworkInterface, name: nic}}]}
        ",
    );
    world.apply_ready(stack().iter().chain(&objects)).await;
    world.remove(&objects[1]).await;
    assert!(world.exists(&format!("{}/providers/Microsoft.Compute/disks/system", group_id("rg"))));
    world.remove(&group("rg")).await;
    assert_eq!(world.cloud().ids(), NOTHING);
}
