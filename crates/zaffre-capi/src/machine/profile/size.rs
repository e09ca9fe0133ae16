//! Whether a VM size can do what a profile asks of it.

use zaffre_model::Problem;

use crate::machine::spec::{DataDisk, Profile};
use crate::skus::{Sku, Skus, ULTRA_DISKS, unsupported_size};

/// Whether the size has a capability that is on or off.
pub(in crate::machine) fn has(size: Sku<'_>, capability: &str) -> bool {
    size.capability(capability).is_some_and(|value| value.eq_ignore_ascii_case("True"))
}

pub(in crate::machine) fn check_size(profile: &Profile, skus: Skus<'_>, zone: Option<&str>) -> Result<(), Problem> {
    let refuse = |fault: &str| unsupported_size(&profile.vm_size, fault);
    let size = skus.find("virtualMachines", &profile.vm_size).ok_or_else(|| refuse("is not offered in this region"))?;
    let has_two = |capability| {
        size.capability(capability)
            .and_then(|value| value.parse::<f64>().ok())
            .is_some_and(|count| count.round() >= 2.0)
    };
    let security = profile.security.clone().unwrap_or_default();
    let faults = [
        (!has_two("vCPUs"), "has fewer than the 2 vCPUs that a node needs"),
        (!has_two("MemoryGB"), "has less than the 2 GiB of memory that a node needs"),
        (
            profile.os_disk.diff_disk_settings.is_some() && !has(size, "EphemeralOSDiskSupported"),
            "does not support an ephemeral OS disk",
        ),
        (
            profile.os_disk.encryption_type().is_some() && size.capability("ConfidentialComputingType").is_none(),
            "does not support confidential computing",
        ),
        (
            security.encryption_at_host == Some(true) && !has(size, "EncryptionAtHostSupported"),
            "does not support encryption at host",
        ),
        (
            security.kind.as_deref() == Some("TrustedLaunch") && has(size, "TrustedLaunchDisabled"),
            "does not support trusted launch",
        ),
        (
            profile.data_disks.iter().any(DataDisk::is_ultra) && !has_ultra_disks(size, zone),
            "does not support ultra disks in the machine's zone, or without a zone",
        ),
    ];
    faults.into_iter().find(|(applies, _)| *applies).map_or(Ok(()), |(_, fault)| Err(refuse(fault)))
}

fn has_ultra_disks(size: Sku<'_>, zone: Option<&str>) -> bool {
    zone.is_none() && has(size, ULTRA_DISKS) || size.has_ultra_disks_in(zone)
}
