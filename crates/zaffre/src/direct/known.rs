//! What the tasks that have run tell those that follow: their ids and their exports.

use std::collections::HashMap;

use zaffre_model::{ArmId, Digest, Problem};
use zaffre_object::lookup::{Demand, Inputs, Surroundings};
use zaffre_object::{Key, World, turn};
use zaffre_plan::{Context, Dependency, Input, Mode, ObjectRecipe, Report, Subject, locate};

use super::work::{Store, Work, is_located};

pub(super) struct Known<'a> {
    work: &'a Work,
    world: World,
    inputs: HashMap<Store, Input>,
    /// What each task has asked of its resource.
    wishes: HashMap<usize, Digest>,
}

impl<'a> Known<'a> {
    pub fn new(work: &'a Work) -> Self {
        let mut world = World::default();
        work.elsewhere.iter().for_each(|record| drop(world.put(record.clone())));
        for (record, preview) in work.tasks.iter().filter_map(|task| Some((&task.resource.record, task.preview()?))) {
            world.put(record.clone());
            world.tell_ids(&record.key, vec![preview.id.clone()]);
        }
        Self { work, world, inputs: work.inputs.clone(), wishes: HashMap::new() }
    }

    fn key(&self, index: usize) -> &'a Key {
        &self.work.tasks[index].resource.record.key
    }

    /// The id of a task of one resource, as far as it is known.
    pub fn id(&self, index: usize) -> &ArmId {
        self.world.placed_id(self.key(index)).expect("each task of one resource was placed")
    }

    fn seen_by(&self, index: usize) -> Surroundings<'_> {
        Surroundings { world: &self.world, namespace: &self.key(index).namespace, inputs: self, demand: Demand::Ids }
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
            self.world.tell_ids(self.key(index), vec![id.clone()]);
        }
        let mode = if task.only_reads() { Mode::Observe } else { Mode::Write };
        let render = |mode| ObjectRecipe::new(&subject, id.clone(), &self.seen_by(index), mode);
        let recipe = render(mode)?;
        // Only now are the exports known that the two specs read.
        if let Some(leader) = task.leader
            && self.wishes.get(&leader) != Some(render(Mode::Write)?.wish())
        {
            return Err(turn::duplicate(&self.work.tasks[leader].resource));
        }
        self.wishes.insert(index, recipe.wish().clone());
        Ok(recipe)
    }

    pub fn learn(&mut self, index: usize, report: Report) {
        if let Some(scope) = report.child_scope {
            self.world.tell_child_scope(self.key(index), scope);
        }
        let (namespace, exports) = (self.work.tasks[index].resource.namespace(), report.exports.unwrap_or_default());
        let secrets = exports.secrets.into_iter().map(|(name, export)| (Dependency::Secret(name), export));
        let config_maps = exports.config_maps.into_iter().map(|(name, export)| (Dependency::ConfigMap(name), export));
        for (store, export) in secrets.chain(config_maps) {
            let input = self.inputs.entry((namespace.to_owned(), store)).or_default();
            input.data.extend(export.data.into_iter().map(|(key, value)| (key, value.into_bytes())));
        }
    }
}

impl Inputs for Known<'_> {
    fn input(&self, namespace: &str, name: Dependency) -> Option<&Input> {
        self.inputs.input(namespace, name)
    }

    /// An input that is missing by mistake was refused when the files were read.
    fn may_lack(&self, _: &str, _: &Dependency, _: Option<&str>) -> bool {
        true
    }
}
