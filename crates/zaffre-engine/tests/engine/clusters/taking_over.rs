//! Clusters that older releases of CAPZ have built, or that people have changed since.

use serde_json::{Value, json};

use super::{Cluster, get, id, names, rig, writes};
use crate::rig::{Notebook, Rig, on_paused_clock};

const BALANCER: &str = "loadBalancers/ab-public-lb";
const GROUP: &str = "networkSecurityGroups/ab-controlplane-nsg";
const CONTROL: &str = "virtualNetworks/ab-vnet/subnets/ab-controlplane-subnet";
const NODES: &str = "virtualNetworks/ab-vnet/subnets/ab-node-subnet";

/// A resource of the group `ab`, and the value to give the place at a JSON Pointer in its properties.
type Change = (&'static str, &'static str, Value);

fn change(rig: &Rig, (path, pointer, value): &Change) {
    let set = |body: &mut Value| {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        crate::clusters::merge(body["properties"].pointer_mut(parent).unwrap(), &json!({ key: value }));
    };
    rig.azure.cloud().edit(&id("ab", path), set).unwrap();
}

fn shows(rig: &Rig, (path, pointer, value): &Change) -> bool {
    get(rig, "ab", path)["properties"].pointer(pointer).unwrap_or(&Value::Null) == value
}

/// Takes from Azure and from the object all that CAPZ would not have left.
fn as_if_by_capz(rig: &Rig, cluster: &mut Cluster) {
    let ids = rig.azure.cloud().ids();
    for id in ids.iter().filter(|id| rig.azure.cloud().get(id).unwrap()["tags"].is_object()) {
        rig.azure
            .cloud()
            .edit(id, |body| drop(body["tags"].as_object_mut().unwrap().remove("zaffre-cluster")))
            .unwrap();
    }
    (cluster.ledger, cluster.object["metadata"]["annotations"]) = (Notebook::default(), json!({}));
    writes(rig);
}

fn inherited(cluster: &Cluster) -> String {
    json!(cluster.ledger.memories().values().filter_map(|it| Some(&it.intent.as_ref()?.inherited)).collect::<Vec<_>>())
        .to_string()
}

/// The facts of each release are from CAPZ's defaults and service specs at its tag.
#[test]
fn what_each_release_of_capz_stored_and_built_stays_through_a_move_and_later_writes() {
    let rule = json!({ "name": "vpn", "priority": 300, "protocol": "Tcp", "destinationPorts": "443", "source": "10.9.0.0/16" });
    for minor in 19..=28 {
        on_paused_clock(async {
            let (rig, mut cluster) = (rig(), Cluster::new("ab", &json!({})));
            cluster.provision(&rig).await;
            // CAPZ writes no edit of a rule that exists, nor of a load balancer's port.
            let mut changes = vec![(BALANCER, "/outboundRules/0/properties/idleTimeoutInMinutes", json!(30))];
            let control = &mut cluster.object["spec"]["networkSpec"]["subnets"][0];
            control["natGateway"] = json!({ "name": "", "ip": { "name": "" } });
            if minor < 25 {
                control["routeTable"] = json!({ "name": "" });
                changes.push((CONTROL, "/routeTable", Value::Null));
            }
            if minor < 20 {
                // The default rules were added only to a group with none of its own.
                control["securityGroup"]["securityRules"] = json!([rule]);
                for name in ["allow_ssh", "allow_apiserver"] {
                    rig.azure.cloud().delete(&id("ab", &format!("{GROUP}/securityRules/{name}"))).unwrap();
                }
                let shown = json!({ "priority": 300, "protocol": "Tcp", "access": "Allow", "direction": "Inbound", "destinationPortRange": "443", "sourceAddressPrefix": "10.9.9.0/24" });
                rig.azure
                    .cloud()
                    .put(&id("ab", &format!("{GROUP}/securityRules/vpn")), json!({ "properties": shown }))
                    .unwrap();
                changes.push((BALANCER, "/probes/0/properties/probeThreshold", Value::Null));
                changes.push((BALANCER, "/probes/0/properties/numberOfProbes", json!(4)));
            }
            if minor < 27 {
                cluster.object["spec"]["controlPlaneEndpoint"]["port"] = 443.into();
                changes.push((BALANCER, "/loadBalancingRules/0/properties/frontendPort", json!(6443)));
            }
            for one in &changes {
                change(&rig, one);
            }
            as_if_by_capz(&rig, &mut cluster);
            let rules = get(&rig, "ab", GROUP)["properties"]["securityRules"].clone();

            cluster.provision(&rig).await;
            assert_eq!(writes(&rig), [""; 0], "1.{minor}");
            assert!(inherited(&cluster).contains("idleTimeoutInMinutes"), "1.{minor}");
            assert_eq!(inherited(&cluster).contains("[vpn].properties.sourceAddressPrefix"), minor < 20);
            cluster.ledger.lose_status();
            cluster.edit(&json!({ "additionalTags": { "team": "a" } }));
            cluster.provision(&rig).await;
            assert!(changes.iter().all(|one| shows(&rig, one)), "1.{minor}");
            let group = get(&rig, "ab", GROUP);
            let source = |rules: &Value| rules[0]["properties"]["sourceAddressPrefix"].clone();
            let now = &group["properties"]["securityRules"];
            assert_eq!((names(now), source(now), &group["tags"]["team"]), (names(&rules), source(&rules), &json!("a")));
        });
    }
}

