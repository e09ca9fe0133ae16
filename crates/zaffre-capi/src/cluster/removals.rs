//! Deleting resources, each before those that it uses.

use zaffre_model::{ArmId, Facts, Problem, Query, Removal};

use super::part::{Kind, NETWORK_VERSION};
use super::recipe::named;
use super::{Layout, peerings};
use crate::round::Round;
use crate::tags;

/// The kinds of one stage are deleted side by side.
const STAGES: [&[Kind]; 7] = [
    &[Kind::PrivateLink],
    &[Kind::Peering, Kind::Bastion, Kind::PrivateEndpoint, Kind::Balancer],
    &[Kind::Subnet],
    &[Kind::Vnet],
    &[Kind::NatGateway, Kind::SecurityGroup, Kind::RouteTable],
    &[Kind::Address],
    &[Kind::Group],
];

/// Resources to delete.
pub(super) struct Removals<'a> {
    pub layout: &'a Layout,
    /// One with tags goes only if they make it the cluster's, and a peering only if it leads from or to its VNet.
    pub targets: Vec<(Kind, ArmId)>,
    /// The targets that go although they lack the cluster's tags, since the caller knows them otherwise.
    pub vouched_for: Vec<ArmId>,
}

impl Removals<'_> {
    /// Wants the first stage that has work left, going no further than that of `last`. Returns whether all is gone.
    pub fn want(&self, last: Kind, round: &mut Round<'_>) -> bool {
        for (at, stage) in STAGES.iter().enumerate() {
            let targets = self.targets.iter().filter(|(kind, _)| stage.contains(kind));
            let left = targets.filter(|(kind, id)| !self.remove(*kind, id, round)).count();
            if left > 0 {
                return false;
            }
            if stage.contains(&last) {
                return self.targets.iter().all(|(kind, _)| STAGES[..=at].concat().contains(kind));
            }
        }
        true
    }

    /// Asks for the deletion of one resource, and returns whether it needs no more work.
    fn remove(&self, kind: Kind, id: &ArmId, round: &mut Round<'_>) -> bool {
        let vnet = &self.layout.vnet;
        if kind == Kind::Peering && !id.lies_under(vnet) {
            let Ok(live) = round.read(Query::get(id, NETWORK_VERSION)) else { return false };
            if live.is_some_and(|live| peerings::remote_of(live).as_ref() != Some(vnet)) {
                return true;
            }
        }
        let removal = if kind.has_tags() && !self.vouched_for.contains(id) {
            tags::removal(&self.layout.owner, id.clone(), kind.api_version())
        } else {
            Removal { is_known_as_ours: true, ..Removal::new(id.clone(), kind.api_version()) }
        };
        round.remove(removal).is_ok()
    }
}

/// Why a resource is not gone yet, if the pass has tried.
pub(super) fn problem(id: &ArmId, facts: &Facts) -> Option<Problem> {
    facts.problems.get(id).map(|problem| named(id, problem))
}
