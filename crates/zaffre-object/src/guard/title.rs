//! Condition 3: the resource is ours. It is made, or it is adopted and replaceable, or there is consent.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use zaffre_catalog::quirks;
use zaffre_model::names::setting::DELETE_FOREIGN;
use zaffre_model::{ArmId, ClusterTags, Facts, Memory, Origin, Purpose, Query, Reason, Removal, Rules};
use zaffre_plan::decide::{is_marked_as_ours, is_owner_tag, other_installation};
use zaffre_plan::import::survey;

use super::{Case, Kept, Ruling, Step, answer, hold_up};
use crate::gate::Why;
use crate::{Claim, Consent};

fn not_ours() -> Kept {
    Kept::NotOurs(Why::NothingInAzure.words().to_owned())
}

fn was_create_refused(memory: &Memory) -> bool {
    memory.outcome.failure.as_ref().is_some_and(|failure| failure.purpose == Purpose::Create)
}

/// Whether what we took for a create was a write to a resource that one stale 404 had hidden.
fn predates_our_create(live: &Value, memory: &Memory) -> bool {
    /// Clocks differ, and a create that is tried again is dated by its last try.
    const MARGIN: SignedDuration = SignedDuration::from_mins(15);

    let shown =
        ["/systemData/createdAt", "/properties/creationTime"].into_iter().find_map(|at| live.pointer(at)?.as_str());
    let (shown, sent) = (
        shown.and_then(|time| time.parse::<Timestamp>().ok()),
        memory.intent.as_ref().and_then(|intent| intent.created),
    );
    // Some providers put the year 1 where they do not know.
    shown.zip(sent).is_some_and(|(shown, sent)| shown > Timestamp::UNIX_EPOCH && shown < sent - MARGIN)
}

/// How an object came by a resource, or why it has no right to it. `live` is none for a 404 that is in doubt.
///
/// Unless the object `is_remembered`, whatever it names counts as made.
pub fn of(
    removal: &Removal,
    live: Option<&Value>,
    memory: &Memory,
    rules: &Rules,
    is_remembered: bool,
) -> Result<Origin, Kept> {
    // A spec that sets the owner tag itself makes it a tag like any other.
    let is_set_by_spec =
        memory.intent.as_ref().is_some_and(|intent| intent.fingerprint.fields.iter().any(|path| is_owner_tag(path)));
    if let Some(owner) = live.and_then(|live| other_installation(live, rules)).filter(|_| !is_set_by_spec) {
        return Err(Kept::Spared(format!("installation {owner:?} manages it")));
    }
    if let Some((cluster, live)) = removal.only_if_tagged.as_ref().zip(live) {
        let why = match cluster.namesake_on(live) {
            Some(namesake) => format!("it belongs to the cluster {namesake}"),
            None => format!("it lacks the tag {}={}", cluster.ownership_tag(), ClusterTags::OWNED),
        };
        return cluster.own(live).then_some(Origin::Made).ok_or(Kept::NotOurs(why));
    }
    let is_unseen = memory.intent.is_none();
    // A refused create can leave a failed husk, but not a working resource.
    let is_husk = is_unseen && was_create_refused(memory) && live.is_some_and(quirks::has_failed);
    let is_marked = is_unseen && live.is_some_and(|live| is_marked_as_ours(live, rules));
    // In a replacement, the create that was refused is that of the successor.
    let is_refused = was_create_refused(memory) && !removal.is_for_replacement;
    let is_named = !is_remembered && (!is_unseen || rules.adopts && !is_refused);
    let is_marked_if_ours = is_named || memory.intent.as_ref().is_some_and(|intent| intent.created.is_some());
    let lacks_our_mark = is_marked_if_ours && live.is_some_and(zaffre_model::Principal::is_unmarked);
    if lacks_our_mark || is_remembered && live.is_some_and(|live| predates_our_create(live, memory)) {
        return Ok(Origin::Adopted);
    }
    if removal.is_known_as_ours || memory.is_made() || is_husk && rules.adopts || is_marked || is_named {
        return Ok(Origin::Made);
    }
    memory.origin.filter(|origin| *origin == Origin::Adopted).ok_or_else(not_ours)
}

