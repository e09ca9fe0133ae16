//! What Kubernetes is told of a machine.

use serde_json::{Value, json};
use zaffre_model::{Pace, Problem, Reason, Severity};

use super::spec::arm_id_in;
use super::subject::Subject;
use super::{items, text};
use crate::Contract;
use crate::round::{Round, Step, Stop};

pub(super) const RUNNING: &str = "VMRunning";
pub(super) const DISKS: &str = "DisksReady";
pub(super) const INTERFACES: &str = "NetworkInterfacesReady";
pub(super) const PUBLIC_ADDRESS: &str = "PublicIPsReady";
pub(super) const AVAILABILITY_SET: &str = "AvailabilitySetReady";
const IDENTITIES: &str = "VMIdentitiesReady";

impl Round<'_> {
    /// Reports a machine that only a replacement can mend. The contract v1beta2 has only conditions for that.
    pub fn fail(&mut self, contract: Contract, state: &str, message: String) -> Stop {
        self.show("vmState", state);
        if contract == Contract::V1Beta1 {
            self.show("failureReason", "UpdateError");
            self.show("failureMessage", message.as_str());
        }
        self.block(RUNNING, Problem { pace: Pace::Normal, ..Problem::error(Reason::VMProvisionFailed, message) })
    }
}

/// The engine's problem with a VM, with CAPZ's reason where it is only work in progress.
pub(super) fn in_progress(problem: Problem, reason: Reason) -> Problem {
    if problem.severity == Severity::Info { Problem { reason, ..problem } } else { problem }
}

/// Publishes a VM that Azure has made.
pub(super) fn publish(subject: &Subject, contract: Contract, machine: &Value, round: &mut Round<'_>) {
    round.set(RUNNING, round.problem_of([&subject.id]));
    round.set(DISKS, None);
    round.show("vmState", machine["properties"]["provisioningState"].as_str().unwrap_or("Succeeded"));
    round.show("failureReason", Value::Null);
    round.show("failureMessage", Value::Null);
    let size = machine["properties"]["hardwareProfile"]["vmSize"].as_str();
    if let Some(size) = size.filter(|size| !size.eq_ignore_ascii_case(&subject.spec.profile.vm_size)) {
        round.warn("ChangeNotApplied", format!("The VM has the size {size}, and is not resized; replace the machine"));
    }

    let zone = machine["zones"][0].as_str();
    if contract == Contract::V1Beta2 {
        round.show("failureDomain", zone);
    } else if zone.is_some() && subject.zone.is_none() {
        round.wants.report.spec.insert("failureDomain".to_owned(), zone.into());
    }
    if !subject.is_named_in_spec() {
        let provider_id = subject.provider_id_of(&format!("virtualMachines/{}", subject.name()));
        round.wants.report.spec.insert("providerID".to_owned(), provider_id.into());
    }
    let last_applied = json!(subject.additional_tags()).to_string();
    round.annotate("cluster-api-provider-azure", Some("true".to_owned()));
    round.annotate("sigs.k8s.io/cluster-api-provider-azure-last-applied-tags-vm", Some(last_applied));
}

pub(super) fn check_identities(subject: &Subject, machine: &Value, round: &mut Round<'_>) -> Step {
    let shown = machine["identity"]["userAssignedIdentities"].as_object();
    let is_shown = |id: &&str| shown.is_some_and(|shown| shown.keys().any(|key| key.eq_ignore_ascii_case(id)));
    let wanted = &subject.spec.user_assigned_identities;
    if let Some(id) = wanted.iter().map(|identity| arm_id_in(&identity.provider_id)).find(|id| !is_shown(id)) {
        let message = format!("The VM lacks the identity {id}; assign it again, or replace the machine");
        return Err(round.block(IDENTITIES, Problem::warning(Reason::UserAssignedIdentityMissing, message, Pace::Slow)));
    }
    if !wanted.is_empty() {
        round.set(IDENTITIES, None);
    }
    Ok(())
}

/// The name, and then each private address, followed by the public one that leads to it.
pub(super) fn addresses(subject: &Subject, interfaces: &[&Value], public: Option<&Value>) -> Value {
    let mut addresses = vec![("InternalDNS", subject.name())];
    for configuration in interfaces.iter().flat_map(|interface| items(&interface["properties"]["ipConfigurations"])) {
        let properties = &configuration["properties"];
        addresses.push(("InternalIP", text(&properties["privateIPAddress"])));
        let public = public
            .filter(|public| text(&public["id"]).eq_ignore_ascii_case(text(&properties["publicIPAddress"]["id"])));
        addresses.extend(public.map(|public| ("ExternalIP", text(&public["properties"]["ipAddress"]))));
    }
    let known = addresses.into_iter().filter(|(_, address)| !address.is_empty());
    known.map(|(kind, address)| json!({ "type": kind, "address": address })).collect()
}
