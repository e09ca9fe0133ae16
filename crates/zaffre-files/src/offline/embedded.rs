//! The ASO objects that the kinds of an AKS cluster embed, as the operator would first apply them.

use std::collections::HashMap;

use serde_json::{Value, json};
use zaffre_capi::aks::{self, Embedded, Entry};
use zaffre_capi::contract::{self, CORE_GROUP, Part};
use zaffre_manifest::{Manifest, Variables};
use zaffre_model::{Mistake, MistakeKind};
use zaffre_object::gate::Oversight;

use super::review::{Level, Review};

/// The Clusters and MachinePools, by the namespace, part and name of what they refer to.
type Owners<'a> = HashMap<(&'a str, Part, &'a str), &'a Value>;

struct Holder<'a> {
    manifest: &'a Manifest,
    part: Part,
    namespace: &'a str,
    /// The holder's Cluster or MachinePool; null if the files lack it.
    owner: &'a Value,
    embedded: Embedded,
}

/// Puts the objects of each holder after it, and takes them out of its spec so that each is checked once.
///
/// Each object comes with what its holder and its Cluster say of it.
pub(super) fn unfold(
    manifests: Vec<Manifest>,
    namespace: &str,
    variables: &Variables,
    review: &mut Review,
) -> Vec<(Manifest, Oversight)> {
    for manifest in &manifests {
        check_template(manifest, namespace, variables, review);
    }
    let owners = owners(&manifests, namespace);
    let mut holders: Vec<_> = (manifests.iter().enumerate())
        .filter_map(|(index, manifest)| Some((index, Holder::of(manifest, namespace, &owners, review)?)))
        .collect();
    let mut pools: HashMap<_, Vec<_>> = HashMap::new();
    holders.sort_by_key(|(_, holder)| (holder.part != Part::ManagedPool, holder.manifest.name()));
    for (_, holder) in &mut holders {
        let cluster = (holder.namespace, holder.cluster_name());
        let completed = match holder.part {
            Part::ManagedPool => {
                holder.complete_pool(variables).map(|pool| pools.entry(cluster).or_default().extend(pool))
            }
            Part::ManagedControlPlane => {
                holder.complete_cluster(pools.get(&cluster).map_or(&[], Vec::as_slice), review)
            }
            _ => Ok(()),
        };
        if let Err(mistake) = completed {
            review.refuse(holder.manifest, mistake);
        }
    }

    let clusters = manifests.iter().filter(|manifest| manifest.group() == CORE_GROUP && manifest.kind() == "Cluster");
    let clusters: HashMap<_, _> =
        clusters.map(|cluster| ((cluster.namespace().unwrap_or(namespace), cluster.name()), &cluster.object)).collect();
    let unpack = |(index, holder): (usize, Holder)| {
        let cluster = clusters.get(&(holder.namespace, holder.cluster_name())).copied().unwrap_or(&Value::Null);
        let oversight = Oversight::of(&holder.manifest.object, cluster);
        (index, holder.manifests().into_iter().map(|inner| (inner, oversight)).collect::<Vec<_>>())
    };
    let mut inner: HashMap<_, _> = holders.into_iter().map(unpack).collect();
    let mut unfolded = Vec::new();
    for (index, mut manifest) in manifests.into_iter().enumerate() {
        let inner = inner.remove(&index);
        if let Some(Value::Array(list)) = manifest.object.pointer_mut("/spec/resources").filter(|_| inner.is_some()) {
            list.clear();
        }
        unfolded.push((manifest, Oversight::default()));
        unfolded.extend(inner.into_iter().flatten());
    }
    unfolded
}

