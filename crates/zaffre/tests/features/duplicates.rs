//! Two objects that name one resource.

use crate::harness::*;

fn claimant(name: &str, azure_name: &str) -> Value {
    group(name).with("/spec/azureName", azure_name).with("/spec/tags/by", name)
}

#[tokio::test]
async fn the_later_one_is_reported_and_neither_writes_nor_deletes() {
    let world = World::setup().namespaces(2).fast_resync().start().await;
    let winner = claimant("winner", "shared");
    let loser = claimant("loser", "SHARED").in_namespace(&world.namespaces[1]);
    world.apply_ready([&winner]).await;
    let mark = world.mark();
    world.apply(&loser).await;
    assert!(world.wait_reason(&loser, "DuplicateResource").await.message.contains("winner"));
    world.apply_ready([&claimant("reader", "shared").with_policy("skip")]).await;

    world.restart_operator().await;
    world.assert_no_write(mark, [&winner]).await;
    world.wait_ready(&winner).await;
    world.remove(&loser).await;
    assert_eq!(world.writes_since(mark), NOTHING);
}

#[tokio::test]
async fn another_password_is_not_sent_while_the_first_object_waits_for_its_secret() {
    let world = World::setup().namespaces(2).more_crds("sql.azure.com/Server").start().await;
    let stack = |password| [secret("login", &[("password", password)]), group("rg"), sql_server("database", "rg")];
    let first = stack("the first password");
    world.apply_all(&first).await;
    world.wait_ready(&first[2]).await;
    world.remove(&first[0]).await;
    world.wait_reason(&first[2], "SecretNotFound").await;

    let (mark, second) =
        (world.mark(), stack("another password").map(|object| object.in_namespace(&world.namespaces[1])));
    world.apply_all(&second).await;
    world.wait_reason(&second[2], "DuplicateResource").await;
    assert_eq!(world.writes_since(mark), NOTHING);

    world.remove(&first[2]).await;
    let put = world.wait_request(mark, "PUT", "/servers/database").await;
    assert_eq!(put.body["properties"]["administratorLoginPassword"], "another password");
}
