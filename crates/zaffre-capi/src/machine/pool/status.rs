//! What Kubernetes is told of a pool.

use serde_json::{Value, json};
use zaffre_model::names::setting::TAKE_OVER_FROM;
use zaffre_model::{Pace, Problem, Reason};
use zaffre_plan::decide::list_paths;

use super::instances::Instance;
use super::rollout::{Departure, Step, length};
use super::spec::ScaleSet;
use super::{Census, HELD_SIZE, Seen};
use crate::machine::{extensions, text};
use crate::round::{Round, Stop};

const REPLICAS: &str = "ScaleSetDesiredReplicas";
const MODEL: &str = "ScaleSetModelUpdated";

/// An instance with none of the verdicts on it.
pub(super) fn seen(set: &ScaleSet, instance: &Instance<'_>) -> Seen {
    let name = instance.id.name();
    let provider_id = if instance.id.lies_under(&set.subject.id) {
        format!("{}/virtualMachines/{name}", set.provider_id())
    } else {
        set.subject.provider_id_of(&format!("virtualMachines/{name}"))
    };
    Seen {
        id: instance.id.clone(),
        provider_id,
        computer_name: text(&instance.body["properties"]["osProfile"]["computerName"]).to_owned(),
        state: instance.state().to_owned(),
        is_available: false,
        is_outdated: false,
        departure: Departure::Staying,
        is_retired: false,
    }
}

/// Publishes a scale set that Azure has.
pub(super) fn publish(set: &ScaleSet, live: &Value, round: &mut Round<'_>) {
    let state = live["properties"]["provisioningState"].as_str().unwrap_or("Succeeded");
    round.show("provisioningState", state);
    round.show("infrastructureMachineKind", "AzureMachinePoolMachine");
    let report = &mut round.wants.report;
    report.is_usable = state == "Succeeded";
    if !set.subject.is_established() {
        report.spec.insert("providerID".to_owned(), set.provider_id().into());
    }
    let last_applied = json!(set.subject.additional_tags()).to_string();
    round.annotate("sigs.k8s.io/cluster-api-provider-azure-last-applied-tags-vmss", Some(last_applied));
}

/// Publishes the instances, and stops unless they are all as wanted. `replaces` is false where outdated ones may stay.
pub(super) fn count(instances: Vec<Seen>, step: &Step, replaces: bool, round: &mut Round<'_>) -> Result<(), Stop> {
    let names = |is_meant: fn(&Seen) -> bool| -> Vec<_> {
        instances.iter().filter(|one| is_meant(one)).map(|one| one.id.name().to_owned()).collect()
    };
    let (outdated, unready) = (names(|one| one.is_outdated), names(|one| !one.is_available));
    let (total, available) = (length(instances.iter()), length(instances.iter().filter(|one| one.is_available)));
    let size = step.size;
    let kept = names(|one| one.departure == Departure::Kept);
    let kept = if kept.is_empty() {
        String::new()
    } else {
        format!("; kept by a pause or a policy of their own: {}", list_paths(&kept))
    };
    let of_model = (!outdated.is_empty()).then(|| {
        let message = format!("{} of {total} instances are outdated: {}{kept}", outdated.len(), list_paths(&outdated));
        Problem::info(Reason::ScaleSetModelOutOfDate, message)
    });
    let of_size = if total > size {
        Some(Problem::info(
            Reason::ScaleSetScalingDown,
            format!("There are {total} instances, and {size} are wanted{kept}"),
        ))
    } else {
        let awaited =
            if unready.is_empty() { String::new() } else { format!("; waiting for {}", list_paths(&unready)) };
        let message = format!("{available} of {size} instances have a ready Node{awaited}");
        (available < size).then(|| Problem::info(Reason::ScaleSetScalingUp, message))
    };
    round.set(MODEL, of_model.clone());
    round.set(REPLICAS, of_size.clone());
    round.show("replicas", available);
    if total == size {
        round.show("lastReconciledReplicas", size);
    }

    let mut provider_ids: Vec<_> = instances.iter().map(|instance| instance.provider_id.clone()).collect();
    provider_ids.sort();
    let report = &mut round.wants.report;
    report.spec.insert("providerIDList".to_owned(), provider_ids.into());
    report.annotations.insert(HELD_SIZE.to_owned(), step.held.map(|size| size.to_string()));
    report.census = Some(Census { instances, size });
    let Some(problem) = of_model.filter(|_| replaces).or(of_size) else { return Ok(()) };
    if report.is_usable {
        round.show("provisioningState", "Updating");
    }
    Err(problem.into())
}

/// Instances are judged by the model that Azure has, so none may be outdated while it lacks the spec's.
pub(super) fn show_other_model(round: &mut Round<'_>) {
    round.set(
        MODEL,
        Some(Problem::info(Reason::ScaleSetModelOutOfDate, "The scale set's model is not as the spec says")),
    );
}

/// Why no instance is given up while another installation manages the scale set.
pub(super) fn left_to(owner: &str) -> Problem {
    let message = format!(
        "Installation {owner:?} manages the scale set, so no instance is removed. \
         To take it over, annotate this object with {TAKE_OVER_FROM}={owner}"
    );
    Problem::warning(Reason::OwnedByAnotherInstallation, message, Pace::Slow)
}

pub(super) fn judge_bootstrap(instances: &[Instance<'_>], round: &mut Round<'_>) {
    let failed = instances.iter().find(|instance| instance.has_failed_bootstrap()).map(|instance| {
        let message = format!("Instance {} did not bootstrap. Its boot diagnostics may tell why", instance.id.name());
        Problem::warning(Reason::BootstrapFailed, message, Pace::Normal)
    });
    round.set(extensions::CONDITION, failed);
}
