//! Deleting a cluster: its groups as a whole where that takes nothing of others, and else piece by piece.

use serde_json::Value;
use zaffre_model::names::setting::DELETE_RELEASED_CHILDREN;
use zaffre_model::{ArmId, Facts, Pace, Problem, Query, Reason, Recipe, Severity, Wants};
use zaffre_plan::decide::list_paths;
use zaffre_plan::import::survey::contents_of;

use super::contents::Contents;
use super::part::Kind;
use super::recipe::worst;
use super::removals::{self, Removals};
use super::{IN_FORCE, Inventory, found, id_of, items, peerings};
use crate::round::{Round, Step, pending_until};
use crate::zone::{Doomed, Teardown};
use crate::{Context, Memories, Neighbour, Report, Stake};

/// Deletes what is an AzureCluster's own.
pub struct ClusterTeardown<'a> {
    inventory: Inventory<'a>,
}

impl<'a> ClusterTeardown<'a> {
    /// The teardown of a cluster, whose Cluster in `context` may be null by now.
    pub fn new(context: Context<'a>, memories: &'a Memories) -> Result<Self, Problem> {
        Ok(Self { inventory: Inventory::new(context, memories)? })
    }
}

impl Recipe for ClusterTeardown<'_> {
    type Report = Report;

    fn wants(&self, facts: &Facts) -> Wants<Report> {
        Round::run(facts, |round| {
            let informed = self.inventory.informed(round)?;
            // The subnets that tell the names in force go before the gateways that have those names.
            if let Some(learnt) = informed.as_ref().and_then(|inventory| inventory.layout.in_force.annotation()) {
                round.annotate(IN_FORCE, Some(learnt));
            }
            Survey::of(informed.as_ref().unwrap_or(&self.inventory), facts, round)?.tear_down(round)
        })
    }
}

/// What Azure and the index of claims say of the cluster's groups and VNet.
struct Survey<'a> {
    inventory: &'a Inventory<'a>,
    facts: &'a Facts,
    /// The groups that go as a whole. One that is missing is among them, since its create may still be on its way.
    doomed_groups: Vec<ArmId>,
    /// What lies in each group that has the cluster's tag.
    contents: Vec<(ArmId, Contents)>,
    own_vnet: Option<&'a Value>,
    /// The VNet, if it is borrowed or another object takes it over.
    staying_vnet: Option<&'a Value>,
}

impl<'a> Survey<'a> {
    fn of(inventory: &'a Inventory<'a>, facts: &'a Facts, round: &mut Round<'_>) -> Step<Self> {
        let Inventory { layout, context, .. } = inventory;
        let vnet = found(facts, Kind::Vnet, &layout.vnet);
        let own_vnet = vnet.filter(|live| layout.owner.own(live) && context.neighbours.heir_of(&layout.vnet).is_none());
        let staying_vnet = vnet.filter(|_| own_vnet.is_none());
        let mut survey =
            Self { inventory, facts, doomed_groups: Vec::new(), contents: Vec::new(), own_vnet, staying_vnet };
        survey.look_into(&layout.group, round)?;
        if layout.vnet_group != layout.group && staying_vnet.is_none() {
            survey.look_into(&layout.vnet_group, round)?;
        }
        Ok(survey)
    }

    fn look_into(&mut self, group: &ArmId, round: &mut Round<'_>) -> Step<()> {
        let live = round.read(Query::get(group, Kind::Group.api_version()))?;
        if live.is_some_and(|live| !self.inventory.layout.owner.own(live)) {
            return Ok(());
        }
        // Once Azure is deleting a group, it is too late to keep it.
        if live.is_none_or(|live| live["properties"]["provisioningState"] == "Deleting") {
            self.doomed_groups.push(group.clone());
            return Ok(());
        }
        let Some(list) = round.read(contents_of(group))? else {
            let message = format!("Azure shows the resource group {}, and not yet what it holds", group.name());
            return Err(Problem::info(Reason::Deleting, message).into());
        };
        let contents = Contents::of(self.inventory, group, list);
        if contents.keepers.is_empty() && contents.departing.is_empty() {
            self.doomed_groups.push(group.clone());
        } else if !contents.keepers.is_empty() {
            let volumes = contents.others.iter().filter(|id| !contents.departing.contains(id));
            let mut staying = contents.keepers.clone();
            staying.extend(
                volumes
                    .map(|id| format!("{}/{}", id.arm_type(), id.name()))
                    .filter(|it| !contents.keepers.contains(it)),
            );
            let message = format!(
                "The resource group {} is emptied of the cluster's network and kept, with {}. Delete the group once \
                 these are not needed",
                group.name(),
                list_paths(&staying)
            );
            round.warn("ResourceGroupKept", message);
        }
        self.contents.push((group.clone(), contents));
        Ok(())
    }

