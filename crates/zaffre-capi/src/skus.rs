//! What a region offers, from the list of `Microsoft.Compute/skus`.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::Value;
use zaffre_model::json::items;
use zaffre_model::{Answer, ArmId, Facts, Pace, Problem, Query, QueryKind, Reason};

use crate::round::{Round, Step};

/// The list is large and changes rarely.
const SHARED_FOR: Duration = Duration::from_hours(1);

/// The query for a region's list.
pub(crate) fn query(subscription: &ArmId, location: &str) -> Query {
    let path = format!("{}/providers/Microsoft.Compute/skus", subscription.url_path());
    Query {
        parameters: vec![("$filter".to_owned(), format!("location eq '{}'", location.replace('\'', "''")))],
        shared_for: Some(SHARED_FOR),
        ..Query::new(QueryKind::List, path, "2021-07-01")
    }
}

/// What a subscription is offered can change, so this is looked at again now and then.
pub(crate) fn unsupported_size(name: &str, fault: &str) -> Problem {
    let message = format!("The VM size {name:?} {fault}. Choose another vmSize");
    Problem { pace: Pace::Slowest, ..Problem::error(Reason::UnsupportedVMSize, message) }
}

/// The SKUs of one region.
#[derive(Clone, Copy)]
pub(crate) struct Skus<'a> {
    items: &'a [Value],
    location: &'a str,
}

/// One entry of the list.
#[derive(Clone, Copy)]
pub(crate) struct Sku<'a> {
    pub body: &'a Value,
    location: &'a str,
}

impl<'a> Skus<'a> {
    /// Asks for the list of a region, and gives it once Azure has answered.
    pub fn read<'f: 'a>(subscription: &ArmId, location: &'a str, round: &mut Round<'f>) -> Step<Self> {
        Ok(Self { items: round.read(query(subscription, location))?.map_or(&[], items), location })
    }

    /// The list of a region; none until [`query`] is answered.
    pub fn of(facts: &'a Facts, subscription: &ArmId, location: &'a str) -> Option<Self> {
        let items = match facts.answer(&query(subscription, location))? {
            Answer::Found(list) => items(list),
            Answer::NotFound => &[],
        };
        Some(Self { items, location })
    }

    /// The entries of a type such as `virtualMachines`, `disks` or `availabilitySets`.
    pub fn of_type(self, resource_type: &str) -> impl Iterator<Item = Sku<'a>> {
        let Self { items, location } = self;
        items
            .iter()
            .filter(move |body| is(&body["resourceType"], resource_type))
            .map(move |body| Sku { body, location })
    }

    /// The entry with this name, preferably one that names the region.
    pub fn find(self, resource_type: &str, name: &str) -> Option<Sku<'a>> {
        self.of_type(resource_type).filter(|sku| is(&sku.body["name"], name)).min_by_key(|sku| sku.here().is_none())
    }

    /// The zones in which the subscription may have some VM.
    pub fn zones(self) -> BTreeSet<&'a str> {
        self.of_type("virtualMachines").flat_map(Sku::zones).collect()
    }
}

impl<'a> Sku<'a> {
    /// The value of a capability such as `vCPUs`.
    pub fn capability(self, name: &str) -> Option<&'a str> {
        items(&self.body["capabilities"]).iter().find(|capability| is(&capability["name"], name))?["value"].as_str()
    }

    /// The item of `locationInfo` for the region.
    pub fn here(self) -> Option<&'a Value> {
        items(&self.body["locationInfo"]).iter().find(|info| is(&info["location"], self.location))
    }

    /// The zones in which the subscription may use it.
    pub fn zones(self) -> impl Iterator<Item = &'a str> {
        let restrictions = items(&self.body["restrictions"]);
        let is_open = move |zone: &&Value| {
            !restrictions.iter().any(|restriction| {
                is(&restriction["type"], "Location") || items(&restriction["restrictionInfo"]["zones"]).contains(zone)
            })
        };
        self.here().into_iter().flat_map(|info| items(&info["zones"])).filter(is_open).filter_map(Value::as_str)
    }
}

fn is(value: &Value, text: &str) -> bool {
    value.as_str().is_some_and(|own| own.eq_ignore_ascii_case(text))
}
