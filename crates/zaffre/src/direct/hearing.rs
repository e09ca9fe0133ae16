//! Asking the guard, and fetching what it wants to know.

use futures::future::try_join_all;
use jiff::Timestamp;
use serde_json::Value;
use zaffre_model::{Answer, ArmId, Facts, Memory, Problem, Removal, Secrets};
use zaffre_object::guard::{Case, Ruling, Sight, guard};

use super::azure::Azure;
use super::claims::Claims;
use super::contents::id_of;
use super::work::Task;

/// One object that may want resources gone.
#[derive(Clone, Copy)]
pub(super) struct Hearing<'a> {
    pub azure: &'a Azure,
    pub claims: &'a Claims,
    pub task: &'a Task,
}

impl Hearing<'_> {
    /// Never gives [`Ruling::Look`] or [`Ruling::Ask`]. `live` is none for a 404 that is in doubt.
    pub async fn rule(&self, removal: &Removal, live: Option<&Value>, memory: &Memory) -> Result<Ruling, Problem> {
        let Task { record, controls, is_live, .. } = self.task;
        let (vicinity, mut facts) = (&self.claims.vicinity(record, &removal.id), Facts::default());
        let (sight, mut memory) = (live.map_or(Sight::Absent, Sight::Present), memory.clone());
        memory.outcome.held_since.get_or_insert(self.claims.since);
        loop {
            let (memory, is_remembered, now) = (&memory, *is_live, Timestamp::now());
            let case = Case { record, controls, removal, sight, memory, is_remembered, vicinity, now };
            let queries = match guard(&case, &facts) {
                Ruling::Ask(queries) => queries,
                ruling @ (Ruling::Delete(_) | Ruling::Delay(..)) => {
                    self.claims.weighed().extend(listed_in(&facts));
                    return Ok(ruling);
                }
                ruling => return Ok(ruling),
            };
            let secrets = &Secrets::default();
            let answers = try_join_all(queries.iter().map(|query| self.azure.read(query, secrets))).await?;
            facts
                .answers
                .extend(queries.into_iter().zip(answers.into_iter().map(|answer| self.news_in(answer).into())));
        }
    }

    /// A list without what the guard has let go before.
    fn news_in(&self, mut answer: Answer) -> Answer {
        if let Answer::Found(Value::Array(items)) = &mut answer {
            let weighed = self.claims.weighed();
            items.retain(|item| id_of(item).is_none_or(|id| !weighed.contains(&id)));
        }
        answer
    }
}

fn listed_in(facts: &Facts) -> impl Iterator<Item = ArmId> {
    let lists = facts
        .answers
        .values()
        .filter_map(|answer| if let Answer::Found(body) = &**answer { body.as_array() } else { None });
    lists.flatten().filter_map(id_of)
}
