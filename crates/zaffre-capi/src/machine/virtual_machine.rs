//! The bodies of a virtual machine and of its availability set.

use serde_json::json;
use zaffre_model::{ArmId, Desired, Expectation, Problem, Updates};

use super::profile::{self, FirstBoot, ImageChoice};
use super::spec::arm_id_in;
use super::subject::Subject;
use super::{Bootstrap, COMPUTE_VERSION, given, without_nulls};
use crate::skus::Skus;

/// What every region offers.
const FEWEST_FAULT_DOMAINS: u32 = 2;

/// All that may change in a machine that has run. Azure could not make a machine from it.
pub(super) fn tags_alone(subject: &Subject) -> Desired {
    let role = if subject.is_control_plane { "control-plane" } else { "node" };
    let body = json!({ "tags": subject.tags(&subject.id, Some(role)) });
    Desired { updates: Updates::Tags, ..subject.desired(&subject.id, COMPUTE_VERSION, body) }
}

/// The whole machine but for its availability set, which only the region can tell.
pub(super) fn whole(subject: &Subject, image: ImageChoice<'_>, bootstrap: Bootstrap<'_>) -> Result<Desired, Problem> {
    let Subject { layout, spec, id, .. } = subject;
    let image = image.source(&spec.profile)?;
    let boot = FirstBoot::new(subject, bootstrap);
    let interfaces: Vec<_> = (subject.interface_ids()?.iter().enumerate())
        .map(|(index, id)| json!({ "id": id, "properties": { "primary": index == 0 } }))
        .collect();
    let mut properties = spec.profile.properties(id.name(), &image, &boot);
    properties["osProfile"]["computerName"] = id.name().into();
    properties["hardwareProfile"] = json!({ "vmSize": spec.profile.vm_size });
    properties["networkProfile"] = json!({ "networkInterfaces": interfaces });
    properties["additionalCapabilities"] = json!(spec.profile.additional_capabilities());
    properties["virtualMachineScaleSet"] = json!(given(arm_id_in(&spec.scale_set_id)).map(|id| json!({ "id": id })));

    let desired = tags_alone(subject);
    let mut body = json!({
        "location": layout.spec.location,
        "extendedLocation": layout.spec.extended_location,
        "zones": subject.zone.as_ref().map(|zone| [zone]),
        "plan": image.plan,
        "identity": profile::identity(spec.identity, &spec.user_assigned_identities),
        "tags": desired.body["tags"],
    });
    // Large values are assigned, since `json!` would copy them.
    body["properties"] = properties;
    Ok(Desired { body: without_nulls(body), secrets: boot.secrets(&["properties", "osProfile"], bootstrap), ..desired })
}

pub(super) fn availability_set(subject: &Subject, id: &ArmId, skus: Skus<'_>) -> Desired {
    let most =
        skus.find("availabilitySets", "Aligned").and_then(|sku| sku.capability("MaximumPlatformFaultDomainCount"));
    let body = json!({
        "location": subject.layout.spec.location,
        "sku": { "name": "Aligned" },
        "tags": subject.tags(id, Some("common")),
        "properties": { "platformFaultDomainCount": most.and_then(|most| most.parse().ok()).unwrap_or(FEWEST_FAULT_DOMAINS) },
    });
    // The expectation has it read on every pass, since another machine's teardown deletes it while it is empty.
    let expects = Some(Expectation::Absent);
    Desired { updates: Updates::Nothing, expects, ..subject.desired(id, COMPUTE_VERSION, body) }
}