#[test]
fn an_edit_of_what_was_inherited_is_written() {
    on_paused_clock(async {
        let subnets = |source: &str| {
            let rule = json!({ "name": "web", "priority": 300, "protocol": "Tcp", "destinationPorts": "80", "source": source });
            json!({ "networkSpec": { "subnets": [{ "name": "nodes", "role": "node", "securityGroup": { "securityRules": [rule] } }] } })
        };
        let (rig, mut cluster) = (rig(), Cluster::new("ab", &subnets("10.1.0.0/16")));
        cluster.provision(&rig).await;
        as_if_by_capz(&rig, &mut cluster);
        for (source, expected) in [("*", "10.1.0.0/16"), ("10.2.0.0/16", "10.2.0.0/16"), ("*", "*")] {
            cluster.edit(&subnets(source));
            cluster.provision(&rig).await;
            let rule = get(&rig, "ab", "networkSecurityGroups/ab-node-nsg/securityRules/web");
            assert_eq!(rule["properties"]["sourceAddressPrefix"], expected);
        }
    });
}

#[test]
fn a_default_is_not_enforced_on_what_zaffre_has_made_either() {
    on_paused_clock(async {
        let (rig, mut cluster) = (rig(), Cluster::new("ab", &json!({})));
        cluster.provision(&rig).await;
        let changes = [
            (GROUP, "/securityRules/0/properties/sourceAddressPrefix", json!("10.9.0.0/16")),
            (BALANCER, "/probes/0/properties/intervalInSeconds", json!(5)),
            (BALANCER, "/outboundRules/0/properties/allocatedOutboundPorts", json!(1024)),
            (NODES, "/natGateway", Value::Null),
        ];
        for one in &changes {
            change(&rig, one);
        }
        writes(&rig);
        cluster.provision(&rig).await;
        assert_eq!(writes(&rig), [""; 0]);
        cluster.edit(&json!({ "additionalTags": { "team": "a" } }));
        cluster.object["spec"]["networkSpec"]["subnets"][1]["serviceEndpoints"] =
            json!([{ "service": "Microsoft.Storage", "locations": ["*"] }]);
        cluster.provision(&rig).await;
        assert!(writes(&rig).contains(&"PUT ab-node-subnet".to_owned()) && changes.iter().all(|one| shows(&rig, one)));
    });
}
