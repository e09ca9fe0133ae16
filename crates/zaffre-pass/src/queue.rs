//! One queue for all kinds. Changes overtake rechecks, and an object is in at most one pass at a time.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::hash::Hash;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;
use tokio::time::Instant;
use zaffre_arm::Priority;

/// Rechecks get at most this share of the passes, so that a change always finds one free.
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
    /// Due now or, during a pass, right after it.
    due: Option<Priority>,
    running: Option<Priority>,
    timer: Option<(Instant, Priority)>,
}

impl Slot {
    fn waits_as(&self, priority: Priority) -> bool {
        self.due == Some(priority) && self.running.is_none()
    }
}

struct State<K> {
    slots: HashMap<K, Slot>,
    /// An entry counts only while its slot is due with that priority, so that overtaking needs no search.
    changes: VecDeque<(K, Instant)>,
    rechecks: VecDeque<(K, Instant)>,
    timers: BTreeSet<(Instant, K)>,
    running: usize,
    running_rechecks: usize,
}

/// The keys that are due for a pass, now or later.
pub struct Queue<K> {
    state: Mutex<State<K>>,
    stirred: Notify,
    most_running: usize,
}

impl<K: Clone + Ord + Hash> State<K> {
    fn add(&mut self, key: &K, priority: Priority) {
        let slot = self.slots.entry(key.clone()).or_default();
        if let Some((when, _)) = slot.timer.take() {
            self.timers.remove(&(when, key.clone()));
        }
        if slot.due == Some(Priority::Change) || slot.due == Some(priority) {
            return;
        }
        slot.due = Some(priority);
        if slot.running.is_none() {
            self.line(priority).push_back((key.clone(), Instant::now()));
        }
    }

    fn line(&mut self, priority: Priority) -> &mut VecDeque<(K, Instant)> {
        match priority {
            Priority::Change => &mut self.changes,
            Priority::Recheck => &mut self.rechecks,
        }
    }

    fn start(&mut self, priority: Priority) -> Option<(K, Priority)> {
        while let Some((key, _)) = self.line(priority).pop_front() {
            if let Some(slot) = self.slots.get_mut(&key).filter(|slot| slot.waits_as(priority)) {
                slot.running = slot.due.take();
                self.running += 1;
                self.running_rechecks += usize::from(priority == Priority::Recheck);
                return Some((key, priority));
            }
        }
        None
    }

    fn fire_timers(&mut self, now: Instant) {
        while let Some((_, key)) = self.timers.first().filter(|(when, _)| *when <= now).cloned() {
            let timer = self.slots.get(&key).and_then(|slot| slot.timer);
            self.add(&key, timer.expect("a timer is in its slot too").1);
        }
    }
}

impl<K: Clone + Ord + Hash> Queue<K> {
    pub(crate) fn new(most_running: usize) -> Self {
        let state = State {
            slots: HashMap::new(),
            changes: VecDeque::new(),
            rechecks: VecDeque::new(),
            timers: BTreeSet::new(),
            running: 0,
            running_rechecks: 0,
        };
        Self { state: Mutex::new(state), stirred: Notify::new(), most_running }
    }

    fn state(&self) -> MutexGuard<'_, State<K>> {
        self.state.lock()
    }

    /// Asks for a pass as soon as may be.
    pub fn add(&self, key: &K, priority: Priority) {
        self.state().add(key, priority);
        self.stirred.notify_one();
    }

    /// Asks for another pass if one is running, since that one may have read what has just changed.
    pub fn repeat_if_running(&self, key: &K) {
        let mut state = self.state();
        if let Some(priority) = state.slots.get(key).and_then(|slot| slot.running) {
            state.add(key, priority);
        }
    }

    /// How many objects wait for their pass to start, and how long the first of them has.
    pub fn backlog(&self, priority: Priority) -> (usize, Duration) {
        let state = self.state();
        let mut line = if priority == Priority::Change { state.changes.iter() } else { state.rechecks.iter() };
        let first = line.find(|(key, _)| state.slots.get(key).is_some_and(|slot| slot.waits_as(priority)));
        let Some((_, since)) = first else { return (0, Duration::ZERO) };
        (state.slots.values().filter(|slot| slot.waits_as(priority)).count(), since.elapsed())
    }

    /// Waits for the next pass to run, which must be ended with [`Self::done`].
    pub async fn next(&self) -> (K, Priority) {
        loop {
            let next_timer = {
                let mut state = self.state();
                state.fire_timers(Instant::now());
                if state.running < self.most_running {
                    let may_recheck = state.running_rechecks < self.most_running.div_ceil(RECHECK_SHARE);
                    let next = state
                        .start(Priority::Change)
                        .or_else(|| may_recheck.then(|| state.start(Priority::Recheck))?);
                    if let Some(next) = next {
                        return next;
                    }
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
    pub fn done(&self, key: &K, again: Option<Again>) {
        let mut state = self.state();
        let Some(slot) = state.slots.remove(key) else { return };
        state.running -= 1;
        state.running_rechecks -= usize::from(slot.running == Some(Priority::Recheck));
        if let Some(priority) = slot.due {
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

    #[tokio::test(start_paused = true)]
    async fn a_change_overtakes_rechecks_which_never_take_every_place() {
        let queue = Queue::new(4);
        for key in 0..100 {
            queue.add(&key, Recheck);
        }
        assert_eq!(queue.next().await, (0, Recheck));
        assert_eq!(queue.next().now_or_never(), None);
        queue.add(&50, Change);
        assert_eq!(queue.next().await, (50, Change));
    }

    #[tokio::test(start_paused = true)]
    async fn the_backlog_leaves_out_what_runs_or_has_overtaken() {
        let queue = Queue::new(4);
        for key in 0..3 {
            queue.add(&key, Recheck);
            tokio::time::advance(Duration::from_secs(1)).await;
        }
        queue.add(&0, Change);
        assert_eq!(queue.backlog(Recheck), (2, Duration::from_secs(2)));
        assert_eq!(queue.backlog(Change), (1, Duration::ZERO));
        queue.next().await;
        assert_eq!(queue.backlog(Change), (0, Duration::ZERO));
    }

    #[tokio::test(start_paused = true)]
    async fn a_wake_during_a_pass_gives_one_more_pass_after_it() {
        let queue = Queue::new(4);
        queue.repeat_if_running(&1);
        queue.add(&1, Change);
        assert_eq!(queue.next().await, (1, Change));
        queue.add(&1, Change);
        queue.repeat_if_running(&1);
        assert_eq!(queue.next().now_or_never(), None);
        queue.done(&1, Some(Again { after: Duration::from_hours(1), priority: Recheck }));
        assert_eq!(queue.next().now_or_never(), Some((1, Change)));
        queue.done(&1, None);
        assert!(queue.state().slots.is_empty());
    }

    #[tokio::test(start_paused = true)]
    async fn a_timer_fires_unless_a_wake_replaces_it() {
        let queue = Queue::new(4);
        let start = Instant::now();
        for (key, seconds) in [(1, 10), (2, 20)] {
            queue.add(&key, Change);
            queue.next().await;
            queue.done(&key, Some(Again { after: Duration::from_secs(seconds), priority: Recheck }));
        }
        queue.add(&1, Change);
        assert_eq!(queue.next().await, (1, Change));
        queue.done(&1, None);
        assert_eq!((queue.next().await, start.elapsed()), ((2, Recheck), Duration::from_secs(20)));
    }
}
