//! What a cluster uses as it is, because it is somebody else's, and what it does without.

use serde_json::Value;
use zaffre_model::names::CLUSTER_TAG;
use zaffre_model::names::setting::TAKE_OVER_FROM;
use zaffre_model::{ArmId, ClusterTags, Desired, FieldPath, Pace, Problem, Reason};
use zaffre_plan::{compare, decide};

use super::{Progress, State, title};
use crate::cluster::defaults::{DEFAULT_RULES, is_default_name};
use crate::cluster::part::{Kind, Part};
use crate::cluster::{found, id_of, items};
use crate::round::{Step, wait};
use crate::{Neighbour, Outlook, Stake, contract};

impl Progress<'_, '_> {
    /// Why the cluster may make nothing at all: a namesake has its group or its VNet, or those are about to go.
    pub(super) fn obstacle(&self) -> Option<Problem> {
        let (layout, context) = (&self.inventory.layout, self.inventory.context);
        let balancer = self.unknown_api_balancer();
        if let Some(problem) =
            balancer.and_then(|id| self.of_another_cluster(&id, found(self.round.facts, Kind::Balancer, &id)?))
        {
            return Some(problem);
        }
        for (kind, id) in [(Kind::Group, &layout.group), (Kind::Vnet, &layout.vnet)] {
            if let Some(problem) = found(self.round.facts, kind, id).and_then(|live| self.of_namesake(id, live)) {
                return Some(problem);
            }
        }
        // A deletion that the guard has allowed before this cluster came may still be on its way to Azure.
        let is_going = |claim: &&Neighbour| claim.outlook == Outlook::IsBeingRemoved && claim.stake > Stake::Uses;
        let mut claims = self.inventory.parts.iter().flat_map(|part| context.neighbours.on(part.id()));
        let claim = claims.find(is_going).filter(|_| !contract::is_provisioned(context.azure_cluster))?;
        let message = format!("Waiting for {}, which has {}, to be deleted", claim.name, title(&claim.id));
        Some(Problem::info(Reason::Reconciling, message))
    }

    /// The API load balancer of a private cluster whose group exists, until the cluster is known to have it.
    ///
    /// The cluster's record is marked by it, so it must be read before anything is written to the zone.
    pub(super) fn unknown_api_balancer(&self) -> Option<ArmId> {
        let layout = &self.inventory.layout;
        let id = layout.balancer_id(layout.api_balancer().filter(|_| layout.is_private())?).ok()?;
        (found(self.round.facts, Kind::Group, &layout.group).is_some() && !self.inventory.is_managed(&id)).then_some(id)
    }

    /// The refusal of a resource that can serve only one cluster, and that has the ownership tag of another.
    fn of_another_cluster(&self, id: &ArmId, live: &Value) -> Option<Problem> {
        let is_own = |name: &str| name.eq_ignore_ascii_case(&self.inventory.layout.owner.name);
        let other = ClusterTags::owners_of(live).next().filter(|_| !ClusterTags::owners_of(live).any(is_own))?;
        let message = format!(
            "{id} belongs to the cluster {other:?}, and cannot serve two. Give it another name in this spec or, where \
             that field is fixed, make this cluster again with another name or resource group"
        );
        Some(Problem { pace: Pace::Slow, ..Problem::error(Reason::DuplicateResource, message) })
    }

    /// Whether the part is a load balancer, one of its addresses, or a service in front of it.
    fn serves_one_cluster(&self, part: &Part) -> bool {
        let is_of_balancer = |user: &Part| user.kind == Kind::Balancer && user.needs.contains(part.id());
        matches!(part.kind, Kind::Balancer | Kind::PrivateLink)
            || part.kind == Kind::Address && self.inventory.parts.iter().any(is_of_balancer)
    }

    fn of_namesake(&self, id: &ArmId, live: &Value) -> Option<Problem> {
        let namesake = self.inventory.layout.owner.namesake_on(live)?;
        let message = format!(
            "{id} belongs to the cluster {namesake:?}, as its tag {CLUSTER_TAG} says. Delete this cluster, which \
             leaves that one's resources alone, and make it again with another name. If this is that cluster, give it \
             that namespace, or annotate this object with {TAKE_OVER_FROM}={namesake}"
        );
        Some(Problem { pace: Pace::Slow, ..Problem::error(Reason::DuplicateResource, message) })
    }

    /// Uses what another object manages, once that has made it.
    pub(super) fn borrow_from(&mut self, manager: &Neighbour, part: &Part) -> Step<State> {
        match self.look(part.kind, part.id())? {
            Some(live) => self.borrow(part, live),
            None => wait(format!("Waiting for {} to create {}", manager.name, title(part.id()))),
        }
    }

