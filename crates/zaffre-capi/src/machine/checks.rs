//! The rules of an AzureMachine that its schema cannot hold. No message repeats a value.

use std::net::IpAddr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use uuid::Uuid;
use zaffre_model::{ArmId, Mistake};

use super::spec::{Identity, Image, ManagedDisk, Profile, Spec, arm_id_in, quantity};
use super::{defaults, subject};
use crate::Gates;

const STORAGE_TYPES: [&str; 7] = [
    "Standard_LRS",
    "StandardSSD_LRS",
    "StandardSSD_ZRS",
    "Premium_LRS",
    "Premium_ZRS",
    "PremiumV2_LRS",
    "UltraSSD_LRS",
];
const WHOLE_DISK: &str = "DiskWithVMGuestState";

/// Everything that is wrong with an AzureMachine or an AzureMachineTemplate. No gate bears on a machine yet.
pub fn check_machine(object: &Value, _: Gates) -> Vec<Mistake> {
    let is_template = object["spec"]["template"].is_object();
    let (root, spec) = if is_template {
        ("spec.template.spec", &object["spec"]["template"]["spec"])
    } else {
        ("spec", &object["spec"])
    };
    let mut spec = match subject::parse(spec) {
        Ok(spec) => spec,
        Err(fault) => return vec![Mistake::new(root, fault)],
    };
    defaults::apply_own(&mut spec);
    let mut checks = Checks { root, mistakes: Vec::new() };
    checks.identity(&spec, is_template);
    checks.network(&spec);
    checks.references(&spec);
    checks.extensions(&spec);
    checks.profile(&spec.profile);
    checks.mistakes
}

/// The mistakes in a pool's spec, which has the identity at its top and all else in its template.
pub(super) fn check_scale_set(spec: &Spec) -> Vec<Mistake> {
    let mut checks = Checks { root: "spec", mistakes: Vec::new() };
    checks.identity(spec, false);
    checks.root = "spec.template";
    checks.network(spec);
    checks.extensions(spec);
    checks.profile(&spec.profile);
    checks.mistakes
}

struct Checks {
    root: &'static str,
    mistakes: Vec<Mistake>,
}

impl Checks {
    fn require(&mut self, holds: bool, path: &str, message: &str) {
        if !holds {
            self.mistakes.push(Mistake::new(format!("{}.{path}", self.root), message));
        }
    }

    fn id(&mut self, id: &str, path: &str) {
        self.require(id.is_empty() || arm_id_in(id).parse::<ArmId>().is_ok(), path, "must be an Azure resource id");
    }

    fn identity(&mut self, spec: &Spec, is_template: bool) {
        let (identities, old_name) = (&spec.user_assigned_identities, &spec.role_assignment_name);
        let holds = (spec.identity == Identity::UserAssigned) != identities.is_empty();
        self.require(holds, "userAssignedIdentities", "must be set if identity is UserAssigned, and only then");
        for (index, identity) in identities.iter().enumerate() {
            let holds = arm_id_in(&identity.provider_id).parse::<ArmId>().is_ok();
            self.require(holds, &format!("userAssignedIdentities[{index}].providerID"), "must be an Azure resource id");
        }
        let is_system = spec.identity == Identity::SystemAssigned;
        self.require(is_system || old_name.is_empty(), "roleAssignmentName", "needs identity SystemAssigned");
        let Some(role) = &spec.system_assigned_identity_role else { return };
        self.require(is_system, "systemAssignedIdentityRole", "needs identity SystemAssigned");
        let agree = old_name.is_empty() || *old_name == role.name;
        self.require(agree, "roleAssignmentName", "cannot be set beside systemAssignedIdentityRole.name");
        if !role.name.is_empty() {
            let path = if old_name.is_empty() { "systemAssignedIdentityRole.name" } else { "roleAssignmentName" };
            self.require(!is_template, path, "cannot be set in a template, since each machine needs its own");
            self.require(Uuid::try_parse(&role.name).is_ok(), path, "must be a GUID");
        }
        self.id(&role.scope, "systemAssignedIdentityRole.scope");
    }

