//! What each server does that is easy to get wrong. Quoting is in `names`, and a refused right in `operator`.

use super::*;

#[tokio::test]
async fn mysql_grants_to_and_drops_the_account_of_the_given_host() {
    let site = Site::new(Dialect::MySql, "host", &["host"]).await;
    let (commands, secret) = (Commands::on(&site).await, password("near", "pass"));
    let user = site.user("near").with("/spec/hostname", "127.0.0.%");
    let granted = (&user).with("/spec/databasePrivileges/host", json!(["CREATE"]));
    commands.apply(&[&secret, &granted]).await;
    assert!(site.may_create_in(("near", "pass"), "host").await);
    commands.apply(&[&secret, &user]).await;
    assert_eq!(site.rights("near").await, set([]));

    site.create_by_hand("near", "other").await;
    commands.run(&["delete", "--yes"], &[&secret, &user]).await.ok();
    assert_eq!(site.server.run("", "SELECT Host FROM mysql.user WHERE User = 'near'").await.unwrap(), ["%"]);
}

#[tokio::test]
async fn mysql_privileges_have_no_case_and_database_names_are_no_patterns() {
    let site = Site::new(Dialect::MySql, "spell", &["my_db", "myxdb", "whole"]).await;
    let (commands, secret) = (Commands::on(&site).await, password("spell", "pass"));
    let grants = json!({"my_db": ["create", "Show View"], "Whole": ["all"]});
    let user = site.user("spell").with("/spec/databasePrivileges", grants).with("/spec/privileges", json!(["process"]));
    // ASO has granted on the name as a pattern, which taking the user over must leave as it is.
    site.by_hand("CREATE USER former IDENTIFIED BY 'pass'; GRANT CREATE ON my_db.* TO former").await;
    let former = site.user("former").with("/spec/databasePrivileges/my_db", json!(["CREATE"]));
    let objects = [&secret, &user, &password("former", "pass"), &former];
    commands.apply(&objects).await;
    commands.assert_settled(&objects).await;

    assert!(
        site.may_create_in(("spell", "pass"), "my_db").await && site.may_create_in(("spell", "pass"), "whole").await
    );
    assert!(!site.may_create_in(("spell", "pass"), "myxdb").await);
    assert_eq!(site.rights("former").await, set(["CREATE on my_db"]));
}

#[tokio::test]
async fn mysql_takes_no_statement_for_a_privilege() {
    let site = Site::new(Dialect::MySql, "inject", &[]).await;
    let (commands, secret) = (Commands::on(&site).await, password("inject", "pass"));
    for field in ["privileges", "databasePrivileges/a"] {
        let user = site.user("inject").with(&format!("/spec/{field}"), json!(["SELECT ON *.* TO inject; --"]));
        let run = commands.run(&["apply", "--yes"], &[&secret, &user]).await;
        assert!(run.code == Some(1) && run.stderr.contains("rivileges"), "{run:#?}");
    }
    assert_eq!(site.statements().await, NOTHING);
}

#[tokio::test]
async fn postgres_grants_each_role() {
    let site = Site::new(Dialect::Postgres, "roles", &[]).await;
    site.by_hand("CREATE ROLE readers; CREATE ROLE writers").await;
    let (commands, secret) = (Commands::on(&site).await, password("member", "pass"));
    let user = site.user("member").with("/spec/roles", json!(["readers", "writers"]));
    commands.apply(&[&secret, &user]).await;
    assert_eq!(site.rights("member").await, set(["readers", "writers"]));
}

#[tokio::test]
async fn postgres_finds_a_role_without_login_and_never_sees_a_password() {
    let site = Site::new(Dialect::Postgres, "options", &[]).await;
    let (commands, secret) = (Commands::on(&site).await, password("asleep", "in-no-log"));
    let user = site.user("asleep").with("/spec/roleOptions", json!({"login": false, "createDb": true}));
    commands.apply(&[&secret, &user]).await;
    commands.assert_settled(&[&secret, &user]).await;
    assert!(!site.signs_in("asleep", "in-no-log").await);

    commands.apply(&[&secret, &user.without("/spec/roleOptions")]).await;
    let own = "SELECT rolcreatedb FROM pg_roles WHERE rolname = current_user";
    assert_eq!(site.server.run_as(("asleep", "in-no-log"), "", own).await.unwrap(), ["f"]);
    assert!(!site.server.process().log().contains("in-no-log"));
}
