//! What happens to machines in the field.

use futures::future::join_all;
use http::Method;
use serde_json::{Value, json};
use zaffre_capi::{Contract, Report};
use zaffre_emulator::{Effect, Fault, Form, Refusal, SUBSCRIPTION_ID, Settings};

use super::{Node, merge};
use crate::rig::{Rig, group, on_paused_clock};

const POOLS: &str = "/properties/ipConfigurations/0/properties/loadBalancerBackendAddressPools";

fn id(path: &str) -> String {
    format!("{}/providers/Microsoft.{path}", group("c"))
}

/// The network of the public cluster `c`, in a region without zones.
fn rig(settings: Settings, seed: u64) -> Rig {
    let rig = Rig::new(settings, seed);
    let subnet = |name: &str, range: &str| json!({ "name": name, "properties": { "addressPrefix": range } });
    let network = json!({
        "addressSpace": { "addressPrefixes": ["10.0.0.0/8"] },
        "subnets": [subnet("c-controlplane-subnet", "10.0.0.0/16"), subnet("c-node-subnet", "10.1.0.0/16")],
    });
    let balancer = json!({
        "frontendIPConfigurations": [{ "name": "c-public-lb-frontEnd", "properties": {} }],
        "backendAddressPools": [{ "name": "c-public-lb-backendPool", "properties": {} }],
    });
    put(&rig, group("c").as_str(), &json!({}));
    put(&rig, &id("Network/virtualNetworks/c-vnet"), &network);
    put(&rig, &id("Network/loadBalancers/c-public-lb"), &balancer);
    rig
}

fn put(rig: &Rig, id: &str, properties: &Value) {
    rig.azure.cloud().put(id, json!({ "location": "westcentralus", "properties": properties })).unwrap();
}

fn get(rig: &Rig, path: &str) -> Value {
    rig.azure.cloud().get(&id(path)).unwrap_or_default()
}

fn control_plane(name: &str, spec: &Value) -> Node {
    let cluster = json!({
        "metadata": { "name": "c" },
        "spec": { "location": "westcentralus", "subscriptionID": SUBSCRIPTION_ID },
    });
    let metadata = json!({ "name": name, "labels": { "cluster.x-k8s.io/control-plane": "" } });
    let machine = json!({ "metadata": metadata, "spec": { "version": "v1.34.1" } });
    let mut azure_machine = json!({ "metadata": metadata, "spec": { "vmSize": "Standard_D2s_v3" } });
    merge(&mut azure_machine["spec"], spec);
    Node::new([cluster.clone(), cluster, machine, azure_machine], "join with token 42")
}

fn with_everything() -> Value {
    json!({
        "identity": "SystemAssigned",
        "allocatePublicIP": true,
        "dataDisks": [{ "nameSuffix": "etcd", "diskSizeGB": 8 }],
        "disableVMBootstrapExtension": false,
        "vmExtensions": [{ "name": "Agent", "publisher": "P", "version": "1.0", "protectedSettings": { "k": "hidden" } }],
    })
}

fn reason<'a>(report: &'a Report, kind: &str) -> &'a str {
    let condition = report.conditions.iter().find(|condition| condition.kind == kind);
    condition.unwrap_or_else(|| panic!("no {kind} in {report:#?}")).problem.as_ref().map_or("", |it| it.reason.as_str())
}

#[test]
fn machines_made_at_once_get_their_own_ports_and_leave_nothing_behind() {
    for (seed, form) in (0..).zip([None, Some(Form::Sync), Some(Form::Accepted)]) {
        on_paused_clock(async {
            let rig = rig(Settings { form, ..Settings::default() }, seed);
            let before = rig.azure.cloud().ids();
            let mut nodes = ["a", "b", "c"].map(|name| control_plane(name, &with_everything()));
            join_all(nodes.iter_mut().map(|node| node.finish(&rig))).await;
            let rule = |name| get(&rig, &format!("Network/loadBalancers/c-public-lb/inboundNatRules/{name}"));
            let mut ports = ["a", "b", "c"].map(|name| rule(name)["properties"]["frontendPort"].as_u64().unwrap());
            ports.sort_unstable();
            assert_eq!(ports, [22, 2201, 2202], "{form:?}");
            let writes = rig.azure.take_writes();
            assert_eq!(writes.iter().filter(|write| write.id.name() == "c_control-plane-as").count(), 1, "{form:?}");

            nodes[1].move_away();
            join_all(nodes.iter_mut().map(|node| node.finish(&rig))).await;
            assert_eq!(rig.azure.take_writes().len(), 0);

            nodes[0].move_away();
            nodes.iter_mut().for_each(Node::delete);
            nodes[0].finish(&rig).await;
            assert!(get(&rig, "Compute/availabilitySets/c_control-plane-as").is_object());
            join_all(nodes[1..].iter_mut().map(|node| node.finish(&rig))).await;
            assert_eq!(rig.azure.cloud().ids(), before, "{form:?}");
            assert!(rig.azure.take_writes().iter().all(|write| write.method == Method::DELETE));
        });
    }
}

