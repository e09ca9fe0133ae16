//! Exports, from what Azure answers.

use serde_json::{Value, json};
use zaffre_model::{Answer, Facts, Problem, Recipe};
use zaffre_plan::{Dependency, Exports, Mode, export_targets};

use crate::world::{World, assert_problem, generic, in_group, object, subject};

const FAILED: &str = "FailedWritingAdditionalKubernetesObjects";
const KEY: &str = "marked-secret";

/// The exports, and the last segments of the queries that they took.
fn export(object: &Value, live: &Value, answer: &Value) -> Result<(Exports, Vec<String>), Problem> {
    let recipe = World::new().recipe(object, Mode::Observe)?;
    let mut facts = Facts { settled: [(recipe.preview().id.clone(), live.clone())].into(), ..Facts::default() };
    let queries = recipe.wants(&facts).queries;
    let asked = queries.iter().map(|query| query.path.rsplit('/').next().unwrap().to_owned()).collect();
    facts.answers.extend(queries.into_iter().map(|query| (query, Answer::Found(answer.clone()).into())));
    let report = recipe.wants(&facts).report;
    report
        .problem
        .map_or_else(|| Ok((report.exports.map(|all| all.evaluate()).transpose()?.unwrap_or_default(), asked)), Err)
}

fn account(operator_spec: &Value) -> Value {
    let spec = json!({"location": "here", "tags": {"b": "2", "a": "1", "c-d": "3"}, "operatorSpec": operator_spec});
    object("storage/v1api20230101/StorageAccount", spec)
}

fn from_account(operator_spec: &Value) -> Result<(Exports, Vec<String>), Problem> {
    let properties = json!({
        "primaryEndpoints": {"blob": "https://x/"},
        "keyPolicy": {"keyExpirationPeriodInDays": 30},
        "networkAcls": {"ipRules": [{"value": "1.1.1.1"}, {"value": "2.2.2.2", "action": "Allow"}]},
    });
    let keys = json!({"keys": [{"keyName": "key2", "value": "second"}, {"keyName": "key1", "value": KEY}]});
    export(&account(operator_spec), &json!({"properties": properties}), &keys)
}

fn to(name: &str, key: &str) -> Value {
    json!({"name": name, "key": key})
}

fn evaluate(expression: &str) -> Result<String, Problem> {
    let (exports, _) = from_account(&json!({"secretExpressions": [{"name": "s", "key": "k", "value": expression}]}))?;
    Ok(exports.secrets["s"].data["k"].clone())
}

#[test]
fn named_values_go_to_their_targets_with_one_query() {
    let secrets = json!({"key1": to("s", "one"), "key2": to("s", "two"), "blobEndpoint": to("t", "url")});
    let asked = json!({"secrets": secrets, "configMaps": {"blobEndpoint": to("s", "url")}});
    let (exports, queries) = from_account(&asked).unwrap();
    assert_eq!(json!(exports.secrets["s"].data), json!({"one": KEY, "two": "second"}));
    assert_eq!(json!(exports.secrets["t"].data), json!({"url": "https://x/"}));
    assert_eq!(json!(exports.config_maps["s"].data), json!({"url": "https://x/"}));
    assert_eq!(queries, ["listKeys"]);
    assert!(!format!("{exports:?}").contains(KEY));
    let targets = [Dependency::Secret("s".into()), Dependency::Secret("t".into()), Dependency::ConfigMap("s".into())];
    assert_eq!(export_targets(&subject(&account(&asked))), targets);
}

