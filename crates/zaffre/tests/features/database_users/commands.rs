//! A user's life under `zaffre plan`, `apply` and `delete`.

use super::*;

#[tokio::test]
async fn a_user_has_exactly_its_rights_from_creation_to_deletion() {
    for dialect in BOTH {
        let site = Site::new(dialect, "life", &["life1", "life2"]).await;
        let (commands, secret, login) = (Commands::on(&site).await, password("life", "first"), ("life", "first"));
        let user = site.user("life").with("/spec/databasePrivileges", json!({"life1": ["CREATE"]}));
        commands.apply(&[&secret, &user]).await;
        assert_eq!(site.rights("life").await, set(["CREATE on life1"]));
        assert!(site.may_create_in(login, "life1").await && !site.may_create_in(login, "life2").await);
        commands.assert_settled(&[&secret, &user]).await;

        let (field, right) = site.pick(("/spec/roles", "pg_monitor"), ("/spec/privileges", "PROCESS"));
        let edited = user.with("/spec/databasePrivileges", json!({"life2": ["CREATE"]})).with(field, json!([right]));
        let before = site.changes().await;
        let plan = commands.run(&["plan"], &[&secret, &edited]).await.stdout;
        for words in ["CREATE on life1", "CREATE on life2", right, "1 to update"] {
            assert!(plan.contains(words), "{plan}");
        }
        assert_eq!(site.changes().await, before);
        commands.apply(&[&secret, &edited]).await;
        assert_eq!(site.rights("life").await, set(["CREATE on life2", right]));
        assert!(!site.may_create_in(login, "life1").await && site.may_create_in(login, "life2").await);

        let secret = password("life", "second");
        commands.run(&["apply", "--yes", "--resend-secrets"], &[&secret, &edited]).await.ok();
        assert!(site.signs_in("life", "second").await && !site.signs_in("life", "first").await);

        commands.run(&["delete", "--yes"], &[&secret, &edited]).await.ok();
        assert!(!site.has("life").await);
    }
}

#[tokio::test]
async fn a_user_that_was_there_before_is_not_dropped_without_consent() {
    for dialect in BOTH {
        let site = Site::new(dialect, "adopt", &["adopt"]).await;
        site.create_by_hand("elder", "old").await;
        let (commands, secret) = (Commands::on(&site).await, password("elder", "old"));
        let user = site.user("elder").with("/spec/databasePrivileges", json!({"adopt": ["CREATE"]}));
        commands.apply(&[&secret, &user]).await;
        assert_eq!(site.rights("elder").await, set(["CREATE on adopt"]));

        let run = commands.run(&["delete", "--yes"], &[&secret, &user]).await;
        assert!(site.signs_in("elder", "old").await, "{run:#?}");
        commands.run(&["delete", "--yes", "--delete-foreign"], &[&secret, &user]).await.ok();
        assert!(!site.has("elder").await);
    }
}

#[tokio::test]
async fn postgres_grants_on_schemas_and_keeps_a_user_that_owns_a_table() {
    let site = Site::new(Dialect::Postgres, "schema", &["schemas"]).await;
    let (commands, secret, login) = (Commands::on(&site).await, password("maker", "pass"), ("maker", "pass"));
    let user = site.user("maker").with("/spec/schemaPrivileges/schemas/public", json!(["ALL"]));
    commands.apply(&[&secret, &user]).await;
    site.server.run_as(login, "schemas", "CREATE TABLE kept ()").await.unwrap();
    commands.assert_settled(&[&secret, &user]).await;

    let refused = commands.run(&["delete", "--yes"], &[&secret, &user]).await;
    assert!(refused.stderr.contains("it owns a table"), "{refused:#?}");
    site.server.run_as(login, "schemas", "CREATE TABLE more (); DROP TABLE kept, more").await.unwrap();
    commands.run(&["delete", "--yes"], &[&secret, &user]).await.ok();
    assert!(!site.has("maker").await);
}
