//! Seeded stories of one zone, in which clusters and objects of other kinds come and go in any order.
//!
//! The world's watch is the judge: no Ready cluster stops resolving, and none that stays loses a resource.

use std::time::Duration;

use fastrand::Rng;
use futures::future::{join, join_all};
use serde_json::json;
use tokio::time::{sleep, timeout};

use super::cluster::Cluster;
use super::objects::Object;
use super::world::{World, ZONE_NAME, for_each_world, hub, in_group, link_body, ownership, record_body, shared_vnet};
use crate::rig::{Rig, group};

/// Everyone has come by then, and all who leave early have begun to.
const FIRST_ACT: Duration = Duration::from_secs(90);
/// How long anyone who has not got Ready by the end of the first act goes on trying.
const PATIENCE: Duration = Duration::from_mins(6);

/// How long a cluster that leaves early goes on trying. It may have to wait for one that stays.
const LONGEST_DEPARTURE: Duration = Duration::from_mins(4);

/// A cluster and its part in a story.
struct Role<'w> {
    cluster: Cluster<'w>,
    /// Nothing in the story may keep it from getting Ready.
    must_get_ready: bool,
    /// The group in whose VNet it runs a machine, if its control plane is hosted elsewhere.
    host: Option<String>,
}

/// The seed's choices.
struct Plot<'w> {
    world: &'w World,
    /// A second management cluster, which shares only Azure with the first.
    elsewhere: Option<&'w Rig>,
    rng: Rng,
    zone_group: &'static str,
    roles: Vec<Role<'w>>,
}

