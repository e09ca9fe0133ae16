//! A stand-in for Azure SQL that knows users and roles, and no tables.

mod catalog;
mod login;
mod replies;
mod statements;
mod wire;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::net::TcpStream;

use self::catalog::{Catalog, Session};
use self::login::Login;
use self::replies::Reply;
use self::wire::Wire;
use crate::door::{Listening, listen};
use crate::{Door, malformed};

/// A row of a result, with none for null.
pub type Row = Vec<Option<String>>;

/// An error of SQL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// SQL Server's number for it.
    pub code: u32,
    /// What is wrong.
    pub message: String,
}

fn refuse<T>(code: u32, message: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal { code, message: message.into() })
}

/// One logical server. Whoever brings a good token is its Entra admin.
pub struct SqlServer {
    catalog: Arc<Mutex<Catalog>>,
    listening: Listening,
}

impl SqlServer {
    /// Starts a server that has only the database `master`, and no admin with a password.
    pub async fn start(mut door: Door) -> io::Result<Self> {
        // Clients do not agree on whether a ticket, which follows the handshake, comes in a packet of TDS.
        Arc::make_mut(&mut door.tls).send_tls13_tickets = 0;
        let catalog = Arc::<Mutex<Catalog>>::default();
        catalog.lock().add_database("master");
        let shared = catalog.clone();
        let listening = listen(door.port, move |stream| serve(stream, door.clone(), shared.clone())).await?;
        Ok(Self { catalog, listening })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.listening.address
    }

    /// Sets or replaces the admin who signs in with a password.
    pub fn set_admin(&self, name: &str, password: &str) {
        self.catalog.lock().admin = Some((name.to_owned(), password.to_owned()));
    }

    /// Adds a database with the fixed roles, unless it exists.
    pub fn add_database(&self, name: &str) {
        self.catalog.lock().add_database(name);
    }

    /// Removes a database with its users.
    pub fn remove_database(&self, name: &str) {
        self.catalog.lock().remove_database(name);
    }

    /// Runs a batch as the Entra admin, with no connection, and gives the rows of all its results.
    pub fn run(&self, database: &str, batch: &str) -> Result<Vec<Row>, Refusal> {
        Ok(self.catalog.lock().run(&mut Session::of_entra_admin(database), batch)?.concat())
    }

    /// How many statements it has been sent that are meant to change something, whether or not they have.
    pub fn writes(&self) -> u64 {
        self.catalog.lock().writes
    }
}

async fn serve(stream: TcpStream, door: Door, catalog: Arc<Mutex<Catalog>>) -> io::Result<()> {
    let mut wire = Wire::open(stream, door.tls).await?;
    let (wire::LOGIN, message) = wire.receive().await? else { return Err(malformed()) };
    let login = Login::read(&message).ok_or_else(malformed)?;
    let has_good_token = login.token.as_deref().is_some_and(&*door.is_good_token);
    let session = catalog.lock().sign_in(&login, has_good_token);
    let mut session = match session {
        Ok(session) => session,
        Err(refusal) => return wire.send(&Reply::refusal(&refusal)).await,
    };
    wire.send(&Reply::welcome(&session.database, login.token.is_some())).await?;
    loop {
        let reply = match wire.receive().await? {
            (wire::BATCH, message) => {
                // The text follows the headers, which begin with their own length.
                let text = login::number(&message, 0, 4).and_then(|length| message.get(length..));
                let results = catalog.lock().run(&mut session, &login::text(text.ok_or_else(malformed)?));
                results.map_or_else(|refusal| Reply::refusal(&refusal), |results| Reply::results(&results))
            }
            (wire::ATTENTION, _) => Reply::cancelled(),
            _ => Reply::refusal(&Refusal { code: 40_510, message: "The stand-in takes only batches of SQL".into() }),
        };
        wire.send(&reply).await?;
    }
}
