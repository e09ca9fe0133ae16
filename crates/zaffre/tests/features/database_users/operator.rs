//! Users under the operator, which alone watches Secrets, repairs drift and generates passwords.

use super::*;

/// The world has no operator yet.
async fn world_for(site: &Site) -> World {
    let group = site.pick("dbforpostgresql", "dbformysql");
    let crds = format!("{group}.azure.com/FlexibleServer;{group}.azure.com/User");
    let world =
        World::setup().more_crds(&crds).setting("RUST_LOG", "zaffre=debug,info").without_operator().start().await;
    let authorities = [world.emulator.ca_pem(), &site.server.certificate.authority].join("\n");
    let file = world.cluster.supervisor().write(&format!("{}-ca.pem", world.namespace), authorities).unwrap();
    world.set("SSL_CERT_FILE", file.to_str().unwrap());
    world.set(ADDRESSES, &site.server.route());
    world
}

async fn story(dialect: Dialect) {
    let site = Site::new(dialect, "operator", &["served", "beside"]).await;
    let world = world_for(&site).await;
    world.start_operator().await;
    let user = site.user("app").with("/spec/databasePrivileges/served", json!(["CREATE"]));
    let generated = site.user("job").with("/spec/localUser/generatePassword", json!({}));
    let adopted = site.user("found");
    site.create_by_hand("found", "f0rgotten").await;
    let secrets = [password("app", "s3cret-1"), password("found", "s3cret-3")];
    world.apply_ready(site.surroundings().iter().chain(&secrets).chain([&user, &generated, &adopted])).await;
    let first = world.secret_value("job", "password").await.unwrap();
    for (name, password) in [("app", "s3cret-1"), ("found", "s3cret-3"), ("job", &first)] {
        assert!(site.signs_in(name, password).await, "{name}");
    }

    world.apply(&password("app", "s3cret-2")).await;
    world.eventually("the new password", async || site.signs_in("app", "s3cret-2").await.then_some(())).await;
    world.eventually("the end of the old one", async || (!site.signs_in("app", "s3cret-1").await).then_some(())).await;

    let [served, beside] = site.pick(["DATABASE served", "DATABASE beside"], ["served.*", "beside.*"]);
    site.by_hand(&format!("REVOKE CREATE ON {served} FROM app; GRANT CREATE ON {beside} TO app")).await;
    world.check_now(&user).await;
    world
        .eventually("the repair", async || (site.rights("app").await == set(["CREATE on served"])).then_some(()))
        .await;
    site.by_hand("DROP USER job").await;
    world.check_now(&generated).await;
    world.eventually("the user's return", async || site.signs_in("job", &first).await.then_some(())).await;

    let lock = site.pick(["VALID UNTIL '2020-01-01'", "VALID UNTIL 'infinity'"], ["ACCOUNT LOCK", "ACCOUNT UNLOCK"]);
    for (change, reason) in lock.into_iter().zip(["UserLocked", "Succeeded"]) {
        site.by_hand(&format!("ALTER USER app {change}")).await;
        world.check_now(&user).await;
        world.wait_reason(&user, reason).await;
    }

    // The server's admin and its own accounts are no users, whoever signs in.
    let admin = user["spec"]["localUser"]["serverAdminUsername"].as_str().unwrap();
    for (name, account) in [("usurper", admin), ("system", "azure_superuser")] {
        let local = (&user["spec"]["localUser"]).with("/serverAdminUsername", "deputy");
        let wrong = site.user(name).with("/spec/azureName", account).with("/spec/localUser", local);
        world.apply(&wrong).await;
        assert!(world.wait_reason(&wrong, "InvalidSpec").await.message.contains("azureName"));
    }

    // A user that is left on the server keeps the only copy of its password.
    let left = site.user("left").with("/spec/localUser/generatePassword", json!({})).with_policy("detach-on-delete");
    world.apply_ready([&left]).await;
    world.remove(&left).await;
    assert_eq!(world.get(&secret("left", &[])).await["metadata"].get("ownerReferences"), None);
    assert!(site.signs_in("left", &world.secret_value("left", "password").await.unwrap()).await);

    // A right that cannot be given is named, and holds up no other.
    let (field, refused) = site.pick(("/spec/roles", "absent"), ("/spec/privileges", "FILE"));
    world
        .apply(&(&user).with(field, json!([refused])).with("/spec/databasePrivileges/beside", json!(["CREATE"])))
        .await;
    assert!(world.wait_reason(&user, "StatementRefused").await.message.contains(refused));
    assert_eq!(site.rights("app").await, set(["CREATE on beside", "CREATE on served"]));
    world.apply(&(&user).with("/spec/localUser/serverAdminPassword/name", "found")).await;
    world.wait_reason(&user, "AdminRefused").await;
    world.apply_ready([&user]).await;
    assert_eq!(site.rights("app").await, set(["CREATE on served"]));

    // An hour's period, with a password that is older than that, gives exactly one rotation.
    world.annotate(&secret("job", &[]), zaffre_model::names::record::PASSWORD_SET, "2020-01-01T00:00:00Z").await;
    let generated = generated.with("/spec/localUser/generatePassword/rotateEvery", "1h");
    world.apply(&generated).await;
    let rotated = async || world.secret_value("job", "password").await.filter(|now| *now != first);
    let second = world.eventually("a rotation", rotated).await;
    assert!(site.signs_in("job", &second).await);
    assert_eq!(site.signs_in("job", &first).await, dialect == Dialect::MySql, "only MySQL keeps two passwords");
    world.wait_all_ready([&user, &generated]).await;

    world.stop_operator().await;
    let (changes, statements) = (site.changes().await, site.statements().await.len());
    world.set("AZURE_SYNC_PERIOD", "1s");
    world.start_operator().await;
    let reread = async || {
        let since = site.statements().await.split_off(statements);
        let is_reread = |name| since.iter().filter(|it| it.contains(&format!("= '{name}'"))).count() >= 2;
        ["app", "job", "found"].into_iter().all(is_reread).then_some(())
    };
    world.eventually("two reads of each user", reread).await;
    assert_eq!(site.changes().await, changes);

    let mut told = String::new();
    for object in [&user, &generated, &adopted] {
        told += &(json!([world.get(object).await, format!("{:?}", world.events(object).await)]).to_string());
        world.delete(object).await;
    }
    world.wait_gone(&user).await;
    world.wait_gone(&generated).await;
    assert!(!site.has("app").await && !site.has("job").await);
    world.wait_condition(&adopted, "a wait for consent", |ready| ready.message.contains("delete-foreign")).await;

    // With the server goes whatever could hold the deletion up.
    let owner = &site.surroundings()[2];
    let id = world.id(owner).await;
    world.apply(&owner.with_policy("skip")).await;
    world.eventually("the server to go", async || world.cloud().delete(&id).ok()).await;
    world.check_now(&adopted).await;
    world.wait_gone(&adopted).await;
    assert!(site.signs_in("found", "s3cret-3").await);

    told += &world.log();
    for secret in ["s3cret", "adm1n", &first, &second] {
        assert!(!told.contains(secret), "{secret} has been told");
    }
}

#[tokio::test]
async fn postgres_users_live_through_rotation_drift_a_restart_and_deletion() {
    Box::pin(story(Dialect::Postgres)).await;
}

#[tokio::test]
async fn mysql_users_live_through_rotation_drift_a_restart_and_deletion() {
    Box::pin(story(Dialect::MySql)).await;
}
