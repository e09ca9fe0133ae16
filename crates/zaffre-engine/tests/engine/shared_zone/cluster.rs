//! One AzureCluster, and as much of an operator as it takes to run its recipes.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use zaffre_arm::Session;
use zaffre_capi::{ClusterRecipe, ClusterTeardown, Context, Report, zone};
use zaffre_emulator::SUBSCRIPTION_ID;
use zaffre_engine::{Claimant, Delegate, Job, Pass, Recent, Sight};
use zaffre_model::{ArmId, Problem, Recipe, Rules};
use zaffre_object::gate::Gate;
use zaffre_plan::retry_delay;

use super::world::{Promise, World, ZONE_NAME, shared_vnet, tag_of};
use crate::rig::{Notebook, Resident, Rig, Stored, crashing_after};

const READY: &str = "zaffre.dev/private-dns-ready";
/// Beyond this, what a cluster has read through others is out of date.
const RESYNC: Duration = Duration::from_mins(1);

/// Stands in for the operator's watches, which wake an object when another that it waits for changes.
const WOKEN_WITHIN: Duration = Duration::from_secs(30);

pub struct Cluster<'w> {
    world: &'w World,
    /// Its management cluster.
    pub rig: &'w Rig,
    name: String,
    /// The AzureCluster.
    pub object: Value,
    pub rules: Rules,
    /// Where its endpoint has to resolve from.
    pub vnets: Vec<String>,
    /// The reason of every event.
    pub events: Vec<&'static str>,
    /// The last report.
    pub report: Report,
    /// Signs for the zone, where that has a subscription or an identity of its own.
    pub zone_session: Option<Session>,
    session: Session,
    stored: Stored,
    recent: Recent,
    woken: Arc<Notify>,
    setbacks: u32,
}

impl<'w> Cluster<'w> {
    /// In a group of its own name, on the shared VNet, and in the zone of the group `dns`.
    pub fn on_shared_vnet(world: &'w World, name: &str, number: u8) -> Self {
        let vnet = json!({"name": "shared", "resourceGroup": "net"});
        let mut cluster = Self::new(world, name, &vnet, "10.0", "10.1.0.0/16", number);
        cluster.object["spec"]["networkSpec"]["subnets"][1]["id"] = format!("{}/subnets/nodes", shared_vnet()).into();
        cluster.resolving_from(&[shared_vnet()])
    }

    /// The same, with a VNet of its own, which is called `vnet`.
    pub fn on_own_vnet(world: &'w World, name: &str, number: u8) -> Self {
        let vnet = json!({"name": "vnet", "cidrBlocks": [format!("10.{number}.0.0/16")]});
        let cluster = Self::new(world, name, &vnet, &format!("10.{number}"), &format!("10.{number}.1.0/24"), number);
        let own = cluster.own_vnet();
        cluster.resolving_from(&[own])
    }

    fn new(world: &'w World, name: &str, vnet: &Value, prefix: &str, nodes: &str, number: u8) -> Self {
        let network = json!({
            "vnet": vnet,
            "subnets": [
                {"name": "control", "role": "control-plane", "cidrBlocks": [format!("{prefix}.0.0/24")]},
                {"name": "nodes", "role": "node", "cidrBlocks": [nodes]},
            ],
            "apiServerLB": {
                "type": "Internal",
                "frontendIPs": [{"name": "api", "privateIP": format!("{prefix}.0.{}", 100 + number)}],
            },
            "privateDNSZoneName": ZONE_NAME,
            "privateDNSZoneResourceGroup": "dns",
        });
        let spec = json!({
            "identityRef": {"kind": "AzureClusterIdentity", "name": "identity"},
            "location": "westus2",
            "subscriptionID": SUBSCRIPTION_ID,
            "resourceGroup": name,
            "networkSpec": network,
        });
        let object = json!({
            "apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1",
            "kind": "AzureCluster",
            "metadata": {"name": name, "namespace": "default", "annotations": {}},
            "spec": spec,
        });
        Self {
            world,
            rig: &world.rig,
            name: name.to_owned(),
            object,
            rules: Rules::default(),
            vnets: Vec::new(),
            events: Vec::new(),
            report: Report::default(),
            zone_session: None,
            session: world.rig.session.clone(),
            stored: Stored::default(),
            recent: Recent::default(),
            woken: Arc::default(),
            setbacks: 0,
        }
    }

    pub fn resolving_from(self, vnets: &[String]) -> Self {
        Self { vnets: vnets.to_vec(), ..self }
    }

    /// Sets a field of `networkSpec` or, with null, removes it.
    pub fn with(mut self, field: &str, value: Value) -> Self {
        let network = self.object["spec"]["networkSpec"].as_object_mut().unwrap();
        network.insert(field.to_owned(), value);
        network.retain(|_, value| !value.is_null());
        self
    }

