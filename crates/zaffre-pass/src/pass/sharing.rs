//! An object that is meant to exist, among the others that name its resource or something in it.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use zaffre_arm::{Priority, Session};
use zaffre_capi::zone::{self, Serving};
use zaffre_engine::{End, Nature, Standing};
use zaffre_model::names::record;
use zaffre_model::{Answer, ArmId, Origin, Pace, Policy, Problem, Reason, Rules};
use zaffre_object::turn::{self, Wish};
use zaffre_object::{Claim, memory};
use zaffre_object::{Record, guard};
use zaffre_plan::compare::WRITE_ONLY_FIELDS;
use zaffre_plan::{LINK_TYPE, ObjectRecipe, compare, decide};

use super::draft::Draft;
use super::parting::amend;
use crate::Level;
use crate::store::Link;

/// Any number of objects may read a resource, and one may write it. Gives that one if it is another, and sets its lead.
pub(super) async fn find_writer(
    draft: &Draft<'_>,
    recipe: &ObjectRecipe,
    rules: &mut Rules,
) -> Result<Option<Arc<Record>>, Problem> {
    let (store, own, desired) = (&draft.controller.store, &draft.record, recipe.preview());
    if rules.policy == Policy::Skip {
        store.set_wish(&own.key, None);
        return Ok(None);
    }
    draft.take_turn(&desired.id).await;
    let others = draft.claims_on(&desired.id).await?;
    // Until it has its memory back, a replaced object does not look like the writer that it may be.
    if let Some(other) = others.iter().find(|other| store.before_wipe(&other.record.key).is_some()) {
        let message = format!("Waiting for {}, which names the same resource and was just replaced", other.record.key);
        return Err(Problem::info(Reason::Reconciling, message));
    }
    if let Some(holder) = turn::holder(own, &desired.id, &others) {
        store.add_link(&own.key, Link::Edits(holder.record.key.clone()));
        store.set_wish(&own.key, None);
        rules.lead = Some(turn::lead_of_holder(&holder.record).into());
        return Ok(None);
    }
    let Some(writer) = turn::writer(own, &others) else {
        let is_met = store.wish_of(&own.key).map_or(own.is_ready, |last| last.is_met && last.digest == *recipe.wish());
        store.set_wish(&own.key, Some(Wish { digest: recipe.wish().clone(), is_met }));
        let sends_secrets = !recipe.secrets().values.is_empty() && rules.hold.is_none();
        if sends_secrets && decide::expects_write(desired, &draft.memory(), rules) {
            tell_of_new_secrets(draft, &others).await?;
        }
        return Ok(None);
    };
    // An object that waits may stand aside for this one and not for a third, which then follows it and writes nothing.
    let followed = store.writer_of(&writer.key).filter(|_| writer.is_ready);
    let writer =
        others.iter().map(|claim| &claim.record).find(|other| Some(&other.key) == followed.as_ref()).unwrap_or(writer);
    store.add_link(&own.key, Link::Writer(writer.key.clone()));
    store.set_wish(&own.key, None);
    let digests = (recipe.wish(), &compare::fingerprint(desired).digest);
    let lead = turn::lead(own, digests, writer, store.wish_of(&writer.key).as_ref());
    let mut findings = draft.findings();
    findings.turn = None;
    if lead.leftovers.is_some() && writer.origin == Some(Origin::Made) {
        findings.memory.origin = writer.origin;
    }
    rules.lead = Some(lead.into());
    Ok(Some(writer.clone()))
}

/// Another object may get the turn one day, and no read would show it that its own password has been replaced.
async fn tell_of_new_secrets(draft: &Draft<'_>, others: &[Claim]) -> Result<(), Problem> {
    let may_get_turn = |other: &&Arc<Record>| other.has_intent && other.part().is_none() && !other.face.is_deleting;
    let unsent = |other: &Record| {
        let object = other.object();
        let mut memory = memory::of(&object);
        let is_news = memory.intent.as_mut().is_some_and(|intent| intent.unsent.insert(WRITE_ONLY_FIELDS.to_owned()));
        let annotations = json!({ record::INTENT: memory::annotation(&object, None, &memory) });
        Map::from_iter(is_news.then(|| ("annotations".to_owned(), annotations)))
    };
    for other in others.iter().map(|claim| &claim.record).filter(may_get_turn) {
        let amended = amend(draft.controller, &other.key, unsent).await;
        amended.map_err(|error| error.while_trying_to(&format!("tell {} of a new password", other.key)))?;
        draft.controller.queue.repeat_if_running(&other.key);
    }
    Ok(())
}

