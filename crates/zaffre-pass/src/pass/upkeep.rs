//! The pass over an object that is meant to exist.

use std::sync::Arc;

use serde_json::Map;
use zaffre_arm::Session;
use zaffre_engine::{End, Pass, Reader, Sight, Standing};
use zaffre_model::names::record;
use zaffre_model::{Answer, ArmId, Memory, Mistake, MistakeKind, Origin, Policy, Problem, Reason, Rules, Secrets};
use zaffre_object::gate::{Gate, Oversight};
use zaffre_object::released::Child;
use zaffre_object::{Record, id_changed, if_found, version};
use zaffre_plan::exports::Gathered;
use zaffre_plan::{Mode, ObjectRecipe, Report, locate, read_back};

use super::access::Read;
use super::draft::Draft;
use super::neighbours::Neighbours;
use super::principals::{self, Reach};
use super::single::Verdict;
use super::{metadata, sharing};
use crate::{Sort, exports};

/// Reasons that have lost their cause by the time a pass gets as far as Azure, unless a hold still gives them.
const LEFT_BEHIND: [Reason; 9] = [
    Reason::WaitingForOwner,
    Reason::ReferenceNotFound,
    Reason::SecretNotFound,
    Reason::ConfigMapNotFound,
    Reason::DuplicateResource,
    Reason::InvalidPolicy,
    Reason::NamespaceUnreadable,
    Reason::Frozen,
    Reason::ReadOnly,
];
/// A message names at most so many mistakes.
const NAMED_MISTAKES: usize = 5;

pub(super) async fn run(draft: &Draft<'_>) -> Result<Verdict, Problem> {
    let (controller, subject) = (draft.controller, draft.subject());
    let mut neighbours = Neighbours::of(draft);
    if draft.shown().is_none() {
        draft.findings().memory.outcome.failure = None;
    }
    check_spec(draft)?;
    let disagreement = controller.store.world(|world| world.disagreement(&draft.record));
    disagreement.clone().filter(|_| draft.record.face.exists).map_or(Ok(()), Err)?;
    neighbours.wait_for_owner()?;
    // What is settled first is hardest to undo, and its Namespace and credential may have been applied a moment ago.
    let read = if draft.record.face.id.is_some() { Read::Cached } else { Read::Fresh };
    let mut controls = match draft.gate(Ok(Oversight::default()), read).await? {
        Gate::Keep(controls) => controls,
        Gate::Wait(problem) => return Err(problem),
        other => unreachable!("the gate gives {other:?} for an object that stays"),
    };
    check_body(draft, &controls.rules)?;
    controls.rules.hold = controls.rules.hold.take().or_else(|| neighbours.owner_hold());
    let session = draft.session(&controls, read).await?;

    neighbours.read_inputs(Sort::ConfigMap).await?;
    let context = draft.context(&session);
    let located = neighbours.look(|lookup| locate(&subject, lookup, &context))?;
    let found = match subject.kind.principal().filter(|principal| !principal.is_user()) {
        Some(principal) => match Box::pin(principals::locate(draft, &neighbours, principal, &session)).await {
            Ok(found) => found,
            Err(setback) => return Ok(Verdict::NotReady(setback)),
        },
        None => Some((located.id, session.clone())),
    };
    let Some((id, reader)) = found.filter(|(id, _)| id.is_known()) else {
        return Err(Problem::error(Reason::ConfigMapNotFound, "its name in Azure is not known"));
    };
    leave_former_id(draft, &id, disagreement, &reader).await?;
    controller.store.plan_id(&draft.record.key, &id);
    if let Some(name) = located.name_from_config.as_ref().filter(|_| draft.record.held_id().is_none()) {
        controller.store.tell_name(&draft.record.key, name);
    }
    take_on(draft, neighbours.owner_record());

    let mode = if controls.rules.policy == Policy::Skip { Mode::Observe } else { Mode::Write };
    // An object that only reads needs them just to strike them from what Azure says.
    let secrets_read = neighbours.read_inputs(Sort::Secret).await;
    if mode == Mode::Write {
        secrets_read?;
    }
    let mut recipe = neighbours.look(|lookup| ObjectRecipe::new(&subject, id.clone(), lookup, mode))?;
    let password = match mode {
        Mode::Write => Box::pin(principals::supply_password(draft, &mut recipe, &mut controls.rules)).await?,
        Mode::Observe => None,
    };
    pass_over_gaps(draft, &mut recipe, &mut controls.rules);
    if mode == Mode::Write {
        sharing::take_serving_link(draft, &recipe, &session).await?;
    }
    let writer = sharing::find_writer(draft, &recipe, &mut controls.rules).await?;
    controls.rules.has_own_parent = sharing::comes_with_own_parent(draft, &id).await?;
    let rules = &controls.rules;
    sharing::spare_children(draft, &mut recipe, rules).await?;
    draft.annotate(record::AZURE_NAME_FROM_CONFIG, located.name_from_config);
    show_that_work_has_begun(draft, rules).await?;

    let desired = Some(recipe.preview()).filter(|_| mode == Mode::Write);
    let reach = Box::pin(Reach::of((draft, &neighbours), (&id, desired), &session, password)).await?;
    let mut pass = tokio::select! {
        biased;
        pass = draft.run(&recipe, (&controls, &reach.session), recipe.secrets()) => pass,
        // Reads can be dropped, so a slow Azure need not hold up an edit, such as a switch to `manage`.
        problem = draft.overtaken(), if rules.only_read() => return Err(problem),
    };
    if let Some(standing) = pass.resources.first() {
        sharing::report(draft, rules, writer.as_deref(), standing);
    }
    let reader = Reader { session: &session, api_version: subject.api_version(), sync_period: rules.sync_period };
    draft.findings().batch = controller.engine.batch_of(&id, reader);
    draft.account(|account| account.notes.clone_from(&pass.report.notes));
    draft.findings().notes = std::mem::take(&mut pass.report.notes);
    let is_seen =
        pass.resources.first().is_some_and(|standing| note(draft, standing, &pass.report, rules, recipe.secrets()));
    if !is_seen && !draft.record.face.exists && draft.memory().intent.is_none() {
        // A name that Azure has refused may still be corrected in its ConfigMap.
        draft.annotate(record::AZURE_NAME_FROM_CONFIG, None::<&str>);
    }
    pass.report.problem = pass.report.problem.or(Box::pin(reach.finish(draft, pass.resources.first())).await.err());
    if let Some(gathered) = pass.report.exports.take() {
        pass.report.problem = pass.report.problem.or(export(draft, *gathered).await.err());
    }
    Ok(verdict(pass))
}

