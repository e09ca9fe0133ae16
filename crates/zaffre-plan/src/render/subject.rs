//! The object that is being planned.

use serde_json::Value;
use zaffre_catalog::{Kind, Verbs, Version};

use super::text;

/// A Kubernetes object, with the kind and the version that it is read as.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// Its kind.
    pub kind: &'static Kind,
    /// The version that it was applied at, whatever its `apiVersion` says.
    pub version: &'static Version,
    /// The whole object.
    pub object: &'a Value,
}

impl<'a> Subject<'a> {
    /// The ARM type, spelt as it goes into URLs.
    pub fn arm_type(&self) -> &'a str {
        self.given_or("type", self.version.arm_type)
    }

    /// The ARM api-version.
    pub fn api_version(&self) -> &'a str {
        self.given_or("apiVersion", self.version.api_version)
    }

    /// Whether ARM can delete the resource by itself.
    pub fn has_delete(&self) -> bool {
        self.verbs().delete
    }

    /// Whether ARM shows the resource's body.
    pub fn has_get(&self) -> bool {
        self.verbs().get
    }

    pub(crate) fn spec(&self) -> &'a Value {
        &self.object["spec"]
    }

    pub(crate) fn metadata(&self, key: &str) -> &'a str {
        self.object["metadata"][key].as_str().unwrap_or_default()
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&'a str> {
        text(&self.object["metadata"]["annotations"], key)
    }

    fn given_or(&self, field: &str, fixed: &'static str) -> &'a str {
        if self.kind.is_generic() { self.spec()[field].as_str().unwrap_or_default() } else { fixed }
    }

    /// An `ArmResource` or a typed kind borrows the verbs of the kind that has its type and api-version, if there is one.
    /// At another api-version it only learns from that kind whether there is a DELETE, which no definition tells.
    fn verbs(&self) -> Verbs {
        if !self.kind.is_unreviewed() {
            return self.version.verbs;
        }
        let mut known = (zaffre_catalog::kind_names().iter())
            .filter(|name| name.arm_type.eq_ignore_ascii_case(self.arm_type()))
            .flat_map(|name| name.load().versions);
        if let Some(same) = known.clone().find(|version| version.api_version.eq_ignore_ascii_case(self.api_version())) {
            return same.verbs;
        }
        let definition = zaffre_catalog::arm::resource_type(self.arm_type(), self.api_version());
        Verbs {
            get: definition.is_none_or(|definition| definition.is_readable),
            delete: known.clone().next().is_none() || known.any(|version| version.verbs.delete),
            ..self.version.verbs
        }
    }
}
