//! Starting MySQL, and talking to it.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, OptsBuilder, Row, Value};

use super::{Certificate, SUPERUSER};
use crate::{Error, Process, Supervisor};

/// The names of databases have no case, as on Azure. The rest makes the server small and quick to start.
const OPTIONS: [&str; 15] = [
    "--lower-case-table-names=1",
    "--character-set-server=utf8mb4",
    "--collation-server=utf8mb4_0900_ai_ci",
    "--skip-name-resolve",
    "--skip-log-bin",
    "--socket=mysql.sock",
    "--loose-mysqlx=OFF",
    "--performance-schema=OFF",
    "--auto-generate-certs=OFF",
    "--loose-sha256-password-auto-generate-rsa-keys=OFF",
    "--loose-innodb-redo-log-capacity=8M",
    "--innodb-buffer-pool-size=32M",
    "--innodb-doublewrite=OFF",
    "--innodb-flush-method=nosync",
    "--innodb-flush-log-at-trx-commit=0",
];
const ADMINS_PRIVILEGES: &str = "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, RELOAD, PROCESS, REFERENCES, INDEX, \
    ALTER, SHOW DATABASES, CREATE TEMPORARY TABLES, LOCK TABLES, EXECUTE, REPLICATION SLAVE, REPLICATION CLIENT, \
    CREATE VIEW, SHOW VIEW, CREATE ROUTINE, ALTER ROUTINE, CREATE USER, EVENT, TRIGGER, CREATE ROLE, DROP ROLE";

pub fn new_admin(name: &str, password: &str) -> String {
    format!("CREATE USER {name} IDENTIFIED BY {password}; GRANT {ADMINS_PRIVILEGES} ON *.* TO {name} WITH GRANT OPTION")
}

pub async fn start(
    programs: &Path,
    address: SocketAddr,
    certificate: &Certificate,
    password: &str,
) -> Result<(Supervisor, Process), Error> {
    let supervisor = Supervisor::new()?;
    let command = || {
        let mut command = Command::new(programs.join("mysqld"));
        command.env_clear().arg("--no-defaults").args(OPTIONS).arg("--tmpdir").arg(supervisor.folder());
        command.arg("--datadir").arg(supervisor.folder().join("data"));
        command.args(rustix::process::geteuid().is_root().then_some("--user=root"));
        command
    };
    supervisor.spawn("mysqld", command().arg("--initialize-insecure"))?.succeeded().await?;
    // The server runs this before it takes a connection, so no account is ever open without a password.
    let first_statements = format!(
        "CREATE USER {SUPERUSER} IDENTIFIED BY '{password}';\n\
         GRANT ALL ON *.* TO {SUPERUSER} WITH GRANT OPTION;\nDROP USER root@localhost;\n"
    );
    let mut server = command();
    server.args([format!("--bind-address={}", address.ip()), format!("--port={}", address.port())]);
    for (option, text) in
        [("init-file", &first_statements), ("ssl-cert", &certificate.pem), ("ssl-key", &certificate.key)]
    {
        server.arg(format!("--{option}")).arg(supervisor.write(option, text)?);
    }
    let process = supervisor.spawn("mysqld", &mut server)?;
    Ok((supervisor, process))
}

pub async fn run(
    address: SocketAddr,
    (name, password): (&str, &str),
    database: Option<&str>,
    sql: &str,
) -> mysql_async::Result<Vec<String>> {
    let options = OptsBuilder::default().ip_or_hostname(address.ip().to_string()).tcp_port(address.port());
    let options = options.prefer_socket(false).user(Some(name)).pass(Some(password)).db_name(database);
    let mut connection = Conn::new(options).await?;
    let mut results = connection.query_iter(sql).await?;
    let mut rows = Vec::new();
    while !results.is_empty() {
        rows.extend(results.collect::<Row>().await?);
    }
    connection.disconnect().await?;
    let first = |row: &Row| match row.as_ref(0) {
        Some(Value::Bytes(bytes)) => String::from_utf8_lossy(bytes).into_owned(),
        _ => String::new(),
    };
    Ok(rows.iter().map(first).collect())
}
