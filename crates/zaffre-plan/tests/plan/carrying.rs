//! What an update keeps of the fields that the spec does not set, and what it must not send back.

use serde_json::{Value, json};
use zaffre_plan::compare::{Update, compose, differences, parse_paths, removals};

use crate::comparing::{CLUSTER, NETWORK, desired, properties};
use crate::composing::{after_edit, update};
use crate::remembering::unseen;

const VAULT: (&str, &str) = ("Microsoft.KeyVault/vaults/x", "2023-07-01");
const SUBNET: (&str, &str) = ("Microsoft.Network/virtualNetworks/n/subnets/x", "2024-03-01");
const POSTGRES: (&str, &str) = ("Microsoft.DBforPostgreSQL/flexibleServers/x", "2024-08-01");
const HUBS: (&str, &str) = ("Microsoft.EventHub/namespaces/x", "2024-01-01");
const APP: (&str, &str) = ("Microsoft.App/containerApps/x", "2024-03-01");
const PLAN: (&str, &str) = ("Microsoft.Web/serverfarms/x", "2022-03-01");

/// The body that follows an edit of `properties` from `old` to `new`.
fn merged(resource: (&str, &str), old: &Value, new: &Value, live: &Value) -> Value {
    let [old, new] = [old, new].map(|fields| desired(resource, properties(fields.clone())));
    after_edit(&old, &new, &properties(live.clone()))["properties"].take()
}

#[test]
fn a_field_is_carried_unless_the_spec_takes_it_back_or_empties_it() {
    let (none, dns) = (json!({}), json!({"dhcpOptions": {"dnsServers": ["10.0.0.4"]}}));
    let live = json!({"dhcpOptions": {"dnsServers": ["10.0.0.4"]}, "resourceGuid": "g", "flowTimeoutInMinutes": null});
    assert_eq!(merged(NETWORK, &none, &none, &live), dns);
    assert_eq!(merged(NETWORK, &dns, &none, &live), none);
    for empty in [json!({"dhcpOptions": {}}), json!({"dhcpOptions": {"dnsServers": []}})] {
        assert_eq!(merged(NETWORK, &none, &empty, &live), empty);
    }
    let [before, emptied] = [none, json!({"dhcpOptions": {}})].map(|fields| desired(NETWORK, properties(fields)));
    let fingerprints = [&before, &emptied].map(zaffre_plan::compare::fingerprint);
    let changes = zaffre_plan::compare::unseen_changes(&fingerprints[0], &fingerprints[1], &emptied, &properties(live));
    assert_eq!(Vec::from_iter(changes), ["properties.dhcpOptions"]);
}

#[test]
fn what_others_have_put_into_a_block_outlasts_the_specs_part_of_it() {
    let (ours, rules) = (json!({"networkAcls": {"bypass": "None"}}), json!([{"value": "203.0.113.0/24"}]));
    let live = json!({"networkAcls": {"bypass": "None", "defaultAction": "Deny", "ipRules": rules}});
    assert_eq!(
        merged(VAULT, &ours, &json!({}), &live),
        json!({"networkAcls": {"defaultAction": "Deny", "ipRules": rules}})
    );
}

#[test]
fn one_principals_permissions_are_not_carried_over_to_another() {
    let policy =
        |who: &str, permissions: Value| json!({"accessPolicies": [{"objectId": who, "permissions": permissions}]});
    let (old, live) =
        (policy("a", json!({"keys": ["get"]})), policy("a", json!({"keys": ["get"], "secrets": ["all"]})));
    let other = policy("b", json!({"keys": ["get"]}));
    assert_eq!(merged(VAULT, &old, &other, &live), other);
    let wider = policy("a", json!({"keys": ["list"]}));
    assert_eq!(merged(VAULT, &old, &wider, &live), policy("a", json!({"keys": ["list"], "secrets": ["all"]})));
}

#[test]
fn a_field_that_follows_from_a_changed_one_or_excludes_one_of_the_spec_is_not_carried() {
    let live = json!({"sku": {"name": "S1", "tier": "Standard", "capacity": 3}});
    let [old, new] = ["S1", "P1v3"].map(|name| desired(PLAN, json!({"sku": {"name": name}})));
    assert_eq!(after_edit(&old, &old, &live), live);
    assert_eq!(after_edit(&old, &new, &live), json!({"sku": {"name": "P1v3", "capacity": 3}}));

    let several = json!({"addressPrefixes": ["10.0.0.0/24"]});
    assert_eq!(merged(SUBNET, &json!({}), &several, &json!({"addressPrefix": "10.0.0.0/24"})), several);
}

