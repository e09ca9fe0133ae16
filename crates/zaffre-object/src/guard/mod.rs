//! The one rule for all that zaffre takes away. A resource goes only if all of these hold:
//!
//! 1. It was asked for.
//! 2. It is the right one.
//! 3. It is ours.
//! 4. Nobody else claims it.
//! 5. Nothing foreign goes with it.
//! 6. It is not protected, paused or managed elsewhere, nor is anything below it, and no policy is in doubt.
//!
//! The [gate](crate::gate) has weighed the object's own policies before. Each condition is a function that stops the
//! deletion with a [`Ruling`], or lets it go on.

mod asked;
mod clusters;
mod contents;
mod delay;
mod heirs;
mod keepers;
#[cfg(test)]
mod tests;
pub mod title;

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use zaffre_model::names::setting::RECONCILE_POLICY;
use zaffre_model::{Answer, ArmId, Facts, Memory, Occasion, Pace, Problem, Query, QueryKind, Reason, Removal};

pub use self::asked::deleting_nothing;
pub(crate) use self::delay::delayed;
pub use self::heirs::heir_of_kept;
use crate::{Controls, Record, Vicinity};

/// The most resources that a message names.
const NAMED: usize = 12;

/// What has been seen of the resource.
#[derive(Clone, Copy, Debug)]
pub enum Sight<'a> {
    /// Nothing yet.
    Unread,
    /// Azure has answered 404, which may be stale.
    Absent,
    /// Its body.
    Present(&'a Value),
}

/// One resource that an object wants gone.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    /// The object.
    pub record: &'a Record,
    /// What governs it.
    pub controls: &'a Controls,
    /// The resource.
    pub removal: &'a Removal,
    /// What Azure shows of it.
    pub sight: Sight<'a>,
    /// What is remembered of it.
    pub memory: &'a Memory,
    /// False for the objects of files, which have no memory, so that whatever they name counts as made.
    pub is_remembered: bool,
    /// What others have to do with it.
    pub vicinity: &'a Vicinity,
    /// The present.
    pub now: Timestamp,
}

/// The guard's answer.
#[derive(Clone, Debug)]
pub enum Ruling {
    /// Read the resource, and ask again.
    Look,
    /// Ask again with the answers to these.
    Ask(Vec<Query>),
    /// It may go.
    Delete(Toll),
    /// It stays, and its object may go.
    Keep(Kept),
    /// It stays for now, and so does its object.
    Wait(Problem),
    /// It stays until then, and so does its object.
    Delay(Problem, Timestamp),
}

/// The resources that a deletion takes and that cannot be made again from a spec.
pub type Toll = Vec<ArmId>;

/// Why a resource stays.
#[derive(Clone, Debug)]
pub enum Kept {
    /// This object takes it over.
    HandedOver(Arc<Record>),
    /// Something speaks for keeping it, in these words, and so a deletion above must not take it either.
    Spared(String),
    /// The object has no right to it, for this reason.
    NotOurs(String),
}

impl Kept {
    /// The words that complete "It stays, since".
    pub fn words(&self) -> String {
        match self {
            Self::HandedOver(heir) => format!("{} takes it over", heir.key),
            Self::Spared(words) | Self::NotOurs(words) => words.clone(),
        }
    }
}

/// A condition that holds lets the deletion go on.
type Step<T = ()> = Result<T, Ruling>;

/// Decides whether a resource may be taken away, given what Azure has answered so far.
pub fn guard(case: &Case, facts: &Facts) -> Ruling {
    match weigh(case, facts) {
        Ok(toll) => Ruling::Delete(toll),
        // No DELETE may settle the doubt, and nobody should be asked to consent to the loss of what is gone.
        Err(wait @ (Ruling::Wait(_) | Ruling::Delay(..))) if matches!(case.sight, Sight::Absent) => {
            is_listed(case, facts).map_or_else(|ask| ask, |is_listed| if is_listed { wait } else { absent() })
        }
        Err(ruling) => ruling,
    }
}

