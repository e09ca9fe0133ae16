//! An edit of one field releases no address and replaces no instance, unless the manual's table names that field.

mod estate;
mod mutation;

use fastrand::Rng;
use serde_json::{Value, json};

use self::estate::{Estate, KINDS};
use self::mutation::{Edit, mutate};
use crate::rig::for_each_seed;

const MANUAL: &str = include_str!("../../../../../docs/editing-clusters.md");
const EDITS_IN_A_ROW: usize = 12;

/// Whether the table has the field, or one that lies in it.
fn asks_to_give_up(kind: &str, edit: &Edit) -> bool {
    let table = MANUAL.split("\n## ").find(|section| section.starts_with("What an edit gives up")).unwrap();
    let rows = table.lines().filter_map(|line| line.strip_prefix(&format!("| {kind} | "))?.split(" | ").next());
    let mut fields = rows.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    !edit.only_adds && fields.any(|field| format!("{field}.").starts_with(&format!("{}.", edit.field)))
}

/// The role of a subnet with no name stands in for its name.
fn roles_of_nameless(spec: &Value) -> Vec<&Value> {
    let subnets = spec["networkSpec"]["subnets"].as_array().into_iter().flatten();
    subnets.filter(|subnet| subnet["name"].as_str().is_none_or(str::is_empty)).map(|subnet| &subnet["role"]).collect()
}

fn first_specs(rng: &mut Rng) -> [Value; 3] {
    let mut cluster = json!({ "location": "westus2", "identityRef": { "kind": "AzureClusterIdentity", "name": "id" } });
    let mut machine = json!({ "vmSize": "Standard_D2s_v3", "osDisk": { "osType": "Linux", "diskSizeGB": 64 } });
    if rng.u8(..4) > 0 {
        let node = |name: &str| json!({ "name": name, "role": "node" });
        let subnets = [json!({ "name": "control", "role": "control-plane" }), node("one"), node(""), node("used")];
        cluster["networkSpec"]["subnets"] = json!(subnets);
        machine["networkInterfaces"] = json!([{ "subnetName": "used" }]);
    }
    if rng.bool() {
        cluster["networkSpec"]["nodeOutboundLB"] = json!({ "frontendIPsCount": rng.u8(1..3) });
    }
    if rng.u8(..3) == 0 {
        cluster["networkSpec"]["apiServerLB"] = json!({ "type": "Internal" });
        cluster["networkSpec"]["controlPlaneOutboundLB"] = json!({ "frontendIPsCount": rng.u8(1..3) });
    }
    if rng.u8(..4) == 0 {
        cluster["bastionSpec"] = json!({ "azureBastion": {} });
    }
    let pool = json!({ "location": "westus2", "template": machine });
    machine["allocatePublicIP"] = rng.bool().into();
    [cluster, machine, pool]
}

/// What the specs may gain, by kind and by the pointer of the place to add it to.
fn additions(kind: &str) -> Vec<(&'static str, Value)> {
    let of_machines = [
        json!({ "vmSize": "Standard_D4s_v3" }),
        json!({ "dataDisks": [{ "nameSuffix": "data", "diskSizeGB": 8 }] }),
        json!({ "diagnostics": { "boot": { "storageAccountType": "Disabled" } } }),
        json!({ "vmExtensions": [{ "name": "Agent", "publisher": "Example", "version": "1.0" }] }),
    ];
    let tags = ("", json!({ "additionalTags": { "team": "a" } }));
    match kind {
        "AzureCluster" => vec![
            tags,
            ("", json!({ "controlPlaneEnabled": false })),
            ("/networkSpec", json!({ "nodeOutboundLB": { "frontendIPsCount": 3 } })),
            ("/networkSpec", json!({ "additionalAPIServerLBPorts": [{ "name": "more", "port": 9345 }] })),
            ("/networkSpec/subnets", json!({ "name": "added", "role": "node" })),
            ("/networkSpec/subnets/1", json!({ "natGateway": { "disabled": true } })),
            ("/networkSpec/subnets/1", json!({ "id": "given" })),
            ("/networkSpec/subnets/1", json!({ "role": "control-plane" })),
            ("/networkSpec/subnets/1", json!({ "cidrBlocks": ["10.1.0.0/16", "fd00::/64"] })),
            ("/networkSpec/vnet/cidrBlocks", json!("fd00::/56")),
        ],
        "AzureMachine" => of_machines.map(|patch| ("", patch)).into_iter().chain([tags]).collect(),
        "AzureMachinePool" => {
            let own = [tags, ("", json!({ "identity": "SystemAssigned" }))];
            of_machines.map(|patch| ("/template", patch)).into_iter().chain(own).collect()
        }
        _ => vec![("", json!({ "failureDomains": ["1"] })), ("/template/spec", json!({ "version": "v1.34.2" }))],
    }
}

#[test]
fn no_address_is_released_and_no_instance_replaced_unless_the_manual_says_so_of_the_field() {
    for_each_seed(0..8, async |seed| {
        let mut rng = Rng::with_seed(seed);
        let [cluster, machine, pool] = first_specs(&mut rng);
        let mut estate = Estate::new(cluster, machine, pool).await;
        for _ in 0..EDITS_IN_A_ROW {
            let at = [0, 0, 0, 0, 0, 1, 2, 2, 3][rng.usize(..9)];
            let (before, held) = (estate.objects[at]["spec"].clone(), estate.holdings());
            let subnets = estate.objects[0]["spec"]["networkSpec"]["subnets"].as_array().cloned().unwrap_or_default();
            let egress: Vec<_> = subnets.iter().map(|subnet| estate.egress_of(subnet["name"].as_str()?)).collect();
            let mut edit = mutate(&mut estate.objects[at]["spec"], &additions(KINDS[at]), &mut rng);
            if edit.field.rsplit('.').next() == Some("role")
                && roles_of_nameless(&before) != roles_of_nameless(&estate.objects[at]["spec"])
            {
                "networkSpec.subnets.name".clone_into(&mut edit.field);
            }
            let is_accepted = estate.settle().await;

            let (now, spec) = (estate.holdings(), &estate.objects[at]["spec"]);
            let lost: Vec<_> = held.difference(&now).chain(&estate.given_up).collect();
            if !lost.is_empty() && !asks_to_give_up(KINDS[at], &edit) {
                return Err(format!(
                    "{edit:?} of the {} has lost {lost:?}\nbefore: {before}\nafter: {spec}",
                    KINDS[at]
                ));
            }
            let declared = estate.objects[0]["spec"]["networkSpec"]["subnets"].as_array().into_iter().flatten();
            let untouched = subnets.iter().zip(egress).filter(|(subnet, _)| declared.clone().any(|own| own == *subnet));
            for (subnet, egress) in untouched.filter(|(_, egress)| egress.is_some()) {
                if estate.egress_of(subnet["name"].as_str().unwrap()) != egress {
                    return Err(format!(
                        "{edit:?} has changed the egress of {subnet}\nbefore: {before}\nafter: {spec}"
                    ));
                }
            }
            if !estate.given_up.is_empty() {
                break;
            }
            if !is_accepted {
                estate.objects[at]["spec"] = before;
                estate.settle().await;
            }
        }
        Ok(())
    });
}
