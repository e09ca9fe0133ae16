//! Deleting a cluster: its groups as a whole where that takes nothing of others, and else piece by piece.

use serde_json::Value;
use zaffre_model::{Answer, ArmId, Facts, Pace, Problem, Query, QueryKind, Reason, Recipe, Removal, Severity, Wants};

use super::part::{Kind, NETWORK_VERSION};
use super::recipe::worst;
use super::removals::{self, Removals};
use super::{Inventory, found};
use crate::zone::{self, Doomed, Teardown, Zone};
use crate::{Condition, Context, Event, Memories, Report, tags};

/// Deletes what is an AzureCluster's own.
pub struct ClusterTeardown<'a> {
    inventory: Inventory<'a>,
}

/// What Azure's tags say of the cluster's groups and VNet.
struct Survey<'a> {
    /// The groups that go as a whole. One that is missing is among them, since its create may still be on its way.
    doomed_groups: Vec<ArmId>,
    /// The load balancers in those groups, which the cloud provider may have made.
    balancers: Vec<ArmId>,
    /// What other clusters have in our groups.
    foreign: Vec<ArmId>,
    own_vnet: Option<&'a Value>,
    borrows_vnet: bool,
}

impl<'a> ClusterTeardown<'a> {
    /// The Cluster in `context` may be null.
    pub fn new(context: Context<'a>, memories: &'a Memories) -> Result<Self, Problem> {
        Ok(Self { inventory: Inventory::new(context, memories)? })
    }

    fn is_ours(&self, live: &Value) -> bool {
        tags::is_owned_by(live, &self.inventory.layout.cluster_name)
    }

    fn survey<'f>(&self, facts: &'f Facts, wants: &mut Wants<Report>) -> Option<Survey<'f>> {
        let layout = &self.inventory.layout;
        let reads = [(Kind::Vnet, &layout.vnet), (Kind::Group, &layout.group)];
        ask(reads.map(|(kind, id)| Query::get(id, kind.api_version())), facts, wants)?;
        let vnet = found(facts, Kind::Vnet, &layout.vnet);
        let own_vnet = vnet.filter(|live| self.is_ours(live));
        let borrows_vnet = vnet.is_some() && own_vnet.is_none();
        let mut survey =
            Survey { doomed_groups: Vec::new(), balancers: Vec::new(), foreign: Vec::new(), own_vnet, borrows_vnet };
        self.survey_group(&layout.group, &mut survey, facts, wants)?;
        if layout.vnet_group != layout.group && !borrows_vnet {
            self.survey_group(&layout.vnet_group, &mut survey, facts, wants)?;
        }
        Some(survey)
    }

    fn survey_group(
        &self,
        group: &ArmId,
        survey: &mut Survey<'_>,
        facts: &Facts,
        wants: &mut Wants<Report>,
    ) -> Option<()> {
        let [answer] = ask([Query::get(group, Kind::Group.api_version())], facts, wants)?;
        let Some(live) = answer else {
            survey.doomed_groups.push(group.clone());
            return Some(());
        };
        if !self.is_ours(live) {
            return Some(());
        }
        // Whichever other cluster lives here has a load balancer or a VNet.
        let lists = ["loadBalancers", "virtualNetworks"].map(|collection| {
            let path = format!("{}/providers/Microsoft.Network/{collection}", group.url_path());
            Query::new(QueryKind::List, path, NETWORK_VERSION)
        });
        let (lists, zones) = (ask(lists, facts, wants), self.other_zones(group, facts, wants));
        let [balancers, vnets] = lists?.map(|list| list.map_or(&[][..], items));
        let of_others = balancers.iter().chain(zones?).filter(|live| tags::owners(live).next().is_some()).chain(vnets);
        let foreign: Vec<_> = of_others.filter(|live| !self.is_ours(live)).filter_map(id_of).collect();
        if let Some(kept) = foreign.first() {
            let message =
                format!("The resource group {} is kept, because {kept} is not this cluster's to delete", group.name());
            wants.report.events.push(Event { reason: "ResourceGroupKept", message });
        } else {
            survey.doomed_groups.push(group.clone());
            survey.balancers.extend(balancers.iter().filter(|live| !self.is_ours(live)).filter_map(id_of));
        }
        survey.foreign.extend(foreign);
        Some(())
    }

    /// The group's private DNS zones but for the cluster's own. Clusters that live elsewhere may resolve through them.
    fn other_zones<'f>(&self, group: &ArmId, facts: &'f Facts, wants: &mut Wants<Report>) -> Option<Vec<&'f Value>> {
        let Inventory { layout, zone, .. } = &self.inventory;
        if layout.network().private_dns_zone == "None" {
            return Some(Vec::new());
        }
        let [zones] = ask([zone::list_in(group)], facts, wants)?;
        let own = zone.as_ref().map(Zone::id);
        Some(zones.map_or(&[][..], items).iter().filter(|live| id_of(live).as_ref() != own).collect())
    }

    /// Azure would refuse to delete the VNet, but only after its peerings and its zone's link were gone.
    fn other_user_of_vnet(&self, survey: &Survey<'_>) -> Option<Problem> {
        let layout = &self.inventory.layout;
        let subnets = items(&survey.own_vnet?["properties"]["subnets"]);
        let is_ours = |user: &ArmId| {
            (user.lies_under(&layout.group) || survey.doomed_groups.iter().any(|group| user.lies_under(group)))
                && !survey.foreign.iter().any(|foreign| user.lies_under(foreign))
        };
        let users = subnets.iter().flat_map(|subnet| items(&subnet["properties"]["ipConfigurations"]));
        let user = users.filter_map(id_of).find(|user| !is_ours(user))?;
        let message = format!(
            "The VNet {} is this cluster's, and {user} still uses it. Delete that first, or keep the VNet by removing \
             its tag {}",
            layout.vnet.name(),
            tags::ownership(&layout.cluster_name).0
        );
        Some(Problem::warning(Reason::VNetInUse, message, Pace::Normal))
    }

    /// What to delete. On the short path that is only what lies outside the groups, or leads there.
    fn targets(&self, survey: &Survey<'_>, is_short: bool) -> Vec<(Kind, ArmId)> {
        let parts = &self.inventory.parts;
        let named = parts.iter().map(|part| (part.kind, part.id().clone()));
        let twin = self.inventory.internal_twin.iter().map(|id| (Kind::Balancer, id.clone()));
        let mut targets: Vec<_> = named.chain(twin).chain(self.inventory.former()).collect();
        targets.retain(|(kind, id)| match kind {
            Kind::Group => survey.doomed_groups.contains(id),
            Kind::Peering => survey.own_vnet.is_some() || self.inventory.has_created(id),
            // They go with their VNet.
            Kind::Subnet => false,
            Kind::Vnet | Kind::SecurityGroup | Kind::RouteTable if survey.borrows_vnet => false,
            _ => !is_short,
        });
        targets
    }

    fn set_conditions(&self, removals: &Removals<'_>, is_done: bool, facts: &Facts, report: &mut Report) {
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
            report.conditions.push(Condition { kind: condition, problem: Some(problem) });
        }
    }
}

