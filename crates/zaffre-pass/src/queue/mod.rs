//! One queue for all kinds. Changes overtake rechecks, and an object is in at most one pass at a time.

mod pool;

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;
use tokio::time::Instant;
use zaffre_arm::Priority;
use zaffre_object::Key;

use self::pool::{Line, Pool};

/// Changes get this many times the passes of rechecks. The two have separate pools, so a change never waits for a recheck.
const RECHECK_SHARE: usize = 4;

/// When an object wants its next pass, if nothing wakes it first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Again {
    /// The time until that pass.
    pub after: Duration,
    /// The line that the object then joins.
    pub priority: Priority,
}

#[derive(Default)]
struct Slot {
    /// The object is due now or, during a pass, right after it.
    due: Option<Priority>,
    running: Option<(Priority, Line)>,
    timer: Option<(Instant, Priority)>,
}

impl Slot {
    fn waits_as(&self, priority: Priority) -> bool {
        self.due == Some(priority) && self.running.is_none()
    }
}

struct State {
    slots: HashMap<Key, Slot>,
    /// The changes and the rechecks. An entry counts only while its slot is due with that priority, so overtaking needs no search.
    pools: [Pool<Key>; 2],
    timers: BTreeSet<(Instant, Key)>,
    /// A digest of the credential of each object that does not use the one of its namespace.
    credentials: HashMap<Key, u64>,
}

/// The objects that are due for a pass, now or later.
pub struct Queue {
    state: Mutex<State>,
    stirred: Notify,
}

fn pool_of(priority: Priority) -> usize {
    usize::from(priority == Priority::Recheck)
}

fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl State {
    fn add(&mut self, key: &Key, priority: Priority) {
        let slot = self.slots.entry(key.clone()).or_default();
        if let Some((when, _)) = slot.timer.take() {
            self.timers.remove(&(when, key.clone()));
        }
        if slot.due == Some(Priority::Change) || slot.due == Some(priority) {
            return;
        }
        slot.due = Some(priority);
        if slot.running.is_none() {
            let tenant = digest((&key.namespace, self.credentials.get(key)));
            let line = Line { tenant, kind: digest((key.kind.group, key.kind.name)) };
            self.pools[pool_of(priority)].push(line, key.clone());
        }
    }

    fn start(&mut self, priority: Priority) -> Option<(Key, Priority)> {
        let still_waits = |key: &Key| self.slots.get(key).is_some_and(|slot| slot.waits_as(priority));
        let (key, line) = self.pools[pool_of(priority)].start(still_waits)?;
        self.slots.insert(key.clone(), Slot { running: Some((priority, line)), ..Slot::default() });
        Some((key, priority))
    }

    fn fire_timers(&mut self, now: Instant) {
        while let Some((_, key)) = self.timers.first().filter(|(when, _)| *when <= now).cloned() {
            let timer = self.slots.get(&key).and_then(|slot| slot.timer);
            self.add(&key, timer.expect("a timer is in its slot too").1);
        }
    }
}

