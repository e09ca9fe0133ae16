//! Virtual machines, what they hold, and the list of sizes.

use serde_json::{Value, json};

use crate::client::{Azure, SUBSCRIPTION, id};

fn with(properties: &Value) -> Value {
    json!({ "location": "westus2", "properties": properties })
}

fn machine(disk_name: &str) -> Value {
    with(&json!({
        "availabilitySet": { "id": id("Compute/availabilitySets/set") },
        "networkProfile": { "networkInterfaces": [{ "id": id("Network/networkInterfaces/nic") }] },
        "storageProfile": {
            "osDisk": { "name": disk_name, "createOption": "FromImage" },
            "dataDisks": [{ "name": "scratch", "lun": 0, "createOption": "Empty", "deleteOption": "Delete" }],
        },
    }))
}

fn with_machine() -> Azure {
    let (mut azure, subnet) = (Azure::with_group(), id("Network/virtualNetworks/v/subnets/a"));
    let space = json!({ "addressSpace": { "addressPrefixes": ["10.0.0.0/16"] } });
    azure.make(&id("Network/virtualNetworks/v"), &with(&space));
    azure.make(&subnet, &json!({ "properties": { "addressPrefix": "10.0.0.0/24" } }));
    let configuration = json!({ "name": "one", "properties": { "subnet": { "id": subnet } } });
    azure.make(&id("Network/networkInterfaces/nic"), &with(&json!({ "ipConfigurations": [configuration] })));
    azure.make(&id("Compute/availabilitySets/set"), &with(&json!({})));
    azure.make(&id("Compute/virtualMachines/vm"), &machine("system"));
    azure
}

#[test]
fn what_a_machine_holds_names_it_and_cannot_be_deleted_before_it() {
    let (mut azure, vm) = (with_machine(), id("Compute/virtualMachines/vm"));
    let held = [
        ("Network/networkInterfaces/nic", "/properties/virtualMachine/id", "400 NicInUse"),
        ("Compute/disks/system", "/managedBy", "409 OperationNotAllowed"),
        ("Compute/availabilitySets/set", "/properties/virtualMachines/0/id", "409 OperationNotAllowed"),
    ];
    for (path, holder, refusal) in held {
        assert_eq!(azure.get(&id(path)).body.pointer(holder), Some(&json!(vm)), "{path}");
        assert_eq!(azure.delete(&id(path)), refusal, "{path}");
    }
    let view = azure.get(&format!("{vm}/instanceView")).body;
    assert_eq!(view["statuses"][1]["code"], "PowerState/running");
    assert_eq!(azure.put(&id("Compute/virtualMachines/other"), &machine("other")), "400 NicInUse");

    assert_eq!(azure.delete(&vm), "done");
    assert_eq!(azure.get(&id("Compute/disks/scratch")).status, 404);
    assert_eq!(azure.put(&vm, &machine("system")), "409 ConflictingUserInput");
    for (path, holder, _) in held {
        assert_eq!(azure.get(&id(path)).body.pointer(holder), None, "{path}");
        assert_eq!(azure.delete(&id(path)), "done", "{path}");
    }
}

#[test]
fn sizes_are_listed_by_region_and_can_be_replaced() {
    let list = |azure: &mut Azure, region: &str| {
        let path = format!("{SUBSCRIPTION}/providers/Microsoft.Compute/skus");
        azure.get(&format!("{path}?api-version=2021-07-01&$filter=location eq '{region}'")).body["value"].take()
    };
    let mut azure = Azure::empty();
    for (region, zones) in [("westus2", json!(["1", "2", "3"])), ("westcentralus", json!([]))] {
        let skus = list(&mut azure, region);
        let size = skus.as_array().unwrap().iter().find(|sku| sku["name"] == "Standard_D2s_v3").unwrap();
        assert_eq!(size["locationInfo"][0]["zones"], zones, "{region}");
    }
    azure.cloud.settings.vm_sizes = zaffre_emulator::Settings::full_size().vm_sizes;
    let skus = list(&mut azure, "westus2");
    assert!(skus.as_array().unwrap().len() > 1000 && skus.to_string().len() > 1_000_000);
    let own = json!({ "name": "Own", "locations": ["westus2"] });
    azure.cloud.settings.skus = Some(vec![own.clone()]);
    assert_eq!((list(&mut azure, "westus2"), list(&mut azure, "eastus")), (json!([own]), json!([])));
}
