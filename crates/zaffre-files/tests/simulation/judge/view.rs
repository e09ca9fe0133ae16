//! An object as its user would read it, with the manual at hand.

use serde_json::Value;
use zaffre_model::ArmId;
use zaffre_pass::{CoreKind, Place, Sort};

use crate::estate::Thing;
use crate::server::{Objects, is_deleting, listed, uid};
use crate::story::{POLICY, PROTECTION, RESOURCE_ID};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    Manage,
    Skip,
    Detach,
    InDoubt,
}

/// One object among all those of one moment.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub all: &'a Objects,
    pub place: &'a Place,
    pub object: &'a Value,
    /// What its spec names.
    pub thing: Thing,
}

/// The Ready condition, or null if there is none for the present generation.
pub fn ready_of(object: &Value) -> &Value {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    let is_current =
        |it: &&Value| it.get("observedGeneration").is_none_or(|seen| *seen == object["metadata"]["generation"]);
    conditions.find(|it| it["type"] == "Ready").filter(is_current).unwrap_or(&Value::Null)
}

pub fn views(all: &Objects) -> impl Iterator<Item = View<'_>> + Clone {
    all.keys().filter_map(|place| View::at(all, place))
}

impl<'a> View<'a> {
    pub fn at(all: &'a Objects, place: &Place) -> Option<Self> {
        let (place, object) = all.get_key_value(place).filter(|_| matches!(place.sort, Sort::Own(..)))?;
        Some(Self { all, place, object, thing: Thing::of(object)? })
    }

    pub fn uid(self) -> &'a str {
        uid(self.object)
    }

    pub fn title(self) -> String {
        format!("{}/{}", self.place.namespace, self.place.name)
    }

    fn namespace(self) -> &'a Value {
        self.all.get(&Sort::Namespace.at("", &self.place.namespace)).map_or(&Value::Null, |namespace| namespace)
    }

    /// The object's own annotation, or else its Namespace's.
    pub fn setting(self, name: &str) -> Option<&'a str> {
        let of = |object: &'a Value| object["metadata"]["annotations"][name].as_str();
        of(self.object).or_else(|| of(self.namespace()))
    }

    pub fn policy(self) -> Policy {
        match self.setting(POLICY) {
            None | Some("manage") => Policy::Manage,
            Some("skip") => Policy::Skip,
            Some("detach-on-delete") => Policy::Detach,
            Some(_) => Policy::InDoubt,
        }
    }

    pub fn writes(self) -> bool {
        matches!(self.policy(), Policy::Manage | Policy::Detach) && !self.has_moved()
    }

    pub fn is_protected(self) -> bool {
        self.setting(PROTECTION) == Some("true")
    }

    pub fn has_moved(self) -> bool {
        self.setting("clusterctl.cluster.x-k8s.io/delete-for-move").is_some()
    }

    pub fn is_deleting(self) -> bool {
        is_deleting(self.object)
    }

    pub fn has_finalizer(self, name: &str) -> bool {
        listed(self.object, "finalizers").iter().any(|own| own == name)
    }

    pub fn is_ready(self) -> bool {
        ready_of(self.object)["status"] == "True"
    }

    pub fn reason(self) -> &'a str {
        ready_of(self.object)["reason"].as_str().unwrap_or("no reason")
    }

    /// The object that the spec names as its owner.
    pub fn owner(self) -> Option<Self> {
        let name = self.object["spec"]["owner"]["name"].as_str()?;
        Self::at(self.all, &self.thing.owner()?.sort().at(&self.place.namespace, name))
    }

    pub fn with_owners(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |view| view.owner())
    }

    /// Cluster API's Cluster, for a part of a cluster.
    pub fn cluster(self) -> Option<&'a Value> {
        let name = if self.thing == Thing::Machine { Thing::Cluster } else { self.thing }.name();
        self.all.get(&Sort::Core(CoreKind::Cluster).at(&self.place.namespace, name)).map(|cluster| &**cluster)
    }

    /// Whether the object, its Namespace or an owner above it is being deleted.
    pub fn may_be_departing(self) -> bool {
        self.with_owners().any(Self::is_deleting)
            || is_deleting(self.namespace())
            || self.cluster().is_some_and(is_deleting)
    }

    /// The things whose ids the object has stored.
    pub fn stored(self) -> impl Iterator<Item = Thing> {
        let ids = [&self.object["metadata"]["annotations"][RESOURCE_ID], &self.object["status"]["id"]];
        ids.into_iter().filter_map(|id| Thing::at(&id.as_str()?.parse::<ArmId>().ok()?))
    }

    /// Whether a stored id disagrees with the spec.
    pub fn is_astray(self) -> bool {
        self.thing.sibling().is_some() && self.stored().any(|stored| stored != self.thing)
    }

    /// Whether the object may have anything to do with the thing.
    pub fn may_name(self, thing: Thing) -> bool {
        self.thing == thing
            || self.thing.sibling() == Some(thing) && (self.is_astray() || self.place.name.ends_with(thing.name()))
            || (self.thing, thing) == (Thing::Guest, Thing::Group)
    }
}
