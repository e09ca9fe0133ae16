//! One connection over verified TLS, which takes statements as text and gives rows as text.

use std::collections::BTreeMap;
use std::error::Error;
use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};

use mysql_async::prelude::Queryable as _;
use rustls::pki_types::CertificateDer;
use secrecy::ExposeSecret as _;
use tokio::net::TcpStream;
use tokio_postgres::SimpleQueryMessage;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_util::compat::{Compat, TokioAsyncWriteCompatExt as _};
use tokio_util::task::AbortOnDropHandle;
use zaffre_model::Principal;

use super::ADDRESSES;
use crate::Login;

/// The system's authorities, or else those in `SSL_CERT_FILE`.
static ROOTS: LazyLock<Vec<CertificateDer<'static>>> = LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

/// The first three columns, with an empty text for null.
pub(super) type Row = [String; 3];

/// Why a server has not done what it was asked.
pub(super) enum Fault {
    /// It has answered with an error, and the connection is as good as before.
    Refused { code: String, message: String },
    /// The connection has failed.
    Broken(String),
}

enum Client {
    MySql(mysql_async::Conn),
    Postgres { client: tokio_postgres::Client, _driver: AbortOnDropHandle<()> },
    SqlServer(Box<tiberius::Client<Compat<TcpStream>>>),
}

pub(super) struct Connection {
    client: Client,
    /// Those of the server's variables that change what is sent.
    pub variables: BTreeMap<String, String>,
}

impl Connection {
    pub async fn open(login: &Login) -> Result<Self, Fault> {
        let (client, statements): (_, &[_]) = match login.principal {
            // With no mode, a backslash in a literal means what the driver's quoting takes it to.
            Principal::MySqlUser => (
                open_mysql(login).await?,
                &[
                    "SET NAMES utf8mb4, sql_mode = '', lock_wait_timeout = 5",
                    "SHOW VARIABLES WHERE Variable_name IN ('version', 'partial_revokes', 'lower_case_table_names')",
                ],
            ),
            // The owner of a database must not be able to put a function of its own in the admin's way.
            Principal::PostgresUser => (
                open_postgres(login).await?,
                &["SET search_path = pg_catalog; SET lock_timeout = '5s'; \
                 SELECT 'password_encryption', current_setting('password_encryption')"],
            ),
            _ => (open_sql_server(login).await?, &["SET XACT_ABORT ON; SET LOCK_TIMEOUT 5000"]),
        };
        let mut connection = Self { client, variables: BTreeMap::new() };
        for statement in statements {
            let rows = connection.run(statement).await?;
            connection.variables.extend(rows.into_iter().map(|[name, value, _]| (name, value)));
        }
        Ok(connection)
    }

    pub async fn run(&mut self, sql: &str) -> Result<Vec<Row>, Fault> {
        Ok(match &mut self.client {
            Client::MySql(client) => {
                let cell = |row: &mysql_async::Row, at| match row.as_ref(at) {
                    Some(mysql_async::Value::Bytes(bytes)) => String::from_utf8_lossy(bytes).into_owned(),
                    _ => String::new(),
                };
                client.query(sql).await?.iter().map(|row| std::array::from_fn(|at| cell(row, at))).collect()
            }
            Client::Postgres { client, .. } => {
                let row = |message: SimpleQueryMessage| match message {
                    SimpleQueryMessage::Row(row) => {
                        Some(std::array::from_fn(|at| row.try_get(at).ok().flatten().unwrap_or_default().to_owned()))
                    }
                    _ => None,
                };
                client.simple_query(sql).await?.into_iter().filter_map(row).collect()
            }
            Client::SqlServer(client) => {
                let cell = |row: &tiberius::Row, at| {
                    row.try_get::<&str, usize>(at).ok().flatten().unwrap_or_default().to_owned()
                };
                let results = client.simple_query(sql).await?.into_results().await?;
                results.iter().flatten().map(|row| std::array::from_fn(|at| cell(row, at))).collect()
            }
        })
    }
}

/// The addresses of a server, by [`ADDRESSES`] or else by its name.
async fn addresses(host: &str, port: u16) -> Result<Vec<SocketAddr>, Fault> {
    let (listed, mut target) = (std::env::var(ADDRESSES).unwrap_or_default(), format!("{host}:{port}"));
    for entry in listed.split(',').filter(|entry| !entry.trim().is_empty()) {
        let malformed = || Fault::Broken(format!("{ADDRESSES} must list NAME=HOST:PORT between commas"));
        let (name, address) = entry.split_once('=').ok_or_else(malformed)?;
        if name.trim().eq_ignore_ascii_case(host) {
            address.trim().clone_into(&mut target);
        }
    }
    Ok(tokio::net::lookup_host(target).await?.collect())
}

