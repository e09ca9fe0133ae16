//! Passes over the holders of an AKS cluster. They write only to Kubernetes: their embedded objects reach Azure.

mod adoption;
mod borrowing;
mod control_plane;
mod credential;
mod dependants;
mod holding;
mod kubeconfig;
mod objects;
mod pool;
mod secrets;
mod teardown;
mod translated;

use std::time::Duration;

use serde_json::{Map, Value};
use zaffre_arm::Priority;
use zaffre_capi::Report;
use zaffre_capi::aks::{self, Around, Embedded};
use zaffre_capi::contract::{self, Part};
use zaffre_engine::Pass;
use zaffre_model::{Pace, Problem, Reason};
use zaffre_object::gate::{Gate, Why};
use zaffre_object::membership::named_in;
use zaffre_object::{Key, Meta};

pub(in crate::pass) use self::adoption::adopt;
pub(in crate::pass) use self::credential::session_of_translated;
use super::family::{oversight_by, read_owner};
use super::journal::Journal;
use super::{Verdict, ending};
use crate::Again;
use crate::CoreKind;
use crate::pass::End;
use crate::pass::access::Read;
use crate::pass::tracked::Tracked;
use crate::pass::upkeep::refuse_mistakes;
use crate::store::{History, Link};

/// What a pass has found.
#[derive(Default)]
struct Progress {
    report: Report,
    /// For what changes without waking the object: Nodes, and the age of a token.
    look_again: Option<Duration>,
}

impl Progress {
    /// The problems of the embedded objects go first, since all else follows from those.
    fn add_problem(&mut self, problem: Problem) {
        self.report.problem.get_or_insert(problem);
    }
}

/// An owner that has gone is null, which only an object that is being deleted puts up with.
struct Owners {
    cluster: Value,
    machine_pool: Value,
    /// The holder is of a deprecated kind, and so must its partners be.
    is_translated: bool,
}

impl Owners {
    async fn of(tracked: &Tracked<'_>, part: Part) -> Result<Self, Problem> {
        let (object, mut machine_pool) = (&tracked.object, Value::Null);
        let name = if part == Part::ManagedPool {
            machine_pool = read_owner(tracked, CoreKind::MachinePool, contract::owner(object, "MachinePool")).await?;
            contract::cluster_through(&machine_pool, object)
        } else {
            contract::owner(object, "Cluster")
        };
        let cluster = read_owner(tracked, CoreKind::Cluster, name).await?;
        Ok(Self { cluster, machine_pool, is_translated: contract::is_translated(object) })
    }

    fn cluster_name(&self) -> &str {
        self.cluster["metadata"]["name"].as_str().unwrap_or_default()
    }

    fn is_going(&self) -> bool {
        Meta::of(&self.cluster).is_deleting()
    }

    /// The Cluster's infrastructure or its control plane, which must be the one of AKS.
    fn partner(&self, part: Part) -> Result<Key, Problem> {
        let field = if part == Part::ManagedCluster { "infrastructureRef" } else { "controlPlaneRef" };
        let reference = &self.cluster["spec"][field];
        let kind = if self.is_translated { part.translated_kind() } else { part.kind() };
        let named = named_in(reference, self.cluster["metadata"]["namespace"].as_str().unwrap_or_default());
        let named = named.filter(|_| Part::of_holder(reference) == Some(part) && reference["kind"] == kind.name);
        named.map(|(namespace, name)| Key { kind, namespace, name }).ok_or_else(|| {
            let message = format!("The spec.{field} of Cluster {} must name an {}", self.cluster_name(), kind.name);
            // A topology sets its references one after the other.
            if reference.is_null() {
                Problem::waiting(Reason::WaitingForOwner, message)
            } else {
                Problem::error(Reason::InvalidSpec, message)
            }
        })
    }
}

pub(super) async fn attend(tracked: &Tracked<'_>, part: Part, history: &mut History) -> End {
    let (journal, mut look_again) = (Journal::new(tracked, part), None);
    let verdict = work(&journal, &mut look_again).await;
    let end = ending::finish(&journal, verdict, history).await;
    no_later_than(end, look_again)
}

fn no_later_than((result, again): End, limit: Option<Duration>) -> End {
    let limit = limit.map(|after| Again { after, priority: Priority::Recheck });
    (result, again.into_iter().chain(limit).min_by_key(|again| again.after))
}

