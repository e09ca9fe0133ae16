//! Works out all that a written body changes, before anything is changed.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use zaffre_catalog::arm::{ResourceType, Shape};

use super::{envelope, fields, tags};
use crate::habits::{self, ChildList, LeftOut};
use crate::id::{Id, last_segment};
use crate::json::{self, text};
use crate::providers::{self, Draft};
use crate::schema::{self, UnknownFields};
use crate::store::{Presence, Resource};
use crate::{Cloud, Refusal};

/// Who writes.
#[derive(Clone, Copy)]
pub(crate) struct Author<'a> {
    pub name: &'a str,
    pub tenant: &'a str,
    pub checks: Checks,
    /// The body of a PATCH, before it was merged into the resource.
    pub patch: Option<&'a Value>,
}

/// How closely a write is looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Checks {
    Client,
    /// A client of an api-version that the catalog lacks, which may have more fields than the definition.
    ClientOfOtherVersion,
    /// As a client's, but a field may be of any api-version.
    Outsider,
    /// The body is stored as it is.
    None,
}

/// A write that has passed every check.
pub(crate) struct Change {
    pub resource: Resource,
    children: Vec<Resource>,
    dropped_children: Vec<Id>,
}

impl Cloud {
    pub(crate) fn stage(
        &mut self,
        id: &Id,
        mut body: Value,
        definition: Option<&'static ResourceType>,
        author: Author<'_>,
    ) -> Result<Change, Refusal> {
        let lists = &habits::of(id.kind()).lists;
        if !body.is_object() {
            return Err(Refusal::gateway(400, "InvalidRequestContent", "The request content is not a JSON object."));
        }
        let sent = body.clone();
        let unknown = if author.checks == Checks::Client { UnknownFields::Dropped } else { UnknownFields::Kept };
        if author.checks != Checks::None {
            providers::of(id.kind()).check_name(id.name())?;
            tags::check(&body["tags"])?;
            if let Some(definition) = definition {
                envelope::check_name(id, definition)?;
                body = schema::shape(body, definition.body.get(), unknown)?;
            }
        }
        let has_state = definition.is_none_or(has_provisioning_state);
        let mut resource = self.draft(id, body, has_state, author);

        let (mut children, mut dropped_children) = (Vec::new(), Vec::new());
        for list in lists {
            let items = json::take(&mut resource.body, &list.at).filter(Value::is_array);
            let listed = self.draft_children(&resource.id, list, items.as_ref().map_or(&[], json::items), author)?;
            if list.left_out == LeftOut::Deleted || (list.left_out == LeftOut::DeletedIfListed && items.is_some()) {
                let left_out = |child: &&Resource| listed.iter().all(|kept| kept.id.key() != child.id.key());
                dropped_children
                    .extend(self.store.children(id, &list.segment).filter(left_out).map(|child| child.id.clone()));
            }
            children.extend(listed);
        }

        if author.checks != Checks::None {
            for child in &dropped_children {
                self.check_unused(child, id)?;
            }
            envelope::settle(&self.store, &mut resource, &sent, definition)?;
            let siblings = children.clone();
            self.admit(&mut resource, &sent, author.patch.unwrap_or(&sent), &siblings)?;
            let family: Vec<_> = siblings.into_iter().chain([resource.clone()]).collect();
            for child in &mut children {
                let sent = child.body.clone();
                self.admit(child, &sent, &sent, &family)?;
            }
        }
        children.extend(providers::of(id.kind()).hand_down(&self.store, &mut resource, &sent, unknown)?);
        for written in children.iter_mut().chain([&mut resource]) {
            written.uses = providers::of(written.id.kind()).uses(written);
        }
        if definition.is_some_and(|definition| definition.body.property("systemData").is_some()) {
            envelope::sign(self.store.get(id), &mut resource, author, self.now);
        }
        Ok(Change { resource, children, dropped_children })
    }

    fn draft(&mut self, id: &Id, mut body: Value, has_state: bool, author: Author<'_>) -> Resource {
        let fresh = self.store.tick();
        let previous = self.store.get(id);
        for computed in ["/id", "/name", "/type", "/etag"] {
            json::take(&mut body, computed);
        }
        if let Some(fields) = body.as_object_mut() {
            fields.remove(Resource::NOTES);
            let notes = previous.map(Resource::notes).filter(|notes| !notes.is_null());
            fields.extend(notes.map(|notes| (Resource::NOTES.to_owned(), notes.clone())));
        }
        if has_state && author.checks != Checks::None {
            json::set(&mut body, "/properties/provisioningState", "Succeeded");
        }
        Resource {
            id: previous.map_or_else(|| self.spell(id), |previous| previous.id.clone()),
            body,
            serial: previous.map_or(fresh, |previous| previous.serial),
            revision: fresh,
            tenant: previous.map_or(author.tenant, |previous| &previous.tenant).to_owned(),
            presence: Presence::Written,
            uses: Vec::new(),
        }
    }

