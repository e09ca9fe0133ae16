//! What a cluster has, or has had: the ground that its recipe and its teardown share.

use serde_json::{Value, json};
use zaffre_model::{Answer, ArmId, Facts, Intent, Problem, Query};

use super::layout::internal_twin;
use super::part::{Kind, Part};
use super::{Layout, displacement, network};
use crate::zone::{Member, Zone};
use crate::{Context, Memories};

pub(super) struct Inventory<'a> {
    pub layout: Layout,
    pub parts: Vec<Part>,
    pub zone: Option<Zone<'a>>,
    /// The load balancer that the gate `APIServerILB` would add. Turning the gate off must not delete it from under
    /// a running cluster, nor leave it behind a deleted one.
    pub internal_twin: Option<ArmId>,
    pub memories: &'a Memories,
}

impl<'a> Inventory<'a> {
    pub fn new(context: Context<'_>, memories: &'a Memories) -> Result<Self, Problem> {
        let layout = Layout::new(context)?;
        let (mut zone, mut twin) = (None, None);
        match layout.api_balancer() {
            Some(balancer) if balancer.is_internal() => {
                let member = Member {
                    name: layout.cluster_name.clone(),
                    group: layout.group.clone(),
                    balancer: layout.network_id("loadBalancers", &balancer.name)?,
                    address: balancer.private_ip().unwrap_or_default().to_owned(),
                    vnet: layout.vnet.clone(),
                    peers: layout.peered_vnets()?,
                    tags: json!(layout.tags(None, None)),
                };
                zone = Zone::new(context, member, memories)?;
            }
            Some(balancer) if layout.internal_api_balancer.is_none() => {
                twin = Some(layout.network_id("loadBalancers", &internal_twin(balancer).name)?);
            }
            _ => {}
        }
        let inventory = Self { parts: network::parts(&layout)?, layout, zone, internal_twin: twin, memories };
        displacement::refuse(&inventory)?;
        Ok(inventory)
    }

    pub fn intent(&self, id: &ArmId) -> Option<&Intent> {
        self.memories.get(id)?.intent.as_ref()
    }

    /// Whether an earlier pass found the resource to be the cluster's, or created it.
    pub fn is_managed(&self, id: &ArmId) -> bool {
        self.memories.get(id).is_some_and(|memory| {
            memory.intent.is_some() && (memory.outcome.confirmed.is_some() || memory.outcome.in_flight.is_some())
        })
    }

    pub fn has_created(&self, id: &ArmId) -> bool {
        self.intent(id).is_some_and(|intent| intent.created.is_some())
    }

    /// The resources that an earlier spec named.
    pub fn former(&self) -> impl Iterator<Item = (Kind, ArmId)> {
        let is_named =
            |id: &ArmId| self.parts.iter().any(|part| part.id() == id) || self.internal_twin.as_ref() == Some(id);
        let ids = self.memories.keys().filter(move |id| self.intent(id).is_some() && !is_named(id));
        ids.filter_map(|id| Some((Kind::of(id)?, id.clone())))
    }
}

/// The body that a read of this pass has found.
pub(super) fn found<'f>(facts: &'f Facts, kind: Kind, id: &ArmId) -> Option<&'f Value> {
    match facts.answer(&Query::get(id, kind.api_version()))? {
        Answer::Found(body) => Some(body),
        Answer::NotFound => None,
    }
}
