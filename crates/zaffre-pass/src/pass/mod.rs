//! One pass over one object. It is never told what changed, and always ends by deriving the status afresh.

mod access;
mod account;
mod batch;
mod claims;
mod cluster_api;
mod conclusion;
mod deletion;
mod draft;
mod guarding;
mod ledger;
mod merging;
mod metadata;
mod naming;
mod neighbours;
mod owned;
mod parting;
mod principals;
mod replaced;
mod revision;
mod sharing;
mod single;
mod tracked;
mod upkeep;

use std::time::Duration;

use futures::TryFutureExt as _;
use tokio::time::Instant;
use zaffre_arm::Priority;
use zaffre_object::{ApiError, Key, Record, if_found};

pub use self::account::{Account, Ending};
pub(crate) use self::cluster_api::Carryover;
pub use self::cluster_api::label;
pub use self::conclusion::PassResult;
use self::tracked::Tracked;
use crate::Place;
use crate::store::Source;
use crate::{Again, Controller};

/// How a pass ended, and when the next one is due.
type End = (PassResult, Option<Again>);

/// The end of a pass that has nothing to do or to say until something changes.
const IDLE: End = (PassResult::Success, None);

impl Controller {
    /// Runs one pass over an object. The caller must run no other pass over that object meanwhile.
    pub async fn pass(&self, key: &Key, priority: Priority) -> Ending {
        let unrun = |(result, again)| Ending { result, again, account: Account::default() };
        if let Err(error) = self.catch_up(key).and_then(|()| replaced::mend(self, key)).await {
            tracing::warn!(object = %key, "cannot read the object, or mend the annotations of a replaced or copied one: {error}");
            return unrun((PassResult::Error, Some(Again { after: Duration::from_secs(1), priority })));
        }
        // An object that has moved has lost its policies and its pause, and clusterctl takes its finalizer off.
        let Some(record) = self.store.get(key).filter(|record| !record.has_left()) else {
            self.abandon(key);
            return unrun(IDLE);
        };
        let (started, mut history) = (Instant::now(), self.store.take_history(key));
        let tracked = Tracked::new(self, record, priority);
        let (result, again) = if key.kind.is_cluster_api() {
            Box::pin(cluster_api::attend(&tracked, &mut history)).await
        } else {
            let end = single::attend(&tracked, &mut history).await;
            if tracked.record.awaits_adoption { Box::pin(cluster_api::adopt(&tracked, end)).await } else { end }
        };
        if !tracked.has_reached_azure() {
            self.engine.leave_lanes(&key.to_string());
        }
        self.store.keep_history(key, history);
        self.witness.pass_ended(&tracked.record, result, started.elapsed());
        crate::trace::pass_ended(result, &tracked.latest());
        Ending { result, again, account: tracked.into_account() }
    }

    /// Reads the object past the watch if the outcome of a write to it is not known.
    async fn catch_up(&self, key: &Key) -> Result<(), ApiError> {
        if !self.store.set_stale(key, false) {
            return Ok(());
        }
        let read =
            if_found(self.host.get(&Place::of(key)).await).inspect_err(|_| _ = self.store.set_stale(key, true))?;
        if let Some(object) = read {
            self.store.put(&Record::new(key.kind, object).into(), Source::Write);
        }
        Ok(())
    }
}
