//! The next step for a resource that should exist.

use serde_json::{Value, json};
use zaffre_model::{Digest, FieldPath, Purpose, Updates};

use super::Case;
use crate::decide::aftermath::{self, Effect};
use crate::decide::{Step, expects_write};

#[track_caller]
fn assert_steps(cases: Vec<(Case, &str)>) {
    for (row, (mut case, expected)) in cases.into_iter().enumerate() {
        let step = match case.decide() {
            Step::Settled => "settled".to_owned(),
            Step::Leave(problem) => format!("leave: {}", problem.reason),
            Step::Wait(problem) => format!("wait: {}", problem.reason),
            Step::Write(write) if write.is_repair => format!("repair: {}", write.summary()),
            Step::Write(write) => write.summary(),
        };
        assert_eq!(step, expected, "row {row}");
    }
}

fn edited(case: Case) -> Case {
    case.wanting("managedBy", json!("others"))
}

fn with_secret(case: Case, value: &str) -> Case {
    let field = (FieldPath::of_keys(["password"]), Digest::of(&value.into()));
    case.wanting("password", value.into()).with(|case| case.desired.secrets.fields = vec![field])
}

#[test]
fn only_a_difference_is_written() {
    assert_steps(vec![
        (Case::absent(), "create the resource"),
        (Case::found(), "settled"),
        (Case::found().drifted(), "update managedBy"),
        (Case::settled(), "settled"),
        (Case::settled().without_status(), "settled"),
        (Case::settled().showing("tags", json!({"team": "a", "theirs": "b"})), "settled"),
        (edited(Case::settled()), "update managedBy"),
        (edited(Case::settled()).showing("managedBy", json!("others")), "settled"),
        (Case::settled().drifted(), "repair: update managedBy"),
        (Case::settled().gone(), "repair: create the resource"),
        (Case::settled().in_state("Failed"), "write the resource again, since its last operation failed"),
    ]);
}

#[test]
fn a_change_that_no_read_shows_is_due_until_a_write_has_carried_it() {
    let removed = || Case::settled().wanting("managedBy", Value::Null);
    let rotated = || with_secret(with_secret(Case::absent(), "old").written().decided(), "new");
    assert_steps(vec![
        (removed(), "update managedBy"),
        (removed().announced(), "update managedBy"),
        (removed().announced().without_status(), "update managedBy"),
        (removed().announced().wanting("managedBy", json!("us")), "settled"),
        (removed().written(), "settled"),
        (removed().gone().written(), "settled"),
        (Case { live: Case::found().live, ..removed().gone().announced() }, "update managedBy"),
        (rotated(), "update (write-only fields)"),
        (rotated().announced().without_status(), "update (write-only fields)"),
        (with_secret(rotated().announced(), "old"), "update (write-only fields)"),
        (rotated().written(), "settled"),
        (with_secret(Case::found(), "any"), "update (secret inputs)"),
        (with_secret(Case::found(), "any").with(|case| case.rules.is_imported = true), "settled"),
    ]);
}

#[test]
fn nothing_is_written_while_azure_is_at_work() {
    assert_steps(vec![
        (Case::absent().written().gone().after(59), "wait: Reconciling"),
        (Case::absent().written().gone().after(61), "create the resource"),
        (Case::absent().written().in_state("Creating"), "wait: Reconciling"),
        (Case::absent().written().in_state("Failed"), "wait: ProvisioningFailed"),
        (Case::found().in_state("Updating"), "wait: Reconciling"),
        (Case::settled().in_state("Updating"), "settled"),
        (Case::settled().in_state("Updating").drifted(), "wait: Reconciling"),
        (Case::settled().in_state("Deleting"), "wait: Reconciling"),
    ]);
}

