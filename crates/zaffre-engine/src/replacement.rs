//! Replacing a resource after an edit of a field that cannot be updated, such as the principal of a role assignment.
//!
//! Where nobody chose the name, the resource has two ids. The new one is created under the free one, and its
//! predecessor is deleted once that has succeeded. Otherwise the old one must go first.

use std::time::Duration;

use serde_json::Value;
use zaffre_arm::{Bucket, Method, Priority};
use zaffre_model::{ArmId, Desired, Pace, Problem, Purpose, Reason, Removal};
use zaffre_plan::decide::{self, Step, Write, aftermath, list_paths};
use zaffre_plan::import::survey;

use crate::job::unless_missing;
use crate::resource::{Resource, Turn};
use crate::{End, Ledger, Notice, Permission, Setback, Sight};

impl<'a, L: Ledger> Resource<'a, L> {
    pub(crate) fn was_replaced(&self) -> bool {
        self.memory.intent.as_ref().is_some_and(|intent| intent.was_replaced)
    }

    /// Whether anything may lie under the spare id. Without an intent, nothing says that it does not.
    pub(crate) fn may_use_spare_id(&self) -> bool {
        self.memory.intent.is_none() || self.was_replaced()
    }

    /// Turns to the spare id if the resource lies there, and then gives its ETag. The own id has just been read.
    pub(crate) async fn choose_id(&mut self, desired: &'a Desired) -> Result<Option<Option<String>>, Setback> {
        let misfits = self.live().is_some_and(|live| !decide::misfits(desired, live).is_empty());
        let Some(spare) = desired.spare_id.as_ref().filter(|_| self.may_use_spare_id() || misfits) else {
            return Ok(None);
        };
        let is_due = decide::expects_write(desired, &self.memory, self.job.rules);
        let mut found = None;
        // One stale 404 would have a second resource made, or leave the old one in place.
        for _ in 0..if self.was_replaced() { 2 } else { 1 } {
            if found.is_none() {
                let read = self.job.read(spare, self.api_version, true, Priority::Change).await;
                found = read.map_err(|error| self.failed_read(&error, is_due))?;
            }
        }
        let Some(found) = found else { return Ok(None) };
        self.has_used_spare_id = true;
        if !decide::lies_under_spare_id(desired, self.live(), Some(&found.body)) {
            self.predecessor = Some((spare, found.body));
            return Ok(None);
        }
        self.predecessor = self.live().map(|live| (self.id, live.clone()));
        (self.target, self.sight) = (spare, Sight::Present(found.body));
        Ok(Some(found.etag))
    }

    /// Gives the create that takes the place of an update which Azure would refuse, or else begins with the deletion.
    pub(crate) async fn make_way(&mut self, desired: &'a Desired, update: &Write) -> Result<Box<Write>, Setback> {
        let cause =
            format!("{} cannot change, so a new resource must replace this one", list_paths(&update.replaces_for));
        let old = self.live().cloned().unwrap_or_default();
        self.ask_guard(&old, &cause).await?;
        let other = desired.spare_id.as_ref().map(|spare| if self.target == spare { self.id } else { spare });
        let Some(free) = other.filter(|_| self.predecessor.is_none()) else {
            // With both ids taken, the one that fits worse goes first.
            let doomed = other.unwrap_or(self.target);
            self.ensure_references_exist(desired, update, &cause).await?;
            self.memory.outcome.successor = other.is_none().then(|| update.body.clone());
            self.delete_for_replacement(doomed, &cause, &update.removes).await?;
            if !self.is_rehearsal() || other.is_some() {
                return Err(Setback::progress(self.progress.clone(), cause, Duration::from_millis(100)));
            }
            return self.successor(desired, update).await;
        };
        self.predecessor = Some((self.target, old));
        (self.target, self.sight, self.has_used_spare_id) = (free, Sight::Absent, true);
        let mut create = self.successor(desired, update).await?;
        create.intent.was_replaced = true;
        Ok(create)
    }

