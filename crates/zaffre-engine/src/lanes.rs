//! Lanes: resources that Azure cannot write at once take turns, per parent.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use zaffre_catalog::quirks;
use zaffre_model::ArmId;

/// Each of its machines would create it, and Azure offers no precondition that lets only the first through.
const SHARED_BY_MACHINES: &str = "Microsoft.Compute/availabilitySets";

/// Who runs a pass, and how to ask for another one.
#[derive(Clone)]
pub struct Claimant {
    /// The same in every pass of one object, and in no other's.
    pub name: Arc<str>,
    /// Called when a lane that it waits for is free.
    pub wake: Arc<dyn Fn() + Send + Sync>,
}

struct Ticket {
    claimant: Claimant,
    resource: ArmId,
}

#[derive(Default)]
struct Lane {
    holder: Option<Ticket>,
    waiting: VecDeque<Ticket>,
}

/// The lanes that someone holds or waits for.
#[derive(Default)]
pub(crate) struct Lanes(Mutex<State>);

#[derive(Default)]
struct State {
    lanes: HashMap<ArmId, Lane>,
    /// The lanes in which each claimant has a ticket. Every pass leaves its lanes, and most passes have none.
    by_claimant: HashMap<Arc<str>, BTreeSet<ArmId>>,
}

/// The resource whose lane a write of `id` needs.
pub(crate) fn lane_of(id: &ArmId) -> Option<ArmId> {
    if zaffre_model::Principal::of(id).is_some() {
        return None;
    }
    let arm_type = id.arm_type();
    if quirks::shares_parent_lane(&arm_type) {
        return id.parent();
    }
    (quirks::has_lane(&arm_type) || id.is_of_type(SHARED_BY_MACHINES)).then(|| id.clone())
}

impl Lanes {
    /// Takes the lane, or queues for it and returns false.
    pub(crate) fn enter(&self, lane: &ArmId, claimant: &Claimant, resource: &ArmId) -> bool {
        let State { lanes, by_claimant } = &mut *self.0.lock();
        by_claimant.entry(claimant.name.clone()).or_default().insert(lane.clone());
        let lane = lanes.entry(lane.clone()).or_default();
        let is_ours = |ticket: &Ticket| ticket.claimant.name == claimant.name && ticket.resource == *resource;
        let ticket = Ticket { claimant: claimant.clone(), resource: resource.clone() };
        if lane.holder.as_ref().is_none_or(is_ours) {
            lane.waiting.retain(|waiting| !is_ours(waiting));
            lane.holder = Some(ticket);
            return true;
        }
        if !lane.waiting.iter().any(is_ours) {
            lane.waiting.push_back(ticket);
        }
        false
    }

    /// Gives up the claimant's places but those of the resources to `keep`, and wakes the next in each lane so freed.
    ///
    /// Only one is woken, so a waiter that no longer wants its turn passes it on by leaving too.
    pub(crate) fn leave(&self, claimant: &str, keep: impl Fn(&ArmId) -> bool) {
        let leaves = |ticket: &Ticket| *ticket.claimant.name == *claimant && !keep(&ticket.resource);
        let mut next = Vec::new();
        let mut state = self.0.lock();
        let Some((name, mut own)) = state.by_claimant.remove_entry(claimant) else { return };
        own.retain(|id| {
            let Some(lane) = state.lanes.get_mut(id) else { return false };
            let queued = lane.waiting.len();
            lane.waiting.retain(|ticket| !leaves(ticket));
            let has_changed = lane.holder.take_if(|holder| leaves(holder)).is_some() || lane.waiting.len() < queued;
            if has_changed && lane.holder.is_none() {
                next.extend(lane.waiting.front().map(|ticket| ticket.claimant.wake.clone()));
            }
            let stays = lane.holder.iter().chain(&lane.waiting).any(|ticket| ticket.claimant.name == name);
            if lane.holder.is_none() && lane.waiting.is_empty() {
                state.lanes.remove(id);
            }
            stays
        });
        state.by_claimant.extend((!own.is_empty()).then_some((name, own)));
        drop(state);
        for wake in next {
            wake();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_turn_passes_down_the_queue_even_when_a_waiter_gives_up() {
        let woken = Arc::new(Mutex::new(Vec::new()));
        let claimant = |name: &'static str| {
            let woken = woken.clone();
            Claimant { name: name.into(), wake: Arc::new(move || woken.lock().push(name)) }
        };
        let lane: ArmId = "/subscriptions/s".parse().unwrap();
        let lanes = Lanes::default();
        let entered = ["a", "b", "c", "a"].map(|name| lanes.enter(&lane, &claimant(name), &lane));
        assert_eq!(entered, [true, false, false, true]);

        lanes.leave("a", |_| true);
        assert!(woken.lock().is_empty());
        lanes.leave("a", |_| false);
        lanes.leave("b", |_| false);
        assert_eq!(*woken.lock(), ["b", "c"]);
        assert!(lanes.enter(&lane, &claimant("c"), &lane));
    }
}
