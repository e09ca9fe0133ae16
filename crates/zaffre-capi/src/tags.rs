//! The tags that a cluster puts on its resources.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use zaffre_model::names::{CLUSTER_TAG, setting};
use zaffre_model::{ArmId, ClusterTags, Desired, Removal, tag};

use crate::Context;
use crate::zone::ZONE_TYPE;

pub(crate) type Tags = BTreeMap<String, String>;

const ROLE: &str = "sigs.k8s.io_cluster-api-provider-azure_role";
const MOST_TAGS: usize = 50;
const MOST_TAGS_IN_DNS: usize = 15;

/// How the resources of the cluster are known, whose object has been in these namespaces.
pub(crate) fn of(context: Context<'_>, namespaces: &BTreeSet<String>) -> ClusterTags {
    let (name, object) = (context.cluster_name(), context.azure_cluster);
    let own = format!("{}/{name}", object["metadata"]["namespace"].as_str().unwrap_or("default"));
    let earlier = namespaces.iter().map(|namespace| format!("{namespace}/{name}"));
    let predecessor = &object["metadata"]["annotations"][setting::TAKE_OVER_FROM];
    let given_by_spec = &object["spec"]["additionalTags"][CLUSTER_TAG];
    let others = [predecessor, given_by_spec].into_iter().filter_map(Value::as_str).map(str::to_owned);
    ClusterTags { name: name.to_owned(), signatures: [own].into_iter().chain(earlier).chain(others).collect() }
}

/// The tags of a resource that the cluster owns. They win over `additional` ones.
pub(crate) fn owned(cluster: &ClusterTags, name: Option<&str>, role: Option<&str>, additional: &Tags) -> Tags {
    let mut tags = additional.clone();
    tags.insert(cluster.ownership_tag(), ClusterTags::OWNED.to_owned());
    tags.extend(name.map(|name| ("Name".to_owned(), name.to_owned())));
    tags.extend(role.map(|role| (ROLE.to_owned(), role.to_owned())));
    tags
}

/// Has a create carry the cluster's signature, if Azure leaves room for it. Nothing is ever rewritten to add it.
pub(crate) fn signed(cluster: &ClusterTags, mut desired: Desired) -> Desired {
    let Some(tags) = desired.body["tags"].as_object() else { return desired };
    let is_in_dns = desired.id.arm_type().starts_with(ZONE_TYPE);
    // One place is left for the installation's owner tag.
    let count = tags.len() + desired.on_create.overrides.len() + 1;
    let has_room = count < if is_in_dns { MOST_TAGS_IN_DNS } else { MOST_TAGS };
    if has_room && tag(&desired.body, CLUSTER_TAG).is_none() {
        desired.on_create.overrides.push((format!("/tags/{CLUSTER_TAG}"), cluster.signatures[0].as_str().into()));
    }
    desired
}

/// The deletion of a resource that goes only if its tags make it the cluster's.
pub(crate) fn removal(cluster: &ClusterTags, id: ArmId, api_version: &str) -> Removal {
    Removal { only_if_tagged: Some(cluster.clone()), ..Removal::new(id, api_version) }
}
