//! The note on an object of the resources below its own that were left in Azure when their objects went.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use zaffre_model::names::record;
use zaffre_model::{ArmId, Query, QueryKind};
use zaffre_plan::import::survey;

use crate::{Meta, Record};

/// Keeps the annotation well within Kubernetes' 256 KiB.
const MOST_NOTED: usize = 200;

/// A resource, with what it takes to ask Azure whether it exists.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Child {
    /// Where it is.
    pub id: ArmId,
    api_version: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    head_only: bool,
}

impl Child {
    /// A resource that `record` stands for. None for a part of a cluster whose type the catalog lacks.
    pub fn of(record: &Record, id: &ArmId) -> Option<Self> {
        if record.key.kind.is_cluster_api() {
            let known = |id: ArmId| survey::api_version(&id.arm_type());
            let api_version = [id.clone()].into_iter().chain(id.parent()).find_map(known)?.to_owned();
            return Some(Self { id: id.clone(), api_version, head_only: false });
        }
        let object = record.object();
        let subject = record.subject(&object);
        Some(Self { id: id.clone(), api_version: subject.api_version().to_owned(), head_only: !subject.has_get() })
    }

    /// The read that shows whether it exists. Only its own object can ask for a database user, so its server stands in.
    pub fn query(&self) -> Query {
        if let Some(server) = zaffre_model::Principal::of(&self.id).and_then(|_| self.id.parent()) {
            return Query::get(&server, survey::api_version(&server.arm_type()).unwrap_or_default());
        }
        Query::new(if self.head_only { QueryKind::Head } else { QueryKind::Get }, self.id.url_path(), &self.api_version)
    }
}

/// The content of the annotation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Released {
    pub(crate) children: Vec<Child>,
    /// There were more than are listed, or the list was damaged.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) more: bool,
    /// What Azure made for a resource of ours and has left behind it, so that nothing in Azure tells whose it is.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) by_products: Vec<ArmId>,
}

impl Released {
    /// What is noted on an object.
    pub fn of(parent: &Value) -> Self {
        let Some(text) = Meta::of(parent).annotation(record::RELEASED_CHILDREN) else { return Self::default() };
        serde_json::from_str(text).unwrap_or(Self { more: true, ..Self::default() })
    }

    /// Whether nothing is noted.
    pub fn is_empty(&self) -> bool {
        self.children.is_empty() && !self.more && self.by_products.is_empty()
    }

    /// Whether noting this resource would change nothing.
    pub fn covers(&self, id: &ArmId) -> bool {
        self.more && self.children.len() >= MOST_NOTED || self.children.iter().any(|noted| noted.id == *id)
    }

    /// Notes a resource.
    pub fn add(&mut self, child: &Child) {
        if self.covers(&child.id) {
            return;
        }
        if self.children.len() < MOST_NOTED {
            self.children.push(child.clone());
        } else {
            self.more = true;
        }
    }

    /// Once several children have gone, notes as many as fit of those that may follow, so that each needs no write.
    ///
    /// A note counts only when its resource has no object, so one that comes early does no harm.
    pub fn add_ahead(&mut self, others: impl IntoIterator<Item = Child>) {
        let mut others = others.into_iter();
        while (3..MOST_NOTED).contains(&self.children.len())
            && let Some(child) = others.next()
        {
            self.add(&child);
        }
    }

    /// Takes in the notes of an object that hands the resource over.
    pub fn inherit(&mut self, other: &Self) {
        other.children.iter().for_each(|child| self.add(child));
        self.more |= other.more;
        self.add_by_products(&other.by_products);
    }

    /// Notes by-products. Past the limit the oldest are forgotten, and then need consent like anything foreign.
    pub fn add_by_products(&mut self, ids: &[ArmId]) {
        self.by_products.retain(|known| !ids.contains(known));
        self.by_products.extend_from_slice(ids);
        self.by_products.drain(..self.by_products.len().saturating_sub(MOST_NOTED));
    }

    /// The value of the annotation.
    pub fn annotation(&self) -> String {
        serde_json::json!(self).to_string()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn child(number: usize) -> Child {
        let id = format!("/subscriptions/s/resourceGroups/{number}").parse().unwrap();
        Child { id, api_version: "v".to_owned(), head_only: false }
    }

    #[test]
    fn notes_past_the_limit_or_damaged_ones_still_count() {
        let mut released = Released::default();
        (0..MOST_NOTED).chain([0]).for_each(|number| released.add(&child(number)));
        assert!(!released.more && !released.covers(&child(MOST_NOTED).id));
        released.add(&child(MOST_NOTED));
        assert!(released.more && released.children.len() == MOST_NOTED);
        assert!(Released::of(&json!({ "metadata": { "annotations": { record::RELEASED_CHILDREN: "{" } } })).more);
    }

    #[test]
    fn six_hundred_children_take_four_writes() {
        let (mut released, mut writes) = (Released::default(), 0);
        for number in 0..600 {
            if !released.covers(&child(number).id) {
                released.add(&child(number));
                released.add_ahead((number..600).map(child));
                writes += 1;
            }
        }
        assert_eq!((writes, released.more), (4, true));
    }
}
