//! What must hold, judged by what Azure was sent and what it holds, and never by the engine's own comparison.

use http::Method;
use serde_json::{Value, json};
use zaffre_model::names::OWNER_TAG;
use zaffre_model::{ArmId, Policy, Reason};

use super::World;
use super::object::{Object, Truth};
use super::scenery::{Slot, Visibility, as_shown};
use crate::rig::Write;

/// Another installation of the operator.
pub(super) const RIVAL: &str = "green";

fn ensure(holds: bool, id: &ArmId, complaint: impl std::fmt::Display) -> Result<(), String> {
    if holds { Ok(()) } else { Err(format!("{}: {complaint}", id.name())) }
}

impl World {
    /// Judges the writes of the passes that have just run, and counts them.
    pub(super) fn check_writes(&mut self) -> Result<usize, String> {
        let writes = self.rig.azure.take_writes();
        for write in &writes {
            let Write { method, id, status, mishap, body, .. } = write;
            let mishap = mishap.map(|mishap| format!(" {mishap:?}")).unwrap_or_default();
            self.tell(format!("  {method} {} {status}{mishap} {:.300}", id.name(), body.to_string()));
            let index = self.slots.iter().position(|slot| slot.id == *id).ok_or(format!("{id} is no object's"))?;
            match &mut self.objects[index] {
                Some(object) => judge(write, object)?,
                None => ensure(write.is_late(), id, "written with no object")?,
            }
        }
        Ok(writes.len())
    }

    pub(super) fn check_safety(&mut self) -> Result<(), String> {
        self.check_writes()?;
        self.forget_what_is_gone();
        for id in &self.deleted {
            ensure(self.live(id).is_none(), id, "leaked: the object has gone and its resource has not")?;
        }
        for (id, made) in &self.foreign_resources {
            let is_intact = self.live(id).is_some_and(|live| live["properties"] == made["properties"]);
            ensure(is_intact, id, format_args!("someone else's {} was changed or deleted", id.arm_type()))?;
        }
        for (id, name) in &self.foreign_tags {
            let is_intact = self.live(id).is_some_and(|live| live["tags"][name] == "keep");
            ensure(is_intact, id, format_args!("lost the foreign tag {name}"))?;
        }
        Ok(())
    }

    /// Whatever lay in or on a deleted resource goes with it. Who may delete is judged by the write.
    pub(super) fn forget_what_is_gone(&mut self) {
        let cloud = self.rig.azure.cloud();
        let (ids, busy) = (cloud.ids(), cloud.busy_ids());
        let is_among = |ids: &[String], id: &ArmId| ids.iter().any(|other| other.eq_ignore_ascii_case(id.as_str()));
        self.foreign_tags.retain(|(id, _)| is_among(&ids, id) && cloud.get(id.as_str()).is_some());
        self.foreign_resources.retain(|id, _| {
            let parent = cloud.get(id.parent().unwrap().as_str());
            parent.is_some_and(|parent| parent["properties"]["provisioningState"] != "Deleting")
        });
        for (object, slot) in self.objects.iter_mut().zip(&self.slots) {
            if let Some(object) = object.as_mut().filter(|_| !is_among(&ids, &slot.id) && !is_among(&busy, &slot.id)) {
                object.truth = Truth { has_reported_only: object.truth.has_reported_only, ..Truth::default() };
            }
        }
    }

    pub(super) fn note_departure(&mut self, index: usize) {
        let (id, object) = (&self.slots[index].id, self.objects[index].as_ref().unwrap());
        let is_rivals = |id: ArmId| self.live(&id).is_some_and(|live| live["tags"][OWNER_TAG] == RIVAL);
        let Truth { has_created, has_written, .. } = object.truth;
        let is_ours = has_created || has_written && !id.ancestors().any(is_rivals);
        let is_on_its_way = self.live(id).is_none();
        if object.manifest.rules.policy == Policy::Manage && (is_ours || is_on_its_way) {
            self.deleted.push(id.clone());
        }
    }

    pub(super) fn check_converged(&self) -> Result<(), String> {
        for (index, (object, slot)) in self.objects.iter().zip(&self.slots).enumerate() {
            let Some(object) = object else { continue };
            ensure(!object.manifest.is_deleting, &slot.id, "the object never went")?;
            let is_refused = object.reason() == Some(Reason::AdoptionRefused) && !object.truth.has_written;
            let is_excused = object.manifest.rules.policy == Policy::Skip || object.truth.is_anothers || is_refused;
            if is_excused || !self.has_parent(index) {
                continue;
            }
            ensure(object.reason().is_none(), &slot.id, format_args!("stuck at {:?}", object.reason()))?;
            let live = self.live(&slot.id).ok_or(format!("{} is missing", slot.id.name()))?;
            ensure(live["properties"]["provisioningState"] != "Failed", &slot.id, "left failed")?;
            let is_marked = !slot.takes_tags() || live["tags"][OWNER_TAG] == json!(self.installation);
            ensure(is_marked, &slot.id, "lacks the owner tag")?;
            check_fields(slot, object, &live)?;
        }
        Ok(())
    }
}

fn judge(write: &Write, object: &mut Object) -> Result<(), String> {
    let (Object { manifest, truth, .. }, id) = (object, &write.id);
    let is_put = write.method != Method::DELETE;
    let body = if write.method == Method::PATCH { &write.body["properties"] } else { &write.body };
    if !write.is_late() {
        let is_allowed = match manifest.rules.policy {
            Policy::Manage => is_put != manifest.is_deleting,
            Policy::DetachOnDelete => is_put && !manifest.is_deleting,
            Policy::Skip => false,
        };
        ensure(is_allowed && manifest.rules.hold.is_none(), id, "written against its rules")?;
    }
    ensure(!(truth.is_anothers && write.existed), id, "written although it is someone else's")?;
    if is_put && write.status < 300 {
        ensure(write.removed.is_empty(), id, format_args!("its PUT removed {:?}", write.removed))?;
        if !write.existed {
            *truth = Truth { has_created: true, ..Truth::default() };
        }
        truth.has_written = true;
        let is_ours = |pointer: &&str| body.pointer(pointer) == manifest.spec.get(pointer);
        truth
            .fields_sent
            .extend(manifest.spec.keys().copied().filter(|pointer| write.is_applied() && is_ours(pointer)));
        if write.is_applied() || !write.existed {
            truth.last_applied = Some(body.clone());
        }
    }
    Ok(())
}

fn check_fields(slot: &Slot, object: &Object, live: &Value) -> Result<(), String> {
    let truth = &object.truth;
    for field in &slot.fields {
        let wanted = object.manifest.spec.get(field.pointer);
        let (held, is_right) = match (field.visibility, &truth.last_applied) {
            (Visibility::Shown, _) => {
                let shown = live.pointer(field.pointer);
                let is_shown = |value| shown == Some(&as_shown(value));
                let lingers = truth.fields_sent.contains(field.pointer) && field.values.iter().any(is_shown);
                (shown, wanted.map_or(!lingers, is_shown))
            }
            (_, Some(body)) => (body.pointer(field.pointer), body.pointer(field.pointer) == wanted),
            // An adoption sends secrets, and takes other values that no read shows on trust.
            (Visibility::Secret, None) => (None, wanted.is_none() || truth.has_reported_only),
            (Visibility::WriteOnly, None) => (None, true),
        };
        ensure(
            is_right,
            &slot.id,
            format_args!("{} is {} and should be {}", field.pointer, json!(held), json!(wanted)),
        )?;
    }
    Ok(())
}
