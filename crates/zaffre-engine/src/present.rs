//! Making one resource match.

use std::time::Duration;

use serde_json::json;
use zaffre_arm::{Bucket, Method, Permit, Priority, Request};
use zaffre_catalog::quirks;
use zaffre_model::{Action, Desired, Expectation, Policy, Purpose};
use zaffre_plan::compare;
use zaffre_plan::decide::{self, Decision, Situation, Step, Write, aftermath};

use crate::lanes::lane_of;
use crate::resource::Resource;
use crate::{End, Ledger, Reader, Setback, Sight};

impl<L: Ledger> Resource<'_, L> {
    /// Sends at most one PUT.
    pub(crate) async fn converge(&mut self, desired: &Desired) -> Result<End, Setback> {
        let rules = self.job.rules;
        if rules.policy != Policy::Skip {
            let is_current = |digest: &_| *digest == compare::fingerprint(&desired.maintained()).digest;
            self.follow_operation(|written| {
                written.purpose != Purpose::Delete && written.digest.as_ref().is_none_or(is_current)
            })
            .await?;
        }
        let is_due = decide::expects_write(desired, &self.memory, rules);
        let is_reading_back = self.memory.outcome.in_flight.is_some();
        if !is_due && !is_reading_back && self.is_unchanged_in_batch(desired).await? {
            return Ok(End::Settled);
        }
        let takes_turn_first = is_due && !is_reading_back && rules.hold.is_none();
        let permit = if takes_turn_first { Some(self.take_turn(Bucket::Write).await?) } else { None };

        let mut etag = None;
        let is_seen_by_poll = self.sight != Sight::Unread;
        let parent = if takes_turn_first { self.read_parent_first().await? } else { None };
        if parent.as_ref().is_some_and(|parent| parent.lacks(self.id)) {
            self.sight = Sight::Absent;
        } else if !is_seen_by_poll {
            let priority = if is_due { Priority::Change } else { self.job.priority };
            etag = self.look(desired.has_get, priority).await.map_err(|error| {
                let setback = self.setback(&error);
                if is_due { setback } else { setback.while_checking(&error) }
            })?;
        }
        // A create would wipe all that the spec does not set, were the 404 a stale one.
        if self.sight == Sight::Absent && self.memory.is_known_to_exist() && !is_reading_back {
            etag = self.look(desired.has_get, Priority::Change).await.map_err(|error| self.setback(&error))?;
        }
        let mut write = match self.decide(desired) {
            Step::Write(write) => write,
            step => return self.end(step),
        };
        let permit = if let Some(permit) = permit {
            permit
        } else {
            let permit = self.take_turn(Bucket::Write).await?;
            // A sibling may have written since the read, and a parent's body carries its children.
            if is_seen_by_poll || lane_of(self.id).is_some() {
                etag = self.look(desired.has_get, Priority::Change).await.map_err(|error| self.setback(&error))?;
                write = match self.decide(desired) {
                    Step::Write(write) => write,
                    step => return self.end(step),
                };
            }
            permit
        };
        match &desired.expects {
            Some(Expectation::Absent) if self.live().is_some() => return Err(self.changed_meanwhile()),
            Some(Expectation::ETag(expected)) if !self.shows_etag(expected, etag.as_deref()) => {
                return Err(self.changed_meanwhile());
            }
            _ => {}
        }
        // It went with its parent, so Azure would refuse the repair, which would also count towards a conflict.
        if let Some(error) = self.missing_parent.as_ref().filter(|_| write.is_repair) {
            return Err(self.setback(error));
        }
        let parent = if let Some(parent) = parent { parent } else { self.read_parent().await? };
        parent.ensure_idle(self.progress.clone())?;
        if let Some(action) = desired.on_create.action.as_ref().filter(|_| write.purpose == Purpose::Create) {
            return Err(self.act(action, Some(permit)).await);
        }
        self.put(desired, &write, etag, permit).await?;
        let step = self.decide(desired);
        self.end(step)
    }

    /// Whether a batch shows the resource so that there is nothing to write, to remember or to tell.
    async fn is_unchanged_in_batch(&mut self, desired: &Desired) -> Result<bool, Setback> {
        let job = self.job;
        let is_recheck = job.priority == Priority::Recheck && desired.has_get;
        let Some(peers) = job.ledger.peers().filter(|_| is_recheck) else { return Ok(false) };
        let reader =
            Reader { session: self.session, api_version: self.api_version, sync_period: job.rules.sync_period };
        let found = self.engine.batches.find(self.id, reader, peers).await;
        self.is_batched = found.is_err();
        let Some(live) = found.map_err(|wait| self.setback(&wait).while_checking(&wait))? else { return Ok(false) };
        let situation = Situation { desired, live: Some(&live), rules: job.rules, now: self.engine.now() };
        let Decision { step, memory } = decide::converge(situation, self.memory.clone());
        if step == Step::Settled && memory == self.memory && peers.is_shown_already(self.id, &live, job.secrets) {
            (self.sight, self.is_batched) = (Sight::Present(live), true);
        }
        Ok(self.is_batched)
    }

    fn decide(&mut self, desired: &Desired) -> Step {
        let memory = std::mem::take(&mut self.memory);
        let situation = Situation { desired, live: self.live(), rules: self.job.rules, now: self.engine.now() };
        let decision = decide::converge(situation, memory);
        self.memory = decision.memory;
        decision.step
    }

    fn end(&self, step: Step) -> Result<End, Setback> {
        match step {
            Step::Settled => Ok(End::Settled),
            Step::Leave(problem) => Ok(End::Left(problem)),
            Step::Wait(problem) => Err(problem.into()),
            Step::Write(write) => {
                let message = format!("Azure does not show the last write yet; about to {}", write.summary());
                Err(Setback::progress(self.progress.clone(), message, Duration::from_secs(1)))
            }
        }
    }

    /// Returns once the write has ended and the resource has been seen after it.
    async fn put(
        &mut self,
        desired: &Desired,
        write: &Write,
        etag: Option<String>,
        permit: Permit,
    ) -> Result<(), Setback> {
        let earlier = self.memory.intent.replace(write.intent.clone());
        let repairs = write.is_repair.then_some(write.paths.as_slice());
        if let Err(problem) = self.announce(write.purpose, write.summary(), repairs).await {
            self.memory.intent = earlier;
            return Err(problem.into());
        }
        let is_create = write.purpose == Purpose::Create;
        let request = self.request(write, etag);
        let response = (self.session.send(request, Priority::Change, Some(permit)).await)
            .map_err(|error| self.refused(write.purpose, &error, earlier))?;

        aftermath::accepted(&mut self.memory, desired, write, &response.body, response.operation, self.engine.now());
        self.sight = Sight::Unread;
        if let Some(running) = self.running(response.retry_after) {
            return Err(running);
        }
        if is_create && quirks::answers_as_it_reads(&self.arm_type) && response.body.get("id").is_some() {
            self.sight = Sight::Present(response.body);
            return Ok(());
        }
        self.look(desired.has_get, Priority::Change).await.map(drop).map_err(|error| self.setback(&error))
    }

    fn request(&self, write: &Write, etag: Option<String>) -> Request {
        if write.is_tags_only {
            let tags = write.body.get("tags").cloned().unwrap_or_else(|| json!({}));
            // The Tags API has no precondition, and only a merge spares a tag that was added since the read.
            let shown = self.live().and_then(|live| live["tags"].as_object());
            let drops_one = shown.is_some_and(|shown| shown.keys().any(|name| tags.get(name).is_none()));
            let operation = if drops_one { "Replace" } else { "Merge" };
            return self.job.action_request(&Action::on_tags(self.id, operation, &tags));
        }
        let mut request = self.job.write_request(Method::PUT, self.id.url_path(), self.api_version);
        request.body = Some(write.body.clone());
        if write.purpose == Purpose::Create && quirks::creates_conditionally(&self.arm_type) {
            request.headers.push(("If-None-Match".to_owned(), "*".to_owned()));
        }
        request.headers.extend(etag.map(|etag| ("If-Match".to_owned(), etag)));
        request
    }
}
