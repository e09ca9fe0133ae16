//! Gives each object its ARM id, owners first.

use zaffre_model::names::{record, setting};
use zaffre_model::{ArmId, Problem, Reason};
use zaffre_plan::{Context, Dependency, Lookup, Subject, dependencies, locate};

use super::inputs::credential_name;
use super::lookup::Files;
use super::review::{Level, Review};
use super::{Absent, KNOWN_LATER, Resource, Source};

const NO_SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000000";

/// Tells `files.world` each id. An object under one that cannot be placed is left without an id, and without a finding.
pub(super) fn place(resources: &[Resource], files: &mut Files, source: &Source, review: &mut Review) {
    let owners: Vec<_> = resources.iter().map(|resource| owner_of(resource, files)).collect();
    let mut is_visited = vec![false; resources.len()];
    for start in 0..resources.len() {
        let mut chain = Vec::new();
        let mut next = Some(start);
        while let Some(position) = next.filter(|position| !is_visited[*position]) {
            is_visited[position] = true;
            chain.push(position);
            next = owners[position];
        }
        if let Some(again) = next.filter(|position| chain.contains(position)) {
            review.refuse_field(&resources[again].manifest, "spec.owner", "leads back to this object");
        }
        for position in chain.into_iter().rev() {
            if owners[position].is_some_and(|owner| files.id_of(&resources[owner]).is_none())
                && files.absent != Absent::Anything
            {
                break;
            }
            let id = place_one(&resources[position], files, source, review);
            files.world.tell_ids(&resources[position].record.key, Vec::from_iter(id));
        }
    }
}

fn place_one(resource: &Resource, files: &Files, source: &Source, review: &mut Review) -> Option<ArmId> {
    let (manifest, is_lenient) = (&resource.manifest, files.absent == Absent::Anything);
    let grounds = [["metadata", "name"], ["metadata", "annotations"], ["spec", "type"]];
    let has_fault_in = |steps: [&str; 2]| review.has_fault_near(manifest, &steps.map(str::to_owned));
    if review.is_faulty(manifest) && grounds.into_iter().any(has_fault_in) {
        return None;
    }
    let subscription = subscription_of(resource, files, source, review);
    // An owner that is an object may have an assumed id.
    let is_assumed = is_lenient && manifest.object["spec"]["owner"]["armId"].is_null();
    let context = Context {
        subscription: subscription.unwrap_or_else(|| no_subscription(review)),
        allow_other_subscriptions: source.allow_other_subscriptions || subscription.is_none() || is_assumed,
    };
    let report = |problem: Problem| match problem.reason {
        Reason::WaitingForOwner if is_lenient => {}
        // The cluster may have a credential for it that the files lack.
        Reason::SubscriptionMismatch if files.inputs.scoped_subscription(resource).is_none() => {
            review.add(manifest, Level::Outside, problem);
        }
        _ => review.refuse(manifest, problem),
    };
    id_of(&resource.subject(), &files.seen_by(resource), &context).map_err(report).ok()
}

/// The subscription that stands in where none is given. Warns of it once.
pub(super) fn no_subscription(review: &mut Review) -> &'static str {
    let advice = "set AZURE_SUBSCRIPTION_ID or --subscription";
    review.note(Level::Aside, format!("no subscription is given, so {NO_SUBSCRIPTION} stands in; {advice}"));
    NO_SUBSCRIPTION
}

fn owner_of(resource: &Resource, files: &Files) -> Option<usize> {
    match dependencies(&resource.subject()).first()? {
        Dependency::Owner(owner) => files.position(resource.namespace(), owner),
        _ => None,
    }
}

/// The subscription of the credential that the operator would choose, as far as the files show it.
fn subscription_of<'a>(
    resource: &'a Resource,
    files: &'a Files,
    source: &'a Source,
    review: &mut Review,
) -> Option<&'a str> {
    if let Some(of_control_plane) = &resource.embedding.subscription {
        return Some(of_control_plane);
    }
    let mapped = source.namespace_subscriptions.iter().rfind(|(namespace, _)| namespace == resource.namespace());
    let scoped = files.inputs.scoped_subscription(resource).or(mapped.map(|(_, id)| id.as_str()));
    let is_hidden = files.inputs.credential(resource).is_some_and(|credential| credential.any_hidden().is_some());
    if scoped.is_none() && (is_hidden || resource.annotation(setting::CREDENTIAL_FROM).is_some()) {
        let name = credential_name(resource);
        let message = format!("the files have no subscription for credential {name:?}, so the default one is used");
        review.add(&resource.manifest, Level::Aside, message);
    }
    scoped.or(default_subscription(files, source))
}

/// The operator's own subscription.
pub(super) fn default_subscription<'a>(files: &'a Files, source: &'a Source) -> Option<&'a str> {
    let given = source.subscription.as_deref().map(str::trim).filter(|id| !id.is_empty());
    given.or(files.inputs.global_subscription())
}

fn id_of(subject: &Subject, lookup: &dyn Lookup, context: &Context) -> Result<ArmId, Problem> {
    let entry = &subject.object["spec"]["azureNameFromConfig"];
    let config_map = Dependency::ConfigMap(entry["name"].as_str().unwrap_or_default().to_owned());
    let located = match locate(subject, lookup, context) {
        Err(problem)
            if problem.reason == Reason::ConfigMapNotFound
                && lookup.is_exported_later(&config_map, entry["key"].as_str()) =>
        {
            let mut object = subject.object.clone();
            object["metadata"]["annotations"][record::AZURE_NAME_FROM_CONFIG] = KNOWN_LATER.into();
            locate(&Subject { object: &object, ..*subject }, lookup, context)
        }
        located => located,
    };
    Ok(located?.id)
}
