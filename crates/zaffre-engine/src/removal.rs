//! Deleting one resource.

use std::time::Duration;

use zaffre_arm::{ArmError, Bucket, Method, Permit, Priority};
use zaffre_model::{Answer, Policy, Problem, Purpose, Query, QueryKind, Reason, Removal};
use zaffre_plan::decide::{self, Absence, aftermath};

use crate::job::unless_missing;
use crate::lanes::lane_of;
use crate::resource::Resource;
use crate::{End, Ledger, Permission, Setback, Sight};

/// Each DELETE that asks whether an unseen create has ended costs a token.
const BETWEEN_PROBES: Duration = Duration::from_secs(15);
const LOCKS_API_VERSION: &str = "2020-05-01";

impl<L: Ledger> Resource<'_, L> {
    /// Sends at most one DELETE.
    pub(crate) async fn remove(&mut self, removal: &Removal) -> Result<End, Setback> {
        let rules = self.job.rules;
        if rules.policy != Policy::Manage {
            return Ok(End::Released("the reconcile policy keeps it".to_owned()));
        }
        let was_deleting =
            self.memory.outcome.in_flight.as_ref().is_some_and(|written| written.purpose == Purpose::Delete);
        self.follow_operation(|written| matches!(written.purpose, Purpose::Delete | Purpose::Act)).await?;
        // One that is gone would else take the lane on every pass, and keep its siblings in the recipe out of it.
        let may_block_siblings = lane_of(self.id).is_some() && self.memory.outcome.confirmed.is_none();
        let takes_turn_first = !was_deleting && rules.hold.is_none() && !may_block_siblings;
        let permit = if takes_turn_first { Some(self.take_turn(Bucket::Delete).await?) } else { None };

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
        decide::hindrance(removal, self.live(), rules).map_or(Ok(()), Err)?;
        let permit = match permit {
            Some(permit) => permit,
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
        self.read_parent().await?.ensure_idle(self.progress.clone())?;
        if let Some(action) = &removal.first {
            return Err(self.act(action, None).await);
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

    fn gone(&mut self) -> End {
        aftermath::deleted(&mut self.memory);
        self.sight = Sight::Absent;
        End::Settled
    }

    async fn delete(&mut self, removal: &Removal, permit: Permit) -> Result<End, Setback> {
        self.announce(Purpose::Delete, "delete the resource".to_owned(), None).await?;
        let mut request = self.job.write_request(Method::DELETE, self.id.url_path(), self.api_version);
        request.query.clone_from(&removal.query);
        request.headers.extend(removal.if_match.clone().map(|etag| ("If-Match".to_owned(), etag)));
        match unless_missing(self.session.send(request, Priority::Change, Some(permit)).await) {
            Ok(response) => {
                (self.memory.outcome.failure, self.memory.outcome.confirmed) = (None, None);
                if let Some(running) = response.and_then(|response| self.started(Purpose::Delete, response)) {
                    return Err(running);
                }
                Ok(self.gone())
            }
            // Some providers take the deletion of what they do not have for a mistake. Two reads have said the same.
            Err(ArmError::Azure(error)) if self.live().is_none() && matches!(error.status, Some(400 | 403 | 405)) => {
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
                Err(self.refused(Purpose::Delete, &error, None))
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
