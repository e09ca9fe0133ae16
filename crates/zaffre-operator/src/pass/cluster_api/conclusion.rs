//! The end of a pass over an AzureCluster or an AzureMachine: what it stores, and when the next is due.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use zaffre_object::condition::Ready;

use zaffre_arm::Priority;
use zaffre_capi::contract::{BLOCK_MOVE, Part};
use zaffre_capi::{Condition, Event, Report};
use zaffre_engine::{End, Nature, Pass, Setback};
use zaffre_model::{Problem, Reason, Severity};
use zaffre_plan::decide::list_paths;

use super::Verdict;
use super::journal::Journal;
use super::status::{News, label};
use crate::api::if_found;
use crate::metrics::PassResult;
use crate::pass::{Ending, result_of, schedule, show};
use crate::queue::Again;
use crate::store::History;

pub(super) async fn conclude(
    journal: &Journal<'_>,
    verdict: Result<Verdict, Problem>,
    history: &mut History,
) -> Ending {
    let tracked = journal.tracked;
    let stored = match verdict {
        Ok(Verdict::Idle) => return (PassResult::Success, None),
        Ok(Verdict::Paused) => {
            let report = Report { annotations: BTreeMap::from([(BLOCK_MOVE.to_owned(), None)]), ..Report::default() };
            let stored = store(journal, &report, News { is_paused: true, ..News::default() }).await;
            stored.map(|()| (PassResult::Success, None))
        }
        Ok(Verdict::Ran(pass)) => after_recipe(journal, *pass, history).await,
        Err(problem) => {
            let (ready, conditions) = (Ready::not(&problem), Vec::from_iter(main_condition(journal.part, &problem)));
            let news = News { ready: Some(&ready), conditions: &conditions, ..News::default() };
            let stored = store(journal, &Report::default(), news).await;
            let setback = problem.into();
            stored.map(|()| (result_of(&setback), schedule::retry(&setback, tracked, false, history)))
        }
    };
    stored.unwrap_or_else(|problem| {
        tracing::warn!(object = %tracked.record.key, "{problem}");
        (PassResult::Error, schedule::retry(&problem.into(), tracked, false, history))
    })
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

async fn after_recipe(journal: &Journal<'_>, pass: Pass<Report>, history: &mut History) -> Result<Ending, Problem> {
    let (tracked, carryover) = (journal.tracked, &journal.tracked.shared.carryover);
    let of_resources = setbacks_of(&pass);
    let inherited = inherited_in(&pass);
    let Pass { mut report, setback: of_query, .. } = pass;
    report.events.extend(inherited.clone().map(|message| Event { reason: "DifferencesKept", message }));
    carryover.raise(tracked, std::mem::take(&mut report.events));

    let failed: Vec<_> = of_query.iter().chain(&of_resources).collect();
    let is_unchecked = |setback: &&Setback| matches!(setback.nature, Nature::Unchecked { .. });
    let could_not_check = tracked.record.is_ready && !failed.is_empty() && failed.iter().all(is_unchecked);
    if could_not_check {
        // What the recipe makes of the facts that are missing says nothing against a healthy object.
        report = Report::default();
    }
    let of_recipe = report.problem.clone().map(Setback::from);
    let unexplained = (!report.is_done).then(|| {
        let progress = if tracked.record.face.is_deleting { Reason::Deleting } else { Reason::Reconciling };
        Setback::from(Problem::info(progress, "Waiting for Azure"))
    });
    let worst = of_recipe.iter().chain(failed).chain(&unexplained).min_by_key(|setback| Reverse(gravity(setback)));

    let ready = match worst {
        None => Some(Ready { message: inherited.unwrap_or_default(), ..Ready::plain() }),
        Some(setback) if could_not_check => show(setback, tracked, history, Ready::not),
        Some(setback) => Some(Ready::not(&setback.problem)),
    };
    let (conditions, fields) = (&report.conditions, Some(&report.status));
    let is_provisioned = (report.is_done || report.is_usable) && !tracked.record.face.is_deleting;
    store(journal, &report, News { ready: ready.as_ref(), conditions, fields, is_provisioned, ..News::default() })
        .await?;

    let Some(worst) = worst else {
        *history = History::default();
        carryover.distrust_recent(&tracked.record.key);
        return Ok((PassResult::Success, schedule::recheck(tracked)));
    };
    let priority = if could_not_check { tracked.priority } else { Priority::Change };
    let due =
        of_resources.iter().filter_map(|setback| setback.retry_after).min().map(|after| Again { after, priority });
    let again = if let Some(due) = due {
        // Resources keep their own pace, and their polls must not slow down the retries of a later failure.
        let is_polling = of_resources.iter().any(|setback| setback.nature == Nature::Progress);
        let own = of_query.as_ref().or(of_recipe.as_ref().filter(|own| own.nature == Nature::Failure || !is_polling));
        let own = own.and_then(|setback| schedule::retry(setback, tracked, false, history));
        own.into_iter().chain([due]).min_by_key(|again| again.after)
    } else {
        // With nothing under way, the next pass is a check, and must look at everything.
        carryover.distrust_recent(&tracked.record.key);
        schedule::retry(of_query.as_ref().unwrap_or(worst), tracked, false, history)
    };
    Ok((result_of(worst), again))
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
            Ok(End::Left(problem)) => problem.clone().into(),
            Ok(End::Settled | End::Released(_)) => return None,
        };
        if let Some(failure) = standing.memory.outcome.failure.as_ref().filter(|_| setback.nature == Nature::Progress) {
            setback.problem = failure.problem.clone();
        }
        setback.problem.message.insert_str(0, &format!("{}: ", label(&standing.id)));
        Some(setback)
    });
    setbacks.collect()
}

pub(super) fn gravity(setback: &Setback) -> u8 {
    match setback.problem.severity {
        Severity::Info => 0,
        Severity::Warning => 1,
        Severity::Error => 2,
    }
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
