//! Passes over the objects of Cluster API's infrastructure kinds.
//!
//! A pass reads the Cluster, the Machine and the Secrets from the API server. Their watches only wake it.

mod aks;
mod cloud_config;
mod ending;
mod family;
mod identity;
mod journal;
mod pool;
mod provisioning;
mod restating;
mod status;
mod teardown;
mod template;
mod workload;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use zaffre_capi::contract::{self, Part};
use zaffre_capi::{Event, Report};
use zaffre_engine::{Pass, Recent, Setback};
use zaffre_model::Problem;
use zaffre_object::Key;
use zaffre_object::gate::{Gate, Why};

pub(super) use self::aks::{adopt, session_of_translated};
use self::family::{Family, oversight_by};
use self::journal::Journal;
pub use self::status::label;
use super::access::Read;
use super::conclusion::{Conclusion, Obstacles};
use super::tracked::Tracked;
use super::{End, IDLE, guarding};
use crate::Level;
use crate::store::History;

/// How the work of a pass ended.
enum Verdict {
    /// There is nothing to do or to say until something changes.
    Idle,
    Paused,
    /// A recipe has run.
    Ran(Box<Pass<Report>>),
}

impl Verdict {
    /// No recipe has run, for this setback.
    fn held_up(setback: Setback) -> Self {
        Self::Ran(Box::new(Pass { report: Report::default(), resources: Vec::new(), setback: Some(setback) }))
    }
}

/// What an object's passes hand on to the next. A restart loses it, which costs only reads and a repeated event.
#[derive(Default)]
struct Carried {
    recent: Arc<Recent>,
    raised: HashSet<Event>,
}

/// What the passes of every object hand on.
#[derive(Default)]
pub(crate) struct Carryover(Mutex<HashMap<Key, Carried>>);

impl Carryover {
    fn all(&self) -> MutexGuard<'_, HashMap<Key, Carried>> {
        self.0.lock()
    }

    pub fn forget(&self, key: &Key) {
        self.all().remove(key);
    }

    fn recent(&self, key: &Key) -> Arc<Recent> {
        self.all().entry(key.clone()).or_default().recent.clone()
    }

    fn distrust_recent(&self, key: &Key) {
        self.all().entry(key.clone()).or_default().recent = Arc::default();
    }

    /// Raises the events that the last pass did not.
    fn raise(&self, tracked: &Tracked<'_>, events: Vec<Event>) {
        tracked.account(|account| account.notes.extend(events.iter().map(|event| event.message.clone())));
        let mut all = self.all();
        let raised = &mut all.entry(tracked.record.key.clone()).or_default().raised;
        for event in events.iter().filter(|event| !raised.contains(event)) {
            tracked.emit(Level::Warning, event.reason, &event.message);
        }
        *raised = events.into_iter().collect();
    }
}

pub(super) async fn attend(tracked: &Tracked<'_>, history: &mut History) -> End {
    let (controller, record) = (tracked.controller, &tracked.record);
    controller.store.link(&record.key, Vec::new());
    let part = record.membership.as_ref().map(|membership| membership.part);
    let is_served = is_served(tracked, &tracked.object);
    if history.is_edited {
        controller.carryover.distrust_recent(&record.key);
    }
    if is_served && let Err(problem) = restating::run(tracked).await {
        return tracked.fail_to_store(problem, &tracked.situation(), history);
    }
    match part {
        Some(part) if is_served && Part::HOLDERS.contains(&part) => aks::attend(tracked, part, history).await,
        Some(Part::Identity) => without_status(tracked, identity::release_unused(tracked).await, history),
        Some(Part::MachineTemplate) if is_served => without_status(tracked, template::run(tracked).await, history),
        Some(part @ Part::PoolMachine) if record.face.is_deleting => {
            let journal = Journal::new(tracked, part);
            let verdict = pool::depart(&journal).await;
            ending::finish(&journal, verdict, history).await
        }
        Some(part @ (Part::Cluster | Part::Machine | Part::Pool)) if is_served => {
            let journal = Journal::new(tracked, part);
            let verdict = work(&journal).await;
            ending::finish(&journal, verdict, history).await
        }
        _ => IDLE,
    }
}

fn is_served(tracked: &Tracked<'_>, object: &Value) -> bool {
    let label = object["metadata"]["labels"][contract::WATCH_FILTER].as_str();
    tracked.controller.settings.watch_filter.as_deref().is_none_or(|filter| label == Some(filter))
}

async fn work(journal: &Journal<'_>) -> Result<Verdict, Problem> {
    let tracked = journal.tracked;
    let family = Family::of(tracked, journal.part).await;
    let oversight =
        family.as_ref().map(|family| oversight_by(tracked, &Value::Null, &family.cluster)).map_err(Clone::clone);
    // What is settled first is hardest to undo, and its Namespace may have been annotated a moment ago.
    let read = if tracked.record.has_finalizer { Read::Cached } else { Read::Fresh };
    match tracked.gate(oversight, read).await? {
        Gate::Leave(Why::Paused) => Ok(Verdict::Paused),
        Gate::Leave(_) => Ok(Verdict::Idle),
        Gate::Release(why) => teardown::release(journal, why).await,
        Gate::Wait(problem) => Err(problem),
        Gate::Delay(problem, end) => Ok(Verdict::held_up(guarding::delay(problem, end, tracked.controller.now()))),
        Gate::Keep(controls) => provisioning::run(journal, &family?, &controls).await,
        Gate::Remove(controls) => teardown::run(journal, &family?, &controls).await,
    }
}

/// Identities and templates have no conditions, so an event tells of a problem.
fn without_status(tracked: &Tracked<'_>, result: Result<(), Problem>, history: &mut History) -> End {
    let event = |problem: &Problem| Event { reason: "ReconcileError", message: problem.message.clone() };
    tracked.controller.carryover.raise(tracked, result.as_ref().err().map(event).into_iter().collect());
    if result.is_ok() {
        *history = History::default();
    }
    let obstacles = result.err().map_or_else(Obstacles::default, Obstacles::from);
    let Conclusion { result, again, .. } = tracked.conclude(&obstacles, &tracked.situation(), history);
    (result, again)
}
