//! The names and ranges that are in force, on which a cluster's egress addresses rest.

use serde_json::{Value, json};

use super::{Cluster, get, rig, writes};
use crate::rig::{Notebook, Rig, on_paused_clock};

fn with_subnets(names: &[&str]) -> Value {
    let subnets: Value = names.iter().map(|name| json!({ "name": name, "role": "node" })).collect();
    json!({ "networkSpec": { "subnets": subnets } })
}

/// The range and the gateway of a subnet.
fn place_of(rig: &Rig, subnet: &str) -> [Value; 2] {
    let properties = &get(rig, "ab", &format!("virtualNetworks/ab-vnet/subnets/{subnet}"))["properties"];
    [properties["addressPrefix"].clone(), properties["natGateway"]["id"].clone()]
}

fn addresses(rig: &Rig) -> Vec<String> {
    let ids = rig.azure.cloud().ids();
    ids.iter().filter_map(|id| Some(id.split_once("/publicIPAddresses/pip-ab-node-")?.1.to_owned())).collect()
}

#[test]
fn a_subnet_keeps_its_range_and_its_gateway_wherever_it_stands_in_the_list() {
    for is_remembered in [true, false] {
        on_paused_clock(async {
            let (rig, mut cluster) = (rig(), Cluster::new("ab", &with_subnets(&["retired", "kept"])));
            cluster.provision(&rig).await;
            let before = place_of(&rig, "kept");
            for names in [&["kept", "retired"][..], &["kept"], &["first", "kept", "last"]] {
                if !is_remembered {
                    cluster.object["metadata"]["annotations"] = json!({});
                }
                cluster.edit(&with_subnets(names));
                cluster.provision(&rig).await;
                assert_eq!(place_of(&rig, "kept"), before, "{names:?}");
                assert!(!writes(&rig).contains(&"DELETE pip-ab-node-natgw-2".to_owned()));
            }
            assert_eq!(addresses(&rig), ["natgw-1", "natgw-2", "natgw-3"]);
        });
    }
}

#[test]
fn the_default_subnet_stays_when_another_is_added_until_the_advice_is_followed() {
    on_paused_clock(async {
        let (rig, mut cluster) = (rig(), Cluster::new("ab", &json!({})));
        cluster.provision(&rig).await;
        cluster.edit(&with_subnets(&["more"]));
        assert_eq!(cluster.provision(&rig).await.events[0].reason, "SubnetKept");
        assert_eq!(addresses(&rig), ["natgw", "natgw-2"]);
        for names in [&["more", "ab-node-subnet"][..], &["more"]] {
            cluster.edit(&with_subnets(names));
            assert_eq!(cluster.provision(&rig).await.events, []);
        }
        assert_eq!(addresses(&rig), ["natgw-2"]);
    });
}

#[test]
fn a_count_keeps_the_addresses_in_use_with_or_without_memory() {
    for (first, expected) in
        [(1, ["outbound", "outbound-2", "outbound-3"]), (2, ["outbound-1", "outbound-2", "outbound-3"])]
    {
        on_paused_clock(async {
            let count = |count: u8| json!({ "networkSpec": { "nodeOutboundLB": { "frontendIPsCount": count } } });
            let (rig, mut cluster) = (rig(), Cluster::new("ab", &count(first)));
            cluster.provision(&rig).await;
            (cluster.ledger, cluster.object["metadata"]["annotations"]) = (Notebook::default(), json!({}));
            cluster.edit(&count(3));
            cluster.provision(&rig).await;
            assert_eq!(addresses(&rig)[1..], expected);
            cluster.edit(&count(1));
            cluster.provision(&rig).await;
            assert_eq!(addresses(&rig)[1..], expected[..1]);
        });
    }
}

#[test]
fn a_subnet_can_do_without_a_gateway_and_get_one_later() {
    on_paused_clock(async {
        let disabled = |is_disabled: bool| json!({ "networkSpec": { "subnets": [{ "name": "nodes", "role": "node", "natGateway": { "disabled": is_disabled } }] } });
        let (rig, mut cluster) = (rig(), Cluster::new("ab", &json!({})));
        for is_disabled in [true, false, true] {
            cluster.edit(&disabled(is_disabled));
            cluster.provision(&rig).await;
            assert_eq!((place_of(&rig, "nodes")[1].is_null(), addresses(&rig).is_empty()), (is_disabled, is_disabled));
        }
    });
}