#[test]
fn a_vm_refused_for_quota_says_so_and_its_interface_waits_outside_the_pool_unless_the_vm_exists() {
    let quota = || Refusal::new(409, "OperationNotAllowed", "It would exceed the approved quota of cores.");
    for (effect, joined) in [(Effect::Refuse(quota()), 0), (Effect::FailOperation(quota()), 1)] {
        on_paused_clock(async {
            let (rig, mut node) = (rig(Settings::default(), 0), control_plane("a", &json!({})));
            let pools =
                || get(&rig, "Network/networkInterfaces/a-nic").pointer(POOLS).unwrap().as_array().unwrap().len();
            rig.azure.cloud().inject(Fault::new("PUT", "/virtualMachines/a", effect));
            for _ in 0..3 {
                assert_eq!(reason(&node.settle(&rig).await, "VMRunning"), "OperationNotAllowed");
                assert_eq!((pools(), &node.azure_machine["spec"]["providerID"]), (joined, &Value::Null));
            }
            let writes = rig.azure.take_writes();
            assert_eq!(writes.iter().filter(|write| write.id.name() == "a-nic").count(), 2 - joined);

            rig.azure.cloud().clear_faults();
            node.finish(&rig).await;
            assert_eq!(pools(), 1);
            assert!(rig.azure.take_writes().iter().all(|write| write.method == Method::PUT));
            node.finish(&rig).await;
            assert_eq!((pools(), rig.azure.take_writes().len()), (1, 0));
        });
    }
}

#[test]
fn a_vm_that_vanishes_is_reported_and_never_written_even_after_a_move() {
    for contract in [Contract::V1Beta1, Contract::V1Beta2] {
        on_paused_clock(async {
            let (rig, mut node) = (rig(Settings::default(), 0), control_plane("a", &with_everything()));
            let (before, vm) = (rig.azure.cloud().ids(), id("Compute/virtualMachines/a"));
            node.contract = contract;
            node.finish(&rig).await;
            rig.azure.cloud().delete(&vm).unwrap();
            rig.azure.take_writes();
            for _ in ["before the move", "after it"] {
                let report = node.settle(&rig).await;
                assert_eq!((report.is_done, reason(&report, "VMRunning")), (false, "VMProvisionFailed"));
                assert_eq!(report.status.contains_key("failureReason"), contract == Contract::V1Beta1);
                assert_eq!(report.status["vmState"], "Deleted");
                node.move_away();
            }
            assert_eq!(rig.azure.take_writes().len(), 0);
            node.delete();
            node.finish(&rig).await;
            assert_eq!(rig.azure.cloud().ids(), before);
        });
    }
}

#[test]
fn a_vm_that_has_run_outlasts_a_failed_operation_even_after_a_move() {
    on_paused_clock(async {
        let (rig, mut node) = (rig(Settings::default(), 0), control_plane("a", &with_everything()));
        node.contract = Contract::V1Beta1;
        node.finish(&rig).await;
        for _ in ["before the move", "after it"] {
            let failed = json!({ "properties": { "provisioningState": "Failed" } });
            rig.azure.cloud().patch(&id("Compute/virtualMachines/a"), failed).unwrap();
            let report = node.settle(&rig).await;
            assert!(report.is_usable && report.status["failureReason"].is_null(), "{report:#?}");
            assert_eq!(reason(&report, "VMRunning"), "ProvisioningFailed");
            node.finish(&rig).await;
            assert_eq!(get(&rig, "Compute/virtualMachines/a")["properties"]["provisioningState"], "Succeeded");
            node.move_away();
        }
    });
}

