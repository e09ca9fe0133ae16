//! Database users and Entra objects, as [services](zaffre_arm::Service) that answer requests in the shape of ARM's.
//!
//! ```text
//! engine ─ GET, PUT, DELETE ─┬─> Directory ─> Microsoft Graph
//!                            └─> Users ─> Databases ─> Drivers ─> pool ─> MySQL, PostgreSQL, Azure SQL
//! ```
//!
//! A service lives for one pass over one object. It writes what differs between a PUT and the last read of that pass.
//!
//! This crate is a part of the `zaffre` binary and is not offered as a library.

mod directory;
mod drivers;
mod users;

pub use directory::Directory;
pub use drivers::{ADDRESSES, Drivers};
use serde_json::Value;
pub use users::{Databases, Held, Login, Mark, Server, User, Users};
use zaffre_arm::{ArmError, Request, Response};
use zaffre_model::AzureError;

fn answer(body: Value) -> Response {
    Response { status: 200, body, ..Response::default() }
}

fn not_found(code: &str, message: &str) -> ArmError {
    let (code, message) = (code.to_owned(), message.to_owned());
    ArmError::Azure(AzureError { status: Some(404), code, message, ..AzureError::default() })
}

/// A brake may be pulled between two parts of one write.
fn ensure_allowed(request: &Request) -> Result<(), ArmError> {
    if request.guard.as_ref().is_some_and(|guard| !guard()) { Err(ArmError::Withheld) } else { Ok(()) }
}
