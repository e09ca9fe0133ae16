//! The engine and the session of a command.

use std::slice;

use zaffre_arm::{Priority, Session};
use zaffre_engine::Engine;
use zaffre_model::{Answer, ArmId, Problem, Query, Secrets};

use super::patience::Patience;
use crate::offline::Source;
use crate::sign_in;

pub struct Azure {
    pub(super) session: Session,
    pub(super) engine: Engine,
}

impl Azure {
    /// Signs in, and makes the session's subscription that of the objects which have no other.
    pub fn sign_in(source: &mut Source) -> anyhow::Result<Self> {
        let session = sign_in::session(source.subscription.as_deref().filter(|id| !id.trim().is_empty()))?;
        source.subscription = Some(session.subscription().to_owned());
        Ok(Self::new(session))
    }

    pub fn new(session: Session) -> Self {
        Self { session, engine: Engine::default() }
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn subscription(&self) -> &str {
        self.session.subscription()
    }

    /// Reads, and sits out throttling and faults that pass.
    pub async fn read(&self, query: &Query, secrets: &Secrets) -> Result<Answer, Problem> {
        let mut patience = Patience::for_reads();
        loop {
            match self.engine.read(slice::from_ref(query), &self.session, Priority::Change, secrets).await {
                Ok(mut answers) => return Ok(answers.pop().expect("a query has an answer or a setback")),
                Err(setback) => tokio::time::sleep(patience.wait_after(&setback)?).await,
            }
        }
    }
}

/// Such as `subnets/nodes`.
pub(super) fn label(id: &ArmId) -> String {
    id.levels().last().map_or_else(String::new, |level| format!("{}/{}", level.collection, level.name))
}