    /// The create of the resource that replaces the one which `update` was composed for.
    async fn successor(&mut self, desired: &Desired, update: &Write) -> Result<Box<Write>, Setback> {
        match self.decide(desired).await? {
            Step::Write(mut create) => {
                // What others have set, such as a condition that narrows a role, holds for the new resource too.
                (create.body, create.removes) = (update.body.clone(), update.removes.clone());
                Ok(create)
            }
            Step::Leave(problem) | Step::Wait(problem) => Err(problem.into()),
            Step::Settled => unreachable!("what is absent is not settled"),
        }
    }

    /// Deletes what the settled resource has replaced.
    pub(crate) async fn remove_predecessor(&mut self, desired: &Desired) -> Result<End, Setback> {
        let rules = self.job.rules;
        if let Some(intent) = self.memory.intent.as_mut().filter(|_| self.has_used_spare_id) {
            intent.was_replaced = true;
        }
        let Some((id, old)) = self.predecessor.take().filter(|_| !rules.only_read()) else { return Ok(End::Settled) };
        let cause = format!("{} has been replaced for {}", id.name(), list_paths(&decide::misfits(desired, &old)));
        if let Some(hold) = &rules.hold {
            return Ok(End::Left(decide::held(hold, &format!("delete {id}, which has been replaced"))));
        }
        self.ask_guard(&old, &cause).await?;
        self.delete_for_replacement(id, &cause, &[]).await.map(|()| End::Settled)
    }

    async fn ask_guard(&self, old: &Value, cause: &str) -> Result<(), Setback> {
        let removal = Removal { is_for_replacement: true, ..Removal::new(self.id.clone(), self.api_version) };
        match self.job.ledger.may_remove(&removal, Some(old), &self.memory).await {
            Ok(Permission::Granted) => Ok(()),
            Ok(Permission::Denied(why)) => {
                let message =
                    format!("{cause}. It stays, since {why}. Take the edit back, or delete the resource in Azure");
                Err(Problem::warning(Reason::FieldCannotChange, message, Pace::Slow).into())
            }
            Err(wait) => Err(wait.advising(Some(cause.to_owned()))),
        }
    }

    /// A mistyped id must not cost the old resource, which has to go before the new one can be tried.
    async fn ensure_references_exist(&self, desired: &Desired, update: &Write, cause: &str) -> Result<(), Setback> {
        let value_at = |path: &String| path.split('.').fold(&desired.body, |value, key| &value[key]).as_str();
        for id in update.replaces_for.iter().filter_map(|path| value_at(path)?.parse::<ArmId>().ok()) {
            let Some(api_version) = survey::api_version(&id.arm_type()).filter(|_| id.resource_group().is_some())
            else {
                continue;
            };
            // One may have the right to refer to a resource and not to read it, so only a 404 counts.
            if matches!(self.job.read(&id, api_version, true, Priority::Change).await, Ok(None)) {
                let message = format!("{cause}. That waits until {id} exists");
                return Err(Problem::warning(Reason::AzureResourceNotFound, message, Pace::Normal).into());
            }
        }
        Ok(())
    }

    /// Returns once the resource at `doomed` is gone. It `removes` the fields that its successor will lack.
    async fn delete_for_replacement(&mut self, doomed: &ArmId, cause: &str, removes: &[String]) -> Result<(), Setback> {
        let Turn(permit) = self.take_turn(Bucket::Delete).await?;
        let notice = Notice::new(self.id, Purpose::Delete, format!("delete {}: {cause}", doomed.name()));
        self.announce(&Notice { removes, target: doomed, replaced_since: Some(cause), ..notice }).await?;
        let request = self.job.write_request(Method::DELETE, doomed.url_path(), self.api_version);
        let response = unless_missing(self.job.send_write(request, &[], permit).await)
            .map_err(|error| self.refused(Purpose::Delete, &error, None, Some(cause.to_owned())))?;
        if let Some(running) = response.and_then(|response| self.started(Purpose::Delete, response)) {
            return Err(running);
        }
        if doomed == self.target {
            aftermath::deleted(&mut self.memory);
            self.sight = Sight::Absent;
        }
        Ok(())
    }
}
