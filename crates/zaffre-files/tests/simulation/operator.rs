//! One process of the operator, from its start to its crash.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use tokio::task::JoinHandle;
use zaffre_arm::{Arm, Session};
use zaffre_emulator::{CLIENT_ID, SUBSCRIPTION_ID};
use zaffre_engine::{Direct, Engine};
use zaffre_model::Problem;
use zaffre_object::{Defaults, Key, Record};
use zaffre_pass::settings::Settings;
use zaffre_pass::sign_in::{Choice, Identity, Resolved};
use zaffre_pass::{Controller, Edges, Level, PassResult, SignIn, Sort, Witness};

use crate::azure::credential;
use crate::diary::Diary;
use crate::estate::Thing;
use crate::principals::Principals;
use crate::server::Server;

const MOST_PASSES: u32 = 5000;

/// Dropping it is a crash.
pub struct Operator {
    pub controller: Arc<Controller>,
    task: JoinHandle<()>,
}

pub fn session(principals: &Arc<Principals>) -> Session {
    Arm::new(principals.clone()).session(credential(SUBSCRIPTION_ID, CLIENT_ID))
}

impl Operator {
    pub fn start(server: &Arc<Server>, principals: &Arc<Principals>, defaults: Defaults) -> Self {
        let (clock, server) = (principals.azure.clone(), server.clone());
        let edges = Edges {
            host: server.clone(),
            backend: Arc::new(Direct),
            databases: principals.clone(),
            sign_in: Arc::new(OneCredential(session(principals))),
            witness: Arc::new(Onlooker { diary: server.judge().diary(), passes: AtomicU32::new(0) }),
            engine: Engine::with_clock(move || clock.now()),
        };
        let others = ["Application", "ServicePrincipal"].map(|kind| Sort::Own("entra.azure.com", kind));
        let kinds = Thing::ALL.into_iter().map(Thing::sort).chain(others).filter_map(Sort::kind).collect();
        let controller = Arc::new(Controller::new(Settings { defaults, ..Settings::default() }, kinds, edges, None));
        let own = controller.clone();
        let task = tokio::spawn(async move {
            futures::future::join(server.watch(&own.store), own.clone().serve()).await;
        });
        Self { controller, task }
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct Onlooker {
    diary: Arc<Diary>,
    /// Passes that follow each other with no pause would keep the virtual clock from moving, and the test would hang.
    passes: AtomicU32,
}

impl Witness for Onlooker {
    fn event(&self, record: &Record, _: Level, reason: &str, message: &str) {
        if reason == "Released" {
            self.diary
                .note(|| format!("  {}: {}", record.key.name, message.rsplit("stays in Azure, ").next().unwrap()));
        }
    }

    fn pass_ended(&self, record: &Record, _: PassResult, _: Duration) {
        assert!(self.passes.fetch_add(1, Ordering::Relaxed) < MOST_PASSES, "the operator spins on {}", record.key);
    }
}

struct OneCredential(Session);

#[async_trait]
impl SignIn for OneCredential {
    async fn of_object(&self, _: &Key, _: Choice<'_>, _: Option<u64>) -> Result<Resolved, Problem> {
        Ok(Resolved { session: self.0.clone(), secret: None })
    }

    fn of_identity(&self, _: &Identity<'_>) -> Result<Session, String> {
        Ok(self.0.clone())
    }

    fn default_subscription(&self) -> Option<&str> {
        Some(SUBSCRIPTION_ID)
    }
}
