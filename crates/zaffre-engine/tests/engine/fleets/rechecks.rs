//! Rechecks in batches.

use std::time::Duration;

use futures::future::join;
use http::Method;
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep};
use zaffre_arm::Priority;
use zaffre_emulator::{Bucket, CLIENT_ID, Effect, Fault, LoggedRequest, Refusal, SUBSCRIPTION_ID, Settings};
use zaffre_engine::Reader;

use super::Fleet;
use crate::rig::{Rig, group, on_paused_clock};

const PERIOD: Duration = Duration::from_hours(1);
const ALL_NETWORKS: &str = "/providers/Microsoft.Network/virtualNetworks";

/// A new process, and a fleet whose parents have been read since their children were made.
async fn settled(fleet: &Fleet, settings: Settings) -> Rig {
    let rig = Rig::new(settings, 0);
    fleet.create(&rig).await;
    fleet.recheck(&rig).await;
    sleep(PERIOD).await;
    rig.another_process()
}

/// Two groups of four networks with two subnets each.
fn networks() -> Fleet {
    let mut fleet = Fleet::default();
    for name in ["a", "b"] {
        let group = fleet.add_group(name);
        for number in 0..4 {
            fleet.add_network(group, &format!("net{number}"), 2);
        }
    }
    fleet
}

/// Each as its method and what follows the subscription in its path, without the provider, sorted.
fn brief(requests: &[LoggedRequest]) -> Vec<String> {
    let line = |request: &LoggedRequest| {
        let path = request.path.split_once(SUBSCRIPTION_ID).unwrap().1.replace("/providers/Microsoft.Network", "");
        format!("{} {path}", request.method)
    };
    let mut lines: Vec<_> = requests.iter().map(line).collect();
    lines.sort();
    lines
}

#[test]
fn a_restart_and_every_resync_cost_a_few_lists_and_two_reads_a_zone() {
    for period in [Duration::from_secs(5), PERIOD] {
        on_paused_clock(async {
            let mut fleet = Fleet::of_units(10);
            fleet.rules.sync_period = Some(period);
            let rig = settled(&fleet, Settings::instant()).await;
            // The second round comes while the answers of the first are still kept.
            for pause in [Duration::ZERO, Duration::ZERO, period] {
                sleep(pause).await;
                let requests = brief(&fleet.recheck(&rig).await);
                assert_eq!(requests.len(), 3 + 2 * 10, "{requests:#?}");
            }
        });
    }
}

#[test]
fn whatever_a_list_shows_changed_or_not_at_all_is_read_by_itself() {
    on_paused_clock(async {
        let fleet = Fleet::of_units(3);
        let rig = settled(&fleet, Settings::instant()).await;
        let quiet = brief(&fleet.recheck(&rig).await);
        let record = fleet.id(9).as_str();
        rig.azure.cloud().patch(group("unit0").as_str(), json!({"tags": {"team": "b"}})).unwrap();
        rig.azure.cloud().patch(group("unit1").as_str(), json!({"tags": {"theirs": "no drift"}})).unwrap();
        rig.azure.cloud().delete(record).unwrap();
        sleep(PERIOD).await;

        let mut more = brief(&fleet.recheck(&rig).await);
        more.retain(|line| !quiet.contains(line));
        more.dedup();
        let expected = [
            "GET /resourceGroups/unit0",
            "GET /resourceGroups/unit0/privateDnsZones/unit.internal",
            "GET /resourceGroups/unit0/privateDnsZones/unit.internal/A/host2",
            "GET /resourceGroups/unit1",
            "PUT /resourceGroups/unit0",
            "PUT /resourceGroups/unit0/privateDnsZones/unit.internal/A/host2",
        ];
        assert_eq!(more, expected);
        assert_eq!(fleet.objects[10].shown.lock().unwrap()["tags"]["theirs"], "no drift");
    });
}

#[test]
fn a_list_that_fails_gives_way_to_narrower_ones_and_one_that_is_refused_is_not_tried_again() {
    let (wide, narrow) =
        ("GET /virtualNetworks", ["GET /resourceGroups/a/virtualNetworks", "GET /resourceGroups/b/virtualNetworks"]);
    for (status, tries) in [(403, [1, 0]), (500, [1, 1]), (429, [2, 2])] {
        on_paused_clock(async {
            let fleet = networks();
            let rig = settled(&fleet, Settings::instant()).await;
            let refusal = Effect::Refuse(Refusal::new(status, "Refused", "").retry_after(1));
            rig.azure.cloud().inject(Fault::new("GET", &format!("{SUBSCRIPTION_ID}{ALL_NETWORKS}"), refusal));
            for tries in tries {
                let expected = [&["GET /resourceGroups"][..], &narrow, &vec![wide; tries]].concat();
                assert_eq!(brief(&fleet.recheck(&rig).await), expected, "{status}");
                sleep(PERIOD).await;
            }
        });
    }
}

