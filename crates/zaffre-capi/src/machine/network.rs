//! The steps that connect a machine: its SSH rule, its public address and its interfaces.

use serde_json::{Value, json};
use zaffre_model::{ArmId, Desired, FieldPath, Pace, Problem, Query, Reason, Updates};

use super::recipe::{MachineRecipe, is_lasting};
use super::status::{self, INTERFACES, PUBLIC_ADDRESS, RUNNING};
use super::subject::Subject;
use super::{NETWORK_VERSION, interfaces, profile, ssh_rule};
use crate::round::{Round, Step, Stop, all};
use crate::skus::Skus;

impl MachineRecipe {
    pub(super) fn network<'a>(&self, skus: Skus<'_>, has_vm: bool, round: &mut Round<'a>) -> Step<Network<'a>> {
        let subject = &self.subject;
        let ids = subject.interface_ids()?;
        let size = skus.find("virtualMachines", &subject.spec.profile.vm_size);
        let can_accelerate = size.is_some_and(|size| profile::has(size, "AcceleratedNetworkingEnabled"));
        let bodies =
            ids.iter().enumerate().map(|(index, id)| match interfaces::interface(subject, index, id, can_accelerate) {
                // The cluster may have gained a second subnet since the machine was made in its only one.
                Err(_) if subject.is_established() => Ok(tags_alone(subject, id)),
                desired => desired,
            });
        let mut bodies = bodies.collect::<Result<Vec<_>, _>>().map_err(|problem| round.block(INTERFACES, problem))?;
        let is_meant_for_pools = !subject.is_established() && interfaces::is_pooled(&bodies[0].body);

        let rule = ssh_rule::keep(subject, round);
        let public = self.public_address(skus, round);
        let public = match (rule, public) {
            (Ok(()), Ok(public)) => public,
            (rule, public) => return all([rule, public.map(drop)]).and(Err(Stop::Pending)),
        };
        if !subject.is_established() {
            let queries: Vec<_> = ids.iter().map(|id| round.read(Query::get(id, NETWORK_VERSION))).collect();
            let lives = queries.into_iter().collect::<Result<Vec<_>, _>>()?;
            for (id, live) in ids.iter().zip(&lives) {
                self.check_ours(INTERFACES, id, *live, round)?;
            }
            // An interface waits outside its pools for a VM that Azure refuses. Only for that is one ever rewritten.
            let stays_outside = self.was_refused && !has_vm;
            if is_meant_for_pools && stays_outside {
                interfaces::leave_pools(&mut bodies[0].body);
            }
            if is_meant_for_pools && lives[0].is_some_and(|live| stays_outside || !interfaces::is_pooled(live)) {
                bodies[0].updates = Updates::Whole;
            }
        }
        for desired in bodies.iter_mut().filter(|_| subject.is_established()) {
            // A failed interface is written whole, and must stay in the pools that the cloud provider has put it in.
            desired.ignored.push(FieldPath::of_keys(["properties", "ipConfigurations"]));
        }
        let kept: Vec<_> = bodies.into_iter().map(|desired| round.keep(desired)).collect();
        round.judge(INTERFACES, &ids);
        Ok(Network { interfaces: kept.into_iter().collect::<Result<_, _>>()?, public, is_meant_for_pools })
    }

    fn public_address<'a>(&self, skus: Skus<'_>, round: &mut Round<'a>) -> Step<Option<&'a Value>> {
        let subject = &self.subject;
        let Some(id) = subject.public_address_id()? else { return Ok(None) };
        if !subject.is_established() {
            let live = round.read(Query::get(&id, NETWORK_VERSION))?;
            self.check_ours(PUBLIC_ADDRESS, &id, live, round)?;
        }
        if subject.is_control_plane {
            round.warn(
                "PublicIPNotAttached",
                format!("{} is not attached, since this is a control-plane machine", id.name()),
            );
        }
        let zones: Vec<_> =
            skus.zones().into_iter().filter(|_| subject.layout.spec.extended_location.is_none()).collect();
        let kept = round.keep(interfaces::public_address(subject, &id, &zones));
        round.judge(PUBLIC_ADDRESS, &[id]);
        kept.map(Some)
    }

    /// Shows the addresses, or asks for a prompt pass if the primary interface must now leave or join its pools.
    ///
    /// With `has_machine` the VM works now; with `has_vm` it existed in some state when the pass began.
    pub(super) fn check_pools(
        &self,
        has_machine: bool,
        has_vm: bool,
        network: Step<Network<'_>>,
        round: &mut Round<'_>,
    ) -> Step {
        let Network { interfaces, public, is_meant_for_pools } = network?;
        let is_pooled = interfaces.first().is_some_and(|primary| interfaces::is_pooled(primary));
        let refusal = round.problem_of([&self.subject.id]).filter(is_lasting);
        match refusal {
            Some(refusal) if is_meant_for_pools && is_pooled && !has_vm && !has_machine && !self.was_refused => {
                return Err(Problem { pace: Pace::Fast, ..refusal }.into());
            }
            _ if is_meant_for_pools && !is_pooled && has_machine && self.was_refused => {
                let message = "The VM exists now; its interface is about to join the load balancer";
                return Err(round.block(RUNNING, Problem::info(Reason::VMCreating, message)));
            }
            _ if has_machine => round.show("addresses", status::addresses(&self.subject, &interfaces, public)),
            _ => {}
        }
        Ok(())
    }
}

/// A machine's network resources, as Azure shows them.
pub(super) struct Network<'a> {
    interfaces: Vec<&'a Value>,
    public: Option<&'a Value>,
    /// The machine is new, and its primary interface belongs in a load balancer's pool.
    is_meant_for_pools: bool,
}

fn tags_alone(subject: &Subject, interface: &ArmId) -> Desired {
    let body = json!({ "tags": subject.tags(interface, None) });
    Desired { updates: Updates::Tags, ..subject.desired(interface, NETWORK_VERSION, body) }
}
