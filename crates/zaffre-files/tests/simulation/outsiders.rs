//! What others do in Azure.

use serde_json::{Value, json};
use zaffre_model::ArmId;

use crate::estate::{self, Thing, set};
use crate::judge::{OWNER_TAG, RIVAL};
use crate::play::Play;
use crate::story::Step;

/// A resource that no object ever names, in the resource of `host` or in its group.
fn intruder(host: Thing) -> (ArmId, Value) {
    let under = |rest: &str| format!("{}/{rest}", host.id()).parse().unwrap();
    let in_group = |group: &str| estate::id(&format!("{group}/providers/Microsoft.Network/routeTables/theirs"));
    match host {
        Thing::Net => (under("subnets/theirs"), json!({ "properties": { "addressPrefix": "10.0.9.0/24" } })),
        Thing::Zone => (under("A/theirs"), json!({ "properties": { "ttl": 60 } })),
        Thing::Cluster | Thing::Machine => (in_group("demo"), json!({ "location": "westus2" })),
        _ => (in_group("main"), json!({ "location": "westus2" })),
    }
}

/// The fields that an outsider sets and no spec does.
fn marks(thing: Thing) -> Vec<(&'static str, Value)> {
    let field = match thing {
        Thing::Net => Some(("/properties/dhcpOptions/dnsServers", json!(["10.0.0.4"]))),
        Thing::Front | Thing::Back => Some(("/properties/privateLinkServiceNetworkPolicies", json!("Disabled"))),
        Thing::Files | Thing::Logs => Some(("/properties/accessTier", json!("Cool"))),
        Thing::Record => Some(("/properties/metadata/theirs", json!("keep"))),
        _ => None,
    };
    thing.body().get("location").map(|_| ("/tags/theirs", json!("keep"))).into_iter().chain(field).collect()
}

impl Play {
    pub fn act_outside(&mut self, step: Step) {
        match step {
            Step::Make(thing) => self.make(thing, false),
            Step::MakeAsRival(thing) => self.make(thing, self.defaults().installation_id.is_some()),
            Step::Intrude(host) => {
                let (id, body) = intruder(host);
                if self.is_idle(&id) && self.azure.cloud().put(id.as_str(), body).is_ok() {
                    self.server.judge().hear_of_mark(&id, "/name", "theirs".into());
                }
            }
            Step::Mark(thing) if self.is_idle(thing.id()) => {
                for (pointer, value) in marks(thing) {
                    if self.set_field(thing, pointer, value.clone()) {
                        self.server.judge().hear_of_mark(thing.id(), pointer, value);
                    }
                }
            }
            Step::Drift(thing) if self.is_idle(thing.id()) => {
                let Some(field) = thing.fields().first() else { return };
                let novel = format!("at-{}", self.azure.now().as_second());
                let value = if field.in_azure.starts_with("/tags") { novel.into() } else { field.values[0].clone() };
                self.is_disturbed |= self.set_field(thing, field.in_azure, value);
                self.server.judge().hear_of_drift(thing);
            }
            Step::Remove(thing) if self.is_idle(thing.id()) && !thing.is_of_cluster() => {
                self.server.judge().hear_of_removal(thing.id());
                self.is_disturbed |= self.principals.remove(thing);
            }
            _ => {}
        }
    }

    /// Returns whether Azure has taken the change.
    fn set_field(&self, thing: Thing, pointer: &str, value: Value) -> bool {
        if matches!(thing, Thing::Login | Thing::Team) {
            return self.principals.drift(thing, &value);
        }
        let change = |body: &mut Value| {
            set(body, pointer, value);
            // An edit stores all that it is given, and the users of a subnet are for Azure to list.
            for subnet in body.pointer_mut("/properties/subnets").and_then(Value::as_array_mut).into_iter().flatten() {
                json_patch::merge(subnet, &json!({ "properties": { "ipConfigurations": null } }));
            }
        };
        self.azure.cloud().edit(thing.id().as_str(), change).is_ok()
    }

    /// The emulator lets an outsider past a running operation, and Azure does not.
    fn is_idle(&self, id: &ArmId) -> bool {
        let is_near =
            |busy: &String| busy.parse::<ArmId>().is_ok_and(|busy| busy.lies_under(id) || id.lies_under(&busy));
        !self.azure.is_busy_with(id) && !self.azure.cloud().busy_ids().iter().any(is_near)
    }

    fn make(&self, thing: Thing, is_rivals: bool) {
        let is_there = self.principals.live(thing.id()).is_some();
        if is_there || thing.is_of_cluster() || !self.is_idle(thing.id()) || self.server.judge().is_named(thing) {
            return;
        }
        thing.owner().into_iter().for_each(|owner| self.make(owner, false));
        let mut body = thing.body();
        let is_rivals = is_rivals && body.get("location").is_some();
        if is_rivals {
            body["tags"][OWNER_TAG] = RIVAL.into();
        }
        if self.principals.make(thing, body) {
            self.server.judge().hear_of_creation(thing, is_rivals);
        }
    }
}
