//! An API server: objects in memory behind requests that take time and go wrong, and watches that lag.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use fastrand::Rng;
use futures::FutureExt as _;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Node;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout_at};
use zaffre_catalog::Kind;
use zaffre_files::{MemoryHost, Notification};
use zaffre_model::{Hold, Reason};
use zaffre_object::ApiError;
use zaffre_pass::{Change, CoreKind, Host, Place, Sort, Store, Unreachable};

use crate::azure::Azure;
use crate::estate::object_at;
use crate::judge::Judge;
use crate::story::{Cascade, Weather};

pub const FOREGROUND: &str = "foregroundDeletion";
pub const ORPHAN: &str = "orphan";

pub type Objects = BTreeMap<Place, Arc<Value>>;

pub struct Server {
    memory: MemoryHost,
    judge: Mutex<Judge>,
    traffic: Mutex<Traffic>,
    has_news: Notify,
    /// The collector waits here for a change.
    pub changed: Notify,
}

struct Traffic {
    rng: Rng,
    weather: Weather,
    is_frozen: bool,
    /// What the watches have yet to show, in the order in which it is due.
    unseen: Vec<(Instant, Notification)>,
}

pub fn is_deleting(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

/// The items of a list in an object's metadata.
pub fn listed<'a>(object: &'a Value, list: &str) -> &'a [Value] {
    object["metadata"][list].as_array().map_or(&[], Vec::as_slice)
}

pub fn uid(object: &Value) -> &str {
    object["metadata"]["uid"].as_str().unwrap_or_default()
}

impl Server {
    pub fn new(seed: u64, azure: Arc<Azure>, judge: Judge) -> Self {
        // Kubernetes keeps times in whole seconds.
        let memory = MemoryHost::new(Arc::new(move || Timestamp::from_second(azure.now().as_second()).unwrap()));
        let traffic =
            Traffic { rng: Rng::with_seed(!seed), weather: Weather::default(), is_frozen: false, unseen: Vec::new() };
        Self { memory, judge: judge.into(), traffic: traffic.into(), has_news: Notify::new(), changed: Notify::new() }
    }

