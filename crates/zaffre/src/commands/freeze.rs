//! `zaffre freeze` and `zaffre thaw`: stop and resume writes to Azure.

use std::process::ExitCode;

use zaffre_command::{runtime, terminal};
use zaffre_operator::brake::{Installation, Lever, LeverError};
use zaffre_pass::settings::parse_namespace;

use crate::flags::Connection;

pub const EXAMPLES: &str = "\
Examples:
  zaffre freeze --reason 'incident 42'
  zaffre freeze -n shop
  zaffre thaw -n shop";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Why, to be shown on objects whose writes are held back
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

#[derive(clap::Args)]
pub struct Target {
    /// Act on the objects of one namespace [default: on everything]
    #[arg(short, long, value_parser = parse_namespace)]
    namespace: Option<String>,
    /// Act on the installation in this namespace [default: on every installation]
    #[arg(long, value_name = "NAMESPACE", value_parser = parse_namespace)]
    operator_namespace: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

pub fn freeze(args: Args) -> anyhow::Result<ExitCode> {
    runtime::block_on(async { report(args.target.lever().await?.freeze(args.reason.as_deref()).await?) })
}

pub fn thaw(target: Target) -> anyhow::Result<ExitCode> {
    runtime::block_on(async { report(target.lever().await?.thaw().await?) })
}

impl Target {
    async fn lever(self) -> anyhow::Result<Lever> {
        let client = self.connection.server().await?.client().clone();
        Ok(Lever { client, operator_namespace: self.operator_namespace, namespace: self.namespace })
    }
}

fn report(results: Vec<Result<Installation, LeverError>>) -> anyhow::Result<ExitCode> {
    let mut code = ExitCode::SUCCESS;
    for result in results {
        match result {
            Ok(installation) => show(&installation)?,
            Err(error) => {
                terminal::note(format_args!("error: {:#}", anyhow::Error::from(error)));
                code = ExitCode::FAILURE;
            }
        }
    }
    Ok(code)
}

fn show(Installation { namespace: operator, freezes }: &Installation) -> anyhow::Result<()> {
    let global = freezes.global.iter().map(|note| ("everything".to_owned(), note));
    let namespaces = freezes.namespaces.iter().map(|(name, note)| (format!("namespace {name}"), note));
    let mut lines: Vec<_> = global.chain(namespaces).map(|(what, note)| format!("{what} is frozen ({note})")).collect();
    if lines.is_empty() {
        lines.push("nothing is frozen".to_owned());
    }
    for line in lines {
        terminal::print(terminal::escape(&format!("zaffre in {operator}: {line}\n")))?;
    }
    Ok(())
}
