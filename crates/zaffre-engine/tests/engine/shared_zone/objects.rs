//! The objects of ASO's kinds for a zone, its links and its group, with as much of an operator as they take.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;
use zaffre_arm::Priority;
use zaffre_capi::zone::{self, Serving};
use zaffre_engine::{Claimant, End};
use zaffre_model::names::{record, setting};
use zaffre_model::{Answer, ArmId, Desired, Removal, Rules, Secrets};

use super::world::{World, ZONE_NAME, in_group, link_body};
use crate::rig::{Fixed, Resident, Stored, group, lone_claimant};

const BETWEEN_PASSES: Duration = Duration::from_secs(5);

/// One object in the world's first management cluster.
pub struct Object<'w> {
    world: &'w World,
    manifest: Value,
    desired: Desired,
    stored: Stored,
}

impl<'w> Object<'w> {
    pub fn group(world: &'w World, name: &str) -> Self {
        let desired = Desired::new(group(name), "2020-06-01", json!({"location": "westus2"}));
        Self::new(world, "resources.azure.com/v1api20200601", "ResourceGroup", desired)
    }

    pub fn zone(world: &'w World, group: &str) -> Self {
        let id = in_group(group, &format!("privateDnsZones/{ZONE_NAME}")).parse().unwrap();
        let desired = Desired::new(id, "2024-06-01", json!({"location": "global"}));
        Self::new(world, "network.azure.com/v1api20240601", "PrivateDnsZone", desired)
    }

    pub fn link(world: &'w World, group: &str, name: &str, vnet: &str) -> Self {
        let id = in_group(group, &format!("privateDnsZones/{ZONE_NAME}/virtualNetworkLinks/{name}")).parse().unwrap();
        let desired = Desired::new(id, "2024-06-01", link_body(vnet, &json!({})));
        let mut link =
            Self::new(world, "network.azure.com/v1api20240601", "PrivateDnsZonesVirtualNetworkLink", desired);
        link.manifest["spec"]["virtualNetwork"] = json!({"reference": {"armId": vnet}});
        link
    }

    /// It has consent to delete what it did not make, so that only claims keep it from doing so.
    fn new(world: &'w World, api_version: &str, kind: &str, desired: Desired) -> Self {
        let (id, annotations) = (&desired.id, json!({setting::DELETE_FOREIGN: "true"}));
        let metadata = json!({"name": id.name(), "namespace": "platform", "annotations": annotations});
        let mut manifest = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": {}});
        if kind != "ResourceGroup" {
            manifest["spec"]["owner"] = json!({"armId": id.parent()});
        }
        Self { world, manifest, desired, stored: Stored::default() }
    }

    fn resident(&self) -> Resident<'_> {
        let rig = &self.world.rig;
        Resident { rig, session: &rig.session, manifest: &self.manifest, stored: &self.stored }
    }

    /// Runs passes until Azure matches.
    pub async fn provision(&mut self) {
        self.stored.create(self.world.rig.azure.now());
        loop {
            let is_new = self.resident().publish().held_id().is_none();
            if is_new && self.desired.id.is_of_type(zaffre_plan::LINK_TYPE) {
                self.take_serving_link().await;
            }
            if self.pass(&Fixed { present: vec![self.desired.clone()], ..Fixed::default() }).await {
                return;
            }
        }
    }

    async fn take_serving_link(&mut self) {
        let (rig, id) = (&self.world.rig, &self.desired.id);
        let queries = [zone::links_of(&id.parent().unwrap())];
        let answers = rig
            .engine
            .read(&queries, (&zaffre_engine::Direct, &rig.session), Priority::Change, &Secrets::default())
            .await;
        if let Ok([Answer::Found(Value::Array(links))]) = answers.as_deref()
            && let Serving::Under(name) = zone::serving_link(id, &self.desired.body, links)
        {
            self.desired.id = ArmId::build(id.parent().as_ref(), zaffre_plan::LINK_TYPE, &name).unwrap();
            self.manifest["metadata"]["annotations"][record::LINK_NAME] = name.into();
        }
    }

    /// Runs passes until the object is gone.
    pub async fn delete(&mut self) {
        self.stored.delete(self.world.rig.azure.now());
        let removal = Removal::new(self.desired.id.clone(), &self.desired.api_version);
        while !self.pass(&Fixed { absent: vec![removal.clone()], ..Fixed::default() }).await {}
        self.resident().withdraw();
    }

    /// Returns whether all is done, and otherwise waits until the next pass is due.
    async fn pass(&self, recipe: &Fixed) -> bool {
        let (resident, rules) = (self.resident(), Rules::default());
        let claimant = Claimant { name: self.desired.id.as_str().into(), ..lone_claimant() };
        let pass = resident.run(recipe, &self.world.rig.job(&rules, &resident, &claimant, None), |()| None).await;
        let is_done = matches!(pass.resources[0].result, Ok(End::Settled | End::Released(_)));
        if !is_done {
            sleep(BETWEEN_PASSES).await;
        }
        is_done
    }
}
