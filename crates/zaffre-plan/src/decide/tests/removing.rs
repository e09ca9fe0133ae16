//! The next step for a resource that should be gone.

use zaffre_model::{ArmId, Failure, Problem, Purpose, Reason, Removal};

use super::Case;
use crate::decide::aftermath::{self, Effect};
use crate::decide::{Deletion, remove};

#[track_caller]
fn assert_steps<const N: usize>(adjust: impl Fn(&mut Removal), cases: [(Case, &str); N]) {
    for (row, (case, expected)) in cases.into_iter().enumerate() {
        let mut removal = Removal::new(case.desired.id, case.desired.api_version);
        adjust(&mut removal);
        let step = match remove(&removal, case.live.as_ref(), &case.memory, &case.rules, case.now) {
            Deletion::Gone => "gone".to_owned(),
            Deletion::Release(_) => "release".to_owned(),
            Deletion::Wait(problem) => format!("wait: {}", problem.reason),
            Deletion::Delete => "delete".to_owned(),
        };
        assert_eq!(step, expected, "row {row}");
    }
}

fn create_failed(effect: Effect) -> Case {
    let failure = Failure { purpose: Purpose::Create, problem: Problem::error(Reason::read("Refused"), "") };
    Case::absent().announced().with(|case| aftermath::failed(&mut case.memory, Purpose::Create, Some(failure), effect))
}

#[test]
fn only_what_is_ours_is_deleted() {
    let refused = || Case { live: Case::found().live, ..create_failed(Effect::None(None)) };
    let cases = [
        (Case::settled(), "delete"),
        (Case::settled().not_adopting().without_status(), "delete"),
        (Case::found(), "delete"),
        (Case::found().not_adopting(), "release"),
        (Case::found().not_adopting().owned_by("blue").installed_as("blue"), "delete"),
        (Case::settled().owned_by("green"), "release"),
        (Case::settled().owned_by("green").installed_as("blue"), "release"),
        (Case::settled().owned_by("green").taking_over_from("green"), "delete"),
        (refused(), "release"),
        (refused().in_state("Failed"), "delete"),
    ];
    assert_steps(|_| (), cases);
}

#[test]
fn a_required_tag_decides_whatever_is_remembered() {
    let tagged =
        |value: &'static str| move |removal: &mut Removal| removal.only_if_tagged = Some(("Team".into(), value.into()));
    assert_steps(tagged("a"), [(Case::found().not_adopting(), "delete")]);
    assert_steps(tagged("b"), [(Case::settled(), "release")]);
}

#[test]
fn a_404_ends_a_deletion_only_when_no_create_can_still_land() {
    let cases = [
        (Case::absent(), "gone"),
        (Case::settled().gone().after(60), "gone"),
        (Case::absent().announced().after(74), "wait: Deleting"),
        (Case::absent().announced().after(75), "gone"),
        (create_failed(Effect::Unknown), "wait: Deleting"),
        (create_failed(Effect::Over), "gone"),
        (create_failed(Effect::None(None)), "gone"),
        (Case::absent().written().gone().after(59), "wait: Deleting"),
        (Case::absent().written().gone().after(60), "gone"),
    ];
    assert_steps(|_| (), cases);
}

#[test]
fn a_deletion_says_what_it_waits_for() {
    let cases = [
        (Case::settled().in_state("Updating"), "wait: Deleting"),
        (Case::settled().in_state("Failed"), "delete"),
        (Case::settled().frozen(), "wait: Frozen"),
        (Case::settled().gone().after(60).frozen(), "gone"),
    ];
    assert_steps(|_| (), cases);
    let cases = [(Case::settled(), "wait: DeletionNotSupportedInAzure"), (Case::settled().gone().after(60), "gone")];
    assert_steps(|removal| removal.has_delete = false, cases);
}

#[test]
fn what_no_read_has_shown_yet_is_deleted_despite_a_404() {
    let cases = [
        (Case::settled().gone().after(59), "delete"),
        (Case::settled().gone().frozen(), "wait: Frozen"),
        (Case::found().decided().gone(), "gone"),
    ];
    assert_steps(|removal| removal.id = id_of("Microsoft.Network/privateDnsZones/a.example/A/record"), cases);
    assert_steps(|removal| removal.id = id_of("Example.Things/things/thing"), [(Case::settled().gone(), "gone")]);
}

fn id_of(rest: &str) -> ArmId {
    format!("{}/providers/{rest}", Case::absent().desired.id).parse().unwrap()
}
