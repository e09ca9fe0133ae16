//! What a rehearsal reads of one resource, and how it shows a replacement.

use futures::future::try_join_all;
use serde_json::{Value, json};
use zaffre_catalog::quirks;
use zaffre_model::{Answer, ArmId, Desired, Policy, Problem, Query, QueryKind, Reason, Removal};
use zaffre_object::guard::Ruling;
use zaffre_plan::FurtherReads;
use zaffre_plan::decide::{self, Write, list_paths};

use super::plan::{Action, Change};
use super::rehearsal::Rehearsal;

/// A wanted resource, with all that the engine would read to decide on it.
pub(super) struct Sighting {
    pub desired: Desired,
    pub live: Option<Value>,
    /// Where it lies, which is another id than the wanted one after a replacement.
    id: ArmId,
    /// The resource that it has replaced, if that is still there.
    pub predecessor: Option<ArmId>,
}

impl Rehearsal<'_> {
    pub(super) async fn look(&self, id: &ArmId, api_version: &str, has_get: bool) -> Result<Option<Value>, Problem> {
        let query = Query::new(if has_get { QueryKind::Get } else { QueryKind::Head }, id.url_path(), api_version);
        let may_be_forbidden = quirks::is_forbidden_when_absent(&id.arm_type());
        Ok(match self.ask(&Query { may_be_forbidden, ..query }).await? {
            Answer::Found(live) if live.is_object() => Some(live),
            Answer::Found(_) => Some(json!({ "id": id })),
            Answer::NotFound => None,
        })
    }

    pub(super) async fn sight(&self, desired: &Desired) -> Result<Sighting, Problem> {
        let live = self.look(&desired.id, &desired.api_version, desired.has_get).await?;
        let mut sighting = Sighting { desired: desired.clone(), live, id: desired.id.clone(), predecessor: None };
        if let Some(spare) = &desired.spare_id {
            let other = self.look(spare, &desired.api_version, true).await?;
            let has_both = sighting.live.is_some() && other.is_some();
            let is_spare = decide::lies_under_spare_id(desired, sighting.live.as_ref(), other.as_ref());
            sighting.predecessor = has_both.then(|| if is_spare { desired.id.clone() } else { spare.clone() });
            if is_spare {
                (sighting.id, sighting.live) = (spare.clone(), other);
            }
        }
        if let Some(live) = sighting.live.as_ref().filter(|_| self.rules.policy != Policy::Skip) {
            let reads = FurtherReads::new(desired, live);
            let answers = try_join_all(reads.queries().into_iter().map(|query| self.ask(query))).await?;
            let (desired, live) = reads.complete(&answers);
            (sighting.desired, sighting.live) = (desired.into_owned(), Some(live.into_owned()));
        }
        Ok(sighting)
    }

    /// The create and the deletion that take the place of an update, in their order. Fails if the old resource must stay.
    pub(super) async fn replace(&self, sighting: &Sighting, update: &Write) -> Result<[Change; 2], Problem> {
        let Sighting { desired, live, id, .. } = sighting;
        let cause = format!("{} cannot change", list_paths(&update.replaces_for));
        let removal = Removal { is_for_replacement: true, ..Removal::new(desired.id.clone(), &desired.api_version) };
        let mut memory = self.memory(&desired.id);
        // The operator that has applied a base has made what that names.
        memory.origin = memory.origin.or(memory.intent.as_ref().map(|_| zaffre_model::Origin::Made));
        if let Some(hearing) = &self.hearing {
            let obstacle = match hearing.rule(&removal, live.as_ref(), &memory).await? {
                Ruling::Keep(kept) => Some(format!("It stays, since {}", kept.words())),
                Ruling::Wait(problem) | Ruling::Delay(problem, _) => Some(problem.message),
                _ => None,
            };
            if let Some(obstacle) = obstacle {
                let message = format!("{cause}, so a new resource must replace this one. {obstacle}");
                return Err(Problem::error(Reason::FieldCannotChange, message));
            }
        }
        let free = desired.spare_id.as_ref().map(|spare| if id == spare { &desired.id } else { spare });
        let create =
            self.create(&Desired { id: free.unwrap_or(id).clone(), body: update.body.clone(), ..desired.clone() });
        let delete = Change::new(Action::Delete, id).noting(format!("It is replaced, since {cause}."));
        Ok(if free.is_some() { [create, delete] } else { [delete, create] })
    }
}
