//! Making a scale set, and keeping it and its instances up.

use serde::Deserialize;
use serde_json::{Value, json};
use zaffre_catalog::quirks;
use zaffre_model::{Desired, Facts, Pace, Problem, Query, Reason, Recipe, Secrets, Severity, Wants};
use zaffre_plan::decide::list_paths;

use super::instances::{self, Instance, Listing};
use super::request::{self, Boot, Forms, Gap};
use super::rollout::{self, Departure, Health, Size, State, Strategy, length};
use super::spec::{self, ScaleSet};
use super::{HELD_SIZE, Pool, REPLACE_ON_EDIT, RUNNING, Roster, Seen, check_pool, model, roles, status};
use crate::cluster::fnv1a;
use crate::machine::profile::{self, ImageChoice, Source};
use crate::machine::status::in_progress;
use crate::machine::{COMPUTE_VERSION, given, text};
use crate::round::{Round, Step, all};
use crate::skus::Skus;
use crate::{Context, Memories, Report, contract};

/// The recipe of an AzureMachinePool.
pub struct PoolRecipe {
    set: ScaleSet,
    /// The image of new instances. Without the MachinePool there may be no default, which is no mistake in the spec.
    image: Result<Source, Problem>,
    /// The image and the Kubernetes version, as the status shows them.
    shown: [(&'static str, Value); 2],
    boot: Option<Boot>,
    replicas: u32,
    size: Size,
    strategy: Strategy,
    replaces_outdated: bool,
    /// The annotations of the AzureMachinePool.
    annotations: Value,
    roster: Option<Roster>,
    memories: Memories,
}

impl PoolRecipe {
    /// The recipe of a pool. Without bootstrap data it makes no instance, but keeps up what exists.
    pub fn new(
        context: Context<'_>,
        pool: Pool<'_>,
        roster: Option<Roster>,
        memories: &Memories,
    ) -> Result<Self, Problem> {
        let (object, wish) = (pool.azure_machine_pool, &pool.machine_pool["spec"]);
        let mistakes: Vec<_> = check_pool(object, context.gates).iter().map(ToString::to_string).collect();
        let Some(strategy) = spec::strategy(&object["spec"]).ok().filter(|_| mistakes.is_empty()) else {
            return Err(Problem::invalid(mistakes.join("; ")));
        };
        let replicas = Option::deserialize(&wish["replicas"])
            .map_err(|_| Problem::invalid("The MachinePool's spec.replicas must be 0 or more"))?
            .unwrap_or(1);
        let set = ScaleSet::new(context, pool)?;
        let (profile, annotations) = (&set.subject.spec.profile, &object["metadata"]["annotations"]);
        let version = text(&wish["template"]["spec"]["version"]);
        let choice = ImageChoice { kubernetes_version: version, annotations };
        let shown_image = object["spec"]["template"].get("image").cloned().or_else(|| choice.default_as_spec(profile));
        let held = text(&annotations[HELD_SIZE]).parse().ok();
        let only_observes = roster.as_ref().is_some_and(Roster::only_observes);
        Ok(Self {
            image: if wish.is_null() { choice.source(profile) } else { Ok(choice.source(profile)?) },
            shown: [("image", json!(shown_image)), ("version", json!(given(version)))],
            boot: pool.bootstrap.map(|bootstrap| Boot::new(&set.subject, bootstrap)),
            replicas,
            size: if contract::is_autoscaled(pool.machine_pool) {
                Size::Autoscaled { held }
            } else {
                Size::Fixed(replicas)
            },
            strategy,
            replaces_outdated: !context.gates.keeps_outdated_instances && !only_observes,
            annotations: annotations.clone(),
            roster,
            memories: memories.clone(),
            set,
        })
    }

    /// The values that must be struck from whatever Azure says during its passes.
    pub fn secrets(&self) -> Secrets {
        let mut secrets = self.boot.as_ref().map(|boot| boot.secrets.clone()).unwrap_or_default();
        let extensions = &self.set.subject.spec.vm_extensions;
        secrets.values.extend(extensions.iter().flat_map(|extension| extension.protected_settings.values().cloned()));
        secrets
    }

    /// The provider ID of the scale set.
    pub fn provider_id(&self) -> String {
        self.set.provider_id()
    }

    fn steps(&self, round: &mut Round<'_>) -> Step {
        let (subject, location) = (&self.set.subject, &self.set.own.location);
        let skus = Skus::read(&subject.layout.subscription, location, round);
        let live = round.read(Query::get(&subject.id, COMPUTE_VERSION))?;
        if !subject.is_established() && live.is_some_and(|live| !subject.owns(live)) {
            let message = format!("{} lacks the cluster's ownership tag. Remove it, or rename the pool", subject.id);
            return Err(round.block(RUNNING, Problem::warning(Reason::NameInUse, message, Pace::Slow)));
        }
        let skus = skus?;
        let size = skus.find("virtualMachines", &subject.spec.profile.vm_size);
        let shown = live.unwrap_or(&Value::Null);
        let mut model = model::desired(&self.set, self.image.as_ref().map_err(Problem::clone)?, size, shown)?;
        let intent = self.memories.get(&subject.id).and_then(|memory| memory.intent.as_ref());
        model::take_back_identity(&mut model, intent, shown);
        let (boot, replaces_on_edit) = (self.boot.as_ref(), self.annotations[REPLACE_ON_EDIT] == "true");
        let is_first_sight = live.is_some() && intent.is_none() && subject.is_established();
        model.is_taken_over = is_first_sight
            && subject.layout.is_taken_over
            && !Forms { model: &model, boot, live: shown, replaces_on_edit }.lacks_edit_that_capz_writes();
        let forms = Forms { model: &model, boot, live: shown, replaces_on_edit };
        if self.set.own.zone_balance == Some(true) && self.set.zones.len() < 2 {
            round.warn("FieldIgnored", "spec.zoneBalance needs two or more failureDomains in the MachinePool".into());
        }
        if live.is_some() {
            return self.keep_up(&forms, skus, round);
        }
        self.check_size(skus, round)?;
        let mut creation = forms.creating(self.replicas);
        creation.iter_mut().filter(|_| self.roster.is_none()).for_each(request::mask_protected_settings);
        round.show("provisioningState", "Creating");
        self.keep(creation, Reason::ScaleSetCreating, round)?;
        self.look_again(Reason::ScaleSetCreating)
    }

    fn keep_up(&self, forms: &Forms<'_>, skus: Skus<'_>, round: &mut Round<'_>) -> Step {
        let (live, refusal) = (forms.live, round.problem_of([&self.set.subject.id]));
        if refusal.is_some_and(|problem| problem.reason == Reason::AdoptionRefused) {
            // Its instances are not the pool's either, so they get no members.
            return self.keep(Some(forms.resting()), Reason::Updating, round);
        }
        let known = self.roster.iter().flat_map(|roster| roster.members.keys());
        let listing = instances::list(&self.set, live, known, round)?;
        let capacity = u32::deserialize(&live["sku"]["capacity"]).unwrap_or_default();
        let memory = self.memories.get(&self.set.subject.id).cloned().unwrap_or_default();
        let gap = forms.gap(capacity, &memory);
        status::publish(&self.set, live, round);
        let (wanted, counted) = self.roll(live, &listing, capacity.saturating_sub(listing.guests), &gap, round);
        let raised = Some(wanted.saturating_add(listing.guests)).filter(|wanted| *wanted > capacity);
        instances::merge_models(live, &listing.instances, &memory, round);

        // Nobody but an autoscaler makes instances without a write of ours.
        let is_stale =
            self.roster.is_some() && self.boot.as_ref().is_some_and(|boot| !boot.is_in(live, &self.annotations));
        let must_refresh = is_stale && (matches!(self.size, Size::Autoscaled { .. }) || quirks::has_failed(live));
        let only_observes = self.roster.as_ref().is_some_and(Roster::only_observes);
        let sends = !only_observes && (gap.under_way.is_some() || raised.is_some() || gap.is_edited || must_refresh);
        if gap.has_other_model && !only_observes {
            self.check_size(skus, round)?;
        }
        if sends && !gap.for_new_instances.is_empty() && !listing.instances.is_empty() {
            let message = format!(
                "Only new instances get the change of {}. To replace the others, delete their Machines; to have every \
                 edit do so, annotate this object with {REPLACE_ON_EDIT}=true",
                list_paths(&gap.for_new_instances)
            );
            round.warn("InstancesKept", message);
        }
        let newest = listing.instances.last().and_then(Instance::mark).filter(|_| gap.outdates);
        let desired = match gap.under_way {
            // What is inherited is noted first, or the capacity and the bootstrap data would be among it.
            _ if !sends || forms.model.is_taken_over => Some(forms.resting()),
            None if !gap.has_other_model && raised.is_some_and(|capacity| forms.has_reached(capacity, &memory)) => {
                Some(forms.resting())
            }
            None => forms.sending(raised, newest.as_deref()),
            under_way => under_way,
        };
        let reason = if live["properties"]["provisioningState"] == "Creating" {
            Reason::ScaleSetCreating
        } else {
            Reason::Updating
        };
        let kept = self.keep(desired, reason.clone(), round);
        let settled = if sends && kept.is_ok() { self.look_again(reason) } else { Ok(()) };
        all([kept, counted, settled])
    }

    /// Takes a step of the rollout. Gives the capacity that it needs, and stops unless the instances are as wanted.
    fn roll(
        &self,
        live: &Value,
        listing: &Listing<'_>,
        capacity: u32,
        gap: &Gap,
        round: &mut Round<'_>,
    ) -> (u32, Step) {
        let Some(roster) = &self.roster else {
            let size = if let Size::Fixed(size) = self.size { size } else { capacity };
            let is_outdated = gap.has_other_model || listing.instances.iter().any(|one| one.is_outdated(live));
            if length(listing.instances.iter()) > size || is_outdated && !listing.instances.is_empty() {
                let message =
                    "Only the operator replaces or removes instances, since their nodes must be drained first";
                round.warn("InstancesKept", message.to_owned());
            }
            return (size, Ok(()));
        };
        // Until Azure has the model, a replacement would be as outdated as what it replaces.
        let replaces = self.replaces_outdated && !gap.has_other_model;
        let (mut seen, instances): (Vec<_>, Vec<_>) =
            listing.instances.iter().map(|instance| self.assess(instance, live, roster, replaces)).unzip();
        let mut step = State { size: self.size, strategy: self.strategy, capacity, instances: &instances }.step();
        if let Size::Autoscaled { held: Some(held) } = self.size
            && gap.has_other_model
        {
            (step.size, step.held, step.retire) = (held, Some(held), Vec::new());
        }
        // An edit in the middle of a rollout must not make its surge look like a surplus.
        let is_unsure = roster.is_stale || gap.has_other_model && seen.iter().any(|instance| instance.is_outdated);
        let retire = if roster.only_observes() { &[] } else { step.retire.as_slice() };
        let rival = self.set.rival(live, &roster.rules).filter(|_| !retire.is_empty());
        for at in retire.iter().copied().filter(|_| rival.is_none()) {
            seen[at].is_retired = !is_unsure || instances[at].departure == Departure::Picked;
        }
        status::judge_bootstrap(&listing.instances, round);
        if !gap.has_other_model && seen.iter().all(|instance| !instance.is_outdated) {
            self.shown.iter().for_each(|(field, value)| round.show(field, value.clone()));
        }
        let counted = status::count(seen, &step, self.replaces_outdated, round);
        if gap.has_other_model {
            status::show_other_model(round);
        }
        (step.capacity, rival.map_or(counted, |owner| Err(status::left_to(owner).into())))
    }

    fn assess(
        &self,
        instance: &Instance<'_>,
        live: &Value,
        roster: &Roster,
        replaces: bool,
    ) -> (Seen, rollout::Instance) {
        let (id, state, is_outdated) = (&instance.id, instance.state(), instance.is_outdated(live));
        // A Node stays ready for a while after its instance has stopped.
        let is_available = state != "Deleting"
            && roster.ready.as_ref().map_or(matches!(state, "Succeeded" | "Updating"), |ready| ready.contains(id));
        let health = match (is_available, instance.has_failed()) {
            // Azure also fails an instance for a volume that could not be attached.
            (true, _) => Health::Available,
            (false, true) => Health::Failed,
            (false, false) => Health::Unavailable,
        };
        let departure =
            if state == "Deleting" { Departure::Deleting } else { roster.members.get(id).copied().unwrap_or_default() };
        let lot = fnv1a(id.folded()).reverse_bits();
        let is_kept = departure == Departure::Kept;
        let seen = Seen { is_available, is_outdated, departure, ..status::seen(&self.set, instance) };
        (seen, rollout::Instance { health, departure, is_outdated: is_outdated && replaces && !is_kept, lot })
    }

    fn check_size(&self, skus: Skus<'_>, round: &mut Round<'_>) -> Step {
        let zones = &self.set.zones;
        let mut places = zones.iter().map(|zone| Some(zone.as_str())).chain(zones.is_empty().then_some(None));
        let checked = places.try_for_each(|zone| profile::check_size(&self.set.subject.spec.profile, skus, zone));
        checked.map_err(|problem| round.block(RUNNING, problem))
    }

    /// Keeps the scale set and its role. `desired` is none for want of bootstrap data.
    fn keep(&self, desired: Option<Desired>, reason: Reason, round: &mut Round<'_>) -> Step {
        let subject = &self.set.subject;
        let desired = desired.ok_or_else(|| {
            let waiting =
                Problem::waiting(Reason::WaitingForBootstrapData, "Waiting for the Secret that the MachinePool names");
            round.block(RUNNING, Problem { severity: Severity::Info, ..waiting })
        })?;
        let kept = round.keep(desired);
        let problem = round.problem_of([&subject.id]);
        if kept.is_ok() || problem.is_some() {
            round.set(RUNNING, problem.map(|problem| in_progress(problem, reason)));
        }
        roles::keep(subject, kept?, &self.memories, round)
    }

    /// After a write, the instances that were listed before it say little.
    fn look_again(&self, reason: Reason) -> Step {
        self.roster.as_ref().map_or(Ok(()), |_| Err(Problem::info(reason, "The scale set has been written").into()))
    }
}

impl Recipe for PoolRecipe {
    type Report = Report;

    fn wants(&self, facts: &Facts) -> Wants<Report> {
        Round::run(facts, |round| self.steps(round))
    }
}