    fn tear_down(mut self, round: &mut Round<'_>) -> Step {
        let (Inventory { layout, zone, .. }, facts) = (self.inventory, self.facts);
        if let Some(problem) = self.other_user_of_vnet() {
            return Err(round.block("VNetReady", problem));
        }
        let mut state = Teardown::Done;
        if let Some(zone) = zone {
            let group = self.doomed_groups.contains(zone.group()) && found(facts, Kind::Group, zone.group()).is_some();
            let vnet = self.own_vnet.is_some() && !facts.dealt_with.contains(&layout.vnet);
            state = zone.tear_down(Doomed { group, vnet }, round);
            if state == Teardown::KeepsGroup {
                self.doomed_groups.retain(|group| group != zone.group());
            }
        }
        // With the VNet in a second group, each group holds something that the other uses.
        let is_short = self.doomed_groups.contains(&layout.group)
            && (self.staying_vnet.is_some() || layout.vnet_group == layout.group)
            && state != Teardown::AwaitsVnet;
        let last = match state {
            Teardown::Working => Kind::Peering,
            Teardown::AwaitsVnet => Kind::Vnet,
            Teardown::Done | Teardown::KeepsGroup => Kind::Group,
        };
        let removals = self.removals(is_short);
        let is_gone = removals.want(last, round) && last == Kind::Group;
        let wait = self.wait_for_neighbours().filter(|_| is_gone);
        self.set_conditions(&removals, is_gone && wait.is_none(), round);
        wait.map_or(pending_until(is_gone), |problem| Err(problem.into()))
    }

    /// A group in which only departing clusters have anything left can go once they have gone.
    fn wait_for_neighbours(&self) -> Option<Problem> {
        let mut groups = self.contents.iter().filter(|(_, contents)| contents.keepers.is_empty());
        let (group, awaited) = groups.find_map(|(group, contents)| Some((group, contents.departing.first()?)))?;
        let message = format!(
            "Waiting for another cluster to delete {} from the resource group {}",
            awaited.name(),
            group.name()
        );
        Some(Problem::info(Reason::Deleting, message))
    }

    /// Azure would refuse to delete the VNet, but only after its peerings and its zone's link were gone.
    fn other_user_of_vnet(&self) -> Option<Problem> {
        let Inventory { layout, context, .. } = self.inventory;
        let subnets = items(&self.own_vnet?["properties"]["subnets"]);
        let is_ours = |user: &ArmId| match self.contents.iter().find(|(group, _)| user.lies_under(group)) {
            Some((group, _)) if self.doomed_groups.contains(group) => true,
            Some((_, contents)) => !contents.others.iter().any(|other| user.lies_under(other)),
            None => user.lies_under(&layout.group) || self.doomed_groups.iter().any(|group| user.lies_under(group)),
        };
        let users = subnets.iter().flat_map(|subnet| items(&subnet["properties"]["ipConfigurations"]));
        let mut clusters = context.neighbours.on(&layout.vnet).filter(|claim| claim.stays() && claim.cluster.is_some());
        // Azure deletes a zone's link along with its VNet.
        let is_linked =
            |claim: &&Neighbour| claim.linked_vnet.as_ref() == Some(&layout.vnet) && claim.stake > Stake::Uses;
        let mut links = context.neighbours.claims.iter().filter(is_linked).filter(|claim| claim.stays());
        let in_azure = users.filter_map(id_of).find(|user| !is_ours(user)).map(|user| user.to_string());
        let (user, way_on) = match in_azure.or_else(|| Some(links.next()?.name.clone())) {
            Some(user) => (user, String::new()),
            None => (
                clusters.next()?.name.clone(),
                format!(" or annotate this object with {DELETE_RELEASED_CHILDREN}=true,"),
            ),
        };
        let message = format!(
            "The VNet {} is this cluster's, and {user} still uses it. Delete that first,{way_on} or keep the VNet by \
             removing its tag {}",
            layout.vnet.name(),
            layout.owner.ownership_tag()
        );
        Some(Problem::warning(Reason::VNetInUse, message, Pace::Normal))
    }