/// The patches of a class may add what a list lacks and replace what it has, so nothing here is certain to be refused.
fn check_template(manifest: &Manifest, namespace: &str, variables: &Variables, review: &mut Review) {
    let kind = manifest.kind().strip_suffix("Template");
    if Part::of_holder(&json!({ "apiGroup": manifest.group(), "kind": kind })).is_none() {
        return;
    }
    let metadata = json!({ "namespace": manifest.namespace().unwrap_or(namespace) });
    let mut spec = manifest.object["spec"]["template"]["spec"].clone();
    let listed = spec.get_mut("resources").and_then(Value::as_array_mut).into_iter().flatten();
    for (position, object) in listed.enumerate().filter(|(_, object)| object.is_object()) {
        // Names are usually left to a patch, and an object without one would not be read.
        if object["metadata"].is_null() || object["metadata"].is_object() {
            object["metadata"]["name"] = position.to_string().into();
        }
    }
    let embedded = Embedded::of(&json!({ "metadata": metadata, "spec": spec }));
    let is_filled = |entry: &&Entry| variables.unfilled(&entry.object["spec"].to_string()).next().is_none();
    let of_specs = embedded.entries.iter().filter(is_filled).flat_map(Entry::check);
    let is_lack = |mistake: &Mistake| matches!(mistake.kind, MistakeKind::Missing | MistakeKind::IncompleteReference);
    let mistakes = embedded.mistakes.into_iter().chain(of_specs).filter(|mistake| !is_lack(mistake));
    for mistake in mistakes.chain(embedded.ignored) {
        review.add(manifest, Level::Doubt, mistake.under("spec.template"));
    }
}

fn owners<'a>(manifests: &'a [Manifest], namespace: &'a str) -> Owners<'a> {
    let mut owners = Owners::new();
    for manifest in manifests.iter().filter(|manifest| manifest.group() == CORE_GROUP) {
        for reference in [contract::infrastructure_of(&manifest.object), &manifest.object["spec"]["controlPlaneRef"]] {
            if let Some((part, name)) = Part::of_holder(reference).zip(reference["name"].as_str()) {
                owners.insert((manifest.namespace().unwrap_or(namespace), part, name), &manifest.object);
            }
        }
    }
    owners
}

impl<'a> Holder<'a> {
    fn of(manifest: &'a Manifest, default: &'a str, owners: &Owners<'a>, review: &mut Review) -> Option<Self> {
        let (part, namespace) = (Part::of_holder(&manifest.object)?, manifest.namespace().unwrap_or(default));
        let mut object = manifest.object.clone();
        object["metadata"]["namespace"] = namespace.into();
        let embedded = Embedded::of(&object);
        embedded.mistakes.iter().for_each(|mistake| review.refuse(manifest, mistake.clone()));
        embedded.ignored.iter().for_each(|field| review.add(manifest, Level::Doubt, field.clone()));
        let owner = owners.get(&(namespace, part, manifest.name().unwrap_or_default())).copied();
        if owner.is_none() && part != Part::ManagedCluster {
            let lack = if part == Part::ManagedPool { "MachinePool" } else { "Cluster" };
            review.add(manifest, Level::Aside, format!("no {lack} refers to it, so what that would add is left out"));
        }
        Some(Self { manifest, part, namespace, owner: owner.unwrap_or(&Value::Null), embedded })
    }

    fn cluster_name(&self) -> Option<&'a str> {
        let field = if self.part == Part::ManagedPool { "/spec/clusterName" } else { "/metadata/name" };
        self.owner.pointer(field).and_then(Value::as_str).or_else(|| contract::cluster_of(&self.manifest.object))
    }

    /// Completes the holder's agent pool, and gives it unless it has a mistake, which its cluster would only repeat.
    fn complete_pool(&mut self, variables: &Variables) -> Result<Option<Entry>, Mistake> {
        let entry = self.embedded.main(aks::agent_pool())?;
        aks::complete_pool(entry, self.owner, false)?;
        let is_filled = variables.unfilled(&entry.object["spec"].to_string()).next().is_none();
        Ok((is_filled && entry.check().is_empty()).then(|| entry.clone()))
    }

    fn complete_cluster(&mut self, pools: &[Entry], review: &mut Review) -> Result<(), Mistake> {
        let name = self.cluster_name().or(self.manifest.name()).unwrap_or_default();
        let entry = self.embedded.main(aks::managed_cluster())?;
        aks::complete_cluster(entry, &self.manifest.object, self.owner)?;
        // Only Cluster API needs the export, so it is checked and not added.
        aks::export_credentials(&mut entry.clone(), name)?;
        aks::set_first_pools(entry, pools);
        if aks::awaits_pools(entry) {
            let message = "the files give its cluster no valid pool of mode System, without which AKS creates none";
            review.add(self.manifest, Level::Doubt, message);
        }
        Ok(())
    }

    fn manifests(self) -> Vec<Manifest> {
        let place =
            |entry: Entry| self.manifest.embedded(&["spec", "resources", &entry.position.to_string()], entry.object);
        self.embedded.entries.into_iter().map(place).collect()
    }
}
