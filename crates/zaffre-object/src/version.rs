//! Which version an object was written for, which decides the api-version that ARM is called with.
//!
//! Conversion changes only `apiVersion`, so the stored object does not say. Those who *apply* whole manifests choose
//! the version; edits, patches and annotations go through whichever version a client prefers, and choose nothing.
//! The `zaffre.dev/version` annotation remembers the choice and what each applier had applied by then, since
//! applying another version moves neither the generation nor a timestamp.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use zaffre_catalog::{Kind, Version};
use zaffre_model::names::{FIELD_MANAGER, record};

pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// Client-side apply counts as this manager, whose server-side apply keeps [`LAST_APPLIED`] up to date.
const KUBECTL: &str = "kubectl";
/// Its manifest takes the place of the whole object, our annotation included, unless it is an export.
const REPLACE: &str = "kubectl-replace";
/// Managers that send whole manifests as plain updates.
const HELM: [&str; 2] = ["helm", "helm-controller"];

/// The version of an object.
#[derive(Clone, Debug)]
pub(crate) struct Chosen {
    /// The version to validate and render at.
    pub version: &'static Version,
    /// What `zaffre.dev/version` should hold.
    pub annotation: String,
}

/// The content of the annotation.
#[derive(Serialize, Deserialize)]
struct Record {
    version: String,
    /// The version that each applier had applied. A bare version name, as a user may set it, has none.
    #[serde(rename = "appliedBy")]
    applied_by: Option<BTreeMap<String, String>>,
}

/// The last manifest that one manager applied.
struct Applied {
    version: &'static Version,
    /// It held our annotation, so it is an export, whose `apiVersion` is only the one that it was read at.
    is_export: bool,
}

/// An entry of `managedFields`.
struct Writer<'a> {
    manager: &'a str,
    version: &'static Version,
    is_apply: bool,
    time: Option<&'a str>,
    fields: &'a Value,
}

/// The version that the operator renders a stored object at. The object must still have its `managedFields`.
pub fn written_version(kind: &'static Kind, object: &Value) -> &'static Version {
    choose(kind, object).version
}

/// Chooses the version of an object that still has its `managedFields`.
pub(crate) fn choose(kind: &'static Kind, object: &Value) -> Chosen {
    let writers = writers(kind, object);
    let appliers = appliers(kind, object, &writers);
    let stored = object["metadata"]["annotations"][record::VERSION].as_str().unwrap_or_default();
    let record =
        serde_json::from_str(stored).unwrap_or_else(|_| Record { version: stored.trim().to_owned(), applied_by: None });
    let recorded = kind.version(&record.version);

    let is_news = |manager: &str, applied: &Applied| match (recorded, &record.applied_by) {
        (None, None) => true,
        (Some(_), None) => false,
        (_, Some(seen)) => !applied.is_export && seen.get(manager).is_none_or(|seen| seen != applied.version.name),
    };
    let newly_applied = appliers
        .iter()
        .filter(|(manager, applied)| is_news(manager, applied))
        .map(|(_, applied)| applied.version)
        .max_by_key(|version| version.api_version);
    let is_of_another_release = newly_applied.or(recorded).is_none() && record.applied_by.is_some();
    let wanted =
        newly_applied.or(recorded).or_else(|| replacer(&writers)).or_else(|| author(&writers)).unwrap_or(kind.storage);
    let version = fit(kind, wanted, &writers, &object["spec"]);

    // An annotation that is part of a manifest would be put back by the next apply, so it is not touched needlessly.
    let is_in_manifest = appliers.values().any(|applied| applied.is_export);
    let annotation = if is_of_another_release || is_in_manifest && version.name == record.version {
        stored.to_owned()
    } else {
        let seen = appliers.iter().map(|(manager, applied)| ((*manager).to_owned(), applied.version.name.to_owned()));
        let record = Record { version: version.name.to_owned(), applied_by: Some(seen.collect()) };
        serde_json::to_string(&record).expect("a record holds only strings")
    };
    Chosen { version, annotation }
}

/// The version that another release has recorded for the object, if this one lacks it.
pub fn unknown_version(kind: &Kind, object: &Value) -> Option<String> {
    let record: Record = serde_json::from_str(object["metadata"]["annotations"][record::VERSION].as_str()?).ok()?;
    Some(record.version).filter(|name| record.applied_by.is_some() && kind.version(name).is_none())
}

/// Whether `kubectl replace` has set a field of the spec. Only then do `managedFields` tell the version of its manifest.
pub fn is_chosen_by_replacement(kind: &Kind, object: &Value) -> bool {
    replacer(&writers(kind, object)).is_some()
}

fn version_of(kind: &Kind, holder: &Value) -> Option<&'static Version> {
    kind.version(holder["apiVersion"].as_str()?.rsplit('/').next()?)
}

fn writers<'a>(kind: &Kind, object: &'a Value) -> Vec<Writer<'a>> {
    let entries = object["metadata"]["managedFields"].as_array().into_iter().flatten();
    entries.filter_map(|entry| writer(kind, entry)).collect()
}

fn writer<'a>(kind: &Kind, entry: &'a Value) -> Option<Writer<'a>> {
    let is_a_user = entry["manager"] != FIELD_MANAGER && entry["subresource"].as_str().is_none_or(str::is_empty);
    is_a_user.then_some(Writer {
        manager: entry["manager"].as_str().unwrap_or_default(),
        version: version_of(kind, entry)?,
        is_apply: entry["operation"] == "Apply",
        time: entry["time"].as_str(),
        fields: &entry["fieldsV1"],
    })
}