    fn network(&mut self, spec: &Spec) {
        // CAPZ moves these into the list, and applying the manifest again brings them back beside it.
        if let Some(first) = spec.network_interfaces.first() {
            let message = "cannot be set beside networkInterfaces";
            self.require(spec.subnet_name.is_empty() || spec.subnet_name == first.subnet_name, "subnetName", message);
            let agree = [None, first.accelerated_networking].contains(&spec.accelerated_networking);
            self.require(agree, "acceleratedNetworking", message);
        }
        for (index, interface) in spec.network_interfaces.iter().enumerate() {
            let path = format!("networkInterfaces[{index}].privateIPConfigs");
            self.require((1..=256).contains(&interface.private_ip_configs), &path, "must be from 1 to 256");
        }
        for (index, server) in spec.dns_servers.iter().enumerate() {
            let holds = server.parse::<IpAddr>().is_ok() || server == "AzureProvidedDNS";
            self.require(holds, &format!("dnsServers[{index}]"), "must be an IP address");
        }
    }

    fn references(&mut self, spec: &Spec) {
        self.id(&spec.profile.capacity_reservation_group_id, "capacityReservationGroupID");
        let id = arm_id_in(&spec.scale_set_id).parse::<ArmId>();
        let is_scale_set = id.is_ok_and(|id| id.is_of_type("Microsoft.Compute/virtualMachineScaleSets"));
        let holds = spec.scale_set_id.is_empty() || is_scale_set;
        self.require(holds, "virtualMachineScaleSetID", "must be the id of a scale set");
    }

    fn extensions(&mut self, spec: &Spec) {
        let holds = !spec.profile.disable_extension_operations || spec.vm_extensions.is_empty();
        self.require(holds, "vmExtensions", "must be empty if disableExtensionOperations is true");
        for (index, extension) in spec.vm_extensions.iter().enumerate() {
            let is_new =
                !spec.vm_extensions[..index].iter().any(|other| other.name.eq_ignore_ascii_case(&extension.name));
            self.require(is_new, &format!("vmExtensions[{index}].name"), "is that of an earlier extension");
        }
    }

    fn profile(&mut self, profile: &Profile) {
        if let Some(image) = &profile.image {
            self.image(image);
        }
        self.os_disk(profile);
        self.data_disks(profile);
        self.security(profile);
        let key = &profile.ssh_public_key;
        self.require(key.is_empty() || is_ssh_public_key(key), "sshPublicKey", "must be an SSH public key, in base64");
        let price = profile.spot.as_ref().and_then(|spot| spot.max_price.as_ref());
        self.require(
            price.is_none_or(|price| quantity(price).is_some()),
            "spotVMOptions.maxPrice",
            "must be a decimal",
        );
        let boot = &profile.diagnostics.boot;
        let has_uri = boot.user_managed.as_ref().is_some_and(|storage| !storage.uri.is_empty());
        let message = "must be set if storageAccountType is UserManaged, and only then";
        self.require(has_uri == (boot.storage_account_type == "UserManaged"), "diagnostics.boot.userManaged", message);
    }

    fn image(&mut self, image: &Image) {
        let galleries = [("computeGallery", &image.compute_gallery), ("sharedGallery", &image.shared_gallery)];
        let count = usize::from(image.id.is_some())
            + usize::from(image.marketplace.is_some())
            + galleries.iter().filter(|(_, gallery)| gallery.is_some()).count();
        self.require(count == 1, "image", "must have exactly one of id, marketplace, computeGallery and sharedGallery");
        self.require(image.id.as_deref() != Some(""), "image.id", "cannot be empty");
        for (field, gallery) in galleries {
            let holds = gallery.as_ref().is_none_or(|it| it.subscription_id.is_empty() == it.resource_group.is_empty());
            self.require(
                holds,
                &format!("image.{field}"),
                "must have both subscriptionID and resourceGroup, or neither",
            );
        }
    }

