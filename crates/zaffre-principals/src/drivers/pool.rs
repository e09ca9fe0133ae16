//! A few connections to each server, which are closed when idle.
//!
//! No pass waits long for a server. A connection that is slow to open goes on opening without its caller, and what comes
//! of it is there for the next one.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use secrecy::ExposeSecret as _;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep, timeout};
use zaffre_model::{Pace, Problem, Reason, Secrets};

use super::connection::{Connection, Fault, Row};
use crate::Login;

/// The smallest servers of Azure take about 35 connections in all.
const MOST_CONNECTIONS: usize = 3;
const IDLE_FOR: Duration = Duration::from_secs(10);
/// How long a caller waits for its turn, and then for a connection to open.
const PATIENCE: Duration = Duration::from_secs(2);
const TO_OPEN: Duration = Duration::from_secs(30);
const TO_ANSWER: Duration = Duration::from_secs(15);
/// For so long a failure to connect answers for all who sign in alike, so that many users cause few failed logins.
const FAILURE_STANDS_FOR: Duration = Duration::from_secs(2);
/// For so long it is told in place of a wait, so that a server which never answers shows one reason.
const FAILURE_KEPT_FOR: Duration = Duration::from_mins(15);

#[derive(Default)]
pub(super) struct Pool(Mutex<HashMap<String, Arc<Server>>>);

struct Server {
    turns: Arc<Semaphore>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The oldest comes first.
    idle: Vec<(Login, Connection, Instant)>,
    failures: Vec<(Login, Problem, Instant)>,
    /// When each connection that is still opening was begun.
    opening: Vec<Instant>,
}

/// A connection is used again only by who could have opened it.
fn is_same(one: &Login, other: &Login) -> bool {
    (&one.admin, &one.database, one.proof.expose_secret())
        == (&other.admin, &other.database, other.proof.expose_secret())
}

/// One connection, until this is dropped.
pub(super) struct Lease {
    server: Arc<Server>,
    login: Login,
    /// None while a statement runs and after a failure, so that only a sound connection goes back.
    connection: Option<Connection>,
    /// It has been idle, and so may have been cut without a word.
    is_unproven: bool,
    _turn: OwnedSemaphorePermit,
}

impl Pool {
    fn server(&self, host: &str) -> Arc<Server> {
        let mut servers = self.0.lock();
        if !servers.contains_key(host) {
            servers.retain(|_, server| Arc::strong_count(server) > 1 || !server.state.lock().tidy());
        }
        let new = || Arc::new(Server { turns: Semaphore::new(MOST_CONNECTIONS).into(), state: Mutex::default() });
        servers.entry(host.to_owned()).or_insert_with(new).clone()
    }

    /// A caller must drop one lease before it asks for the next.
    pub async fn lease(&self, login: &Login) -> Result<Lease, Problem> {
        let server = self.server(&login.host);
        let waiting = || {
            let usual = || Problem::info(Reason::Reconciling, format!("Waiting for {} to answer", login.host));
            server.failure_within(FAILURE_KEPT_FOR, login).unwrap_or_else(usual)
        };
        let is_stalled = server.state.lock().opening.iter().any(|begun| begun.elapsed() >= PATIENCE);
        let turn =
            timeout(if is_stalled { Duration::ZERO } else { PATIENCE }, server.turns.clone().acquire_owned()).await;
        let turn = turn.ok().and_then(Result::ok).ok_or_else(waiting)?;
        let connection = {
            let idle = &mut server.state.lock().idle;
            let found = idle.iter().rposition(|(other, ..)| is_same(login, other)).map(|at| idle.remove(at).1);
            // Only a new connection needs room. Others whose turn has come may be about to take the idle ones.
            if found.is_none() {
                idle.drain(..idle.len().saturating_sub(server.turns.available_permits()));
            }
            found
        };
        let mut lease = Lease {
            server: server.clone(),
            login: login.clone(),
            is_unproven: connection.is_some(),
            connection,
            _turn: turn,
        };
        if lease.connection.is_some() {
            return Ok(lease);
        }
        server.failure_within(FAILURE_STANDS_FOR, login).map_or(Ok(()), Err)?;
        let opening = tokio::spawn(async move { lease.open().await.map(|()| lease) });
        timeout(PATIENCE, opening).await.ok().and_then(Result::ok).unwrap_or_else(|| Err(waiting()))
    }
}

impl Server {
    fn failure_within(&self, age: Duration, login: &Login) -> Option<Problem> {
        let state = self.state.lock();
        let found = state.failures.iter().find(|(other, _, when)| is_same(login, other) && when.elapsed() < age);
        found.map(|(_, problem, _)| problem.clone())
    }
}

