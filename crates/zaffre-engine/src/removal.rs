//! Deleting one resource.

use std::time::Duration;

use zaffre_arm::{ArmError, Bucket, Method, Permit, Priority};
use zaffre_catalog::quirks;
use zaffre_model::names::setting::RECONCILE_POLICY;
use zaffre_model::{
    Answer, AzureError, InFlight, Pace, Policy, Problem, Purpose, Query, QueryKind, Reason, Removal, Severity,
};
use zaffre_plan::decide::{self, Absence, aftermath};

use crate::job::unless_missing;
use crate::lanes::lane_of;
use crate::precondition::Precondition;
use crate::resource::{Resource, Turn};
use crate::{End, Ledger, Notice, Permission, Setback, Sight};

/// Each DELETE that asks whether an unseen create has ended costs a token.
const BETWEEN_PROBES: Duration = Duration::from_secs(15);
const LOCKS_API_VERSION: &str = "2020-05-01";

impl<'a, L: Ledger> Resource<'a, L> {
    /// Deletes the resource under each id that it may have.
    pub(crate) async fn remove(&mut self, removal: &'a Removal) -> Result<End, Setback> {
        if self.job.rules.policy != Policy::Manage {
            return Ok(End::Released("the reconcile policy keeps it".to_owned()));
        }
        let Some(spare) = removal.spare_id.as_ref().filter(|_| self.may_use_spare_id()) else {
            return self.remove_target(removal).await;
        };
        let found = self.job.read(spare, self.api_version, true, Priority::Change).await;
        if self.was_replaced() || matches!(found, Ok(Some(_))) {
            let origin = self.memory.origin;
            self.target = spare;
            let end = self.remove_target(removal).await?;
            if end != End::Settled {
                return Ok(end);
            }
            // The object has the same right to the resource under its own id.
            (self.target, self.memory.origin) = (self.id, origin);
        }
        self.remove_target(removal).await
    }

    /// Sends at most one DELETE.
    async fn remove_target(&mut self, removal: &Removal) -> Result<End, Setback> {
        let rules = self.job.rules;
        let is_deletion = |written: &InFlight| written.purpose == Purpose::Delete;
        let was_deleting = self.memory.outcome.in_flight.as_ref().is_some_and(is_deletion) && !self.is_rehearsal();
        let lost_because =
            self.follow_operation(|written| matches!(written.purpose, Purpose::Delete | Purpose::Act)).await?;
        if was_deleting && self.may_always_exist() {
            let Some(cause) = lost_because else { return Ok(self.gone()) };
            if self.look(removal.has_get, Priority::Change).await.is_ok() && self.live().is_some() {
                return Err(reset_unknown(&cause).into());
            }
        }
        // One that is gone would else take the lane on every pass, and keep its siblings in the recipe out of it.
        let may_block_siblings = lane_of(self.id).is_some() && self.memory.outcome.confirmed.is_none();
        let takes_turn_first = !was_deleting && rules.hold.is_none() && !may_block_siblings;
        let turn = if takes_turn_first { Some(self.take_turn(Bucket::Delete).await?) } else { None };

        let mut etag = match self.look(removal.has_get, Priority::Change).await {
            Err(error) if self.was_never_ours(&error) => return Ok(End::Released("it was never created".to_owned())),
            result => result.map_err(|error| self.setback(&error))?,
        };
        let absence = decide::weigh_absence(removal, &self.memory, self.engine.now());
        if self.live().is_none() && absence == Absence::Doubtful && !was_deleting {
            // The guard goes by the resource's tags, so it is worth one more read to see them.
            etag = self.look(removal.has_get, Priority::Change).await.map_err(|error| self.setback(&error))?;
        }
        match absence {
            _ if self.live().is_some() => {}
            Absence::Early(problem) => return Err(problem.into()),
            Absence::Doubtful if !was_deleting && self.missing_parent.is_none() => {}
            Absence::Doubtful | Absence::Certain => return Ok(self.gone()),
        }
        match self.job.ledger.may_remove(removal, self.live(), &self.memory).await {
            Ok(Permission::Granted) => {}
            Ok(Permission::Denied(_)) if self.live().is_none() => return Ok(self.gone()),
            Ok(Permission::Denied(why)) => return Ok(End::Released(why)),
            Err(wait) => {
                if wait.problem.reason.holds_a_deletion() {
                    self.memory.outcome.held_since.get_or_insert(self.engine.now());
                }
                return Err(wait);
            }
        }
        let live = if let Sight::Present(live) = &self.sight { Some(live) } else { None };
        match decide::hindrance(removal, live, &mut self.memory.outcome, rules, self.engine.now()) {
            Some(busy) if busy.severity == Severity::Info => self.wait_unless_rehearsing(Err(busy))?,
            other => other.map_or(Ok(()), Err)?,
        }
        let Turn(permit) = match turn {
            Some(turn) => turn,
            // Azure may show a resource for a moment after its deletion has ended.
            None if was_deleting => {
                return Err(Problem::info(self.progress.clone(), "Azure still shows the resource").into());
            }
            None => self.take_turn(Bucket::Delete).await?,
        };
        let expected = removal.if_match.as_deref().filter(|expected| *expected != "*" && self.live().is_some());
        if expected.is_some_and(|expected| !self.shows_etag(expected, etag.as_deref())) {
            return Err(self.changed_meanwhile());
        }
        let idle = self.read_parent().await?.ensure_idle(self);
        self.wait_unless_rehearsing(idle)?;
        if let Some(action) = &removal.first {
            self.act(action, None).await?;
        }
        self.delete(removal, permit).await
    }

