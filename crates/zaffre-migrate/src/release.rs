//! The ASO objects that CAPZ made for an AzureCluster, whose resources zaffre manages with no object in between.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use zaffre_capi::aks;
use zaffre_catalog::CLUSTER_API_GROUP;
use zaffre_model::Policy;
use zaffre_model::names::{FINALIZER, setting};
use zaffre_plan::{Dependency, dependencies};

use super::crds::Stage;
use super::object::{Converted, is_packed};
use super::survey::Survey;
use super::{annotation, group_and_version, items, remove_finalizers, text};
use zaffre_files::live::{Name, name_of, title};

pub(super) enum Release {
    /// The object goes, and its resource stays.
    Delete,
    /// It stays and only reads, for this reason.
    Keep(String),
}

fn is_capzs_own(object: &Value) -> bool {
    aks::controller_of(object)
        .is_some_and(|owner| owner["kind"] == "AzureCluster" && group_and_version(owner).0 == CLUSTER_API_GROUP)
}

/// What becomes of each of them.
///
/// One that another object needs must stay: the garbage collector would delete what it owns, resource and all.
pub(super) fn plan(survey: &Survey, converted: &BTreeMap<Name, Converted>) -> BTreeMap<Name, Release> {
    let (mut releases, mut by_uid) = (BTreeMap::new(), HashMap::new());
    let mut staying: Vec<_> = survey.stores.iter().map(|(path, store)| (path.clone(), store)).collect();
    for (crd, object) in survey.objects() {
        let name = name_of(object);
        if crd.stage == Stage::Zaffre || crd.is_of_capz() || !is_capzs_own(object) {
            staying.push((title(&name), object));
        } else if is_to_outlast_its_cluster(object, is_packed(crd.stage, object)) {
            staying.push((title(&name), object));
            releases.insert(name, Release::Keep("its resource is not to be deleted".to_owned()));
        } else {
            by_uid.insert(text(&object["metadata"]["uid"]), name.clone());
            releases.insert(name, Release::Delete);
        }
    }
    while let Some((who, object)) = staying.pop() {
        let name = name_of(object);
        let named = converted.get(&name).map(|one| dependencies(&one.subject())).unwrap_or_default();
        let named = named.into_iter().filter_map(|dependency| match dependency {
            Dependency::Owner(other) | Dependency::Object(other) => Some((name.0.clone(), other)),
            Dependency::Secret(_) | Dependency::ConfigMap(_) => None,
        });
        let owners = items(&object["metadata"]["ownerReferences"]).iter();
        for needed in named.chain(owners.filter_map(|owner| by_uid.get(text(&owner["uid"])).cloned())) {
            if let Some(release @ Release::Delete) = releases.get_mut(&needed) {
                *release = Release::Keep(format!("{who} needs it"));
                staying.extend(converted.get(&needed).map(|one| (title(&needed), &one.object)));
            }
        }
    }
    releases
}

/// Once its policy has become `skip`, the finalizer tells what an earlier run has decided.
fn is_to_outlast_its_cluster(object: &Value, is_packed: bool) -> bool {
    if !is_packed {
        return items(&object["metadata"]["finalizers"]).iter().any(|name| name == FINALIZER);
    }
    let mut object = object.clone();
    aks::resume(&mut object);
    annotation(&object, setting::RECONCILE_POLICY).is_some_and(|policy| policy.parse() == Ok(Policy::DetachOnDelete))
}

impl Release {
    /// From then on neither operator would delete the resource, whoever deletes the object.
    pub fn disarm(&self, object: &mut Value) {
        aks::resume(object);
        object["metadata"]["annotations"][setting::RECONCILE_POLICY] = "skip".into();
        if matches!(self, Self::Delete) {
            remove_finalizers(object, |name| name == FINALIZER);
        }
    }
}
