//! What users, outsiders and the cluster do.

use std::time::Duration;

use serde_json::{Value, json};
use zaffre_model::names::OWNER_TAG;
use zaffre_model::{Hold, Policy, Reason, Rules};

use super::World;
use super::checks::RIVAL;
use super::object::{Manifest, Object, Truth};
use super::scenery::{Visibility, set};

impl World {
    pub(super) fn random_event(&mut self) {
        for object in self.objects.iter_mut().flatten().filter(|_| self.rng.u8(..3) > 0) {
            object.refresh_cache();
        }
        // The group is in every story, so it gets less of each.
        let index = self.rng.usize(..self.slots.len()).max(self.rng.usize(..2));
        let said = if self.objects[index].is_none() { self.fill_slot(index) } else { self.disturb(index) };
        if let Some(said) = said {
            self.tell(format!("{}: {said}", self.slots[index].id.name()));
        }
    }

    fn disturb(&mut self, index: usize) -> Option<String> {
        let object = self.objects[index].as_mut().unwrap();
        let draw = self.rng.u8(..100);
        if draw >= 76 {
            self.rig.azure.catch_up();
        }
        let said = match draw {
            0..36 => self.edit(index),
            36..46 => {
                std::mem::swap(&mut object.manifest.spec, &mut object.spec_before_edit);
                Some(format!("the last edit is undone: {}", json!(object.manifest.spec)))
            }
            46..54 => Some(self.delete(index)),
            54..62 => Some(self.change_rules(index)),
            62..67 => {
                object.notebook.lose_status();
                object.wake();
                Some("the status is lost".into())
            }
            67..72 => {
                let halves = self.rng.u8(..4);
                object.notebook.fail_after(Some(halves));
                Some(format!("the ledger will fail after {halves} writes"))
            }
            72..76 => {
                object.wake();
                Some("a recheck is due".into())
            }
            76..84 => self.edit_outside(index),
            84..90 => self.tag_outside(index),
            90..96 => self.add_neighbour(),
            _ => {
                let deleted = self.rig.azure.cloud().delete(self.slots[index].id.as_str());
                self.forget_what_is_gone();
                deleted.ok().map(|()| "it is deleted outside".into())
            }
        };
        let object = self.objects[index].as_mut().unwrap();
        if object.cached != object.manifest && !object.manifest.is_deleting && self.rng.u8(..5) == 0 {
            object.wake();
            return said.map(|said| format!("{said}, which the cache does not show yet"));
        }
        object.refresh_cache();
        said
    }

    /// Makes the slot's object, after those above it.
    fn fill_slot(&mut self, index: usize) -> Option<String> {
        let id = self.slots[index].id.clone();
        if let Some(parent) = self.slots.iter().position(|slot| Some(&slot.id) == id.parent().as_ref()) {
            if self.objects[parent].is_none() {
                let said = self.fill_slot(parent)?;
                self.tell(format!("{}: {said}", self.slots[parent].id.name()));
            }
            self.objects[parent].as_ref().filter(|parent| !parent.manifest.is_deleting)?;
        }
        // Nobody could tell the last object's unfinished create from the new one's.
        if self.rig.azure.is_busy_with(&id) {
            return None;
        }
        self.rig.azure.catch_up();
        self.deleted.retain(|deleted| *deleted != id);
        if self.live(&id).is_none() && self.rng.u8(..5) == 0 {
            self.create_outside(index);
        }
        let rules = Rules {
            adopts: self.rng.u8(..4) > 0,
            installation: self.installation.clone(),
            sync_period: Some(Duration::from_mins(10)),
            ..Rules::default()
        };
        let is_anothers = self.live(&id).is_some_and(|live| match live["tags"][OWNER_TAG].as_str() {
            Some(owner) => owner == RIVAL,
            None => !rules.adopts,
        });
        let spec = self.slots[index].any_spec(&mut self.rng);
        let said =
            format!("the object is made: {}{}", json!(spec), if rules.adopts { "" } else { ", adopting nothing" });
        let truth = Truth { is_anothers, ..Truth::default() };
        self.objects[index] = Some(Object::new(Manifest { spec, rules, is_deleting: false }, truth));
        Some(said)
    }

    fn edit(&mut self, index: usize) -> Option<String> {
        let (object, field) = (self.objects[index].as_mut()?, self.rng.choice(&self.slots[index].fields)?);
        let spec = &mut object.manifest.spec;
        object.spec_before_edit = spec.clone();
        let others = field.values.iter().map(Some).chain([None]).filter(|value| *value != spec.get(field.pointer));
        let value = self.rng.choice(others.collect::<Vec<_>>())?;
        match value {
            Some(value) => spec.insert(field.pointer, value.clone()),
            None => spec.remove(field.pointer),
        };
        Some(format!("{} becomes {}", field.pointer, json!(value)))
    }

