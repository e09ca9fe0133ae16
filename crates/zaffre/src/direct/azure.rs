//! The engine and the session of a command, and the memory that lasts as long as it runs.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use zaffre_arm::{Priority, Session};
use zaffre_capi::Memories;
use zaffre_engine::{Claimant, Engine, Job, Ledger, Notice};
use zaffre_model::{Answer, ArmId, Facts, Memory, Problem, Query, Recipe, Rules, Secrets, Wants};

use super::patience::Patience;
use super::work::{Shape, Task};
use crate::offline::Source;
use crate::{sign_in, terminal};

pub struct Azure {
    session: Session,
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

    pub fn subscription(&self) -> &str {
        self.session.subscription()
    }

    /// A job that cannot write.
    pub(super) fn job<'a>(
        &'a self,
        rules: &'a Rules,
        secrets: &'a Secrets,
        ledger: &'a Notebook,
        claimant: &'a Claimant,
    ) -> Job<'a, Notebook> {
        let (session, priority, may_write) = (&self.session, Priority::Change, Arc::new(|| false));
        Job { session, delegate: None, recent: None, rules, priority, secrets, ledger, claimant, may_write }
    }

    /// Reads, and sits out throttling and faults that pass.
    pub async fn read(&self, query: &Query, secrets: &Secrets) -> Result<Answer, Problem> {
        let (rules, ledger) = (Rules::default(), Notebook::default());
        let claimant = Claimant { name: "".into(), wake: Arc::new(|| ()) };
        let mut patience = Patience::for_reads();
        loop {
            let pass = self.engine.run(&Reading(query), &self.job(&rules, secrets, &ledger, &claimant)).await;
            match pass.setback {
                Some(setback) => tokio::time::sleep(patience.wait_after(&setback)?).await,
                None => return Ok(pass.report.expect("a query has an answer or a setback")),
            }
        }
    }
}

struct Reading<'a>(&'a Query);

impl Recipe for Reading<'_> {
    type Report = Option<Answer>;

    fn wants(&self, facts: &Facts) -> Wants<Self::Report> {
        Wants { queries: vec![self.0.clone()], report: facts.answer(self.0).cloned(), ..Wants::default() }
    }
}

/// What is remembered of one object's resources. It announces each write.
#[derive(Default)]
pub(super) struct Notebook {
    memories: Mutex<Memories>,
    title: String,
    has_many: bool,
}

impl Notebook {
    pub fn of(task: &Task) -> Self {
        Self { title: task.resource.to_string(), has_many: matches!(task.shape, Shape::Many(_)), ..Self::default() }
    }

    /// The news of a resource, with its name unless the object stands for no other.
    pub fn about(&self, id: &ArmId, news: &str) -> String {
        if self.has_many { format!("{}: {news}", label(id)) } else { news.to_owned() }
    }

    pub fn memories(&self) -> MutexGuard<'_, Memories> {
        self.memories.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn tell(&self, news: impl std::fmt::Display) {
        terminal::tell(format_args!("{}: {news}", self.title));
    }
}

impl Ledger for Notebook {
    fn recall(&self, id: &ArmId) -> Memory {
        self.memories().get(id).cloned().unwrap_or_default()
    }

    async fn before_write(&self, notice: &Notice<'_>, memory: &Memory) -> Result<(), Problem> {
        self.memories().insert(notice.id.clone(), memory.clone());
        self.tell(self.about(notice.id, &notice.summary.replace(" the resource", "")));
        Ok(())
    }
}

/// Such as `subnets/nodes`.
pub(super) fn label(id: &ArmId) -> String {
    id.levels().last().map_or_else(String::new, |level| format!("{}/{}", level.collection, level.name))
}
