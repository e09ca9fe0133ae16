//! The recordings of what CAPZ builds, and what "the same" means for them.

use std::path::PathBuf;

use serde_json::{Map, Value};
use zaffre_emulator::Settings;

use crate::rig::Rig;

/// One recorded run. Each map is by ARM id, but `objects`, which is by `Kind/name`.
pub struct Case {
    pub name: String,
    pub manifests: Vec<Value>,
    pub before: Map<String, Value>,
    pub requests: Map<String, Value>,
    pub state: Map<String, Value>,
    pub objects: Map<String, Value>,
}

fn directory() -> PathBuf {
    let beside_repository = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../shared/reference");
    std::env::var_os("ZAFFRE_REFERENCE").map_or_else(beside_repository, PathBuf::from).join("capz-state")
}

fn read(name: &str) -> Option<Value> {
    Some(serde_json::from_slice(&std::fs::read(directory().join(name)).ok()?).unwrap())
}

/// Every case but that of machine pools.
pub fn cases() -> Vec<Case> {
    let entries = std::fs::read_dir(directory()).expect("the reference data is there").map(Result::unwrap);
    let names = entries.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name().into_string().unwrap());
    let cases: Vec<_> = names.filter(|name| name != "machine-pools").map(Case::read).collect();
    assert!(!cases.is_empty());
    cases
}

impl Case {
    pub fn read(name: String) -> Self {
        let map = |file| read(&format!("{name}/{file}.json")).map(|map| serde_json::from_value(map).unwrap());
        let manifests = std::fs::read_to_string(directory().join(&name).join("manifests.yaml")).unwrap();
        Self {
            manifests: manifests.split("\n---\n").map(|text| serde_saphyr::from_str(text).unwrap()).collect(),
            before: map("before").unwrap_or_default(),
            requests: map("requests").unwrap(),
            state: map("state").unwrap(),
            objects: map("objects").unwrap(),
            name,
        }
    }

    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.manifests.iter().filter(move |object| object["kind"] == kind)
    }
}

/// A rig with the recorded SKUs, in which these resources exist.
pub fn rig_with<'a>(resources: impl IntoIterator<Item = (&'a String, &'a Value)>) -> Rig {
    let skus = read("skus.json").unwrap();
    let skus = skus.as_array().or(skus["value"].as_array()).cloned();
    let rig = Rig::new(Settings { skus, ..Settings::default() }, 0);
    let mut missing: Vec<_> = resources.into_iter().collect();
    // They refer to each other in no particular order.
    loop {
        let refused = |(id, body): &(&String, &Value)| rig.azure.cloud().put(id, writable(body)).err();
        let (left, refusals): (Vec<_>, Vec<_>) = missing.iter().filter_map(|one| Some((*one, refused(one)?))).unzip();
        if left.is_empty() {
            return rig;
        }
        assert!(left.len() < missing.len(), "{refusals:#?}");
        missing = left;
    }
}

/// The recording's mock made up ids for parts that have no name, which lead nowhere. Peerings lead to each
/// other's VNets, and so are written only under their own ids.
fn writable(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(writable).collect(),
        Value::Object(fields) => (fields.iter())
            .filter(|(key, field)| *key != "id" || !field.as_str().is_some_and(|id| id.ends_with("/None")))
            .filter(|(key, _)| *key != "virtualNetworkPeerings")
            .map(|(key, field)| (key, writable(field)))
            .collect(),
        plain => plain.clone(),
    }
}

/// The places where `ours` lacks something of `theirs`. Ids have no case, lists go by name, and empty, false and
/// absent are alike. The tag with which zaffre signs what it creates is no shortfall.
pub fn shortfalls(path: &str, theirs: &Value, ours: &Value) -> Vec<String> {
    let is_same = match (theirs, ours) {
        _ if path.ends_with(zaffre_model::names::CLUSTER_TAG) => true,
        (Value::Object(fields), _) => {
            return fields
                .iter()
                .flat_map(|(key, own)| shortfalls(&format!("{path}.{key}"), own, &ours[key]))
                .collect();
        }
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() => {
            let partner = |index: usize, name: &Value| {
                others.iter().find(|other| !name.is_null() && other["name"] == *name).unwrap_or(&others[index])
            };
            return (items.iter().enumerate())
                .flat_map(|(index, own)| shortfalls(&format!("{path}[{index}]"), own, partner(index, &own["name"])))
                .collect();
        }
        (Value::String(own), Value::String(other)) if own.starts_with('/') => own.eq_ignore_ascii_case(other),
        _ => theirs == ours || is_blank(theirs) && is_blank(ours),
    };
    if is_same { Vec::new() } else { vec![format!("{path}: {ours}, not {theirs}")] }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || *value == false || *value == "" || value.as_array().is_some_and(Vec::is_empty)
}
