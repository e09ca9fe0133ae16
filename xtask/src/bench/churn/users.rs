//! Users who wait for nothing before their next change.

use std::collections::BTreeMap;
use std::slice;

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde_json::{Value, json};

use super::wishes::{Wish, Wishes};
use crate::bench::rig::{Key, Rig, States};
use crate::bench::unit::{self, Member};

/// How many units live at a time.
const UNITS: usize = 30;
const POLICY: &str = "serviceoperator.azure.com/reconcile-policy";

/// A group that stays makes a leak in it visible, which a deleted group would take along.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    Managed,
    Skipped,
    Detached,
}

struct Unit {
    group: Group,
    members: Vec<Member>,
}

pub struct Users {
    pub wishes: Wishes,
    /// How often each was done.
    pub actions: BTreeMap<&'static str, u32>,
    random: Rng,
    units: Vec<Unit>,
    steps: u32,
}

impl Users {
    pub fn new(seed: u64) -> Self {
        Self {
            wishes: Wishes::default(),
            actions: BTreeMap::new(),
            random: Rng::with_seed(seed),
            units: Vec::new(),
            steps: 0,
        }
    }

    pub async fn step(&mut self, rig: &Rig, states: &States) -> Result<()> {
        self.steps += 1;
        if self.units.len() < UNITS {
            return self.create_unit(rig).await;
        }
        // Half of the changes go to the newest unit, whose resources are likely still being made.
        let unit = if self.random.bool() { UNITS - 1 } else { self.random.usize(..UNITS) };
        let member = self.random.usize(..self.units[unit].members.len());
        match self.random.u8(..10) {
            0 => self.delete_unit(rig, unit).await,
            1 => self.add_foreign_subnet(rig, unit).await,
            _ => self.change_member(rig, states, unit, member).await,
        }
    }

    pub async fn delete_all(&mut self, rig: &Rig) -> Result<()> {
        while !self.units.is_empty() {
            self.delete_unit(rig, 0).await?;
        }
        Ok(())
    }

    async fn create_unit(&mut self, rig: &Rig) -> Result<()> {
        let group = [Group::Managed, Group::Managed, Group::Skipped, Group::Detached][self.random.usize(..4)];
        let mut members = unit::members(&format!("unit{}", self.steps));
        for member in &members {
            self.wish_for(member, Wish::Managed(None));
        }
        let Member { manifest, path } = &mut members[0];
        match group {
            Group::Managed => {}
            Group::Detached => manifest["metadata"]["annotations"] = json!({POLICY: "detach-on-delete"}),
            Group::Skipped => {
                manifest["metadata"]["annotations"] = json!({POLICY: "skip"});
                for path in [path.clone(), format!("{path}/providers/microsoft.network/routetables/foreign")] {
                    let is_made = rig.azure.put_as_outsider(&path, &json!({"location": "westeurope"})).await?;
                    ensure!(is_made, "the emulator refuses {path}");
                    self.wishes.resources.insert(path, Wish::Foreign);
                }
            }
        }
        rig.apply_all(self.shuffled(&members)).await?;
        self.units.push(Unit { group, members });
        self.did("units created");
        Ok(())
    }

    async fn delete_unit(&mut self, rig: &Rig, unit: usize) -> Result<()> {
        let Unit { group, members } = self.units.remove(unit);
        let (group_path, network_path) = (&members[0].path, &members[1].path);
        for member in &members {
            self.wish_for(member, Wish::Deleted);
        }
        // What no object stands for goes with its parent.
        self.wishes.resources.remove(&foreign_subnet(network_path));
        let fate = match group {
            Group::Managed => Wish::Deleted,
            Group::Skipped => Wish::Foreign,
            Group::Detached if rig.azure.resource(group_path).await?.is_some() => Wish::Detached,
            Group::Detached => Wish::Either,
        };
        self.wishes.resources.insert(group_path.clone(), fate);
        self.did("units deleted");
        rig.delete_all(self.shuffled(&members)).await
    }

    /// It must outlast every edit of the network, whose PUT deletes the subnets that it leaves out.
    async fn add_foreign_subnet(&mut self, rig: &Rig, unit: usize) -> Result<()> {
        let path = foreign_subnet(&self.units[unit].members[1].path);
        if rig.azure.put_as_outsider(&path, &json!({"properties": {"addressPrefix": "10.0.9.0/24"}})).await? {
            self.wishes.resources.insert(path, Wish::Foreign);
            self.did("foreign subnets written");
        }
        Ok(())
    }

    async fn change_member(&mut self, rig: &Rig, states: &States, unit: usize, index: usize) -> Result<()> {
        let mut member = self.units[unit].members[index].clone();
        let (key, is_deletion) = (Key::of(&member.manifest), self.random.bool());
        let edit = match (key.kind.as_str(), self.wishes.resources[&member.path].clone()) {
            (_, Wish::Foreign) => return Ok(()),
            (_, Wish::Deleted) if states.contains_key(&key) => return Ok(()),
            (_, Wish::Deleted) => None,
            ("PrivateDnsZonesARecord", _) if !is_deletion => {
                member.manifest["spec"]["ttl"] = json!(self.steps);
                Some(("/properties/ttl", json!(self.steps)))
            }
            ("PrivateDnsZonesARecord" | "VirtualNetworksSubnet", _) => {
                self.wish_for(&member, Wish::Deleted);
                self.did("objects deleted alone");
                return rig.delete_all(slice::from_ref(&member.manifest)).await;
            }
            _ => {
                member.manifest["spec"]["tags"] = json!({"step": self.steps.to_string()});
                Some(("/tags/step", json!(self.steps.to_string())))
            }
        };
        self.did(if edit.is_some() { "edits" } else { "objects created again" });
        self.wish_for(&member, Wish::Managed(edit));
        rig.apply_all([&member.manifest]).await
    }

    fn wish_for(&mut self, member: &Member, wish: Wish) {
        let key = Key::of(&member.manifest);
        if wish == Wish::Deleted {
            self.wishes.objects.remove(&key);
        } else {
            self.wishes.objects.insert(key);
        }
        self.wishes.resources.insert(member.path.clone(), wish);
    }

    fn shuffled<'a>(&mut self, members: &'a [Member]) -> Vec<&'a Value> {
        let mut manifests: Vec<_> = members.iter().map(|member| &member.manifest).collect();
        self.random.shuffle(&mut manifests);
        manifests
    }

    fn did(&mut self, action: &'static str) {
        *self.actions.entry(action).or_default() += 1;
    }
}

fn foreign_subnet(network: &str) -> String {
    format!("{network}/subnets/foreign")
}