impl<'w> Plot<'w> {
    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    /// A private cluster with a group and a VNet of its own. The number 0 gives it the default address.
    fn private(&mut self, name: &str, number: u8, is_on_shared_vnet: bool) -> Cluster<'w> {
        let make = if is_on_shared_vnet { Cluster::on_shared_vnet } else { Cluster::on_own_vnet };
        let mut cluster = make(self.world, name, number).with("privateDNSZoneResourceGroup", json!(self.zone_group));
        cluster.object["spec"]["networkSpec"]["subnets"][1]["natGateway"] = json!({"disabled": true});
        if let Some(rig) = self.elsewhere.filter(|_| self.rng.bool()) {
            cluster.run_by(rig, &rig.session);
        }
        cluster
    }

    /// A cluster that CAPZ has built and is Ready. CAPZ gives each the record `apiserver`, and so needs equal addresses.
    fn add_elder(&mut self, name: &str, number: u8) {
        let mut cluster = self.private(name, number, false);
        let (zone, vnet) = (in_group(self.zone_group, &format!("privateDnsZones/{ZONE_NAME}")), cluster.own_vnet());
        let subnet = json!({"name": "control", "properties": {"addressPrefix": format!("10.{number}.0.0/24")}});
        let network =
            json!({"addressSpace": {"addressPrefixes": [format!("10.{number}.0.0/16")]}, "subnets": [subnet]});
        let tagged = |location: &str, properties| json!({"location": location, "tags": ownership(name), "properties": properties});
        let built = [
            (cluster.group(), tagged("westus2", json!({}))),
            (vnet.clone(), tagged("westus2", network)),
            (in_group(name, &format!("loadBalancers/{name}-internal-lb")), tagged("westus2", json!({}))),
            (zone.clone(), tagged("global", json!({}))),
            (format!("{zone}/virtualNetworkLinks/{name}-link"), link_body(&vnet, &ownership(name))),
            (format!("{zone}/A/apiserver"), record_body(&cluster.address())),
        ];
        for (id, body) in built.into_iter().filter(|(id, _)| self.world.get(id).is_none()) {
            self.world.rig.azure.cloud().put(&id, body).unwrap();
        }
        let host = format!("apiserver.{ZONE_NAME}");
        cluster.object["spec"]["controlPlaneEndpoint"] = json!({"host": host, "port": 6443});
        cluster.object["status"] = json!({"ready": true});
        cluster.apply();
        cluster.promise(&host);
        self.roles.push(Role { cluster, must_get_ready: true, host: None });
    }

    fn add_newcomer(&mut self, name: &str, place: u8) {
        let is_on_shared_vnet = self.one_in(4);
        let number = if is_on_shared_vnet || self.one_in(3) { place + 1 } else { 0 };
        let mut cluster = self.private(name, number, is_on_shared_vnet);
        if self.one_in(3) {
            cluster.vnets.push(hub());
            cluster = cluster.annotated("links", &hub());
        }
        self.roles.push(Role { cluster, must_get_ready: self.zone_group == "dns", host: None });
    }

    /// A cluster with the name and the address of an earlier one, in another namespace, and perhaps in the same group.
    fn add_namesake(&mut self, place: u8) {
        let (at, shares_group) = (self.rng.usize(..self.roles.len()), self.rng.bool());
        let first = &mut self.roles[at];
        first.must_get_ready &= !shares_group;
        let (name, its_rig) =
            (first.cluster.object["metadata"]["name"].as_str().unwrap().to_owned(), first.cluster.rig);
        let its_group = first.cluster.object["spec"]["resourceGroup"].clone();
        let mut cluster = self.private(&name, 0, false);
        cluster.object["metadata"]["namespace"] = format!("tenant{place}").into();
        cluster.object["spec"]["resourceGroup"] = if shares_group { its_group } else { format!("twin{place}").into() };
        if shares_group {
            // What CAPZ built has no signature, so only an index that holds both can tell its namesakes apart.
            cluster.run_by(its_rig, &its_rig.session);
        }
        cluster.vnets = vec![cluster.own_vnet()];
        self.roles.push(Role { cluster, must_get_ready: !shares_group && self.zone_group == "dns", host: None });
    }

    /// A cluster whose control plane is hosted elsewhere, in the group and the VNet of the first.
    fn add_guest(&mut self) {
        // A guest that comes first makes the VNet its own, without the subnet that the host needs.
        self.roles[0].must_get_ready &= self.roles[0].cluster.object["status"]["ready"] == true;
        let first = &self.roles[0].cluster;
        let (host, rig, theirs) =
            (first.object["spec"]["resourceGroup"].clone(), first.rig, &first.object["spec"]["networkSpec"]);
        let mut cluster = Cluster::on_own_vnet(self.world, "guest", 0).resolving_from(&[]);
        cluster.run_by(rig, &rig.session);
        let spec = &mut cluster.object["spec"];
        spec["networkSpec"] = json!({"vnet": theirs["vnet"], "subnets": [theirs["subnets"][1]]});
        (spec["resourceGroup"], spec["controlPlaneEnabled"]) = (host.clone(), false.into());
        spec["controlPlaneEndpoint"] = json!({"host": "api.example.com", "port": 6443});
        self.roles.push(Role { cluster, must_get_ready: false, host: host.as_str().map(str::to_owned) });
    }

    fn cast(&mut self) {
        // The group `a` is that of the first cluster.
        if self.zone_group != "zones" && self.one_in(3) {
            let number = self.rng.u8(..2) * 9;
            for name in ["a", "elder"].into_iter().take(self.rng.usize(1..=2)) {
                self.add_elder(name, number);
            }
        } else if self.zone_group == "dns" && self.one_in(4) {
            let zone = in_group("dns", &format!("privateDnsZones/{ZONE_NAME}"));
            self.world.make(&zone, json!({"location": "global"}));
            self.world.make(&format!("{zone}/A/apiserver"), record_body("10.0.0.100"));
        }
        for (place, name) in (0..).zip(["a", "b", "c"]).skip(self.roles.len()).take(self.rng.usize(2..=3)) {
            if place > 0 && self.one_in(3) { self.add_namesake(place) } else { self.add_newcomer(name, place) }
        }
        if self.one_in(4) {
            self.add_guest();
        }
    }

    /// They are in the first management cluster, and could not know of clusters in another.
    fn objects(&mut self) -> Vec<Object<'w>> {
        let (world, zone_group) = (self.world, self.zone_group);
        let mut objects = Vec::from_iter((zone_group == "zones").then(|| Object::group(world, zone_group)));
        if self.elsewhere.is_none() {
            objects.extend((zone_group == "a" && self.one_in(3)).then(|| Object::group(world, zone_group)));
            objects.extend(self.rng.bool().then(|| Object::zone(world, zone_group)));
            for (vnet, names) in [(hub(), ["hub", "hub-link"]), (shared_vnet(), ["shared", "shared-link"])] {
                let name = names[self.rng.usize(..2)];
                objects.extend(self.one_in(3).then(|| Object::link(world, zone_group, name, &vnet)));
            }
        }
        objects
    }
}