#[test]
fn only_what_is_asked_for_is_queried() {
    let cases = [
        ("self.metadata.name", 0),
        ("secret.blobEndpoint", 0),
        ("[{'key1': 'a'}].map(secret, secret.key1)[0]", 0),
        ("secret['key1']", 1),
        ("secret.?key1.orValue('')", 1),
        ("string(size(secret))", 1),
    ];
    for (expression, expected) in cases {
        let asked = json!({"secretExpressions": [{"name": "s", "key": "k", "value": expression}]});
        assert_eq!(from_account(&asked).unwrap().1.len(), expected, "{expression}");
    }
    let cluster = json!({"operatorSpec": {"secrets": {"userCredentials": to("s", "k")}}});
    let cluster = object("containerservice/v1api20240901/ManagedCluster", cluster);
    let (exports, queries) = export(&cluster, &json!({}), &json!({"kubeconfigs": [{"value": "YTogYg=="}]})).unwrap();
    assert_eq!(
        (exports.secrets["s"].data["k"].as_str(), &queries[..]),
        ("a: b", &["listClusterUserCredential".to_owned()][..])
    );
}

#[test]
fn a_private_endpoints_address_comes_from_its_first_interface() {
    let spec = json!({"operatorSpec": {"configMaps": {"primaryNicPrivateIpAddress": to("c", "ip")}}});
    let live =
        json!({"properties": {"networkInterfaces": [{"id": in_group("Microsoft.Network/networkInterfaces/nic")}]}});
    let interface = json!({"properties": {"ipConfigurations": [{"properties": {"privateIPAddress": "10.0.0.4"}}]}});
    let (exports, queries) = export(&object("network/v1api20240301/PrivateEndpoint", spec), &live, &interface).unwrap();
    assert_eq!(exports.config_maps["c"].data["ip"], "10.0.0.4");
    assert_eq!(queries, ["nic"]);
}

#[test]
fn labels_and_annotations_of_one_target_are_merged() {
    let with = |key: &str, labels: Value| json!({"name": "s", "key": key, "labels": labels, "annotations": {key: "x"}});
    let asked = |labels| json!({"secrets": {"key1": with("a", json!({"l": "1"})), "key2": with("b", labels)}});
    let (exports, _) = from_account(&asked(json!({"l": "1", "m": "2"}))).unwrap();
    assert_eq!(json!(exports.secrets["s"].labels), json!({"l": "1", "m": "2"}));
    assert_eq!(json!(exports.secrets["s"].annotations), json!({"a": "x", "b": "x"}));
    assert_problem(
        from_account(&asked(json!({"l": "2"}))),
        "InvalidSpec",
        "spec.operatorSpec.secrets.key2: label \"l\"",
    );
}

#[test]
fn mistakes_are_named_with_their_place() {
    let computed = |list: &str, key: Value, value: &str| json!({list: [{"name": "s", "key": key, "value": value}]});
    let secret = |value: &str| computed("secretExpressions", "k".into(), value);
    let map = |value: &str| computed("configMapExpressions", Value::Null, value);
    let invalid = [
        (json!({"secrets": {"key1": to("other/s", "k")}}), "secrets.key1.name: \"other/s\" is not valid"),
        (json!({"secrets": {"key1": to("s", "a b")}}), "secrets.key1.key: \"a b\" is not valid"),
        (
            json!({"secrets": {"key1": to("s", "k"), "key2": to("s", "k")}}),
            "secrets.key2: key \"k\" of Secret \"s\" is",
        ),
        (json!({"configMaps": {"key1": to("s", "k")}}), "configMaps.key1: is not an export"),
        (secret("1 +"), "secretExpressions[0].value: is not valid CEL at line 1"),
        (secret("self.status.nope"), "secretExpressions[0].value: there is no field \"nope\""),
        (secret("secret.key3"), "secretExpressions[0].value: there is no secret \"key3\""),
        (secret(&"1+".repeat(5000)), "secretExpressions[0].value: is longer than"),
        (secret(&format!("{}1{}", "(".repeat(4000), ")".repeat(4000))), "secretExpressions[0].value: is not valid CEL"),
        (map("{'a': secret.key1}"), "configMapExpressions[0].value: cannot use `secret`"),
        (map(".secret"), "configMapExpressions[0].value: cannot use `secret`"),
    ];
    for (asked, expected) in invalid {
        assert_problem(from_account(&asked), "InvalidSpec", &format!("spec.operatorSpec.{expected}"));
    }
    let failing = [
        (json!({"secrets": {"dfsEndpoint": to("s", "k")}}), "secrets.dfsEndpoint: Azure gives no value"),
        (secret("1"), "secretExpressions[0]: the expression must give a string or a map of strings"),
        (secret("{'a': 'b'}"), "secretExpressions[0]: the expression gives a map"),
        (secret("self.spec.tags.z"), "secretExpressions[0]: the expression fails: there is no key \"z\""),
        (map("'a'"), "configMapExpressions[0]: the expression gives a string, so it needs a key"),
        (map("{'a': 1}"), "configMapExpressions[0]: the expression gives a map of more than strings"),
        (map("{'a/b': ''}"), "configMapExpressions[0]: key \"a/b\" is not valid"),
    ];
    for (asked, expected) in failing {
        assert_problem(from_account(&asked), FAILED, &format!("spec.operatorSpec.{expected}"));
    }
}

