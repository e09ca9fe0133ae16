//! Making a machine, and keeping it up.
//!
//! ```text
//! SSH rule ───────┬─> interfaces ─┬─> VM ─┬─> role assignment
//! public address ─┘               │       └─> extensions
//! availability set ───────────────┘
//! ```

use serde_json::{Value, json};
use zaffre_catalog::quirks;
use zaffre_model::{Action, ArmId, Desired, Facts, Pace, Problem, Query, Reason, Recipe, Secrets, Severity, Wants};

use super::profile::{self, ImageChoice};
use super::status::{self, AVAILABILITY_SET, RUNNING};
use super::subject::Subject;
use super::{COMPUTE_VERSION, Machine, extensions, loopback, role, text, virtual_machine};
use crate::round::{Round, Step, Stop, all};
use crate::skus::{Sku, Skus};
use crate::{Context, Contract, Memories, Report, check_machine, contract};

/// The recipe of an AzureMachine.
pub struct MachineRecipe {
    pub(super) subject: Subject,
    contract: Contract,
    /// What makes the VM; none once it has been made, or without bootstrap data.
    creation: Option<Desired>,
    /// Why a VM made from the bootstrap data could not boot.
    unbootable: Option<Problem>,
    /// Azure's last word on making the VM was a refusal that will not pass within seconds.
    pub(super) was_refused: bool,
    was_provisioned: bool,
}

impl MachineRecipe {
    /// The recipe of a machine. Without bootstrap data it makes no VM, but keeps up one that exists.
    pub fn new(context: Context<'_>, machine: Machine<'_>, memories: &Memories) -> Result<Self, Problem> {
        let subject = Subject::new(context, machine, memories)?;
        let mut creation = None;
        if !subject.is_established() {
            let mistakes: Vec<_> =
                check_machine(machine.azure_machine, context.gates).iter().map(ToString::to_string).collect();
            if !mistakes.is_empty() {
                return Err(Problem::invalid(mistakes.join("; ")));
            }
            let image = ImageChoice {
                kubernetes_version: text(&machine.machine["spec"]["version"]),
                annotations: &machine.azure_machine["metadata"]["annotations"],
            };
            creation = machine.bootstrap.map(|data| virtual_machine::whole(&subject, image, data)).transpose()?;
        }
        let failure = memories.get(&subject.id).and_then(|memory| memory.outcome.failure.as_ref());
        let was_refused = failure.is_some_and(|failure| is_lasting(&failure.problem));
        let was_provisioned = contract::is_provisioned(machine.azure_machine);
        let bootstrap = machine.bootstrap.filter(|_| creation.is_some());
        let unbootable = bootstrap.and_then(|data| loopback::mismatch(context, &subject, data));
        Ok(Self { subject, contract: context.contract, creation, unbootable, was_refused, was_provisioned })
    }

    /// The id of the VM.
    pub fn id(&self) -> &zaffre_model::ArmId {
        &self.subject.id
    }

    /// The values that must be struck from whatever Azure says during its passes.
    pub fn secrets(&self) -> Secrets {
        let mut secrets = self.creation.as_ref().map(|desired| desired.secrets.clone()).unwrap_or_default();
        let extensions = &self.subject.spec.vm_extensions;
        secrets.values.extend(extensions.iter().flat_map(|extension| extension.protected_settings.values().cloned()));
        secrets
    }

    fn steps(&self, round: &mut Round<'_>) -> Step {
        let subject = &self.subject;
        let query = Query::get(&subject.id, COMPUTE_VERSION);
        let live = match round.read(query.clone())? {
            // A read can miss a VM that is new, and Cluster API does not forget a failure.
            None if subject.is_established() => round.read(query.again())?,
            live => live,
        };
        let has_failed = live.is_some_and(quirks::has_failed);
        match live {
            None if subject.is_established() => {
                let message =
                    format!("The VM {} is gone from Azure, and is not made again; replace the machine", subject.id);
                return Err(round.fail(self.contract, "Deleted", message));
            }
            None if self.creation.is_none() => {
                let message = "Waiting for the bootstrap Secret that the Machine names";
                let problem =
                    Problem { severity: Severity::Info, ..Problem::waiting(Reason::WaitingForBootstrapData, message) };
                return Err(round.block(RUNNING, problem));
            }
            None => self.unbootable.clone().map_or(Ok(()), |problem| Err(round.block(RUNNING, problem)))?,
            Some(_) => self.check_ours(RUNNING, &subject.id, live, round)?,
        }
        let skus = Skus::read(&subject.layout.subscription, &subject.layout.spec.location, round)?;
        let size = skus.find("virtualMachines", &subject.spec.profile.vm_size);
        if has_failed && self.creation.is_none() {
            return self.after_failure(size, round);
        }
        if live.is_none() {
            profile::check_size(&subject.spec.profile, skus, subject.zone.as_deref())
                .map_err(|problem| round.block(RUNNING, problem))?;
        }

        let set = self.availability_set(live, skus, round);
        let network = self.network(skus, live.is_some(), round);
        let machine = match (live, &set, &network) {
            (Some(_), ..) if subject.is_established() => self.virtual_machine(None, round),
            (_, Ok(set), Ok(_)) => self.virtual_machine(set.as_ref(), round),
            _ => {
                let message = "Waiting for the VM's interfaces and whatever else it needs";
                round.set(RUNNING, Some(Problem::info(Reason::VMCreating, message)));
                Err(Stop::Pending)
            }
        };
        let surroundings = self.check_pools(machine.is_ok(), live.is_some(), network, round);
        let surroundings = all([set.map(drop), surroundings]);
        let machine = match machine {
            Ok(machine) if subject.is_established() || surroundings.is_ok() => machine,
            machine => return all([surroundings, machine.map(drop)]),
        };
        status::publish(subject, self.contract, machine, round);
        let identities = status::check_identities(subject, machine, round);
        all([surroundings, identities, role::keep(subject, machine, round), extensions::keep(subject, size, round)])
    }