    fn os_disk(&mut self, profile: &Profile) {
        let disk = &profile.os_disk;
        let is_known = ["Linux", "Windows"].iter().any(|known| known.eq_ignore_ascii_case(&disk.os_type));
        self.require(is_known, "osDisk.osType", "must be Linux or Windows");
        let holds = disk.size.is_none_or(|size| (1..=2048).contains(&size));
        self.require(holds, "osDisk.diskSizeGB", "must be from 1 to 2048");
        let Some(managed) = &disk.managed_disk else { return };
        self.managed_disk(managed, "osDisk");
        self.require(
            !managed.is_ultra(),
            "osDisk.managedDisk.storageAccountType",
            "UltraSSD_LRS is for data disks only",
        );
        let holds = disk.diff_disk_settings.is_none() || managed.disk_encryption_set.is_none();
        self.require(holds, "osDisk.managedDisk.diskEncryptionSet", "cannot be set for an ephemeral disk");
        let has_set = managed.security_profile.as_ref().is_some_and(|security| security.disk_encryption_set.is_some());
        self.require(
            !has_set || disk.encryption_type() == Some(WHOLE_DISK),
            "osDisk.managedDisk.securityProfile.diskEncryptionSet",
            "needs securityEncryptionType DiskWithVMGuestState",
        );
    }

    fn data_disks(&mut self, profile: &Profile) {
        for (index, disk) in profile.data_disks.iter().enumerate() {
            let (at, earlier) = (format!("dataDisks[{index}]"), &profile.data_disks[..index]);
            let mut require = |holds, field: &str, message| self.require(holds, &format!("{at}.{field}"), message);
            require((4..=32767).contains(&disk.size), "diskSizeGB", "must be from 4 to 32767");
            require(!disk.name_suffix.is_empty(), "nameSuffix", "cannot be empty");
            let is_new = !earlier.iter().any(|other| other.name_suffix.eq_ignore_ascii_case(&disk.name_suffix));
            require(is_new, "nameSuffix", "is that of an earlier disk");
            require(disk.lun.is_some_and(|lun| (0..=63).contains(&lun)), "lun", "must be from 0 to 63");
            require(earlier.iter().all(|other| other.lun != disk.lun), "lun", "is that of an earlier disk");
            require(!disk.is_ultra() || disk.caching_type == "None", "cachingType", "must be None for UltraSSD_LRS");
            if let Some(managed) = &disk.managed_disk {
                self.managed_disk(managed, &at);
            }
        }
    }

    fn managed_disk(&mut self, disk: &ManagedDisk, at: &str) {
        self.require(
            STORAGE_TYPES.contains(&disk.storage_account_type.as_str()),
            &format!("{at}.managedDisk.storageAccountType"),
            &format!("must be one of {}", STORAGE_TYPES.join(", ")),
        );
    }

    fn security(&mut self, profile: &Profile) {
        let security = profile.security.clone().unwrap_or_default();
        let (kind, encryption) = (security.kind.as_deref(), profile.os_disk.encryption_type());
        let mut require =
            |holds, field: &str, message| self.require(holds, &format!("securityProfile.{field}"), message);
        let message = "must be ConfidentialVM if the OS disk has a securityEncryptionType, and only then";
        require((kind == Some("ConfidentialVM")) == encryption.is_some(), "securityType", message);
        let uses_uefi = security.has_secure_boot() || security.has_vtpm();
        require(kind.is_some() || !uses_uefi, "uefiSettings", "needs a securityType, such as TrustedLaunch");
        let holds = encryption.is_none() || security.has_vtpm();
        require(holds, "uefiSettings.vTpmEnabled", "must be true for a confidential machine");
        if encryption == Some(WHOLE_DISK) {
            let message = "must be true with DiskWithVMGuestState";
            require(security.has_secure_boot(), "uefiSettings.secureBootEnabled", message);
            let message = "cannot be true with DiskWithVMGuestState";
            require(security.encryption_at_host != Some(true), "encryptionAtHost", message);
        }
    }
}

/// Whether base64 text holds the name of a key type, and after it a key that starts with that name.
fn is_ssh_public_key(encoded: &str) -> bool {
    let Some(line) = super::profile::decode_key(encoded) else { return false };
    let words: Vec<_> = line.split_whitespace().collect();
    words.iter().zip(words.iter().skip(1)).any(|(kind, key)| {
        BASE64_STANDARD.decode(key).is_ok_and(|key| key.get(4..).is_some_and(|key| key.starts_with(kind.as_bytes())))
    })
}
