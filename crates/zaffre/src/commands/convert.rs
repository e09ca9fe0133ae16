//! `zaffre convert`: the successors of CAPZ's deprecated AKS kinds.

use std::process::ExitCode;

use zaffre_command::terminal;
use zaffre_files::Findings;

use crate::flags::Files;
use crate::show;

const EXAMPLES: &str = "\
Examples:
  zaffre convert -f old-cluster.yaml > cluster.yaml
  zaffre convert -f clusters/ | zaffre plan -f -";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    files: Files,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let mut findings = Findings::default();
    let objects = args.files.source().convert(&mut findings);
    show::note_findings(&findings);
    let Some(objects) = objects else { return Ok(ExitCode::FAILURE) };
    terminal::print(show::manifests::yaml(&objects)?)?;
    Ok(ExitCode::SUCCESS)
}
