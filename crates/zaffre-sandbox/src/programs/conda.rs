//! conda-forge's builds.

use std::path::Path;
use std::process::Command;

use crate::{Error, Supervisor};

pub async fn install(micromamba: &Path, folder: &Path, packages: &[&str]) -> Result<(), Error> {
    let mut command = Command::new(micromamba);
    command.args(["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"]).arg(folder);
    command.args(packages);
    let supervisor = Supervisor::new()?;
    supervisor.spawn("micromamba", &mut command)?.succeeded().await
}
