//! The stand-in for Azure SQL.

use std::process::Stdio;

use tokio::io::AsyncWriteExt as _;
use tokio::process::Command;
use zaffre_model::{Principal, Reason};
use zaffre_plan::principals::Account;
use zaffre_sandbox::Certificate;
use zaffre_stand_ins::{Door, SqlServer};

use crate::rig::{Admin, ENTRA_ID, HOST, door_in_own_process, local, of_entra};

const AUDIENCE: &str = "database.windows.net";
const PASSWORD: &str = "The admin's 1";

async fn start(door: Door) -> SqlServer {
    let server = SqlServer::start(door).await.unwrap();
    server.set_admin("boss", PASSWORD);
    server.add_database("orders");
    server
}

fn with_password(name: &str, password: &str) -> Admin {
    Admin::new(Principal::SqlUser, name, Some(password))
}

fn in_roles(account: Account, roles: &[&str]) -> Account {
    Account { roles: Some(roles.iter().collect()), ..account }
}

#[tokio::test]
async fn a_local_user_is_made_changed_and_dropped() {
    let Some(door) = door_in_own_process(AUDIENCE) else { return };
    let (server, admin) = (start(door).await, with_password("boss", PASSWORD));
    admin.settle("app", &in_roles(local("First-password"), &["db_datareader", "db_datawriter"])).await;
    assert!(with_password("app", "First-password").gets_in().await);
    let refused = with_password("app", "First-password").put("other", &local("Other-password")).await.unwrap_err();
    assert!(refused.message.ends_with("(15247)"), "{refused:?}");

    let roles = ["DB_DataReader", "db_ddladmin"];
    admin.settle("app", &in_roles(local("Second-password"), &roles)).await;
    assert!(with_password("app", "Second-password").gets_in().await);
    assert!(!with_password("app", "First-password").gets_in().await);

    let (writes, same) = (server.writes(), in_roles(Account::default(), &roles));
    admin.settle("app", &same).await;
    assert_eq!(server.writes(), writes);
    server.run("orders", "alter role db_owner add member APP; alter role db_ddladmin drop member app").unwrap();
    admin.settle("app", &same).await;

    server.run("orders", "CREATE SCHEMA sales AUTHORIZATION app").unwrap();
    assert_eq!(admin.delete("app").await.unwrap_err().reason, Reason::UserStillNeeded);
    server.run("orders", "DROP SCHEMA sales").unwrap();
    for _ in 0..2 {
        admin.delete("app").await.unwrap();
        assert!(admin.get("app").await.unwrap().is_null());
    }
    assert!(!with_password("app", "Second-password").gets_in().await);
}

#[tokio::test]
async fn an_admin_with_a_token_makes_and_drops_entra_users() {
    let Some(door) = door_in_own_process(AUDIENCE) else { return };
    let (server, admin) = (start(door).await, Admin::new(Principal::SqlUser, "", None));
    for (name, id) in [("by-id", Some(ENTRA_ID)), ("o'neil@shop.example", None)] {
        let wish = in_roles(of_entra(id), &["db_datareader"]);
        admin.settle(name, &wish).await;
        let writes = server.writes();
        admin.settle(name, &wish).await;
        assert_eq!(server.writes(), writes);
        assert_eq!(admin.put(name, &local("A-password")).await.unwrap_err().reason, Reason::FieldCannotChange);
        admin.delete(name).await.unwrap();
        assert!(admin.get(name).await.unwrap().is_null());
    }
    server.run("orders", "CREATE USER theirs WITH SID = 0x3C2D1E0F5A4B78498695A4B3C2D1E0F9, TYPE = X").unwrap();
    let shown = admin.get("theirs").await.unwrap();
    assert_eq!(shown["properties"]["entraID"], ENTRA_ID);
    assert!(Principal::is_unmarked(&shown));
}