#[test]
fn rules_hold_back_the_writes_that_they_name() {
    let only = |updates| move |case: &mut Case| case.desired.updates = updates;
    assert_steps(vec![
        (Case::absent().skipped(), "leave: AzureResourceNotFound"),
        (Case::found().drifted().skipped(), "settled"),
        (Case::absent().frozen(), "leave: Frozen"),
        (Case::settled().frozen(), "settled"),
        (Case::settled().drifted().frozen(), "leave: Frozen"),
        (Case::absent().reporting(), "create the resource"),
        (Case::found().drifted().reporting(), "leave: Drifted"),
        (Case::settled().drifted().reporting(), "leave: Drifted"),
        (Case::settled().drifted().reporting().without_status(), "leave: Drifted"),
        (Case::settled().gone().reporting(), "leave: Drifted"),
        (edited(Case::settled().reporting()), "update managedBy"),
        (edited(Case::found().drifted().reporting().decided()), "update managedBy"),
        (Case::found().drifted().with(only(Updates::Tags)), "settled"),
        (Case::found().showing("tags", json!({})).with(only(Updates::Tags)), "update tags.team"),
        (Case::found().showing("tags", json!({})).with(only(Updates::Nothing)), "settled"),
    ]);
}

#[test]
fn what_is_anothers_is_left_alone() {
    let failed = |effect| move |case: &mut Case| aftermath::failed(&mut case.memory, Purpose::Create, None, effect);
    let appears = |case: &mut Case| case.live = Case::found().live;
    let sent = || Case::absent().not_adopting().announced();
    let green = || Case::found().owned_by("green").installed_as("blue");
    assert_steps(vec![
        (Case::found().not_adopting(), "wait: AdoptionRefused"),
        (Case::found().not_adopting().owned_by("blue").installed_as("blue"), "settled"),
        (sent().with(failed(Effect::Unknown)).with(appears), "settled"),
        (sent().with(failed(Effect::None(None))).with(appears), "wait: AdoptionRefused"),
        (green(), "settled"),
        (with_secret(green(), "any"), "settled"),
        (green().drifted(), "leave: OwnedByAnotherInstallation"),
        (Case::found().owned_by("green").drifted(), "leave: OwnedByAnotherInstallation"),
        (green().taking_over_from("green").written(), "settled"),
    ]);
    let taken = green().taking_over_from("green").written();
    assert_eq!(taken.live, Case::found().owned_by("blue").live);
}

#[test]
fn a_rewritten_value_is_no_drift_once_two_writes_have_shown_it() {
    let rewritten = |case: Case| case.written().showing("managedBy", json!("US"));
    let learnt = || rewritten(rewritten(Case::absent())).decided();
    assert_steps(vec![
        (rewritten(Case::absent()), "update managedBy"),
        (learnt(), "settled"),
        (learnt().drifted(), "repair: update managedBy"),
        (rewritten(learnt().drifted()), "settled"),
        (edited(learnt()), "update managedBy"),
    ]);
}

#[test]
fn repairs_of_one_field_back_off_after_three() {
    let fought = |repairs| (0..repairs).fold(Case::settled(), |case, _| case.drifted().written().decided()).drifted();
    assert_steps(vec![
        (fought(2), "repair: update managedBy"),
        (fought(3), "leave: DriftConflict"),
        (fought(3).after(2 * 3600 - 1), "leave: DriftConflict"),
        (fought(3).after(2 * 3600), "repair: update managedBy"),
        (edited(fought(3)), "update managedBy"),
        (fought(3).showing("managedBy", json!("us")).showing("tags", json!({})), "repair: update tags.team"),
    ]);
}

#[test]
fn a_write_is_expected_until_the_spec_is_confirmed() {
    let cases = [
        (Case::absent(), true),
        (Case::absent().skipped(), false),
        (Case::absent().announced(), true),
        (Case::settled(), false),
        (edited(Case::settled()), true),
    ];
    for (row, (case, expected)) in cases.into_iter().enumerate() {
        assert_eq!(expects_write(&case.desired, &case.memory, &case.rules), expected, "row {row}");
    }
}
