//! The stories in which the simulation has found a fault. Each is cut down to the steps that the fault needed.

use crate::estate::Stack::*;
use crate::estate::Thing::*;
use crate::play;
use crate::story::Cascade::*;
use crate::story::Setting::*;
use crate::story::Step::*;
use crate::story::{Step, Story, Weather};

fn holds(seed: u64, weather: Weather, steps: &[Step]) {
    let story = Story { seed, weather, steps: steps.to_vec() };
    assert!(play::quietly(&story).is_ok(), "{}", play::aloud(&story));
}

#[test]
fn an_object_that_took_the_turn_of_a_replaced_one_gives_it_back() {
    let steps = [Apply(Shop, Group, 8), Settle, Apply(Renamed, Group, 8), Replace(Shop, Group, 0)];
    holds(341, Weather::default(), &steps);
}

#[test]
fn an_altered_id_does_not_hold_up_the_object_that_has_that_id() {
    let steps = [
        Apply(Shop, Group, 2),
        Apply(Shop, Files, 2),
        Apply(Shop, Logs, 2),
        Settle,
        Misdirect(Shop, Files),
        Remove(Group),
    ];
    holds(91, Weather::default(), &steps);
}

#[test]
fn a_lost_delete_of_an_owner_does_not_set_its_children_off() {
    holds(
        1238,
        Weather { azure_faults: 40, operation: 2, ..Weather::default() },
        &[
            Apply(Shop, Group, 4),
            Apply(Shop, Files, 4),
            Apply(Shop, Net, 4),
            Apply(Shop, Front, 4),
            Plan,
            Delete(Shop, Group, Foreground),
        ],
    );
}

#[test]
fn a_protected_object_whose_create_was_running_gives_up_its_turn() {
    holds(
        1152,
        Weather { operation: 2, ..Weather::default() },
        &[
            Apply(Shop, Group, 4),
            Apply(Shop, Database, 4),
            Annotate(Shop, Database, Protect),
            Wait(1556),
            Apply(Renamed, Group, 7),
            Apply(Renamed, Database, 7),
            Delete(Shop, Database, Background),
        ],
    );
}

#[test]
fn a_mistyped_policy_does_not_stop_the_polls_of_a_running_delete() {
    holds(
        2679,
        Weather { operation: 2, ..Weather::default() },
        &[
            Plan,
            Apply(Shop, Group, 5),
            Apply(Shop, Net, 5),
            Settle,
            Delete(Shop, Group, Background),
            Wait(1744),
            Annotate(Shop, Group, Mistyped),
        ],
    );
}

#[test]
fn a_status_whose_answer_was_lost_does_not_stay() {
    holds(
        2343,
        Weather { server_faults: 15, lag: 300, ..Weather::default() },
        &[
            Plan,
            Apply(Shop, Database, 0),
            Apply(Shop, Group, 0),
            Freeze,
            Mark(Database),
            Plan,
            Apply(Renamed, Group, 0),
            Apply(Renamed, Database, 0),
            Crash,
            Wait(63),
            Delete(Shop, Group, Background),
            Delete(Shop, Database, Background),
        ],
    );
}

#[test]
fn an_adopted_group_goes_when_its_duplicate_is_deleted_along_with_it() {
    holds(
        2852,
        Weather::default(),
        &[
            Make(Group),
            Apply(Shop, Group, 0),
            Settle,
            Apply(Renamed, Group, 1),
            Plan,
            Delete(Shop, Group, Background),
            Delete(Renamed, Group, Background),
        ],
    );
}

#[test]
fn what_lies_in_a_resource_that_is_made_again_is_checked_at_once() {
    holds(
        7337,
        Weather { operation: 2, ..Weather::default() },
        &[Plan, Apply(Shop, Group, 3), Apply(Shop, Files, 3), Delete(Shop, Group, Background), Wait(252), Restore],
    );
}

#[test]
fn a_waiver_is_no_consent_to_delete_what_another_installation_manages() {
    holds(
        4498,
        Weather { tags_its_own: true, ..Weather::default() },
        &[
            MakeAsRival(Logs),
            Apply(Shop, Group, 6),
            Apply(Shop, Logs, 6),
            Replace(Shop, Logs, 0),
            Wait(27957),
            DeleteNamespace(Shop),
        ],
    );
}

#[test]
fn a_detached_child_whose_create_is_running_holds_its_group_up() {
    holds(
        6607,
        Weather { server_faults: 5, operation: 20, ..Weather::default() },
        &[
            Make(Group),
            Apply(Shop, Database, 1),
            Apply(Renamed, Group, 5),
            Apply(Renamed, Database, 5),
            Wait(1757),
            Annotate(Renamed, Database, Detach),
            Delete(Renamed, Group, Background),
        ],
    );
}

