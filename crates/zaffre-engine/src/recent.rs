//! What the last passes over a recipe of many resources found.
//!
//! Such a recipe gets a pass whenever one of its resources is due. Without this, each of those passes would read
//! every settled resource again, poll every operation early, and retry every failure at its siblings' pace.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use tokio::time::Instant;
use zaffre_model::{ArmId, Digest, Severity};
use zaffre_plan::retry_delay;

use crate::{Job, Ledger, Standing};

/// How long a resource that needed nothing is trusted, while work on the others goes on. A shorter sync period wins.
const TRUSTED_FOR: Duration = Duration::from_mins(5);

/// What a recipe asks of a resource.
#[derive(PartialEq)]
pub(crate) struct Wish {
    digest: Digest,
    is_seen_unmet: bool,
}

impl Wish {
    pub(crate) fn new(content: &Value) -> Self {
        Self { digest: Digest::of(content), is_seen_unmet: false }
    }

    /// A recipe that has looked for itself knows better than an earlier success, but must still await a setback.
    pub(crate) fn seen_unmet(self) -> Self {
        Self { is_seen_unmet: true, ..self }
    }
}

struct Finding {
    wish: Wish,
    standing: Standing,
    until: Instant,
    setbacks: u32,
}

/// Kept from pass to pass while there is work, and dropped when the work ends or the object is edited.
#[derive(Default)]
pub struct Recent(Mutex<HashMap<ArmId, Finding>>);

impl Recent {
    fn findings(&self) -> MutexGuard<'_, HashMap<ArmId, Finding>> {
        self.0.lock()
    }

    /// The last result for the same `wish` if the resource is not due yet, or else the result of `work`.
    /// Every setback comes with its `retry_after`, unless only a change can end it.
    pub(crate) async fn replay_or<L: Ledger>(
        &self,
        id: &ArmId,
        wish: Wish,
        job: &Job<'_, L>,
        work: impl Future<Output = Standing>,
    ) -> Standing {
        let now = Instant::now();
        let mut setbacks = 0;
        if let Some(finding) = self.findings().get(id).filter(|finding| finding.wish == wish) {
            if now < finding.until {
                let mut standing = Standing { memory: job.ledger.recall(id), ..finding.standing.clone() };
                if let Err(setback) = &mut standing.result {
                    setback.retry_after = Some(finding.until - now);
                }
                return standing;
            }
            setbacks = finding.setbacks;
        }
        let mut standing = work.await;
        let trusted_for = match &mut standing.result {
            Ok(crate::End::Left(_)) => Duration::ZERO,
            Ok(_) if wish.is_seen_unmet => Duration::ZERO,
            Ok(_) => job.rules.sync_period.map_or(TRUSTED_FOR, |period| period.min(TRUSTED_FOR)),
            Err(setback) => {
                if setback.problem.severity != Severity::Info || setback.retry_after.is_none() {
                    let paced = retry_delay(setback.problem.pace, setbacks, job.rules.sync_period);
                    setback.retry_after = paced.max(setback.retry_after);
                    setbacks += 1;
                }
                // Whoever queues for a lane is woken when it is free, and must then take it.
                if standing.is_queued { Duration::ZERO } else { setback.retry_after.unwrap_or_default() }
            }
        };
        let finding = Finding { wish, standing: standing.clone(), until: Instant::now() + trusted_for, setbacks };
        self.findings().insert(id.clone(), finding);
        standing
    }
}