#[test]
fn a_secret_that_azure_hides_is_left_out_and_named() {
    let linked = json!({"name": "linked", "keyVaultUrl": "https://vault.example/secrets/a", "identity": "system"});
    let live = properties(json!({"configuration": {"secrets": [{"name": "token"}, linked]}}));
    let app = desired(APP, json!({"tags": {"a": "b"}}));
    let sent = update(&app, &live);
    assert_eq!(sent["properties"]["configuration"]["secrets"], json!([linked]));
    assert_eq!(removals(&app, &sent, &live), ["properties.configuration.secrets[token]"]);
}

#[test]
fn an_omitted_field_is_left_out_and_its_neighbours_stay() {
    let live = properties(json!({"networkAcls": {"defaultAction": "Deny", "ipRules": [{"value": "203.0.113.1"}]}}));
    let omitted = parse_paths("properties.networkAcls.ipRules,\n properties.other[*].x").unwrap();
    let sent = compose(&desired(VAULT, json!({})), Some(&live), Update { omitted: &omitted, ..Update::default() });
    assert_eq!(sent, properties(json!({"networkAcls": {"defaultAction": "Deny"}})));
    for mistake in ["spec.networkAcls", "a b", "a..b"] {
        assert!(parse_paths(mistake).is_err(), "{mistake}");
    }
}

#[test]
fn what_counts_only_at_creation_is_neither_compared_nor_sent_again() {
    let replica = json!({"createMode": "Replica", "sourceServerResourceId": "/subscriptions/s/resourceGroups/g"});
    let (server, plain) = (desired(POSTGRES, properties(replica.clone())), desired(POSTGRES, properties(json!({}))));
    assert_eq!(compose(&server, None, Update::default()), server.body);
    assert_eq!(differences(&server, &plain.body), []);
    assert_eq!(merged(POSTGRES, &replica, &replica, &replica), json!({}));
    assert!(unseen(&server, &plain).is_empty() && unseen(&plain, &server).is_empty());
}

#[test]
fn what_the_spec_lets_grow_is_no_difference_until_the_spec_changes_it() {
    let hubs = |capacity: u8, inflates: bool| json!({"sku": {"capacity": capacity}, "properties": {"isAutoInflateEnabled": inflates}});
    let (live, spec) = (hubs(12, true), |capacity| desired(HUBS, hubs(capacity, true)));
    assert_eq!(differences(&spec(4), &live), []);
    assert_eq!(differences(&spec(13), &live).len(), 1);
    assert_eq!(differences(&desired(HUBS, hubs(4, false)), &hubs(12, false)).len(), 1);
    for (capacity, sent) in [(4, 12), (2, 2), (13, 13)] {
        assert_eq!(after_edit(&spec(4), &spec(capacity), &live), hubs(sent, true), "{capacity}");
    }

    let aks = |version: &str| {
        properties(json!({"kubernetesVersion": version, "autoUpgradeProfile": {"upgradeChannel": "patch"}}))
    };
    let counts =
        ["1.32.9", "1.32.11"].map(|version| differences(&desired(CLUSTER, aks(version)), &aks("1.32.10")).len());
    assert_eq!(counts, [0, 1]);
}

#[test]
fn an_aks_update_names_the_version_of_every_pool_and_upgrades_only_those_of_the_spec() {
    let spec = |version: &str| json!({"kubernetesVersion": version, "agentPoolProfiles": [{"name": "own"}]});
    let pools = |own: &str| json!([{"name": "own", "orchestratorVersion": own}, {"name": "apart", "orchestratorVersion": "1.31"}]);
    let live = json!({"kubernetesVersion": "1.32", "agentPoolProfiles": pools("1.32")});
    for version in ["1.32", "1.33"] {
        assert_eq!(merged(CLUSTER, &spec("1.32"), &spec(version), &live)["agentPoolProfiles"], pools(version));
    }
}

#[test]
fn a_newer_field_that_an_old_api_version_cannot_send_is_named_as_left_out() {
    let id = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/v".parse().unwrap();
    let desired = zaffre_model::Desired::new(id, "2020-11-01", json!({"location": "westus2"}));
    let live = json!({"location": "westus2", "properties": {"flowTimeoutInMinutes": 9, "azuresOwn": 1}});
    assert_eq!(zaffre_plan::compare::removals(&desired, &desired.body, &live), ["properties.flowTimeoutInMinutes"]);
}