    /// The judge, once it has heard of every write that has reached Azure.
    pub fn judge(&self) -> MutexGuard<'_, Judge> {
        let mut judge = self.judge.lock();
        judge.hear_writes();
        judge
    }

    pub fn set_weather(&self, weather: Weather) {
        self.traffic.lock().weather = weather;
    }

    /// Returns whether the freeze was on before.
    pub fn set_frozen(&self, is_frozen: bool) -> bool {
        self.judge().hear_of_freeze(is_frozen);
        std::mem::replace(&mut self.traffic.lock().is_frozen, is_frozen)
    }

    /// How long a watch or the collector takes over its next piece of news.
    pub fn lag(&self) -> Duration {
        let Traffic { rng, weather, .. } = &mut *self.traffic.lock();
        let longest = if rng.u8(..4) == 0 { weather.lag } else { weather.lag / 10 };
        Duration::from_millis(rng.u64(..=longest))
    }

    pub fn any_of<T>(&self, mut choices: Vec<T>) -> Option<T> {
        (!choices.is_empty()).then(|| choices.swap_remove(self.traffic.lock().rng.usize(..choices.len())))
    }

    pub fn objects(&self) -> Objects {
        self.memory.objects()
    }

    pub fn find(&self, place: &Place) -> Option<Arc<Value>> {
        self.memory.find(place)
    }

    /// Creates an object at once. Returns whether the server took it.
    pub fn add(&self, object: &Value) -> bool {
        let place = Place::of_object(object).unwrap();
        self.create_now(place.sort, &place.namespace, object).is_ok()
    }

    /// Changes an object at once, if it exists, but never its status.
    pub fn edit(&self, place: &Place, change: impl FnOnce(&mut Value)) {
        let Some(mut object) = self.find(place).map(Arc::unwrap_or_clone) else { return };
        change(&mut object);
        self.told(self.memory.change(place, Change::Replace(object))).unwrap();
    }

    pub fn merge(&self, place: &Place, patch: &Value) {
        self.edit(place, |object| json_patch::merge(object, patch));
    }

    pub fn merge_status(&self, place: &Place, status: &Value) {
        self.told(self.memory.change(place, Change::MergeStatus(json!({ "status": status })))).ok();
    }

    /// Asks for the deletion of an object at once.
    pub fn dismiss(&self, place: &Place, cascade: Cascade) {
        let Some(object) = self.find(place).filter(|object| !is_deleting(object)) else { return };
        let finalizer = match cascade {
            Cascade::Background => (place.sort == Sort::Namespace).then_some("kubernetes"),
            Cascade::Foreground => Some(FOREGROUND),
            Cascade::Orphan => Some(ORPHAN),
        };
        if let Some(finalizer) = finalizer {
            let finalizers = [listed(&object, "finalizers"), &[finalizer.into()]].concat();
            let patch = Change::Merge(json!({ "metadata": { "finalizers": finalizers } }));
            self.memory.change(place, patch).now_or_never().unwrap().unwrap();
            // The server adds the finalizer and the time of the deletion in one write.
            self.memory.watch();
        }
        self.told(self.memory.delete(place, uid(&object))).unwrap();
    }

    /// Removes an object whatever finalizers it has.
    pub fn erase(&self, place: &Place) {
        self.told(async { self.memory.remove(place) });
    }

    /// Lists every object into a new store, and then keeps the store up to date, late.
    pub fn watch<'a>(&'a self, store: &'a Store) -> impl Future<Output = ()> + 'a {
        self.traffic.lock().unseen.clear();
        for (place, object) in self.objects() {
            Notification { place, object: Some(object) }.deliver(store);
        }
        async move {
            loop {
                let (due, next) = {
                    let unseen = &mut self.traffic.lock().unseen;
                    let due: Vec<_> = unseen.extract_if(.., |(time, _)| *time <= Instant::now()).collect();
                    (due, unseen.first().map(|(time, _)| *time))
                };
                for (_, notification) in due {
                    notification.deliver(store);
                }
                match next {
                    Some(time) => drop(timeout_at(time, self.has_news.notified()).await),
                    None => self.has_news.notified().await,
                }
            }
        }
    }

    fn create_now(&self, sort: Sort, namespace: &str, object: &Value) -> Result<(), ApiError> {
        if sort != Sort::Namespace && self.find(&Sort::Namespace.at("", namespace)).is_none_or(|own| is_deleting(&own))
        {
            return Err(ApiError::Refused { status: 403, message: "the namespace is being terminated".to_owned() });
        }
        self.told(self.memory.create(sort, namespace, object))
    }

    /// Makes a change in memory, and tells the judge, the watches and the collector of it.
    fn told<T>(&self, change: impl Future<Output = T>) -> T {
        let result = change.now_or_never().expect("objects in memory answer at once");
        for notification in self.memory.watch() {
            self.judge().hear_of_change(&notification.place, notification.object.clone());
            let earliest = Instant::now() + self.lag();
            let unseen = &mut self.traffic.lock().unseen;
            // Each kind has a watch of its own, which keeps only its own order.
            let ahead = unseen.iter().rfind(|(_, other)| other.place.sort == notification.place.sort);
            let due = ahead.map_or(earliest, |(time, _)| earliest.max(*time));
            unseen.insert(unseen.partition_point(|(time, _)| *time <= due), (due, notification));
            self.has_news.notify_one();
            self.changed.notify_one();
        }
        result
    }

    /// Carries one request of the operator there and back.
    async fn request<T>(&self, serve: impl FnOnce() -> Result<T, ApiError>) -> Result<T, ApiError> {
        let (there, back, goes_wrong, arrives) = {
            let Traffic { rng, weather, .. } = &mut *self.traffic.lock();
            (rng.u64(1..8), rng.u64(1..8), rng.u8(..100) < weather.server_faults, rng.bool())
        };
        sleep(Duration::from_millis(there)).await;
        let answer = (!goes_wrong || arrives).then(serve);
        sleep(Duration::from_millis(back)).await;
        answer.filter(|_| !goes_wrong).unwrap_or_else(|| Err(ApiError::NoAnswer("the connection broke".to_owned())))
    }
}

#[async_trait]
impl Host for Server {
    async fn get(&self, place: &Place) -> Result<Value, ApiError> {
        self.request(|| self.told(self.memory.get(place))).await
    }

    async fn labelled(&self, sort: Sort, namespace: &str, label: (&str, &str)) -> Result<Vec<Value>, ApiError> {
        self.request(|| self.told(self.memory.labelled(sort, namespace, label))).await
    }

    async fn create(&self, sort: Sort, namespace: &str, object: &Value) -> Result<(), ApiError> {
        let object = object_at(&sort.at(namespace, object["metadata"]["name"].as_str().unwrap()), object.clone());
        self.request(|| self.create_now(sort, namespace, &object)).await
    }

    async fn change(&self, place: &Place, change: Change) -> Result<Value, ApiError> {
        self.request(|| self.told(self.memory.change(place, change))).await
    }

    async fn delete(&self, place: &Place, uid: &str) -> Result<(), ApiError> {
        self.request(|| self.told(self.memory.delete(place, uid))).await
    }

    async fn is_crd_going(&self, _: &'static Kind) -> Result<bool, ApiError> {
        self.request(|| Ok(false)).await
    }

    async fn api_version_of(&self, kind: CoreKind) -> Result<String, ApiError> {
        self.memory.api_version_of(kind).await
    }

    async fn nodes(&self, kubeconfig: &[u8], selector: &str) -> Result<Vec<Node>, Unreachable> {
        self.memory.nodes(kubeconfig, selector).await
    }

    fn hold(&self, _: &str) -> Option<Hold> {
        self.traffic.lock().is_frozen.then(|| Hold { reason: Reason::Frozen, message: "All is frozen".to_owned() })
    }

    async fn freeze(&self, namespace: &str, why: &str) -> Result<(), String> {
        self.memory.freeze(namespace, why).await
    }
}
