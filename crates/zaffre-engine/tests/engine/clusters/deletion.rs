//! What goes with a cluster, and what stays.

use serde_json::{Value, json};

use super::{Cluster, get, id, in_shared_vnet, make_vnet, merge, rig, writes};
use crate::rig::{Notebook, group, on_paused_clock};

#[test]
fn an_own_group_goes_as_a_whole_after_the_peerings_even_with_no_memory_and_no_cluster() {
    on_paused_clock(async {
        let rig = rig();
        make_vnet(&rig, "hub", "172.20");
        let before = rig.azure.cloud().ids();
        let vnet = json!({ "peerings": [{ "remoteVnetName": "hub", "resourceGroup": "net" }] });
        let mut cluster = Cluster::new("infra", &json!({ "networkSpec": { "vnet": vnet } }));
        cluster.owner["metadata"]["name"] = json!("ab");
        cluster.provision(&rig).await;
        writes(&rig);

        (cluster.owner, cluster.ledger) = (Value::Null, Notebook::default());
        cluster.object["metadata"]["labels"] = json!({ "cluster.x-k8s.io/cluster-name": "ab" });
        cluster.delete(&rig).await;
        let mut writes = writes(&rig);
        writes[..2].sort();
        assert_eq!(writes, ["DELETE hub-To-infra-vnet", "DELETE infra-vnet-To-hub", "DELETE infra"]);
        assert_eq!(rig.azure.cloud().ids(), before);
    });
}

#[test]
fn whatever_existed_before_is_neither_written_nor_deleted() {
    on_paused_clock(async {
        let rig = rig();
        let plain = json!({ "location": "westus2" });
        rig.azure.cloud().put(group("ab").as_str(), plain.clone()).unwrap();
        for path in
            ["publicIPAddresses/pip-ab-apiserver", "networkSecurityGroups/ab-node-nsg", "natGateways/ab-node-natgw"]
        {
            rig.azure.cloud().put(&id("ab", path), plain.clone()).unwrap();
        }
        let before = rig.azure.cloud().ids();
        let spec = json!({ "bastionSpec": { "azureBastion": {} }, "networkSpec": { "nodeOutboundLB": {} } });
        let mut cluster = Cluster::new("ab", &spec);
        cluster.provision(&rig).await;
        cluster.delete(&rig).await;
        assert!(rig.azure.take_writes().iter().all(|write| !before.contains(&write.id.to_string())));
        assert_eq!(rig.azure.cloud().ids(), before);
    });
}

#[test]
fn a_private_cluster_with_two_groups_leaves_nothing_though_the_cloud_provider_has_left_a_balancer() {
    on_paused_clock(async {
        let (rig, mut cluster) = (rig(), Cluster::new("ab", &in_shared_vnet("net")));
        cluster.edit(&json!({ "networkSpec": { "apiServerLB": { "type": "Internal" } } }));
        cluster.provision(&rig).await;
        let subnet = json!({ "id": id("net", "virtualNetworks/shared/subnets/nodes") });
        let properties =
            json!({ "frontendIPConfigurations": [{ "name": "service", "properties": { "subnet": subnet } }] });
        let body = json!({ "location": "westus2", "properties": properties });
        rig.azure.cloud().put(&id("ab", "loadBalancers/kubernetes-internal"), body).unwrap();
        cluster.delete(&rig).await;
        assert_eq!(rig.azure.cloud().ids(), [""; 0]);
    });
}

#[test]
fn the_owner_of_a_vnet_waits_for_the_cluster_that_borrows_it() {
    on_paused_clock(async {
        let rig = rig();
        let mut spec = in_shared_vnet("owner");
        let mut owner = Cluster::new("owner", &spec);
        owner.provision(&rig).await;
        writes(&rig);
        merge(&mut spec, &json!({ "networkSpec": { "apiServerLB": { "type": "Internal" } } }));
        let mut guest = Cluster::new("guest", &spec);
        guest.provision(&rig).await;
        assert!(rig.azure.take_writes().iter().all(|write| write.id.resource_group() == Some("guest")));

        let problem = owner.run(&rig, true).await.problem.unwrap();
        assert!(problem.reason.as_str() == "VNetInUse" && problem.message.contains("guest-internal-lb"), "{problem}");
        assert_eq!(writes(&rig), [""; 0]);
        guest.delete(&rig).await;
        owner.delete(&rig).await;
        assert_eq!(rig.azure.cloud().ids(), [""; 0]);
    });
}

#[test]
fn a_group_in_which_another_cluster_lives_is_kept() {
    on_paused_clock(async {
        let rig = rig();
        let [mut first, mut second] =
            ["first", "second"].map(|name| Cluster::new(name, &json!({ "resourceGroup": "both" })));
        first.provision(&rig).await;
        second.provision(&rig).await;
        assert_eq!(first.delete(&rig).await.events[0].reason, "ResourceGroupKept");
        assert!(rig.azure.cloud().ids().iter().all(|id| !id.contains("first")));
        get(&rig, "both", "loadBalancers/second-public-lb");
        writes(&rig);
        second.provision(&rig).await;
        assert_eq!(writes(&rig), [""; 0]);
    });
}

#[test]
fn a_group_that_holds_another_clusters_zone_is_kept() {
    on_paused_clock(async {
        let (rig, mut owner) = (rig(), Cluster::new("owner", &json!({})));
        owner.provision(&rig).await;
        let network = json!({
            "apiServerLB": { "type": "Internal" },
            "privateDNSZoneName": "example.internal",
            "privateDNSZoneResourceGroup": "owner",
        });
        let mut guest = Cluster::new("guest", &json!({ "networkSpec": network }));
        guest.provision(&rig).await;
        assert_eq!(owner.delete(&rig).await.events[0].reason, "ResourceGroupKept");
        writes(&rig);
        guest.provision(&rig).await;
        assert_eq!(writes(&rig), [""; 0]);
        guest.delete(&rig).await;
        assert_eq!(rig.azure.cloud().ids(), [group("owner").to_string()]);
    });
}

#[test]
fn a_peering_of_a_borrowed_vnet_goes_only_if_the_cluster_made_it() {
    on_paused_clock(async {
        let rig = rig();
        make_vnet(&rig, "shared", "10.0");
        make_vnet(&rig, "hub", "172.20");
        let body = json!({ "properties": { "remoteVirtualNetwork": { "id": id("net", "virtualNetworks/hub") } } });
        rig.azure.cloud().put(&id("net", "virtualNetworks/shared/virtualNetworkPeerings/shared-To-hub"), body).unwrap();
        let before = rig.azure.cloud().ids();
        let mut cluster = Cluster::new("ab", &in_shared_vnet("net"));
        cluster.edit(&json!({ "networkSpec": { "vnet": { "peerings": [{ "remoteVnetName": "hub", "resourceGroup": "net" }] } } }));
        cluster.provision(&rig).await;
        get(&rig, "net", "virtualNetworks/hub/virtualNetworkPeerings/hub-To-shared");
        cluster.delete(&rig).await;
        assert_eq!(rig.azure.cloud().ids(), before);
    });
}
