//! New clusters.

use serde_json::json;
use zaffre_capi::Contract;
use zaffre_emulator::Settings;

use super::{Cluster, get, in_shared_vnet, make_vnet, names, rig, writes};
use crate::rig::{Rig, on_paused_clock};

#[test]
fn whatever_needs_only_the_group_is_created_before_any_of_it_has_finished() {
    on_paused_clock(async {
        let operation_duration = std::time::Duration::from_secs(10);
        let rig = Rig::new(Settings { operation_duration, ..Settings::default() }, 0);
        Cluster::new("ab", &json!({})).provision(&rig).await;
        let cloud = rig.azure.cloud();
        let puts: Vec<_> = cloud.requests().iter().filter(|request| request.is_write()).collect();
        let mut waves = vec![Vec::new(); 5];
        for put in &puts {
            let wave = usize::try_from(put.time.duration_since(puts[0].time).as_secs() / 10).unwrap();
            waves[wave].push(put.path.rsplit('/').next().unwrap());
        }
        for wave in &mut waves {
            wave.sort_unstable();
        }
        let first = "ab ab-controlplane-nsg ab-node-nsg ab-node-routetable ab-vnet pip-ab-apiserver pip-ab-node-natgw";
        let expected = [first, "ab-controlplane-subnet ab-node-natgw ab-public-lb", "ab-node-subnet", "", ""];
        assert_eq!(waves.iter().map(|wave| wave.join(" ")).collect::<Vec<_>>(), expected);
    });
}

#[test]
fn a_borrowed_vnet_is_never_written_and_its_missing_subnet_is_named() {
    on_paused_clock(async {
        let rig = rig();
        make_vnet(&rig, "shared", "172.20");
        let before = rig.azure.cloud().ids();
        let mut cluster = Cluster::new("ab", &in_shared_vnet("net"));
        cluster.object["spec"]["networkSpec"]["subnets"][1]["name"] = json!("typo");
        let problem = cluster.run(&rig, false).await.problem.unwrap();
        assert!(problem.message.contains("/subnets/typo does not exist"), "{problem}");

        cluster.edit(&in_shared_vnet("net"));
        cluster.provision(&rig).await;
        assert_eq!(cluster.object["spec"]["networkSpec"]["vnet"]["cidrBlocks"], json!(["172.20.0.0/16"]));
        cluster.delete(&rig).await;
        assert!(rig.azure.take_writes().iter().all(|write| write.id.resource_group() == Some("ab")));
        assert_eq!(rig.azure.cloud().ids(), before);
    });
}

#[test]
fn clusters_with_the_same_names_in_different_groups_get_their_own_resources() {
    on_paused_clock(async {
        let rig = rig();
        let subnets = json!([{ "name": "nodes", "role": "node", "natGateway": { "name": "way-out" } }]);
        for name in ["one", "two"] {
            let spec = json!({ "networkSpec": { "vnet": { "name": "net" }, "subnets": subnets } });
            Cluster::new(name, &spec).provision(&rig).await;
            let gateway = &get(&rig, name, "virtualNetworks/net/subnets/nodes")["properties"]["natGateway"];
            assert_eq!(gateway["id"], get(&rig, name, "natGateways/way-out")["id"]);
        }
    });
}

#[test]
fn a_rule_for_port_22_keeps_ssh_closed() {
    on_paused_clock(async {
        let rig = rig();
        let rule = json!({ "name": "office", "priority": 300, "protocol": "Tcp", "destinationPorts": "22" });
        let subnet =
            json!({ "name": "control", "role": "control-plane", "securityGroup": { "securityRules": [rule] } });
        Cluster::new("ab", &json!({ "networkSpec": { "subnets": [subnet] } })).provision(&rig).await;
        let group = get(&rig, "ab", "networkSecurityGroups/ab-controlplane-nsg");
        assert_eq!(names(&group["properties"]["securityRules"]), ["office", "allow_apiserver"]);
    });
}

#[test]
fn failure_domains_have_the_contracts_shape_and_an_edge_zone_has_none() {
    on_paused_clock(async {
        let rig = rig();
        let mut cluster = Cluster::new("ab", &json!({ "failureDomains": { "2": { "controlPlane": false } } }));
        let listed = cluster.provision(&rig).await.status["failureDomains"].clone();
        assert_eq!((names(&listed), &listed[1]), (vec!["1", "2", "3"], &json!({ "name": "2", "controlPlane": false })));
        cluster.contract = Contract::V1Beta1;
        assert_eq!(cluster.provision(&rig).await.status["failureDomains"]["3"], json!({ "controlPlane": true }));

        let edge = json!({ "name": "losangeles", "type": "EdgeZone" });
        let mut cluster = Cluster::new("edge", &json!({ "extendedLocation": edge }));
        cluster.gates.edge_zone = true;
        assert!(cluster.provision(&rig).await.status["failureDomains"].is_null());
        for path in
            ["virtualNetworks/edge-vnet", "loadBalancers/edge-public-lb", "publicIPAddresses/pip-edge-apiserver"]
        {
            let live = get(&rig, "edge", path);
            assert_eq!((&live["extendedLocation"], &live["zones"]), (&edge, &json!(null)), "{path}");
        }
    });
}

#[test]
fn the_gate_adds_an_internal_balancer_to_a_public_cluster() {
    on_paused_clock(async {
        let (rig, mut cluster) = (rig(), Cluster::new("ab", &json!({})));
        cluster.gates.api_server_ilb = true;
        cluster.provision(&rig).await;
        let [public, internal] =
            ["", "-internal"].map(|end| get(&rig, "ab", &format!("loadBalancers/ab-public-lb{end}")));
        assert_eq!(names(&public["properties"]["frontendIPConfigurations"]), ["ab-public-lb-frontEnd"]);
        let frontends = &internal["properties"]["frontendIPConfigurations"];
        assert_eq!(names(frontends), ["ab-public-lb-frontEnd-internal-ip"]);
        assert_eq!(frontends[0]["properties"]["privateIPAddress"], "10.0.0.100");
        assert_eq!(names(&internal["properties"]["backendAddressPools"]), ["ab-public-lb-backendPool-internal"]);
    });
}

#[test]
fn without_a_control_plane_the_cluster_waits_for_its_endpoint() {
    on_paused_clock(async {
        let (rig, mut cluster) = (rig(), Cluster::new("ab", &json!({ "controlPlaneEnabled": false })));
        assert_eq!(cluster.run(&rig, false).await.problem.unwrap().reason.as_str(), "ExternallyManagedControlPlane");
        assert!(writes(&rig).iter().all(|write| !write.ends_with("-lb") && !write.contains("controlplane")));
        cluster.edit(&json!({ "controlPlaneEndpoint": { "host": "elsewhere.example.com", "port": 443 } }));
        cluster.provision(&rig).await;
        assert_eq!(writes(&rig), [""; 0]);
    });
}

#[test]
fn the_zone_mode_none_makes_no_dns_request() {
    on_paused_clock(async {
        let spec = json!({ "networkSpec": { "apiServerLB": { "type": "Internal" }, "privateDNSZone": "None" } });
        let (rig, mut cluster) = (rig(), Cluster::new("ab", &spec));
        cluster.provision(&rig).await;
        assert_eq!(
            cluster.object["spec"]["controlPlaneEndpoint"],
            json!({ "host": "apiserver.ab.capz.io", "port": 6443 })
        );
        cluster.delete(&rig).await;
        assert!(rig.azure.cloud().requests().iter().all(|request| !request.path.contains("privateDnsZones")));
    });
}
