//! Real PostgreSQL and MySQL servers on loopback, set up as Azure's flexible servers are.

mod certificate;
mod mysql;
mod postgres;

use std::fmt;
use std::net::SocketAddr;

pub use self::certificate::Certificate;
use crate::programs::servers;
use crate::{Error, Port, Process, Supervisor};

/// Azure keeps the superuser to itself, under this name.
const SUPERUSER: &str = "azure_superuser";

/// What sort of server it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// PostgreSQL.
    Postgres,
    /// MySQL.
    MySql,
}

impl Dialect {
    /// The host name that Azure gives to a flexible server.
    pub fn host(self, server: &str) -> String {
        let service = if self == Self::Postgres { "postgres" } else { "mysql" };
        format!("{}.{service}.database.azure.com", server.to_lowercase())
    }

    /// A name as a statement has it. That of a MySQL account is for every host.
    pub fn quote(self, name: &str) -> String {
        let mark = if self == Self::Postgres { "\"" } else { "`" };
        format!("{mark}{}{mark}", name.replace(mark, &mark.repeat(2)))
    }

    /// A text as a statement has it.
    pub fn literal(self, text: &str) -> String {
        let prefix = if self == Self::Postgres { "E" } else { "" };
        format!("{prefix}'{}'", text.replace('\\', r"\\").replace('\'', "''"))
    }

    /// Installs the server's programs ahead of a start, unless they are there.
    pub async fn install(self, tell: impl Fn(&str)) -> Result<(), Error> {
        servers::find_or_install(self, &tell).await.map(drop)
    }

    /// Whether the server must run as another user than we do, since PostgreSQL refuses to be root.
    pub(crate) fn leaves_root(self) -> bool {
        self == Self::Postgres && rustix::process::geteuid().is_root()
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Self::Postgres { "PostgreSQL" } else { "MySQL" })
    }
}

/// A server that offers TLS under a host name of Azure's. It ends when this is dropped or our process ends.
///
/// A client needs [`Self::route`] in `ZAFFRE_DATABASE_ADDRESSES`, and the certificate's authority in `SSL_CERT_FILE`.
pub struct DatabaseServer {
    /// What sort of server it is.
    pub dialect: Dialect,
    /// What it proves its name with.
    pub certificate: Certificate,
    password: String,
    process: Process,
    port: Port,
    _supervisor: Supervisor,
}

impl DatabaseServer {
    /// Starts the flexible server of this name, with no admin yet. Its programs are installed if need be.
    ///
    /// `tell` is given a line for the user before anything slow.
    pub async fn start(dialect: Dialect, name: &str, tell: impl Fn(&str)) -> Result<Self, Error> {
        let programs = servers::find_or_install(dialect, &tell).await?;
        let (certificate, port) = (Certificate::new(&dialect.host(name))?, Port::reserve()?);
        let password = uuid::Uuid::new_v4().simple().to_string();
        let (supervisor, process) = match dialect {
            Dialect::Postgres => postgres::start(&programs, port.address, &certificate, &password).await?,
            Dialect::MySql => mysql::start(&programs, port.address, &certificate, &password).await?,
        };
        let server = Self { dialect, certificate, password, process, port, _supervisor: supervisor };
        server.process.ready(|| async { server.run("", "SELECT 1").await.is_ok() }).await?;
        if dialect == Dialect::Postgres {
            server.run("", postgres::ADMINS_ROLE).await?;
        }
        Ok(server)
    }

    /// Adds an admin who has the rights that Azure gives to one, and so is no superuser.
    pub async fn add_admin(&self, name: &str, password: &str) -> Result<(), Error> {
        let statements = if self.dialect == Dialect::Postgres { postgres::new_admin } else { mysql::new_admin };
        self.run("", &statements(&self.dialect.quote(name), &self.dialect.literal(password))).await.map(drop)
    }

    /// Adds a database that belongs to the admins, unless it is there.
    pub async fn add_database(&self, name: &str) -> Result<(), Error> {
        let quoted = self.dialect.quote(name);
        if self.dialect == Dialect::MySql {
            return self.run("", &format!("CREATE DATABASE IF NOT EXISTS {quoted}")).await.map(drop);
        }
        if !self.run("", "SELECT datname FROM pg_database").await?.iter().any(|it| it == name) {
            self.run("", &format!("CREATE DATABASE {quoted} OWNER azure_pg_admin")).await?;
        }
        Ok(())
    }

    /// Runs statements as the superuser, in a database unless that is empty. Gives the first column of each row.
    pub async fn run(&self, database: &str, sql: &str) -> Result<Vec<String>, Error> {
        self.run_as(self.superuser(), database, sql).await
    }

    /// The same for whoever has this name and password.
    pub async fn run_as(&self, login: (&str, &str), database: &str, sql: &str) -> Result<Vec<String>, Error> {
        let (address, database) = (self.address(), Some(database).filter(|name| !name.is_empty()));
        let rows = match self.dialect {
            Dialect::Postgres => postgres::run(address, login, database, sql).await.map_err(Box::from),
            Dialect::MySql => mysql::run(address, login, database, sql).await.map_err(Box::from),
        };
        rows.map_err(|source| Error::Statement { dialect: self.dialect, source })
    }

    /// The superuser's name and password.
    pub fn superuser(&self) -> (&str, &str) {
        (SUPERUSER, &self.password)
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.port.address
    }

    /// Its entry in `ZAFFRE_DATABASE_ADDRESSES`.
    pub fn route(&self) -> String {
        format!("{}={}", self.certificate.host, self.address())
    }

    /// The process.
    pub fn process(&self) -> &Process {
        &self.process
    }
}

impl Drop for DatabaseServer {
    fn drop(&mut self) {
        // A PostgreSQL that is killed leaves a segment of shared memory behind.
        if self.dialect == Dialect::Postgres {
            self.process.quit();
        }
    }
}
