//! The engine against the emulator, in one process and on a paused clock.

#![cfg(test)]

mod clusters;
mod edits;
mod endless_operations;
mod fleets;
mod fresh_deletions;
mod machines;
mod many_resources;
mod missing_parents;
mod one_write;
mod pools;
mod real_azure;
mod recorded;
mod rig;
mod shared_zone;
