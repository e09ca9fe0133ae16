//! What a cluster has, or has had: the ground that its recipe and its teardown share.

use serde_json::{Value, json};
use zaffre_model::{Answer, ArmId, Facts, Intent, Problem, Query};

use super::layout::internal_twin;
use super::part::{Kind, NETWORK_VERSION, Part};
use super::{Layout, displacement, network, peerings};
use crate::round::{Round, Step, pending_until};
use crate::zone::{Member, Zone};
use crate::{Context, Memories};

pub(crate) struct Inventory<'a> {
    pub layout: Layout,
    pub parts: Vec<Part>,
    pub zone: Option<Zone<'a>>,
    /// The load balancer that the gate `APIServerILB` would add. Turning the gate off must not delete it from under
    /// a running cluster, nor leave it behind a deleted one.
    pub internal_twin: Option<ArmId>,
    pub memories: &'a Memories,
    pub context: Context<'a>,
}

impl<'a> Inventory<'a> {
    pub fn new(context: Context<'a>, memories: &'a Memories) -> Result<Self, Problem> {
        let inventory = Self::of(Layout::new(context)?, context, memories)?;
        displacement::refuse(&inventory)?;
        Ok(inventory)
    }

    /// The inventory of a layout, whether or not the cluster may change to that.
    pub fn of(layout: Layout, context: Context<'a>, memories: &'a Memories) -> Result<Self, Problem> {
        let (mut zone, mut twin) = (None, None);
        match layout.api_balancer() {
            Some(balancer) if balancer.is_internal() => {
                let member = Member {
                    owner: layout.owner.clone(),
                    group: layout.group.clone(),
                    balancer: layout.balancer_id(balancer)?,
                    address: balancer.private_ip().unwrap_or_default().to_owned(),
                    vnet: layout.vnet.clone(),
                    peers: layout.peered_vnets()?,
                    tags: json!(layout.tags(None, None)),
                };
                zone = Zone::new(context, member, memories)?;
            }
            Some(balancer) if layout.internal_api_balancer.is_none() => {
                twin = Some(layout.balancer_id(&internal_twin(balancer))?);
            }
            _ => {}
        }
        Ok(Self { parts: network::parts(&layout)?, layout, zone, internal_twin: twin, memories, context })
    }

    /// Reads the group, the VNet, and whatever else tells which names are in force where the AzureCluster has stored none.
    ///
    /// Gives the inventory under those names; none if Azure has nothing to add.
    pub fn informed(&self, round: &mut Round<'_>) -> Step<Option<Self>> {
        let layout = &self.layout;
        let mut in_force = layout.in_force.clone();
        let mut is_answered = round.read(Query::get(&layout.group, Kind::Group.api_version())).is_ok();
        let mut own = |id: &ArmId| {
            let answer = round.read(Query::get(id, NETWORK_VERSION));
            is_answered &= answer.is_ok();
            answer.ok().flatten().filter(|live| layout.owner.own(live))
        };
        if let Some(vnet) = own(&layout.vnet) {
            in_force.learn_subnets(layout, vnet);
        }
        for balancer in layout.outbound_balancers().filter(|it| layout.in_force.numbers_first_address(it).is_none()) {
            if let Some(live) = layout.balancer_id(balancer).ok().and_then(|id| own(&id)) {
                in_force.learn_balancer(balancer, live);
            }
        }
        let anew = |in_force| Self::of(Layout::under(self.context, in_force).ok()?, self.context, self.memories).ok();
        pending_until(is_answered)?;
        Ok(Some(in_force).filter(|in_force| *in_force != layout.in_force).and_then(anew))
    }

    /// Whether the VNet, as Azure shows it, is the cluster's own and no other object manages it.
    pub fn owns_vnet(&self, live: Option<&Value>) -> bool {
        live.is_none_or(|live| self.layout.owner.own(live))
            && self.context.neighbours.manager_of(&self.layout.vnet).is_none()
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
        let names = |part: &Part, id: &ArmId| part.id() == id || peerings::second_id(part).as_ref() == Some(id);
        let is_named =
            move |id: &ArmId| self.parts.iter().any(|part| names(part, id)) || self.internal_twin.as_ref() == Some(id);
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
