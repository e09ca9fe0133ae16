//! `zaffre emulator`: ARM and Entra on loopback.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use zaffre_command::{runtime, terminal};
use zaffre_emulator::{Emulator, Options, Settings};

#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1 [default: the one in the state file, or else a free one]
    #[arg(long)]
    port: Option<u16>,
    /// Keep the contents, the port and the certificates in this file across restarts
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Delay every answer of ARM
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 0)]
    latency_ms: u32,
    /// How long an operation runs
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 500)]
    operation_ms: u32,
    /// The Retry-After of a running operation
    #[arg(long, value_name = "SECONDS", default_value_t = 1)]
    retry_after: u32,
    /// Switch ARM's token buckets off
    #[arg(long)]
    no_throttle: bool,
    /// Serve types and api-versions that the catalog lacks, without checking their fields
    #[arg(long)]
    accept_unknown_types: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let settings = Settings {
        latency: Duration::from_millis(args.latency_ms.into()),
        operation_duration: Duration::from_millis(args.operation_ms.into()),
        retry_after: args.retry_after,
        throttle: !args.no_throttle,
        accept_unknown_types: args.accept_unknown_types,
        ..Settings::full_size()
    };
    runtime::block_on(async {
        let interrupted = runtime::interrupted()?;
        let options = Options { port: args.port.unwrap_or(0), settings, state: args.state.clone() };
        let emulator = Emulator::start(options).await?;
        let exports = emulator.environment().into_iter().map(|(name, value)| export(name, &value));
        terminal::print(exports.collect::<String>())?;
        terminal::note(format_args!("Serving ARM and Entra at {}. Press Ctrl-C to stop.", emulator.url()));
        interrupted.await;
        Ok(ExitCode::SUCCESS)
    })
}

fn export(name: &str, value: &str) -> String {
    format!("export {name}='{}'\n", value.replace('\'', r"'\''"))
}