#[test]
fn expressions_have_the_features_of_azure_service_operator() {
    let id = "aso.parseResourceId(self.status.id)";
    let cases = [
        (
            "self.apiVersion + ' ' + self.metadata.__namespace__ + ' ' + self.spec.azureName",
            "storage.azure.com/v1api20230101 ns x",
        ),
        ("'%s:%s'.format([self.status.primaryEndpoints.blob, secret.key2])", "https://x/:second"),
        ("string(self.status.keyPolicy.keyExpirationPeriodInDays + 1)", "31"),
        ("string(self.status.keyPolicy.keyExpirationPeriodInDays < 30.5)", "true"),
        ("self.spec.tags.c__dash__d", "3"),
        // Unset fields read as zero values, and still count as unset.
        ("self.spec.customDomain.name + string(self.spec.isHnsEnabled) + string(size(self.metadata.labels))", "false0"),
        ("string([has(self.spec.customDomain.name), has(self.spec.location)] == [false, true])", "true"),
        ("self.spec.?customDomain.name.orValue('none')", "none"),
        ("self.status.networkAcls.ipRules.map(r, r.action).join('|')", "|Allow"),
        ("self.status.networkAcls.ipRules.filter(r, r.value.startsWith('1'))[0].action", ""),
        ("self.status.networkAcls.ipRules.transformList(i, r, string(i) + r.action).join()", "01Allow"),
        ("self.spec.tags.map(k, k).join(',')", "a,b,c-d"),
        ("self.spec.tags.transformList(k, v, k != 'b', k + '=' + v).join(';')", "a=1;c-d=3"),
        ("self.spec.tags.transformMap(k, v, v + v).b", "22"),
        ("self.spec.tags.transformMapEntry(k, v, v != '1', {v: k})['3']", "c-d"),
        ("[[1], [2, 3]].transformList(i, v, v.transformList(j, v, string(i + j + v)).join()).join(' ')", "1 35"),
        (
            "string([5, 6].all(i, v, v == i + 5) && [0, 1].exists(i, v, 1 / v == i) && [7, 7].existsOne(i, v, i == 1))",
            "true",
        ),
        ("string([5, 6].all(i, v, v == 5) || [].exists(i, v, true) || [7, 7].existsOne(i, v, v == 7))", "false"),
        (
            &format!("[{id}.subscriptionId, {id}.parent.name, {id}.resourceType.type, {id}.name].join(' ')"),
            "s g storageAccounts x",
        ),
        (
            "'a-b'.replace('-', '+').upperAscii().split('+')[1] + string('abc'.indexOf('c')) + strings.quote('q')",
            "B2\"q\"",
        ),
        ("string('abc'.matches('^a.c$')) + optional.of('a').optMap(v, v + v).value()", "trueaa"),
        ("'%s %s 100%% %.1f'.format([['a', 1], {'k': true}, 0.55])", "[\"a\", 1] {\"k\":true} 100% 0.6"),
        ("'%e %d'.format([1052.032911275, 2])", "1.052033\u{202f}×\u{202f}10⁰³ 2"),
    ];
    for (expression, expected) in cases {
        assert_eq!(evaluate(expression).as_deref(), Ok(expected), "{expression}");
    }
}

