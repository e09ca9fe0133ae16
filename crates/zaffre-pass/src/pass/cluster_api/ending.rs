//! The end of a pass over an AzureCluster or an AzureMachine: what it shows and stores.

use std::collections::BTreeMap;

use zaffre_capi::contract::{BLOCK_MOVE, Part};
use zaffre_capi::{Condition, Event, Report};
use zaffre_engine::{Nature, Pass, Setback};
use zaffre_model::{Problem, Reason};
use zaffre_object::condition::Ready;
use zaffre_object::if_found;
use zaffre_plan::decide::list_paths;

use super::Verdict;
use super::journal::Journal;
use super::status::{News, label};
use crate::pass::conclusion::{Conclusion, Obstacles, Shown};
use crate::pass::{End, IDLE};
use crate::store::History;

/// Concludes the pass, and stores all that it has found.
pub(super) async fn finish(journal: &Journal<'_>, verdict: Result<Verdict, Problem>, history: &mut History) -> End {
    let tracked = journal.tracked;
    let stored = match verdict {
        Ok(Verdict::Idle) => return IDLE,
        Ok(Verdict::Paused) => {
            let report = Report { annotations: BTreeMap::from([(BLOCK_MOVE.to_owned(), None)]), ..Report::default() };
            store(journal, &report, News { is_paused: true, ..News::default() }).await.map(|()| IDLE)
        }
        Ok(Verdict::Ran(pass)) => after_recipe(journal, *pass, history).await,
        Err(problem) => {
            let (ready, conditions) = (Ready::not(&problem), Vec::from_iter(main_condition(journal.part, &problem)));
            let Conclusion { result, again, .. } = tracked.conclude(&problem.into(), &tracked.situation(), history);
            let news = News { ready: Some(&ready), conditions: &conditions, ..News::default() };
            store(journal, &Report::default(), news).await.map(|()| (result, again))
        }
    };
    stored.unwrap_or_else(|problem| tracked.fail_to_store(problem, &tracked.situation(), history))
}

/// The condition in which CAPZ, beside Ready, shows what stops a pass before it reaches Azure.
fn main_condition(part: Part, problem: &Problem) -> Option<Condition> {
    let kind = match part {
        Part::Cluster => "NetworkInfrastructureReady",
        Part::Pool => zaffre_capi::pool::RUNNING,
        _ => "VMRunning",
    };
    let is_shown = [
        Reason::NamespaceNotAllowedByIdentity,
        Reason::WaitingForClusterInfrastructure,
        Reason::WaitingForBootstrapData,
    ]
    .contains(&problem.reason);
    is_shown.then(|| Condition { kind, problem: Some(problem.clone()) })
}

async fn after_recipe(journal: &Journal<'_>, pass: Pass<Report>, history: &mut History) -> Result<End, Problem> {
    let (tracked, carryover) = (journal.tracked, &journal.tracked.controller.carryover);
    let (of_resources, inherited) = (setbacks_of(&pass), inherited_in(&pass));
    let Pass { mut report, setback: of_pass, .. } = pass;
    report.events.extend(inherited.clone().map(|message| Event { reason: "DifferencesKept", message }));
    carryover.raise(tracked, std::mem::take(&mut report.events));

    let is_unexplained = !report.is_done && of_pass.is_none() && of_resources.is_empty();
    let progress = if tracked.record.face.is_deleting { Reason::Deleting } else { Reason::Reconciling };
    let of_recipe = report.problem.clone().or(is_unexplained.then(|| Problem::info(progress, "Waiting for Azure")));
    let obstacles = Obstacles { of_resources, of_pass, of_recipe: of_recipe.map(Setback::from) };
    if tracked.record.is_ready && obstacles.are_failed_checks() {
        // What the recipe makes of the facts that are missing says nothing against a healthy object.
        report = Report::default();
    }
    let Conclusion { shown, result, again, is_at_rest } = tracked.conclude(&obstacles, &tracked.situation(), history);
    let ready = match &shown {
        Shown::Ready => Some(Ready { message: inherited.unwrap_or_default(), ..Ready::plain() }),
        Shown::Unchecked => Some(Ready::unchecked()),
        Shown::Not(problem) => Some(Ready::not(problem)),
        Shown::AsBefore => None,
    };
    let (conditions, fields) = (&report.conditions, Some(&report.status));
    let is_provisioned = (report.is_done || report.is_usable) && !tracked.record.face.is_deleting;
    store(journal, &report, News { ready: ready.as_ref(), conditions, fields, is_provisioned, ..News::default() })
        .await?;
    if shown == Shown::Ready {
        *history = History::default();
    }
    if is_at_rest {
        carryover.distrust_recent(&tracked.record.key);
    }
    Ok((result, again))
}

/// Tells what differed from the spec at the take-over, and stays so.
fn inherited_in(pass: &Pass<Report>) -> Option<String> {
    let mut places = Vec::new();
    for standing in &pass.resources {
        let inherited = standing.memory.intent.iter().flat_map(|intent| &intent.inherited);
        places.extend(inherited.map(|difference| format!("{}: {}", label(&standing.id), difference.path)));
    }
    places.sort();
    (!places.is_empty())
        .then(|| format!("These differed at the take-over, and stay as Azure has them: {}", list_paths(&places)))
}

/// Each names its resource. While a failed write is tried again, it is that failure that is shown.
fn setbacks_of(pass: &Pass<Report>) -> Vec<Setback> {
    let setbacks = pass.resources.iter().filter_map(|standing| {
        let mut setback = match &standing.result {
            Err(setback) => setback.clone(),
            Ok(zaffre_engine::End::Left(problem)) => problem.clone().into(),
            Ok(zaffre_engine::End::Settled | zaffre_engine::End::Released(_)) => return None,
        };
        if let Some(failure) = standing.memory.outcome.failure.as_ref().filter(|_| setback.nature == Nature::Progress) {
            setback.problem = failure.problem.clone();
        }
        setback.problem.message.insert_str(0, &format!("{}: ", label(&standing.id)));
        Some(setback)
    });
    setbacks.collect()
}

/// The spec goes first, since Cluster API reads the endpoint and the provider id once the status says provisioned.
async fn store(journal: &Journal<'_>, report: &Report, mut news: News<'_>) -> Result<(), Problem> {
    let tracked = journal.tracked;
    let stored = if_found(journal.store_object(report).await)
        .map_err(|error| error.while_trying_to("store the object's spec and annotations"));
    let failure = stored.as_ref().err().map(Ready::not);
    if failure.is_some() || tracked.was_overtaken() {
        // The outcomes are written in any case, since they hold the operations in flight.
        news = News { ready: failure.as_ref(), is_paused: news.is_paused, ..News::default() };
    } else if tracked.latest().trigger != tracked.record.trigger {
        let published = tracked.latest_object();
        news.is_provisioned &= !super::journal::changes_anything(&report.spec, &published["spec"]);
    }
    if_found(journal.store_status(&news).await).map_err(|error| error.while_trying_to("store the status"))?;
    stored.map(drop)
}
