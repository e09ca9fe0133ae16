//! A cluster and its machines, from apply to deletion.

use zaffre_emulator::{Effect, Fault};

use crate::harness::clusters::*;
use crate::harness::*;

#[tokio::test]
async fn a_cluster_with_machines_is_provisioned_stays_quiet_and_leaves_nothing() {
    let world = World::setup().clusters().start().await;
    let brain = labelled(azure_machine("brain", "demo"), CONTROL_PLANE, "");
    let objects = [azure_cluster("demo"), brain, azure_machine("worker", "demo")];
    world.provision(&objects).await;

    let address = world.cloud().get(&network_id("demo", "publicIPAddresses/pip-demo-apiserver")).unwrap();
    let is_provisioned = |now: &Value| now["status"]["phase"] == "Provisioned";
    let owner = world.wait_for(&cluster("demo"), "provisioned", is_provisioned).await;
    let endpoint = json!({"host": address["properties"]["dnsSettings"]["fqdn"], "port": 6443});
    assert_eq!(owner["spec"]["controlPlaneEndpoint"], endpoint);
    let owner = world.wait_for(&machine("worker", "demo"), "provisioned", is_provisioned).await;
    assert_eq!(owner["spec"]["providerID"], format!("azure://{}", vm_id("demo", "worker")));
    let addresses = world.get(&objects[2]).await["status"]["addresses"].take();
    assert!(addresses.as_array().unwrap().iter().any(|address| address["type"] == "InternalIP"), "{addresses}");
    let mut writes = world.writes_since(Mark::START);
    writes.sort();
    assert_eq!(writes.windows(2).find(|pair| pair[0] == pair[1]), None, "a resource was written twice");

    world.assert_quiet(&[&objects[..], &[secret("worker-azure-json", &[])]].concat(), "1s").await;

    world.remove(&machine("worker", "demo")).await;
    assert_eq!(world.cloud().ids().iter().find(|id| id.contains("worker")), None);
    assert!(world.exists(&vm_id("demo", "brain")));
    world.remove_cluster("demo").await;
    assert_eq!(world.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn each_object_says_what_it_waits_for_and_goes_on_once_that_is_there() {
    let world = World::setup().clusters().start().await;
    let (network, node) = (azure_cluster("demo"), azure_machine("node", "demo"));
    world.apply_all([&network, &node]).await;
    world.wait_reason(&network, "WaitingForOwner").await;
    world.apply_all([&cluster("demo"), &machine("node", "demo").without("/spec/bootstrap")]).await;
    world.wait_reason(&network, "ReferenceNotFound").await;
    world.apply(&identity("login")).await;
    world.wait_reason(&network, "SecretNotFound").await;
    assert!(world.requests_since(Mark::START).is_empty());

    let held = world.cloud().inject(Fault::new("PUT", "/loadBalancers/*", Effect::HoldOperation));
    world.apply(&login_secret("login")).await;
    world.wait_reason(&network, "Creating").await;
    world.wait_reason(&node, "WaitingForClusterInfrastructure").await;
    world.cloud().clear_fault(held);
    world.wait_reason(&node, "WaitingForBootstrapData").await;
    world.apply(&machine("node", "demo")).await;
    world.wait_condition(&node, "the Secret's name", |ready| ready.message.contains("\"bootstrap\"")).await;
    world.apply(&bootstrap_secret("bootstrap")).await;
    world.wait_ready(&node).await;
}

/// No operation ends until the test says so, which shows from the log what each write waits for.
#[tokio::test]
async fn a_resource_waits_only_for_what_it_refers_to() {
    let world = World::setup().clusters().start().await;
    let hold = |kind: &str| world.cloud().inject(Fault::new("PUT", &format!("/{kind}/*"), Effect::HoldOperation));
    let [addresses, ..] =
        ["publicIPAddresses", "networkSecurityGroups", "routeTables", "loadBalancers", "natGateways"].map(hold);
    let wait_sent = async |names: &[&str]| {
        for name in names {
            world.wait_request(Mark::START, "PUT", name).await;
        }
    };
    world.apply_login().await;
    world.apply_owned([&azure_cluster("demo")]).await;

    wait_sent(&["pip-demo-apiserver", "pip-demo-node-natgw", "controlplane-nsg", "node-nsg", "node-routetable"]).await;
    world.cloud().clear_fault(addresses);
    wait_sent(&["/demo-public-lb", "/demo-node-natgw"]).await;
    world.cloud().clear_faults();
    world.wait_ready(&azure_cluster("demo")).await;

    let refused = world.cloud().writes().into_iter().find(|write| write.status >= 400);
    assert!(refused.is_none(), "a write came too early: {refused:?}");
}

#[tokio::test]
async fn a_crash_during_the_creation_and_one_during_the_deletion_repeat_no_write() {
    let world = World::setup().clusters().start().await;
    let crash_during = async |method: &str, path: &str| {
        world.wait_request(Mark::START, method, path).await;
        world.kill_operator();
        world.cloud().clear_faults();
        world.start_operator().await;
    };
    let objects = [azure_cluster("demo"), azure_machine("node", "demo")];
    world.cloud().inject(Fault::new("PUT", "/virtualMachines/node", Effect::HoldAnswer));
    world.apply_login().await;
    world.apply_owned(&objects).await;
    crash_during("PUT", "/virtualMachines/node").await;
    world.wait_all_ready(&objects).await;
    assert_eq!(world.writes_since(Mark::START).iter().filter(|write| write.ends_with("/node")).count(), 1);

    world.cloud().inject(Fault::new("DELETE", "/resourceGroups/demo", Effect::HoldAnswer));
    world.delete(&cluster("demo")).await;
    crash_during("DELETE", "/resourceGroups/demo").await;
    world.wait_gone(&cluster("demo")).await;
    assert_eq!(world.cloud().ids(), NOTHING);
}

#[tokio::test]
async fn a_default_rule_that_was_narrowed_in_azure_is_not_opened_again() {
    let world = World::setup().clusters().start().await;
    let network = azure_cluster("shop");
    world.provision([&network]).await;
    let id = network_id("shop", "networkSecurityGroups/shop-controlplane-nsg");
    let (rule, narrow) = (format!("{id}/securityRules/allow_ssh"), json!(["192.0.2.0/24"]));
    let narrowed = json!({"properties": {"sourceAddressPrefix": null, "sourceAddressPrefixes": narrow}});
    world.cloud().patch(&rule, narrowed).unwrap();

    // The edit has the whole security group written.
    world.apply_ready([&network.with("/spec/additionalTags/team", "a")]).await;
    assert_eq!(world.cloud().get(&id).unwrap()["tags"]["team"], "a");
    let shown = world.cloud().get(&rule).unwrap()["properties"].take();
    assert_eq!((&shown["sourceAddressPrefixes"], shown["sourceAddressPrefix"].as_str()), (&narrow, None));
}