async fn dial(host: &str, port: u16) -> Result<TcpStream, Fault> {
    let stream = TcpStream::connect(&*addresses(host, port).await?).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

async fn open_mysql(login: &Login) -> Result<Client, Fault> {
    let addresses = addresses(&login.host, 3306).await?;
    let roots = ROOTS.iter().map(|root| root.to_vec().into()).collect();
    let options = mysql_async::OptsBuilder::default()
        .ip_or_hostname(&login.host)
        .resolved_ips(Some(addresses.iter().map(SocketAddr::ip).collect::<Vec<_>>()))
        .tcp_port(addresses.first().map_or(0, SocketAddr::port))
        .prefer_socket(false)
        .ssl_opts(mysql_async::SslOpts::default().with_disable_built_in_roots(true).with_root_certs(roots))
        .enable_cleartext_plugin(login.is_token)
        // With these two given, the driver does not ask the server for them.
        .max_allowed_packet(Some(16 << 20))
        .wait_timeout(Some(60))
        .user(Some(&login.admin))
        .pass(Some(login.proof.expose_secret()));
    Ok(Client::MySql(mysql_async::Conn::new(options).await?))
}

async fn open_postgres(login: &Login) -> Result<Client, Fault> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(ROOTS.iter().cloned());
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let tls = rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let tls = tls.map_err(|error| Fault::broken(&error))?.with_root_certificates(roots).with_no_client_auth();
    let tls = MakeTlsConnect::<TcpStream>::make_tls_connect(&mut MakeRustlsConnect::new(tls), &login.host);
    let tls = tls.map_err(|error| Fault::broken(&error))?;
    let mut config = tokio_postgres::Config::new();
    config.user(&login.admin).password(login.proof.expose_secret()).dbname(&login.database);
    config.application_name("zaffre").ssl_mode(tokio_postgres::config::SslMode::Require);
    let (client, driver) = config.connect_raw(dial(&login.host, 5432).await?, tls).await?;
    Ok(Client::Postgres { client, _driver: AbortOnDropHandle::new(tokio::spawn(async { drop(driver.await) })) })
}

async fn open_sql_server(login: &Login) -> Result<Client, Fault> {
    let open = async |host: &str, port| {
        let (mut config, proof) = (tiberius::Config::new(), login.proof.expose_secret());
        config.host(host);
        config.port(port);
        config.database(&login.database);
        config.application_name("zaffre");
        config.encryption(tiberius::EncryptionLevel::Required);
        config.authentication(if login.is_token {
            tiberius::AuthMethod::aad_token(proof)
        } else {
            tiberius::AuthMethod::sql_server(&login.admin, proof)
        });
        Ok::<_, Fault>(Box::pin(tiberius::Client::connect(config, dial(host, port).await?.compat_write())).await)
    };
    let client = match open(&login.host, 1433).await? {
        // Within Azure, the gateway sends a client on to the node that has its database.
        Err(tiberius::error::Error::Routing { host, port }) => open(&host, port).await?,
        other => other,
    };
    Ok(Client::SqlServer(client?.into()))
}

impl Fault {
    fn broken(error: &(dyn Error + 'static)) -> Self {
        let mut words = error.to_string();
        for cause in std::iter::successors(error.source(), |&error| error.source()).map(ToString::to_string) {
            if !words.contains(&cause) {
                words = format!("{words}: {cause}");
            }
        }
        Self::Broken(words)
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::broken(&error)
    }
}

impl From<mysql_async::Error> for Fault {
    fn from(error: mysql_async::Error) -> Self {
        match error {
            // The class 08 is that of a connection which the server has given up.
            mysql_async::Error::Server(error) if !error.state.starts_with("08") => {
                Self::Refused { code: error.code.to_string(), message: error.message }
            }
            // The code is the one that MySQL's own client gives.
            mysql_async::Error::Driver(mysql_async::DriverError::CleartextPluginDisabled) => Self::Refused {
                code: "2059".to_owned(),
                message: "it asks for a token of Entra, so leave serverAdminPassword out".to_owned(),
            },
            other => Self::broken(&other),
        }
    }
}

impl From<tokio_postgres::Error> for Fault {
    fn from(error: tokio_postgres::Error) -> Self {
        // The class 57P is that of a server which starts, stops or ends the session.
        match error.as_db_error().filter(|error| !error.code().code().starts_with("57P")) {
            Some(error) => Self::Refused { code: error.code().code().to_owned(), message: error.message().to_owned() },
            None => Self::broken(&error),
        }
    }
}

impl From<tiberius::error::Error> for Fault {
    fn from(error: tiberius::error::Error) -> Self {
        /// The database is paused, or is being moved.
        const UNAVAILABLE: u32 = 40_613;
        match error {
            tiberius::error::Error::Server(error) if error.code() != UNAVAILABLE => {
                Self::Refused { code: error.code().to_string(), message: error.message().to_owned() }
            }
            other => Self::broken(&other),
        }
    }
}
