//! Maintenance tasks for the zaffre repository.

mod bench;
mod catalog;
mod live;
mod release;

use std::path::{Path, PathBuf};

use clap::Parser;

/// Maintenance tasks for the zaffre repository.
#[derive(Parser)]
enum Task {
    /// Measure zaffre, and a peer beside it, through a real API server and the emulator. Linux only.
    Bench(bench::Options),
    /// Regenerate the catalog and docs/kinds.md from ARM type files, CAPZ's CRDs and the overlays.
    Catalog {
        /// A folder with `types.json` or `types.json.gz` files, such as a checkout of Azure/bicep-types-az.
        type_files: PathBuf,
        /// The folder of CAPZ's CRD files, which is `config/crd/bases` in its repository.
        crd_files: PathBuf,
    },
    /// Test what zaffre assumes of Azure, in a resource group that is created and deleted for the purpose.
    Live(live::Options),
    /// Write the files that clusterctl takes from a release, and checksums.
    Release(release::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(options) => bench::run(options),
        Task::Catalog { type_files, crd_files } => catalog::regenerate(repository(), &type_files, &crd_files),
        Task::Live(options) => live::run(&options),
        Task::Release(args) => release::write(repository(), &args),
    }
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the repository")
}