    /// Whether the part is a gateway, its address or a route table that only a default names, and that no subnet has.
    ///
    /// Someone has then taken it off its subnets, or CAPZ never made it. To create it would be of no use.
    pub(super) fn is_unattached(&self, part: &Part) -> bool {
        let mut users = self.inventory.parts.iter().filter(|user| user.needs.contains(part.id())).peekable();
        let does_without = |user: &Part| match (part.kind, user.kind) {
            (Kind::Address, Kind::NatGateway) => self.is_unattached(user),
            (Kind::NatGateway, Kind::Subnet) => self.stays_without(user, "natGateway", part.id()),
            (Kind::RouteTable, Kind::Subnet) => self.stays_without(user, "routeTable", part.id()),
            _ => false,
        };
        users.peek().is_some() && users.all(does_without)
    }

    /// Whether a subnet of the cluster's own does not refer to `target` in this property, and will not be made to.
    fn stays_without(&self, subnet: &Part, property: &str, target: &ArmId) -> bool {
        let Some(live) = self.shown_subnet(subnet.id()).filter(|_| self.owns_vnet) else { return false };
        if id_of(&live["properties"][property]).as_ref() == Some(target) {
            return false;
        }
        let inherited = decide::inherited(&subnet.desired, live, self.inventory.intent(subnet.id()));
        let enforced = compare::differences(&decide::sparing(&subnet.desired, &inherited), live);
        !enforced.iter().any(|difference| difference.path.starts_with(&format!("properties.{property}")))
    }

    /// Takes the cluster's gateway off a subnet that is to have none. No intent need remember that it was put there.
    pub(super) fn detach_disabled_gateway(&self, subnet: &mut Desired) {
        let layout = &self.inventory.layout;
        let is_disabled = layout.all_subnets().any(|own| own.name == subnet.id.name() && own.nat_gateway.disabled);
        let attached = self.shown_subnet(&subnet.id).and_then(|live| id_of(&live["properties"]["natGateway"]));
        if is_disabled
            && attached.is_some_and(|id| id.lies_under(&layout.group) && is_default_name(id.name(), &layout.name))
        {
            subnet.emptied.push(FieldPath::of_keys(["properties", "natGateway"]));
        }
    }

    /// A subnet as the read of its VNet has shown it.
    pub(super) fn shown_subnet(&self, id: &ArmId) -> Option<&Value> {
        let vnet = found(self.round.facts, Kind::Vnet, &self.inventory.layout.vnet)?;
        let has_name = |live: &&Value| live["name"].as_str().is_some_and(|name| name.eq_ignore_ascii_case(id.name()));
        items(&vnet["properties"]["subnets"]).iter().find(has_name)
    }

    pub(super) fn borrow_subnet(&mut self, id: &ArmId) -> Step<State> {
        if self.look(Kind::Subnet, id)?.is_some() {
            return Ok(State::Exists);
        }
        let message = format!(
            "The subnet {id} does not exist. Its VNet is not this cluster's, so zaffre does not write to it: create \
             the subnet, or name another in spec.networkSpec.subnets"
        );
        Err(Problem::warning(Reason::AzureResourceNotFound, message, Pace::Normal).into())
    }

    /// Uses somebody else's resource as it is.
    pub(super) fn borrow(&mut self, part: &Part, live: &Value) -> Step<State> {
        let of_another = self.of_another_cluster(part.id(), live).filter(|_| self.serves_one_cluster(part));
        if let Some(problem) = self.of_namesake(part.id(), live).or(of_another) {
            return Err(problem.into());
        }
        if !matches!(part.kind, Kind::Balancer | Kind::PrivateLink | Kind::SecurityGroup) {
            return Ok(State::Exists);
        }
        let mut lacking: Vec<_> =
            compare::differences(&part.desired, live).into_iter().map(|found| found.path).collect();
        lacking.retain(|path| path.starts_with("properties"));
        if lacking.is_empty() {
            return Ok(State::Exists);
        }
        if part.kind == Kind::SecurityGroup {
            return Ok(self.pass_over(part, State::Exists));
        }
        let (id, paths, tag) = (part.id(), decide::list_paths(&lacking), self.inventory.layout.owner.ownership_tag());
        let message = format!(
            "{id} is not this cluster's, and differs in {paths}. Name another, or hand it over with the tag {tag}=owned"
        );
        Err(Problem::warning(Reason::AdoptionRefused, message, Pace::Normal).into())
    }

    /// Tells of the user's security rules that are not applied.
    pub(super) fn pass_over(&mut self, part: &Part, state: State) -> State {
        let rules = part.desired.body["properties"]["securityRules"].as_array().into_iter().flatten();
        if rules.filter_map(|rule| rule["name"].as_str()).any(|name| !DEFAULT_RULES.contains(&name)) {
            let message = format!(
                "The securityRules of {} are not applied, because it or its VNet is not this cluster's",
                part.id().name()
            );
            self.round.warn("SecurityRulesNotApplied", message);
        }
        state
    }
}