#[tokio::test]
async fn names_and_passwords_are_data() {
    let Some(door) = door_in_own_process(AUDIENCE) else { return };
    let (server, admin) = (start(door).await, with_password("boss", PASSWORD));
    server.run("orders", r#"CREATE ROLE "a-b]'""c""#).unwrap();
    let pairs = [
        ("my-app", "a'B''1\"; -- /*"),
        ("o'neil \"x\"", "Back\\slash1\\"),
        ("[a]]b]", "Joined\\\nlines\\\r\n1\\\\\n"),
        ("x]; DROP USER [my-app", "N'1'; COMMIT; --a"),
        ("пользователь 用户 🦀", "Пароль-密码-🦀1"),
    ];
    for (name, password) in pairs {
        admin.settle(name, &in_roles(local(password), &["a-b]'\"c"])).await;
    }
    for (name, password) in pairs {
        assert!(with_password(name, password).gets_in().await, "{name}");
        let next = format!("{password}{password}");
        admin.settle(name, &in_roles(local(&next), &[])).await;
        assert!(with_password(name, &next).gets_in().await, "{name}");
        admin.delete(name).await.unwrap();
        assert!(admin.get(name).await.unwrap().is_null());
    }
}

#[tokio::test]
async fn each_refusal_has_its_reason() {
    let Some(door) = door_in_own_process("another audience") else { return };
    let (server, admin) = (start(door).await, with_password("boss", PASSWORD));
    assert!(!with_password("boss", "wrong").gets_in().await);
    assert!(!Admin::new(Principal::SqlUser, "", None).gets_in().await);

    let weak = admin.put("app", &local("feeble")).await.unwrap_err();
    assert!(weak.message.ends_with("(15118)") && !weak.message.contains("feeble"), "{weak:?}");
    let unknown = admin.put("app", &in_roles(local("A-password"), &["absent", "db_owner"])).await.unwrap_err();
    assert!(unknown.message.contains("\"absent\"") && unknown.message.ends_with("(15151)"), "{unknown:?}");
    assert_eq!(admin.get("app").await.unwrap()["properties"]["roles"][0]["name"], "db_owner");

    for (batch, code) in [
        ("DROP USER app; CREATE USER my-app WITH PASSWORD = 'A-password'", 102),
        ("DROP USER app; ALTER USER app WITH PASSWORD = 'it's'", 105),
        ("SET XACT_ABORT ON; BEGIN TRANSACTION; DROP USER app; DROP USER app; COMMIT", 15_151),
    ] {
        assert_eq!(server.run("orders", batch).unwrap_err().code, code);
        assert!(!admin.get("app").await.unwrap().is_null());
    }
    server.remove_database("orders");
    assert!(with_password("boss", PASSWORD).get("app").await.unwrap_err().message.ends_with("(4060)"));
    drop(server);
    assert_eq!(with_password("boss", PASSWORD).get("app").await.unwrap_err().reason, Reason::ServerUnreachable);
}

#[tokio::test]
async fn nothing_is_sent_to_a_server_that_is_not_trusted() {
    let Some(door) = door_in_own_process(AUDIENCE) else { return };
    let other = Certificate::new(HOST).unwrap();
    let _server = start(Door { port: door.port, ..Door::new(&other.pem, &other.key, |_| true).unwrap() }).await;
    assert_eq!(with_password("boss", PASSWORD).get("app").await.unwrap_err().reason, Reason::ServerNotTrusted);
}

#[tokio::test]
#[ignore = "needs FreeTDS"]
async fn freetds_is_understood_too() {
    let certificate = Certificate::new(HOST).unwrap();
    let server = start(Door::new(&certificate.pem, &certificate.key, |_| false).unwrap()).await;
    let tsql = async |user: &str, password: &str, batches: &str| {
        let mut child = Command::new("tsql")
            .args(["-H", "127.0.0.1", "-p", &server.address().port().to_string(), "-D", "orders"])
            .args(["-U", user, "-P", password])
            .env("TDSVER", "7.4")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .expect("FreeTDS's tsql must be on PATH");
        // A client that is refused may end before it reads.
        child.stdin.take().unwrap().write_all(format!("{batches}\ngo\nexit\n").as_bytes()).await.ok();
        let output = child.wait_with_output().await.unwrap();
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    };
    let batches = "CREATE USER [my]]app] WITH PASSWORD = 'It''s mine'\ngo\nALTER ROLE absent ADD MEMBER [my]]app]";
    let said = tsql("boss", PASSWORD, batches).await;
    assert!(said.contains("Msg 15151") && said.contains("no role 'absent'"), "{said}");
    let said = tsql("my]app", "It's mine", "SELECT USER_NAME()").await;
    assert!(said.contains("my]app") && said.contains("1 row") && !said.contains("Msg"), "{said}");
    let said = tsql("my]app", "wrong", "SELECT USER_NAME()").await;
    assert!(said.contains("Msg 18456"), "{said}");
}