    /// A new resource's id, which spells its parents as they spell themselves.
    fn spell(&self, id: &Id) -> Id {
        let parent = id.parent();
        let parent = self.store.get(&parent).map_or(&parent, |stored| &stored.id);
        let name = providers::of(id.kind()).spell_name(id.name());
        if id.is_child() || id.kind() == crate::id::GROUP {
            parent.child(last_segment(id.type_name()), &name)
        } else {
            parent.extension(id.type_name(), &name)
        }
    }

    fn draft_children(
        &mut self,
        parent: &Id,
        list: &ChildList,
        items: &[Value],
        author: Author<'_>,
    ) -> Result<Vec<Resource>, Refusal> {
        let mut names = BTreeSet::new();
        let mut children = Vec::new();
        for item in items {
            let name = text(&item["name"]);
            if name.is_empty() || name.contains('/') || !names.insert(name.to_lowercase()) {
                let message = format!("Each item of '{}' needs a name of its own.", last_segment(&list.at));
                return Err(Refusal::new(400, "InvalidRequestFormat", message));
            }
            let mut body = if list.flat { json!({ "properties": item }) } else { item.clone() };
            if list.flat {
                json::take(&mut body, "/properties/name");
            }
            children.push(self.draft(&parent.child(&list.segment, name), body, true, author));
        }
        Ok(children)
    }

    /// Applies the provider's rules, then its habits.
    fn admit(&self, resource: &mut Resource, sent: &Value, named: &Value, family: &[Resource]) -> Result<(), Refusal> {
        let habits = habits::of(resource.id.kind());
        let provider = providers::of(resource.id.kind());
        let previous = self.store.get(&resource.id);
        fields::check_exclusive(&resource.id, sent)?;
        let changed_as_sent = fields::fixed_changes(previous, resource);
        provider.admit(&mut Draft {
            store: &self.store,
            operations: &self.operations,
            previous,
            sent,
            named,
            family,
            resource,
        })?;
        // What the provider has respelt to the stored value, or has filled in by itself, is no change by the client.
        if let Some(path) = fields::fixed_changes(previous, resource).intersection(&changed_as_sent).next() {
            return Err(fields::unchangeable(&resource.id, path));
        }

        let is_on = |pointer: &str| resource.body.pointer(pointer).is_some_and(|value| *value != false);
        let conditional = habits.adds_if.iter().filter(|(pointer, _)| is_on(pointer)).map(|(_, template)| template);
        let additions: Vec<_> =
            conditional.chain([&habits.adds]).map(|template| resource.subject().expand(template)).collect();
        for addition in additions {
            json::fill(&mut resource.body, addition);
        }
        fields::keep_fixed(previous, resource);
        Ok(())
    }

    /// Makes a change, and returns how the resource then shows.
    pub(crate) fn commit(&mut self, change: Change) -> Value {
        let Change { mut resource, children, dropped_children } = change;
        let is_new = self.store.get(&resource.id).is_none();
        for id in &dropped_children {
            self.store.remove(id);
        }
        self.store.insert(resource.clone());
        for child in children {
            self.store.insert(child);
        }
        if is_new {
            for (path, template) in &habits::of(resource.id.kind()).comes_with {
                let (segment, name) = path.split_once('/').unwrap_or((path, "default"));
                let body = resource.subject().expand(template);
                self.store.insert(Resource::implicit(resource.id.child(segment, name), body, &resource));
            }
            self.store.supply_settings(&resource);
        }
        providers::of(resource.id.kind()).written(&mut self.store, &resource);
        providers::of(resource.id.kind()).follow_up(&mut self.store, &resource, self.now);
        if let Some(stored) = self.store.get_mut(&resource.id) {
            resource.revision = stored.revision;
        }
        self.store.view(&resource)
    }
}

fn has_provisioning_state(definition: &ResourceType) -> bool {
    let variants = definition.body.variants.iter().map(|variant| variant.object);
    variants.chain([definition.body]).any(|body| match body.property("properties").map(|property| property.shape) {
        Some(Shape::Object(properties)) => properties.property("provisioningState").is_some(),
        _ => false,
    })
}
