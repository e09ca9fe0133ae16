use serde_json::{Value, json};

use super::part::prune;
use super::*;
use crate::{Context, Gates};

fn object(spec: Value) -> Value {
    let mut object = json!({ "metadata": { "name": "nn" } });
    object["spec"] = spec;
    object["spec"]["location"] = json!("westus2");
    object["spec"]["identityRef"] = json!({ "kind": "AzureClusterIdentity" });
    object
}

fn context(azure_cluster: &Value) -> Context<'_> {
    Context::new(&Value::Null, azure_cluster, "s")
}

fn network(network: &Value) -> Value {
    object(json!({ "networkSpec": network }))
}

/// The defaults name resources that exist. A change of this snapshot would replace those of every cluster.
#[test]
fn the_defaults_never_change() {
    let specs = [
        json!({}),
        json!({ "controlPlaneEnabled": false, "networkSpec": { "subnets": [{ "role": "cluster" }] } }),
        json!({
            "bastionSpec": { "azureBastion": {} },
            "networkSpec": {
                "vnet": { "peerings": [{ "remoteVnetName": "hub" }] },
                "apiServerLB": { "type": "Internal" },
                "controlPlaneOutboundLB": { "frontendIPsCount": 2 },
                "nodeOutboundLB": {},
                "subnets": [{ "role": "node", "cidrBlocks": ["fd00::/64"] }, { "role": "node" }, { "role": "node", "id": "x" }],
            },
        }),
    ];
    let mut defaulted: Value =
        specs.iter().map(|spec| json!(Layout::new(context(&object(spec.clone()))).unwrap().spec)).collect();
    prune(&mut defaulted);
    let frozen: Value = serde_json::from_str(include_str!("frozen_defaults.json")).unwrap();
    assert_eq!(defaulted, frozen);
}

#[test]
fn stored_defaults_leave_given_values_and_lists_alone_and_are_stored_once() {
    let frontends = json!([{ "name": "front", "publicIP": { "name": "address" } }]);
    let given =
        network(&json!({ "vnet": { "name": "net" }, "apiServerLB": { "name": "api", "frontendIPs": frontends } }));
    let balancer = json!({ "type": "Public", "sku": "Standard", "idleTimeoutInMinutes": 4, "backendPool": { "name": "api-backendPool" } });
    assert!(cluster_defaults(context(&given)).unwrap().is_empty(), "it may still be corrected");
    let once_in_azure = |mut object: Value| {
        object["status"]["ready"] = true.into();
        cluster_defaults(context(&object)).unwrap()
    };
    let patch = once_in_azure(given);
    assert_eq!(patch["networkSpec"], json!({ "vnet": { "resourceGroup": "nn" }, "apiServerLB": balancer }));

    let stored = object(once_in_azure(object(json!({}))).into());
    assert!(once_in_azure(stored).is_empty());
}

#[test]
fn namesakes_in_two_subscriptions_have_different_dns_labels() {
    let object = object(json!({}));
    let [one, two] = ["one", "two"].map(|subscription| {
        let layout = Layout::new(Context { subscription, ..context(&object) }).unwrap();
        layout.api_balancer().unwrap().public_ip().unwrap().dns_name.clone()
    });
    assert_ne!(one, two);
}

