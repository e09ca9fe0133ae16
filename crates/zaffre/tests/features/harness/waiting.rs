//! Waiting for conditions, and recording what an object goes through.

use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt};
use kube::runtime::{WatchStreamExt, watcher};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::objects::{describe, name};
use super::{Event, World};

/// Far more than any wait needs, even on a machine that is busy compiling.
pub const DEADLINE: Duration = Duration::from_mins(2);

/// A condition of an object. Absent fields are empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Condition {
    pub status: String,
    pub severity: String,
    pub reason: String,
    pub message: String,
    pub observed_generation: i64,
    pub last_transition_time: String,
}

impl Condition {
    pub fn of(object: &Value, condition_type: &str) -> Option<Self> {
        let found = object["status"]["conditions"].as_array()?.iter().find(|found| found["type"] == condition_type)?;
        Some(Self::deserialize(found).unwrap())
    }

    /// The Ready condition, unless it is about an earlier generation.
    pub fn ready(object: &Value) -> Option<Self> {
        Self::of(object, "Ready").filter(|ready| object["metadata"]["generation"] == ready.observed_generation)
    }
}

impl World {
    /// Polls until `look` gives a value. `what` completes "timed out waiting for …".
    pub async fn eventually<T>(&self, what: &str, look: impl AsyncFnMut() -> Option<T>) -> T {
        self.eventually_within(DEADLINE, what, look).await
    }

    pub async fn eventually_within<T>(
        &self,
        limit: Duration,
        what: &str,
        mut look: impl AsyncFnMut() -> Option<T>,
    ) -> T {
        let start = Instant::now();
        loop {
            if let Some(found) = look().await {
                return found;
            }
            let operator = self.operator.lock().unwrap().clone();
            let core = self.core.as_ref().map_or(Ok(()), |core| core.process().check());
            if let Err(error) =
                self.cluster.check().and(core).and(operator.map_or(Ok(()), |running| running.process().check()))
            {
                panic!("while waiting for {what}: {error}");
            }
            assert!(start.elapsed() < limit, "timed out waiting for {what}");
            tokio::time::sleep((start.elapsed() / 10).clamp(Duration::from_millis(20), Duration::from_millis(500)))
                .await;
        }
    }

    /// Waits until the object exists and passes the test, and gives it.
    pub async fn wait_for(&self, object: &Value, what: &str, test: impl Fn(&Value) -> bool) -> Value {
        self.eventually(&format!("{}: {what}", describe(object)), async || self.find(object).await.filter(&test)).await
    }

    /// Waits until the object is Ready at its present generation, and gives it.
    pub async fn wait_ready(&self, object: &Value) -> Value {
        self.wait_for(object, "Ready", |now| Condition::ready(now).is_some_and(|ready| ready.status == "True")).await
    }

    /// Passes over Secrets and other objects that zaffre gives no condition.
    pub async fn wait_all_ready(&self, objects: impl IntoIterator<Item = &Value>) {
        for object in objects.into_iter().filter(|object| object["apiVersion"] != "v1") {
            self.wait_ready(object).await;
        }
    }

    /// Waits until the Ready condition has this reason at the present generation, and gives the condition.
    pub async fn wait_reason(&self, object: &Value, reason: &str) -> Condition {
        self.wait_condition(object, reason, |ready| ready.reason == reason).await
    }

    pub async fn wait_condition(&self, object: &Value, what: &str, test: impl Fn(&Condition) -> bool) -> Condition {
        let found = self.wait_for(object, what, |now| Condition::ready(now).is_some_and(|ready| test(&ready))).await;
        Condition::ready(&found).unwrap()
    }

    pub async fn wait_gone(&self, object: &Value) {
        let what = format!("{} to be gone", describe(object));
        self.eventually(&what, async || self.find(object).await.is_none().then_some(())).await;
    }

    /// Waits for an event with this reason, and gives the newest such.
    pub async fn wait_event(&self, object: &Value, reason: &str) -> Event {
        let what = format!("an event {reason} about {}", describe(object));
        self.eventually(&what, async || self.events(object).await.into_iter().rfind(|event| event.reason == reason))
            .await
    }

    /// Records every state of an object through a watch, beginning with its present one. It need not exist yet.
    pub async fn history(&self, object: &Value) -> History<'_> {
        let selector = watcher::Config::default().fields(&format!("metadata.name={}", name(object)));
        let mut events = watcher(self.api(object).await, selector).default_backoff().boxed();
        let (sender, states) = watch::channel(Vec::new());
        loop {
            match events.try_next().await.unwrap() {
                Some(watcher::Event::Init) => {}
                Some(watcher::Event::InitApply(state)) => sender.send_modify(|states| states.push(Some(json!(state)))),
                _ => break,
            }
        }
        let task = tokio::spawn(async move {
            while let Some(event) = events.next().await {
                let state = match event {
                    Ok(watcher::Event::Apply(state) | watcher::Event::InitApply(state)) => Some(json!(state)),
                    Ok(watcher::Event::Delete(_)) => None,
                    Ok(watcher::Event::Init | watcher::Event::InitDone) | Err(_) => continue,
                };
                sender.send_modify(|states| states.push(state));
            }
        });
        History { world: self, object: object.clone(), states, _task: AbortOnDropHandle::new(task) }
    }
}

pub struct History<'a> {
    world: &'a World,
    object: Value,
    /// None stands for a deletion.
    states: watch::Receiver<Vec<Option<Value>>>,
    _task: AbortOnDropHandle<()>,
}

impl History<'_> {
    /// Every state up to now: one for each write to the object.
    pub async fn states(&self) -> Vec<Value> {
        let version = |state: &Option<Value>| state.as_ref().map(|state| state["metadata"]["resourceVersion"].clone());
        let present = version(&self.world.find(&self.object).await);
        let has_caught_up = |states: &[Option<Value>]| match present {
            Some(_) => states.iter().any(|state| version(state) == present),
            None => states.last().is_none_or(Option::is_none),
        };
        let look = async || Some(self.states.borrow().clone()).filter(|states| has_caught_up(states));
        self.world.eventually("the watch to catch up", look).await.into_iter().flatten().collect()
    }

    /// Every Ready condition up to now, without repeats in a row.
    pub async fn conditions(&self) -> Vec<Condition> {
        let mut conditions: Vec<_> =
            self.states().await.iter().filter_map(|state| Condition::of(state, "Ready")).collect();
        conditions.dedup();
        conditions
    }

    /// Their reasons, without repeats in a row.
    pub async fn reasons(&self) -> Vec<String> {
        let mut reasons: Vec<_> = self.conditions().await.into_iter().map(|condition| condition.reason).collect();
        reasons.dedup();
        reasons
    }
}
