//! CAPZ's tags, on which ownership rests.

use std::collections::BTreeMap;

use serde_json::Value;

pub(crate) type Tags = BTreeMap<String, String>;

const OWNER_PREFIX: &str = "sigs.k8s.io_cluster-api-provider-azure_cluster_";
const ROLE: &str = "sigs.k8s.io_cluster-api-provider-azure_role";
const OWNED: &str = "owned";

/// The name and value of the tag that makes a resource the cluster's.
pub fn ownership(cluster_name: &str) -> (String, String) {
    (format!("{OWNER_PREFIX}{cluster_name}"), OWNED.to_owned())
}

/// The tags of a resource that the cluster owns. They win over `additional` ones.
pub(crate) fn owned(cluster_name: &str, name: Option<&str>, role: Option<&str>, additional: &Tags) -> Tags {
    let mut tags = additional.clone();
    tags.extend([ownership(cluster_name)]);
    tags.extend(name.map(|name| ("Name".to_owned(), name.to_owned())));
    tags.extend(role.map(|role| (ROLE.to_owned(), role.to_owned())));
    tags
}

/// The cluster that a tag of this name speaks of, if any.
pub(crate) fn cluster_in(tag_name: &str) -> Option<&str> {
    let (prefix, cluster) = tag_name.split_at_checked(OWNER_PREFIX.len())?;
    prefix.eq_ignore_ascii_case(OWNER_PREFIX).then_some(cluster)
}

/// The clusters whose ownership tag a resource carries.
pub fn owners(body: &Value) -> impl Iterator<Item = &str> {
    let tags = body["tags"].as_object().into_iter().flatten();
    tags.filter(|(_, value)| *value == OWNED).filter_map(|(name, _)| cluster_in(name))
}

/// Whether a resource carries this cluster's ownership tag.
pub(crate) fn is_owned_by(body: &Value, cluster_name: &str) -> bool {
    owners(body).any(|owner| owner.eq_ignore_ascii_case(cluster_name))
}
