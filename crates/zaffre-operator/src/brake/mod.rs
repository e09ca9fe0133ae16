//! The brake for incidents: while it is on, nothing is written to Azure.
//!
//! Its state is one ConfigMap in the operator's namespace, which Git does not own and which outlives the namespaces
//! that it freezes. The operator keeps that ConfigMap in being, so that `zaffre freeze` can find the installation.

mod lever;

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt as _;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ListParams, Patch, PatchParams};
use kube::runtime::WatchStreamExt as _;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Client, ResourceExt as _};
pub use lever::{Installation, Lever, LeverError};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::MissedTickBehavior;
use tokio_util::task::AbortOnDropHandle;
use zaffre_model::names::FIELD_MANAGER;
use zaffre_model::{Hold, Reason};
use zaffre_pass::settings::Settings;

const CONFIG_MAP: &str = "zaffre-freeze";
/// Marks a ConfigMap that an operator has watched.
const LABEL: &str = "zaffre.dev/brake";
/// The namespaces that the installation serves, with commas; empty for all.
const TARGETS: &str = "zaffre.dev/target-namespaces";
const GLOBAL_KEY: &str = "global";
const NAMESPACE_KEY_PREFIX: &str = "namespace.";

/// Short, because a dead connection hides a freeze until the watch times out.
const WATCH_SECONDS: u32 = 20;
const ANNOUNCE_RETRY: Duration = Duration::from_secs(5);

/// What is frozen, each with a note of since when and why.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Freezes {
    /// The freeze of everything.
    pub global: Option<String>,
    /// The freezes of single namespaces.
    pub namespaces: BTreeMap<String, String>,
}

impl Freezes {
    fn of(config_map: &ConfigMap) -> Self {
        let mut freezes = Self::default();
        for (key, note) in config_map.data.iter().flatten() {
            if key == GLOBAL_KEY {
                freezes.global = Some(note.clone());
            } else if let Some(namespace) = key.strip_prefix(NAMESPACE_KEY_PREFIX) {
                freezes.namespaces.insert(namespace.to_owned(), note.clone());
            }
        }
        freezes
    }

    fn hold(&self, namespace: &str) -> Option<Hold> {
        let global = self.global.as_ref().map(|note| format!("writes are frozen ({note}); `zaffre thaw` ends that"));
        let message = global.or_else(|| {
            let note = self.namespaces.get(namespace)?;
            Some(format!(
                "writes in this namespace are frozen ({note}); `zaffre thaw --namespace {namespace}` ends that"
            ))
        })?;
        Some(Hold { reason: Reason::Frozen, message })
    }
}

/// Says whether writes are held back. Clones share one watch.
#[derive(Clone, Debug)]
pub struct Brake {
    read_only: bool,
    api: Api<ConfigMap>,
    freezes: watch::Receiver<Option<Freezes>>,
    _watch: Arc<AbortOnDropHandle<()>>,
}

impl Brake {
    /// Starts watching, and returns once the state is known.
    pub async fn start(client: Client, settings: &Settings) -> Self {
        let (sender, mut freezes) = watch::channel(None);
        let api = Api::namespaced(client, &settings.pod_namespace);
        // What an earlier start announced is dropped. An installation that still runs here adds its own again.
        let targets = settings.target_namespaces.join(",");
        if !is_announced(&api, &targets).await
            && let Err(error) = announce(&api, &targets).await
        {
            let namespace = &settings.pod_namespace;
            tracing::warn!(%error, "`zaffre freeze` will not work until ConfigMap {namespace}/{CONFIG_MAP} can be written");
        }
        let task = Arc::new(AbortOnDropHandle::new(tokio::spawn(follow(api.clone(), targets, sender))));
        freezes.wait_for(Option::is_some).await.expect("the watch never ends");
        Self { read_only: settings.read_only, api, freezes, _watch: task }
    }

    /// Calls `react` after each change of what is frozen, for as long as it runs.
    pub(crate) async fn on_each_change(mut self, react: impl Fn()) {
        while self.freezes.changed().await.is_ok() {
            react();
        }
    }

    /// Freezes a namespace as `zaffre freeze` does, and returns once that is in force.
    pub(crate) async fn freeze(&self, namespace: &str, why: &str) -> Result<(), String> {
        let (key, note) =
            (format!("{NAMESPACE_KEY_PREFIX}{namespace}"), format!("since {:.0}: {why}", Timestamp::now()));
        let (mut freezes, is_in_force) = (self.freezes.clone(), |now: &Option<Freezes>| {
            now.as_ref().is_some_and(|freezes| freezes.namespaces.contains_key(namespace))
        });
        let frozen = async {
            set(&self.api, &key, Some(note)).await.map_err(|error| error.to_string())?;
            freezes.wait_for(is_in_force).await.map(drop).map_err(|error| error.to_string())
        };
        let patience = Duration::from_secs(2 * u64::from(WATCH_SECONDS));
        tokio::time::timeout(patience, frozen)
            .await
            .unwrap_or_else(|_| Err("the API server did not answer in time".to_owned()))
    }

