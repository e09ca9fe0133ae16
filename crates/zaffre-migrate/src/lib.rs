//! Moves a cluster's objects between the CRDs of ASO and CAPZ and those of zaffre. Azure is only read.
//!
//! ```text
//! cluster ─> Survey ─> Plan ─> Report
//!                        └─> backup ─> interim CRDs ─> objects ─> zaffre's CRDs
//! ```
//!
//! No CRD is ever deleted, and an object keeps its UID. An interim CRD prunes nothing and serves the versions of both
//! sides, so every state in between is one that the next run can read. Progress is kept nowhere but in the cluster.
//!
//! This crate is a part of the `zaffre` binary and is not offered as a library.

mod access;
mod api;
mod backup;
mod clusters;
mod contract;
mod crds;
mod execution;
mod field_sets;
mod keepers;
mod managers;
mod memory;
mod object;
pub mod operators;
mod owners;
mod plan;
mod property_bags;
mod release;
mod report;
mod revert;
mod rights;
mod survey;
mod workload_identity;

use std::path::Path;

use serde_json::Value;
use zaffre_kube::ApiServer;
use zaffre_model::json::{items, text};
use zaffre_object::Meta;

pub use self::api::Api;
use self::backup::Backup;
use self::plan::Plan;
use self::report::Report;
use self::revert::Revert;
use self::survey::Survey;
use zaffre_command::terminal;

/// Reports what taking over would change and, once that `is_confirmed`, takes over. Returns whether nothing blocks it.
pub async fn take_over(server: ApiServer, folder: &Path, is_confirmed: bool) -> anyhow::Result<bool> {
    let (api, mut report) = (&Api::new(server), Report::default());
    let survey = &Survey::read(api, &mut report).await?;
    if survey.to_take_over().next().is_none() && survey.webhooks.is_empty() {
        terminal::print("The cluster has no CRD of ASO or CAPZ to take over.\n")?;
        return Ok(true);
    }
    let plan = Plan::of(api, survey, &mut report).await?;
    if report.print(is_confirmed)? && is_confirmed {
        let backup = Backup::save(api, survey, folder).await?;
        execution::run(api, survey, &plan, &backup).await.map_err(unfinished)?;
        terminal::print(terminal::escape(&format!("Done. {}\n", plan.next_step)))?;
    }
    Ok(report.blockers.is_empty())
}

/// Reports what giving the objects back would change and, once that `is_confirmed`, does so. Returns whether nothing blocks it.
pub async fn give_back(server: ApiServer, folder: &Path, is_confirmed: bool) -> anyhow::Result<bool> {
    let (api, mut report) = (&Api::new(server), Report::default());
    let backup = &Backup::open(api, folder).await?;
    let survey = &Survey::read(api, &mut report).await?;
    let revert = Revert::of(api, survey, backup, &mut report).await?;
    if report.print(is_confirmed)? && is_confirmed {
        revert.run(api).await.map_err(unfinished)?;
        terminal::print("Done. Start the old operators; until ASO runs, its objects cannot be read.\n")?;
    }
    Ok(report.blockers.is_empty())
}

fn unfinished(error: anyhow::Error) -> anyhow::Error {
    error.context("the migration is unfinished; start no operator, and run the same command again")
}

fn annotation<'a>(object: &'a Value, name: &str) -> Option<&'a str> {
    Meta::of(object).annotation(name)
}

/// The group and the version in the `apiVersion` of an object, an owner reference or an entry of `managedFields`.
fn group_and_version(holder: &Value) -> (&str, &str) {
    let api_version = text(&holder["apiVersion"]);
    api_version.split_once('/').unwrap_or(("", api_version))
}

/// Takes a key out of the object at a JSON Pointer, if both are there.
fn remove(value: &mut Value, pointer: &str, key: &str) -> Option<Value> {
    value.pointer_mut(pointer)?.as_object_mut()?.remove(key)
}

fn remove_finalizers(object: &mut Value, goes: impl Fn(&str) -> bool) {
    if let Some(Value::Array(finalizers)) = object.pointer_mut("/metadata/finalizers") {
        finalizers.retain(|name| !goes(text(name)));
    }
}
