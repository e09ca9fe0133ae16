//! Making one resource match.

use std::time::Duration;

use futures::future::try_join_all;
use zaffre_arm::{ArmError, Bucket, Priority};
use zaffre_model::{Desired, Expectation, Policy, Purpose};
use zaffre_plan::decide::{self, Decision, Situation, Step};
use zaffre_plan::{FurtherReads, compare};

use crate::lanes::lane_of;
use crate::resource::{Resource, Turn};
use crate::{End, Ledger, Reader, Setback, Sight};

impl<'a, L: Ledger> Resource<'a, L> {
    /// Sends at most one PUT.
    pub(crate) async fn converge(&mut self, desired: &'a Desired) -> Result<End, Setback> {
        let rules = self.job.rules;
        if rules.policy != Policy::Skip {
            let is_current = |digest: &_| *digest == compare::fingerprint(&desired.maintained()).digest;
            self.follow_operation(|written| {
                (written.purpose != Purpose::Delete || desired.is_of_spec)
                    && written.digest.as_ref().is_none_or(is_current)
            })
            .await?;
        }
        let is_due = decide::expects_write(desired, &self.memory, rules);
        let is_reading_back = self.memory.outcome.in_flight.is_some();
        if !is_due && !is_reading_back && self.is_unchanged_in_batch(desired).await? {
            return Ok(End::Settled);
        }
        let takes_turn_first = is_due && !is_reading_back && rules.hold.is_none();
        let turn = if takes_turn_first { Some(self.take_turn(Bucket::Write).await?) } else { None };

        let mut etag = None;
        let is_seen_by_poll = self.sight != Sight::Unread;
        let parent = if takes_turn_first { self.read_parent_first().await? } else { None };
        if parent.as_ref().is_some_and(|parent| parent.lacks(self.id)) {
            self.sight = Sight::Absent;
        } else if !is_seen_by_poll {
            let priority = if is_due { Priority::Change } else { self.job.priority };
            etag = self.look(desired.has_get, priority).await.map_err(|error| self.failed_read(&error, is_due))?;
        }
        // A create would wipe all that the spec does not set, were the 404 a stale one.
        if self.sight == Sight::Absent && self.memory.is_known_to_exist() && !is_reading_back {
            etag = self.look(desired.has_get, Priority::Change).await.map_err(|error| self.setback(&error))?;
        }
        etag = self.choose_id(desired).await?.unwrap_or(etag);
        let mut write = match self.decide(desired).await? {
            Step::Write(write) => write,
            step => return self.end(step, desired).await,
        };
        let Turn(mut permit) = if let Some(turn) = turn {
            turn
        } else {
            let turn = self.take_turn(Bucket::Write).await?;
            // A sibling may have written since the read, and a parent's body carries its children.
            if is_seen_by_poll || lane_of(self.id).is_some() {
                etag = self.look(desired.has_get, Priority::Change).await.map_err(|error| self.setback(&error))?;
                write = match self.decide(desired).await? {
                    Step::Write(write) => write,
                    step => return self.end(step, desired).await,
                };
            }
            turn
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
        let idle = parent.ensure_idle(self);
        self.wait_unless_rehearsing(idle)?;
        if let Some(action) = desired.on_create.action.as_ref().filter(|_| write.purpose == Purpose::Create) {
            self.act(action, permit.take()).await?;
        }
        if !write.replaces_for.is_empty() {
            (write, etag) = (self.make_way(desired, &write).await?, None);
        }
        self.put(desired, &write, etag, permit).await?;
        let step = if self.is_rehearsal() { Step::Settled } else { self.decide(desired).await? };
        self.end(step, desired).await
    }

    /// Whether a batch shows the resource so that there is nothing to write, to remember or to tell.
    async fn is_unchanged_in_batch(&mut self, desired: &Desired) -> Result<bool, Setback> {
        let job = self.job;
        let is_recheck = job.priority == Priority::Recheck && desired.has_get && !self.was_replaced();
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

    /// Decides on the last sight of the resource, and on whatever else must be read to compare it.
    pub(crate) async fn decide(&mut self, desired: &Desired) -> Result<Step, Setback> {
        let (rules, now) = (self.job.rules, self.engine.now());
        let completed = match self.live().filter(|_| rules.policy != Policy::Skip) {
            Some(live) => {
                let reads = FurtherReads::new(desired, live);
                let answers = try_join_all(reads.queries().into_iter().map(|query| self.job.answer(query))).await;
                let answers = answers
                    .map_err(|error| self.failed_read(&error, decide::expects_write(desired, &self.memory, rules)))?;
                Some(reads.complete(&answers))
            }
            None => None,
        };
        let (desired, live) =
            completed.as_ref().map_or((desired, self.live()), |(desired, live)| (&**desired, Some(&**live)));
        let decision = decide::converge(Situation { desired, live, rules, now }, self.memory.clone());
        let compared = self.is_rehearsal().then(|| (desired.clone(), live.cloned()));
        self.memory = decision.memory;
        let step = match (decision.step, &compared) {
            (Step::Wait(wait), Some((desired, live))) => self.step_after(wait, desired, live.clone()),
            (step, _) => step,
        };
        self.compared = compared;
        Ok(step)
    }

    /// The setback of a read. While no write is due, it says nothing against the resource.
    pub(crate) fn failed_read(&self, error: &ArmError, is_due: bool) -> Setback {
        if is_due { self.setback(error) } else { self.setback(error).while_checking(error) }
    }

    async fn end(&mut self, step: Step, desired: &Desired) -> Result<End, Setback> {
        match step {
            Step::Settled => self.remove_predecessor(desired).await,
            Step::Leave(problem) => Ok(End::Left(problem)),
            Step::Wait(problem) => Err(problem.into()),
            Step::Write(write) => {
                let message = format!("Azure does not show the last write yet; about to {}", write.summary());
                Err(Setback::progress(self.progress.clone(), message, Duration::from_secs(1)))
            }
        }
    }
}
