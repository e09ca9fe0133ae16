//! An Azure with a shared VNet, a hub and a group for zones, and a watch that no ready cluster stops resolving.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use zaffre_emulator::{LoggedRequest, SUBSCRIPTION_ID, Settings};

use crate::rig::{Rig, for_each_seed, group, on_paused_clock};

pub const ZONE_NAME: &str = "k8s.example.com";
const WATCH_EVERY: Duration = Duration::from_secs(1);
const LONGEST_STORY: Duration = Duration::from_mins(30);

pub fn in_group(name: &str, path: &str) -> String {
    format!("{}/providers/Microsoft.Network/{path}", group(name))
}

pub fn shared_vnet() -> String {
    in_group("net", "virtualNetworks/shared")
}

pub fn hub() -> String {
    in_group("net", "virtualNetworks/hub")
}

/// The zone in the group `dns`, or what lies at `path` in it.
pub fn zone(path: &str) -> String {
    in_group("dns", &format!("privateDnsZones/{ZONE_NAME}{path}"))
}

pub fn ownership(cluster: &str) -> Value {
    json!({ tag_of(cluster): "owned" })
}

pub fn tag_of(cluster: &str) -> String {
    format!("sigs.k8s.io_cluster-api-provider-azure_cluster_{cluster}")
}

pub fn link_body(vnet: &str, tags: &Value) -> Value {
    json!({"location": "global", "tags": tags, "properties": {"virtualNetwork": {"id": vnet}, "registrationEnabled": false}})
}

pub fn record_body(address: &str) -> Value {
    json!({"properties": {"ttl": 300, "aRecords": [{"ipv4Address": address}]}})
}

pub fn in_calm_world(story: impl AsyncFn(&World)) {
    on_paused_clock(async move {
        let world = World::calm(Settings::default(), 0);
        world.watch(Box::pin(story(&world))).await;
    });
}

pub fn for_each_world(seeds: Range<u64>, story: impl AsyncFn(&World)) {
    for_each_seed(seeds, async move |seed| {
        let world = World::seeded(seed);
        world.watch(Box::pin(story(&world))).await;
        Ok(())
    });
}

/// What a ready cluster is owed.
#[derive(Clone, Debug)]
pub struct Promise {
    /// Empty for a cluster that has no record.
    pub host: String,
    pub address: String,
    pub vnets: Vec<String>,
    /// The ids of what it has made, and of the group and the network that it lives in.
    pub resources: Vec<String>,
}

pub struct World {
    pub rig: Rig,
    /// The share of passes that crash, in percent.
    pub crashes: u8,
    pub rng: RefCell<Rng>,
    /// By the key of a cluster.
    pub promises: RefCell<BTreeMap<String, Promise>>,
    before: RefCell<BTreeMap<String, Value>>,
}

impl World {
    /// Nothing goes wrong in it.
    pub fn calm(settings: Settings, seed: u64) -> Self {
        let rig = Rig::new(settings, seed);
        let world = Self {
            rig,
            crashes: 0,
            rng: Rng::with_seed(seed).into(),
            promises: RefCell::default(),
            before: RefCell::default(),
        };
        for name in ["net", "dns"] {
            world.make(group(name).as_str(), json!({"location": "westus2"}));
        }
        let subnet = |name: &str, prefix: &str| json!({"name": name, "properties": {"addressPrefix": prefix}});
        let subnets = [subnet("control", "10.0.0.0/16"), subnet("nodes", "10.1.0.0/16")];
        for (id, prefix, subnets) in [(shared_vnet(), "10.0.0.0/8", &subnets[..]), (hub(), "192.168.0.0/16", &[])] {
            let properties = json!({"addressSpace": {"addressPrefixes": [prefix]}, "subnets": subnets});
            world.make(&id, json!({"location": "westus2", "properties": properties}));
        }
        world
    }

    /// Requests overtake each other. With two seeds in three passes crash, and with one of those Azure misbehaves.
    pub fn seeded(seed: u64) -> Self {
        let operation_duration = Duration::from_millis(Rng::with_seed(!seed).u64(50..3000));
        let world = Self::calm(Settings { operation_duration, ..Settings::default() }, seed);
        world.rig.azure.dawdle(15);
        world.rig.azure.misbehave(if seed % 3 == 2 { 10 } else { 0 });
        Self { crashes: if seed.is_multiple_of(3) { 0 } else { 20 }, ..world }
    }

