//! Peerings to a hub, and private link services.

use serde_json::{Value, json};
use zaffre_capi::{Gates, check_cluster};
use zaffre_emulator::SUBSCRIPTION_ID;

use super::{Cluster, get, id, make_vnet, names, rig, writes};
use crate::rig::{Notebook, group, on_paused_clock};

const OTHER: &str = "00000000-0000-0000-0000-00000000000f";

/// A cluster with a VNet that is called `spoke`, and is peered with the hub.
fn spoke(name: &str, number: u8, subscription: &str) -> Cluster {
    let peering = json!({ "remoteVnetName": "hub", "resourceGroup": "net", "subscriptionID": subscription });
    let vnet = json!({ "name": "spoke", "cidrBlocks": [format!("10.{number}.0.0/16")], "peerings": [peering] });
    let subnet = json!({ "name": "all", "role": "cluster", "cidrBlocks": [format!("10.{number}.0.0/24")] });
    Cluster::new(name, &json!({ "networkSpec": { "vnet": vnet, "subnets": [subnet] } }))
}

#[test]
fn a_hub_in_another_subscription_is_peered_and_left_as_it_was() {
    on_paused_clock(async {
        let (rig, hub) = (rig(), id("net", "virtualNetworks/hub").replace(SUBSCRIPTION_ID, OTHER));
        let properties = json!({ "addressSpace": { "addressPrefixes": ["172.20.0.0/16"] } });
        rig.azure
            .cloud()
            .put(&group("net").as_str().replace(SUBSCRIPTION_ID, OTHER), json!({ "location": "westus2" }))
            .unwrap();
        rig.azure.cloud().put(&hub, json!({ "location": "westus2", "properties": properties })).unwrap();
        let (before, mut cluster) = (rig.azure.cloud().ids(), spoke("ab", 1, OTHER));
        cluster.provision(&rig).await;
        let reverse = rig.azure.cloud().get(&format!("{hub}/virtualNetworkPeerings/hub-To-spoke")).unwrap();
        assert_eq!(reverse["properties"]["peeringState"], "Connected");
        cluster.delete(&rig).await;
        assert_eq!(rig.azure.cloud().ids(), before);
    });
}

#[test]
fn a_peering_is_the_clusters_only_if_it_leads_to_its_network() {
    on_paused_clock(async {
        let rig = rig();
        make_vnet(&rig, "hub", "172.20");
        let before = rig.azure.cloud().ids();
        let [mut first, mut second] = [spoke("first", 1, ""), spoke("second", 2, "")];
        first.provision(&rig).await;
        let of_first = get(&rig, "net", "virtualNetworks/hub")["properties"]["virtualNetworkPeerings"].clone();
        second.provision(&rig).await;
        let both = get(&rig, "net", "virtualNetworks/hub")["properties"]["virtualNetworkPeerings"].clone();
        assert_eq!((names(&both).len(), &both[0]), (2, &of_first[0]));
        writes(&rig);
        second.provision(&rig).await;
        assert_eq!(writes(&rig), [""; 0]);

        second.ledger = Notebook::default();
        second.delete(&rig).await;
        assert_eq!(get(&rig, "net", "virtualNetworks/hub")["properties"]["virtualNetworkPeerings"], of_first);
        first.delete(&rig).await;
        assert_eq!(rig.azure.cloud().ids(), before);
    });
}

fn with_link(link: &Value) -> Value {
    json!({ "networkSpec": { "apiServerLB": { "type": "Internal", "privateLinks": [link] } } })
}

fn link(addresses: &str) -> Value {
    json!({
        "name": "api",
        "lbFrontendIPConfigNames": ["ab-internal-lb-frontEnd"],
        addresses: [{ "allocationMethod": "Static", "subnet": "ab-node-subnet", "privateIPAddress": "10.1.0.9" }],
        "allowedSubscriptions": [OTHER],
        "autoApprovedSubscriptions": [OTHER],
    })
}

