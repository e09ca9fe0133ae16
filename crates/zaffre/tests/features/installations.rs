//! Several installations in one cluster.

use zaffre_model::names::record::OPERATOR_NAMESPACE;

use crate::harness::*;

const TARGETS: &str = "AZURE_TARGET_NAMESPACES";

#[tokio::test]
async fn installations_work_side_by_side_and_never_share_an_object() {
    let world = World::setup().namespaces(3).flag("--enable-leader-election").without_operator().start().await;
    let [blue, green, shared] = [0, 1, 2].map(|index| world.namespaces[index].as_str());
    let targets = [blue, green].map(|own| format!("{own},{shared}"));
    world.second_operator(&[(TARGETS, &targets[0])], &[]).await;
    let of_green = [(TARGETS, targets[1].as_str()), ("POD_NAMESPACE", green)];
    world.second_operator(&of_green, &["--crd-pattern=resources.azure.com/*"]).await;

    // Each has its own Lease and its own freeze, and serves the kinds that the other has installed.
    world.zaffre(&["freeze", "--operator-namespace", blue]).await.ok();
    world.eventually("the freeze", async || world.log().contains("the freeze changed").then_some(())).await;
    world.apply(&group("held")).await;
    world.apply_ready([&group("free").in_namespace(green), &zone("zone", "free").in_namespace(green)]).await;
    world.wait_reason(&group("held"), "Frozen").await;
    world.zaffre(&["thaw", "--operator-namespace", blue]).await.ok();
    world.wait_ready(&group("held")).await;

    // Where they overlap, both find a new object at once, and the first claim stands.
    let (contested, mark) = (["one", "two", "three"].map(|name| group(name).in_namespace(shared)), world.mark());
    for object in &contested {
        let history = world.history(object).await;
        world.apply_ready([object]).await;
        world.wait_event(object, "Overlap").await;
        let states = history.states().await;
        let mut claims: Vec<_> =
            states.iter().filter_map(|state| state["metadata"]["annotations"][OPERATOR_NAMESPACE].as_str()).collect();
        claims.dedup();
        assert_eq!(claims.len(), 1, "{claims:?}");
    }
    assert_eq!(world.writes_since(mark).len(), contested.len());

    // One that is put in another's namespace says that it serves nothing.
    let mistaken = world.second_operator(&[(TARGETS, "elsewhere")], &[]).await;
    assert!(mistaken.process().log().contains("nobody may be serving elsewhere"));
    assert!(world.http_get(&mistaken.metrics_url()).await.1.contains("\nzaffre_leader 0\n"));

    // With no election it runs, and the freeze that they then share is still found for the namespaces of both.
    world.second_operator(&[(TARGETS, "elsewhere")], &["--enable-leader-election=false"]).await;
    let announced = |brake: &Value| brake["metadata"]["annotations"]["zaffre.dev/target-namespaces"].clone();
    let both = format!("elsewhere,{}", targets[0]);
    world.wait_for(&config_map("zaffre-freeze", &[]), "to name both", |brake| announced(brake) == both).await;
}
