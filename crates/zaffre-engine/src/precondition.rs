//! Preconditions of writes, and providers that refuse them although they hold.

use zaffre_arm::{ArmError, Request};
use zaffre_model::RefusedPrecondition;

use crate::Ledger;
use crate::resource::Resource;

/// After so many refusals in a row, each following a read that showed it to hold, a precondition is left out.
const MOST_REFUSALS: u32 = 4;
/// A recipe that relies on the precondition to win a race waits for more, which outlast a minute of stale reads.
const MOST_REFUSALS_IN_A_RACE: u32 = 8;

/// What a write asks of the resource.
pub(crate) struct Precondition {
    /// `If-Match` or `If-None-Match`.
    pub header: &'static str,
    pub etag: String,
    pub decides_a_race: bool,
}

impl<L: Ledger> Resource<'_, L> {
    fn refusals_of(&self, precondition: &Precondition) -> u32 {
        let run = self.memory.outcome.refused_precondition.as_ref();
        run.filter(|run| run.etag == precondition.etag).map_or(0, |run| run.count)
    }

    /// Adds the precondition to a request, unless the provider has shown that it takes none.
    pub(crate) fn insist_on(&self, precondition: Option<&Precondition>, request: &mut Request) {
        let Some(precondition) = precondition else { return };
        let most = if precondition.decides_a_race { MOST_REFUSALS_IN_A_RACE } else { MOST_REFUSALS };
        if self.refusals_of(precondition) < most {
            request.headers.push((precondition.header.to_owned(), precondition.etag.clone()));
        }
    }

    /// Counts an error that is a refusal of the precondition.
    pub(crate) fn count_refusal(&mut self, precondition: Option<Precondition>, error: &ArmError) {
        let (Some(precondition), ArmError::Azure(error)) = (precondition, error) else { return };
        let names_the_header = error.message.to_lowercase().contains(&precondition.header.to_lowercase());
        let count = match error.status {
            Some(412) => self.refusals_of(&precondition) + 1,
            Some(400 | 501) if names_the_header => MOST_REFUSALS_IN_A_RACE,
            _ => return,
        };
        self.memory.outcome.refused_precondition = Some(RefusedPrecondition { etag: precondition.etag, count });
    }
}
