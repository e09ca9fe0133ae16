//! When objects are checked, and in which order.

use zaffre_emulator::{Effect, Fault};
use zaffre_model::names::setting::SYNC_PERIOD;

use crate::harness::*;

#[tokio::test]
async fn an_object_has_its_own_period_or_its_namespaces_and_can_be_checked_now() {
    let world = World::start().await;
    let tagged = |name| group(name).with("/spec/tags/team", "a");
    let (often, usual) = (tagged("often").annotated(SYNC_PERIOD, "1s"), tagged("usual"));
    let never = tagged("never").annotated(SYNC_PERIOD, "never");
    world.apply_ready([&often, &usual, &never]).await;
    let team = |name| world.cloud().get(&group_id(name)).unwrap()["tags"]["team"].take();
    let wait_repair = async |name| world.eventually("a repair", async || (team(name) == "a").then_some(())).await;
    let drift = json!({"tags": {"team": "theirs"}});

    world.edit_in_azure(&often, drift.clone()).await;
    wait_repair("often").await;

    world.annotate(&world.namespace_object(), SYNC_PERIOD, "1s").await;
    world.wait_reads([group_id("usual")], 3).await;
    for object in [&usual, &never] {
        world.edit_in_azure(object, drift.clone()).await;
    }
    wait_repair("usual").await;
    world.wait_reads([group_id("usual")], 2).await;
    assert_eq!(team("never"), "theirs");

    world.check_now(&never).await;
    wait_repair("never").await;
}

#[tokio::test]
async fn after_a_restart_a_new_object_overtakes_the_rechecks() {
    let world = World::setup().setting("MAX_CONCURRENT_RECONCILES", "1").start().await;
    let old: Vec<_> = (0..12).map(|number| group(&format!("old-{number}"))).collect();
    world.apply_ready(&old).await;
    world.stop_operator().await;
    let mark = world.mark();
    world.cloud().inject(Fault::new("GET", "/resourceGroups", Effect::HoldAnswer));
    world.start_operator().await;
    world.wait_request(mark, "GET", "").await;

    world.apply_ready([&group("new")]).await;
    assert_eq!(world.writes_since(mark), [format!("PUT {}", group_id("new"))]);
    world.wait_all_ready(&old).await;
}

#[tokio::test]
async fn one_list_answers_for_a_zones_records_and_each_zone_has_its_own_moment() {
    let world = World::start().await;
    let zones: Vec<_> = (0..12).map(|number| format!("zone{number}")).collect();
    let mut objects = vec![group("rg"), vnet("net", "rg"), subnet("a", "net", 1), subnet("b", "net", 2)];
    for name in &zones {
        objects.push(zone(name, "rg"));
        objects.extend((1..3).map(|host| record(&format!("{name}-{host}"), name, &format!("10.0.0.{host}"))));
    }
    world.apply_ready(&objects).await;
    world.restart_operator().await;
    world.wait_passes(objects.len()).await;
    let counted = world.get(&zone("zone0", "rg")).await;
    assert_eq!(counted["status"]["numberOfRecordSets"], 3, "what has changed in a list reaches the status");

    let mark = world.mark();
    world.restart_operator().await;
    world.wait_passes(objects.len()).await;
    let requests = world.requests_since(mark);
    assert_eq!(requests.len(), 3 + zones.len(), "the group, the network, the zones, their records: {requests:#?}");

    world.stop_operator().await;
    let mark = world.mark();
    world.set("AZURE_SYNC_PERIOD", "4s");
    world.start_operator().await;
    let second_list = |name: &String| {
        let end = format!("/{name}.internal/ALL");
        let mut lists = world.requests_since(mark).into_iter().filter(|request| request.path.ends_with(&end));
        lists.nth(1).map(|request| request.time)
    };
    let times: Vec<_> = world.eventually("a recheck of each", async || zones.iter().map(second_list).collect()).await;
    let spread = times.iter().max().unwrap().duration_since(*times.iter().min().unwrap());
    assert!(spread.as_secs() >= 1, "{times:?}");

    let id = world.id(&record("zone0-1", "zone0", "10.0.0.1")).await;
    world.cloud().patch(&id, json!({"properties": {"ttl": 5}})).unwrap();
    world.wait_azure("a repair", |cloud| cloud.get(&id).unwrap()["properties"]["ttl"] == 300).await;
    assert_eq!(world.writes_since(mark), [format!("PUT {id}")]);
}