/// Has the object of a zone's link stand for the link that a cluster has made to the same VNet, since Azure allows only one.
///
/// Fails once it has stored that link's name, so that the next pass starts from it.
pub(super) async fn take_serving_link(
    draft: &Draft<'_>,
    recipe: &ObjectRecipe,
    session: &Session,
) -> Result<(), Problem> {
    let desired = recipe.preview();
    let is_new_link = desired.id.is_of_type(LINK_TYPE) && draft.record.held_id().is_none();
    let has_clusters =
        |zone: &ArmId| draft.controller.store.world(|world| world.at(zone).any(|user| user.part().is_some()));
    let Some(zone) = desired.id.parent().filter(|zone| is_new_link && has_clusters(zone)) else { return Ok(()) };
    let answers = draft.read(session, &[zone::links_of(&zone)]).await.map_err(|setback| setback.problem)?;
    let [Answer::Found(Value::Array(links))] = answers.as_slice() else { return Ok(()) };
    match zone::serving_link(&desired.id, &desired.body, links) {
        Serving::Unaffected => Ok(()),
        Serving::Under(name) => {
            let message = format!("A cluster has linked the VNet as {name}, so this object stands for that link");
            draft.emit(Level::Normal, "LinkShared", &message);
            draft.annotate(record::LINK_NAME, Some(name));
            Err(Problem::info(Reason::Reconciling, message))
        }
        Serving::Taken(vnet) => {
            let message = format!("A cluster's link to {vnet} has this name. Give this object another azureName");
            Err(Problem { pace: Pace::Slow, ..Problem::error(Reason::DuplicateResource, message) })
        }
    }
}

/// Tells the others of the resource what the pass has found.
pub(super) fn report(draft: &Draft<'_>, rules: &Rules, writer: Option<&Record>, standing: &Standing) {
    let (controller, key) = (draft.controller, &draft.record.key);
    let is_met = match &standing.result {
        Err(setback) if matches!(setback.nature, Nature::Unchecked { .. }) => return,
        result => *result == Ok(End::Settled),
    };
    match writer.zip(rules.lead.as_ref()) {
        // Azure has drifted, and the writer does not know yet.
        Some((writer, lead)) if lead.leftovers.is_some() && matches!(standing.result, Ok(End::Left(_))) => {
            controller.queue.add(&writer.key, Priority::Change);
        }
        Some(_) => {}
        None => controller.store.set_wish(key, controller.store.wish_of(key).map(|wish| Wish { is_met, ..wish })),
    }
}

/// Keeps the children that others stand for, if a write could drop them from the resource's lists or undo theirs.
pub(super) async fn spare_children(draft: &Draft<'_>, recipe: &mut ObjectRecipe, rules: &Rules) -> Result<(), Problem> {
    let (desired, memory) = (recipe.preview(), draft.memory());
    let may_drop_one = memory.intent.is_some()
        && compare::lists_children(&desired.id)
        && decide::expects_write(desired, &memory, rules);
    if may_drop_one || zaffre_plan::is_shown_in_a_child(&desired.id) {
        let spared = guard::spared_children(&desired.id, &draft.vicinity(&desired.id).await?);
        recipe.spare(spared);
    }
    Ok(())
}

/// Whether the object is new to a setting that Azure made along with a parent of ours.
pub(super) async fn comes_with_own_parent(draft: &Draft<'_>, id: &ArmId) -> Result<bool, Problem> {
    let is_new_setting = draft.memory().intent.is_none() && zaffre_catalog::quirks::is_setting(&id.arm_type());
    Ok(is_new_setting && guard::has_own_parent(&draft.record, id, &draft.vicinity(id).await?))
}