#[test]
fn of_two_namesakes_that_come_at_once_only_one_builds() {
    holds(
        4921,
        Weather::default(),
        &[
            AnnotateNamespace(Shop, ConsentToAdopted),
            Force(Shop, Cluster, 5),
            Apply(Blue, Cluster, 6),
            Wait(8090),
            DeleteNamespace(Shop),
        ],
    );
}

#[test]
fn a_duplicate_with_another_password_does_not_write_while_the_writer_waits() {
    holds(
        4694,
        Weather::default(),
        &[
            Apply(Shop, Group, 7),
            Apply(Shop, Database, 7),
            Delete(Shop, Database, Background),
            Delete(Shop, Group, Background),
            Apply(Renamed, Group, 7),
            Apply(Renamed, Database, 7),
            Rotate(Shop),
            Apply(Blue, Group, 7),
            Apply(Blue, Database, 7),
            Plan,
            Delete(Renamed, Group, Background),
        ],
    );
}

#[test]
fn a_cluster_that_could_not_store_its_intents_reads_again() {
    holds(
        3703,
        Weather { server_faults: 15, ..Weather::default() },
        &[
            Plan,
            Apply(Shop, Cluster, 1),
            Apply(Shop, Machine, 1),
            Crash,
            Wait(92),
            Apply(Shop, Cluster, 0),
            Plan,
            Annotate(Shop, Machine, Detach),
        ],
    );
}

#[test]
fn a_plan_shows_the_write_of_a_duplicate_whose_writer_is_set_to_skip() {
    holds(
        5641,
        Weather::default(),
        &[
            Apply(Shop, Front, 5),
            Apply(Shop, Net, 5),
            Apply(Shop, Group, 5),
            Apply(Blue, Net, 7),
            Apply(Blue, Front, 7),
            Apply(Blue, Group, 7),
            Plan,
            Annotate(Shop, Front, Skip),
        ],
    );
}

#[test]
fn a_plan_shows_the_repair_of_an_object_whose_owner_comes_back() {
    holds(
        6328,
        Weather::default(),
        &[
            Plan,
            Apply(Shop, Group, 5),
            Apply(Shop, Files, 5),
            Drift(Files),
            Delete(Shop, Group, Orphan),
            Apply(Blue, Group, 0),
            Plan,
            Apply(Shop, Group, 3),
        ],
    );
}

#[test]
fn a_plan_warns_of_an_owner_that_is_not_ready() {
    holds(
        3639,
        Weather { azure_faults: 40, ..Weather::default() },
        &[Apply(Shop, Group, 2), Wait(80), Wait(80), Annotate(Shop, Group, Mistyped), Plan, Apply(Shop, Files, 8)],
    );
}

#[test]
fn a_plan_deletes_nothing_under_an_owner_that_another_installation_manages() {
    holds(
        8131,
        Weather { tags_its_own: true, ..Weather::default() },
        &[
            MakeAsRival(Net),
            Apply(Shop, Front, 7),
            Apply(Shop, Group, 7),
            Apply(Shop, Net, 7),
            Plan,
            Delete(Shop, Net, Background),
        ],
    );
}

#[test]
fn a_plan_prunes_a_machine_that_has_never_had_a_cluster() {
    holds(4897, Weather::default(), &[Apply(Blue, Machine, 0), Plan, Delete(Blue, Machine, Background)]);
}

#[test]
fn a_detached_cluster_holds_its_group_up_whatever_the_consent() {
    holds(
        11576,
        Weather::default(),
        &[
            Apply(Shop, Guest, 8),
            Apply(Shop, Group, 8),
            Annotate(Shop, Guest, Detach),
            AnnotateNamespace(Shop, ConsentToAll),
            Plan,
            Delete(Shop, Guest, Background),
            Delete(Shop, Group, Background),
        ],
    );
}

#[test]
fn a_failure_does_not_outlive_its_cause_while_the_cluster_is_deleted() {
    holds(
        6074,
        Weather { server_faults: 15, operation: 2, ..Weather::default() },
        &[
            Apply(Shop, Machine, 6),
            Wait(12),
            Apply(Shop, Cluster, 4),
            Settle,
            Annotate(Shop, Machine, Unprotect),
            Plan,
            Annotate(Shop, Machine, Protect),
            Crash,
            Wait(833),
            Delete(Shop, Cluster, Background),
        ],
    );
}

#[test]
fn a_writer_that_comes_back_sends_its_password_again() {
    holds(
        21771,
        Weather::default(),
        &[
            Plan,
            Apply(Shop, Group, 5),
            Apply(Shop, Database, 5),
            Apply(Blue, Group, 5),
            Apply(Blue, Database, 5),
            Delete(Shop, Group, Background),
            Settle,
            Rotate(Blue),
            Apply(Shop, Group, 0),
        ],
    );
}

