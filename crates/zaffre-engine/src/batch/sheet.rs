//! What one round of a listing has shown so far. It is handed the time and never waits.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;
use zaffre_arm::{ArmError, Page};
use zaffre_model::ArmId;

use super::listing::Listing;

/// A listing may cost at most one read for so many that it saves.
const LEAST_GAIN: usize = 2;
/// How long an answer is kept: this share of the sync period, and no longer than [`KEPT_AT_MOST`].
const KEPT_FOR_SHARE: u32 = 4;
const KEPT_AT_MOST: Duration = Duration::from_mins(1);
/// For how many sync periods a listing that was refused or too long is not tried, and no longer than [`SHUNNED_AT_MOST`].
const SHUNNED_FOR_PERIODS: u32 = 20;
const SHUNNED_AT_MOST: Duration = Duration::from_hours(24);

enum Entry {
    Awaited,
    /// Text takes a fraction of the memory of a parsed body.
    Listed(Box<str>),
    /// Whoever asks twice has begun the next round.
    Taken,
}

#[derive(Clone)]
enum Progress {
    /// With the link to the next page, or none before the first.
    Paging(Option<String>),
    Complete,
    GivenUp,
}

/// What to do for one resource.
pub(super) enum Advice {
    Use(Box<str>),
    /// The listing has nothing to say about it.
    ReadAlone,
    TryNarrower,
    ComeBackIn(Duration),
    BeginRound,
    ReadPage(Option<String>),
}

pub(super) struct Sheet {
    sync_period: Duration,
    /// By folded id. Nothing is kept of other people's resources.
    entries: HashMap<Box<str>, Entry>,
    progress: Progress,
    pages_left: usize,
    has_met_429: bool,
    held_until: Instant,
    /// None before the first round.
    expires: Option<Instant>,
    shunned_until: Instant,
}

impl Sheet {
    pub fn new(sync_period: Option<Duration>, now: Instant) -> Self {
        Self {
            sync_period: sync_period.unwrap_or(Duration::MAX),
            entries: HashMap::new(),
            progress: Progress::GivenUp,
            pages_left: 0,
            has_met_429: false,
            held_until: now,
            expires: None,
            shunned_until: now,
        }
    }

    pub fn advise(&mut self, id: &ArmId, now: Instant) -> Advice {
        let (is_shunned, is_current) = (self.is_shunned(now), self.is_current(now));
        let entry = self.entries.get_mut(id.folded()).filter(|_| is_current);
        match (entry, &self.progress) {
            (Some(entry @ Entry::Listed(_)), _) => match std::mem::replace(entry, Entry::Taken) {
                Entry::Listed(body) => Advice::Use(body),
                Entry::Awaited | Entry::Taken => Advice::ReadAlone,
            },
            _ if is_shunned => Advice::TryNarrower,
            _ if !is_current => Advice::BeginRound,
            (_, Progress::GivenUp) => Advice::TryNarrower,
            (None, _) | (Some(Entry::Awaited), Progress::Complete) => Advice::ReadAlone,
            _ if now < self.held_until => Advice::ComeBackIn(self.held_until - now),
            (Some(Entry::Awaited), Progress::Paging(link)) => Advice::ReadPage(link.clone()),
            (Some(Entry::Taken), _) => Advice::BeginRound,
        }
    }

    /// Begins a round for those of `peers` that the listing shows, unless they can be read as cheaply without it.
    pub fn begin(&mut self, listing: &Listing, peers: Vec<ArmId>, now: Instant) {
        self.entries = HashMap::new();
        let mut reads_without = HashSet::new();
        for id in peers {
            let mut from_this = Listing::all_of(&id).into_iter().skip_while(|other| other != listing);
            if from_this.next().is_some() {
                self.entries.insert(id.folded().into(), Entry::Awaited);
                reads_without.insert(from_this.next().map_or(id, |narrower| narrower.scope));
            }
        }
        self.pages_left = reads_without.len() / LEAST_GAIN;
        self.progress = if self.pages_left == 0 { Progress::GivenUp } else { Progress::Paging(None) };
        self.has_met_429 = false;
        self.keep_from(now);
    }

    pub fn note_page(&mut self, listing: &Listing, page: Page, now: Instant) {
        for body in page.items.iter().flat_map(|item| listing.resources_in(item)) {
            let id = body.get("id").and_then(Value::as_str).unwrap_or_default().to_lowercase();
            if let Some(entry @ Entry::Awaited) = self.entries.get_mut(id.as_str()) {
                *entry = Entry::Listed(body.to_string().into());
            }
        }
        self.pages_left -= 1;
        self.keep_from(now);
        let awaits_more = self.entries.values().any(|entry| matches!(entry, Entry::Awaited));
        match page.next_link.filter(|_| awaits_more) {
            None => self.progress = Progress::Complete,
            Some(_) if self.pages_left == 0 => self.shun(now),
            link => self.progress = Progress::Paging(link),
        }
    }

    pub fn note_failure(&mut self, error: &ArmError, now: Instant) {
        match error {
            // All come back together, since a read for each is the worst answer to a shortage of reads.
            ArmError::Throttled { retry_after } => self.held_until = now + *retry_after,
            ArmError::Azure(error) if error.status == Some(429) && !self.has_met_429 => {
                self.has_met_429 = true;
                self.held_until = now + error.retry_after.unwrap_or_default();
            }
            ArmError::Azure(error) if matches!(error.status, Some(400 | 403 | 405)) => self.shun(now),
            _ => self.progress = Progress::GivenUp,
        }
        self.keep_from(self.held_until.max(now));
    }

    /// Also keeps out what a page that is on its way will say of the resource.
    pub fn forget(&mut self, id: &ArmId) {
        self.entries.remove(id.folded());
    }

    pub fn is_shunned(&self, now: Instant) -> bool {
        now < self.shunned_until
    }

    /// Drops what has expired, and returns whether anything is left to remember.
    pub fn tidy(&mut self, now: Instant) -> bool {
        if !self.is_current(now) {
            self.entries = HashMap::new();
        }
        self.is_current(now) || self.is_shunned(now)
    }

    fn is_current(&self, now: Instant) -> bool {
        self.expires.is_some_and(|end| now <= end)
    }

    fn keep_from(&mut self, time: Instant) {
        self.expires = Some(time + (self.sync_period / KEPT_FOR_SHARE).min(KEPT_AT_MOST));
    }

    fn shun(&mut self, now: Instant) {
        self.progress = Progress::GivenUp;
        self.shunned_until = now + self.sync_period.saturating_mul(SHUNNED_FOR_PERIODS).min(SHUNNED_AT_MOST);
    }
}
