//! Writes that were not sent, and what reads would answer if they had been.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use zaffre_catalog::quirks::{self, ByProduct};
use zaffre_model::ArmId;

/// The collection whose list holds the record sets of every type in a DNS zone.
const ALL_RECORDS: &str = "all";

#[derive(Clone)]
enum Written {
    Created(Value),
    Updated(Value),
    Deleted,
}

/// The resources that are taken as created, updated or deleted. A path here is that of a URL, in lower case.
#[derive(Default)]
pub struct Overlay {
    by_path: HashMap<String, Written>,
    /// By the path of a parent, the paths of its written children, each with the collection that it lies in.
    children: HashMap<String, BTreeMap<String, String>>,
}

fn path_of(id: &ArmId) -> String {
    id.url_path().to_lowercase()
}

fn path_at(body: &Value, pointer: &str) -> Option<String> {
    Some(path_of(&body.pointer(pointer)?.as_str()?.parse().ok()?))
}

impl Overlay {
    /// Takes a resource as created, and gives the body that it then has. `unknown` stands for each value that Azure chooses.
    pub fn create(&mut self, id: &ArmId, body: Value, unknown: &str) -> Value {
        self.note(id, Written::Created(Self::as_created(id, body, unknown)))
    }

    /// The body that [`Self::create`] gives, with nothing noted.
    pub fn as_created(id: &ArmId, mut body: Value, unknown: &str) -> Value {
        (body["id"], body["name"], body["type"]) = (id.as_str().into(), id.name().into(), id.arm_type().into());
        if body["identity"].is_object() {
            body["identity"]["principalId"] = unknown.into();
        }
        finished(body, unknown)
    }

    /// Takes a resource as updated from `live` by a PUT of `sent`, and gives the body that it then has.
    pub(super) fn update(&mut self, id: &ArmId, live: &Value, sent: &Value, unknown: &str) -> Value {
        let body = finished(zaffre_plan::compare::after_write(id, live, sent), unknown);
        let is_new = matches!(self.by_path.get(&path_of(id)), Some(Written::Created(_)));
        self.note(id, if is_new { Written::Created(body) } else { Written::Updated(body) })
    }

    pub(super) fn delete(&mut self, id: &ArmId) {
        self.note(id, Written::Deleted);
    }

    fn note(&mut self, id: &ArmId, written: Written) -> Value {
        let (path, level) = (path_of(id), id.levels().last().filter(|level| level.provider.is_none()));
        if let Some((level, parent)) = level.and_then(|level| Some((level, id.parent()?))) {
            self.children.entry(path_of(&parent)).or_default().insert(path.clone(), level.collection.to_owned());
        }
        self.by_path.insert(path.clone(), written);
        self.body_at(&path).cloned().unwrap_or_default()
    }

    fn body_at(&self, path: &str) -> Option<&Value> {
        match self.by_path.get(path)? {
            Written::Created(body) | Written::Updated(body) => Some(body),
            Written::Deleted => None,
        }
    }

    /// What was written at a path and at each one above it.
    fn at_and_above<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a Written> {
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        ends.filter_map(|end| self.by_path.get(&path[..end]))
    }

    /// Whether Azure has nothing to say about a path, since that lies in a resource which is created or deleted here.
    pub(super) fn covers(&self, path: &str) -> bool {
        self.at_and_above(&path.to_lowercase()).any(|written| !matches!(written, Written::Updated(_)))
    }

    fn is_deleted(&self, path: &str) -> bool {
        self.at_and_above(path).any(|written| matches!(written, Written::Deleted))
    }

    /// Whether a resource goes with a deleted one for whose sake Azure has made it, as the interface of a private endpoint does.
    fn goes_with_its_maker(&self, body: &Value) -> bool {
        let id = body["id"].as_str().and_then(|id| id.parse::<ArmId>().ok());
        let Some(ByProduct::MakerAt(pointers)) = id.and_then(|id| quirks::by_product(&id.arm_type())) else {
            return false;
        };
        pointers.iter().filter_map(|pointer| path_at(body, pointer)).any(|maker| self.is_deleted(&maker))
    }

    /// What a GET would answer, given what Azure answers `today`. None stands for a 404.
    pub fn read(&self, path: &str, today: Option<Value>) -> Option<Value> {
        let path = path.to_lowercase();
        let mut body = self.body_at(&path).cloned().or(today).filter(|body| !self.goes_with_its_maker(body))?;
        let is_new = matches!(self.by_path.get(&path), Some(Written::Created(_)));
        let mut collections: Vec<_> = self.children.get(&path).into_iter().flat_map(BTreeMap::values).collect();
        collections.dedup();
        // Some parents hold their children, and a write of such a parent sends them back.
        for collection in collections {
            let held = body["properties"][collection].as_array().cloned();
            if held.is_some() || is_new && body["properties"].is_object() {
                body["properties"][collection] = self.list(&format!("{path}/{collection}"), held).into();
            }
        }
        Some(body)
    }

    /// What a list would hold, given what it holds `today`. None stands for a 404.
    pub fn list(&self, path: &str, today: Option<Vec<Value>>) -> Option<Vec<Value>> {
        let path = path.to_lowercase();
        let (parent, collection) = path.rsplit_once('/')?;
        let mut items = today.or_else(|| self.body_at(parent).map(|_| Vec::new()))?;
        let children = self.children.get(parent);
        items.retain(|item| {
            let is_gone =
                ["/id", "/managedBy"].iter().filter_map(|at| path_at(item, at)).any(|it| self.is_deleted(&it));
            !is_gone && path_at(item, "/id").zip(children).is_none_or(|(own, written)| !written.contains_key(&own))
        });
        let is_listed = |own: &str| collection == ALL_RECORDS || own.eq_ignore_ascii_case(collection);
        let written = children.into_iter().flatten().filter(|(_, own)| is_listed(own));
        items.extend(written.filter_map(|(path, _)| self.body_at(path).cloned()));
        Some(items)
    }
}

/// The body of a resource whose write has succeeded.
fn finished(mut body: Value, unknown: &str) -> Value {
    body["etag"] = unknown.into();
    if body["properties"].is_null() {
        body["properties"] = json!({});
    }
    if let Some(properties) = body["properties"].as_object_mut() {
        properties.insert("provisioningState".to_owned(), "Succeeded".into());
    }
    body
}
