//! Asking the guard: fetching what it wants to know, and making sure that no watch was behind when it says yes.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde_json::Value;
use zaffre_arm::{Priority, Session};
use zaffre_capi::contract::Part;
use zaffre_engine::{Nature, Setback};
use zaffre_model::{Facts, Memory, Problem, Reason, Removal, Secrets};
use zaffre_object::guard::{Case, Kept, Ruling, Sight, guard};
use zaffre_object::{ApiError, Meta, if_found};
use zaffre_object::{Controls, Record, Vicinity};

use super::access::{Read, namespace_annotations};
use super::tracked::Tracked;
use crate::Place;
use crate::deletion_limit;
use crate::store::Source;

pub(super) const REQUESTS_AT_ONCE: usize = 8;

/// One resource that an object wants gone.
pub(super) struct Hearing<'a> {
    pub tracked: &'a Tracked<'a>,
    pub controls: &'a Controls,
    pub removal: &'a Removal,
    pub memory: &'a Memory,
}

/// The setback of a deletion that is due at `end`.
pub(super) fn delay(problem: Problem, end: Timestamp, now: Timestamp) -> Setback {
    let left = Duration::try_from(end.duration_since(now)).unwrap_or_default();
    Setback { nature: Nature::Failure, retry_after: Some(left), ..problem.into() }
}

/// Why the resource stays, if it does; an error is a wait.
fn outcome(ruling: Ruling, now: Timestamp) -> Result<Option<Kept>, Setback> {
    match ruling {
        Ruling::Look | Ruling::Ask(_) | Ruling::Delete(_) => Ok(None),
        Ruling::Keep(kept) => Ok(Some(kept)),
        Ruling::Wait(problem) => Err(problem.into()),
        Ruling::Delay(problem, end) => Err(delay(problem, end, now)),
    }
}

impl Hearing<'_> {
    fn rule(&self, sight: Sight, vicinity: &Vicinity, facts: &Facts) -> Ruling {
        let Self { tracked, controls, removal, memory } = *self;
        let (record, is_remembered) = (&*tracked.record, tracked.controller.is_remembered());
        let weigh =
            |now| guard(&Case { record, controls, removal, sight, memory, is_remembered, vicinity, now }, facts);
        tracked.past_delay(weigh, |ruling| if let Ruling::Delay(_, end) = ruling { Some(*end) } else { None })
    }

    /// What can be told with no word to Azure. None means that Azure must be asked.
    pub async fn before_looking(&self) -> Result<Option<Kept>, Setback> {
        let vicinity = self.tracked.vicinity(&self.removal.id).await?;
        outcome(self.rule(Sight::Unread, &vicinity, &Facts::default()), self.tracked.controller.now())
    }

    /// The last word. None means that the resource may go.
    pub async fn on_seeing(&self, live: Option<&Value>, session: &Session) -> Result<Option<Kept>, Setback> {
        let (tracked, sight) = (self.tracked, live.map_or(Sight::Absent, Sight::Present));
        // A child that goes between Azure's answer and the second look seems foreign, and a new answer mends that.
        for _ in 0..2 {
            let (vicinity, mut facts) = (tracked.vicinity(&self.removal.id).await?, Facts::default());
            let first = self.settle(sight, &vicinity, &mut facts, session).await?;
            if !matches!(first, Ruling::Delete(_)) {
                return outcome(first, tracked.controller.now());
            }
            self.refresh(&vicinity).await?;
            let vicinity = tracked.vicinity(&self.removal.id).await?;
            if let Ruling::Delete(toll) = self.settle(sight, &vicinity, &mut facts, session).await? {
                let lost = if live.is_some() && self.removal.has_delete { &toll[..] } else { &[] };
                deletion_limit::admit(tracked.controller, &tracked.record.key.namespace, lost).await?;
                return Ok(None);
            }
        }
        Err(changed_meanwhile().into())
    }

    async fn settle(
        &self,
        sight: Sight<'_>,
        vicinity: &Vicinity,
        facts: &mut Facts,
        session: &Session,
    ) -> Result<Ruling, Setback> {
        loop {
            let queries = match self.rule(sight, vicinity, facts) {
                Ruling::Ask(queries) => queries,
                ruling => return Ok(ruling),
            };
            let controller = self.tracked.controller;
            let read = controller
                .engine
                .read(&queries, (&*controller.backend, session), Priority::Change, &Secrets::default())
                .await;
            facts.answers.extend(queries.into_iter().zip(read.map_err(while_checking)?.into_iter().map(Arc::new)));
        }
    }

    /// Reads the objects that could object, and their Namespaces, past the watches.
    async fn refresh(&self, vicinity: &Vicinity) -> Result<(), Problem> {
        let (controller, own) = (self.tracked.controller, &self.tracked.record);
        let counts =
            |other: &&Arc<Record>| own.part().is_none() || other.part().is_none_or(|part| part == Part::PoolMachine);
        let objectors: Vec<_> =
            vicinity.on.iter().chain(&vicinity.below).map(|claim| &claim.record).filter(counts).collect();
        let namespaces: BTreeSet<_> = objectors.iter().map(|other| other.key.namespace.clone()).collect();
        for namespace in namespaces.iter().filter(|namespace| **namespace != own.key.namespace) {
            namespace_annotations(controller, namespace, Read::Fresh).await?;
        }
        let unreadable = |error: ApiError| error.while_trying_to("read the objects around this one");
        let reads: Vec<_> = objectors.into_iter().chain([own]).map(|other| self.read_anew(other)).collect();
        stream::iter(reads).buffer_unordered(REQUESTS_AT_ONCE).try_collect::<Vec<_>>().await.map_err(unreadable)?;
        let is_near = |other: &&Arc<Record>| {
            own.part().is_none() && other.part().is_none() && other.key.namespace == own.key.namespace
        };
        let above: Vec<_> = vicinity.above.iter().map(|claim| &claim.record).filter(is_near).collect();
        for other in above {
            // How an owner has gone decides whether this deletion was asked for.
            if !self.read_anew(other).await.map_err(unreadable)? {
                return Err(changed_meanwhile());
            }
        }
        self.tracked.ensure_current()
    }

    /// Returns whether the object still exists, and has not given way to another of its name.
    async fn read_anew(&self, record: &Record) -> Result<bool, ApiError> {
        let (controller, path) = (self.tracked.controller, Place::of(&record.key));
        let Some(metadata) = if_found(controller.host.metadata(&path).await)? else { return Ok(false) };
        if Meta::of(&metadata).uid() != &*record.uid {
            return Ok(false);
        }
        let known = controller.store.get(&record.key).map(|known| known.resource_version);
        if known < Some(Meta::of(&metadata).resource_version())
            && let Some(object) = if_found(controller.host.get(&path).await)?
        {
            controller.store.put(&Record::new(record.key.kind, object).into(), Source::Write);
        }
        Ok(true)
    }
}

pub(super) fn changed_meanwhile() -> Problem {
    Problem::info(Reason::Deleting, "The objects around this one were changed meanwhile")
}

fn while_checking(mut setback: Setback) -> Setback {
    if setback.problem.reason == Reason::Reconciling {
        setback.problem.reason = Reason::Deleting;
    }
    setback.problem.message.insert_str(0, "Checking what would go with the resource: ");
    setback
}
