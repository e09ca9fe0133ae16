//! What the tasks that have run tell those that follow: their ids and their exports.

use std::collections::HashMap;

use zaffre_catalog::quirks;
use zaffre_model::{ArmId, Problem, Reason};
use zaffre_plan::{Context, Dependency, Input, Lookup, Mode, ObjectRecipe, ObjectRef, Report, Subject, locate};

use super::work::{Store, Work, is_located};
use crate::offline::Placed;

pub(super) struct Known<'a> {
    work: &'a Work,
    ids: HashMap<usize, ArmId>,
    child_scopes: HashMap<usize, ArmId>,
    inputs: HashMap<Store, Input>,
}

impl<'a> Known<'a> {
    pub fn new(work: &'a Work) -> Self {
        let ids = work.tasks.iter().enumerate().filter_map(|(index, task)| Some((index, task.preview()?.id.clone())));
        Self { work, ids: ids.collect(), child_scopes: HashMap::new(), inputs: work.inputs.clone() }
    }

    /// The id of a task of one resource, as far as it is known.
    pub fn id(&self, index: usize) -> &ArmId {
        &self.ids[&index]
    }

    fn seen_by(&self, index: usize) -> Namespace<'_> {
        Namespace { known: self, name: self.work.tasks[index].resource.namespace() }
    }

    /// The recipe of a task of one resource. Unless it `reads_keys`, it exports no Secret.
    pub fn recipe(&mut self, index: usize, reads_keys: bool) -> Result<ObjectRecipe, Problem> {
        let task = &self.work.tasks[index];
        let mut object = task.resource.manifest.object.clone();
        if let Some(exports) = object.pointer_mut("/spec/operatorSpec").and_then(|found| found.as_object_mut()) {
            exports.retain(|key, _| reads_keys || !["secrets", "secretExpressions"].contains(&key.as_str()));
        }
        let subject = Subject { object: &object, ..task.resource.subject() };
        let mut id = self.id(index).clone();
        if !is_located(&id) {
            // The subscription was admitted when the files were read.
            let context =
                Context { subscription: id.subscription().unwrap_or_default(), allow_other_subscriptions: true };
            id = locate(&subject, &self.seen_by(index), &context).map_or(id, |located| located.id);
            self.ids.insert(index, id.clone());
        }
        let mode = if task.only_reads() { Mode::Observe } else { Mode::Write };
        ObjectRecipe::new(&subject, id, &self.seen_by(index), mode)
    }

    pub fn learn(&mut self, index: usize, report: Report) {
        self.child_scopes.extend(report.child_scope.map(|scope| (index, scope)));
        let (namespace, exports) = (self.work.tasks[index].resource.namespace(), report.exports.unwrap_or_default());
        let secrets = exports.secrets.into_iter().map(|(name, export)| (Dependency::Secret(name), export));
        let config_maps = exports.config_maps.into_iter().map(|(name, export)| (Dependency::ConfigMap(name), export));
        for (store, export) in secrets.chain(config_maps) {
            let input = self.inputs.entry((namespace.to_owned(), store)).or_default();
            input.data.extend(export.data.into_iter().map(|(key, value)| (key, value.into_bytes())));
        }
    }
}

struct Namespace<'a> {
    known: &'a Known<'a>,
    name: &'a str,
}

impl Namespace<'_> {
    fn elsewhere(&self, object: &ObjectRef) -> Option<&Placed> {
        self.known.work.elsewhere.get(&(self.name.to_owned(), object.clone()))
    }

    fn find(&self, object: &ObjectRef) -> Result<usize, Problem> {
        let found = self.known.work.position(self.name, object).filter(|index| self.known.ids.contains_key(index));
        found.ok_or_else(|| Problem::waiting(Reason::ReferenceNotFound, format!("the files have no {object}")))
    }
}

impl Lookup for Namespace<'_> {
    fn owner(&self, object: &ObjectRef) -> Result<ArmId, Problem> {
        if let Some(placed) = self.elsewhere(object) {
            return Ok(placed.child_scope.clone());
        }
        let index = self.find(object)?;
        let id = self.known.id(index);
        let own = quirks::mechanisms(&id.arm_type()).subscription.is_none().then_some(id);
        let scope = self.known.child_scopes.get(&index).or(own).cloned();
        scope.ok_or_else(|| Problem::waiting(Reason::WaitingForOwner, format!("{object} does not exist yet")))
    }

    fn reference(&self, object: &ObjectRef) -> Result<ArmId, Problem> {
        if let Some(placed) = self.elsewhere(object) {
            return Ok(placed.id.clone());
        }
        Ok(self.known.id(self.find(object)?).clone())
    }

    fn secret(&self, name: &str) -> Option<&Input> {
        self.known.inputs.get(&(self.name.to_owned(), Dependency::Secret(name.to_owned())))
    }

    fn config_map(&self, name: &str) -> Option<&Input> {
        self.known.inputs.get(&(self.name.to_owned(), Dependency::ConfigMap(name.to_owned())))
    }

    /// An input that is missing by mistake was refused when the files were read.
    fn is_exported_later(&self, _: &Dependency, _: Option<&str>) -> bool {
        true
    }
}
