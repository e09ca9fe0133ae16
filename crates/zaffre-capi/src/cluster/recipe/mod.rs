//! What a cluster wants of Azure. Each resource is wanted as soon as those that it needs exist.

mod conclusion;

use std::collections::HashMap;

use serde_json::{Value, json};
use zaffre_model::{
    Answer, ArmId, Desired, Expectation, Facts, Pace, Problem, Query, Reason, Recipe, Severity, Updates, Wants,
};
use zaffre_plan::{compare, decide};

use super::defaults::DEFAULT_RULES;
use super::part::{Kind, Part};
use super::removals::Removals;
use super::{Inventory, publish};
use crate::skus::{self, Skus};
use crate::zone::{self, Existing};
use crate::{Context, Event, Memories, Report, tags};

/// Provisions an AzureCluster, and keeps it up.
pub struct ClusterRecipe<'a> {
    context: Context<'a>,
    inventory: Inventory<'a>,
}

impl<'a> ClusterRecipe<'a> {
    /// The recipe of a cluster whose spec has passed [`check_cluster`](crate::check_cluster).
    pub fn new(context: Context<'a>, memories: &'a Memories) -> Result<Self, Problem> {
        Ok(Self { context, inventory: Inventory::new(context, memories)? })
    }
}

impl Recipe for ClusterRecipe<'_> {
    type Report = Report;

    fn wants(&self, facts: &Facts) -> Wants<Report> {
        let Self { context, inventory } = self;
        let had_peerings = inventory.former().any(|(kind, _)| kind == Kind::Peering);
        let mut round = Round {
            inventory,
            facts,
            wants: Wants::default(),
            states: HashMap::new(),
            owns_vnet: None,
            zones: None,
            had_peerings,
        };
        round.survey();
        if let Some(zones) = &round.zones {
            let domains = publish::failure_domains(&inventory.layout, zones, context.contract);
            round.wants.report.status.insert("failureDomains".to_owned(), domains);
        }
        for part in &inventory.parts {
            let state = round.provide(part);
            round.states.insert(part.id(), state);
        }
        let host = round.host(*context);
        let exists = round.states.values().all(State::exists);
        let is_tidy = round.remove_former(exists);
        round.set_conditions();
        round.conclude(*context, host.filter(|_| exists), is_tidy);
        round.wants
    }
}

/// Where one part stands.
#[derive(Clone)]
enum State {
    /// Azure has not said yet.
    Unknown,
    Waiting(Problem),
    Exists,
    /// This cluster has no use for it.
    Skipped,
}

impl State {
    fn exists(&self) -> bool {
        matches!(self, Self::Exists | Self::Skipped)
    }
}

struct Round<'a> {
    inventory: &'a Inventory<'a>,
    facts: &'a Facts,
    wants: Wants<Report>,
    states: HashMap<&'a ArmId, State>,
    /// A VNet that is missing will be ours.
    owns_vnet: Option<bool>,
    zones: Option<Vec<&'a str>>,
    /// Their condition is shown, and so must be kept true.
    had_peerings: bool,
}

impl<'a> Round<'a> {
    fn survey(&mut self) {
        let layout = &self.inventory.layout;
        self.look(Kind::Group, &layout.group);
        self.owns_vnet = self.look(Kind::Vnet, &layout.vnet).map(|answer| match answer {
            Answer::Found(live) => tags::is_owned_by(live, &layout.cluster_name),
            Answer::NotFound => true,
        });
        self.zones = if layout.spec.extended_location.is_some() {
            Some(Vec::new())
        } else {
            self.wants.queries.push(skus::query(&layout.subscription, &layout.spec.location));
            Skus::of(self.facts, &layout.subscription, &layout.spec.location).map(|skus| Vec::from_iter(skus.zones()))
        };
    }

