//! `zaffre apply` and `zaffre delete`: the operator's work, once, with no cluster.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, ensure};
use zaffre_command::{runtime, terminal};
use zaffre_files::{Execution, Findings, Plan, Work};
use zaffre_object::Consent;

use crate::flags::{self, Files};
use crate::show::{self, Format};

pub const APPLY_EXAMPLES: &str = "\
Examples:
  zaffre apply -f bootstrap/
  sops decrypt database.yaml | zaffre apply -f - --resend-secrets --yes";
pub const DELETE_EXAMPLES: &str = "\
Examples:
  zaffre delete -f preview/
  zaffre delete -f preview/ --yes";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    common: Common,
    /// Write every resource that has secret inputs, since no read shows whether they changed
    #[arg(long)]
    resend_secrets: bool,
}

#[derive(clap::Args)]
pub struct DeleteArgs {
    #[command(flatten)]
    common: Common,
    /// Also delete what a resource group holds beside the resources of the files
    #[arg(long)]
    delete_foreign: bool,
}

#[derive(clap::Args)]
struct Common {
    #[command(flatten)]
    files: Files,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// How long to wait for one object
    #[arg(long, value_name = "MINUTES", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

#[derive(Clone, Copy)]
enum Goal {
    Present { resends_secrets: bool },
    Absent { has_consent: bool },
}

pub fn apply(args: &Args) -> anyhow::Result<ExitCode> {
    run(&args.common, Goal::Present { resends_secrets: args.resend_secrets })
}

pub fn delete(args: &DeleteArgs) -> anyhow::Result<ExitCode> {
    run(&args.common, Goal::Absent { has_consent: args.delete_foreign })
}

fn run(args: &Common, goal: Goal) -> anyhow::Result<ExitCode> {
    let mut source = args.files.source();
    let azure = &flags::sign_in_for(&mut source)?;
    let (mut defaults, mut findings) = (flags::defaults()?, Findings::default());
    if matches!(goal, Goal::Absent { has_consent: true }) {
        defaults.consent = Consent::Given;
    }
    let is_done = runtime::block_on(async {
        let Some(work) = &Work::load(azure, &source, &defaults, &mut findings).await else {
            return show::print(&Plan::default().after(findings), Format::Text).map(|()| false);
        };
        let mut plan = match goal {
            Goal::Present { resends_secrets } => Plan::of(azure, work, resends_secrets).await,
            Goal::Absent { .. } => Plan::of_deleting(azure, work).await,
        };
        plan.findings.errors.append(&mut plan.obstacles);
        let plan = &plan.after(findings);
        show::print(plan, Format::Text)?;
        if !plan.findings.errors.is_empty() || !plan.has_work() {
            return Ok(plan.findings.errors.is_empty());
        }
        if !args.yes {
            confirm()?;
        }
        let timeout = Duration::from_mins(args.timeout.into());
        let execution = Execution { azure, work, plan, timeout, tell: |line| terminal::tell(line) };
        Ok(match goal {
            Goal::Present { resends_secrets } => execution.apply(resends_secrets).await,
            Goal::Absent { .. } => execution.delete().await,
        })
    })?;
    Ok(if is_done { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn confirm() -> anyhow::Result<()> {
    ensure!(io::stdin().is_terminal(), "nothing was written: there is no terminal to ask on, so pass --yes");
    terminal::note("Type yes to go ahead:");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).context("cannot read the answer")?;
    ensure!(answer.trim().eq_ignore_ascii_case("yes"), "nothing was written");
    Ok(())
}