fn weigh(case: &Case, facts: &Facts) -> Step<Toll> {
    title::refuse_unknown(case)?;
    asked::check_replacement(case)?;
    asked::check_id(case)?;
    heirs::hand_over(case)?;
    clusters::leave_to_holder(case)?;
    asked::await_owner(case)?;
    if matches!(case.sight, Sight::Unread) {
        return Err(Ruling::Look);
    }
    asked::check_owner(case, facts)?;
    let is_made = title::check(case, facts)?;
    clusters::leave_what_is_shared(case)?;
    let waived = keepers::check(case, facts)?;
    title::await_consent(case, is_made)?;
    let toll = contents::check(case, &waived, facts)?;
    delay::check(case, &toll)?;
    Ok(toll)
}

/// The children that a write must keep although the spec has stopped listing them: others stand for them.
pub fn spared_children(id: &ArmId, vicinity: &Vicinity) -> Vec<ArmId> {
    let claimed = vicinity.below.iter().map(|claim| &claim.id);
    let noted = vicinity.released.children.iter().map(|child| &child.id);
    let child_of = |below: &ArmId| {
        [below.clone()].into_iter().chain(below.ancestors()).find(|own| own.parent().as_ref() == Some(id))
    };
    claimed.chain(noted).filter_map(child_of).collect()
}

/// Whether zaffre made the parent of a resource, for an object in the same namespace as this one.
pub fn has_own_parent(record: &Record, id: &ArmId, vicinity: &Vicinity) -> bool {
    let mut makers = vicinity.above.iter().filter(|claim| claim.record.origin == Some(zaffre_model::Origin::Made));
    makers.any(|claim| Some(&claim.id) == id.parent().as_ref() && claim.record.key.namespace == record.key.namespace)
}

impl Case<'_> {
    fn id(&self) -> &ArmId {
        &self.removal.id
    }

    fn live(&self) -> Option<&Value> {
        if let Sight::Present(live) = self.sight { Some(live) } else { None }
    }

    /// Whether the object is a part of a cluster, whose recipe goes by tags and marks in Azure.
    fn is_of_cluster(&self) -> bool {
        self.record.part().is_some()
    }
}

/// A wait that says what would be lost, how to go on, and how to keep the resource.
fn hold_up(reason: Reason, why: &str, way_on: &str) -> Ruling {
    Ruling::Wait(Problem::warning(reason, format!("{why}. {way_on}; {}", way_back()), Pace::Normal))
}

fn way_back() -> String {
    format!("to keep the resource, annotate this object with {RECONCILE_POLICY}=detach-on-delete")
}

fn absent() -> Ruling {
    Ruling::Keep(Kept::NotOurs("Azure does not show it".to_owned()))
}

/// The body that answers a query; none for two 404s in a row, since one may be stale. Fails with what is to be asked.
fn read(facts: &Facts, query: Query) -> Result<Option<&Value>, Query> {
    match facts.answer(&query) {
        Some(Answer::Found(body)) => Ok(Some(body)),
        Some(Answer::NotFound) if query.occasion == Occasion::First => read(facts, query.again()),
        Some(Answer::NotFound) => Ok(None),
        None => Err(query),
    }
}

fn answer(facts: &Facts, query: Query) -> Step<Option<&Value>> {
    read(facts, query).map_err(|query| Ruling::Ask(vec![query]))
}

/// Whether the list of the resource's type shows it, whatever its own reads have said.
fn is_listed(case: &Case, facts: &Facts) -> Step<bool> {
    let path = case.id().url_path();
    let collection = path.rsplit_once('/').map_or(&*path, |(collection, _)| collection);
    let query = Query::new(QueryKind::List, collection, &case.removal.api_version);
    let items = answer(facts, Query { may_be_forbidden: true, ..query })?.and_then(Value::as_array);
    Ok(items
        .into_iter()
        .flatten()
        .any(|item| item["id"].as_str().is_some_and(|id| id.eq_ignore_ascii_case(case.id().as_str()))))
}

/// Names the first few. The rest has no number, since each new one would cost a write of the status.
fn listed(all: &[String]) -> String {
    let named = all[..all.len().min(NAMED)].join(", ");
    if all.len() > NAMED { format!("{named} and more") } else { named }
}
