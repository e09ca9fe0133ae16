//! The objects of the files, each with what governs it.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use zaffre_manifest::Manifest;
use zaffre_model::{ArmId, Desired, Policy};
use zaffre_object::gate::{Circumstances, Gate, Oversight, Why, gate};
use zaffre_object::{Controls, Defaults, Key, Record, turn};
use zaffre_operator::settings::Settings;
use zaffre_plan::{Dependency, Input, ObjectRef, dependencies, export_targets};

use super::order::Order;
use crate::offline::{Absent, Contents, Findings, KNOWN_LATER, Provision, Rendered, Resource, Source, expand};

/// A namespace, and a Secret or a ConfigMap in it.
pub(super) type Store = (String, Dependency);

/// All that the files ask for. A task is named by its position.
pub struct Work {
    pub(super) tasks: Vec<Task>,
    pub(super) order: Order,
    /// The Secrets and ConfigMaps that the files give.
    pub(super) inputs: HashMap<Store, Input>,
    /// The objects that only a cluster has.
    pub(super) elsewhere: Vec<Arc<Record>>,
    pub(super) namespaces: Vec<Manifest>,
    pub(super) defaults: Defaults,
    exporters: HashMap<Store, Vec<usize>>,
    positions: HashMap<(String, ObjectRef), usize>,
}

/// One object.
pub(super) struct Task {
    pub resource: Resource,
    pub controls: Controls,
    pub shape: Shape,
    pub record: Arc<Record>,
    /// The record is the object as the operator would find it, since a cluster was read.
    pub is_live: bool,
    /// The resources that it stands for, as far as the files tell.
    pub ids: Vec<ArmId>,
    pub oversight: Oversight,
    /// Why nothing is written or deleted for it.
    pub left_since: Option<Why>,
    /// The object that writes the resource in its place.
    pub leader: Option<usize>,
}

pub(super) enum Shape {
    /// One resource, as far as it is known without Azure.
    Single(Box<Desired>),
    /// A cluster or a machine.
    Many(Box<Provision>),
}

impl Task {
    /// `parts` are the resources that rendering a cluster or a machine has given.
    fn new(resource: Resource, shape: Shape, controls: Controls, live: Option<Arc<Record>>, parts: Vec<ArmId>) -> Self {
        let is_live = live.is_some();
        let record = live.unwrap_or_else(|| resource.record.clone());
        let (ids, oversight) = match &shape {
            Shape::Single(preview) => (Vec::from_iter(Some(preview.id.clone()).filter(is_located)), resource.oversight),
            Shape::Many(provision) => (parts, Oversight::of(&Value::Null, &provision.cluster)),
        };
        let circumstances = Circumstances {
            deleted: None,
            is_crd_going: false,
            oversight: Ok(oversight),
            controls: Ok(controls.clone()),
            now: Timestamp::now(),
        };
        let left_since = if let Gate::Leave(why) = gate(&record, circumstances) { Some(why) } else { None };
        Self { resource, controls, shape, record, is_live, ids, oversight, left_since, leader: None }
    }

    pub fn key(&self) -> (String, ObjectRef) {
        name_of_key(&self.resource.record.key)
    }

    pub fn only_reads(&self) -> bool {
        self.controls.rules.policy == Policy::Skip || self.leader.is_some()
    }

    pub fn preview(&self) -> Option<&Desired> {
        match &self.shape {
            Shape::Single(preview) => Some(preview),
            Shape::Many(_) => None,
        }
    }

    /// The one resource that it may write, if the files tell which.
    pub fn managed_id(&self) -> Option<&ArmId> {
        let id = &self.preview()?.id;
        (!self.only_reads() && self.left_since.is_none() && is_located(id)).then_some(id)
    }

    /// The Secrets and ConfigMaps that it reads.
    pub fn stores(&self) -> Vec<Store> {
        let all = self.preview().map(|_| dependencies(&self.resource.subject())).unwrap_or_default();
        let stores = all.into_iter().filter(|one| matches!(one, Dependency::Secret(_) | Dependency::ConfigMap(_)));
        stores.map(|store| (self.resource.namespace().to_owned(), store)).collect()
    }
}

/// The namespace, and the object in it.
pub(super) fn name_of_key(key: &Key) -> (String, ObjectRef) {
    (key.namespace.to_string(), key.reference())
}

pub(super) fn is_located(id: &ArmId) -> bool {
    !id.as_str().contains(KNOWN_LATER)
}

