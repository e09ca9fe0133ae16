//! The Helm chart, `zaffre manifests` and the files of clusterctl.

mod clusterctl;
mod helm;
mod pod;
mod rendering;
mod rights;

use std::path::{Path, PathBuf};
use std::process::Command;

/// It is never pulled.
const IMAGE: &str = "registry.example/zaffre";

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Finds Helm for a command that has no environment of the developer's.
fn with_path(mut command: Command) -> Command {
    command.env("PATH", std::env::var_os("PATH").unwrap());
    command
}
