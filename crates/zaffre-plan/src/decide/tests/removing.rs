//! The next step for a resource that should be gone.

use zaffre_model::{Failure, Problem, Purpose, Reason, Removal};

use super::Case;
use crate::decide::aftermath::{self, Effect};
use crate::decide::{Absence, hindrance, weigh_absence};

fn removal_of(case: &Case, has_delete: bool) -> Removal {
    Removal { has_delete, ..Removal::new(case.desired.id.clone(), case.desired.api_version.clone()) }
}

fn create_failed(effect: Effect) -> Case {
    let failure = Failure { purpose: Purpose::Create, problem: Problem::error(Reason::read("Refused"), "") };
    Case::absent().announced().with(|case| aftermath::failed(&mut case.memory, Purpose::Create, Some(failure), effect))
}

#[test]
fn a_404_ends_a_deletion_only_when_nothing_speaks_against_it() {
    let cases = [
        (Case::absent(), "certain"),
        (Case::settled().gone().after(60), "doubtful"),
        (Case::absent().announced().after(74), "early"),
        (Case::absent().announced().after(75), "doubtful"),
        (create_failed(Effect::Unknown), "early"),
        (create_failed(Effect::Over), "certain"),
        (create_failed(Effect::None(None)), "certain"),
        (Case::absent().written().gone().after(59), "early"),
        (Case::absent().written().gone().after(60), "doubtful"),
    ];
    for (row, (case, expected)) in cases.into_iter().enumerate() {
        let found = match weigh_absence(&removal_of(&case, true), &case.memory, case.now) {
            Absence::Certain => "certain",
            Absence::Early(_) => "early",
            Absence::Doubtful => "doubtful",
        };
        assert_eq!(found, expected, "row {row}");
    }
    let case = Case::settled().gone().after(60);
    assert_eq!(weigh_absence(&removal_of(&case, false), &case.memory, case.now), Absence::Certain);
}

#[test]
fn a_deletion_says_what_it_waits_for() {
    let cases = [
        (Case::settled(), true, None),
        (Case::settled().in_state("Updating"), true, Some(Reason::Deleting)),
        (Case::settled().in_state("Failed"), true, None),
        (Case::settled().frozen(), true, Some(Reason::Frozen)),
        (Case::settled().gone().frozen(), true, Some(Reason::Frozen)),
        (Case::settled(), false, Some(Reason::DeletionNotSupportedInAzure)),
    ];
    for (row, (case, has_delete, expected)) in cases.into_iter().enumerate() {
        let found = hindrance(
            &removal_of(&case, has_delete),
            case.live.as_ref(),
            &mut case.memory.outcome.clone(),
            &case.rules,
            case.now,
        );
        assert_eq!(found.map(|problem| problem.reason), expected, "row {row}");
    }
}
