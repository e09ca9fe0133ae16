//! The comparison, held to recorded answers of Azure.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use serde_json::Value;
use zaffre_model::{Desired, Difference};
use zaffre_plan::compare::{Update, compose, differences, fingerprint, unseen_changes};

pub fn records(name: &str) -> Vec<Value> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/reference");
    let reference = std::env::var_os("ZAFFRE_REFERENCE").map_or_else(beside, PathBuf::from);
    let file = File::open(reference.join(format!("settled/{name}.jsonl.gz"))).expect(name);
    BufReader::new(GzDecoder::new(file)).lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect()
}

fn desired(record: &Value, body: &str) -> Desired {
    let id = record["id"].as_str().unwrap().parse().unwrap();
    Desired::new(id, record["apiVersion"].as_str().unwrap(), record[body].clone())
}

fn new_paths(found: Vec<Difference>, leftovers: &[Difference]) -> BTreeSet<String> {
    found.into_iter().filter(|difference| !leftovers.contains(difference)).map(|difference| difference.path).collect()
}

/// What an operator that had written `previousPut` would find to do about `put`.
fn changes(record: &Value) -> BTreeSet<String> {
    let (old, new) = (desired(record, "previousPut"), desired(record, "put"));
    let mut paths = new_paths(differences(&new, &record["before"]), &differences(&old, &record["before"]));
    paths.extend(unseen_changes(&fingerprint(&old), &fingerprint(&new), &new, &record["before"]));
    paths
}

#[test]
#[ignore = "needs ../shared/reference"]
fn most_settled_resources_match_with_no_memory() {
    let pairs = records("pairs");
    let quiet = pairs.iter().filter(|pair| differences(&desired(pair, "put"), &pair["get"]).is_empty()).count();
    println!("{quiet} of {} pairs match with no memory", pairs.len());
    assert!(quiet >= 940, "only {quiet} match");
}

#[test]
#[ignore = "needs ../shared/reference"]
fn no_later_read_differs_once_the_first_is_remembered() {
    let mut reads = 0;
    for pair in records("pairs").iter().filter(|pair| pair["artefact"].is_null()) {
        let desired = desired(pair, "put");
        let leftovers = differences(&desired, &pair["get"]);
        for later in pair["laterGets"].as_array().into_iter().flatten() {
            assert_eq!(new_paths(differences(&desired, later), &leftovers), BTreeSet::new(), "{}", pair["source"]);
            reads += 1;
        }
    }
    println!("{reads} later reads are quiet");
    assert!(reads > 0);
}

#[test]
#[ignore = "needs ../shared/reference"]
fn every_update_is_seen() {
    let updates = records("updates");
    assert_eq!(updates.len(), 170);
    for update in &updates {
        assert_ne!(changes(update), BTreeSet::new(), "{}", update["source"]);
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn asking_for_what_azure_already_holds_is_no_change() {
    let updates = records("already-matched");
    assert_eq!(updates.len(), 7);
    for update in &updates {
        assert_eq!(changes(update), BTreeSet::new(), "{}", update["source"]);
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn a_composed_body_holds_all_that_was_rendered() {
    for pair in &records("pairs") {
        let desired = desired(pair, "put");
        let composed = compose(&desired, Some(&pair["get"]), Update::default());
        assert_eq!(differences(&desired, &composed), [], "{}", pair["source"]);
    }
}

/// The JSON Pointers of the plain values and the empty containers in a body.
fn leaves(value: &Value) -> Vec<String> {
    let below = |step: String, inner| leaves(inner).into_iter().map(move |rest| format!("/{step}{rest}"));
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, inner)| below(key.replace('~', "~0").replace('/', "~1"), inner)).collect()
        }
        Value::Array(items) => items.iter().enumerate().flat_map(|(at, inner)| below(at.to_string(), inner)).collect(),
        Value::Null => Vec::new(),
        _ => vec![String::new()],
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn any_one_edit_or_removal_of_a_value_is_seen() {
    let mut edits = 0;
    for pair in &records("pairs") {
        let old = desired(pair, "put");
        let (remembered, leftovers) = (fingerprint(&old), differences(&old, &pair["get"]));
        let is_of_the_url = |pointer: &String| ["/name", "/location", "/etag"].contains(&pointer.as_str());
        for pointer in leaves(&old.body).iter().filter(|pointer| !is_of_the_url(pointer)) {
            let edited = match old.body.pointer(pointer).unwrap() {
                Value::Bool(value) => Value::from(!value),
                Value::Number(_) => 987_654.into(),
                text => format!("{}x", text.as_str().unwrap()).into(),
            };
            for value in [edited, Value::Null] {
                let mut new = old.clone();
                let is_already_held = pair["get"].pointer(pointer) == Some(&value) && !value.is_null();
                *new.body.pointer_mut(pointer).unwrap() = value;
                let is_seen = !new_paths(differences(&new, &pair["get"]), &leftovers).is_empty()
                    || !unseen_changes(&remembered, &fingerprint(&new), &new, &pair["get"]).is_empty();
                assert!(is_seen || is_already_held, "{} {pointer} to {:?}", pair["source"], new.body.pointer(pointer));
                edits += 1;
            }
        }
    }
    println!("{edits} edits are seen");
}
