//! Reads of Azure that a pass needs beside those of its recipe.

use std::sync::Arc;

use zaffre_arm::Session;
use zaffre_engine::{Claimant, Job, Ledger, Notice, Setback};
use zaffre_model::{Answer, ArmId, Facts, Memory, Problem, Query, Reason, Recipe, Rules, Secrets, Wants};

use super::tracked::Tracked;

struct Reading(Vec<Query>);

impl Recipe for Reading {
    type Report = Vec<Answer>;

    fn wants(&self, facts: &Facts) -> Wants<Self::Report> {
        let report = self.0.iter().filter_map(|query| facts.answer(query).cloned()).collect();
        Wants { queries: self.0.clone(), report, ..Wants::default() }
    }
}

/// It only reads, and so has nothing to remember.
impl Ledger for Reading {
    fn recall(&self, _: &ArmId) -> Memory {
        Memory::default()
    }

    async fn before_write(&self, notice: &Notice<'_>, _: &Memory) -> Result<(), Problem> {
        Err(Problem::error(Reason::Failed, format!("A read must not {}", notice.summary)))
    }
}

/// The answers, in the order of the queries.
pub(super) async fn ask(tracked: &Tracked<'_>, session: &Session, queries: Vec<Query>) -> Result<Vec<Answer>, Setback> {
    // Under the object's own name, a job that needs no lane would give up those that the object holds.
    let claimant = Claimant { name: "".into(), wake: Arc::new(|| ()) };
    let (reading, rules, secrets) = (Reading(queries), Rules::default(), Secrets::default());
    let job = Job { claimant: &claimant, ..tracked.job(session, &rules, &secrets, &reading) };
    let pass = tracked.shared.engine.run(&reading, &job).await;
    pass.setback.map_or(Ok(pass.report), Err)
}