#[test]
fn a_generic_resource_exports_maps_from_its_body() {
    let entry = json!({"name": "c", "value": "self.status.body.properties.hosts.transformMap(k, v, v.url)"});
    let object = generic(json!({"operatorSpec": {"configMapExpressions": [entry]}}));
    let live = json!({"properties": {"hosts": {"a": {"url": "1"}, "b": {"url": "2"}}}});
    assert_eq!(
        json!(export(&object, &live, &Value::Null).unwrap().0.config_maps["c"].data),
        json!({"a": "1", "b": "2"})
    );
}

#[test]
fn no_failure_quotes_a_secret() {
    let expressions = [
        "{'a': 'b'}[secret.key1]",
        "string(int(secret.key1))",
        "secret.key1 + 1",
        "string(timestamp(secret.key1))",
        "aso.parseResourceId(secret.key1).name",
        "string('a'.matches(secret.key1 + '('))",
        "{secret.key1: 'a', secret.key1: 'b'}",
        "[1][secret.key1]",
        "{secret.key1 + '/': 'a'}",
        "[secret.key1]",
    ];
    for expression in expressions {
        let problem = from_account(&json!({"secretExpressions": [{"name": "s", "value": expression}]})).unwrap_err();
        assert!(problem.reason.as_str() == FAILED && !problem.message.contains(KEY), "{expression}: {problem}");
    }
}

#[test]
fn work_and_output_are_bounded() {
    let ten = "[0,1,2,3,4,5,6,7,8,9]";
    let nested = (0..9).fold("true".to_owned(), |inner, _| format!("{ten}.all(n, {inner})"));
    let doubled = |times| format!("['0123456789']{}[0]", ".map(s, s + s)".repeat(times));
    let costly = [format!("string({nested} || true)"), doubled(40), format!("{0}.replace('', {0})", doubled(14))];
    for expression in costly {
        assert!(evaluate(&expression).unwrap_err().message.contains("too much work"), "{expression}");
    }
    assert!(evaluate(&doubled(17)).unwrap_err().message.contains("larger than the 1 MiB"));
    assert_eq!(evaluate(&vec!["'a'"; 80].join(" + ")).unwrap().len(), 80);
}

#[test]
fn an_expression_gets_what_status_masks_and_its_failure_does_not_repeat_that() {
    let live = json!({"properties": {"primaryKey": format!("{KEY}!")}});
    let run =
        |entry: Value| export(&generic(json!({"operatorSpec": {"secretExpressions": [entry]}})), &live, &Value::Null);
    let key = "self.status.body.properties.primaryKey";
    let (exports, _) = run(json!({"name": "s", "key": "k", "value": key})).unwrap();
    assert_eq!(exports.secrets["s"].data["k"], live["properties"]["primaryKey"]);
    for failing in [format!("{{'a': {{'b': 'c'}}[{key}]}}"), format!("{{{key}: 'a'}}")] {
        let problem = run(json!({"name": "s", "value": failing})).unwrap_err();
        assert!(problem.reason.as_str() == FAILED && !problem.message.contains(KEY), "{problem:?}");
    }
}

#[test]
fn a_secret_that_a_spec_spells_out_is_struck_from_what_azure_says() {
    let object =
        generic(json!({"body": {"env": [{"name": "DB_PASSWORD", "value": KEY}, {"name": "A", "value": "ordinary"}]}}));
    let recipe = World::new().recipe(&object, Mode::Write).unwrap();
    assert_eq!(recipe.secrets().strike_from(&format!("{KEY} is not ordinary")), "*** is not ordinary");
}
