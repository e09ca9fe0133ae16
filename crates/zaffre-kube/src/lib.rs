//! The one client of the Kubernetes API server, for the operator and for every command.
//!
//! This crate is a part of the `zaffre` binary and is not offered as a library.

mod api_server;
mod connection;
mod discovery;
mod multiplex;
mod nesting;

pub use api_server::{ApiServer, Detail, Patch, api_error};
pub use connection::{ConnectError, connect};
pub use discovery::{Served, is_of_cluster_api, list_each, served_kinds};
pub use multiplex::watch_clients;
pub use nesting::parse_cut;
