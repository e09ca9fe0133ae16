//! Users on a real PostgreSQL and a real MySQL.
//!
//! All tests share one server of each sort. Each has an admin of its own, by whom its statements are told apart, and
//! must give its users and databases names that no other test has.

mod commands;
mod failures;
mod names;
mod operator;
mod pitfalls;

use std::collections::BTreeSet;
use std::process::Command;

use tempfile::TempDir;
use tokio::sync::OnceCell;
use zaffre_emulator::{Emulator, Options, Settings};
use zaffre_sandbox::{DatabaseServer, Dialect};

use crate::harness::*;

const BOTH: [Dialect; 2] = [Dialect::Postgres, Dialect::MySql];
const ADDRESSES: &str = "ZAFFRE_DATABASE_ADDRESSES";
/// It would end a literal, or a value in a connection string.
const ADMIN_PASSWORD: &str = "adm1n' \"pass\"; host=x\\ --é";

/// Never dropped: their watchdogs end them when the test binary exits.
static SERVERS: [OnceCell<DatabaseServer>; 2] = [const { OnceCell::const_new() }; 2];

/// One test's part of a server.
struct Site {
    dialect: Dialect,
    server: &'static DatabaseServer,
    admin: String,
}

impl Site {
    async fn new(dialect: Dialect, test: &str, databases: &[&str]) -> Self {
        let start = async || {
            let started = DatabaseServer::start(dialect, "data", |line| eprintln!("{line}")).await;
            let server = started.unwrap_or_else(|error| panic!("{:#}", anyhow::Error::new(error)));
            if dialect == Dialect::MySql {
                server.run("", "SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON").await.unwrap();
            }
            server
        };
        let (server, admin) = (SERVERS[dialect as usize].get_or_init(start).await, format!("{test}_admin"));
        server.add_admin(&admin, ADMIN_PASSWORD).await.unwrap();
        if dialect == Dialect::Postgres {
            server.run("", &format!("ALTER ROLE {admin} SET log_statement = 'all'")).await.unwrap();
        }
        for database in databases {
            server.add_database(database).await.unwrap();
        }
        Self { dialect, server, admin }
    }

    fn pick<T>(&self, on_postgres: T, on_mysql: T) -> T {
        if self.dialect == Dialect::Postgres { on_postgres } else { on_mysql }
    }

    fn object(&self, version: &str, kind: &str, name: &str) -> Value {
        let version = format!("{}.azure.com/{version}", self.pick("dbforpostgresql", "dbformysql"));
        json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}})
    }

    /// The group, the admin's Secret and the server.
    fn surroundings(&self) -> [Value; 3] {
        let server = self.object(self.pick("v20240801", "v20231230"), "FlexibleServer", "data");
        let spec = json!({"owner": {"name": "rg"}, "location": "westeurope", "administratorLogin": self.admin});
        [group("rg"), secret("admin", &[("password", ADMIN_PASSWORD)]), server.with("/spec", spec)]
    }

    /// A user whose password is in the Secret that [`password`] gives for the same name.
    fn user(&self, name: &str) -> Value {
        let local = json!({
            "serverAdminUsername": self.admin,
            "serverAdminPassword": {"name": "admin", "key": "password"},
            "password": {"name": name, "key": "password"},
        });
        self.object("v1", "User", name).with("/spec", json!({"owner": {"name": "data"}, "localUser": local}))
    }

    /// Does what an administrator might do by hand.
    async fn by_hand(&self, sql: &str) {
        let done = self.server.run_as((&self.admin, ADMIN_PASSWORD), "", sql).await;
        done.unwrap_or_else(|error| panic!("{sql}: {error:?}"));
    }

    async fn create_by_hand(&self, name: &str, password: &str) {
        self.by_hand(&format!("CREATE USER {name} {} '{password}'", self.pick("PASSWORD", "IDENTIFIED BY"))).await;
    }

    async fn signs_in(&self, name: &str, password: &str) -> bool {
        self.server.run_as((name, password), "", "SELECT 1").await.is_ok()
    }

    async fn may_create_in(&self, login: (&str, &str), database: &str) -> bool {
        let sql = self.pick("CREATE SCHEMA probe; DROP SCHEMA probe", "CREATE TABLE IF NOT EXISTS probe (a int)");
        self.server.run_as(login, database, sql).await.is_ok()
    }

    async fn has(&self, name: &str) -> bool {
        let sql = self.pick("SELECT rolname FROM pg_roles", "SELECT User FROM mysql.user");
        self.server.run("", sql).await.unwrap().iter().any(|it| it == name)
    }

    /// The user's roles, and its grants as `CREATE on shop`. MySQL's are under their patterns.
    async fn rights(&self, name: &str) -> BTreeSet<String> {
        let (role, account) = (self.dialect.literal(name), self.dialect.literal(&format!("'{name}'@'")));
        let is_own = format!("LOCATE(BINARY {account}, BINARY GRANTEE) = 1 AND PRIVILEGE_TYPE != 'USAGE'");
        let sql = self.pick(
            format!(
                "SELECT pg_get_userbyid(roleid)::text FROM pg_auth_members WHERE pg_get_userbyid(member) = {role} UNION
                 SELECT privilege_type || ' on ' || datname FROM pg_database, aclexplode(datacl)
                 WHERE pg_get_userbyid(grantee) = {role}"
            ),
            format!(
                "SELECT PRIVILEGE_TYPE FROM information_schema.USER_PRIVILEGES WHERE {is_own};
                 SELECT CONCAT(PRIVILEGE_TYPE, ' on ', TABLE_SCHEMA) FROM information_schema.SCHEMA_PRIVILEGES WHERE {is_own}"
            ),
        );
        self.server.run("", &sql).await.unwrap().into_iter().collect()
    }

    /// What the admin has sent so far, by the server's own log.
    async fn statements(&self) -> Vec<String> {
        if self.dialect == Dialect::MySql {
            let own = format!("command_type = 'Query' AND user_host LIKE '{}[%'", self.admin);
            return self.server.run("", &format!("SELECT argument FROM mysql.general_log WHERE {own}")).await.unwrap();
        }
        let (log, prefix) = (self.server.process().log(), format!(" {}: LOG:  statement: ", self.admin));
        log.replace("\n\t", " ").lines().filter_map(|line| Some(line.split_once(&prefix)?.1.to_owned())).collect()
    }

    /// Those of the statements that could change something.
    async fn changes(&self) -> Vec<String> {
        // On PostgreSQL, a grant begins by selecting a lock.
        let is_read = |sql: &str| {
            ["SELECT", "WITH", "SET", "SHOW"].iter().any(|it| sql.starts_with(it)) && !sql.contains("pg_advisory")
        };
        self.statements().await.into_iter().filter(|statement| !is_read(statement)).collect()
    }
}