#[test]
fn a_private_link_service_comes_and_goes_with_its_entry_in_either_spelling() {
    on_paused_clock(async {
        let rig = rig();
        rig.azure.cloud().put(group("ab").as_str(), json!({ "location": "westus2" })).unwrap();
        let mut cluster = Cluster::new("ab", &with_link(&link("natIPConfigurations")));
        assert!(cluster.provision(&rig).await.conditions.iter().any(|it| it.kind == "PrivateLinksReady"));
        let service = get(&rig, "ab", "privateLinkServices/api")["properties"].take();
        assert_eq!(names(&service["ipConfigurations"]), ["ab-node-subnet-natipconfig-1"]);
        assert_eq!(service["autoApproval"]["subscriptions"], json!([OTHER]));
        let subnet = get(&rig, "ab", "virtualNetworks/ab-vnet/subnets/ab-node-subnet");
        assert_eq!(subnet["properties"]["privateLinkServiceNetworkPolicies"], "Disabled");

        writes(&rig);
        cluster.edit(&with_link(&link("natIpConfigurations")));
        cluster.provision(&rig).await;
        cluster.edit(&json!({ "networkSpec": { "apiServerLB": { "privateLinks": null } } }));
        cluster.provision(&rig).await;
        assert_eq!(writes(&rig), ["DELETE api"]);
        cluster.edit(&with_link(&link("natIPConfigurations")));
        cluster.provision(&rig).await;
        cluster.delete(&rig).await;
        assert_eq!(rig.azure.cloud().ids(), [group("ab").to_string()]);
    });
}

#[test]
fn a_mistake_in_a_private_link_is_named() {
    let cases = [
        (json!({ "lbFrontendIPConfigNames": ["other"] }), "lbFrontendIPConfigNames"),
        (json!({ "allowedSubscriptions": null }), "autoApprovedSubscriptions"),
        (json!({ "natIPConfigurations": [] }), "natIPConfigurations"),
        (json!({ "natIPConfigurations": [{ "allocationMethod": "Dynamic", "subnet": "none" }] }), "subnet"),
        (
            json!({ "natIPConfigurations": [{ "allocationMethod": "Static", "subnet": "ab-node-subnet" }] }),
            "privateIPAddress",
        ),
    ];
    for (patch, field) in cases {
        let mut link = link("natIPConfigurations");
        super::merge(&mut link, &patch);
        let mistakes = check_cluster(&Cluster::new("ab", &with_link(&link)).object, Gates::default());
        assert!(matches!(&mistakes[..], [only] if only.path.as_str().ends_with(field)), "{mistakes:?}");
    }
}

#[test]
fn a_peering_follows_the_spec_from_one_hub_to_another_of_its_name() {
    on_paused_clock(async {
        let (rig, twin) = (rig(), id("west", "virtualNetworks/hub"));
        make_vnet(&rig, "hub", "172.20");
        let properties = json!({ "addressSpace": { "addressPrefixes": ["172.21.0.0/16"] } });
        rig.azure.cloud().put(group("west").as_str(), json!({ "location": "westus2" })).unwrap();
        rig.azure.cloud().put(&twin, json!({ "location": "westus2", "properties": properties })).unwrap();
        let mut cluster = spoke("ab", 1, "");
        for groups in [&["net"][..], &["west"], &["net", "west"]] {
            let peerings = groups.iter().map(|group| json!({ "remoteVnetName": "hub", "resourceGroup": group }));
            cluster.object["spec"]["networkSpec"]["vnet"]["peerings"] = peerings.collect();
            cluster.provision(&rig).await;
            let shown = get(&rig, "ab", "virtualNetworks/spoke")["properties"]["virtualNetworkPeerings"].take();
            let remote =
                |peering: &Value| peering["properties"]["remoteVirtualNetwork"]["id"].as_str().unwrap().to_owned();
            let mut remotes: Vec<_> = shown.as_array().unwrap().iter().map(remote).collect();
            remotes.sort();
            assert_eq!(remotes, groups.iter().map(|group| id(group, "virtualNetworks/hub")).collect::<Vec<_>>());
        }
    });
}

#[test]
fn a_disabled_gateway_is_detached_although_nothing_is_remembered_of_it() {
    on_paused_clock(async {
        let (rig, mut cluster) = (rig(), spoke("ab", 1, ""));
        cluster.object["spec"]["networkSpec"]["vnet"]["peerings"] = json!([]);
        cluster.provision(&rig).await;
        let gateway = || get(&rig, "ab", "virtualNetworks/spoke/subnets/all")["properties"]["natGateway"].take();
        assert!(gateway().is_object());
        cluster.ledger = Notebook::default();
        cluster.object["spec"]["networkSpec"]["subnets"][0]["natGateway"] = json!({ "disabled": true });
        cluster.provision(&rig).await;
        assert_eq!(gateway(), Value::Null);
    });
}
