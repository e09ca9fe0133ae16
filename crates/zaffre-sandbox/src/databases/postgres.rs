//! Starting PostgreSQL, and talking to it.

use std::fs::{self, Permissions};
use std::net::SocketAddr;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{env, io};

use tokio::net::TcpStream;
use tokio_postgres::{Config, NoTls, SimpleQueryMessage};

use super::{Certificate, Dialect, SUPERUSER};
use crate::programs::servers::is_open_to_all;
use crate::{Error, Process, Supervisor};

const NOBODY: u32 = 65_534;
/// Nothing here has to outlast a crash, and nothing may lie outside the folder.
const SETTINGS: [&str; 9] = [
    "ssl=on",
    "ssl_cert_file=../server.crt",
    "ssl_key_file=../server.key",
    "unix_socket_directories=",
    "dynamic_shared_memory_type=mmap",
    "shared_buffers=16MB",
    "fsync=off",
    "password_encryption=scram-sha-256",
    "log_line_prefix=%m %u: ",
];

/// The role that all admins share, and that owns the databases.
pub const ADMINS_ROLE: &str = "CREATE ROLE azure_pg_admin; ALTER DATABASE postgres OWNER TO azure_pg_admin; \
    GRANT pg_monitor, pg_signal_backend, pg_read_all_data, pg_write_all_data TO azure_pg_admin WITH ADMIN OPTION";

pub fn new_admin(name: &str, password: &str) -> String {
    format!(
        "CREATE ROLE {name} LOGIN CREATEROLE CREATEDB PASSWORD {password}; GRANT azure_pg_admin TO {name} WITH ADMIN OPTION"
    )
}

pub async fn start(
    programs: &Path,
    address: SocketAddr,
    certificate: &Certificate,
    password: &str,
) -> Result<(Supervisor, Process), Error> {
    let user = Dialect::Postgres.leaves_root().then_some(NOBODY);
    let is_closed = user.is_some() && !is_open_to_all(&env::temp_dir());
    let supervisor = if is_closed { Supervisor::under(Path::new("/tmp")) } else { Supervisor::new() }?;
    let (folder, data) = (supervisor.folder(), supervisor.folder().join("data"));
    let prepare = || -> io::Result<()> {
        let files = [("server.crt", &*certificate.pem), ("server.key", &certificate.key), ("password", password)];
        for (name, text) in files {
            fs::write(folder.join(name), text)?;
            fs::set_permissions(folder.join(name), Permissions::from_mode(0o600))?;
            chown(folder.join(name), user, user)?;
        }
        fs::create_dir(&data)?;
        chown(&data, user, user)?;
        // The server's group may pass through the folder, and may put nothing there that we would write to.
        chown(folder, None, user)?;
        fs::set_permissions(folder, Permissions::from_mode(if user.is_some() { 0o710 } else { 0o700 }))
    };
    prepare().map_err(Error::io(format!("prepare {}", folder.display())))?;
    let command = |program: &str| {
        let mut command = Command::new(programs.join(program));
        command.env_clear().env("LC_ALL", "C").current_dir(folder).arg("-D").arg(&data);
        if let Some(user) = user {
            command.uid(user).gid(user);
        }
        command
    };
    // Only the superuser, whose password is random, gets the quick MD5. All later passwords are checked by SCRAM.
    let mut initdb = command("initdb");
    initdb.args(["--username", SUPERUSER, "--pwfile=password", "--auth=md5", "--encoding=UTF8", "--no-sync"]);
    supervisor.spawn("initdb", &mut initdb)?.succeeded().await?;
    let mut server = command("postgres");
    server.args(["-h", &address.ip().to_string(), "-p", &address.port().to_string()]);
    let process = supervisor.spawn("postgres", server.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])))?;
    Ok((supervisor, process))
}

pub async fn run(
    address: SocketAddr,
    (name, password): (&str, &str),
    database: Option<&str>,
    sql: &str,
) -> io::Result<Vec<String>> {
    let mut config = Config::new();
    config.user(name).password(password).dbname(database.unwrap_or("postgres"));
    let opened = config.connect_raw(TcpStream::connect(address).await?, NoTls).await;
    let (client, driver) = opened.map_err(io::Error::other)?;
    let (messages, _) = tokio::join!(async move { client.simple_query(sql).await }, driver);
    let first = |message| match message {
        SimpleQueryMessage::Row(row) => Some(row.try_get(0).ok().flatten().unwrap_or_default().to_owned()),
        _ => None,
    };
    Ok(messages.map_err(io::Error::other)?.into_iter().filter_map(first).collect())
}