    /// What forbids writes for the objects of a namespace, if anything does.
    pub fn hold(&self, namespace: &str) -> Option<Hold> {
        if self.read_only {
            let message = "the operator runs with --read-only; restart it without that flag to write".to_owned();
            return Some(Hold { reason: Reason::ReadOnly, message });
        }
        self.freezes.borrow().as_ref()?.hold(namespace)
    }
}

async fn follow(api: Api<ConfigMap>, targets: String, state: watch::Sender<Option<Freezes>>) {
    let config = watcher::Config::default().fields(&format!("metadata.name={CONFIG_MAP}")).timeout(WATCH_SECONDS);
    let mut events = pin!(watcher(api.clone(), config).default_backoff());
    let mut retry = tokio::time::interval(ANNOUNCE_RETRY);
    retry.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (mut listed, mut unannounced) = (None, None::<String>);
    loop {
        let event = tokio::select! {
            _ = retry.tick(), if unannounced.is_some() => {
                if announce(&api, unannounced.as_deref().unwrap_or_default()).await.is_ok() {
                    unannounced = None;
                }
                continue;
            }
            Some(event) = events.next() => event,
        };
        let current = match event {
            Ok(Event::Init) => {
                listed = None;
                continue;
            }
            Ok(Event::InitApply(config_map)) => {
                listed = Some(config_map);
                continue;
            }
            Ok(Event::InitDone) => listed.take(),
            Ok(Event::Apply(config_map)) => Some(config_map),
            Ok(Event::Delete(_)) => None,
            Err(error) => {
                tracing::warn!(%error, "cannot watch ConfigMap {CONFIG_MAP}");
                continue;
            }
        };
        let announced = current.as_ref().filter(|config_map| config_map.labels().contains_key(LABEL));
        unannounced = announced.map_or(Some(targets.clone()), |config_map| widened(config_map, &targets));
        let freezes = current.as_ref().map(Freezes::of).unwrap_or_default();
        let before = state.borrow().clone();
        state.send_if_modified(|known| known.replace(freezes.clone()).as_ref() != Some(&freezes));
        if before.as_ref().map_or(freezes != Freezes::default(), |before| *before != freezes) {
            tracing::warn!(global = freezes.global, namespaces = ?freezes.namespaces, "the freeze changed");
        }
    }
}

/// Sets or, with no note, ends one freeze.
async fn set(api: &Api<ConfigMap>, key: &str, note: Option<String>) -> kube::Result<ConfigMap> {
    let params = PatchParams { field_manager: Some(CONFIG_MAP.to_owned()), ..PatchParams::default() };
    api.patch(CONFIG_MAP, &params, &Patch::Merge(json!({"data": {key: note}}))).await
}

/// Whether the ConfigMap is the brake of this namespace.
fn serves(brake: &ConfigMap, namespace: &str) -> bool {
    let targets = brake.annotations().get(TARGETS);
    targets.is_none_or(|targets| targets.is_empty() || targets.split(',').any(|target| target == namespace))
}

/// The announced targets with ours added, if another installation in our namespace has left them out.
fn widened(brake: &ConfigMap, own: &str) -> Option<String> {
    let missing: Vec<_> = own.split(',').filter(|namespace| !serves(brake, namespace)).collect();
    let announced = brake.annotations().get(TARGETS).filter(|_| !missing.is_empty())?;
    tracing::warn!(serves = announced, "another installation has the same POD_NAMESPACE, and so the same freeze");
    Some(if own.is_empty() { String::new() } else { format!("{announced},{}", missing.join(",")) })
}

async fn is_announced(api: &Api<ConfigMap>, targets: &str) -> bool {
    let own = ListParams::default().fields(&format!("metadata.name={CONFIG_MAP}")).labels(LABEL);
    let mut found = api.list(&own).await.into_iter().flatten();
    found.any(|brake| brake.annotations().get(TARGETS).is_some_and(|announced| announced == targets))
}

/// Creates or labels the ConfigMap, and leaves its data alone.
async fn announce(api: &Api<ConfigMap>, targets: &str) -> kube::Result<()> {
    let config_map = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": CONFIG_MAP, "labels": {LABEL: "true"}, "annotations": {TARGETS: targets}},
    });
    api.patch(CONFIG_MAP, &PatchParams::apply(FIELD_MANAGER).force(), &Patch::Apply(config_map)).await.map(drop)
}
