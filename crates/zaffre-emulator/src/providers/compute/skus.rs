//! The list of what each region offers: a made-up selection in the shape of Azure's.

use http::Method;
use serde_json::{Value, json};

use crate::arm::{Call, Filter};
use crate::id::Target;
use crate::json::{items, text};
use crate::reply::Answer;
use crate::{Cloud, Refusal, regions};

/// The regions with three zones. All others have none.
const ZONAL: &str = "australiaeast brazilsouth canadacentral centralindia centralus eastasia eastus eastus2 \
    francecentral germanywestcentral japaneast koreacentral northeurope norwayeast southafricanorth southcentralus \
    southeastasia swedencentral switzerlandnorth uaenorth uksouth westeurope westus2 westus3";

const FAST_NETWORK: (&str, &str) = ("AcceleratedNetworkingEnabled", "True");
const EPHEMERAL: (&str, &str) = ("EphemeralOSDiskSupported", "True");
const HOST_ENCRYPTION: (&str, &str) = ("EncryptionAtHostSupported", "True");
const CONFIDENTIAL: (&str, &str) = ("ConfidentialComputingType", "SNP");
const NO_TRUSTED_LAUNCH: (&str, &str) = ("TrustedLaunchDisabled", "True");
const ARM64: (&str, &str) = ("CpuArchitectureType", "Arm64");
const X64: (&str, &str) = ("CpuArchitectureType", "x64");
const USUAL: &[(&str, &str)] = &[X64, FAST_NETWORK, EPHEMERAL, HOST_ENCRYPTION];
const USUAL_CORES: &[u32] = &[2, 4, 8, 16, 32];

/// Azure lists some twenty further capabilities of each size, which make up most of the answer.
const UNREAD: &[(&str, &str)] = &[
    ("MaxResourceVolumeMB", "16384"),
    ("OSVhdSizeMB", "1047552"),
    ("MemoryPreservingMaintenanceSupported", "True"),
    ("HyperVGenerations", "V1,V2"),
    ("SupportedEphemeralOSDiskPlacements", "ResourceDisk,CacheDisk"),
    ("MaxDataDiskCount", "4"),
    ("LowPriorityCapable", "True"),
    ("PremiumIO", "True"),
    ("VMDeploymentTypes", "IaaS"),
    ("ACUs", "160"),
    ("vCPUsPerCore", "2"),
    ("CombinedTempDiskAndCachedIOPS", "4000"),
    ("CombinedTempDiskAndCachedReadBytesPerSecond", "32768000"),
    ("CombinedTempDiskAndCachedWriteBytesPerSecond", "32768000"),
    ("CachedDiskBytes", "53687091200"),
    ("UncachedDiskIOPS", "3200"),
    ("UncachedDiskBytesPerSecond", "48000000"),
    ("CapacityReservationSupported", "True"),
    ("RdmaEnabled", "False"),
    ("MaxNetworkInterfaces", "2"),
];

