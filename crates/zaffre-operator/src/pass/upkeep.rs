//! The pass over an object that is meant to exist.

use serde_json::Map;
use zaffre_arm::Session;
use zaffre_catalog::Mistake;
use zaffre_engine::{End, Pass, Reader, Sight, Standing};
use zaffre_model::names::record;
use zaffre_model::{ArmId, Memory, Policy, Problem, Reason, Rules, Secrets};
use zaffre_plan::{Mode, ObjectRecipe, Report, locate, read_back};

use super::Verdict;
use super::access::Read;
use super::children::{Child, Probe};
use super::draft::Draft;
use super::metadata;
use super::neighbours::Neighbours;
use crate::api::if_found;
use crate::store::{Claim, InputKind};
use crate::{exports, version};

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
    let (shared, subject) = (draft.shared, draft.subject());
    let mut neighbours = Neighbours::of(draft);
    if draft.shown().is_none() {
        draft.findings().memory.outcome.failure = None;
    }
    check_spec(draft)?;
    neighbours.wait_for_owner()?;
    // What is settled first is hardest to undo, and its Namespace and credential may have been applied a moment ago.
    let read = if draft.record.face.id.is_some() { Read::Cached } else { Read::Fresh };
    let mut controls = draft.controls(read).await?;
    controls.rules.hold = controls.rules.hold.take().or_else(|| neighbours.owner_hold());
    let rules = &controls.rules;
    let session = draft.session(&controls, read).await?;

    neighbours.read_inputs(InputKind::ConfigMap).await?;
    let located = locate(&subject, &neighbours, &draft.context(&session))?;
    let id = located.id;
    leave_former_id(draft, &id, &session).await?;
    shared.store.plan_id(&draft.record.key, &id);
    {
        let mut findings = draft.findings();
        (findings.is_claimed, findings.owner) = (true, neighbours.owner_record());
    }

    let mode = if rules.policy == Policy::Skip { Mode::Observe } else { Mode::Write };
    // An object that only reads needs them just to strike them from what Azure says.
    let secrets_read = neighbours.read_inputs(InputKind::Secret).await;
    if mode == Mode::Write {
        secrets_read?;
    }
    let _claim = claim(draft, &id, mode)?;
    let recipe = ObjectRecipe::new(&subject, id.clone(), &neighbours, mode)?;
    draft.annotate(record::AZURE_NAME_FROM_CONFIG, located.name_from_config);
    show_that_work_has_begun(draft, rules).await?;

    let mut pass = tokio::select! {
        pass = draft.run(&recipe, &session, rules, recipe.secrets()) => pass,
        // Reads can be dropped, so a slow Azure need not hold up an edit, such as a switch to `manage`.
        problem = draft.overtaken(), if mode == Mode::Observe => return Err(problem),
    };
    let reader = Reader { session: &session, api_version: subject.api_version(), sync_period: rules.sync_period };
    draft.findings().batch = shared.engine.batch_of(&id, reader);
    let is_seen =
        pass.resources.first().is_some_and(|standing| note(draft, standing, &pass.report, mode, recipe.secrets()));
    if !is_seen && !draft.record.face.exists && draft.memory().intent.is_none() {
        // A name that Azure has refused may still be corrected in its ConfigMap.
        draft.annotate(record::AZURE_NAME_FROM_CONFIG, None::<&str>);
    }
    if let Some(exports) = pass.report.exports.take() {
        let owner = metadata::reference_to(&draft.record);
        let written = exports::write(&shared.client, &owner, &draft.record.key.namespace, &exports).await;
        pass.report.problem = pass.report.problem.or(written.err());
    }
    Ok(verdict(pass))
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

/// An object may be pointed at another resource only if that leaves nothing behind.
async fn leave_former_id(draft: &Draft<'_>, id: &ArmId, session: &Session) -> Result<(), Problem> {
    let Some(former) = draft.record.face.id.as_ref().filter(|&former| former != id) else { return Ok(()) };
    let Memory { intent, outcome } = draft.memory();
    let is_unanswered = intent.as_ref().is_some_and(|intent| intent.created != outcome.create_answered);
    let mut is_left_behind = draft.record.face.exists || outcome.in_flight.is_some() || is_unanswered;
    if is_left_behind || intent.is_some() {
        draft.context(session).admit(former)?;
    }
    if !is_left_behind && intent.is_some() {
        let probe = Probe(vec![Child::new(former.clone(), &draft.subject())]);
        is_left_behind = probe.ask(draft, session).await != Ok(Vec::new());
    }
    if is_left_behind {
        return Err(id_changed(former, id));
    }
    draft.findings().memory = Memory::default();
    draft.annotate(record::RESOURCE_ID, None::<&str>);
    Ok(())
}

pub(super) fn id_changed(former: &ArmId, id: &ArmId) -> Problem {
    let message = format!(
        "The object stands for {former}, and its owner and name now give {id}. Change them back, or make a new object"
    );
    Problem::error(Reason::ResourceIdChanged, message)
}

/// Any number of objects may read a resource; one may write it.
fn claim<'a>(draft: &Draft<'a>, id: &ArmId, mode: Mode) -> Result<Option<Claim<'a>>, Problem> {
    let shared = draft.shared;
    if mode == Mode::Observe {
        shared.store.disclaim(&draft.record.key, id);
        return Ok(None);
    }
    shared.store.claim(&draft.record, id, &shared.settings).map(Some).map_err(|holder| {
        let message = format!(
            "{holder} manages {id} already. Delete this object, which leaves Azure alone, or set its reconcile policy to skip"
        );
        Problem::error(Reason::DuplicateResource, message)
    })
}

/// Replaces a condition that is no longer true before Azure is asked anything, since Azure may take its time.
async fn show_that_work_has_begun(draft: &Draft<'_>, rules: &Rules) -> Result<(), Problem> {
    let is_outdated = draft.shown().is_none_or(|shown| {
        let is_held_still = rules.hold.as_ref().is_some_and(|hold| shown["reason"] == hold.reason.as_str());
        let was_only_read = shown["reason"] == Reason::AzureResourceNotFound.as_str() && rules.policy != Policy::Skip;
        was_only_read || !is_held_still && LEFT_BEHIND.iter().any(|word| shown["reason"] == word.as_str())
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
fn note(draft: &Draft<'_>, standing: &Standing, report: &Report, mode: Mode, secrets: &Secrets) -> bool {
    if standing.result == Ok(End::Settled) {
        draft.annotate(record::LATEST_GENERATION, Some(&draft.object["metadata"]["generation"]));
        draft.annotate(record::CHILD_ID_OVERRIDE, report.child_scope.as_ref());
    }
    let is_held = standing.memory.intent.is_some() || mode == Mode::Observe;
    match &standing.sight {
        Sight::Present(live) if is_held || standing.result.is_ok() => {
            draft.findings().from_azure = Some(read_back(&draft.subject(), &standing.id, live, secrets));
            if is_held {
                draft.annotate(record::RESOURCE_ID, Some(&standing.id));
            }
            return true;
        }
        Sight::Absent => draft.findings().from_azure = Some(Map::new()),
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
