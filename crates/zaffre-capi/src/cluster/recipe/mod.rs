//! What a cluster wants of Azure. Each resource is wanted as soon as those that it needs exist.

mod borrowing;
mod conclusion;

use std::collections::HashMap;

use serde_json::{Value, json};
use zaffre_model::{
    ArmId, Desired, Expectation, Facts, FieldPath, Problem, Query, Reason, Recipe, Severity, Updates, Wants,
};

use super::part::{Kind, Part};
use super::peerings::{self, Place};
use super::removals::Removals;
use super::{Inventory, found, items, publish, security_groups};
use crate::round::{Round, Step, Stop};
use crate::skus::Skus;
use crate::zone::{self, Existing};
use crate::{Context, Memories, Report, Stake};

/// Provisions an AzureCluster, and keeps it up.
pub struct ClusterRecipe<'a> {
    inventory: Inventory<'a>,
}

impl<'a> ClusterRecipe<'a> {
    /// The recipe of a cluster whose spec has passed [`check_cluster`](crate::check_cluster).
    pub fn new(context: Context<'a>, memories: &'a Memories) -> Result<Self, Problem> {
        Ok(Self { inventory: Inventory::new(context, memories)? })
    }
}

impl Recipe for ClusterRecipe<'_> {
    type Report = Report;

    fn wants(&self, facts: &Facts) -> Wants<Report> {
        Round::run(facts, |round| {
            let layout = &self.inventory.layout;
            let zones = if layout.spec.extended_location.is_some() {
                Some(Vec::new())
            } else {
                Skus::read(&layout.subscription, &layout.spec.location, round)
                    .ok()
                    .map(|skus| Vec::from_iter(skus.zones()))
            };
            let informed = self.inventory.informed(round)?;
            let inventory = informed.as_ref().unwrap_or(&self.inventory);
            let owns_vnet = inventory.owns_vnet(found(facts, Kind::Vnet, &layout.vnet));
            Progress { inventory, round, states: HashMap::new(), owns_vnet, zones, displaced: Vec::new() }.run()
        })
    }
}

/// Where a part stands once it holds up nothing else.
#[derive(Clone, Copy)]
enum State {
    Exists,
    /// This cluster has no use for the part.
    Skipped,
}

/// How far the parts of a cluster have come, in one round of its recipe.
struct Progress<'a, 'r> {
    inventory: &'r Inventory<'r>,
    round: &'r mut Round<'a>,
    states: HashMap<&'r ArmId, Step<State>>,
    /// A VNet that is missing will be ours, unless another object manages it.
    owns_vnet: bool,
    /// The zones of the region; none until Azure has told them.
    zones: Option<Vec<&'r str>>,
    /// The peerings that have a name of the spec, and lead to a VNet that only an earlier spec named.
    displaced: Vec<ArmId>,
}