#[test]
fn a_repair_leaves_an_interface_in_the_pools_that_others_have_put_it_in() {
    on_paused_clock(async {
        let (rig, mut node) = (rig(Settings::default(), 0), control_plane("a", &json!({})));
        node.finish(&rig).await;
        let services = id("Network/loadBalancers/services");
        put(&rig, &services, &json!({ "backendAddressPools": [{ "name": "nodes" }] }));
        let mut interface = get(&rig, "Network/networkInterfaces/a-nic");
        let pools = interface.pointer_mut(POOLS).unwrap().as_array_mut().unwrap();
        pools.push(json!({ "id": format!("{services}/backendAddressPools/nodes") }));
        let joined = interface.pointer(POOLS).cloned();
        interface["properties"]["provisioningState"] = "Failed".into();
        rig.azure.cloud().patch(&id("Network/networkInterfaces/a-nic"), interface).unwrap();

        node.finish(&rig).await;
        let repaired = get(&rig, "Network/networkInterfaces/a-nic");
        assert_eq!(repaired["properties"]["provisioningState"], "Succeeded");
        assert_eq!(repaired.pointer(POOLS).cloned(), joined);
    });
}

#[test]
fn an_edit_changes_only_tags_and_needs_no_bootstrap_data() {
    on_paused_clock(async {
        let rig = rig(Settings::default(), 0);
        let mut node = control_plane("a", &json!({ "additionalTags": { "old": "1" } }));
        node.finish(&rig).await;
        rig.azure.cloud().patch(&id("Compute/virtualMachines/a"), json!({ "tags": { "theirs": "1" } })).unwrap();
        rig.azure.take_writes();
        node.bootstrap = None;
        node.azure_machine["spec"]["additionalTags"] = json!({ "new": "1" });
        node.azure_machine["spec"]["vmSize"] = "Standard_Retired".into();
        let report = node.finish(&rig).await;
        assert_eq!(report.events.iter().map(|event| event.reason).collect::<Vec<_>>(), ["ChangeNotApplied"]);
        assert_eq!(rig.azure.take_writes().iter().map(|write| write.method.as_str()).collect::<Vec<_>>(), ["PATCH"; 2]);
        let tags = &get(&rig, "Compute/virtualMachines/a")["tags"];
        assert_eq!(["old", "new", "theirs"].map(|name| tags.get(name).is_some()), [false, true, true]);

        node.azure_machine["spec"]["additionalTags"] = json!({ "new": "2", "more": "1" });
        node.finish(&rig).await;
        let operations: Vec<_> = rig.azure.take_writes().iter().map(|write| write.body["operation"].clone()).collect();
        assert_eq!(operations, ["Merge"; 2]);
        assert_eq!(get(&rig, "Compute/virtualMachines/a")["tags"]["new"], "2");
    });
}

#[test]
fn nothing_is_made_for_a_machine_that_cannot_be() {
    let ultra = json!({ "nameSuffix": "u", "diskSizeGB": 8, "managedDisk": { "storageAccountType": "UltraSSD_LRS" } });
    let ephemeral = json!({ "diffDiskSettings": { "option": "Local" } });
    let cases = [
        (json!({}), "WaitingForBootstrapData"),
        (json!({ "vmSize": "Standard_Unknown" }), "UnsupportedVMSize"),
        (json!({ "vmSize": "Standard_B1s" }), "UnsupportedVMSize"),
        (json!({ "vmSize": "Standard_D2s_v5", "osDisk": ephemeral }), "UnsupportedVMSize"),
        (json!({ "dataDisks": [ultra] }), "UnsupportedVMSize"),
    ];
    for (spec, expected) in cases {
        on_paused_clock(async {
            let (rig, mut node) = (rig(Settings::default(), 0), control_plane("a", &spec));
            node.bootstrap.take_if(|_| expected == "WaitingForBootstrapData");
            assert_eq!(reason(&node.settle(&rig).await, "VMRunning"), expected, "{spec}");
            node.delete();
            node.finish(&rig).await;
            assert_eq!(rig.azure.take_writes().len(), 0, "{spec}");
        });
    }
}