    /// Whoever may not create a resource, or gave it a name that Azure rejects, often cannot read it either.
    fn was_never_ours(&self, error: &ArmError) -> bool {
        let outcome = &self.memory.outcome;
        let was_refused = outcome.failure.as_ref().is_some_and(|failure| failure.purpose == Purpose::Create);
        let is_refused = matches!(error, ArmError::Azure(error) if matches!(error.status, Some(400 | 403 | 404)));
        self.memory.intent.is_none() && was_refused && is_refused
    }

    /// Whether a read may show the resource after its deletion has succeeded, which has then only reset it.
    fn may_always_exist(&self) -> bool {
        let is_only_child = self.arm_type.matches('/').count() > 1
            && ["default", "current"].iter().any(|name| name.eq_ignore_ascii_case(self.id.name()));
        quirks::is_setting(&self.arm_type) || is_only_child && !quirks::shares_parent_lane(&self.arm_type)
    }

    fn gone(&mut self) -> End {
        aftermath::deleted(&mut self.memory);
        self.sight = Sight::Absent;
        End::Settled
    }

    async fn delete(&mut self, removal: &Removal, permit: Option<Permit>) -> Result<End, Setback> {
        let notice = Notice::new(self.id, Purpose::Delete, "delete the resource".to_owned());
        self.announce(&Notice { target: self.target, live: self.live(), ..notice }).await?;
        let mut request = self.job.write_request(Method::DELETE, self.target.url_path(), self.api_version);
        request.query.clone_from(&removal.query);
        let precondition =
            removal.if_match.clone().map(|etag| Precondition { header: "If-Match", etag, decides_a_race: true });
        self.insist_on(precondition.as_ref(), &mut request);
        // Where a 403 stands for absence, two more of them do not prove that the identity has not lost its rights.
        let may_be_hidden =
            |error: &AzureError| error.status == Some(403) && quirks::is_forbidden_when_absent(&self.arm_type);
        match unless_missing(self.job.send_write(request, &[], permit).await) {
            Ok(response) => {
                let outcome = &mut self.memory.outcome;
                (outcome.failure, outcome.confirmed, outcome.busy_since) = (None, None, None);
                if let Some(running) = response.and_then(|response| self.started(Purpose::Delete, response)) {
                    return Err(running);
                }
                Ok(self.gone())
            }
            // Some providers take the deletion of what they do not have for a mistake. Two reads have said the same.
            Err(ArmError::Azure(error))
                if self.live().is_none() && matches!(error.status, Some(400 | 403 | 405)) && !may_be_hidden(&error) =>
            {
                Ok(self.gone())
            }
            Err(ArmError::Azure(error))
                if self.live().is_none() && error.status == Some(409) && !error.has_code("ScopeLocked") =>
            {
                let message = "Azure does not show the resource yet, and is at work on it; waiting to delete it";
                Err(Setback::progress(Reason::Deleting, message, BETWEEN_PROBES))
            }
            Err(mut error) => {
                if let ArmError::Azure(error) = &mut error
                    && error.has_code("ScopeLocked")
                {
                    error.message.insert_str(0, &self.name_locks().await);
                }
                self.count_refusal(precondition, &error);
                Err(self.refused(Purpose::Delete, &error, None, None))
            }
        }
    }

    /// Azure's refusal names the locked scope and not the lock, which is what one needs to remove it.
    async fn name_locks(&self) -> String {
        let path = format!("{}/providers/Microsoft.Authorization/locks", self.id.url_path());
        let Ok(Answer::Found(locks)) = self.job.answer(&Query::new(QueryKind::List, path, LOCKS_API_VERSION)).await
        else {
            return String::new();
        };
        let ids = locks.as_array().into_iter().flatten().filter_map(|lock| lock["id"].as_str().map(str::to_owned));
        match ids.collect::<Vec<_>>().as_slice() {
            [] => String::new(),
            ids => format!("Locked by {}. ", decide::list_paths(ids)),
        }
    }
}

fn reset_unknown(cause: &str) -> Problem {
    let message = format!(
        "zaffre cannot tell whether the setting was reset, since {cause}. The DELETE is sent again; to let this object \
         go as it is, annotate it with {RECONCILE_POLICY}=detach-on-delete"
    );
    Problem::warning(Reason::OutcomeUnknown, message, Pace::Slow)
}
