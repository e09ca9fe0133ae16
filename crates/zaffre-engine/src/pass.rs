//! One pass over a recipe.

use std::sync::Arc;

use futures::future::{join, join_all};
use jiff::Timestamp;
use serde_json::json;
use zaffre_model::{Action, ArmId, Desired, Expectation, Facts, Query, Reason, Recipe, Removal, Round, Rounds, Wants};
use zaffre_plan::decide;

use crate::batch::Batches;
use crate::lanes::Lanes;
use crate::recent::Wish;
use crate::registration::Registrations;
use crate::resource::Resource;
use crate::shared_answers::SharedAnswers;
use crate::{End, Job, Ledger, Reader, Setback, Sight, Standing};

/// Runs recipes. All passes of a process share one, since it holds the lanes.
pub struct Engine {
    pub(crate) lanes: Lanes,
    pub(crate) batches: Batches,
    pub(crate) registrations: Registrations,
    answers: SharedAnswers,
    clock: Arc<dyn Fn() -> Timestamp + Send + Sync>,
}

/// What a pass did and found.
#[derive(Debug)]
pub struct Pass<Report> {
    /// The recipe's last report.
    pub report: Report,
    /// Each resource that the recipe wanted present or absent.
    pub resources: Vec<Standing>,
    /// The first query or action that failed.
    pub setback: Option<Setback>,
}

impl Default for Engine {
    fn default() -> Self {
        Self::with_clock(Timestamp::now)
    }
}

impl Engine {
    /// An engine that takes the time from `clock`.
    pub fn with_clock(clock: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        let (lanes, batches, registrations, answers) = Default::default();
        Self { lanes, batches, registrations, answers, clock: Arc::new(clock) }
    }

    /// The present, by the engine's clock.
    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    /// Gives up the lanes of a claimant that will run no pass for now.
    pub fn leave_lanes(&self, claimant: &str) {
        self.lanes.leave(claimant, |_| false);
    }

    /// A number that the resources share which one read can answer for, and which should so be due together.
    pub fn batch_of(&self, id: &ArmId, reader: Reader<'_>) -> Option<u64> {
        self.batches.number(id, reader)
    }

    /// Fulfils the recipe's wants side by side, and asks again until nothing is new.
    ///
    /// What fails holds up only what the recipe makes depend on it.
    pub async fn run<R: Recipe + ?Sized, L: Ledger>(&self, recipe: &R, job: &Job<'_, L>) -> Pass<R::Report> {
        let mut facts = Facts::default();
        let mut resources: Vec<Standing> = Vec::new();
        let (mut rounds, mut setback) = (Rounds::default(), None);
        let report = loop {
            let Wants { queries, present, absent, actions, .. } = match rounds.next(recipe, &facts) {
                Round::New(wants) => wants,
                Round::Last(report) => break report,
            };
            let kept = join_all(present.iter().map(|desired| self.keep(desired, job)));
            let removed = join_all(absent.iter().map(|removal| self.remove(removal, job)));
            let rest =
                async { self.ask(&queries, job, &mut facts).await.or(start(&actions, job, &mut facts).await.err()) };
            let ((kept, removed), failure) = join(join(kept, removed), rest).await;
            setback = setback.or(failure);
            for standing in &kept {
                if let (Ok(End::Settled | End::Left(_)), Sight::Present(live)) = (&standing.result, &standing.sight) {
                    facts.settled.insert(standing.id.clone(), live.clone());
                }
            }
            facts
                .dealt_with
                .extend(removed.iter().filter(|standing| standing.result.is_ok()).map(|standing| standing.id.clone()));
            for standing in kept.iter().chain(&removed) {
                let id = standing.id.clone();
                match &standing.result {
                    Ok(End::Settled) => {}
                    Ok(End::Released(_)) => drop(facts.released.insert(id)),
                    Ok(End::Left(problem)) | Err(Setback { problem, .. }) => {
                        facts.problems.insert(id, problem.clone());
                    }
                }
            }
            resources.extend(kept.into_iter().chain(removed));
        };
        let needs_lane = |id: &ArmId| resources.iter().any(|standing| standing.needs_lane && standing.id == *id);
        self.lanes.leave(&job.claimant.name, needs_lane);
        Pass { report, resources, setback }
    }

    async fn keep<L: Ledger>(&self, desired: &Desired, job: &Job<'_, L>) -> Standing {
        let work = async {
            let mut resource = Resource::new(self, job, &desired.id, &desired.api_version, Reason::Reconciling);
            let result = resource.converge(desired).await;
            let result = resource.register_if_asked(result).await;
            resource.finish(result)
        };
        let Some(recent) = job.recent else { return work.await };
        let wish = match &desired.expects {
            None => Wish::new(&desired.body),
            Some(Expectation::ETag(etag)) => Wish::new(&json!([desired.body, etag])),
            Some(Expectation::Absent) => Wish::new(&json!([desired.body])).seen_unmet(),
        };
        recent.replay_or(&desired.id, wish, job, work).await
    }

    async fn remove<L: Ledger>(&self, removal: &Removal, job: &Job<'_, L>) -> Standing {
        let work = async {
            let mut resource = Resource::new(self, job, &removal.id, &removal.api_version, Reason::Deleting);
            let result = resource.remove(removal).await;
            resource.finish(result)
        };
        let Some(recent) = job.recent else { return work.await };
        let wish = Wish::new(&json!(removal.if_match));
        let wish = if removal.if_match.is_some() || removal.is_known_as_ours { wish.seen_unmet() } else { wish };
        recent.replay_or(&removal.id, wish, job, work).await
    }

    /// Notes each answer, and returns the first failure.
    pub(crate) async fn ask<L>(&self, queries: &[Query], job: &Job<'_, L>, facts: &mut Facts) -> Option<Setback> {
        let answers = join_all(queries.iter().map(|query| self.answers.share(query, job))).await;
        let mut failure = None;
        for (query, answer) in queries.iter().zip(answers) {
            match answer {
                Ok(answer) => drop(facts.answers.insert(query.clone(), answer)),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        failure.map(|error| Setback::of_request(&error, "", Reason::Reconciling, job.secrets).while_checking(&error))
    }
}

async fn start<L: Ledger>(actions: &[Action], job: &Job<'_, L>, facts: &mut Facts) -> Result<(), Setback> {
    for action in actions.iter().filter(|action| action.is_allowed_by(job.rules)) {
        let request = job.action_request(action);
        if let Some(hold) = &job.rules.hold {
            return Err(decide::held(hold, &format!("{} {}", request.method, action.path)).into());
        }
        job.ledger.before_action(action);
        let sent = job.send_write(request, &[], None).await;
        sent.map_err(|error| Setback::of_request(&error, "", Reason::Reconciling, job.secrets))?;
        facts.started.push(action.clone());
    }
    Ok(())
}
