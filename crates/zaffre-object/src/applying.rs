//! What applying a manifest makes of a stored object, worked out with no request, since even a dry run needs the
//! right to write. A list counts as one value.

use json_patch::merge;
use serde_json::{Value, json};
use zaffre_catalog::Kind;

use crate::version::{LAST_APPLIED, is_of_applier};

/// Where a manifest and other writers can both have fields.
const SHARED: [&[&str]; 5] =
    [&["spec"], &["data"], &["binaryData"], &["metadata", "labels"], &["metadata", "annotations"]];
/// What the API server and controllers keep, whatever a manifest says.
const KEPT_METADATA: [&str; 6] =
    ["uid", "generation", "creationTimestamp", "deletionTimestamp", "finalizers", "ownerReferences"];
/// Cluster API's controllers apply the objects that they derive from others.
const CLUSTER_API_MANAGERS: &str = "capi-";

/// The object after `manifest` is applied to `stored`, which is null for a new one. `kind` is none outside the catalog.
///
/// What only earlier manifests have set goes, and what others have set stays.
pub fn applied(kind: Option<&Kind>, stored: &Value, manifest: &Value) -> Value {
    let (appliers, others): (Vec<_>, Vec<_>) = entries(stored).partition(|entry| is_of_applier(kind, entry));
    let mut object = manifest.clone();
    for path in SHARED {
        let owned = |entries: &[&'_ Value]| -> Vec<Value> {
            let at = |entry: &&Value| path.iter().fold(&entry["fieldsV1"], |set, key| &set[format!("f:{key}")]).clone();
            entries.iter().map(at).collect()
        };
        let [mut value, given] = [stored, manifest].map(|whole| path.iter().fold(whole, |at, key| &at[key]).clone());
        withdraw(&mut value, &Vec::from_iter(&owned(&appliers)), &Vec::from_iter(&owned(&others)));
        if !given.is_null() {
            merge(&mut value, &given);
        }
        if !value.is_null() {
            *path.iter().fold(&mut object, |at, key| &mut at[key]) = value;
        }
    }
    for field in KEPT_METADATA {
        object["metadata"][field] = stored["metadata"][field].clone();
    }
    if kind.is_some() {
        object["status"] = stored["status"].clone();
        // By these the operator chooses the version.
        object["metadata"]["managedFields"] = json!(others);
        if !object["metadata"]["annotations"].is_array() {
            merge(&mut object["metadata"], &json!({ "annotations": { LAST_APPLIED: manifest.to_string() } }));
        }
    }
    object
}

/// Whether the object comes from a manifest, and not from a controller that has passed its labels on.
pub fn was_applied(kind: Option<&Kind>, stored: &Value) -> bool {
    let is_derived = |entry: &Value| entry["manager"].as_str().is_some_and(|by| by.starts_with(CLUSTER_API_MANAGERS));
    stored["metadata"]["annotations"][LAST_APPLIED].is_string()
        || entries(stored).any(|entry| is_of_applier(kind, entry) && !is_derived(entry))
}

fn entries(stored: &Value) -> impl Iterator<Item = &Value> {
    stored["metadata"]["managedFields"].as_array().into_iter().flatten()
}

/// Removes the fields that are in one of the field sets `applied` and in none of `kept`.
fn withdraw(value: &mut Value, applied: &[&Value], kept: &[&Value]) {
    fn below<'a>(sets: &[&'a Value], key: &str) -> Vec<&'a Value> {
        sets.iter().filter_map(|set| set.get(format!("f:{key}"))).collect()
    }
    let Some(fields) = value.as_object_mut() else { return };
    fields.retain(|key, field| {
        let (applied, kept) = (below(applied, key), below(kept, key));
        withdraw(field, &applied, &kept);
        applied.is_empty() || !kept.is_empty()
    });
}

#[cfg(test)]
mod tests {
    use zaffre_model::names::record;

    use super::*;
    use crate::Record;

    fn entry(manager: &str, operation: &str, fields: &Value) -> Value {
        let api_version = "network.azure.com/v1api20201101";
        json!({ "manager": manager, "operation": operation, "apiVersion": api_version, "fieldsV1": fields })
    }

    #[test]
    fn what_only_earlier_manifests_set_goes_and_what_others_set_stays() {
        let kind = zaffre_catalog::kind("network.azure.com", "RouteTable");
        let spec = json!({ "f:owner": { "f:name": {} }, "f:location": {}, "f:tags": { "f:old": {}, "f:both": {} } });
        let on_client =
            json!({ "f:spec": spec, "f:metadata": { "f:annotations": { format!("f:{LAST_APPLIED}"): {} } } });
        let whole = json!({ "f:spec": spec });
        let cases = [
            (entry("kustomize-controller", "Apply", &whole), true),
            (entry("helm", "Update", &whole), true),
            (entry("argocd-controller", "Update", &on_client), true),
            (entry("kubectl-create", "Update", &whole), false),
        ];
        for (writer, is_applier) in cases {
            let tagger = entry("tagger", "Apply", &json!({ "f:spec": { "f:tags": { "f:both": {}, "f:theirs": {} } } }));
            let stored = json!({
                "metadata": { "uid": "1", "managedFields": [writer, tagger], "annotations": { record::INTENT: "{}" } },
                "spec": { "tags": { "old": "a", "both": "a", "theirs": "a" } },
            });
            let after = applied(kind, &stored, &json!({ "metadata": {}, "spec": { "tags": { "new": "b" } } }));
            let mut tags = json!({ "both": "a", "theirs": "a", "new": "b" });
            merge(&mut tags, &json!({ "old": (!is_applier).then_some("a") }));
            assert_eq!(after["spec"]["tags"], tags, "{writer}");
            assert_eq!([&after["metadata"]["uid"], &after["metadata"]["annotations"][record::INTENT]], ["1", "{}"]);
            assert_eq!(was_applied(kind, &stored), is_applier, "{writer}");
        }
    }

    #[test]
    fn a_manifest_chooses_the_version_unless_it_is_an_export() {
        let kind = zaffre_catalog::kind("network.azure.com", "RouteTable").unwrap();
        let annotations = json!({ record::VERSION: r#"{"version":"v1api20201101","appliedBy":{}}"# });
        let stored = json!({ "metadata": { "annotations": annotations } });
        for (metadata, expected) in [(&json!({}), "v1api20240301"), (&stored["metadata"], "v1api20201101")] {
            let manifest = json!({ "apiVersion": "network.azure.com/v1api20240301", "metadata": metadata, "spec": {} });
            let after = Record::new(kind, applied(Some(kind), &stored, &manifest));
            assert_eq!(after.version.name, expected);
        }
    }
}
