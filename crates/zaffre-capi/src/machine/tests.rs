//! Defaults, checks and images, in tables.

use serde_json::{Value, json};

use super::profile::ImageChoice;
use super::{Machine, check_machine, machine_defaults, subject};
use crate::{Context, Contract, Gates};

fn azure_machine(mut spec: Value) -> Value {
    spec["vmSize"] = "Standard_D2s_v3".into();
    json!({ "metadata": { "name": "m" }, "spec": spec })
}

fn defaults(spec: Value) -> Value {
    let cluster = json!({ "metadata": { "name": "c" }, "spec": { "location": "westus2" } });
    let (gates, contract) = (Gates::default(), Contract::default());
    let context = Context { gates, contract, ..Context::new(&cluster, &cluster, "s") };
    let machine = Machine { machine: &Value::Null, azure_machine: &azure_machine(spec), bootstrap: None };
    machine_defaults(context, machine).unwrap().into()
}

#[test]
fn the_stored_defaults_are_frozen_and_valid_and_leave_nothing_more_to_store() {
    let mut stored = defaults(json!({ "identity": "SystemAssigned", "spotVMOptions": {} }));
    let expected = json!({
        "diagnostics": { "boot": { "storageAccountType": "Managed" } },
        "networkInterfaces": [{ "privateIPConfigs": 1, "subnetName": "c-node-subnet" }],
        "spotVMOptions": { "evictionPolicy": "Deallocate" },
        "sshPublicKey": "c3NoLWVkMjU1MTkgQUFBQUMzTnphQzFsWkRJMU5URTVBQUFBSU1iVnZFcFpVRkVQOE9PampVdXFPckQzclh2Nnp5a0ZkTm1Nc1B5R3E1MFYK",
        "systemAssignedIdentityRole": {
            "definitionID": "/subscriptions/s/providers/Microsoft.Authorization/roleDefinitions/b24988ac-6180-42a0-ab88-20f7382dd24c",
            "name": "c3214740-cab0-5f95-b1e9-6086f8c6a29c",
            "scope": "/subscriptions/s/",
        },
    });
    assert_eq!(stored, expected);
    stored["identity"] = "SystemAssigned".into();
    assert_eq!(check_machine(&azure_machine(stored.clone()), Gates::default()), []);
    assert_eq!(defaults(stored), json!({}));
}

#[test]
fn no_default_is_stored_over_what_a_manifest_has_set() {
    let disks = json!([{ "nameSuffix": "a", "diskSizeGB": 8 }]);
    for mut spec in [json!({ "networkInterfaces": [{}] }), json!({ "subnetName": "own" })] {
        (spec["sshPublicKey"], spec["dataDisks"]) = ("".into(), disks.clone());
        assert_eq!(defaults(spec), json!({ "diagnostics": { "boot": { "storageAccountType": "Managed" } } }));
    }
}

#[test]
fn each_mistake_is_found_at_its_path() {
    let disk = |suffix: &str, lun: u8| json!({ "nameSuffix": suffix, "diskSizeGB": 8, "lun": lun });
    let confidential = json!({ "managedDisk": {
        "storageAccountType": "Premium_LRS",
        "securityProfile": { "securityEncryptionType": "VMGuestStateOnly" },
    } });
    let cases = [
        (json!({ "image": {} }), "image"),
        (json!({ "image": { "computeGallery": { "resourceGroup": "g" } } }), "image.computeGallery"),
        (json!({ "osDisk": { "diskSizeGB": 4096 } }), "osDisk.diskSizeGB"),
        (json!({ "osDisk": { "managedDisk": {} } }), "osDisk.managedDisk.storageAccountType"),
        (json!({ "dataDisks": [disk("a", 1), disk("b", 1)] }), "dataDisks[1].lun"),
        (json!({ "dataDisks": [disk("a", 1), disk("A", 2)] }), "dataDisks[1].nameSuffix"),
        (json!({ "sshPublicKey": "bm90IGEga2V5" }), "sshPublicKey"),
        (json!({ "identity": "UserAssigned" }), "userAssignedIdentities"),
        (json!({ "systemAssignedIdentityRole": {} }), "systemAssignedIdentityRole"),
        (json!({ "identity": "SystemAssigned", "roleAssignmentName": "mine" }), "roleAssignmentName"),
        (json!({ "subnetName": "a", "networkInterfaces": [{ "subnetName": "b" }] }), "subnetName"),
        (json!({ "networkInterfaces": [{ "privateIPConfigs": -1 }] }), "networkInterfaces[0].privateIPConfigs"),
        (json!({ "diagnostics": { "boot": { "storageAccountType": "UserManaged" } } }), "diagnostics.boot.userManaged"),
        (json!({ "securityProfile": { "uefiSettings": { "vTpmEnabled": true } } }), "securityProfile.uefiSettings"),
        (
            json!({ "osDisk": confidential, "securityProfile": { "securityType": "ConfidentialVM" } }),
            "securityProfile.uefiSettings.vTpmEnabled",
        ),
        (json!({ "virtualMachineScaleSetID": "/subscriptions/s" }), "virtualMachineScaleSetID"),
        (json!({ "disableExtensionOperations": true, "vmExtensions": [{ "name": "e" }] }), "vmExtensions"),
    ];
    for (spec, path) in cases {
        let paths = |object| check_machine(&object, Gates::default()).into_iter().map(|it| it.path).collect::<Vec<_>>();
        assert_eq!(paths(json!({ "spec": spec })), [format!("spec.{path}").into()]);
        assert!(
            paths(json!({ "spec": { "template": { "spec": spec } } }))
                .contains(&format!("spec.template.spec.{path}").into())
        );
    }
}

#[test]
fn the_default_image_follows_the_system_and_the_version() {
    let cases = [
        ("Linux", "v1.34", json!({}), Some("/Images/capi-ubun2-2404/Versions/1.34.0")),
        ("Linux", "v1.30.3", json!({}), Some("130.3.20240717")),
        ("Windows", "v1.28.4", json!({}), Some("128.4.20231122")),
        ("Windows", "v1.27.15", json!({}), Some("/Images/capi-win-2022-containerd/Versions/1.27.15")),
        ("Windows", "1.33.2", json!({ "windowsServerVersion": "windows-2025" }), Some("capi-win-2025-containerd")),
        ("Windows", "1.33.2", json!({ "runtime": "dockershim" }), None),
        ("Linux", "", json!({}), None),
    ];
    for (system, kubernetes_version, annotations, expected) in cases {
        let profile = subject::parse(&json!({ "osDisk": { "osType": system } })).unwrap().profile;
        let source = ImageChoice { kubernetes_version, annotations: &annotations }.source(&profile);
        match (source.map(|source| source.reference.to_string()), expected) {
            (Ok(reference), Some(part)) => assert!(reference.contains(part), "{reference} lacks {part}"),
            (found, _) => assert_eq!(found.ok().as_deref(), expected, "{system} {kubernetes_version}"),
        }
    }
}
