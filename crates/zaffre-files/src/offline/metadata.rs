//! The parts of an object that every kind has: its names, labels and annotations.

use serde_json::{Map, Value};
use zaffre_catalog::Version;
use zaffre_manifest::Manifest;
use zaffre_model::names::is_object_name;
use zaffre_model::{Mistake, MistakeKind};
use zaffre_object::annotation::{self, Holder};

use super::kinds::{self, SLIPS};
use super::review::{Level, Review, child};

const OBJECT_FIELDS: [&str; 5] = ["apiVersion", "kind", "metadata", "spec", "status"];
const METADATA_FIELDS: [&str; 15] = [
    "annotations",
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "labels",
    "managedFields",
    "name",
    "namespace",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
];
const LONGEST_NAME: usize = 253;
const LONGEST_LABEL: usize = 63;

/// Reports what the API server would refuse.
pub(super) fn check(manifest: &Manifest, version: &Version, review: &mut Review) {
    let (object, metadata) = (&manifest.object, &manifest.object["metadata"]);
    for (holder, path, known) in [(object, "", &OBJECT_FIELDS[..]), (metadata, "metadata", &METADATA_FIELDS)] {
        for key in holder.as_object().into_iter().flat_map(Map::keys).filter(|key| !known.contains(&key.as_str())) {
            let fault = "is not a field of a Kubernetes object";
            let mistake = if version.spec.field(key).is_some() {
                Mistake::advised(fault, "it belongs under spec")
            } else {
                kinds::misspelt(fault.to_owned(), key, known.iter().copied())
            };
            let field = child(path, key);
            // SOPS leaves its notes in every document of a file, and takes them out when it decrypts.
            if field != "sops" {
                review.refuse_field(manifest, &field, mistake);
            }
        }
    }
    match manifest.name() {
        None => review.refuse_field(manifest, "metadata.name", Mistake::missing()),
        Some(name) if !is_object_name(name) => {
            let rule = "lower-case letters and digits, with - and . only between them";
            review.refuse_field(manifest, "metadata.name", format!("must be up to {LONGEST_NAME} {rule}"));
        }
        Some(_) => {}
    }
    if manifest
        .namespace()
        .is_some_and(|name| name.len() > LONGEST_LABEL || name.contains('.') || !is_object_name(name))
    {
        let rule = "lower-case letters and digits, with - only between them";
        review.refuse_field(manifest, "metadata.namespace", format!("must be up to {LONGEST_LABEL} {rule}"));
    }
    check_entries(manifest, review);
}

/// Reports the annotations and labels that the API server would refuse.
pub(super) fn check_entries(manifest: &Manifest, review: &mut Review) {
    let metadata = &manifest.object["metadata"];
    for section in ["annotations", "labels"] {
        let path = child("metadata", section);
        if !metadata[section].is_null() && !metadata[section].is_object() {
            review.refuse_field(manifest, &path, "must be a map");
        }
        for (key, value) in metadata[section].as_object().into_iter().flatten() {
            if let Some(fault) = entry_fault(key, value, section == "labels") {
                review.refuse_field(manifest, &child(&path, key), fault);
            }
        }
    }
}

fn entry_fault(key: &str, value: &Value, is_label: bool) -> Option<Mistake> {
    let rule = || format!("up to {LONGEST_LABEL} letters and digits, with -, _ and . only between them");
    let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
    let is_prefix = |prefix: &str| is_object_name(&if is_label { prefix.to_owned() } else { prefix.to_lowercase() });
    match value {
        _ if !is_word(name) || !prefix.is_none_or(is_prefix) => {
            Some(format!("the key must be {}, after an optional domain and a slash", rule()).into())
        }
        Value::String(text) if is_label && !text.is_empty() && !is_word(text) => {
            Some(format!("must be {}", rule()).into())
        }
        Value::String(_) | Value::Null => None,
        _ => Some(Mistake::advised("must be a string", "put it in quotes")),
    }
}

fn is_word(text: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric();
    let has_plain_ends = text.starts_with(is_plain) && text.ends_with(is_plain);
    text.len() <= LONGEST_LABEL
        && has_plain_ends
        && text.chars().all(|letter| is_plain(letter) || "-_.".contains(letter))
}

/// Reports the annotations and labels that the operator would refuse, and those that it would pass over for a slip in the name.
pub(super) fn check_policies(manifest: &Manifest, holder: Holder, review: &mut Review) {
    for (name, value) in manifest.object["metadata"]["annotations"].as_object().into_iter().flatten() {
        let Some(value) = value.as_str() else { continue };
        let field = child("metadata.annotations", name);
        let likely = kinds::nearest(name, annotation::names(), SLIPS).filter(|likely| likely != name);
        match annotation::check(holder, name, value).map_err(Mistake::from) {
            Err(mistake) => {
                // A message that names the likely annotation already needs no second hint.
                let hint =
                    likely.filter(|likely| mistake.kind != MistakeKind::SlipFor(likely) && !name.contains(likely));
                review.refuse_field(manifest, &field, Mistake::suggesting(mistake, hint));
            }
            Ok(()) if likely.is_some() => {
                review.add(manifest, Level::Doubt, Mistake::new(field, Mistake::suggesting("has no effect", likely)));
            }
            Ok(()) => {}
        }
    }
    for name in manifest.object["metadata"]["labels"].as_object().into_iter().flat_map(Map::keys) {
        if let Err(problem) = annotation::check_label(holder, name) {
            review.refuse_field(manifest, &child("metadata.labels", name), problem);
        }
    }
}