impl Queue {
    /// A queue that runs at most `most_running` changes of one kind and one credential at once.
    pub(crate) fn new(most_running: usize) -> Self {
        let state = State {
            slots: HashMap::new(),
            pools: [Pool::new(most_running), Pool::new(most_running.div_ceil(RECHECK_SHARE))],
            timers: BTreeSet::new(),
            credentials: HashMap::new(),
        };
        Self { state: Mutex::new(state), stirred: Notify::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Notes what an object signs in with, or with none that it uses its namespace's credential or is gone.
    pub(crate) fn set_credential(&self, key: &Key, credential: Option<impl Hash>) {
        let credentials = &mut self.state().credentials;
        match credential {
            Some(credential) => credentials.insert(key.clone(), digest(credential)),
            None => credentials.remove(key),
        };
    }

    /// Asks for a pass as soon as may be.
    pub fn add(&self, key: &Key, priority: Priority) {
        self.state().add(key, priority);
        self.stirred.notify_one();
    }

    /// Asks for another pass if one is running, since that one may have read what has just changed.
    pub fn repeat_if_running(&self, key: &Key) {
        let mut state = self.state();
        if let Some((priority, _)) = state.slots.get(key).and_then(|slot| slot.running) {
            state.add(key, priority);
        }
    }

    /// How many objects wait for their pass to start, and how long the first of them has.
    pub fn backlog(&self, priority: Priority) -> (usize, Duration) {
        let state = self.state();
        let still_waits = |key: &Key| state.slots.get(key).is_some_and(|slot| slot.waits_as(priority));
        let Some(since) = state.pools[pool_of(priority)].oldest(still_waits) else { return (0, Duration::ZERO) };
        (state.slots.values().filter(|slot| slot.waits_as(priority)).count(), since.elapsed())
    }

    /// Waits for the next pass to run, which must be ended with [`Self::done`].
    pub async fn next(&self) -> (Key, Priority) {
        loop {
            let next_timer = {
                let mut state = self.state();
                state.fire_timers(Instant::now());
                if let Some(next) = state.start(Priority::Change).or_else(|| state.start(Priority::Recheck)) {
                    return next;
                }
                state.timers.first().map(|(when, _)| *when)
            };
            match next_timer {
                Some(when) => drop(tokio::time::timeout_at(when, self.stirred.notified()).await),
                None => self.stirred.notified().await,
            }
        }
    }

    /// Ends a pass.
    pub fn done(&self, key: &Key, again: Option<Again>) {
        let mut state = self.state();
        let Some(Slot { due, running: Some((priority, line)), .. }) = state.slots.remove(key) else { return };
        state.pools[pool_of(priority)].end(line);
        if let Some(priority) = due {
            state.add(key, priority);
        } else if let Some((when, again)) =
            again.and_then(|again| Some((Instant::now().checked_add(again.after)?, again)))
        {
            state.slots.insert(key.clone(), Slot { timer: Some((when, again.priority)), ..Slot::default() });
            state.timers.insert((when, key.clone()));
        }
        self.stirred.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;
    use Priority::{Change, Recheck};

    fn group(number: u32) -> Key {
        let kind = zaffre_catalog::kind("resources.azure.com", "ResourceGroup").unwrap();
        Key { kind, namespace: "a".into(), name: number.to_string().into() }
    }

    #[tokio::test(start_paused = true)]
    async fn passes_that_hang_hold_up_no_other_namespace_or_credential() {
        let (queue, elsewhere) = (Queue::new(4), Key { namespace: "b".into(), ..group(0) });
        (0..100).for_each(|key| queue.add(&group(key), Change));
        assert_eq!(std::iter::from_fn(|| queue.next().now_or_never()).count(), 4);
        queue.set_credential(&group(100), Some("other"));
        for key in [group(100), elsewhere] {
            queue.add(&key, Change);
            assert_eq!(queue.next().now_or_never(), Some((key, Change)));
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_change_overtakes_rechecks_which_never_take_every_place() {
        let queue = Queue::new(4);
        for key in 0..100 {
            queue.add(&group(key), Recheck);
        }
        assert_eq!(queue.next().await, (group(0), Recheck));
        assert_eq!(queue.next().now_or_never(), None);
        queue.add(&group(50), Change);
        assert_eq!(queue.next().await, (group(50), Change));
    }

    #[tokio::test(start_paused = true)]
    async fn the_backlog_leaves_out_what_runs_or_has_overtaken() {
        let queue = Queue::new(4);
        for key in 0..3 {
            queue.add(&group(key), Recheck);
            tokio::time::advance(Duration::from_secs(1)).await;
        }
        queue.add(&group(0), Change);
        assert_eq!(queue.backlog(Recheck), (2, Duration::from_secs(2)));
        assert_eq!(queue.backlog(Change), (1, Duration::ZERO));
        queue.next().await;
        assert_eq!(queue.backlog(Change), (0, Duration::ZERO));
    }

    #[tokio::test(start_paused = true)]
    async fn a_wake_during_a_pass_gives_one_more_pass_after_it() {
        let queue = Queue::new(4);
        queue.repeat_if_running(&group(1));
        queue.add(&group(1), Change);
        assert_eq!(queue.next().await, (group(1), Change));
        queue.add(&group(1), Change);
        queue.repeat_if_running(&group(1));
        assert_eq!(queue.next().now_or_never(), None);
        queue.done(&group(1), Some(Again { after: Duration::from_hours(1), priority: Recheck }));
        assert_eq!(queue.next().now_or_never(), Some((group(1), Change)));
        queue.done(&group(1), None);
        assert!(queue.state().slots.is_empty());
    }

    #[tokio::test(start_paused = true)]
    async fn a_timer_fires_unless_a_wake_replaces_it() {
        let queue = Queue::new(4);
        let start = Instant::now();
        for (key, seconds) in [(1, 10), (2, 20)] {
            queue.add(&group(key), Change);
            queue.next().await;
            queue.done(&group(key), Some(Again { after: Duration::from_secs(seconds), priority: Recheck }));
        }
        queue.add(&group(1), Change);
        assert_eq!(queue.next().await, (group(1), Change));
        queue.done(&group(1), None);
        assert_eq!((queue.next().await, start.elapsed()), ((group(2), Recheck), Duration::from_secs(20)));
    }
}
