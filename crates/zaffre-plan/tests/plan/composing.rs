//! What a write carries besides the rendered body.

use serde_json::{Value, json};
use zaffre_model::Desired;
use zaffre_plan::compare::{Update, compose, differences, fingerprint, takes_tags, unseen_changes};

use crate::comparing::{BALANCER, CLUSTER, NETWORK, POOL, RECORD, SQL, UNKNOWN, desired, ignoring, properties};

pub fn update(desired: &Desired, live: &Value) -> Value {
    compose(desired, Some(live), Update::default())
}

pub fn after_edit(old: &Desired, new: &Desired, live: &Value) -> Value {
    let unsent = unseen_changes(&fingerprint(old), &fingerprint(new), new, live);
    let paths: Vec<_> = differences(new, live).into_iter().map(|difference| difference.path).collect();
    compose(new, Some(live), Update { unsent: &unsent, paths: &paths, omitted: &[] })
}

#[test]
fn foreign_tags_survive_and_dropped_ones_do_not() {
    let old = desired(NETWORK, json!({"tags": {"a": "1", "x.io/b": "2"}}));
    let live = json!({"tags": {"A": "0", "X.io/b": "2", "theirs": "3"}, "etag": "e"});
    let new = desired(NETWORK, json!({"tags": {"a": "1"}}));
    assert_eq!(after_edit(&old, &new, &live), json!({"tags": {"a": "1", "theirs": "3"}}));
    assert_eq!(after_edit(&old, &desired(NETWORK, json!({})), &live), json!({"tags": {"theirs": "3"}}));
    assert_eq!(after_edit(&old, &desired(NETWORK, json!({})), &old.body), json!({"tags": {}}));

    let live = properties(json!({"ttl": 1, "metadata": {"theirs": "3"}}));
    let expected = properties(json!({"ttl": 2, "metadata": {"theirs": "3"}}));
    assert_eq!(update(&desired(RECORD, properties(json!({"ttl": 2}))), &live), expected);
}

#[test]
fn ignored_fields_are_set_on_create_and_then_sent_as_azure_has_them() {
    let body = json!({"a": 1, "gone": 1, "rules": [{"name": "old", "n": 1, "m": 1}, {"name": "new", "n": 1}]});
    let ignored =
        ["properties.a", "properties.gone", "properties.b.c", "properties.rules.[].n", "properties.rules.[kept]"];
    let sent = ignoring(&ignored, desired(UNKNOWN, properties(body)));
    assert_eq!(compose(&sent, None, Update::default()), sent.body);
    let rules = json!([{"name": "kept"}, {"name": "foreign", "n": 2}, {"name": "old", "n": 2, "m": 2}]);
    let live = properties(json!({"a": 2, "b": {"c": 2, "d": 2}, "rules": rules}));
    let rules = json!([{"name": "old", "n": 2, "m": 1}, {"name": "new", "n": 1}, {"name": "kept"}]);
    assert_eq!(update(&sent, &live), properties(json!({"a": 2, "b": {"c": 2, "d": 2}, "rules": rules})));
}

#[test]
fn a_mask_is_never_sent_back_as_a_password() {
    let with = |password: &str| properties(json!({"administratorLoginPassword": password}));
    let sent = ignoring(&["properties.administratorLoginPassword"], desired(SQL, with("a")));
    assert_eq!(update(&sent, &with("****")), properties(json!({})));
}

#[test]
fn an_autoscaled_pool_starts_at_its_minimum_and_then_keeps_its_size() {
    let pool = |count: Value| json!({"name": "p", "enableAutoScaling": true, "minCount": 2, "count": count});
    let create = |count| compose(&desired(POOL, properties(pool(count))), None, Update::default());
    assert_eq!(create(Value::Null), properties(pool(2.into())));
    assert_eq!(create(3.into()), properties(pool(3.into())));
    assert_eq!(
        update(&desired(POOL, properties(pool(3.into()))), &properties(pool(7.into()))),
        properties(pool(7.into()))
    );

    let cluster = |pools: Value| properties(json!({"agentPoolProfiles": pools}));
    let live = cluster(json!([{"name": "apart", "count": 1, "provisioningState": "Succeeded"}, pool(7.into())]));
    let expected = cluster(json!([pool(7.into()), {"name": "apart", "count": 1}]));
    assert_eq!(update(&desired(CLUSTER, cluster(json!([pool(Value::Null)]))), &live), expected);
}

#[test]
fn children_are_sent_back_whole_but_for_what_only_azure_sets() {
    let kept = json!({
        "addressPrefix": "10.0.0.0/24",
        "networkSecurityGroup": {"id": "nsg"},
        "delegations": [{"name": "d", "properties": {"serviceName": "s"}}],
        "newerThanTheCatalog": true,
    });
    let mut shown = kept.clone();
    shown["ipConfigurations"] = json!([{"id": "nic"}]);
    shown["delegations"][0]["properties"]["actions"] = json!(["join"]);
    let subnets = json!([{"name": "a", "etag": "e", "properties": shown}]);
    let live = properties(json!({"subnets": subnets, "virtualNetworkPeerings": [{"name": "hub"}]}));
    assert_eq!(
        update(&desired(NETWORK, json!({})), &live),
        properties(json!({"subnets": [{"name": "a", "properties": kept}]}))
    );

    // Peerings survive by being left out, unless the body has a list of them.
    let with_peering = desired(NETWORK, properties(json!({"virtualNetworkPeerings": [{"name": "own"}]})));
    assert_eq!(
        update(&with_peering, &live)["properties"]["virtualNetworkPeerings"],
        json!([{"name": "own"}, {"name": "hub"}])
    );
}

#[test]
fn a_merged_list_loses_only_the_items_that_we_dropped() {
    let with = |names: &[&str]| {
        properties(json!({"inboundNatRules": names.iter().map(|name| json!({"name": name})).collect::<Value>()}))
    };
    let old = desired(BALANCER, with(&["a", "b"]));
    assert_eq!(after_edit(&old, &desired(BALANCER, with(&["a"])), &with(&["B", "apart", "a"])), with(&["a", "apart"]));
    assert_eq!(after_edit(&old, &desired(BALANCER, json!({})), &with(&["a", "b", "apart"])), with(&["apart"]));
    assert_eq!(after_edit(&old, &desired(BALANCER, json!({})), &with(&["a", "b"])), with(&[]));
}

#[test]
fn only_types_that_keep_tags_take_them() {
    let cases = [
        (NETWORK, json!({}), true),
        (RECORD, json!({}), false),
        (POOL, json!({}), false),
        (("Microsoft.DocumentDB/databaseAccounts/a/sqlDatabases/x", "2024-08-15"), json!({}), false),
        (("Microsoft.Compute/disks/x", "2020-09-30"), json!({}), true),
        (UNKNOWN, json!({"location": "here"}), true),
        (UNKNOWN, json!({}), false),
    ];
    for (resource, body, expected) in cases {
        assert_eq!(takes_tags(&desired(resource, body)), expected, "{resource:?}");
    }
}
