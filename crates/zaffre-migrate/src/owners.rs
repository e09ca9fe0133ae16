//! Owner references that name a version which is about to go.
//!
//! The garbage collector asks for the owner at that version. While it still remembers the version it takes the 404 for
//! the owner's deletion, and deletes the dependant; afterwards it never collects it.

use serde_json::Value;

use super::api::{Api, each};
use super::survey::Survey;
use super::{group_and_version, text};

/// For a group, a kind and a version, the version to name instead, if any.
pub(super) type Successor<'a> = &'a dyn Fn(&str, &str, &str) -> Option<String>;

pub(super) fn repoint(object: &mut Value, successor: Successor) {
    for owner in object.pointer_mut("/metadata/ownerReferences").and_then(Value::as_array_mut).into_iter().flatten() {
        let (group, version) = group_and_version(owner);
        if let Some(version) = successor(group, text(&owner["kind"]), version) {
            owner["apiVersion"] = format!("{group}/{version}").into();
        }
    }
}

pub(super) fn is_outdated(object: &Value, successor: Successor) -> bool {
    super::items(&object["metadata"]["ownerReferences"]).iter().any(|owner| {
        let (group, version) = group_and_version(owner);
        successor(group, text(&owner["kind"]), version).is_some()
    })
}

/// Those of Secrets, ConfigMaps and the objects of Cluster API. All others are rewritten anyway.
pub(super) async fn repoint_others(api: &Api, survey: &Survey, successor: Successor<'_>) -> anyhow::Result<()> {
    let of_capz = survey.objects().filter(|(crd, _)| crd.is_of_capz());
    let of_capz = of_capz.map(|(crd, object)| (crd.path_of(object, &crd.storage), object));
    let all = survey.stores.iter().map(|(path, store)| (path.clone(), store)).chain(of_capz);
    let edit = |object: &mut Value| {
        repoint(object, successor);
        Ok(())
    };
    let outdated = all.filter(|(_, object)| is_outdated(object, successor));
    each(outdated, async |(path, _)| api.rewrite([&path; 2], edit).await).await.map(drop)
}
