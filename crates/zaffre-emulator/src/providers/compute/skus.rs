//! The list of what each region offers: the common sizes, in the shape of Azure's list.

use http::Method;
use serde_json::{Value, json};

use super::sizes::{self, Size};
use crate::arm::{Call, Filter};
use crate::id::Target;
use crate::json::{items, text};
use crate::reply::Answer;
use crate::{Cloud, Refusal, regions};

/// The regions with three zones. All others have none.
const ZONAL: &str = "australiaeast brazilsouth canadacentral centralindia centralus eastasia eastus eastus2 \
    francecentral germanywestcentral japaneast koreacentral northeurope norwayeast southafricanorth southcentralus \
    southeastasia swedencentral switzerlandnorth uaenorth uksouth westeurope westus2 westus3";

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
    let mut sizes = sizes::all();
    let filler = |number| Size { name: format!("X2s_v{number}"), cores: 2, gigabytes: 8.0 };
    sizes.extend((sizes.len()..least_sizes).map(filler));
    for size in sizes {
        let (count, memory) = (size.cores.to_string(), size.gigabytes.to_string());
        let capabilities = [&[("vCPUs", &*count), ("MemoryGB", &*memory)][..], &size.capabilities(), UNREAD].concat();
        skus.push(sku("virtualMachines", &format!("Standard_{}", size.name), &zones, &capabilities));
    }
    skus
}
