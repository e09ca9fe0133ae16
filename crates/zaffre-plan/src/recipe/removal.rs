//! The recipe of an object whose resource should be gone.

use zaffre_catalog::quirks::{self, Mechanisms};
use zaffre_model::{Action, Answer, ArmId, Facts, Query, Recipe, Removal, Wants};

use super::subscription_in;
use crate::render::{Subject, spare_id};

const SUBSCRIPTIONS_API_VERSION: &str = "2022-12-01";
const CANCEL_API_VERSION: &str = "2021-10-01";
/// The states of a subscription that has been cancelled.
const CANCELLED: [&str; 3] = ["Warned", "Disabled", "Deleted"];

/// Deletes one resource. It needs no owner, reference or input.
pub struct RemovalRecipe {
    removal: Removal,
    mechanisms: &'static Mechanisms,
}

impl RemovalRecipe {
    /// The removal of the resource at the stored `id`.
    pub fn new(subject: &Subject, id: ArmId) -> Self {
        let mechanisms = quirks::mechanisms(&id.arm_type());
        let removal = Removal {
            has_get: subject.has_get(),
            has_delete: subject.has_delete(),
            query: mechanisms.deletion.query.clone().into_iter().collect(),
            if_match: mechanisms.deletion.if_match.clone(),
            spare_id: spare_id(subject, &id),
            ..Removal::new(id, subject.api_version())
        };
        Self { removal, mechanisms }
    }

    /// The deletion itself.
    pub fn removal(&self) -> &Removal {
        &self.removal
    }

    /// The cancellation of the subscription that the resource stands for, or else what must be read to know.
    fn cancellation(&self, facts: &Facts) -> Result<Option<Action>, Query> {
        if self.mechanisms.subscription.is_none() {
            return Ok(None);
        }
        let read = |query: Query| match facts.answer(&query).ok_or(query)? {
            Answer::Found(body) => Ok::<_, Query>(Some(body)),
            Answer::NotFound => Ok(None),
        };
        let live = read(Query::get(&self.removal.id, &self.removal.api_version))?;
        let Some(id) = live.and_then(|live| subscription_in(self.mechanisms, live)) else { return Ok(None) };
        let Some(subscription) = read(Query::get(&id, SUBSCRIPTIONS_API_VERSION))? else { return Ok(None) };
        let state = subscription["state"].as_str().unwrap_or_default();
        Ok((!CANCELLED.iter().any(|word| word.eq_ignore_ascii_case(state))).then(|| Action {
            path: format!("{}/providers/Microsoft.Subscription/cancel", id.url_path()),
            api_version: CANCEL_API_VERSION.into(),
            body: None,
        }))
    }
}

impl Recipe for RemovalRecipe {
    type Report = ();

    fn wants(&self, facts: &Facts) -> Wants<()> {
        match self.cancellation(facts) {
            Ok(first) => Wants { absent: vec![Removal { first, ..self.removal.clone() }], ..Wants::default() },
            Err(query) => Wants { queries: vec![query], ..Wants::default() },
        }
    }
}