/// The name with `#` for the cores, the cores of each size, the gigabytes a core, and the other capabilities.
type Family = (&'static str, &'static [u32], u32, &'static [(&'static str, &'static str)]);

const FAMILIES: [Family; 14] = [
    ("B#s", &[1, 2], 2, &[X64, EPHEMERAL, HOST_ENCRYPTION]),
    ("B#ms", &[2, 4, 8], 4, &[X64, EPHEMERAL, HOST_ENCRYPTION]),
    ("B#s_v2", USUAL_CORES, 4, &[X64, FAST_NETWORK, HOST_ENCRYPTION]),
    ("D#_v3", USUAL_CORES, 4, &[X64, FAST_NETWORK, NO_TRUSTED_LAUNCH]),
    ("D#s_v3", USUAL_CORES, 4, USUAL),
    ("D#s_v4", USUAL_CORES, 4, &[X64, FAST_NETWORK, HOST_ENCRYPTION]),
    ("D#s_v5", USUAL_CORES, 4, &[X64, FAST_NETWORK, HOST_ENCRYPTION]),
    ("D#ds_v5", USUAL_CORES, 4, USUAL),
    ("D#ps_v5", USUAL_CORES, 4, &[ARM64, FAST_NETWORK, HOST_ENCRYPTION, NO_TRUSTED_LAUNCH]),
    ("DC#as_v5", USUAL_CORES, 4, &[X64, FAST_NETWORK, EPHEMERAL, HOST_ENCRYPTION, CONFIDENTIAL]),
    ("E#s_v3", USUAL_CORES, 8, USUAL),
    ("F#s_v2", USUAL_CORES, 2, USUAL),
    ("NC#s_v3", &[6, 12, 24], 18, USUAL),
    ("NV#s_v3", &[12, 24], 9, USUAL),
];

pub(in crate::providers) fn serve(cloud: &Cloud, call: &Call, target: &Target) -> Option<Result<Answer, Refusal>> {
    const KIND: &str = "microsoft.compute/skus";
    target.below(KIND).filter(|_| call.method == Method::GET)?;
    Some(Filter::of(call, KIND).map(|filter| list(cloud, filter.value("location"))))
}

fn list(cloud: &Cloud, location: Option<&str>) -> Answer {
    let wanted = location.map(regions::name);
    let is_wanted = |location: &str| wanted.as_ref().is_none_or(|wanted| *wanted == regions::name(location));
    let least = if wanted.is_some() { cloud.settings.vm_sizes } else { 0 };
    let skus: Vec<_> = match &cloud.settings.skus {
        Some(own) => {
            let is_offered = |sku: &&Value| items(&sku["locations"]).iter().map(text).any(is_wanted);
            own.iter().filter(is_offered).cloned().collect()
        }
        None => {
            regions::names().filter(|region| is_wanted(region)).flat_map(|region| offered_in(&region, least)).collect()
        }
    };
    Answer::json(200, &json!({ "value": skus }))
}

fn offered_in(region: &str, least_sizes: usize) -> Vec<Value> {
    let zones = if ZONAL.split(' ').any(|zonal| zonal == region) { vec!["1", "2", "3"] } else { Vec::new() };
    let listed = |pairs: &[(&str, &str)]| -> Vec<Value> {
        pairs.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect()
    };
    let sku = |kind: &str, name: &str, zones: &[&str], capabilities: &[(&str, &str)]| {
        let ultra = json!({ "name": zones, "capabilities": listed(&[("UltraSSDAvailable", "True")]) });
        let details: Vec<_> = (!zones.is_empty()).then_some(ultra).into_iter().collect();
        json!({
            "resourceType": kind,
            "name": name,
            "locations": [region],
            "locationInfo": [{ "location": region, "zones": zones, "zoneDetails": details }],
            "capabilities": listed(capabilities),
            "restrictions": [],
        })
    };
    let mut skus = vec![sku("availabilitySets", "Aligned", &[], &[("MaximumPlatformFaultDomainCount", "3")])];
    let known: usize = FAMILIES.iter().map(|family| family.1.len()).sum();
    let fillers: Vec<_> = (known..least_sizes).map(|number| format!("X#s_v{number}")).collect();
    let fillers = fillers.iter().map(|pattern| (pattern.as_str(), &[2][..], 4, USUAL));
    for (pattern, sizes, memory_a_core, others) in FAMILIES.into_iter().chain(fillers) {
        for cores in sizes {
            let (count, memory) = (cores.to_string(), (cores * memory_a_core).to_string());
            let capabilities = [&[("vCPUs", count.as_str()), ("MemoryGB", memory.as_str())], others, UNREAD].concat();
            let name = format!("Standard_{}", pattern.replace('#', &count));
            skus.push(sku("virtualMachines", &name, &zones, &capabilities));
        }
    }
    skus
}