#[test]
fn a_resource_is_not_handed_over_while_its_create_runs() {
    holds(
        27180,
        Weather { operation: 2, ..Weather::default() },
        &[
            Apply(Shop, Group, 6),
            Apply(Shop, Database, 6),
            Wait(149),
            Wait(149),
            Apply(Blue, Group, 4),
            Apply(Blue, Database, 4),
            Delete(Shop, Database, Foreground),
            Wait(1460),
            Delete(Blue, Database, Background),
        ],
    );
}

#[test]
fn a_plan_sees_the_mistyped_policy_of_a_child_that_has_no_finalizer() {
    holds(
        18122,
        Weather::default(),
        &[
            Apply(Shop, Front, 1),
            Apply(Shop, Net, 1),
            Apply(Shop, Group, 1),
            Annotate(Shop, Front, Mistyped),
            Plan,
            Delete(Shop, Group, Background),
        ],
    );
}

#[test]
fn a_follower_that_has_never_read_its_resource_is_handed_its_id() {
    holds(
        41608,
        Weather { azure_faults: 15, ..Weather::default() },
        &[
            Plan,
            Apply(Shop, Front, 4),
            Apply(Shop, Net, 4),
            Apply(Shop, Group, 4),
            AnnotateNamespace(Shop, ConsentToAll),
            Wait(254),
            Crash,
            Wait(1536),
            Apply(Renamed, Group, 4),
            Crash,
            Wait(2045),
            Delete(Shop, Group, Background),
            Delete(Renamed, Group, Background),
        ],
    );
}

#[test]
fn a_child_that_went_with_a_replaced_owner_deletes_nothing_under_its_successor() {
    holds(
        41883,
        Weather { lag: 3000, ..Weather::default() },
        &[
            Plan,
            Apply(Shop, Database, 2),
            Force(Shop, Group, 5),
            Apply(Shop, Database, 3),
            Settle,
            Replace(Shop, Group, 3),
            Force(Shop, Group, 8),
        ],
    );
}

#[test]
fn children_are_checked_when_a_deletion_that_has_begun_is_held_up() {
    holds(
        43279,
        Weather { azure_faults: 40, server_faults: 15, ..Weather::default() },
        &[
            Plan,
            Apply(Shop, Back, 7),
            Apply(Shop, Net, 7),
            Apply(Shop, Front, 7),
            Apply(Shop, Group, 7),
            Crash,
            Settle,
            Force(Shop, Net, 7),
            Annotate(Shop, Net, Protect),
        ],
    );
}

#[test]
fn a_pass_that_is_overtaken_by_a_replacement_keeps_the_memory() {
    holds(
        43253,
        Weather::default(),
        &[
            Plan,
            Apply(Shop, Group, 1),
            Apply(Shop, Net, 1),
            Apply(Shop, Front, 1),
            Annotate(Shop, Net, Skip),
            Wait(1),
            Replace(Shop, Front, 6),
        ],
    );
}

#[test]
fn an_owner_whose_finalizer_stuck_after_its_delete_still_takes_its_objects_along() {
    holds(
        68406,
        Weather { server_faults: 15, lag: 30, ..Weather::default() },
        &[
            Apply(Shop, Group, 6),
            Apply(Shop, Link, 6),
            Apply(Shop, Zone, 6),
            Apply(Shop, Record, 6),
            Wait(2546),
            Wait(8673),
            Delete(Shop, Zone, Background),
            Delete(Shop, Link, Background),
            Delete(Shop, Record, Background),
            Delete(Shop, Group, Background),
            Settle,
            Crash,
            Make(Group),
            Apply(Blue, Zone, 2),
            Apply(Blue, Record, 2),
            Apply(Blue, Link, 2),
            Apply(Blue, Group, 2),
            Wait(197),
            Crash,
            Settle,
            Force(Shop, Record, 8),
            Wait(1924),
            Delete(Shop, Record, Background),
            Delete(Blue, Group, Background),
        ],
    );
}

#[test]
fn a_delete_that_azure_has_accepted_is_followed_whatever_the_policy() {
    holds(
        59283,
        Weather::default(),
        &[
            Apply(Shop, Front, 2),
            Apply(Shop, Net, 2),
            Apply(Shop, Group, 2),
            Settle,
            Clusterctl(Shop),
            Settle,
            Delete(Shop, Group, Background),
            Wait(334),
            Annotate(Shop, Group, Detach),
        ],
    );
}

#[test]
fn a_cluster_leaves_its_group_to_an_object_that_writes_it() {
    holds(53538, Weather::default(), &[Apply(Shop, Guest, 8), Settle, Apply(Shop, Group, 1)]);
}

#[test]
fn a_plan_deletes_nothing_under_a_matching_group_of_another_installation() {
    holds(
        70414,
        Weather { tags_its_own: true, ..Weather::default() },
        &[MakeAsRival(Group), Apply(Shop, Database, 6), Apply(Shop, Group, 6), Plan, Delete(Shop, Group, Background)],
    );
}

