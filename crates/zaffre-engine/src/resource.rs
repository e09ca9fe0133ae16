//! One resource during a pass: the steps that writing and deleting have in common.

use std::time::Duration;

use serde_json::Value;
use zaffre_arm::{ArmError, Bucket, Permit, Priority, Response, Session};
use zaffre_model::{Action, ArmId, Desired, Failure, InFlight, Intent, Memory, Problem, Purpose, Reason};
use zaffre_plan::decide;
use zaffre_plan::decide::aftermath::{self, Effect};

use crate::job::unless_missing;
use crate::lanes::lane_of;
use crate::{Engine, Job, Ledger, Notice, Setback};

/// The lane's holder wakes the next in line; this only bounds the wait should that ever fail.
const LANE_RECHECK: Duration = Duration::from_mins(1);
/// Long enough for an action's effect to show, so that it is not started twice.
const AFTER_ACTION: Duration = Duration::from_secs(1);
const NO_PARENT: [&str; 2] = ["ResourceGroupNotFound", "ParentResourceNotFound"];

/// What a pass saw of a resource.
#[derive(Clone, Debug, PartialEq)]
pub enum Sight {
    /// It was not read.
    Unread,
    /// Azure answered 404.
    Absent,
    /// Its body.
    Present(Value),
}

/// How the work on a resource ended, where nothing more is to be waited for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// Azure is as wanted.
    Settled,
    /// It differs, and is left so.
    Left(Problem),
    /// It should be gone, and is not ours to delete, for this reason.
    Released(String),
}

/// Where a resource stands after a pass.
#[derive(Clone, Debug)]
pub struct Standing {
    /// The resource.
    pub id: ArmId,
    /// To be stored.
    pub memory: Memory,
    /// The last that was seen of it.
    pub sight: Sight,
    /// How the pass ended.
    pub result: Result<End, Setback>,
    /// The waits that a rehearsal has looked past.
    pub passed_over: Vec<Problem>,
    /// It holds its lane, or queues for it.
    pub(crate) needs_lane: bool,
    /// It waits for another object's write in its lane to end, which will wake its claimant.
    pub is_queued: bool,
    /// The recipe wants it absent.
    pub is_removal: bool,
}

pub(crate) struct Resource<'a, L> {
    pub(crate) engine: &'a Engine,
    pub(crate) job: &'a Job<'a, L>,
    pub(crate) session: &'a Session,
    /// The id under which the resource is known and remembered.
    pub(crate) id: &'a ArmId,
    /// The id that requests go to. It is another one only after a replacement.
    pub(crate) target: &'a ArmId,
    /// The resource that this one has replaced, if that is still there.
    pub(crate) predecessor: Option<(&'a ArmId, Value)>,
    pub(crate) has_used_spare_id: bool,
    pub(crate) api_version: &'a str,
    pub(crate) arm_type: String,
    /// The reason shown while the work takes its course.
    pub(crate) progress: Reason,
    pub(crate) memory: Memory,
    pub(crate) sight: Sight,
    /// The last read's answer, if it said that what the resource would lie in does not exist.
    pub(crate) missing_parent: Option<ArmError>,
    /// The pass has left the read to a batch.
    pub(crate) is_batched: bool,
    /// In a rehearsal, the two sides of the last comparison, with what further reads have added.
    pub(crate) compared: Option<(Desired, Option<Value>)>,
    pub(crate) passed_over: Vec<Problem>,
    is_queued: bool,
}

/// The right to send one write: the lane is held, and a token of the request budget is set aside where one is needed.
pub(crate) struct Turn(pub Option<Permit>);

impl<'a, L: Ledger> Resource<'a, L> {
    pub(crate) fn new(
        engine: &'a Engine,
        job: &'a Job<'a, L>,
        id: &'a ArmId,
        api_version: &'a str,
        progress: Reason,
    ) -> Self {
        let (memory, arm_type) = (job.ledger.recall(id), id.arm_type());
        let session = job.session_for(&id.url_path());
        Self {
            engine,
            job,
            session,
            id,
            target: id,
            predecessor: None,
            has_used_spare_id: false,
            api_version,
            arm_type,
            progress,
            memory,
            sight: Sight::Unread,
            missing_parent: None,
            is_batched: false,
            compared: None,
            passed_over: Vec::new(),
            is_queued: false,
        }
    }

    pub(crate) fn finish(self, result: Result<End, Setback>) -> Standing {
        if !self.is_batched {
            self.engine.batches.forget(self.id);
        }
        let is_running = self.memory.outcome.in_flight.as_ref().is_some_and(|written| written.operation.is_some());
        let needs_lane = self.is_queued || is_running && result.is_err();
        Standing {
            id: self.id.clone(),
            memory: self.memory,
            sight: self.sight,
            result,
            passed_over: self.passed_over,
            needs_lane,
            is_queued: self.is_queued,
            is_removal: self.progress == Reason::Deleting,
        }
    }

    pub(crate) fn setback(&self, error: &ArmError) -> Setback {
        Setback::of_request(error, &self.arm_type, self.progress.clone(), self.job.secrets)
    }