async fn export(draft: &Draft<'_>, gathered: Gathered) -> Result<(), Problem> {
    let (controller, namespace) = (draft.controller, &draft.record.key.namespace);
    if controller.is_command() {
        return gathered.evaluate().map(|exports| draft.account(|account| account.exports = exports));
    }
    let exports = exports::evaluate(controller, namespace, gathered).await?;
    exports::write(&*controller.host, &metadata::reference_to(&draft.record), namespace, &exports).await
}

/// Lets a command go on without the values that it cannot know. A rehearsal shows the write all the same, and a real one is held.
fn pass_over_gaps(draft: &Draft<'_>, recipe: &mut ObjectRecipe, rules: &mut Rules) {
    let gaps = recipe.pass_over_gaps();
    if !gaps.is_empty() && !draft.controller.backend.is_shadow() {
        let message = format!("Nothing is written without {}, whose value is not known", gaps.join(", "));
        rules.hold = Some(zaffre_model::Hold { reason: Reason::SecretNotFound, message });
    }
    draft.account(|account| account.gaps = gaps);
}

/// Azure has the last word on a body that was sent already. A field that the body lacks may be in Azure, and then stays.
fn check_body(draft: &Draft<'_>, rules: &Rules) -> Result<(), Problem> {
    if rules.policy == Policy::Skip || draft.record.is_generation_noted {
        return Ok(());
    }
    let mut mistakes = zaffre_plan::body_mistakes(&draft.subject());
    mistakes.retain(|mistake| mistake.kind != MistakeKind::Missing);
    refuse_mistakes("By ARM's definition, which spec.checkBody: false sets aside: ", &mistakes)
}

fn check_spec(draft: &Draft<'_>) -> Result<(), Problem> {
    let version = draft.record.version;
    // At another api-version, a write could reset the fields that only the object's own has.
    if draft.record.new_version_annotation.is_none()
        && let Some(unknown) = version::unknown_version(draft.record.key.kind, &draft.object)
    {
        let message = format!(
            "The object is at version {unknown:?}, which this release of zaffre lacks. Upgrade zaffre, or apply the \
             manifest at another version"
        );
        return Err(Problem::error(Reason::InvalidSpec, message));
    }
    refuse_mistakes(
        &format!("At version {}: ", version.name),
        &zaffre_catalog::validate(version, &draft.object["spec"]),
    )?;
    draft.check_type()
}

pub(super) fn refuse_mistakes(lead_in: &str, mistakes: &[Mistake]) -> Result<(), Problem> {
    if mistakes.is_empty() {
        return Ok(());
    }
    let named: Vec<_> = mistakes.iter().take(NAMED_MISTAKES).map(ToString::to_string).collect();
    Err(Problem::error(Reason::InvalidSpec, format!("{lead_in}{}", named.join("; "))))
}

