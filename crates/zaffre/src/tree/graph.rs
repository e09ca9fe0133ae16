//! Objects, what they name and their Azure resources, with the edges between them.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use zaffre_model::names::HAS_NO_KEY;
use zaffre_model::{ArmId, Reason};

use super::links::{Key, Links, input_named_in};
use super::resources;
use super::state::{Health, State};

const LACKS_AN_INPUT: [Reason; 3] =
    [Reason::SecretNotFound, Reason::ConfigMapNotFound, Reason::WaitingForBootstrapData];

/// What has been read of a cluster.
#[derive(Default)]
pub struct Sight<'a> {
    pub objects: Vec<&'a Value>,
    /// The namespace that was listed; none if all were.
    pub namespace: Option<&'a str>,
    /// The groups and kinds that could not be listed, so that their objects do not pass for missing.
    pub unread: Vec<(&'a str, &'a str)>,
}

impl Sight<'_> {
    fn would_show(&self, key: &Key) -> bool {
        !key.group.is_empty()
            && self.namespace.is_none_or(|namespace| namespace == key.namespace)
            && !self.unread.contains(&(&key.group, &key.kind))
    }
}

/// The place of a node in its graph.
pub(super) type Id = usize;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nature<'a> {
    Object(&'a Value),
    /// An object that is named and does not exist.
    Missing,
    /// An object that is named and was not looked for, as no Secret is.
    Unread,
    Resource,
}

pub(super) struct Node<'a> {
    /// The key of an object or, for a resource, its collection and name in Azure.
    pub key: Key,
    pub nature: Nature<'a>,
    pub state: State,
    /// The owners of the node, which is drawn under the first one.
    pub owners: Vec<Id>,
    /// The nodes that this one owns, among which are all of an object's Azure resources.
    pub owned: Vec<Id>,
    pub uses: Vec<Id>,
    pub dependants: Vec<Id>,
    /// Who writes this Secret or ConfigMap.
    pub exporters: Vec<Id>,
    /// The Secret or ConfigMap that the operator says it waits for.
    pub lacks: Option<Id>,
}

impl<'a> Node<'a> {
    /// The object that the node stands for; null for any other node.
    pub fn object(&self) -> &'a Value {
        if let Nature::Object(object) = self.nature { object } else { &Value::Null }
    }
}

#[derive(Default)]
pub(super) struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    ids: HashMap<Key, Id>,
}

impl<'a> Graph<'a> {
    pub fn of(sight: &Sight<'a>) -> Self {
        let mut graph = Self::default();
        let objects: BTreeMap<_, _> = sight.objects.iter().map(|object| (Key::of(object), *object)).collect();
        for (key, object) in &objects {
            let id = graph.add(key.clone(), Nature::Object(object), State::of_object(key, object));
            graph.ids.insert(key.clone(), id);
        }
        for (id, (key, object)) in objects.iter().enumerate() {
            graph.link(id, Links::of(key, object), sight);
            graph.add_resources(id);
        }
        graph
    }

    pub fn find(&self, key: &Key) -> Option<Id> {
        self.ids.get(key).copied()
    }

    fn add(&mut self, key: Key, nature: Nature<'a>, state: State) -> Id {
        let [owners, owned, uses, dependants, exporters] = Default::default();
        self.nodes.push(Node { key, nature, state, owners, owned, uses, dependants, exporters, lacks: None });
        self.nodes.len() - 1
    }

    fn find_or_add(&mut self, key: Key, sight: &Sight) -> Id {
        self.find(&key).unwrap_or_else(|| {
            let id = if sight.would_show(&key) {
                self.add(key.clone(), Nature::Missing, State::new(Health::Stuck, "Missing", ""))
            } else {
                self.add(key.clone(), Nature::Unread, State::silent())
            };
            self.ids.insert(key, id);
            id
        })
    }

    fn own(&mut self, owner: Id, id: Id) {
        self.nodes[id].owners.push(owner);
        self.nodes[owner].owned.push(id);
    }

    fn link(&mut self, id: Id, Links { owners, mut uses, exports }: Links, sight: &Sight) {
        for owner in owners {
            let owner = self.find_or_add(owner, sight);
            self.own(owner, id);
        }
        let Node { key, state, .. } = &self.nodes[id];
        let lacked =
            input_named_in(&state.message, key).filter(|_| LACKS_AN_INPUT.contains(&Reason::read(&state.reason)));
        if let Some(lacked) = lacked {
            let fault = if state.message.contains(HAS_NO_KEY) { "MissingKey" } else { "Missing" };
            uses.extend((!uses.contains(&lacked)).then(|| lacked.clone()));
            let input = self.find_or_add(lacked, sight);
            self.nodes[id].lacks = Some(input);
            self.nodes[input].state = State::new(Health::Stuck, fault, "");
        }
        for used in uses {
            let used = self.find_or_add(used, sight);
            self.nodes[id].uses.push(used);
            self.nodes[used].dependants.push(id);
        }
        for export in exports {
            let export = self.find_or_add(export, sight);
            self.nodes[export].exporters.push(id);
        }
    }

    /// Adds the Azure resources of an object. Each is drawn under the nearest resource that it lies in.
    fn add_resources(&mut self, holder: Id) {
        let mut placed = HashMap::new();
        for (arm_id, state) in resources::of(self.nodes[holder].object()) {
            let parent = arm_id.ancestors().find_map(|ancestor| placed.get(&ancestor).copied());
            let key = self.nodes[holder].key.beside("", &collection_of(&arm_id, parent.is_some()), arm_id.name());
            let id = self.add(key, Nature::Resource, state);
            if let Some(parent) = parent {
                self.own(parent, id);
            }
            self.own(holder, id);
            placed.insert(arm_id, id);
        }
    }
}

/// Such as `subnets`, or `virtualNetworks/hub/subnets` where the tree does not show what it lies in.
fn collection_of(id: &ArmId, is_placed: bool) -> String {
    let mut levels: Vec<_> = id.levels().collect();
    let own = levels.pop().map_or("", |level| level.collection);
    let above = levels.iter().skip_while(|level| is_placed || level.provider.is_none());
    above.flat_map(|level| [level.collection, level.name]).chain([own]).collect::<Vec<_>>().join("/")
}
