//! The pass over an object of one resource that Kubernetes is deleting.

use serde_json::Map;
use zaffre_engine::{End, Setback};
use zaffre_model::{ArmId, Policy, Problem, Purpose, Reason};
use zaffre_object::gate::{Gate, Why};
use zaffre_object::guard::{Kept, deleting_nothing, heir_of_kept};
use zaffre_object::if_found;
use zaffre_object::{Controls, Record};
use zaffre_plan::RemovalRecipe;
use zaffre_plan::decide::is_create_unanswered;

use super::access::Read;
use super::draft::Draft;
use super::guarding::{Hearing, changed_meanwhile};
use super::neighbours::Neighbours;
use super::principals::Reach;
use super::single::Verdict;
use super::{metadata, owned, parting};
use crate::{Level, Sort};

/// Azure's refusal to delete a resource before what is nested in it.
const HAS_NESTED_RESOURCES: &str = "CannotDeleteResource";

pub(super) async fn run(draft: &Draft<'_>) -> Result<Verdict, Problem> {
    let (store, record) = (&draft.controller.store, &draft.record);
    let neighbours = Neighbours::of(draft);
    if let Some(id) = record.stored_id() {
        // Two objects of one resource that go at once would else each hand it to the other.
        draft.take_turn(id).await;
    }
    let result = match draft.gate(Ok(store.world(|world| world.oversight(record))), Read::Cached).await? {
        Gate::Leave(why) => {
            Err(Problem::waiting(Reason::Paused, format!("Nothing is deleted, since {}", why.words())).into())
        }
        Gate::Release(why) => release(draft, why).await,
        Gate::Wait(problem) | Gate::Delay(problem, _) => Err(problem.into()),
        Gate::Keep(controls) | Gate::Remove(controls) => remove(draft, &controls, neighbours).await,
    };
    let Err(setback) = result else { return let_go(draft).await };
    // An earlier DELETE may have taken effect, and nothing further would tell the objects below.
    let is_new_hold =
        record.shown_reason().is_some_and(|shown| !shown.holds_a_deletion() && *shown != setback.problem.reason)
            && (setback.problem.reason.holds_a_deletion() || setback.problem.reason == Reason::InvalidPolicy);
    if let Some(id) = record.stored_id().filter(|_| is_new_hold) {
        store.recheck_contents(&record.key, id);
    }
    let deletes = store.world(|world| world.policy(record)) == Some(Policy::Manage);
    if deletes && setback.problem.reason.holds_a_deletion() {
        draft.findings().memory.outcome.held_since.get_or_insert(draft.controller.now());
    }
    Ok(Verdict::NotReady(setback))
}

/// Takes the finalizer off, unless another object has handed the resource over to this one since the pass began.
async fn let_go(draft: &Draft<'_>) -> Result<Verdict, Problem> {
    let is_heir = |latest: &Record| latest.has_made() && !draft.record.has_made();
    let changes = |latest: &Record| if is_heir(latest) { Map::new() } else { metadata::without_finalizer(latest) };
    let removed = if_found(draft.patch_metadata(changes).await);
    removed.map_err(|error| error.while_trying_to("remove the finalizer"))?;
    let latest = draft.latest();
    if latest.has_finalizer && is_heir(&latest) { Err(changed_meanwhile()) } else { Ok(Verdict::Gone) }
}

