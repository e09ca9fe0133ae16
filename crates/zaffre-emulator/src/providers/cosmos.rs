//! Cosmos DB's databases and containers, whose `options` live in the child `throughputSettings/default`.
//!
//! In Azure Service Operator's recordings no GET shows `options`, and a database made with a `maxThroughput` of 4,000
//! has a `throughput` of 400. That an update's `options` are applied too is model-labelled.

use serde_json::{Value, json};

use super::Provider;
use crate::schema::UnknownFields;
use crate::store::{Resource, Store};
use crate::{Refusal, json};

/// The types below an account that have throughput of their own.
const TYPES: [&str; 9] = [
    "cassandrakeyspaces",
    "cassandrakeyspaces/tables",
    "gremlindatabases",
    "gremlindatabases/graphs",
    "mongodbdatabases",
    "mongodbdatabases/collections",
    "sqldatabases",
    "sqldatabases/containers",
    "tables",
];

pub(super) fn has_throughput(kind: &str) -> bool {
    kind.strip_prefix("microsoft.documentdb/databaseaccounts/").is_some_and(|rest| TYPES.contains(&rest))
}

pub(super) struct Provisioned;

impl Provider for Provisioned {
    fn hand_down(
        &self,
        store: &Store,
        owner: &mut Resource,
        _: &Value,
        _: UnknownFields,
    ) -> Result<Option<Resource>, Refusal> {
        let options = json::take(&mut owner.body, "/properties/options").unwrap_or_default();
        let offer = match (options["autoscaleSettings"]["maxThroughput"].as_u64(), options["throughput"].as_u64()) {
            (Some(most), _) => json!({ "throughput": most / 10, "autoscaleSettings": { "maxThroughput": most } }),
            (None, Some(fixed)) => json!({ "throughput": fixed }),
            (None, None) => return Ok(None),
        };
        let mut setting = store.setting(owner, "throughputSettings/default");
        json::set(&mut setting.body, "/properties/resource", offer);
        Ok(Some(setting))
    }
}
