//! The pure decisions, on the real catalog.

#![allow(clippy::unwrap_used, clippy::panic, reason = "helpers of tests fail as tests do")]

mod carrying;
mod comparing;
mod composing;
mod exporting;
mod ignoring;
mod importing;
mod locating;
mod reading_back;
mod recipes;
mod remembering;
mod rendering;
mod settled;
mod world;
