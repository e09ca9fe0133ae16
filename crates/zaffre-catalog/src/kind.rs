//! Kinds and their versions.

use serde::Deserialize;
use zaffre_model::Mistake;

use crate::{Column, Object};

/// A row of the index: what is known of a kind without parsing its group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KindName {
    /// The API group, such as `network.azure.com`.
    pub group: &'static str,
    /// The kind, such as `VirtualNetwork`.
    pub kind: &'static str,
    /// The lower-case plural, such as `virtualnetworks`.
    pub plural: &'static str,
    /// The ARM type, such as `Microsoft.Network/virtualNetworks`.
    pub arm_type: &'static str,
}

impl KindName {
    /// The whole kind. Parses its group on first use.
    pub fn load(&self) -> &'static Kind {
        crate::kind(self.group, self.kind).expect("the index lists only kinds of the catalog")
    }
}

/// Names a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupKind {
    /// The API group.
    pub group: &'static str,
    /// The kind.
    pub kind: &'static str,
}

/// A namespaced Kubernetes kind that stands for one ARM type, unless it [is of Cluster API](Kind::is_cluster_api).
#[derive(Debug)]
pub struct Kind {
    /// The API group, such as `network.azure.com`.
    pub group: &'static str,
    /// The kind, such as `VirtualNetwork`.
    pub name: &'static str,
    /// The lower-case plural.
    pub plural: &'static str,
    /// The ARM type, which is the same in every version.
    pub arm_type: &'static str,
    /// Where in ARM the resource lives.
    pub scope: Scope,
    /// What `spec.owner` may name.
    pub owner: Owner,
    /// The served versions, by ascending api-version. Never empty.
    pub versions: &'static [Version],
    /// The one of `versions` that objects are stored in. It stays the same when versions are added.
    pub storage: &'static Version,
    /// What `kubectl` takes in place of the name.
    pub short_name: Option<&'static str>,
    /// The printer columns of a Cluster API kind. Those of all others show the Ready condition.
    pub columns: &'static [Column],
}

impl Kind {
    /// The served version with this name, such as `v1api20201101`.
    pub fn version(&self, name: &str) -> Option<&'static Version> {
        self.versions.iter().find(|version| version.name == name)
    }

    /// The served version that an `apiVersion` names, or the mistake in that field.
    pub fn served(&self, name: &str) -> Result<&'static Version, Mistake> {
        self.version(name).ok_or_else(|| {
            let served: Vec<_> = self.versions.iter().map(|version| version.name).collect();
            let advice = format!("use one of {}", served.join(", "));
            Mistake::new("apiVersion", Mistake::advised(format!("there is no {name:?}"), advice))
        })
    }
}

/// Where in ARM a resource lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Scope {
    /// In a resource group, directly or under a parent.
    ResourceGroup,
    /// Directly under the subscription, as a resource group is.
    Subscription,
    /// Outside any subscription.
    Tenant,
    /// Attached to any other resource.
    Extension,
}

/// What `spec.owner` may name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The spec has no `owner`.
    None,
    /// An object of this kind (`name`), or its ARM id (`armId`).
    Kind(GroupKind),
    /// An object of any kind (`group`, `kind`, `name`), or any ARM id (`armId`).
    Any,
}

/// One served version of a kind.
#[derive(Debug)]
pub struct Version {
    /// The Kubernetes version, such as `v1api20201101`.
    pub name: &'static str,
    /// The ARM type, spelled as it goes into URLs.
    pub arm_type: &'static str,
    /// The ARM api-version, such as `2020-11-01`.
    pub api_version: &'static str,
    /// The verbs that ARM offers.
    pub verbs: Verbs,
    /// The only name that ARM accepts. The spec then has no `azureName`.
    pub fixed_name: Option<&'static str>,
    /// The name in Azure when there is neither a fixed name nor an `azureName`.
    pub default_name: DefaultName,
    /// The spec, including `owner`, `azureName` and `operatorSpec`.
    pub spec: &'static Object,
    /// The status, including `conditions`.
    pub status: &'static Object,
    /// The keys of `spec.operatorSpec.secrets` and `.configMaps`.
    pub outputs: Outputs,
}

/// The HTTP verbs that ARM offers on a resource's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "the verbs are independent")]
pub struct Verbs {
    /// The resource can be read.
    pub get: bool,
    /// The resource's existence can be checked.
    pub head: bool,
    /// The resource can be written.
    pub put: bool,
    /// The resource can be deleted without its parent.
    pub delete: bool,
}

/// How a resource is named when its spec gives no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefaultName {
    /// The resource has the object's `metadata.name`.
    MetadataName,
    /// ARM needs a UUID: `metadata.name` if it is one, else one derived from the object.
    Uuid,
}

/// The values that a kind can export under fixed keys.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outputs {
    /// The keys of `spec.operatorSpec.secrets`.
    pub secrets: &'static [Output],
    /// The keys of `spec.operatorSpec.configMaps`.
    pub config_maps: &'static [Output],
}

/// One value that can be exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output {
    /// The key in the spec.
    pub key: &'static str,
    /// The path in status that it is a plain copy of. Without one, the kind's quirks say where it comes from.
    pub from_status: Option<&'static [&'static str]>,
}
