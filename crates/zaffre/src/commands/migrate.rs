//! `zaffre migrate`: take over what ASO or CAPZ has been running, or give it back.

use std::path::PathBuf;
use std::process::ExitCode;

use zaffre_command::runtime;

use crate::flags::Connection;

const EXAMPLES: &str = "\
Reads Azure and never writes to it. Exits with 0 if nothing blocks the step, and with 1 otherwise.

Examples:
  zaffre migrate
  zaffre migrate --yes --backup before-zaffre
  zaffre migrate --revert --yes --backup before-zaffre";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Make the changes [default: only report them]
    #[arg(short, long)]
    yes: bool,
    /// The folder for the old CRDs, webhooks and objects
    #[arg(long, value_name = "FOLDER", default_value = "zaffre-backup")]
    backup: PathBuf,
    /// Give the objects, as they are now, back to the operators whose CRDs are in the backup
    #[arg(long)]
    revert: bool,
    #[command(flatten)]
    connection: Connection,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let is_clear = runtime::block_on(async {
        let server = args.connection.server().await?;
        if args.revert {
            zaffre_migrate::give_back(server, &args.backup, args.yes).await
        } else {
            zaffre_migrate::take_over(server, &args.backup, args.yes).await
        }
    })?;
    Ok(if is_clear { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