    /// What to delete. On the short path that is only what lies outside the groups, or leads there.
    fn removals(&self, is_short: bool) -> Removals<'a> {
        let inventory = self.inventory;
        let named = inventory.parts.iter().flat_map(|part| [Some(part.id().clone()), peerings::second_id(part)]);
        let listed = self.contents.iter().flat_map(|(_, contents)| &contents.own);
        let vouched_for: Vec<_> =
            self.contents.iter().flat_map(|(_, contents)| contents.of_workloads.clone()).collect();
        let mut ids: Vec<_> = named.flatten().chain(inventory.former().map(|(_, id)| id)).collect();
        ids.extend(listed.chain(&vouched_for).chain(&inventory.internal_twin).cloned());
        ids.sort();
        ids.dedup();
        let in_use = self.used_by_staying_vnet();
        let mut targets: Vec<_> = ids.into_iter().filter_map(|id| Some((Kind::of(&id)?, id))).collect();
        targets.retain(|(kind, id)| match kind {
            Kind::Group => self.doomed_groups.contains(id),
            Kind::Peering => self.own_vnet.is_some() || inventory.has_created(id),
            // They go with their VNet.
            Kind::Subnet => false,
            Kind::Vnet | Kind::SecurityGroup | Kind::RouteTable if self.staying_vnet.is_some() => false,
            _ => !is_short && !in_use.contains(id),
        });
        Removals { layout: &inventory.layout, targets, vouched_for }
    }

    /// The cluster's gateways that are attached to a VNet which stays, with their addresses. Azure refuses to delete them.
    fn used_by_staying_vnet(&self) -> Vec<ArmId> {
        let subnets = self.staying_vnet.map_or(&[][..], |vnet| items(&vnet["properties"]["subnets"]));
        let attached: Vec<_> = subnets.iter().filter_map(|subnet| id_of(&subnet["properties"]["natGateway"])).collect();
        let gateways = self.inventory.parts.iter().filter(|part| attached.contains(part.id()));
        let addresses = gateways.flat_map(|part| &part.needs).filter(|id| Kind::of(id) == Some(Kind::Address));
        addresses.chain(&attached).cloned().collect()
    }

    fn set_conditions(&self, removals: &Removals<'_>, is_done: bool, round: &mut Round<'_>) {
        let facts = self.facts;
        for (kind, _, condition) in Kind::ALL {
            let mut targets = removals.targets.iter().filter(|(own, _)| *own == kind).map(|(_, id)| id);
            let failure = worst(targets.clone().filter_map(|id| removals::problem(id, facts)));
            let problem = match failure {
                Some(failure) if failure.severity == Severity::Info => Problem::info(Reason::Deleting, failure.message),
                Some(failure) => Problem { reason: Reason::DeletionFailed, ..failure },
                None if self.inventory.parts.iter().all(|part| part.kind != kind) => continue,
                None if is_done
                    || targets.clone().next().is_some() && targets.all(|id| facts.dealt_with.contains(id)) =>
                {
                    Problem::info(Reason::Deleted, "Nothing of the cluster's is left")
                }
                None => Problem::info(Reason::Deleting, "The cluster is being deleted"),
            };
            round.set(condition, Some(problem));
        }
    }
}
