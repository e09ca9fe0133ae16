//! `zaffre example`: prints the manifests of an example, for those who have no checkout.

use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use zaffre_command::terminal;

const USAGE: &str = "\
Examples:
  zaffre example private-dns | zaffre sandbox -f - --once
  zaffre example cluster > cluster.yaml";

macro_rules! examples {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../examples/", $name, ".yaml")))),*] };
}

/// The crate's `examples` is a link to the repository's, which `cargo package` follows.
const EXAMPLES: &[(&str, &str)] =
    &examples!["cluster", "machine-pool", "passwordless", "private-dns", "shared-zone", "two-clusters-one-zone"];

#[derive(clap::Args)]
#[command(after_help = USAGE)]
pub struct Args {
    /// The example to print; with none, they are listed
    #[arg(value_parser = PossibleValuesParser::new(EXAMPLES.iter().map(|(name, _)| name)))]
    name: Option<String>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let width = EXAMPLES.iter().map(|(name, _)| name.len()).max().unwrap_or_default();
    for (name, text) in EXAMPLES {
        let summary = text.lines().next().unwrap_or_default().trim_start_matches("# ");
        match &args.name {
            None => terminal::print(format!("{name:width$}  {summary}\n"))?,
            Some(asked) if asked == name => terminal::print(text)?,
            Some(_) => {}
        }
    }
    Ok(ExitCode::SUCCESS)
}
