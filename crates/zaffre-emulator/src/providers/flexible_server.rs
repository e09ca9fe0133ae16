//! Flexible servers of PostgreSQL and MySQL, and what lies in a PostgreSQL one.
//!
//! `ReadReplicaAlreadyExistWithGivenName` is from <https://github.com/Azure/azure-service-operator/issues/5086>, and
//! `ServerStoppedError` from <https://github.com/turbot/steampipe-plugin-azure/pull/1015>, where it answers a list.
//! The other codes, their use for MySQL, and the choice of static settings are model-labelled.

use http::Method;
use serde_json::{Value, json};

use super::{Draft, Provider};
use crate::arm::Call;
use crate::id::{Id, Target, last_segment};
use crate::json::{self, text};
use crate::operations::Work;
use crate::reply::Answer;
use crate::store::{Resource, Store};
use crate::{Cloud, Form, Refusal};

pub(super) const POSTGRES: &str = "microsoft.dbforpostgresql/flexibleservers";
pub(super) const MYSQL: &str = "microsoft.dbformysql/flexibleservers";
const PENDING_RESTART: &str = "/properties/isConfigPendingRestart";
/// Settings that PostgreSQL reads only when it starts.
const STATIC_SETTINGS: [&str; 9] = [
    "max_connections",
    "max_locks_per_transaction",
    "max_prepared_transactions",
    "max_replication_slots",
    "max_wal_senders",
    "max_worker_processes",
    "shared_buffers",
    "shared_preload_libraries",
    "wal_level",
];

pub(super) struct Server;

impl Provider for Server {
    fn admit(&self, draft: &mut Draft<'_>) -> Result<(), Refusal> {
        let Some(previous) = draft.previous else { return Ok(()) };
        check_create_mode(previous, text(&draft.named["properties"]["createMode"]))?;
        if let Some(source) = previous.properties().get("sourceServerResourceId") {
            json::fill(&mut draft.resource.body, json!({ "properties": { "sourceServerResourceId": source } }));
        }
        if previous.id.kind() != POSTGRES {
            return Ok(());
        }
        check_running(draft.store, &previous.id)?;
        let size = |server: &Resource| server.properties()["storage"]["storageSizeGB"].as_u64();
        match size(previous).zip(size(draft.resource)) {
            Some((before, after)) if after < before => {
                let message = format!("'properties.storage.storageSizeGB' cannot shrink from {before} to {after}.");
                Err(Refusal::new(400, "InvalidParameterValue", message))
            }
            _ => Ok(()),
        }
    }

    /// Older definitions do not mark `createMode` as write-only.
    fn show(&self, _: &Store, _: &Resource, view: &mut Value) {
        json::take(view, "/properties/createMode");
    }
}

fn check_create_mode(server: &Resource, mode: &str) -> Result<(), Refusal> {
    let code = match mode.to_lowercase().as_str() {
        _ if ["state", "provisioningState"].iter().any(|field| server.properties()[field] == "Failed") => return Ok(()),
        "replica" => "ReadReplicaAlreadyExistWithGivenName",
        "pointintimerestore" | "georestore" | "revivedropped" => "ServerNameAlreadyExists",
        _ => return Ok(()),
    };
    let message = format!("Cannot create '{}' because a server with that name already exists.", server.id.name());
    Err(Refusal::new(400, code, message))
}

/// Refuses a change to a stopped server, or to something in it.
fn check_running(store: &Store, id: &Id) -> Result<(), Refusal> {
    match store.get(&id.root()).filter(|server| server.properties()["state"] == "Stopped") {
        Some(server) => {
            let message = format!("Server '{}' is stopped. Start it, and try again.", server.id.name());
            Err(Refusal::new(400, "ServerStoppedError", message))
        }
        None => Ok(()),
    }
}

/// Any child of a PostgreSQL server.
pub(super) struct Part;

impl Provider for Part {
    fn admit(&self, draft: &mut Draft<'_>) -> Result<(), Refusal> {
        check_running(draft.store, &draft.resource.id)?;
        if last_segment(draft.resource.id.kind()) == "configurations" {
            describe_setting(draft.previous.map_or(&Value::Null, Resource::properties), draft.resource);
        }
        Ok(())
    }

    fn admit_delete(&self, store: &Store, part: &Resource, _: &Call) -> Result<(), Refusal> {
        check_running(store, &part.id)
    }
}

fn describe_setting(before: &Value, setting: &mut Resource) {
    let is_listed = STATIC_SETTINGS.contains(&setting.id.name().to_lowercase().as_str());
    let is_dynamic = before["isDynamicConfig"].as_bool().unwrap_or(!is_listed);
    let is_changed = before["value"] != setting.properties()["value"];
    let is_pending = before["isConfigPendingRestart"] == true || (is_changed && !is_dynamic);
    json::set(&mut setting.body, "/properties/isDynamicConfig", is_dynamic);
    json::set(&mut setting.body, PENDING_RESTART, is_pending);
    for field in ["defaultValue", "isReadOnly"].into_iter().filter(|field| !before[field].is_null()) {
        json::set(&mut setting.body, &format!("/properties/{field}"), before[field].clone());
    }
}

/// Serves `start`, `stop` and `restart` of a PostgreSQL server.
pub(super) fn serve_power(cloud: &mut Cloud, call: &Call, target: &Target) -> Option<Result<Answer, Refusal>> {
    let Target::Below { scope, type_name } = target else { return None };
    let action = last_segment(type_name).to_lowercase();
    let is_power = ["start", "stop", "restart"].contains(&action.as_str());
    (call.method == Method::POST && scope.kind() == POSTGRES && is_power).then(|| switch(cloud, call, scope, &action))
}

fn switch(cloud: &mut Cloud, call: &Call, id: &Id, action: &str) -> Result<Answer, Refusal> {
    cloud.existing(id)?;
    cloud.check_locks(call, id)?;
    if action != "start" {
        check_running(&cloud.store, id)?;
    }
    let plan = cloud.plan_action(call, Form::Accepted);
    if plan.failure.is_none() {
        if let Some(server) = cloud.store.get_mut(id) {
            json::set(&mut server.body, "/properties/state", if action == "stop" { "Stopped" } else { "Ready" });
        }
        let settings: Vec<_> = cloud.store.children(id, "configurations").map(|setting| setting.id.clone()).collect();
        for setting in settings.iter().filter(|_| action != "stop") {
            if let Some(setting) = cloud.store.get_mut(setting) {
                json::set(&mut setting.body, PENDING_RESTART, false);
            }
        }
    }
    Ok(cloud.start(call, id, Work::Nothing, plan, Answer::empty(202)))
}
