//! The links from the zone to the cluster's VNets. A link is found by its VNet, whatever its name.

use serde_json::{Value, json};
use zaffre_model::{ArmId, Desired, Pace, Problem, Purpose, Reason};

use super::joining::Joining;
use super::marks;
use super::neighbours::await_manager;
use super::provide::await_service;
use super::reads::{Age, LINK_TYPE};
use super::step::{Visit, if_missing, rewritten};
use crate::round::{Step, Stop, gravest, wait};
use crate::tags;

const HASH_IN_NAME: usize = 8;

impl<'a> Visit<'a, '_> {
    /// Links the zone to each of the cluster's VNets. `joining` is given only for a newcomer to the zone.
    pub(super) fn keep_links(&mut self, has_vnet: bool, mut joining: Option<&mut Joining>) -> Step {
        let Some(vnets) = &self.zone.settings.vnets else { return Ok(()) };
        let links = self.list_links(Age::Recent)?;
        gravest(vnets.iter().map(|vnet| {
            if !has_vnet && *vnet == self.zone.member.vnet {
                return Err(Stop::Behind(Problem::info(Reason::Reconciling, "Waiting for the VNet")));
            }
            let listed = links.iter().copied().find(|link| marks::links_to(link, vnet));
            if let Some(manager) = self.zone.manager_of_link(vnet).filter(|_| listed.is_none()) {
                let link = self.get(&manager.id, Age::Fresh)?.filter(|link| marks::links_to(link, vnet));
                let missing = || await_manager(manager, &format!("the link to {}", vnet.name()));
                return link.map_or_else(missing, |link| await_service(link, "link"));
            }
            let names = self.link_ids(vnet, listed)?;
            self.keep_link(vnet, listed, &names, joining.as_deref_mut())
                .map_err(|stop| self.explain(stop, vnet, &names))
        }))
    }

    /// Where the VNet's link may be: where the list has it, and then under each name that we would give it.
    fn link_ids(&self, vnet: &ArmId, listed: Option<&Value>) -> Step<Vec<ArmId>> {
        let plain = format!("{}-link", vnet.name());
        let hashed = format!("{plain}-{}", &marks::hash(vnet)[..HASH_IN_NAME]);
        // Another object may have chosen the plain name for its link to another VNet of the same name.
        let is_reserved = self.zone.neighbours.manager_of(&self.zone.child(LINK_TYPE, &plain)?).is_some();
        let ours = [plain.as_str(), hashed.as_str()].into_iter().skip(is_reserved.into());
        let names = listed.map(marks::name).into_iter().chain(ours);
        names.map(|name| self.zone.child(LINK_TYPE, name)).collect()
    }

    fn keep_link(
        &mut self,
        vnet: &ArmId,
        listed: Option<&Value>,
        ids: &[ArmId],
        mut joining: Option<&mut Joining>,
    ) -> Step {
        let followed = ids.iter().find(|id| self.is_in_flight(id));
        if let Some(id) = followed {
            self.keep(self.desired_link(id, vnet))?;
            let written = self.zone.memories.get(id).and_then(|memory| memory.outcome.in_flight.as_ref());
            // An unchanged body may leave the ETag as it was, and then to insist would be to loop.
            if let Some(joining) = joining.as_mut().filter(|_| written.is_some_and(|it| it.purpose == Purpose::Update))
            {
                joining.note_rewrite(vnet);
            }
        } else if self.zone.settings.was_ready && listed.is_some_and(marks::serves) {
            return Ok(());
        }
        let (id, found) = self.find_link(vnet, ids, listed.is_some())?;
        let is_at_risk = joining.as_mut().is_some_and(|joining| joining.is_at_risk(vnet, found));
        let desired = match found {
            None => self.desired_link(id, vnet),
            Some(link) if marks::is_in_state(link, "Failed") && marks::is_tagged(link) => rewritten(id, link),
            Some(link) if is_at_risk && marks::is_in_state(link, "Updating") => {
                return wait(format!("Waiting for an operation in Azure to end: the link {} is Updating", id.name()));
            }
            Some(link) if is_at_risk && marks::serves(link) => rewritten(id, link),
            Some(link) => return await_service(link, "link"),
        };
        // The engine takes up a resource only once in a pass.
        if followed == Some(id) {
            return wait(format!("About to write the link {} again", id.name()));
        }
        let link = self.keep(desired)?;
        if !marks::links_to(link, vnet) {
            return wait(format!("Another VNet has just taken the link name {}", id.name()));
        }
        if let Some(joining) = joining {
            joining.note_rewrite(vnet);
        }
        await_service(link, "link")
    }

    /// The VNet's link as it is now, or else the first free name. Azure allows five times more reads than lists.
    fn find_link<'i>(
        &mut self,
        vnet: &ArmId,
        ids: &'i [ArmId],
        is_listed: bool,
    ) -> Step<(&'i ArmId, Option<&'a Value>)> {
        for (place, id) in ids.iter().enumerate() {
            match self.get(id, Age::Fresh)? {
                Some(link) if marks::links_to(link, vnet) => return Ok((id, Some(link))),
                None if place > 0 || !is_listed => return Ok((id, None)),
                _ => {}
            }
        }
        let message = format!("Both names for a link to {vnet} are taken by other VNets; link it by hand");
        Err(Problem::warning(Reason::LinkNameConflict, message, Pace::Slow).into())
    }

    fn desired_link(&self, id: &ArmId, vnet: &ArmId) -> Desired {
        let properties = json!({ "registrationEnabled": false, "virtualNetwork": { "id": vnet } });
        let member = &self.zone.member;
        let body = json!({ "location": "global", "tags": member.tags, "properties": properties });
        tags::signed(&member.owner, if_missing(id, body))
    }

    /// Puts Azure's refusals of a link in the terms of the cluster.
    fn explain(&self, stop: Stop, vnet: &ArmId, ids: &[ArmId]) -> Stop {
        let Stop::Behind(problem) = &stop else { return stop };
        let says = |problem: &Problem, text: &str| problem.message.to_lowercase().contains(text);
        // While the next try is running, the last refusal is still the news.
        let earlier = ids.iter().filter_map(|id| Some(&self.zone.memories.get(id)?.outcome.failure.as_ref()?.problem));
        if earlier.chain([problem]).any(|problem| says(problem, "overlapping namespaces")) {
            let message = format!(
                "{vnet} is linked to another zone named {}, and Azure allows only one. To share that zone, name its \
                 group in spec.networkSpec.privateDNSZoneResourceGroup, which may be set while the endpoint is empty",
                self.zone.id().name()
            );
            return Stop::Blocked(Problem::warning(Reason::ZoneNameConflict, message, Pace::Slow));
        }
        if problem.reason.is_code("Conflict") && (says(problem, "already linked") || says(problem, "operations queued"))
        {
            let message = format!("Someone else is linking {} too; about to list the links again", vnet.name());
            return Stop::Blocked(Problem::info(Reason::Reconciling, message));
        }
        stop
    }
}
