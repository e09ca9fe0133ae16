//! `zaffre manifests`: prints what the Helm chart installs.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;
use zaffre_command::terminal;
use zaffre_pass::settings::{DEFAULT_NAMESPACE, parse_namespace};

use crate::chart::{self, Values};

const EXAMPLES: &str = "\
Examples:
  zaffre manifests --values values.yaml | kubectl apply -f -
  zaffre manifests --set image.repositoryBase=$IMAGE --set 'crdPattern=resources.azure.com/*'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The operator's namespace, which is not printed and must exist
    #[arg(short, long, default_value = DEFAULT_NAMESPACE, value_parser = parse_namespace)]
    namespace: String,
    /// A YAML file of the chart's values. A later one wins
    #[arg(short = 'f', long = "values", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Values that win over the files, as in a.b=1,list={x,y}
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The same, with every value taken as text
    #[arg(long, value_name = "KEY=VALUE")]
    set_string: Vec<String>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let mut values = Values::default();
    args.files.iter().try_for_each(|file| values.read(file))?;
    args.set.iter().try_for_each(|text| values.set(text, false)).context("--set")?;
    args.set_string.iter().try_for_each(|text| values.set(text, true)).context("--set-string")?;
    for object in chart::render(&args.namespace, values)? {
        terminal::print(format_args!("---\n{}", serde_saphyr::to_string(&object)?))?;
    }
    Ok(ExitCode::SUCCESS)
}
