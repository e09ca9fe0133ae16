//! A controller over objects in memory, whose passes a command starts one by one.

use std::sync::Arc;

use json_patch::merge;
use serde_json::{Value, json};
use zaffre_capi::Gates;
use zaffre_engine::{Backend, Engine};
use zaffre_object::gate::{Circumstances, Gate, gate};
use zaffre_object::{Defaults, Key};
use zaffre_pass::settings::{ArmTypes, Settings};
use zaffre_pass::{Account, Command, Controller, Edges, Place, Sort, Witness};

use super::azure::{AsUser, Azure};
use crate::MemoryHost;

/// A pass that stores an object's defaults stops there, and the next one goes on. More would mean that passes undo each other.
const MOST_PASSES_CUT_SHORT: usize = 5;

/// What governs the objects on a stage beside their own annotations.
#[derive(Clone)]
pub(super) struct Setting {
    pub defaults: Defaults,
    pub gates: Gates,
    pub command: Command,
}

pub(super) struct Stage<'a> {
    pub azure: &'a Azure,
    pub controller: Controller,
    pub command: Command,
    pub sign_in: Arc<AsUser>,
    pub backend: Arc<dyn Backend>,
    host: Arc<MemoryHost>,
}

impl<'a> Stage<'a> {
    pub fn new(azure: &'a Azure, setting: Setting, backend: Arc<dyn Backend>, witness: Arc<dyn Witness>) -> Self {
        let Setting { defaults, gates, command } = setting;
        // Each subscription was admitted when the files were read, and Azure's own rights govern the types.
        let settings = Settings {
            defaults,
            gates,
            allow_other_subscriptions: true,
            arm_resource_types: ArmTypes::all(),
            ..Settings::default()
        };
        let (host, sign_in, clock) =
            (Arc::new(MemoryHost::new(azure.clock.clone())), Arc::new(AsUser::new(azure)), azure.clock.clone());
        let engine = Engine::with_clock(move || clock());
        let edges = Edges {
            host: host.clone(),
            backend: backend.clone(),
            databases: azure.databases.clone(),
            sign_in: sign_in.clone(),
            witness,
            engine,
        };
        Self {
            azure,
            controller: Controller::new(settings, Vec::new(), edges, Some(command)),
            command,
            sign_in,
            backend,
            host,
        }
    }

    /// Stores an object, and an empty Namespace for it unless there is one.
    pub fn put(&self, place: &Place, object: Value) {
        let namespace = Sort::Namespace.at("", &place.namespace);
        if place.sort != Sort::Namespace && self.host.find(&namespace).is_none() {
            self.host.put(&namespace, json!({}));
        }
        self.host.put(place, object);
        self.catch_up();
    }

    pub fn find(&self, place: &Place) -> Option<Arc<Value>> {
        self.host.find(place)
    }

    /// Merges `changes` into the metadata of an object, if there is one.
    pub fn amend(&self, place: &Place, changes: &Value) {
        let Some(mut object) = self.find(place).map(Arc::unwrap_or_clone) else { return };
        merge(&mut object["metadata"], changes);
        self.put(place, object);
    }

    /// Marks an object as deleted when the command began, unless it was deleted earlier. It stays until a pass lets it go.
    pub fn mark_deleted(&self, place: &Place) {
        if self.find(place).is_some_and(|object| object["metadata"]["deletionTimestamp"].is_null()) {
            self.amend(place, &json!({ "deletionTimestamp": self.azure.since }));
        }
    }

    pub fn remove(&self, place: &Place) {
        self.host.remove(place);
        self.catch_up();
    }

    /// What the gate says of an object that is being deleted, before any pass; none for any other object.
    pub fn gate(&self, key: &Key) -> Option<Gate> {
        self.controller.store.world(|world| {
            let (record, deleted) = (world.get(key)?, Some(world.deleted(key)?));
            let (oversight, controls) = (Ok(world.oversight(record)), world.controls(record));
            Some(gate(
                record,
                Circumstances { deleted, is_crd_going: false, oversight, controls, now: self.controller.now() },
            ))
        })
    }

    /// Runs a pass over an object, and another one each time that a pass is cut short.
    pub async fn pass(&self, key: &Key) -> Account {
        let mut passes = 1..MOST_PASSES_CUT_SHORT;
        loop {
            let account = self.controller.pass(key, zaffre_arm::Priority::Change).await.account;
            self.catch_up();
            if !account.is_cut_short || passes.next().is_none() {
                return account;
            }
        }
    }

    fn catch_up(&self) {
        self.host.watch().into_iter().for_each(|change| change.deliver(&self.controller.store));
    }
}
