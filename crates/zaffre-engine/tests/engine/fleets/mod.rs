//! What many objects of one resource each cost in requests, and the little that the operator does with them.

mod creation;
mod rechecks;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::join_all;
use serde_json::{Value, json};
use tokio::sync::{Notify, Semaphore, watch};
use zaffre_arm::{Priority, Session};
use zaffre_emulator::LoggedRequest;
use zaffre_engine::{Claimant, End, Job, Ledger, Notice, Peers, Permission, Setback, Sight};
use zaffre_model::{ArmId, Desired, Memory, Problem, Removal, Rules, Secrets, Severity};

use crate::rig::{Fixed, Notebook, Rig, group};

/// How many passes the operator runs at once, and how many of them may be rechecks.
const PASSES: usize = 64;
const RECHECKS: usize = 16;

struct Object {
    desired: Desired,
    /// The places in the fleet of those that must be Ready first.
    needs: Vec<usize>,
    notebook: Notebook,
    /// Stands for the status.
    shown: Mutex<Value>,
    is_ready: watch::Sender<bool>,
}

#[derive(Default)]
struct Fleet {
    objects: Vec<Object>,
    rules: Rules,
}

/// One object as the ledger of its pass.
struct Member<'a>(&'a Fleet, &'a Object);

impl Ledger for Member<'_> {
    fn recall(&self, id: &ArmId) -> Memory {
        self.1.notebook.recall(id)
    }

    async fn before_write(&self, notice: &Notice<'_>, memory: &Memory) -> Result<(), Problem> {
        self.1.notebook.before_write(notice, memory).await
    }

    async fn may_remove(
        &self,
        removal: &Removal,
        live: Option<&Value>,
        memory: &Memory,
    ) -> Result<Permission, Setback> {
        self.1.notebook.may_remove(removal, live, memory).await
    }

    fn peers(&self) -> Option<&dyn Peers> {
        Some(self)
    }
}

impl Peers for Member<'_> {
    fn within(&self, scope: &ArmId) -> Vec<ArmId> {
        let all = self.0.objects.iter().map(|object| &object.desired);
        let alike = all.filter(|other| other.api_version == self.1.desired.api_version).map(|other| &other.id);
        alike.filter(|id| *id == scope || id.lies_under(scope)).cloned().collect()
    }

    fn is_shown_already(&self, _: &ArmId, body: &Value, _: &Secrets) -> bool {
        *self.1.shown.lock().unwrap() == *body
    }
}

impl Fleet {
    /// Each unit is a group, a network with three subnets, and a private zone with a link and three records.
    fn of_units(units: usize) -> Self {
        let mut fleet = Self::default();
        for unit in 0..units {
            let group = fleet.add_group(&format!("unit{unit}"));
            let network = fleet.add_network(group, "net", 3);
            let zone = fleet.add(group, "privateDnsZones", "unit.internal", json!({"location": "global"}));
            let target = json!({"id": fleet.id(network)});
            let link =
                json!({"location": "global", "properties": {"registrationEnabled": false, "virtualNetwork": target}});
            let link = fleet.add(zone, "privateDnsZones/virtualNetworkLinks", "link", link);
            fleet.objects[link].needs.push(network);
            for host in 0..3 {
                let record =
                    json!({"properties": {"ttl": 300, "aRecords": [{"ipv4Address": format!("10.0.0.{host}")}]}});
                fleet.add(zone, "privateDnsZones/A", &format!("host{host}"), record);
            }
        }
        fleet
    }

    fn add_group(&mut self, name: &str) -> usize {
        let body = json!({"location": "westus2", "tags": {"team": "a"}});
        self.push(Desired::new(group(name), "2020-06-01", body), Vec::new())
    }

    fn add_network(&mut self, group: usize, name: &str, subnets: u8) -> usize {
        let body = json!({"location": "westus2", "properties": {"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}}});
        let network = self.add(group, "virtualNetworks", name, body);
        for number in 0..subnets {
            let body = json!({"properties": {"addressPrefix": format!("10.0.{number}.0/24")}});
            self.add(network, "virtualNetworks/subnets", &format!("subnet{number}"), body);
        }
        network
    }

    fn add(&mut self, owner: usize, network_type: &str, name: &str, body: Value) -> usize {
        let id = ArmId::build(Some(self.id(owner)), &format!("Microsoft.Network/{network_type}"), name).unwrap();
        let api_version = if network_type.starts_with("privateDns") { "2024-06-01" } else { "2024-03-01" };
        self.push(Desired::new(id, api_version, body), vec![owner])
    }

    fn push(&mut self, desired: Desired, needs: Vec<usize>) -> usize {
        let (notebook, shown, is_ready) = Default::default();
        self.objects.push(Object { desired, needs, notebook, shown, is_ready });
        self.objects.len() - 1
    }

    fn id(&self, place: usize) -> &ArmId {
        &self.objects[place].desired.id
    }

    async fn create(&self, rig: &Rig) -> Vec<LoggedRequest> {
        self.settle_all(rig, &rig.session, Priority::Change).await
    }

    async fn recheck(&self, rig: &Rig) -> Vec<LoggedRequest> {
        self.settle_all(rig, &rig.session, Priority::Recheck).await
    }

    /// Takes up all objects in no order, and returns the requests that it took to settle them.
    async fn settle_all(&self, rig: &Rig, session: &Session, priority: Priority) -> Vec<LoggedRequest> {
        let earlier = rig.azure.cloud().requests().len();
        let places = Semaphore::new(if priority == Priority::Change { PASSES } else { RECHECKS });
        let mut objects: Vec<_> = self.objects.iter().collect();
        fastrand::Rng::with_seed(1).shuffle(&mut objects);
        join_all(objects.into_iter().map(|object| self.settle(object, rig, session, priority, &places))).await;
        rig.azure.cloud().requests()[earlier..].to_vec()
    }

    async fn settle(&self, object: &Object, rig: &Rig, session: &Session, priority: Priority, places: &Semaphore) {
        for &needed in &object.needs {
            self.objects[needed].is_ready.subscribe().wait_for(|is_ready| *is_ready).await.unwrap();
        }
        let (id, woken) = (&object.desired.id, Arc::new(Notify::new()));
        let waker = woken.clone();
        let claimant = Claimant { name: id.as_str().into(), wake: Arc::new(move || waker.notify_one()) };
        let (recipe, ledger) =
            (Fixed { present: vec![object.desired.clone()], ..Fixed::default() }, Member(self, object));
        let job = Job { session, priority, ..rig.job(&self.rules, &ledger, &claimant, None) };
        loop {
            let place = places.acquire().await.unwrap();
            let standing = rig.engine.run(&recipe, &job).await.resources.remove(0);
            object.notebook.store(id, &standing.memory).await;
            drop(place);
            match (standing.result, standing.sight) {
                (Ok(End::Settled), Sight::Present(live)) => break *object.shown.lock().unwrap() = live,
                (Err(setback), _) if setback.problem.severity == Severity::Info || setback.retry_after.is_some() => {
                    let wait = setback.retry_after.unwrap_or(Duration::from_secs(1));
                    tokio::time::timeout(wait, woken.notified()).await.ok();
                }
                (other, _) => panic!("{id}: {other:?}"),
            }
        }
        object.is_ready.send_replace(true);
    }
}
