//! The next step for a resource that another object writes.

use zaffre_catalog::quirks::Phase;
use zaffre_model::{Intent, Lead, Memory};

use super::converge::settle;
use super::{Situation, Step, ownership, states};
use crate::compare;

/// Once Azure matches, the memory is what a write of our own would have left, so taking the lead later costs no write.
pub(super) fn follow(situation: Situation<'_>, lead: &Lead, memory: &mut Memory) -> Step {
    let Situation { desired, live, rules, .. } = situation;
    (memory.outcome.failure, memory.outcome.in_flight, memory.outcome.repairs) = (None, None, None);
    let Some((live, leftovers)) = live.zip(lead.leftovers.as_ref()) else { return Step::Leave(lead.pending.clone()) };
    if let Some(refusal) = ownership::refuses_adoption(desired, live, memory, rules) {
        return Step::Wait(refusal);
    }
    let differences = if desired.has_get { compare::differences(desired, live) } else { Vec::new() };
    let state = states::of(situation);
    let is_unfit = matches!(state.phase, Phase::Failed | Phase::Deleting) || states::shortfall(state).is_some();
    if is_unfit || !differences.iter().all(|difference| leftovers.contains(difference)) {
        return Step::Leave(lead.pending.clone());
    }
    let created = memory.intent.as_ref().and_then(|intent| intent.created);
    settle(memory, Intent { created, ..Intent::new(compare::fingerprint(desired)) });
    memory.outcome.leftovers = differences;
    Step::Settled
}
