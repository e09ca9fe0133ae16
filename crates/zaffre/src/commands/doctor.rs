//! `zaffre doctor`: whether zaffre can work here.

use std::io::{self, IsTerminal as _};
use std::process::ExitCode;

use clap::builder::styling::AnsiColor;
use serde_json::json;
use zaffre_command::runtime;
use zaffre_command::terminal::{self, Screen};

use crate::doctor::{self, Check, Status};
use crate::flags::{self, Files};

const EXAMPLES: &str = "\
Exits with 0 if no check has failed, and otherwise with 1.

Examples:
  zaffre doctor
  zaffre doctor -f infra/ --no-cluster
  zaffre doctor --context prod -o json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("paths", |arg| arg.required(false)))]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// The form of the output
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    output: Format,
    #[command(flatten)]
    cluster: doctor::ClusterOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let mut source = args.files.source();
    let azure = flags::sign_in_for(&mut source);
    let checks = runtime::block_on(doctor::examine(azure, &source, &args.cluster))?;
    let is_well = checks.iter().all(|check| check.status != Status::Failed);
    terminal::print(match args.output {
        Format::Text => checks.iter().map(line).collect(),
        Format::Json => terminal::json(&json!({ "ok": is_well, "checks": checks }))?,
    })?;
    Ok(if is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn line(Check { name, status, message, advice }: &Check) -> String {
    let (word, colour) = match status {
        Status::Ok => ("ok", AnsiColor::Green),
        Status::Warning => ("warning", AnsiColor::Yellow),
        Status::Failed => ("failed", AnsiColor::Red),
        Status::Skipped => ("skipped", AnsiColor::BrightBlack),
    };
    let words = match advice {
        Some(advice) => format!("{}. {advice}", message.trim_end_matches('.')),
        None => message.clone(),
    };
    // In a log each line stays whole, so that it can be found.
    let screen = if io::stdout().is_terminal() {
        Screen::of(&io::stdout())
    } else {
        Screen { width: usize::MAX, ..Screen::PLAIN }
    };
    let lead = format!("{word:8} {name:17} ");
    let text = screen.wrap(&lead, &" ".repeat(lead.len()), &words).join("\n");
    text.replacen(word, &screen.paint(colour.on_default(), word), 1) + "\n"
}
