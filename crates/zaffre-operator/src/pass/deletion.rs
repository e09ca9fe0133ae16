//! The pass over an object that Kubernetes is deleting.

use jiff::{SignedDuration, Timestamp};
use zaffre_arm::Session;
use zaffre_engine::End;
use zaffre_model::names::setting;
use zaffre_model::{ArmId, Policy, Problem, Purpose, Reason};
use zaffre_plan::RemovalRecipe;

use super::access::Read;
use super::children::{self, Child, Objections};
use super::draft::{Draft, stored_id};
use super::neighbours::Neighbours;
use super::tracked::Tracked;
use super::{Verdict, owned};
use crate::controls::Controls;
use crate::events::Level;
use crate::store::InputKind;

/// Two objects of one resource that are deleted by one command are both seen to be going within this time.
const HEIR_GRACE: SignedDuration = SignedDuration::from_secs(5);
/// Azure's refusal to delete a resource before what is nested in it.
const HAS_NESTED_RESOURCES: &str = "CannotDeleteResource";

pub(super) async fn run(draft: &Draft<'_>) -> Result<Verdict, Problem> {
    let shared = draft.shared;
    let mut neighbours = Neighbours::of(draft);
    // Once the DELETE is accepted there is nothing left to guard: that pass only polls, and sends no other.
    let is_under_way = is_delete_running(draft);
    if !is_under_way {
        if is_crd_being_removed(draft).await? {
            owned::orphan(draft).await?;
            return release(draft, "its CRD is being removed").await;
        }
        draft.read_fresh().await?;
    }
    let controls = draft.controls(if is_under_way { Read::Cached } else { Read::Fresh }).await?;
    if !is_under_way {
        refuse_if_protected(&controls)?;
    }
    if controls.rules.policy != Policy::Manage {
        return release(draft, "the reconcile policy keeps it").await;
    }
    let Some(id) = stored_id(&draft.subject()) else {
        return release(draft, "zaffre neither created nor adopted it").await;
    };
    let since = draft.object["metadata"]["deletionTimestamp"].as_str().and_then(|text| text.parse::<Timestamp>().ok());
    let end_of_grace = since.unwrap_or_default() + HEIR_GRACE;
    if !is_under_way && shared.store.may_have_unknown_heir(&draft.record.key, end_of_grace) {
        return Err(Problem::info(Reason::Deleting, "Checking whether a new object names the resource too"));
    }
    let claim = shared.store.claim(&draft.record, &id, &shared.settings);
    let other = claim.as_ref().err().cloned().or_else(|| shared.store.heir(&id).filter(|_| !is_under_way));
    if let Some(other) = other {
        if claim.is_ok() && Timestamp::now() < end_of_grace {
            return Err(Problem::info(
                Reason::Deleting,
                format!("{other} names the resource too, and is about to take it over"),
            ));
        }
        draft.emit(Level::Normal, "Released", &format!("{id} stays in Azure, since {other} names it too"));
        return let_go(draft).await;
    }

    if !is_under_way {
        super::shelter::check(draft, &id).await?;
    }
    draft.check_type()?;
    let session = draft.session(&controls, Read::Cached).await?;
    draft.context(&session).admit(&id)?;
    // Only to strike their values from Azure's messages, so a deletion does not depend on them.
    neighbours.read_inputs(InputKind::Secret).await.ok();
    let secrets = neighbours.secret_values();
    if !is_under_way && let Some(verdict) = spare_children(draft, &id, &controls, &session).await? {
        return Ok(verdict);
    }

    let pass = draft.run(&RemovalRecipe::new(&draft.subject(), id.clone()), &session, &controls.rules, &secrets).await;
    let result = pass.resources.into_iter().next().map(|standing| standing.result).or(pass.setback.map(Err));
    match result.expect("a removal recipe wants its resource gone unless a query failed") {
        Ok(End::Settled) => let_go(draft).await,
        Ok(End::Released(why)) => release(draft, &why).await,
        Ok(End::Left(problem)) => Err(problem),
        Err(setback) => {
            draft.findings().veto.take().map_or(Ok(()), Err)?;
            if setback.problem.reason.is_code(HAS_NESTED_RESOURCES) {
                owned::delete(draft).await?;
            }
            if !is_under_way && is_delete_running(draft) {
                draft.emit(Level::Normal, "MonitorDelete", &format!("Azure is deleting {id}"));
            }
            Ok(Verdict::NotReady(setback))
        }
    }
}

pub(super) fn refuse_if_protected(controls: &Controls) -> Result<(), Problem> {
    if !controls.is_protected {
        return Ok(());
    }
    let message = format!(
        "The object is protected from deletion. To go on, annotate it with {}=false; to keep the resource, \
         first annotate it with {}=detach-on-delete",
        setting::DELETION_PROTECTION,
        setting::RECONCILE_POLICY
    );
    Err(Problem::waiting(Reason::DeletionProtected, message))
}

fn is_delete_running(draft: &Draft<'_>) -> bool {
    draft.memory().outcome.in_flight.is_some_and(|written| written.purpose == Purpose::Delete)
}

/// Removing a CRD deletes all its objects, which nobody means as an order to empty Azure.
pub(super) async fn is_crd_being_removed(tracked: &Tracked<'_>) -> Result<bool, Problem> {
    let kind = tracked.record.key.kind;
    let crd = (tracked.shared.api.crd_metadata(&format!("{}.{}", kind.plural, kind.group)).await)
        .map_err(|error| error.while_trying_to("check whether the CRD is being removed"))?;
    Ok(crd.is_none_or(|crd| crd.deletion_timestamp.is_some()))
}

/// Vetoes a DELETE that would take a child that must stay, and ends the pass if that cannot be told.
///
/// After a veto the pass goes on, since a resource that turns out not to be ours is let go with no DELETE.
async fn spare_children(
    draft: &Draft<'_>,
    id: &ArmId,
    controls: &Controls,
    session: &Session,
) -> Result<Option<Verdict>, Problem> {
    let objections = Objections::of_objects_under(draft.shared, id).await?;
    let mut objections = objections.with_notes_of(&draft.read_fresh().await?, id);
    if controls.deletes_released_children {
        objections.waive();
    }
    let Some(probe) = objections.probe(Some(Child::new(id.clone(), &draft.subject()))) else { return Ok(None) };
    match probe.ask(draft, session).await {
        Ok(existing) => draft.findings().veto = objections.judge(id, &existing).err(),
        Err(setback) => return Ok(Some(Verdict::NotReady(children::while_checking(setback)))),
    }
    Ok(None)
}

/// Lets the object go and leaves its resource, which the objects above it must then not take with them.
async fn release(draft: &Draft<'_>, why: &str) -> Result<Verdict, Problem> {
    let (record, subject) = (&draft.record, draft.subject());
    if let Some(id) = record.face.id.as_ref().filter(|_| record.face.exists || record.has_intent) {
        if subject.has_delete() {
            children::note_on_ancestors(draft.shared, &Child::new(id.clone(), &subject)).await?;
        }
        draft.emit(Level::Normal, "Released", &format!("{id} stays in Azure, since {why}"));
    }
    let_go(draft).await
}

async fn let_go(draft: &Draft<'_>) -> Result<Verdict, Problem> {
    draft.remove_finalizer().await.map(|()| Verdict::Gone)
}