/// From here on the object is ours to look after, with a finalizer and its place under its owner.
fn take_on(draft: &Draft<'_>, owner: Option<Arc<Record>>) {
    let (store, record) = (&draft.controller.store, &draft.record);
    store.wake_mistied(record, draft.is_edited);
    let is_tied = owner.as_ref().is_some_and(|owner| store.world(|world| world.is_owner_in_kubernetes(owner)));
    let mut findings = draft.findings();
    (findings.is_claimed, findings.owner, findings.is_tied) = (true, owner, is_tied);
    if record.face.exists {
        findings.memory.origin.get_or_insert(Origin::Found);
    }
}

/// An object may be pointed at another resource only if that leaves nothing behind.
async fn leave_former_id(
    draft: &Draft<'_>,
    id: &ArmId,
    disagreement: Option<Problem>,
    session: &Session,
) -> Result<(), Problem> {
    let Some(former) = draft.record.face.id.as_ref().filter(|&former| former != id) else {
        return disagreement.map_or(Ok(()), Err);
    };
    let Memory { intent, outcome, origin } = draft.memory();
    let is_unanswered = intent.as_ref().is_some_and(|intent| intent.created != outcome.create_answered);
    let mut is_left_behind = draft.record.face.exists || outcome.in_flight.is_some() || is_unanswered;
    if is_left_behind || origin.is_some() {
        draft.context(session).admit(former)?;
    }
    if let Some(held) = Child::of(&draft.record, former).filter(|_| !is_left_behind && origin.is_some()) {
        let read = draft.read(session, &[held.query()]).await;
        is_left_behind = !matches!(read.as_deref(), Ok([Answer::NotFound]));
    }
    if is_left_behind {
        return Err(disagreement.unwrap_or_else(|| id_changed(former, id)));
    }
    draft.findings().memory = Memory::default();
    draft.annotate(record::for_id(former), None::<&str>);
    Ok(())
}

/// Replaces a condition that is no longer true before Azure is asked anything, since Azure may take its time.
async fn show_that_work_has_begun(draft: &Draft<'_>, rules: &Rules) -> Result<(), Problem> {
    let is_outdated = draft.shown().is_none_or(|shown| {
        let mut causes =
            rules.hold.iter().map(|hold| &hold.reason).chain(rules.lead.iter().map(|lead| &lead.pending.reason));
        let has_cause_still = causes.any(|reason| shown.shows(reason));
        let was_only_read = shown.shows(&Reason::AzureResourceNotFound) && rules.policy != Policy::Skip;
        was_only_read || !has_cause_still && LEFT_BEHIND.iter().any(|reason| shown.shows(reason))
    });
    if !is_outdated {
        return Ok(());
    }
    let ready = draft.working_on(&Problem::info(Reason::Reconciling, "Making Azure match the spec"));
    if_found(draft.store_status_soon(ready).await).map(drop).map_err(|error| error.while_trying_to("store the status"))
}

/// Records what was seen, unless the resource is someone else's and the object has not taken it on.
///
/// Returns whether the object now shows a resource.
fn note(draft: &Draft<'_>, standing: &Standing, report: &Report, rules: &Rules, secrets: &Secrets) -> bool {
    if standing.result == Ok(End::Settled) {
        draft.annotate(record::LATEST_GENERATION, Some(&draft.object["metadata"]["generation"]));
        draft.annotate(record::CHILD_ID_OVERRIDE, report.child_scope.as_ref());
    }
    let is_held = standing.memory.intent.is_some() || rules.only_read();
    match &standing.sight {
        Sight::Present(live) if is_held || standing.result.is_ok() => {
            draft.findings().from_azure = Some(read_back(&draft.subject(), &standing.id, live, secrets));
            if is_held {
                draft.findings().id = Some(standing.id.clone());
            }
            return true;
        }
        Sight::Absent => {
            draft.findings().from_azure = Some(Map::new());
            if draft.record.face.exists {
                draft.controller.store.recheck_contents(&draft.record.key, &standing.id);
            }
        }
        Sight::Present(_) | Sight::Unread => {}
    }
    false
}

fn verdict(pass: Pass<Report>) -> Verdict {
    let of_resource = pass.resources.into_iter().find_map(|standing| match standing.result {
        Err(setback) => Some(setback),
        Ok(End::Left(problem)) => Some(problem.into()),
        Ok(End::Settled | End::Released(_)) => None,
    });
    of_resource.or(pass.setback).or(pass.report.problem.map(Into::into)).map_or(Verdict::Ready, Verdict::NotReady)
}
