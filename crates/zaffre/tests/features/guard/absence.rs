//! One 404 proves nothing about a resource that is known to exist.

use zaffre_emulator::{Effect, Fault, Refusal};

use super::*;

fn stale(path: &str) -> Fault {
    Fault::new("GET", path, Effect::Refuse(Refusal::new(404, "ResourceNotFound", "Not found.")))
}

#[tokio::test]
async fn stale_reads_leave_no_resource_behind() {
    let world = World::start().await;
    for times in [1, 2] {
        // It is adopted, so that no recent create of ours casts doubt on the 404.
        world.cloud().put(&group_id("rg"), json!({"location": "westeurope"})).unwrap();
        world.apply_ready([&group("rg")]).await;
        world.cloud().inject(stale("/resourceGroups/rg").times(times));
        world.remove(&group("rg")).await;
        assert_eq!(world.cloud().ids(), NOTHING, "{times}");
    }
}

#[tokio::test]
async fn a_stale_read_does_not_make_a_write_start_from_nothing() {
    let world = World::start().await;
    let id = zone_by_hand(&world, "rg", "shared");
    let zone = zone("shared", "rg");
    world.apply_ready([&group("rg"), &zone]).await;
    let mark = world.mark();
    world.cloud().inject(stale("/shared.internal").times(1));
    world.check_now(&zone).await;
    let reads =
        async || (world.requests_since(mark).iter().filter(|request| request.path == id).count() > 1).then_some(());
    world.eventually("a second read", reads).await;
    world.stop_operator().await;
    assert_eq!(world.writes_since(Mark::START), NOTHING);
}
