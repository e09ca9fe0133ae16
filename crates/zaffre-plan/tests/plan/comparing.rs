//! What a read shows to be different.

use serde_json::{Value, json};
use zaffre_model::{Desired, Digest, FieldPath, Step};
use zaffre_plan::compare::differences;

use crate::world::in_group;

pub const NETWORK: (&str, &str) = ("Microsoft.Network/virtualNetworks/x", "2024-03-01");
pub const BALANCER: (&str, &str) = ("Microsoft.Network/loadBalancers/x", "2024-03-01");
pub const RECORD: (&str, &str) = ("Microsoft.Network/privateDnsZones/a.b/TXT/x", "2024-06-01");
pub const CLUSTER: (&str, &str) = ("Microsoft.ContainerService/managedClusters/x", "2024-09-01");
pub const POOL: (&str, &str) = ("Microsoft.ContainerService/managedClusters/c/agentPools/x", "2024-09-01");
pub const SQL: (&str, &str) = ("Microsoft.Sql/servers/x", "2021-11-01");
pub const UNKNOWN: (&str, &str) = ("Example.Things/things/x", "2024-01-01");
const APP: (&str, &str) = ("Microsoft.App/containerApps/x", "2024-03-01");
const WORKFLOW: (&str, &str) = ("Microsoft.Logic/workflows/x", "2019-05-01");
const STORAGE: (&str, &str) = ("Microsoft.Storage/storageAccounts/x", "2023-01-01");

pub fn desired((id, api_version): (&str, &str), body: Value) -> Desired {
    Desired::new(in_group(id).parse().unwrap(), api_version, body)
}

pub fn properties(properties: Value) -> Value {
    Value::from_iter([("properties", properties)])
}

/// A path such as `a.[].b`, `a.[0].b` or `a.[name].b`.
pub fn path(text: &str) -> FieldPath {
    let step = |part: &str| match part.strip_prefix('[').and_then(|part| part.strip_suffix(']')) {
        Some("") => Step::Each,
        Some(item) => item.parse().map_or_else(|_| Step::Named(item.into()), Step::Index),
        None => Step::Key(part.into()),
    };
    FieldPath(text.split('.').map(step).collect())
}

pub fn ignoring(paths: &[&str], desired: Desired) -> Desired {
    Desired { ignored: paths.iter().map(|text| path(text)).collect(), ..desired }
}

pub fn with_secret(at: &str, keyed: &str, mut desired: Desired) -> Desired {
    desired.secrets.fields.push((path(at), Digest::of(&keyed.into())));
    desired
}

fn paths(desired: &Desired, live: &Value) -> Vec<String> {
    differences(desired, live).into_iter().map(|difference| difference.path).collect()
}

/// Each case has what is sent and shown under `properties`, and the path there that differs, if one does.
#[track_caller]
fn check<const N: usize>(cases: [((&str, &str), Value, Value, &str); N]) {
    for (resource, sent, live, expected) in cases {
        let expected: Vec<_> = expected.split_whitespace().map(|path| format!("properties.{path}")).collect();
        let (sent, live) = (properties(sent), properties(live));
        assert_eq!(paths(&desired(resource, sent.clone()), &live), expected, "{sent} against {live}");
    }
}

#[test]
fn respelling_is_excused_only_where_it_keeps_the_meaning() {
    let (id, upper) = (in_group("A.B/c/d"), in_group("A.B/c/d").to_uppercase());
    let guid = "8e3af657-a8ff-443c-a75c-2fe8c4bcb635";
    check([
        (UNKNOWN, json!({"target": id}), json!({"Target": upper}), ""),
        (UNKNOWN, json!({"value": id}), json!({"value": upper}), "value"),
        (UNKNOWN, json!({"path": "/subscriptions/plans"}), json!({"path": "/subscriptions/Plans"}), "path"),
        (UNKNOWN, json!({"peerLocation": "westus2"}), json!({"peerLocation": "West US 2"}), ""),
        (UNKNOWN, json!({"location": "/a"}), json!({"location": "/A"}), "location"),
        (UNKNOWN, json!({"title": "westus2"}), json!({"title": "West US 2"}), "title"),
        (UNKNOWN, json!({"tenantId": guid}), json!({"tenantId": guid.to_uppercase()}), ""),
        (UNKNOWN, json!({"endDate": "2030-01-01T00:00:00Z"}), json!({"endDate": "2030-01-01T00:00:00.000+00:00"}), ""),
        (UNKNOWN, json!({"size": 30}), json!({"size": 30.0}), ""),
        (UNKNOWN, json!({"size": 9_007_199_254_740_993_i64}), json!({"size": 9_007_199_254_740_992_i64}), "size"),
        (STORAGE, json!({"accessTier": "Hot"}), json!({"accessTier": "hot"}), ""),
        (STORAGE, json!({"accessTier": "Hot"}), json!({"accessTier": "Cool"}), "accessTier"),
        (POOL, json!({"nodeLabels": {"a": "b"}}), json!({"nodeLabels": {"A": "b"}}), "nodeLabels.a"),
    ]);
}