fn password(user: &str, value: &str) -> Value {
    secret(user, &[("password", value)])
}

fn set<const N: usize>(items: [&str; N]) -> BTreeSet<String> {
    items.into_iter().map(str::to_owned).collect()
}

/// `zaffre plan`, `apply` and `delete` on a site, with an Azure of their own.
struct Commands<'a> {
    site: &'a Site,
    emulator: Emulator,
    route: String,
    folder: TempDir,
}

impl<'a> Commands<'a> {
    async fn on(site: &'a Site) -> Self {
        let emulator = Emulator::start(Options { settings: Settings::instant(), ..Options::default() }).await.unwrap();
        let commands = Self { site, emulator, route: site.server.route(), folder: tempfile::tempdir().unwrap() };
        commands.trust(&site.server.certificate.authority);
        commands
    }

    fn trust(&self, authority: &str) {
        std::fs::write(self.folder.path().join("ca.pem"), [self.emulator.ca_pem(), authority].join("\n")).unwrap();
    }

    /// Runs the command on the objects and their surroundings, of which a deletion spares the server.
    async fn run(&self, arguments: &[&str], objects: &[&Value]) -> Run {
        let mut command = Command::new(ZAFFRE);
        command.env_clear().envs(self.emulator.environment()).env(ADDRESSES, &self.route);
        command.env("SSL_CERT_FILE", self.folder.path().join("ca.pem")).args(arguments).args(["-f", "-"]);
        let surroundings = self.site.surroundings().map(|object| object.with_policy("detach-on-delete"));
        let lines: Vec<_> = surroundings.iter().chain(objects.iter().copied()).map(Value::to_string).collect();
        let run = Run::of(command, &lines.join("\n")).await;
        assert!(!run.stdout.contains("adm1n") && !run.stderr.contains("adm1n"), "{run:#?}");
        run
    }

    async fn apply(&self, objects: &[&Value]) -> String {
        self.run(&["apply", "--yes"], objects).await.ok()
    }

    /// Asserts that the objects are as they should be, so that applying them sends no change.
    async fn assert_settled(&self, objects: &[&Value]) {
        let before = self.site.changes().await;
        let output = self.apply(objects).await;
        assert!(output.starts_with("No changes"), "on {}:\n{output}", self.site.dialect);
        assert_eq!(self.site.changes().await, before);
    }

    /// Asserts that a plan says these words, and gives all that it prints. Unlike `apply`, it does not try again.
    async fn assert_plan_says(&self, objects: &[&Value], words: &str) -> String {
        let Run { stdout, stderr, .. } = self.run(&["plan"], objects).await;
        let output = stdout + &stderr;
        assert!(output.contains(words), "no {words:?} on {}:\n{output}", self.site.dialect);
        output
    }
}