    fn delete(&mut self, index: usize) -> String {
        let id = &self.slots[index].id;
        let doomed =
            self.objects.iter_mut().zip(&self.slots).filter(|(_, slot)| slot.id == *id || slot.id.lies_under(id));
        for object in doomed.filter_map(|(object, _)| object.as_mut()) {
            object.manifest.is_deleting = true;
            object.refresh_cache();
        }
        "the object is deleted, with those that it owns".into()
    }

    fn change_rules(&mut self, index: usize) -> String {
        let Object { manifest: Manifest { rules, .. }, truth, .. } = self.objects[index].as_mut().unwrap();
        let is_usual = rules.policy == Policy::Manage && rules.repairs_drift && rules.hold.is_none();
        match self.rng.u8(..4) {
            _ if !is_usual => (rules.policy, rules.repairs_drift, rules.hold) = (Policy::Manage, true, None),
            0 => rules.policy = Policy::Skip,
            1 => rules.policy = Policy::DetachOnDelete,
            2 => (rules.repairs_drift, truth.has_reported_only) = (false, true),
            _ => rules.hold = Some(Hold { reason: Reason::Frozen, message: "Frozen".into() }),
        }
        format!("{:?}, repairs drift: {}, frozen: {}", rules.policy, rules.repairs_drift, rules.hold.is_some())
    }

    fn create_outside(&mut self, index: usize) {
        let slot = &self.slots[index];
        let mut body = slot.desired(&slot.any_spec(&mut self.rng)).body;
        if slot.takes_tags() && self.rng.u8(..3) == 0 {
            body["tags"][OWNER_TAG] = RIVAL.into();
        }
        let said = format!("{}: it is made outside: {body}", slot.id.name());
        if self.rig.azure.cloud().put(slot.id.as_str(), body).is_ok() {
            self.tell(said);
        }
    }

    /// Gives a field a value that it never had, since one that comes back after every write passes for Azure's own.
    fn edit_outside(&mut self, index: usize) -> Option<String> {
        let (object, slot) = (self.objects[index].as_mut()?, &self.slots[index]);
        let field = self.rng.choice(&slot.fields).filter(|field| field.visibility == Visibility::Shown)?;
        let serial = self.story.len() + 100;
        let value = match &field.values[0] {
            Value::Number(_) => json!(serial),
            Value::String(_) => json!(format!("outside{serial}")),
            // An item's strings are changed, so that it stays an item of this list.
            items => serde_json::from_str(
                &items.to_string().replace("\"]", &format!("{serial}\"]")).replace("\"}", &format!("{serial}\"}}")),
            )
            .unwrap(),
        };
        self.rig.azure.cloud().edit(slot.id.as_str(), |body| set(body, field.pointer, value.clone())).ok()?;
        object.truth.fields_sent.remove(field.pointer);
        Some(format!("{} becomes {value} outside", field.pointer))
    }

    fn tag_outside(&mut self, index: usize) -> Option<String> {
        let slot = Some(&self.slots[index]).filter(|slot| slot.takes_tags())?;
        let name = format!("theirs{}", self.story.len());
        self.rig.azure.cloud().patch(slot.id.as_str(), json!({"tags": {&name: "keep"}})).ok()?;
        self.foreign_tags.push((slot.id.clone(), name.clone()));
        Some(format!("it gets the tag {name} outside"))
    }

    fn add_neighbour(&mut self) -> Option<String> {
        let (id, body) = self.rng.choice(&self.neighbours)?;
        let shown = self.rig.azure.cloud().put(id.as_str(), body.clone()).ok()?;
        self.foreign_resources.insert(id.clone(), shown);
        Some(format!("someone makes a {} nearby", id.arm_type()))
    }

    /// Ends the faults, and lifts what would keep a difference in place for good.
    pub(super) fn calm_down(&mut self) {
        self.tell("nothing more happens");
        self.rig.azure.misbehave(0);
        for object in self.objects.iter_mut().flatten() {
            (object.manifest.rules.hold, object.manifest.rules.repairs_drift) = (None, true);
            object.notebook.fail_after(None);
            object.refresh_cache();
        }
    }

    /// Does what the message of a refused deletion asks of a person: it deletes the children that no object has.
    pub(super) fn clear_the_way(&mut self) {
        for (object, parent) in self.objects.iter().zip(&self.slots) {
            if !object.as_ref().and_then(Object::reason).is_some_and(|reason| reason.is_code("CannotDeleteResource")) {
                continue;
            }
            for (_, child) in self.objects.iter().zip(&self.slots).filter(|(object, _)| object.is_none()) {
                if child.id.lies_under(&parent.id) {
                    self.rig.azure.cloud().delete(child.id.as_str()).ok();
                }
            }
        }
        self.forget_what_is_gone();
    }
}