    /// Makes a resource that is no cluster's, and so must stay as it is.
    pub fn make(&self, id: &str, body: Value) {
        self.rig.azure.cloud().put(id, body).unwrap();
        self.before
            .borrow_mut()
            .extend(self.snapshot().into_iter().filter(|(made, _)| made.starts_with(&id.to_lowercase())));
    }

    pub fn get(&self, id: &str) -> Option<Value> {
        self.rig.azure.cloud().get(id)
    }

    pub fn resolve(&self, vnet: &str, host: &str) -> Vec<String> {
        self.rig.azure.cloud().resolve(vnet, host)
    }

    /// The requests to private DNS since the last call of this or of [`Self::take_requests`].
    pub fn take_dns_requests(&self) -> Vec<LoggedRequest> {
        let mut requests = self.take_requests();
        requests.retain(|request| request.path.to_lowercase().contains("/privatednszones"));
        requests
    }

    pub fn take_requests(&self) -> Vec<LoggedRequest> {
        let mut cloud = self.rig.azure.cloud();
        let requests = cloud.requests().to_vec();
        cloud.clear_requests();
        requests
    }

    /// The same for writes, each as its method and its path from the zone on.
    pub fn take_dns_writes(&self) -> Vec<String> {
        let writes = self.take_dns_requests().into_iter().filter(LoggedRequest::is_write);
        writes
            .map(|write| format!("{} {}", write.method, write.path.split("/privateDnsZones/").last().unwrap()))
            .collect()
    }

    /// Lets some time pass, of at most so many seconds.
    pub async fn pause(&self, seconds: u64) {
        let time = Duration::from_millis(self.rng.borrow_mut().u64(..=seconds * 1000));
        sleep(time).await;
    }

    /// Runs a story under the watch. Ready clusters get no pass unless the story says so, so they heal no harm.
    pub async fn watch<T>(&self, story: impl Future<Output = T>) -> T {
        let watch = async {
            let started = Instant::now();
            while started.elapsed() < LONGEST_STORY {
                // Harm lasts, so a large fleet need not be looked at as often.
                let clusters = u32::try_from(self.promises.borrow().len()).unwrap();
                sleep(WATCH_EVERY * clusters.max(1) * (1 + clusters / 10)).await;
                self.assert_promises();
            }
        };
        let result = tokio::select! {
            biased;
            result = story => result,
            () = watch => panic!("the story does not end\n{}", self.history()),
        };
        self.assert_promises();
        result
    }

    fn assert_promises(&self) {
        for (cluster, Promise { host, address, vnets, resources }) in &*self.promises.borrow() {
            let lost = resources.iter().find(|id| self.get(id).is_none());
            assert!(lost.is_none(), "{cluster} has lost {lost:?}\n{}", self.history());
            for vnet in vnets.iter().filter(|_| !host.is_empty()) {
                let found = self.resolve(vnet, host);
                assert!(found == [address.clone()], "{host} of {cluster} is {found:?} from {vnet}\n{}", self.history());
            }
        }
    }

    /// Nothing of the clusters' is left, and what was there before is as it was.
    pub fn assert_as_before(&self) {
        let (before, now) = (self.before.borrow(), self.snapshot());
        let changed: Vec<_> = before.keys().chain(now.keys()).filter(|id| before.get(*id) != now.get(*id)).collect();
        assert!(changed.is_empty(), "left, gone or changed: {changed:#?}\n{}", self.history());
    }

    fn snapshot(&self) -> BTreeMap<String, Value> {
        let cloud = self.rig.azure.cloud();
        let essence =
            |body: Value| json!([body["tags"], body["properties"]["aRecords"], body["properties"]["metadata"]]);
        cloud.ids().into_iter().map(|id| (id.to_lowercase(), cloud.get(&id).map(essence).unwrap_or_default())).collect()
    }

    /// The last requests, for a failure's message.
    pub fn history(&self) -> String {
        let cloud = self.rig.azure.cloud();
        let line = |request: &LoggedRequest| {
            let path = request.path.replace(SUBSCRIPTION_ID, "").replace("/providers/Microsoft.Network", "");
            let principal = request.principal.as_deref().unwrap_or_default();
            format!("{:.3} {principal:.8} {} {path} {}\n", request.time, request.method, request.status)
        };
        cloud.requests()[cloud.requests().len().saturating_sub(150)..].iter().map(line).collect()
    }
}