fn appliers<'a>(kind: &Kind, object: &Value, writers: &[Writer<'a>]) -> BTreeMap<&'a str, Applied> {
    let mut manifests: Vec<_> = writers.iter().filter(|writer| writer.sends_manifests()).collect();
    // Updates leave one entry a version, so a manager's last must come last.
    manifests.sort_by_key(|writer| (writer.is_apply, writer.time, writer.version.api_version));
    let owned_record = format!("f:{}", record::VERSION);
    let mut appliers = BTreeMap::new();
    for writer in manifests {
        let is_export = writer.fields["f:metadata"]["f:annotations"].get(&owned_record).is_some();
        appliers.insert(writer.manager, Applied { version: writer.version, is_export });
    }
    if let Some(text) = object["metadata"]["annotations"][LAST_APPLIED].as_str()
        && let Ok(manifest) = serde_json::from_str::<Value>(text)
        && let Some(version) = version_of(kind, &manifest)
    {
        let is_export = manifest["metadata"]["annotations"].get(record::VERSION).is_some();
        appliers.insert(KUBECTL, Applied { version, is_export });
    }
    appliers
}

/// Whether an entry of `managedFields` is of someone who applies whole manifests. `kind` is none outside the catalog.
pub(crate) fn is_of_applier(kind: Option<&Kind>, entry: &Value) -> bool {
    let is_client_side = entry["fieldsV1"]["f:metadata"]["f:annotations"].get(format!("f:{LAST_APPLIED}")).is_some();
    is_client_side
        || match kind {
            Some(kind) => writer(kind, entry).is_some_and(|writer| writer.sends_manifests()),
            None => entry["operation"] == "Apply" || HELM.iter().any(|helm| entry["manager"] == *helm),
        }
}

impl Writer<'_> {
    fn sends_manifests(&self) -> bool {
        if self.is_apply { self.holds_a_whole_spec() } else { HELM.contains(&self.manager) }
    }

    /// Tells a manifest from a partial apply, such as a controller's that sets one tag.
    fn holds_a_whole_spec(&self) -> bool {
        let mut required = self.version.spec.fields.iter().filter(|field| field.required);
        self.fields
            .get("f:spec")
            .is_some_and(|spec| required.all(|field| spec.get(format!("f:{}", field.name)).is_some()))
    }
}

/// The version of the last replacement that changed the spec.
fn replacer(writers: &[Writer<'_>]) -> Option<&'static Version> {
    let replacements =
        writers.iter().filter(|writer| writer.manager == REPLACE && writer.fields.get("f:spec").is_some());
    replacements.max_by_key(|writer| (writer.time, writer.version.api_version)).map(|writer| writer.version)
}

/// The version of whoever created the object, or else wrote most of its spec.
fn author(writers: &[Writer<'_>]) -> Option<&'static Version> {
    fn size(fields: &Value) -> usize {
        fields.as_object().map_or(0, |fields| 1 + fields.values().map(size).sum::<usize>())
    }
    let rank = |writer: &&Writer<'_>| (writer.fields["f:spec"].get(".").is_some(), size(&writer.fields["f:spec"]));
    writers.iter().max_by_key(rank).map(|writer| writer.version)
}

/// `wanted`, unless the spec has a field that only other versions have.
///
/// Then a version that someone wrote through is best, and after that the nearest stable one, newer before older.
/// If no version has every field, validation will name those that `wanted` lacks.
fn fit(kind: &'static Kind, wanted: &'static Version, writers: &[Writer<'_>], spec: &Value) -> &'static Version {
    if kind.versions.len() == 1 || wanted.has_fields_of(spec) {
        return wanted;
    }
    let newer = kind.versions.iter().filter(|version| version.api_version >= wanted.api_version);
    let older = kind.versions.iter().rev().filter(|version| version.api_version < wanted.api_version);
    let is_written = |version: &Version| {
        writers.iter().any(|writer| writer.version.name == version.name && writer.fields.get("f:spec").is_some())
    };
    newer
        .chain(older)
        .filter(|version| version.has_fields_of(spec))
        .min_by_key(|version| (!is_written(version), version.name.ends_with("preview")))
        .unwrap_or(wanted)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_replacement_chooses_the_version_unless_it_holds_the_annotation() {
        let kind = zaffre_catalog::kind("network.azure.com", "RouteTable").unwrap();
        let entry = |manager: &str, version: &str, spec: Value| {
            let api_version = format!("network.azure.com/{version}");
            json!({ "manager": manager, "operation": "Update", "apiVersion": api_version, "fieldsV1": { "f:spec": spec } })
        };
        let mut object = json!({
            "metadata": { "managedFields": [
                entry("kubectl-create", "v1api20201101", json!({ ".": {}, "f:location": {} })),
                entry(REPLACE, "v1api20240301", json!({ "f:tags": {} })),
            ] },
            "spec": { "location": "westus2", "tags": { "team": "a" } },
        });
        assert_eq!(choose(kind, &object).version.name, "v1api20240301");

        object["metadata"]["annotations"][record::VERSION] = json!(r#"{"version":"v1api20201101","appliedBy":{}}"#);
        assert_eq!(choose(kind, &object).version.name, "v1api20201101");
    }
}
