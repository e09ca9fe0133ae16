//! How the objects of AKS clusters in the files belong together.

use std::collections::HashMap;

use serde_json::Value;
use zaffre_capi::aks::Around;
use zaffre_capi::contract::{self, CORE_GROUP, Part};
use zaffre_manifest::Manifest;

/// The Clusters, MachinePools and deprecated control planes of the files.
pub(super) struct Kin<'a> {
    /// The namespace of the objects that name none.
    namespace: &'a str,
    subscription: Option<&'a str>,
    /// By the namespace, the kind and the name of what they refer to.
    owners: HashMap<[&'a str; 3], &'a Value>,
    clusters: HashMap<[&'a str; 2], &'a Value>,
    /// By their namespace and the name of their cluster.
    control_planes: HashMap<[&'a str; 2], &'a Value>,
}

impl<'a> Kin<'a> {
    pub fn of(manifests: &'a [Manifest], namespace: &'a str, subscription: Option<&'a str>) -> Self {
        let (owners, clusters, control_planes) = Default::default();
        let mut kin = Self { namespace, subscription, owners, clusters, control_planes };
        for manifest in manifests.iter().filter(|manifest| manifest.group() == CORE_GROUP) {
            let (object, namespace) = (&manifest.object, kin.namespace_of(manifest));
            for reference in [contract::infrastructure_of(object), &object["spec"]["controlPlaneRef"]] {
                let named = reference["kind"].as_str().zip(reference["name"].as_str());
                if let Some((kind, name)) = named.filter(|_| Part::of_holder(reference).is_some()) {
                    kin.owners.insert([namespace, kind, name], object);
                }
            }
            if let Some(name) = manifest.name().filter(|_| manifest.kind() == "Cluster") {
                kin.clusters.insert([namespace, name], object);
            }
        }
        for manifest in manifests.iter().filter(|manifest| is_translated_control_plane(manifest)) {
            if let Some(cluster) = kin.cluster_name(manifest).or(manifest.name()) {
                kin.control_planes.insert([kin.namespace_of(manifest), cluster], &manifest.object);
            }
        }
        kin
    }

    pub fn namespace_of(&self, manifest: &'a Manifest) -> &'a str {
        manifest.namespace().unwrap_or(self.namespace)
    }

    /// The Cluster or the MachinePool of a holder; null if the files lack it.
    pub fn owner_of(&self, holder: &'a Manifest) -> &'a Value {
        let key = [self.namespace_of(holder), holder.kind(), holder.name().unwrap_or_default()];
        self.owners.get(&key).copied().unwrap_or(&Value::Null)
    }

    pub fn cluster_name(&self, holder: &'a Manifest) -> Option<&'a str> {
        let owner = self.owner_of(holder);
        let name = owner["spec"]["clusterName"].as_str().or(owner["metadata"]["name"].as_str());
        name.or_else(|| contract::cluster_of(&holder.object))
    }

    pub fn around(&self, holder: &'a Manifest) -> Around<'a> {
        let key = [self.namespace_of(holder), self.cluster_name(holder).unwrap_or_default()];
        let find = |all: &HashMap<[&'a str; 2], &'a Value>| all.get(&key).copied().unwrap_or(&Value::Null);
        let control_plane =
            if is_translated_control_plane(holder) { &holder.object } else { find(&self.control_planes) };
        Around { cluster: find(&self.clusters), control_plane, subscription: self.subscription }
    }
}

fn is_translated_control_plane(manifest: &Manifest) -> bool {
    contract::is_translated(&manifest.object) && Part::of_holder(&manifest.object) == Some(Part::ManagedControlPlane)
}
