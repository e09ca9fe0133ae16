//! The fronts that add Entra to real servers.

use zaffre_model::{Principal, Reason};
use zaffre_plan::principals::Account;
use zaffre_sandbox::{DatabaseServer, Dialect};
use zaffre_stand_ins::{Behind, Front};

use crate::rig::{Admin, ENTRA_ID, door_in_own_process, local, of_entra, token};

const AUDIENCE: &str = "ossrdbms-aad";

async fn entra_users_live(dialect: Dialect, users: &[(&str, Account)]) {
    let Some(door) = door_in_own_process(AUDIENCE) else { return };
    let server = DatabaseServer::start(dialect, "shop", |_| {}).await.unwrap();
    server.add_admin("boss", "it's the boss").await.unwrap();
    let (name, authority) = (server.certificate.host.clone(), server.certificate.authority.clone());
    let behind = Behind { address: server.address(), name, authority, secret: "secret".to_owned() };
    let (principal, front) = match dialect {
        Dialect::Postgres => (Principal::PostgresUser, Front::postgres(door, behind).await.unwrap()),
        Dialect::MySql => (Principal::MySqlUser, Front::mysql(door, behind).await.unwrap()),
    };
    front.set_entra_admin("admins", "boss", "it's the boss");
    let by_token = |name| Admin::new(principal, name, None);
    let by_password = |name, password| Admin::new(principal, name, Some(password));
    let (admin, local_admin) = (by_token("admins"), by_password("boss", "it's the boss"));

    admin.settle("local", &local("pass'word")).await;
    assert!(by_password("local", "pass'word").gets_in().await);
    assert!(!by_password("local", "wrong").gets_in().await);
    assert!(!by_token("local").gets_in().await);
    assert!(!by_password("admins", "it's the boss").gets_in().await);

    let bad_token = token("another audience");
    for (name, wish) in users {
        assert_eq!(local_admin.put(name, wish).await.unwrap_err().reason, Reason::StatementRefused);
        admin.settle(name, wish).await;
        local_admin.settle(name, wish).await;
        assert!(by_token(name).gets_in().await, "{name}");
        assert!(!by_password(name, &bad_token).gets_in().await);
        for _ in 0..2 {
            admin.delete(name).await.unwrap();
            assert!(admin.get(name).await.unwrap().is_null());
        }
        assert!(!by_token(name).gets_in().await);
    }
    drop(server);
    assert_eq!(by_token("admins").get("local").await.unwrap_err().reason, Reason::ServerUnreachable);
}

#[tokio::test]
async fn postgres_gets_entra_users() {
    let by_id = Account { roles: Some(["pg_monitor"].iter().collect()), ..of_entra(Some(ENTRA_ID)) };
    entra_users_live(Dialect::Postgres, &[("my \"pg_shseclabel\"", by_id), (r"o'neil\@shop", of_entra(None))]).await;
}

#[tokio::test]
async fn mysql_gets_entra_users() {
    let wish = Account { privileges: Some(["PROCESS"].iter().collect()), ..of_entra(None) };
    entra_users_live(Dialect::MySql, &[("o'neil-app", wish)]).await;
}
