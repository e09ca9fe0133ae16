//! What may be done with an object at all, whatever its kind, before anything is asked of Azure.

use jiff::Timestamp;
use serde_json::Value;
use zaffre_capi::contract::{self, DELETE_MACHINE, Part};
use zaffre_model::names::setting::{DELETION_PROTECTION, RECONCILE_POLICY};
use zaffre_model::{Policy, Problem, Reason};

use crate::{Controls, Meta, Record, guard};

/// What the objects over one say of it: its holder, its pool or its Cluster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
pub struct Oversight {
    /// One of them is paused.
    pub is_paused: bool,
    /// Someone else looks after the one that made it.
    pub is_managed_elsewhere: bool,
    /// It goes with its Cluster, which is protected, or has a protected infrastructure or control plane that would go later.
    pub is_sheltered: bool,
    /// Another cluster of its name stays in its resource group.
    pub has_namesake: bool,
}

impl Oversight {
    /// By the holder or the pool that made the object, and by its Cluster. Either may be null.
    pub fn of(maker: &Value, cluster: &Value) -> Self {
        // A mistyped value must not pass for no protection.
        let is_sheltered = Meta::of(cluster).annotation(DELETION_PROTECTION).is_some_and(|value| value != "false");
        let is_paused = contract::is_paused(maker) || contract::is_paused(cluster);
        Self {
            is_paused,
            is_managed_elsewhere: contract::is_externally_managed(maker),
            is_sheltered,
            has_namesake: false,
        }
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
    /// Another cluster of its name has the same resources.
    Namesake,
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
            Self::Namesake => "another cluster of its name has the same resources",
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
    if above.has_namesake {
        return Gate::Release(Why::Namesake);
    }
    let is_exposed = record.annotations.get(DELETION_PROTECTION) == Some("false") || is_under_way;
    if above.is_sheltered && !is_exposed && controls.rules.policy == Policy::Manage {
        return Gate::Wait(sheltered());
    }
    if matches!(record.part(), Some(Part::Cluster | Part::Machine | Part::Pool)) {
        if record.has_nothing_in_azure() {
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

fn sheltered() -> Problem {
    let message = format!(
        "The Cluster is being deleted, and it, its infrastructure or its control plane is protected. To delete all of it, lift that \
         protection; to delete what this object stands for, annotate it with {DELETION_PROTECTION}=false; to keep that, \
         with {RECONCILE_POLICY}=detach-on-delete"
    );
    Problem::waiting(Reason::DeletionProtected, message)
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

#[cfg(test)]
mod tests {
    use serde_json::json;
    use zaffre_model::names::record::INTENT;
    use zaffre_model::names::setting::DELETION_DELAY;

    use super::*;
    use crate::scene::*;

    const PAUSED: Oversight = Oversight { is_paused: true, ..FREE };
    const ELSEWHERE: Oversight = Oversight { is_managed_elsewhere: true, ..FREE };
    const SHELTERED: Oversight = Oversight { is_sheltered: true, ..FREE };
    const FREE: Oversight =
        Oversight { is_paused: false, is_managed_elsewhere: false, is_sheltered: false, has_namesake: false };

    fn verdict(object: &Object, oversight: Oversight, is_crd_going: bool) -> String {
        let (record, world) = (object.record(), scene([object.clone()]).world());
        let (deleted, controls) = (world.deleted(&record.key), world.controls(&record));
        match gate(&record, Circumstances { deleted, is_crd_going, oversight: Ok(oversight), controls, now: at(20) }) {
            Gate::Leave(why) => format!("leave: {why:?}"),
            Gate::Release(why) => format!("release: {why:?}"),
            Gate::Wait(problem) | Gate::Delay(problem, _) => format!("wait: {}", problem.reason),
            Gate::Keep(_) => "keep".to_owned(),
            Gate::Remove(_) => "remove".to_owned(),
        }
    }

    #[test]
    fn every_kind_passes_one_list_in_one_order() {
        let (own, cluster) = (|| group().made(), || part("AzureCluster"));
        let protected = |object: Object| object.annotated(DELETION_PROTECTION, "true").deleted();
        let in_flight = json!({ "status": { "zaffre": { "inFlight": { "purpose": "Delete", "since": at(11) } } } });
        let rows = [
            (own(), FREE, false, "keep"),
            (own().deleted(), FREE, false, "remove"),
            (group().deleted(), FREE, false, "leave: Left"),
            (own().annotated(contract::DELETE_FOR_MOVE, "").deleted(), FREE, false, "leave: Left"),
            (own(), ELSEWHERE, false, "leave: ManagedElsewhere"),
            (protected(own()), ELSEWHERE, false, "release: ManagedElsewhere"),
            (own().deleted(), PAUSED, false, "leave: Paused"),
            (cluster().deleted(), PAUSED, true, "release: CrdGoing"),
            (cluster().annotated("cluster.x-k8s.io/paused", "").deleted(), FREE, false, "leave: Paused"),
            (
                cluster().annotated("cluster.x-k8s.io/managed-by", "x").deleted(),
                FREE,
                false,
                "release: ManagedElsewhere",
            ),
            (protected(own()), FREE, true, "release: CrdGoing"),
            (own().annotated(RECONCILE_POLICY, "detach"), FREE, false, "wait: InvalidPolicy"),
            (protected(own().detached()), FREE, false, "wait: DeletionProtected"),
            (protected(cluster()), FREE, false, "wait: DeletionProtected"),
            (protected(own()).with(&in_flight), FREE, false, "remove"),
            (part("AzureMachine").deleted(), SHELTERED, false, "wait: DeletionProtected"),
            (part("AzureMachine").detached().deleted(), SHELTERED, false, "release: Policy"),
            (part("AzureMachine").annotated(DELETION_PROTECTION, "false").deleted(), SHELTERED, false, "remove"),
            (cluster().deleted(), Oversight { has_namesake: true, ..FREE }, false, "release: Namesake"),
            (own().skipped().deleted(), FREE, false, "release: Policy"),
            (cluster().detached().deleted(), FREE, false, "release: Policy"),
            (part("AzureASOManagedCluster").detached().deleted(), FREE, false, "remove"),
            (cluster().annotated(INTENT, "{}").deleted(), FREE, false, "release: NothingInAzure"),
            (cluster().annotated(DELETION_DELAY, "1m").deleted(), FREE, false, "wait: DeletionDelayed"),
            (cluster().annotated(DELETION_DELAY, "5s").deleted(), FREE, false, "remove"),
        ];
        for (row, (object, oversight, is_crd_going, expected)) in rows.iter().enumerate() {
            assert_eq!(verdict(object, *oversight, *is_crd_going), *expected, "row {row}");
        }
    }
}
