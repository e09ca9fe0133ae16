//! Reads that a caller needs beside those of a recipe.

use std::sync::Arc;

use zaffre_arm::{Priority, Session};
use zaffre_model::{Answer, Facts, Query, Rules, Secrets};

use crate::{Backend, Claimant, Engine, Job, Setback};

impl Engine {
    /// The answers, in the order of the queries. It takes no lane, and leaves alone those that the caller holds.
    pub async fn read(
        &self,
        queries: &[Query],
        (backend, session): (&dyn Backend, &Session),
        priority: Priority,
        secrets: &Secrets,
    ) -> Result<Vec<Answer>, Setback> {
        let (rules, claimant) = (&Rules::default(), &Claimant { name: "".into(), wake: Arc::new(|| ()) });
        let may_write = Arc::new(|| false);
        let job = Job {
            backend,
            session,
            delegate: None,
            recent: None,
            rules,
            priority,
            secrets,
            ledger: &(),
            claimant,
            may_write,
        };
        let mut facts = Facts::default();
        let failure = self.ask(queries, &job, &mut facts).await;
        failure.map_or_else(|| Ok(queries.iter().filter_map(|query| facts.answer(query).cloned()).collect()), Err)
    }
}
