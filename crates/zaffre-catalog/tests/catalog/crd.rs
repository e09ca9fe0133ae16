//! CRDs lose and refuse nothing when an object goes through another version.

use serde_json::{Map, Value};
use zaffre_catalog::{Contract, crd, kind, kind_names};

/// What kubectl's client-side apply can keep in an annotation, which is far less than etcd takes.
const LARGEST: usize = 256 * 1024;
/// The seven versions of this kind need server-side apply, as the manual says.
const OVERSIZED: &str = "ManagedCluster";

/// Two versions' schemas must keep the same fields and accept the same values, unless one keeps anything.
fn assert_alike(left: &Value, right: &Value, path: &str) {
    if left.get("type").is_none() || right.get("type").is_none() {
        let is_opaque = |schema: &Value| schema["x-kubernetes-preserve-unknown-fields"] == true;
        assert!(is_opaque(left) || is_opaque(right) || left == right, "{path}");
        return;
    }
    let checks = |schema: &Value| -> Map<String, Value> {
        let is_check =
            |keyword: &str| !["description", "properties", "items", "additionalProperties"].contains(&keyword);
        let keywords = schema.as_object().into_iter().flatten();
        keywords.filter(|(keyword, _)| is_check(keyword)).map(|(key, value)| (key.clone(), value.clone())).collect()
    };
    assert_eq!(checks(left), checks(right), "{path}");
    for (name, field) in left["properties"].as_object().into_iter().flatten() {
        assert!(right["properties"].get(name).is_some(), "{path}.{name} would be pruned");
        assert_alike(field, &right["properties"][name], &format!("{path}.{name}"));
    }
    for inner in ["items", "additionalProperties"].into_iter().filter(|inner| left.get(inner).is_some()) {
        assert_alike(&left[inner], &right[inner], &format!("{path}[]"));
    }
}

#[test]
fn every_version_keeps_and_accepts_what_the_others_do() {
    for name in kind_names() {
        let crd = crd::definition(name.load(), Contract::default());
        assert!(crd.to_string().len() < if name.kind == OVERSIZED { 2 * LARGEST } else { LARGEST }, "{}", name.kind);
        let versions = crd["spec"]["versions"].as_array().unwrap();
        assert_eq!(versions.iter().filter(|version| version["storage"] == true).count(), 1, "{}", name.kind);
        for (left, right) in versions.iter().flat_map(|left| versions.iter().map(move |right| (left, right))) {
            for part in ["spec", "status"] {
                let [left, right] =
                    [left, right].map(|version| &version["schema"]["openAPIV3Schema"]["properties"][part]);
                if !left.is_null() || !right.is_null() {
                    assert_alike(left, right, &format!("{}.{part}", name.kind));
                }
            }
        }
    }
}

#[test]
fn a_field_whose_type_differs_is_opaque_in_every_version() {
    let crd = crd::definition(kind("cache.azure.com", "Redis").unwrap(), Contract::default());
    let path = "/schema/openAPIV3Schema/properties/spec/properties/redisConfiguration/properties/additionalProperties";
    for version in crd["spec"]["versions"].as_array().unwrap() {
        assert_eq!(version.pointer(path).unwrap()["additionalProperties"].get("type"), None, "{}", version["name"]);
    }
}
