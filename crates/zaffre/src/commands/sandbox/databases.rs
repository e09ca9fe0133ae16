//! A database server behind each emulated one that has a `User` in the files.
//!
//! PostgreSQL and MySQL are real, behind a front that adds Entra. Azure SQL is a stand-in.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;

use anyhow::Context;
use serde_json::Value;
use zaffre_command::terminal::tell;
use zaffre_sandbox::{Certificate, DatabaseServer, Dialect};
use zaffre_stand_ins::{Behind, Door, Front, SqlServer};

use super::azure::{Azure, exact_value};
use super::files::{Files, Key};

const SQL_GROUP: &str = "sql.azure.com";
/// Every Entra admin acts in the real server as this one.
const ENTRA_ADMIN: &str = "azure_entra_admin";

/// They end when this is dropped.
pub struct Databases(Vec<Server>);

struct Server {
    certificate: Certificate,
    program: Program,
    /// How the emulator's ids of its children go on after the resource group, in lower case.
    path: String,
    databases: BTreeSet<String>,
}

enum Program {
    Real(Box<DatabaseServer>, Front),
    StandIn(SqlServer),
}

impl Databases {
    /// Starts the servers, and adds to Azure's environment what leads a client to them.
    pub async fn start(files: &Files, azure: &mut Azure) -> anyhow::Result<Self> {
        let mut servers = Vec::<Server>::new();
        for (key, object) in with_users(files) {
            let started = Server::start(files, (&key, object), azure).await;
            servers.push(started.with_context(|| format!("cannot start a database server for {key}"))?);
        }
        for server in &servers {
            azure.route(&server.certificate, server.address())?;
        }
        Ok(Self(servers))
    }

    /// Adds the databases and Entra admins that the emulator has got meanwhile. Fails if a server has ended.
    pub async fn follow(&mut self, azure: &Azure) -> anyhow::Result<()> {
        for server in &mut self.0 {
            if let Program::Real(real, _) = &server.program {
                real.process().check()?;
            }
            let ids = azure.emulator.cloud().ids();
            for id in ids {
                let child = id.rsplit_once('/').and_then(|(list, name)| Some((list.rsplit_once('/')?, name)));
                let Some(((parent, sort), name)) = child else { continue };
                if !parent.to_lowercase().ends_with(&server.path) {
                    continue;
                }
                if sort.eq_ignore_ascii_case("databases") {
                    server.add_database(name).await;
                } else if sort.eq_ignore_ascii_case("administrators") {
                    server.add_entra_admin(&azure.emulator.cloud().get(&id).unwrap_or_default()["properties"]);
                }
            }
        }
        Ok(())
    }
}