#[test]
fn a_duplicate_is_woken_when_the_namespace_of_its_writer_is_skipped() {
    holds(
        64939,
        Weather::default(),
        &[
            Plan,
            Apply(Shop, Group, 4),
            Apply(Shop, Zone, 4),
            Apply(Shop, Record, 4),
            Delete(Shop, Zone, Orphan),
            Apply(Blue, Group, 0),
            Apply(Blue, Record, 0),
            Apply(Blue, Zone, 0),
            Wait(171),
            AnnotateNamespace(Shop, Skip),
        ],
    );
}

#[test]
fn a_refused_namesake_gives_a_group_no_right_to_the_other_cluster() {
    holds(
        88695,
        Weather { azure_faults: 15, lag: 3000, ..Weather::default() },
        &[
            Apply(Shop, Guest, 1),
            Apply(Shop, Group, 1),
            Settle,
            Force(Shop, Group, 2),
            Plan,
            Delete(Shop, Guest, Background),
            AnnotateNamespace(Shop, Skip),
            Apply(Blue, Guest, 1),
            Apply(Blue, Group, 1),
            Settle,
            DeleteNamespace(Blue),
        ],
    );
}

#[test]
fn an_heir_sends_its_password_if_the_former_writer_has_changed_it() {
    holds(
        99338,
        Weather::default(),
        &[
            Apply(Shop, Group, 4),
            Apply(Shop, Database, 4),
            Plan,
            Apply(Blue, Group, 4),
            Apply(Blue, Database, 4),
            Rotate(Shop),
            Settle,
            DeleteNamespace(Shop),
        ],
    );
}

#[test]
fn an_object_does_not_wait_for_a_writer_that_only_follows() {
    holds(
        91413,
        Weather::default(),
        &[
            Apply(Shop, Group, 4),
            Apply(Shop, Cache, 4),
            Wait(6797),
            Apply(Blue, Group, 4),
            Apply(Blue, Cache, 4),
            Apply(Renamed, Group, 6),
            Delete(Shop, Group, Orphan),
            Plan,
            Apply(Shop, Cache, 1),
            Apply(Renamed, Cache, 1),
        ],
    );
}

#[test]
fn a_follower_whose_password_changes_after_a_restart_does_not_stay_ready() {
    let twins = [
        Apply(Shop, Group, 0),
        Apply(Shop, Database, 0),
        Settle,
        Apply(Blue, Group, 0),
        Apply(Blue, Database, 0),
        Settle,
    ];
    let rest = [Annotate(Shop, Database, Mistyped), Crash, Settle, Rotate(Blue), Settle];
    holds(0, Weather::default(), &[&twins[..], &rest].concat());
}

#[test]
fn an_object_follows_the_one_that_its_writer_follows() {
    holds(
        75242,
        Weather::default(),
        &[
            Plan,
            Apply(Shop, Group, 4),
            Apply(Shop, Database, 4),
            Apply(Blue, Group, 4),
            Apply(Blue, Database, 4),
            Settle,
            Delete(Shop, Group, Background),
            Wait(204),
            Crash,
            Apply(Renamed, Group, 4),
            Apply(Renamed, Database, 4),
        ],
    );
}

#[test]
fn a_lost_create_does_not_tie_a_group_to_the_key_of_a_deleted_one() {
    holds(69, Weather { azure_faults: 40, ..Weather::default() }, &[Apply(Shop, Team, 2), Settle, Remove(Team)]);
}

#[test]
fn an_object_finds_the_successor_of_a_group_that_was_deleted_during_its_write() {
    let steps = [Make(Team), Apply(Shop, Team, 8), Apply(Blue, Team, 3), Make(Team), Remove(Team)];
    holds(3, Weather { server_faults: 15, ..Weather::default() }, &steps);
}

#[test]
fn a_user_whose_admin_password_went_with_its_namespace_says_how_to_go_on() {
    let steps = [
        Make(Login),
        Apply(Shop, Database, 6),
        Apply(Shop, Group, 6),
        Apply(Shop, Login, 6),
        Settle,
        DeleteNamespace(Shop),
    ];
    holds(62, Weather::default(), &steps);
}

#[test]
fn a_plan_reads_the_admin_password_of_a_user_that_is_pruned() {
    let steps =
        [Apply(Shop, Login, 8), Apply(Shop, Group, 8), Apply(Shop, Database, 8), Plan, Delete(Shop, Login, Background)];
    holds(83, Weather::default(), &steps);
}

#[test]
fn members_that_leave_the_spec_as_a_whole_are_no_change() {
    holds(92, Weather::default(), &[Apply(Shop, Team, 5), Plan, Apply(Shop, Team, 2)]);
}
