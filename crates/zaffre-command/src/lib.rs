//! What all commands share: the terminal, the runtime, and signing in to Azure as the user.
//!
//! This crate is a part of the `zaffre` binary and is not offered as a library.

pub mod runtime;
pub mod sign_in;
pub mod terminal;