impl Server {
    async fn start(files: &Files, (key, object): (&Key, &Value), azure: &Azure) -> anyhow::Result<Self> {
        let (name, spec) = (azure_name(object).to_lowercase(), &object["spec"]);
        let given = |field: &str| spec["administratorLoginPassword"][field].as_str();
        let password =
            given("name").and_then(|name| exact_value(files.get(&key.sibling("", "Secret", name))?, given("key")?));
        let admin = spec["administratorLogin"].as_str().zip(password.as_deref());
        let door = |certificate: &Certificate, service: &'static str| {
            let emulator = azure.emulator.clone();
            Door::new(&certificate.pem, &certificate.key, move |token| emulator.cloud().is_token_for(service, token))
        };
        let (certificate, program, arm_type) = if let Some(dialect) = dialect_of(&key.group) {
            tell(format_args!("Starting {dialect} for {key}"));
            let real = DatabaseServer::start(dialect, &name, |line| tell(line)).await?;
            let (certificate, secret) = (real.certificate.clone(), real.superuser().1);
            for (name, password) in admin.into_iter().chain([(ENTRA_ADMIN, secret)]) {
                real.add_admin(name, password).await?;
            }
            let Certificate { host, authority, .. } = certificate.clone();
            let behind = Behind { address: real.address(), name: host, authority, secret: secret.to_owned() };
            let door = door(&certificate, "ossrdbms")?;
            let (front, arm_type) = match dialect {
                Dialect::Postgres => (Front::postgres(door, behind).await?, "dbforpostgresql/flexibleservers"),
                Dialect::MySql => (Front::mysql(door, behind).await?, "dbformysql/flexibleservers"),
            };
            (certificate, Program::Real(real.into(), front), arm_type)
        } else {
            tell(format_args!("Starting a stand-in for Azure SQL for {key}, which knows only users and roles"));
            let certificate = Certificate::new(&format!("{name}.database.windows.net"))?;
            let stand_in = SqlServer::start(door(&certificate, "database")?).await?;
            if let Some((name, password)) = admin {
                stand_in.set_admin(name, password);
            }
            (certificate, Program::StandIn(stand_in), "sql/servers")
        };
        let path = format!("/providers/microsoft.{arm_type}/{name}");
        let mut server = Self { certificate, program, path, databases: BTreeSet::new() };
        // These do not wait for the emulator, so that no user is refused for coming early.
        for (child, object) in
            files.iter().filter(|(child, object)| owner(child, object, &key.kind).as_ref() == Some(key))
        {
            match child.kind.as_str() {
                "FlexibleServersDatabase" | "ServersDatabase" => server.add_database(azure_name(object)).await,
                "FlexibleServersAdministrator" => server.add_entra_admin(&object["spec"]),
                _ => {}
            }
        }
        Ok(server)
    }

    fn address(&self) -> SocketAddr {
        match &self.program {
            Program::Real(_, front) => front.address(),
            Program::StandIn(stand_in) => stand_in.address(),
        }
    }

    async fn add_database(&mut self, name: &str) {
        if !self.databases.insert(name.to_owned()) {
            return;
        }
        match &self.program {
            Program::StandIn(stand_in) => stand_in.add_database(name),
            Program::Real(real, _) => {
                if let Err(error) = real.add_database(name).await {
                    tell(format_args!("warning: cannot add the database {name:?}: {:#}", anyhow::Error::new(error)));
                }
            }
        }
    }

    /// Takes a spec or a resource's properties. The stand-in takes any good token for its Entra admin's.
    fn add_entra_admin(&self, fields: &Value) {
        let name = fields["principalName"].as_str().or(fields["login"].as_str());
        if let (Program::Real(real, front), Some(name)) = (&self.program, name) {
            front.set_entra_admin(name, ENTRA_ADMIN, real.superuser().1);
        }
    }
}

fn dialect_of(group: &str) -> Option<Dialect> {
    match group {
        "dbforpostgresql.azure.com" => Some(Dialect::Postgres),
        "dbformysql.azure.com" => Some(Dialect::MySql),
        _ => None,
    }
}

fn azure_name(object: &Value) -> &str {
    let given = object["spec"]["azureName"].as_str().filter(|name| !name.is_empty());
    given.or(object["metadata"]["name"].as_str()).unwrap_or_default()
}

fn owner(key: &Key, object: &Value, kind: &str) -> Option<Key> {
    Some(key.sibling(&key.group, kind, object["spec"]["owner"]["name"].as_str()?))
}

/// The objects of the servers that have a user. Of several for one server, one that names the admin counts.
fn with_users(files: &Files) -> impl Iterator<Item = (Key, &Value)> {
    let server_of = |(key, user): (&Key, &Value)| {
        let key = if key.group == SQL_GROUP {
            let database = owner(key, user, "ServersDatabase")?;
            owner(&database, files.get(&database)?, "Server")?
        } else {
            dialect_of(&key.group).and(owner(key, user, "FlexibleServer"))?
        };
        files.get(&key).map(|server| (key, server))
    };
    let mut servers: Vec<_> = files.iter().filter(|(key, _)| key.kind == "User").filter_map(server_of).collect();
    servers.sort_by_key(|(_, server)| server["spec"]["administratorLoginPassword"].is_object());
    let by_name = servers
        .into_iter()
        .map(|(key, server)| ((key.group.clone(), azure_name(server).to_lowercase()), (key, server)));
    by_name.collect::<BTreeMap<_, _>>().into_values()
}
