//! Clusters of one name in one resource group. CAPZ's tag holds only the name, so nothing in Azure tells them apart.

use std::sync::Arc;

use zaffre_capi::contract::Part;
use zaffre_model::{Policy, Problem, Reason};
use zaffre_plan::import::survey;

use super::World;
use crate::{Key, Record};

fn cluster_name(record: &Record) -> Option<&str> {
    let membership =
        record.membership.as_ref().filter(|own| own.part == Part::Cluster && !own.is_externally_managed)?;
    Some(membership.cluster.as_deref().unwrap_or(&record.key.name))
}

impl World {
    /// One gets its finalizer once it has signed in, so that no tenant without a credential can stand in another's way.
    fn namesakes<'a>(&'a self, record: &'a Record) -> impl Iterator<Item = &'a Arc<Record>> {
        let is_namesake = |other: &&Arc<Record>| {
            let has_same_name =
                cluster_name(record).zip(cluster_name(other)).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
            has_same_name && other.key != record.key && other.has_finalizer
        };
        record.parts.iter().filter(|id| survey::is_group(id)).flat_map(|group| self.at(group)).filter(is_namesake)
    }

    /// Whether deleting the cluster's resources would take those of a namesake that still wants them.
    pub fn has_staying_namesake(&self, record: &Record) -> bool {
        let lets_go = |other: &Record| self.controls(other).is_ok_and(|own| own.allow_deletion());
        self.namesakes(record).any(|other| !self.is_leaving(other) || !lets_go(other))
    }

    /// The namesake that came first, and what the cluster shows because of it. One that only reads is in nobody's way.
    pub fn earlier_namesake(&self, record: &Record) -> Option<(Key, Problem)> {
        let rank = |one: &Record| (!one.has_finalizer, one.created, one.key.clone());
        let writes = |one: &Record| self.policy(one).is_some_and(|policy| policy != Policy::Skip);
        let first =
            self.namesakes(record).find(|other| rank(other) < rank(record) && writes(other) && writes(record))?;
        let message = format!(
            "{} is a cluster of the same name in the same resource group, and Azure's tags cannot tell the two apart. Delete \
             this cluster, which leaves Azure alone, and make it again with another name or group",
            first.key
        );
        Some((first.key.clone(), Problem::error(Reason::DuplicateResource, message)))
    }
}