/// Returns once the object may go.
async fn remove(draft: &Draft<'_>, controls: &Controls, mut neighbours: Neighbours<'_>) -> Result<(), Setback> {
    let Some(id) = draft.record.stored_id() else {
        let disagreement = draft.controller.store.world(|world| world.disagreement(&draft.record));
        disagreement.map_or(Ok(()), |problem| Err(deleting_nothing(&problem)))?;
        return Ok(owned::cut_loose(draft).await?);
    };
    let recipe = RemovalRecipe::new(&draft.subject(), id.clone());
    let memory = &draft.memory();
    let hearing = Hearing { tracked: draft, controls, removal: recipe.removal(), memory };
    // An heir would not know of a create that may still be running, and would take its 404 for the end of the matter.
    let is_creating = memory.outcome.in_flight.as_ref().is_some_and(|sent| sent.purpose == Purpose::Create)
        || is_create_unanswered(memory.intent.as_ref(), &memory.outcome, draft.controller.now());
    if draft.is_about_to_delete()
        && !is_creating
        && let Some(kept) = hearing.before_looking().await?
    {
        return Ok(leave(draft, id, &kept).await?);
    }
    draft.check_type()?;
    let session = draft.session(controls, Read::Cached).await?;
    draft.context(&session).admit(id)?;
    // Their values are struck from Azure's messages. Only a user whose server is still there depends on one.
    neighbours.read_inputs(Sort::Secret).await.ok();
    let secrets = neighbours.secret_values();

    let reach = Reach::of((draft, &neighbours), (id, None), &session, None).await?;
    let pass = draft.run(&recipe, (controls, &reach.session), &secrets).await;
    let result = pass.resources.into_iter().next().map(|standing| standing.result).or(pass.setback.map(Err));
    let setback = match result.expect("a removal recipe wants its resource gone unless a query failed") {
        Ok(End::Settled) => {
            // Should the object fail to go now, the next pass must not take it for one that never had the resource.
            draft.findings().memory = memory.clone();
            draft.controller.store.recheck_claims(&draft.record.key, id);
            return Ok(owned::delete_untied(draft).await?);
        }
        Ok(End::Released(why)) => {
            let kept = draft.findings().kept.take().unwrap_or(Kept::NotOurs(why));
            return Ok(leave(draft, id, &kept).await?);
        }
        Ok(End::Left(problem)) => problem.into(),
        Err(setback) => setback,
    };
    if setback.problem.reason.is_code(HAS_NESTED_RESOURCES) {
        owned::delete(draft).await?;
    }
    let is_running = draft.memory().outcome.in_flight.is_some_and(|written| written.purpose == Purpose::Delete);
    if is_running && draft.is_about_to_delete() {
        draft.emit(Level::Normal, "MonitorDelete", &format!("Azure is deleting {id}"));
    }
    Err(setback)
}

/// Leaves the resource for a reason that the gate has given.
async fn release(draft: &Draft<'_>, why: Why) -> Result<(), Setback> {
    let Some(id) = draft.record.held_id() else { return Ok(owned::cut_loose(draft).await?) };
    owned::rescue(draft, id).await?;
    let policy = draft.controller.store.world(|world| world.policy(&draft.record));
    let others = draft.claims_on(id).await?;
    let heir = match heir_of_kept(&others) {
        Err(wait) if why == Why::Policy && policy == Some(Policy::DetachOnDelete) => return Err(wait.into()),
        heir => heir.ok().flatten(),
    };
    let kept = heir.map_or_else(|| Kept::Spared(why.words().to_owned()), |heir| Kept::HandedOver(heir.clone()));
    Ok(leave(draft, id, &kept).await?)
}

/// Does what must be done before an object goes whose resource stays.
async fn leave(draft: &Draft<'_>, id: &ArmId, kept: &Kept) -> Result<(), Problem> {
    draft.account(|account| account.kept = Some(kept.words()));
    owned::cut_loose(draft).await?;
    super::principals::keep_secret(draft).await?;
    match kept {
        Kept::HandedOver(heir) => {
            parting::hand_over(draft, id, &heir.key).await?;
            draft.controller.store.recheck_claims(&draft.record.key, id);
        }
        Kept::Spared(_) if draft.subject().has_delete() => parting::note_on_ancestors(draft, id).await?,
        Kept::Spared(_) | Kept::NotOurs(_) => {}
    }
    if draft.record.held_id().is_some() {
        draft.emit(Level::Normal, "Released", &format!("{id} stays in Azure, since {}", kept.words()));
    }
    Ok(())
}
