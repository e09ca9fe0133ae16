//! The operator's queue and passes over many objects in memory, on a virtual clock. See docs/performance.md.
//!
//! Each namespace has 1,000 objects in a subscription of its own. The one argument is the number of namespaces.

#[allow(dead_code, reason = "the other benchmarks share this file, and use other parts of it")]
#[path = "../../../xtask/src/bench/unit.rs"]
mod unit;
#[allow(dead_code, unused_imports, reason = "the other benchmarks share this file, and its test is theirs")]
#[path = "../../../xtask/src/bench/rig/usage.rs"]
mod usage;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::json;
use tokio::time::{Instant, sleep};
use zaffre_arm::{Arm, Credential, Priority, Session, SignInMethod, Transport, TransportError};
use zaffre_emulator::{CLIENT_ID, CLIENT_SECRET, Cloud, TENANT_ID};
use zaffre_engine::{Direct, Engine};
use zaffre_files::{MemoryHost, Notification};
use zaffre_model::Problem;
use zaffre_object::Key;
use zaffre_pass::settings::Settings;
use zaffre_pass::sign_in::{Choice, Identity, Resolved};
use zaffre_pass::{Controller, Edges, Place, SignIn, Sort, Witness};

use self::usage::Usage;

/// This is the allocator of the `zaffre` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const OBJECTS_PER_NAMESPACE: u32 = 1000;

type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

/// One emulator for each subscription, so that the emulator's own cost does not grow with the fleet.
struct Azure {
    clouds: Mutex<HashMap<String, Cloud>>,
    clock: Clock,
}

#[async_trait]
impl Transport for Azure {
    async fn exchange(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError> {
        sleep(Duration::from_millis(20)).await;
        let below = request.uri().path().strip_prefix("/subscriptions/").unwrap_or_default();
        let mut clouds = self.clouds.lock();
        let cloud = clouds.entry(below.split('/').next().unwrap_or_default().to_owned()).or_insert_with(|| {
            Cloud::new(zaffre_emulator::Settings { throttle: false, accept_any_token: true, ..Default::default() })
        });
        cloud.clear_requests();
        Ok(cloud.handle(request, (self.clock)()).response)
    }
}

/// The session of each namespace.
struct Sessions(HashMap<String, Session>);

#[async_trait]
impl SignIn for Sessions {
    async fn of_object(&self, key: &Key, _: Choice<'_>, _: Option<u64>) -> Result<Resolved, Problem> {
        Ok(Resolved { session: self.0[&*key.namespace].clone(), secret: None })
    }

    fn of_identity(&self, _: &Identity<'_>) -> Result<Session, String> {
        Err("the fleet has no clusters".to_owned())
    }

    fn default_subscription(&self) -> Option<&str> {
        None
    }
}

struct Nobody;

impl Witness for Nobody {}

struct Fleet {
    host: Arc<MemoryHost>,
    azure: Arc<Azure>,
    namespaces: Vec<String>,
}

impl Fleet {
    fn new(namespaces: u32) -> Result<Self> {
        let (began, instant) = (Timestamp::now(), Instant::now());
        let clock: Clock = Arc::new(move || began + instant.elapsed());
        let (host, azure) = (MemoryHost::new(clock.clone()).into(), Azure { clouds: Mutex::default(), clock }.into());
        let fleet = Self { host, azure, namespaces: (0..namespaces).map(|number| format!("team{number}")).collect() };
        for namespace in &fleet.namespaces {
            fleet.host.put(&Sort::Namespace.at("", namespace), json!({}));
            for mut object in (0..OBJECTS_PER_NAMESPACE / unit::SIZE).flat_map(unit::manifests) {
                let version = object["apiVersion"].as_str().and_then(|text| text.rsplit('/').next()).map(str::to_owned);
                object["metadata"]["annotations"] = json!({ zaffre_model::names::record::VERSION: version });
                object["metadata"]["namespace"] = json!(namespace);
                fleet.host.put(&Place::of_object(&object).context("an object of an unknown kind")?, object);
            }
        }
        Ok(fleet)
    }

    /// Starts an operator, and runs it until every object is Ready and has been checked.
    async fn operate(&self) -> Result<Arc<Controller>> {
        let cloud =
            zaffre_arm::Cloud::new("https://localhost/", "https://management.core.windows.net/", "https://localhost/")?;
        let session = Arm::new(self.azure.clone()).session(Credential {
            cloud,
            subscription: String::new(),
            tenant: TENANT_ID.into(),
            client: CLIENT_ID.into(),
            additional_tenants: Vec::new(),
            method: SignInMethod::Secret(CLIENT_SECRET.into()),
        });
        let of_namespace = |(name, number): (&String, u32)| {
            (name.clone(), session.in_subscription(&format!("55555555-0000-0000-0000-{number:012}")))
        };
        let clock = self.azure.clock.clone();
        let edges = Edges {
            host: self.host.clone(),
            backend: Arc::new(Direct),
            databases: Arc::new(zaffre_pass::Drivers::default()),
            sign_in: Arc::new(Sessions(self.namespaces.iter().zip(0..).map(of_namespace).collect())),
            witness: Arc::new(Nobody),
            engine: Engine::with_clock(move || clock()),
        };
        let kinds = unit::manifests(0).iter().filter_map(|object| Place::of_object(object)?.sort.kind()).collect();
        let controller = Arc::new(Controller::new(Settings::default(), kinds, edges, None));
        self.host.watch();
        for (place, object) in self.host.objects() {
            Notification { place, object: Some(object) }.deliver(&controller.store);
        }
        let until_settled = async {
            loop {
                sleep(Duration::from_secs(1)).await;
                self.host.watch().into_iter().for_each(|change| change.deliver(&controller.store));
                let mut is_settled = controller.queue.backlog(Priority::Recheck).0 == 0;
                controller.store.for_each(|record| is_settled &= record.is_ready);
                if is_settled {
                    return;
                }
            }
        };
        tokio::select! {
            () = controller.clone().serve() => {}
            () = until_settled => {}
        }
        Ok(controller)
    }
}

/// Gives the CPU milliseconds of a create for each object, and the MiB that a second operator takes for the whole fleet.
///
/// The first operator stays in memory meanwhile, so that the second cannot reuse its pages.
async fn measure(namespaces: u32) -> Result<(f64, f64)> {
    let (fleet, usage) = (Fleet::new(namespaces)?, || Usage::of(std::process::id()));
    let before = usage()?;
    let _first = fleet.operate().await?;
    let created = usage()?;
    let _second = fleet.operate().await?;
    let milliseconds =
        (created.cpu_seconds - before.cpu_seconds) * 1000.0 / f64::from(namespaces * OBJECTS_PER_NAMESPACE);
    Ok((milliseconds, usage()?.anonymous_mib - created.anonymous_mib))
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<()> {
    let namespaces = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(100);
    // The first run also loads the catalog.
    measure(1).await?;
    let ((small, _), empty) = (measure(1).await?, Usage::of(std::process::id())?.peak_mib);
    let (large, mib) = measure(namespaces).await?;
    println!("CPU for each of 1000 objects, with the host's and the emulator's: {small:.2} ms");
    println!("The same for each of {}: {large:.2} ms (at most 1.3 times as much)", namespaces * OBJECTS_PER_NAMESPACE);
    println!("An operator's memory for those: {mib:.0} MiB, beside {empty:.0} MiB for the process (under 400 in all)");
    ensure!(large <= 1.3 * small && mib + empty < 400.0, "a target is missed");
    Ok(())
}