#[test]
fn empty_equals_absent_but_false_and_zero_do_not() {
    check([
        (UNKNOWN, json!({"a": null, "b": [], "c": {}, "d": ""}), json!({"a": 1, "extra": 2}), ""),
        (UNKNOWN, json!({"a": false, "b": {"c": 0}}), json!({}), "a b.c"),
        (UNKNOWN, json!({"a": "", "b": []}), json!({"a": "x", "b": ["x"]}), "a b"),
        (POOL, json!({"nodeLabels": {"a": ""}}), json!({}), "nodeLabels.a"),
        (WORKFLOW, json!({"definition": {"triggers": {}}}), json!({"definition": {}}), "definition.triggers"),
    ]);
}

#[test]
fn order_counts_only_where_it_has_meaning() {
    let prefixes = |list: Value| json!({"addressSpace": {"addressPrefixes": list}});
    let servers = |list: Value| json!({"dhcpOptions": {"dnsServers": list}});
    let containers =
        |key: &str, first: &str, second: &str| json!({"template": {key: [{"name": first}, {"name": second}]}});
    let text = |first: Value, second: Value| json!({"txtRecords": [{"value": first}, {"value": second}]});
    check([
        (NETWORK, prefixes(json!(["a", "b"])), prefixes(json!(["b", "a"])), ""),
        (
            NETWORK,
            servers(json!(["a", "b"])),
            servers(json!(["b", "a"])),
            "dhcpOptions.dnsServers[0] dhcpOptions.dnsServers[1]",
        ),
        (APP, containers("containers", "a", "b"), containers("containers", "b", "a"), ""),
        (
            APP,
            containers("initContainers", "a", "b"),
            containers("initContainers", "b", "a"),
            "template.initContainers",
        ),
        (RECORD, text(json!(["a"]), json!(["b"])), text(json!(["b"]), json!(["a"])), ""),
        (
            RECORD,
            text(json!(["a"]), json!(["b", "c"])),
            text(json!(["a"]), json!(["c", "b"])),
            "txtRecords[1].value[0] txtRecords[1].value[1]",
        ),
        (UNKNOWN, json!({"a": [1, 2]}), json!({"a": [2, 1]}), "a[0] a[1]"),
    ]);
}

#[test]
fn an_item_that_sets_few_fields_does_not_take_another_ones_partner() {
    let rules = |list: Value| json!({"networkAcls": {"ipRules": list}});
    let (loose, exact) = (json!({"action": "Allow"}), json!({"action": "Allow", "value": "a"}));
    check([(STORAGE, rules(json!([loose, exact])), rules(json!([exact, {"action": "Allow", "value": "b"}])), "")]);
}

#[test]
fn a_foreign_item_differs_unless_it_is_a_child() {
    let named = |key: &str, names: &[&str]| json!({key: names.iter().map(|name| json!({"name": name, "id": "i"})).collect::<Value>()});
    let prefixes = |list: Value| json!({"addressSpace": {"addressPrefixes": list}});
    check([
        (BALANCER, named("probes", &["a"]), named("probes", &["b", "A"]), "probes[b]"),
        (BALANCER, named("probes", &["a", "b"]), named("probes", &["a"]), "probes[b]"),
        (BALANCER, named("inboundNatRules", &["a"]), named("inboundNatRules", &["a", "b"]), ""),
        (BALANCER, named("inboundNatRules", &["a"]), named("inboundNatRules", &["b"]), "inboundNatRules[a]"),
        (CLUSTER, named("agentPoolProfiles", &["a"]), named("agentPoolProfiles", &["b", "a"]), ""),
        (NETWORK, prefixes(json!(["a"])), prefixes(json!(["a", "a"])), "addressSpace.addressPrefixes"),
        (UNKNOWN, json!({"env": [{"name": "a"}]}), json!({"env": [{"name": "A"}]}), "env[a].name"),
    ]);
}

