//! Which item of Azure's list stands for which item of ours.

use std::collections::HashMap;

use serde_json::Value;

use super::candidates::Candidates;
use super::differences::matches;
use super::place::{Place, name_of};

/// A one-to-one pairing of rendered items with live ones.
pub(super) struct Pairing {
    /// By rendered item, the position of its live one.
    pub(super) partners: Vec<Option<usize>>,
    /// By live item, the position of its rendered one.
    owners: Vec<Option<usize>>,
}

impl Pairing {
    /// Pairs by name where the items have one, else by position where order has meaning, else by content.
    pub(super) fn new(list: &Place, places: &[Place], sent: &[Value], live: &[Value]) -> Self {
        let mut pairing = Self { partners: vec![None; sent.len()], owners: vec![None; live.len()] };
        if places.iter().all(|place| place.name().is_some()) {
            pairing.pair_by_name(places, live);
        } else if list.is_ordered(sent) {
            (0..sent.len().min(live.len())).for_each(|index| pairing.join(index, index));
        } else {
            let index = Candidates::among(live);
            let candidates: Vec<_> = places.iter().zip(sent).map(|(place, item)| index.of(place, item)).collect();
            pairing.pair_by_content(&candidates, &|ours, theirs| matches(&places[ours], &sent[ours], &live[theirs]));
            // What is left, if it is as many on both sides, was most likely edited rather than replaced.
            let (ours, theirs): (Vec<_>, Vec<_>) = (pairing.missing().collect(), pairing.foreign().collect());
            if ours.len() == theirs.len() {
                ours.into_iter().zip(theirs).for_each(|(ours, theirs)| pairing.join(ours, theirs));
            }
        }
        pairing
    }

    /// The positions of the rendered items that Azure lacks.
    pub(super) fn missing(&self) -> impl Iterator<Item = usize> {
        (0..self.partners.len()).filter(|ours| self.partners[*ours].is_none())
    }

    /// The positions of the live items that were not rendered.
    pub(super) fn foreign(&self) -> impl Iterator<Item = usize> {
        (0..self.owners.len()).filter(|theirs| self.owners[*theirs].is_none())
    }

    fn join(&mut self, ours: usize, theirs: usize) {
        self.partners[ours] = Some(theirs);
        self.owners[theirs] = Some(ours);
    }

    fn pair_by_name(&mut self, places: &[Place], live: &[Value]) {
        let mut positions: HashMap<_, _> = (live.iter().enumerate().rev())
            .filter_map(|(at, item)| Some((name_of(item)?.to_lowercase(), at)))
            .collect();
        for (ours, place) in places.iter().enumerate() {
            if let Some(theirs) = place.name().and_then(|name| positions.remove(&name.to_lowercase())) {
                self.join(ours, theirs);
            }
        }
    }

    /// A maximum matching. A greedy one will not do, since an item that sets few fields fits several live ones.
    fn pair_by_content(&mut self, candidates: &[&[usize]], fits: &impl Fn(usize, usize) -> bool) {
        let mut next = 0;
        for (ours, own) in candidates.iter().enumerate() {
            // Azure mostly keeps the order, so the search starts after the last find.
            let (before, after) = own.split_at(own.partition_point(|theirs| *theirs < next));
            let is_free_and_fits = |theirs: &usize| self.owners[*theirs].is_none() && fits(ours, *theirs);
            if let Some(theirs) = after.iter().chain(before).copied().find(is_free_and_fits) {
                self.join(ours, theirs);
                next = theirs + 1;
            }
        }
        let (mut tried, mut unpaired) = (vec![false; self.owners.len()], self.foreign().count());
        for ours in self.missing().collect::<Vec<_>>() {
            if unpaired > 0 && self.make_room(ours, candidates, fits, &mut tried) {
                tried.fill(false);
                unpaired -= 1;
            }
        }
    }

    /// Finds a partner for `ours` by moving other items on to other partners.
    fn make_room(
        &mut self,
        ours: usize,
        candidates: &[&[usize]],
        fits: &impl Fn(usize, usize) -> bool,
        tried: &mut [bool],
    ) -> bool {
        let mut reached_from = HashMap::new();
        let mut seekers = vec![ours];
        while let Some(seeker) = seekers.pop() {
            for &theirs in candidates[seeker] {
                if tried[theirs] || !fits(seeker, theirs) {
                    continue;
                }
                tried[theirs] = true;
                reached_from.insert(theirs, seeker);
                if let Some(owner) = self.owners[theirs] {
                    seekers.push(owner);
                    continue;
                }
                let mut free = Some(theirs);
                while let Some(theirs) = free {
                    let mover = reached_from[&theirs];
                    free = self.partners[mover];
                    self.join(mover, theirs);
                }
                return true;
            }
        }
        false
    }
}
