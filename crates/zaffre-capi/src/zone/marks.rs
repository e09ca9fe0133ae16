//! The marks on records, links and zones, and what else Azure shows of them. Marks are stored in Azure, so they must never change.

use std::net::IpAddr;

use serde_json::{Value, json};
use zaffre_model::json::{id_of, items};
use zaffre_model::{ArmId, ClusterTags, Digest};

use super::Zone;
use super::settings::USUAL_NAME;

const OWNER: &str = "zaffreowner";
const CLUSTER: &str = "zaffrecluster";
/// The mark that only a record has which was created since clusters sign their links.
pub(super) const SIGNATURE: &str = "zaffresignature";
/// The tag on a resource group that is about to be deleted, with its zone.
pub(super) const CLOSING_TAG: &str = "zaffre-closing";

impl Zone<'_> {
    /// The mark of the cluster on its record. It is unique in Azure, and a move does not change it.
    pub(super) fn owner_mark(&self) -> String {
        hash(&self.member.balancer)
    }

    pub(super) fn marks(&self) -> Value {
        json!({ OWNER: self.owner_mark(), CLUSTER: self.member.owner.name })
    }
}

pub(super) fn hash(id: &ArmId) -> String {
    Digest::of(&id.folded().into()).as_str().to_owned()
}

fn metadata<'a>(record: &'a Value, key: &str) -> Option<&'a str> {
    record["properties"]["metadata"].as_object()?.iter().find(|(own, _)| own.eq_ignore_ascii_case(key))?.1.as_str()
}

pub(super) fn owner(record: &Value) -> Option<&str> {
    metadata(record, OWNER)
}

/// The name of the cluster that has marked the record.
pub(super) fn cluster(record: &Value) -> Option<&str> {
    metadata(record, CLUSTER)
}

pub(super) fn is_signed(record: &Value) -> bool {
    metadata(record, SIGNATURE).is_some()
}

/// Who has the record, for a message.
pub(super) fn holder(record: &Value) -> String {
    let addresses: Vec<_> = addresses(record).map(|address| address.to_string()).collect();
    let who = match (owner(record), cluster(record)) {
        (Some(owner), name) => format!("cluster {:?} ({OWNER} {owner:?})", name.unwrap_or_default()),
        (None, _) => "someone who left no mark, such as CAPZ or a person".to_owned(),
    };
    if addresses.is_empty() { who } else { format!("{who}, and points to {}", addresses.join(", ")) }
}

pub(super) fn addresses(record: &Value) -> impl Iterator<Item = IpAddr> {
    let lists = [("aRecords", "ipv4Address"), ("aaaaRecords", "ipv6Address")].into_iter();
    lists.flat_map(|(list, key)| {
        items(&record["properties"][list]).iter().filter_map(move |item| item[key].as_str()?.parse().ok())
    })
}

/// Whether the record is an unmarked `apiserver`, which CAPZ may be running.
pub(super) fn is_from_capz(record: &Value) -> bool {
    owner(record).is_none() && name(record).eq_ignore_ascii_case(USUAL_NAME) && is_of_type(record, &["A", "AAAA"])
}

/// Whether a zone or link has some cluster's ownership tag.
pub fn is_tagged(resource: &Value) -> bool {
    ClusterTags::owners_of(resource).next().is_some()
}

pub(super) fn name(resource: &Value) -> &str {
    resource["id"].as_str().and_then(|id| id.rsplit('/').next()).unwrap_or_default()
}

pub(super) fn is_of_type(record: &Value, types: &[&str]) -> bool {
    let own = record["id"].as_str().and_then(|id| id.rsplit('/').nth(1)).unwrap_or_default();
    types.iter().any(|other| other.eq_ignore_ascii_case(own))
}

pub(super) fn etag(resource: &Value) -> Option<String> {
    resource["etag"].as_str().map(str::to_owned)
}

pub(super) fn is_in_state(resource: &Value, state: &str) -> bool {
    resource["properties"]["provisioningState"].as_str().is_some_and(|own| own.eq_ignore_ascii_case(state))
}

/// Whether a zone or link answers queries, as it does while it is updated.
pub(super) fn serves(resource: &Value) -> bool {
    !["Accepted", "Creating", "Deleting", "Failed", "Canceled"].iter().any(|state| is_in_state(resource, state))
}

/// The VNet that a link leads to.
pub fn vnet_of(link: &Value) -> Option<ArmId> {
    id_of(&link["properties"]["virtualNetwork"])
}

pub(super) fn links_to(link: &Value, vnet: &ArmId) -> bool {
    vnet_of(link).as_ref() == Some(vnet)
}
