//! The ASO objects that the kinds of an AKS cluster embed, as the operator would first apply them.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use zaffre_capi::aks::{self, Around, Embedded, Entry};
use zaffre_capi::contract::{self, Part};
use zaffre_manifest::{Manifest, Variables};
use zaffre_model::{Mistake, MistakeKind};
use zaffre_object::gate::Oversight;

use super::kin::Kin;
use super::review::{Level, Review};
use super::{Source, placeholders};

/// What a holder says of an object that it embeds, beyond the object's manifest.
#[derive(Clone, Default)]
pub struct Embedding {
    /// Whether a holder has the object at all.
    pub is_held: bool,
    /// What the annotations of the holder and of its Cluster say.
    pub oversight: Oversight,
    /// The subscription that the object's AzureManagedControlPlane names.
    pub subscription: Option<Box<str>>,
    /// The name of the object's cluster, if it only reads a resource that exists and is not that cluster's.
    pub borrower: Option<Box<str>>,
}

struct Holder<'a> {
    manifest: &'a Manifest,
    part: Part,
    namespace: &'a str,
    cluster_name: Option<&'a str>,
    /// The holder's Cluster or MachinePool; null if the files lack it.
    owner: &'a Value,
    around: Around<'a>,
    embedded: Embedded,
}

/// Puts the objects of each holder after it, and takes them out of its spec so that each is checked once.
pub(super) fn unfold(
    manifests: Vec<Manifest>,
    source: &Source,
    variables: &Variables,
    review: &mut Review,
) -> Vec<(Manifest, Embedding)> {
    for manifest in &manifests {
        check_template(manifest, &source.namespace, variables, review);
    }
    let kin = Kin::of(&manifests, &source.namespace, source.subscription.as_deref());
    let mut holders: Vec<_> = (manifests.iter().enumerate())
        .filter_map(|(index, manifest)| Some((index, Holder::of(manifest, &kin, variables, review)?)))
        .collect();
    let mut pools: HashMap<_, Vec<_>> = HashMap::new();
    holders.sort_by_key(|(_, holder)| (holder.part != Part::ManagedPool, holder.manifest.name()));
    for (_, holder) in &mut holders {
        let cluster = (holder.namespace, holder.cluster_name);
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
    drop_shared_ground(&mut holders, &manifests, &kin);

    let mut inner: HashMap<_, _> = holders.into_iter().map(|(index, holder)| (index, holder.manifests())).collect();
    let mut unfolded = Vec::new();
    for (index, mut manifest) in manifests.into_iter().enumerate() {
        let inner = inner.remove(&index);
        if let Some(Value::Array(list)) = manifest.object.pointer_mut("/spec/resources").filter(|_| inner.is_some()) {
            list.clear();
        }
        unfolded.push((manifest, Embedding::default()));
        unfolded.extend(inner.into_iter().flatten());
    }
    unfolded
}

/// Clusters may lie in one group or network. The operator then uses the object that is there, whoever has made it.
fn drop_shared_ground<'a>(holders: &mut [(usize, Holder<'a>)], manifests: &'a [Manifest], kin: &Kin<'a>) {
    if !holders.iter().any(|(_, holder)| holder.embedded.entries.iter().any(|entry| entry.may_borrow)) {
        return;
    }
    let key =
        |namespace: &str, object: &Value| format!("{namespace} {} {}", object["kind"], object["metadata"]["name"]);
    let mut defined: HashSet<_> = manifests.iter().map(|one| key(kin.namespace_of(one), &one.object)).collect();
    for (_, Holder { namespace, embedded, .. }) in holders {
        embedded.entries.retain(|entry| defined.insert(key(namespace, &entry.object)) || !entry.may_borrow);
    }
}

