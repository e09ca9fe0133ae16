//! What a region offers, from the list of `Microsoft.Compute/skus`.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::Value;
use zaffre_model::json::{items, text};
use zaffre_model::{Answer, ArmId, Facts, Pace, Problem, Query, QueryKind, Reason, Reduction};

use crate::round::{Round, Step};

/// The list is large and changes rarely.
const SHARED_FOR: Duration = Duration::from_hours(1);

/// The capabilities that zaffre reads, of the thirty or so that Azure lists for each size.
const CAPABILITIES: [&str; 11] = [
    "vCPUs",
    "vCPUsAvailable",
    "MemoryGB",
    "CpuArchitectureType",
    "AcceleratedNetworkingEnabled",
    "EphemeralOSDiskSupported",
    "EncryptionAtHostSupported",
    "ConfidentialComputingType",
    "TrustedLaunchDisabled",
    ULTRA_DISKS,
    "MaximumPlatformFaultDomainCount",
];
pub(crate) const ULTRA_DISKS: &str = "UltraSSDAvailable";
const ANY_ZONE: &str = "*";

/// The query for a region's list.
pub(crate) fn query(subscription: &ArmId, location: &str) -> Query {
    let path = format!("{}/providers/Microsoft.Compute/skus", subscription.url_path());
    Query {
        parameters: vec![("$filter".to_owned(), format!("location eq '{}'", location.replace('\'', "''")))],
        shared_for: Some(SHARED_FOR),
        reduction: Some(Reduction(reduce)),
        ..Query::new(QueryKind::List, path, "2021-07-01")
    }
}

/// What a subscription is offered can change, so this is looked at again now and then.
pub(crate) fn unsupported_size(name: &str, fault: &str) -> Problem {
    let message = format!("The VM size {name:?} {fault}. Choose another vmSize");
    Problem { pace: Pace::Slowest, ..Problem::error(Reason::UnsupportedVMSize, message) }
}

/// Azure's list is megabytes of text, and each credential has its own. Only one short line for each entry is kept, whose
/// columns are the type, the name, the zones, the zones with ultra disks, and the [`CAPABILITIES`].
fn reduce(query: &Query, list: &Value) -> Value {
    let location = query.parameters[0].1.split('\'').nth(1).unwrap_or_default();
    let here = |sku: &&Value| items(&sku["locationInfo"]).iter().position(|info| is(&info["location"], location));
    let line = |sku: &Value| {
        let info = here(&sku).map_or(&Value::Null, |position| &sku["locationInfo"][position]);
        let (zones, ultra_zones) = (open_zones(sku, info).join(","), ultra_zones(info).join(","));
        let listed = |name| items(&sku["capabilities"]).iter().find(|capability| is(&capability["name"], name));
        let values = CAPABILITIES.map(|name| listed(name).map_or("", |capability| text(&capability["value"])));
        Value::from(
            [&[text(&sku["resourceType"]), text(&sku["name"]), &zones, &ultra_zones], &values[..]].concat().join("\t"),
        )
    };
    let mut skus: Vec<_> = items(list).iter().collect();
    // Of two entries with one name, the one that names the region is to be found.
    skus.sort_by_key(|sku| here(sku).is_none());
    skus.into_iter().map(line).collect()
}

/// The zones of a region in which the subscription may use the SKU.
fn open_zones<'a>(sku: &Value, location_info: &'a Value) -> Vec<&'a str> {
    let is_open = |zone: &&Value| {
        !items(&sku["restrictions"]).iter().any(|restriction| {
            is(&restriction["type"], "Location") || items(&restriction["restrictionInfo"]["zones"]).contains(zone)
        })
    };
    items(&location_info["zones"]).iter().filter(is_open).map(text).collect()
}

fn ultra_zones(location_info: &Value) -> Vec<&str> {
    let details = items(&location_info["zoneDetails"]).iter();
    let offers = details.filter(|detail| items(&detail["capabilities"]).iter().any(|own| own["name"] == ULTRA_DISKS));
    // Azure spells this one key with a capital, unlike its own definition.
    let zones = offers.map(|detail| detail.get("name").unwrap_or(&detail["Name"]));
    zones.flat_map(|zones| items(zones).iter().map(text).chain(zones.is_null().then_some(ANY_ZONE))).collect()
}

