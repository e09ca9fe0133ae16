//! Following a long-running operation from pass to pass.

use std::time::Duration;

use zaffre_arm::{ArmError, Priority, Progress};
use zaffre_catalog::quirks::{self, Phase};
use zaffre_model::{AzureError, Failure, InFlight, Poll, Purpose};
use zaffre_plan::decide::aftermath::{self, Effect};
use zaffre_plan::decide::{LONGEST_OPERATION, advice};

use crate::lanes::lane_of;
use crate::resource::Resource;
use crate::writing::without_secrets_of;
use crate::{Ledger, Setback, Sight};

/// The bounds of a wait that Azure asks for.
const ASKED_WAIT: (Duration, Duration) = (Duration::from_millis(50), Duration::from_mins(10));
/// The bounds of a wait that grows with the operation's age, where Azure asks for none.
const OWN_WAIT: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(30));
/// By this age an operation shows on its resource, so that an end seen there is not that of an earlier one.
const SHOWS_WITHIN: Duration = Duration::from_secs(30);
/// How long an operation that cannot be polled is believed to run while its resource shows no sign of it.
const UNSEEN_AT_MOST: Duration = Duration::from_hours(1);
/// An operation that shows only in its resource's state is then left to the decision, which knows the user's word on states.
const OWN_POLLS_AT_MOST: Duration = Duration::from_mins(10);

enum ShownEnd {
    Failed,
    Over,
}

