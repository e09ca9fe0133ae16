//! Virtual machines, and the disks, interfaces and availability sets that they hold.

pub(super) mod scale_set;
mod sizes;
mod skus;

use http::Method;
use serde_json::{Value, json};

pub(super) use self::skus::serve as serve_skus;
use super::{Draft, Provider, network};
use crate::arm::Call;
use crate::id::{Id, Target};
use crate::json::{self, items, text};
use crate::reply::Answer;
use crate::store::{Presence, Resource, Store};
use crate::{Cloud, Refusal};

pub(super) const MACHINE: &str = "microsoft.compute/virtualmachines";
const LONGEST_WINDOWS_NAME: usize = 15;

pub(super) struct Machine;

impl Provider for Machine {
    fn admit(&self, draft: &mut Draft<'_>) -> Result<(), Refusal> {
        network::Machine.admit(draft)?;
        let machine = &*draft.resource;
        for interface in items(&machine.properties()["networkProfile"]["networkInterfaces"]) {
            let interface = text(&interface["id"]);
            if let Some(other) = holders(draft.store, interface).find(|other| other.id.key() != machine.id.key()) {
                let message =
                    format!("Network Interface {interface} is used by existing resource {}.", other.id.text());
                return Err(Refusal::new(400, "NicInUse", message));
            }
        }
        check_placement(draft.store, machine)?;
        let system = &machine.properties()["osProfile"];
        if system["windowsConfiguration"].is_object() && text(&system["computerName"]).len() > LONGEST_WINDOWS_NAME {
            let message = "A Windows computer name cannot be more than 15 characters long.";
            return Err(Refusal::new(400, "InvalidParameter", message));
        }
        name_disks(draft)
    }

    fn uses(&self, resource: &Resource) -> Vec<String> {
        network::Machine.uses(resource)
    }

    fn written(&self, store: &mut Store, machine: &Resource) {
        for disk in disks(machine) {
            let Ok(id) = Id::parse(text(&disk["managedDisk"]["id"])) else { continue };
            if store.get(&id).is_some() {
                continue;
            }
            let mut body = json!({
                "location": machine.body["location"],
                "sku": { "name": disk["managedDisk"]["storageAccountType"].as_str().unwrap_or("Standard_LRS") },
                "properties": {
                    "provisioningState": "Succeeded",
                    "diskState": "Unattached",
                    "diskSizeGB": disk["diskSizeGB"].as_u64().unwrap_or(30),
                    "creationData": { "createOption": disk["createOption"] },
                },
            });
            for inherited in ["tags", "zones"].into_iter().filter(|field| !machine.body[field].is_null()) {
                body[inherited] = machine.body[inherited].clone();
            }
            store.insert(Resource { presence: Presence::Written, ..Resource::implicit(id, body, machine) });
        }
    }

    fn show(&self, store: &Store, machine: &Resource, view: &mut Value) {
        scale_set::show_state(store, machine, view);
    }

    fn removed(&self, store: &mut Store, machine: &Resource, _: &[Resource]) {
        scale_set::left(store, machine);
        let interfaces = items(&machine.properties()["networkProfile"]["networkInterfaces"]).iter();
        let interfaces = interfaces.map(|interface| (&interface["id"], &interface["properties"]["deleteOption"]));
        let parts = disks(machine).map(|disk| (&disk["managedDisk"]["id"], &disk["deleteOption"])).chain(interfaces);
        for (id, _) in parts.filter(|(_, option)| *option == "Delete") {
            if let Ok(id) = Id::parse(text(id)) {
                store.remove(&id);
            }
        }
    }
}

fn check_placement(store: &Store, machine: &Resource) -> Result<(), Refusal> {
    let set = &machine.properties()["availabilitySet"]["id"];
    if set.is_null() {
        Ok(())
    } else if !items(&machine.body["zones"]).is_empty() {
        Err(Refusal::new(400, "BadRequest", "A virtual machine cannot be in both a zone and an availability set."))
    } else if store.follow(set).is_none() {
        Err(Refusal::new(404, "NotFound", format!("The availability set '{}' cannot be found.", text(set))))
    } else {
        Ok(())
    }
}

