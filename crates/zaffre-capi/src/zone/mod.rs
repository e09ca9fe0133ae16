//! The private DNS zone of a private cluster, which any number of clusters may share.
//!
//! All shared state lies in Azure, on the records, so no list of clusters is needed and an existing zone is never
//! written. The order of the steps is what makes sharing safe; `docs/shared-zone.md` gives it.
//!
//! ```text
//! provide:  zone ─> record ─> closing tag? ─> links ─> read back ─> host
//! teardown: leave (record, links) ─> the cluster's VNet ─> close (closing tag, zone) ─> the cluster's group
//! ```

mod claim;
mod close;
mod external_dns;
mod joining;
mod leave;
mod links;
mod marks;
mod neighbours;
mod provide;
mod reads;
mod record;
mod settings;
mod step;
#[cfg(test)]
mod tests;

use serde_json::Value;
use zaffre_model::{ArmId, ClusterTags, Problem};

use crate::round::Round;
use crate::{Context, Memories, Neighbours};
pub use marks::{is_tagged, vnet_of};
pub use neighbours::{Serving, may_resolve_through, serving_link};
pub use reads::links_of;
use settings::Settings;
pub use settings::ZONE_TYPE;
pub use settings::{ANNOTATIONS, Delegation, IDENTITY, default_host, delegation, further_vnets, resolved_record};
pub(crate) use settings::{JOINING, LEFT, READY, RECORD_NAME, is_guid};
use step::Visit;
pub use step::{LINK_READY, RECORD_READY, ZONE_READY};

/// What the rest of the cluster tells the zone. The zone reads its own fields and annotations from the [`Context`].
#[derive(Clone, Debug)]
pub struct Member {
    /// How the cluster's resources are known, by the Cluster's name.
    pub owner: ClusterTags,
    /// The cluster's resource group.
    pub group: ArmId,
    /// The internal API load balancer.
    pub balancer: ArmId,
    /// The private address of its first frontend.
    pub address: String,
    /// The cluster's VNet.
    pub vnet: ArmId,
    /// The VNets that it is peered with.
    pub peers: Vec<ArmId>,
    /// The tags of a zone or link that the cluster creates: its ownership tag and `additionalTags`, as an object.
    pub tags: Value,
}

/// Which of the cluster's other resources exist by now.
#[derive(Clone, Copy, Debug)]
pub struct Existing {
    /// [`Zone::group`], or true if that is not a group which the cluster creates.
    pub group: bool,
    /// The cluster's VNet.
    pub vnet: bool,
}

/// What a teardown is about to delete.
#[derive(Clone, Copy, Debug)]
pub struct Doomed {
    /// [`Zone::group`] is the cluster's own, by its tag.
    pub group: bool,
    /// The cluster's VNet is its own, and is not gone yet.
    pub vnet: bool,
}

/// Where the zone's part of a teardown stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Teardown {
    /// Neither the VNet nor any group may go yet.
    Working,
    /// The VNet has to go next, since its link is in the way. [`Zone::group`] may not go yet; any other group may.
    AwaitsVnet,
    /// Nothing of the zone's holds up anything.
    Done,
    /// The zone stays, and so must [`Zone::group`]: the rest is deleted one by one, and nothing under [`Zone::id`].
    KeepsGroup,
}

/// One cluster's part in a zone.
#[derive(Clone, Debug)]
pub struct Zone<'a> {
    member: Member,
    settings: Settings,
    memories: &'a Memories,
    neighbours: &'a Neighbours,
}

impl<'a> Zone<'a> {
    /// The zone of a cluster whose API load balancer is internal; none if its `privateDNSZone` is `None`.
    pub fn new(context: Context<'a>, member: Member, memories: &'a Memories) -> Result<Option<Self>, Problem> {
        let neighbours = context.neighbours;
        Ok(Settings::read(context, &member)?.map(|settings| Self { member, settings, memories, neighbours }))
    }

    /// The zone.
    pub fn id(&self) -> &ArmId {
        &self.settings.zone
    }

    /// The resource group that holds it.
    pub fn group(&self) -> &ArmId {
        &self.settings.group
    }

    /// The zone, the VNets that it is to be linked to, and the record if its name is fixed.
    pub(crate) fn footprint(&self) -> Vec<ArmId> {
        let record = self.settings.fixed_name.as_ref().and_then(|name| self.child(self.record_type(), name).ok());
        self.settings.vnets.iter().flatten().cloned().chain(record).chain([self.id().clone()]).collect()
    }

    /// Adds the zone's wants, conditions, annotations, events and problem. Returns the endpoint's host once it
    /// resolves: before that the cluster is not provisioned.
    pub(crate) fn provide(&self, existing: Existing, round: &mut Round<'_>) -> Option<String> {
        Visit { zone: self, round }.provide(existing)
    }

    /// Adds the wants, conditions and events of a teardown. To be called from its first round to its last.
    pub(crate) fn tear_down(&self, doomed: Doomed, round: &mut Round<'_>) -> Teardown {
        Visit { zone: self, round }.tear_down(doomed)
    }
}
