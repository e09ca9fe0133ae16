//! What a pass tells its caller.

use jiff::Timestamp;
use zaffre_engine::{End, Setback, Standing};
use zaffre_model::Reason;
use zaffre_plan::exports::Exports;

use super::PassResult;
use crate::Again;

/// How a pass has ended.
pub struct Ending {
    /// The result, as the metrics count it.
    pub result: PassResult,
    /// When the object wants its next pass, if nothing wakes it first.
    pub again: Option<Again>,
    /// What the pass has found. The operator keeps all that on the object, so only a command gets it here.
    pub account: Account,
}

/// What one pass has found, for a command that must tell its user and decide whether to go on.
#[derive(Default)]
pub struct Account {
    /// Each resource that a recipe wanted present or absent.
    pub resources: Vec<Standing>,
    /// What has held up the pass or any of those resources, the gravest first.
    pub setbacks: Vec<Setback>,
    /// What the recipe of a cluster, a machine or a pool says that it waits for.
    pub of_recipe: Option<Setback>,
    /// The pass stopped early, since it has changed the object itself, and another pass must follow.
    pub is_cut_short: bool,
    /// The JSON Pointers of the values that the spec takes from a Secret or a ConfigMap which is not known.
    pub gaps: Vec<String>,
    /// What is worth telling although it stops nothing, such as that a restart is pending or that a field is ignored.
    pub notes: Vec<String>,
    /// Why the resource of a deleted object stays, in words that complete "It stays, since".
    pub kept: Option<String>,
    /// The object remembered an earlier write when the pass began.
    pub had_intent: bool,
    /// What the object exports. A command's pass stores none of it, since a plan may have to hold some values back.
    pub exports: Exports,
    /// The end of a deletion's delay that a rehearsal has looked past.
    pub not_before: Option<Timestamp>,
}

impl Account {
    /// Whether some resource differs from its spec and is left so, for this reason.
    pub fn leaves_for(&self, reason: &Reason) -> bool {
        self.resources.iter().any(|standing| matches!(&standing.result, Ok(End::Left(why)) if why.reason == *reason))
    }
}