/// When someone comes, and how long after that it leaves; none for one that stays to the end.
fn entrance(world: &World) -> (Duration, Option<Duration>) {
    let mut rng = world.rng.borrow_mut();
    let [start, life] = [30_000, 60_000].map(|most| Duration::from_millis(rng.u64(..most)));
    (start, (rng.u8(..5) < 3).then_some(life))
}

impl Role<'_> {
    fn interface(&self) -> Option<String> {
        Some(in_group(self.host.as_ref()?, "networkInterfaces/guest-node-nic"))
    }

    /// Returns whether the cluster is still there.
    async fn play(&mut self, world: &World) -> bool {
        let (start, life) = entrance(world);
        sleep(start).await;
        let (interface, cluster) = (self.interface(), &mut self.cluster);
        let provision = async {
            cluster.provision_until(|_| false).await;
            if let Some(interface) = interface {
                let vnet = &cluster.object["spec"]["networkSpec"]["vnet"];
                let vnet = if vnet["name"] == "shared" { shared_vnet() } else { cluster.own_vnet() };
                let address = json!({"name": "ip", "properties": {"subnet": {"id": format!("{vnet}/subnets/nodes")}}});
                let properties = json!({"ipConfigurations": [address]});
                let body = json!({"location": "westus2", "tags": ownership("guest"), "properties": properties});
                // Azure refuses it while its subnet is being written.
                while world.rig.azure.cloud().put(&interface, body.clone()).is_err() {
                    sleep(Duration::from_secs(1)).await;
                }
                cluster.promise("");
            }
        };
        let Some(life) = life else {
            let is_ready = timeout(if self.must_get_ready { PATIENCE } else { FIRST_ACT }, provision).await.is_ok();
            assert!(
                is_ready || !self.must_get_ready,
                "{} waits: {:?}\n{}",
                cluster.key(),
                cluster.report,
                world.history()
            );
            cluster.crash();
            return true;
        };
        timeout(life, join(provision, std::future::pending::<()>())).await.ok();
        timeout(LONGEST_DEPARTURE, self.leave(world)).await.is_err()
    }

    async fn leave(&mut self, world: &World) {
        self.cluster.crash();
        self.cluster.release_promise();
        if let Some(interface) = self.interface().filter(|id| world.get(id).is_some()) {
            world.rig.azure.cloud().delete(&interface).unwrap();
        }
        self.cluster.delete().await;
    }
}

async fn play(object: &mut Object<'_>, world: &World) {
    let (start, life) = entrance(world);
    sleep(start).await;
    timeout(life.unwrap_or(PATIENCE), object.provision()).await.ok();
    if let Some(life) = life {
        sleep(life).await;
        // It may have to wait for a cluster that stays.
        timeout(FIRST_ACT, object.delete()).await.ok();
    }
}

#[test]
fn whoever_comes_or_goes_a_ready_cluster_resolves_and_keeps_what_it_has() {
    for_each_world(0..24, async |world| {
        let (mut rng, other) = (world.rng.borrow_mut().fork(), world.rig.another_process());
        let zone_group = ["dns", "dns", "a", "zones"][rng.usize(..4)];
        let elsewhere = (zone_group != "zones" && rng.u8(..3) == 0).then_some(&other);
        let mut plot = Plot { world, elsewhere, rng, zone_group, roles: Vec::new() };
        plot.cast();
        let mut objects = plot.objects();
        // A cluster waits for a zone or a link whose object has yet to create it, or is about to delete it.
        plot.roles.iter_mut().for_each(|role| role.must_get_ready &= objects.is_empty());
        let of_clusters = join_all(plot.roles.iter_mut().map(|role| role.play(world)));
        let (are_left, _) = join(of_clusters, join_all(objects.iter_mut().map(|object| play(object, world)))).await;

        let last = plot.roles.iter_mut().zip(are_left).filter(|(_, is_left)| *is_left);
        join_all(last.map(async |(role, _)| {
            world.pause(20).await;
            role.leave(world).await;
        }))
        .await;
        let mut left = world.rig.azure.cloud().ids();
        left.retain(|id| id.contains("/loadBalancers/") || id.ends_with("/virtualNetworks/vnet"));
        assert!(left.is_empty() && world.get(group("dns").as_str()).is_some(), "{left:?}\n{}", world.history());
    });
}
