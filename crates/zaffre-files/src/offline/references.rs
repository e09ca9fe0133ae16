//! Whether the files hold what their objects name.

use std::collections::HashSet;

use zaffre_model::Mistake;
use zaffre_model::names::setting;
use zaffre_plan::{Dependency, Need, ObjectRef, Survey};

use super::cycles::{self, Edge, Tie};
use super::inputs::Standing;
use super::lookup::Files;
use super::review::{Level, Review, child};
use super::stored::{Why, title};
use super::{Resource, Unknown, kinds};

/// The most objects among which a misspelt name is sought.
const MOST_SEARCHED: usize = 500;
/// The most keys or names that are searched for the one that was meant.
const MOST_COMPARED: usize = 100;

/// Reports each mistake in references and exports, each thing that the files lack, and each cycle.
pub(super) fn check(resources: &[Resource], files: &Files, review: &mut Review) {
    let mut edges = Vec::new();
    for resource in resources {
        let Survey { needs, mistakes } = Survey::of(&resource.subject());
        for mistake in mistakes {
            review.refuse(&resource.manifest, mistake);
        }
        let credential = resource.annotation(setting::CREDENTIAL_FROM).filter(|name| !name.is_empty());
        if let Some(name) = credential.filter(|_| files.inputs.credential(resource).is_none()) {
            let field = child("metadata.annotations", setting::CREDENTIAL_FROM);
            report_absent(resource, &field, &title(&Dependency::Secret(name.to_owned())), review);
        }
        let edge = |need: Need| {
            follow(resource, &need, resources, files, review).map(|(to, tie)| Edge { field: need.field, to, tie })
        };
        edges.push(needs.into_iter().filter_map(edge).collect());
    }
    cycles::check(resources, &edges, review);
}

/// The resource that meets a need, if one does.
fn follow(
    resource: &Resource,
    need: &Need,
    resources: &[Resource],
    files: &Files,
    review: &mut Review,
) -> Option<(usize, Tie)> {
    let (Need { field, on, key }, namespace) = (need, resource.namespace());
    if let Dependency::Owner(object) | Dependency::Object(object) = on {
        let position = files.position(namespace, object);
        if position.is_none() {
            report_object(resource, field, object, &names_like(object, namespace, resources), review);
        }
        return Some((position?, if matches!(on, Dependency::Owner(_)) { Tie::Owner } else { Tie::Reference }));
    }
    match files.inputs.standing(namespace, on, key.as_deref()) {
        Standing::Exported(position) => return Some((position, Tie::Export)),
        Standing::LacksKey => {
            let key = key.as_deref().unwrap_or_default();
            let keys = files.inputs.keys(namespace, on).take(MOST_COMPARED);
            let mistake = kinds::misspelt(format!("{} has no key {key:?}", title(on)), key, keys);
            review.refuse_field(&resource.manifest, field, mistake);
        }
        Standing::Unknown(Why::Absent) => report_absent(resource, field, &title(on), review),
        Standing::Unknown(why @ Why::Unfilled) => {
            review.add(&resource.manifest, Level::Outside, &Unknown { field: field.clone(), input: on.clone(), why });
        }
        Standing::Given | Standing::Unknown(_) => {}
    }
    None
}

/// The names of the objects of its kind in a namespace. None in large input, where each search would take long.
fn names_like<'a>(object: &ObjectRef, namespace: &str, resources: &'a [Resource]) -> Vec<&'a str> {
    let is_like = |other: &&Resource| {
        other.manifest.kind() == object.kind && other.manifest.group() == object.group && other.namespace() == namespace
    };
    let searched = if resources.len() <= MOST_SEARCHED { resources } else { &[] };
    searched.iter().filter(is_like).map(Resource::name).take(MOST_COMPARED).collect()
}

fn report_object(resource: &Resource, field: &str, object: &ObjectRef, names: &[&str], review: &mut Review) {
    if zaffre_catalog::kind(&object.group, &object.kind).is_some() {
        let fault = format!("the files have no {object} in namespace {}", resource.namespace());
        let mistake = kinds::misspelt(fault, &object.name, names.iter().copied());
        return review.add(&resource.manifest, Level::Outside, Mistake::new(field, mistake));
    }
    let unknown = || Mistake::advised(format!("{object} is of no kind that zaffre serves"), "give an armId");
    let why = kinds::why_unserved(&object.group, &object.kind).unwrap_or_else(unknown);
    review.refuse_field(&resource.manifest, field, why);
}

fn report_absent(resource: &Resource, field: &str, title: &str, review: &mut Review) {
    let message = format!("the files have no {title} in namespace {}", resource.namespace());
    review.add(&resource.manifest, Level::Outside, Mistake::new(field, message));
}

/// Reports each cluster's identity that the files lack.
pub(super) fn check_identities(of_clusters: &[Resource], review: &mut Review) {
    let identities = of_clusters.iter().filter(|resource| resource.manifest.kind() == "AzureClusterIdentity");
    let identities: HashSet<_> = identities.map(|identity| (identity.namespace(), identity.name())).collect();
    for resource in of_clusters {
        let reference = &resource.manifest.object["spec"]["identityRef"];
        let namespace = reference["namespace"].as_str().filter(|name| !name.is_empty()).unwrap_or(resource.namespace());
        if let Some(name) = reference["name"].as_str().filter(|name| !identities.contains(&(namespace, *name))) {
            let message = format!("the files have no AzureClusterIdentity {name:?} in namespace {namespace}");
            review.add(&resource.manifest, Level::Outside, Mistake::new("spec.identityRef", message));
        }
    }
}
