//! An engine, the emulator and a ledger in memory, all on a paused clock, with ways to make each of them fail.

#[allow(dead_code, reason = "the simulation shares this file, and uses other parts of it")]
mod azure;
mod notebook;
mod resident;
mod seeds;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use zaffre_arm::{Arm, Priority, Session};
use zaffre_emulator::{CLIENT_ID, SUBSCRIPTION_ID, Settings};
use zaffre_engine::{Claimant, Engine, Job, Nature, Pass, Recent};
use zaffre_model::{ArmId, Desired, Facts, Recipe, Removal, Rules, Secrets, Wants};

use self::azure::credential;
pub use self::azure::{Azure, Mishap, Write};
pub use self::notebook::Notebook;
use self::resident::Index;
pub use self::resident::{Resident, Stored};
pub use self::seeds::{on_paused_clock, seeds};

const MOST_PASSES: usize = 200;

/// One operator process, and the Azure that outlives it.
pub struct Rig {
    pub azure: Arc<Azure>,
    pub engine: Engine,
    pub session: Session,
    /// The objects that the process serves.
    index: Index,
    arm: Arm,
    secrets: Secrets,
}

impl Rig {
    /// `seed` decides what goes wrong once [`Azure::misbehave`] lets anything go wrong.
    pub fn new(settings: Settings, seed: u64) -> Self {
        Self::start(Arc::new(Azure::new(settings, seed)))
    }

    fn start(azure: Arc<Azure>) -> Self {
        let arm = Arm::new(Arc::new(azure::Line(azure.clone())));
        let session = arm.session(credential(SUBSCRIPTION_ID, CLIENT_ID));
        let clock = azure.clone();
        let (index, secrets) = Default::default();
        Self { azure, engine: Engine::with_clock(move || clock.now()), session, index, arm, secrets }
    }

    /// A process that shares only Azure with this one.
    pub fn another_process(&self) -> Self {
        Self::start(self.azure.clone())
    }

    /// A further session, of a principal that has the usual secret.
    pub fn session_as(&self, subscription: &str, client: &str) -> Session {
        self.arm.session(credential(subscription, client))
    }

    /// Forgets lanes, tokens and budgets.
    pub fn restart(&mut self) {
        *self = self.another_process();
    }

    /// Runs one pass, and stores what it has learnt.
    pub async fn pass<R: Recipe>(
        &self,
        recipe: &R,
        rules: &Rules,
        ledger: &Notebook,
        claimant: &Claimant,
        recent: Option<&Recent>,
    ) -> Pass<R::Report> {
        self.run(recipe, &self.job(rules, ledger, claimant, recent)).await
    }

    /// The usual circumstances of a pass.
    pub fn job<'a, L>(
        &'a self,
        rules: &'a Rules,
        ledger: &'a L,
        claimant: &'a Claimant,
        recent: Option<&'a Recent>,
    ) -> Job<'a, L> {
        let (session, secrets, may_write) = (&self.session, &self.secrets, Arc::new(|| true));
        Job {
            backend: &zaffre_engine::Direct,
            session,
            rules,
            priority: Priority::Change,
            secrets,
            ledger,
            claimant,
            may_write,
            delegate: None,
            recent,
        }
    }

    /// The same as [`Self::pass`], in any circumstances.
    pub async fn run<R: Recipe>(&self, recipe: &R, job: &Job<'_, Notebook>) -> Pass<R::Report> {
        job.ledger.set_rules(job.rules);
        let pass = self.engine.run(recipe, job).await;
        for standing in &pass.resources {
            job.ledger.store(&standing.id, &standing.memory).await;
        }
        pass
    }

    /// Runs passes, each as soon as the last one asks, until nothing is in progress or something has failed.
    pub async fn settle<R: Recipe>(&self, recipe: &R, rules: &Rules, ledger: &Notebook) -> Pass<R::Report> {
        for _ in 0..MOST_PASSES {
            let pass = self.pass(recipe, rules, ledger, &lone_claimant(), None).await;
            let setbacks = pass.resources.iter().filter_map(|standing| standing.result.as_ref().err());
            let setbacks: Vec<_> = setbacks.chain(&pass.setback).collect();
            let has_failed = setbacks.iter().any(|setback| setback.nature != Nature::Progress);
            match setbacks.iter().map(|setback| setback.retry_after.unwrap_or(Duration::from_secs(1))).min() {
                Some(wait) if !has_failed => tokio::time::sleep(wait).await,
                _ => return pass,
            }
        }
        panic!("the recipe is still in progress after {MOST_PASSES} passes");
    }
}

/// For an object whose next pass never waits for a wake.
pub fn lone_claimant() -> Claimant {
    Claimant { name: "alone".into(), wake: Arc::new(|| ()) }
}

/// A recipe whose wants depend on no fact.
#[derive(Default)]
pub struct Fixed {
    pub present: Vec<Desired>,
    pub absent: Vec<Removal>,
}

impl Recipe for Fixed {
    type Report = ();

    fn wants(&self, _: &Facts) -> Wants<()> {
        Wants { present: self.present.clone(), absent: self.absent.clone(), ..Wants::default() }
    }
}

/// The id of a resource group of the emulator's subscription.
pub fn group(name: &str) -> ArmId {
    format!("/subscriptions/{SUBSCRIPTION_ID}/resourceGroups/{name}").parse().unwrap()
}

/// Drops `work` at the await that it has reached after so many steps; none if that happened.
///
/// A request takes a step on its way there and one on its way back, and a ledger one around each half of a memory.
pub async fn crashing_after<T>(mut steps: usize, work: impl Future<Output = T>) -> Option<T> {
    let mut work = pin!(work);
    std::future::poll_fn(|context| match work.as_mut().poll(context) {
        Poll::Pending if steps > 0 => {
            steps -= 1;
            Poll::Pending
        }
        Poll::Pending => Poll::Ready(None),
        Poll::Ready(result) => Poll::Ready(Some(result)),
    })
    .await
}

/// Runs every seed, and fails with the first one's complaint and a line for each of the others that failed.
pub fn for_each_seed(usual: Range<u64>, mut run: impl AsyncFnMut(u64) -> Result<(), String>) {
    let mut failures = seeds(usual).filter_map(|seed| {
        let result = catch_unwind(AssertUnwindSafe(|| on_paused_clock(run(seed))));
        let complaint = result.unwrap_or_else(|_| Err("it panicked".into())).err()?;
        Some(format!("ZAFFRE_SEEDS={seed}: {complaint}"))
    });
    let Some(first) = failures.next() else { return };
    let others: Vec<_> = failures.filter_map(|failure| failure.lines().next().map(str::to_owned)).collect();
    panic!("{first}\n\n{} more seeds failed\n{}", others.len(), others.join("\n"));
}
