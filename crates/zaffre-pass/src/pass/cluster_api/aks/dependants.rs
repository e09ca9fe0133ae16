//! What others still need of an object that its holder is done with.
//!
//! The guard would spare the resource anyway. But the deletion of an object cannot be taken back, so a holder keeps it.

use std::collections::BTreeSet;
use std::sync::Arc;

use zaffre_capi::aks::Embedded;
use zaffre_capi::contract::Part;
use zaffre_model::{Problem, Reason};
use zaffre_object::{Key, Record};

use super::objects::title;
use crate::pass::tracked::Tracked;
use crate::store::{Link, Store};

pub(super) struct Dependants<'a> {
    store: &'a Store,
    holder: &'a Record,
}

impl<'a> Dependants<'a> {
    pub fn of(tracked: &'a Tracked<'_>) -> Self {
        Self { store: &tracked.controller.store, holder: &tracked.record }
    }

    /// Whether another holder waits to take the object over. Those of a Cluster that is being deleted never will.
    pub fn is_listed_elsewhere(&self, key: &Key, is_cluster_going: bool) -> bool {
        let stays =
            |other: &Record| !other.face.is_deleting && (!is_cluster_going || self.is_of_another_cluster(other));
        let is_near = |other: &Record| other.key.namespace == key.namespace && other.key != self.holder.key;
        let others = Part::HOLDERS.map(|part| self.store.members(part, |other, _| is_near(other) && stays(other)));
        others.iter().flatten().any(|other| Embedded::of(&other.object()).lists(key.kind, &key.name))
    }

    /// Why an object that has left the list, as have all of `dropped`, cannot be deleted yet.
    pub fn against_pruning(&self, record: &Record, dropped: &BTreeSet<Key>) -> Option<Problem> {
        let inside = self.wanted_inside(record, |other, _| !dropped.contains(&other.key))?;
        let message = format!(
            "It has left spec.resources, and is not deleted while {} lies in it. Put it back, or remove that too",
            title(&inside.key)
        );
        Some(Problem::waiting(Reason::DeletionBlockedByChildren, message))
    }

    /// Why an object cannot be deleted with its holder yet. The holders of one cluster could wait for each other.
    pub fn against_teardown(&self, record: &Record) -> Option<Problem> {
        let is_foreign = |holder: &Key| self.store.get(holder).is_some_and(|other| self.is_of_another_cluster(&other));
        let inside = self.wanted_inside(record, |_, holder| is_foreign(holder))?;
        let message = format!(
            "It is not deleted while {} of another cluster lies in it. To hand it over, add it to that cluster's resources",
            title(&inside.key)
        );
        Some(Problem::waiting(Reason::DeletionBlockedByChildren, message))
    }

    fn is_of_another_cluster(&self, other: &Record) -> bool {
        let [own, theirs] =
            [self.holder, other].map(|one| one.membership.as_ref().and_then(|of| of.cluster.as_deref()));
        other.key.namespace != self.holder.key.namespace || own != theirs
    }

    /// An embedded object whose resource would go with that of `record`, and which `counts` with its holder.
    fn wanted_inside(&self, record: &Record, counts: impl Fn(&Record, &Key) -> bool) -> Option<Arc<Record>> {
        let id = record.face.id.as_ref().filter(|_| !record.face.is_deleting)?;
        self.store.world(|world| world.would_delete(record)).then_some(())?;
        let is_wanted = |other: &Record| other.holder.as_deref().is_some_and(|holder| counts(other, holder));
        let inside =
            self.store.descendants(id).into_iter().find(|other| !other.face.is_deleting && is_wanted(other))?;
        for key in [&inside.key].into_iter().chain(inside.holder.as_deref()) {
            self.store.add_link(&self.holder.key, Link::Edits(key.clone()));
        }
        Some(inside)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use zaffre_capi::aks;
    use zaffre_capi::contract::CLUSTER_NAME;
    use zaffre_catalog::Kind;
    use zaffre_model::names::setting::RECONCILE_POLICY;

    use zaffre_object::World;

    use super::*;
    use crate::Queue;
    use crate::store::Source;

    const GROUP: &str = "/subscriptions/aaaaaaaa-0000-0000-0000-000000000000/resourceGroups/rg";

    struct Scene(Store);

    impl Scene {
        fn new() -> Self {
            let store = Store::new(World::default(), Arc::new(Queue::new(1)), tokio::sync::mpsc::unbounded_channel().0);
            Self(store)
        }

        fn put(&self, kind: &'static Kind, name: &str, mut object: Value) -> Arc<Record> {
            for (field, value) in [("name", name), ("namespace", "team"), ("uid", name)] {
                object["metadata"][field] = value.into();
            }
            let record = Arc::new(Record::new(kind, object));
            self.0.put(&record, Source::Watch);
            record
        }

        fn holder(&self, part: Part, cluster: &str, resources: &Value) -> Arc<Record> {
            let object =
                json!({ "metadata": { "labels": { CLUSTER_NAME: cluster } }, "spec": { "resources": resources } });
            self.put(part.kind(), cluster, object)
        }

        fn held(&self, holder: &Record, kind: &'static Kind, name: &str, mut object: Value) -> Arc<Record> {
            aks::set_controller(&mut object, &super::super::objects::controlled_by(holder));
            self.put(kind, name, object)
        }

        fn around<'a>(&'a self, holder: &'a Record) -> Dependants<'a> {
            Dependants { store: &self.0, holder }
        }
    }

    fn group() -> &'static Kind {
        zaffre_catalog::kind("resources.azure.com", "ResourceGroup").unwrap()
    }

    #[test]
    fn a_group_goes_with_its_cluster_unless_another_cluster_lies_in_it() {
        for (cluster, policy, is_blocked) in
            [("oak", "manage", false), ("elm", "manage", true), ("elm", "detach-on-delete", false)]
        {
            let scene = Scene::new();
            let ground = scene.holder(Part::ManagedCluster, "oak", &Value::Null);
            let object =
                json!({ "metadata": { "annotations": { RECONCILE_POLICY: policy } }, "status": { "id": GROUP } });
            let controller = scene.held(&ground, group(), "rg", object);
            let id = format!("{GROUP}/providers/Microsoft.ContainerService/managedClusters/aks");
            let control_plane = scene.holder(Part::ManagedControlPlane, cluster, &Value::Null);
            scene.held(&control_plane, aks::managed_cluster(), "aks", json!({ "status": { "id": id } }));

            let dependants = scene.around(&ground);
            assert_eq!(dependants.against_teardown(&controller).is_some(), is_blocked, "{cluster} {policy}");
            assert_eq!(dependants.against_pruning(&controller, &BTreeSet::new()).is_some(), policy == "manage");
        }
    }

    #[test]
    fn an_object_is_handed_only_to_a_holder_that_stays() {
        let list = json!([
            { "apiVersion": "resources.azure.com/v1api20200601", "kind": "ResourceGroup", "metadata": { "name": "rg" } }
        ]);
        for (cluster, is_going, is_handed_over) in [("elm", true, true), ("oak", true, false), ("oak", false, true)] {
            let scene = Scene::new();
            let ground = scene.holder(Part::ManagedCluster, "oak", &list);
            let controller = scene.held(&ground, group(), "rg", json!({}));
            assert!(!scene.around(&ground).is_listed_elsewhere(&controller.key, is_going));
            scene.holder(Part::ManagedControlPlane, cluster, &list);
            assert_eq!(
                scene.around(&ground).is_listed_elsewhere(&controller.key, is_going),
                is_handed_over,
                "{cluster}"
            );
        }
    }
}
