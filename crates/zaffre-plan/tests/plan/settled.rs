//! The comparison, held to recorded answers of Azure.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use serde_json::Value;
use zaffre_catalog::arm::{self, Shape};
use zaffre_model::{Desired, Difference};
use zaffre_plan::compare::{Contradiction, Update, compose, contradictions, differences, fingerprint, unseen_changes};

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

#[test]
#[ignore = "needs ../shared/reference"]
fn nothing_that_azure_has_made_of_a_write_is_taken_for_one_that_did_not_arrive() {
    let settled = records("pairs").into_iter().filter(|pair| pair["artefact"].is_null());
    for pair in settled {
        let found = contradictions(&desired(&pair, "put"), &pair["get"]);
        assert!(found.values().all(|how| *how == Contradiction::Likely), "{} {found:?}", pair["source"]);
    }
    for update in records("updates") {
        assert_eq!(contradictions(&desired(&update, "put"), &update["after"]), [].into(), "{}", update["source"]);
    }
}

/// The JSON Pointers of what `sent` has beyond `spec`, and that is null, masked or read-only by the definition alone.
fn unfit(shape: Option<Shape>, sent: &Value, spec: &Value, pointer: &str) -> Vec<String> {
    match sent {
        Value::Object(fields) => (fields.iter().flat_map(|(key, value)| {
            let (property, inner) = match shape {
                Some(Shape::Object(object)) => {
                    let variant = object.discriminator.and_then(|key| object.variant(sent[key].as_str()?));
                    let property = variant.unwrap_or(object.get()).property(key);
                    (property, property.map(|property| property.shape))
                }
                Some(Shape::Map(inner)) => (None, Some(*inner)),
                _ => (None, None),
            };
            // A reference and a child are known by these, whatever their definition says.
            let is_read_only =
                property.is_some_and(|it| it.read_only) && (pointer.is_empty() || key != "id" && key != "name");
            let is_masked = value.as_str().is_some_and(|text| text.contains("***"));
            let is_unfit =
                spec.get(key).is_none() && (is_read_only || is_masked || value.is_null() || key == "provisioningState");
            let here = format!("{pointer}/{key}");
            if is_unfit { vec![here] } else { unfit(inner, value, &spec[key], &here) }
        }))
        .collect(),
        Value::Array(items) => {
            let inner = if let Some(Shape::Array(inner, _)) = shape { Some(*inner) } else { None };
            items
                .iter()
                .enumerate()
                .flat_map(|(at, item)| unfit(inner, item, &spec[at], &format!("{pointer}/{at}")))
                .collect()
        }
        _ => Vec::new(),
    }
}

#[test]
#[ignore = "needs ../shared/reference"]
fn the_merged_body_of_each_update_holds_the_edit_and_nothing_that_only_azure_sets() {
    let mut carried = 0;
    for update in &records("updates") {
        let (old, new, before) = (desired(update, "previousPut"), desired(update, "put"), &update["before"]);
        let merged = crate::composing::after_edit(&old, &new, before);
        let shape = arm::resource_type(&new.id.arm_type(), &new.api_version).map(|it| Shape::Object(it.body));
        assert_eq!(unfit(shape, &merged, &new.body, ""), [""; 0], "{}", update["source"]);
        assert_eq!(differences(&new, &merged), [], "{}", update["source"]);
        for pointer in leaves(&old.body).iter().filter(|pointer| new.body.pointer(pointer).is_none_or(Value::is_null)) {
            let is_in_list = pointer.split('/').any(|step| step.parse::<usize>().is_ok());
            assert!(is_in_list || merged.pointer(pointer).is_none_or(Value::is_null), "{} {pointer}", update["source"]);
        }
        carried += leaves(&merged).len().saturating_sub(leaves(&new.body).len());
    }
    println!("the 170 merged bodies carry {carried} values");
    assert!(carried > 0);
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
                let is_create_only = pointer.ends_with("/createMode");
                *new.body.pointer_mut(pointer).unwrap() = value;
                let is_seen = !new_paths(differences(&new, &pair["get"]), &leftovers).is_empty()
                    || !unseen_changes(&remembered, &fingerprint(&new), &new, &pair["get"]).is_empty();
                assert!(
                    is_seen || is_already_held || is_create_only,
                    "{} {pointer} to {:?}",
                    pair["source"],
                    new.body.pointer(pointer)
                );
                edits += 1;
            }
        }
    }
    println!("{edits} edits are seen");
}