#[test]
fn what_someone_else_made_under_the_same_name_is_neither_taken_nor_deleted() {
    let cases = [
        ("Compute/virtualMachines/a", "VMRunning", "NameInUse"),
        ("Network/networkInterfaces/a-nic", "NetworkInterfacesReady", "NameInUse"),
        ("Network/publicIPAddresses/pip-a", "PublicIPsReady", "NameInUse"),
        ("Compute/disks/a_etcd", "VMRunning", "ConflictingUserInput"),
    ];
    for (path, condition, expected) in cases {
        on_paused_clock(async {
            let (rig, mut node) = (rig(Settings::default(), 0), control_plane("a", &with_everything()));
            put(&rig, &id(path), &json!({}));
            let (theirs, before) = (get(&rig, path), rig.azure.cloud().ids());
            assert_eq!(reason(&node.settle(&rig).await, condition), expected, "{path}");
            node.delete();
            node.finish(&rig).await;
            assert_eq!((get(&rig, path), rig.azure.cloud().ids()), (theirs, before), "{path}");
        });
    }
}

#[test]
fn a_role_assignment_stays_with_the_machine_that_had_its_name_first() {
    on_paused_clock(async {
        let (rig, name) = (rig(Settings::default(), 0), "11111111-2222-3333-4444-555555555555");
        let spec = json!({ "identity": "SystemAssigned", "systemAssignedIdentityRole": { "name": name } });
        let [mut first, mut second] = ["a", "b"].map(|name| control_plane(name, &spec));
        first.finish(&rig).await;
        assert_eq!(reason(&second.settle(&rig).await, "RoleAssignmentReady"), "RoleAssignmentConflict");
        for (mut node, stays) in [(second, true), (first, false)] {
            node.move_away();
            node.delete();
            node.finish(&rig).await;
            assert_eq!(rig.azure.cloud().ids().iter().any(|id| id.ends_with(name)), stays);
        }
    });
}

#[test]
fn a_failed_bootstrap_is_reported_and_not_run_again() {
    on_paused_clock(async {
        let (rig, mut node) = (rig(Settings::default(), 0), control_plane("a", &with_everything()));
        let failure = Effect::FailOperation(Refusal::new(200, "VMExtensionProvisioningError", "It exited with 1."));
        rig.azure.cloud().inject(Fault::new("PUT", "/CAPZ.Linux.Bootstrapping", failure).times(1));
        for _ in 0..2 {
            let report = node.settle(&rig).await;
            assert_eq!((report.is_done, reason(&report, "BootstrapSucceeded")), (false, "BootstrapFailed"));
        }
    });
}

#[test]
fn bootstrap_data_the_password_and_protected_settings_are_secrets() {
    on_paused_clock(async {
        let (rig, mut node) = (rig(Settings::default(), 0), control_plane("a", &with_everything()));
        node.azure_machine["spec"]["osDisk"]["osType"] = "Windows".into();
        let (context, machine) = node.inputs();
        let secrets = zaffre_capi::MachineRecipe::new(context, machine, &node.memories).unwrap().secrets();
        node.finish(&rig).await;
        let sent = rig.azure.take_writes();
        for pointer in ["osProfile/customData", "osProfile/adminPassword", "protectedSettings/k"] {
            let value = sent.iter().find_map(|write| write.body.pointer(&format!("/properties/{pointer}"))?.as_str());
            assert_eq!(secrets.strike_from(value.unwrap()), "***", "{pointer}");
        }
    });
}