/// The SKUs of one region.
#[derive(Clone, Copy)]
pub(crate) struct Skus<'a>(&'a [Value]);

/// One entry of the list, as the line that [`reduce`] has made of it.
#[derive(Clone, Copy)]
pub(crate) struct Sku<'a>(&'a str);

impl<'a> Skus<'a> {
    /// Asks for the list of a region, and gives it once Azure has answered.
    pub fn read(subscription: &ArmId, location: &str, round: &mut Round<'a>) -> Step<Self> {
        Ok(Self(round.read(query(subscription, location))?.map_or(&[], items)))
    }

    /// The list that a [`query`] has asked for; none until it is answered.
    pub fn of(facts: &'a Facts, query: &Query) -> Option<Self> {
        Some(Self(if let Answer::Found(list) = facts.answer(query)? { items(list) } else { &[] }))
    }

    fn of_type(self, resource_type: &str) -> impl Iterator<Item = Sku<'a>> {
        self.0.iter().map(|line| Sku(text(line))).filter(move |sku| sku.column(0).eq_ignore_ascii_case(resource_type))
    }

    /// The entry with this name, of a type such as `virtualMachines` or `availabilitySets`.
    pub fn find(self, resource_type: &str, name: &str) -> Option<Sku<'a>> {
        self.of_type(resource_type).find(|sku| sku.column(1).eq_ignore_ascii_case(name))
    }

    /// The zones in which the subscription may have some VM.
    pub fn zones(self) -> BTreeSet<&'a str> {
        self.of_type("virtualMachines").flat_map(|sku| sku.column(2).split_terminator(',')).collect()
    }
}

impl<'a> Sku<'a> {
    fn column(self, position: usize) -> &'a str {
        self.0.split('\t').nth(position).unwrap_or_default()
    }

    /// The value of one of the [`CAPABILITIES`].
    pub fn capability(self, name: &str) -> Option<&'a str> {
        let position =
            CAPABILITIES.iter().position(|kept| *kept == name).expect("only kept capabilities are asked for");
        Some(self.column(4 + position)).filter(|value| !value.is_empty())
    }

    /// Whether Azure lists ultra disks for this zone of the region, or for the region as a whole.
    pub fn has_ultra_disks_in(self, zone: Option<&str>) -> bool {
        self.column(3).split(',').any(|listed| listed == ANY_ZONE || Some(listed) == zone)
    }
}

fn is(value: &Value, text: &str) -> bool {
    value.as_str().is_some_and(|own| own.eq_ignore_ascii_case(text))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_size_takes_a_short_line_however_much_azure_lists() {
        let unused = (0..30).map(|number| json!({ "name": format!("Unused{number}"), "value": "True" }));
        let capabilities: Value = unused.chain([json!({ "name": "vCPUs", "value": "4" })]).collect();
        let ultra = json!({ "Name": ["2"], "capabilities": [{ "name": ULTRA_DISKS, "value": "True" }] });
        let list = json!([{ "resourceType": "virtualMachines", "name": "X" }, {
            "resourceType": "virtualMachines", "name": "X", "capabilities": capabilities,
            "locationInfo": [{ "location": "WestUS2", "zones": ["1", "2", "3"], "zoneDetails": [ultra] }],
            "restrictions": [{ "type": "Zone", "restrictionInfo": { "zones": ["3"] } }],
        }]);
        let reduced = reduce(&query(&"/subscriptions/s".parse().unwrap(), "westus2"), &list);
        let size = Skus(items(&reduced)).find("virtualMachines", "x").unwrap();
        assert!(size.0.len() < 50, "{}", size.0);
        assert_eq!((size.capability("vCPUs"), size.capability("MemoryGB")), (Some("4"), None));
        assert_eq!(Skus(items(&reduced)).zones(), ["1", "2"].into());
        assert!(size.has_ultra_disks_in(Some("2")) && !size.has_ultra_disks_in(Some("1")));
    }
}