/// The patches of a class may add what a list lacks and replace what it has, so nothing here is certain to be refused.
fn check_template(manifest: &Manifest, namespace: &str, variables: &Variables, review: &mut Review) {
    let kind = manifest.kind().strip_suffix("Template");
    let made = json!({ "apiGroup": manifest.group(), "kind": kind });
    if Part::of_holder(&made).is_none() || contract::is_translated(&made) {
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

impl<'a> Holder<'a> {
    fn of(manifest: &'a Manifest, kin: &Kin<'a>, variables: &Variables, review: &mut Review) -> Option<Self> {
        let (part, namespace) = (Part::of_holder(&manifest.object)?, kin.namespace_of(manifest));
        let (owner, around) = (kin.owner_of(manifest), kin.around(manifest));
        if contract::is_translated(&manifest.object) && !is_translatable(manifest, around, variables, review) {
            return None;
        }
        let mut object = manifest.object.clone();
        object["metadata"]["namespace"] = namespace.into();
        let embedded = Embedded::around(&object, around);
        embedded.mistakes.iter().for_each(|mistake| review.refuse(manifest, mistake.clone()));
        embedded.ignored.iter().for_each(|field| review.add(manifest, Level::Doubt, field.clone()));
        if owner.is_null() && part != Part::ManagedCluster {
            let lack = if part == Part::ManagedPool { "MachinePool" } else { "Cluster" };
            review.add(manifest, Level::Aside, format!("no {lack} refers to it, so what that would add is left out"));
        }
        let is_spoilt = contract::is_translated(&object) && !embedded.mistakes.is_empty();
        let cluster_name = kin.cluster_name(manifest);
        (!is_spoilt).then_some(Self { manifest, part, namespace, cluster_name, owner, around, embedded })
    }

    /// Completes the holder's agent pool, and gives it unless it has a mistake, which its cluster would only repeat.
    fn complete_pool(&mut self, variables: &Variables) -> Result<Option<Entry>, Mistake> {
        let entry = self.embedded.main(aks::agent_pool())?;
        aks::complete_pool(entry, self.owner, false)?;
        let is_filled = variables.unfilled(&entry.object["spec"].to_string()).next().is_none();
        Ok((is_filled && entry.check().is_empty()).then(|| entry.clone()))
    }

    fn complete_cluster(&mut self, pools: &[Entry], review: &mut Review) -> Result<(), Mistake> {
        let name = self.cluster_name.or(self.manifest.name()).unwrap_or_default();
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

    fn manifests(self) -> Vec<(Manifest, Embedding)> {
        let oversight = Oversight::of(&self.manifest.object, self.around.cluster);
        let subscription = self.around.control_plane["spec"]["subscriptionID"].as_str().filter(|id| !id.is_empty());
        let cluster_name = self.cluster_name.or(self.manifest.name()).unwrap_or_default();
        let place = |entry: Entry| {
            let embedding = Embedding {
                is_held: true,
                oversight,
                subscription: subscription
                    .or(self.around.subscription)
                    .filter(|_| entry.is_translated())
                    .map(Into::into),
                borrower: entry.may_borrow.then(|| cluster_name.into()),
            };
            // No field of a translated object is written anywhere, so all of it stands at its holder's kind.
            let position = entry.position.map(|position| position.to_string());
            let path = position.as_ref().map_or(vec!["kind"], |position| vec!["spec", "resources", position]);
            (self.manifest.embedded(&path, entry.object), embedding)
        };
        self.embedded.entries.into_iter().map(place).collect()
    }
}

/// Whether an object of a deprecated kind has its control plane, and no mistake that its translation would only repeat.
fn is_translatable(holder: &Manifest, around: Around<'_>, variables: &Variables, review: &mut Review) -> bool {
    if around.control_plane.is_null() && Part::of_holder(&holder.object) == Some(Part::ManagedPool) {
        let advice = "add that, with the Cluster and the MachinePool that tie the two together";
        review.add(holder, Level::Outside, Mistake::advised("its AzureManagedControlPlane is not known", advice));
        return false;
    }
    let is_sound = |object: &Value| {
        let mut trial = Review::default();
        placeholders::check(&holder.embedded(&[], object.clone()), variables, &mut trial);
        let version = contract::holder_kind(object).map(|kind| kind.storage);
        !trial.stops_rendering() && version.is_none_or(|it| zaffre_catalog::validate(it, &object["spec"]).is_empty())
    };
    is_sound(&holder.object) && is_sound(around.control_plane)
}