#[test]
fn those_are_due_together_that_one_read_answers_for() {
    on_paused_clock(async {
        let fleet = networks();
        let rig = settled(&fleet, Settings::instant()).await;
        let reader = Reader { session: &rig.session, api_version: "2024-03-01", sync_period: Some(PERIOD) };
        let [network, subnet, elsewhere] = [1, 2, 14].map(|place| fleet.id(place));
        let batch = |id| rig.engine.batch_of(id, reader).unwrap();
        assert!(batch(network) == batch(subnet) && batch(network) == batch(elsewhere));

        let refusal = Effect::Refuse(Refusal::new(403, "AuthorizationFailed", ""));
        rig.azure.cloud().inject(Fault::new("GET", &format!("{SUBSCRIPTION_ID}{ALL_NETWORKS}"), refusal));
        fleet.recheck(&rig).await;
        assert!(batch(network) == batch(subnet) && batch(network) != batch(elsewhere));
    });
}

#[test]
fn a_few_among_many_of_other_people_are_not_looked_for_in_long_lists() {
    // Ours come after theirs. A list may take half as many pages as it would save reads.
    for (ours, first_time, later) in [(1, 1, 1), (4, 2 + 4, 4), (30, 8, 8)] {
        on_paused_clock(async {
            let (mut theirs, mut fleet) = (Fleet::default(), Fleet::default());
            for number in 0..50 {
                theirs.add_group(&format!("foreign{number}"));
            }
            for number in 0..ours {
                fleet.add_group(&format!("ours{number}"));
            }
            let rig = settled(&fleet, Settings { page_size: 10, ..Settings::instant() }).await;
            theirs.create(&rig).await;
            assert_eq!(fleet.recheck(&rig).await.len(), first_time, "{ours}");
            sleep(PERIOD).await;
            assert_eq!(fleet.recheck(&rig).await.len(), later, "{ours}");
        });
    }
}

#[test]
fn a_lone_parent_answers_for_its_children() {
    on_paused_clock(async {
        let mut fleet = Fleet::default();
        let group = fleet.add_group("a");
        fleet.add_network(group, "net", 5);
        let rig = settled(&fleet, Settings::instant()).await;
        let expected = ["GET /resourceGroups/a", "GET /resourceGroups/a/virtualNetworks/net"];
        assert_eq!(brief(&fleet.recheck(&rig).await), expected);
    });
}

#[test]
fn an_answer_serves_neither_another_credential_nor_a_resource_that_was_read_since() {
    on_paused_clock(async {
        let fleet = networks();
        let (rig, places) = (settled(&fleet, Settings::instant()).await, Semaphore::new(2));
        let [a, b] = [0, 13].map(|place| &fleet.objects[place]);
        let settle = |object, session, priority| fleet.settle(object, &rig, session, priority, &places);
        let earlier = rig.azure.cloud().requests().len();
        let since = || brief(&rig.azure.cloud().requests()[earlier..]);

        rig.azure.stall(Method::GET, "/resourceGroups", Duration::from_secs(5));
        join(settle(a, &rig.session, Priority::Recheck), settle(b, &rig.session, Priority::Change)).await;
        settle(b, &rig.session, Priority::Recheck).await;
        assert_eq!(since(), ["GET /resourceGroups", "GET /resourceGroups/b", "GET /resourceGroups/b"]);

        sleep(PERIOD).await;
        let other = rig.session_as(SUBSCRIPTION_ID, CLIENT_ID);
        settle(a, &rig.session, Priority::Recheck).await;
        settle(b, &other, Priority::Recheck).await;
        assert_eq!(since().iter().filter(|line| *line == "GET /resourceGroups").count(), 3);
    });
}

#[test]
fn scarce_reads_make_batches_wait_whole_and_leave_room_for_a_new_object() {
    on_paused_clock(async {
        let (fleet, mut newcomer) = (Fleet::of_units(30), Fleet::default());
        newcomer.add_group("new");
        let settings = Settings { reads: Bucket { size: 30, refill: 25 }, page_size: 10, ..Settings::default() };
        let rig = settled(&fleet, settings).await;
        let create = async {
            sleep(Duration::from_millis(600)).await;
            let started = Instant::now();
            newcomer.create(&rig).await;
            started.elapsed()
        };
        let (requests, time_to_create) = join(fleet.recheck(&rig), create).await;
        assert!(time_to_create < Duration::from_millis(500), "{time_to_create:?}");
        assert_eq!(requests.len(), (3 * 3 + 2 * 30) + 2, "three lists of three pages, and the new object's two");
    });
}