impl State {
    /// Closes and forgets what is old, and returns whether nothing is left.
    fn tidy(&mut self) -> bool {
        self.idle.retain(|(.., since)| since.elapsed() < IDLE_FOR);
        self.failures.retain(|(.., when)| when.elapsed() < FAILURE_KEPT_FOR);
        self.idle.is_empty() && self.failures.is_empty()
    }
}

impl Lease {
    async fn open(&mut self) -> Result<(), Problem> {
        let begun = Instant::now();
        self.server.state.lock().opening.push(begun);
        let opened = timeout(TO_OPEN, Box::pin(Connection::open(&self.login))).await;
        let opened = opened.unwrap_or_else(|_| Err(silence(TO_OPEN))).map_err(|fault| self.failure_to_open(fault));
        let mut state = self.server.state.lock();
        state.opening.retain(|other| *other != begun);
        state.tidy();
        state.failures.retain(|(other, ..)| !is_same(&self.login, other));
        state
            .failures
            .extend(opened.as_ref().err().map(|problem| (self.login.clone(), problem.clone(), Instant::now())));
        drop(state);
        self.connection = Some(opened?);
        Ok(())
    }

    fn failure_to_open(&self, fault: Fault) -> Problem {
        let Login { host, admin, database, proof, .. } = &self.login;
        let (reason, message) = match fault {
            Fault::Refused { code, message } if ["3D000", "4060"].contains(&&*code) => {
                (Reason::StatementRefused, format!("{host} cannot open the database {database:?}: {message} ({code})"))
            }
            Fault::Refused { code, message } => {
                (Reason::AdminRefused, format!("{host} does not let {admin:?} in: {message} ({code})"))
            }
            Fault::Broken(why) if ["certificate", "not support TLS", "SSL"].iter().any(|word| why.contains(word)) => {
                (Reason::ServerNotTrusted, format!("Nothing is sent to {host}, since it cannot prove its name: {why}"))
            }
            Fault::Broken(why) => return unreachable(host, &why),
        };
        let proof = Secrets { values: vec![proof.expose_secret().to_owned()], ..Secrets::default() };
        Problem::warning(reason, proof.strike_words_from(&message), Pace::Normal)
    }

    /// One of the server's variables, as it was when the connection was opened.
    pub fn variable(&self, name: &str) -> &str {
        self.connection.as_ref().and_then(|connection| connection.variables.get(name)).map_or("", String::as_str)
    }

    /// Runs a statement that changes nothing. A connection that was cut while it was idle says nothing against the server.
    pub async fn read(&mut self, sql: &str) -> Result<Vec<Row>, Problem> {
        let was_unproven = self.is_unproven;
        match self.run("read the user", sql).await {
            Err(_) if was_unproven && self.connection.is_none() => {
                self.server.state.lock().idle.clear();
                Err(Problem::info(Reason::Reconciling, format!("Connecting to {} again", self.login.host)))
            }
            result => result,
        }
    }

    /// `purpose` completes "The server refuses to".
    pub async fn run(&mut self, purpose: &str, sql: &str) -> Result<Vec<Row>, Problem> {
        /// An error of syntax quotes a part of the statement, which may be a part of a password.
        const QUOTING: [&str; 5] = ["1064", "42601", "102", "105", "1300"];
        let host = &self.login.host;
        let mut connection = self.connection.take().ok_or_else(|| unreachable(host, "the connection was lost"))?;
        self.is_unproven = false;
        let result = match timeout(TO_ANSWER, connection.run(sql)).await.unwrap_or_else(|_| Err(silence(TO_ANSWER))) {
            Err(Fault::Broken(why)) => return Err(unreachable(host, &why)),
            Err(Fault::Refused { code, message }) => {
                let message = if QUOTING.contains(&&*code) { "it does not understand the statement" } else { &message };
                Err(Problem::warning(
                    Reason::StatementRefused,
                    format!("The server refuses to {purpose}: {message} ({code})"),
                    Pace::Normal,
                ))
            }
            Ok(rows) => Ok(rows),
        };
        self.connection = Some(connection);
        result
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let (Some(connection), Ok(runtime)) = (self.connection.take(), tokio::runtime::Handle::try_current()) else {
            return;
        };
        self.server.state.lock().idle.push((self.login.clone(), connection, Instant::now()));
        let server: Weak<Server> = Arc::downgrade(&self.server);
        runtime.spawn(async move {
            sleep(IDLE_FOR).await;
            server.upgrade().map(|server| server.state.lock().tidy())
        });
    }
}

fn silence(time: Duration) -> Fault {
    Fault::Broken(format!("it has not answered in {} s", time.as_secs()))
}

fn unreachable(host: &str, why: &str) -> Problem {
    let message = format!("Cannot reach {host}: {why}. Check its firewall rules, and the way from here to its network");
    Problem::warning(Reason::ServerUnreachable, message, Pace::Normal)
}