impl Recipe for ClusterTeardown<'_> {
    type Report = Report;

    fn wants(&self, facts: &Facts) -> Wants<Report> {
        let Inventory { layout, zone, .. } = &self.inventory;
        let mut wants = Wants::default();
        let Some(mut survey) = self.survey(facts, &mut wants) else { return wants };
        if let Some(problem) = self.other_user_of_vnet(&survey) {
            wants.report.conditions.push(Condition { kind: "VNetReady", problem: Some(problem.clone()) });
            wants.report.problem = Some(problem);
            return wants;
        }
        let mut state = Teardown::Done;
        if let Some(zone) = zone {
            let group =
                survey.doomed_groups.contains(zone.group()) && found(facts, Kind::Group, zone.group()).is_some();
            let vnet = survey.own_vnet.is_some() && !facts.dealt_with.contains(&layout.vnet);
            state = zone.tear_down(facts, Doomed { group, vnet }, &mut wants);
            if state == Teardown::KeepsGroup {
                survey.doomed_groups.retain(|group| group != zone.group());
                survey.balancers.retain(|balancer| !balancer.lies_under(zone.group()));
            }
        }
        // With the VNet in a second group, each group holds something that the other uses.
        let is_short = survey.doomed_groups.contains(&layout.group)
            && (survey.borrows_vnet || layout.vnet_group == layout.group)
            && state != Teardown::AwaitsVnet;
        let removals = Removals { cluster_name: &layout.cluster_name, targets: self.targets(&survey, is_short) };
        let last = match state {
            Teardown::Working => Kind::Peering,
            Teardown::AwaitsVnet => Kind::Vnet,
            Teardown::Done | Teardown::KeepsGroup => Kind::Group,
        };
        if !is_short {
            // They go with their group anyway, and would keep the VNet from going before it.
            let doomed = |id: &ArmId| Removal::new(id.clone(), NETWORK_VERSION);
            let is_named = |id: &&ArmId| removals.targets.iter().any(|(_, target)| target == *id);
            let others = survey.balancers.iter().filter(|id| last != Kind::Peering && !is_named(id));
            wants.absent.extend(others.map(|id| Removal { is_known_as_ours: true, ..doomed(id) }));
        }
        let is_clear = wants
            .absent
            .iter()
            .all(|removal| Kind::of(&removal.id) != Some(Kind::Balancer) || facts.dealt_with.contains(&removal.id));
        let is_gone = removals.want(if is_clear { last } else { Kind::Balancer }, facts, &mut wants);
        wants.report.is_done = is_gone && last == Kind::Group;
        self.set_conditions(&removals, wants.report.is_done, facts, &mut wants.report);
        wants
    }
}

/// The bodies, each none for a 404, once all are answered.
fn ask<'f, const N: usize>(
    queries: [Query; N],
    facts: &'f Facts,
    wants: &mut Wants<Report>,
) -> Option<[Option<&'f Value>; N]> {
    let answers = queries.each_ref().map(|query| facts.answer(query));
    wants.queries.extend(queries.into_iter().filter(|query| !facts.answers.contains_key(query)));
    answers.iter().all(Option::is_some).then(|| {
        answers.map(|answer| match answer {
            Some(Answer::Found(body)) => Some(body),
            _ => None,
        })
    })
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn id_of(body: &Value) -> Option<ArmId> {
    body["id"].as_str()?.parse().ok()
}
