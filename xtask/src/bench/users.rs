//! Many users on one real database server.

use std::fs;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use zaffre_sandbox::{DatabaseServer, Dialect};

use super::contender::Contender;
use super::report::{Phase, Report, Run};
use super::rig::Rig;
use super::targets::Target;
use super::trial::{Later, Trial};
use super::{Bench, unit};

const SERVER: &str = "ledger";
const ADMIN: &str = "boss";
const PASSWORD: &str = "correct-Horse-1";

#[derive(Args)]
pub struct Options {
    /// How many users each server gets.
    #[arg(long, default_value_t = 200)]
    users: u32,
}

pub async fn run(bench: &Bench, &Options { users }: &Options) -> Result<Report> {
    let mut report = Report::default();
    for dialect in [Dialect::Postgres, Dialect::MySql] {
        let (run, connections) = measure(bench, dialect, users).await?;
        let seconds = run.phases.iter().find(|it| it.phase == Phase::Create).map_or(f64::MAX, |it| it.seconds);
        report.targets.extend([
            Target::at_most(format!("Seconds until the server and its users are Ready on {dialect}"), 30.0, seconds),
            Target::at_most(format!("Connections to {dialect} at one time"), 4.0, connections),
        ]);
        report.runs.push(run);
    }
    Ok(report)
}

async fn measure(bench: &Bench, dialect: Dialect, users: u32) -> Result<(Run, u32)> {
    let title = format!("zaffre, {users} users on {dialect}");
    let server = DatabaseServer::start(dialect, SERVER, |line| eprintln!("{line}")).await?;
    server.add_admin(ADMIN, PASSWORD).await?;
    server.add_database("books").await?;
    let (relay, connections) = (TcpListener::bind("127.0.0.1:0").await?, Arc::new(Connections::default()));
    let route = format!("{}={}", server.certificate.host, relay.local_addr()?);
    let relay = tokio::spawn(pass_on(relay, server.address(), connections.clone()));

    let rig = Rig::start(bench, &title, false).await?;
    let authorities = fs::read_to_string(&rig.azure.environment["SSL_CERT_FILE"])? + &server.certificate.authority;
    let authorities = rig.cluster.supervisor().write("authorities.pem", authorities)?.display().to_string();
    let own = [("SSL_CERT_FILE".to_owned(), authorities), ("ZAFFRE_DATABASE_ADDRESSES".to_owned(), route)];
    let pattern = format!("--crd-pattern=resources.azure.com/*;{}/*", api_group(dialect));
    let zaffre = Contender::zaffre(&bench.zaffre, &[&pattern], &[&bench.env[..], &own].concat());
    let passwords = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "passwords"}, "stringData": {"all": PASSWORD}});
    rig.apply_all([&passwords]).await?;

    let mut manifests = vec![unit::group("data"), flexible_server(dialect)];
    manifests.extend((0..users).map(|number| user(dialect, number)));
    let mut trial = Trial::start(bench, rig, &zaffre, title, &manifests).await?;
    trial.create(&manifests, manifests.len()).await?;
    let run = trial.finish(&Later { then: vec![Phase::Restart], sync_period: 0 }, &[]).await?;
    relay.abort();
    Ok((run, connections.most.load(Ordering::SeqCst)))
}

#[derive(Default)]
struct Connections {
    open: AtomicU32,
    most: AtomicU32,
}

/// Counts every connection, where a look at the server from time to time would miss short ones.
async fn pass_on(relay: TcpListener, server: SocketAddr, connections: Arc<Connections>) {
    while let Ok((mut client, _)) = relay.accept().await {
        let connections = connections.clone();
        tokio::spawn(async move {
            connections.most.fetch_max(connections.open.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            let copied = async {
                let mut server = TcpStream::connect(server).await?;
                client.set_nodelay(true).and(server.set_nodelay(true))?;
                copy_bidirectional(&mut client, &mut server).await
            };
            // A connection that breaks is the operator's to report.
            drop(copied.await);
            connections.open.fetch_sub(1, Ordering::SeqCst);
        });
    }
}

fn api_group(dialect: Dialect) -> &'static str {
    if dialect == Dialect::Postgres { "dbforpostgresql.azure.com" } else { "dbformysql.azure.com" }
}

fn password() -> Value {
    json!({"name": "passwords", "key": "all"})
}

fn flexible_server(dialect: Dialect) -> Value {
    let version = if dialect == Dialect::Postgres { "v1api20240801" } else { "v1api20231230" };
    json!({
        "apiVersion": format!("{}/{version}", api_group(dialect)),
        "kind": "FlexibleServer",
        "metadata": {"name": SERVER},
        "spec": {
            "owner": {"name": "data"},
            "location": "westeurope",
            "sku": {"name": "Standard_D2ds_v4", "tier": "GeneralPurpose"},
            "administratorLogin": ADMIN,
            "administratorLoginPassword": password(),
        },
    })
}

fn user(dialect: Dialect, number: u32) -> Value {
    let right = if dialect == Dialect::Postgres { "CONNECT" } else { "SELECT" };
    json!({
        "apiVersion": format!("{}/v1", api_group(dialect)),
        "kind": "User",
        "metadata": {"name": format!("clerk{number}")},
        "spec": {
            "owner": {"name": SERVER},
            "databasePrivileges": {"books": [right]},
            "localUser": {"serverAdminUsername": ADMIN, "serverAdminPassword": password(), "password": password()},
        },
    })
}
