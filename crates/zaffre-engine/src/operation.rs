//! Following a long-running operation from pass to pass.

use std::time::Duration;

use zaffre_arm::{ArmError, Priority, Progress};
use zaffre_catalog::quirks;
use zaffre_model::{AzureError, Failure, InFlight, Poll, Purpose};
use zaffre_plan::decide::aftermath::{self, Effect};

use crate::lanes::lane_of;
use crate::resource::Resource;
use crate::{Ledger, Setback, Sight};

/// The bounds of a wait that Azure asks for.
const ASKED_WAIT: (Duration, Duration) = (Duration::from_millis(50), Duration::from_mins(10));
/// The bounds of a wait that grows with the operation's age, where Azure asks for none.
const OWN_WAIT: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(30));
/// By this age an operation shows on its resource, so that an end seen there is not that of an earlier one.
const SHOWS_WITHIN: Duration = Duration::from_secs(30);
/// How long an operation that cannot be polled is believed to run while its resource shows no sign of it.
const UNSEEN_AT_MOST: Duration = Duration::from_hours(1);
/// A word such as `Running` means work for some types and rest for others. One that lasts so long is left to the catalog.
const DOUBTFUL_STATE_AT_MOST: Duration = Duration::from_mins(10);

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

    /// Polls our operation, if one is running, and returns once it is out of the way.
    ///
    /// A failure is reported only if `still_matters`: after an edit it would describe, and could echo, an older spec.
    pub(crate) async fn follow_operation(
        &mut self,
        still_matters: impl FnOnce(&InFlight) -> bool,
    ) -> Result<(), Setback> {
        let Some(written) = self.memory.outcome.in_flight.clone() else { return Ok(()) };
        let Some(operation) = &written.operation else { return Ok(()) };
        // After a restart nobody holds the lane yet, though Azure is busy.
        if let Some(lane) = lane_of(self.id) {
            self.engine.lanes.enter(&lane, self.job.claimant, self.id);
        }
        match self.session.poll(operation, Priority::Change).await {
            Ok(Progress::Running { .. })
                if operation.poll == Poll::Resource && self.age_of(&written) >= DOUBTFUL_STATE_AT_MOST => {}
            Ok(Progress::Running { retry_after }) => return self.running(retry_after).map_or(Ok(()), Err),
            Ok(Progress::Failed(error)) => return self.operation_failed(&written, &error, still_matters(&written)),
            Ok(Progress::Succeeded(live)) => self.sight = live.map_or(Sight::Unread, Sight::Present),
            // A `Location` gives an operation's own 500 for ever, and nothing tells it from a poll's.
            Err(ArmError::Azure(error)) if error.status >= Some(500) => match self.shown_end(&written).await {
                None => return Err(self.setback(&ArmError::Azure(error))),
                Some(ShownEnd::Failed) => return self.operation_failed(&written, &error, still_matters(&written)),
                Some(ShownEnd::Over) => {}
            },
            Err(error) if may_pass(&error) => return Err(self.setback(&error)),
            // The URL has expired or is not ours to read. The resource's own state tells the rest.
            Err(error) => {
                tracing::debug!(id = %self.id, error = %self.setback(&error).problem, "giving up on an operation's URL");
            }
        }
        aftermath::ended(&mut self.memory, self.engine.now());
        if written.purpose == Purpose::Act { Err(self.after_action()) } else { Ok(()) }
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
        match (written.purpose, found.as_ref().map(|response| &response.body)) {
            (Purpose::Create | Purpose::Update, Some(live)) if quirks::has_failed(live) => Some(ShownEnd::Failed),
            (_, Some(live)) if quirks::busy_state(&self.arm_type, live).is_some() => None,
            (Purpose::Create, Some(live)) if live["properties"]["provisioningState"] == "Succeeded" => {
                Some(ShownEnd::Over)
            }
            (Purpose::Delete, None) => Some(ShownEnd::Over),
            _ => (age >= UNSEEN_AT_MOST).then_some(ShownEnd::Over),
        }
    }

    fn operation_failed(&mut self, written: &InFlight, error: &AzureError, is_reported: bool) -> Result<(), Setback> {
        let setback = Setback::of_azure(error, &self.arm_type, self.job.secrets);
        // Private DNS accepts a create that has lost the race, and says so only at the end.
        let effect = if error.has_code("PreconditionFailed") { Effect::None(None) } else { Effect::Over };
        let failure = is_reported.then(|| Failure { purpose: written.purpose, problem: setback.problem.clone() });
        aftermath::failed(&mut self.memory, written.purpose, failure, effect);
        if is_reported { Err(setback) } else { Ok(()) }
    }
}

fn may_pass(error: &ArmError) -> bool {
    match error {
        ArmError::Azure(error) => matches!(error.status, Some(401 | 408 | 429)),
        ArmError::NoAnswer { .. } | ArmError::SignIn { .. } | ArmError::Throttled { .. } => true,
        _ => false,
    }
}