impl<'a> Progress<'a, '_> {
    fn run(mut self) -> Step {
        let Inventory { layout, parts, context, .. } = self.inventory;
        if let Some(id) = self.unknown_api_balancer() {
            self.look(Kind::Balancer, &id)?;
        }
        if let Some(problem) = self.obstacle() {
            return Err(problem.into());
        }
        if let Some(zones) = &self.zones {
            self.round.show("failureDomains", publish::failure_domains(layout, zones, context.contract));
        }
        for part in parts {
            let state = self.provide(part);
            self.round.shown(&[], state.clone());
            self.states.insert(part.id(), state);
        }
        let host = self.host(*context);
        let exists = self.states.values().all(Result::is_ok);
        let is_tidy = self.remove_former(exists);
        self.set_conditions();
        self.conclude(*context, host.filter(|_| exists), is_tidy)
    }

    fn look(&mut self, kind: Kind, id: &ArmId) -> Step<Option<&'a Value>> {
        self.round.read(Query::get(id, kind.api_version()))
    }

    fn provide(&mut self, part: &Part) -> Step<State> {
        let (Inventory { layout, context, .. }, id) = (self.inventory, part.id());
        let manager = context.neighbours.manager_of(id);
        match (part.kind, manager) {
            (kind, _) if !self.owns_vnet && kind.comes_with_vnet() => return Ok(self.pass_over(part, State::Skipped)),
            (Kind::Group, _) if !self.owns_vnet && *id != layout.group => return Ok(State::Skipped),
            (_, Some(manager)) => return self.borrow_from(manager, part),
            (Kind::Vnet, _) if !self.owns_vnet => return Ok(State::Exists),
            (Kind::Subnet, _) if !self.owns_vnet => {
                self.wait_for(std::slice::from_ref(&layout.vnet))?;
                return self.borrow_subnet(id);
            }
            _ if self.is_unattached(part) => return Ok(State::Skipped),
            _ => {}
        }
        self.wait_for(&part.needs)?;
        let mut desired = part.desired.clone();
        // The tags of a group and a VNet decide about much else, so they are read on every pass.
        let is_known = self.inventory.is_managed(id) && !matches!(part.kind, Kind::Group | Kind::Vnet);
        if part.kind.has_tags() && !is_known {
            match self.look(part.kind, id)? {
                None => desired.expects = Some(Expectation::Absent),
                Some(live) if layout.owner.own(live) => {}
                Some(live) => return self.borrow(part, live),
            }
        }
        match (part.kind, &self.zones) {
            (Kind::Address, None) => return Err(Stop::Pending),
            (Kind::Address, Some(zones)) if !zones.is_empty() && desired.body.get("zones").is_none() => {
                desired.body["zones"] = json!(zones);
            }
            (Kind::Subnet, _) => {
                self.spell_prefix_as_azure_does(&mut desired);
                self.detach_disabled_gateway(&mut desired);
            }
            (Kind::SecurityGroup, _) if !desired.defaults.is_empty() && self.inventory.intent(id).is_some() => {
                if let Some(live) = self.look(part.kind, id)? {
                    security_groups::restore_api_rule(&mut desired, live, layout.api_port);
                }
            }
            (Kind::Peering, _) => return self.peer(part, desired),
            _ => {}
        }
        self.keep(desired)
    }

    fn peer(&mut self, part: &Part, mut desired: Desired) -> Step<State> {
        let siblings = self.round.read(peerings::siblings_of(part.id()))?.map_or(&[][..], items);
        self.displaced.extend(peerings::displaced(self.inventory, part, siblings));
        match peerings::place(part, siblings) {
            Place::Borrowed => return Ok(State::Exists),
            Place::Made(id) => desired.id = id,
            Place::Free(id) => (desired.id, desired.expects) = (id, Some(Expectation::Absent)),
        }
        // One that appears under a free name must be compared, since it may lead to another network.
        if !self.owns_vnet && !self.inventory.has_created(&desired.id) && desired.expects.is_none() {
            desired.updates = Updates::Nothing;
        }
        self.keep(desired)
    }

    fn keep(&mut self, mut desired: Desired) -> Step<State> {
        let id = desired.id.clone();
        // A rule that an object of its own manages is not the cluster's to write, whatever the spec says of it.
        let children = self.inventory.context.neighbours.claims.iter().filter(|claim| claim.stake == Stake::Manages);
        for child in children.filter(|claim| claim.id.parent().as_ref() == Some(&id)) {
            let Some(level) = child.id.levels().last() else { continue };
            let mut place = FieldPath::of_keys(["properties", level.collection]);
            place.0.push(zaffre_model::Step::Named(level.name.to_owned()));
            desired.defaults.push(place);
        }
        let problem = self.round.facts.problems.get(&id).map(|problem| named(&id, problem));
        self.round.keep(desired).map(|_| State::Exists).map_err(|stop| problem.map_or(stop, Stop::Behind))
    }

    /// Stops unless all these parts exist or are skipped.
    fn wait_for(&self, needs: &[ArmId]) -> Step {
        needs.iter().try_for_each(|id| match self.states.get_key_value(id) {
            None | Some((_, Ok(_))) => Ok(()),
            Some((_, Err(Stop::Pending))) => Err(Stop::Pending),
            Some((id, Err(_))) => {
                Err(Stop::Behind(Problem::info(Reason::Reconciling, format!("Waiting for {}", title(id)))))
            }
        })
    }

    /// Azure shows a single prefix in the field that it was first given in.
    fn spell_prefix_as_azure_does(&self, subnet: &mut Desired) {
        let has_list = self.shown_subnet(&subnet.id).is_some_and(|live| {
            live["properties"]["addressPrefix"].is_null() && live["properties"]["addressPrefixes"].is_array()
        });
        if let Some(properties) = subnet.body["properties"].as_object_mut().filter(|_| has_list)
            && let Some(prefix) = properties.remove("addressPrefix")
        {
            properties.insert("addressPrefixes".to_owned(), json!([prefix]));
        }
    }

    /// The endpoint's host once it resolves; empty where the control plane is managed elsewhere.
    fn host(&mut self, context: Context<'_>) -> Option<String> {
        let Inventory { layout, zone, .. } = self.inventory;
        let Some(zone) = zone else {
            let public = layout.api_balancer().and_then(|balancer| balancer.public_ip());
            let host = public.map(|address| address.dns_name.clone()).unwrap_or_default();
            return Some(if layout.is_private() { zone::default_host(context) } else { host });
        };
        let (group, vnet) = (self.states.get(zone.group()), self.states.get(&layout.vnet));
        if [group, vnet].into_iter().flatten().any(|state| matches!(state, Err(Stop::Pending))) {
            return None;
        }
        let existing = Existing { group: group.is_none_or(Result::is_ok), vnet: vnet.is_some_and(Result::is_ok) };
        zone.provide(existing, self.round)
    }

    /// Deletes what the spec no longer names. What the rest may still use waits until that is as wanted.
    fn remove_former(&mut self, rest_exists: bool) -> bool {
        let (layout, owns_vnet) = (&self.inventory.layout, self.owns_vnet);
        let displaced = self.displaced.iter().map(|id| (Kind::Peering, id.clone()));
        let former = self.inventory.former().chain(displaced).filter(|(kind, id)| match kind {
            Kind::Group | Kind::Vnet => false,
            Kind::Peering => owns_vnet || self.inventory.has_created(id),
            Kind::Subnet => owns_vnet && id.lies_under(&layout.vnet),
            _ => true,
        });
        let removals = Removals { layout, targets: former.collect(), vouched_for: Vec::new() };
        removals.want(if rest_exists { Kind::Address } else { Kind::Subnet }, self.round)
    }
}

/// The first problem that is more than work in progress, or else the first.
pub(super) fn worst(problems: impl Iterator<Item = Problem>) -> Option<Problem> {
    problems.min_by_key(|problem| problem.severity == Severity::Info)
}

/// The problem of one resource, for a condition that stands for several.
pub(super) fn named(id: &ArmId, problem: &Problem) -> Problem {
    Problem { message: format!("{}: {}", title(id), problem.message), ..problem.clone() }
}

fn title(id: &ArmId) -> String {
    id.levels().last().map_or_else(String::new, |level| format!("{}/{}", level.collection, level.name))
}
