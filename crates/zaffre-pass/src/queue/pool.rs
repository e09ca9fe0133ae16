//! Shares a number of passes out, so that those which hang cannot take them all.
//!
//! A tenant may start a pass only while it runs fewer passes than are free, and one kind of a tenant only while it runs
//! fewer than half of those. Whoever hangs therefore always leaves passes to the others, and no timer has to notice it.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};

use tokio::time::Instant;

/// A line that has the pool to itself gets one of this many parts of it.
const PARTS: usize = 3;

/// The objects that are slow together, and so wait in one line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Line {
    /// A digest of the namespace and the credential, whose sign-in or subscription may hang.
    pub tenant: u64,
    /// A digest of the kind, whose admission webhook or resource provider may hang.
    pub kind: u64,
}

pub(super) struct Pool<K> {
    free: usize,
    waiting: HashMap<Line, VecDeque<(K, Instant)>>,
    /// The lines in which somebody waits. The first one has the next turn.
    turns: VecDeque<Line>,
    running_by_line: HashMap<Line, usize>,
    running_by_tenant: HashMap<u64, usize>,
}

impl<K> Pool<K> {
    pub fn new(most_of_one_line: usize) -> Self {
        Self {
            free: most_of_one_line.saturating_mul(PARTS),
            waiting: HashMap::new(),
            turns: VecDeque::new(),
            running_by_line: HashMap::new(),
            running_by_tenant: HashMap::new(),
        }
    }

    pub fn push(&mut self, line: Line, key: K) {
        let waiting = self.waiting.entry(line).or_insert_with(|| {
            self.turns.push_back(line);
            VecDeque::new()
        });
        waiting.push_back((key, Instant::now()));
    }

    /// Takes the next key that may start. Keys that no longer wait here are dropped on the way.
    pub fn start(&mut self, still_waits: impl Fn(&K) -> bool) -> Option<(K, Line)> {
        while self.free > 0 {
            let line = self.turns.remove(self.turns.iter().position(|line| self.has_room_for(*line))?)?;
            let waiting = self.waiting.get_mut(&line)?;
            let next = std::iter::from_fn(|| waiting.pop_front()).find(|(key, _)| still_waits(key));
            if waiting.is_empty() {
                self.waiting.remove(&line);
            } else {
                self.turns.push_back(line);
            }
            if let Some((key, _)) = next {
                self.free -= 1;
                *self.running_by_line.entry(line).or_default() += 1;
                *self.running_by_tenant.entry(line.tenant).or_default() += 1;
                return Some((key, line));
            }
        }
        None
    }

    fn has_room_for(&self, line: Line) -> bool {
        self.running_by_tenant.get(&line.tenant).is_none_or(|running| *running < self.free)
            && self.running_by_line.get(&line).is_none_or(|running| running * (PARTS - 1) < self.free)
    }

    pub fn end(&mut self, line: Line) {
        self.free += 1;
        count_down(self.running_by_line.entry(line));
        count_down(self.running_by_tenant.entry(line.tenant));
    }

    /// When the key that has waited longest came.
    pub fn oldest(&self, still_waits: impl Fn(&K) -> bool) -> Option<Instant> {
        self.waiting.values().filter_map(|line| Some(line.iter().find(|(key, _)| still_waits(key))?.1)).min()
    }
}

fn count_down<K>(count: Entry<K, usize>) {
    match count {
        Entry::Occupied(mut count) if *count.get() > 1 => *count.get_mut() -= 1,
        Entry::Occupied(count) => _ = count.remove(),
        Entry::Vacant(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many passes start when each of the lines gets a thousand keys, and none ends.
    fn fill(pool: &mut Pool<()>, tenant: u64, kinds: std::ops::Range<u64>) -> usize {
        kinds.for_each(|kind| (0..1000).for_each(|_| pool.push(Line { tenant, kind }, ())));
        std::iter::from_fn(|| pool.start(|()| true)).count()
    }

    #[test]
    fn a_tenant_or_a_kind_that_hangs_leaves_the_next_one_half_of_its_usual_passes() {
        let pool = &mut Pool::new(64);
        assert_eq!([fill(pool, 1, 0..20), fill(pool, 2, 0..20)], [96, 48]);
        let pool = &mut Pool::new(64);
        assert_eq!([fill(pool, 1, 0..1), fill(pool, 1, 1..2)], [64, 32]);
    }

    #[test]
    fn a_newcomer_gets_a_turn_before_any_line_gets_its_second() {
        let mut pool = Pool::new(1);
        (0..10).for_each(|tenant| _ = fill(&mut pool, tenant, 0..1));
        pool.push(Line { tenant: 10, kind: 0 }, ());
        let mut running = Line::default();
        let started = std::iter::repeat_with(|| {
            pool.end(running);
            running = pool.start(|()| true).unwrap().1;
            running.tenant
        });
        assert!(started.take(11).any(|tenant| tenant == 10));
    }
}
