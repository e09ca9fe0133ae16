//! What `docs/clusters.md` adds: a resource is the cluster's that created it, and goes only with that cluster.

use zaffre_model::ArmId;

use super::losses::Case;
use super::view::{View, views};
use super::{Judge, Verdict, WHILE, ensure};
use crate::estate::{self, Thing};
use crate::story::CONSENT;

/// The cluster of one of its parts, as `namespace/name`.
fn cluster_name(view: View) -> String {
    let cluster = if view.thing == Thing::Machine { Thing::Cluster } else { view.thing };
    format!("{}/{}", view.place.namespace, cluster.name())
}

fn is_of_machine(id: &ArmId) -> bool {
    [id.clone()].into_iter().chain(id.ancestors()).any(|own| own.name().starts_with(Thing::Machine.name()))
}

impl Judge {
    /// The cluster that has created a resource. A child or a disk bears no tags of its own.
    pub(super) fn cluster_of(&self, id: &ArmId) -> Option<&str> {
        let parent = id.parent().filter(|parent| !parent.is_of_type("Microsoft.Resources/resourceGroups"));
        let machine = is_of_machine(id).then(|| Thing::Machine.id().clone());
        [Some(id.clone()), parent, machine]
            .into_iter()
            .flatten()
            .find_map(|id| self.of_clusters.get(&id))
            .map(String::as_str)
    }

    /// Whether the object is a part of a cluster, and may have this resource.
    pub(super) fn may_be_part_of(id: &ArmId, view: View) -> bool {
        let group = estate::id(if view.thing == Thing::Guest { "main" } else { "demo" });
        view.thing.is_of_cluster() && (*id == group || id.lies_under(&group)) && id.name() != "theirs"
    }

    /// Finds a resource that a cluster or a machine has left behind with no reason.
    pub(super) fn check_leaks_of_clusters(&self, ids: &[ArmId]) -> Verdict {
        for id in ids {
            let Some(cluster) = self.cluster_of(id).filter(|cluster| !self.excused_clusters.contains(*cluster)) else {
                continue;
            };
            let has_it = |view: View| {
                view.thing.is_of_cluster()
                    && cluster_name(view) == cluster
                    && (view.thing == Thing::Machine || !is_of_machine(id))
            };
            // A group stays for good if anything else was in it or named it.
            let is_kept = id.is_of_type("Microsoft.Resources/resourceGroups") && self.may_be_kept_groups.contains(id);
            ensure(is_kept || views(self.present()).any(has_it), || {
                format!("{} of the cluster {cluster} has leaked", id.name())
            })?;
        }
        Ok(())
    }
}

impl Case<'_> {
    pub(super) fn weigh_for_cluster(&self) -> Verdict {
        let (sender, id) = (self.sender, &self.write.id);
        ensure(self.judge.cluster_of(id) == Some(&cluster_name(sender)), || "it is not the cluster's".to_owned())?;
        ensure(sender.thing != Thing::Machine || is_of_machine(id), || "it is not the machine's".to_owned())?;
        let is_running = |then: View| then.cluster().is_none_or(|cluster| cluster["spec"]["paused"] != true);
        ensure(self.may_be(sender, is_running), || "its cluster is paused".to_owned())?;
        self.check_own_policies()?;
        self.check_others()?;
        self.check_group()
    }

    /// Whether a group may take along what this cluster has created in it.
    pub(super) fn may_take_part_of(&self, cluster: &str) -> bool {
        let is_its =
            |view: &View| matches!(view.thing, Thing::Cluster | Thing::Guest) && cluster_name(*view) == cluster;
        let mut states = self.judge.before(self.write.arrived, WHILE).map(|all| views(all).find(is_its));
        let is_permitted = self.has_setting(self.sender, CONSENT, &["true"])
            || self.has_setting(self.sender, crate::story::WAIVER, &["true"]);
        states.any(|state| {
            state.map_or(is_permitted, |view| {
                view.may_be_departing() || is_permitted && view.policy() != super::view::Policy::Manage
            })
        })
    }
}
