//! What an AzureMachine's spec leaves out. Stored objects rely on these values, so they must never change.

use serde_json::{Map, Value, json};
use zaffre_model::Problem;

use super::spec::{Identity, Interface, Spec};
use super::subject::Subject;
use super::{Machine, generated, text};
use crate::Context;
use crate::cluster::fill;
use crate::cluster::spec::SubnetRole;

const CONTRIBUTOR: &str = "b24988ac-6180-42a0-ab88-20f7382dd24c";

/// Fills in what follows from the spec alone.
pub(super) fn apply_own(spec: &mut Spec) {
    let profile = &mut spec.profile;
    fill(&mut profile.os_disk.os_type, "Linux");
    fill(&mut profile.os_disk.caching_type, "None");
    fill(&mut profile.diagnostics.boot.storage_account_type, "Managed");
    if let Some(spot) = &mut profile.spot {
        let is_ephemeral = profile.os_disk.diff_disk_settings.is_some();
        fill(&mut spot.eviction_policy, if is_ephemeral { "Delete" } else { "Deallocate" });
    }
    let taken: Vec<_> = profile.data_disks.iter().filter_map(|disk| disk.lun).collect();
    let mut free = (0..).filter(|lun| !taken.contains(lun));
    for disk in &mut profile.data_disks {
        disk.lun = disk.lun.or_else(|| free.next());
        let caching = if disk.is_ultra() { "None" } else { "ReadWrite" };
        fill(&mut disk.caching_type, caching);
    }
    if spec.network_interfaces.is_empty() {
        let (subnet_name, accelerated_networking) = (spec.subnet_name.clone(), spec.accelerated_networking);
        spec.network_interfaces.push(Interface { subnet_name, accelerated_networking, private_ip_configs: 1 });
    }
    for interface in spec.network_interfaces.iter_mut().filter(|interface| interface.private_ip_configs == 0) {
        interface.private_ip_configs = 1;
    }
    if spec.identity == Identity::SystemAssigned {
        fill(&mut spec.system_assigned_identity_role.get_or_insert_default().name, &spec.role_assignment_name);
    }
}

/// Fills in what follows from the machine's place in its cluster.
pub(super) fn apply_placed(subject: &mut Subject) {
    let Subject { spec, layout, id, is_control_plane, .. } = subject;
    if spec.profile.ssh_public_key.is_empty() {
        spec.profile.ssh_public_key = generated::ssh_public_key(id);
    }
    if let Some(role) = &mut spec.system_assigned_identity_role {
        let subscription = &layout.subscription;
        let contributor = format!("{subscription}/providers/Microsoft.Authorization/roleDefinitions/{CONTRIBUTOR}");
        fill(&mut role.name, generated::role_assignment_name(id));
        fill(&mut role.scope, format!("{subscription}/"));
        fill(&mut role.definition_id, &contributor);
    }
    let with_role = |role| layout.network().subnets.iter().filter(|subnet| subnet.role == role).collect::<Vec<_>>();
    let own = with_role(if *is_control_plane { SubnetRole::ControlPlane } else { SubnetRole::Node });
    if let (&[subnet], _) | (&[], &[.., subnet]) = (own.as_slice(), with_role(SubnetRole::Cluster).as_slice()) {
        for interface in &mut spec.network_interfaces {
            fill(&mut interface.subnet_name, &subnet.name);
        }
    }
}

/// The defaults worth storing that the spec lacks, as a merge patch.
///
/// It changes no value that someone has set, even to an empty text, and no list, or applying the manifest again would
/// conflict with it or undo it.
pub fn machine_defaults(context: Context<'_>, machine: Machine<'_>) -> Result<Map<String, Value>, Problem> {
    Ok(worth_storing(Subject::new(context, machine, &crate::Memories::new())?.spec, &machine.azure_machine["spec"]))
}

pub(super) fn worth_storing(spec: Spec, stored: &Value) -> Map<String, Value> {
    let is_placed = spec.network_interfaces.iter().all(|interface| !interface.subnet_name.is_empty());
    let has_old_interface = !(stored["subnetName"].is_null() && stored["acceleratedNetworking"].is_null());
    let mut defaults = json!({
        "sshPublicKey": spec.profile.ssh_public_key,
        "diagnostics": { "boot": { "storageAccountType": spec.profile.diagnostics.boot.storage_account_type } },
        "spotVMOptions": spec.profile.spot.map(|spot| json!({ "evictionPolicy": spot.eviction_policy })),
        "networkInterfaces": (is_placed && !has_old_interface).then_some(spec.network_interfaces),
        "systemAssignedIdentityRole": spec.system_assigned_identity_role,
    });
    if !text(&stored["roleAssignmentName"]).is_empty() && defaults["systemAssignedIdentityRole"].is_object() {
        defaults["systemAssignedIdentityRole"]["name"].take();
    }
    lacking(defaults, stored)
}

fn lacking(defaults: Value, stored: &Value) -> Map<String, Value> {
    let Value::Object(defaults) = defaults else { return Map::new() };
    let lacks = |(key, default): (String, Value)| {
        let value = match default {
            Value::Object(_) => Some(lacking(default, &stored[&key])).filter(|part| !part.is_empty())?.into(),
            _ => Some(default).filter(|default| !default.is_null() && stored[&key].is_null())?,
        };
        Some((key, value))
    };
    defaults.into_iter().filter_map(lacks).collect()
}