/// Gives an id to each disk that the machine makes for itself.
fn name_disks(draft: &mut Draft<'_>) -> Result<(), Refusal> {
    let (machine, store, previous) = (draft.resource.id.clone(), draft.store, draft.previous);
    let name = |disk: &mut Value, unnamed: String| {
        if !disk.is_object() || disk["createOption"] == "Attach" || disk["vhd"].is_object() {
            return Ok(());
        }
        json::fill(disk, json!({ "name": unnamed }));
        let id = machine.parent().extension("Microsoft.Compute/disks", text(&disk["name"]));
        if store.get(&id).is_some() && !previous.is_some_and(|previous| holds(previous, id.key())) {
            let message = format!("Disk {} already exists. Only CreateOption.Attach is supported.", id.name());
            return Err(Refusal::new(409, "ConflictingUserInput", message));
        }
        json::fill(disk, json!({ "managedDisk": { "id": id.text() } }));
        Ok(())
    };
    if let Some(disk) = draft.resource.body.pointer_mut("/properties/storageProfile/osDisk") {
        name(disk, format!("{}_OsDisk_1", machine.name()))?;
    }
    for disk in json::items_mut(&mut draft.resource.body, "/properties/storageProfile/dataDisks") {
        name(disk, format!("{}_disk_{}", machine.name(), disk["lun"]))?;
    }
    Ok(())
}

fn disks(machine: &Resource) -> impl Iterator<Item = &Value> {
    let storage = &machine.properties()["storageProfile"];
    std::iter::once(&storage["osDisk"]).chain(items(&storage["dataDisks"]))
}

fn holds(machine: &Resource, id: &str) -> bool {
    let properties = machine.properties();
    let parts = disks(machine).map(|disk| &disk["managedDisk"]).chain([&properties["availabilitySet"]]);
    let mut parts = parts.chain(items(&properties["networkProfile"]["networkInterfaces"]));
    parts.any(|part| part["id"].as_str().is_some_and(|held| held.eq_ignore_ascii_case(id)))
}

/// The machines that have a disk or an interface, or are in an availability set.
pub(super) fn holders<'a>(store: &'a Store, id: &'a str) -> impl Iterator<Item = &'a Resource> {
    store.all().filter(move |resource| resource.id.kind() == MACHINE && holds(resource, id))
}

fn check_released(store: &Store, resource: &Resource) -> Result<(), Refusal> {
    holders(store, resource.id.key()).next().map_or(Ok(()), |machine| {
        let message = format!("{} is in use by VM {} and cannot be deleted.", resource.id.name(), machine.id.text());
        Err(Refusal::new(409, "OperationNotAllowed", message))
    })
}

pub(super) struct Disk;

impl Provider for Disk {
    fn admit_delete(&self, store: &Store, disk: &Resource, _: &Call) -> Result<(), Refusal> {
        check_released(store, disk)
    }

    fn show(&self, store: &Store, disk: &Resource, view: &mut Value) {
        if let Some(machine) = holders(store, disk.id.key()).next() {
            json::set(view, "/managedBy", machine.id.text());
            json::set(view, "/properties/diskState", "Attached");
        }
    }
}

pub(super) struct AvailabilitySet;

impl Provider for AvailabilitySet {
    fn admit_delete(&self, store: &Store, set: &Resource, _: &Call) -> Result<(), Refusal> {
        check_released(store, set)
    }

    fn show(&self, store: &Store, set: &Resource, view: &mut Value) {
        let members: Vec<_> = holders(store, set.id.key()).map(|machine| json!({ "id": machine.id.text() })).collect();
        json::set(view, "/properties/virtualMachines", members);
    }
}

/// Answers for a machine's instance view. Nothing boots, so a machine runs as soon as it is made.
pub(super) fn serve_instance_view(cloud: &Cloud, call: &Call, target: &Target) -> Option<Result<Answer, Refusal>> {
    let id = target.below("microsoft.compute/virtualmachines/instanceview").filter(|_| call.method == Method::GET)?;
    let provisioning = |resource: &Resource| json!({ "code": format!("ProvisioningState/{}", text(&resource.properties()["provisioningState"]).to_lowercase()) });
    Some(cloud.existing(id).map(|machine| {
        let power = if machine.properties()["provisioningState"] == "Succeeded" { "running" } else { "starting" };
        let extensions = (cloud.store.children(id, "extensions"))
            .map(|extension| json!({ "name": extension.id.name(), "statuses": [provisioning(extension)] }));
        let view = json!({
            "computerName": machine.properties()["osProfile"]["computerName"],
            "statuses": [provisioning(machine), { "code": format!("PowerState/{power}") }],
            "extensions": extensions.collect::<Vec<_>>(),
        });
        Answer::json(200, &view)
    }))
}
