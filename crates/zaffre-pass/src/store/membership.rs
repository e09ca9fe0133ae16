//! Finding the objects of a Cluster API cluster.

use std::collections::BTreeSet;
use std::sync::Arc;

use zaffre_capi::contract::Part;
use zaffre_object::membership::Membership;
use zaffre_object::{Key, Record};

use super::Store;

impl Store {
    /// The objects of one part that pass a test, in any namespace and by name.
    pub(crate) fn members(&self, part: Part, is_wanted: impl Fn(&Record, &Membership) -> bool) -> Vec<Arc<Record>> {
        let state = self.state();
        let keys = state.members.get(&part).into_iter().flatten();
        (keys.filter_map(|key| state.objects.get(key)).map(|entry| &entry.record))
            .filter(|record| record.membership.as_ref().is_some_and(|membership| is_wanted(record, membership)))
            .cloned()
            .collect()
    }

    /// The objects that a part of an AKS cluster controls, in order.
    pub(crate) fn held_by(&self, holder: &Key) -> BTreeSet<Key> {
        self.state().held.get(holder).cloned().unwrap_or_default()
    }

    /// The objects of one part in one cluster.
    pub(crate) fn members_of(&self, part: Part, namespace: &str, cluster: &str) -> Vec<Arc<Record>> {
        self.members(part, |record, membership| {
            *record.key.namespace == *namespace && membership.cluster.as_deref() == Some(cluster)
        })
    }
}
