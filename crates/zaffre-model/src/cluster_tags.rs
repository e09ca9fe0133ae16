//! The tags in Azure that say which cluster a resource belongs to.

use serde_json::Value;

use crate::names::CLUSTER_TAG;

const OWNER_PREFIX: &str = "sigs.k8s.io_cluster-api-provider-azure_cluster_";

/// The value of a resource's tag, whose name Azure matches in any case.
pub fn tag<'a>(body: &'a Value, name: &str) -> Option<&'a str> {
    body.get("tags")?.as_object()?.iter().find(|(own, _)| own.eq_ignore_ascii_case(name))?.1.as_str()
}

/// How the resources of one cluster are known.
///
/// CAPZ's tag holds only the cluster's name, which is not unique. So what zaffre creates is also *signed* with the
/// cluster's namespace and name, in [`CLUSTER_TAG`]. What CAPZ or release 0.1.0 created has no signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterTags {
    /// The Cluster's name.
    pub name: String,
    /// The cluster's own signature, followed by any others that count as its own.
    pub signatures: Vec<String>,
}

impl ClusterTags {
    /// The value of CAPZ's tag on what a cluster owns.
    pub const OWNED: &str = "owned";

    /// The name of CAPZ's tag for this cluster.
    pub fn ownership_tag(&self) -> String {
        format!("{OWNER_PREFIX}{}", self.name)
    }

    /// The cluster that a tag of this name speaks of, if it is one of CAPZ's.
    pub fn cluster_in(tag_name: &str) -> Option<&str> {
        let (prefix, cluster) = tag_name.split_at_checked(OWNER_PREFIX.len())?;
        prefix.eq_ignore_ascii_case(OWNER_PREFIX).then_some(cluster)
    }

    /// The names of the clusters whose ownership tag a resource bears.
    pub fn owners_of(body: &Value) -> impl Iterator<Item = &str> {
        let tags = body["tags"].as_object().into_iter().flatten();
        tags.filter(|(_, value)| *value == Self::OWNED).filter_map(|(name, _)| Self::cluster_in(name))
    }

    /// Whether the resource is this cluster's.
    pub fn own(&self, body: &Value) -> bool {
        self.is_named_on(body) && self.namesake_on(body).is_none()
    }

    /// The signature of the other cluster of this name to which the resource belongs, if there is one.
    pub fn namesake_on<'a>(&self, body: &'a Value) -> Option<&'a str> {
        tag(body, CLUSTER_TAG)
            .filter(|signer| self.is_named_on(body) && self.signatures.iter().all(|own| own != signer))
    }

    fn is_named_on(&self, body: &Value) -> bool {
        Self::owners_of(body).any(|owner| owner.eq_ignore_ascii_case(&self.name))
    }
}