impl<L: Ledger> Resource<'_, L> {
    /// The wait for our operation, if one is running.
    pub(crate) fn running(&self, retry_after: Option<Duration>) -> Option<Setback> {
        let written = self.memory.outcome.in_flight.as_ref().filter(|written| written.operation.is_some())?;
        let age = self.age_of(written);
        let wait = retry_after
            .map_or((age / 4).clamp(OWN_WAIT.0, OWN_WAIT.1), |asked| asked.clamp(ASKED_WAIT.0, ASKED_WAIT.1));
        let message = match written.purpose {
            Purpose::Create => "Azure is creating the resource",
            Purpose::Update => "Azure is updating the resource",
            Purpose::Delete => "Azure is deleting the resource",
            Purpose::Act => "Azure is running an action that has to come first",
        };
        Some(Setback::progress(self.progress.clone(), message, wait))
    }

    /// Polls our operation, if one is running, and returns once it is out of the way. Gives the reason why its end is not
    /// known, if it is not.
    ///
    /// A failure is reported only if `still_matters`: after an edit it would describe, and could echo, an older spec.
    pub(crate) async fn follow_operation(
        &mut self,
        still_matters: impl FnOnce(&InFlight) -> bool,
    ) -> Result<Option<String>, Setback> {
        let Some(written) = self.memory.outcome.in_flight.clone() else { return Ok(None) };
        let Some(operation) = &written.operation else { return Ok(None) };
        // After a restart nobody holds the lane yet, though Azure is busy.
        if let Some(lane) = lane_of(self.id) {
            self.engine.lanes.enter(&lane, self.job.claimant, self.id);
        }
        let age = self.age_of(&written);
        let is_on_resource = matches!(operation.poll, Poll::Resource | Poll::Removal);
        let lost_because = match self.job.backend.poll(self.session, operation).await {
            Ok(Progress::Running { .. }) if operation.poll == Poll::Resource && age >= OWN_POLLS_AT_MOST => None,
            Ok(Progress::Running { .. }) if age >= LONGEST_OPERATION.unsigned_abs() => {
                Some("its operation has not ended in hours".to_owned())
            }
            Ok(Progress::Running { retry_after }) => return self.running(retry_after).map_or(Ok(None), Err),
            // A setting still shows once its deletion has reset it.
            Ok(Progress::Failed(_)) if operation.poll == Poll::Removal && quirks::is_setting(&self.arm_type) => None,
            Ok(Progress::Failed(error)) => {
                return self.operation_failed(&written, error, still_matters(&written)).await;
            }
            Ok(Progress::Succeeded(live)) => {
                self.sight = live.filter(|_| !self.was_replaced()).map_or(Sight::Unread, Sight::Present);
                None
            }
            Err(error) if may_pass(&error) && age < LONGEST_OPERATION.unsigned_abs() => {
                return Err(self.setback(&error));
            }
            // A `Location` gives an operation's own 500 for ever, and nothing tells it from a poll's.
            Err(error) if is_broken(&error) => match (self.shown_end(&written).await, &error) {
                (None, _) => return Err(self.setback(&error)),
                (Some(ShownEnd::Failed), ArmError::Azure(error)) => {
                    return self.operation_failed(&written, error.clone(), still_matters(&written)).await;
                }
                (Some(_), _) => Some(self.why_lost(&error)),
            },
            // The URL has expired or is not ours to read. The resource's own state has to tell the rest.
            Err(error) => (!is_on_resource).then(|| self.why_lost(&error)),
        };
        aftermath::ended(&mut self.memory, lost_because.clone(), self.engine.now());
        if written.purpose == Purpose::Act { Err(self.after_action()) } else { Ok(lost_because) }
    }

    fn why_lost(&self, error: &ArmError) -> String {
        let reason = self.setback(error).problem.reason;
        match error {
            ArmError::Azure(error) if error.status == Some(403) => {
                format!("this identity may not read its operation ({reason})")
            }
            ArmError::Azure(_) => format!("Azure answers {reason} for its operation"),
            _ => "Azure gives no status for its operation".to_owned(),
        }
    }

    fn age_of(&self, written: &InFlight) -> Duration {
        Duration::try_from(self.engine.now().duration_since(written.since)).unwrap_or_default()
    }

    /// The end of an operation, if its resource shows one.
    async fn shown_end(&self, written: &InFlight) -> Option<ShownEnd> {
        let age = self.age_of(written);
        if age < SHOWS_WITHIN {
            return None;
        }
        let found = self.job.read(self.id, self.api_version, true, Priority::Change).await.ok()?;
        let state = found.as_ref().map(|response| quirks::state(&self.arm_type, &response.body));
        match (written.purpose, state) {
            _ if age >= LONGEST_OPERATION.unsigned_abs() => Some(ShownEnd::Over),
            (Purpose::Create | Purpose::Update, Some(state)) if state.phase == Phase::Failed => Some(ShownEnd::Failed),
            (_, Some(state)) if state.phase.is_at_work() => None,
            // Whether the write has arrived is judged when it is read back, and a DELETE that has not is sent again.
            (Purpose::Create | Purpose::Update, Some(_)) | (Purpose::Delete, _) => Some(ShownEnd::Over),
            _ => (age >= UNSEEN_AT_MOST).then_some(ShownEnd::Over),
        }
    }

    async fn operation_failed(
        &mut self,
        written: &InFlight,
        mut error: AzureError,
        is_reported: bool,
    ) -> Result<Option<String>, Setback> {
        if is_reported
            && !written.carried.is_empty()
            && let Ok(Some(live)) = self.job.read(self.target, self.api_version, true, Priority::Change).await
        {
            error = without_secrets_of(&live.body, error);
        }
        let advice = advice::on_refusal(&self.arm_type, &error, &written.mends, &written.carried);
        let setback = Setback::of_azure(&error, &self.arm_type, self.job.secrets).advising(advice);
        // Private DNS accepts a create that has lost the race, and says so only at the end.
        let effect = if error.has_code("PreconditionFailed") { Effect::None(None) } else { Effect::Over };
        let failure = is_reported.then(|| Failure { purpose: written.purpose, problem: setback.problem.clone() });
        aftermath::failed(&mut self.memory, written.purpose, failure, effect);
        if is_reported { Err(setback) } else { Ok(None) }
    }
}

fn may_pass(error: &ArmError) -> bool {
    match error {
        ArmError::Azure(error) => matches!(error.status, Some(401 | 408 | 429)),
        ArmError::SignIn { .. } | ArmError::Throttled { .. } => true,
        _ => false,
    }
}

fn is_broken(error: &ArmError) -> bool {
    matches!(error, ArmError::NoAnswer { .. } | ArmError::Azure(AzureError { status: Some(500..), .. }))
}
