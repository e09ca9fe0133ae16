//! What one Secret or ConfigMap of the files holds, and what it hides.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};
use zaffre_manifest::{Manifest, Variables};
use zaffre_model::Mistake;
use zaffre_plan::{Dependency, Input};

use super::placeholders::{is_encrypted, is_unfilled};
use super::review::{Review, child};

/// Why a value cannot be read from the files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Why {
    Absent,
    Encrypted,
    Sealed,
    External,
    Unfilled,
    Malformed,
}

/// A field whose value is in a Secret or a ConfigMap that cannot be read from the files.
#[derive(Clone)]
pub struct Unknown {
    /// The field's path, such as `spec.administratorLoginPassword`.
    pub field: String,
    pub input: Dependency,
    pub why: Why,
}

impl From<&Unknown> for Mistake {
    fn from(unknown: &Unknown) -> Self {
        let why = match unknown.why {
            Why::Absent => "is not in the files",
            Why::Encrypted => "is encrypted with SOPS",
            Why::Sealed => "is sealed",
            Why::External => "comes from an ExternalSecret",
            Why::Unfilled => "holds an unfilled ${…} that --var can fill",
            Why::Malformed => "has a mistake",
        };
        Self::new(&unknown.field, format!("{} {why}, so the value is unknown", title(&unknown.input)))
    }
}

pub(super) fn title(dependency: &Dependency) -> String {
    match dependency {
        Dependency::Owner(object) | Dependency::Object(object) => object.to_string(),
        Dependency::Secret(name) => format!("Secret {name:?}"),
        Dependency::ConfigMap(name) => format!("ConfigMap {name:?}"),
    }
}

/// The Secret or ConfigMap that an object is, or that a controller makes of it.
pub fn name_of(manifest: &Manifest) -> Option<Dependency> {
    let name = manifest.name().unwrap_or_default();
    match (manifest.group(), manifest.kind()) {
        ("", "ConfigMap") => Some(Dependency::ConfigMap(name.to_owned())),
        ("", "Secret") | ("bitnami.com", "SealedSecret") => Some(Dependency::Secret(name.to_owned())),
        ("external-secrets.io", "ExternalSecret") => {
            Some(Dependency::Secret(manifest.object["spec"]["target"]["name"].as_str().unwrap_or(name).to_owned()))
        }
        _ => None,
    }
}

#[derive(Default)]
pub(super) struct Stored {
    /// The values that can be read.
    pub input: Input,
    /// The keys whose values cannot be read.
    pub hidden: BTreeMap<String, Why>,
    /// Why not even the keys are known, if they are not.
    pub opaque: Option<Why>,
}

impl Stored {
    /// The values as the API server would store them. A finding never repeats one.
    pub fn of(store: &Manifest, variables: &Variables, review: &mut Review) -> Self {
        let mut stored = Self::default();
        review.refuse_repeated_keys(store);
        match store.kind() {
            "ExternalSecret" => stored.opaque = Some(Why::External),
            "SealedSecret" => {
                let spec = &store.object["spec"];
                let sections = [&spec["encryptedData"], &spec["template"]["data"]];
                let keys = sections.into_iter().filter_map(Value::as_object).flat_map(Map::keys);
                stored.hidden.extend(keys.map(|key| (key.clone(), Why::Sealed)));
            }
            _ => {
                for mistake in stored.decode(store, variables) {
                    review.refuse(store, mistake);
                    stored.opaque = Some(Why::Malformed);
                }
            }
        }
        stored
    }

    /// Why some value cannot be read, if there is such a value.
    pub fn any_hidden(&self) -> Option<Why> {
        self.opaque.or(self.hidden.values().next().copied())
    }

    fn decode(&mut self, store: &Manifest, variables: &Variables) -> Vec<Mistake> {
        let (encoded, plain) = if store.kind() == "Secret" { ("data", "stringData") } else { ("binaryData", "data") };
        let mut mistakes = Vec::new();
        self.input.uid.extend(store.object["metadata"]["uid"].as_str());
        for section in [encoded, plain] {
            let entries = &store.object[section];
            if !entries.is_null() && !entries.is_object() {
                mistakes.push(Mistake::new(section, "must be a map"));
            }
            for (key, value) in entries.as_object().into_iter().flatten() {
                let mut refuse = |what, advice: &str| {
                    mistakes.push(Mistake::new(child(section, key), Mistake::advised(what, advice)));
                };
                self.input.data.remove(key);
                self.hidden.remove(key);
                match if value.is_null() { Some("") } else { value.as_str() } {
                    None => refuse("must be a string", "put it in quotes"),
                    Some(text) if is_encrypted(text) => drop(self.hidden.insert(key.clone(), Why::Encrypted)),
                    Some(text) if is_unfilled(text, variables) => drop(self.hidden.insert(key.clone(), Why::Unfilled)),
                    Some(text) if section == plain => drop(self.input.data.insert(key.clone(), text.into())),
                    Some(text) => match BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")) {
                        Ok(bytes) => drop(self.input.data.insert(key.clone(), bytes)),
                        Err(_) => refuse("is not base64", &format!("plain text goes under {plain}")),
                    },
                }
            }
        }
        mistakes
    }
}