#[test]
fn each_mistake_is_named_by_its_path() {
    let node = |key: &str, value: Value| network(&json!({ "subnets": [{ "name": "a", "role": "node", key: value }] }));
    let rules = |rule: Value| node("securityGroup", json!({ "securityRules": [rule] }));
    let api = |balancer: Value| network(&json!({ "apiServerLB": balancer }));
    let peer = json!({ "remoteVnetName": "hub" });
    let cases = [
        (json!({ "metadata": { "name": "ab" }, "spec": {} }), "spec.identityRef"),
        (json!({ "metadata": { "name": "a.b" }, "spec": object(json!({}))["spec"] }), "metadata.name"),
        (object(json!({ "azureEnvironment": "Moon" })), "spec.azureEnvironment"),
        (object(json!({ "extendedLocation": { "name": "a" } })), "spec.extendedLocation"),
        (object(json!({ "bastionSpec": { "azureBastion": { "enableTunneling": true } } })), "azureBastion.sku"),
        (object(json!({ "cloudProviderConfigOverrides": { "backOffs": { "a": "1x" } } })), "Overrides"),
        (network(&json!({ "vnet": { "cidrBlocks": ["10/8"] } })), "vnet.cidrBlocks"),
        (network(&json!({ "vnet": { "peerings": [peer, peer] } })), "vnet.peerings"),
        (network(&json!({ "privateDNSZoneName": "a.b" })), "privateDNSZoneName"),
        (network(&json!({ "privateDNSZoneResourceGroup": "a" })), "privateDNSZoneResourceGroup"),
        (network(&json!({ "controlPlaneOutboundLB": {} })), "controlPlaneOutboundLB"),
        (network(&json!({ "nodeOutboundLB": { "frontendIPsCount": 17 } })), "frontendIPsCount"),
        (node("cidrBlocks", json!(["192.168.0.0/24"])), "subnets[0].cidrBlocks"),
        (node("serviceEndpoints", json!([{ "service": "Storage", "locations": ["*"] }])), "[0].service"),
        (node("privateEndpoints", json!([{ "name": "a" }])), "privateLinkServiceConnections"),
        (rules(json!({ "priority": 99 })), "securityRules[0].priority"),
        (rules(json!({ "priority": 100, "source": "*", "sources": ["*"] })), "securityRules[0]"),
        (api(json!({ "idleTimeoutInMinutes": 31 })), "idleTimeoutInMinutes"),
        (api(json!({ "sku": "Basic" })), "apiServerLB.sku"),
        (api(json!({ "type": "Internal", "frontendIPs": [{ "privateIP": "10.1.0.1" }] })), "frontendIPs"),
    ];
    for (object, path) in cases {
        let mistakes = check_cluster(&object, Gates::default());
        assert!(matches!(mistakes.as_slice(), [only] if only.path.as_str().ends_with(path)), "{path}: {mistakes:?}");
    }
    let template =
        json!({ "kind": "AzureClusterTemplate", "spec": { "template": { "spec": { "location": "westus2" } } } });
    assert_eq!(check_cluster(&template, Gates::default()), []);
}

#[test]
fn overrides_reach_the_cloud_provider_as_numbers_and_a_vm_with_an_identity_gets_no_secret() {
    let limit = |name, rate| json!({ "name": name, "config": { "cloudProviderRateLimitQPS": rate } });
    let overrides = json!({
        "rateLimits": [limit("defaultRateLimit", "1200m"), limit("diskRateLimit", "2k")],
        "backOffs": { "cloudProviderBackoff": true, "cloudProviderBackoffExponent": "1.5", "cloudProviderBackoffJitter": 0 },
    });
    let object = object(json!({ "cloudProviderConfigOverrides": overrides }));
    let identity = SignedIn { tenant: "t", client: "c", secret: Some("hush") };
    let data =
        cloud_provider_config(context(&object), &identity, &json!({ "identity": "SystemAssigned" }), None).unwrap();
    let config: Value = serde_json::from_str(&data["azure.json"]).unwrap();
    let keys =
        ["cloudProviderRateLimitQPS", "diskRateLimit", "cloudProviderBackoffExponent", "cloudProviderBackoffJitter"];
    assert_eq!(json!(keys.map(|key| &config[key])), json!([1.2, { "cloudProviderRateLimitQPS": 2000 }, 1.5, null]));
    assert!(!data["azure.json"].contains("hush"));
}

#[test]
fn a_public_api_balancer_does_not_become_internal_under_its_name() {
    let of_type = |kind: &str| network(&json!({ "apiServerLB": { "name": "api", "type": kind } }));
    let (public, internal, none) = (of_type("Public"), of_type("Internal"), crate::Memories::new());
    let remember = |part: &part::Part| {
        let intent = json!(zaffre_plan::compare::fingerprint(&part.desired));
        (part.id().clone(), serde_json::from_value(json!({ "intent": intent, "outcome": {} })).unwrap())
    };
    let memories = Inventory::new(context(&public), &none).unwrap().parts.iter().map(remember).collect();
    assert!(ClusterRecipe::new(context(&public), &memories).is_ok());
    let problem = ClusterTeardown::new(context(&internal), &memories).err().unwrap();
    assert!(problem.message.starts_with("spec.networkSpec.apiServerLB.type cannot change"), "{}", problem.message);
}