#[test]
fn the_fields_that_no_recording_covers_reach_azure() {
    let [keys, reserved, set] = ["diskEncryptionSets/k", "capacityReservationGroups/r", "virtualMachineScaleSets/s"]
        .map(|path| id(&format!("Compute/{path}")));
    let sealed = json!({ "securityEncryptionType": "DiskWithVMGuestState", "diskEncryptionSet": { "id": keys } });
    let security =
        json!({ "securityType": "ConfidentialVM", "uefiSettings": { "secureBootEnabled": true, "vTpmEnabled": true } });
    let gallery = json!({
        "subscriptionID": "s", "resourceGroup": "r", "gallery": "g", "name": "n", "version": "1",
        "publisher": "p", "offer": "o", "sku": "k",
    });
    let spec = json!({
        "vmSize": "Standard_DC4as_v5",
        "image": { "sharedGallery": gallery },
        "osDisk": { "managedDisk": { "storageAccountType": "Premium_LRS", "securityProfile": sealed } },
        "securityProfile": security,
        "diagnostics": { "boot": { "storageAccountType": "UserManaged", "userManaged": { "storageAccountURI": "https://logs.example" } } },
        "capacityReservationGroupID": reserved,
        "virtualMachineScaleSetID": format!("azure://{set}"),
        "disableExtensionOperations": true,
        "disableVMBootstrapExtension": false,
        "dnsServers": ["10.0.0.53"],
        "acceleratedNetworking": false,
    });
    on_paused_clock(async {
        let (rig, mut node) = (rig(Settings::default(), 0), control_plane("a", &spec));
        let pool = json!({ "name": "c-public-lb-backendPool-internal", "properties": {} });
        put(&rig, &id("Network/loadBalancers/c-public-lb-internal"), &json!({ "backendAddressPools": [pool] }));
        let edge = json!({ "name": "losangeles", "type": "EdgeZone" });
        node.azure_cluster["spec"]["extendedLocation"] = edge.clone();
        (node.gates.api_server_ilb, node.gates.edge_zone) = (true, true);
        node.finish(&rig).await;
        let (vm, nic) = (get(&rig, "Compute/virtualMachines/a"), get(&rig, "Network/networkInterfaces/a-nic"));
        let expected = [
            (&vm, "/plan", json!({ "publisher": "p", "product": "o", "name": "k" })),
            (&vm, "/extendedLocation", edge.clone()),
            (&vm, "/properties/storageProfile/osDisk/managedDisk/securityProfile", sealed),
            (&vm, "/properties/securityProfile", security),
            (&vm, "/properties/diagnosticsProfile/bootDiagnostics/storageUri", json!("https://logs.example")),
            (&vm, "/properties/capacityReservation/capacityReservationGroup/id", json!(reserved)),
            (&vm, "/properties/virtualMachineScaleSet/id", json!(set)),
            (&vm, "/properties/osProfile/allowExtensionOperations", json!(false)),
            (&nic, "/extendedLocation", edge),
            (&nic, "/properties/dnsSettings/dnsServers", json!(["10.0.0.53"])),
            (&nic, "/properties/enableAcceleratedNetworking", json!(false)),
        ];
        for (body, pointer, value) in expected {
            assert_eq!(body.pointer(pointer), Some(&value), "{pointer}");
        }
        assert_eq!(nic.pointer(POOLS).unwrap().as_array().unwrap().len(), 2);
        let written: Vec<_> = rig.azure.take_writes().iter().map(|write| write.id.name().to_owned()).collect();
        assert_eq!(written, ["a", "a-nic", "a"]);
    });
}

#[test]
fn no_vm_is_made_from_bootstrap_data_that_maps_another_name_than_the_endpoint() {
    on_paused_clock(async {
        let (rig, mut node) = (rig(Settings::default(), 0), control_plane("one", &json!({})));
        let balancer = json!({ "type": "Internal", "name": "c-public-lb", "frontendIPs": [{ "name": "c-public-lb-frontEnd", "privateIP": "10.0.0.100" }] });
        let network = json!({ "apiServerLB": balancer, "privateDNSZoneName": "k8s.test" });
        let endpoint = json!({ "host": "apiserver.c.k8s.test" });
        merge(&mut node.azure_cluster["spec"], &json!({ "networkSpec": network, "controlPlaneEndpoint": endpoint }));
        let mapping = |host: &str| Some(format!("endpoint: apiserver.c.k8s.test\necho '127.0.0.1   {host} apiserver'"));
        node.bootstrap = mapping("apiserver.k8s.test");
        let problem = node.settle(&rig).await.problem.unwrap();
        assert!(problem.message.contains("zaffre.dev/private-dns-record=apiserver.c,"), "{problem}");
        assert_eq!((problem.reason.as_str(), rig.azure.take_writes().len()), ("EndpointNotMapped", 0));

        node.azure_cluster["metadata"]["annotations"]["zaffre.dev/private-dns-record"] = "apiserver.c".into();
        node.bootstrap = mapping("apiserver.c.k8s.test");
        node.finish(&rig).await;
    });
}
