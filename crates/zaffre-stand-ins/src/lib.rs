//! What Azure's database servers do and no stock server does, for the sandbox and the tests.
//!
//! ```text
//! client ─ TDS ─> SqlServer, which keeps users and roles in memory
//! client ─ TLS ─> Front ─ TLS ─> a real PostgreSQL or MySQL, to which it adds Entra
//! ```
//!
//! Each listens on loopback until it is dropped. A token is either good or not: none of them asks whose it is.
//!
//! This crate is a part of the `zaffre` binary and is not offered as a library.

mod door;
mod front;
mod sql_server;

pub use door::Door;
pub use front::{Behind, Front};
pub use sql_server::{Refusal, Row, SqlServer};

fn malformed() -> std::io::Error {
    std::io::Error::new(std::io::ErrorKind::InvalidData, "the peer does not keep to the protocol")
}