    fn look(&mut self, kind: Kind, id: &ArmId) -> Option<&'a Answer> {
        let query = Query::get(id, kind.api_version());
        let answer = self.facts.answer(&query);
        if !self.wants.queries.contains(&query) {
            self.wants.queries.push(query);
        }
        answer
    }

    fn provide(&mut self, part: &Part) -> State {
        let (layout, id) = (&self.inventory.layout, part.id());
        let Some(owns_vnet) = self.owns_vnet else { return State::Unknown };
        match part.kind {
            _ if owns_vnet => {}
            kind if kind.comes_with_vnet() => return self.pass_over(part, State::Skipped),
            Kind::Group if *id != layout.group => return State::Skipped,
            Kind::Vnet => return State::Exists,
            Kind::Subnet => return self.borrow_subnet(id),
            _ => {}
        }
        if let Some(state) = self.wait_for(&part.needs) {
            return state;
        }
        let mut desired = part.desired.clone();
        // The tags of a group and a VNet decide about much else, so they are read on every pass.
        let is_known = self.inventory.is_managed(id) && !matches!(part.kind, Kind::Group | Kind::Vnet);
        if part.kind.has_tags() && !is_known {
            match self.look(part.kind, id) {
                None => return State::Unknown,
                Some(Answer::NotFound) => desired.expects = Some(Expectation::Absent),
                Some(Answer::Found(live)) if tags::is_owned_by(live, &layout.cluster_name) => {}
                Some(Answer::Found(live)) => return self.borrow(part, live),
            }
        }
        match (part.kind, &self.zones) {
            (Kind::Address, None) => return State::Unknown,
            (Kind::Address, Some(zones)) if !zones.is_empty() && desired.body.get("zones").is_none() => {
                desired.body["zones"] = json!(zones);
            }
            (Kind::Subnet, _) => self.spell_prefix_as_azure_does(&mut desired),
            (Kind::Peering, _) if !owns_vnet && !self.inventory.has_created(id) => desired.updates = Updates::Nothing,
            _ => {}
        }
        self.wants.present.push(desired);
        match self.facts.problems.get(id) {
            _ if self.facts.settled.contains_key(id) => State::Exists,
            Some(problem) => State::Waiting(named(id, problem)),
            None => State::Unknown,
        }
    }

    fn wait_for(&self, needs: &[ArmId]) -> Option<State> {
        let (id, state) =
            needs.iter().filter_map(|id| self.states.get_key_value(id)).find(|(_, state)| !state.exists())?;
        Some(match state {
            State::Waiting(_) => {
                State::Waiting(Problem::info(Reason::Reconciling, format!("Waiting for {}", title(id))))
            }
            _ => State::Unknown,
        })
    }

    fn borrow_subnet(&mut self, id: &ArmId) -> State {
        match self.look(Kind::Subnet, id) {
            None => State::Unknown,
            Some(Answer::Found(_)) => State::Exists,
            Some(Answer::NotFound) => self.refuse(
                Reason::AzureResourceNotFound,
                format!(
                    "The subnet {id} does not exist. Its VNet is not this cluster's, so zaffre does not write to it: \
                     create the subnet, or name another in spec.networkSpec.subnets"
                ),
            ),
        }
    }

    /// Uses somebody else's resource as it is.
    fn borrow(&mut self, part: &Part, live: &Value) -> State {
        if !matches!(part.kind, Kind::Balancer | Kind::SecurityGroup) {
            return State::Exists;
        }
        let mut lacking: Vec<_> =
            compare::differences(&part.desired, live).into_iter().map(|found| found.path).collect();
        lacking.retain(|path| path.starts_with("properties"));
        match part.kind {
            _ if lacking.is_empty() => State::Exists,
            Kind::Balancer => self.refuse(
                Reason::AdoptionRefused,
                format!(
                    "The load balancer {} is not this cluster's, and differs in {}. Name another, or hand it over with \
                     the tag {}=owned",
                    part.id(),
                    decide::list_paths(&lacking),
                    tags::ownership(&self.inventory.layout.cluster_name).0
                ),
            ),
            _ => self.pass_over(part, State::Exists),
        }
    }

    /// Tells of the user's security rules that are not applied.
    fn pass_over(&mut self, part: &Part, state: State) -> State {
        let rules = part.desired.body["properties"]["securityRules"].as_array().into_iter().flatten();
        if rules.filter_map(|rule| rule["name"].as_str()).any(|name| !DEFAULT_RULES.contains(&name)) {
            let message = format!(
                "The securityRules of {} are not applied, because it or its VNet is not this cluster's",
                part.id().name()
            );
            self.wants.report.events.push(Event { reason: "SecurityRulesNotApplied", message });
        }
        state
    }

    fn refuse(&mut self, reason: Reason, message: String) -> State {
        let problem = Problem::warning(reason, message, Pace::Normal);
        self.wants.report.problem.get_or_insert_with(|| problem.clone());
        State::Waiting(problem)
    }

    /// Azure shows a single prefix in the field that it was first given in.
    fn spell_prefix_as_azure_does(&self, subnet: &mut Desired) {
        let vnet = super::found(self.facts, Kind::Vnet, &self.inventory.layout.vnet);
        let mut shown = vnet.and_then(|vnet| vnet["properties"]["subnets"].as_array()).into_iter().flatten();
        let has_list = shown.any(|live| {
            live["name"].as_str().is_some_and(|name| name.eq_ignore_ascii_case(subnet.id.name()))
                && live["properties"]["addressPrefix"].is_null()
                && live["properties"]["addressPrefixes"].is_array()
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
        if [group, vnet].into_iter().flatten().any(|state| matches!(state, State::Unknown)) {
            return None;
        }
        let existing = Existing { group: group.is_none_or(State::exists), vnet: vnet.is_some_and(State::exists) };
        zone.provide(self.facts, existing, &mut self.wants)
    }

    /// Deletes what the spec no longer names. What the rest may still use waits until that is as wanted.
    fn remove_former(&mut self, rest_exists: bool) -> bool {
        let Some(owns_vnet) = self.owns_vnet else { return false };
        let former = self.inventory.former().filter(|(kind, id)| match kind {
            Kind::Group | Kind::Vnet => false,
            Kind::Peering => owns_vnet || self.inventory.has_created(id),
            Kind::Subnet => owns_vnet && id.lies_under(&self.inventory.layout.vnet),
            _ => true,
        });
        let removals = Removals { cluster_name: &self.inventory.layout.cluster_name, targets: former.collect() };
        removals.want(if rest_exists { Kind::Address } else { Kind::Subnet }, self.facts, &mut self.wants)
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
