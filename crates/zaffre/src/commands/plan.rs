//! `zaffre plan`: what the manifests would do to Azure.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::direct::live;
use crate::direct::show::{self, Format};
use crate::direct::{Azure, Claims, Plan, Work, settings};
use crate::offline::{Findings, Source};
use crate::runtime;

const HAS_CHANGES: u8 = 2;
const EXAMPLES: &str = "\
Exits with 0 if there is nothing to do, 2 if there are changes, 1 on an error.

Examples:
  zaffre plan -f infra/
  kustomize build prod | zaffre plan -f - -o json
  zaffre plan -f infra/ --base ../main/infra/ -o markdown
  zaffre plan -f infra/ --cluster --prune -l app=shop";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// The form of the output
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    output: Format,
    /// The revision that is applied now, so that what has been removed since shows
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with = "cluster")]
    base: Vec<PathBuf>,
    #[command(flatten)]
    live: live::Options,
}

pub fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    let azure = Azure::sign_in(&mut args.source)?;
    args.source.may_be_empty = args.live.prune || !args.base.is_empty();
    let plan = if args.live.cluster {
        runtime::block_on(live::plan(&azure, &args.source, &args.live))?
    } else {
        of_files(&azure, args.source, args.base)?
    };
    show::print(&plan, args.output)?;
    Ok(match (plan.findings.errors.is_empty(), plan.has_changes()) {
        (false, _) => ExitCode::FAILURE,
        (true, true) => ExitCode::from(HAS_CHANGES),
        (true, false) => ExitCode::SUCCESS,
    })
}

fn of_files(azure: &Azure, mut source: Source, base: Vec<PathBuf>) -> anyhow::Result<Plan> {
    let (mut findings, mut of_base) = (Findings::default(), Findings::default());
    let defaults = &settings()?.defaults;
    let work = Work::load(&source, defaults, &mut findings)?;
    source.paths = base;
    let base = if source.paths.is_empty() { None } else { Work::load(&source, defaults, &mut of_base)? };
    findings.errors.extend(of_base.errors);
    let plan = match work.filter(|_| findings.errors.is_empty()) {
        Some(work) => runtime::block_on(async {
            Ok(match &base {
                Some(base) => Plan::after_base(azure, &work, base).await,
                None => Plan::of(azure, &work, &Claims::of(azure, &work), false).await,
            })
        })?,
        None => Plan::default(),
    };
    Ok(plan.after(findings))
}
