//! Rechecks in batches: one list, or one parent's body, answers for many resources of one credential.
//!
//! What a batch shows may only say "unchanged". For anything else the resource is read by itself.

mod listing;
mod sheet;

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use tokio::time::Instant;
use zaffre_arm::{ArmError, Method, Page, Priority, Request, Session};
use zaffre_model::{ArmId, Secrets};

use self::listing::Listing;
use self::sheet::{Advice, Sheet};

const TIDIED_EVERY: Duration = Duration::from_secs(1);

/// What it takes to recheck a settled resource along with others.
pub trait Peers: Sync {
    /// The settled resources at or under `scope` that have the same [`Reader`] as this pass's own, which is one of them.
    fn within(&self, scope: &ArmId) -> Vec<ArmId>;

    /// Whether this body would change nothing in what is shown of the resource.
    fn is_shown_already(&self, id: &ArmId, body: &Value, secrets: &Secrets) -> bool;
}

/// What the resources of a batch have in common.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    /// Who signs.
    pub session: &'a Session,
    /// The api-version that they are read at.
    pub api_version: &'a str,
    /// The time between their rechecks.
    pub sync_period: Option<Duration>,
}

struct Batch {
    session: Session,
    api_version: Box<str>,
    sync_period: Option<Duration>,
    /// Held while a page is read, so that all who ask meanwhile share it.
    turn: tokio::sync::Mutex<()>,
    sheet: Mutex<Sheet>,
}

#[derive(Default)]
struct State {
    by_listing: HashMap<Listing, Vec<Arc<Batch>>>,
    tidied: Option<Instant>,
}

#[derive(Default)]
pub(crate) struct Batches(Mutex<State>);

impl Batch {
    fn is_for(&self, reader: Reader<'_>) -> bool {
        self.session.is_same(reader.session)
            && *self.api_version == *reader.api_version
            && self.sync_period == reader.sync_period
    }

    fn sheet(&self) -> MutexGuard<'_, Sheet> {
        self.sheet.lock()
    }

    async fn read_page(&self, listing: &Listing, link: Option<&str>) -> Result<Page, ArmError> {
        let request = Request::new(Method::GET, listing.path(), &*self.api_version);
        if listing.is_list() {
            return self.session.page(&request, link, Priority::Recheck).await;
        }
        let response = self.session.send(request, Priority::Recheck, None).await?;
        Ok(Page { items: vec![response.body], next_link: None })
    }
}

impl Batches {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock()
    }

    /// The resource as a batch shows it; none if it has to be read by itself. Fails only with a wait for Azure's limits.
    pub async fn find(&self, id: &ArmId, reader: Reader<'_>, peers: &dyn Peers) -> Result<Option<Value>, ArmError> {
        for listing in Listing::all_of(id) {
            let batch = self.batch(&listing, reader);
            let _turn = batch.turn.lock().await;
            let mut now = Instant::now();
            loop {
                let advice = batch.sheet().advise(id, now);
                match advice {
                    Advice::Use(body) => return Ok(serde_json::from_str(&body).ok()),
                    Advice::ReadAlone => return Ok(None),
                    Advice::TryNarrower => break,
                    Advice::ComeBackIn(retry_after) => return Err(ArmError::Throttled { retry_after }),
                    Advice::BeginRound => {
                        let members = peers.within(&listing.scope);
                        batch.sheet().begin(&listing, members, now);
                    }
                    Advice::ReadPage(link) => {
                        let page = batch.read_page(&listing, link.as_deref()).await;
                        now = Instant::now();
                        match page {
                            Ok(page) => batch.sheet().note_page(&listing, page, now),
                            Err(error) => batch.sheet().note_failure(&error, now),
                        }
                    }
                }
            }
        }
        Ok(None)
    }

    /// Drops what any batch shows of a resource that has been read or written since.
    pub fn forget(&self, id: &ArmId) {
        let listings = Listing::all_of(id);
        let state = self.state();
        for batch in listings.iter().filter_map(|listing| state.by_listing.get(listing)).flatten() {
            batch.sheet().forget(id);
        }
    }

    /// A number that the resources of one batch share, in every process.
    pub fn number(&self, id: &ArmId, reader: Reader<'_>) -> Option<u64> {
        let (listings, now) = (Listing::all_of(id), Instant::now());
        let state = self.state();
        let is_shunned = |listing: &Listing| {
            let mut batches = state.by_listing.get(listing).into_iter().flatten();
            batches.any(|batch| batch.is_for(reader) && batch.sheet().is_shunned(now))
        };
        let listing = listings.iter().find(|listing| !is_shunned(listing))?;
        let client = &reader.session.credential().client;
        Some(BuildHasherDefault::<DefaultHasher>::new().hash_one((listing, client, reader.api_version)))
    }

    fn batch(&self, listing: &Listing, reader: Reader<'_>) -> Arc<Batch> {
        let (mut state, now) = (self.state(), Instant::now());
        if state.tidied.is_none_or(|then| then + TIDIED_EVERY <= now) {
            state.tidied = Some(now);
            state.by_listing.retain(|_, batches| {
                batches.retain(|batch| Arc::strong_count(batch) > 1 || batch.sheet().tidy(now));
                !batches.is_empty()
            });
        }
        let batches = state.by_listing.entry(listing.clone()).or_default();
        if let Some(batch) = batches.iter().find(|batch| batch.is_for(reader)) {
            return batch.clone();
        }
        let batch = Arc::new(Batch {
            session: reader.session.clone(),
            api_version: reader.api_version.into(),
            sync_period: reader.sync_period,
            turn: tokio::sync::Mutex::default(),
            sheet: Mutex::new(Sheet::new(reader.sync_period, now)),
        });
        batches.push(batch.clone());
        batch
    }
}
