//! The rule by which a recipe is asked again and again, until it wants nothing new.

use std::collections::HashSet;

use crate::{Action, ArmId, Facts, Query, Recipe, Wants};

/// What a recipe has wanted in the earlier rounds of one pass. Each want is fulfilled at most once, whether that succeeds or not.
#[derive(Default)]
pub struct Rounds {
    queries: HashSet<Query>,
    resources: HashSet<ArmId>,
    actions: Vec<Action>,
}

/// What one round of a recipe has come to.
pub enum Round<Report> {
    /// The caller must fulfil these wants, add what it learns to the facts, and ask again.
    New(Wants<()>),
    /// The recipe wants nothing new, and this is its last report.
    Last(Report),
}

impl Rounds {
    /// Asks the recipe what it wants under these facts, and leaves out what it has wanted before.
    pub fn next<R: Recipe + ?Sized>(&mut self, recipe: &R, facts: &Facts) -> Round<R::Report> {
        let Wants { mut queries, mut present, mut absent, mut actions, report } = recipe.wants(facts);
        queries.retain(|query| self.queries.insert(query.clone()));
        present.retain(|desired| !self.resources.contains(&desired.id));
        absent.retain(|removal| !self.resources.contains(&removal.id));
        actions.retain(|action| !self.actions.contains(action));
        if queries.is_empty() && present.is_empty() && absent.is_empty() && actions.is_empty() {
            return Round::Last(report);
        }
        let ids = present.iter().map(|desired| &desired.id).chain(absent.iter().map(|removal| &removal.id));
        self.resources.extend(ids.cloned());
        self.actions.extend_from_slice(&actions);
        Round::New(Wants { queries, present, absent, actions, report: () })
    }
}
