//! The named mechanisms that the recipes of a few types need. Places are JSON Pointers into ARM's body.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::table::{ByType, parse};

static TYPES: LazyLock<ByType<Mechanisms>> = LazyLock::new(|| parse(include_str!("../../quirks/mechanisms.yaml")));
static NONE: LazyLock<Mechanisms> = LazyLock::new(Mechanisms::default);

/// The mechanisms of a type; for most, none.
pub fn mechanisms(arm_type: &str) -> &'static Mechanisms {
    TYPES.get(arm_type).unwrap_or(&NONE)
}

/// What a type's recipe does beyond a PUT and a DELETE.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Mechanisms {
    /// The place of a value that the name must equal, in any case.
    pub name_equals: Option<String>,
    /// A name that some bodies must have.
    pub name_when: Option<NameWhen>,
    /// The place of a role definition's id, for which the name of a built-in role may stand.
    pub built_in_role: Option<String>,
    /// How to recover or purge a deleted resource that still holds the name.
    pub soft_delete: Option<SoftDelete>,
    /// Where Azure shows the values that the resource's own read leaves out.
    pub shown_in: Option<ShownIn>,
    /// A list that can grow too long for a Kubernetes object.
    pub status_limit: Option<StatusLimit>,
    /// What the DELETE carries.
    pub deletion: DeletionOptions,
    /// The place of the id of the subscription that the resource stands for.
    ///
    /// What the resource owns lies in that subscription, and deletion cancels it.
    pub subscription: Option<String>,
}

/// The name that is required when a field has a certain value. Both are compared in any case.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NameWhen {
    /// The place of the field.
    pub at: String,
    /// The value.
    pub is: String,
    /// The name.
    pub name: String,
}

/// Where a provider keeps its soft-deleted resources.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SoftDelete {
    /// The place of the create mode, which also takes `createOrRecover` and `purgeThenCreate`.
    pub mode: String,
    /// The collection under the provider's `locations/LOCATION`.
    pub collection: String,
    /// The place, in a deleted resource, of the id that it had.
    pub original_id: String,
}

/// A child whose read shows what the resource's own leaves out.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ShownIn {
    /// The end of the child's id, such as `config/web`.
    pub child: String,
    /// By each place in the resource, the place in the child that shows it.
    pub places: BTreeMap<String, String>,
    /// The places are modes that exclude each other, and the first one that the child shows is in force.
    #[serde(default)]
    pub are_modes: bool,
}

/// A list that is left out of status above a length.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StatusLimit {
    /// Its key under `properties`.
    pub list: String,
    /// The most items that are shown.
    pub items: usize,
}

/// What a DELETE carries besides the id and the api-version.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct DeletionOptions {
    /// Query parameters.
    pub query: BTreeMap<String, String>,
    /// The `If-Match` header.
    pub if_match: Option<String>,
    /// There is no DELETE, and an object goes as under `detach-on-delete` instead of waiting for its parent.
    pub detaches: bool,
}
