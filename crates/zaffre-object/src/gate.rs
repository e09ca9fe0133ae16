//! What may be done with an object at all, whatever its kind, before anything is asked of Azure.

use jiff::Timestamp;
use serde_json::Value;
use zaffre_capi::contract::{self, DELETE_MACHINE, Part};
use zaffre_model::names::setting::{DELETION_PROTECTION, RECONCILE_POLICY};
use zaffre_model::{Policy, Problem, Reason};

use crate::{Controls, Record, guard, memory};

/// What the objects over one say of it: its holder, its pool or its Cluster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Oversight {
    /// One of them is paused.
    pub is_paused: bool,
    /// Someone else looks after the one that made it.
    pub is_managed_elsewhere: bool,
}

impl Oversight {
    /// By the holder or the pool that made the object, and by its Cluster. Either may be null.
    pub fn of(maker: &Value, cluster: &Value) -> Self {
        let is_paused = contract::is_paused(maker) || contract::is_paused(cluster);
        Self { is_paused, is_managed_elsewhere: contract::is_externally_managed(maker) }
    }
}

/// What the gate must know beside the object. A failure to learn something counts only where that matters.
pub struct Circumstances {
    /// When the object's deletion was asked for, or is foreseen to be.
    pub deleted: Option<Timestamp>,
    /// Its CRD is being removed.
    pub is_crd_going: bool,
    /// What the objects over it say.
    pub oversight: Result<Oversight, Problem>,
    /// What governs it.
    pub controls: Result<Controls, Problem>,
    /// The present.
    pub now: Timestamp,
}

/// Why an object is left as it is, or let go while its resources stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    /// `clusterctl move` has taken it elsewhere, or zaffre has let it go already.
    Left,
    /// It or its Cluster is paused.
    Paused,
    /// Someone else looks after it.
    ManagedElsewhere,
    /// Its CRD is being removed, which nobody means as an order to empty Azure.
    CrdGoing,
    /// Its reconcile policy keeps its resources.
    Policy,
    /// zaffre has neither made nor found anything for it.
    NothingInAzure,
}

impl Why {
    /// The words that complete "It stays, since".
    pub fn words(self) -> &'static str {
        match self {
            Self::Left => "its object has moved",
            Self::Paused => "it is paused",
            Self::ManagedElsewhere => "it is managed elsewhere",
            Self::CrdGoing => "its CRD is being removed",
            Self::Policy => "its reconcile policy keeps it",
            Self::NothingInAzure => "zaffre neither created nor adopted it",
        }
    }
}

/// What is to be done with an object.
#[derive(Clone, Debug, PartialEq)]
pub enum Gate {
    /// Nothing.
    Leave(Why),
    /// Let it go, and leave its resources.
    Release(Why),
    /// Nothing, until this is mended.
    Wait(Problem),
    /// Nothing, until then.
    Delay(Problem, Timestamp),
    /// Make Azure match it.
    Keep(Controls),
    /// Delete what the guard allows of its resources, and then let it go.
    Remove(Controls),
}

/// One ordered list for every kind.
pub fn gate(record: &Record, circumstances: Circumstances) -> Gate {
    let Circumstances { deleted, is_crd_going, oversight, controls, now } = circumstances;
    let above = oversight.as_ref().copied().unwrap_or_default();
    if record.has_left() {
        return Gate::Leave(Why::Left);
    }
    if above.is_managed_elsewhere || record.membership.as_ref().is_some_and(|own| own.is_externally_managed) {
        return if deleted.is_some() {
            Gate::Release(Why::ManagedElsewhere)
        } else {
            Gate::Leave(Why::ManagedElsewhere)
        };
    }
    // A holder pauses its objects by the policy `skip`, which then governs them like any other.
    let is_paused = if record.is_paused { record.part().is_some() } else { above.is_paused };
    if is_paused && !is_crd_going {
        return Gate::Leave(Why::Paused);
    }
    let Some(deleted) = deleted else { return oversight.and(controls).map_or_else(Gate::Wait, Gate::Keep) };
    // Once Azure has accepted the DELETE, there is nothing left to guard.
    let is_under_way = record.deletion.as_ref().is_some_and(|deletion| deletion.is_under_way);
    if is_crd_going && !is_under_way {
        return Gate::Release(Why::CrdGoing);
    }
    let controls = match controls {
        Ok(controls) => controls,
        Err(problem) => return Gate::Wait(problem),
    };
    if controls.is_protected && !is_under_way {
        return Gate::Wait(protected(record, &controls));
    }
    // A holder's policies are those of its objects, each of which comes here itself.
    let hands_down = record.part().is_some_and(|part| Part::HOLDERS.contains(&part));
    if controls.rules.policy != Policy::Manage && !hands_down {
        return Gate::Release(Why::Policy);
    }
    if matches!(record.part(), Some(Part::Cluster | Part::Machine | Part::Pool)) {
        // Only zaffre leaves an empty list of intents.
        if memory::intents_of(&record.object()).is_some_and(|intents| intents.is_empty()) {
            return Gate::Release(Why::NothingInAzure);
        }
        // Its replaceable parts wait too, or keeping it after all would leave it broken.
        if let Some((wait, end)) =
            controls.deletion_delay.and_then(|delay| guard::delayed(&whole(record), deleted, delay, now))
        {
            return Gate::Delay(wait, end);
        }
    }
    oversight.map_or_else(Gate::Wait, |_| Gate::Remove(controls))
}

/// What an object stands for, in words.
fn whole(record: &Record) -> String {
    let of_cluster = || format!("the resources of {} {}", record.key.kind.name, record.key.name);
    record.face.id.as_ref().map_or_else(of_cluster, ToString::to_string)
}

fn protected(record: &Record, controls: &Controls) -> Problem {
    let lift = format!("annotate it with {DELETION_PROTECTION}=false");
    let message = if record.part() == Some(Part::PoolMachine) && record.annotations.get(DELETION_PROTECTION).is_none() {
        format!("The pool is protected. To delete the instance, annotate this object with {DELETE_MACHINE}")
    } else if controls.rules.policy == Policy::Manage {
        format!(
            "The object is protected from deletion. To delete {}, {lift}; to keep the resource, with those of the \
             objects that this one owns, first annotate it with {RECONCILE_POLICY}=detach-on-delete",
            whole(record)
        )
    } else {
        format!("The object is protected from deletion. To let it go, {lift}; its reconcile policy keeps the resource")
    };
    Problem::waiting(Reason::DeletionProtected, message)
}
