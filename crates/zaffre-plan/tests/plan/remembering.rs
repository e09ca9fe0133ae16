//! Changes that only the fingerprint of the last body shows.

use serde_json::{Value, json};
use zaffre_model::Desired;
use zaffre_plan::compare::{WRITE_ONLY_FIELDS, fingerprint, unseen_changes};

use crate::comparing::{BALANCER, NETWORK, POOL, SQL, UNKNOWN, desired, ignoring, properties, with_secret};

const NONE: [&str; 0] = [];

pub fn unseen(old: &Desired, new: &Desired) -> Vec<String> {
    unseen_changes(&fingerprint(old), &fingerprint(new), new, &old.body).into_iter().collect()
}

#[test]
fn whatever_is_no_longer_set_is_named() {
    let cases = [
        (json!({"a": 1, "b": {"c": false}}), json!({"a": 1}), Some("b.c")),
        (json!({"a": [1]}), json!({"a": []}), Some("a[]")),
        (json!({"a": [{"name": "x", "n": 1}, {"name": "y"}]}), json!({"a": [{"name": "y"}]}), Some("a[x]")),
        (json!({"a": [{"name": "x", "n": 1}]}), json!({"a": [{"name": "x"}]}), Some("a[x].n")),
        (json!({"a": [{"m": 1, "n": 1}, {"m": 2, "n": 2}]}), json!({"a": [{"m": 1, "n": 1}, {"m": 2}]}), Some("a[].n")),
        (json!({"a": {"/x.y": {}, "z": {}}}), json!({"a": {"z": {}}}), Some(r#"a."/x.y""#)),
        (json!({"a": 1}), json!({"a": 2, "b": 3}), None),
        (json!({"a": {}, "b": null, "c": []}), json!({"a": {"n": 1}}), None),
        (json!({"a": [{"name": "x"}]}), json!({"a": [{"name": "X", "n": 1}]}), None),
    ];
    for (old, new, expected) in cases {
        let (old, new) = (desired(UNKNOWN, properties(old)), desired(UNKNOWN, properties(new)));
        assert_eq!(
            unseen(&old, &new),
            Vec::from_iter(expected.map(|path| format!("properties.{path}"))),
            "{}",
            new.body
        );
    }
    let tagged = |tags: Value| desired(NETWORK, json!({"tags": tags}));
    assert_eq!(unseen(&tagged(json!({"Env": "a", "team": ""})), &tagged(json!({"env": "a"}))), ["tags.team"]);
}

#[test]
fn a_write_only_value_is_followed_by_its_digest() {
    let server = |password: &str| desired(SQL, properties(json!({"administratorLoginPassword": password})));
    assert_eq!(unseen(&server("a"), &server("a")), NONE);
    assert_eq!(unseen(&server("a"), &server("b")), [WRITE_ONLY_FIELDS]);
    assert_eq!(unseen(&desired(SQL, json!({})), &server("a")), [WRITE_ONLY_FIELDS]);

    let blind = |value: u8| Desired { has_get: false, ..desired(UNKNOWN, properties(json!({"a": value}))) };
    assert_eq!(unseen(&blind(1), &blind(2)), [WRITE_ONLY_FIELDS]);
}

#[test]
fn a_secret_enters_only_as_its_keyed_digest() {
    let with =
        |value: &str, keyed| with_secret("properties.key", keyed, desired(UNKNOWN, properties(json!({"key": value}))));
    assert_eq!(fingerprint(&with("a", "k")), fingerprint(&with("b", "k")));
    assert_ne!(fingerprint(&with("a", "k")).digest, fingerprint(&with("a", "l")).digest);
    assert_eq!(unseen(&with("a", "k"), &with("b", "l")), [WRITE_ONLY_FIELDS]);
}

#[test]
fn what_is_left_alone_is_no_change() {
    let server = |body: Value| desired(SQL, properties(body));
    let old = server(json!({"administratorLoginPassword": "a", "version": "12"}));
    let ignored = ["properties.administratorLoginPassword", "properties.version"];
    assert_eq!(unseen(&old, &ignoring(&ignored, old.clone())), NONE);
    let new = ignoring(&ignored, server(json!({"administratorLoginPassword": "b"})));
    assert_eq!(unseen(&old, &new), NONE);
    assert_eq!(fingerprint(&ignoring(&ignored, old)).digest, fingerprint(&new).digest);
    // Azure may never have been sent the value that was ignored.
    assert_eq!(unseen(&new, &server(json!({"administratorLoginPassword": "b"}))), [WRITE_ONLY_FIELDS]);

    let pool = |body: Value| desired(POOL, properties(body));
    assert_eq!(unseen(&pool(json!({"count": 3})), &pool(json!({"enableAutoScaling": true, "minCount": 1}))), NONE);
}

#[test]
fn reordering_named_items_changes_nothing() {
    let (one, other) = (json!({"name": "a", "properties": {"port": 1}}), json!({"name": "b"}));
    let with = |probes: Value| fingerprint(&desired(BALANCER, properties(json!({"probes": probes}))));
    assert_eq!(with(json!([one, other])), with(json!([other, one])));
}

#[test]
fn a_huge_body_stays_small_and_still_shows_removals() {
    let rules = |count: u32| {
        (0..count).map(|n| json!({"name": format!("rule-{n}"), "properties": {"backendPort": n}})).collect::<Value>()
    };
    let body = json!({"tags": {"a": "1", "b": "2"}, "properties": {"loadBalancingRules": rules(3000), "inboundNatRules": rules(2)}});
    let old = desired(BALANCER, body);
    assert!(serde_json::to_string(&fingerprint(&old)).unwrap().len() < 35_000);
    let after = |pointer: &str, value: Value| {
        let mut new = old.clone();
        *new.body.pointer_mut(pointer).unwrap() = value;
        unseen(&old, &new)
    };
    let port = "/properties/loadBalancingRules/7/properties/backendPort";
    assert_eq!(after(port, 1.into()), NONE);
    assert_eq!(after(port, Value::Null), ["properties.loadBalancingRules[rule-7].properties.backendPort"]);
    assert_eq!(after("/properties/loadBalancingRules", rules(3001)), NONE);
    assert_eq!(after("/tags/a", Value::Null), ["tags.a"]);
    assert!(after("/properties/inboundNatRules", rules(1)).contains(&"properties.inboundNatRules[rule-1]".to_owned()));

    let [vast, less] =
        [6000, 5999].map(|count| desired(BALANCER, properties(json!({"loadBalancingRules": rules(count)}))));
    assert!(serde_json::to_string(&fingerprint(&vast)).unwrap().len() < 5000);
    assert_eq!(unseen(&vast, &less), ["properties.loadBalancingRules"]);
}