/// The operator's settings, as far as the environment has them.
pub fn settings() -> anyhow::Result<Settings> {
    let variables =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    Ok(Settings::parse(&variables.collect())?)
}

impl Work {
    /// None if `findings` has gained an error.
    pub fn load(source: &Source, defaults: &Defaults, findings: &mut Findings) -> anyhow::Result<Option<Self>> {
        let contents = source.render_allowing(Absent::Secrets, findings)?;
        Ok(contents.and_then(|contents| Self::of(contents, Vec::new(), defaults, |_| None, findings)))
    }

    /// `unrendered` are further objects, of which only the ids count. `live` gives those of a cluster.
    pub(super) fn of(
        contents: Contents,
        unrendered: Vec<(Resource, Shape)>,
        defaults: &Defaults,
        live: impl Fn(&(String, ObjectRef)) -> Option<Arc<Record>>,
        findings: &mut Findings,
    ) -> Option<Self> {
        let Contents { rendered, provisions, inputs, namespaces, elsewhere } = contents;
        let mut parts = HashMap::<_, Vec<_>>::new();
        for (maker, desired) in expand(&provisions, &mut Findings::default()) {
            parts.entry(maker.position).or_default().push(desired.id);
        }
        let singles = rendered
            .into_iter()
            .map(|Rendered { resource, recipe }| (resource, Shape::Single(Box::new(recipe.preview().clone()))));
        let many = provisions.into_iter().map(|one| (one.resource.clone(), Shape::Many(Box::new(one))));
        let by_name: HashMap<_, _> = namespaces.iter().filter_map(|one| Some((one.name()?, &one.object))).collect();
        let mut tasks = Vec::new();
        for (resource, shape) in singles.chain(unrendered).chain(many) {
            let namespace = by_name.get(resource.namespace()).copied().unwrap_or(&Value::Null);
            match Controls::of_manifest(&resource.subject(), namespace, defaults) {
                Ok(controls) => {
                    let (live, parts) = (
                        live(&name_of_key(&resource.record.key)),
                        parts.remove(&resource.position).unwrap_or_default(),
                    );
                    tasks.push(Task::new(resource, shape, controls, live, parts));
                }
                Err(problem) => findings.errors.push(resource.say(problem)),
            }
        }
        for (task, why) in tasks.iter().filter_map(|task| Some((task, task.left_since?))) {
            findings.warnings.push(task.resource.say(format!("it is left out, since {}", why.words())));
        }
        let given = |store: Store| Some((store.clone(), inputs.get(&store.0, store.1)?.clone()));
        let mut work = Self {
            inputs: tasks.iter().flat_map(Task::stores).filter_map(given).collect(),
            positions: tasks.iter().map(Task::key).zip(0..).collect(),
            exporters: exporters(&tasks),
            elsewhere,
            order: Order::default(),
            namespaces,
            defaults: defaults.clone(),
            tasks,
        };
        work.choose_writers();
        work.order = Order::of(&work);
        findings.errors.is_empty().then_some(work)
    }

    pub(super) fn position(&self, namespace: &str, object: &ObjectRef) -> Option<usize> {
        self.positions.get(&(namespace.to_owned(), object.clone())).copied()
    }

    pub(super) fn exporters_of(&self, store: &Store) -> &[usize] {
        self.exporters.get(store).map_or(&[], Vec::as_slice)
    }

    /// Of several objects for one resource, the first writes. The others follow it.
    fn choose_writers(&mut self) {
        let mut ranked: Vec<_> = (0..self.tasks.len()).collect();
        // Objects that are only in files are all of one age, so their order there decides.
        ranked.sort_by_cached_key(|index| {
            let record = &self.tasks[*index].record;
            (record.uid.is_empty(), (!record.uid.is_empty()).then(|| turn::rank(record)))
        });
        let mut writers = HashMap::new();
        for index in ranked {
            let Some(id) = self.tasks[index].managed_id() else { continue };
            let first = *writers.entry(id.clone()).or_insert(index);
            self.tasks[index].leader = (first != index).then_some(first);
        }
    }
}

fn exporters(tasks: &[Task]) -> HashMap<Store, Vec<usize>> {
    let mut exporters = HashMap::<_, Vec<_>>::new();
    for (index, task) in tasks.iter().enumerate().filter(|(_, task)| task.preview().is_some()) {
        for target in export_targets(&task.resource.subject()) {
            exporters.entry((task.resource.namespace().to_owned(), target)).or_default().push(index);
        }
    }
    exporters
}