#[test]
fn tag_names_ignore_case_but_values_do_not_and_foreign_tags_are_none() {
    let ours = desired(NETWORK, json!({"tags": {"Env": "a", "etag": "b", "x.io/y": "", "team": "c"}}));
    let live = json!({"tags": {"ENV": "a", "etag": "B", "foreign": "d", "team": "c"}});
    assert_eq!(paths(&ours, &live), [r#"tags."x.io/y""#, "tags.etag"]);
    check([(RECORD, json!({"metadata": {"Env": "a"}}), json!({"metadata": {"env": "a", "other": "b"}}), "")]);
}

#[test]
fn identities_are_ours_to_the_last_key() {
    let (one, other) = (in_group("A.B/c/one"), in_group("A.B/c/other"));
    let with = |ids: &[&str]| json!({"identity": {"userAssignedIdentities": ids.iter().map(|id| (*id, json!({}))).collect::<Value>()}});
    assert_eq!(paths(&desired(SQL, with(&[&one])), &with(&[&one.to_uppercase()])).len(), 0);
    assert_eq!(paths(&desired(SQL, with(&[&one])), &with(&[&one, &other])).len(), 1);
    assert_eq!(paths(&desired(SQL, with(&[&one, &other])), &with(&[&one])).len(), 1);
}

#[test]
fn ignored_fields_and_an_autoscalers_count_are_none() {
    let sent = desired(UNKNOWN, properties(json!({"a": 1, "b": 1, "rules": [{"name": "r", "c": 1}]})));
    let live = properties(json!({"a": 2, "b": 2, "rules": [{"name": "theirs"}, {"name": "r", "c": 2}]}));
    let ignored = ["properties.a", "properties.rules.[].c", "properties.rules.[theirs]"];
    assert_eq!(paths(&ignoring(&ignored, sent), &live), ["properties.b"]);

    let pool = |is_on: bool, count: u8| json!({"name": "p", "enableAutoScaling": is_on, "count": count});
    let pools = |is_on, count| json!({"agentPoolProfiles": [pool(is_on, count)]});
    check([
        (POOL, pool(true, 1), pool(true, 5), ""),
        (POOL, pool(false, 1), pool(false, 5), "count"),
        (CLUSTER, pools(true, 1), pools(true, 5), ""),
        (CLUSTER, pools(false, 1), pools(false, 5), "agentPoolProfiles[p].count"),
    ]);
}

#[test]
fn no_difference_depends_on_a_secret_value() {
    let found = |password: &str| {
        let users = json!([{"name": "a", "password": password}]);
        let body = json!({"key": password, "users": users, "hosts": [{"host": "h", "password": password}], "by": [{"name": password, "n": 1}]});
        let secrets = ["key", "users.[0].password", "hosts.[0].password", "by.[0].name"];
        let sent = (secrets.iter())
            .fold(desired(UNKNOWN, properties(body)), |sent, at| with_secret(&format!("properties.{at}"), "k", sent));
        let live = json!({"key": "", "hosts": [{"host": "x", "password": password}, {"host": "y"}], "by": [{"name": password}]});
        differences(&sent, &properties(live))
    };
    assert_eq!(found("one"), found("other"));
    let paths: Vec<_> = found("one").into_iter().map(|difference| difference.path).collect();
    assert_eq!(paths, ["by[0].n", "hosts", "hosts[0].host", "users[a]"].map(|path| format!("properties.{path}")));
}

#[test]
fn a_difference_stays_the_same_while_only_azures_own_fields_move() {
    let sent = desired(STORAGE, properties(json!({"networkAcls": {"ipRules": [{"value": "a"}]}})));
    let found = |rules: Value| differences(&sent, &properties(json!({"networkAcls": {"ipRules": rules}})));
    let first = found(json!([{"value": "a"}, {"value": "b", "seen": 1}, {"value": "c"}]));
    assert_eq!(first, found(json!([{"value": "c"}, {"value": "b", "seen": 2}, {"value": "a"}])));
    assert_ne!(first, found(json!([{"value": "a"}, {"value": "b"}, {"value": "d"}])));
}

#[test]
fn a_known_respelling_is_no_difference_but_only_one_way_and_in_its_place() {
    let database = ("Microsoft.DBforMySQL/flexibleServers/s/databases/x", "2023-12-30");
    let workspace = ("Microsoft.OperationalInsights/workspaces/x", "2021-06-01");
    let cases = [
        (database, json!({"charset": "utf8"}), json!({"charset": "utf8mb3"}), true),
        (database, json!({"collation": "utf8_unicode_ci"}), json!({"collation": "utf8mb3_unicode_ci"}), true),
        (database, json!({"collation": "utf8_bin"}), json!({"collation": "utf8mb3_unicode_ci"}), false),
        (database, json!({"charset": "utf8mb4"}), json!({"charset": "utf8mb3"}), false),
        (UNKNOWN, json!({"charset": "utf8"}), json!({"charset": "utf8mb3"}), false),
        (workspace, json!({"sku": {"name": "Standalone"}}), json!({"sku": {"name": "PerGB2018"}}), true),
        (workspace, json!({"sku": {"name": "PerGB2018"}}), json!({"sku": {"name": "Standalone"}}), false),
    ];
    for (resource, sent, shown, is_same) in cases {
        let found = paths(&desired(resource, properties(sent.clone())), &properties(shown.clone()));
        assert_eq!(found.is_empty(), is_same, "{sent} shown as {shown}");
    }
}

#[test]
fn the_items_of_a_long_list_are_found_in_any_order_and_spelling() {
    let rule = |number: usize| json!({"action": "Allow", "id": in_group(&format!("Microsoft.Network/virtualNetworks/n{number}"))});
    let acls = |rules: Vec<Value>| json!({"networkAcls": {"virtualNetworkRules": rules}});
    let respelt = |number| json!({"action": "allow", "id": rule(number)["id"].as_str().unwrap().to_uppercase(), "state": "Succeeded"});
    let prefixes = |range: std::ops::Range<usize>| json!({"addressSpace": {"addressPrefixes": range.map(|at| format!("10.{}.{}.0/24", at / 250, at % 250)).collect::<Value>()}});
    check([
        (STORAGE, acls((0..500).map(rule).collect()), acls((0..500).rev().map(respelt).collect()), ""),
        (NETWORK, prefixes(0..20_000), prefixes(20_000..40_001), "addressSpace.addressPrefixes"),
    ]);
}