    /// Reads the resource, and returns its ETag.
    pub(crate) async fn look(&mut self, has_get: bool, priority: Priority) -> Result<Option<String>, ArmError> {
        let answer = self.job.fetch(self.target, self.api_version, has_get, priority).await;
        let is_about_parent = |error: &&ArmError| {
            matches!(error, ArmError::Azure(error) if NO_PARENT.iter().any(|code| error.has_code(code)))
                && !self.id.is_of_type("Microsoft.Resources/resourceGroups")
        };
        self.missing_parent = answer.as_ref().err().filter(is_about_parent).cloned();
        let found = unless_missing(answer)?;
        let (sight, etag) =
            found.map_or((Sight::Absent, None), |response| (Sight::Present(response.body), response.etag));
        self.sight = sight;
        Ok(etag)
    }

    pub(crate) fn live(&self) -> Option<&Value> {
        match &self.sight {
            Sight::Present(live) => Some(live),
            Sight::Unread | Sight::Absent => None,
        }
    }

    /// Whether the last read showed this ETag, in its `header` or in its body, which is all that a list gives.
    pub(crate) fn shows_etag(&self, expected: &str, header: Option<&str>) -> bool {
        header == Some(expected) || self.live().is_some_and(|live| live["etag"] == expected)
    }

    /// The recipe decided on a state that is no more, and has to look again.
    pub(crate) fn changed_meanwhile(&self) -> Setback {
        Setback::progress(self.progress.clone(), "The resource was changed meanwhile", Duration::from_secs(1))
    }

    /// Takes the lane and a token, so that nothing is waited for between the read and the write.
    pub(crate) async fn take_turn(&mut self, bucket: Bucket) -> Result<Turn, Setback> {
        if let Some(lane) = lane_of(self.id).filter(|_| !self.is_rehearsal())
            && !self.engine.lanes.enter(&lane, self.job.claimant, self.id)
        {
            self.is_queued = true;
            let message =
                format!("Waiting for another write under {} to end, since Azure takes one at a time", lane.name());
            return Err(Setback::progress(self.progress.clone(), message, LANE_RECHECK));
        }
        self.job.backend.reserve(self.session, bucket).await.map(Turn).map_err(|error| self.setback(&error))
    }

    pub(crate) async fn announce(&self, notice: &Notice<'_>) -> Result<(), Problem> {
        self.job.ledger.before_write(notice, &self.memory).await
    }

    /// Remembers a write that Azure did not accept. `earlier` is the intent from before it.
    pub(crate) fn refused(
        &mut self,
        purpose: Purpose,
        error: &ArmError,
        earlier: Option<Intent>,
        advice: Option<String>,
    ) -> Setback {
        let setback = self.setback(error).advising(advice);
        let is_retry = decide::is_create_unanswered(earlier.as_ref(), &self.memory.outcome, self.engine.now());
        let effect = match error {
            ArmError::NoAnswer { may_have_arrived: true, .. } => Effect::Unknown,
            ArmError::Service { has_effect: true, .. } => Effect::Over,
            ArmError::Azure(error) => match error.status {
                Some(408 | 502 | 504) => Effect::Unknown,
                // The earlier create may be running unseen, and may even be the cause.
                Some(409 | 500..) if is_retry => Effect::Unknown,
                Some(400..500) => Effect::None(earlier),
                _ => Effect::Over,
            },
            _ => Effect::None(earlier),
        };
        let failure = match error {
            _ if error.is_wait() => self.memory.outcome.failure.clone(),
            _ => Some(Failure { purpose, problem: setback.problem.clone() }),
        };
        aftermath::failed(&mut self.memory, purpose, failure, effect);
        setback
    }

    /// Remembers a DELETE or a POST that Azure accepted, and returns the wait for it if it is still running.
    pub(crate) fn started(&mut self, purpose: Purpose, response: Response) -> Option<Setback> {
        let since = self.engine.now();
        self.memory.outcome.in_flight =
            response.operation.map(|operation| InFlight::new(purpose, Some(operation), since));
        self.running(response.retry_after)
    }

    /// Starts an action that must end before the write. The pass then ends, since the recipe's facts are out of date.
    pub(crate) async fn act(&mut self, action: &Action, permit: Option<Permit>) -> Result<(), Setback> {
        let summary = format!("run the action {}", action.path.rsplit('/').next().unwrap_or_default());
        self.announce(&Notice { action: Some(action), ..Notice::new(self.id, Purpose::Act, summary) }).await?;
        match self.job.send_write(self.job.action_request(action), &[], permit).await {
            Ok(_) if self.is_rehearsal() => Ok(()),
            Ok(response) => Err(self.started(Purpose::Act, response).unwrap_or_else(|| self.after_action())),
            Err(error) => Err(self.refused(Purpose::Act, &error, None, None)),
        }
    }

    pub(crate) fn after_action(&self) -> Setback {
        Setback::progress(self.progress.clone(), "An action that had to come first has ended", AFTER_ACTION)
    }
}