/// The best right among the objects of the resource that go before this one, and would hand it over.
fn inherited(case: &Case) -> Option<Origin> {
    let earlier = case.vicinity.on.iter().filter(|claim| claim.leaves_first && !claim.is_use());
    earlier.filter_map(|claim| claim.record.origin).max()
}

/// An object that has neither made nor adopted anything goes without a word to Azure.
pub(super) fn refuse_unknown(case: &Case) -> Step {
    let has_no_right = case.memory.origin.max(inherited(case)) <= Some(Origin::Found) && !case.memory.is_made();
    let is_certain = case.is_remembered && !case.is_of_cluster() && !was_create_refused(case.memory);
    if has_no_right && is_certain { Err(Ruling::Keep(not_ours())) } else { Ok(()) }
}

/// Returns whether the resource is made, and not only adopted.
pub(super) fn check(case: &Case, facts: &Facts) -> Step<bool> {
    let memory = Memory { origin: case.memory.origin.max(inherited(case)), ..case.memory.clone() };
    // A cluster's tag may have been put there by an operator, and a command that may not adopt cannot claim that work.
    if case.is_of_cluster() && !case.is_remembered && !case.controls.rules.adopts {
        return Err(Ruling::Keep(not_ours()));
    }
    let is_remembered = case.is_remembered && !case.is_of_cluster();
    let origin = of(case.removal, case.live(), &memory, &case.controls.rules, is_remembered).map_err(Ruling::Keep)?;
    if !case.removal.is_known_as_ours && !memory.is_made() {
        refuse_child_of_another_installation(case, facts)?;
    }
    Ok(origin == Origin::Made || came_with_a_made_parent(case))
}

/// A child cannot carry an owner tag, so one that we did not make belongs to whoever has its top-level resource.
fn refuse_child_of_another_installation(case: &Case, facts: &Facts) -> Step {
    let (rules, is_top_level) = (&case.controls.rules, |id: &ArmId| id.arm_type().matches('/').count() == 1);
    let applies = rules.installation.is_some() && !is_top_level(case.id());
    let Some(top) = case.id().ancestors().find(is_top_level).filter(|_| applies) else { return Ok(()) };
    let api_version = survey::api_version(&top.arm_type()).unwrap_or(&case.removal.api_version);
    let found = answer(facts, Query { may_be_forbidden: true, ..Query::get(&top, api_version) })?;
    found.and_then(|top| other_installation(top, rules)).map_or(Ok(()), |owner| {
        let words = format!("zaffre did not create it, and installation {owner:?} manages its parent");
        Err(Ruling::Keep(Kept::Spared(words)))
    })
}

fn came_with_a_made_parent(case: &Case) -> bool {
    let comes_with_parent = |id: &ArmId, body: &Value| {
        survey::is_built_in(id, body)
            || quirks::is_made_with_parent(&id.arm_type())
            || survey::fixed_name(&id.arm_type()).is_some_and(|name| name.eq_ignore_ascii_case(id.name()))
    };
    let is_made = |id: &ArmId| {
        let is_its_maker = |claim: &Claim| claim.id == *id && claim.record.origin == Some(Origin::Made);
        case.vicinity.above.iter().any(is_its_maker)
    };
    let mut ancestors = case.id().ancestors();
    let maker = ancestors.find(|id| is_made(id) || !comes_with_parent(id, &Value::Null));
    comes_with_parent(case.id(), case.live().unwrap_or(&Value::Null)) && maker.as_ref().is_some_and(is_made)
}

/// Whether the resource can be made again from its spec with nothing lost. What a group holds is weighed by itself.
pub(super) fn is_replaceable(id: &ArmId) -> bool {
    survey::is_group(id) || quirks::is_replaceable(&id.arm_type())
}

pub(super) fn await_consent(case: &Case, is_made: bool) -> Step {
    // What has no DELETE goes only with its parent, so there is nothing to consent to.
    if is_made || is_replaceable(case.id()) || case.controls.consent >= Consent::Adopted || !case.removal.has_delete {
        return Ok(());
    }
    let why = format!("{} existed before this object, and what it holds would be lost with it", case.id());
    let way_on = format!("To delete it, annotate this object with {DELETE_FOREIGN}=true");
    Err(hold_up(Reason::DeletionNeedsConsent, &why, &way_on))
}
