//! How types differ in ways that need no code. The data is in `habits.yaml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::id::{Id, guid};
use crate::{json, regions};

/// How a provider answers a write that it accepts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Form {
    /// It is done at once.
    #[default]
    Sync,
    /// It is done at once. A create has the resource's own URL as `Location`, which is not for polling.
    SyncWithLocation,
    /// A PUT answers 200 or 201 with the resource, a DELETE 202; both with `Azure-AsyncOperation`.
    AsyncOperation,
    /// 202 with `Azure-AsyncOperation` and `Location`. A new resource cannot be read until it is made.
    Accepted,
    /// 202 with `Location` alone.
    Location,
    /// A PUT gives no URL to poll, so only `provisioningState` tells its end. A DELETE answers as for `Location`.
    ProvisioningState,
}

/// Habits that a type shares with the types below it, unless they have their own.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Style {
    pub put: Form,
    /// The form of a PATCH, where it is not that of a PUT.
    pub patch: Option<Form>,
    pub delete: Form,
    pub etag: Option<Etag>,
    pub location: LocationSpelling,
    /// Ids come back with `resourcegroups` in lower case.
    pub lower_case_id: bool,
    /// Only one operation runs at a time in a top-level resource and its children.
    pub one_at_a_time: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Etag {
    Weak,
    Quoted,
    Bare,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum LocationSpelling {
    /// `westus2`
    #[default]
    Name,
    /// `West US 2`
    Display,
}

/// The habits of one type.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Habits {
    style: Option<Style>,
    /// A template for what Azure adds where the PUT said nothing.
    pub adds: Value,
    /// The same, by the JSON Pointer of a field that must be set and not false.
    pub adds_if: BTreeMap<String, Value>,
    /// By JSON Pointer, values that come back as others.
    pub rewrites: BTreeMap<String, BTreeMap<String, Value>>,
    /// Templates for the answers to POSTs, by lower-case name.
    pub actions: BTreeMap<String, Value>,
    /// Templates for the children that come with a new resource, by `type/name`.
    pub comes_with: BTreeMap<String, Value>,
    /// The same for the children that always exist, so that a DELETE can only reset them.
    pub settings: BTreeMap<String, Value>,
    /// Groups of JSON Pointers, of each of which a body may set only one.
    pub exclusive: Vec<Vec<String>>,
    /// How a GET answers when the resource is missing and its parent is not.
    pub absent: Absent,
    /// Children that also show in this resource's body.
    pub lists: Vec<ChildList>,
    /// It is served although the catalog lacks it.
    pub needs_no_definition: bool,
    /// The methods that it answers with 405.
    pub refuses: Vec<String>,
    /// The code of its 404, where that is the provider's own.
    pub not_found: Option<String>,
    /// No two may share a name, in any subscription; the code of the 409.
    pub name_taken: Option<String>,
    /// The code of the 400 for deleting it while another resource uses it.
    pub in_use: Option<String>,
    /// A DELETE answers 204, not 404, when the parent is missing.
    pub outlives_parent: bool,
}

impl Habits {
    /// Respells the values that come back as others.
    pub(crate) fn rewrite(&self, body: &mut Value) {
        for (pointer, rewrites) in &self.rewrites {
            if let Some(slot) = body.pointer_mut(pointer)
                && let Some(rewritten) = rewrites.get(json::text(slot))
            {
                *slot = rewritten.clone();
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Absent {
    #[default]
    NotFound,
    Forbidden,
    NoContent,
}

/// A list in a parent's body whose items are resources.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct ChildList {
    /// A JSON Pointer into the parent.
    pub at: String,
    /// The last segment of the children's type.
    pub segment: String,
    #[serde(default)]
    pub left_out: LeftOut,
    /// An item is the child's name and properties side by side.
    #[serde(default)]
    pub flat: bool,
}

/// What a parent's PUT does to the children that it does not name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum LeftOut {
    #[default]
    Deleted,
    /// They are deleted only if the list itself is sent.
    DeletedIfListed,
    Kept,
}

static TABLE: LazyLock<BTreeMap<String, Habits>> =
    LazyLock::new(|| serde_saphyr::from_str(include_str!("habits.yaml")).expect("habits.yaml is tested to parse"));

/// The habits of a lower-case type.
pub(crate) fn of(kind: &str) -> &'static Habits {
    static NONE: LazyLock<Habits> = LazyLock::new(Habits::default);
    TABLE.get(kind).unwrap_or(&NONE)
}

/// The style of a lower-case type, or else of the nearest type or namespace above it.
pub(crate) fn style(kind: &str) -> Style {
    std::iter::successors(Some(kind), |kind| Some(kind.rsplit_once('/')?.0))
        .find_map(|kind| of(kind).style)
        .unwrap_or_default()
}

/// What the placeholders of a template stand for.
pub(crate) struct Subject<'a> {
    pub id: &'a Id,
    /// Tells a resource from an earlier one of the same id, so that it gets other keys.
    pub serial: u64,
    pub body: &'a Value,
    pub tenant: &'a str,
}

impl Subject<'_> {
    pub(crate) fn guid(&self, label: &str) -> String {
        guid(&format!("{} {} {label}", self.id.key(), self.serial))
    }

    /// Replaces the placeholders in every string of a template.
    pub(crate) fn expand(&self, template: &Value) -> Value {
        match template {
            Value::String(text) => match text.strip_prefix("base64:") {
                Some(text) => BASE64_STANDARD.encode(self.expand_text(text)).into(),
                None => self.expand_text(text).into(),
            },
            Value::Array(items) => items.iter().map(|item| self.expand(item)).collect(),
            Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), self.expand(value))).collect(),
            other => other.clone(),
        }
    }

    fn expand_text(&self, mut rest: &str) -> String {
        let mut expanded = String::new();
        while let Some((before, after)) = rest.split_once('<')
            && let Some((placeholder, after)) = after.split_once('>')
        {
            expanded.push_str(before);
            expanded.push_str(&self.value_of(placeholder));
            rest = after;
        }
        expanded + rest
    }

    fn value_of(&self, placeholder: &str) -> String {
        match placeholder.split_once(' ').unwrap_or((placeholder, "")) {
            ("name", _) => self.id.name().to_owned(),
            ("root", _) => self.id.root().name().to_lowercase(),
            ("group", _) => self.id.group().unwrap_or_default().name().to_owned(),
            ("location", _) => regions::name(json::text(&self.body["location"])),
            ("at", pointer) => self.body.pointer(pointer).map(json::text).unwrap_or_default().to_owned(),
            ("tenant", _) => self.tenant.to_owned(),
            ("guid", label) => self.guid(label),
            ("hash", label) => self.guid(label)[..8].to_owned(),
            ("key", label) => BASE64_STANDARD.encode(self.guid(label).replace('-', "")),
            _ => format!("<{placeholder}>"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_placeholder_in_the_table_is_known() {
        let id = Id::parse("/subscriptions/s/resourceGroups/g/providers/A.B/things/t").unwrap();
        let subject = Subject { id: &id, serial: 1, body: &Value::Null, tenant: "t" };
        for (kind, habits) in TABLE.iter() {
            for template in habits
                .actions
                .values()
                .chain(habits.comes_with.values())
                .chain(habits.settings.values())
                .chain(habits.adds_if.values())
                .chain([&habits.adds])
            {
                assert!(!subject.expand(template).to_string().contains('<'), "{kind}");
            }
        }
    }
}
