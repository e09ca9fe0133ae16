//! Objects that lead back to themselves.

use zaffre_model::Mistake;

use super::Resource;
use super::review::{Level, Review};

/// The most objects of a cycle that a message names.
const MOST_NAMED: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tie {
    Owner,
    /// The object reads what the other one exports.
    Export,
    /// The object holds the other's id, which is known before the other exists.
    Reference,
}

pub(super) struct Edge {
    pub field: String,
    pub to: usize,
    pub tie: Tie,
}

/// Reports each cycle. `edges` holds, for each resource, the edges that lead away from it.
pub(super) fn check(resources: &[Resource], edges: &[Vec<Edge>], review: &mut Review) {
    let report = |review: &mut Review, cycle: &[&Edge], level: Level, outcome: &str| {
        let (Some(first), Some(last)) = (cycle.first(), cycle.last()) else { return };
        let title = |edge: &&Edge| format!("{} {}", resources[edge.to].manifest.kind(), resources[edge.to].name());
        let mut names: Vec<_> = [last].into_iter().chain(cycle).take(MOST_NAMED).map(title).collect();
        names.extend((cycle.len() >= MOST_NAMED).then(|| "…".to_owned()));
        let message = format!("leads back to this object ({}), {outcome}", names.join(" -> "));
        review.add(&resources[last.to].manifest, level, Mistake::new(&first.field, message));
    };
    for cycle in find(edges, |edge| edge.tie != Tie::Reference) {
        report(review, &cycle, Level::Mistake, "so none of them can ever be created");
    }
    for cycle in find(edges, |_| true).iter().filter(|cycle| cycle.iter().any(|edge| edge.tie == Tie::Reference)) {
        report(review, cycle, Level::Doubt, "so one is sent before what it refers to exists");
    }
}

/// Cycles that share no object. The walk keeps its own stack, since a chain can be as long as the input.
fn find(edges: &[Vec<Edge>], counts: impl Fn(&Edge) -> bool) -> Vec<Vec<&Edge>> {
    let mut cycles = Vec::new();
    let mut unseen: Vec<_> = edges.iter().map(|own| own.iter()).collect();
    let mut is_visited = vec![false; edges.len()];
    // For each object on the path, the number of edges that lead to it from the start.
    let mut depths = vec![None; edges.len()];
    for start in 0..edges.len() {
        if std::mem::replace(&mut is_visited[start], true) {
            continue;
        }
        depths[start] = Some(0);
        let (mut path, mut free_from): (Vec<&Edge>, _) = (Vec::new(), 0);
        loop {
            let here = path.last().map_or(start, |edge| edge.to);
            let Some(edge) = unseen[here].find(|edge| counts(edge)) else {
                depths[here] = None;
                free_from = free_from.min(path.len());
                if path.pop().is_none() {
                    break;
                }
                continue;
            };
            if let Some(depth) = depths[edge.to].filter(|depth| *depth >= free_from) {
                cycles.push([&path[depth..], &[edge]].concat());
                free_from = path.len() + 1;
            } else if !std::mem::replace(&mut is_visited[edge.to], true) {
                path.push(edge);
                depths[edge.to] = Some(path.len());
            }
        }
    }
    cycles
}
