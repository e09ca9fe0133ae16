//! Deleting what is a machine's, in the reverse order of its making.

use std::collections::BTreeSet;

use serde_json::Value;
use zaffre_model::{ArmId, Facts, Problem, Query, QueryKind, Reason, Recipe, Removal, Wants};

use super::status::{self, DISKS, INTERFACES, PUBLIC_ADDRESS, RUNNING};
use super::subject::{AVAILABILITY_SET, Subject};
use super::{COMPUTE_VERSION, Machine, NETWORK_VERSION, items, role, ssh_rule, text};
use crate::round::{Round, Step, all};
use crate::{Context, Memories, Report, tags};

const DISK_VERSION: &str = "2023-10-02";

/// The recipe of an AzureMachine that is being deleted. It needs neither the Machine nor its bootstrap data.
pub struct MachineTeardown {
    subject: Subject,
    memories: Memories,
}

impl MachineTeardown {
    /// A spec that no machine could be made from is no obstacle, as long as it gives names.
    pub fn new(context: Context<'_>, machine: Machine<'_>, memories: &Memories) -> Result<Self, Problem> {
        Ok(Self { subject: Subject::new(context, machine, memories)?, memories: memories.clone() })
    }

    fn steps(&self, round: &mut Round<'_>) -> Step {
        let subject = &self.subject;
        let live = round.read(Query::get(&subject.id, COMPUTE_VERSION))?;
        if live.is_some_and(|live| !subject.owns(live)) {
            let message = format!("{} lacks the cluster's ownership tag, and stays with all it has", subject.id);
            round.warn("ResourceKept", message);
            return Ok(());
        }
        round.show("vmState", "Deleting");
        // Only the VM tells which principal is its own.
        role::remove(subject, live, &self.memories, round)?;
        let removed = round.remove(self.tagged(subject.id.clone(), COMPUTE_VERSION));
        if let Some(problem) = round.problem_of([&subject.id]) {
            round.set(RUNNING, Some(status::in_progress(problem, Reason::VMDeleting)));
        }
        removed?;
        if round.facts.released.contains(&subject.id) {
            return Ok(());
        }
        round.show("vmState", "Deleted");
        round.set(RUNNING, Some(Problem::info(Reason::Deleted, "The VM is deleted")));
        all([self.network(round), self.disks(live.is_some(), round), self.availability_sets(live, round)])
    }

    fn tagged(&self, id: ArmId, api_version: &str) -> Removal {
        tags::removal(&self.subject.layout.owner, id, api_version)
    }

    // A name that is no name has never reached Azure, so what follows takes its error for "nothing there".

    fn network(&self, round: &mut Round<'_>) -> Step {
        let interfaces = self.subject.interface_ids().unwrap_or_default();
        remove_all(INTERFACES, interfaces.into_iter().map(|id| self.tagged(id, NETWORK_VERSION)), round)?;
        let address = self.subject.public_address_id().unwrap_or_default().map(|id| self.tagged(id, NETWORK_VERSION));
        let rule = self.subject.ssh_rule_id().unwrap_or_default().map(|id| Removal::new(id, NETWORK_VERSION));
        all([remove_all(PUBLIC_ADDRESS, address, round), remove_all(ssh_rule::CONDITION, rule, round)])
    }

    /// Deletes the disks of the spec. The disks of volumes stay, since they belong to their claims.
    fn disks(&self, saw_machine: bool, round: &mut Round<'_>) -> Step {
        let subject = &self.subject;
        let is_remembered = self.memories.get(&subject.id).is_some_and(|memory| memory.intent.is_some());
        // Azure makes no VM whose disk's name is taken, so the disks of one that was made are its own.
        let was_made = saw_machine || is_remembered || subject.is_established();
        let ids = subject.disk_ids().unwrap_or_default();
        let disks: Vec<_> = ids.iter().map(|id| round.read(Query::get(id, DISK_VERSION))).collect();
        let mut removals = Vec::new();
        for (id, disk) in ids.into_iter().zip(disks) {
            let Some(disk) = disk? else { continue };
            let holder = text(&disk["managedBy"]);
            if !holder.is_empty() && !holder.eq_ignore_ascii_case(subject.id.as_str()) {
                round.warn("ResourceKept", format!("{id} is attached to another VM, and stays"));
            } else if subject.owns(disk) {
                removals.push(self.tagged(id, DISK_VERSION));
            } else if was_made {
                removals.push(Removal::new(id, DISK_VERSION));
            }
        }
        remove_all(DISKS, removals, round)
    }

    /// Deletes the empty availability sets. A machine looks only after its own VM has gone, so the last finds its set empty.
    fn availability_sets(&self, machine: Option<&Value>, round: &mut Round<'_>) -> Step {
        let remembered = self.memories.keys().filter(|id| id.is_of_type(AVAILABILITY_SET)).cloned();
        let shown = machine.and_then(|machine| text(&machine["properties"]["availabilitySet"]["id"]).parse().ok());
        let ids: BTreeSet<_> =
            remembered.chain(shown).chain(self.subject.availability_set_id().unwrap_or_default()).collect();
        let mut removals = Vec::new();
        for id in ids {
            if self.is_empty(&id, round)? {
                removals.push(self.tagged(id, COMPUTE_VERSION));
            }
        }
        remove_all(status::AVAILABILITY_SET, removals, round)
    }

    fn is_empty(&self, id: &ArmId, round: &mut Round<'_>) -> Step<bool> {
        let Some(set) = round.read(Query::get(id, COMPUTE_VERSION))? else { return Ok(false) };
        let is_other = |machine: &Value| !text(&machine["id"]).eq_ignore_ascii_case(self.subject.id.as_str());
        if let Some(members) = set["properties"]["virtualMachines"].as_array() {
            return Ok(!members.iter().any(is_other));
        }
        let path = format!("{}/providers/Microsoft.Compute/virtualMachines", self.subject.layout.group.url_path());
        let machines = round.read(Query::new(QueryKind::List, path, COMPUTE_VERSION))?.map_or(&[][..], items);
        let is_member =
            |machine: &Value| text(&machine["properties"]["availabilitySet"]["id"]).eq_ignore_ascii_case(id.as_str());
        Ok(!machines.iter().any(|machine| is_member(machine) && is_other(machine)))
    }
}

fn remove_all(kind: &'static str, removals: impl IntoIterator<Item = Removal>, round: &mut Round<'_>) -> Step {
    let removals: Vec<_> = removals.into_iter().collect();
    if let Some(problem) = round.problem_of(removals.iter().map(|removal| &removal.id)) {
        round.set(kind, Some(problem));
    }
    all(removals.into_iter().map(|removal| round.remove(removal)))
}

impl Recipe for MachineTeardown {
    type Report = Report;

    fn wants(&self, facts: &Facts) -> Wants<Report> {
        Round::run(facts, |round| self.steps(round))
    }
}
