//! `zaffre validate`: every mistake in some manifests, with no cluster and no Azure.

mod report;

use std::io::{self, Write};
use std::process::ExitCode;

use zaffre_command::terminal::{self, count};
use zaffre_files::{Level, Validation};

use crate::flags::Files;

const EXAMPLES: &str = "\
Examples:
  zaffre validate -f manifests/
  kustomize build . | zaffre validate --strict -f -
  zaffre validate -f cluster-template.yaml --var CLUSTER_NAME=oak";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Count a reference to something outside the files as an error
    #[arg(long)]
    strict: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let Validation { findings, excerpts, checked, passed_over } = args.files.source().validate();
    let is_error = |level| level == Level::Mistake || (level == Level::Outside && args.strict);
    let has_colour = terminal::Screen::of(&io::stderr()).has_colour;
    let text: String = (findings.iter())
        .map(|finding| report::entry(finding, excerpts.of(finding).as_deref(), is_error(finding.level), has_colour))
        .collect();
    // With standard error gone, the exit code still tells.
    let _ = io::stderr().write_all(text.as_bytes());

    let errors = findings.iter().filter(|finding| is_error(finding.level)).count();
    let others = if passed_over == 0 { String::new() } else { format!(", {passed_over} of other APIs passed over") };
    let (objects, warnings) = (count(checked, "Azure object"), count(findings.len() - errors, "warning"));
    terminal::print(format_args!("{objects} checked{others}: {}, {warnings}\n", count(errors, "error")))?;
    Ok(if errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