async fn work(journal: &Journal<'_>, look_again: &mut Option<Duration>) -> Result<Verdict, Problem> {
    let (tracked, part) = (journal.tracked, journal.part);
    let (mut embedded, owners) = (Embedded::of(&tracked.object), Owners::of(tracked, part).await);
    borrowing::govern(tracked, &mut embedded, contract::cluster_of(&tracked.object).unwrap_or_default());
    let oversight =
        owners.as_ref().map(|owners| oversight_by(tracked, &Value::Null, &owners.cluster)).map_err(Clone::clone);
    let owners = match tracked.gate(oversight, Read::Cached).await? {
        Gate::Leave(Why::Paused) => return pause(tracked, &embedded).await,
        Gate::Leave(_) => return Ok(Verdict::Idle),
        Gate::Release(_) => {
            objects::edit_all(tracked, &embedded, |_, object| aks::release(object)).await?;
            return teardown::let_go(tracked).await;
        }
        Gate::Wait(problem) | Gate::Delay(problem, _) => return Err(problem),
        Gate::Remove(_) => return teardown::run(tracked, part, &embedded, &owners?).await,
        Gate::Keep(_) => owners?,
    };
    if owners.is_going() {
        return Ok(Verdict::Idle);
    }
    refuse_mistakes("", &embedded.mistakes)?;
    // An AzureManagedCluster holds nothing, and so has no finalizer.
    let holds_nothing = owners.is_translated && part == Part::ManagedCluster;
    // Until the resources exist, a correction of a field must still change the defaults that follow from it.
    let has_defaults = owners.is_translated && contract::is_provisioned(&tracked.object);
    let defaults = if has_defaults { aks::unstored_defaults(part, &tracked.object) } else { Map::new() };
    if !holds_nothing && !journal.claim(&defaults).await? {
        return Ok(Verdict::Idle);
    }
    let progress = match part {
        Part::ManagedControlPlane if owners.is_translated => translated::control_plane(tracked, &owners).await?,
        Part::ManagedPool if owners.is_translated => translated::pool(tracked, &owners).await?,
        Part::ManagedControlPlane => control_plane::run(tracked, embedded, &owners, Around::NOTHING).await?,
        Part::ManagedPool => pool::run(tracked, embedded, &owners, &Value::Null).await?,
        _ => publish_endpoint(tracked, &embedded, &owners).await?,
    };
    *look_again = progress.look_again;
    Ok(reported(progress.report))
}

async fn pause(tracked: &Tracked<'_>, embedded: &Embedded) -> Result<Verdict, Problem> {
    objects::edit_all(tracked, embedded, |_, object| aks::pause(object)).await.map(|_| Verdict::Paused)
}

/// The pass over a cluster's infrastructure. Cluster API takes the endpoint from it, and not from the control plane.
async fn publish_endpoint(tracked: &Tracked<'_>, embedded: &Embedded, owners: &Owners) -> Result<Progress, Problem> {
    let (store, control_plane) = (&tracked.controller.store, owners.partner(Part::ManagedControlPlane)?);
    store.add_link(&tracked.record.key, Link::Edits(control_plane.clone()));
    let mut progress = holding::apply(tracked, embedded).await?;
    let section = if owners.is_translated { "spec" } else { "status" };
    let endpoint = store.get(&control_plane).map(|record| record.object()[section]["controlPlaneEndpoint"].clone());
    progress.report.is_usable = owners.is_translated && endpoint.is_some();
    if let Some(endpoint) = endpoint.filter(|endpoint| endpoint["host"].as_str().is_some_and(|host| !host.is_empty())) {
        progress.report.spec.insert("controlPlaneEndpoint".to_owned(), endpoint);
    } else {
        let message = format!("Waiting for {} to have an endpoint", objects::title(&control_plane));
        progress.add_problem(waiting(Reason::WaitingForControlPlane, message));
        progress.report.is_done = false;
    }
    Ok(progress)
}

fn reported(report: Report) -> Verdict {
    Verdict::Ran(Box::new(Pass { report, resources: Vec::new(), setback: None }))
}

/// A wait that every new cluster goes through.
fn waiting(reason: Reason, message: String) -> Problem {
    Problem { pace: Pace::OnChange, ..Problem::info(reason, message) }
}