    /// The steps for a VM that shows `Failed`. That tells of its last operation, and the VM may well be running.
    fn after_failure(&self, size: Option<Sku<'_>>, round: &mut Round<'_>) -> Step {
        let subject = &self.subject;
        // A failed extension fails its VM too, and tells more.
        let extensions = if subject.is_established() { extensions::keep(subject, size, round) } else { Ok(()) };
        if !subject.is_established() || !self.was_provisioned && matches!(extensions, Err(Stop::Blocked(_))) {
            let stop = round.fail(self.contract, "Failed", "Azure shows the VM as failed".to_owned());
            return all([extensions, Err(stop)]);
        }
        extensions?;
        let path = format!("{}{}", subject.id.url_path(), Action::REAPPLY);
        round.wants.actions.push(Action { path, api_version: COMPUTE_VERSION.to_owned(), body: None });
        round.wants.report.is_usable = true;
        round.show("vmState", "Updating");
        round.show("failureReason", Value::Null);
        round.show("failureMessage", Value::Null);
        let message = "The last operation on the VM has failed; it stays in service, and a reapply is due";
        Err(round.block(RUNNING, Problem::warning(Reason::ProvisioningFailed, message, Pace::Normal)))
    }

    /// Keeps a new machine from taking over, and later deleting, a namesake that is someone else's.
    pub(super) fn check_ours(
        &self,
        kind: &'static str,
        id: &ArmId,
        live: Option<&Value>,
        round: &mut Round<'_>,
    ) -> Step {
        if self.subject.is_established() || live.is_none_or(|live| self.subject.owns(live)) {
            return Ok(());
        }
        let message =
            format!("{id} exists, and its tags do not make it this cluster's. Remove it, or rename the machine");
        Err(round.block(kind, Problem::warning(Reason::NameInUse, message, Pace::Slow)))
    }

    fn availability_set(&self, live: Option<&Value>, skus: Skus<'_>, round: &mut Round<'_>) -> Step<Option<ArmId>> {
        let id = match live {
            Some(machine) => text(&machine["properties"]["availabilitySet"]["id"]).parse().ok(),
            None => self.subject.availability_set_id()?.filter(|_| skus.zones().is_empty()),
        };
        let Some(id) = id else { return Ok(None) };
        let kept = round.keep(virtual_machine::availability_set(&self.subject, &id, skus));
        round.judge(AVAILABILITY_SET, std::slice::from_ref(&id));
        kept.map(|_| Some(id))
    }

    fn virtual_machine<'a>(&self, set: Option<&ArmId>, round: &mut Round<'a>) -> Step<&'a Value> {
        let subject = &self.subject;
        let mut desired = self.creation.clone().unwrap_or_else(|| virtual_machine::tags_alone(subject));
        if let Some(set) = set.filter(|_| self.creation.is_some()) {
            desired.body["properties"]["availabilitySet"] = json!({ "id": set });
        }
        let kept =
            round.keep(desired).and_then(|live| if quirks::has_failed(live) { Err(Stop::Pending) } else { Ok(live) });
        if let (Err(_), Some(problem)) = (&kept, round.problem_of([&subject.id])) {
            let (state, reason) = if subject.is_established() {
                ("Updating", Reason::VMUpdating)
            } else {
                ("Creating", Reason::VMCreating)
            };
            if problem.severity == Severity::Info {
                round.show("vmState", state);
            } else if !subject.is_established() {
                round.show("vmState", "Failed");
            }
            // A failed read says nothing against a VM that has just been seen.
            if problem.severity == Severity::Info || !subject.is_established() {
                round.set(RUNNING, Some(status::in_progress(problem, reason)));
            }
        }
        kept
    }
}

pub(super) fn is_lasting(problem: &Problem) -> bool {
    problem.severity != Severity::Info && problem.pace != Pace::Fast
}

impl Recipe for MachineRecipe {
    type Report = Report;

    fn wants(&self, facts: &Facts) -> Wants<Report> {
        Round::run(facts, |round| self.steps(round))
    }
}
