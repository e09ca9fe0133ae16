//! A teardown's order, and its second half: the zone goes if it is empty, and its group only if the zone does.

use serde_json::{Value, json};
use zaffre_model::{Action, Problem, Query, Reason, tag};

use super::leave::{has_users, start_again};
use super::marks::{self, CLOSING_TAG};
use super::reads::Age;
use super::settings::LEFT;
use super::step::{API_VERSION, LINK_READY, RECORD_READY, Visit, ZONE_READY};
use super::{Doomed, Teardown, external_dns};
use crate::round::{Step, Stop};

const CONDITIONS: [&str; 3] = [ZONE_READY, RECORD_READY, LINK_READY];

/// What becomes of the zone.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Goes,
    Stays,
    /// An untagged link to the cluster's own VNet goes only with that VNet.
    AwaitsVnet,
}

impl<'a> Visit<'a, '_> {
    pub(super) fn tear_down(&mut self, doomed: Doomed) -> Teardown {
        let left = if self.zone.settings.left.as_ref() == Some(self.zone.id()) && !doomed.group {
            Ok(Teardown::Done)
        } else {
            self.leave_former_zones().and_then(|()| self.leave_and_close(doomed))
        };
        let left = left.map_err(|stop| match stop {
            Stop::Blocked(problem) if problem.reason == Reason::Reconciling => {
                Stop::Blocked(Problem::info(Reason::Deleting, problem.message))
            }
            stop => stop,
        });
        let state = self.round.shown(&CONDITIONS, left).unwrap_or(Teardown::Working);
        if matches!(state, Teardown::Done | Teardown::KeepsGroup) {
            for kind in CONDITIONS {
                self.round.set(kind, Some(Problem::info(Reason::Deleted, "The cluster has left the zone")));
            }
        }
        match state {
            // The rest of a teardown takes many passes, and the zone's few reads are needed by its other clusters.
            Teardown::Done => self.round.annotate(LEFT, Some(self.zone.id().to_string())),
            Teardown::KeepsGroup => {
                let message = format!(
                    "The resource group {} is kept, because it holds the zone {}, which others use or made. Delete \
                     the group once the zone is not needed",
                    self.zone.group().name(),
                    self.zone.id().name()
                );
                self.round.warn("ResourceGroupKept", message);
            }
            Teardown::Working | Teardown::AwaitsVnet => {}
        }
        state
    }

    pub(super) fn leave_and_close(&mut self, doomed: Doomed) -> Step<Teardown> {
        let is_own_group = doomed.group || *self.zone.group() == self.zone.member.group;
        let group = if is_own_group { self.get_group(false)? } else { None };
        // Too late to keep it, and the closing tag must stay so that no newcomer trusts its zone.
        if group.is_some_and(|group| marks::is_in_state(group, "Deleting")) {
            return Ok(Teardown::Done);
        }
        let is_closing = group.is_some_and(|group| tag(group, CLOSING_TAG).is_some());

        self.await_own_writes()?;
        let mut fate = self.leave(doomed)?;
        if fate == Fate::Goes {
            fate = self.close(doomed, doomed.group && group.is_some() && !is_closing)?;
        }
        let has_tag = is_closing || self.round.facts.started.contains(&self.closing_tag("Merge"));
        if has_tag && (fate == Fate::Stays || !doomed.group) {
            self.change_closing_tag("Delete")?;
        }
        Ok(match fate {
            Fate::AwaitsVnet => Teardown::AwaitsVnet,
            Fate::Stays if doomed.group => Teardown::KeepsGroup,
            Fate::Goes | Fate::Stays => Teardown::Done,
        })
    }

    /// Takes the cluster's record and links out of the zone. `Goes` only means that nothing speaks for the zone's stay yet.
    fn leave(&mut self, doomed: Doomed) -> Step<Fate> {
        let Some(zone) = self.find_zone(doomed, Age::Fresh)? else { return Ok(Fate::Goes) };
        let others = self.remove_own_records(zone)?;
        if self.zone.settings.vnets.is_none() {
            return Ok(Fate::Stays);
        }
        if !has_users(&others) {
            self.remove_links(zone)?;
        } else if !(doomed.vnet && marks::is_tagged(zone) && self.is_held_by_vnet(Age::Recent)?) {
            // Whoever has that record will list after us, and so will find ours gone.
            return Ok(Fate::Stays);
        }
        Ok(if marks::is_tagged(zone) { Fate::Goes } else { Fate::Stays })
    }

    /// Deletes the zone if it is empty.
    ///
    /// `needs_tag` says that the group is about to go, and that newcomers are not warned of that yet.
    fn close(&mut self, doomed: Doomed, needs_tag: bool) -> Step<Fate> {
        let mut age = Age::AfterLeaving;
        let mut fate = self.judge(doomed, age)?;
        // Only a zone that may go is worth the tag, which would otherwise come and go in every pass.
        if fate == Fate::Goes && needs_tag {
            self.change_closing_tag("Merge")?;
            age = Age::AfterClosing;
            fate = self.judge(doomed, age)?;
        }
        let Some(zone) = self.find_zone(doomed, age)?.filter(|_| fate == Fate::Goes) else { return Ok(fate) };
        let id = self.zone.id();
        // The engine takes up a resource only once in a pass.
        if self.round.wants.absent.iter().any(|removal| removal.id == *id) {
            return start_again("The zone was created again meanwhile");
        }
        self.remove(id, zone)?;
        Ok(if self.is_released(zone) { Fate::Stays } else { Fate::Goes })
    }

    fn judge(&mut self, doomed: Doomed, age: Age) -> Step<Fate> {
        let Some(zone) = self.find_zone(doomed, age)? else { return Ok(Fate::Goes) };
        if self.zone.settings.vnets.is_none() || !marks::is_tagged(zone) || self.zone.is_needed_by_another() {
            return Ok(Fate::Stays);
        }
        let links = self.list_links(age)?;
        if doomed.vnet && self.is_held_by_vnet(age)? {
            return Ok(Fate::AwaitsVnet);
        }
        let records = self.list_records_after_own(zone, age)?;
        let is_own = self.zone.member.owner.own(zone);
        let goes_along = |record: &&Value| {
            marks::is_of_type(record, &["SOA"])
                || is_own && (self.zone.settings.is_default || doomed.group && external_dns::has_made(record, &records))
        };
        if has_users(&records) || !records.iter().all(goes_along) {
            return Ok(Fate::Stays);
        }
        let will_go =
            |link: &&&Value| marks::is_tagged(link) && !self.is_released(link) || marks::is_in_state(link, "Deleting");
        if let Some(link) = links.iter().find(will_go) {
            return start_again(format!("Azure still lists the link {}", marks::name(link)));
        }
        Ok(if links.is_empty() { Fate::Goes } else { Fate::Stays })
    }

    fn find_zone(&mut self, doomed: Doomed, age: Age) -> Step<Option<&'a Value>> {
        let (id, settings) = (self.zone.id(), &self.zone.settings);
        let has_written = (self.zone.memories.iter())
            .any(|(written, memory)| memory.intent.is_some() && (written == id || written.lies_under(id)));
        // A cluster that never got into the zone for lack of rights must not need them to be deleted.
        let may_be_forbidden = !(doomed.group || has_written || settings.was_ready || settings.is_published);
        match self.ask(Query { may_be_forbidden, ..Query::get(id, API_VERSION) }, age)? {
            Some(zone) if marks::is_in_state(zone, "Deleting") => start_again("Azure is deleting the zone"),
            zone => Ok(zone),
        }
    }

    fn is_held_by_vnet(&mut self, age: Age) -> Step<bool> {
        let vnet = &self.zone.member.vnet;
        Ok(self.list_links(age)?.iter().any(|link| marks::links_to(link, vnet) && !marks::is_tagged(link)))
    }

    fn closing_tag(&self, operation: &str) -> Action {
        Action::on_tags(self.zone.group(), operation, &json!({ CLOSING_TAG: "true" }))
    }

    fn change_closing_tag(&mut self, operation: &str) -> Step {
        let action = self.closing_tag(operation);
        if self.round.facts.started.contains(&action) {
            return Ok(());
        }
        self.round.wants.actions.push(action);
        Err(Stop::Pending)
    }
}
