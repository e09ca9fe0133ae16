//! A generated spec of the typed kind of every ARM type is written once, is quiet, and is deleted.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use zaffre_catalog::{Kind, arm, typed};
use zaffre_emulator::SUBSCRIPTION_ID;
use zaffre_model::{ArmId, Reason, Removal, Rules};

use super::specs::Author;
use super::trial::Trial;
use super::{RICHNESS, Tally};
use crate::rig::{Fixed, group, on_paused_clock};

const GUID: &str = "11111111-1111-1111-1111-111111111111";

#[test]
fn a_resource_of_every_type_is_written_once_is_quiet_and_is_deleted() {
    let exceptions: BTreeMap<String, Vec<String>> = serde_saphyr::from_str(include_str!("exceptions.yaml")).unwrap();
    let mut exceptions: Vec<_> = exceptions.into_values().flatten().collect();
    let mut complaints = Vec::new();
    for (name, seed) in typed::groups().flat_map(|group| typed::names_in(&group)).zip(0..) {
        let result = on_paused_clock(live_through(name.load(), Author::new(seed)));
        match (result, exceptions.iter().position(|listed| listed == name.arm_type)) {
            (Ok(()), _) => {}
            (Err(_), Some(position)) => drop(exceptions.remove(position)),
            (Err(complaint), None) => complaints.push(format!("{}: {complaint}", name.arm_type)),
        }
    }
    assert!(complaints.is_empty(), "{} types fail:\n{}", complaints.len(), complaints.join("\n"));
    assert_eq!(exceptions, [""; 0], "these are listed as exceptions, and are none");
}

async fn live_through(kind: &'static Kind, mut author: Author) -> Result<(), String> {
    let mut story = Vec::new();
    for richness in RICHNESS.into_iter().chain([0]) {
        author.richness = richness;
        let mut trial = Trial::with_spec(kind, kind.storage, author.complete_spec(kind.storage));
        place(&mut trial, kind);
        story.clear();
        if trial.apply(&mut Tally::default(), &mut story).await? {
            return delete(&trial).await;
        }
    }
    Err(format!("refused: {:.300}", story.join(" ")))
}

/// Makes all that lies above the resource, at the lowest scope that its type can be written at.
fn place(trial: &mut Trial, kind: &Kind) {
    let scopes = arm::resource_type(kind.arm_type, kind.storage.api_version).unwrap().scopes;
    let mut cloud = trial.rig.azure.cloud();
    let of_tenant = "/providers/Microsoft.Management/managementGroups/ours".parse::<ArmId>().unwrap();
    let mut above = match scopes {
        arm::Scopes { resource_group: true, .. } => Some(group("ours")),
        arm::Scopes { subscription: true, .. } => ArmId::of_subscription(SUBSCRIPTION_ID).ok(),
        arm::Scopes { extension: true, .. } => Some(super::surroundings::identity(0)),
        arm::Scopes { management_group: true, .. } => cloud.put(of_tenant.as_str(), json!({})).ok().map(|_| of_tenant),
        _ => None,
    };
    // Some parents cannot be written, and so are not known.
    cloud.settings.accept_unknown_types = true;
    for (end, _) in kind.arm_type.match_indices('/').skip(1) {
        let arm_type = &kind.arm_type[..end];
        let name = name_for(arm_type);
        let id = ArmId::build(above.as_ref(), arm_type, name).unwrap();
        let location = if arm_type.ends_with("nsZones") { "global" } else { "westus2" };
        let network = json!({"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}});
        let bodies = [json!({"location": location, "properties": network}), json!({"location": location})];
        let _is_made = bodies.into_iter().any(|body| cloud.put(id.as_str(), body).is_ok());
        above = Some(id);
    }
    cloud.settings.accept_unknown_types = false;
    drop(cloud);
    let spec = &mut trial.object["spec"];
    match above {
        Some(owner) => spec["owner"] = json!({"armId": owner}),
        None => spec["scope"] = "tenant".into(),
    }
    if kind.storage.fixed_name.is_none() {
        spec["azureName"] = name_for(kind.arm_type).into();
    }
    if kind.arm_type.ends_with("nsZones") || kind.arm_type.ends_with("nsZones/virtualNetworkLinks") {
        spec["location"] = Value::from("global");
    }
}

fn name_for(arm_type: &str) -> &'static str {
    let definition = arm::api_versions(arm_type).last().and_then(|version| arm::resource_type(arm_type, version));
    let listed = definition.and_then(|it| it.fixed_name.or(it.name_limits.values.first()?.as_str()));
    if let Some(name) = listed {
        return name;
    }
    match arm_type.rsplit('/').next().unwrap() {
        "SOA" => "@",
        "updateDomains" => "0",
        "dnsZones" | "privateDnsZones" => "a.example",
        "locations" => "westus2",
        "roleAssignments" | "roleDefinitions" => GUID,
        _ if definition.is_some_and(|it| it.name_limits.min_length == Some(36)) => GUID,
        _ => "subject",
    }
}

async fn delete(trial: &Trial) -> Result<(), String> {
    let wanted = trial.recipe().unwrap().preview().clone();
    let (has_get, has_delete) = (trial.subject().has_get(), trial.subject().has_delete());
    let removal = Removal { has_get, has_delete, ..Removal::new(wanted.id.clone(), &wanted.api_version) };
    let recipe = Fixed { absent: vec![removal], ..Fixed::default() };
    let pass = trial.rig.settle(&recipe, &Rules::default(), &trial.ledger).await;
    let is_gone = trial.rig.azure.cloud().get(wanted.id.as_str()).is_none();
    // What has no DELETE goes only with its parent, and has to say so.
    let says_so =
        matches!(&pass.resources[0].result, Err(it) if it.problem.reason == Reason::DeletionNotSupportedInAzure);
    (is_gone || (!has_delete && says_so))
        .then_some(())
        .ok_or_else(|| format!("not deleted: {:.300}", format!("{:?}", pass.resources.first().map(|it| &it.result))))
}
