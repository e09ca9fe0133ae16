//! What all holders do alike: apply their list, prune what has left it, and tell how the objects stand.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};
use zaffre_capi::aks::{self, Embedded};
use zaffre_capi::{Event, Report, contract};
use zaffre_model::{Pace, Problem, Reason, Severity};
use zaffre_object::{Condition, Key, Meta, Record};

use super::dependants::Dependants;
use super::objects::{self, title};
use super::{Progress, borrowing};
use crate::pass::tracked::Tracked;
use crate::pass::upkeep::refuse_mistakes;

/// How one embedded object stands.
pub(super) struct Standing {
    key: Key,
    version: &'static str,
    /// None if it is Ready.
    problem: Option<Problem>,
}

impl Standing {
    pub fn of_going(record: &Record, progress: Reason) -> Self {
        let own = problem_of(record).filter(|problem| problem.severity != Severity::Info && record.face.is_deleting);
        let problem = own.unwrap_or_else(|| about(&record.key, Problem::info(progress, "It is being deleted")));
        Self { key: record.key.clone(), version: record.version.name, problem: Some(problem) }
    }
}

/// A list with a mistake changes nothing, so that a slip in a name or a kind prunes nothing.
pub(super) async fn apply(tracked: &Tracked<'_>, embedded: &Embedded) -> Result<Progress, Problem> {
    refuse_mistakes("", &embedded.entries.iter().flat_map(aks::Entry::check).collect::<Vec<_>>())?;
    let keys = embedded.entries.iter().map(|entry| objects::key_of(tracked, entry.kind, entry.name()));
    let keys = keys.collect::<Result<Vec<_>, _>>()?;
    let (mut standings, mut are_all_applied) = (Vec::new(), true);
    for (entry, key) in embedded.entries.iter().zip(&keys) {
        let applied = if borrowing::is_anothers(tracked, key, entry)? {
            Ok(tracked.controller.store.get(key))
        } else {
            objects::apply(tracked, key, entry).await
        };
        are_all_applied &= applied.is_ok() && tracked.controller.store.get(key).is_some();
        let problem = match applied {
            Ok(Some(record)) if record.face.is_deleting => Standing::of_going(&record, Reason::Reconciling).problem,
            // The holder is about to have it created.
            Ok(Some(record)) if entry.may_borrow && is_missing(&record) && !entry.is_skipped() => Some(at_work(key)),
            Ok(Some(record)) => problem_of(&record),
            Ok(None) => Some(at_work(key)),
            Err(problem) => Some(problem),
        };
        standings.push(Standing { key: key.clone(), version: entry.version.name, problem });
    }
    // An object that is renamed hands its resource to the new one, which the watch must have shown for that.
    if are_all_applied {
        standings.extend(prune(tracked, &keys).await?);
    }
    let ignored = embedded.ignored.iter().map(|field| Event { reason: "FieldIgnored", message: field.to_string() });
    Ok(Progress { report: Report { events: ignored.collect(), ..report(tracked, &standings) }, look_again: None })
}

async fn prune(tracked: &Tracked<'_>, listed: &[Key]) -> Result<Vec<Standing>, Problem> {
    let (dependants, mut standings) = (Dependants::of(tracked), Vec::new());
    let mut dropped = tracked.controller.store.held_by(&tracked.record.key);
    dropped.retain(|key| !listed.contains(key));
    if contract::is_translated(&tracked.object) {
        // No field of these kinds asks for the deletion of a group or a network, nor of what zaffre has never listed.
        let was_listed = |record: Arc<Record>| Meta::of(&record.object()).annotation(aks::MARK).is_some();
        dropped.retain(|key| !aks::is_ground(key.kind) && tracked.controller.store.get(key).is_some_and(was_listed));
    }
    if !dropped.is_empty() {
        tracked.read_fresh().await?;
    }
    for key in &dropped {
        let change = if dependants.is_listed_elsewhere(key, false) { aks::release } else { aks::resume };
        let Some(record) = objects::edit_own(tracked, key, change).await? else { continue };
        let obstacle = dependants.against_pruning(&record, &dropped);
        standings.push(delete_unless(tracked, &record, obstacle, Reason::Reconciling).await?);
    }
    Ok(standings)
}

pub(super) async fn delete_unless(
    tracked: &Tracked<'_>,
    record: &Record,
    obstacle: Option<Problem>,
    progress: Reason,
) -> Result<Standing, Problem> {
    let mut standing = Standing::of_going(record, progress);
    match obstacle {
        Some(problem) => standing.problem = Some(about(&record.key, problem)),
        None => objects::delete(tracked, record).await?,
    }
    Ok(standing)
}

/// The gravest problem, with `status.resources` or, for a deprecated kind, with CAPZ's conditions.
pub(super) fn report(tracked: &Tracked<'_>, standings: &[Standing]) -> Report {
    let gravest = |counts: &dyn Fn(&Key) -> bool| {
        let problems = standings.iter().filter(|one| counts(&one.key)).filter_map(|one| one.problem.clone());
        problems.min_by_key(|problem| Reverse(problem.severity))
    };
    let problem = gravest(&|_| true);
    let report = Report { is_done: problem.is_none(), problem, ..Report::default() };
    if contract::is_translated(&tracked.object) {
        let kinds: BTreeSet<_> = standings.iter().filter_map(|one| aks::condition_of(one.key.kind)).collect();
        let condition =
            |kind| zaffre_capi::Condition { kind, problem: gravest(&|key| aks::condition_of(key.kind) == Some(kind)) };
        return Report { conditions: kinds.into_iter().map(condition).collect(), ..report };
    }
    let resources = standings.iter().map(|Standing { key, version, problem }| {
        let resource =
            json!({ "group": key.kind.group, "version": version, "kind": key.kind.name, "name": &*key.name });
        json!({ "resource": resource, "ready": problem.is_none() })
    });
    let resources = if standings.is_empty() { Value::Null } else { resources.collect() };
    Report { status: [("resources".to_owned(), resources)].into_iter().collect(), ..report }
}

fn is_missing(record: &Record) -> bool {
    record.shown_reason() == Some(&Reason::AzureResourceNotFound)
}

/// The object's Ready condition, unless that is True.
fn problem_of(record: &Record) -> Option<Problem> {
    if record.is_ready {
        return None;
    }
    let object = record.object();
    let ready = Condition::ready(&object);
    let Some((mut severity, reason)) = ready.severity().zip(ready.reason()).filter(|_| ready.is_current()) else {
        return Some(at_work(&record.key));
    };
    if reason == Reason::WaitingForOwner {
        // Whatever holds up the owner says more.
        severity = Severity::Info;
    }
    Some(about(&record.key, Problem { severity, ..Problem::info(reason, ready.message()) }))
}

fn at_work(key: &Key) -> Problem {
    about(key, Problem::info(Reason::Reconciling, "Making Azure match the spec"))
}

/// Each change of the object wakes its holder.
fn about(key: &Key, problem: Problem) -> Problem {
    Problem { message: format!("{}: {}", title(key), problem.message), pace: Pace::OnChange, ..problem }
}
