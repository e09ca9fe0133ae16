//! zaffre's own drivers, and FreeTDS, against the stand-ins for Azure's database servers.

#![expect(clippy::unwrap_used, reason = "a helper of a test fails as the test would")]

mod fronts;
mod rig;
mod sql_server;