    /// Sets the annotation `zaffre.dev/private-dns-SETTING`.
    pub fn annotated(mut self, setting: &str, value: &str) -> Self {
        self.object["metadata"]["annotations"][format!("zaffre.dev/private-dns-{setting}")] = value.into();
        self
    }

    /// Carries on in another process, or after a restart.
    pub fn run_by(&mut self, rig: &'w Rig, session: &Session) {
        self.resident().withdraw();
        self.object["spec"]["subscriptionID"] = session.subscription().into();
        (self.rig, self.session, self.recent) = (rig, session.clone(), Recent::default());
    }

    /// Loses all that zaffre has stored, as if CAPZ had run the cluster so far.
    pub fn forget(&mut self) {
        (self.stored.notebook, self.recent) = (Notebook::default(), Recent::default());
        let annotations = self.object["metadata"]["annotations"].as_object_mut().unwrap();
        annotations.retain(|name, _| !zaffre_capi::RECORDS.contains(&name.as_str()));
    }

    /// Tells it from every other cluster of a story.
    pub fn key(&self) -> String {
        format!("{}/{} in {}", self.object["metadata"]["namespace"], self.name, self.group())
    }

    fn resident(&self) -> Resident<'_> {
        Resident { rig: self.rig, session: &self.session, manifest: &self.object, stored: &self.stored }
    }

    /// Makes it known to its management cluster.
    pub fn apply(&mut self) {
        self.stored.create(self.rig.azure.now());
        self.resident().publish();
    }

    /// From now on its endpoint must resolve, if it has one, and what it has in Azure must stay.
    pub fn promise(&self, host: &str) {
        let address = if host.is_empty() { String::new() } else { self.address() };
        let (group, cloud) = (self.group(), self.rig.azure.cloud());
        let has_tag = |id: &str| cloud.get(id).is_some_and(|body| body["tags"].get(tag_of(&self.name)).is_some());
        let vnet = &self.object["spec"]["networkSpec"]["vnet"];
        let vnet_group =
            vnet["resourceGroup"].as_str().map_or(group.clone(), |name| crate::rig::group(name).to_string());
        let vnet =
            format!("{vnet_group}/providers/Microsoft.Network/virtualNetworks/{}", vnet["name"].as_str().unwrap());
        let is_in_group = |id: &str| id.starts_with(&format!("{group}/")) && !id.contains("/privateDnsZones/");
        let mut resources = cloud.ids();
        resources.retain(|id| {
            *id == group || *id == vnet || id.starts_with(&format!("{vnet}/subnets/")) || is_in_group(id) && has_tag(id)
        });
        let promise = Promise { host: host.to_owned(), address, vnets: self.vnets.clone(), resources };
        self.world.promises.borrow_mut().insert(self.key(), promise);
    }

    /// Drops a pass that was cut short.
    pub fn crash(&mut self) {
        self.recent = Recent::default();
        self.rig.engine.leave_lanes(&self.key());
    }

    pub fn group(&self) -> String {
        let name = self.object["spec"]["resourceGroup"].as_str().unwrap();
        format!("/subscriptions/{}/resourceGroups/{name}", self.session.subscription())
    }

    pub fn own_vnet(&self) -> String {
        format!("{}/providers/Microsoft.Network/virtualNetworks/vnet", self.group())
    }

    pub fn address(&self) -> String {
        self.object["spec"]["networkSpec"]["apiServerLB"]["frontendIPs"][0]["privateIP"].as_str().unwrap().to_owned()
    }

    /// The published endpoint, or nothing.
    pub fn host(&self) -> &str {
        self.object["spec"]["controlPlaneEndpoint"]["host"].as_str().unwrap_or_default()
    }

    /// Why a condition is False in the last report.
    pub fn problem(&self, condition: &str) -> Option<&Problem> {
        self.report.conditions.iter().find(|own| own.kind == condition)?.problem.as_ref()
    }

    /// Runs passes until the cluster is provisioned.
    pub async fn provision(&mut self) {
        self.provision_until(|_| false).await;
        assert!(!self.host().is_empty());
    }

    pub async fn provision_until(&mut self, is_enough: impl Fn(&Self) -> bool) {
        while let Some(wait) = self.pass(false).await.filter(|_| !is_enough(self)) {
            timeout(wait, self.woken.notified()).await.ok();
        }
    }

    /// Runs passes until the condition is False for this reason, and returns its message.
    pub async fn run_into(&mut self, condition: &str, reason: &str) -> String {
        self.provision_until(|cluster| cluster.problem(condition).is_some_and(|it| it.reason.as_str() == reason)).await;
        assert!(!self.report.is_done, "{} got ready in spite of {reason}", self.name);
        self.problem(condition).unwrap().message.clone()
    }

    pub async fn resync(&mut self) {
        sleep(RESYNC).await;
        self.provision().await;
    }

    /// Ends the watch over this cluster, which is about to be deleted or harmed on purpose.
    pub fn release_promise(&self) {
        self.world.promises.borrow_mut().remove(&self.key());
    }

    pub async fn delete(&mut self) {
        self.release_promise();
        (self.recent, self.setbacks) = (Recent::default(), 0);
        self.stored.delete(self.rig.azure.now());
        while let Some(wait) = self.pass(true).await {
            timeout(wait, self.woken.notified()).await.ok();
        }
        self.resident().withdraw();
    }

    /// The wait for the next pass; none when all is done.
    async fn pass(&mut self, is_deleted: bool) -> Option<Duration> {
        self.apply();
        match self.resident().gate() {
            Gate::Keep(_) | Gate::Remove(_) => {}
            Gate::Release(_) => return None,
            _ => return Some(WOKEN_WITHIN),
        }
        let (cluster, neighbours) = (json!({"metadata": {"name": self.name}}), &self.resident().neighbours());
        let context = Context { neighbours, ..Context::new(&cluster, &self.object, self.session.subscription()) };
        let memories = self.stored.notebook.memories();
        let pass = if is_deleted {
            self.run(&ClusterTeardown::new(context, &memories).unwrap(), context).await
        } else {
            self.run(&ClusterRecipe::new(context, &memories).unwrap(), context).await
        };
        let Some(pass) = pass else {
            self.crash();
            return Some(Duration::from_secs(1));
        };
        self.store(&pass.report, is_deleted);
        self.resident().publish();
        if pass.report.is_done {
            let is_present =
                |id: &ArmId| pass.resources.iter().any(|it| it.id == *id && matches!(it.sight, Sight::Present(_)));
            self.stored.notebook.retain(is_present);
            (self.recent, self.setbacks) = (Recent::default(), 0);
            return None;
        }
        let paced =
            |problem: &Problem| retry_delay(problem.pace, self.setbacks, None).map(|wait| wait.min(WOKEN_WITHIN));
        let setbacks = pass.resources.iter().filter_map(|standing| standing.result.as_ref().err()).chain(&pass.setback);
        let waits = setbacks.filter_map(|setback| setback.retry_after.or_else(|| paced(&setback.problem)));
        let wait = waits.chain(pass.report.problem.as_ref().and_then(paced)).min();
        self.setbacks = if pass.report.problem.is_some() || pass.setback.is_some() { self.setbacks + 1 } else { 0 };
        Some(wait.unwrap_or_else(|| panic!("{} is not done and waits for nothing: {:?}", self.name, pass.report)))
    }

    /// None if the pass crashed.
    async fn run(&self, recipe: &impl Recipe<Report = Report>, context: Context<'_>) -> Option<Pass<Report>> {
        let woken = self.woken.clone();
        let claimant = Claimant { name: self.key().into(), wake: Arc::new(move || woken.notify_one()) };
        let delegation = zone::delegation(context).unwrap();
        let covers = |path: &str| delegation.as_ref().is_some_and(|delegation| delegation.covers(path));
        let resident = self.resident();
        let job = Job {
            backend: &zaffre_engine::Direct,
            session: &self.session,
            delegate: self.zone_session.as_ref().map(|session| Delegate { session, covers: &covers }),
            ..self.rig.job(&self.rules, &resident, &claimant, Some(&self.recent))
        };
        let steps = {
            let mut rng = self.world.rng.borrow_mut();
            if rng.u8(..100) < self.world.crashes { rng.usize(..40) } else { usize::MAX }
        };
        crashing_after(steps, resident.run(recipe, &job, |report| report.problem.as_ref())).await
    }

    fn store(&mut self, report: &Report, is_deleted: bool) {
        let annotations = self.object["metadata"]["annotations"].as_object_mut().unwrap();
        for (name, value) in &report.annotations {
            match value {
                Some(value) => annotations.insert(name.clone(), value.as_str().into()),
                None => annotations.remove(name),
            };
        }
        if let Some(Some(record)) = report.annotations.get(READY).filter(|_| !is_deleted) {
            let record: ArmId = record.parse().unwrap();
            let host = format!("{}.{}", record.name(), record.parent().unwrap().name());
            self.promise(&host);
        }
        if report.is_done && !is_deleted {
            let promised = self.world.promises.borrow().get(&self.key()).map(|promise| promise.host.clone());
            self.promise(&promised.unwrap_or_default());
            self.object["status"]["ready"] = true.into();
        }
        if let Some(host) = report.spec.get("controlPlaneEndpoint").and_then(|endpoint| endpoint["host"].as_str()) {
            assert!(self.host().is_empty() || self.host() == host, "{} became {host}", self.host());
            let promised = self.world.promises.borrow().get(&self.key()).map(|promise| promise.host.clone());
            let is_due = self.vnets.is_empty() || self.host() == host || promised.as_deref() == Some(host);
            assert!(is_due, "{host} is published too early");
            self.object["spec"]["controlPlaneEndpoint"]["host"] = host.into();
        }
        let new = report.events.iter().filter(|event| !self.report.events.contains(event));
        self.events.extend(new.map(|event| event.reason));
        self.report = report.clone();
    }
}
